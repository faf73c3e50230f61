"""The two general estimators."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from jittree import criteria
from jittree._jit import Team
from jittree.estimators import targets
from jittree.estimators.base import BaseTree
from jittree.estimators.parameters import flag, non_negative
from jittree.estimators.score_table import score_table
from jittree.grow import Options
from jittree.pruning.smoothing import check_m, smooth
from jittree.tree import Tree
from jittree.tree.routing import Sample


@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(ClassifierMixin, BaseTree):
    """A classification tree with any criterion, split shape, missing-value strategy and pruner.

    docs/guide.md describes the parameters. Those that scikit-learn's trees have mean the same here.
    """

    criterion: Any = "gini"
    class_weight: Any = None
    smoothing: float | str | None = None
    # C4.5's rules for growth.
    min_cases: float | None = None
    above_average_gain: bool = False
    threshold_penalty: bool = False
    collapse: bool = False

    _task = "classification"

    def predict(self, X: Any) -> np.ndarray:
        tree = self._fitted_tree()
        if tree.missing == "fractional":
            return self.classes_[tree.decide(self.predict_proba(X))]
        return self.classes_.take(tree.label.take(self.apply(X)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's class probabilities, in the order of `classes_`."""
        return self._route(X, to_leaves=False)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _learn_targets(self, y: Any, n_rows: int, team: Team) -> np.ndarray:
        encoded, (self.classes_, self._class_ranks) = targets.class_targets(y, n_rows, team)
        self.n_classes_ = len(self.classes_)
        self._class_weights = targets.class_weights(self.class_weight, encoded, self.classes_)
        return encoded

    def _known_targets(self, y: Any, n_rows: int, name: str, team: Team) -> np.ndarray:
        return targets.known_class_targets(y, n_rows, self.classes_, name, team)

    def _weights(self, encoded: np.ndarray, sample_weight: Any, name: str) -> np.ndarray | None:
        weights = super()._weights(encoded, sample_weight, name)
        if self._class_weights is None:
            return weights
        by_class = self._class_weights[encoded.astype(np.intp)]
        return by_class if weights is None else weights * by_class

    def _smoothed(self, tree: Tree) -> Tree:
        check_m("smoothing", self.smoothing)
        return tree if self.smoothing is None else smooth(tree, self.smoothing)

    def _options(self, n_rows: int, n_features: int) -> Options:
        check_m("smoothing", self.smoothing)
        return replace(
            super()._options(n_rows, n_features),
            min_cases=None if self.min_cases is None else non_negative("min_cases", self.min_cases),
            above_average_gain=flag("above_average_gain", self.above_average_gain),
            collapse=flag("collapse", self.collapse),
            threshold_penalty=flag("threshold_penalty", self.threshold_penalty),
        )

    def _finish(self, tree: Tree, sample: Sample) -> Tree:
        return tree if self._class_ranks is None else replace(tree, class_ranks=self._class_ranks)


@dataclass(kw_only=True, repr=False, eq=False)
class TreeRegressor(RegressorMixin, BaseTree):
    """A regression tree with any criterion, split shape, missing-value strategy and pruner.

    docs/guide.md describes the parameters. Those that scikit-learn's trees have mean the same here.
    """

    criterion: Any = "squared_error"

    _task = "regression"

    def predict(self, X: Any) -> np.ndarray:
        return self._route(X, to_leaves=False)[:, 0]


def score_splits(
    X: Any, y: Any, criterion: Any = "gini", *, sample_weight: Any = None, **params: Any
) -> pd.DataFrame:
    """Each feature's best split of all the rows, with its `score` and the textbook's figures.

    `params` are the estimators' own, such as `categorical_split` and `missing`.
    """
    is_regression = "regression" in criteria.resolve(criterion).tasks
    model = (TreeRegressor if is_regression else TreeClassifier)(criterion=criterion, **params)
    with model._training(X, y, sample_weight) as training:
        return score_table(training, model.schema_, np.ones(len(training.sample.rows)))
