from collections import defaultdict
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from gpupc.graph.graph import Graph
from gpupc.runtime.errors import GpupcWarning
from tests.graph.inputs import arrows_of, colliders_of, graph, mixed_graphs, quick, random_edges

PAIRS = list(combinations(range(4), 2))
SQUARE = "a --- b, b --- c, c --- d, d --- a"


def acyclic(arrows):
    return nx.is_directed_acyclic_graph(nx.DiGraph(list(arrows)))


@pytest.fixture(scope="module")
def classes():
    """Every DAG on four nodes, grouped by the d-separations that networkx finds in it."""
    questions = [
        (x, y, set(given))
        for x, y in PAIRS
        for count in range(3)
        for given in combinations({0, 1, 2, 3} - {x, y}, count)
    ]
    groups = defaultdict(list)
    for signs in product([0, 1, -1], repeat=6):
        arrows = {pair[::sign] for pair, sign in zip(PAIRS, signs, strict=True) if sign}
        if acyclic(arrows):
            dag = nx.DiGraph(list(arrows))
            dag.add_nodes_from(range(4))
            groups[tuple(nx.is_d_separator(dag, *q) for q in questions)].append(arrows)
    assert (sum(map(len, groups.values())), len(groups)) == (543, 185)
    return list(groups.values())


def shared(members):
    always = set.intersection(*members)
    edges = [(*edge, "-->" if edge in always else "---") for edge in members[0]]
    return Graph.from_edges(edges, range(4))


def test_the_cpdag_has_the_arrows_that_its_whole_class_shares(classes):
    for members in classes:
        cpdag = shared(members)
        assert all(Graph.from_edges(dag, range(4)).cpdag() == cpdag for dag in members)
        assert arrows_of(cpdag.to_dag()) in members
        assert cpdag.cpdag() == cpdag


def test_is_cpdag_accepts_exactly_the_185_classes(classes):
    accepted = set()
    for choice in product([None, (1, "-->"), (-1, "-->"), (1, "---")], repeat=6):
        edges = [(*pair[:: c[0]], c[1]) for pair, c in zip(PAIRS, choice, strict=True) if c]
        if (candidate := Graph.from_edges(edges, range(4))).is_cpdag():
            accepted.add(candidate)
    assert accepted == set(map(shared, classes))


def test_markov_equivalence_holds_within_classes_and_not_between(classes):
    by_skeleton = defaultdict(list)
    for members in classes:
        first = Graph.from_edges(members[0], range(4))
        assert first.markov_equivalent(Graph.from_edges(members[-1], [3, 1, 0, 2]))
        assert first.markov_equivalent(shared(members))
        by_skeleton[frozenset(map(frozenset, members[0]))].append(first)
    for rivals in by_skeleton.values():
        assert not any(a.markov_equivalent(b) for a, b in combinations(rivals, 2))
    assert not graph("a --> b", "abc").markov_equivalent(graph("a --> c", "abc"))


@quick
@given(mixed_graphs(kinds=("-->", "---"), acyclic=True).filter(lambda g: len(g.edges) < 12))
def test_to_dag_warns_exactly_when_no_extension_exists(start):
    rows = list(start.edges.itertuples(index=False))
    skeleton, arrows = [row[:2] for row in rows], arrows_of(start)
    wanted = colliders_of(skeleton, arrows)
    ways = ([(a, b)] if kind == "-->" else [(a, b), (b, a)] for a, b, kind in rows)
    if any(colliders_of(skeleton, dag) == wanted and acyclic(dag) for dag in product(*ways)):
        found = arrows_of(start.to_dag())
        assert colliders_of(skeleton, found) == wanted
    else:
        with pytest.warns(GpupcWarning, match="added colliders"):
            found = arrows_of(start.to_dag())
    assert arrows <= found
    assert acyclic(found)
    assert set(map(frozenset, found)) == set(map(frozenset, skeleton))


@pytest.mark.parametrize("seed", range(5))
def test_larger_dags_return_to_their_class(seed):
    edges = random_edges(np.random.default_rng(seed), 80, 2 + seed)
    cpdag = Graph.from_edges(edges).cpdag()
    member = arrows_of(cpdag.to_dag())
    assert colliders_of(edges, member) == colliders_of(edges, edges)
    assert arrows_of(cpdag) <= set(edges) & member


def test_a_hub_of_20_000_children_needs_no_list_of_its_triples():
    cpdag = Graph.from_edges([(0, leaf) for leaf in range(1, 20_000)]).cpdag()
    assert set(cpdag.edges["kind"]) == {"---"}
    assert cpdag.to_dag().edges["target"].is_unique


def test_a_graph_without_an_extension_has_no_class():
    assert not graph(SQUARE).is_cpdag()
    with pytest.raises(ValueError, match=r"call it on to_dag\(\)"):
        graph(SQUARE).cpdag()
    with pytest.warns(GpupcWarning, match=r"added colliders at '.'$"):
        assert graph(SQUARE).to_dag().is_dag()


@pytest.mark.parametrize("method", [Graph.cpdag, Graph.to_dag, lambda g: g.markov_equivalent(g)])
@pytest.mark.parametrize(
    ("text", "cause"),
    [("x --> a, a --> b, b --> c, c --> a", "cycle through 'a', 'b', 'c'$"), ("a <-> b", "<->")],
)
def test_cycles_and_other_marks_are_refused(method, text, cause):
    assert not graph(text).is_dag()
    assert not graph(text).is_cpdag()
    with pytest.raises(ValueError, match=cause):
        method(graph(text))
