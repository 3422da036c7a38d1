"""Checks a launch's arguments against the kernel's C++ signature, and lays them out."""

import ctypes
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tests.emulator.array import ndarray
from tests.emulator.errors import KernelFault


@dataclass(frozen=True)
class Parameter:
    passing: str  # "value", or for a pointer "const" or "mutable"
    dtype: np.dtype  # void for a pointer to a struct or to void, which takes any array

    def __str__(self) -> str:
        return str(self.dtype) if self.passing == "value" else f"a pointer to {self.dtype}"


@dataclass(frozen=True)
class Signature:
    name: str
    max_threads: int
    parameters: tuple[Parameter, ...]

    @classmethod
    def parse(cls, line: str) -> Self:
        name, max_threads, *codes = line.split()
        pairs = (code.split(":") for code in codes)
        return cls(name, int(max_threads), tuple(Parameter(p, np.dtype(t)) for p, t in pairs))


@dataclass
class Buffer:
    """The memory behind one pointer, or behind several that overlap."""

    start: int
    stop: int
    position: int
    writable: bool

    @property
    def memory(self) -> memoryview:
        data = (ctypes.c_char * (self.stop - self.start)).from_address(self.start)
        return memoryview(data).cast("B")


@dataclass(frozen=True)
class Arguments:
    buffers: list[Buffer]
    words: list[tuple[int, int]]  # a buffer, counted from 1, and an offset; or 0 and the bits


def pack(signature: Signature, values: tuple[Any, ...]) -> Arguments:
    """Lay out `values`, which must outlive the result."""
    values = tuple(map(_typed, values))
    _check(signature, values)
    buffers = _merge(
        Buffer(*_extent(value._host), position, parameter.passing == "mutable")
        for position, (value, parameter) in enumerate(
            zip(values, signature.parameters, strict=True)
        )
        if isinstance(value, ndarray) and value.size
    )
    return Arguments(buffers, [_word(value, buffers) for value in values])


def _typed(value: Any) -> ndarray | np.generic | None:
    if value is None or isinstance(value, ndarray | np.generic):
        return value
    if isinstance(value, bool | int | float):
        return np.array(value)[()]
    raise TypeError(f"Unsupported type {type(value)}")


def _check(signature: Signature, values: tuple[Any, ...]) -> None:
    name, parameters = signature.name, signature.parameters
    if len(values) != len(parameters):
        raise KernelFault(f"{name} takes {len(parameters)} arguments, not {len(values)}")
    for position, (value, parameter) in enumerate(zip(values, parameters, strict=True)):
        if not _fits(value, parameter):
            given = f"an array of {value.dtype}" if isinstance(value, ndarray) else repr(value)
            raise KernelFault(f"argument {position} of {name} must be {parameter}, not {given}")


def _fits(value: ndarray | np.generic | None, parameter: Parameter) -> bool:
    if parameter.passing == "value":
        return isinstance(value, np.generic) and value.dtype == parameter.dtype
    if isinstance(value, ndarray):
        return value.dtype == parameter.dtype or parameter.dtype.kind == "V"
    return value is None


def _extent(array: np.ndarray) -> tuple[int, int]:
    """A kernel gets a view's first address and no strides, and so sees what lies between."""
    return np.lib.array_utils.byte_bounds(array)


def _merge(buffers) -> list[Buffer]:
    merged: list[Buffer] = []
    for buffer in sorted(buffers, key=lambda buffer: buffer.start):
        if merged and buffer.start < (last := merged[-1]).stop:
            last.stop = max(last.stop, buffer.stop)
            last.position = min(last.position, buffer.position)
            last.writable |= buffer.writable
        else:
            merged.append(buffer)
    return merged


def _word(value: ndarray | np.generic | None, buffers: list[Buffer]) -> tuple[int, int]:
    if isinstance(value, np.generic):
        return 0, int.from_bytes(value.tobytes(), "little")
    if value is None or not value.size:
        return 0, 0
    address = value._host.ctypes.data
    return next(
        (number, address - buffer.start)
        for number, buffer in enumerate(buffers, 1)
        if buffer.start <= address < buffer.stop
    )
