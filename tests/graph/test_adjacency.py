from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from gpupc.graph import adjacency as module
from tests.graph.inputs import adjacency_of, random_edges


@pytest.mark.parametrize("pairs_at_once", [3, 1 << 16])
@pytest.mark.parametrize(("size", "degree"), [(1, 0), (5, 0), (6, 6), (40, 6), (300, 3)])
def test_unshielded_triples_are_those_of_the_definition(monkeypatch, size, degree, pairs_at_once):
    monkeypatch.setattr(module, "_PAIRS_AT_ONCE", pairs_at_once)
    edges = random_edges(np.random.default_rng(size), size, degree)
    known, adjacency = nx.Graph(edges), adjacency_of(size, edges)
    ids = {edge: i for i, edge in enumerate(sorted(tuple(sorted(edge)) for edge in edges))}
    assert list(zip(*adjacency.unshielded_triples(), strict=True)) == [
        (x, m, y, ids[min(x, m), max(x, m)], ids[min(y, m), max(y, m)])
        for m in sorted(known)
        for x, y in combinations(sorted(known[m]), 2)
        if not known.has_edge(x, y)
    ]


@pytest.mark.parametrize("degree", [0, 5])
def test_edge_ids_cover_every_pair_in_either_order(degree):
    adjacency = adjacency_of(30, random_edges(np.random.default_rng(0), 30, degree))
    expected = np.full((30, 30), -1)
    ids = np.arange(len(adjacency.lo))
    expected[adjacency.lo, adjacency.hi] = expected[adjacency.hi, adjacency.lo] = ids
    assert np.array_equal(adjacency.edge_ids(*np.indices((30, 30))), expected)
    assert np.array_equal(adjacency.degrees, (expected >= 0).sum(axis=1))


def test_32_bit_indices_do_not_overflow():
    adjacency = adjacency_of(100_000, [(5, 99_999), (70_000, 99_999)])
    a, b = np.array([[99_999, 70_000], [70_000, 5]], np.int32)
    assert adjacency.edge_ids(a, b).tolist() == [1, -1]
    assert adjacency.edge_ids(99_999, 5) == 0
    assert np.ravel(adjacency.unshielded_triples()).tolist() == [5, 99_999, 70_000, 0, 1]
