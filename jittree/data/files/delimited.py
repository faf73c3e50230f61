"""Delimited text: CSV, TSV and UCI .data, plain or compressed.

Arrow parses a regular file on every core. The csv module reads the first rows, which settle the
layout, and the whole of a file that Arrow cannot take; only it knows line numbers.
"""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jittree.data.files.cells import MISSING, MISSING_UNLESS_TEXT, Cells
from jittree.data.files.grid import Grid, to_columns
from jittree.data.files.header import HEAD_ROWS, Row, find_header
from jittree.data.files.numbers import shown_decimal
from jittree.data.files.options import Options
from jittree.data.files.text import encoding_of, read_lines

# A tie goes to the earlier one, because commas also turn up inside numbers and text.
_DELIMITERS = "\t;|,"
# Arrow pays for each column of each block, so a wide table needs long blocks.
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 4 << 20, 1 << 10
_HEAD_CHARACTERS, _LEAST_HEAD_ROWS = 1 << 20, 30
_COLUMNS_FOR_DECIMAL = 1000  # the most that are asked for the table's decimal mark


def read_delimited(path: Path, options: Options) -> Grid:
    first_lines = _head_of(_lines(path, options), len)
    delimiter = options.delimiter or _find_delimiter(first_lines, path, options)

    def rows(start: int = 0) -> Iterator[Row]:
        return islice(_split(_lines(path, options), delimiter, options), start, None)

    head = _head_of(rows(), lambda row: sum(map(len, row.cells)))
    names, start = find_header(head, options)

    def line_of(row: int) -> int:
        return next(rows(start + row)).line

    sample = _gather(head[start:], names)
    step = len(names) // _COLUMNS_FOR_DECIMAL + 1
    cells = [
        Cells.from_text(name, column, line_of).without(_number_markers(options))
        for name, column in zip(names[::step], sample[::step], strict=True)
    ]
    decimal = options.decimal or shown_decimal(cells) or _customary_decimal(delimiter, cells)
    floats = _hold_floats(names, sample, decimal, options)
    columns = _parse_with_arrow(path, options, delimiter, head[start].line, floats, decimal)
    return Grid(names, columns or _gather(rows(start), names), line_of, decimal)


def _head_of(rows: Iterable[Any], length: Callable[[Any], int]) -> list[Any]:
    """The rows to judge the layout from. Very long ones tell as much in fewer."""
    head, n_characters = [], 0
    for row in islice(rows, HEAD_ROWS):
        head.append(row)
        n_characters += length(row)
        if n_characters > _HEAD_CHARACTERS and len(head) >= _LEAST_HEAD_ROWS:
            break
    return head


def _lines(path: Path, options: Options) -> Iterator[str]:
    return islice(read_lines(path, options.encoding), options.skip_rows, None)


def _split(lines: Iterable[str], delimiter: str, options: Options) -> Iterator[Row]:
    """The rows that are not blank."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    # Only an unclosed quote can keep this extra blank line from coming out as an empty row.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=True)
    first_line = line = previous_line = (options.skip_rows or 0) + 1
    cells: list[str] = []
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            previous_line, line = line, first_line + reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}. Look for a quote that is never closed") from None
    if cells:
        raise ValueError(f"line {previous_line}: a quote is never closed")


def _find_delimiter(lines: list[str], path: Path, options: Options) -> str:
    """The candidate that cuts the most rows into the same number of cells."""

    def agreeing_rows(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        # A wrong candidate, or the end of the sample, may leave a quote open.
        with suppress(ValueError):
            widths.update(len(row.cells) for row in _split(lines, delimiter, options))
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        return count if width > 1 else 0

    best = max(_DELIMITERS, key=agreeing_rows)
    if agreeing_rows(best):
        return best
    one_column = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
    return " " if not one_column and agreeing_rows(" ") else ","


def _customary_decimal(delimiter: str, sample: list[Cells]) -> str | None:
    """Programs that write decimal commas separate their cells with semicolons or tabs."""
    grouped = any(cells.matching(r"[-+]?\d{1,3},\d{3}").any() for cells in sample)
    return None if grouped or delimiter in ";\t" else "."


def _number_markers(options: Options) -> tuple[str, ...]:
    return MISSING + MISSING_UNLESS_TEXT + options.missing_values


def _hold_floats(
    names: list[str], sample: list[pa.ChunkedArray], decimal: str | None, options: Options
) -> list[bool]:
    """Which columns Arrow may convert. Integers stay text, as a 007 may come further down."""
    # Arrow would miss a marker such as -999 when it is padded with spaces.
    if decimal is None or any(map(str.isdigit, "".join(options.missing_values))):
        return [False] * len(names)
    # All columns go in one array, because each call to Arrow compiles its pattern anew.
    joined = pa.chunked_array([chunk for column in sample for chunk in column.chunks], pa.string())
    cells = Cells.from_text("", joined, int).without(_number_markers(options))
    codes = cells.codes.reshape(len(names), -1)
    plain = np.append(cells.matching(rf"[-+]?\d*[{decimal}]?\d*([eE][-+]?\d+)?"), True)
    fractional = np.append(cells.matching(rf".*\d[{decimal}]\d.*"), False)
    is_free = [options.types.get(name, "number") == "number" for name in names]
    return (plain[codes].all(axis=1) & fractional[codes].any(axis=1) & is_free).tolist()


def _parse_with_arrow(
    path: Path,
    options: Options,
    delimiter: str,
    first_line: int,
    floats: list[bool],
    decimal: str | None,
) -> list[pa.ChunkedArray] | None:
    """The columns, or None where the file needs the csv module."""
    if delimiter == " " or not delimiter.isascii():
        return None
    names = [str(i) for i in range(len(floats))]
    reading = pyarrow.csv.ReadOptions(
        column_names=names,
        skip_rows=first_line - 1,
        encoding=encoding_of(path, options.encoding),
        block_size=min(max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(names)), 1 << 30),
    )
    # The first attempt bets on a clean file: no words among its floats, no line breaks in cells.
    for clean in (True, False):
        parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=not clean)
        converting = pyarrow.csv.ConvertOptions(
            column_types={
                name: pa.float64() if clean and is_float else pa.string()
                for name, is_float in zip(names, floats, strict=True)
            },
            null_values=_number_markers(options),
            decimal_point=decimal or ".",
        )
        with suppress(pa.ArrowInvalid, UnicodeError):
            columns = pyarrow.csv.read_csv(path, reading, parsing, converting).columns
            if _misread_quotes(columns):
                return None
            blank = _blank_rows(columns)
            if blank is None:
                return columns
            # Among floats, a row of `?` can no longer be told from a blank one.
            if not (clean and any(floats)):
                return [column.filter(pc.invert(blank)) for column in columns]
    return None


def _misread_quotes(columns: list[pa.ChunkedArray]) -> bool:
    """Arrow ignores a quote after a space, and lets an unclosed one swallow the last rows."""
    last_cell = str(columns[-1][-1].as_py())
    text = (column for column in columns if pa.types.is_string(column.type))
    padded = (pc.any(pc.starts_with(column, ' "')).as_py() for column in text)
    return "\n" in last_cell or "\r" in last_cell or any(padded)


def _blank_rows(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray | None:
    masks = []
    for column in columns:
        is_text = pa.types.is_string(column.type)
        masks.append(pc.equal(pc.utf8_trim_whitespace(column), "") if is_text else column.is_null())
        if not pc.any(masks[-1]).as_py():
            return None
    blank = reduce(pc.and_, masks)
    return blank if pc.any(blank).as_py() else None


def _gather(rows: Iterable[Row], names: list[str]) -> list[pa.ChunkedArray]:
    width = len(names)
    named = max((i + 1 for i, name in enumerate(names) if name), default=0)

    def fitted(row: Row) -> list[str]:
        if len(row.cells) < named or any(map(str.strip, row.cells[width:])):
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells where the table has {width}, "
                f"starting {row.cells[0][:30]!r}. Correct the line, or set delimiter "
                "(--delimiter) or skip_rows (--skip-rows) if the table was misjudged"
            )
        return row.cells[:width] + [""] * (width - len(row.cells))

    return to_columns(map(fitted, rows), width)
