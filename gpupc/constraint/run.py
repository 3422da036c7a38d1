"""One run of PC: the skeleton, its orientation, and the limits on both."""

import math
from functools import partial
from typing import Any

import numpy as np

from gpupc.backends.selection import Backend, choose_backend
from gpupc.citests.base import critical_z
from gpupc.constraint.colliders import MOST_TRIPLES, TripleWalks, judge
from gpupc.constraint.options import Options
from gpupc.constraint.problem import Source, as_source, bind, demand_of
from gpupc.constraint.result import Evidence, PCResult, SearchInterrupted
from gpupc.constraint.skeleton import SkeletonSearch, Stage, Stop, level_tests
from gpupc.graph.conflicts import Conflicts
from gpupc.graph.graph import Graph
from gpupc.graph.orientation import Orientation, orient
from gpupc.runtime.errors import warn
from gpupc.runtime.monitor import Monitor, OutOfTimeError
from gpupc.runtime.text import listing
from gpupc.runtime.threads import Workers, available_threads

# The skeleton's share of a time limit when it is to be oriented afterwards.
_SKELETON_SHARE = 0.9


def learn(data: Any, options: Options, colliders: str | None) -> PCResult:
    """Find the skeleton and, given a collider rule, orient it."""
    source = as_source(data)
    backend = choose_backend(options.backend, demand_of(source))
    # CUDA's current device is a thread's own, so a GPU is driven from this one alone.
    threads = 1 if backend.name == "cuda" else options.threads or available_threads()
    with backend.device, Workers(threads, Monitor(options.progress)) as workers:
        return _Run(source, backend, options, workers).learn(colliders)


class _Run:
    def __init__(
        self, source: Source, backend: Backend, options: Options, workers: Workers
    ) -> None:
        self._options, self._backend, self._monitor = options, backend, workers.monitor
        self._test, self._variables = bind(source, backend.xp, workers)
        self._alpha = float(options.alpha or min(0.01, 1 / max(self._variables.searched, 1)))
        search = backend.search(self._test, critical_z(self._alpha), workers)
        self._skeleton = SkeletonSearch(search, options.max_tests)

    def learn(self, colliders: str | None) -> PCResult:
        limit = self._options.time_limit or math.inf
        stage = self._skeleton.run_marginal(self._variables.searched)
        stop: Stop | None = Stop("interrupt")
        try:
            self._monitor.stop_at(limit * (_SKELETON_SHARE if colliders else 1))
            stage, stop = self._skeleton.deepen(stage, self._options.max_depth)
            self._monitor.stop_at(limit)
            return self._finish(stage, stop, colliders)
        except KeyboardInterrupt:
            stage = self._skeleton.stage or stage
            raise SearchInterrupted(stage.depth, partial(self._bare, stage, stop)) from None

    def _bare(self, stage: Stage, stop: Stop | None) -> PCResult:
        with self._backend.device:
            return self._result(stage.with_edges(self._test), stop, None)

    def _finish(self, stage: Stage, stop: Stop | None, colliders: str | None) -> PCResult:
        notes = []
        if stop is not None and stop.cause != "max_depth":
            notes.append(f"the search stopped after level {stage.depth}: {self._excuse(stop)}")
        elif stop is None and level_tests(stage.degrees, stage.depth + 1):
            notes.append(f"there are too few rows for any test beyond level {stage.depth}")
        stage = stage.with_edges(self._test)
        outcome = self._orient(stage, stop, colliders) if colliders else None
        if isinstance(outcome, Stop):
            notes.append(f"the skeleton is left unoriented: {self._excuse(outcome)}")
            outcome = None
        if notes:
            warn("; ".join([*notes, f"the most connected variables are {self._hubs(stage)}"]))
        return self._result(stage, stop, outcome)

    def _orient(self, stage: Stage, stop: Stop | None, rule: str) -> Orientation | Stop:
        if (paths := level_tests(stage.degrees, 1) / 2) > MOST_TRIPLES:
            return Stop("triples", paths, MOST_TRIPLES)
        limit = self._options.max_depth if stop is None else stage.depth
        max_level = self._test.max_level if limit is None else min(limit, self._test.max_level)
        try:
            with self._monitor.step("colliders"):
                triples = stage.adjacency.unshielded_triples()
                walks = TripleWalks(stage.adjacency, triples, max_level)
                if too_many := self._skeleton.make_room(walks.tests):
                    return too_many
                search = self._skeleton.search
                verdicts = judge(rule, walks.tally(search), triples, search, stage.history)
        except OutOfTimeError:
            return Stop("time_limit")
        self._monitor.stop_at(math.inf)
        with self._monitor.step("orientation"):
            return orient(stage.adjacency, triples, *verdicts)

    def _excuse(self, stop: Stop) -> str:
        if stop.cause == "time_limit":
            return f"time_limit={self._options.time_limit:g} ran out"
        if stop.cause == "triples":
            return (
                f"it has {stop.tests:.2g} paths of two edges, and {stop.allowed:.2g} can be judged "
                "(a deeper search or a smaller alpha leaves fewer)"
            )
        return f"going on could take {stop.tests:.2g} tests, more than max_tests={stop.allowed:.2g}"

    def _hubs(self, stage: Stage) -> str:
        hubs = np.argsort(-stage.degrees, kind="stable")[:3]
        names = self._variables.names
        return listing([f"{names[hub]!r} ({stage.degrees[hub]:,} neighbours)" for hub in hubs])

    def _result(self, stage: Stage, stop: Stop | None, oriented: Orientation | None) -> PCResult:
        adjacency, z, copies = stage.adjacency, stage.edges.z, self._variables.copies
        direction, conflicts = oriented or (np.zeros(len(z), np.int8), Conflicts.none())
        r = self._test.partial_corr(z, stage.edges.level)
        if len(copies.redundant):
            adjacency, repeats = copies.expand(adjacency)
            # The appended entries are for the edges between copies, which repeat edge -1.
            z, r = np.append(z, np.inf)[repeats], np.append(r, 1.0)[repeats]
            r *= copies.sign[adjacency.lo] * copies.sign[adjacency.hi]
            direction = np.append(direction, np.int8(0))[repeats]
            direction[copies.original[adjacency.lo] > copies.original[adjacency.hi]] *= -1
        return PCResult(
            graph=Graph.from_adjacency(self._variables.names, adjacency, direction),
            alpha=self._alpha,
            depth=stage.depth,
            stopped_by=None if stop is None else stop.cause,
            oriented=oriented is not None,
            backend=self._skeleton.search.backend,
            seconds=dict(self._monitor.seconds),
            _evidence=Evidence(self._test.detached(), self._variables, stage, z, r, conflicts),
        )
