"""Timing one contender in a process of its own, which can be capped, weighed and lost."""

import multiprocessing
import re
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks.contenders import CONTENDERS, PEERS
from benchmarks.workloads import load

_WARM_UP_SECONDS = 120
_REPEATS, _REPEAT_SECONDS = 9, 20.0  # up to so many runs, while they fit in this time


def measure(contender, path, max_depth, backend, cap, repeat_seconds=_REPEAT_SECONDS):
    """The best run's record. `capped` marks a lower bound on seconds, and `error` a failure."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    arguments = theirs, contender, path, max_depth, backend, min(repeat_seconds, cap)
    child = context.Process(target=_serve, args=arguments)
    child.start()
    theirs.close()
    try:
        return _listen(ours, cap)
    except EOFError:
        child.join()
        return {"error": f"crashed with exit code {child.exitcode}"}
    finally:
        child.kill()
        child.join()


def _listen(pipe, cap):
    """The child sends None when it is warm, and then a record after each run."""
    first = pipe.recv() if pipe.poll(_WARM_UP_SECONDS) else {"error": "did not warm up"}
    if first is not None:
        return first
    best = {"seconds": cap, "capped": True}
    while pipe.poll(cap):
        record = pipe.recv()
        if "error" in record:
            return record
        best = record if record["seconds"] < best["seconds"] else best
        if record["last"]:
            break
    return best


def _serve(pipe, name, path, max_depth, backend, repeat_seconds):
    warnings.simplefilter("ignore")
    contender, data = CONTENDERS[name], np.load(path)
    try:
        contender.run(load("tiny" if name in PEERS else "sparse-500"), max_depth, backend)
        pipe.send(None)
        started, peak = perf_counter(), None
        for repeat in range(1, _REPEATS + 1):
            before = perf_counter()
            outcome = contender.run(data, max_depth, backend)
            seconds = perf_counter() - before
            peak = peak or _peak_bytes()
            last = repeat == _REPEATS or perf_counter() - started + seconds > repeat_seconds
            record = {"seconds": seconds, "peak_bytes": peak, "last": last}
            pipe.send(record | contender.read(outcome))
            del outcome
            if last:
                return
    except Exception as error:
        pipe.send({"error": f"{type(error).__name__}: {error}"[:200]})


def _peak_bytes():
    """The whole process's, input included. Linux only: `ru_maxrss` would count the parent's."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return 1024 * int(found[1]) if found else None
