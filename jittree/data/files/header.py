"""Finding the column names among the first rows of a grid of cells."""

import re
import unicodedata
from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

from jittree.data.files.cells import MISSING, MISSING_UNLESS_TEXT
from jittree.data.files.numbers import NUMBER
from jittree.data.files.options import Options

HEAD_ROWS = 200  # how many rows a reader judges the layout from


class Row(NamedTuple):
    line: int  # counted from 1
    cells: list[str]


class Header(NamedTuple):
    names: list[str]  # empty where the file gives none
    rows_before_data: int


def find_header(head: list[Row], options: Options) -> Header:
    """`head` holds the first rows that are not blank."""
    if not head:
        raise ValueError("the file is empty" + (" below skip_rows" if options.skip_rows else ""))
    if options.header is False:
        return Header([f"column_{i + 1}" for i in range(len(head[0].cells))], 0)
    rows = [[cell.strip() for cell in row.cells] for row in head]
    start = _count_title_rows(rows) if options.skip_rows is None else 0
    names, body = [unicodedata.normalize("NFC", name) for name in rows[start]], rows[start + 1 :]
    line = head[start].line
    if not body:
        raise ValueError(f"there are no rows below the header on line {line}")
    if options.header is None and _looks_like_data(names, body):
        raise ValueError(
            f"line {line} looks like data, not column names. Pass header=False (--no-header) if "
            "the file has no names, or header=True (--header) if these are the names"
        )
    advice = f", or pass skip_rows={line} (--skip-rows {line}) if the names are on the next line"
    refuse_repeats(names, f"line {line}", advice)
    return Header(names, start + 1)


def refuse_repeats(names: list[str], place: str, advice: str = "") -> None:
    for name, count in Counter(names).items():
        if name and count > 1:
            raise ValueError(f"{place}: the column name {name!r} is repeated. Rename one{advice}")


def _count_title_rows(rows: list[list[str]]) -> int:
    """Titles and export details fill at most half of the columns, and never the last one."""
    used = {i for row in rows for i, cell in enumerate(row) if cell}
    typical = sorted(sum(map(bool, row)) for row in rows)[len(rows) // 2]
    for count, row in enumerate(rows):
        filled = sum(map(bool, row))
        if 2 * filled > len(used) or filled >= typical or any(row[max(used) :]):
            return count
    return 0


def _looks_like_data(names: list[str], body: list[list[str]]) -> bool:
    """True if every number column is headed by a number or, without any, every name recurs."""
    is_number = re.compile(NUMBER).fullmatch
    missing = {*MISSING, *MISSING_UNLESS_TEXT}
    columns = list(zip(names, map(set, zip_longest(*body, fillvalue="")), strict=False))
    names_fit = (
        bool(is_number(name))
        for name, cells in columns
        if name not in missing and cells - missing and all(map(is_number, cells - missing))
    )
    first = next(names_fit, None)
    if first is None:
        return all(name in cells for name, cells in columns)
    return first and all(names_fit)
