import tracemalloc

import numpy as np
import pytest

from gpupc.data.simulation import simulate
from gpupc.graph.graph import Graph

CHAIN = Graph.from_edges([("a", "b"), ("b", ("c", 1))], [("c", 1), "a", "b", "alone"])


@pytest.mark.parametrize(
    ("options", "first_row", "arrows"),
    [
        (
            {"degree": 2, "signed": True},
            [0.9819979363, 2.0450351128, 1.764052346, -1.3824454722, 1.5901125565, 0.4105985019],
            [[0, 4], [2, 0], [2, 1], [2, 3]],
        ),
        (
            {"shape": "hubs"},
            [3.9972125267, 2.7880195941, 1.764052346, 1.3112094938, 3.075635265, 1.9932100543],
            [[2, 0], [2, 1], [2, 3], [2, 4], [2, 5], [3, 5], [4, 0], [5, 1]],
        ),
    ],
)
def test_a_seed_gives_the_numbers_that_stored_results_rest_on(options, first_row, arrows):
    data, dag = simulate(6, 3, seed=0, **options)
    assert data.iloc[0].tolist() == pytest.approx(first_row, abs=1e-9)
    assert np.argwhere(dag.to_numpy()).tolist() == arrows
    assert tuple(data.columns) == dag.names == tuple(range(6))


def test_the_defaults_are_pinned_too():
    data, dag = simulate(500, seed=0)
    assert (data.shape, len(dag.edges)) == ((1000, 500), 997)
    corners = [data.iloc[0, 0], data.iloc[-1, -1]]
    assert corners == pytest.approx([1.2998167676934804, -1.2266347605825314])


@pytest.mark.parametrize("source", [8, CHAIN])
def test_regression_finds_the_dag_and_unit_noise(source):
    data, dag = simulate(source, 50_000, seed=1)
    values, noise = data.to_numpy(), []
    for node, parents in enumerate(dag.to_numpy().T == 1):
        weights = np.linalg.lstsq(values[:, parents], values[:, node])[0]
        assert ((weights > 0.08) & (weights < 1.02)).all()
        noise.append(values[:, node] - values[:, parents] @ weights)
    assert np.cov(noise) == pytest.approx(np.eye(len(noise)), abs=0.03)
    assert tuple(data.columns) == dag.names


def test_only_a_seed_repeats_the_data():
    assert simulate(CHAIN, 5, seed=3).data.equals(simulate(CHAIN, 5, seed=3).data)
    assert not simulate(CHAIN, 5).data.equals(simulate(CHAIN, 5).data)


def test_no_square_matrix_is_made():
    simulate(2, 1)  # so that imports are not counted
    tracemalloc.start()
    simulate(3000, 2, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000**2 / 2


@pytest.mark.parametrize("shape", ["random", "hubs"])
def test_one_variable(shape):
    data, dag = simulate(1, 2, shape=shape)
    assert (data.shape, dag) == ((2, 1), Graph.from_edges([], [0]))


@pytest.mark.parametrize(
    ("variables", "options", "cause"),
    [
        (0, {}, "variables"),
        (2.5, {}, "variables"),
        (5, {"samples": 0}, "samples"),
        (5, {"degree": -1}, "degree"),
        (5, {"degree": float("nan")}, "degree"),
        (5, {"degree": 1, "shape": "hubs"}, "at least 2"),
        (5, {"shape": "star"}, "shape"),
        (5, {"seed": -1}, "seed"),
        (2000, {"samples": 1, "degree": 1999, "seed": 0}, "overflow"),
        (CHAIN, {"degree": 4}, "leave them out"),
        (CHAIN.cpdag(), {}, "needs a DAG.*undirected"),
        (Graph.from_edges([(0, 1), (1, 2), (2, 0)]), {}, "cycle through 0, 1, 2"),
    ],
)
def test_bad_settings_are_refused(variables, options, cause):
    with pytest.raises(ValueError, match=cause):
        simulate(variables, **options)
