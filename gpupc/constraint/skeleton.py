"""The level loop of PC-stable (Colombo and Maathuis 2014), for every test and backend."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpupc.backends.batched import BATCH, ROW_CELLS, BatchedSearch
from gpupc.backends.questions import Walk, by_node, upper_pairs
from gpupc.citests.base import IndependenceTest, marginal_z
from gpupc.constraint.history import History
from gpupc.graph.adjacency import Adjacency
from gpupc.runtime.arrays import Bools, Floats, Ints, spans
from gpupc.runtime.memory import require_memory
from gpupc.runtime.monitor import OutOfTimeError
from gpupc.runtime.subsets import choose

MOST_TESTS = 1e15  # keeps the number of any set exact in a float64
_EDGE_BYTES = 80  # at the peak, while a result is built


class Edges(NamedTuple):
    """Pairs sorted by (lo, hi), each with its weakest test so far."""

    lo: Ints
    hi: Ints
    z: Floats
    level: Ints

    def pick(self, chosen: Bools) -> "Edges":
        return Edges(self.lo[chosen], self.hi[chosen], self.z[chosen], self.level[chosen])

    def weakened(self, z: Floats, level: int) -> "Edges":
        weaker = (np.abs(z) < np.abs(self.z)) | np.isnan(self.z)
        return self._replace(
            z=np.where(weaker, z, self.z), level=np.where(weaker, level, self.level)
        )


class Level(NamedTuple):
    level: int
    edges: int
    tests: int
    seconds: float


@dataclass(frozen=True)
class Stage:
    """The skeleton after a whole level."""

    history: History
    degrees: Ints
    levels: tuple[Level, ...]
    edges: Edges  # empty after level 0, which may leave a hundred million, until `with_edges`

    @property
    def depth(self) -> int:
        return len(self.levels) - 1

    @cached_property
    def adjacency(self) -> Adjacency:
        if self.depth:
            return self.history.skeletons[-1]
        return Adjacency(len(self.degrees), self.edges.lo, self.edges.hi)

    def with_edges(self, test: IndependenceTest) -> "Stage":
        count, size = self.levels[-1].edges, len(self.degrees)
        if len(self.edges.lo) == count:
            return self
        require_memory(f"listing the {count:,} edges that level 0 leaves", _EDGE_BYTES * count)
        cuts = spans(np.full(size, size), ROW_CELLS)
        bands = [upper_pairs(self.history.dependent, rows) for rows in cuts]
        lo, hi = (np.concatenate(ends) for ends in zip(*bands, strict=True))
        return replace(self, edges=_with_marginal_z(test, lo, hi))


class Stop(NamedTuple):
    """Why a step was not run: an option's name, or "interrupt"."""

    cause: str
    tests: float = 0.0  # that it would have taken
    allowed: float = 0.0


def level_tests(degrees: Ints, level: int) -> float:
    """The most tests that a level can take: the sum over nodes of d * C(d - 1, level)."""
    return (level + 1) * float(choose(degrees, level + 1).sum(dtype=np.float64))


class SkeletonSearch:
    """`stage` is always a finished level's, so Ctrl-C may land anywhere."""

    def __init__(self, search: BatchedSearch, max_tests: float | None) -> None:
        self.search, self._max_tests = search, max_tests
        self.stage: Stage | None = None

    def run_marginal(self, searched: int) -> Stage:
        with self.search.monitor.step("level 0"):
            self._marginal = self.search.marginal()
        dependent, degrees, _ = self._marginal
        pairs, seconds = searched * (searched - 1) // 2, self.search.monitor.seconds["level 0"]
        record = Level(0, int(degrees.sum()) // 2, pairs, seconds)
        unlisted = _with_marginal_z(self.search.test, degrees[:0], degrees[:0])
        self.stage = Stage(History(dependent), degrees, (record,), unlisted)
        return self.stage

    def deepen(self, stage: Stage, max_depth: int | None) -> tuple[Stage, Stop | None]:
        """Run levels until none could remove an edge, or a limit is reached."""
        total = 0.0
        while (level := stage.depth + 1) <= self.search.test.max_level:
            if not (tests := level_tests(stage.degrees, level)):
                break
            if max_depth is not None and level > max_depth:
                return stage, Stop("max_depth")
            if level > 1 and (stop := self.make_room(total := total + tests)):
                return stage, stop
            try:
                stage = self.stage = self._run_level(stage, level)
            except OutOfTimeError:
                return stage, Stop("time_limit")
        return stage, None

    def make_room(self, tests: float) -> Stop | None:
        """Take a search that suits this many tests, or say that they are too many."""
        if self._max_tests is None or tests <= self._max_tests:
            self.search = self.search.suited_to(tests)
        allowed = self.search.max_tests if self._max_tests is None else self._max_tests
        return Stop("max_tests", tests, allowed) if tests > min(allowed, MOST_TESTS) else None

    def _run_level(self, stage: Stage, level: int) -> Stage:
        monitor, before = self.search.monitor, self.search.tests
        with monitor.step(label := f"level {level}"):
            if level == 1:
                edges = self._first_level()
            else:
                edges = self._deeper_level(stage.edges, stage.adjacency, level)
        skeleton = Adjacency(len(stage.degrees), edges.lo, edges.hi)
        record = Level(level, len(edges.lo), self.search.tests - before, monitor.seconds[label])
        return Stage(stage.history.then(skeleton), skeleton.degrees, (*stage.levels, record), edges)

    def _first_level(self) -> Edges:
        lo, hi, z = self.search.first_level(self._marginal)
        require_memory(f"listing the {len(lo):,} edges that level 1 leaves", _EDGE_BYTES * len(lo))
        return _with_marginal_z(self.search.test, lo, hi).weakened(z, 1)

    def _deeper_level(self, edges: Edges, skeleton: Adjacency, level: int) -> Edges:
        arcs = np.flatnonzero(skeleton.degrees[skeleton.tails] > level)
        arcs = arcs[np.argsort(-np.abs(edges.z[arcs // 2]))]  # strong neighbours separate soonest
        nodes, neighbours, order = by_node(skeleton.tails[arcs], skeleton.tails[arcs ^ 1])
        walk = Walk(level, nodes, neighbours, neighbours)
        z = self.search.weakest(walk, arcs[order] // 2, len(edges.z))
        return edges.weakened(z, level).pick(~(np.abs(z) <= self.search.critical))


def _with_marginal_z(test: IndependenceTest, lo: Ints, hi: Ints) -> Edges:
    z = np.empty(len(lo))
    for start in range(0, len(lo), 32 * BATCH):
        part = slice(start, start + 32 * BATCH)
        z[part] = marginal_z(test, lo[part], hi[part])
    return Edges(lo, hi, z, np.zeros(len(lo), np.int16))
