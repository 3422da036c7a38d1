"""What passes between the stand-in's `RawModule` and a kernel."""

import numpy as np
import pytest

from tests.emulator import KernelFault, build


def scale(bench, values, out, *scalars):
    kernel = bench.module.get_function("scale")
    kernel((1,), (32,), (values, out, *(scalars or (np.int32(len(out)), 2**40, 0.5))))
    return out.tolist()


def test_scalars_arrive_whole_and_the_launch_is_logged(address):
    assert scale(address, address.cupy.arange(2.0), address.cupy.empty(2)) == [2**40, 2**40 + 0.5]
    (launch,) = address.gpu.launches
    assert (launch.kernel, launch.options, launch.grid) == ("scale", ("--std=c++17",), (1,))


@pytest.mark.parametrize(
    ("scalars", "report"),
    [
        ((2, 0, 0.5), "argument 2 of scale must be int32, not np.int64"),
        ((np.int32(2), np.int32(0), 0.5), "argument 3 of scale must be int64"),
        ((np.int32(2), 0, 1), "argument 4 of scale must be float64"),
        ((np.int32(2), 0), "takes 5 arguments, not 4"),
    ],
)
def test_wrong_scalars(address, scalars, report):
    with pytest.raises(KernelFault, match=report):
        scale(address, address.cupy.ones(2), address.cupy.empty(2), *scalars)


def test_wrong_arrays(address):
    cupy = address.cupy
    with pytest.raises(KernelFault, match="pointer to float64, not an array of float32"):
        scale(address, cupy.ones(2, np.float32), cupy.empty(2))
    with pytest.raises(KernelFault, match="must be int64, not an array"):
        scale(address, cupy.ones(2), cupy.empty(2), np.int32(2), cupy.arange(2).sum(), 0.5)
    with pytest.raises(TypeError, match="Unsupported type"):
        scale(address, np.ones(2), cupy.empty(2))


def test_a_kernel_ignores_strides(address):
    every_other = address.cupy.arange(6.0)[::2]
    assert scale(address, every_other, address.cupy.empty(3), np.int32(3), 0, 1.0) == [0, 1, 2]


def test_arguments_that_overlap_share_their_memory(races):
    values = races.cupy.arange(4.0)
    assert scale(races, values, values, np.int32(4), 1, 1.0) == [1, 2, 3, 4]
    with pytest.raises(KernelFault, match="race"):
        scale(races, values[:3], values[1:])


@pytest.mark.parametrize(("blocks", "threads"), [(0, 64), (1, 65)])
def test_empty_grids_and_blocks_beyond_the_launch_bounds(address, blocks, threads):
    values = address.cupy.ones(65)
    with pytest.raises(RuntimeError, match="INVALID_VALUE"):
        address.run("reverse_blocks", blocks, threads, values, values.copy(), 0)


def test_switches_break_the_gpu(address):
    cupy = address.cupy
    address.gpu.fail_launches = True
    with pytest.raises(cupy.cuda.driver.CUDADriverError, match="LAUNCH_FAILED"):
        scale(address, cupy.ones(2), cupy.empty(2))
    address.gpu.fail_compiles = True
    with pytest.raises(cupy.cuda.compiler.CompileException):
        address.module.get_function("scale")
    address.gpu.device_count = 0
    with pytest.raises(cupy.cuda.runtime.CUDARuntimeError, match="NoDevice"):
        cupy.cuda.runtime.getDeviceCount()


def test_a_changed_header_or_macro_is_compiled_again(races, tmp_path):
    code = '#include "value.cuh"\nextern "C" __global__ void put(int* out) { *out = VALUE; }'
    out = races.cupy.empty(1, np.int32)
    for factor, level in (2, 1), (3, 1), (3, 2):
        (tmp_path / "value.cuh").write_text(f"#define VALUE {factor} * LEVEL\n")
        build.build.cache_clear()  # as in a new process
        module = races.cupy.RawModule(code=code, options=(f"-I{tmp_path}", f"-DLEVEL={level}"))
        module.get_function("put")((1,), (1,), (out,))
        assert out.item() == factor * level


def test_there_are_no_standard_headers(address):
    with pytest.raises(address.cupy.cuda.compiler.CompileException, match="cmath"):
        address.cupy.RawModule(code="#include <cmath>").compile()
