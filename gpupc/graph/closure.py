"""Reachability among a few thousand candidate arcs of a large DAG, as bit sets.

Greedy insertion leaves a graph in which many nodes have thousands of ancestors and thousands of
descendants, so a search per arc is far too slow. One sweep of the DAG instead finds which
candidates lead to which, and every later question is about the candidates alone.
"""

from collections.abc import Collection

import numpy as np

from gpupc.graph.adjacency import Adjacency
from gpupc.graph.cycles import cyclic_arcs, heights
from gpupc.runtime.arrays import Bools, Ints


class Closure:
    """Tells which candidates would close a cycle with `arrows` and the candidates already added.

    Queries are fastest when the candidates come in about the order given.
    """

    def __init__(self, adjacency: Adjacency, arrows: Bools, candidates: Ints) -> None:
        possible = arrows.copy()
        possible[candidates] = True
        risky = cyclic_arcs(adjacency, possible)
        arcs = np.array(list(dict.fromkeys(candidates[risky[candidates]].tolist())), np.int64)
        self._place = {arc: place for place, arc in enumerate(arcs.tolist())}
        self._bits = [1 << place for place in range(len(arcs))]
        self._direct = _leads_to(adjacency, arrows & risky, arcs, self._bits)
        # Per candidate: those it is known to lead to, and those whose own leads that includes.
        self._leads, self._covered = self._direct.copy(), self._bits.copy()
        self._added = 0

    def add(self, arcs: Collection[int]) -> list[int]:
        """Add these candidates together, and return those that then lie on a cycle."""
        places = [(arc, self._place[arc]) for arc in arcs if arc in self._place]
        for _, place in places:
            self._added |= self._bits[place]
        return [arc for arc, place in places if self._returns(place)]

    def take_back(self, arcs: Collection[int], keep: Collection[int]) -> None:
        """Undo the last call of `add`, which was given `arcs`, for all but those to keep."""
        for arc in arcs:
            if (place := self._place.get(arc)) is not None:
                self._leads[place], self._covered[place] = self._direct[place], self._bits[place]
                if arc not in keep:
                    self._added ^= self._bits[place]

    def _returns(self, place: int) -> bool:
        leads, covered, added = self._leads, self._covered, self._added
        reached, unvisited = leads[place], added
        # The latest candidate goes first: its leads are the most complete, and cover many others.
        while front := reached & unvisited:
            latest = front.bit_length() - 1
            reached |= leads[latest]
            unvisited ^= unvisited & covered[latest]
        leads[place], covered[place] = reached, (added ^ unvisited) | self._bits[place]
        return bool(reached & self._bits[place])


def _leads_to(adjacency: Adjacency, arrows: Bools, arcs: Ints, bits: list[int]) -> list[int]:
    """For each of `arcs`, the bits of those that start where a path of arrows from it ends."""
    height = heights(adjacency, arrows)
    reach = [0] * adjacency.size
    for tail, bit in zip(height[adjacency.tails[arcs]].tolist(), bits, strict=True):
        reach[tail] |= bit
    tails, heads = height[adjacency.tails[arrows]], height[adjacency.heads[arrows]]
    upward = tails.astype(np.min_scalar_type(adjacency.size)).argsort(kind="stable")
    for tail, head in zip(tails[upward].tolist(), heads[upward].tolist(), strict=True):
        if below := reach[head]:
            reach[tail] = reach[tail] | below if reach[tail] else below
    return [reach[head] for head in height[adjacency.heads[arcs]].tolist()]
