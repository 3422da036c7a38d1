"""Reading a table of numbers from a CSV or TSV file, compressed or not."""

import csv
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpupc.data.table import as_table
from gpupc.io.layout import Layout, find_layout

_SAMPLE_LINES = 12
_ID_NAME = re.compile(r"(.*[ _.-])?(id|index)|row", re.IGNORECASE)


class Reading(NamedTuple):
    table: pd.DataFrame  # its index numbers the rows as a spreadsheet would
    left_out: list[str]  # descriptions of the columns that are not variables


def read_delimited(path: Path, header: bool | None = None) -> Reading:
    """Errors name the file, and rows by their number in it."""
    try:
        layout = find_layout(_first_lines(path), header)
        return _variables(_cells(path, layout), layout.names)
    except UnicodeError:
        raise ValueError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _first_lines(path: Path) -> list[str]:
    whole_lines: dict[str, Any] = {"sep": "\x1f", "quoting": csv.QUOTE_NONE, "na_filter": False}
    sample = pd.read_csv(
        path, names=[0], dtype=str, nrows=_SAMPLE_LINES, skip_blank_lines=False, **whole_lines
    )
    return [f"{line}\n" for line in sample[0]]


def _cells(path: Path, layout: Layout) -> pd.DataFrame:
    cells = pd.read_csv(
        path,
        sep=layout.delimiter,
        decimal=layout.decimal,
        names=range(len(layout.names)),
        skiprows=layout.skipped,
        skip_blank_lines=False,  # so that rows keep their numbers
        skipinitialspace=True,
        low_memory=False,
    ).copy()  # gathers the columns into one block, which makes a wide table quick to work with
    cells.index += layout.skipped + 1
    return cells.dropna(how="all")


def _variables(cells: pd.DataFrame, names: list[str]) -> Reading:
    unused, left_out = [], []
    for column, name in enumerate(names):
        if not name and cells[column].isna().all():
            unused.append(column)
        elif not name and column > 0:
            raise ValueError(f"column {column + 1} has values but no name")
        elif not name or _identifies_rows(name, column, cells):
            unused.append(column)
            left_out.append(repr(name) if name else "the unnamed first column")
    kept = cells.drop(columns=unused)
    table = as_table(kept.set_axis([names[int(column)] for column in kept.columns], axis=1))
    return Reading(pd.DataFrame(table.values, kept.index, table.names, copy=False), left_out)


def _identifies_rows(name: str, column: int, cells: pd.DataFrame) -> bool:
    """Whether a column is row numbers in first place, or is named as an ID and never repeats."""
    named = _ID_NAME.fullmatch(name) is not None
    if len(cells) < 2 or not (named or column == 0):
        return False
    values = cells[column]
    if values.dtype.kind not in "iuf":
        return named and values.is_unique
    counts = values.iloc[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return counts or (named and values.is_unique and bool((values % 1 == 0).all()))
