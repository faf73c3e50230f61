"""What classifiers and regressors share: parameters, fitting, pruning and routing."""

import copy
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch

from jittree import criteria
from jittree import pruning as pruners
from jittree._jit import ALONE, Team, team_of
from jittree._named import is_whole, require
from jittree.criteria import Criterion
from jittree.data.schema import Features, Schema, as_features, learn_schema
from jittree.data.survey import Survey, survey
from jittree.estimators import targets
from jittree.estimators.parameters import check_n_jobs, growth_options, non_negative
from jittree.estimators.score_table import score_table, shares_at
from jittree.estimators.training import Training
from jittree.grow import Options
from jittree.pruning import CostComplexity, Pruner, PruningData
from jittree.tree import Tree, routing
from jittree.tree.routing import InfiniteValue, Sample


@dataclass(kw_only=True, repr=False, eq=False)
class BaseTree(BaseEstimator):
    criterion: Any
    categorical_split: str = "subset"
    missing: str = "learned"
    pruning: Any = None
    max_depth: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_leaf_nodes: int | None = None
    max_features: int | float | str | None = None
    max_bins: int | None = None
    ccp_alpha: float = 0.0
    categorical_features: Any = "from_dtype"
    random_state: Any = 0
    n_jobs: int | None = -1

    _task: ClassVar[str]
    _prior_factors = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Grow the tree and prune it.

        A pruner that needs validation rows uses `X_val` and `y_val`, or else holds some out.
        """
        start, pruner = time.perf_counter(), self._pruner(self.pruning)
        model = self._unfitted_twin()  # a fit that fails or is interrupted leaves self as it was
        with model._training(X, y, sample_weight) as training:
            validation = model._validation(X_val, y_val, sample_weight_val)
            model._prune(pruner, *training.grown_for(pruner, validation))
        model.fit_seconds_ = time.perf_counter() - start
        self.__dict__ = model.__dict__
        return self

    def fit_prunings(self, X: Any, y: Any, prunings: Iterable[Any]) -> list[Self | Exception]:
        """For each pruning, the model that `fit` would give, or the exception that it would raise.

        The table is encoded once, and pruners share every tree that they can.
        """
        start, base = time.perf_counter(), self._unfitted_twin()
        results: list[Self | Exception] = []
        with base._training(X, y, None) as training:
            encoding_seconds = time.perf_counter() - start
            for pruning in prunings:
                start, training.reused_seconds = time.perf_counter() - encoding_seconds, 0.0
                model = copy.copy(base)
                model.pruning = pruning
                try:
                    pruner = model._pruner(pruning)
                    model._prune(pruner, *training.grown_for(pruner, None))
                except Exception as error:
                    results.append(error)
                else:
                    model.fit_seconds_ = time.perf_counter() - start + training.reused_seconds
                    results.append(model)
        return results

    def pruned(
        self,
        pruning: Any,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """A new model with this one's tree pruned. The tree is not grown again.

        Give validation rows to a pruner that needs them. Give the training rows as `X` and `y` to
        one that cross-validates or reads them.
        """
        tree, model = self._fitted_tree(), copy.copy(self)
        if tree.estimates is not None:  # pruning starts from the counts
            tree = replace(tree, estimates=None)
        model.pruning, model.ccp_alpha = pruning, 0.0
        pruner = model._pruner(pruning)
        validation = model._validation(X_val, y_val, sample_weight_val)
        if X is None:
            data = PruningData(None, validation, None, None, ALONE)
            model._prune(pruner, tree, data)
        else:
            with model._known_training(X, y, sample_weight) as training:
                model._prune(pruner, tree, training.pruning_data(training.sample, validation))
        return model

    def score_splits(
        self, X: Any, y: Any, sample_weight: Any = None, *, node: int = 0
    ) -> pd.DataFrame:
        """Each feature's best split at a node, from the training rows. `chosen` marks its own."""
        tree = self._fitted_tree()
        is_node = is_whole(node, 0) and node < tree.node_count
        require(is_node, "node", node, f"a node's number, below {tree.node_count}")
        with self._known_training(X, y, sample_weight) as training:
            table = score_table(training, self.schema_, shares_at(tree, node, training))
        return table.assign(chosen=np.arange(len(table)) == tree.feature[node])

    def apply(self, X: Any) -> np.ndarray:
        """Each row's leaf. A row that the tree would share out follows the heaviest branch."""
        return self._route(X, to_leaves=True)

    def decision_path(self, X: Any) -> csr_matrix:
        """A rows-by-nodes matrix that marks the path to each row's leaf."""
        nodes, tree = self.apply(X), self.tree_
        ends = np.concatenate(([0], (tree.depth[nodes] + 1).cumsum()))
        path, places = np.empty(ends[-1], np.int64), ends[1:] - 1
        while len(nodes):
            path[places] = nodes
            nodes, places = tree.parent[nodes[nodes > 0]], places[nodes > 0] - 1
        shape = len(ends) - 1, tree.node_count
        return csr_matrix((np.ones(len(path), np.int64), path, ends), shape=shape)

    def get_depth(self) -> int:
        return self._fitted_tree().max_depth

    def get_n_leaves(self) -> int:
        return self._fitted_tree().n_leaves

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the total fall in impurity."""
        tree = self._fitted_tree()
        risk = tree.impurity * (tree.weight / tree.weight[0])
        falls = risk - np.bincount(tree.parent[1:], risk[1:], tree.node_count)
        splits = ~tree.is_leaf
        totals = np.bincount(tree.feature[splits], falls[splits].clip(0), self.n_features_in_)
        return totals / (totals.sum() or 1.0)

    @property
    def pruning_path_(self) -> pd.DataFrame:
        """The strengths that the pruner weighed, with each one's size and errors."""
        if getattr(self, "_path", None) is None:
            raise AttributeError(
                "pruning_path_ needs a model fitted with a pruner that has a strength."
            )
        return pd.DataFrame(self._path)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The values of `ccp_alpha` at which the tree changes, and its impurity at each."""
        model = clone(self).set_params(pruning=None, ccp_alpha=0.0).fit(X, y, sample_weight)
        alphas, impurities = CostComplexity(risk="impurity").risk_path(model.tree_)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def _html_repr(self) -> str:
        """In a notebook, a fitted model shows its tree."""
        if not hasattr(self, "tree_"):
            return super()._html_repr()
        from jittree.export.tree_plot import tree_svg  # matplotlib is slow to import

        svg = tree_svg(self)
        return f'<div style="overflow-x: auto">{svg[svg.index("<svg") :]}</div>'

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def _fitted_tree(self) -> Tree:
        if not hasattr(self, "tree_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.tree_

    def _unfitted_twin(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = {k: v for k, v in vars(self).items() if k != "feature_names_in_"}
        return twin

    def _route(self, X: Any, *, to_leaves: bool) -> np.ndarray:
        """Each row's leaf, or its estimates."""
        tree, schema = self._fitted_tree(), self.schema_
        try:
            if schema.is_plain_row(X):
                return routing.route_row(tree, X, to_leaves)
            check_n_jobs(self.n_jobs)
            table = schema.encode(as_features(X), type(self).__name__)
            with team_of(self.n_jobs, 4 * table.n_rows) as team:
                return (routing.find_leaves if to_leaves else routing.estimate)(tree, table, team)
        except InfiniteValue as error:
            raise schema.infinity_error(error.feature) from None

    def _pruner(self, pruning: Any) -> Pruner | None:
        if non_negative("ccp_alpha", self.ccp_alpha) == 0:
            return None if pruning is None else pruners.resolve(pruning, self._task)
        if pruning is not None:
            raise ValueError(
                f"ccp_alpha and pruning={pruning!r} cannot be used together. Set pruning=None, or "
                "pruning=CostComplexity(alpha=...)."
            )
        return CostComplexity(self.ccp_alpha, risk="impurity")

    def _prune(self, pruner: Pruner | None, tree: Tree, data: PruningData) -> None:
        tree, self._path = (tree, None) if pruner is None else pruner.apply(tree, data)
        self.tree_ = self._smoothed(tree)

    def _smoothed(self, tree: Tree) -> Tree:
        return tree

    @contextmanager
    def _training(self, X: Any, y: Any, sample_weight: Any) -> Iterator[Training]:
        """Check and encode the training data, and learn the features and classes from it."""
        X = as_features(X)
        options = self._options(*X.shape)
        with team_of(self.n_jobs, X.size) as team:
            encoded = self._learn_targets(y, len(X), team)
            weights = self._weights(encoded, sample_weight, "sample_weight")
            rows = targets.rows_with_weight(weights, len(X), "sample_weight")
            schema, table, found = learn_schema(X, self.categorical_features, rows, team)
            self._set_schema(schema)
            sample = Sample(table, encoded, weights, rows, found.lacks_any, self._prior_factors)
            yield self._make_training(sample, found, options, team)

    def _set_schema(self, schema: Schema) -> None:
        self.schema_, self.n_features_in_, self.n_outputs_ = schema, schema.n_features, 1
        if schema.names is not None and all(isinstance(name, str) for name in schema.names):
            self.feature_names_in_ = np.array(schema.names, dtype=object)

    def _validation(self, X: Any, y: Any, sample_weight: Any) -> Sample | None:
        if X is None and y is None and sample_weight is None:
            return None
        if X is None or y is None:
            raise ValueError("X_val and y_val must be given together.")
        X = as_features(X, "X_val")
        return self._known_sample(X, y, sample_weight, "_val", ALONE)[0]

    def _known_sample(
        self, X: Features, y: Any, sample_weight: Any, suffix: str, team: Team
    ) -> tuple[Sample, Survey]:
        """More rows with the model's features. Those of unknown classes are left out."""
        table = self.schema_.encode(X, type(self).__name__)
        found = survey(table, team)
        self.schema_.refuse_infinity(found)
        encoded = self._known_targets(y, len(X), "y" + suffix, team)
        weights = self._weights(encoded, sample_weight, "sample_weight" + suffix)
        rows = targets.rows_with_weight(weights, len(X), "sample_weight" + suffix)
        if self._task == "classification":
            rows = rows[encoded[rows] >= 0]
        return Sample(table, encoded, weights, rows, found.lacks_any, self._prior_factors), found

    @contextmanager
    def _known_training(self, X: Any, y: Any, sample_weight: Any) -> Iterator[Training]:
        """The training data again, for a fitted model."""
        X = as_features(X)
        options = self._options(*X.shape)
        with team_of(self.n_jobs, X.size) as team:
            yield self._make_training(
                *self._known_sample(X, y, sample_weight, "", team), options, team
            )

    def _make_training(
        self, sample: Sample, found: Survey, options: Options, team: Team
    ) -> Training:
        options.criterion.check_targets(
            sample.targets if sample.weights is None else sample.targets[sample.rows]
        )
        return Training(
            sample=sample,
            split_weights=self._split_weights(sample),
            found=found,
            options=options,
            n_classes=getattr(self, "n_classes_", 0),
            finish=self._finish,
            team=team,
            n_jobs=self.n_jobs,
        )

    def _criterion(self) -> Criterion:
        return criteria.resolve(self.criterion, self._task)

    def _split_weights(self, sample: Sample) -> np.ndarray | None:
        return sample.weights

    def _options(self, n_rows: int, n_features: int) -> Options:
        return growth_options(self, n_rows, n_features)

    def _weights(self, encoded: np.ndarray, sample_weight: Any, name: str) -> np.ndarray | None:
        return targets.row_weights(sample_weight, len(encoded), name)

    def _finish(self, tree: Tree, sample: Sample) -> Tree:
        """The estimator's own touches to a newly grown tree."""
        return tree

    def _learn_targets(self, y: Any, n_rows: int, team: Team) -> np.ndarray:
        return self._known_targets(y, n_rows, "y", team)

    def _known_targets(self, y: Any, n_rows: int, name: str, team: Team) -> np.ndarray:
        return targets.regression_targets(y, n_rows, name, team)
