"""The methods of a study: every combination of the factors' levels, and the baselines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor

from jittree import estimators
from jittree.criteria.base import CRITERIA
from jittree.pruning.base import PRUNERS
from jittree.study.metrics import COSTS, METRICS

DEFAULT_CRITERIA = {
    "classification": ["gini", "entropy", "gain_ratio"],
    "regression": ["squared_error"],
}
DEFAULT_PRUNINGS = [None, "cost_complexity", "reduced_error"]

# The main factors. Their levels explain themselves, so a method's name omits the parameter.
REGISTERS: dict[str, Any] = {"criterion": CRITERIA, "pruning": PRUNERS}
_DOES_TASK = {"classification": is_classifier, "regression": is_regressor}
# The rows' own columns, which a parameter such as CalibratedClassifierCV's `method` must not take.
_TAKEN_COLUMNS = {
    *("dataset", "repeat", "fold", "method", "train_rows", "test_rows", "fingerprint", "failure"),
    *chain(COSTS, *METRICS.values()),
}


@dataclass(frozen=True)
class Method:
    name: str
    estimator: Any
    levels: dict[str, str]  # each factor's column and level, as text; empty for a baseline

    def description(self) -> str:
        return _label(self.estimator)


# Methods that differ only in pruning, and so can share their grown trees.
Family = list[Method]


def plan_methods(
    tasks: Collection[str], estimator: Any, factors: Mapping[str, Any], baselines: Any, seed: int
) -> dict[str, list[Family]]:
    """The families of methods to run for each task."""
    named_baselines = _named(baselines)
    for name, baseline in named_baselines:
        if not any(_DOES_TASK[task](baseline) for task in tasks):
            raise ValueError(f"baseline {name} cannot do {' or '.join(tasks)}")

    plan = {}
    for task in tasks:
        if estimator is None:
            tree = (
                estimators.TreeClassifier if task == "classification" else estimators.TreeRegressor
            )
            families = _cross(tree(random_state=seed), _tree_factors(factors, task, tasks))
        elif _DOES_TASK[task](estimator):
            levels = {factor: _levels(factor, given, task) for factor, given in factors.items()}
            families = _cross(_seeded(estimator, seed), levels)
        else:
            raise ValueError(f"estimator {_label(estimator)} cannot do {task}")
        families += [
            [Method(name, _seeded(baseline, seed), {})]
            for name, baseline in named_baselines
            if _DOES_TASK[task](baseline)
        ]
        [(name, uses)] = Counter(m.name for family in families for m in family).most_common(1)
        if uses > 1:
            raise ValueError(f"two methods are called {name!r}: list each level and baseline once")
        plan[task] = families
    return plan


def nested_parameters(estimator: Any, name: str) -> dict[str, Any]:
    """The parameters called `name`, in the estimator and in those that it wraps."""
    parameters = estimator.get_params()
    return {key: value for key, value in parameters.items() if key.split("__")[-1] == name}


def shares_trees(estimator: Any) -> bool:
    """Whether `fit_prunings` can stand in for `fit`. It would skip a subclass's own `fit`."""
    return type(estimator).fit is estimators.TreeClassifier.fit


def _tree_factors(
    factors: Mapping[str, Any], task: str, tasks: Collection[str]
) -> dict[str, list[Any]]:
    """Fill in the default criteria and prunings, and check the names before any work starts."""
    if "metric" in factors:
        raise ValueError("a study computes every metric: choose one with results.summary(metric)")
    defaults: dict[str, Any] = {"criterion": DEFAULT_CRITERIA[task], "pruning": DEFAULT_PRUNINGS}
    levels = {name: _levels(name, given, task) for name, given in {**defaults, **factors}.items()}
    for name, register in REGISTERS.items():
        # In a study of both tasks, a level that suits only one of them is meant for that one.
        own = []
        for level in levels[name]:
            plugin = register.kinds.get(level) if isinstance(level, str) else level
            suited = set(getattr(plugin, "tasks", ())).intersection(tasks)
            if task in suited or not suited:
                own.append(level)
        levels[name] = own or defaults[name]
        for level in levels[name]:
            if isinstance(level, str):
                register.resolve(level, task)
    return levels


def _levels(factor: str, given: Any, task: str) -> list[Any]:
    levels = given.tolist() if isinstance(given, np.ndarray | pd.Series | pd.Index) else given
    levels = list(levels) if isinstance(levels, list | tuple | range) else [levels]
    if not levels:
        raise ValueError(f"{factor} has no levels: give at least one value")
    if factor not in REGISTERS:
        return levels
    words: dict[str, list[Any]] = (
        {"all": CRITERIA.names(task)}
        if factor == "criterion"
        else {"all": [None, *PRUNERS.names(task)], "none": [None]}
    )
    meanings = (words.get(each, [each]) if isinstance(each, str) else [each] for each in levels)
    return list(chain.from_iterable(meanings))


def _cross(template: Any, factors: Mapping[str, list[Any]]) -> list[Family]:
    shown = [name for name, levels in factors.items() if name in REGISTERS or len(levels) > 1]
    of_growth = [name for name in factors if name != "pruning" or not shares_trees(template)]
    families = defaultdict(list)
    for combination in product(*factors.values()):
        parameters = dict(zip(factors, combination, strict=True))
        levels = {factor: _label(level) for factor, level in parameters.items()}
        name = " + ".join(levels[f] if f in REGISTERS else f"{f}={levels[f]}" for f in shown)
        growth = tuple(levels[f] for f in of_growth)
        columns = {f"param_{f}" if f in _TAKEN_COLUMNS else f: levels[f] for f in factors}
        _check_owners(parameters)
        # Cloned levels, because setting a nested parameter would change the caller's object.
        estimator = clone(template).set_params(**clone(parameters, safe=False))
        families[growth].append(Method(name or _label(template), estimator, columns))
    return list(families.values())


def _check_owners(parameters: Mapping[str, Any]) -> None:
    for name in parameters:
        owner = name.rpartition("__")[0]
        if owner in parameters and not hasattr(parameters[owner], "set_params"):
            raise ValueError(
                f"{name} cannot be set on {owner}={parameters[owner]!r}: "
                f"give {owner} as objects that have this parameter"
            )


def _named(baselines: Any) -> list[tuple[str, Any]]:
    if isinstance(baselines, Mapping):
        return [(str(name), clone(baseline)) for name, baseline in baselines.items()]
    listed = [baselines] if hasattr(baselines, "fit") else baselines
    return [(_label(baseline), clone(baseline)) for baseline in listed]


def _seeded(estimator: Any, seed: int) -> Any:
    """A copy that gives the same results in every run."""
    seeds = nested_parameters(estimator, "random_state")
    return clone(estimator).set_params(**{key: seed for key in seeds if seeds[key] is None})


def _label(level: Any) -> str:
    if level is None:
        return "none"
    return " ".join(str(getattr(level, "__name__", level)).split())
