"""Between a DAG and its Markov equivalence class. Arrows are a flag per arc throughout."""

import heapq
from collections import deque

import numpy as np

from gpupc.graph.adjacency import Adjacency, reverse
from gpupc.graph.meek import complete
from gpupc.runtime.arrays import Bools


def collider_arrows(adjacency: Adjacency, arrows: Bools) -> Bools:
    """The arrows that are part of an unshielded collider.

    Counting shared parents avoids listing the triples, of which one hub can have millions.
    """
    adjacent = _sets(adjacency, np.ones_like(arrows))
    parents = _sets(adjacency, reverse(arrows))
    ends = zip(adjacency.tails[arrows].tolist(), adjacency.heads[arrows].tolist(), strict=True)
    colliding = arrows.copy()
    colliding[arrows] = [len(parents[b] & adjacent[a]) < len(parents[b]) - 1 for a, b in ends]
    return colliding


def compelled_arrows(adjacency: Adjacency, dag: Bools) -> Bools:
    """The arrows that every DAG equivalent to this one has."""
    return complete(adjacency, collider_arrows(adjacency, dag))


def extend(adjacency: Adjacency, arrows: Bools) -> tuple[Bools, list[int]]:
    """Direct every edge of an acyclic graph, after Dor and Tarsi (1992).

    Also returns the nodes that became new colliders. There are none if that is possible.
    """
    peeling = _Peeling(adjacency, arrows)
    position = np.argsort(peeling.run())
    return position[adjacency.tails] > position[adjacency.heads], peeling.forced


def _sets(adjacency: Adjacency, arcs: Bools) -> list[set[int]]:
    return [set(heads) for heads in adjacency.lists(arcs)]


class _Peeling:
    """Removes one sink after another, turning its undirected edges towards it."""

    def __init__(self, adjacency: Adjacency, arrows: Bools) -> None:
        self.forced: list[int] = []
        self._adjacent = _sets(adjacency, np.ones_like(arrows))
        self._undirected = _sets(adjacency, ~(arrows | reverse(arrows)))
        self._children = _sets(adjacency, arrows)
        self._removed: dict[int, None] = {}
        self._queue = deque(reversed(range(adjacency.size)))
        self._queued = set(self._queue)
        self._refused: list[tuple[int, int]] = []  # a heap of sinks, the least harmful first

    def run(self) -> list[int]:
        """The nodes in order of removal."""
        while len(self._removed) < len(self._adjacent):
            if self._queue:
                self._consider(self._queue.popleft())
            elif (node := heapq.heappop(self._refused)[1]) not in self._removed:
                self.forced.append(node)
                self._remove(node)
        return list(self._removed)

    def _consider(self, node: int) -> None:
        self._queued.remove(node)
        if self._children[node]:
            return
        around, loose = self._adjacent[node], self._undirected[node]
        if all(len(around & self._adjacent[other]) == len(around) - 1 for other in loose):
            self._remove(node)
        else:
            heapq.heappush(self._refused, (len(loose) * (len(around) - 1), node))

    def _remove(self, node: int) -> None:
        self._removed[node] = None
        for other in sorted(self._adjacent[node]):
            for links in self._adjacent, self._undirected, self._children:
                links[other].discard(node)
            if other not in self._queued:
                self._queued.add(other)
                self._queue.append(other)
