"""Input past a stated limit is refused before it takes the memory that it would need."""

import numpy as np
import pytest

import jittree
from tests.memory_cap import lines_printed

SETUP = """
import functools, numpy as np, pandas as pd, jittree

SplitsAtRandom = functools.partial(jittree.TreeClassifier, criterion="random")

def attempt(X, y, estimator=jittree.TreeClassifier):
    try:
        print(estimator(n_jobs=1).fit(X, y).tree_)
    except ValueError as error:
        print(error)

rng = np.random.default_rng(0)
two_codes = pd.DataFrame(rng.integers(0, 20_000, (200_000, 2))).astype("category")
noise = rng.integers(0, 2, len(two_codes))
attempt(two_codes[:5000], noise[:5000] * 0, jittree.ID3Classifier)
SplitsAtRandom(n_jobs=1).fit(rng.normal(size=(5000, 1)), noise[:5000])
"""

PAST_THE_LIMITS = """
attempt(np.broadcast_to(0.0, (1 << 31, 28)), np.broadcast_to(0, 1 << 31))
attempt(np.broadcast_to(0.0, (2_000_000, 28)), np.arange(2_000_000))
attempt(np.broadcast_to(0.0, (100_000, 28)), np.arange(100_000) % 10_001)
levels = pd.Categorical.from_codes([0, 1], pd.RangeIndex((1 << 24) + 1))
attempt(pd.DataFrame({"code": levels}), [0, 1])
attempt(two_codes, noise, jittree.ID3Classifier)
attempt(rng.normal(size=(40_000, 1)), rng.permutation(40_000) % 10_000, SplitsAtRandom)
"""


def test_refusals_under_a_cap_on_memory():
    refusals = lines_printed(SETUP, PAST_THE_LIMITS, 400)
    _, rows, identifier, classes, levels, nodes, wide_nodes = refusals
    assert "the limit is 2,147,483,646" in rows
    assert "looks like a row identifier" in identifier
    assert "At most 10,000 classes" in classes
    assert "the limit is 16,777,216" in levels
    assert "would pass 53,687,091 nodes" in nodes
    assert "would pass 53,644 nodes" in wide_nodes


def test_all_threads_count_towards_the_limit_on_nodes(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30_000, 4)), rng.integers(0, 2, 30_000)
    n_nodes = jittree.TreeClassifier().fit(X, y).tree_.node_count
    monkeypatch.setattr("jittree.grow.workspace.MAX_CELLS", 9 * n_nodes)
    with pytest.raises(ValueError, match="Set max_depth or min_samples_leaf"):
        jittree.TreeClassifier().fit(X, y)
