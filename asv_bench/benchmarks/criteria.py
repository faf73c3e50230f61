"""What a criterion costs: its fit time over that of a baseline."""

from functools import cache
from typing import Any

import numpy as np

import jittree
from jittree import criteria

from . import tables
from .stopwatch import warm_seconds
from .workloads import N_THREADS

N_ROWS = 200_000


@criteria.impurity
def loop(counts: np.ndarray) -> float:
    total, cubes = 0.0, 0.0
    for count in counts:
        total += count
        cubes += count**3
    return -0.5 * np.log2(cubes / total**3)


@criteria.impurity
def numpy_style(counts: np.ndarray) -> float:
    shares = counts / counts.sum()
    return -0.5 * np.log2(np.sum(shares**3))


@criteria.impurity
def untraced_loop(counts: np.ndarray) -> float:
    total, cubes = 0.0, 0.0
    for count in counts:
        total += count
        cubes += count**3
    return -0.5 / np.log(2) * np.log1p(cubes / total**3 - 1)  # Tracing does not know log1p.


@criteria.impurity
def untraced_numpy_style(counts: np.ndarray) -> float:
    shares = counts / counts.sum()
    return -0.5 / np.log(2) * np.log1p(np.sum(shares**3) - 1)


USERS = {user.name: user for user in (loop, numpy_style, untraced_loop, untraced_numpy_style)}
# What all of those compute. It is not convex, so it takes the sorted search as they do.
RENYI_3 = criteria.Renyi(alpha=3)


def _fit_seconds(criterion: Any, n_classes: int | None) -> float:
    if n_classes is None:
        X, y = tables.noisy_regression(N_ROWS)
        estimator, y = jittree.TreeRegressor, y - y.min()  # Poisson takes no negative target.
    else:
        X, y = tables.noisy_classification(N_ROWS, n_classes)
        estimator = jittree.TreeClassifier
    model = estimator(criterion=criterion, max_depth=12, n_jobs=N_THREADS)
    return warm_seconds(lambda: model.fit(X, y))


_baseline_seconds = cache(_fit_seconds)


class ClassificationCriteria:
    params = ([name for name in criteria.names("classification") if name != "gini"], [2, 7])
    param_names = ("criterion", "classes")
    unit = "times Gini's time"

    def track_relative_time(self, name: str, n_classes: int) -> float:
        return _fit_seconds(name, n_classes) / _baseline_seconds("gini", n_classes)


class RegressionCriteria:
    params = ([name for name in criteria.names("regression") if name != "squared_error"],)
    param_names = ("criterion",)
    unit = "times squared error's time"

    def track_relative_time(self, name: str) -> float:
        return _fit_seconds(name, None) / _baseline_seconds("squared_error", None)


class UserCriteria:
    params = (list(USERS), [2, 7])
    param_names = ("style", "classes")
    unit = "times the built-in's time"

    def track_relative_time(self, style: str, n_classes: int) -> float:
        return _fit_seconds(USERS[style], n_classes) / _baseline_seconds(RENYI_3, n_classes)
