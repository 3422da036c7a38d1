"""What `pc` and `skeleton` return."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gpupc.backends.batched import BatchedSearch
from gpupc.citests.base import IndependenceTest, critical_z, p_values
from gpupc.constraint.problem import Variables
from gpupc.constraint.sepsets import separating_sets
from gpupc.constraint.skeleton import Level, Stage
from gpupc.graph.conflicts import Conflicts
from gpupc.graph.graph import Graph
from gpupc.runtime.arrays import Floats
from gpupc.runtime.text import counted
from gpupc.runtime.threads import Workers

if TYPE_CHECKING:
    import pandas as pd


class Evidence(NamedTuple):
    """What a result's tables and separating sets are made from, on demand."""

    test: IndependenceTest
    variables: Variables
    stage: Stage
    z: Floats  # per edge of the graph
    partial_corr: Floats
    conflicts: Conflicts


@dataclass(frozen=True, eq=False, repr=False)
class PCResult:
    """A graph and how it was found. Its tables are made anew for each caller.

    Attributes:
        graph: The variables and their edges.
        alpha: The significance level that was used.
        depth: The last level that was finished, which is the size of its conditioning sets.
        stopped_by: What kept the search from a deeper level: "max_depth", "max_tests",
            "time_limit" or "interrupt". None if it ran to its end.
        oriented: False if the graph is a bare skeleton.
        backend: "cuda", "numba" or "numpy".
        seconds: The time that each phase took.
    """

    graph: Graph
    alpha: float
    depth: int
    stopped_by: str | None
    oriented: bool
    backend: str
    seconds: Mapping[str, float]
    _evidence: Evidence = field(repr=False)

    @property
    def complete(self) -> bool:
        """Whether no deeper level could have removed an edge."""
        return self.stopped_by is None

    @property
    def edges(self) -> "pd.DataFrame":
        """source, target, kind, and each edge's weakest test: p_max and partial_corr."""
        evidence = self._evidence
        return self.graph.edges.assign(
            p_max=p_values(evidence.z), partial_corr=evidence.partial_corr.copy()
        )

    @property
    def levels(self) -> "pd.DataFrame":
        """Per level: the edges left, the tests run and the seconds taken."""
        import pandas as pd

        return pd.DataFrame(list(self._evidence.stage.levels), columns=list(Level._fields))

    @property
    def conflicts(self) -> "pd.DataFrame":
        """The orientations that were dropped because they clashed with others."""
        return self._evidence.conflicts.table(self.graph.names)

    def sepset(self, a: Hashable, b: Hashable) -> tuple[Hashable, ...] | None:
        """The variables that separated a from b, or None if the two are adjacent."""
        test, variables, stage = self._evidence[:3]
        if self.graph.index(a) == self.graph.index(b):
            raise ValueError(f"sepset takes two different variables, not {a!r} twice")
        ends = variables.copies.original[[self.graph.index(a), self.graph.index(b)]]
        lo, hi = np.sort(ends)[:, None]
        if lo[0] == hi[0] or stage.history.survived(lo, hi)[0] > self.depth:
            return None
        # Correlations made again from the columns may differ from the search's in the last digit.
        search = BatchedSearch(test, critical_z(self.alpha) * (1 + 1e-9), Workers())
        found = separating_sets(search, stage.history, lo, hi)
        return tuple(variables.names[member] for _, sets in found for member in sets[0])

    def __repr__(self) -> str:
        cut = "" if self.complete else f", stopped by {self.stopped_by}"
        return (
            f"PCResult({counted(len(self.graph.names), 'variable')}, "
            f"{counted(len(self._evidence.z), 'edge')}{'' if self.oriented else ', unoriented'}, "
            f"alpha={self.alpha:.3g}, depth={self.depth}{cut}, backend={self.backend!r})"
        )


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C, with the skeleton of the last finished level in `result`."""

    def __init__(self, depth: int, build: Callable[[], PCResult]) -> None:
        super().__init__(f"stopped after level {depth}, whose skeleton is in .result")
        self.depth, self._build = depth, build

    @cached_property
    def result(self) -> PCResult:
        """Built on demand, since an early level may have left millions of edges."""
        return self._build()

    def __reduce__(self) -> tuple[type[KeyboardInterrupt], tuple[object, ...]]:
        return KeyboardInterrupt, self.args  # a live search cannot go to another process
