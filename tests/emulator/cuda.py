"""The stand-in's `cupy.cuda`: a small card with two multiprocessors."""

from functools import partial
from types import ModuleType
from typing import Any, Self

from tests.emulator import errors
from tests.emulator.gpu import Gpu

MULTIPROCESSORS = 2
CUDA_VERSION = 12090


class Device:
    def __init__(self, gpu: Gpu, /, device: int | None = None) -> None:
        self._gpu, self._id = gpu, device or 0
        _check_device(gpu, self._id)

    @property
    def id(self) -> int:
        return self._id

    @property
    def attributes(self) -> dict[str, int]:
        return {
            "MaxSharedMemoryPerBlock": 48 << 10,
            "MaxThreadsPerBlock": 1024,
            "MaxThreadsPerMultiProcessor": 1024,
            "MultiProcessorCount": MULTIPROCESSORS,
            "SingleToDoublePrecisionPerfRatio": 32,
            "WarpSize": 32,
        }

    @property
    def compute_capability(self) -> str:
        return "75"

    @property
    def mem_info(self) -> tuple[int, int]:
        return self._gpu.total_bytes - self._gpu.live_bytes, self._gpu.total_bytes

    def synchronize(self) -> None:
        """Launches have ended by the time they return."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        pass


class Stream:
    def synchronize(self) -> None:
        """Launches have ended by the time they return."""


class MemoryPool:
    """A pool that keeps nothing back and has no limit."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu

    def used_bytes(self) -> int:
        return self._gpu.live_bytes

    def total_bytes(self) -> int:
        return self._gpu.live_bytes

    def free_bytes(self) -> int:
        return 0

    def get_limit(self) -> int:
        return 0

    def free_all_blocks(self) -> None:
        pass


def module(name: str, /, **members: Any) -> ModuleType:
    made = ModuleType(name)
    vars(made).update(members)
    return made


def make_cuda(gpu: Gpu) -> ModuleType:
    runtime = module(
        "cupy.cuda.runtime",
        CUDARuntimeError=errors.CUDARuntimeError,
        driverGetVersion=lambda: CUDA_VERSION,
        runtimeGetVersion=lambda: CUDA_VERSION,
        getDeviceCount=partial(_device_count, gpu),
        getDeviceProperties=partial(_properties, gpu),
    )
    return module(
        "cupy.cuda",
        Device=partial(Device, gpu),
        get_current_stream=Stream,
        runtime=runtime,
        compiler=module("cupy.cuda.compiler", CompileException=errors.CompileException),
        driver=module("cupy.cuda.driver", CUDADriverError=errors.CUDADriverError),
        memory=module("cupy.cuda.memory", OutOfMemoryError=errors.OutOfMemoryError),
    )


def _device_count(gpu: Gpu) -> int:
    if not gpu.device_count:
        raise errors.CUDARuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
    return gpu.device_count


def _check_device(gpu: Gpu, device: int) -> None:
    if not 0 <= device < _device_count(gpu):
        raise errors.CUDARuntimeError("cudaErrorInvalidDevice: invalid device ordinal")


def _properties(gpu: Gpu, device: int) -> dict[str, Any]:
    _check_device(gpu, device)
    return {
        "name": b"Emulated GPU",
        "major": 7,
        "minor": 5,
        "multiProcessorCount": MULTIPROCESSORS,
        "totalGlobalMem": gpu.total_bytes,
    }
