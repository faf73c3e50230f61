"""Flags and values that several commands take."""

import argparse
import ast
from typing import Any

ALGORITHMS = {
    "id3": {"classification": "ID3Classifier"},
    "c45": {"classification": "C45Classifier"},
    "cart": {"classification": "CARTClassifier", "regression": "CARTRegressor"},
}


def add_target_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", metavar="COLUMN", help="column to predict (default: the last)")
    parser.add_argument(
        "--task", choices=["classification", "regression"], help="default: inferred from the target"
    )
    add_column_list(parser, "--ignore", "leave out")


def add_column_list(parser: argparse.ArgumentParser, flag: str, effect: str) -> None:
    text = f"a column to {effect}; may be repeated"
    parser.add_argument(flag, action="append", default=[], metavar="COLUMN", help=text)


def presets(algorithm: str, tasks: list[str]) -> list[str]:
    """The names of the algorithm's estimators for these tasks."""
    names = [preset for task, preset in ALGORITHMS[algorithm].items() if task in tasks]
    if not names:
        raise ValueError(f"{algorithm} cannot do {tasks[0]}")
    return names


def literal(word: str) -> Any:
    """A number, none, true or false as Python's value, and any other word as it is."""
    try:
        return ast.literal_eval(word.capitalize())
    except (ValueError, SyntaxError):
        return word


def count(word: str) -> int:
    if not word.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, 0 or more; got {word!r}")
    return int(word)
