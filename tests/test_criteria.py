"""The built-in criteria's values, their arithmetic, and the score table."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.tree import DecisionTreeRegressor

from jittree import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    ID3Classifier,
    TreeClassifier,
    TreeRegressor,
    criteria,
    measures,
    score_splits,
)
from jittree._jit import Bundle, Floats, Kernel
from jittree._jit.lanes import N_LANES, load, store
from jittree.criteria import Renyi, Tsallis
from jittree.criteria.arithmetic import log1p, log2, power
from jittree.criteria.significance import log_chi_square_tail
from tests import formulas
from tests.oracle import STRATEGIES, random_table


def score(criterion, table):
    """The engine's score for a branch-by-class table of two branches."""
    branch, label = np.indices(np.shape(table)).reshape(2, -1).repeat(np.ravel(table), axis=1)
    return TreeClassifier(criterion=criterion).fit(branch[:, None], label).tree_.score[0]


def statistic(criterion, table):
    return stats.chi2.isf(np.exp(-score(criterion, table)), np.shape(table)[1] - 1)


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        ("entropy", 0.151836),
        ("gain_ratio", 0.151836),
        ("gini", 0.091837),
        ("twoing", 0.045918),
        ("misclassification", 0.071429),
        ("chi_square", -stats.chi2.logsf(2.8, 1)),
        ("dkm", 0.113516),
        ("hellinger", 0.486732),
        ("kolmogorov_smirnov", 0.466667),
        ("mantaras", 0.084898),
        (Tsallis(0.5), 0.084429),
        (Tsallis(3), 0.068878),
        (Renyi(0.5), 0.090616),
        (Renyi(2), 0.198734),
    ],
    ids=str,
)
def test_known_scores(criterion, expected):
    assert score(criterion, [[6, 1], [3, 4]]) == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("seed", range(6))
def test_identities(seed):
    table = np.random.default_rng(seed).integers(1, 20, (2, 2 + seed % 3))
    gain, entropies = score("entropy", table), [formulas.entropy(table.sum(a)) for a in (0, 1)]
    uncertainty = 2 * gain / sum(entropies)
    assert score("mantaras", table) == pytest.approx(uncertainty / (2 - uncertainty))
    assert statistic("g_test", table) == pytest.approx(2 * table.sum() * math.log(2) * gain)
    assert score(Tsallis(2), table) == pytest.approx(score("gini", table))
    assert score(Tsallis(1), table) == pytest.approx(gain * math.log(2))
    assert score(Renyi(1), table) == pytest.approx(gain)


@pytest.mark.parametrize("seed", range(6))
def test_two_class_identities(seed):
    table = np.random.default_rng(seed).integers(1, 20, (2, 2))
    fall, n, parent = score("gini", table), table.sum(), table.sum(axis=0)
    assert statistic("chi_square", table) == pytest.approx(n * fall / formulas.gini(parent))
    assert score("twoing", table) == pytest.approx(fall / 2)
    spread = math.sqrt(parent.prod()) / n
    assert score("dkm", table) == pytest.approx(spread * score("hellinger", table) ** 2)


class Series(Bundle):
    x: Floats
    order: float
    logs: Floats
    logs_of_one_plus: Floats
    powers: Floats


def fill_series(series: Series) -> None:
    for j in range(0, len(series.x), N_LANES):
        x = load(series.x, j)
        store(series.logs, j, log2(x))
        store(series.logs_of_one_plus, j, log1p(x))
        store(series.powers, j, power(x, series.order))


compiled_series = Kernel(fill_series)


@pytest.fixture(params=["python", "lanes"])
def series(request):
    """A function that gives log2, log1p and a power of each number."""

    def in_python(x, order=1.0):
        return np.array([(log2(v), log1p(v), power(v, order)) for v in x]).T

    def in_lanes(x, order=1.0):
        out = np.empty((3, len(x)))
        compiled_series(
            Series(x=x, order=order, logs=out[0], logs_of_one_plus=out[1], powers=out[2])
        )
        return out

    return in_python if request.param == "python" else in_lanes


def test_logarithms(series):
    x = np.concatenate([np.geomspace(1e-290, 1e290, 400), np.linspace(0.5, 2, 400)])
    np.testing.assert_allclose(series(x)[0], np.log2(x), rtol=2e-15)
    x = np.concatenate([x, -np.geomspace(1e-20, 0.999, 400)])
    np.testing.assert_allclose(series(x)[1], np.log1p(x), rtol=2e-15)


@pytest.mark.parametrize("order", [0.01, 0.5, 1.5, 3.0, 50.0])
def test_power(series, order):
    x = np.append(np.geomspace(1e-5, 1, 399), 0.0)
    np.testing.assert_allclose(series(x, order)[2], x**order, rtol=4e-15 * max(order, 1))


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 99, 2500])
def test_chi_square_tail(freedom):
    values = stats.chi2.isf(np.geomspace(1e-280, 0.999, 300), freedom)
    values = np.append(values, stats.chi2.ppf(np.geomspace(1e-12, 0.9, 100), freedom))
    tails = [log_chi_square_tail(value, freedom) for value in values]
    upper, lower = stats.chi2.sf(values, freedom), stats.chi2.cdf(values, freedom)
    expected = np.where(upper < 0.5, np.log(upper), np.log1p(-lower.clip(max=0.5)))
    np.testing.assert_allclose(tails, expected, rtol=1e-10)


@pytest.mark.parametrize("value", [2e3, 1e5, 1e9])
def test_chi_square_tail_where_the_probability_underflows(value):
    tails = [log_chi_square_tail(value, freedom) for freedom in (1, 2, 4)]
    one = math.log(2) + special.log_ndtr(-math.sqrt(value))
    assert tails == pytest.approx([one, -value / 2, math.log1p(value / 2) - value / 2], rel=1e-13)


@pytest.fixture
def unequal_features():
    """Columns with very different numbers of splits. The first gives the class away."""
    rng = np.random.default_rng(0)
    columns = {"flag": np.arange(60) % 2, "smooth": rng.normal(size=60), "constant": 1}
    X = pd.DataFrame(columns | {"colour": rng.choice(list("abcdef"), 60)})
    return X, X["flag"].to_numpy()


def test_random_is_seeded(unequal_features):
    models = [TreeClassifier(criterion="random", random_state=seed) for seed in (1, 1, 2)]
    first, again, other = (m.fit(*unequal_features).tree_.fingerprint() for m in models)
    assert first == again != other


def test_random_ignores_labels(unequal_features):
    X, y = unequal_features
    for seed in range(30):
        model = TreeClassifier(criterion="random", max_depth=1, random_state=seed)
        shuffled = np.random.default_rng(seed).permutation(y)
        assert model.fit(X, y).tree_.fingerprint() == model.fit(X, shuffled).tree_.fingerprint()


def test_random_draws_features_equally(unequal_features):
    models = (TreeClassifier(criterion="random", max_depth=1, random_state=s) for s in range(300))
    draws = np.bincount([model.fit(*unequal_features).tree_.feature[0] for model in models])
    assert draws[2] == 0
    assert stats.chisquare(draws[[0, 1, 3]]).pvalue > 0.01


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("criterion", ["absolute_error", "poisson"])
def test_regression_matches_scikit_learn(criterion, is_weighted):
    if criterion == "absolute_error" and is_weighted:
        pytest.importorskip("sklearn", "1.9")  # 1.7 misses the best weighted cut here
    rng = np.random.default_rng(1)
    # Absolute error often ties between cuts, and one column makes both break ties alike.
    X = rng.normal(size=(400, 1 if criterion == "absolute_error" else 4)).astype(np.float32)
    y = rng.gamma(2, np.exp(np.sin(2 * X).sum(axis=1)))
    w = rng.lognormal(size=400) if is_weighted else None
    params = {"criterion": criterion, "max_depth": 3, "min_samples_leaf": 8}
    ours, theirs = (kind(**params).fit(X, y, w) for kind in (TreeRegressor, DecisionTreeRegressor))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(np.sort(ours.tree_.impurity), np.sort(theirs.tree_.impurity))


@pytest.mark.parametrize("n_levels", [9, 40, 700])
@pytest.mark.parametrize("shape", ["subset", "one_vs_rest", "multiway"])
def test_absolute_error_with_many_levels(shape, n_levels):
    rng = np.random.default_rng(n_levels)
    level = np.arange(3 * n_levels) % n_levels
    is_high = rng.permutation(n_levels)[level] < n_levels // 2
    y, w = 10 * is_high + rng.random(len(level)), rng.lognormal(size=len(level))
    X = pd.DataFrame({"level": pd.Categorical(level)})
    model = TreeRegressor(criterion="absolute_error", categorical_split=shape, max_depth=1)
    leaves = model.fit(X, y, w).apply(X)
    branches = [(y[leaves == leaf], w[leaves == leaf]) for leaf in np.unique(leaves)]
    assert model.tree_.score[0] == pytest.approx(formulas.score_of("absolute_error", branches))
    if shape == "subset":
        assert ((leaves == leaves[0]) == (is_high == is_high[0])).all()


def check_score_tables(model, X, y, w):
    tree = model.fit(X, y, w).tree_
    assert tree.node_count > 3
    for node in np.flatnonzero(~tree.is_leaf):
        table = model.score_splits(X, y, w, node=node)
        [chosen] = table[table["chosen"]].to_dict("records")
        assert chosen["score"] == pytest.approx(tree.score[node])
        assert chosen["branches"] == np.count_nonzero(tree.weight[tree.children(node)])
        if not np.isnan(chosen["threshold"]):
            assert chosen["threshold"] == pytest.approx(tree.threshold[node])
        if not tree.is_regression and model.criterion == "entropy":
            assert chosen["gain"] == pytest.approx(chosen["score"])
        rivals = table[table["above_average"] == 1] if "above_average" in table else table
        assert rivals["score"].max() == pytest.approx(chosen["score"])


@pytest.mark.parametrize(("shape", "missing"), STRATEGIES)
@pytest.mark.parametrize("weights", [None, "whole", "real"])
@pytest.mark.parametrize("criterion", ["entropy", "squared_error"])
def test_score_table_agrees_with_the_tree(criterion, weights, shape, missing):
    kind, n_classes = (TreeClassifier, 3) if criterion == "entropy" else (TreeRegressor, 0)
    model = kind(criterion=criterion, categorical_split=shape, missing=missing, max_depth=3)
    check_score_tables(model, *random_table(1, n_classes, weights=weights))


@pytest.mark.parametrize("weights", [None, "real"])
@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(max_depth=3),
        C45Classifier(pruning=None, max_depth=4),
        CARTClassifier(pruning=None, max_depth=4, cost_matrix=[[0, 1, 4], [2, 0, 1], [1, 1, 0]]),
        CARTClassifier(pruning=None, max_depth=3, priors=[0.6, 0.3, 0.1]),
        CARTRegressor(pruning=None, max_depth=3),
        TreeClassifier(criterion="chi_square", max_depth=3, missing="fractional"),
        TreeClassifier(max_depth=3, class_weight={0: 3}, min_weight_fraction_leaf=0.1),
        TreeRegressor(criterion="absolute_error", max_depth=3, min_samples_leaf=4),
        TreeRegressor(criterion="poisson", max_depth=3, max_bins=8),
    ],
    ids=lambda model: f"{type(model).__name__}-{model.criterion}",
)
def test_score_table_agrees_with_presets_and_options(model, weights):
    n_classes = 3 if isinstance(model, TreeClassifier) else 0
    check_score_tables(model, *random_table(1, n_classes, n_rows=150, weights=weights))


@pytest.mark.parametrize("criterion", criteria.names())
def test_a_feature_that_cannot_split_has_no_score(unequal_features, criterion):
    X, y = unequal_features
    table = score_splits(X, y + 1, criterion)
    assert table["score"].isna().tolist() == [False, False, True, False]


def test_score_table_refuses_an_unknown_node(unequal_features):
    with pytest.raises(ValueError, match="node must be a node's number, below 3"):
        TreeClassifier().fit(*unequal_features).score_splits(*unequal_features, node=3)


def test_measures_read_weights_as_repeats():
    y, part, w = np.array([0, 0, 1, 2, 1]), np.array([1, np.nan, 1, 2, 2]), [3, 2, 1, 2, 0]
    for measure in (measures.information_gain, measures.gain_ratio, measures.gini_index):
        assert measure(y, part, w) == pytest.approx(measure(y.repeat(w), part.repeat(w)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "at least one row"),
        (([0, 1], [0]), "same length"),
        (([0, None], [0, 1]), "labels is missing in 1 rows"),
        (([0, 1], [0, 1], [1, -1]), "0 or more"),
        (([0, 1], [None, None]), "some row must have a branch"),
    ],
)
def test_measures_refuse_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        measures.information_gain(*arguments)
