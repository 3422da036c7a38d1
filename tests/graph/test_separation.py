import networkx as nx
import numpy as np
import pytest

from gpupc.graph.graph import Graph
from gpupc.graph.separation import d_connected
from tests.graph.inputs import graph, random_edges


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_networkx(seed):
    rng = np.random.default_rng(seed)
    edges = random_edges(rng, 12, 1 + seed % 4)
    dag, known = Graph.from_edges(edges, range(12)), nx.DiGraph(edges)
    known.add_nodes_from(range(12))
    cpdag = dag.cpdag()
    for count in list(range(6)) * 2:
        x, *others = rng.permutation(12).tolist()
        given, rest = set(others[:count]), others[count:]
        expected = {y for y in rest if not nx.is_d_separator(known, x, y, given)}
        assert d_connected(dag, x, given) == expected
        assert {y for y in rest if not cpdag.d_separated(x, y, given)} == expected


@pytest.mark.parametrize("middle", ["mek", 7, ("a", "b")])
def test_a_lone_name_is_one_variable(middle):
    chain = Graph.from_edges([("a", middle), (middle, "b")])
    assert chain.d_separated("a", "b", middle)
    assert chain.d_separated("a", "b", (middle,))
    assert not chain.d_separated("a", "b")


@pytest.mark.parametrize(
    ("text", "question", "cause"),
    [
        ("a --> b", ("a", "a"), "two variables"),
        ("a --> b", ("a", "b", ["b"]), "neither among"),
        ("a --> b", ("a", "b", "c"), "no variable is named 'c'"),
        ("a --> b, b --> c, c --> a", ("a", "b"), "cycle"),
        ("a --> b, b --- c, d --> c", ("a", "d"), "to_dag"),
    ],
)
def test_questions_without_an_answer_are_refused(text, question, cause):
    with pytest.raises(ValueError, match=cause):
        graph(text).d_separated(*question)
