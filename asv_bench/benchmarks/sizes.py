"""Time and memory at the far ends of what people bring, and on the inputs that trip other tools."""

from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

import jittree
from jittree.pruning import CostComplexity

from . import tables
from .resident import peak_rise_bytes
from .stopwatch import warm_seconds
from .workloads import N_THREADS


def _wide() -> tables.Table:
    X = np.random.default_rng(0).standard_normal((100, 50_000))
    return tables.Table(X, X[:, :5].sum(axis=1) > 0)


def _with_levels(n_rows: int, n_levels: int, n_classes: int) -> tables.Table:
    """The noisy table, with its strongest column cut into levels whose names hide their order."""
    X, y = tables.noisy_classification(n_rows, n_classes)
    levels = np.random.default_rng(0).permutation(n_levels)[pd.qcut(X[:, 0], n_levels, False)]
    return tables.Table(pd.DataFrame(X[:, 1:]).assign(level=pd.Categorical(levels)), y)


SIZES = {
    "1M x 28": partial(tables.noisy_classification, 1_000_000),
    "10M x 28": partial(tables.noisy_classification, 10_000_000),
    "100 x 50,000": _wide,
    "100k x 28 with 1,000 classes": partial(tables.noisy_classification, 100_000, 1_000),
    "1M x 28 with 100,000 levels": partial(_with_levels, 1_000_000, 100_000, 2),
    "10k x 28 with 1,000 levels and 3 classes": partial(_with_levels, 10_000, 1_000, 3),
}


@cache
def _table(size: str) -> tables.Table:
    return SIZES[size]()


def _model(depth: int | None) -> BaseEstimator:
    return jittree.TreeClassifier(max_depth=depth, n_jobs=N_THREADS)


class SizeTime:
    params = (list(SIZES), [12, None])
    param_names = ("table", "depth")
    unit = "s"

    def track_seconds(self, size: str, depth: int | None) -> float:
        return warm_seconds(partial(_model(depth).fit, *_table(size)))


class SizeMemory:
    params, param_names = SizeTime.params, SizeTime.param_names
    unit = "MB"

    def track_peak_resident_rise(self, size: str, depth: int | None) -> float:
        _model(1).fit(*_table(size))  # Fills the disk cache.
        return peak_rise_bytes(_model(depth), *_table(size)) / 1e6


class PruningPath:
    """The path of a full regression tree. n log n would give 12, and a quadratic method 100."""

    unit = "times the time at 40,000 rows"

    def track_time_at_400k_rows(self) -> float:
        small, large = (
            warm_seconds(partial(CostComplexity().risk_path, tree))
            for n_rows in (40_000, 400_000)
            for tree in [jittree.TreeRegressor().fit(*tables.noisy_regression(n_rows)).tree_]
        )
        return large / small
