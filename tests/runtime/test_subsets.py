from itertools import combinations
from math import comb

import numpy as np
import pytest

from gpupc.runtime.subsets import choose, unrank


@pytest.mark.parametrize(("count", "size"), [(1, 1), (7, 1), (7, 3), (9, 9), (12, 5)])
def test_ranks_follow_itertools(count, size):
    ranks = np.arange(comb(count, size))
    found = unrank(ranks, np.full_like(ranks, count), size)
    assert list(map(tuple, found.T.tolist())) == list(combinations(range(count), size))


def test_large_counts_are_exact_and_then_saturate():
    counts = np.array([3, 60, 3000, 50_000])
    assert choose(counts, 5).tolist() == [min(comb(n, 5), 2**62) for n in counts.tolist()]
    last = unrank(np.array([comb(3000, 5) - 1]), np.array([3000]), 5)
    assert last.ravel().tolist() == list(range(2995, 3000))
