"""Threads for work that releases the GIL.

They live for one call and share nothing with another, so runs may overlap and a process may fork
between them, which Numba's own threading layers do not all allow.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Generic, TypeVar

from gpupc.runtime.monitor import Monitor

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def available_threads() -> int:
    """The number of CPUs that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Queue(Generic[Task, Outcome]):
    def __init__(
        self, work: Callable[[Task], Outcome], tasks: Iterator[tuple[Task, float]]
    ) -> None:
        self.outcomes: dict[int, Outcome] = {}
        self.errors: list[BaseException] = []
        self.closed = False
        self._work, self._tasks = work, enumerate(tasks)
        self._lock = threading.Lock()

    def take(self) -> float | None:
        """Do one task and return its cost, or None when there is no more to do."""
        with self._lock:
            entry = None if self.closed else next(self._tasks, None)
        if entry is None:
            return None
        position, (task, cost) = entry
        self.outcomes[position] = self._work(task)
        return cost

    def drain(self, costs: list[float]) -> None:
        try:
            while (cost := self.take()) is not None:
                costs.append(cost)
        except BaseException as error:
            self.closed = True
            self.errors.append(error)


def run_tasks(
    work: Callable[[Task], Outcome],
    tasks: Iterable[tuple[Task, float]],
    threads: int,
    monitor: Monitor,
) -> list[Outcome]:
    """Apply `work` to each `(task, cost)` and return the outcomes in order.

    The calling thread works too, and reports to the monitor between tasks. Tasks must be short:
    Ctrl-C and the time limit wait for those that have begun.
    """
    pending = iter(tasks)
    first = list(islice(pending, threads))
    queue = _Queue(work, chain(first, pending))
    costs: list[float] = []
    helpers = [threading.Thread(target=queue.drain, args=(costs,)) for _ in first[1:]]
    try:
        for helper in helpers:
            helper.start()
        while (cost := queue.take()) is not None:
            monitor.advance(cost + sum(costs.pop() for _ in range(len(costs))))
    finally:
        queue.closed = True
        for helper in filter(threading.Thread.is_alive, helpers):
            helper.join()
    if queue.errors:
        raise queue.errors[0]
    monitor.advance(sum(costs))
    return [queue.outcomes[position] for position in range(len(queue.outcomes))]


class _BlasLimit:
    """BLAS has one thread count for the process. The last run to leave puts it back."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._restores: list[Callable[[], None]] = []
        self._users = 0

    @contextmanager
    def __call__(self, threads: int) -> Iterator[None]:
        from threadpoolctl import threadpool_limits

        with self._lock:
            self._users += 1
            self._restores.append(threadpool_limits(threads, "blas").restore_original_limits)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                while not self._users and self._restores:
                    self._restores.pop()()


limit_blas = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=limit_blas.reset)
