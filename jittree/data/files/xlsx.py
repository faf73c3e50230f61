"""Excel workbooks. Numbers and dates keep their stored values; text is typed as in a CSV file."""

import io
import re
from contextlib import closing
from datetime import datetime
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from jittree.data.files.cells import MISSING, Cells
from jittree.data.files.grid import Grid
from jittree.data.files.header import HEAD_ROWS, Row, find_header
from jittree.data.files.numbers import shown_decimal
from jittree.data.files.options import Options, setting

_MOST_ROWS = 1 << 20  # Excel's limit; a damaged file can claim any number
_ZERO_PADDED = re.compile("00+")

Sheet = dict[int, list[Any]]  # from a row's number to its values, without blank rows


def read_xlsx(path: Path, options: Options) -> Grid:
    sheet = _read_sheet(path, options)
    width = max(map(len, sheet.values()), default=0)
    head = [
        Row(line, [*map(_text, values), *[""] * (width - len(values))])
        for line, values in islice(sheet.items(), HEAD_ROWS)
    ]
    names, start = find_header(head, options)
    lines = list(sheet)[start:]
    columns = [_column(values[1:]) for values in zip_longest(names, *map(sheet.__getitem__, lines))]
    for name, column in zip(names, columns, strict=True):
        if name and column.null_count == len(column):
            options.warn(f"column {name!r} is empty. If it has formulas, save the file in Excel")
    sample = (
        Cells.from_text(name, column[:HEAD_ROWS], lines.__getitem__).without(MISSING)
        for name, column in zip(names, columns, strict=True)
        if pa.types.is_string(column.type)
    )
    return Grid(names, columns, lines.__getitem__, shown_decimal(sample))


def refuse_workbook(path: Path, options: Options) -> Grid:
    raise ValueError("this kind of workbook is not supported. Save it as .xlsx or .csv")


def _read_sheet(path: Path, options: Options) -> Sheet:
    import openpyxl  # slow to import, and no other format needs it

    content = io.BytesIO(pa.input_stream(path).read())
    try:
        with closing(openpyxl.load_workbook(content, read_only=True, data_only=True)) as book:
            pages = {page.title: page for page in book.worksheets}
            for page in pages.values():
                page.reset_dimensions()  # some programs state them wrongly
            widths = {title: _visible_width(page) for title, page in pages.items()}
            # A sheet of a single column is more often notes than the table.
            filled = sorted(filter(widths.get, widths), key=lambda title: widths[title] == 1)
            chosen = options.sheet or next(iter(filled), None)
            sheet = _values(pages[chosen], options.skip_rows or 0) if chosen in pages else {}
    # openpyxl passes on whatever its zip, XML and schema layers raise.
    except Exception as error:
        raise ValueError(f"the file is damaged, or not an xlsx workbook ({error})") from None
    if options.sheet and options.sheet not in pages:
        raise ValueError(f"there is no sheet {options.sheet!r}, only {list(pages)}")
    if not options.sheet and len(filled) > 1:
        options.warn(
            f"of the sheets {filled}, {chosen!r} is read. For another, pass "
            f"{setting('sheet', filled[1])}"
        )
    return sheet


def _visible_width(page: Any) -> int:
    if page.sheet_state != "visible":
        return 0
    widths = (len(row) - row.count(None) for row in islice(page.values, _MOST_ROWS))
    return max(islice(filter(None, widths), HEAD_ROWS), default=0)


def _values(page: Any, skip_rows: int) -> Sheet:
    rows = enumerate(islice(page.rows, skip_rows, _MOST_ROWS), skip_rows + 1)
    values = ((line, [*map(_value, row)]) for line, row in rows)
    return {line: row for line, row in values if any(cell is not None for cell in row)}


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return value if value.strip() else None
    # The format 000 is how a spreadsheet keeps the zeros of the code 007.
    if type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _column(values: tuple[Any, ...]) -> pa.ChunkedArray:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {datetime}:
        return pa.chunked_array([pa.array(values)])
    if kinds in ({float}, {int, float}):
        return pa.chunked_array([pa.array([v if v is None else float(v) for v in values])])
    return pa.chunked_array([[v if v is None else str(v) for v in values]], pa.string())
