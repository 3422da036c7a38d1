"""Which arcs lie on a directed cycle: in bulk, and in a graph that grows arc by arc."""

from collections.abc import Collection
from graphlib import TopologicalSorter

import numpy as np

from gpupc.graph.adjacency import Adjacency, reverse
from gpupc.runtime.arrays import Bools, Ints


def strong_components(adjacency: Adjacency, arcs: Bools) -> Ints:
    """Label the nodes by their strong component in the graph of the flagged arcs."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    starts, heads = (array.astype(np.int32) for array in adjacency.restricted(arcs))
    matrix = csr_array((np.ones(len(heads)), heads, starts), shape=(adjacency.size,) * 2)
    labels: Ints = connected_components(matrix, connection="strong")[1]
    return labels


def cyclic_arcs(adjacency: Adjacency, arcs: Bools) -> Bools:
    """Those of the flagged arcs that lie on a cycle of flagged arcs. Opposite arcs are a cycle."""
    if not arcs.any():
        return arcs.copy()
    labels = strong_components(adjacency, arcs)
    inside: Bools = labels[adjacency.lo] == labels[adjacency.hi]
    return arcs & np.repeat(inside, 2)


def find_cycle(adjacency: Adjacency, arcs: Bools) -> list[int]:
    """The nodes of some cycle of the flagged arcs, in order; empty if there is none."""
    cyclic = cyclic_arcs(adjacency, arcs)
    onward = dict(
        zip(adjacency.tails[cyclic].tolist(), adjacency.heads[cyclic].tolist(), strict=True)
    )
    if not onward:
        return []
    steps: dict[int, int] = {}
    node = min(onward)
    while node not in steps:
        steps[node], node = len(steps), onward[node]
    return list(steps)[steps[node] :]


def heights(adjacency: Adjacency, arrows: Bools) -> Ints:
    """Number the nodes of an acyclic graph from 0, so that every arrow points to a lower one."""
    if not arrows.any():
        return np.arange(adjacency.size)
    # SciPy's depth-first search labels the components in just this order, but does not promise to.
    labels = strong_components(adjacency, arrows)
    if (labels[adjacency.tails[arrows]] > labels[adjacency.heads[arrows]]).all():
        return labels
    order = TopologicalSorter(dict(enumerate(adjacency.lists(arrows)))).static_order()
    return np.argsort(list(order))


class CycleFinder:
    """A changing set of arcs, which tells whether one of them lies on a cycle.

    `possible` flags every arc that it may ever hold. Only those inside a strong component of them
    all can close a cycle, so it stores and searches no others.
    """

    def __init__(self, adjacency: Adjacency, held: Bools, possible: Bools) -> None:
        self._adjacency = adjacency
        risky = cyclic_arcs(adjacency, possible)
        self._risky = risky.tobytes()
        self._held = bytearray((held & risky).tobytes())
        self._visits_left = 0
        self._tails: list[int] = adjacency.tails.tolist()
        self._children = adjacency.lists(held & risky)
        self._parents = adjacency.lists(reverse(held & risky))

    def add(self, arcs: Collection[int]) -> None:
        for arc in arcs:
            if self._risky[arc]:
                tail, head = self._tails[arc], self._tails[arc ^ 1]
                self._children[tail].append(head)
                self._parents[head].append(tail)
                self._held[arc] = True

    def remove(self, arcs: Collection[int]) -> None:
        for arc in arcs:
            if self._risky[arc]:
                tail, head = self._tails[arc], self._tails[arc ^ 1]
                self._children[tail].remove(head)
                self._parents[head].remove(tail)
                self._held[arc] = False

    def on_cycles(self, arcs: Collection[int]) -> set[int]:
        """Those of these held arcs that lie on a cycle."""
        # Searches go on until they have cost about what one pass over the whole graph does.
        self._visits_left = 500 + len(self._held) // 20
        risky = [arc for arc in arcs if self._risky[arc]]
        cyclic = {arc for arc in risky if self._visits_left > 0 and self._returns(arc)}
        if self._visits_left > 0:
            return cyclic
        flags = cyclic_arcs(self._adjacency, np.frombuffer(self._held, np.bool_)).tobytes()
        return {arc for arc in risky if flags[arc]}

    def _returns(self, arc: int) -> bool:
        """Search from the arc's head and back from its tail, always on the narrower side."""
        tail, head = self._tails[arc], self._tails[arc ^ 1]
        step, other_step = self._children.__getitem__, self._parents.__getitem__
        front, other_front = {head}, {tail}
        seen, other_seen = {head}, {tail}
        while front and self._visits_left > 0:
            if len(front) > len(other_front):
                step, other_step = other_step, step
                front, other_front, seen, other_seen = other_front, front, other_seen, seen
            self._visits_left -= len(front)
            front = set().union(*map(step, front)) - seen
            if not front.isdisjoint(other_seen):
                return True
            seen |= front
        return False
