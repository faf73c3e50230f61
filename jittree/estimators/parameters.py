"""Checks an estimator's parameters, and turns them into options for growth."""

import math
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from jittree._named import is_number, is_whole, require, require_limit, require_one_of
from jittree.grow import Options
from jittree.grow.options import MISSING_STRATEGIES, SHAPES, UNLIMITED_DEPTH


def _row_count(name: str, value: Any, least: int, n_rows: int) -> int:
    if is_whole(value, least):
        return int(value)
    is_share = isinstance(value, float | np.floating) and 0 < value <= 1
    require(is_share, name, value, f"a whole number from {least}, or a share of the rows")
    return max(math.ceil(value * n_rows), least)


def _feature_count(value: Any, n_features: int) -> int:
    if value is None:
        return n_features
    if isinstance(value, str) and value in ("sqrt", "log2"):
        return max(int(getattr(math, value)(n_features)), 1)
    if is_whole(value, 1):
        return min(int(value), n_features)
    is_share = isinstance(value, float | np.floating) and 0 < value <= 1
    require(is_share, "max_features", value, "None, 'sqrt', 'log2', a count or a share")
    return max(int(value * n_features), 1)


def _optional_count(name: str, value: Any, least: int) -> int | None:
    require_limit(name, value, least)
    return None if value is None else min(int(value), UNLIMITED_DEPTH)


def non_negative(name: str, value: Any, most: float = 1.7e308) -> float:
    limit = f"from 0 to {most}" if most < 1e308 else "of 0 or more"
    require(is_number(value, 0, most), name, value, f"a number {limit}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    require(isinstance(value, bool | np.bool_), name, value, "True or False")
    return bool(value)


def _seed(random_state: Any) -> int:
    if is_whole(random_state, 0):
        return int(random_state) % (1 << 62)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(1 << 62))
    is_valid = random_state is None or isinstance(random_state, np.random.RandomState)
    require(is_valid, "random_state", random_state, "None, a whole number from 0, or a generator")
    return int(check_random_state(random_state).randint(1 << 31))


def check_n_jobs(n_jobs: Any) -> None:
    is_valid = n_jobs is None or (is_whole(n_jobs, -math.inf) and n_jobs != 0)
    require(is_valid, "n_jobs", n_jobs, "a number of threads, or -1 for all")


def growth_options(model: Any, n_rows: int, n_features: int) -> Options:
    require_one_of("categorical_split", model.categorical_split, SHAPES)
    require_one_of("missing", model.missing, MISSING_STRATEGIES)
    check_n_jobs(model.n_jobs)
    return Options(
        criterion=model._criterion(),
        categorical_split=model.categorical_split,
        missing=model.missing,
        max_depth=_optional_count("max_depth", model.max_depth, 1) or UNLIMITED_DEPTH,
        min_samples_split=_row_count("min_samples_split", model.min_samples_split, 2, n_rows),
        min_samples_leaf=_row_count("min_samples_leaf", model.min_samples_leaf, 1, n_rows),
        min_weight_fraction_leaf=non_negative(
            "min_weight_fraction_leaf", model.min_weight_fraction_leaf, 0.5
        ),
        min_impurity_decrease=non_negative("min_impurity_decrease", model.min_impurity_decrease),
        max_leaf_nodes=_optional_count("max_leaf_nodes", model.max_leaf_nodes, 2),
        max_features=_feature_count(model.max_features, n_features),
        max_bins=_optional_count("max_bins", model.max_bins, 2),
        seed=_seed(model.random_state),
    )
