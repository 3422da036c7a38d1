"""Runs unchanged CUDA kernels on the CPU, behind a stand-in for CuPy.

    cupy = make_cupy(seed=0, tool="races")
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    ...
    assert gpu_of(cupy).launches

g++ 12 or later builds each module, and each CUDA thread is a fiber that runs until its next
barrier, collective or atomic, in a seeded order. Deadlocks, divergent barriers, bad masks and
arguments that do not fit the signature raise `KernelFault`. So do the findings of the tool:

- "address": indices out of bounds and undefined behaviour, from g++'s sanitizers.
- "races": accesses to shared or global memory that no `__syncthreads` or `__syncwarp` orders, and
  reads of memory that was never written. It passes atomics against atomics, volatile accesses, and
  stores of equal values. It also counts traffic and idle lanes.

Neither sees what only hardware has: fused multiply-adds, limits on registers and shared memory,
asynchronous launches, and blocks that synchronise through fences.
"""

from tests.emulator.build import TOOLS, available
from tests.emulator.errors import KernelFault
from tests.emulator.namespace import gpu_of, make_cupy

__all__ = ["TOOLS", "KernelFault", "available", "gpu_of", "make_cupy"]
