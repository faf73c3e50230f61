"""Prepares a table once, and grows trees on any of its rows."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from jittree._jit import Team, lead, spread
from jittree.data.survey import Survey
from jittree.grow import crossovers
from jittree.grow.assembly import assemble, output_of
from jittree.grow.best_first import grow_best_first
from jittree.grow.binning import make_bins
from jittree.grow.driver import Crew, grow_nodes, grow_subtrees, plant
from jittree.grow.options import Options
from jittree.grow.quantiles import Grids
from jittree.grow.rules import Problem, can_bound, make_rules
from jittree.grow.state import FINDING, NEEDS_ROOM, PAUSED, POOL_FULL, RUNNING, SUBTREE, Pool, Work
from jittree.grow.workspace import enlarge, make_scratch, make_work, refuse_huge_tree, stats_width
from jittree.tree import Tree

_MAX_WAITING = 1024
_SECONDS_PER_CALL = 0.1


class Grower:
    def __init__(
        self, problem: Problem, found: Survey, options: Options, has_missing: bool, team: Team
    ) -> None:
        self.problem, self.options = problem, options
        self.grids = Grids(problem.table, found, options.max_bins, team)
        self.has_missing = has_missing
        has_sums, bounded = not options.criterion.uses_medians, can_bound(options, problem)
        self.bins = make_bins(self.grids.table, self.grids.found, has_sums, bounded, team)

    def grow(self, rows: np.ndarray, team: Team, **changes: Any) -> Tree:
        """A tree on some rows, given as ascending uint32. All must have positive weight."""
        options = replace(self.options, **changes) if changes else self.options
        if options.max_leaf_nodes is None:
            return self._grow(rows, options, team)
        return grow_best_first(lambda limited: self._grow(rows, limited, team), options)

    def split_node(self, rows: np.ndarray, shares: np.ndarray, team: Team) -> Tree:
        """The one split that a node would make if it held these shares of the tree's rows."""
        return self._grow(rows, replace(self.options, max_depth=1), team, self._node(rows, shares))

    def weigh_gains(
        self, rows: np.ndarray, shares: np.ndarray, team: Team
    ) -> tuple[np.ndarray, float]:
        """At such a node, each feature's gain as C4.5 sees it, and the least that may compete."""
        options = replace(self.options, max_depth=1, max_features=None, above_average_gain=True)
        growth = _Growth(self, rows, options, team, self._node(rows, shares))
        findings = np.zeros(self.problem.table.n_features, FINDING)
        findings["score"] = -np.inf
        top = growth.top
        top.replace(findings=findings, subtree_size=0)
        growth.run()
        gains = np.where(findings["score"] > -np.inf, findings["gain"], np.nan)
        return gains, top.least_gain

    def _node(self, rows: np.ndarray, shares: np.ndarray) -> Pool:
        weights = shares if self.problem.weights is None else shares * self.problem.weights[rows]
        is_in = shares > 0
        return Pool(rows=rows[is_in], weights=weights[is_in])

    def _grow(
        self, rows: np.ndarray, options: Options, team: Team, root: Pool | None = None
    ) -> Tree:
        growth = _Growth(self, rows, options, team, root or Pool(rows=rows))
        nodes, surrogates, routes, stats = growth.run()
        self.problem.restore_units(nodes, stats, options.criterion.degree)
        self.grids.restore_thresholds(nodes, surrogates)
        return Tree(nodes, surrogates, routes, stats, self.problem.is_regression, options.missing)


class _Growth:
    """One tree in the making."""

    def __init__(
        self, grower: Grower, rows: np.ndarray, options: Options, team: Team, root: Pool
    ) -> None:
        problem, n_rows = grower.problem, len(rows)
        self.criterion = options.criterion
        self.team, self.n_rows, self.bins = team, n_rows, grower.bins
        self.rules = rules = make_rules(options, problem, grower.bins, rows, grower.has_missing)
        self.max_groups = int(problem.table.columns["n_levels"].max()) + 2
        settings = np.array(options.criterion.settings(), np.float64)
        scratches = [
            make_scratch(rules, n_rows, self.max_groups, settings) for _ in range(team.size)
        ]
        self.shared: dict[str, Any] = {
            "scratches": scratches,
            "row_targets": problem.targets,
            "row_weights": (0,) if problem.weights is None else problem.weights,
        }
        root.replace(subtrees=np.array([(0, 0, len(root.rows), 0, options.seed, 0, 0)], SUBTREE))
        self.top = self._workspace(team, n_rows, root)
        self.workers: list[Work] = []
        self.grown: list[np.ndarray] = []  # the subtrees that workers have finished
        size = max(
            int(n_rows * crossovers.SUBTREE_SHARE),
            crossovers.SUBTREE_VALUES // problem.table.n_features,
        )
        if size < n_rows:
            is_fractional = options.missing == "fractional" and rules.weighted
            pool = Pool(
                subtrees=np.empty(_MAX_WAITING, SUBTREE),
                rows=(n_rows,),
                weights=(n_rows if is_fractional else 0,),
            )
            self.top.replace(pool=pool, subtree_size=size)
        self.budget = crossovers.FIRST_BUDGET

    def _workspace(self, team: Team, capacity: int, source: Pool) -> Work:
        sizes = capacity, self.n_rows, self.max_groups
        return make_work(self.rules, self.bins, team, *sizes, source=source, **self.shared)

    def run(self) -> tuple[np.ndarray, ...]:
        top = self.top
        plant(top, 0)
        while top.n_frames:
            self._advance([top], partial(lead, self.team, grow_nodes.address, top))
            if top.status == POOL_FULL or (top.subtree_size and not top.n_frames):
                self._empty_pool()
        outputs = [output_of(work) for work in (top, *self.workers)]
        n_empty = sum(work.n_empty for work in (top, *self.workers))
        # Assembly copies the tree twice, so give the working memory back first.
        del top, self.top, self.workers, self.shared
        return assemble(outputs, self.grown, n_empty, stats_width(self.rules))

    def _advance(self, works: list[Work], step: Callable[[], None]) -> None:
        """Run a kernel for about a tenth of a second, however slow the criterion."""
        for work in works:
            work.status, work.budget = RUNNING, self.budget
        start = time.perf_counter()
        step()
        seconds = time.perf_counter() - start
        # A call that ended early says nothing of how long the whole budget would take.
        most_growth = 4 if all(work.status == PAUSED for work in works) else 1
        self.budget = int(self.budget * min(_SECONDS_PER_CALL / (seconds + 1e-9), most_growth)) + 1
        for scratch in self.top.scratches:
            if scratch.sheet.failed:
                raise self.criterion.explain_failure(scratch.sheet)
        refuse_huge_tree([self.top, *self.workers])
        for work in works:
            if work.status == NEEDS_ROOM:
                enlarge(work)

    def _empty_pool(self) -> None:
        pool, team = self.top.pool, self.team
        subtrees = pool.subtrees[: pool.n_subtrees]
        if len(subtrees) == 0:
            return
        for slot in range(len(self.workers), team.size):
            alone = Team(size=1, first_slot=slot)
            self.workers.append(self._workspace(alone, self.top.subtree_size, pool))
        longest_first = np.argsort(-subtrees["size"], kind="stable")  # to finish together
        crew = Crew(workers=self.workers, queue=longest_first, next_in_queue=np.zeros(1, np.int64))
        step = partial(spread, team, grow_subtrees.address, crew, team.size)
        self.budget = min(self.budget, crossovers.FIRST_BUDGET)  # small nodes cost more per value
        while crew.next_in_queue[0] < len(subtrees) or any(w.n_frames for w in self.workers):
            self._advance(self.workers, step)
        self.grown.append(subtrees.copy())
        pool.n_subtrees = pool.n_entries = 0
