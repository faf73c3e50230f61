"""The textbook's table: each feature's best split at a node, and the figures behind its score."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jittree.criteria.measures import Contingency
from jittree.data.schema import Schema
from jittree.estimators.training import Training
from jittree.export.conditions import conditions_of, format_condition
from jittree.tree import Tree, layout, routing

_CLASS_FIGURES = ("gain", "split_information", "gain_ratio", "conditional_entropy", "gini_index")


def shares_at(tree: Tree, node: int, training: Training) -> np.ndarray:
    """How much of each training row reaches the node."""
    is_below = np.zeros(tree.node_count)
    level = np.array([node])
    while len(level):
        is_below[level] = 1
        level = np.array([child for n in level for child in tree.children(n)], np.intp)
    marked, sample = replace(tree, estimates=is_below[:, None]), training.sample
    return routing.estimate(marked, sample.table, training.team, sample.rows)[:, 0]


def _one_feature(schema: Schema, feature: int) -> Schema:
    levels = {0: schema.levels[feature]} if feature in schema.levels else {}
    times = {0: schema.times[feature]} if feature in schema.times else {}
    return Schema(1, [schema.name(feature)], levels, times)


def _describe(stump: Tree, schema: Schema) -> Iterator[tuple[str, Any]]:
    root, conditions = stump.nodes[0], conditions_of(stump, schema, stump.nodes[0])
    if root["kind"] == layout.EACH_LEVEL:
        yield "test", f"{schema.name(0)} = each value"
    else:
        goes_along = (
            root["saw_missing"] and stump.missing == "learned" and root["missing_branch"] == 0
        )
        yield (
            "test",
            format_condition(schema, conditions[0]) + (" or missing" if goes_along else ""),
        )
    yield "score", root["score"]
    if isinstance(conditions[0].operand, float):
        yield "threshold", conditions[0].operand
    yield "branches", np.count_nonzero(stump.weight[1:])


class _Node:
    """The rows that reach a node, for the figures of its splits."""

    def __init__(self, training: Training, shares: np.ndarray) -> None:
        self.rows, self.weights = training.sample.rows[shares > 0], shares[shares > 0]
        if training.split_weights is not None:
            self.weights *= training.split_weights[self.rows]
        if training.n_classes:
            self.classes = training.sample.targets[self.rows].astype(np.intp)

    def figures(self, stump: Tree, own: Training) -> Iterator[tuple[str, float]]:
        is_missing = np.isnan(own.sample.table.values(0, self.rows, own.team))
        yield "known_share", 1 - self.weights[is_missing].sum() / self.weights.sum()
        if not stump.is_regression:
            branches = routing.find_leaves(stump, own.sample.table, own.team, self.rows) - 1
            branches[is_missing & (stump.missing != "learned")] = -1
            counted = Contingency(branches, self.classes, self.weights)
            for name in _CLASS_FIGURES:
                yield name, getattr(counted, name)()


def score_table(training: Training, schema: Schema, shares: np.ndarray) -> pd.DataFrame:
    """A feature that has no admissible split gets NaN."""
    if not shares.any():
        raise ValueError("No row of X reaches that node.")
    # Whether the best split is good enough, or better than the others, is not one feature's affair.
    alone = replace(
        training.options,
        above_average_gain=False,
        min_gain=-np.inf,
        min_impurity_decrease=0.0,
        min_impurity_split=0.0,
        max_features=None,
    )
    records, node = [], _Node(training, shares)
    for feature in range(schema.n_features):
        own = training.on_feature(feature, replace(alone, seed=alone.seed + feature))
        stump = own.split_node(shares)
        parts = [_describe(stump, _one_feature(schema, feature)), node.figures(stump, own)]
        records.append({} if stump.is_leaf[0] else dict(item for part in parts for item in part))
    columns = ["test", "score", "threshold", "branches", "known_share"]
    columns += list(_CLASS_FIGURES) if training.n_classes else []
    names = pd.Index([schema.name(f) for f in range(schema.n_features)], name="feature")
    table = pd.DataFrame(records, index=names, columns=columns)
    if training.options.threshold_penalty or training.options.above_average_gain:
        gains, is_eligible = training.weigh_gains(shares)
        table["penalised_gain"] = gains
        if training.options.above_average_gain:
            table["above_average"] = is_eligible
    return table.astype(dict.fromkeys(columns[1:], float) | {"branches": "Int64"})
