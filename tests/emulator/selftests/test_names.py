"""The stand-in has no name or keyword that the real CuPy lacks."""

import inspect
import re
import warnings
from functools import partial
from types import ModuleType

import pytest

from tests.emulator import cuda, make_cupy, names, raw
from tests.emulator.array import ndarray

PYTHON_OWN = {"__annotations__", "__dict__", "__firstlineno__", "__static_attributes__"}
PYTHON_OWN |= {"__slots__", "__weakref__"}


@pytest.fixture(scope="module")
def real():
    with warnings.catch_warnings(action="ignore"):  # it may warn that it found no CUDA
        return pytest.importorskip("cupy", exc_type=ImportError)


def public(owner):
    return {name for name in vars(owner) if not re.match("_[^_]", name)} - PYTHON_OWN


def keywords(function):
    """Compiled functions show theirs on the first line of their docstrings."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return set(re.findall(r"\w+", function.__doc__.strip().splitlines()[0]))
    return {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def differences(ours, theirs, path):
    for name in public(ours):
        member = getattr(ours, name)
        if not hasattr(theirs, name):
            yield f"{path}.{name}"
        elif isinstance(member, ModuleType):
            yield from differences(member, getattr(theirs, name), f"{path}.{name}")
        elif isinstance(member, partial) or (inspect.isfunction(member) and name[0] != "_"):
            extra = keywords(member) - {"self"}
            if extra and (extra := extra - keywords(getattr(theirs, name))):
                yield f"{path}.{name}({extra})"


def test_modules(real):
    assert not list(differences(make_cupy(), real, "cupy"))


def test_classes(real):
    pairs = {
        ndarray: real.ndarray,
        raw.RawKernel: real.RawKernel,
        raw.RawModule: real.RawModule,
        cuda.Device: real.cuda.Device,
        cuda.MemoryPool: real.cuda.MemoryPool,
        cuda.Stream: real.cuda.Stream,
    }
    assert not [x for ours in pairs for x in differences(ours, pairs[ours], ours.__name__)]


def test_keywords_in_the_tables(real):
    functions = names.FUNCTIONS | names.CREATORS
    rows = [(real, *row) for row in functions.items() if row[0] != "einsum"]  # which has **kwargs
    rows += [(real.ndarray, *row) for row in names.METHODS.items()]
    rows += [(real, name, names.UFUNC_KEYWORDS) for name in names.UFUNCS.split()]
    extra = {
        (owner.__name__, name, keyword)
        for owner, name, allowed in rows
        for keyword in set(allowed.split()) - keywords(getattr(owner, name))
    }
    assert not extra


def test_device_attributes(real):
    from cupy_backends.cuda.api import runtime

    attributes = make_cupy().cuda.Device().attributes
    assert not [name for name in attributes if not hasattr(runtime, f"cudaDevAttr{name}")]
