import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_validate
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import jittree

IRIS = load_iris(return_X_y=True)
WINE = load_wine(return_X_y=True)
DIABETES = load_diabetes(return_X_y=True)
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def compare(datasets, **options):
    return jittree.compare(datasets, **{"cv": 3, "n_jobs": 1, **options})


def compare_sklearn(datasets, **options):
    return compare(datasets, estimator=DecisionTreeClassifier(), **options)


def prose(results, *args):
    return " ".join(results.summary(*args).split())


class FailsOnWideTables(DummyClassifier):
    def fit(self, X, y):
        if X.shape[1] > 4:
            raise RuntimeError("too wide")
        return super().fit(X, y)


def test_rows_equal_scikit_learns_cross_validation():
    X, y = WINE[0], np.array(["red", "amber", "white"])[WINE[1]]
    rows = compare_sklearn((X, y), max_depth=[1, 2], cv=FOLDS).rows
    scoring = ["accuracy", "balanced_accuracy", "roc_auc_ovr", "neg_log_loss"]
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    expected = cross_validate(tree, X, y, cv=FOLDS, scoring=scoring)
    found = rows[rows.method == "max_depth=2"]
    assert len(rows) == 6
    np.testing.assert_allclose(
        [1 - found.error, found.balanced_accuracy, found.auc, -found.log_loss],
        [expected[f"test_{name}"] for name in scoring],
    )
    assert list(found.depth) == [2, 2, 2]
    assert list(found.max_depth) == ["2", "2", "2"]


def test_rows_do_not_depend_on_the_number_of_jobs():
    serial, parallel = (
        compare_sklearn([IRIS, WINE], max_features=[1, 2], n_jobs=n).rows.drop(
            columns="fit_seconds"
        )
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(serial, parallel)


def test_class_absent_from_training_gets_no_probability():
    table = pd.DataFrame({"x": [0, 1, 1, 2, 2, 3], "y": ["a", "b", "b", "c", "c", None]})
    results = compare_sklearn(table, cv=10)
    assert sorted(results.rows.brier) == [0, 0, 0, 0, 2]
    assert "left out 1 row with no target" in prose(results)
    assert "No method has a score for auc" in prose(results, "auc")


@pytest.mark.parametrize(
    "y",
    [
        [0.5, 1.5] * 6,
        [True, False] * 6,
        pd.array([1, 2] * 6, dtype="Int64"),
        pd.Categorical(["low", "high"] * 6),
        pd.Categorical(["low", "high"] * 6, categories=["low", "high"], ordered=True),
    ],
)
def test_any_kind_of_label_is_scored(y):
    rows = compare_sklearn((np.arange(12)[:, None] % 2, y), task="classification").rows
    assert list(rows.error) == list(rows.brier) == [0, 0, 0]


def test_failures_are_reported_and_left_out():
    results = compare_sklearn(
        {"iris": IRIS, "wine": WINE}, max_depth=[1, 3], baselines={"fussy": FailsOnWideTables()}
    )
    assert list(results.failures.dataset) == ["wine"] * 3
    assert results.ranking().methods_left_out == ["fussy"]
    assert "3 fits failed (fussy on wine): RuntimeError: too wide" in prose(results)
    assert "Methods left out of the ranking, for missing error scores: fussy" in prose(results)


def test_one_failed_fold_voids_the_methods_score():
    results = compare_sklearn(IRIS, max_depth=[1, 3])
    results.rows.loc[0, "failure"] = "MemoryError"
    assert list(results.scores().iloc[0].isna()) == [True, False]


def test_baseline_without_probabilities_is_ranked_on_labels_only():
    results = compare_sklearn(IRIS, baselines=RidgeClassifier())
    assert results.failures.empty
    assert results.ranking().methods_left_out == []
    assert results.ranking("auc").methods_left_out == ["RidgeClassifier()"]


def test_summary_concludes_only_from_enough_datasets():
    def summary(n_datasets):
        return prose(compare_sklearn([IRIS] * n_datasets, baselines=[DummyClassifier()]))

    assert "Too few datasets" in summary(5)
    assert "Wilcoxon-Holm separates 1 of 1 pair" in summary(6)


def test_regression_is_ranked_on_one_scale():
    X, y = DIABETES
    results = compare(
        [(X, y), (X, 1000 * y)],
        estimator=DecisionTreeRegressor(max_depth=2),
        baselines=[DummyRegressor()],
    )
    ranking = results.ranking()
    np.testing.assert_allclose(ranking.scores.iloc[0], ranking.scores.iloc[1])
    assert ranking.mean_ranks["DummyRegressor()"] == 2
    assert results.ranking("r2").mean_ranks["DummyRegressor()"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "cv must be"),
        ({"cv": 1.5}, "cv must be"),
        ({"cv": []}, "no splits"),
        ({"repeats": 0}, "repeats must be"),
        ({"cv": FOLDS, "repeats": 2}, "splitter that repeats"),
        ({"random_state": None}, "seed"),
        ({"max_dpeth": [1, 2]}, "max_dpeth"),
        ({"max_depth": []}, "no levels"),
        ({"max_depth": [2, 2]}, "two methods are called"),
        ({"max_depth": -1}, "every fit failed.*max_depth"),
        ({"baselines": [DummyRegressor()]}, "cannot do classification"),
        ({"task": "regression"}, "cannot do regression"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        compare_sklearn(IRIS, **options)


def test_a_factor_may_have_the_name_of_a_column():
    calibrated = CalibratedClassifierCV(DecisionTreeClassifier(), cv=2)
    methods, depths = ["sigmoid", "isotonic"], pd.Series([1, 2])
    results = compare(IRIS, estimator=calibrated, method=methods, estimator__max_depth=depths)
    factorial = results.factorial()
    assert factorial.levels == {"param_method": methods, "estimator__max_depth": ["1", "2"]}
    assert "The choice of param_method" in prose(results)
    with pytest.raises(ValueError, match=r"one that varies.*param_method"):
        factorial.means("method")


@pytest.mark.parametrize("cv", [[([0, 1, 2], [3, 4])], PredefinedSplit([0, 0, 0, 1, 1, -1])])
def test_given_row_numbers_are_never_shifted(cv):
    table = pd.DataFrame({"x": range(6), "y": [None, "a", "b", "a", "b", "a"]})
    with pytest.raises(ValueError, match="shift the row numbers"):
        compare_sklearn(table, cv=cv)


def test_large_tables_reach_the_workers_whole():
    X = pd.DataFrame(np.random.default_rng(0).random((50_000, 4)))
    study = {"criterion": "gini", "pruning": None, "max_depth": 2, "baselines": RidgeClassifier()}
    serial, parallel = (compare((X, X[0] > X[1]), n_jobs=n, **study) for n in (1, 2))
    assert parallel.failures.empty
    pd.testing.assert_frame_equal(serial.scores(), parallel.scores())


class LearnsFromOneRow(jittree.TreeClassifier):
    def fit(self, X, y):
        return super().fit(X[:1], y[:1])


class TestWithJittreesEstimators:
    def test_a_subclass_is_fitted_by_its_own_fit(self):
        results = compare(IRIS, estimator=LearnsFromOneRow(), pruning=[None, "pessimistic"])
        assert list(results.rows.leaves) == [1] * 6

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"criterion": "poisson"}, "no meaning for classification"),
            ({"metric": "auc"}, r"results\.summary"),
            ({"pruning": "error_based", "pruning__confidence": [0.1, 0.2]}, "as objects"),
        ],
    )
    def test_misplaced_settings_are_explained(self, options, message):
        with pytest.raises(ValueError, match=message):
            compare(IRIS, **options)

    def test_default_grid_crosses_criteria_with_pruning(self):
        results = compare(IRIS)
        assert results.failures.empty
        assert list(results.scores().columns) == [
            f"{criterion} + {pruning}"
            for criterion in ("gini", "entropy", "gain_ratio")
            for pruning in ("none", "cost_complexity", "reduced_error")
        ]
        assert results.scores().max(axis=None) < 0.2

    def test_shared_trees_give_the_rows_of_separate_fits(self):
        X, y = WINE
        splits = list(FOLDS.split(X, y))
        for row in compare(WINE, criterion="entropy", cv=splits).rows.itertuples():
            train, test = splits[row.fold]
            pruning = None if row.pruning == "none" else row.pruning
            model = jittree.TreeClassifier(criterion="entropy", pruning=pruning)
            model.fit(X[train], y[train])
            assert row.fingerprint == model.tree_.fingerprint()
            assert row.error == pytest.approx(1 - model.score(X[test], y[test]))

    def test_identical_trees_are_pointed_out(self):
        results = compare(IRIS, criterion="gini", pruning=None, max_depth=[1, 50, None])
        twins = ["gini + none + max_depth=50", "gini + none + max_depth=none"]
        assert results.identical_methods() == [twins]
        assert "Identical trees on every fold" in prose(results)

    def test_each_task_gets_its_own_methods_and_ranking(self):
        results = compare(
            [IRIS, DIABETES],
            criterion=["gini", jittree.criteria.Tsallis()],
            pruning=None,
            baselines=DummyRegressor(),
        )
        assert list(results.scores("error").columns) == ["gini + none", "Tsallis() + none"]
        assert list(results.scores("mae").columns) == ["squared_error + none", "DummyRegressor()"]
        assert "Classification: 2 methods" in prose(results)
        assert "Regression: 2 methods" in prose(results)
        with pytest.raises(ValueError, match="both tasks"):
            results.ranking()

    def test_all_means_every_registered_name(self):
        own = jittree.criteria.Tsallis(q=3)
        rows = compare(IRIS, criterion=["all", own], pruning="none", cv=0.3).rows
        assert list(rows.criterion) == [*jittree.criteria.names("classification"), repr(own)]

    def test_tiny_table_with_text_gaps_and_a_rare_class(self):
        table = pd.DataFrame(
            {
                "sky": ["sun", "rain", None, "sun", "rain", "fog", "sun"],
                "wind": [1, np.nan, 3, 2, 8, 5, 1],
                "play": ["yes", "no", "yes", "yes", "no", "maybe", "yes"],
            }
        )
        results = compare(table, cv=10)
        assert list(results.failures.failure) == []
        assert len(results.rows) == 7 * 9

    @pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate"])
    def test_text_gives_the_trees_and_scores_of_plain_fits(self, missing):
        X, y = pd.DataFrame(WINE[0][:, :3]).add_prefix("x"), WINE[1]
        X["text"] = pd.Series(WINE[0][:, 6].round(1)).astype(str).mask(X.index % 7 == 0)
        before, splits = X.copy(), list(FOLDS.split(X, y))
        results = compare(
            (X, y), criterion="gini", pruning=None, missing=missing, cv=splits, n_jobs=2
        )
        pd.testing.assert_frame_equal(X, before)
        for row, (train, test) in zip(results.rows.itertuples(), splits, strict=True):
            model = jittree.TreeClassifier(missing=missing).fit(X.iloc[train], y[train])
            assert row.fingerprint == model.tree_.fingerprint()
            assert row.error == pytest.approx(1 - model.score(X.iloc[test], y[test]))
