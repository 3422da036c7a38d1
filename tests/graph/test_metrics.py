import math
from dataclasses import astuple
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given

from gpupc.graph.graph import Graph
from gpupc.graph.metrics import compare
from tests.graph.inputs import graph, mixed_graphs, quick


def test_a_worked_example():
    truth = graph("a --> b, b --> c, c --> d, d --> e, a --- e")
    found = graph("a --> b, c --> b, c --- d, a --> c", "edcba")
    scores = compare(SimpleNamespace(graph=found), truth)
    assert astuple(scores) == (5, 2, 1, 2, 3 / 4, 3 / 5, 6 / 9, 1 / 3, 1 / 4, 2 / 7)


@quick
@given(mixed_graphs(), mixed_graphs())
def test_shd_counts_the_pairs_whose_matrix_entries_differ(one, other):
    one, other = (Graph.from_edges(g.edges, range(6)) for g in (one, other))
    differ = one.to_numpy("pcalg-pag") != other.to_numpy("pcalg-pag")
    assert compare(one, other.reordered(range(5, -1, -1))).shd == (differ | differ.T).sum() // 2


def test_a_dag_is_taken_as_it_is():
    dag = graph("a --> b, b --> c")
    assert compare(dag, dag).shd == 0
    assert compare(dag.cpdag(), dag).misoriented == 2


def test_a_ratio_with_nothing_to_count_is_nan():
    scores = compare(Graph.from_edges([], "ab"), graph("a --- b"))
    assert (scores.adjacency_recall, scores.adjacency_f1) == (0, 0)
    assert math.isnan(scores.adjacency_precision)
    assert math.isnan(scores.arrowhead_f1)


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        (graph("a --> c"), "only the first graph has 'b'"),
        (graph("a --> b", "abc"), "only the second graph has 'c'"),
        (np.eye(2), "truth must be a Graph"),
    ],
)
def test_what_cannot_be_compared_is_refused(truth, cause):
    with pytest.raises(ValueError, match=cause):
        compare(graph("a --> b"), truth)
