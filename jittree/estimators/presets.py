"""The classic algorithms, as settings of the one engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jittree._jit import Team
from jittree._named import require
from jittree.estimators.base import BaseTree
from jittree.estimators.parameters import non_negative
from jittree.estimators.trees import TreeClassifier, TreeRegressor
from jittree.grow import Options
from jittree.grow.state import JUST_ABOVE, JUST_BELOW
from jittree.pruning import CostComplexity, Pruner
from jittree.tree import Tree, layout
from jittree.tree.routing import Sample


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(TreeClassifier):
    """ID3 (Quinlan 1986). A node stays a leaf unless some split gains more than `min_gain`."""

    criterion: Any = "entropy"
    categorical_split: str = "multiway"
    missing: str = "fractional"
    min_gain: float = 0.0

    def _options(self, n_rows: int, n_features: int) -> Options:
        min_gain = non_negative("min_gain", self.min_gain)
        return replace(super()._options(n_rows, n_features), min_gain=min_gain)


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(TreeClassifier):
    """C4.5 (Quinlan 1993, 1996), as Weka's J48 runs it. `pruning=None` gives the unpruned tree."""

    criterion: Any = "gain_ratio"
    categorical_split: str = "multiway"
    missing: str = "fractional"
    pruning: Any = "error_based"
    min_cases: float | None = 2
    above_average_gain: bool = True
    threshold_penalty: bool = True
    collapse: bool = True

    def _options(self, n_rows: int, n_features: int) -> Options:
        # Rounding must not hide a training value that lies exactly half way.
        options = super()._options(n_rows, n_features)
        return replace(options, min_gain=0.0, threshold_lean=JUST_ABOVE)

    def _finish(self, tree: Tree, sample: Sample) -> Tree:
        """Lower each threshold to a value that occurs in the training set."""
        tree = super()._finish(tree, sample)
        nodes, surrogates = tree.nodes.copy(), tree.surrogates.copy()
        for tests in (nodes, surrogates):
            is_cut = (tests["kind"] == layout.AT_MOST) | (tests["kind"] == layout.ABOVE)
            cuts = np.flatnonzero(is_cut & np.isfinite(tests["threshold"]))
            features, thresholds = tests["feature"][cuts], tests["threshold"]
            for feature in np.unique(features):
                own, values = cuts[features == feature], sample.table.values(feature, sample.rows)
                values.sort()
                thresholds[own] = values[values.searchsorted(thresholds[own], side="right") - 1]
        return replace(tree, nodes=nodes, surrogates=surrogates)


@dataclass(kw_only=True, repr=False, eq=False)
class _CART(BaseTree):
    missing: str = "surrogate"
    pruning: Any = "cost_complexity"
    cv: Any = 10
    se_rule: float = 1.0
    min_impurity_split: float = 0.0

    @property
    def pruning_table_(self) -> pd.DataFrame:
        """The cost-complexity path as rpart's `printcp` shows it, relative to the root's error."""
        path = self.pruning_path_[::-1]
        root_error = path["training_error"].iloc[0] or 1.0
        columns = {
            "CP": path["strength"] / root_error,
            "nsplit": path["leaves"] - 1,
            "rel_error": path["training_error"] / root_error,
            "xerror": path["held_out_error"] / root_error,
            "xstd": path["held_out_se"] / root_error,
        }
        return pd.DataFrame(columns).drop_duplicates("nsplit", keep="last").reset_index(drop=True)

    def _options(self, n_rows: int, n_features: int) -> Options:
        return replace(
            super()._options(n_rows, n_features),
            min_gain=0.0,
            min_impurity_split=non_negative("min_impurity_split", self.min_impurity_split),
            exact_subsets=False,
            threshold_lean=JUST_BELOW,
        )

    def _pruner(self, pruning: Any) -> Pruner | None:
        pruner = super()._pruner(pruning)
        if isinstance(pruning, str) and isinstance(pruner, CostComplexity):
            pruner.set_params(cv=self.cv, se_rule=self.se_rule).check()
        return pruner


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(_CART, TreeClassifier):
    """CART (Breiman et al. 1984), as rpart runs it, pruned by cross-validation.

    `priors` has each class's share in the population. `cost_matrix[i][j]` is the cost of
    predicting class j for a row of class i. Both follow the order of `classes_`; a dict, a Series
    or a DataFrame is matched by label.
    """

    criterion: Any = "gini"
    priors: Any = None
    cost_matrix: Any = None

    def _learn_targets(self, y: Any, n_rows: int, team: Team) -> np.ndarray:
        encoded = super()._learn_targets(y, n_rows, team)
        self._costs = None if self.cost_matrix is None else self._checked_costs()
        self._prior_factors: Any = None
        return encoded

    def _by_class(self, name: str, ndim: int, expected: str) -> np.ndarray:
        given = getattr(self, name)
        try:
            if isinstance(given, dict | pd.Series) and ndim == 1:
                values = np.array([given[label] for label in self.classes_.tolist()], float)
            elif isinstance(given, pd.DataFrame):
                values = given.loc[self.classes_, self.classes_].to_numpy(float)
            else:
                values = np.array(given, float)
        except (KeyError, TypeError, ValueError):
            values = np.empty(0)
        is_valid = values.shape == (self.n_classes_,) * ndim and np.isfinite(values).all()
        require(
            is_valid and (values >= 0).all(),
            name,
            given,
            f"{expected} {self.classes_.tolist()[:20]}",
        )
        return values

    def _checked_costs(self) -> np.ndarray:
        costs = self._by_class("cost_matrix", 2, "a square of costs of 0 or more for the classes")
        is_valid = not costs.diagonal().any() and (len(costs) == 1 or costs.sum(axis=1).all())
        expected = "zero on its diagonal, with some cost in every row"
        require(is_valid, "cost_matrix", self.cost_matrix, expected)
        return costs

    def _weights(self, encoded: np.ndarray, sample_weight: Any, name: str) -> np.ndarray | None:
        weights = super()._weights(encoded, sample_weight, name)
        if self.priors is None:
            return weights
        classes = encoded.astype(np.intp)
        if self._prior_factors is None:  # the training rows come first, and fix the factors
            priors = self._by_class("priors", 1, "a share for each of the classes")
            require(abs(priors.sum() - 1) < 1e-6, "priors", self.priors, "shares that sum to 1")
            totals = np.bincount(classes, weights, self.n_classes_)
            self._prior_factors = priors * totals.sum() / np.where(totals > 0, totals, 1)
        return self._prior_factors[classes] * (1.0 if weights is None else weights)

    def _split_weights(self, sample: Sample) -> np.ndarray | None:
        """Breiman's altered priors: a class weighs as much as mistaking it costs."""
        if self._costs is None or self.n_classes_ == 1:
            return sample.weights
        by_row = self._cost_factors()[sample.targets.astype(np.intp)]
        return by_row if sample.weights is None else by_row * sample.weights

    def _cost_factors(self) -> np.ndarray:
        totals = np.asarray(self._costs).sum(axis=1)
        return totals / totals.min()

    def _finish(self, tree: Tree, sample: Sample) -> Tree:
        if self._costs is not None and self.n_classes_ > 1:
            stats, nodes = tree.stats / self._cost_factors(), tree.nodes.copy()
            nodes["weight"] = stats.sum(axis=1)
            nodes["impurity"] = self._criterion().impurities(stats)
            tree = replace(tree, nodes=nodes, stats=stats, costs=self._costs)
        return super()._finish(tree, sample)


@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(_CART, TreeRegressor):
    """CART's regression tree (Breiman et al. 1984), as rpart runs it."""

    criterion: Any = "squared_error"
