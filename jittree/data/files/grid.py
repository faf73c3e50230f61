"""The form in which every file format hands over its cells, and its way to a DataFrame."""

import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice
from textwrap import shorten

import numpy as np
import pandas as pd
import pyarrow as pa

from jittree.data.files.cells import MISSING, Cells
from jittree.data.files.columns import convert
from jittree.data.files.numbers import plain_integers
from jittree.data.files.options import ColumnType, Options

_BATCH_ROWS = 20_000
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt|合计|总计", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    names: list[str]  # empty where the file gives none
    columns: list[pa.ChunkedArray]  # strings, numbers or timestamps
    line_of: Callable[[int], int]  # from a row to its line in the file, for messages
    decimal: str | None = "."  # for columns whose own numbers prove no mark
    types: Mapping[str, ColumnType] = field(default_factory=dict)  # as the file declares them
    date_formats: Mapping[str, str] = field(default_factory=dict)  # likewise


def to_columns(rows: Iterable[list[str]], width: int) -> list[pa.ChunkedArray]:
    """Turn rows into columns, a batch at a time so that few Python strings are alive."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH_ROWS)):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def named_columns(grid: Grid) -> dict[str, pa.ChunkedArray]:
    """Every column that has a name or a value."""
    return {
        name or unused_name(f"column_{i + 1}", grid.names): column
        for i, (name, column) in enumerate(zip(grid.names, grid.columns, strict=True))
        if name or len(Cells.from_text(name, column, grid.line_of).without(MISSING).spellings)
    }


def to_frame(grid: Grid, options: Options) -> pd.DataFrame:
    columns = named_columns(grid)
    names = list(columns if options.columns is None else dict.fromkeys(options.columns))
    if absent := [name for name in names if name not in columns]:
        present = shorten(", ".join(columns), 300)
        raise ValueError(f"there is no column {', '.join(map(repr, absent))}, only {present}")
    if unknown := [name for name in options.types if name not in columns]:
        options.warn(f"types names columns that the file lacks: {unknown}")

    markers = pd.to_numeric(pd.Series(options.missing_values), errors="coerce").dropna()

    def kind_of(name: str) -> ColumnType | None:
        return options.types.get(name) or grid.types.get(name)

    def is_ready(name: str) -> bool:
        stored = columns[name].type
        fitting = "datetime" if pa.types.is_timestamp(stored) else "number"
        return not pa.types.is_string(stored) and kind_of(name) in (None, fitting)

    def typed(name: str) -> pd.Series:
        column, kind = columns[name], kind_of(name)
        own = replace(
            options,
            types={name: kind} if kind else {},
            date_format=grid.date_formats.get(name, options.date_format),
        )
        if not pa.types.is_string(column.type):
            column, own = _spelled(column), replace(own, decimal=".")
        plain = not (kind or options.missing_values or options.date_format)
        if plain and (integers := plain_integers(column)) is not None:
            return integers
        return convert(Cells.from_text(name, column, grid.line_of), own, grid.decimal)

    ready = pa.table({name: columns[name] for name in names if is_ready(name)}).to_pandas()
    if len(markers):
        ready = ready.mask(ready.isin(markers.tolist()))
    others = [name for name in names if not is_ready(name)]
    # Arrow's kernels release the GIL.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        converted = dict(zip(others, pool.map(typed, others), strict=True))
    rest = pd.DataFrame(converted, pd.RangeIndex(len(grid.columns[0])), copy=False)
    frame = pd.concat([ready, rest], axis=1)[names] if len(ready.columns) else rest
    if not grid.types:
        _refuse_totals(frame, grid)
    return frame


def _spelled(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Stored values as a text file would have them, so that both give the same levels."""
    if pa.types.is_timestamp(column.type):
        dates = column.to_pandas()
        return pa.chunked_array([pa.array(dates.astype(str).where(dates.notna()), pa.string())])
    spellings = [
        None if value is None or value != value else str(value).removesuffix(".0")
        for value in column.to_pylist()
    ]
    return pa.chunked_array([spellings], pa.string())


def unused_name(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _refuse_totals(frame: pd.DataFrame, grid: Grid) -> None:
    """A last row that is labelled as a total, and adds up, would be learned as a case."""
    last = len(frame) - 1
    if last < 2 or not any(_TOTAL.fullmatch(str(c[last].as_py()).strip()) for c in grid.columns):
        return
    numeric = frame.select_dtypes("number")
    if np.isclose(numeric.iloc[:last].sum(), numeric.iloc[last], rtol=1e-3, atol=0).any():
        raise ValueError(f"line {grid.line_of(last)} holds totals, not a case. Remove it")
