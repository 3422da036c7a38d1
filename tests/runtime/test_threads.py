import os
import threading

import pytest

from gpupc.runtime import memory
from gpupc.runtime.threads import Workers, available_threads


def test_every_thread_works_and_outcomes_keep_their_order():
    all_in = threading.Barrier(3, timeout=60)

    def work(task):
        all_in.wait()
        return task, threading.get_ident()

    with Workers(3) as workers:
        tasks, threads = zip(*workers.map(work, [(task, 1) for task in range(9)]), strict=True)
    assert (tasks, len(set(threads))) == (tuple(range(9)), 3)


def test_a_failure_in_another_thread_reaches_the_caller():
    both_in = threading.Barrier(2, timeout=60)

    def work(_):
        both_in.wait()
        if threading.current_thread().name.startswith("gpupc"):
            raise ZeroDivisionError

    with Workers(2) as workers, pytest.raises(ZeroDivisionError):
        workers.map(work, [(0, 1), (1, 1)])


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_follow_affinity():
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(before)})
    try:
        assert available_threads() == 1
    finally:
        os.sched_setaffinity(0, before)


@pytest.mark.skipif(not memory._MEMINFO.exists(), reason="needs Linux")
def test_a_containers_memory_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    (tmp_path / "memory.stat").write_text("anon 300\nfile 500\n")
    (tmp_path / "memory.max").write_text("1000\n")
    assert memory.available_bytes() == 700
    (tmp_path / "memory.max").write_text("max\n")
    assert memory.available_bytes() > 10**6
