"""Counting and numbering the subsets of a neighbourhood, in lexicographic order."""

from functools import lru_cache

import numpy as np

from gpupc.runtime.arrays import Ints

_SATURATED = 2**62


@lru_cache(maxsize=32)
def _pascal(top: int, size: int) -> Ints:
    table = np.zeros((size + 1, top + 1), np.int64)
    table[0] = 1
    for k in range(1, size + 1):
        above = table[k - 1, :-1]
        fits = np.cumsum(above, dtype=np.float64) < _SATURATED
        table[k, 1:] = np.where(fits, np.cumsum(above), _SATURATED)
    return table


def binomials(top: int, size: int) -> Ints:
    """C(n, k) at `[k, n]`, for k up to `size` and n up to `top` at least. Do not write to it.

    Entries saturate at 2^62, which is more tests than any search is allowed.
    """
    return _pascal(1 << max(top, 1).bit_length(), size)


def choose(counts: Ints, size: int) -> Ints:
    """C(count, size) for each count."""
    chosen: Ints = binomials(int(counts.max(initial=0)), size)[size, counts]
    return chosen


def unrank(ranks: Ints, counts: Ints, size: int) -> Ints:
    """The subset of `range(count)` that has each rank, one member a row."""
    table = binomials(int(counts.max(initial=0)), size)
    members = np.empty((size, len(ranks)), np.int64)
    later = table[size, counts] - 1 - ranks  # the number of subsets that follow this one
    for row, k in zip(members, range(size, 0, -1), strict=True):
        from_end = later if k == 1 else table[k].searchsorted(later, "right") - 1
        row[:] = counts - 1 - from_end
        later = later - table[k, from_end]
    return members
