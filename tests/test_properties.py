"""What must not change a tree."""

import copy

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import is_classifier

import jittree
from jittree import criteria
from tests.conftest import SEARCH_PATHS
from tests.formulas import LOSSES
from tests.oracle import STRATEGIES, random_table
from tests.test_split_search import tree_for

CRITERIA = [name for name in criteria.names() if name != "random"]


@st.composite
def combinations(draw, weights):
    criterion, (shape, missing) = draw(st.sampled_from(CRITERIA)), draw(st.sampled_from(STRATEGIES))
    shape = "subset" if criteria.resolve(criterion).binary_only else shape
    n_classes = 0 if criterion in LOSSES else draw(st.integers(2, 4))
    seed, n_rows = draw(st.integers(0, 10_000)), draw(st.integers(10, 150))
    table = random_table(seed, n_classes, n_rows, weights=draw(st.sampled_from(weights)))
    return tree_for(criterion, categorical_split=shape, missing=missing), *table


@st.composite
def presets(draw, weights):
    """The presets, without folds."""
    model = draw(
        st.builds(jittree.ID3Classifier)
        | st.builds(jittree.C45Classifier)
        | st.builds(jittree.CARTClassifier, pruning=st.none())
        | st.builds(jittree.CARTRegressor, pruning=st.none())
    )
    n_classes = draw(st.integers(2, 4)) if is_classifier(model) else 0
    seed, n_rows = draw(st.integers(0, 10_000)), draw(st.integers(10, 150))
    return model, *random_table(seed, n_classes, n_rows, weights=draw(st.sampled_from(weights)))


def problems(weights=(None, "real")):
    return combinations(weights) | presets(weights)


def partition(model, X):
    return pd.factorize(model.apply(X))[0].tolist()


paths = st.sampled_from(list(SEARCH_PATHS))
quick = settings(max_examples=150)


@quick
@given(problems(), paths)
def test_the_order_of_rows(take_path, problem, path):
    take_path(path)
    model, X, y, w = problem
    order = np.random.default_rng(0).permutation(len(y))
    expected = partition(model.fit(X, y, w), X)
    assert (
        partition(model.fit(X.iloc[order], y[order], None if w is None else w[order]), X)
        == expected
    )


@quick
@given(problems(), paths)
def test_increasing_transforms(take_path, problem, path):
    take_path(path)
    model, X, y, w = problem
    bent = X.assign(
        smooth=np.exp(9 * X["smooth"]), tied=X["tied"] * 1e-12 - 7, spiky=X["spiky"] ** 3
    )
    assert partition(model.fit(bent, y, w), bent) == partition(model.fit(X, y, w), X)


@quick
@given(problems(weights=["real"]), paths)
def test_renaming_categories(take_path, problem, path):
    take_path(path)
    model, X, y, w = problem
    # Small nodes tie, and ties go to the first level.
    model.set_params(max_depth=2, min_samples_leaf=5)
    renamed = X.assign(colour=X["colour"].map(dict(zip("abcde", "zwyvx", strict=True))))
    assert partition(model.fit(renamed, y, w), renamed) == partition(model.fit(X, y, w), X)


@quick
@given(problems(), st.sampled_from([path for path in SEARCH_PATHS if path.endswith("shared")]))
def test_the_number_of_threads(take_path, problem, path):
    take_path(path)
    model, X, y, w = problem
    one, two = (model.set_params(n_jobs=n_jobs).fit(X, y, w).tree_ for n_jobs in (1, 2))
    assert (one.fingerprint(), one.stats.tobytes()) == (two.fingerprint(), two.stats.tobytes())


@quick
@given(problems(weights=["whole"]), paths)
def test_whole_weights_equal_repeated_rows(take_path, problem, path):
    take_path(path)
    model, X, y, w = problem
    # Row limits cannot be lifted where a surrogate needs two rows a side, or a leaf one whole row.
    if model.missing != "learned" and getattr(model, "min_cases", None) is None:
        X = X.ffill().bfill()
    w[0] += 1
    repeated = np.repeat(np.arange(len(y)), w)
    weighted = copy.copy(model).fit(X, y, w)
    model.fit(X.iloc[repeated], y[repeated])
    assert partition(weighted, X[w > 0]) == partition(model, X[w > 0])


@quick
@given(problems(weights=["real"]))
def test_inputs_are_never_modified(problem):
    model, *inputs = problem
    originals = copy.deepcopy(inputs)
    model.set_params(pruning="cost_complexity").fit(*inputs).predict(inputs[0])
    pd.testing.assert_frame_equal(inputs[0], originals[0])
    np.testing.assert_equal(inputs[1:], originals[1:])


@quick
@given(problems(weights=["real"]), paths, st.sampled_from("CF"))
def test_arrays_that_are_read_in_place_are_never_modified(take_path, problem, path, order):
    take_path(path)
    model, X, y, w = problem
    inputs = np.array(X.select_dtypes("number"), order=order), y.astype(float).round(), w
    originals = copy.deepcopy(inputs)
    model.fit(*inputs).predict(inputs[0])
    np.testing.assert_equal(inputs, originals)
