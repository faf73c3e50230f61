"""The flags that say how to read a table, shared by every command that takes a file."""

import argparse
from typing import Any

_DELIMITER_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading files").add_argument
    add("--encoding", default="utf-8", metavar="NAME", help="such as gbk (default: utf-8)")
    add("--delimiter", metavar="CHAR", help="one character, 'tab' or 'space' (default: detected)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',' (default: detected)")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the table starts with column names (default: yes, except in .data files)",
    )
    add("--skip-rows", type=int, metavar="N", help="lines above the table (default: detected)")
    add(
        "--missing-value",
        action="append",
        metavar="TEXT",
        help="a spelling of missing, besides an empty cell and ?; may be repeated",
    )
    add("--sheet", metavar="NAME", help="the sheet of an xlsx file (default: the first table)")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--first-year", type=int, metavar="YEAR", help="the earliest that a two-digit year can be")
    add(
        "--column-type",
        action="append",
        type=_column_type,
        metavar="COLUMN=TYPE",
        help="read a column as number, text, datetime or boolean; may be repeated",
    )


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `read_table` that the parsed flags stand for."""
    return {
        "encoding": args.encoding,
        "delimiter": _DELIMITER_NAMES.get(args.delimiter, args.delimiter),
        "decimal": args.decimal,
        "header": args.header,
        "skip_rows": args.skip_rows,
        "missing_values": tuple(args.missing_value or ()),
        "date_format": args.date_format,
        "first_year": args.first_year,
        "sheet": args.sheet,
        "types": dict(args.column_type or ()),
    }


def _column_type(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"expected COLUMN=TYPE, such as zip=text, not {text!r}")
    return name, kind
