"""The phrases that the readable exports share."""

from dataclasses import replace
from typing import Any

import numpy as np

from jittree.data.columns import NUMBER
from jittree.data.schema import as_features
from jittree.export.conditions import Condition, conditions_of, format_condition, format_operand
from jittree.export.fitted import (
    confidences_of,
    offset_digits,
    parts_of,
    predictions_of,
    surrogates_of,
)
from jittree.export.regions import Region, labels_in
from jittree.tree import layout

_SHORT_NUMBER = 10  # characters; a threshold this short is shown as it is


def format_label(label: Any) -> str:
    """A label on one line, in quotes if it could be misread."""
    text = str(label)
    is_plain = text and text.isprintable() and text == text.strip() and "," not in text
    return text if is_plain else repr(text)


def format_share(share: float) -> str:
    """A percentage that reads 0% or 100% only if it is."""
    share = round(share, 12)
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}".replace(".0%", "%")


def _count(number: float) -> str:
    return f"{number:,.2f}".rstrip("0").rstrip(".")


class Wording:
    """Describes a model's nodes. Given rows, it rounds thresholds as far as they allow."""

    def __init__(self, model: Any, X: Any = None) -> None:
        self.tree, self.schema = tree, schema = parts_of(model)
        self.predictions, self.confidences = predictions_of(model), confidences_of(tree)
        names = [format_label(schema.name(f)) for f in range(schema.n_features)]
        self.names, self._shown_schema = names, replace(schema, names=names)
        self._table = None if X is None else schema.encode(as_features(X))
        self._values: dict[int, np.ndarray] = {}

    def _rounded(self, condition: Condition) -> Condition:
        """The shortest threshold, from four digits, that no given value lies across."""
        feature, operator, cut = condition
        if self._table is None or len(repr(cut)) <= _SHORT_NUMBER:
            return condition
        if feature not in self._values:
            self._values[feature] = np.unique(self._table.values(feature))
        side: Any = "right" if operator in ("<=", ">") else "left"
        cuts = [float(f"{cut:.{digits}g}") for digits in range(4, 18)]  # the last is exact
        places = self._values[feature].searchsorted(cuts, side)
        is_faithful = (places == places[-1]) & np.isfinite(cuts)
        return condition._replace(operand=cuts[is_faithful.argmax()])

    def condition(self, condition: Condition) -> str:
        if isinstance(condition.operand, tuple):
            condition = condition._replace(operand=tuple(map(format_label, condition.operand)))
        elif self.schema.kind(condition.feature) == NUMBER:
            condition = self._rounded(condition)
        return format_condition(self._shown_schema, condition)

    def region(self, region: Region) -> str:
        feature, name = region.feature, self.names[region.feature]
        if region.labels is not None and not region.labels:
            return f"{name} is missing" if region.has_missing else f"{name} has no possible value"
        conditions = region.bounds
        if region.labels and len(region.labels) < len(self.schema.levels[feature]):
            outside = len(region.labels) > max(3, len(self.schema.levels[feature]) / 2)
            labels = tuple(labels_in(self.schema, region, outside=outside))
            conditions = [Condition(feature, "not in" if outside else "in", labels)]
        text = " and ".join(map(self.condition, conditions)) or f"{name} is known"
        return f"({text} or missing)" if region.has_missing else text

    def branches(self, node: int) -> list[str]:
        """Each branch's condition. The one that takes missing values says so."""
        test = self.tree.nodes[node]
        conditions = conditions_of(self.tree, self.schema, test)
        texts = [self.condition(condition) for condition in conditions]
        if self.tree.missing != "fractional" and conditions[-1].operator != "is missing":
            texts[test["missing_branch"]] += (
                " or undecided" if test["n_surrogates"] else " or missing"
            )
        return texts

    def surrogates(self, node: int) -> list[str]:
        """In order, what each surrogate asks of a row that takes the first branch."""
        tests = surrogates_of(self.tree, node)
        return [self.condition(conditions_of(self.tree, self.schema, test)[0]) for test in tests]

    def surrogate_note(self, node: int) -> str:
        if not (surrogates := self.surrogates(node)):
            return ""
        name = self.names[self.tree.feature[node]]
        return (
            f"if {name} is missing, the first branch takes: {'; failing that, '.join(surrogates)}"
        )

    def prediction(self, value: Any) -> str:
        if not self.tree.is_regression:
            return format_label(value)
        digits = min(5 + offset_digits(self.tree, value), 17)
        return format_operand(float(f"{value:.{digits}g}"))

    def outcome(self, node: int) -> str:
        """A node's prediction and the evidence for it."""
        prediction, count = self.prediction(self.predictions[node]), _count(self.tree.n_rows[node])
        if self.tree.weight[node] == 0:
            return f"{prediction} (no rows; as its parent)"
        share = "" if self.tree.is_regression else f", {format_share(self.confidences[node])}"
        return f"{prediction} ({count} row{'s' * (count != '1')}{share})"

    def notes(self) -> list[str]:
        """What the branches leave unsaid about missing values."""
        tree, notes = self.tree, []
        if tree.missing == "fractional" and tree.node_count > 1:
            notes.append("A missing value takes every branch, in proportion to its weight.")
        if len(tree.surrogates):
            notes.append("A row is undecided if it lacks the tested value and every surrogate's.")
        if (tree.kind == layout.SUBSET).any():
            notes.append("An unseen level, or one that no branch lists, counts as missing.")
        elif np.isin(tree.feature, list(self.schema.levels)).any():
            notes.append("An unseen level counts as missing.")
        return notes
