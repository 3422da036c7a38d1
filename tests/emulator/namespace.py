"""Assembles the stand-in for the `cupy` module."""

import math
import weakref
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from tests.emulator import names
from tests.emulator.array import apply, apply_ufunc, ndarray
from tests.emulator.build import TOOLS
from tests.emulator.cuda import MemoryPool, make_cuda, module
from tests.emulator.gpu import Gpu
from tests.emulator.raw import RawModule

POISON = np.uint32(0x7FFDA5A5)  # as in cpp/runtime.h

_gpus: weakref.WeakKeyDictionary[ModuleType, Gpu] = weakref.WeakKeyDictionary()


def make_cupy(seed: int = 0, free_bytes: int = 1 << 30, tool: str = "address") -> ModuleType:
    """A `cupy` with a GPU of its own, whose kernels run under one of `TOOLS`."""
    if tool not in TOOLS:
        raise ValueError(f"tool must be one of {TOOLS}, not {tool!r}")
    gpu = Gpu(seed, free_bytes, tool)
    cupy = module(
        "cupy",
        __version__="14.0.1",
        ndarray=ndarray,
        cuda=make_cuda(gpu),
        RawModule=partial(RawModule, gpu),
        array=partial(_array, gpu),
        asarray=partial(_asarray, gpu),
        asnumpy=_asnumpy,
        empty=partial(_empty, gpu),
        empty_like=partial(_empty_like, gpu),
        get_array_module=lambda *args: cupy if any(isinstance(x, ndarray) for x in args) else np,
        get_default_memory_pool=partial(MemoryPool, gpu),
        **_borrowed(gpu),
    )
    _gpus[cupy] = gpu
    return cupy


def gpu_of(cupy: ModuleType) -> Gpu:
    """The log, the counters and the switches behind a stand-in."""
    return _gpus[cupy]


def _borrowed(gpu: Gpu) -> dict[str, Any]:
    return (
        {name: getattr(np, name) for name in names.CONSTANTS.split()}
        | {name: partial(apply_ufunc, gpu, name) for name in names.UFUNCS.split()}
        | {name: partial(_function, gpu, name) for name in names.FUNCTIONS}
        | {name: partial(apply, gpu, getattr(np, name), k) for name, k in names.CREATORS.items()}
    )


def _function(gpu: Gpu, name: str, first: Any, /, *args: Any, **options: Any) -> Any:
    for operand in first if name in ("concatenate", "stack") else [first]:
        if not isinstance(operand, ndarray):
            raise TypeError(f"Unsupported type {type(operand)}")
    return apply(gpu, getattr(np, name), names.FUNCTIONS[name], first, *args, **options)


def _array(gpu: Gpu, /, obj: Any, dtype: Any = None, copy: bool = True, order: str = "K"):
    if isinstance(obj, ndarray):
        host = np.array(obj._host, dtype, copy=copy or None, order=order)
        return obj if host is obj._host else ndarray(gpu, host)
    host = np.array(obj, dtype, order=order)
    if host.dtype.kind not in "biufc":
        raise ValueError(f"Unsupported dtype {host.dtype}")
    gpu.bytes_to_device += host.nbytes
    return ndarray(gpu, host)


def _asarray(gpu: Gpu, /, a: Any, dtype: Any = None, order: str | None = None) -> ndarray:
    return _array(gpu, a, dtype, copy=False, order=order or "K")


def _asnumpy(a: Any, *, order: str = "C", out: np.ndarray | None = None) -> np.ndarray:
    return a.get(order=order, out=out) if isinstance(a, ndarray) else np.asarray(a, order=order)


def _empty(gpu: Gpu, /, shape: Any, dtype: Any = float, order: str = "C") -> ndarray:
    gpu.check_room(math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize)
    host = np.empty(shape, dtype, order)
    poison = np.full(host.nbytes // POISON.nbytes + 1, POISON).view(np.uint8)
    host.ravel("K").view(np.uint8)[:] = poison[: host.nbytes]
    return ndarray(gpu, host)


def _empty_like(gpu: Gpu, prototype: ndarray, /, dtype: Any = None) -> ndarray:
    order = "F" if prototype._host.flags.fnc else "C"
    return _empty(gpu, prototype.shape, prototype.dtype if dtype is None else dtype, order)
