"""The generic search: it drives any test with batches of bounded size."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gpupc.backends.questions import (
    STRONG,
    Marginal,
    Survivors,
    Tally,
    Walk,
    by_node,
    neighbour_lists,
    upper_pairs,
)
from gpupc.citests.base import IndependenceTest, marginal_z
from gpupc.runtime.arrays import Bools, Floats, Ints, ranges, spans
from gpupc.runtime.bits import BitMatrix
from gpupc.runtime.subsets import choose, unrank
from gpupc.runtime.threads import Workers

BATCH = 2**15  # tests at once: enough to hide Python, few enough to stay in the cache
ROW_CELLS = 2**22  # cells of the p x p matrix to expand into lists at once


class _Batch(NamedTuple):
    slots: Ints  # per test, its target's place in `walk.targets.values`
    sets: Ints
    z: Floats


class BatchedSearch:
    """Answers a learner's questions about one test, at one significance level."""

    backend = "numpy"
    max_tests = 1e9  # a few minutes' work

    def __init__(self, test: IndependenceTest, critical: float, workers: Workers) -> None:
        self.test, self.critical = test, critical
        self.workers, self.monitor = workers, workers.monitor
        self.tests = 0  # run so far

    def suited_to(self, tests: float) -> "BatchedSearch":
        """The search to use for a step of this size."""
        return self

    def marginal(self) -> Marginal:
        size = self.test.size
        dependent, degrees = BitMatrix.zeros(size), np.empty(size, np.int64)
        strong = np.empty((min(STRONG, size), size), np.int64)
        self.monitor.expect(size)
        for rows in spans(np.full(size, size), BATCH):
            others = np.arange(size) != np.arange(size)[rows, None]
            x, y = np.nonzero(others)
            strength = np.zeros(others.shape)
            strength[others] = np.abs(marginal_z(self.test, x + rows.start, y))
            dependent.set_rows(rows, adjacent := ~(strength <= self.critical))
            degrees[rows] = adjacent.sum(axis=1)
            strong[:, rows] = self._strongest(strength)
            self.monitor.advance(len(strength))
        return Marginal(dependent, degrees, (strong,))

    def _strongest(self, strength: Floats) -> Ints:
        """A column per row: its best neighbours, and then -1 if it has too few."""
        count = min(STRONG, self.test.size)
        best = np.argpartition(-strength, count - 1, axis=1)[:, :count]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(strength, best, 1)), 1)
        adjacent = np.take_along_axis(strength, best, 1) > self.critical
        return np.where(adjacent, best, -1).T

    def first_level(self, marginal: Marginal) -> Survivors:
        """Strong neighbours separate most doomed pairs. Only the rest meet every neighbour."""
        size = self.test.size
        self.monitor.expect(size)
        bands = spans(marginal.degrees + size // 16, 2 * BATCH)
        swept = [self._sweep(marginal, rows) for rows in bands]
        lo, hi = (np.concatenate(ends) for ends in zip(*swept, strict=True))
        z = self._weakest_single(marginal, lo, hi)
        kept = ~(np.abs(z) <= self.critical)
        return Survivors(lo[kept], hi[kept], z[kept])

    def _sweep(self, marginal: Marginal, rows: slice) -> tuple[Ints, Ints]:
        lo, hi = upper_pairs(marginal.dependent, rows)
        for strong in marginal.aids[0]:
            given = np.concatenate([strong[lo], strong[hi]])
            x, y = np.tile(lo, 2), np.tile(hi, 2)
            tried = np.flatnonzero((given >= 0) & (given != x) & (given != y))
            z = self._run(x[tried], y[tried], given[tried, None])
            kept = np.ones(len(lo), bool)
            kept[tried[np.abs(z) <= self.critical] % max(len(lo), 1)] = False
            lo, hi = lo[kept], hi[kept]
        self.monitor.advance(rows.stop - rows.start)
        return lo, hi

    def _weakest_single(self, marginal: Marginal, lo: Ints, hi: Ints) -> Floats:
        nodes, targets, order = by_node(np.concatenate([lo, hi]), np.concatenate([hi, lo]))
        edges = order % max(len(lo), 1)
        z = np.full(len(lo), np.nan)
        self.monitor.expect(float(marginal.degrees[nodes] @ targets.length))
        for part in spans(np.full(len(nodes), self.test.size), ROW_CELLS):
            candidates = neighbour_lists(marginal.dependent, nodes[part])
            self._weaken(Walk(1, nodes[part], candidates, targets.pick(part)), edges, z)
        return z

    def weakest(self, walk: Walk, edges: Ints, count: int) -> Floats:
        """The score nearest 0 for each of `count` edges; `edges` gives each target's edge.

        The search of an edge ends at its first separating set, so a score within the critical
        value says only that there is one. NaN says that no test was defined.
        """
        z = np.full(count, np.nan)
        self.monitor.expect(walk_tests(walk))
        self._weaken(walk, edges, z)
        return z

    def _weaken(self, walk: Walk, edges: Ints, z: Floats) -> None:
        size = np.abs(z)
        for batch in self._batches(walk, lambda slots: size[edges[slots]] <= self.critical):
            edge, found = edges[batch.slots], np.abs(batch.z)
            np.fmin.at(size, edge, found)
            best = found == size[edge]
            z[edge[best]] = batch.z[best]

    def first_sets(self, walk: Walk) -> Ints:
        """Each target's first separating set, a row each; -1 throughout where there is none."""
        sets = np.full((len(walk.targets.values), walk.level), -1)
        for batch in self._batches(walk, lambda slots: sets[slots, 0] >= 0):
            separating = np.flatnonzero(np.abs(batch.z) <= self.critical)
            slots, first = np.unique(batch.slots[separating], return_index=True)
            sets[slots] = batch.sets[separating[first]]
        return sets

    def tally(self, walk: Walk, middles: Ints) -> Tally:
        """Try every set. `middles` gives the position of each target's middle node."""
        tally = Tally.empty(len(middles))
        owner, slots = walk.targets.slots()
        middle = np.zeros(len(middles), np.int64)
        middle[slots] = walk.candidates.at(owner, middles[slots])
        for batch in self._batches(walk, lambda slots: np.zeros(len(slots), bool)):
            inside = (middle[batch.slots] == batch.sets.T).any(axis=0)
            cell, found = inside * len(middles) + batch.slots, np.abs(batch.z)
            np.fmin.at(tally.smallest.ravel(), cell, found)
            np.add.at(tally.separating.ravel(), cell[found <= self.critical], 1)
        return tally

    def _batches(self, walk: Walk, settled: Callable[[Ints], Bools]) -> Iterator[_Batch]:
        """Run the walk in rounds of growing length, dropping settled targets between them."""
        owner, slots = walk.targets.slots()
        left = choose(walk.candidates.length, walk.level)[owner]
        done, length = 0, 4
        while len(slots):
            stay = (left > 0) & ~settled(slots)
            self.monitor.advance(float(left[~stay].sum(dtype=np.float64)))
            owner, slots, left = owner[stay], slots[stay], left[stay]
            length = min(max(length, BATCH // (4 * len(slots) + 1)), BATCH)
            counts = np.minimum(left, length)
            for part in spans(counts, BATCH):
                ranks = ranges(np.full_like(counts[part], done), counts[part])
                repeated = (np.repeat(values[part], counts[part]) for values in (owner, slots))
                yield self._batch(walk, next(repeated), next(repeated), ranks)
            done, length, left = done + length, 4 * length, left - counts

    def _batch(self, walk: Walk, owner: Ints, slots: Ints, ranks: Ints) -> _Batch:
        members = walk.candidates.at(
            owner, unrank(ranks, walk.candidates.length[owner], walk.level)
        )
        y = walk.targets.values[slots]
        valid = np.flatnonzero((members != y).all(axis=0))
        sets = members.take(valid, axis=1).T
        z = self._run(walk.nodes[owner[valid]], y[valid], sets)
        self.monitor.advance(len(ranks))
        return _Batch(slots[valid], sets, z)

    def _run(self, x: Ints, y: Ints, sets: Ints) -> Floats:
        z = self.test.z(x, y, sets) if len(x) else np.empty(0)
        self.tests += len(z) - int(np.count_nonzero(np.isnan(z)))
        return z


def walk_tests(walk: Walk) -> float:
    """The number of pairs of a set and a target in a walk: the unit of its progress."""
    return float(choose(walk.candidates.length, walk.level) @ walk.targets.length.astype(float))
