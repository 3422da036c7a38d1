"""The stand-in's arrays compute as NumPy's do, and are as strict as CuPy's."""

import numpy as np
import pytest

from tests.emulator import gpu_of, make_cupy

HOST = np.arange(12.0).reshape(3, 4)


@pytest.fixture
def cupy():
    return make_cupy(free_bytes=1000)


@pytest.mark.parametrize(
    "compute",
    [
        lambda xp, a: 1 - np.float64(2) * a**2 / (a + 1),
        lambda xp, a: a[(a > 2) & ~(a == 5)],
        lambda xp, a: a[xp.arange(3)[:, None], np.array([3, 0])],
        lambda xp, a: a[1, 2],
        lambda xp, a: a.T @ a,
        lambda xp, a: a.sum(),
        lambda xp, a: a.astype(xp.int32).max(axis=1, keepdims=True),
        lambda xp, a: xp.einsum("ij,ij->j", a, a),
        lambda xp, a: xp.where(a > 3, a, 0),
        lambda xp, a: xp.stack(xp.nonzero(a % 5 == 0)),
        lambda xp, a: np.sqrt(np.concatenate([a, a])),
    ],
)
def test_results_match_numpy_and_stay_on_the_device(cupy, compute):
    result = compute(cupy, cupy.asarray(HOST))
    assert type(result).__module__ == "cupy"
    np.testing.assert_array_equal(result.get(), compute(np, HOST), strict=True)


def test_writes_reach_the_array_through_its_views(cupy):
    def change(xp):
        a = xp.array(HOST)
        row = a[0]
        row += 10
        a[a > 11] = -1
        a[xp.arange(2), 1] = a[2, :2]
        xp.fill_diagonal(a.T, 7)
        assert xp.multiply(row, 2, out=row) is row
        return a.tolist()

    assert change(cupy) == change(np)


@pytest.mark.parametrize(
    "mix",
    [
        lambda xp, a: np.asarray(a),
        lambda xp, a: a + HOST,
        lambda xp, a: HOST + a,
        lambda xp, a: a + HOST.tolist(),
        lambda xp, a: HOST.T @ a,
        lambda xp, a: HOST[a.argmax()],
        lambda xp, a: xp.sqrt(HOST),
        lambda xp, a: xp.sum([1, 2]),
        lambda xp, a: xp.where(a > 0, a, HOST),
        lambda xp, a: xp.concatenate([a, HOST]),
        lambda xp, a: xp.add(a, a, out=HOST.copy()),
        lambda xp, a: xp.add(a, a, where=a > 0),
        lambda xp, a: range(a.argmax()),
    ],
)
def test_what_cupy_refuses(cupy, mix):
    with pytest.raises(TypeError):
        mix(cupy, cupy.asarray(HOST))


def test_a_host_array_cannot_be_assigned(cupy):
    with pytest.raises(ValueError, match="non-scalar"):
        cupy.empty((3, 4))[:] = HOST


def test_uploads_keep_fortran_order_and_results_do_not(cupy):
    a = cupy.asarray(np.asfortranarray(HOST))
    assert not a.flags.c_contiguous
    assert not a.astype(np.float32).flags.c_contiguous
    assert (a + 1).flags.c_contiguous


def test_empty_is_poisoned_and_nan_is_silent(cupy):
    assert cupy.isnan(cupy.empty((2, 3)) / 0).all()


def test_copies_to_the_host_are_counted(cupy):
    a = cupy.asarray(HOST)
    cupy.asnumpy(a[0])
    float(a.sum())
    assert gpu_of(cupy).bytes_to_host == 32 + 8


def test_a_view_pins_its_whole_array(cupy):
    row = cupy.zeros((10, 10))[0]
    assert gpu_of(cupy).live_bytes == 800
    assert cupy.cuda.Device().mem_info == (200, 1000)
    with pytest.raises(cupy.cuda.memory.OutOfMemoryError):
        cupy.ones(26)
    del row
    assert gpu_of(cupy).live_bytes == 0
