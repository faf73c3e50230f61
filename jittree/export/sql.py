"""A tree as one SQL expression."""

import math
from datetime import datetime, timedelta
from typing import Any

import pandas as pd

from jittree.data.schema import Schema
from jittree.export.conditions import Condition, format_operand
from jittree.export.fitted import leaves_under, parts_of, predictions_of, require_one_leaf_per_row
from jittree.export.predicates import Language
from jittree.export.regions import regions_of
from jittree.tree import Tree

# Parsers limit nesting: SQL Server to 10 CASEs, and SQLite to a stack that surrogates also use.
_MAX_NESTING = 7
_MANY_TESTS = 5_000


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}. Rename it and refit.")
    return quote + text.replace(quote, quote * 2) + quote


def _literal(value: Any) -> str:
    if isinstance(value, timedelta):
        raise ValueError(
            "SQL has no portable form for the durations in this model. Convert them to numbers, "
            "as with .dt.total_seconds(), and refit."
        )
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float) and math.isfinite(value):
        # SQLite can misread the last bit of a long number that has no digit to spare.
        return repr(value) if len(repr(value)) < 16 else f"{value:.17g}"
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    if isinstance(value, datetime) and value.tzinfo is not None:
        value = pd.Timestamp(value).tz_convert("UTC")
    return _quoted(str(value), "'")


class _Sql(Language):
    AND, OR = " AND ", " OR "

    def __init__(self, tree: Tree, schema: Schema) -> None:
        super().__init__(tree, schema)
        self.is_large = tree.n_leaves + len(tree.surrogates) > _MANY_TESTS

    def _column(self, feature: int) -> str:
        return _quoted(str(self.schema.name(feature)), '"')

    def _operand(self, feature: int, value: Any) -> str:
        """SQLite compares each bare operand with all before it, which takes quadratic time."""
        if not self.is_large:
            return _literal(value)
        # Quoted text must take its column's type, and a number must keep its own precision.
        unused = "NULL" if isinstance(value, float) else self._column(feature)
        return f"COALESCE({_literal(value)}, {unused})"

    def compare(self, bound: Condition) -> str:
        feature, operator, operand = bound
        column = self._column(feature)
        if isinstance(operand, float) and abs(operand) >= 2**53:
            column = f"CAST({column} AS DOUBLE PRECISION)"  # rounds integers as the model does
        # Stored as text, a bare date sorts before its own midnight.
        if operator in ("<", ">=") and isinstance(operand, datetime) and operand.tzinfo is None:
            operand = format_operand(operand)
        return f"{column} {operator} {self._operand(feature, operand)}"

    def is_missing(self, feature: int) -> str:
        return f"{self._column(feature)} IS NULL"

    def is_known(self, feature: int) -> str:
        return f"{self._column(feature)} IS NOT NULL"

    def is_among(self, feature: int, labels: list[Any]) -> str:
        is_indexed = len(labels) > 2  # SQLite turns a shorter list into comparisons
        items = (_literal(own) if is_indexed else self._operand(feature, own) for own in labels)
        return f"{self._column(feature)} IN ({', '.join(items)})"

    def is_missing_or_outside(self, feature: int, labels: list[Any]) -> str:
        return f"({self.is_missing(feature)} OR NOT {self.is_among(feature, labels)})"


def export_sql(model: Any, *, complete_rows_only: bool = False) -> str:
    """One expression for a SELECT, whose value is the model's prediction.

    With `complete_rows_only`, it is NULL for a row that lacks a value tested on its path.
    """
    tree, schema = parts_of(model)
    if not complete_rows_only:
        require_one_leaf_per_row(tree, "SQL", "give NULL")
    sql = _Sql(tree, schema)
    values = [_literal(value) for value in pd.Series(predictions_of(model)).tolist()]
    if tree.node_count == 1:
        return values[0]
    sizes = leaves_under(tree)

    def when(nesting: int, tests: tuple[str, ...], then: str) -> str:
        return "  " * nesting + (f"WHEN {' AND '.join(tests)} THEN " if tests else "ELSE ") + then

    # The first WHEN that holds wins, so a node's largest child needs neither a test nor a CASE of
    # its own. Each of the others is at most half the size, which keeps `guards` short.
    lines: list[str] = []
    pending: list[Any] = ["END", (0, 1, ()), "CASE"]
    while pending:
        if isinstance(item := pending.pop(), str):
            lines.append(item)
            continue
        node, nesting, guards = item
        if tree.is_leaf[node]:
            lines.append(when(nesting, guards, values[node]))
            continue
        if complete_rows_only:
            regions, unplaced = regions_of(tree, schema, tree.nodes[node])
            tests = [sql.region(region) for region in regions]
            if unplaced is not None:
                lines.append(when(nesting, (*guards, sql.region(unplaced)), "NULL"))
        else:
            tests = sql.branches(node)
        children = tree.children(node)[::-1]
        largest = max(children, key=sizes.__getitem__)
        pending.append((largest, nesting, guards))
        for child, test in zip(children, reversed(tests), strict=True):
            if child == largest:
                continue
            if tree.is_leaf[child] or nesting == _MAX_NESTING:
                pending.append((child, nesting, (*guards, test)))
            else:
                opening = when(nesting, (test,), "CASE")
                pending += ["  " * nesting + "END", (child, nesting + 1, ()), opening]
    return "\n".join(lines)
