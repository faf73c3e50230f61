"""Checks a tree that came from outside. Kernels trust every index in it."""

from typing import Any

import numpy as np

from jittree.data.schema import Schema
from jittree.tree import layout
from jittree.tree.arrays import Tree


def _require(holds: Any, what: str) -> None:
    if not np.all(holds):
        raise ValueError(f"its {what} are inconsistent")


def _check_ranges(starts: np.ndarray, lengths: np.ndarray, size: int, what: str) -> None:
    _require((starts >= 0) & (lengths >= 0) & (starts.astype(np.int64) + lengths <= size), what)
    _require(lengths.sum(dtype=np.int64) <= size, what)  # shared ranges would not fit when copied


def _check_structure(tree: Tree) -> None:
    n_children, splits = tree.n_children.astype(np.int64), np.flatnonzero(tree.n_children)
    _require(tree.node_count > 0 and n_children.sum() == tree.node_count - 1, "children")
    expected = np.where(n_children != 0, 1 + n_children.cumsum() - n_children, 0)
    _require((n_children >= 0) & (tree.first_child == expected), "children")
    _require(tree.first_child[splits] > splits, "children")
    _require((tree.kind == layout.LEAF) == tree.is_leaf, "tests")
    _require(tree.feature[tree.is_leaf] == -1, "features")
    _require((tree.missing_branch >= 0) & (tree.missing_branch < n_children.clip(1)), "branches")
    nodes = tree.nodes
    _check_ranges(
        nodes["first_surrogate"], nodes["n_surrogates"], len(tree.surrogates), "surrogates"
    )


def _level_counts(tests: np.ndarray, schema: Schema) -> np.ndarray:
    """The number of levels that kernels see in each test's feature, or 0 if it is numeric."""
    features, places = np.unique(tests["feature"], return_inverse=True)
    counts = [max(len(schema.levels[f]), 1) if f in schema.levels else 0 for f in features.tolist()]
    return np.array(counts, np.int64)[places]


def _check_tests(tests: np.ndarray, kinds: list[int], schema: Schema, routes: np.ndarray) -> None:
    kind, threshold = tests["kind"], tests["threshold"]
    _require(np.isin(kind, kinds) & (threshold > -np.inf), "tests")
    _require((tests["feature"] >= 0) & (tests["feature"] < schema.n_features), "features")
    own_levels = _level_counts(tests, schema)
    is_cut = np.isin(kind, (layout.AT_MOST, layout.ABOVE))
    _require((is_cut == (own_levels == 0)) | (is_cut & (threshold == np.inf)), "tests")
    times = threshold[np.isin(tests["feature"], list(schema.times))]
    _require((abs(times) < 2**63) | (times == np.inf), "times")
    _require((kind != layout.ONE_LEVEL) | ((threshold >= 0) & (threshold < own_levels)), "levels")
    _require((kind == layout.SUBSET) == (tests["n_routes"] > 0), "routes")
    lengths = tests["n_routes"]
    ranks = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
    levels = routes["level"][tests["first_route"].repeat(lengths) + ranks]
    _require(levels < own_levels.repeat(lengths), "levels")
    _require((np.diff(levels) > 0) | (ranks[1:] == 0), "routes")  # they are searched by halves


def _check_numbers(tree: Tree, width: int) -> None:
    _require(
        tree.stats.shape == (tree.node_count, 2 if tree.is_regression else width), "statistics"
    )
    for values in (tree.stats, tree.weight, tree.n_rows, tree.impurity, tree.score):
        _require(np.isfinite(values), "statistics")
    _require(
        (tree.weight >= 0) & ((tree.weight > 0) | tree.is_leaf) & (tree.weight[0] > 0), "weights"
    )
    if tree.is_regression:
        _require(tree.stats[:, layout.SQUARED_ERROR] >= 0, "statistics")
    else:
        _require(tree.stats >= 0, "class weights")
        _require(np.isclose(np.einsum("nk->n", tree.stats), tree.weight, atol=0), "class weights")
    shapes = {
        "estimates": (tree.node_count, width),
        "costs": (width, width),
        "class_ranks": (width,),
    }
    for name, shape in shapes.items():
        values = getattr(tree, name)
        _require(values is None or (values.shape == shape and np.isfinite(values).all()), name)


def check_tree(tree: Tree, schema: Schema, n_classes: int) -> None:
    _require(tree.missing in ("learned", "fractional", "surrogate"), "settings")
    _check_structure(tree)
    all_tests = [
        np.concatenate([tree.nodes[name], tree.surrogates[name]])
        for name in ("first_route", "n_routes")
    ]
    _check_ranges(all_tests[0], all_tests[1], len(tree.routes), "routes")
    _require(np.isin(tree.routes["branch"], (0, 1)) & (tree.routes["level"] >= 0), "routes")
    splits, shared = tree.nodes[~tree.is_leaf], [layout.AT_MOST, layout.SUBSET]
    _check_tests(splits, [*shared, layout.ONE_LEVEL, layout.EACH_LEVEL], schema, tree.routes)
    _check_tests(tree.surrogates, [*shared, layout.ABOVE], schema, tree.routes)
    is_multiway = splits["kind"] == layout.EACH_LEVEL
    spare = splits["n_children"] - np.where(is_multiway, _level_counts(splits, schema), 2)
    _require((spare == 0) | ((spare == 1) & is_multiway), "branches")
    _require(splits["n_children"] >= 2, "branches")
    # Each surrogate belongs to one node, so that copying the tree cannot overrun.
    counts = tree.nodes["n_surrogates"]
    _require(
        (counts == 0) | (tree.nodes["first_surrogate"] == counts.cumsum() - counts), "surrogates"
    )
    _check_numbers(tree, n_classes or 1)
