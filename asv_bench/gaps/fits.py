"""The fits to time: each criterion, pruner, setting and preset, one at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, is_regressor

import jittree
from jittree import TreeClassifier, TreeRegressor, criteria, pruning

from ..benchmarks.workloads import N_THREADS
from .tables import Case

DEPTH = 12
PRESETS = ("ID3Classifier", "C45Classifier", "CARTClassifier", "CARTRegressor")
SETTINGS = {
    "criterion": criteria.names("classification")[1:],
    "pruning": pruning.names("classification"),
    "missing": ["fractional", "surrogate"],
    "categorical_split": ["one_vs_rest", "multiway"],
    "min_samples_leaf": [50],
    "max_leaf_nodes": [32],
    "max_features": ["sqrt"],
    "max_bins": [64],
    "class_weight": ["balanced"],
}


class Row(NamedTuple):
    name: str
    prepare: Callable[[Case], Callable[[], Any]]  # Gives the call to time.
    is_regression: bool = False


def fitting(model: BaseEstimator, case: Case) -> Callable[[], BaseEstimator]:
    # Poisson takes no negative target.
    y = abs(case.quantity) if is_regressor(model) else case.classes
    model.set_params(max_depth=DEPTH)
    if "n_jobs" in model.get_params():
        model.set_params(n_jobs=N_THREADS)
    return partial(model.fit, case.X, y, case.weights)


def _models() -> Iterator[tuple[str, BaseEstimator]]:
    for name in criteria.names("regression")[1:]:
        yield f"criterion={name}", TreeRegressor(criterion=name)
    for key, values in SETTINGS.items():
        for value in values:
            yield f"{key}={value}", TreeClassifier(**{key: value})
    for name in PRESETS:
        yield name, getattr(jittree, name)()


ROWS = [Row(f"fit {name}", partial(fitting, m), is_regressor(m)) for name, m in _models()]
