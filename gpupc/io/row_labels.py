"""Telling the columns that label rows from the variables."""

import re
from typing import Any

import numpy as np
import pandas as pd

_LABEL_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|(sample|subject|patient)(id)?|index|row|unnamed: 0)|.*[a-z]I[Dd]"
)


def may_label_rows(name: str, position: int) -> bool:
    """A quick first look, for tables of many thousand columns."""
    return position == 0 or _LABEL_NAME.fullmatch(name) is not None


def labels_rows(name: str, values: "pd.Series[Any]") -> bool:
    """Whether the column counts the rows, or is named as a label and never repeats."""
    named = _LABEL_NAME.fullmatch(name) is not None
    if len(values) < 2 or not values.is_unique:
        return False
    if values.dtype.kind not in "iuf":
        return named
    counts = values.iloc[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return counts or (named and bool((values % 1 == 0).all()))
