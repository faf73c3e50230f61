"""Dates and times, read only where the column leaves no doubt about their order or century."""

import re

import numpy as np
import pandas as pd

from jittree.data.files.cells import Cells
from jittree.data.files.options import setting, type_setting

_DAYS = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d",
    r"[0-3]\d[-.][0-3]\d[-.]\d\d",  # narrower, to leave out versions and bank codes
    r"\d\d?[- ][A-Za-z]{3,9}[- ]\d{4}",
    r"\d\d?-[A-Za-z]{3}-\d\d",
    r"\d{4}-(?:0[1-9]|1[0-2])",
    r"[A-Za-z]{3,9} \d\d?, \d{4}",
)
DATE = rf"(?:{'|'.join(_DAYS)})(?:[T ]\d\d?:\d\d.{{0,20}})?"
_WITH_OFFSET = r".*\d:\d\d(?:\.\d+)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)"

_ORDERS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d")
_DAY_FORMATS = (
    *(order.replace(" ", mark) for mark in "/.-" for order in _ORDERS),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%Y年%m月%d日"),
)
_TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_FORMATS = ("ISO8601", *(day + time for day in _DAY_FORMATS for time in _TIME_FORMATS))
_TRIAL_SPELLINGS = 20
_CENTURY_ADVICE = (
    "For two-digit years, pass the earliest year that they may stand for, "
    f"such as {setting('first_year', 2000)} or 1900"
)


def _parse(spellings: list[str], date_format: str) -> np.ndarray:
    # Offsets change with summer time, so UTC is the one scale that fits a whole column.
    try:
        dates = pd.to_datetime(spellings, format=date_format, errors="coerce", utc=True)
    except re.error:
        raise ValueError(f"the date format {date_format!r} repeats a field") from None
    return dates.tz_convert(None).to_numpy()


def _fits(spellings: list[str], date_format: str) -> np.ndarray:
    return ~np.isnat(_parse(spellings, date_format))


def follow_format(cells: Cells, date_format: str) -> bool:
    return cells.nearly_all(_fits(cells.spellings.to_pylist(), date_format))


def read_dates(cells: Cells, date_format: str | None, first_year: int | None) -> pd.Series:
    spellings = cells.spellings.to_pylist()
    trial = spellings[:_TRIAL_SPELLINGS]
    if date_format and _fits(trial, date_format).any():
        formats = [date_format]
    else:
        formats = [form for form in _FORMATS if _fits(trial, form).any()]
    readings = {form: _parse(spellings, form) for form in formats or ["ISO8601"]}
    best = min(readings, key=lambda form: np.isnat(readings[form]).sum())
    dates = readings[best]
    failed = np.isnat(dates)
    if failed.any() and cells.matching(DATE)[failed].all():
        place, value = cells.first(failed)
        raise ValueError(
            f"{place}: {value!r} is not a date in the column's format, {best}. Correct it, pass "
            f"date_format (--date-format), or keep text with {type_setting(cells.name, 'text')}"
        )
    cells.require(~failed, "datetime")
    for other, rival in readings.items():
        if not np.isnat(rival).any() and (rival != dates).any():
            place, value = cells.first(rival != dates)
            century = f". {_CENTURY_ADVICE}" if "%y" in best and first_year is None else ""
            raise ValueError(
                f"{place}: the order of the parts of {value!r} is ambiguous. "
                f"Pass {setting('date_format', best)} or {setting('date_format', other)}{century}"
            )
    if "%y" in best:
        dates = _in_century(cells, dates, first_year)
    column = cells.spread(dates)
    return column.dt.tz_localize("UTC") if cells.matching(_WITH_OFFSET).any() else column


def _in_century(cells: Cells, dates: np.ndarray, first_year: int | None) -> np.ndarray:
    """Move dates into the hundred years from `first_year`. No fixed window suits every file."""
    if first_year is None:
        place, value = cells.first(np.ones(len(dates), bool))
        raise ValueError(f"{place}: {value!r} does not show its century. {_CENTURY_ADVICE}")
    years, months = pd.DatetimeIndex(dates).year.to_numpy(), dates.astype("M8[M]")
    moved_months = months + (first_year + (years - first_year) % 100 - years).astype("m8[Y]")
    moved = moved_months + (dates - months).astype("m8[us]")
    cells.require(moved.astype("M8[M]") == moved_months, "datetime")  # 1900 had no 29 February
    return moved
