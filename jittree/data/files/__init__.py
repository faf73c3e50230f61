"""Reading tables from files: a format's module makes a `Grid`, and `to_frame` types it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from jittree.data.files.arff import read_arff, read_dat
from jittree.data.files.c45 import read_data, read_names
from jittree.data.files.delimited import read_delimited
from jittree.data.files.grid import Grid, named_columns, to_frame
from jittree.data.files.options import ColumnType, Options
from jittree.data.files.parquet import read_parquet
from jittree.data.files.xlsx import read_xlsx, refuse_workbook

__all__ = ["TABLE_SUFFIXES", "column_names", "read_table"]

# By suffix. Any other file is taken for delimited text.
_READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".xlsx": read_xlsx,
    ".parquet": read_parquet,
    ".arff": read_arff,
    ".dat": read_dat,
    ".data": read_data,
}
# A search of a folder passes over these. The first two accompany a .data file.
_OTHER_READERS = {
    ".names": read_names,
    ".test": read_data,
    ".xlsm": read_xlsx,
    **dict.fromkeys((".xls", ".xlsb", ".ods"), refuse_workbook),
}

TABLE_SUFFIXES = tuple(_READERS)


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    missing_values: str | Iterable[str] = (),
    date_format: str | None = None,
    first_year: int | None = None,
    types: Mapping[str, ColumnType] | None = None,
    columns: str | Iterable[str] | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, Parquet, ARFF, KEEL, C4.5 or UCI file, plain or gzipped.

    Parameters
    ----------
    path : str or path
    encoding : str, default UTF-8
        Any of Python's codecs, such as "gbk". A byte-order mark overrides it.
    delimiter : str, optional
        One character; a space stands for runs of spaces. Found from the file by default.
    decimal : {".", ","}, optional
        The decimal mark. Found from the file by default.
    header : bool, optional
        Whether the table starts with column names. By default it does, except in .data files.
    skip_rows : int, optional
        The number of lines above the table. By default titles are found and skipped.
    missing_values : str or list of str
        Spellings of a missing value, besides an empty cell and "?".
    date_format : str, optional
        A `strptime` format, such as "%d/%m/%Y".
    first_year : int, optional
        The earliest year that a two-digit year may stand for: with 1950, 49 is 2049.
    types : dict, optional
        From column names to "number", "text", "datetime" or "boolean". Others are as the
        file declares them, or inferred.
    columns : str or list of str, optional
        The columns to read, in this order. The values of the others are not examined.
    sheet : str, optional
        The name of an xlsx sheet. By default the first visible one with several columns.

    Returns
    -------
    pandas.DataFrame
        Text columns are categoricals with sorted levels.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous. The message names the place and the way out.
    """
    options = Options(
        path=Path(path).expanduser(),
        encoding=encoding or "utf-8",
        delimiter=delimiter,
        decimal=decimal,
        header=header,
        skip_rows=skip_rows,
        missing_values=tuple(str(marker).strip() for marker in _as_tuple(missing_values)),
        date_format=date_format,
        first_year=first_year,
        types=types or {},
        columns=None if columns is None else _as_tuple(columns),
        sheet=sheet,
    )
    with _errors_naming(options.path):
        return to_frame(_read_grid(options), options)


def column_names(path: str, **keywords: Any) -> list[str]:
    """The columns that `read_table` finds, given all its other keywords."""
    options = Options(Path(path).expanduser(), columns=(), **keywords)
    with _errors_naming(options.path):
        return list(named_columns(_read_grid(options)))


def _as_tuple(words: str | Iterable[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def _read_grid(options: Options) -> Grid:
    suffix = Path(options.path.name.lower().removesuffix(".gz")).suffix
    return (_READERS | _OTHER_READERS).get(suffix, read_delimited)(options.path, options)


@contextmanager
def _errors_naming(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, pa.ArrowException) as error:
        # Arrow reports damaged content as an OSError without a number.
        if isinstance(error, OSError) and error.errno:
            raise
        raise ValueError(f"{file}: {str(error).strip()}") from None
