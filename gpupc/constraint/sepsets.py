"""Separating sets, found again on demand rather than stored for every pair."""

from collections.abc import Iterator

import numpy as np

from gpupc.backends.batched import ROW_CELLS, BatchedSearch
from gpupc.backends.questions import Walk, by_node, neighbour_lists
from gpupc.runtime.arrays import Bytes, Ints, spans


def separating_sets(
    search: BatchedSearch, survived: Bytes, lo: Ints, hi: Ints
) -> Iterator[tuple[Ints, Ints]]:
    """For each level from 1 on: which of these pairs it removed, and their sets, a row each.

    As in pcalg, a pair's set is the first in column order among the neighbours that its earlier
    column had then, or failing that its later one.
    """
    levels = survived[lo, hi]
    for level in np.unique(levels[levels > 0]).tolist():
        pairs = np.flatnonzero(levels == level)
        sets = _first_sets(search, survived, lo[pairs], hi[pairs], level)
        rest = np.flatnonzero(sets[:, 0] < 0)
        sets[rest] = _first_sets(search, survived, hi[pairs[rest]], lo[pairs[rest]], level)
        yield pairs, sets


def _first_sets(search: BatchedSearch, survived: Bytes, x: Ints, y: Ints, level: int) -> Ints:
    sets = np.empty((len(x), level), np.int64)
    nodes, targets, order = by_node(x, y)
    for part in spans(np.full(len(nodes), len(survived)), ROW_CELLS):
        chosen = np.arange(part.start, part.stop)
        _, slots = targets.pick(chosen).slots()
        asked = targets.packed(targets.length[chosen], targets.values[slots])
        walk = Walk(level, nodes[chosen], neighbour_lists(survived, nodes[chosen], level), asked)
        sets[order[slots]] = search.first_sets(walk)
    return sets
