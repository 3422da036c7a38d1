"""Linear Gaussian data from a random or a given DAG."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from gpupc.graph.cycles import heights
from gpupc.graph.edge_list import assemble
from gpupc.graph.graph import Graph
from gpupc.graph.marks import directed_marks
from gpupc.runtime.arrays import Floats, Ints
from gpupc.runtime.checks import is_whole

if TYPE_CHECKING:
    import pandas as pd

_DEGREE = 4


class Simulation(NamedTuple):
    data: "pd.DataFrame"
    dag: Graph


def simulate(
    variables: int | Graph,
    samples: int = 1000,
    *,
    degree: float | None = None,
    shape: Literal["random", "hubs"] | None = None,
    signed: bool = False,
    seed: int | None = None,
) -> Simulation:
    """Draw rows in which each variable is a weighted sum of its parents plus N(0, 1) noise.

    Args:
        variables: A DAG, or how many variables a random one has. These are named 0 to p - 1,
            and shuffled out of causal order.
        samples: The number of rows.
        degree: A random DAG's expected number of neighbours per variable; 4 by default.
        shape: "random" (Erdős-Rényi, the default) or "hubs" (preferential attachment, with
            `degree // 2` parents drawn for each variable).
        signed: Weights are uniform in 0.1 to 1. This gives each a random sign.
        seed: Fixes the DAG, the weights and the noise.
    """
    import pandas as pd

    _require_count("samples", samples)
    rng = _generator(seed)
    if isinstance(variables, Graph):
        if degree is not None or shape is not None:
            raise ValueError("degree and shape describe a random DAG: leave them out with a Graph")
        columns, dag = _from_dag(variables, samples, signed, rng), variables
    else:
        degree, shape = _DEGREE if degree is None else degree, "random" if shape is None else shape
        _check_model(variables, degree, shape)
        columns, dag = _from_model(int(variables), samples, degree, shape, signed, rng)
    return Simulation(
        pd.DataFrame(columns.T, columns=pd.Index(dag.names, tupleize_cols=False), copy=False), dag
    )


def _from_dag(dag: Graph, samples: int, signed: bool, rng: np.random.RandomState) -> Floats:
    dag.require_dag("simulate()")
    columns = rng.standard_normal((len(dag.names), samples))
    parents: list[Ints] = [np.array(nodes, np.int64) for nodes in dag.parent_lists]
    causal_order = np.argsort(-heights(dag.adjacency, dag.arrows)).tolist()
    _add_effects(columns, parents, causal_order, signed, rng)
    return columns


def _from_model(
    size: int, samples: int, degree: float, shape: str, signed: bool, rng: np.random.RandomState
) -> tuple[Floats, Graph]:
    columns = rng.standard_normal((size, samples))
    parents = (_hub_parents if shape == "hubs" else _random_parents)(size, degree, rng)
    _add_effects(columns, parents, range(size), signed, rng)
    order = rng.permutation(size)
    moved = np.argsort(order)
    tails, heads = moved[np.concatenate(parents)], np.repeat(moved, list(map(len, parents)))
    marks = directed_marks(np.ones_like(tails))
    return columns[order], Graph(*assemble(tuple(range(size)), tails, heads, marks))


def _random_parents(size: int, degree: float, rng: np.random.RandomState) -> list[Ints]:
    chance = degree / max(size - 1, 1)
    return [np.flatnonzero(rng.rand(child) < chance) for child in range(size)]


def _hub_parents(size: int, degree: float, rng: np.random.RandomState) -> list[Ints]:
    parents: list[Ints] = [np.empty(0, np.int64)]
    ends = [0]  # each node once, and again for each child it has
    for child in range(1, size):
        parents.append(np.unique([ends[i] for i in rng.randint(len(ends), size=int(degree // 2))]))
        ends += [*parents[-1].tolist(), child]
    return parents


def _add_effects(
    columns: Floats,
    parents: list[Ints],
    causal_order: Sequence[int],
    signed: bool,
    rng: np.random.RandomState,
) -> None:
    weights = [_weights(len(nodes), signed, rng) for nodes in parents]
    for child in causal_order:
        with np.errstate(over="ignore", invalid="ignore"):
            columns[child] += weights[child] @ columns[parents[child]]
        if not np.isfinite(columns[child]).all():
            raise ValueError("the values overflow along this DAG's paths: use a sparser one")


def _weights(count: int, signed: bool, rng: np.random.RandomState) -> Floats:
    sizes = rng.uniform(0.1, 1, count)
    return sizes * rng.choice([-1, 1], count) if signed else sizes


def _generator(seed: int | None) -> np.random.RandomState:
    if seed is not None and not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise ValueError(f"seed must be a whole number from 0 to 2**32 - 1, not {seed!r}")
    return np.random.RandomState(seed)  # unlike Generator's, its stream is fixed across versions


def _require_count(option: str, value: object) -> None:
    if not is_whole(value, 1):
        raise ValueError(f"{option} must be a whole number of at least 1, not {value!r}")


def _check_model(variables: object, degree: object, shape: object) -> None:
    _require_count("variables", variables)
    if shape not in ("random", "hubs"):
        raise ValueError(f"shape must be 'random' or 'hubs', not {shape!r}")
    least = 2 if shape == "hubs" else 0
    if not (isinstance(degree, Real) and least <= float(degree) < math.inf):
        raise ValueError(f"degree must be at least {least} for shape {shape!r}, not {degree!r}")
