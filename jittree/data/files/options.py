"""What the user may say about a file, and how messages point at it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

ColumnType = Literal["number", "text", "datetime", "boolean"]


@dataclass(frozen=True)
class Options:
    """The keywords of `read_table`, checked. None leaves the choice to the reader."""

    path: Path
    encoding: str
    delimiter: str | None
    decimal: str | None
    header: bool | None
    skip_rows: int | None
    missing_values: tuple[str, ...]
    date_format: str | None
    first_year: int | None
    types: Mapping[str, ColumnType]
    sheet: str | None
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(f"delimiter must be one character, not {self.delimiter!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if not isinstance(self.header, bool | None):
            raise ValueError(f"header must be True, False or None, not {self.header!r}")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise ValueError(f"skip_rows must be 0 or more, not {self.skip_rows}")
        if self.date_format is not None and "%" not in self.date_format:
            raise ValueError(f"date_format must be like '%d/%m/%Y', not {self.date_format!r}")
        if self.first_year is not None and self.first_year not in range(1000, 9900):
            raise ValueError(f"first_year must be a year such as 1950, not {self.first_year!r}")
        for name, kind in self.types.items():
            if kind not in get_args(ColumnType):
                known = ", ".join(get_args(ColumnType))
                raise ValueError(f"the type of column {name!r} must be one of {known}: {kind!r}")

    def wants(self, name: str) -> bool:
        return self.columns is None or name in self.columns

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.path}: {message}", stacklevel=2)


def setting(keyword: str, value: object) -> str:
    """An option as both Python and the command line spell it."""
    return f"{keyword}={value!r} (--{keyword.replace('_', '-')} {value!r})"


def type_setting(name: str, kind: ColumnType) -> str:
    return f"types={ {name: kind}!r} (--column-type {f'{name}={kind}'!r})"
