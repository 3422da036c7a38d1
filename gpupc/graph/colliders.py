"""Add collider claims to a graph, the strongest first, without closing a cycle."""

from collections.abc import Iterator

import numpy as np

from gpupc.graph.adjacency import Adjacency, Triples
from gpupc.graph.conflicts import Conflicts, Reason
from gpupc.graph.cycles import CycleFinder
from gpupc.runtime.arrays import Bools, Floats, Ints

TIE = 1e-6  # strengths this close, relatively, may differ only by rounding
_CLAIMS_AT_ONCE = 8192

Claim = tuple[int, int, int]  # its rank, and its two arcs


def add_colliders(
    adjacency: Adjacency, arrows: Bools, triples: Triples, colliders: Bools, strength: Floats
) -> tuple[Bools, Conflicts]:
    """Return `arrows` (a flag per arc) with the colliders added, and the claims that failed."""
    claimed = np.flatnonzero(colliders)
    claimed = claimed[np.argsort(-strength[claimed])]  # NaN sorts last
    x, m, y, xm, ym = (column[claimed] for column in triples)
    first, second = 2 * xm + (x > m), 2 * ym + (y > m)
    arrows, withdrawn = _add(adjacency, arrows, first, second, batches(strength[claimed]))
    reason = np.where(arrows[first] & arrows[second], -1, Reason.REVERSES)
    reason[list(withdrawn)] = list(withdrawn.values())
    lost = np.flatnonzero(reason >= 0)
    return arrows, Conflicts(np.zeros_like(lost), x[lost], m[lost], y[lost], reason[lost])


def batches(falling: Floats) -> Ints:
    """Number the batches of sorted strengths: each chain of near ties is one."""
    above, below = falling[:-1], falling[1:]
    with np.errstate(invalid="ignore", over="ignore"):
        gap = above - below
    near = np.isfinite(gap) & (gap <= TIE * np.maximum(abs(above), abs(below)))
    numbers = np.zeros(len(falling), np.int64)
    np.cumsum(~(near | (above == below) | np.isnan(above)), out=numbers[1:])
    return numbers


def _add(
    adjacency: Adjacency, arrows: Bools, first: Ints, second: Ints, batch: Ints
) -> tuple[Bools, dict[int, Reason]]:
    possible = arrows.copy()
    possible[first] = possible[second] = True
    finder = CycleFinder(adjacency, arrows, possible)
    held = bytearray(arrows.tobytes())
    withdrawn: dict[int, Reason] = {}
    for claims in _open_batches(held, first, second, batch):
        new = {arc for claim in claims for arc in claim[1:] if not held[arc]}
        finder.add(new)
        cyclic = finder.on_cycles(new)
        for rank, one, other in claims:
            if one in cyclic or other in cyclic:
                opposed = one ^ 1 in new or other ^ 1 in new
                withdrawn[rank] = Reason.OPPOSED if opposed else Reason.CYCLE
            else:
                held[one] = held[other] = True
        if cyclic:
            finder.remove([arc for arc in new if not held[arc]])
    return np.frombuffer(held, np.bool_), withdrawn


def _open_batches(held: bytearray, first: Ints, second: Ints, batch: Ints) -> Iterator[list[Claim]]:
    """Each batch's claims that reverse no arrow and bring a new one, as `held` then stands."""
    flags = np.frombuffer(held, np.bool_)
    claims: list[Claim] = []
    current = -1
    for start in range(0, len(batch), _CLAIMS_AT_ONCE):
        a, b = first[start : start + _CLAIMS_AT_ONCE], second[start : start + _CLAIMS_AT_ONCE]
        ranks = start + np.flatnonzero(~(flags[a ^ 1] | flags[b ^ 1] | flags[a] & flags[b]))
        columns = (column.tolist() for column in (ranks, first[ranks], second[ranks], batch[ranks]))
        for rank, one, other, number in zip(*columns, strict=True):
            if claims and number != current:
                yield claims
                claims = []
            if not (held[one ^ 1] or held[other ^ 1] or (held[one] and held[other])):
                claims.append((rank, one, other))
                current = number
    if claims:
        yield claims
