"""Small inputs that tree tools tend to get wrong, for every estimator."""

import pickle
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import jittree
from tests.oracle import random_table
from tests.test_exports import run_rules, run_sql
from tests.test_storage import round_trip

Y = [0, 0, 1, 1]
ODD = ["it's", "a,b", "R&D<5", 'a\\"b', "$x$", "None", "=1+1", "好瓜"]
CLASSIFIERS = {
    "tree": jittree.TreeClassifier,
    "id3": jittree.ID3Classifier,
    "c45": lambda **p: jittree.C45Classifier(
        pruning=None, min_cases=None, threshold_penalty=False, **p
    ),
    "cart": lambda **p: jittree.CARTClassifier(pruning=None, **p),
}
REGRESSORS = {
    "regressor": jittree.TreeRegressor,
    "medians": lambda **p: jittree.TreeRegressor(criterion="absolute_error", **p),
    "cart-regressor": lambda **p: jittree.CARTRegressor(pruning=None, **p),
}
ALL = CLASSIFIERS | REGRESSORS


def each(makers):
    return pytest.mark.parametrize("make", makers.values(), ids=makers)


def column(values):
    return np.asarray(values)[:, None]


def drawn_texts(model):
    ax = jittree.plot_tree(model)
    ax.figure.draw_without_rendering()
    plt.close(ax.figure)
    return [text.get_text() for text in ax.texts]


def assert_rules_and_sql_agree(model, X):
    options = {"complete_rows_only": model.missing == "fractional"}
    expected = model.predict(X).tolist()
    assert run_rules(jittree.export_rules(model, **options), X).tolist() == expected
    assert run_sql(jittree.export_sql(model, **options), X).tolist() == expected


@each(ALL)
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.array([1, 2, 3, 4]) * 1e-9, Y),
        (np.arange(20240101, 20240106), [0, 0, 0, 1, 1]),
        (pd.date_range("2024-01-01", periods=4, freq="10s"), Y),
        ([1e308, 1.5e308], [0, 1]),
        ([-1.7e308, 1.7e308], [0, 1]),
        ([1, 1 + 2**-52], [0, 1]),
        ([0, 5e-324], [0, 1]),
    ],
)
def test_whatever_float64_tells_apart(search_path, make, x, y):
    X, y = pd.DataFrame({"x": np.tile(x, 15)}), np.tile(y, 15)
    model = make().fit(X, y)
    assert (model.predict(X) == y).all()
    assert model.get_n_leaves() == 2
    assert np.isfinite(model.tree_.threshold).all()
    assert_rules_and_sql_agree(model, X)


@each(ALL)
@pytest.mark.parametrize(
    "pair",
    [(0.001, 0.002), (0.1, 0.2), (0.1 + 0.2, 0.4), (1 + 2**-52, 1 + 2**-51), (1e308, 1.5e308)],
)
def test_printed_thresholds_route_the_training_rows(make, pair):
    model = make().fit(column(pair), [0, 1])
    for X in None, column(pair):
        rule = jittree.export_rules(model, complete_rows_only=True, X=X)["rule"].iloc[0]
        for text in rule, jittree.export_text(model, X=X), jittree.export_graphviz(model, X=X):
            test = re.search(r'x0 <=? [^ :"]+', text)[0]
            assert [eval(test, {"x0": x}) for x in pair] == [True, False]


@each(REGRESSORS)
@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-9, 0), (1, 1e9), (1e-200, 0), (1e140, 0), (1, 1e15)]
)
def test_the_scale_of_targets(search_path, make, scale, offset):
    y = np.multiply(Y, scale) + offset
    model = make().fit(column(range(4)), y)
    assert (model.predict(column(range(4))) == y).all()
    assert model.get_n_leaves() == 2
    assert (model.tree_.impurity >= 0).all()


@each(REGRESSORS)
def test_an_offset_or_an_outlier_does_not_blur_the_splits(search_path, make):
    X, y, _ = random_table(0, 0, n_rows=300, holes=False)
    y = (10 * y).round()
    plain = make(max_depth=5).fit(X, y).tree_
    assert make(max_depth=5).fit(X, y + 1e12).tree_.fingerprint() == plain.fingerprint()
    y[0] = 1e15
    assert make().fit(X, y).predict(X) == pytest.approx(y, abs=1e-9)


@each(REGRESSORS)
def test_rounding_noise_is_not_signal(search_path, make):
    model = make().fit(column(range(30)), [3.3] * 30, np.linspace(0.1, 0.7, 30))
    assert (model.get_n_leaves(), model.predict([[0]])[0], model.tree_.impurity[0]) == (1, 3.3, 0)


@each(ALL)
@pytest.mark.parametrize("weight", [0.1, 1e200, 1e-200])
def test_the_scale_of_weights(make, weight):
    X, y, w = random_table(1, 3, n_rows=120, weights="real")
    model = make(min_samples_leaf=2, max_depth=4)
    if getattr(model, "collapse", False):  # these rules count cases, not rows
        model.set_params(collapse=False, above_average_gain=False)
    for plain, scaled in ((None, np.full(120, weight)), (w, w * weight)):
        assert (
            model.fit(X, y, scaled).tree_.fingerprint()
            == model.fit(X, y, plain).tree_.fingerprint()
        )


@each(ALL)
@pytest.mark.parametrize("heavy", range(4))
def test_a_wide_range_of_weights(search_path, make, heavy):
    w = np.where(np.arange(4) == heavy, 1e17, 1)
    assert make().fit(column(range(4)), Y, w).predict(column(range(4))).tolist() == Y


@each(ALL)
def test_rows_of_no_weight_place_no_cut(search_path, make):
    model = make().fit(column([0, 1, 10]), [0, 1, 1], [1, 0, 1])
    expected = 0 if isinstance(model, jittree.C45Classifier) else 5
    assert model.tree_.threshold[0] == pytest.approx(expected)


@each(ALL)
@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        (Y, [0, 0, 0, 0], "sample_weight must be positive"),
        (Y, [1, -1, 1, 1], "sample_weight is negative, NaN or infinite in 1"),
        (Y, [1, np.nan, 1, 1], "sample_weight is negative, NaN or infinite in 1"),
        ([0, np.nan, 1, 1], None, "y is missing .* in 1 of 4 rows"),
        ([0, None, None, 1], None, "y is missing .* in 2 of 4 rows"),
    ],
)
def test_bad_weights_and_missing_targets(make, y, weights, message):
    with pytest.raises(ValueError, match=message):
        make().fit(column(range(4)), y, weights)


@each(ALL)
@pytest.mark.parametrize("value", [5.0, "a"])
def test_missingness_as_signal(search_path, make, value):
    X = pd.DataFrame({"x": [value, value, None, None]})
    assert make(missing="learned").fit(X, Y).predict(X).tolist() == Y


@each(ALL)
def test_every_export_says_that_x_is_missing(make):
    X = pd.DataFrame({"x": [5, 5, None, None]})
    model = make(missing="learned").fit(X, Y)
    assert jittree.export_dict(model) == {"x": {"is known": 0, "is missing": 1}}
    assert jittree.export_rules(model)["rule"].tolist() == ["x is known", "x is missing"]
    assert jittree.export_nodes(model)["condition"][2] == "x is missing"
    assert "x is missing" in jittree.export_text(model)
    assert "x is missing" in jittree.export_graphviz(model)
    assert "x is missing" in jittree.explain(model, {"x": None})
    assert "is missing" in drawn_texts(model)
    assert_rules_and_sql_agree(model, X)


@each(ALL)
@pytest.mark.filterwarnings("ignore:Glyph .* missing")
def test_odd_labels_stay_text(make, tmp_path):
    X, y = pd.DataFrame({"$a'<$": ODD}), ODD if make in CLASSIFIERS.values() else list(range(8))
    model = round_trip(make().fit(X, y), tmp_path)
    assert model.predict(X).tolist() == y
    assert_rules_and_sql_agree(model, X)
    assert {*ODD, *X} <= set(drawn_texts(model))
    texts = [
        jittree.export_text(model),
        " ".join(jittree.export_rules(model, complete_rows_only=True)["rule"]),
        " ".join(jittree.export_nodes(model)["condition"]),
        " ".join(jittree.explain(model, [label]) for label in ODD),
        re.sub(r"\\(.)", r"\1", jittree.export_graphviz(model)).replace("&amp;", "&"),
        re.sub(r"\\(.)", r"\1", repr(jittree.export_dict(model))),
    ]
    assert all(label in text for label in [*ODD, *X] for text in texts)


@each(ALL)
@pytest.mark.parametrize(
    ("values", "plain", "dtype"),
    [
        *((["a", "b", "c"], object, dtype) for dtype in ("str", "string", "string[pyarrow]")),
        *(([1, 2, 3], float, dtype) for dtype in ("Int64", "int64[pyarrow]", "double[pyarrow]")),
        *(([False, True, True], object, dtype) for dtype in ("boolean", "bool[pyarrow]")),
        *(
            (list(pd.date_range("2024", periods=3)), "M8[us]", dtype)
            for dtype in ("M8[s]", "M8[ns]", "timestamp[ms][pyarrow]", object)
        ),
    ],
)
def test_pandas_types_fit_as_the_plain_ones_do(make, values, plain, dtype):
    tables = [pd.DataFrame({"x": pd.Series([*values, None], dtype=own)}) for own in (plain, dtype)]
    expected, model = (make().fit(X, [0, 1, 1, 0]) for X in tables)
    assert model.get_n_leaves() > 1
    assert model.tree_.fingerprint() == expected.tree_.fingerprint()
    assert model.predict(tables[1]).tolist() == expected.predict(tables[0]).tolist()


@each(ALL)
def test_the_first_of_two_identical_columns_wins(search_path, make):
    X, y, _ = random_table(2, 2, n_rows=200, holes=False)
    tree = make().fit(pd.concat([X, X.add_suffix("_copy")], axis=1), y).tree_
    assert tree.n_leaves > 5
    assert tree.feature.max() < X.shape[1]


@each(ALL)
def test_columns_and_categories_are_matched_by_name(make):
    X = pd.DataFrame({"a": pd.Categorical(list("aabbb") * 2), "b": 1})
    model = make().fit(X, [0, 0, 1, 1, 1] * 2)
    new = pd.DataFrame({"b": 1, "a": pd.Categorical(["a", "b", "z", None], categories=list("zba"))})
    predicted = model.predict(new)
    assert predicted[:2].tolist() == [0, 1]
    assert predicted[2] == predicted[3]


@each(ALL)
def test_integer_categories(make):
    X = pd.DataFrame({"x": pd.Categorical([1, 2, 3])})
    assert make(max_depth=1).fit(X, [0, 1, 0]).predict(X).tolist() == [0, 1, 0]


@each(ALL)
def test_columns_with_nothing_in_them(search_path, make):
    X = pd.DataFrame(
        {"n": np.nan, "o": None, "t": pd.NaT, "c": pd.Categorical([None] * 4), "x": range(4)}
    )
    assert make().fit(X, Y).predict(X).tolist() == Y


@each({name: make for name, make in ALL.items() if name != "medians"})
def test_deep_trees(make, tmp_path):
    X, y = column(range(5000)), np.arange(5000) % 2
    model = round_trip(pickle.loads(pickle.dumps(make().fit(X, y))), tmp_path)
    assert model.get_depth() == 4999
    assert "[4999] x0" in jittree.export_text(model)
    assert (model.predict(X) == y).all()
    assert model.decision_path(X[-1:]).nnz == 5000
    for name in jittree.pruning.names(model._task):
        assert model.pruned(name, X, y, X_val=X, y_val=y).get_n_leaves() <= 5000


@each(CLASSIFIERS)
def test_many_levels(make):
    X = pd.DataFrame({"x": np.repeat(np.arange(1000), 10).astype(str)})
    y = np.repeat(np.arange(1000) % 3, 10)
    assert make().fit(X, y).score(X, y) == 1


@each(CLASSIFIERS)
def test_an_identifier_as_the_target(make):
    with pytest.raises(ValueError, match="looks like a row identifier"):
        make().fit(np.zeros((100_000, 1)), np.arange(100_000))
