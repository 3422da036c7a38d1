"""A user's DataFrame or array as named numeric columns, or an error that names what is not."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from gpupc.graph.names import listed
from gpupc.runtime.arrays import Array, on_host
from gpupc.runtime.text import counted

if TYPE_CHECKING:
    import pandas as pd

_NUMERIC_KINDS = "biuf"


class NotNumericError(ValueError):
    """A column holds something other than real numbers."""


@dataclass(frozen=True)
class Table:
    """Samples x variables, in any real dtype, on the host or the device."""

    names: tuple[Hashable, ...]
    values: Array
    row_labels: Any = None

    def cell(self, row: int, column: int) -> str:
        label = row if self.row_labels is None else self.row_labels[row : row + 1].tolist()[0]
        return f"column {self.names[column]!r}, row {label!r}"


def is_frame(data: object) -> bool:
    """Whoever holds a DataFrame has imported pandas, so an array need not wait for it."""
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def unique_names(labels: Iterable[Hashable]) -> tuple[Hashable, ...]:
    names = tuple(labels)
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"more than one column is named {listed(repeated)}")
    return names


def as_table(data: Any) -> Table:
    values = _frame_values(data) if is_frame(data) else _array_values(data)
    if values.dtype.itemsize > 8 or not values.dtype.isnative:  # neither exists on a GPU
        values = values.astype(np.float64)
    if is_frame(data):
        return Table(unique_names(data.columns.tolist()), values, data.index)
    return Table(tuple(range(values.shape[1])), values)


def _array_values(data: Any) -> Array:
    if isinstance(data, str | PathLike):
        raise ValueError(f"data is the path {str(data)!r}: read it first, with pandas.read_csv")
    if hasattr(data, "toarray"):
        raise ValueError("data is a sparse matrix: pass data.toarray()")
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), np.nan, data.data)
    values = np.asarray(data) if on_host(data) else data
    if values.ndim != 2:
        raise ValueError(
            "data must be a DataFrame or an array of rows x columns, "
            f"not {type(data).__name__} of shape {values.shape}"
        )
    if values.dtype.kind in _NUMERIC_KINDS:
        return values
    if not on_host(values):
        raise ValueError(f"data holds {values.dtype}, not real numbers")
    import pandas as pd

    return _frame_values(pd.DataFrame(values))


def _frame_values(frame: "pd.DataFrame") -> Array:
    dtypes = set(frame.dtypes)
    if any(dtype.kind not in _NUMERIC_KINDS for dtype in dtypes):
        _refuse_non_numbers(frame)
    elif len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
        return frame.to_numpy()  # a view, as a rule
    return frame.to_numpy(np.float64, na_value=np.nan)


def _refuse_non_numbers(frame: "pd.DataFrame") -> None:
    suspects = [i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in _NUMERIC_KINDS]
    for count, position in enumerate(suspects, 1):
        column = frame.iloc[:, position]
        if (fault := _fault(column)) is not None:
            rest = len(suspects) - count
            others = f"; check the type of {counted(rest, 'later column')} too" if rest else ""
            name = frame.columns[position : position + 1].tolist()[0]
            raise NotNumericError(f"column {name!r} is not numeric: {fault}{others}")


def _fault(column: "pd.Series[Any]") -> str | None:
    """Why a column is no use as numbers. None if it holds numbers in Python objects."""
    import pandas as pd

    kinds = {"M": "dates", "m": "durations", "c": "complex numbers"}
    if column.dtype.kind in kinds:
        return f"it holds {kinds[column.dtype.kind]}"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "it holds categories"
    cells = column.dropna().astype(object)
    strays = cells[pd.to_numeric(cells, errors="coerce").isna()]
    for row, cell in strays.items():
        return f"row {row!r} holds {cell!r}"
    return None
