"""Columns with mean 0 and length 1, whatever their units."""

import numpy as np

from gpupc.data.table import Table
from gpupc.runtime.arrays import Array, Ints, module_of, to_host
from gpupc.runtime.text import counted

# A spread this small next to the values themselves is rounding, as between 0.3 and 0.1 + 0.2.
_ROUNDING = 2 * float(np.finfo(np.float64).eps)
# Sums of squares outside this range may have overflowed, or lost digits to underflow.
_SAFE = (1e-250, 1e250)


def unit_columns(table: Table, values: Array) -> tuple[Array, Ints]:
    """The table's `values`, standardised, and its constant columns, which become zeros."""
    xp = module_of(values)
    with np.errstate(all="ignore"):
        columns, squares = _centred(values)
    extreme = np.flatnonzero(~((squares > _SAFE[0]) & (squares < _SAFE[1])))
    if len(extreme):
        picked = xp.asarray(extreme)
        rescaled = _rescaled(table, values[:, picked].astype(np.float64), extreme)
        columns[:, picked], squares[extreme] = _centred(rescaled)
    scale = np.divide(1.0, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 0)
    columns *= xp.asarray(scale)
    return columns, np.flatnonzero(squares == 0)


def _centred(values: Array) -> tuple[Array, Array]:
    """Deviations from the mean, and on the host each column's sum of squares: 0 if constant."""
    xp = module_of(values)
    origin = values[0].astype(np.float64)
    columns = values - origin  # summing from here, not from 0, keeps the mean's last digits
    columns -= columns.mean(axis=0)
    squares = to_host(xp.einsum("ij,ij->j", columns, columns))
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
    others = f" (and cells in {counted(other_columns, 'other column')})" if other_columns else ""
    return ValueError(
        f"{table.cell(row, column)} is {state}{others}: drop or fill such cells first"
    )
