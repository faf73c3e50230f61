"""The exports, proved by running them."""

import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import jittree as jt
from jittree.data import textbook
from tests.oracle import STRATEGIES

ODD = ["it's", "a,b", "R&D<5", 'a\\"b', "$x$", "None", "=1+1", "好瓜", "two\nlines", "&lt;"]
NAME = 'the "odd" `one\'s`'
EXPORTS = ["text", "rules", "dict", "graphviz", "sql", "nodes"]
MODELS = [
    *(
        kind(categorical_split=shape, missing=missing, max_depth=4)
        for kind in (jt.TreeClassifier, jt.TreeRegressor)
        for shape, missing in STRATEGIES
    ),
    jt.ID3Classifier(max_depth=3),
    jt.C45Classifier(),
    jt.CARTClassifier(pruning=None, max_depth=4),
    jt.CARTRegressor(pruning=None, max_depth=4),
]


def table(seed, labels):
    rng, n = np.random.default_rng(seed), 200
    X = pd.DataFrame(
        {
            "size": rng.normal(size=n).astype("f4"),
            "count": pd.array(rng.integers(0, 5, n), "Int64"),
            NAME: rng.choice(labels, n),
            "flag": pd.array(rng.random(n) < 0.5, "boolean"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 20, n), "D"),
        }
    )
    X["instant"] = X["day"].dt.tz_localize("UTC") + pd.to_timedelta(rng.integers(0, 99, n), "h")
    y = X["size"] + X["count"] / 2 + X[NAME].isin(ODD[::2]) + X["flag"] + X["day"].dt.day / 8
    return X.mask(rng.random(X.shape) < 0.15), y.astype(float)


@pytest.fixture(scope="module", params=MODELS, ids=repr)
def case(request):
    X, y = table(0, ODD)
    if "Classifier" in type(request.param).__name__:
        y = np.array(ODD)[pd.qcut(y, 4, labels=False)]
    rows = pd.concat([X, table(1, [*ODD, "unseen"])[0]], ignore_index=True)
    return request.param.fit(X, y), rows


def run_sql(expression, X):
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("t", database, index=False)
        return np.array([v for (v,) in database.execute(f"SELECT {expression} FROM t")], object)


def run_rules(rules, X):
    predictions = np.full(len(X), None, object)
    for mask, prediction in zip(rules["mask"], rules["prediction"], strict=True):
        rows = eval(mask, {"X": X, "pd": pd}).to_numpy(bool)
        assert pd.isna(predictions[rows]).all()
        predictions[rows] = prediction
    return predictions


RUNS = [(jt.export_sql, run_sql), (jt.export_rules, run_rules)]


@pytest.mark.parametrize(("export", "run"), RUNS)
def test_running_gives_the_predictions(case, export, run):
    model, X = case
    expected = model.predict(X)
    if model.tree_.missing == "fractional":
        with pytest.raises(ValueError, match="complete_rows_only=True"):
            export(model)
    else:
        assert run(export(model), X).tolist() == expected.tolist()
    found = run(export(model, complete_rows_only=True), X)
    is_answered = pd.notna(found)
    assert found[is_answered].tolist() == expected[is_answered].tolist()
    assert is_answered.any()
    if model.categorical_split != "subset":
        assert is_answered[X.notna().all(axis=1) & X[NAME].isin(ODD)].all()


def test_reasons_end_at_the_rows_leaf(case):
    model, X = case
    for i, leaf in list(enumerate(model.apply(X)))[::25]:
        leaves = re.findall(r"- leaf (\d+)", jt.explain(model, X.iloc[i]))
        assert str(leaf) in leaves
        assert len(leaves) == 1 or model.tree_.missing == "fractional"


def test_readable_exports_cover_every_node(case):
    model, _ = case
    nodes = jt.export_nodes(model)
    lines = [line.lstrip("| ") for line in jt.export_text(model).splitlines()]
    assert len(nodes) == model.tree_.node_count
    assert all(any(line.startswith(own) for line in lines) for own in nodes["condition"])
    assert list(jt.export_dict(model)) == [nodes["feature"][0]]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not installed")
def test_graphviz_draws_odd_labels_as_text(case):
    def drawn(model):
        source = jt.export_graphviz(model).encode()
        svg = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
        return svg.stdout.count(b'class="node"'), "".join(ElementTree.XML(svg.stdout).itertext())

    assert drawn(case[0])[0] == case[0].tree_.node_count
    _, text = drawn(jt.ID3Classifier().fit(pd.DataFrame({NAME: ODD}), ODD))
    assert all(label.replace("\n", "\\n") in text for label in [*ODD, NAME])


def test_fish():
    tree = jt.export_dict(jt.ID3Classifier().fit(*textbook.fish()))
    assert repr(tree) == "{'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}"


def test_training_rows_shorten_thresholds():
    X = [[0.1], [0.2]]
    assert "x0 > 0.15:" in jt.export_text(jt.TreeClassifier().fit(X, [0, 1]), X=X).replace(
        " or missing", ""
    )


def test_rules_merge_conditions():
    model = jt.TreeClassifier().fit(np.arange(4)[:, None], list("abcd"))
    rules = jt.export_rules(model, complete_rows_only=True)
    assert rules["rule"].tolist()[2:] == ["x0 > 1.5 and x0 <= 2.5", "x0 > 2.5"]
    assert rules[["support", "confidence"]].to_numpy().tolist() == [[0.25, 1]] * 4


def test_a_chain_of_5000():
    X, y = pd.DataFrame({"x": np.arange(5000)}), np.arange(5000) % 2
    model = jt.TreeClassifier().fit(X, y)
    text = jt.export_text(model)
    assert text.count("\n") == model.tree_.node_count
    assert max(map(len, text.splitlines())) < 250
    assert jt.export_text(model, max_depth=1).count("\n") == 3
    assert run_sql(jt.export_sql(model), X[::49]).tolist() == y[::49].tolist()
    assert len(jt.export_rules(model)) == 5000


def test_sql_of_a_bushy_tree_with_surrogates():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: np.arange(1024.0) for name in "abcdef"})
    model = jt.TreeRegressor(missing="surrogate").fit(X, X["a"])
    X = X.mask(rng.random(X.shape) < 0.6)
    assert run_sql(jt.export_sql(model), X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(
    "x",
    [np.arange(6000), pd.date_range("2024", periods=6000, freq="h"), np.arange(6000).astype(str)],
    ids=["numbers", "times", "levels"],
)
def test_sqlite_collects_no_constants_from_a_large_tree(x):
    X = pd.DataFrame({"x": x})
    model = jt.TreeRegressor(categorical_split="multiway").fit(X, np.arange(6000))
    sql = jt.export_sql(model)
    assert run_sql(sql, X[::49]).tolist() == model.predict(X[::49]).tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        steps = [row[1] for row in database.execute(f"EXPLAIN SELECT {sql} FROM (SELECT 1 AS x)")]
    assert len(steps[steps.index("Halt") :]) < 100  # collected constants follow the program


@pytest.mark.parametrize(("export", "run"), RUNS)
def test_integers_beyond_float64_are_rounded_as_the_model_does(export, run):
    X, y = pd.DataFrame({"x": np.repeat([2**60 + 1, 2**60 + 257], 5)}), [0] * 5 + [1] * 5
    assert run(export(jt.TreeClassifier().fit(X, y)), X).tolist() == y


def test_durations_run_in_pandas_and_are_refused_in_sql():
    X = pd.DataFrame({"wait": pd.to_timedelta([1, 2, 3, None], "h")})
    model = jt.TreeClassifier().fit(X, [0, 1, 0, 1])
    assert run_rules(jt.export_rules(model), X).tolist() == [0, 1, 0, 1]
    with pytest.raises(ValueError, match="durations"):
        jt.export_sql(model)


@pytest.mark.parametrize(("export", "run"), RUNS)
def test_one_leaf(export, run):
    X = pd.DataFrame({"x": [1, 2]})
    assert run(export(jt.ID3Classifier().fit(X, ["a", "a"])), X).tolist() == ["a", "a"]


@pytest.mark.parametrize("name", EXPORTS)
def test_unfitted(name):
    with pytest.raises(NotFittedError):
        getattr(jt, f"export_{name}")(jt.TreeClassifier())


@pytest.mark.parametrize(
    ("missing", "row", "phrase"),
    [
        ("learned", [1.0, 10.0], "- a is 1, so a <= 2.5\n"),
        ("learned", [np.nan, 10.0], "a is missing, so it follows a > 2.5, the largest branch"),
        (
            "surrogate",
            [np.nan, 10.0],
            "a is missing; b is 10, so b <= 25, a surrogate for a <= 2.5",
        ),
        ("fractional", [np.nan, 10.0], "- 40% as if a <= 2.5:"),
    ],
)
def test_reasons_in_words(missing, row, phrase):
    X = pd.DataFrame({"a": [1, 2, 3, 4, 5], "b": [10, 20, 30, 40, 50]})
    model = jt.TreeClassifier(missing=missing).fit(X, list("nnyyy"))
    assert phrase in jt.explain(model, row)
    with pytest.raises(ValueError, match="one row"):
        jt.explain(model, X)
