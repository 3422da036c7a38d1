"""Check a list of edges, and sort it into the arrays that a graph stores."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from gpupc.graph.adjacency import Adjacency
from gpupc.graph.marks import KINDS, Marks
from gpupc.graph.names import lookup, positions
from gpupc.runtime.arrays import Ints

Parts = tuple[tuple[Hashable, ...], Adjacency, Marks]


def parse(pairs: Any, names: Iterable[Hashable] | None) -> Parts:
    """Read `(a, b)` or `(a, b, kind)` items, or the rows of an edge table."""
    edges = [_edge(item) for item in (_rows(pairs) if hasattr(pairs, "columns") else pairs)]
    ends = [name for edge in edges for name in edge[:2]]
    known = positions(dict.fromkeys(ends) if names is None else names)
    a, b = np.array([lookup(known, name) for name in ends], np.int64).reshape(-1, 2).T
    marks = np.array([KINDS[kind] for _, _, kind in edges], np.int8).reshape(-1, 2)
    return assemble(tuple(known), a, b, marks)


def assemble(names: tuple[Hashable, ...], a: Ints, b: Ints, marks: Marks) -> Parts:
    """Sort edges a - b, given by index in any order. An edge may come twice if both agree."""
    for node in a[a == b][:1]:
        raise ValueError(f"{names[node]!r} has an edge to itself")
    lo, hi = np.minimum(a, b).astype(np.int64), np.maximum(a, b)
    marks = np.where((a > b)[:, None], marks[:, ::-1], marks)
    _, kept, twin = np.unique(lo * len(names) + hi, return_index=True, return_inverse=True)
    for edge in np.flatnonzero((marks != marks[kept[twin]]).any(axis=1))[:1]:
        raise ValueError(
            f"contradictory edges between {names[lo[edge]]!r} and {names[hi[edge]]!r}: "
            "give one edge per pair, of kind '---' if it is undirected"
        )
    return names, Adjacency(len(names), lo[kept], hi[kept]), marks[kept]


def _rows(table: Any) -> Iterable[Sequence[Hashable]]:
    columns = ["source", "target", "kind"] if "kind" in table.columns else ["source", "target"]
    for column in columns:
        if column not in table.columns:
            raise ValueError(f"the edge table has no column {column!r}")
        if (missing := table[column].isna()).any():
            raise ValueError(f"the edge table has no {column} in row {missing.idxmax()}")
    return zip(*(table[column].tolist() for column in columns), strict=True)


def _edge(item: Any) -> tuple[Hashable, Hashable, str]:
    fields = tuple(item) if isinstance(item, tuple | list | np.ndarray) else ()
    if len(fields) not in (2, 3) or not all(isinstance(field, Hashable) for field in fields):
        raise ValueError(f"an edge is (source, target) or (source, target, kind), not {item!r}")
    source, target, kind = (*fields, "-->")[:3]
    if kind not in KINDS:
        raise ValueError(f"the kind of edge {item!r} must be one of {', '.join(KINDS)}")
    return source, target, kind
