"""Deciding what a column of text holds, and converting it."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from jittree.data.files import dates, numbers
from jittree.data.files.cells import MISSING, MISSING_UNLESS_TEXT, Cells
from jittree.data.files.options import ColumnType, Options, type_setting

_TRUE, _FALSE = "(?i:true|t|yes|y|1)", "(?i:false|f|no|n|0)"
_PLACEHOLDERS = ("-", "--", "\u2013", "\u2014", ".", "..")
_MOST_LEVELS_TO_PROOFREAD = 100
_MOST_CODES_UNREMARKED = 20


def convert(cells: Cells, options: Options, table_decimal: str | None) -> pd.Series:
    """`table_decimal` is the mark to assume where the column's own numbers prove none."""
    text = cells.without(MISSING + options.missing_values)
    values = text.without(MISSING_UNLESS_TEXT)
    kind = options.types.get(cells.name) or _infer_type(text, values, options.date_format)
    if kind == "number":
        decimal = options.decimal or numbers.shown_decimal([values]) or table_decimal
        return numbers.read_numbers(values, decimal)
    if kind == "datetime":
        return dates.read_dates(values, options.date_format, options.first_year)
    if kind == "boolean":
        return _read_booleans(values)
    if cells.name not in options.types:
        numbers.refuse_units(values)
        _warn_of_many_codes(values, options)
        _warn_of_lookalikes(text, options)
    return _read_text(text)


def _infer_type(text: Cells, values: Cells, date_format: str | None) -> ColumnType:
    if len(text.spellings) == 0:
        return "number"
    if len(values.spellings) == 0:
        return "text"
    if date_format and dates.follow_format(values, date_format):
        return "datetime"
    if values.matching("(?i:true|false)").all():
        return "boolean"
    # However common, a dash among numbers makes no text of them, so it gets asked about.
    filled = values.without(_PLACEHOLDERS) if len(values.spellings) > 2 else values
    if filled.nearly_all(filled.matching(numbers.NUMBER)):
        return "text" if numbers.are_codes(values) else "number"
    return "datetime" if values.nearly_all(values.matching(dates.DATE)) else "text"


def _read_booleans(cells: Cells) -> pd.Series:
    true = cells.matching(_TRUE)
    cells.require(true | cells.matching(_FALSE), "boolean")
    column = cells.spread(pd.array(true, dtype="boolean"))
    return column if column.hasnans else column.astype(bool)


def _read_text(cells: Cells) -> pd.Series:
    # Sorted levels keep the result independent of the order of the rows.
    order = np.asarray(pc.sort_indices(cells.spellings))
    levels = pd.Index(cells.spellings.take(order).to_pandas())
    return cells.spread(pd.Categorical.from_codes(np.argsort(order), levels))


def _warn_of_many_codes(cells: Cells, options: Options) -> None:
    """Nothing in a file tells postcodes from amounts that were padded with zeros."""
    if len(cells.spellings) > _MOST_CODES_UNREMARKED and cells.matching(r"\d+").all():
        options.warn(
            f"column {cells.name!r} has leading zeros or very long numbers, so it is read as "
            f"{len(cells.spellings)} codes. For amounts, pass {type_setting(cells.name, 'number')}",
        )


def _warn_of_lookalikes(cells: Cells, options: Options) -> None:
    """Point out a lone 'yes.' among many 'Yes'. Merging them would be a guess."""
    if len(cells.spellings) > _MOST_LEVELS_TO_PROOFREAD:
        return
    levels, counts = cells.spellings.to_pylist(), cells.counts()
    keys = [unicodedata.normalize("NFKC", level).casefold().rstrip(".") for level in levels]
    usual = {key: level for key, level, n in zip(keys, levels, counts, strict=True) if n > 2}
    for position in np.flatnonzero(counts == 1):
        if keys[position] in usual:
            place, value = cells.first(np.arange(len(levels)) == position)
            options.warn(
                f"{place}: {value!r} occurs once, and is read as a different category "
                f"from {usual[keys[position]]!r}",
            )
