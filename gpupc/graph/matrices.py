"""Adjacency matrices, in the codings that other tools use."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpupc.graph.adjacency import Adjacency
from gpupc.graph.edge_list import Parts, assemble
from gpupc.graph.marks import ARROW, CIRCLE, KINDS, TAIL, Marks, spell
from gpupc.graph.names import positions

_CAUSAL_LEARN = {TAIL: -1, ARROW: 1, CIRCLE: 2}
_PCALG = {CIRCLE: 1, ARROW: 2, TAIL: 3}

# For an edge read from a to b, the entries (M[a, b], M[b, a]).
CODINGS = {
    "default": {"-->": (1, 0), "---": (1, 1)},
    "pcalg-cpdag": {"-->": (0, 1), "---": (1, 1)},
    "pcalg-pag": {kind: (_PCALG[b], _PCALG[a]) for kind, (a, b) in KINDS.items()},
    "causal-learn": {kind: (_CAUSAL_LEARN[a], _CAUSAL_LEARN[b]) for kind, (a, b) in KINDS.items()},
}


def encode(adjacency: Adjacency, marks: Marks, coding: str) -> NDArray[np.int8]:
    entries = _entries(coding)
    kinds, flipped = spell(marks)
    matrix = np.zeros((adjacency.size, adjacency.size), np.int8)
    for number, kind in enumerate(KINDS):
        edges = np.flatnonzero(kinds == number)
        if kind in entries:
            arcs = 2 * edges + flipped[edges]
            a, b = adjacency.tails[arcs], adjacency.heads[arcs]
            matrix[a, b], matrix[b, a] = entries[kind]
        elif len(edges):
            raise ValueError(
                f"coding {coding!r} cannot hold {kind} edges; 'pcalg-pag' and 'causal-learn' can"
            )
    return matrix


def decode(matrix: Any, names: Iterable[Hashable] | None, coding: str) -> Parts:
    entries = _entries(coding)
    values, named = _labelled(matrix, names)
    a, b = np.nonzero(values)
    forward, backward = values[a, b], values[b, a]
    marks = np.zeros((len(a), 2), np.int8)
    for kind, (ab, ba) in entries.items():
        marks[(forward == ab) & (backward == ba)] = KINDS[kind]
        marks[(forward == ba) & (backward == ab)] = KINDS[kind][::-1]
    for edge in np.flatnonzero((marks[:, 0] == 0) & (a != b))[:1]:
        raise ValueError(
            f"entries {forward[edge]} and {backward[edge]} between {named[a[edge]]!r} and "
            f"{named[b[edge]]!r} are no edge in coding {coding!r}: "
            "name the matrix's coding, or pass `matrix != 0` if it holds weights"
        )
    return assemble(named, a, b, marks)


def _entries(coding: str) -> dict[str, tuple[int, int]]:
    if coding not in tuple(CODINGS):
        raise ValueError(f"coding must be one of {', '.join(map(repr, CODINGS))}, not {coding!r}")
    return CODINGS[coding]


def _labelled(
    matrix: Any, names: Iterable[Hashable] | None
) -> tuple[NDArray[Any], tuple[Hashable, ...]]:
    values = np.asarray(matrix)
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, not of shape {values.shape}")
    own: Iterable[Hashable] = range(len(values))
    if hasattr(matrix, "columns"):
        values, own = _in_column_order(values, list(matrix.index), matrix.columns), matrix.columns
    named = tuple(positions(own if names is None else names))
    if len(named) != len(values):
        raise ValueError(f"names has {len(named)} entries for a matrix of {len(values)} variables")
    return _numeric(values), named


def _in_column_order(
    values: NDArray[Any], rows: list[Hashable], columns: Iterable[Hashable]
) -> NDArray[Any]:
    """Match a table's rows to its columns by label, or by position if the rows have no labels."""
    labels = list(positions(columns))
    if rows != labels and set(rows) == set(labels):
        place = positions(rows)
        return values[[place[label] for label in labels]]
    if rows not in (labels, list(range(len(rows)))):
        raise ValueError("the matrix's rows and columns have different labels")
    return values


def _numeric(values: NDArray[Any]) -> NDArray[Any]:
    try:
        return values if values.dtype.kind in "biuf" else values.astype(np.float64)
    except (TypeError, ValueError):
        raise ValueError("an adjacency matrix must hold only numbers") from None
