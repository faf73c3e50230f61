"""Every form of input gives the plain form's tree, and bad input gives a clear error."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from dateutil.tz import tzoffset
from scipy import sparse

import jittree
from jittree import TreeClassifier, TreeRegressor

RNG = np.random.default_rng(0)
X = RNG.integers(0, 100, (2000, 4)).astype(float)
Y = (X[:, 0] + X[:, 1] + RNG.normal(0, 20, 2000) > 100).astype(int)


def fingerprint(X, y=Y, **params):
    model = TreeClassifier(**params).fit(X, y)
    return model.tree_.fingerprint(), model.predict_proba(X).tobytes()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [*"efdgbhilBHILO", ">f8", ">i2"])
def test_every_dtype_and_order(dtype, order):
    assert fingerprint(np.array(X, dtype, order=order)) == fingerprint(X)


def test_strided_unaligned_read_only_and_mapped_arrays(tmp_path):
    np.save(tmp_path / "X.npy", X)
    unaligned = np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape)
    strided = np.repeat(X[::-1], 2, axis=1)[::-1, ::2]
    for form in (np.load(tmp_path / "X.npy", mmap_mode="r"), unaligned, strided, X.tolist()):
        assert fingerprint(form) == fingerprint(X)


def test_masked_values_are_missing():
    assert fingerprint(np.ma.masked_less(X, 20)) == fingerprint(np.where(X < 20, np.nan, X))


@pytest.mark.parametrize("dtype", ["Float64", "Int64", "int64[pyarrow]", "double[pyarrow]", object])
def test_nullable_numbers(dtype):
    holed = pd.DataFrame(X).mask(X > 90)
    assert fingerprint(holed.astype(dtype)) == fingerprint(holed.to_numpy())


@pytest.mark.parametrize(
    "dtype", ["category", "string", "string[pyarrow]", "large_string[pyarrow]"]
)
def test_kinds_of_text(dtype):
    text = pd.DataFrame((X // 15).astype(int).astype(str), dtype=object).mask(X > 90)
    assert fingerprint(text.astype(dtype)) == fingerprint(text) == fingerprint(text.to_numpy())


@pytest.mark.parametrize("dtype", ["boolean", "bool[pyarrow]", "category"])
def test_kinds_of_boolean(dtype):
    flags = pd.DataFrame(X > 50).astype(object).mask(X > 90)
    assert fingerprint(flags.astype(dtype)) == fingerprint(flags)
    assert TreeClassifier().fit(flags, Y).schema_.levels[0] == [False, True]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_datetimes_in_any_unit_and_zone(unit):
    times = pd.Series(pd.Timestamp("2024-03-01") + pd.to_timedelta(X[:, 0] * 10, "s")).mask(
        X[:, 1] > 90
    )
    frame = times.dt.as_unit(unit).to_frame("when")
    assert fingerprint(frame) == fingerprint(times.to_frame().astype(object))
    assert fingerprint(frame) == fingerprint(frame.astype(f"timestamp[{unit}][pyarrow]"))
    aware = times.dt.tz_localize("UTC").to_frame("when")
    model = TreeClassifier().fit(aware, Y)
    elsewhere = aware["when"].dt.tz_convert("Asia/Tokyo").dt.as_unit(unit).to_frame()
    assert (model.apply(elsewhere) == model.apply(aware)).all()
    with pytest.raises(ValueError, match="'when' had a time zone"):
        model.predict(frame)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", tzoffset("JST", 9 * 3600), "+09:00"])
def test_rules_show_the_right_instant_in_any_kind_of_zone(zone):
    frame = pd.DataFrame({"x": pd.date_range("2024-01-01", periods=2, tz=zone)})
    text = jittree.export_text(TreeClassifier().fit(frame, [0, 1]))
    shown = pd.Timestamp(re.search(r"x <= (.*?\+\d\d:?\d\d)", text)[1])
    assert frame["x"][0] <= shown < frame["x"][1]


@pytest.mark.parametrize("choice", [["b"], [1], [False, True], np.array([1])])
def test_ways_to_declare_a_category(choice):
    frame = pd.DataFrame({"a": [0, 0, 0], "b": [1, 2, 3]})
    model = TreeClassifier(max_depth=1, categorical_features=choice).fit(frame, [0, 1, 0])
    assert model.predict(frame).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "y", [np.array(["b", "a"]), np.array([7, -2], np.int8), np.array([True, False])]
)
def test_labels_come_back_as_given(y):
    model = TreeClassifier().fit([[0], [1]], y)
    assert model.classes_.tolist() == sorted(y.tolist())
    assert model.predict([[0], [1]]).dtype == y.dtype
    assert (model.predict([[0], [1]]) == y).all()


def test_class_ties_follow_an_ordered_target():
    y = pd.Categorical(["a", "b", "c", "c", "b"], categories=["c", "a", "b"], ordered=True)
    model = TreeClassifier().fit(np.zeros((5, 1)), y)
    assert (model.classes_.tolist(), model.predict([[0]])[0]) == (["a", "b", "c"], "c")
    assert TreeClassifier().fit(np.zeros((5, 1)), list(y)).predict([[0]])[0] == "b"


FRAME = pd.DataFrame({"size": [1.0, 2, 3, 4], "kind": list("aabb")})
FOUR = [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3, 4], FOUR), "X must have rows and columns.*reshape"),
        ((np.zeros((4, 1, 1)), FOUR), "X must have rows and columns"),
        (([[1], [2, 3], [4], [5]], FOUR), "same length"),
        ((FRAME[:0], []), "X is empty"),
        ((FRAME[[]], FOUR), "X is empty"),
        ((FRAME.replace(4.0, np.inf), FOUR), "'size' contains infinity. Replace"),
        ((FRAME.assign(size=[1, 2, "?", 4]), FOUR), "'size' should hold numbers, but has the text"),
        ((FRAME[["size", "size"]], FOUR), "several columns named"),
        ((sparse.eye(4), FOUR), "sparse.*toarray"),
        ((FRAME, FOUR[:3]), "y has 3 values for 4 rows"),
        ((FRAME, np.eye(4)), "several targets"),
        ((FRAME, [0, None, np.nan, 1]), "y is missing .* in 2 of 4 rows"),
        ((FRAME, FOUR, [1, 1, 1]), "sample_weight must have one weight per row"),
        ((FRAME, FOUR, [1, -1, np.nan, np.inf]), "sample_weight is negative, NaN or infinite in 3"),
        ((FRAME, FOUR, [0, 0, 0, 0]), "sample_weight must be positive"),
    ],
)
@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_bad_data_is_named_and_loses_nothing(kind, arguments, message):
    model = kind().fit(FRAME, FOUR)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(*arguments)
    assert model.predict(FRAME).tolist() == FOUR


@pytest.mark.parametrize(
    "params",
    [
        {"criterion": "ginny"},
        {"criterion": "squared_error"},
        {"categorical_split": "all"},
        {"missing": None},
        {"pruning": "hard"},
        {"max_depth": 0},
        {"max_depth": 2.5},
        {"min_samples_split": 1},
        {"min_samples_leaf": 1.5},
        {"min_weight_fraction_leaf": 0.6},
        {"min_impurity_decrease": np.nan},
        {"max_leaf_nodes": 1},
        {"max_features": "half"},
        {"max_bins": 1},
        {"ccp_alpha": -1},
        {"ccp_alpha": 0.1, "pruning": "reduced_error"},
        {"categorical_features": ["colour"]},
        {"categorical_features": [True]},
        {"class_weight": {5: 1}},
        {"random_state": "seven"},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_bad_parameters_are_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        TreeClassifier(**params).fit(FRAME, FOUR)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (FRAME[["kind"]], r"lacks columns.*\['size'\]"),
        (FRAME.assign(size=-np.inf), "'size' contains infinity"),
        (FRAME.assign(size="big"), "'size' should hold numbers"),
        (FRAME.assign(kind=1), "'kind' had labels like 'a'"),
        (np.zeros((1, 3)), "X has 3 features"),
    ],
)
def test_bad_rows_to_predict_are_named(new, message):
    with pytest.raises(ValueError, match=message):
        TreeClassifier().fit(FRAME, FOUR).predict(new)


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate"])
def test_rows_one_at_a_time_from_several_threads(missing):
    holed = np.where(X > 80, np.nan, X)
    model = TreeClassifier(missing=missing).fit(holed, Y)
    for method in (model.predict, model.predict_proba, model.apply):
        with ThreadPoolExecutor(3) as pool:
            singly = np.concatenate(list(pool.map(method, holed[:300, None])))
        np.testing.assert_array_equal(singly, method(holed[:300]), strict=True)
    with pytest.raises(ValueError, match="Column 2 contains infinity"):
        model.predict(np.array([[0, 0, np.inf, 0]]))
    assert model.predict(holed[:1]) == model.predict(holed)[0]


def test_a_fitted_model_shows_its_tree_in_a_notebook():
    model = TreeClassifier()
    assert "<svg" not in model._repr_mimebundle_()["text/html"][:60]
    assert "<svg" in model.fit(FRAME, FOUR)._repr_mimebundle_()["text/html"][:60]


@pytest.mark.parametrize("labels", [[0, 1], [-1, 1], [3, 70_000]])
@pytest.mark.parametrize("dtype", ["<i4", ">i4", ">f8"])
def test_labels_of_any_size_and_byte_order(labels, dtype):
    y = np.array(labels * 4, dtype)
    model = TreeClassifier(categorical_features=[0]).fit(y[:, None], y)
    assert model.predict(y[:, None]).tolist() == labels * 4
