"""What a model knows of its features, and the encoding of arrays and DataFrames into tables."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from jittree._jit import Team
from jittree.data import columns
from jittree.data.columns import CATEGORY, DATETIME, DURATION, NUMBER
from jittree.data.survey import Survey, survey
from jittree.data.table import Table

MAX_ROWS = (1 << 31) - 2
MAX_LEVELS = 1 << 24
# A numeric DataFrame this small or this wide is quicker to copy than to take apart by column.
_SMALL_FRAME_VALUES, _WIDE_FRAME_ROWS = 200_000, 5_000

Features: TypeAlias = np.ndarray | pd.DataFrame


def as_features(X: Any, name: str = "X") -> Features:
    """A non-empty DataFrame or two-dimensional array."""
    if not isinstance(X, pd.DataFrame) and type(X) is not np.ndarray:
        X = _convert(X, name)
    if X.ndim != 2:
        raise ValueError(
            f"{name} must have rows and columns, but its shape is {X.shape}. Reshape your data "
            "with reshape(-1, 1) if it is one feature, or reshape(1, -1) if it is one row."
        )
    for size, what in zip(X.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(
                f"{name} is empty: found 0 {what}(s) (shape={X.shape}) while a minimum of 1 is "
                "required."
            )
    if len(X) > MAX_ROWS:
        raise ValueError(f"{name} has {len(X):,} rows; the limit is {MAX_ROWS:,}. Use a sample.")
    return X


def _convert(X: Any, name: str) -> Features:
    if issparse(X):
        raise TypeError(f"{name} is sparse, and trees here need dense data. Pass {name}.toarray().")
    if hasattr(X, "to_pandas"):
        return X.to_pandas()
    if isinstance(X, np.ma.MaskedArray):
        return pd.DataFrame(X).to_numpy() if X.ndim == 2 else np.asarray(X)
    try:
        array = np.asarray(X)
    except ValueError:
        raise ValueError(f"The rows of {name} must all have the same length.") from None
    # NumPy would turn the numbers in a list of mixed rows into text.
    return np.array(X, dtype=object) if array.dtype.kind in "US" else array


@dataclass
class Schema:
    n_features: int
    names: list[Any] | None  # a DataFrame's column labels
    levels: dict[int, list[Any]] = field(default_factory=dict)  # of each categorical feature
    times: dict[int, tuple[str, str | None]] = field(default_factory=dict)  # kind and time zone

    def name(self, feature: int) -> Any:
        return f"x{feature}" if self.names is None else self.names[feature]

    def kind(self, feature: int) -> str:
        if feature in self.levels:
            return CATEGORY
        return self.times[feature][0] if feature in self.times else NUMBER

    def describe(self, feature: int) -> str:
        return f"Column {feature if self.names is None else self.names[feature]!r}"

    def infinity_error(self, feature: int) -> ValueError:
        return ValueError(
            f"{self.describe(feature)} contains infinity. Replace it with NaN, which is read as "
            "missing, or with a large number."
        )

    def refuse_infinity(self, found: Survey) -> None:
        is_infinite = (found.lowest == -np.inf) | (found.highest == np.inf)
        if is_infinite.any():
            raise self.infinity_error(int(is_infinite.argmax()))

    @cached_property
    def _level_numbers(self) -> dict[int, dict[Any, int]]:
        return {f: dict(zip(own, range(len(own)), strict=True)) for f, own in self.levels.items()}

    def is_plain_row(self, X: Any) -> bool:
        """Whether X is one row of numbers that needs no encoding."""
        is_row = type(X) is np.ndarray and X.shape == (1, self.n_features)
        return is_row and X.dtype.kind in "fiub" and not (self.levels or self.times)

    def encode(self, X: Features, owner: str = "the model") -> Table:
        """The table for new rows. Columns are matched by name, and categories by label."""
        X = self.aligned(X, owner)
        if not (self.levels or self.times) and (matrix := _plain_numbers(X, "fiub")) is not None:
            return Table.of_matrix(matrix)
        arrays, labels = [], {}
        for f, column in enumerate(_columns_of(X)):
            kind, name = self.kind(f), self.describe(f)
            if kind == CATEGORY:
                array, labels[f] = columns.as_codes(column, name)
            elif kind == NUMBER:
                array = columns.as_numbers(column, name)
            else:
                array, zone = columns.as_times(column, kind, name)
                if (zone is None) != (self.times[f][1] is None) and column.notna().any():
                    had = "no time zone" if zone else "a time zone"
                    raise ValueError(f"{name} had {had} in training. Use tz_localize to match it.")
            arrays.append(array)
        table = Table.of_columns(arrays)
        for f, given in labels.items():
            self._check_label_type(f, own := given.tolist())
            self._attach_levels(table, f, own)
        return table

    def _attach_levels(self, table: Table, feature: int, labels: list[Any]) -> None:
        table.set_levels(feature, len(self.levels[feature]))
        if labels != self.levels[feature]:
            numbers = self._level_numbers[feature]
            table.set_lookup(feature, [numbers.get(label, np.nan) for label in labels])

    def _check_label_type(self, feature: int, labels: list[Any]) -> None:
        known = self.levels[feature]
        was_text = {isinstance(label, str) for label in (*known[:1], *known[-1:])}
        if known and labels and not any(isinstance(label, str) in was_text for label in labels):
            raise ValueError(
                f"{self.describe(feature)} had labels like {known[0]!r} in training, but now like "
                f"{labels[-1]!r}, so none would match. Give the column the same type."
            )

    def aligned(self, X: Features, owner: str) -> Features:
        if self.names is not None and isinstance(X, pd.DataFrame):
            given = X.columns.tolist()
            if given == self.names:
                return X
            absent = set(self.names).difference(given)
            if not absent:
                _refuse_duplicates(X := X[self.names])
                return X
            is_unnamed = [list(range(len(given))), list(range(self.n_features))]
            if given != is_unnamed[0] and self.names != is_unnamed[1]:
                listed = [name for name in self.names if name in absent]
                raise ValueError(f"X lacks columns that {owner} was fitted on: {listed[:10]}.")
        if X.shape[1] != self.n_features:
            raise ValueError(
                f"X has {X.shape[1]} features, but {owner} is expecting {self.n_features} features "
                "as input."
            )
        return X


def _refuse_duplicates(X: pd.DataFrame) -> None:
    if not X.columns.is_unique:
        repeated = X.columns[X.columns.duplicated()].unique().tolist()
        raise ValueError(f"X has several columns named {repeated[:10]}. Rename them.")


def _plain_numbers(X: Features, kinds: str) -> np.ndarray | None:
    """X as one numeric matrix, if it is one or is cheap to make one."""
    if isinstance(X, np.ndarray):
        return X if X.dtype.kind in kinds else None
    is_cheap = X.size <= _SMALL_FRAME_VALUES or len(X) <= _WIDE_FRAME_ROWS
    if is_cheap and all(isinstance(t, np.dtype) and t.kind in kinds for t in X.dtypes):
        return X.to_numpy(np.float64)
    return None


def _columns_of(X: Features) -> list[pd.Series]:
    if isinstance(X, pd.DataFrame):
        return [column for _, column in X.items()]
    dtype = object if X.dtype.kind in "OUST" else None
    return [pd.Series(column, dtype=dtype, copy=False) for column in X.T]


def _declared_categories(choice: Any, names: list[Any] | None, n_features: int) -> set[int]:
    if choice is None or (isinstance(choice, str) and choice == "from_dtype"):
        return set()
    items = None if isinstance(choice, str) or not np.iterable(choice) else list(choice)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) == n_features:
            return {f for f in range(n_features) if items[f]}
    elif items is not None:
        places: dict[Any, int] = {name: f for f, name in enumerate(names or ())}
        places.update((f, f) for f in range(n_features))
        if all(isinstance(item, str | int | np.integer) and item in places for item in items):
            return {places[item] for item in items}
    raise ValueError(
        f"categorical_features must be 'from_dtype', or a list of X's column names, of positions "
        f"below {n_features} or of {n_features} booleans, not {choice!r}."
    )


def learn_schema(
    X: Features, categorical_features: Any, rows: np.ndarray, team: Team
) -> tuple[Schema, Table, Survey]:
    """Encode a training table. A category's levels are those that occur in `rows`."""
    schema = Schema(X.shape[1], None)
    if isinstance(X, pd.DataFrame):
        _refuse_duplicates(X)
        schema.names = X.columns.tolist()
    declared = _declared_categories(categorical_features, schema.names, schema.n_features)
    labels: dict[int, tuple[list[Any], bool]] = {}
    matrix = None if declared else _plain_numbers(X, "fiu")
    if matrix is not None:
        table = Table.of_matrix(matrix)
    else:
        parts = enumerate(_columns_of(X))
        table = Table.of_columns([_learn(schema, f, c, f in declared, labels) for f, c in parts])
    for f, (own, _) in labels.items():
        table.set_levels(f, len(own))
    found = survey(table, team)
    schema.refuse_infinity(found)
    for f, (own, is_ordered) in labels.items():
        seen = found.seen[found.first_level[f] :][: len(own)]
        if len(rows) < table.n_rows:
            is_kept = np.isin(np.arange(len(own)), table.values(f, rows))
            found.has_missing[f] |= (is_kept != seen).any()
            seen = is_kept
        levels = list(compress(own, seen))
        schema.levels[f] = levels if is_ordered else columns.sorted_labels(levels)
    for f, (own, _) in labels.items():
        schema._attach_levels(table, f, own)
    return schema, table, found


def _learn(
    schema: Schema, feature: int, column: pd.Series, is_declared: bool, labels: dict[int, Any]
) -> np.ndarray:
    kind, name = CATEGORY if is_declared else columns.kind_of(column), schema.describe(feature)
    if kind in (DATETIME, DURATION):
        values, zone = columns.as_times(column, kind, name)
        schema.times[feature] = kind, zone
        return values
    if kind == NUMBER:
        return columns.as_numbers(column, name)
    codes, own = columns.as_codes(column, name)
    if len(own) > MAX_LEVELS:
        raise ValueError(f"{name} has {len(own):,} levels; the limit is {MAX_LEVELS:,}. Drop it.")
    labels[feature] = own.tolist(), columns.is_ordered(column)
    return codes
