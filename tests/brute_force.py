"""PC's definitions, taken literally: a regression for every test, and no shared work."""

from itertools import combinations
from math import atanh, erfc, sqrt

import numpy as np


def _residual(matrix, variables, given):
    """The covariances of `variables` after regression on `given`."""
    across = matrix[np.ix_(given, variables)]
    slopes = np.linalg.lstsq(matrix[np.ix_(given, given)], across, rcond=None)[0]
    return matrix[np.ix_(variables, variables)] - across.T @ slopes


def fisher(matrix, rows, x, y, given):
    """(z, r), or None if the test is undefined."""
    given = list(given)
    if rows - len(given) - 3 < 1:
        return None
    pair = _residual(matrix, [x, y], given)
    members = [_residual(matrix, [k], [j for j in given if j != k])[0, 0] for k in given]
    if min([pair[0, 0], pair[1, 1], *members]) < 1e-6:
        return None
    r = pair[0, 1] / sqrt(pair[0, 0] * pair[1, 1])
    bounded = np.clip(r, -sqrt(1 - 1e-10), sqrt(1 - 1e-10))
    return sqrt(rows - len(given) - 3) * atanh(bounded), r


def p_value(z):
    return erfc(abs(z) / sqrt(2))


class Skeleton:
    def __init__(self, data, alpha, max_depth=None):
        self.matrix, self.rows, self.alpha = np.corrcoef(data, rowvar=False), len(data), alpha
        size = len(self.matrix)
        self.max_depth = size if max_depth is None else max_depth
        self.weakest = dict.fromkeys(combinations(range(size), 2), (np.inf, 0))
        self.sepsets = {}
        for level in range(self.max_depth + 1):
            neighbours = [self.neighbours(x) for x in range(size)]
            for x, y in list(self.weakest):
                self._search(x, y, neighbours, level)

    def neighbours(self, x):
        return sorted(a + b - x for a, b in self.weakest if x in (a, b))

    def _search(self, x, y, neighbours, level):
        for end in (x, y):
            for given in combinations([k for k in neighbours[end] if k not in (x, y)], level):
                test = fisher(self.matrix, self.rows, x, y, given)
                if test and p_value(test[0]) >= self.alpha:
                    del self.weakest[x, y]
                    self.sepsets[x, y] = given
                    return
                if test and abs(test[0]) < abs(self.weakest[x, y][0]):
                    self.weakest[x, y] = test

    def verdicts(self, rule):
        """For each unshielded triple (x, m, y): "collider", "noncollider" or "ambiguous"."""
        return {
            (x, m, y): self._verdict(rule, x, m, y)
            for m in range(len(self.matrix))
            for x, y in combinations(self.neighbours(m), 2)
            if (x, y) not in self.weakest
        }

    def _verdict(self, rule, x, m, y):
        if rule == "sepset":
            return "noncollider" if m in self.sepsets[x, y] else "collider"
        without, with_m = scores = [], []
        for end in (x, y):
            for level in range(self.max_depth + 1):
                for given in combinations(self.neighbours(end), level):
                    if test := fisher(self.matrix, self.rows, x, y, given):
                        scores[m in given].append(test[0])
        if rule == "max_p":
            lead = min(np.square(with_m)) - min(np.square(without)) if with_m and without else 0
            lead *= abs(lead) > 2
        else:
            counts = [sum(p_value(z) >= self.alpha for z in side) for side in scores]
            lead = (
                counts[0] - counts[1] if rule == "majority" else bool(counts[0]) - bool(counts[1])
            )
        return "collider" if lead > 0 else "noncollider" if lead < 0 else "ambiguous"
