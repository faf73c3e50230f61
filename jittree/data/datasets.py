"""Tables paired with a target and a task: the user's own, and those in the catalog."""

import os
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from difflib import get_close_matches
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from jittree.data.catalog import CATALOG, GROUPS, Entry, look_up
from jittree.data.files import TABLE_SUFFIXES, read_table
from jittree.data.identifiers import warn_of_identifiers

TASKS = ("classification", "regression")

_MOST_NUMBERED_CLASSES = 20


class Dataset:
    """Features `X` and a target `y`, less the rows that have no target.

    `outcomes` is the target as numbers: the values in regression, and otherwise each row's entry
    in `class_numbers`.
    """

    def __init__(self, name: str, X: Any, y: Any, task: str | None = None) -> None:
        _check_task(task)
        X = X if isinstance(X, pd.DataFrame) else np.asarray(X)
        if X.ndim != 2 or np.shape(y) != X.shape[:1]:
            raise ValueError(
                f"{name}: X must be a table and y one value per row; "
                f"got shapes {X.shape} and {np.shape(y)}"
            )
        y = pd.Series(y).infer_objects()
        labelled = np.flatnonzero(y.notna())
        if len(labelled) < 2 or X.shape[1] == 0:
            raise ValueError(
                f"{name}: a study needs at least 2 rows with a target and 1 feature; "
                f"found {len(labelled)} and {X.shape[1]}"
            )
        self.name = name
        self.target = "" if y.name is None else str(y.name)
        self.n_rows = len(labelled)
        self.n_unlabelled = len(y) - len(labelled)
        self.X = X.take(labelled, axis=0) if self.n_unlabelled else X
        y = y.take(labelled)
        self.task = task or infer_task(y)
        if problem := _target_problem(y, self.task):
            subject = f"the target {self.target!r}" if self.target else "the target"
            raise ValueError(f"{name}: {subject} {problem}; choose another target or task")

        self.class_numbers: dict[Any, int] = {}
        if self.task == "regression":
            self.y = self.outcomes = np.asarray(y, dtype=np.float64)
        else:
            self.y = _class_labels(y)
            self.outcomes, labels = pd.factorize(self.y)
            self.class_numbers = {label: number for number, label in enumerate(labels)}

    def take(self, rows: np.ndarray) -> tuple[Any, Any]:
        return self.X.take(rows, axis=0), self.y.take(rows)


def infer_task(y: pd.Series) -> str:
    """Numbers mean regression, unless they are a few whole numbers that repeat."""
    if not types.is_numeric_dtype(y):
        return "classification"
    values = y.unique()
    few = len(values) <= min(_MOST_NUMBERED_CLASSES, max(2, len(y) // 2))
    return "classification" if few and _are_whole(values) else "regression"


def load_datasets(
    sources: Any = None,
    *,
    target: str | None = None,
    task: str | None = None,
    ignore: Any = (),
    **reading: Any,
) -> list[Dataset]:
    """Load whatever `compare` takes as datasets. `reading` is passed to `read_table`."""
    _check_task(task)
    ignored, dropped = list(ignore) if types.is_list_like(ignore) else [ignore], set()
    if target in ignored:
        raise ValueError(f"the target {target!r} cannot also be ignored")

    def unignored(X: Any) -> Any:
        present = [name for name in ignored if name in getattr(X, "columns", ())]
        dropped.update(present)
        return X.drop(columns=present) if present else X

    if sources is None:
        if target is not None:
            raise ValueError("a target was named, but no table: give the files to compare on")
        sources = look_up("sklearn", task or "classification")

    datasets = []
    for name, source in _named(sources, task):
        if isinstance(source, Entry):
            source = Dataset(name, *source.load(), task or source.task)
        if isinstance(source, Path):
            source = read_table(source, **reading)
        if isinstance(source, pd.DataFrame):
            source = _split_off_target(name, unignored(source), target)
            warn_of_identifiers(source[0], name)
        if isinstance(source, Dataset):
            datasets.append(copy(source))
            datasets[-1].name, datasets[-1].X = name, unignored(source.X)
        elif _is_pair(source):
            datasets.append(Dataset(name, unignored(source[0]), source[1], task))
        else:
            raise TypeError(
                f"{name} is a {type(source).__name__}: "
                "a dataset is a name, a path, a DataFrame, an (X, y) tuple or a Dataset"
            )
    if not datasets:
        raise ValueError("datasets is empty: give at least one table")
    if absent := [name for name in ignored if name not in dropped]:
        raise ValueError(f"there is no column {absent[0]!r} to ignore")
    return datasets


def tasks_of(datasets: Iterable[Dataset]) -> list[str]:
    return sorted({dataset.task for dataset in datasets})


def _named(sources: Any, task: str | None) -> list[tuple[str, Any]]:
    """One uniquely named source per table, with folders and groups opened."""
    labelled: Iterable[tuple[str | None, Any]]
    if isinstance(sources, Mapping):
        labelled = ((str(name), source) for name, source in sources.items())
    elif isinstance(sources, list | tuple | Iterator) and not _is_pair(sources):
        labelled = ((None, source) for source in sources)
    else:
        labelled = [(None, sources)]

    named: dict[str, Any] = {}
    origins = set()
    for label, source in labelled:
        if not isinstance(source, str | os.PathLike):
            own_name = source.name if isinstance(source, Dataset) else f"dataset {len(named) + 1}"
            _add(named, label or own_name, source)
            continue
        given = Path(source).expanduser()
        for own_name, origin, table in _tables(given, task):
            # Counting one table twice would overstate the evidence.
            if origin in origins:
                raise ValueError(f"{origin} is listed twice")
            origins.add(origin)
            is_one_of_many = given.is_dir() or str(given) in GROUPS
            name = f"{label}/{own_name}" if label and is_one_of_many else label or own_name
            _add(named, str(table) if name in named and isinstance(table, Path) else name, table)
    return list(named.items())


def _add(named: dict[str, Any], name: str, source: Any) -> None:
    if name in named:
        raise ValueError(f"two datasets are called {name!r}: give them different names")
    named[name] = source


def _tables(given: Path, task: str | None) -> list[tuple[str, Path | str, Path | Entry]]:
    """The name, identity and source of each table that a path or a name stands for."""
    if given.exists():
        return [
            (Path(file.name.removesuffix(".gz")).stem, file.resolve(), file)
            for file in _table_files(given)
        ]
    if entries := look_up(str(given), task):
        return [(name, name, entry) for name, entry in entries.items()]
    close = get_close_matches(str(given), [*CATALOG, *GROUPS], n=1, cutoff=0.75)
    hint = f"; did you mean the dataset {close[0]!r}?" if close else ""
    raise FileNotFoundError(f"no such file or folder: {given}{hint}")


def _table_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.glob("[!.~]*"))  # hidden files and Excel's locks are no tables
        if file.is_file() and file.name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)
    ]
    if not files:
        raise ValueError(f"{path} holds no tables ({', '.join(TABLE_SUFFIXES)})")
    return files


def _is_pair(source: Any) -> bool:
    """Whether this is (X, y), as opposed to two datasets."""
    return (
        isinstance(source, tuple)
        and len(source) == 2
        and not isinstance(source[1], str | os.PathLike | tuple | Dataset | pd.DataFrame)
    )


def _split_off_target(name: str, table: pd.DataFrame, target: Any) -> tuple[Any, Any]:
    if table.empty:
        raise ValueError(f"{name}: the table is empty")
    column = table.columns[-1] if target is None else target
    if column not in table.columns:
        columns = shorten(", ".join(map(str, table.columns)), 200)
        raise ValueError(f"{name}: the target {column!r} is not among the columns {columns}")
    return table.drop(columns=column), table[column]


def _check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise ValueError(f"task must be 'classification' or 'regression'; got {task!r}")


def _target_problem(y: pd.Series, task: str) -> str | None:
    n_values = y.nunique()
    is_numeric = types.is_numeric_dtype(y)
    if n_values == 1:
        return "has only one value"
    if is_numeric and np.isinf(y).any():
        return "has infinite values"
    if task == "regression" and not is_numeric:
        return "is not numeric, which regression needs"
    if task == "classification" and n_values == len(y) > 2:
        return "is different in every row, so there are no classes to learn"
    return None


def _class_labels(y: pd.Series) -> Any:
    if isinstance(y.dtype, pd.CategoricalDtype) and y.dtype.ordered:
        return y.array  # the order breaks ties between classes
    labels = np.asarray(y)
    # scikit-learn's classifiers refuse fractions as labels.
    return labels.astype(str) if labels.dtype.kind == "f" and not _are_whole(labels) else labels


def _are_whole(values: Any) -> bool:
    numbers = np.asarray(values, dtype=np.float64)
    return bool((numbers == numbers.round()).all())
