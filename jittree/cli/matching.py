"""Reading a file's columns as a fitted model knows them."""

import argparse
import unicodedata
import warnings
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from jittree.cli.reading import reading_options
from jittree.data.columns import CATEGORY, DATETIME, DURATION, NUMBER, as_codes
from jittree.data.files import column_names, read_table
from jittree.data.schema import Schema
from jittree.tree import Tree

_TYPE_OF_KIND = {NUMBER: "number", DATETIME: "datetime", DURATION: "text"}
_TYPE_OF_LABELS = {
    "boolean": "boolean",
    **dict.fromkeys(("integer", "floating", "mixed-integer-float"), "number"),
    **dict.fromkeys(("date", "datetime", "datetime64"), "datetime"),
}


def read_for(
    tree: Tree, schema: Schema, args: argparse.Namespace, other_types: dict[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The model's features, and the columns that were read for them or for `other_types`.

    A feature that the tree never tests cannot change a prediction, so it is left missing.
    """
    names, options = _names_in_file(schema, args), reading_options(args)
    tested = np.union1d(tree.feature[~tree.is_leaf], tree.surrogates["feature"]).tolist()
    types = other_types | {names[f]: _column_type(schema, f) for f in tested} | options["types"]
    table = read_table(args.file, **options | {"types": types}, columns=types)
    features = {f: _as_feature(schema, f, table[names[f]]) for f in tested}
    X = pd.DataFrame(features, table.index, copy=False).reindex(columns=range(len(names)))
    return X.set_axis(pd.Index(schema.names or X.columns, tupleize_cols=False), axis=1), table


def _column_type(schema: Schema, feature: int) -> str:
    kind = schema.kind(feature)
    return label_type(schema.levels[feature]) if kind == CATEGORY else _TYPE_OF_KIND[kind]


def label_type(labels: Any) -> str:
    """The column type in which a file's cells can equal these labels."""
    return _TYPE_OF_LABELS.get(pd.api.types.infer_dtype(labels), "text")


def label_numbers(column: pd.Series, labels: list[Any]) -> np.ndarray:
    """Each cell's position among the labels, or -1."""
    known = {_spelling(label): number for number, label in enumerate(labels)}
    known |= {_value(label): number for number, label in enumerate(labels)}
    codes, cells = as_codes(column, f"Column {column.name!r}")
    numbers = [known.get(_value(cell), known.get(_spelling(cell), -1)) for cell in cells.tolist()]
    return np.array([*numbers, -1])[codes]


def _value(label: Any) -> Any:
    return pd.Timestamp(label) if isinstance(label, date) else label


def _spelling(label: Any) -> str:
    """The label as the reader would hand it back from a file."""
    return unicodedata.normalize("NFC", str(label).strip())


def _names_in_file(schema: Schema, args: argparse.Namespace) -> list[str]:
    if schema.names not in (None, list(range(schema.n_features))):
        return [_spelling(name) for name in schema.names or ()]
    in_file = column_names(args.file, **reading_options(args))
    if len(in_file) == schema.n_features and args.target is None:
        return in_file
    names = [name for name in in_file if name not in (args.target, *args.keep)]
    if len(names) != schema.n_features:
        raise ValueError(
            f"the model has no column names, so {args.file} must hold its {schema.n_features} "
            f"features in order, not {len(names)}. Name any other column with --target or --keep"
        )
    return names


def _as_feature(schema: Schema, feature: int, column: pd.Series) -> Any:
    kind = schema.kind(feature)
    if kind == DURATION:
        return pd.to_timedelta(column.astype(object))
    if kind == DATETIME and column.dtype.kind == "M" and column.dt.tz is None:
        return column.dt.tz_localize(schema.times[feature][1])
    if kind != CATEGORY:
        return column
    levels = schema.levels[feature]
    numbers = label_numbers(column, levels)
    if len(unseen := column[(numbers < 0) & column.notna()]):
        warnings.warn(
            f"column {column.name!r} has values that training never saw, such as "
            f"'{unseen.iloc[0]}', in {len(unseen):,} of {len(column):,} rows; read as missing",
            stacklevel=1,
        )
    return pd.Categorical.from_codes(numbers, pd.Index(levels, dtype=object, tupleize_cols=False))
