"""One training set, encoded once, and the trees grown from it for any number of pruners."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jittree._jit import ALONE, Team
from jittree._jit.team import count_threads
from jittree.data.survey import Survey, survey
from jittree.grow import Grower, Options
from jittree.grow.rules import Problem
from jittree.pruning import Pruner, PruningData
from jittree.pruning.base import Trial
from jittree.pruning.error_based import collapse
from jittree.pruning.folds import Fold, hold_out, make_folds
from jittree.tree import Tree
from jittree.tree.routing import Sample

# Up to this many values, each fold gets a thread. Beyond it, the memory of several growths at once
# is not worth it, as one growth keeps all threads busy.
_CONCURRENT_FOLD_VALUES = 10_000_000
# Below this many, a fold is mostly Python, and threads would only queue for the interpreter.
_TRIVIAL_FOLD_VALUES = 20_000
# For a pruner that decides top-down. It doubles until the pruner stops short of it.
_FIRST_DEPTH = 6


@dataclass
class Training:
    sample: Sample
    split_weights: np.ndarray | None  # the weights that growth uses, which costs may alter
    found: Survey
    options: Options
    n_classes: int  # 0 in regression
    finish: Callable[[Tree, Sample], Tree]  # the estimator's own touches to a new tree
    team: Team
    n_jobs: int | None
    # What the shared work would have cost, had it been done again each time.
    reused_seconds: float = field(default=0.0, init=False)
    _done: dict[Any, tuple[Any, float]] = field(default_factory=dict, init=False)
    _binned: Grower | None = field(default=None, init=False)

    def grown_for(
        self, pruner: Pruner | None, validation: Sample | None
    ) -> tuple[Tree, PruningData]:
        """The unpruned tree that a pruner starts from, and its data."""
        share = pruner.held_out_share() if pruner and validation is None else 0.0

        growing, held_out = self._once(("rows", share), lambda: self._hold_out(share))
        data = self.pruning_data(growing, validation or held_out)
        trims = self.options.collapse or self.options.max_leaf_nodes  # these need the whole tree
        if pruner and pruner.decides_top_down and not trims:
            depth = _FIRST_DEPTH
            while depth < self.options.max_depth:
                tree = self._grow(growing.rows, self.team, max_depth=depth)
                if pruner.prune(tree, data).max_depth < depth:
                    return tree, data
                depth *= 2
        return self._once(share, lambda: self._grow(growing.rows, self.team)), data

    def _hold_out(self, share: float) -> tuple[Sample, Sample | None]:
        if not share:
            return self.sample, None
        kept, held = hold_out(self.sample.rows, self._strata(), share, self.options.seed)
        return self.sample._replace(rows=kept), self.sample._replace(rows=held)

    def pruning_data(self, growing: Sample, validation: Sample | None) -> PruningData:
        return PruningData(
            growing, validation, self._shared_folds, self.options.criterion, self.team
        )

    def on_feature(self, feature: int, options: Options) -> "Training":
        """The same rows with only one feature."""
        sample = self.sample._replace(table=self.sample.table.select([feature]))
        return replace(self, sample=sample, found=survey(sample.table, self.team), options=options)

    def split_node(self, shares: np.ndarray) -> Tree:
        stump = self._grower().split_node(self.sample.rows, shares, self.team)
        return self.finish(stump, self.sample)

    def weigh_gains(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gains, least = self._grower().weigh_gains(self.sample.rows, shares, self.team)
        return gains, gains >= least

    def _grower(self) -> Grower:
        if self._binned is None:
            table, targets = self.sample.table, self.sample.targets
            problem = Problem(table, targets, self.split_weights, self.n_classes, self.team)
            self._binned = Grower(
                problem, self.found, self.options, self.sample.has_missing, self.team
            )
        return self._binned

    def _once(self, key: Any, work: Callable[[], Any]) -> Any:
        if key in self._done:
            self.reused_seconds += self._done[key][1]
        else:
            start = time.perf_counter()
            self._done[key] = work(), time.perf_counter() - start
        return self._done[key][0]

    def _grow(self, rows: np.ndarray, team: Team, **changes: Any) -> Tree:
        tree = self.finish(
            self._grower().grow(rows, team, **changes), self.sample._replace(rows=rows)
        )
        return collapse(tree) if self.options.collapse else tree

    def _strata(self) -> np.ndarray | None:
        return self.sample.targets if self.n_classes else None

    def _shared_folds(self, cv: Any) -> list[Trial]:
        return self._once(("folds", cv if isinstance(cv, int) else id(cv)), lambda: self._folds(cv))

    def _folds(self, cv: Any) -> list[Trial]:
        """For each fold, a tree grown without it, and its rows."""
        sample, table = self.sample, self.sample.table
        folds = make_folds(cv, sample, self._strata(), self.options.seed)
        n_threads, n_values = count_threads(self.n_jobs), table.n_rows * table.n_features

        def grow(fold: Fold, team: Team) -> Trial:
            tree = self._grow(fold[0], team, all_surrogates=False)
            return tree, self.pruning_data(*(sample._replace(rows=rows) for rows in fold))

        if n_threads > 1 and _TRIVIAL_FOLD_VALUES < n_values <= _CONCURRENT_FOLD_VALUES:
            self._grower()  # bins the table before the threads ask for it
            with ThreadPoolExecutor(n_threads) as pool:
                return list(pool.map(lambda fold: grow(fold, ALONE), folds))
        return [grow(fold, self.team) for fold in folds]
