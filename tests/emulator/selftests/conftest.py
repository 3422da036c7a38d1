from pathlib import Path

import numpy as np
import pytest

from tests.conftest import missing
from tests.emulator import TOOLS, available, gpu_of, make_cupy

SAMPLES = Path(__file__).with_name("samples.cu").read_text()


class Bench:
    """A stand-in with the sample kernels, which takes Python's ints as C's."""

    def __init__(self, tool, seed=0):
        self.cupy = make_cupy(seed, tool=tool)
        self.gpu = gpu_of(self.cupy)
        self.module = self.cupy.RawModule(code=SAMPLES, options=("--std=c++17",))

    def run(self, name, blocks, threads, *args):
        args = tuple(np.int32(x) if type(x) is int else x for x in args)
        self.module.get_function(name)((blocks,), (threads,), args)


@pytest.fixture
def make_bench():
    if not available():
        missing("Linux and g++ 12 or later with its sanitizers")
    return Bench


@pytest.fixture(params=TOOLS)
def bench(request, make_bench):
    return make_bench(request.param)


@pytest.fixture
def address(make_bench):
    return make_bench("address")


@pytest.fixture
def races(make_bench):
    return make_bench("races")
