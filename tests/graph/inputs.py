"""Small builders that the graph tests share."""

import numpy as np

from gpupc.graph.adjacency import Adjacency


def adjacency_of(size, edges):
    pairs = sorted({(min(a, b), max(a, b)) for a, b in edges})
    return Adjacency(size, *np.array(pairs, np.int32).reshape(-1, 2).T)


def random_edges(rng, size, degree):
    """The arrows of a random DAG whose nodes are not numbered in causal order."""
    order = rng.permutation(size)
    a, b = np.nonzero(np.triu(rng.random((size, size)) < degree / max(size - 1, 1), 1))
    return list(zip(order[a].tolist(), order[b].tolist(), strict=True))
