from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpupc
from gpupc.constraint.options import COLLIDER_RULES


def dags_on_four_nodes():
    pairs = list(combinations(range(4), 2))
    for ways in product((0, 1, -1), repeat=6):
        arrows = [pair[::way] for pair, way in zip(pairs, ways, strict=True) if way]
        if (graph := gpupc.Graph.from_edges(arrows, range(4))).is_dag():
            yield graph


@pytest.mark.parametrize("rule", COLLIDER_RULES)
def test_every_dag_on_four_nodes(rule):
    dags = list(dags_on_four_nodes())
    assert len(dags) == 543
    for dag in dags:
        assert gpupc.pc(gpupc.Oracle(dag), colliders=rule).graph == dag.cpdag()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(5, 30), st.sampled_from([1, 2, 3]), st.integers(0, 10**6))
def test_random_dags(size, degree, seed):
    dag = gpupc.simulate(size, 1, degree=degree, seed=seed).dag
    for rule in COLLIDER_RULES:
        result = gpupc.pc(gpupc.Oracle(dag), colliders=rule)
        assert result.graph == dag.cpdag()
        assert result.complete
        assert result.conflicts.empty
    for other in range(1, size):
        separating = result.sepset(0, other)
        assert separating is None or dag.d_separated(0, other, separating)


def test_an_oracle_runs_on_any_backend(backend):
    dag = gpupc.Graph.from_edges([("a", "c"), ("b", "c"), ("c", "d")])
    result = gpupc.pc(gpupc.Oracle(dag), backend=backend)
    assert (result.graph, result.backend, result.sepset("a", "d")) == (dag, backend, ("c",))
    assert result.edges["p_max"].tolist() == [0, 0, 0]


@pytest.mark.parametrize("bad", [gpupc.Graph.from_edges([(0, 1, "---")]), [(0, 1)]])
def test_an_oracle_needs_a_dag(bad):
    with pytest.raises(ValueError, match="an Oracle takes a"):
        gpupc.Oracle(bad)
