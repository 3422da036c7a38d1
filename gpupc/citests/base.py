"""What a search needs from a conditional-independence test."""

from statistics import NormalDist
from typing import Protocol

import numpy as np

from gpupc.runtime.arrays import Floats, Ints


class IndependenceTest(Protocol):
    """A test that is bound to its data.

    Every test answers on one scale, the normal score of its two-sided p-value, which still tells
    results apart where the p-value itself has underflowed to 0.
    """

    @property
    def size(self) -> int:
        """The number of variables."""

    @property
    def max_level(self) -> int:
        """The size of the largest conditioning set that can give a defined test."""

    def z(self, x: Ints, y: Ints, sets: Ints) -> Floats:
        """The score of `x[i]` against `y[i]` given row i of `sets`; NaN where undefined.

        Its sign is that of the association. No set holds its own x or y.
        """

    def partial_corr(self, z: Floats, levels: Ints) -> Floats:
        """The partial correlations behind scores found with sets of these sizes, or NaN."""

    def detached(self) -> "IndependenceTest":
        """The same test for a finished result to keep: small rather than fast."""


def critical_z(alpha: float) -> float:
    """A set separates a pair when the size of its score is at most this."""
    return -NormalDist().inv_cdf(alpha / 2)


def p_values(z: Floats) -> Floats:
    from scipy.special import ndtr

    p: Floats = 2 * ndtr(-np.abs(z))
    return p


def marginal_z(test: IndependenceTest, x: Ints, y: Ints) -> Floats:
    """Scores given the empty set."""
    return test.z(x, y, np.empty((len(x), 0), np.int64))
