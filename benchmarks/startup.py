"""What users wait for outside the search: importing, compiling, and the command line's own work."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd

from benchmarks import workloads

_READ = "import sys, pandas; pandas.read_csv(sys.argv[1])"
_SEARCH = """import sys, time, pandas, gpupc
table = pandas.read_csv(sys.argv[1]).copy()
gpupc.pc(table.iloc[:, :200], max_depth=0)
start = time.perf_counter(); gpupc.pc(table); print(time.perf_counter() - start)"""
_COMPILE = "import gpupc; gpupc.skeleton(gpupc.simulate(5, seed=0).data, backend='numba')"


def _python(*arguments, **environment):
    """Seconds from start to exit, and what was printed."""
    start = perf_counter()
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | environment)
    return perf_counter() - start, done.stdout


def _best(*arguments):
    return min(_python(*arguments)[0] for _ in range(5))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.startup", description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with saureus.npz and bladder.npz")
    folder = parser.parse_args().data
    for module in ("gpupc", "pandas"):
        print(f"import {module}: {_best('-c', f'import {module}'):.2f} s")
    with TemporaryDirectory() as scratch:
        cold, _ = _python("-c", _COMPILE, NUMBA_CACHE_DIR=scratch)
        print(f"first compile, whole process: {cold:.1f} s\n")
        print("| Variables | pandas reads it | `gpupc.pc` | whole command |\n|---|---|---|---|")
        for name in ("tiny", "saureus", "bladder") if folder else ("tiny", "sparse-5k"):
            table, path = pd.DataFrame(workloads.load(name, 0, folder)), Path(scratch, "table.csv")
            table.add_prefix("v").to_csv(path, index=False)
            search = min(float(_python("-c", _SEARCH, path)[1]) for _ in range(3))
            command = _best("-m", "gpupc", "pc", path, "-o", Path(scratch, "edges.csv"))
            seconds = _best("-c", _READ, path), search, command
            print(f"| {table.shape[1]:,} | {' | '.join(f'{each:.2f}' for each in seconds)} |")


if __name__ == "__main__":
    main()
