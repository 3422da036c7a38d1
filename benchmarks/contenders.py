"""What is timed. Each contender is a call on data in memory, and a way to read its outcome."""

from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

ALPHA = 0.01


class Contender(NamedTuple):
    module: str  # that must be installed
    run: Callable  # (data, max_depth, backend) -> outcome
    read: Callable  # outcome -> what to record
    compile: Callable | None = None  # (variables, max_depth), if a small run would not warm it up

    @property
    def installed(self):
        return find_spec(self.module) is not None


def _skeleton(pairs):
    return {"edges": sorted({(int(min(pair)), int(max(pair))) for pair in pairs})}


def _gpupc(data, max_depth, backend, learner="pc", **options):
    import gpupc

    settings = {"alpha": ALPHA, "max_depth": max_depth, "backend": backend, "progress": False}
    return getattr(gpupc, learner)(data, **settings | options)


def _read_gpupc(result):
    deep = result.levels[2:]
    return _skeleton(result.edges[["source", "target"]].to_numpy()) | {
        "backend": result.backend,
        "depth": result.depth,
        "phases": result.seconds,
        "deep_tests_per_second": float(deep.tests.sum() / deep.seconds.sum()) if len(deep) else 0,
    }


def _andrey(data, max_depth, backend):
    import andrey

    return andrey.pc(data, alpha=ALPHA, max_depth=max_depth)


def _causal_learn(data, max_depth, backend):
    from causallearn.search.ConstraintBased.PC import pc

    return pc(data, ALPHA, "fisherz", stable=True, show_progress=False, max_k=max_depth)


@cache
def _gpucsl_kernels(variables, max_depth):
    """They are compiled for one number of variables, and that must not be timed."""
    from gpucsl.pc.kernel_management import Kernels

    return Kernels.for_gaussian_ci(variables, 1, max_depth)


def _gpucsl(data, max_depth, backend):
    from gpucsl.pc.pc import GaussianPC

    search = GaussianPC(data, max_depth, ALPHA, _gpucsl_kernels(data.shape[1], max_depth))
    return search.set_distribution_specific_options().execute()


def _variant(**options):
    return Contender("gpupc", partial(_gpupc, **options), _read_gpupc)


CONTENDERS = {
    "gpupc": _variant(),
    "skeleton": _variant(learner="skeleton"),
    "numpy": Contender("gpupc", lambda data, depth, _: _gpupc(data, depth, "numpy"), _read_gpupc),
    "1 thread": _variant(threads=1),
    "2 threads": _variant(threads=2),
    "majority": _variant(colliders="majority"),
    "conservative": _variant(colliders="conservative"),
    "sepset": _variant(colliders="sepset"),
    "corrcoef": Contender("numpy", lambda data, *_: np.corrcoef(data, rowvar=False), lambda _: {}),
    "andrey-core": Contender(
        "andrey", _andrey, lambda found: _skeleton(np.argwhere(found.structure.to_numpy()))
    ),
    "causal-learn": Contender(
        "causallearn", _causal_learn, lambda found: _skeleton(np.argwhere(found.G.graph))
    ),
    "gpucsl": Contender(
        "gpucsl",
        _gpucsl,
        lambda found: _skeleton(found.result.directed_graph.edges),
        _gpucsl_kernels,
    ),
}
PEERS = ("andrey-core", "causal-learn", "gpucsl")
