"""What every export reads from a model."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from jittree._named import require_limit
from jittree.data.schema import Schema
from jittree.tree import Tree, layout


def check_model(model: Any) -> None:
    check_is_fitted(model)
    if not hasattr(model, "schema_"):
        raise TypeError(f"Expected a jittree model, not {type(model).__name__}.")


def parts_of(model: Any) -> tuple[Tree, Schema]:
    check_model(model)
    return model.tree_, model.schema_


def predictions_of(model: Any) -> np.ndarray:
    """What each node would predict as a leaf."""
    tree = model.tree_
    return tree.value[:, 0] if tree.is_regression else model.classes_[tree.label]


def confidences_of(tree: Tree) -> np.ndarray:
    """The probability of each node's predicted class; NaN in regression."""
    if tree.is_regression:
        return np.full(tree.node_count, np.nan)
    return tree.value[np.arange(tree.node_count), tree.label]


def surrogates_of(tree: Tree, node: int) -> np.ndarray:
    test = tree.nodes[node]
    return tree.surrogates[test["first_surrogate"] :][: test["n_surrogates"]]


def leaves_under(tree: Tree) -> np.ndarray:
    leaves, parents = tree.is_leaf.astype(int).tolist(), tree.parent.tolist()
    for node in range(tree.node_count - 1, 0, -1):
        leaves[parents[node]] += leaves[node]
    return np.array(leaves)


def offset_digits(tree: Tree, value: float) -> int:
    """The leading digits of a predicted value that say nothing, since all targets share them."""
    spread = math.sqrt(tree.stats[0, layout.SQUARED_ERROR])
    return int(math.log10(abs(value)) - math.log10(spread)) if abs(value) > spread > 0 else 0


def depth_first(tree: Tree, max_depth: int | None = None) -> Iterator[tuple[int, bool]]:
    """The nodes in reading order, each with whether its children follow."""
    require_limit("max_depth", max_depth, 0)
    pending = [0]
    while pending:
        node = pending.pop()
        is_open = not tree.is_leaf[node] and tree.depth[node] != max_depth
        yield node, is_open
        if is_open:
            pending.extend(reversed(tree.children(node)))


def require_one_leaf_per_row(tree: Tree, what: str, otherwise: str) -> None:
    if tree.missing == "fractional" and tree.node_count > 1:
        raise ValueError(
            f"{what} cannot reproduce this model, which blends several leaves where a value is "
            "missing (missing='fractional'). Pass complete_rows_only=True (--complete-rows-only) "
            f"for a form in which such rows {otherwise}, or fit with missing='learned'."
        )
