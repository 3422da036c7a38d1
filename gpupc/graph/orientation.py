"""Turn a skeleton and its colliders into arrows, with no cycle and whatever the node order.

Arrows are added in batches. Claims that reverse an arrow are dropped, the rest are added together,
and each claim with a new arrow inside a strong component is then withdrawn.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpupc.graph.adjacency import Adjacency, Triples, reverse
from gpupc.graph.colliders import add_colliders
from gpupc.graph.conflicts import Conflicts, Reason
from gpupc.graph.cycles import CycleFinder
from gpupc.graph.marks import directions
from gpupc.graph.meek import Pattern
from gpupc.runtime.arrays import Bools, Floats


class Orientation(NamedTuple):
    direction: NDArray[np.int8]  # per edge: +1 for lo -> hi, -1 for hi -> lo, 0 for undirected
    conflicts: Conflicts


def orient(
    adjacency: Adjacency, triples: Triples, colliders: Bools, ambiguous: Bools, strength: Floats
) -> Orientation:
    """Add the colliders by falling strength, then what Meek's rules imply, round by round.

    The three arrays have one entry per triple. A strength of NaN is the weakest of all.
    """
    arrows = np.zeros(2 * len(adjacency.lo), np.bool_)
    arrows, dropped = add_colliders(adjacency, arrows, triples, colliders, strength)
    unclear = np.flatnonzero(ambiguous)
    arrows, withdrawn = add_implied(adjacency, arrows, Triples(*(c[unclear] for c in triples)))
    return Orientation(directions(arrows), dropped + withdrawn)


def add_implied(adjacency: Adjacency, arrows: Bools, ambiguous: Triples) -> tuple[Bools, Conflicts]:
    """Return `arrows` (a flag per arc) after Meek's rounds, and the claims that were withdrawn.

    A withdrawn claim is made again in every round in which it is still implied, and fails on the
    same cycle. So it stays in the finder, and is tried again only when a standing claim lapses.
    """
    pattern, arrows = Pattern(adjacency, arrows, ambiguous), arrows.copy()
    finder = CycleFinder(adjacency, arrows, ~reverse(arrows))
    standing: set[int] = set()
    fragile: set[int] = set()  # rules 3 and 4 need undirected edges, so their claims can lapse
    withdrawn: dict[int, tuple[int, Reason]] = {}
    while True:
        claims = {arc: rule for arc, rule in pattern.newly_implied().items() if arc not in standing}
        lapsed = {arc for arc in fragile if not pattern.rule_for(arc)}
        finder.add(claims)
        finder.remove(lapsed)
        standing -= lapsed
        standing.update(claims)
        tried = set(standing if lapsed else claims)
        cyclic = finder.on_cycles(tried)
        for arc in cyclic - withdrawn.keys():
            withdrawn[arc] = claims[arc], Reason.OPPOSED if arc ^ 1 in standing else Reason.CYCLE
        added = tried - cyclic
        if not added:
            return arrows, _conflicts(adjacency, withdrawn)
        standing -= added
        fragile = (fragile | {arc for arc, rule in claims.items() if rule > 2}) & standing
        pattern.orient(added)
        arrows[list(added)] = True


def _conflicts(adjacency: Adjacency, withdrawn: dict[int, tuple[int, Reason]]) -> Conflicts:
    rows = sorted((arc, *why) for arc, why in withdrawn.items())
    arcs, rule, reason = np.array(rows, np.int64).reshape(-1, 3).T
    tails, heads = adjacency.tails[arcs], adjacency.heads[arcs]
    return Conflicts(rule, tails, heads, np.full(len(arcs), -1), reason)
