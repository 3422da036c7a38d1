"""Right kernels give right answers, and wrong ones are caught."""

import numpy as np
import pytest

from tests.emulator import KernelFault

GLOBAL, SHARED, LOCAL = range(3)
REVERSED = np.arange(6.0 * 64).reshape(6, 64)[:, ::-1].ravel().tolist()
PASSED_ALONG = [*range(1, 32), 0]


def reverse_blocks(bench, bug):
    out = bench.cupy.empty(6 * 64)
    bench.run("reverse_blocks", 6, 64, bench.cupy.arange(6.0 * 64), out, bug)
    return out.get()


def pass_along(bench, bug):
    out = bench.cupy.empty(32, np.int32)
    bench.run("pass_along", 1, 32, out, bug)
    return out.tolist()


def drain(bench, bug):
    cupy = bench.cupy
    owner, least = cupy.empty(200, np.int32), cupy.zeros(1, np.int64)
    queue, scratch = cupy.zeros(1, np.uint64), cupy.empty(3 * 40, np.int32)
    bench.run("drain", 3, 40, queue, np.int64(200), scratch, owner, least, bug)
    return owner.tolist(), least.item()


def peek(bench, space, index, values=None):
    values = bench.cupy.arange(1, 5, dtype=np.int32) if values is None else values
    out = bench.cupy.empty(1, np.int32)
    bench.run("peek", 1, 1, values, out, space, index)
    return out.item()


def test_barriers_order_threads_and_each_block_has_its_own_shared_memory(bench):
    assert reverse_blocks(bench, 0).tolist() == REVERSED
    assert pass_along(bench, 0) == PASSED_ALONG


def test_syncwarp_orders_the_lanes_of_a_partial_mask(bench):
    values = bench.cupy.arange(32, dtype=np.int32)
    bench.run("swap_pairs", 1, 32, values)
    assert values.tolist() == [lane ^ 1 for lane in range(32)]


def test_shuffles_and_votes(bench):
    values = np.random.default_rng(0).integers(-(2**62), 2**62, 64)
    out, sums = bench.cupy.empty((64, 8), np.int64), bench.cupy.empty(64)
    bench.run("collectives", 1, 64, bench.cupy.asarray(values), out, sums)
    for thread, row in enumerate(out.tolist()):
        warp, lane = divmod(thread, 32)
        lanes = values[32 * warp :][:32].tolist()
        assert row == [
            lanes[3],
            lanes[max(lane - 1, 0)],
            lanes[lane + 2 if lane % 8 < 6 else lane],
            sum((value & 1) << i for i, value in enumerate(lanes)),
            warp == 1,
            warp == 0,
            15 if lane < 4 else 0,
            496,
        ]
    assert sums.tolist() == [248] * 64


def test_every_block_of_a_persistent_grid_gets_work(bench):
    owners, least = drain(bench, 0)
    assert set(owners) == {0, 1, 2}
    assert least == -199


def test_the_seed_fixes_the_order(make_bench):
    first, again, other = (drain(make_bench("address", seed), 0) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("bug", [1, 2], ids=["nothing", "syncwarp"])
def test_a_dropped_syncthreads(address, races, bug):
    assert np.isnan(reverse_blocks(address, bug)).any()
    with pytest.raises(KernelFault, match=r"(race|unwritten memory) at byte \d+ of .*tile"):
        reverse_blocks(races, bug)


def test_a_dropped_syncwarp_changes_the_answer(address):
    assert pass_along(address, 1) != PASSED_ALONG


@pytest.mark.parametrize("bug", [1, 2, 3], ids=["nothing", "ballot", "half masks"])
def test_only_a_syncwarp_of_both_lanes_orders_their_accesses(races, bug):
    with pytest.raises(KernelFault, match=r"race at byte \d+ of .*ring(.*\n.*source\.cu:\d+){2}"):
        pass_along(races, bug)


def test_blocks_that_share_scratch_race(races):
    with pytest.raises(KernelFault, match=r"race at byte \d+ of argument 2"):
        drain(races, 1)


def test_a_write_races_with_reads_of_the_previous_round(races):
    with pytest.raises(KernelFault, match="race at byte"):
        drain(races, 2)


def test_a_plain_read_races_with_an_atomic(races):
    out = races.cupy.empty(64, np.int32)
    races.run("tally", 1, 64, out, 0)
    assert out.tolist() == [64] * 64
    with pytest.raises(KernelFault, match="the atomic by thread"):
        races.run("tally", 1, 64, out, 1)


def test_stores_race_only_if_they_put_different_values_in_one_byte(races):
    flags = races.cupy.zeros(32, np.uint8)
    races.run("store", 1, 32, flags, 1, 1)
    assert flags.tolist() == list(range(1, 33))
    races.run("store", 2, 32, flags, 0, 0)
    with pytest.raises(KernelFault, match=r"the write by .*\n.*the write by"):
        races.run("store", 1, 2, flags, 0, 1)


@pytest.mark.parametrize("space", [GLOBAL, SHARED, LOCAL])
def test_an_index_one_too_far(address, space):
    with pytest.raises(KernelFault, match=r"(?s)buffer-overflow.*source\.cu:\d+"):
        peek(address, space, 4)
    assert peek(address, space, 2) == 3


@pytest.mark.parametrize("index", [-1, 4])
def test_a_view_ends_where_it_says(bench, index):
    view = bench.cupy.arange(10, dtype=np.int32)[3:7]
    assert peek(bench, GLOBAL, 0, view) == 3
    with pytest.raises(KernelFault, match=r"buffer-overflow|out of bounds"):
        peek(bench, GLOBAL, index, view)


@pytest.mark.parametrize("space", [GLOBAL, SHARED])
def test_a_read_of_unwritten_memory(address, races, space):
    assert peek(address, space, 3, address.cupy.empty(4, np.int32)) > 2 * 10**9
    with pytest.raises(KernelFault, match="read of unwritten memory at byte 12"):
        peek(races, space, 3, races.cupy.empty(4, np.int32))


def test_signed_overflow(address):
    with pytest.raises(KernelFault, match="signed integer overflow"):
        address.run("square", 1, 1, address.cupy.full(1, 50_000, np.int32))


@pytest.mark.parametrize(
    ("bug", "report"),
    list(
        enumerate(
            [
                "divergent barrier: .* exited",
                "divergent barrier: .* while others wait",
                "names lanes that have exited",
                "different collectives",
                "deadlock",
                "leaves out the calling lane",
                "outside its mask",
            ]
        )
    ),
)
def test_threads_that_fail_to_meet(races, bug, report):
    with pytest.raises(KernelFault, match=report):
        races.run("miss", 1, 32, bug)


def test_a_kernel_that_never_ends(races):
    races.gpu.watchdog_seconds = 0.05
    with pytest.raises(KernelFault, match="did not finish"):
        races.run("miss", 1, 32, 7)


def test_traffic_and_idle_lanes_are_counted(races):
    values, out = races.cupy.ones(32), races.cupy.empty(32)
    races.run("scale", 1, 32, values, out, 8, np.int64(0), 1.0)
    counts = races.gpu.launches[-1].counts
    assert (counts.bytes_read, counts.bytes_written) == ({0: 64, 1: 0}, {0: 0, 1: 64})
    assert counts.idle_lanes == 0.75
