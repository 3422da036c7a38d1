"""Every backend against pcalg's answers and against brute force. One body serves a real GPU too."""

from math import comb

import numpy as np
import pandas as pd
import pytest

import gpupc
from gpupc.backends.cuda import search as cuda_search
from gpupc.backends.cuda.kernels import TEMPLATED_LEVELS
from tests import brute_force
from tests.reference import DETAILS, SKELETONS, load
from tests.results import pairs, pc_with_verdicts, star

RULES = ("max_p", "majority", "conservative", "sepset")
_QUICK = {
    "races": {"sparse-500"},
    "address": {"sparse-500", "sparse-1k", "hubs-200", "nci60", "isolet"},
    "numpy": {"sparse-500", "sparse-1k", "sparse-5k", "hubs-200", "nci60", "isolet"},
}
_SKELETON_CASES = [
    pytest.param(name, backend, marks=[pytest.mark.gpu] * (backend == "gpu"))
    for name in SKELETONS
    for backend in ("numpy", "numba", "address", "races", "gpu")
    if name in _QUICK.get(backend, SKELETONS)
]


@pytest.mark.parametrize(("name", "backend"), _SKELETON_CASES, indirect=["backend"])
def test_reference_skeleton(name, backend):
    reference = SKELETONS[name]
    options = {"alpha": 0.01, "max_depth": reference["max_depth"], "backend": backend}
    result = gpupc.skeleton(load(name), **options)
    assert result.backend == backend
    assert pairs(result) == reference["edges"]


@pytest.mark.parametrize("name", DETAILS)
def test_pcalg_details(name, backend):
    reference, data = DETAILS[name], load(name)
    for column, rule in enumerate(("conservative", "majority"), 3):
        result, verdicts = pc_with_verdicts(data, alpha=0.01, colliders=rule, backend=backend)
        assert verdicts == {tuple(triple[:3]): triple[column] for triple in reference["triples"]}
    assert pairs(result) == reference["edges"]
    np.testing.assert_allclose(result.edges["p_max"], reference["p_max"], rtol=1e-7, atol=1e-300)
    sepsets = {(x, y): tuple(given) for x, y, given in reference["sepsets"]}
    assert {pair: result.sepset(*pair) for pair in sepsets} == sepsets

    _, verdicts = pc_with_verdicts(data, alpha=0.01, colliders="sepset", backend=backend)
    for (x, m, y), verdict in verdicts.items():
        assert verdict == ("noncollider" if m in sepsets[x, y] else "collider")


def assert_brute_force(data, alpha, backend, max_depth=None):
    expected = brute_force.Skeleton(data, alpha, max_depth)
    for rule in RULES:
        options = {"alpha": alpha, "max_depth": max_depth, "colliders": rule, "backend": backend}
        result, verdicts = pc_with_verdicts(data, **options)
        assert verdicts == expected.verdicts(rule)
    assert list(map(tuple, pairs(result))) == list(expected.weakest)
    z, r = np.reshape(list(expected.weakest.values()), (-1, 2)).T
    p_max = list(map(brute_force.p_value, z))
    np.testing.assert_allclose(result.edges["p_max"], p_max, rtol=1e-5, atol=1e-300)
    np.testing.assert_allclose(result.edges["partial_corr"], r, rtol=1e-6)
    assert {pair: result.sepset(*pair) for pair in expected.sepsets} == expected.sepsets


@pytest.mark.filterwarnings("ignore:there are too few rows")
@pytest.mark.parametrize("seed", range(8))
def test_random_problems_equal_brute_force(seed, backend):
    rows, depth = (6, 40, 300, 3000)[seed % 4], (None, 2)[seed // 4]
    data = gpupc.simulate(5 + seed, rows, degree=4, signed=True, seed=seed).data.to_numpy()
    assert_brute_force(data, 0.3 if rows < 100 else 0.05, backend, depth)


@pytest.mark.parametrize("seed", range(3))
def test_an_exact_sum_makes_singular_tests_that_decide_nothing(seed, backend):
    data = gpupc.simulate(7, 500, degree=3, seed=seed).data.to_numpy()
    assert_brute_force(np.column_stack([data, data[:, 0] + data[:, 1]]), 0.05, backend)


def assert_same_as_numpy(data, backend, rules=("majority", "sepset"), **options):
    for rule in rules:
        found, verdicts = pc_with_verdicts(data, backend=backend, colliders=rule, **options)
        expected, judged = pc_with_verdicts(data, backend="numpy", colliders=rule, **options)
        pd.testing.assert_frame_equal(found.edges, expected.edges, rtol=1e-7, atol=0)
        assert found.levels["edges"].tolist() == expected.levels["edges"].tolist()
        assert verdicts == judged
    return found


def hub_with_grandchildren(children):
    data = star(children, seed=1)
    noise = np.random.default_rng(2).standard_normal((len(data), 40))
    return np.column_stack([data, data[:, 1:41] + data[:, 2:42] / 5 + 3 * noise])


@pytest.mark.parametrize(
    ("children", "depth"), [(45, 3), (270, 2)], ids=["wide_neighbourhood", "hub"]
)
def test_degrees_past_a_warp_and_past_a_block(children, depth, backend):
    rules = ("majority", "sepset") if children < 100 else ("majority",)
    data = hub_with_grandchildren(children)
    result = assert_same_as_numpy(data, backend, rules, alpha=0.001, max_depth=depth)
    assert len(result.graph.neighbors(0)) >= children


def common_causes(count):
    """0 and 1 are separated only by all the other columns at once."""
    loadings = np.eye(count + 2)
    loadings[2:, :2] = np.linspace(0.8, 1.2, count)[:, None]
    return gpupc.Correlation(loadings.T @ loadings, 100_000)


def test_deep_levels_past_the_templates(backend):
    count = TEMPLATED_LEVELS + 2
    result = assert_same_as_numpy(common_causes(count), backend, alpha=0.01)
    assert result.sepset(0, 1) == tuple(range(2, count + 2))
    assert set(result.graph.parents(0)) == set(result.graph.parents(1)) == set(range(2, count + 2))


def test_every_set_is_tried_exactly_once(backend):
    size = 36
    clique = gpupc.Correlation(np.eye(size) + 1, 10**6)
    levels = gpupc.skeleton(clique, max_depth=3, backend=backend).levels
    assert levels["tests"][2:].tolist() == [size * (size - 1) * comb(size - 2, k) for k in (2, 3)]


def test_work_split_across_launches_and_threads(backend, monkeypatch):
    monkeypatch.setattr(cuda_search, "SWEEP_PAIRS", 300)
    monkeypatch.setattr(cuda_search.Card, "tests_per_second", 1e5)
    assert_same_as_numpy(hub_with_grandchildren(45), backend, alpha=0.01, max_depth=3, threads=5)


@pytest.mark.filterwarnings("ignore::gpupc.GpupcWarning")
def test_odd_columns_in_a_wide_table(backend):
    data = gpupc.simulate(40, 30, seed=3).data
    data = data.assign(flat=1e9, huge=data[0] * -1e150, minute=data[1] * 1e-170 + data[2] * 1e-170)
    result = assert_same_as_numpy(data, backend, alpha=0.05)
    assert result.sepset("flat", 0) == ()
    assert result.sepset("huge", 0) is None
