"""The stand-in's `RawModule` and `RawKernel`."""

import random
from typing import Any

from tests.emulator.arguments import pack
from tests.emulator.array import ndarray
from tests.emulator.build import Program, build
from tests.emulator.errors import CompileException, CUDADriverError
from tests.emulator.gpu import Gpu, Launch
from tests.emulator.process import running


class RawModule:
    """Compiles on first use, as CuPy's does."""

    def __init__(self, gpu: Gpu, /, code: str, *, options: tuple[str, ...] = ()) -> None:
        if not isinstance(code, str) or not isinstance(options, tuple):
            raise TypeError("`code` must be a str, and `options` a tuple")
        self._gpu, self._code, self._options = gpu, code, options

    def compile(self) -> None:
        self._program(self._gpu)

    def get_function(self, name: str) -> "RawKernel":
        with running(self._program(self._gpu)) as child:
            if name not in child.signatures:
                raise CUDADriverError("CUDA_ERROR_NOT_FOUND: named symbol not found")
        return RawKernel(self, name)

    def _program(self, gpu: Gpu) -> Program:
        if gpu.fail_compiles:
            raise CompileException("nvrtc: error: the emulated compiler was told to fail")
        return build(self._code, self._options, gpu.tool)


class RawKernel:
    # Only a real compiler knows these.
    num_regs = 32
    local_size_bytes = 0

    def __init__(self, module: RawModule, name: str) -> None:
        self._module, self._name = module, name

    @property
    def name(self) -> str:
        return self._name

    def __call__(self, grid: tuple[int, ...], block: tuple[int, ...], args: tuple) -> None:
        if not all(isinstance(part, tuple) for part in (grid, block, args)):
            raise TypeError("`grid`, `block` and `args` must be tuples")
        gpu = self._gpu_of(args)
        if gpu.fail_launches:
            raise CUDADriverError("CUDA_ERROR_LAUNCH_FAILED: unspecified launch failure")
        blocks, threads = _length(grid), _length(block)
        seed = random.Random(f"{gpu.seed} {len(gpu.launches)}").getrandbits(64)
        settings = (blocks, threads, seed, round(1000 * gpu.watchdog_seconds))
        with running(self._module._program(gpu)) as child:
            signature = child.signatures[self._name]
            if not (0 < blocks < 2**31 and 0 < threads <= min(signature.max_threads, 1024)):
                raise CUDADriverError("CUDA_ERROR_INVALID_VALUE: invalid argument")
            counts = child.launch(self._name, settings, pack(signature, args))
        gpu.launches.append(Launch(self._name, self._module._options, grid, block, counts))

    def _gpu_of(self, args: tuple[Any, ...]) -> Gpu:
        """The arrays decide, since a kernel cached in one test may be launched in the next."""
        return next((x._gpu for x in args if isinstance(x, ndarray)), self._module._gpu)


def _length(shape: tuple[int, ...]) -> int:
    if any(extent != 1 for extent in shape[1:]):
        raise NotImplementedError("the emulator runs one-dimensional grids and blocks")
    return int(shape[0])
