"""How a delimited file is laid out, judged from its first lines. Doubt is an error, not a guess."""

import csv
import re
from typing import NamedTuple

_DELIMITERS = "\t;,| "  # the first that fits wins: commas also occur inside the others' numbers
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_WHOLE = re.compile(r"[-+]?\d+")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


class Layout(NamedTuple):
    delimiter: str
    decimal: str
    names: list[str]  # one per field of a row; empty for a column that has no heading
    skipped: int  # rows before the first of data


def find_layout(lines: list[str], header: bool | None) -> Layout:
    delimiter, rows = _split(lines)
    top = next(number for number, row in enumerate(rows) if any(row))
    names, body = rows[top], [row for row in rows[top + 1 :] if any(row)]
    if header is None and _looks_like_data(names, body):
        raise ValueError(
            f"row {top + 1} holds numbers, which could be names or data: "
            "pass --header or --no-header"
        )
    width = max(map(len, rows))
    if header is False:
        names, top = [str(column) for column in range(width)], top - 1
    elif body and all(_filled(row) == len(names) + 1 for row in body):
        names = ["", *names]  # R writes no heading for its row names
    names = names + [""] * (width - len(names))
    return Layout(delimiter, _decimal_mark(delimiter, body), names, top + 1)


def _filled(row: list[str]) -> int:
    """The row's length without empty cells at its end."""
    return max((place for place, cell in enumerate(row, 1) if cell), default=0)


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    if not any(line.strip(_DELIMITERS) for line in lines):
        raise ValueError("the file is empty, or starts with many blank lines")
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [[cell.strip() for cell in row] for row in reader]
        except csv.Error:  # with the wrong delimiter, a wide row is one enormous field
            continue
        lengths = sorted(len(row) for row in rows if any(row))
        if lengths and (usual := lengths[len(lengths) // 2]) > 1:
            _refuse_title(rows, usual)
            return delimiter, rows
    raise ValueError("the file has one column; separate columns with commas, tabs or semicolons")


def _refuse_title(rows: list[list[str]], usual: int) -> None:
    number, first = next((number, row) for number, row in enumerate(rows, 1) if any(row))
    if len(first) < usual - 1 or (_filled(first) == 1 and usual > 2):
        raise ValueError(
            f"row {number} ({first[0][:40]!r}) does not name the {usual:,} columns below it: "
            "remove any title or comment above the header"
        )


def _looks_like_data(first: list[str], body: list[list[str]]) -> bool:
    """Whole numbers are plausible names when they count the columns, or the data have decimals."""
    cells = [cell for cell in first if cell]
    if not all(map(_NUMBER.fullmatch, cells)):
        return False
    if not all(map(_WHOLE.fullmatch, cells)):
        return True
    counting = any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))
    decimals = all(any(not _WHOLE.fullmatch(cell) for cell in row[1:] if cell) for row in body)
    return not (counting or (decimals and len(set(cells)) == len(cells)))


def _decimal_mark(delimiter: str, body: list[list[str]]) -> str:
    with_comma = [cell for row in body for cell in row if "," in cell and _NUMBER.fullmatch(cell)]
    if with_comma and all(map(_THOUSANDS.fullmatch, with_comma)) and delimiter != ";":
        raise ValueError(
            f"the comma in {with_comma[0]!r} could mark decimals or thousands: "
            "save numbers with decimal points and no thousands separators"
        )
    return "," if with_comma else "."
