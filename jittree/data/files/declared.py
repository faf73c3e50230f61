"""Formats that declare their columns ahead of the rows: ARFF, KEEL and C4.5."""

import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from jittree.data.files.cells import MISSING, Cells
from jittree.data.files.grid import Grid, to_columns
from jittree.data.files.header import Row, refuse_repeats
from jittree.data.files.options import ColumnType, Options


class Attribute(NamedTuple):
    name: str
    kind: ColumnType
    levels: tuple[str, ...] = ()  # empty where any value is allowed
    date_format: str | None = None


def declared_grid(
    attributes: list[Attribute], rows: Iterable[Row], wanted: list[str], options: Options
) -> Grid:
    """`wanted` names the columns to keep, in order."""
    names = [attribute.name for attribute in attributes]
    for listed in (names, wanted):
        refuse_repeats([*map(_tidy, listed)], "the declarations")
    if unknown := sorted(set(wanted) - set(names)):
        raise ValueError(f"the attribute {unknown[0]!r} is not declared")
    lines = array("q")

    def checked() -> Iterator[list[str]]:
        for line, cells in rows:
            if len(cells) != len(attributes):
                raise ValueError(
                    f"line {line} has {len(cells)} values for {len(attributes)} attributes"
                )
            lines.append(line)
            yield cells

    columns = dict(zip(names, to_columns(checked(), len(names)), strict=True))
    if not lines:
        raise ValueError("the file has no rows")
    for name, _, levels, _ in attributes:
        # With a type of the user's own, the declaration no longer applies.
        if levels and name not in options.types and options.wants(_tidy(name)):
            cells = Cells.from_text(name, columns[name], lines.__getitem__)
            _refuse_undeclared(cells, levels, options)
    return Grid(
        [_tidy(name) for name in wanted],
        [columns[name] for name in wanted],
        lines.__getitem__,
        types={_tidy(a.name): a.kind for a in attributes},
        date_formats={_tidy(a.name): a.date_format for a in attributes if a.date_format},
    )


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _refuse_undeclared(cells: Cells, levels: tuple[str, ...], options: Options) -> None:
    strays = cells.without((*map(_tidy, levels), *MISSING, *options.missing_values))
    if len(strays.spellings):
        place, value = strays.first(np.ones(len(strays.spellings), bool))
        raise ValueError(
            f"{place}: {value!r} is not among the declared values. Declare it, or count it as "
            f"missing with missing_values={[value]!r} (--missing-value={value!r})"
        )
