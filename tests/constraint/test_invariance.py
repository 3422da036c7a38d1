"""What must not change the graph, and what the graph must never have."""

import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpupc
from tests.reference import SACHS, load
from tests.results import named_edges, pc_with_verdicts


def assert_sound(result):
    assert set(result.edges["kind"]) <= {"-->", "---"}
    arrows = result.edges.query("kind == '-->'")[["source", "target"]].to_numpy().tolist()
    assert nx.is_directed_acyclic_graph(nx.DiGraph(arrows))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from([15, 60, 400]),
    st.sampled_from(["max_p", "max_p", "majority", "conservative"]),
)
def test_column_order_on_noisy_data(seed, rows, rule):
    data = gpupc.simulate(40, rows, degree=5, signed=True, seed=seed).data
    result = gpupc.pc(data, alpha=0.1, colliders=rule, backend="numba")
    shuffled = data.sample(frac=1, axis=1, random_state=seed)
    assert gpupc.pc(shuffled, alpha=0.1, colliders=rule, backend="numba").graph == result.graph
    assert_sound(result)


@pytest.mark.parametrize("name", ["sparse-1k", "isolet", "saureus"])
def test_column_order_and_threads_at_scale(name):
    data = pd.DataFrame(load(name))
    result = gpupc.pc(data, alpha=0.01, backend="numba", threads=1)
    shuffled = data.sample(frac=1, axis=1, random_state=0)
    assert gpupc.pc(shuffled, alpha=0.01, backend="numba", threads=8).graph == result.graph
    assert_sound(result)


def test_which_copy_is_searched_does_not_depend_on_order():
    data = gpupc.simulate(10, 200, seed=0).data
    data["rounded"] = data[3].round(3)
    with pytest.warns(gpupc.GpupcWarning, match="copies"):
        forward, backward = (gpupc.pc(data.iloc[:, ::step]) for step in (1, -1))
    assert forward.graph == backward.graph
    np.testing.assert_allclose(*(np.sort(r.edges["p_max"]) for r in (forward, backward)), rtol=1e-9)


def test_renaming_columns():
    data = pd.read_csv(SACHS)
    names = ["HLA-A", "7SK", "p44/42", 'a "b"', "<b>", "=1+1", "NA", "β-cat", 3, ("t", 1), "z"]
    renamed = gpupc.pc(data.set_axis(pd.Index(names, tupleize_cols=False), axis=1))
    assert renamed.graph.names == tuple(names)
    np.testing.assert_array_equal(renamed.graph.to_numpy(), gpupc.pc(data).graph.to_numpy())


def test_hash_seed():
    code = f"import gpupc, pandas; print(gpupc.pc(pandas.read_csv({str(SACHS)!r})).edges)"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    "convert",
    [
        lambda data: data + 1e9,
        lambda data: data * np.resize([1e-150, 1e150, 1, -1e-300, 1e300], data.shape[1]),
        lambda data: data.astype(np.float32),
        lambda data: (data * 1e5).astype(np.int64),
        lambda data: (data * 1e3 + 30_000).astype(np.uint16),
        lambda data: np.asfortranarray(data)[::-1],
        lambda data: data.tolist(),
        lambda data: pd.DataFrame(data).astype("Float64"),
        lambda data: pd.DataFrame(data).astype(object),
        lambda data: gpupc.Correlation(np.corrcoef(data.T), len(data)),
        lambda data: gpupc.Correlation(pd.DataFrame(data * 7).cov(), len(data)),
    ],
)
def test_units_and_types(convert):
    data = load("tiny")
    assert named_edges(gpupc.pc(convert(data))) == named_edges(gpupc.pc(data))


def test_the_input_is_left_alone():
    data = load("tiny")
    data[:, 1] = data[:, 0]
    correlation = gpupc.Correlation(np.corrcoef(data.T), len(data))
    before = data.copy(), correlation.matrix.copy()
    with pytest.warns(gpupc.GpupcWarning, match="0 = 1|1 = 0"):
        assert gpupc.pc(data).graph == gpupc.pc(correlation).graph
    np.testing.assert_array_equal(data, before[0])
    np.testing.assert_array_equal(correlation.matrix, before[1])


@pytest.mark.parametrize("rule", ["max_p", "majority", "conservative", "sepset"])
def test_two_neighbouring_colliders_clash(rule):
    # a --> b <-- hidden --> c <-- d
    a, d, hidden, b, c = np.random.default_rng(0).standard_normal((5, 5000))
    data = pd.DataFrame({"a": a, "b": 2 * a + hidden + b, "c": d / 2 + hidden + c, "d": d})
    result, verdicts = pc_with_verdicts(data, colliders=rule)
    assert verdicts == {(0, 1, 2): "collider", (1, 2, 3): "collider"}
    assert named_edges(result) == {("a", "b"), ("c", "b"), frozenset("cd")}
    assert result.conflicts[["source", "target", "other_parent"]].to_numpy().tolist() == [
        ["b", "c", "d"]
    ]
