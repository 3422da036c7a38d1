"""The tests given one whole set: a prefix and a last member."""

from typing import Any, NamedTuple

from gpupc.backends.cpu.jit import inline
from gpupc.backends.cpu.lanes import load
from gpupc.backends.cpu.prefix import Prefix
from gpupc.data.copies import DETERMINED


class Tip(NamedTuple):
    """The deep end of a prefix, read once for all its sets."""

    depth: int
    above: int  # the depth of its last member
    member: int
    inverse: float
    x_variance: float
    first_last: int  # the first candidate that can follow it


class LastMember(NamedTuple):
    """What every target needs to know about a set's last member, given the prefix."""

    position: int
    defined: bool
    inverse_variance: float
    slope: float  # of x on the member
    x_variance: float  # given the whole set
    factor: float  # of the member on the prefix's last


@inline
def prefix_tip(prefix: Prefix) -> Tip:
    depth = len(prefix.members) - 1
    # An empty prefix has an `inverse` of 0, so any row serves as its last member's.
    above, member = (depth - 1, prefix.members[depth - 1]) if depth else (0, 0)
    first_last = member + 1 if depth else 0
    return Tip(depth, above, member, prefix.inverse[depth], prefix.x_variance[depth], first_last)


@inline
def last_member(prefix: Prefix, tip: Tip, k: int) -> LastMember:
    among = prefix.candidates
    variance, with_x = among.variance[tip.depth, k], among.with_x[tip.depth, k]
    inverse = 1.0 / variance
    x_variance = tip.x_variance - with_x * inverse * with_x
    defined = variance >= DETERMINED and x_variance >= DETERMINED
    factor = among.with_candidate[tip.above, tip.member, k] * tip.inverse
    return LastMember(k, defined, inverse, with_x * inverse, x_variance, factor)


@inline
def vector_tests(prefix: Prefix, tip: Tip, last: LastMember, start: int) -> tuple[Any, Any, Any]:
    """For one vector of targets: r² is `covariance² / variances`, where defined."""
    targets = prefix.targets
    with_member = load(targets.with_candidate, (tip.above, tip.member, start))
    with_last = load(targets.with_candidate, (tip.above, last.position, start))
    with_last = with_last - last.factor * with_member
    explained = with_last * with_last * last.inverse_variance
    y_variance = load(targets.variance, (tip.depth, start)) - explained
    covariance = load(targets.with_x, (tip.depth, start)) - with_last * last.slope
    # A target that is in the set has no variance left, so it needs no check of its own.
    return covariance, y_variance * last.x_variance, y_variance >= DETERMINED


@inline
def is_singular(prefix: Prefix, tip: Tip, k: int) -> bool:
    """Whether the other members of the set determine any one of them.

    Each pivot has been checked, but pivots depend on the members' order, and results must not.
    """
    members, among, column = prefix.members, prefix.candidates, prefix.spare
    if prefix.determinant[tip.depth] * among.variance[tip.depth, k] >= DETERMINED:
        return False  # no member's residual variance is less than the determinant
    members[tip.depth] = k
    for first in range(tip.depth):
        column[first], precision = 1.0, prefix.inverse[first + 1]
        for i in range(first + 1, len(members)):
            column[i] = 0.0
            for j in range(first, i):
                below = among.with_candidate[j, members[j], members[i]] * prefix.inverse[j + 1]
                column[i] -= below * column[j]
            precision += column[i] * column[i] / among.variance[i, members[i]]
        if precision * DETERMINED > 1.0:
            return True
    return False
