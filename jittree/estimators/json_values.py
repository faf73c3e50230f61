"""Labels and parameters as JSON, with their types kept. Reading one runs no code."""

import datetime
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from jittree._named import Named
from jittree.criteria import CRITERIA
from jittree.pruning import PRUNERS

_PLUGINS: dict[str, Any] = {**CRITERIA.kinds, **PRUNERS.kinds}


def _moment_parts(moment: Any) -> list[str | None]:
    # Only a zone with a standard name can be looked up again. Others keep their offset.
    return [moment.isoformat(), getattr(moment.tzinfo, "key", getattr(moment.tzinfo, "zone", None))]


def _frame(rows: list[list[Any]], index: list[Any], columns: list[Any]) -> pd.DataFrame:
    # pandas would fill any number of cells that a file left out.
    if len(rows) != len(index) or any(type(r) is not list or len(r) != len(columns) for r in rows):
        raise ValueError("one of its tables is incomplete")
    return pd.DataFrame(rows, index, columns)


def _moment(iso: str, zone: str | None) -> Any:
    moment: Any = pd.Timestamp(iso)
    return moment if zone is None else moment.tz_convert(zone)


# A tag, its type, the parts that a value is written as, and how to rebuild it from them.
_FORMS: dict[str, tuple[Any, Callable[[Any], Any], Callable[..., Any]]] = {
    "float": (float, lambda x: [repr(x)], float),
    "bytes": (bytes, lambda x: [x.hex()], bytes.fromhex),
    "decimal": (Decimal, lambda x: [str(x)], Decimal),
    "tuple": (tuple, list, lambda *items: items),
    "dict": (dict, lambda x: [[*pair] for pair in x.items()], lambda *pairs: dict(pairs)),
    "datetime": (datetime.datetime, _moment_parts, _moment),
    "date": (datetime.date, lambda x: [x.isoformat()], datetime.date.fromisoformat),
    "time": (datetime.time, lambda x: [x.isoformat()], datetime.time.fromisoformat),
    "duration": (datetime.timedelta, lambda x: [str(pd.Timedelta(x))], pd.Timedelta),
    "period": (pd.Period, lambda x: [x.start_time, x.freqstr], pd.Period),
    "interval": (pd.Interval, lambda x: [x.left, x.right, x.closed], pd.Interval),
    "series": (pd.Series, lambda x: [x.tolist(), x.index.tolist()], pd.Series),
    "frame": (pd.DataFrame, lambda x: [x.to_numpy(), x.index, x.columns], _frame),
    "plugin": (
        Named,
        lambda x: [x.name, x.get_params()],
        lambda name, params: _PLUGINS[name](**params),
    ),
}


def to_json(value: Any, *, or_repr: bool = False) -> Any:
    """With `or_repr`, an object that only code could rebuild is written as its description."""
    if isinstance(value, np.ndarray | np.generic | pd.Index | range):
        value = list(value) if isinstance(value, range) else value.tolist()
    is_finite = isinstance(value, float) and math.isfinite(value)
    if value is None or is_finite or isinstance(value, str | int):
        return value
    if isinstance(value, list):
        return [to_json(item, or_repr=or_repr) for item in value]
    if not isinstance(value, Named) or type(value) in _PLUGINS.values():
        for tag, (kind, parts, _) in _FORMS.items():
            if isinstance(value, kind):
                return {tag: to_json(parts(value), or_repr=or_repr)}
    if or_repr:
        return repr(value)
    raise ValueError(
        f"The label {value!r} cannot be saved. Convert such labels to text, or pickle."
    )


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if isinstance(value, dict):
        ((tag, parts),) = value.items()
        return _FORMS[tag][2](*from_json(parts))
    return value
