"""Checks and encodes targets and weights."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning

from jittree._jit import Team
from jittree._named import is_number, require
from jittree.data import columns
from jittree.data.survey import survey
from jittree.data.table import Table

MAX_CLASSES = 10_000
_MAX_TARGET = 1e150  # squares must stay finite
_IDENTIFIER_CLASSES = 1_000


def _as_column(y: Any, n_rows: int, name: str) -> Any:
    """A Series or a one-dimensional array, with one value for each row."""
    if y is None:
        raise ValueError(f"Fitting requires {name} to be passed, but the target {name} is None.")
    if issparse(y):
        raise TypeError(f"{name} is sparse. Pass one dense column.")
    if isinstance(y, pd.Categorical | pd.Index | np.ma.MaskedArray) and y.ndim == 1:
        y = pd.Series(y)
    if not isinstance(y, pd.Series | pd.DataFrame | np.ndarray):
        array = np.asarray(y)
        has_nan_as_text = array.dtype.kind == "U" and (array == "nan").any()
        y = np.array(y, dtype=object) if has_nan_as_text else array
    if y.ndim == 2 and y.shape[1] == 1:
        message = f"A column-vector {name} was passed when a 1d array was expected. Use ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=5)
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else np.asarray(y)[:, 0]
    if y.ndim != 1:
        raise ValueError(
            f"{name} must be one column, but its shape is {y.shape}. For several targets, fit a "
            "tree to each, as sklearn.multioutput does."
        )
    if len(y) != n_rows:
        raise ValueError(f"{name} has {len(y):,} values for {n_rows:,} rows; they must be as many.")
    return y


def _refuse_missing(n_missing: int, n_rows: int, name: str) -> None:
    if n_missing:
        raise ValueError(
            f"{name} is missing (NaN or None) in {n_missing:,} of {n_rows:,} rows. Drop those rows."
        )


def _as_numbers(column: Any, name: str) -> np.ndarray:
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiub":
        return column
    return columns.as_numbers(pd.Series(column), name)


def regression_targets(y: Any, n_rows: int, name: str, team: Team) -> np.ndarray:
    numbers = _as_numbers(_as_column(y, n_rows, name), name)
    table = Table.of_columns([numbers])
    found = survey(table, team)
    if found.lacks_any:
        _refuse_missing(np.isnan(numbers).sum(), n_rows, name)
    if found.magnitude > _MAX_TARGET:
        raise ValueError(f"{name} contains infinity or a value past {_MAX_TARGET:g}. Rescale it.")
    is_ready = numbers.dtype == np.float64 and numbers.flags.c_contiguous
    return numbers if is_ready else table.values(0, team=team)


def _present_labels(column: Any, name: str, team: Team) -> tuple[Any, Callable[[Any], Any]]:
    """The labels that occur, and a function that gives each row the number of its label."""
    codes, own = columns.as_codes(column, name)
    table = Table.of_columns([codes])
    table.set_levels(0, len(own))
    found = survey(table, team)
    if found.lacks_any:
        _refuse_missing((codes < 0).sum(), len(codes), name)

    def number_rows(classes: list[Any]) -> np.ndarray:
        if (labels := own.tolist()) != classes:
            number = {label: k for k, label in enumerate(classes)}
            table.set_lookup(0, [number.get(label, -1) for label in labels])
        return table.values(0, team=team)

    return own[found.seen[: len(own)]], number_rows


class Classes(NamedTuple):
    labels: np.ndarray  # sorted
    ranks: np.ndarray | None  # each one's place in an ordered categorical target


def class_targets(y: Any, n_rows: int, team: Team) -> tuple[np.ndarray, Classes]:
    """Each row's class number, as a float, and the classes."""
    column = _as_column(y, n_rows, "y")
    present, number_rows = _present_labels(column, "y", team)
    _check_labels(present[:MAX_CLASSES].tolist(), len(present), n_rows)
    present = present.tolist()
    ordered = sorted(present)
    labels = np.array(ordered, column.dtype if isinstance(column, np.ndarray) else None)
    if labels.dtype.kind == "U" and not isinstance(column, np.ndarray):
        labels = np.array(ordered, object)
    elif labels.dtype == object and not isinstance(ordered[0], str):
        labels = np.array(ordered)  # scikit-learn's metrics refuse numbers held as objects
    ranks = None
    if columns.is_ordered(column):
        ranks = np.array(sorted(range(len(present)), key=present.__getitem__))
    return number_rows(ordered), Classes(labels, ranks)


def _check_labels(labels: list[Any], n_classes: int, n_rows: int) -> None:
    for label in labels:
        if isinstance(label, complex):
            raise ValueError("Complex data not supported: y is complex.")
        if isinstance(label, tuple) or (isinstance(label, float) and label % 1 != 0):
            raise ValueError(
                f"Unknown label type: y has continuous values such as {label!r}, and a classifier "
                "needs classes. Use a regressor, or convert y to text."
            )
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError("Unknown label type: y mixes text with other values. Convert it to text.")
    if n_classes > min(MAX_CLASSES, max(_IDENTIFIER_CLASSES, n_rows // 2)):
        raise ValueError(
            f"y has {n_classes:,} classes in {n_rows:,} rows. It looks like a row identifier, or "
            f"a quantity that needs a regressor. At most {MAX_CLASSES:,} classes are allowed, and "
            f"above {_IDENTIFIER_CLASSES:,} they must average two rows each."
        )


def known_class_targets(
    y: Any, n_rows: int, classes: np.ndarray, name: str, team: Team
) -> np.ndarray:
    """Class numbers for more rows, with -1 for a class that training never saw."""
    present, number_rows = _present_labels(_as_column(y, n_rows, name), name, team)
    if set(present.tolist()).isdisjoint(classes.tolist()):
        raise ValueError(
            f"{name} has none of the training classes, such as {classes.tolist()[0]!r}."
        )
    return number_rows(classes.tolist())


def row_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> np.ndarray | None:
    if sample_weight is None:
        return None
    given = np.asarray(sample_weight)
    if given.shape not in ((), (n_rows,)):
        raise ValueError(
            f"{name} must have one weight per row ({n_rows:,}), not shape {given.shape}."
        )
    weights = np.asarray(_as_numbers(np.full(n_rows, given), name), np.float64)
    n_bad = n_rows - np.count_nonzero((weights >= 0) & (weights < np.inf))
    if n_bad:
        raise ValueError(
            f"{name} is negative, NaN or infinite in {n_bad:,} rows. Mend or drop them."
        )
    return weights


def class_weights(class_weight: Any, targets: np.ndarray, classes: np.ndarray) -> np.ndarray | None:
    """Each class's weight."""
    if class_weight is None:
        return None
    if isinstance(class_weight, str) and class_weight == "balanced":
        counts = np.bincount(targets[targets >= 0].astype(np.intp), minlength=len(classes))
        return len(targets) / (len(classes) * np.maximum(counts, 1))
    is_valid = isinstance(class_weight, dict) and all(
        is_number(w, 0) for w in class_weight.values()
    )
    require(is_valid, "class_weight", class_weight, "'balanced' or a dict of weights of 0 or more")
    labels = classes.tolist()
    # A fold may lack a rare class, so extra keys are a mistake only beside classes left out.
    strangers = set(class_weight).difference(labels)
    if strangers and not set(class_weight).issuperset(labels):
        raise ValueError(f"class_weight names {[*strangers]}, but the classes are {labels[:20]}.")
    return np.array([class_weight.get(label, 1.0) for label in labels], float)


def rows_with_weight(weights: np.ndarray | None, n_rows: int, name: str) -> np.ndarray:
    if weights is None:
        return np.arange(n_rows, dtype=np.uint32)
    rows = np.flatnonzero(weights).astype(np.uint32)
    if len(rows) == 0:
        raise ValueError(f"Every weight is zero. {name} must be positive for at least one row.")
    if weights.max() > 1e305 / n_rows:
        raise ValueError(f"{name} is too large to add up. Divide it by a constant.")
    return rows
