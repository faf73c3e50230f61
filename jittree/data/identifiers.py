"""Spots columns that only name the rows. A tree can fit them perfectly, and learn nothing."""

import re
import warnings

import pandas as pd

_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|no|key|index)\W*$)|[a-z]I[Dd]$|编号|序号")
_FEWEST_ROWS_TO_JUDGE = 8
_SAMPLE_ROWS = 1000
_DISTINCT_SHARE = 0.9  # not 1, because real tables repeat a few cases


def looks_like_identifier(column: pd.Series) -> bool:
    """Nearly all distinct, and either text, or whole numbers that count rows or are named so."""
    if len(column) < _FEWEST_ROWS_TO_JUDGE or column.dtype.kind not in "iuO":
        return False
    if isinstance(column.dtype, pd.CategoricalDtype):
        return len(column.cat.categories) >= _DISTINCT_SHARE * len(column)
    sample = column.iloc[:_SAMPLE_ROWS]
    sample = sample.map(repr) if sample.dtype == object else sample  # objects may be unhashable
    if sample.nunique() < _DISTINCT_SHARE * len(sample):
        return False
    if column.dtype.kind == "O" or _IDENTIFIER_NAME.search(str(column.name)):
        return True
    # Amounts can be distinct too, but they do not fill their range.
    span = int(column.max()) - int(column.min()) + 1
    return _DISTINCT_SHARE * span <= len(column) <= span and column.is_unique


def warn_of_identifiers(X: pd.DataFrame, owner: str) -> None:
    for name, column in X.select_dtypes(exclude="floating").items():
        if looks_like_identifier(column):
            warnings.warn(
                f"{owner}: column {name!r} looks like a row identifier, which says nothing about "
                f"new rows. Leave it out with --ignore {name!r}, or ignore=[{name!r}] in Python",
                stacklevel=4,
            )
