"""From the user's input to a test that is bound to it, on the chosen backend."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpupc.backends.selection import Demand
from gpupc.citests.base import IndependenceTest
from gpupc.citests.fisher_z import ColumnProducts, FisherZ
from gpupc.citests.oracle import Oracle
from gpupc.data.copies import Copies, find_copies, isolate
from gpupc.data.correlation import Correlation
from gpupc.data.matrix import close_pairs, correlate
from gpupc.data.standardise import unit_columns
from gpupc.data.table import Table, as_table
from gpupc.runtime.arrays import Array, Ints, move, on_host, to_host
from gpupc.runtime.errors import warn
from gpupc.runtime.text import counted, listing
from gpupc.runtime.threads import Workers

Source = Table | Correlation | Oracle


@dataclass(frozen=True)
class Variables:
    """The columns. Constant ones and redundant copies keep their numbers but sit the search out."""

    names: tuple[Hashable, ...]
    constant: Ints
    copies: Copies

    @property
    def idle(self) -> Ints:
        return np.concatenate([self.constant, self.copies.redundant])

    @property
    def searched(self) -> int:
        return len(self.names) - len(self.idle)

    def notes(self) -> list[str]:
        notes = self.copies.describe(self.names)
        if len(self.constant):
            constant = listing([repr(self.names[column]) for column in self.constant], 200)
            notes.insert(0, f"constant columns become isolated nodes: {constant}")
        return [*notes, "that leaves nothing to test"] if self.searched < 2 else notes


def as_source(data: Any) -> Source:
    source = data if isinstance(data, Correlation | Oracle) else as_table(data)
    if len(source.names) < 2:
        raise ValueError(f"nothing can be tested with {counted(len(source.names), 'column')}")
    if not isinstance(source, Oracle):
        rows = source.n if isinstance(source, Correlation) else len(source.values)
        if rows < 4:
            raise ValueError(
                f"nothing can be tested with {counted(rows, 'row')}: Fisher's z needs at least 4"
            )
    if isinstance(source, Table) and _is_symmetric(source.values):
        raise ValueError(
            "the table is symmetric, like a correlation or covariance matrix, and not rows of "
            "observations. In Python, such a matrix goes in gpupc.Correlation(matrix, n)"
        )
    return source


def _is_symmetric(values: Array) -> bool:
    if values.shape[0] != values.shape[1]:
        return False
    corner = to_host(values[:64, :64]).astype(np.float64)
    return bool(corner.min() < corner.max()) and np.allclose(corner, corner.T, atol=0)


def demand_of(source: Source) -> Demand:
    if isinstance(source, Oracle):
        return Demand(0, source.size, fusable=False)
    array = source.values if isinstance(source, Table) else source.matrix
    rows = len(array) if isinstance(source, Table) else 0
    return Demand(rows, len(source.names), None if on_host(array) else array.device.id)


def bind(source: Source, xp: Any, workers: Workers) -> tuple[IndependenceTest, Variables]:
    if isinstance(source, Oracle):
        return source, Variables(source.names, np.empty(0, int), Copies.none(source.size))
    with workers.monitor.step("correlation"):
        if isinstance(source, Table):
            test, variables = _bind_table(source, xp, workers)
        else:
            test, variables = _bind_correlation(source, xp, workers)
    if notes := variables.notes():
        warn("; ".join(notes))
    return test, variables


def _bind_table(table: Table, xp: Any, workers: Workers) -> tuple[FisherZ, Variables]:
    columns, constant = unit_columns(table, move(table.values, xp), workers)
    matrix, close = correlate(columns, workers)
    variables = Variables(table.names, constant, find_copies(matrix, close))
    isolate(matrix, variables.copies.redundant)
    rows, size = columns.shape
    if rows >= size:
        return FisherZ(matrix, rows), variables
    kept = to_host(columns) if on_host(table.values) else columns  # where the user's data are
    return FisherZ(matrix, rows, ColumnProducts(kept, variables.copies.redundant)), variables


def _bind_correlation(given: Correlation, xp: Any, workers: Workers) -> tuple[FisherZ, Variables]:
    matrix = move(given.matrix, xp)
    copies = find_copies(matrix, close_pairs(matrix, workers))
    variables = Variables(given.names, given.constant, copies)
    if len(variables.idle):
        matrix = matrix.copy() if matrix is given.matrix else matrix
        isolate(matrix, variables.idle)
    elif on_host(given.matrix):
        return FisherZ(matrix, given.n, given.matrix), variables
    return FisherZ(matrix, given.n), variables
