"""Small builders that the graph tests share."""

from itertools import combinations

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from gpupc.graph.adjacency import Adjacency
from gpupc.graph.graph import Graph

quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def adjacency_of(size, edges):
    pairs = sorted({(min(a, b), max(a, b)) for a, b in edges})
    return Adjacency(size, *np.array(pairs, np.int32).reshape(-1, 2).T)


def random_edges(rng, size, degree):
    """The arrows of a random DAG whose nodes are not numbered in causal order."""
    order = rng.permutation(size)
    a, b = np.nonzero(np.triu(rng.random((size, size)) < degree / max(size - 1, 1), 1))
    return list(zip(order[a].tolist(), order[b].tolist(), strict=True))


def graph(text, names=None):
    """A graph from edges such as "a --> b, b --- c"."""
    edges = [edge.split() for edge in text.split(",")]
    return Graph.from_edges([(a, b, kind) for a, kind, b in edges], names)


def arrows_of(graph):
    return {(a, b) for a, b, kind in graph.edges.itertuples(index=False) if kind == "-->"}


def colliders_of(skeleton, arrows):
    """The unshielded colliders, straight from the definition."""
    linked = {frozenset(edge) for edge in skeleton}
    pairs = ((x, m, y) for x, m in arrows for y, n in arrows if m == n and x < y)
    return frozenset((x, m, y) for x, m, y in pairs if {x, y} not in linked)


@st.composite
def mixed_graphs(draw, kinds=("-->", "---", "<->", "o->", "o-o", "o--"), acyclic=False):
    order = draw(st.permutations(range(draw(st.integers(1, 6)))))
    edges = []
    for pair in combinations(order, 2):
        if kind := draw(st.sampled_from([None, *kinds])):
            edges.append((*(pair if acyclic or draw(st.booleans()) else pair[::-1]), kind))
    return Graph.from_edges(edges, range(len(order)))
