"""What the commands tell the user about a table's columns."""

from collections import defaultdict
from collections.abc import Iterable
from textwrap import fill

import pandas as pd

from jittree.data.schema import Schema

_MOST_LISTED = 30


def require_columns(table: pd.DataFrame, names: Iterable[str], owner: str) -> None:
    if absent := [repr(name) for name in names if name not in table.columns]:
        raise ValueError(
            f"{owner} has no column {_listed(absent)}; it has {_listed(table.columns)}"
        )


def describe_columns(schema: Schema, X: pd.DataFrame, ignored: list[str]) -> str:
    """A paragraph for each kind of column, with the counts of levels and of missing values."""
    groups = defaultdict(list)
    for feature, (name, n_missing) in enumerate(X.isna().sum().items()):
        notes = [f"{len(schema.levels[feature]):,} levels"] if feature in schema.levels else []
        notes += [f"{n_missing:,} missing"] if n_missing else []
        groups[schema.kind(feature)].append(f"{name} ({', '.join(notes)})" if notes else name)
    lines = [f"Read as {kind}: {_listed(names)}" for kind, names in groups.items()]
    lines += [f"Ignored: {_listed(ignored)}"] if ignored else []
    return "\n".join(fill(ln, 96, subsequent_indent="  ", break_on_hyphens=False) for ln in lines)


def _listed(names: Iterable[object]) -> str:
    words = list(map(str, names))
    rest = f" and {len(words) - _MOST_LISTED:,} more" if len(words) > _MOST_LISTED else ""
    return ", ".join(words[:_MOST_LISTED]) + rest
