"""Columns with mean 0 and length 1, whatever their units."""

from collections.abc import Callable

import numpy as np

from gpupc.data.table import Table
from gpupc.runtime.arrays import Array, Floats, Ints, module_of, on_host, to_host
from gpupc.runtime.text import counted
from gpupc.runtime.threads import Workers

# A spread this small next to the values themselves is rounding, as between 0.3 and 0.1 + 0.2.
_ROUNDING = 2 * float(np.finfo(np.float64).eps)
# Sums of squares outside this range may have overflowed, or lost digits to underflow.
_SAFE = (1e-250, 1e250)


def unit_columns(table: Table, values: Array, workers: Workers) -> tuple[Array, Ints]:
    """The table's `values`, standardised, and its constant columns, which become zeros."""
    xp = module_of(values)
    columns, squares = _centred(values, workers)
    extreme = np.flatnonzero(~((squares > _SAFE[0]) & (squares < _SAFE[1])))
    if len(extreme):
        picked = xp.asarray(extreme)
        rescaled = _rescaled(table, values[:, picked].astype(np.float64), extreme)
        columns[:, picked], squares[extreme] = _centred(rescaled, workers)
    scale = xp.asarray(np.where(squares > 0, squares, np.inf) ** -0.5)
    _by_rows(lambda rows: xp.multiply(columns[rows], scale, out=columns[rows]), columns, workers)
    return columns, np.flatnonzero(squares == 0)


def _by_rows(work: Callable[[slice], Array], values: Array, workers: Workers) -> list[Array]:
    """Work on blocks of rows. They do not depend on the threads, so neither does any sum."""
    count, size = values.shape
    height = max(512, (2**18 if on_host(values) else 2**25) // size)

    def quietly(rows: slice) -> Array:
        with np.errstate(all="ignore"):
            return work(rows)

    return workers.map(quietly, ((slice(top, top + height), 0) for top in range(0, count, height)))


def _centred(values: Array, workers: Workers) -> tuple[Array, Floats]:
    """Deviations from the mean, and on the host each column's sum of squares: 0 if constant."""
    xp = module_of(values)
    columns, origin = xp.empty_like(values, np.float64), values[0].astype(np.float64)

    def shift(rows: slice) -> Array:  # summing from a value, not from 0, keeps the last digits
        return xp.subtract(values[rows], origin, out=columns[rows]).sum(axis=0)

    def centre(rows: slice) -> Array:
        block = xp.subtract(columns[rows], mean, out=columns[rows])
        return xp.einsum("ij,ij->j", block, block)

    with np.errstate(all="ignore"):
        mean = sum(_by_rows(shift, values, workers)) / len(values)
        squares: Floats = to_host(sum(_by_rows(centre, values, workers)))
    squares[np.sqrt(squares / len(values)) <= _ROUNDING * np.abs(to_host(origin))] = 0.0
    return columns, squares


def _rescaled(table: Table, values: Array, positions: Ints) -> Array:
    xp = module_of(values)
    largest = to_host(xp.abs(values).max(axis=0))
    faulty = np.flatnonzero(~np.isfinite(largest))
    if len(faulty):
        cells = to_host(values[:, int(faulty[0])])
        raise _not_finite(table, cells, int(positions[faulty[0]]), len(faulty) - 1)
    return values / xp.asarray(np.where(largest > 0, largest, 1.0))


def _not_finite(table: Table, cells: Array, column: int, other_columns: int) -> ValueError:
    row = int(np.argmin(np.isfinite(cells)))
    state = "missing" if np.isnan(cells[row]) else "infinite"
    others = f" (as are cells in {counted(other_columns, 'other column')})" if other_columns else ""
    return ValueError(
        f"{table.cell(row, column)} is {state}{others}: drop or fill such cells first"
    )
