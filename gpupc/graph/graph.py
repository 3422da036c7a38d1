"""The one graph type: endpoint marks on named nodes, for DAGs, CPDAGs and PAGs alike."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gpupc.graph.adjacency import Adjacency
from gpupc.graph.cycles import cyclic_arcs
from gpupc.graph.marks import ARROW, KINDS, TAIL, Marks, directed_marks, spell
from gpupc.graph.names import labels, lookup, positions
from gpupc.runtime.arrays import Bools

if TYPE_CHECKING:
    import pandas as pd


class Graph:
    def __init__(self, names: Iterable[Hashable], adjacency: Adjacency, marks: Marks) -> None:
        self.names, self.adjacency, self.marks = tuple(names), adjacency, marks

    @classmethod
    def from_adjacency(
        cls, names: Iterable[Hashable], adjacency: Adjacency, direction: NDArray[np.integer]
    ) -> "Graph":
        return cls(names, adjacency, directed_marks(direction))

    @property
    def edges(self) -> "pd.DataFrame":
        import pandas as pd

        kinds, flipped = spell(self.marks)
        arcs, named = 2 * np.arange(len(kinds)) + flipped, labels(self.names)
        return pd.DataFrame(
            {
                "source": named[self.adjacency.tails[arcs]],
                "target": named[self.adjacency.heads[arcs]],
                "kind": np.array(list(KINDS), object)[kinds],
            }
        )

    def index(self, name: Hashable) -> int:
        return lookup(self._positions, name)

    def is_dag(self) -> bool:
        arrows = self._arrows
        return (
            bool(arrows.sum() == len(self.marks)) and not cyclic_arcs(self.adjacency, arrows).any()
        )

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return positions(self.names)

    @cached_property
    def _arrows(self) -> Bools:
        return ((self.marks == TAIL) & (self.marks[:, ::-1] == ARROW)).ravel()

    @cached_property
    def parent_lists(self) -> list[list[int]]:
        return self.adjacency.lists(self._arrows.reshape(-1, 2)[:, ::-1].ravel())

    @cached_property
    def child_lists(self) -> list[list[int]]:
        return self.adjacency.lists(self._arrows)
