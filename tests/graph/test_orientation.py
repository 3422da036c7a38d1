import networkx as nx
import numpy as np
import pytest

from gpupc.graph.orientation import orient
from tests.graph import literal
from tests.graph.inputs import adjacency_of, random_edges


def listed(triples):
    return list(zip(triples.x.tolist(), triples.m.tolist(), triples.y.tolist(), strict=True))


def run(edges, strengths, ambiguous=()):
    """Call `orient` with the arguments and results of `literal.orient`."""
    size = 1 + max(map(max, edges), default=0)
    adjacency = adjacency_of(size, edges)
    triples = adjacency.unshielded_triples()
    keys = listed(triples)
    direction, conflicts = orient(
        adjacency,
        triples,
        np.array([key in strengths for key in keys], bool),
        np.array([key in ambiguous for key in keys], bool),
        np.array([strengths.get(key, 0.0) for key in keys], float),
    )
    assert direction.dtype == np.int8
    ends = zip(adjacency.lo.tolist(), adjacency.hi.tolist(), direction.tolist(), strict=True)
    arrows = {(lo, hi)[::sign] for lo, hi, sign in ends if sign}
    rows = conflicts.table(range(size)).to_numpy().tolist()
    lost = {(source, target, other): (rule, why) for rule, source, target, other, why in rows}
    assert len(lost) == len(conflicts)
    return arrows, lost


def noisy(seed, size, degree):
    """A skeleton with verdicts drawn at random, and strengths that tie in every way."""
    rng = np.random.default_rng(seed)
    edges = random_edges(rng, size, degree)
    keys = listed(adjacency_of(size, edges).unshielded_triples())
    values = [
        rng.normal(size=len(keys)),
        rng.integers(-3, 12, len(keys)) * (1 + 7e-7 * rng.integers(4, size=len(keys))),
        rng.choice([np.inf, -np.inf, np.nan, 0.0, 1.0], len(keys)),
    ][seed % 3]
    claimed, unclear = rng.choice([0.02, 0.05, 0.15, 0.5]), rng.choice([0, 0.3, 0.8])
    strengths = {k: float(v) for k, v in zip(keys, values, strict=True) if rng.random() < claimed}
    return edges, strengths, {k for k in keys if k not in strengths and rng.random() < unclear}


@pytest.mark.parametrize(
    ("size", "degree", "seeds"), [(7, 4, 300), (12, 7, 150), (40, 4, 60), (150, 5, 9)]
)
def test_it_matches_the_literal_procedure(size, degree, seeds):
    for seed in range(seeds):
        case = noisy(seed, size, degree)
        arrows, lost = run(*case)
        assert (arrows, lost) == literal.orient(*case), seed
        assert nx.is_directed_acyclic_graph(nx.DiGraph(list(arrows)))
