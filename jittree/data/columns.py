"""Turns one column of the user's data into numbers or codes, copying it only if it must."""

from datetime import timezone, tzinfo
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types as dtypes

NUMBER, CATEGORY, DATETIME, DURATION = "number", "category", "datetime", "duration"

_MOST_OWN_CODES = 1 << 12  # whole numbers below this serve as their own codes
_KIND_OF_OBJECTS = {
    **dict.fromkeys(("floating", "integer", "mixed-integer-float", "decimal", "empty"), NUMBER),
    **dict.fromkeys(("string", "bytes", "boolean", "time", "period", "interval"), CATEGORY),
    **dict.fromkeys(("datetime", "datetime64", "date"), DATETIME),
    **dict.fromkeys(("timedelta", "timedelta64"), DURATION),
}


def kind_of(column: pd.Series) -> str:
    """Objects of mixed types count as numbers, so that reading them names the odd one out."""
    dtype = column.dtype
    if dtype == np.dtype(object):
        return _KIND_OF_OBJECTS.get(dtypes.infer_dtype(column.dropna(), skipna=False), NUMBER)
    if isinstance(dtype, pd.CategoricalDtype) or dtypes.is_bool_dtype(dtype):
        return CATEGORY
    if dtype.kind in "Mm":
        return DATETIME if dtype.kind == "M" else DURATION
    return NUMBER if dtypes.is_numeric_dtype(dtype) else CATEGORY


def as_numbers(column: pd.Series, name: str) -> np.ndarray:
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} is complex.")
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        return column.to_numpy()
    if not dtypes.is_numeric_dtype(column.dtype):
        column = column.astype(object)
        if dtypes.infer_dtype(column, skipna=True) not in ("floating", "integer", "empty"):
            _refuse_non_numbers(column.dropna(), name)
    return column.to_numpy(np.float64, na_value=np.nan)


def _refuse_non_numbers(values: pd.Series, name: str) -> None:
    for value in values:
        if isinstance(value, str | bytes):
            raise ValueError(
                f"{name} should hold numbers, but has the text {value!r}. Replace it with a "
                "number or NaN, or fit with the column as a category."
            )
        try:
            float(value)
        except TypeError as error:
            raise TypeError(f"{name} should hold numbers, but has {value!r}: {error}") from None


def as_times(column: pd.Series, kind: str, name: str) -> tuple[np.ndarray, str | None]:
    """Microseconds, since 1970 in UTC for datetimes, and the column's time zone."""
    if pd.isna(column.iloc[0]) and column.isna().all():
        return np.full(len(column), np.nan), None
    if kind_of(column) != kind:
        raise ValueError(f"{name} should hold {kind}s, but its type is {column.dtype}.")
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype(object)
    times = pd.DatetimeIndex(column) if kind == DATETIME else pd.TimedeltaIndex(column)
    microseconds: np.ndarray
    if times.unit == "ns":
        whole, rest = np.divmod(times.asi8, 1000)
        microseconds = whole + rest / 1000
    else:
        microseconds = times.as_unit("us").asi8 if times.unit != "us" else times.asi8
    if times.asi8.min() == pd.NaT.value:
        microseconds = np.where(times.isna(), np.nan, microseconds)
    return microseconds, _zone_name(getattr(times, "tz", None))


def _zone_name(zone: tzinfo | None) -> str | None:
    """A name that pandas can look up again. A zone that has none is shown as UTC."""
    if zone is None or isinstance(zone, timezone):  # a fixed offset
        return zone and str(zone)
    return getattr(zone, "key", None) or getattr(zone, "zone", "UTC")


def as_codes(column: Any, name: str) -> tuple[np.ndarray, Any]:
    """Codes, with -1 for missing, and an array of their labels. Some codes may not occur."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, column.dtype.categories
    if isinstance(column.dtype, np.dtype) and not column.dtype.isnative:
        column = column.astype(column.dtype.newbyteorder())
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub":
        is_bool = column.dtype == bool
        codes = np.asarray(column).view(np.uint8) if is_bool else np.asarray(column)
        n_codes = int(codes.max()) + 1
        if codes.min() >= 0 and n_codes <= min(len(codes), 2 if is_bool else _MOST_OWN_CODES):
            return codes, np.arange(n_codes).astype(column.dtype)
    try:
        return pd.factorize(column)
    except TypeError as error:
        raise TypeError(f"{name} has values that cannot be category labels: {error}") from None


def sorted_labels(labels: list[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:  # such as numbers beside text
        return sorted(labels, key=lambda label: (type(label).__name__, str(label)))


def is_ordered(column: Any) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)
