"""Named inputs: seeded synthetic models, and real tables from a folder of .npz files."""

from functools import partial
from pathlib import Path

import numpy as np

import gpupc


def _model(variables, samples, seed, **settings):
    return gpupc.simulate(variables, samples, seed=seed, **settings).data.to_numpy()


def _factors(variables, samples, factors, seed):
    """Hidden causes of everything, which no set of observed variables screens off."""
    rng = np.random.default_rng(seed)
    loadings = rng.uniform(0.5, 1, (factors, variables)) * rng.choice([-1, 1], (factors, variables))
    noise = rng.standard_normal((samples, variables))
    return rng.standard_normal((samples, factors)) @ loadings + noise


def _near_copies(seed):
    """Blocks of ten columns that correlate at about 0.999."""
    originals = np.repeat(_model(300, 1000, seed), 10, axis=1)
    noise = np.random.default_rng(seed).standard_normal(originals.shape)
    return originals + 0.03 * originals.std(axis=0) * noise


MODELS = {
    "tiny": partial(_model, 20, 500, degree=3, signed=True),
    "small": partial(_model, 100, 1_000, signed=True),
    "sparse-500": partial(_model, 500, 1_000),
    "sparse-1k": partial(_model, 1_000, 1_000),
    "sparse-5k": partial(_model, 5_000, 1_000),
    "sparse-20k": partial(_model, 20_000, 1_000),
    "sparse-50k": partial(_model, 50_000, 1_000),
    "dense-1k": partial(_model, 1_000, 10_000, degree=10),
    "hubs-200": partial(_model, 200, 1_000, shape="hubs"),
    "hubs-1k": partial(_model, 1_000, 1_000, shape="hubs"),
    "tall": partial(_model, 100, 1_000_000, signed=True),
    "short-5k": partial(_model, 5_000, 50),
    "factors-2k": partial(_factors, 2_000, 300, 3),
    "near-copies-3k": _near_copies,
    "clique-150": partial(_factors, 150, 100_000, 1),  # no edge goes, so every test is run
}
REAL = ("nci60", "mcc", "saureus", "riboflavin", "bladder", "isolet", "mnist5k", "stocks")
MAX_DEPTH = {"hubs-200": 3, "hubs-1k": 4, "clique-150": 4, "mnist5k": 3}


def load(name, seed=0, folder=None):
    """Rows x variables. A real table is the array `data` in `folder/name.npz`."""
    if name in MODELS:
        return np.ascontiguousarray(MODELS[name](seed=seed))
    table = np.load(Path(folder, f"{name}.npz"))["data"].astype(np.float64)
    return np.diff(np.log(table), axis=0) if name == "stocks" else table  # prices to returns
