"""How a delimited file is laid out. Doubt is an error, not a guess."""

import csv
import re
from typing import NamedTuple

_DELIMITERS = "\t;,| "  # the first that fits wins: commas also occur inside the others' numbers
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_WHOLE = re.compile(r"[-+]?\d+")
_GAPS = {"", "na", "n/a", "nan"}


class Layout(NamedTuple):
    delimiter: str
    names: list[str]  # one per field of a row; empty for a column that has no heading
    skipped: int  # rows before the first of data


def find_layout(first_lines: list[str], header: bool | None) -> Layout:
    delimiter, rows = _split(first_lines)
    top = next(number for number, row in enumerate(rows) if any(row))
    names, body = rows[top], [row for row in rows[top + 1 :] if any(row)]
    if header is None and _looks_like_data(names, body):
        raise ValueError(
            f"row {top + 1} holds numbers, which could be names or data: "
            "pass --header or --no-header"
        )
    if header is False:
        names, top = [str(column) for column in range(max(map(_filled, rows)))], top - 1
    elif delimiter == " " and names[0] == "#":  # NumPy's savetxt
        names = names[1:]
    elif _has_row_names(names, body):
        names = ["", *names]
    return Layout(delimiter, names + [""] * (max(map(len, rows)) - len(names)), top + 1)


def _filled(row: list[str]) -> int:
    """The row's length without empty cells at its end."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    if not any(line.strip(_DELIMITERS + "\r\n") for line in lines):
        raise ValueError("the file is empty, or starts with many blank lines")
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [list(map(str.strip, row)) for row in reader]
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
    cells = [cell for cell in first if cell.lower() not in _GAPS]
    if not all(map(_NUMBER.fullmatch, cells)):
        return False
    if not all(map(_WHOLE.fullmatch, cells)):
        return True
    counting = any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))
    decimals = all(any(map(_has_decimals, row)) for row in body)
    return not (counting or (decimals and len(set(cells)) == len(cells)))


def _has_decimals(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _WHOLE.fullmatch(cell)


def _has_row_names(names: list[str], body: list[list[str]]) -> bool:
    """R gives its row names no heading. A lost heading would shift the names just as that does."""
    firsts = {row[0] for row in body if _filled(row) == len(names) + 1}
    return len(firsts) == len(body) > 0 and not any(map(_has_decimals, firsts))


def find_decimal_mark(text: bytes, delimiter: str) -> str:
    """Look through the whole file, since one 1,5 or 0,125 anywhere settles what 1,234 means."""
    for mark in {",": "", ";": ",."}.get(delimiter, ","):
        if mark.encode() not in text:
            continue
        if _cell(text, rf"((0|\d{{4,}})?[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}|\d+(?=[eE])))"):
            return mark
        if doubtful := _cell(text, rf"\d{{1,3}}([{mark}]\d{{3}})+"):
            raise ValueError(
                f"the {mark!r} in {doubtful!r} could mark decimals or thousands: "
                f"pass --decimal {mark} or save the numbers without thousands separators"
            )
    return "."


def _cell(text: bytes, digits: str) -> str | None:
    """The first cell that is a number with these digits."""
    found = re.search(rf'[\s;|"]([-+]?{digits}([eE][-+]?\d+)?)([\s;|"]|$)'.encode(), text)
    return found[1].decode() if found else None
