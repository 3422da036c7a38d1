"""A device array: NumPy inside, and CuPy's refusal to mix with host arrays outside."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from tests.emulator import names
from tests.emulator.gpu import Gpu


def _forwarded(name: str) -> property:
    return property(lambda self: getattr(self._host, name))


class ndarray:  # noqa: N801 (CuPy's name)
    """Gets its methods and operators from the tables in `names`, at the end of this file."""

    __module__ = "cupy"
    __slots__ = ("__weakref__", "_gpu", "_host")
    __hash__ = None

    def __init__(self, gpu: Gpu, host: np.ndarray) -> None:
        gpu.claim(host)
        self._gpu, self._host = gpu, host

    dtype = _forwarded("dtype")
    itemsize = _forwarded("itemsize")
    nbytes = _forwarded("nbytes")
    ndim = _forwarded("ndim")
    shape = _forwarded("shape")
    size = _forwarded("size")
    strides = _forwarded("strides")

    @property
    def T(self) -> "ndarray":  # noqa: N802 (CuPy's name)
        return ndarray(self._gpu, self._host.T)

    @property
    def flags(self) -> SimpleNamespace:
        flags = self._host.flags
        return SimpleNamespace(c_contiguous=flags.c_contiguous, f_contiguous=flags.f_contiguous)

    @property
    def device(self) -> Any:
        from tests.emulator.cuda import Device  # which imports this module

        return Device(self._gpu)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self._host.__array_interface__ | {"stream": 1}

    def get(self, *, order: str = "C", out: np.ndarray | None = None) -> np.ndarray:
        self._gpu.bytes_to_host += self.nbytes
        if out is None:
            return self._host.copy(order)
        _check_same_form(out, self)
        out[...] = self._host
        return out

    def set(self, arr: np.ndarray) -> None:
        _check_same_form(arr, self)
        self._gpu.bytes_to_device += self.nbytes
        self._host[...] = arr

    def item(self) -> Any:
        return self.get().item()

    def tolist(self) -> Any:
        return self.get().tolist()

    def __bool__(self) -> bool:
        return bool(self.get())

    def __int__(self) -> int:
        return int(self.get())

    def __float__(self) -> float:
        return float(self.get())

    def __len__(self) -> int:
        return len(self._host)

    def __iter__(self) -> Iterator["ndarray"]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return repr(self._host)

    def __format__(self, spec: str) -> str:
        return format(self.get(), spec)

    def __getitem__(self, key: Any) -> "ndarray":
        return _to_device(self._gpu, self._host[_index(key)], [self], keep_layout=False)

    def __setitem__(self, key: Any, value: Any) -> None:
        if not isinstance(value, ndarray) and np.ndim(value):
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        with np.errstate(all="ignore"):
            self._host[_index(key)] = value._host if isinstance(value, ndarray) else value

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        raise TypeError(
            "Implicit conversion to a NumPy array is not allowed. "
            "Please use `.get()` to construct a NumPy array explicitly."
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if method != "__call__" or ufunc.__name__ not in (*names.UFUNCS.split(), "matmul"):
            return NotImplemented
        return apply_ufunc(self._gpu, ufunc.__name__, *args, **options)

    def __array_function__(self, function: Callable, types: Any, args: Any, options: Any) -> Any:
        if (name := function.__name__) not in names.FUNCTIONS:
            return NotImplemented
        return apply(self._gpu, getattr(np, name), names.FUNCTIONS[name], *args, **options)


def apply(gpu: Gpu, function: Callable, keywords: str, /, *args: Any, **options: Any) -> Any:
    """Call a NumPy function on device arrays. Like a GPU, it never warns."""
    if unknown := options.keys() - keywords.split():
        raise TypeError(f"{function.__name__}() got unexpected keyword arguments {unknown}")
    operands: list[ndarray] = []
    args = _to_host(args, operands)
    options = {name: _to_host(value, operands) for name, value in options.items()}
    with np.errstate(all="ignore"):
        result = function(*args, **options)
    return _to_device(gpu, result, operands, function.__name__ in names.KEEP_LAYOUT)


def apply_ufunc(gpu: Gpu, name: str, /, *args: Any, **options: Any) -> ndarray:
    for operand in args:
        if not isinstance(operand, ndarray | np.generic | int | float):
            raise TypeError(f"Unsupported type {type(operand)}")
    return apply(gpu, getattr(np, name), names.UFUNC_KEYWORDS, *args, **options)


def _to_host(value: Any, operands: list[ndarray]) -> Any:
    if isinstance(value, ndarray):
        operands.append(value)
        return value._host
    if isinstance(value, tuple | list):
        return type(value)(_to_host(item, operands) for item in value)
    if hasattr(value, "__array__") and not isinstance(value, np.generic | type):
        raise TypeError(f"Unsupported type {type(value)}")
    return value


def _to_device(gpu: Gpu, result: Any, operands: list[ndarray], keep_layout: bool) -> Any:
    if result is None:
        return None
    if isinstance(result, tuple):
        return tuple(_to_device(gpu, part, operands, keep_layout) for part in result)
    for operand in operands:
        if operand._host is result:
            return operand
    result = np.asarray(result)
    if not keep_layout and not any(np.may_share_memory(result, x._host) for x in operands):
        result = np.asarray(result, order="C")
    return ndarray(gpu, result)


def _index(key: Any) -> tuple[Any, ...]:
    """Indices may come from the host. The ellipsis makes one element a 0-d view, not a scalar."""
    parts = key if isinstance(key, tuple) else (key,)
    parts = tuple(part._host if isinstance(part, ndarray) else part for part in parts)
    return parts if any(part is ... for part in parts) else (*parts, ...)


def _check_same_form(host: Any, device: ndarray) -> None:
    if not isinstance(host, np.ndarray) or host.dtype != device.dtype:
        raise TypeError(f"expected a numpy.ndarray of {device.dtype}")
    if host.shape != device.shape:
        raise ValueError(f"Shape mismatch: {host.shape} and {device.shape}")


def _add_method(name: str, keywords: str) -> None:
    function = getattr(np.ndarray, name)
    setattr(ndarray, name, lambda a, /, *xs, **kw: apply(a._gpu, function, keywords, a, *xs, **kw))


def _add_operator(name: str, ufunc: str) -> None:
    setattr(ndarray, f"__{name}__", lambda a, *other: apply_ufunc(a._gpu, ufunc, a, *other))


def _add_arithmetic(name: str, ufunc: str) -> None:
    _add_operator(name, ufunc)
    setattr(ndarray, f"__r{name}__", lambda a, b: apply_ufunc(a._gpu, ufunc, b, a))
    setattr(ndarray, f"__i{name}__", lambda a, b: apply_ufunc(a._gpu, ufunc, a, b, out=a))


for _table, _add in (
    (names.METHODS, _add_method),
    (names.OTHER_OPERATORS, _add_operator),
    (names.ARITHMETIC, _add_arithmetic),
):
    for _row in _table.items():
        _add(*_row)
