"""Criteria written in plain Python."""

import math
import pickle

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

from jittree import C45Classifier, CARTClassifier, TreeClassifier, score_splits
from jittree.criteria import Tsallis, impurity, split_score
from jittree.criteria.tracing import trace
from tests import formulas
from tests.oracle import STRATEGIES, check_tree, random_table


@impurity(concave=True)
def loop_gini(counts):
    total = squares = 0.0
    for count in counts:
        total += count
        squares += count * count
    return 1 - squares / (total * total)


@impurity
def numpy_tsallis(counts, q=1.5, offset=0.0):
    p = counts[counts > 0] / counts.sum()
    return (1 - (p**q).sum()) / (q - 1) + offset


@split_score
def purest_branch(table, scale=100.0):
    """Neither convex nor an impurity's fall."""
    return scale * max([row.max() / (row.sum() + 1) for row in table])


@split_score(convex=True, binary_only=True)
def last_class_gap(table):
    left, right = table[0].sum(), table[1].sum()
    return abs(table[0, -1] * right - table[1, -1] * left) / (left + right) ** 2


# As in a notebook: no source file, and no module to import the function from.
_cell = {"__name__": "__main__", "impurity": impurity, "np": np}
exec(
    "SHIFT = 1\n"
    "@impurity\n"
    "def from_cell(counts, q=2.0):\n"
    "    counts /= counts.sum()\n"
    "    return (SHIFT - np.sum(counts**q)) / (q - 1)\n",
    _cell,
)
from_cell = _cell["from_cell"]


def numeric_table(seed, n_classes, n_rows=48):
    """Ordering levels and trying all subsets can put the same subset on different sides."""
    X, y, _ = random_table(seed, n_classes, n_rows)
    return X.select_dtypes("number"), y


def fingerprint(criterion, X, y, kind=TreeClassifier):
    return kind(criterion=criterion).fit(X, y).tree_.fingerprint()


@pytest.mark.parametrize(("shape", "missing"), STRATEGIES)
@pytest.mark.parametrize(
    ("criterion", "naive"),
    [
        (loop_gini, "gini"),
        (numpy_tsallis(q=3, offset=-1), formulas.tsallis(3)),
        (purest_branch, purest_branch.function),
    ],
    ids=["loop", "numpy", "table"],
)
def test_best_split_at_every_node(criterion, naive, shape, missing):
    for seed, n_classes, weights in [(0, 2, None), (1, 3, "real"), (2, 10, "whole")]:
        X, y, w = random_table(seed, n_classes, weights=weights)
        params = {"categorical_split": shape, "missing": missing, "max_depth": 3}
        model = TreeClassifier(criterion=criterion, **params).fit(X, y, w)
        check_tree(model, X, y, w, criterion=naive)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_same_tree_as_a_built_in_on_every_path(search_path, n_classes):
    X, y = numeric_table(3, n_classes, n_rows=200)
    assert fingerprint(loop_gini, X, y) == fingerprint("gini", X, y)
    assert fingerprint(numpy_tsallis, X, y) == fingerprint("tsallis", X, y)


def test_convex_score_on_every_path(search_path):
    X, y, _ = random_table(4, 2)
    model = TreeClassifier(criterion=last_class_gap, max_depth=3).fit(X, y)
    check_tree(model, X, y, criterion=last_class_gap.function)


@pytest.mark.parametrize("kind", [C45Classifier, CARTClassifier])
def test_presets_take_a_users_criterion(kind):
    X, y = numeric_table(1, 3, n_rows=200)
    assert fingerprint(loop_gini, X, y, kind) == fingerprint("gini", X, y, kind)


def test_score_table_and_impurities():
    X, y, _ = random_table(1, 3)
    tables = [score_splits(X, y, criterion)["score"] for criterion in (loop_gini, "gini")]
    np.testing.assert_allclose(*tables)
    counts = np.array([[1.0, 1, 2], [0, 3, 0]])
    assert loop_gini.impurities(counts) == pytest.approx([0.625, 0])


def test_classes_keep_their_positions(search_path):
    X, y, _ = random_table(5, 4, n_rows=100, holes=False)
    tree = TreeClassifier(criterion=last_class_gap).fit(X, y).tree_
    splits = np.flatnonzero(~tree.is_leaf)
    assert (tree.stats[splits, -1] == 0).any()
    expected = [last_class_gap.function(tree.stats[tree.children(node)]) for node in splits]
    assert tree.score[splits] == pytest.approx(expected)


def test_binary_only_refuses_multiway_splits():
    with pytest.raises(ValueError, match=r"last_class_gap\(\) compares two branches"):
        TreeClassifier(criterion=last_class_gap, categorical_split="multiway").fit([[0]], [0])


def test_a_function_with_no_source_may_overwrite_its_argument():
    X, y = numeric_table(0, 3)
    assert fingerprint(from_cell, X, y) == fingerprint("gini", X, y)


def test_copies_have_their_own_parameters_and_share_the_compiled_code():
    model = TreeClassifier(criterion=numpy_tsallis(q=3))
    twin = clone(model).set_params(criterion__q=4)
    assert [c.get_params()["q"] for c in (numpy_tsallis, model.criterion)] == [1.5, 3]
    assert repr(twin.criterion) == "numpy_tsallis(q=4, offset=0.0)"
    assert twin.criterion.scorer(2) is numpy_tsallis.scorer(2)


def test_nested_grid_search():
    X, y = numeric_table(0, 3, n_rows=150)
    ours, built_in = (
        GridSearchCV(TreeClassifier(criterion=criterion), {"criterion__q": [0.5, 2, 6]}, cv=3)
        .fit(X, y)
        .cv_results_["mean_test_score"]
        for criterion in (numpy_tsallis, Tsallis())
    )
    assert ours.tolist() == built_in.tolist()
    assert len(set(ours)) > 1


@pytest.mark.parametrize("criterion", [numpy_tsallis(q=3), from_cell(q=3)], ids=repr)
def test_pickle(criterion):
    X, y = numeric_table(0, 3)
    model = TreeClassifier(criterion=criterion).fit(X, y)
    loaded = pickle.loads(pickle.dumps(model))
    assert (loaded.predict(X) == model.predict(X)).all()
    assert loaded.fit(X, y).tree_.fingerprint() == fingerprint(Tsallis(3), X, y)


def test_joblib_workers():
    X, y = numeric_table(0, 3)
    expected = cross_val_score(TreeClassifier(criterion=Tsallis(3)), X, y, cv=2)
    with joblib.parallel_config("loky", n_jobs=2):
        scores = cross_val_score(TreeClassifier(criterion=from_cell(q=3)), X, y, cv=2)
    assert scores.tolist() == expected.tolist()


def test_bad_parameters():
    @impurity
    def needs_q(counts, q):
        return q

    with pytest.raises(ValueError, match="has no parameter 'alpha'"):
        numpy_tsallis(alpha=2)
    for criterion in (needs_q, needs_q(q="two"), needs_q(q=np.nan)):
        with pytest.raises(ValueError, match="parameter q of criterion needs_q must be a number"):
            fingerprint(criterion, [[0], [1]], [0, 1])


@pytest.mark.parametrize("function", [lambda: 0.0, max, True])
def test_only_a_function_of_the_weights_can_be_decorated(function):
    with pytest.raises(ValueError, match="must be a Python function of the class weights"):
        impurity(function)


def calls_python(counts):
    return formulas.gini(counts)


def returns_an_array(counts):
    return counts / counts.sum()


@pytest.mark.parametrize("function", [calls_python, returns_an_array])
def test_cannot_compile(function):
    with pytest.raises(ValueError, match=rf"criterion {function.__name__} cannot be compiled: \w"):
        fingerprint(impurity(function), [[0], [1]], [0, 1])


@impurity
def careless_entropy(counts):
    p = counts / counts.sum()
    return -(p * np.log2(p)).sum()


@split_score
def fussy(table, fault=0):
    """Fails only in small nodes, which workers grow."""
    if table.sum() < 6:
        if fault == 0:
            raise ArithmeticError("too few")
        return table[0, 99] if fault == 1 else np.inf if fault == 2 else -np.inf
    return table[0].sum() * table[1].sum()


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        (careless_entropy, r"careless_entropy\(\) returned nan for the class weights \[.*0\.0"),
        (fussy, r"fussy\(fault=0\) raised ArithmeticError\('too few'\) for the class weights \[\["),
        (fussy(fault=1), r"fussy\(fault=1\) raised IndexError"),
        (fussy(fault=2), r"fussy\(fault=2\) returned inf"),
    ],
    ids=["nan", "raises", "index", "inf"],
)
@pytest.mark.parametrize("kind", [TreeClassifier, CARTClassifier])
def test_failures_are_explained(search_path, kind, criterion, message):
    X, y, _ = random_table(0, 3, n_rows=200)
    with pytest.raises(ValueError, match=message):
        kind(criterion=criterion, n_jobs=2).fit(X, y)


def test_minus_infinity_refuses_a_split():
    X, y, _ = random_table(0, 3, n_rows=200)
    tree = TreeClassifier(criterion=fussy(fault=3)).fit(X, y).tree_
    assert tree.weight[~tree.is_leaf].min() == 6


def _masked_entropy(counts):
    p = counts[counts > 0] / counts.sum()
    return -(p * np.log2(p)).sum()


def _looped_renyi(counts, alpha=3.0):
    total = 0.0
    for count in counts:
        if count:
            total += math.pow(float(count) / counts.sum(), float(alpha))
    return math.log(total) / (1 - alpha)


def _clipped_error(counts):
    return min(1 - counts.max() / np.sum(counts), 0.4) + abs(counts[0] - counts[1]) ** 0.5


@pytest.mark.parametrize("function", [_masked_entropy, _looped_renyi, _clipped_error])
def test_a_traced_formula_computes_what_the_function_does(function):
    settings = list(function.__defaults__ or ())
    formula = trace(function, (4,), len(settings))
    for counts in np.random.default_rng(0).integers(0, 4, (200, 4)).astype(float):
        if counts.any():
            assert formula(counts / 2, 2.0, settings) == pytest.approx(function(counts), abs=1e-12)


def test_a_function_that_is_not_arithmetic_is_called_for_each_candidate():
    @split_score
    def coin(table):
        return np.random.random()  # noqa: NPY002 - the form that Numba supports

    x = np.arange(400.0)[:, None]
    tree = TreeClassifier(criterion=coin, max_depth=4).fit(x, np.arange(400) % 2).tree_
    assert len(set(tree.score[~tree.is_leaf])) > 3
