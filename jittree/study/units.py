"""The unit of work: fit and score one family of methods on one fold."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from jittree._jit import ALONE
from jittree.data.datasets import Dataset
from jittree.data.schema import as_features
from jittree.estimators import TreeClassifier, TreeRegressor
from jittree.grow import crossovers
from jittree.study import metrics
from jittree.study.folds import Fold, Protocol
from jittree.study.methods import Family, nested_parameters, shares_trees
from jittree.tree import routing

Row = dict[str, Any]

_REHEARSAL_ROWS = 64
_rehearsed: set[tuple[Any, ...]] = set()  # in this process


class Unit(NamedTuple):
    """The work that a worker takes at once. It gives one row for each method of the family."""

    dataset: Dataset
    fold: Fold
    family: Family

    def labels(self) -> list[Row]:
        """The columns that say which fit each row is."""
        shared = {
            "dataset": self.dataset.name,
            "task": self.dataset.task,
            "repeat": self.fold.repeat,
            "fold": self.fold.number,
            "train_rows": len(self.fold.train),
            "test_rows": len(self.fold.test),
        }
        return [method.levels | shared | {"method": method.name} for method in self.family]


def plan_units(
    datasets: Sequence[Dataset], protocol: Protocol, families: Mapping[str, list[Family]]
) -> list[Unit]:
    return [
        Unit(coded if shares_trees(family[0].estimator) else dataset, fold, family)
        for dataset, coded in zip(datasets, map(_with_text_coded, datasets), strict=True)
        for fold in protocol.folds(dataset)
        for family in families[dataset.task]
    ]


def run_unit(dataset: Dataset, fold: Fold, family: Family, threads: int) -> list[Row]:
    """Each method's scores and costs, or its failure."""
    rehearse(dataset, fold, family)
    return _outcomes(dataset, fold, family, threads)


def rehearse(dataset: Dataset, fold: Fold, family: Family) -> None:
    """Run the family on a few rows, so that loading and compiling kernels is no method's time."""
    X, train, estimator = dataset.X, fold.train, family[0].estimator
    if not _is_jittree(estimator):
        return
    # A user's criterion is compiled for each number of classes, so the sample has them all.
    firsts = train[:0]
    if dataset.task == "classification":
        firsts = train[np.unique(dataset.outcomes[train], return_index=True)[1]]
    is_binned = len(train) >= crossovers.MIN_BINNED_ROWS
    kernels = (
        type(estimator).__name__,
        str([method.levels or method.name for method in family]),
        getattr(estimator.criterion, "token", None),
        frozenset(dtype.name for dtype in X.dtypes) if isinstance(X, pd.DataFrame) else X.dtype,
        len(firsts),
        is_binned,
    )
    if kernels not in _rehearsed:
        size = 2 * crossovers.MIN_BINNED_ROWS if is_binned else _REHEARSAL_ROWS
        rows = np.union1d(firsts, train[:: max(1, len(train) // max(size, 1))])
        _outcomes(dataset, fold._replace(train=rows, test=rows), family, threads=1)
        _rehearsed.add(kernels)


def failure(error: BaseException) -> Row:
    return {"failure": " ".join(f"{type(error).__name__}: {error}".split())}


class _Fit(NamedTuple):
    model: Any
    seconds: float


def _is_jittree(estimator: Any) -> bool:
    return isinstance(estimator, TreeClassifier | TreeRegressor)


def _with_text_coded(dataset: Dataset) -> Dataset:
    """Categorical columns give the trees that text gives, with no hashing in every fit."""
    if not isinstance(dataset.X, pd.DataFrame):
        return dataset
    coded = dataset
    for position, (_, column) in enumerate(dataset.X.items()):
        if pd.api.types.infer_dtype(column) == "string":
            if coded is dataset:
                coded = copy(dataset)
                coded.X = dataset.X.copy(deep=False)
            coded.X.isetitem(position, column.astype("category").array)
    return coded


def _outcomes(dataset: Dataset, fold: Fold, family: Family, threads: int) -> list[Row]:
    try:
        fits = _fit(family, *dataset.take(fold.train), threads)
    except Exception as error:
        return [failure(error)] * len(family)
    score = _scorer(dataset, fold.test, fits)
    outcomes = []
    for fit in fits:
        try:
            if isinstance(fit, Exception):
                raise fit
            outcomes.append(score(fit.model) | _describe(fit))
        except Exception as error:
            outcomes.append(failure(error))
    return outcomes


def _fit(family: Family, X: Any, y: Any, threads: int) -> Sequence[_Fit | Exception]:
    estimator = clone(family[0].estimator)
    jobs = nested_parameters(estimator, "n_jobs")
    estimator.set_params(**{key: threads for key in jobs if jobs[key] is not None})
    if shares_trees(estimator):
        models = estimator.fit_prunings(X, y, [method.estimator.pruning for method in family])
        return [m if isinstance(m, Exception) else _Fit(m, m.fit_seconds_) for m in models]
    start = perf_counter()
    estimator.fit(X, y)
    return [_Fit(estimator, perf_counter() - start)]


def _scorer(
    dataset: Dataset, rows: np.ndarray, fits: Sequence[_Fit | Exception]
) -> Callable[[Any], Row]:
    X, labels = dataset.take(rows)
    truth = dataset.outcomes[rows]

    @cache
    def encoded() -> Any:
        """The test rows for all the family's trees, which share a schema."""
        model = next(fit.model for fit in fits if isinstance(fit, _Fit))
        return model.schema_.encode(as_features(X))

    def estimates(model: Any) -> np.ndarray:
        try:
            return routing.estimate(model.tree_, encoded(), ALONE)
        except routing.InfiniteValue as error:
            raise model.schema_.infinity_error(error.feature) from None

    def regression(model: Any) -> Row:
        is_plain = _inherits(model, TreeRegressor, "predict")
        predicted = np.ravel(estimates(model) if is_plain else model.predict(X))
        if not np.isfinite(predicted).all():
            raise ValueError("the model predicted missing or infinite values")
        return metrics.regression_scores(truth, predicted)

    def classification(model: Any) -> Row:
        if _inherits(model, TreeClassifier, "predict", "predict_proba"):
            own: Any = estimates(model)
            correct = class_numbers(model)[model.tree_.decide(own)] == truth
        else:
            own = model.predict_proba(X) if hasattr(model, "predict_proba") else None
            correct = np.ravel(model.predict(X)) == np.asarray(labels)
        scores = metrics.label_scores(truth, correct)
        if own is None:
            return scores
        # A rare class may be absent from the training rows, and so from the model's columns.
        probabilities = np.zeros((len(truth), len(dataset.class_numbers)))
        probabilities[:, class_numbers(model)] = own
        return scores | metrics.probability_scores(truth, probabilities)

    def class_numbers(model: Any) -> np.ndarray:
        return np.array([dataset.class_numbers[label] for label in model.classes_])

    score = regression if dataset.task == "regression" else classification
    return lambda model: {name: float(value) for name, value in score(model).items()}


def _inherits(model: Any, kind: type, *methods: str) -> bool:
    return all(getattr(type(model), name, None) is getattr(kind, name) for name in methods)


def _describe(fit: _Fit) -> Row:
    model = fit.model
    description: Row = {"fit_seconds": fit.seconds}
    if hasattr(model, "get_n_leaves"):
        description |= {"leaves": int(model.get_n_leaves()), "depth": int(model.get_depth())}
    if _is_jittree(model):
        description["fingerprint"] = model.tree_.fingerprint()
    return description
