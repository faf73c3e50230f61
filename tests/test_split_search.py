"""Every search path finds the best split that a naive enumeration finds."""

import numpy as np
import pandas as pd
import pytest

from jittree import C45Classifier, TreeClassifier, TreeRegressor, criteria
from tests.conftest import SEARCH_PATHS
from tests.formulas import LOSSES
from tests.oracle import STRATEGIES, check_tree, encoded, naive_estimates, random_table

LIMITS = [{}, {"min_samples_leaf": 4}, {}, {"min_weight_fraction_leaf": 0.08}, {}]
PROBLEMS = [
    *((name, 2) for name in criteria.names("classification")),
    *((name, 4) for name in criteria.names("classification")),
    ("gini", 12),
    ("squared_error", 0),
    ("poisson", 0),
]


def tree_for(criterion, **params):
    kind = TreeRegressor if criterion in LOSSES else TreeClassifier
    return kind(criterion=criterion, **params)


def check_on_every_path(take_path, model, X, y, w, **oracle):
    """The oracle checks one tree, and the other paths must give the same."""
    check_tree(model.fit(X, y, w), X, y, w, **oracle)
    checked = model.tree_
    for path in SEARCH_PATHS:
        take_path(path)
        tree = model.fit(X, y, w).tree_
        assert tree.fingerprint() == checked.fingerprint(), path
        np.testing.assert_allclose(tree.stats, checked.stats, atol=1e-12)
        np.testing.assert_allclose(tree.score, checked.score, atol=1e-7)
    take_path("sorted")


@pytest.mark.parametrize(("shape", "missing"), STRATEGIES)
@pytest.mark.parametrize("criterion", [name for name in criteria.names() if name != "random"])
def test_best_split_at_every_node(take_path, criterion, shape, missing):
    if shape == "multiway" and criteria.resolve(criterion).binary_only:
        with pytest.raises(ValueError, match="no meaning with categorical_split='multiway'"):
            tree_for(criterion, categorical_split=shape).fit([[0], [1]], [0, 1])
        return
    first = 6 * STRATEGIES.index((shape, missing))
    for seed in range(first, first + (2 if criterion in ("chi_square", "g_test") else 6)):
        n_classes = 0 if criterion in LOSSES else [2, 4][seed % 2]
        X, y, w = random_table(seed, n_classes, weights=[None, "whole", "real"][seed % 3])
        w = None if w is None else 3 * w  # enough to be read as counts
        model = tree_for(criterion, categorical_split=shape, missing=missing, **LIMITS[seed % 5])
        check_on_every_path(take_path, model, X, y, w)


@pytest.mark.parametrize(("shape", "missing"), STRATEGIES)
def test_predictions_follow_the_tests(shape, missing):
    X, y, _ = random_table(0, 3, n_rows=900)
    model = TreeClassifier(categorical_split=shape, missing=missing).fit(X[:300], y[:300])
    new = X.mask(np.random.default_rng(0).random(X.shape) < 0.15)
    expected = naive_estimates(model.tree_, encoded(model, new))
    assert model.predict_proba(new) == pytest.approx(expected)


@pytest.mark.parametrize("noise", [0.5, 30])
@pytest.mark.parametrize(("criterion", "n_classes"), PROBLEMS)
def test_a_big_table_gives_the_tree_that_sorting_gives(monkeypatch, criterion, n_classes, noise):
    rng = np.random.default_rng(1)
    n = 30_000
    X = np.column_stack(
        [
            rng.normal(size=n),
            rng.standard_cauchy(n),
            rng.integers(0, 40, n),
            np.where(rng.random(n) < 0.8, 0, rng.exponential(size=n)),
            np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n).round(2)),
            np.arange(n),
        ]
    )
    signal = X[:, 0] + np.sin(X[:, 2]) + X[:, 3] + np.isnan(X[:, 4]) + noise * rng.standard_t(3, n)
    y = pd.qcut(signal, n_classes, labels=False) if n_classes else signal.clip(0).round()
    model = tree_for(criterion, max_depth=14)
    binned = model.fit(X, y).tree_
    monkeypatch.setattr("jittree.grow.crossovers.MIN_BINNED_ROWS", n + 1)
    assert model.fit(X, y).tree_.fingerprint() == binned.fingerprint()


@pytest.mark.parametrize(
    "warp",
    [
        lambda u: u * 1.7e308,  # the range overflows
        lambda u: u * 1e-320,  # its inverse does
        lambda u: 1 + u * 1e-13,
        lambda u: np.exp(700 * u),
        lambda u: u + 1e9 * (u > 0),
        lambda u: np.where(u > 0.999, u, 0.5),  # rare enough for a sample to miss
        lambda u: np.where(u > 0.2, np.nan, u),
    ],
)
def test_bins_of_any_spacing_give_the_tree_that_sorting_gives(monkeypatch, warp):
    rng = np.random.default_rng(3)
    u = rng.uniform(-1, 1, 20_000)
    X, y = warp(u)[:, None], np.sin(40 * u) + rng.normal(size=len(u))
    binned = TreeRegressor(max_depth=6).fit(X, y).tree_
    monkeypatch.setattr("jittree.grow.crossovers.MIN_BINNED_ROWS", len(u) + 1)
    assert binned.node_count > 3
    assert TreeRegressor(max_depth=6).fit(X, y).tree_.fingerprint() == binned.fingerprint()


@pytest.mark.parametrize("n_levels", [12, 700])
def test_subsets_of_many_levels_are_exact_for_two_classes(search_path, n_levels):
    rng = np.random.default_rng(n_levels)
    level = rng.integers(0, n_levels, 5000)
    y = rng.random(5000) < rng.random(n_levels)[level]
    model = TreeClassifier(max_depth=1, categorical_features=[0]).fit(level[:, None], y)
    share = pd.Series(y).groupby(level).transform("mean").to_numpy()
    by_share = TreeClassifier(max_depth=1).fit(share[:, None], y)
    assert model.tree_.score[0] == pytest.approx(by_share.tree_.score[0])


def test_all_subsets_of_twelve_levels_are_tried_for_three_classes():
    rng = np.random.default_rng(5)
    X = pd.DataFrame({"level": rng.choice(list("abcdefghijkl"), 150)})
    y = rng.integers(0, 3, 150)
    check_tree(TreeClassifier(max_depth=1).fit(X, y), X, y)


def test_ties_go_to_the_first_column_and_the_lowest_cut(search_path):
    x = np.arange(12.0)
    y = [0, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0]
    tree = TreeClassifier(max_depth=1).fit(np.column_stack([x, x, -x]), y).tree_
    assert (tree.feature[0], tree.threshold[0]) == (0, 2.5)


@pytest.mark.parametrize("weights", [None, "real", "wide"])
@pytest.mark.parametrize(
    "model",
    [
        *(TreeClassifier(criterion=c) for c in criteria.names() if criteria.resolve(c).pooling()),
        TreeClassifier(criterion=criteria.Renyi(alpha=16), min_samples_leaf=9),
        TreeClassifier(criterion=criteria.Tsallis(q=0.02), missing="fractional"),
        C45Classifier(min_cases=0.5, pruning=None, collapse=False),
    ],
    ids=repr,
)
def test_screening_cuts_never_changes_a_tree_of_many_classes(monkeypatch, model, weights):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(4000, 4))
    y = pd.qcut(X[:, 0] + X[:, 1] + 0.2 * rng.normal(size=4000), 60, labels=False)
    X[:, 1], X[:, 3] = np.where(X[:, 2] > 1, np.nan, X[:, 1].round(2)), -X[:, 0]
    w = {"real": rng.lognormal(size=4000), "wide": 10 ** rng.uniform(0, 9, 4000)}.get(weights)
    screened = model.set_params(max_depth=7).fit(X, y, w).tree_
    monkeypatch.setattr("jittree.grow.crossovers.SCREENED_CLASSES", np.inf)
    assert screened.node_count > 10
    assert model.fit(X, y, w).tree_.fingerprint() == screened.fingerprint()


def test_a_subclass_with_its_own_score_inherits_no_short_cut():
    class Disguised(criteria.Gini):
        formula = criteria.Twoing.formula

    X, y, _ = random_table(0, 12, n_rows=3000)
    trees = (TreeClassifier(criterion=c).fit(X, y).tree_ for c in (Disguised(), "twoing"))
    assert len({tree.fingerprint() for tree in trees}) == 1


@pytest.mark.parametrize(
    ("criterion", "decades"), [(criteria.Tsallis(0.01), 8), ("gain_ratio", 15)]
)
def test_screening_agrees_under_weights_of_any_range(monkeypatch, criterion, decades):
    def root_score(seed):
        rng = np.random.default_rng(seed)
        y, w = rng.integers(0, 12, 60), 10 ** rng.uniform(-decades, decades, 60)
        stump = TreeClassifier(criterion=criterion, max_depth=1)
        return stump.fit(np.arange(60)[:, None], y, w).tree_.score[0]

    screened = [*map(root_score, range(100))]
    monkeypatch.setattr("jittree.grow.crossovers.SCREENED_CLASSES", np.inf)
    assert screened == pytest.approx([*map(root_score, range(100))], rel=1e-9)
