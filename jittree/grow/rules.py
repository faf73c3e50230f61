"""Brings a problem to a safe numeric scale, and turns options into the kernels' rules."""

import math
from typing import Any

import numpy as np

from jittree._jit import Kernel, Team
from jittree.criteria import Criterion, Entropy, GainRatio, SquaredError
from jittree.criteria.pooling import estimate_kernel, term_kernel
from jittree.data.survey import survey
from jittree.data.table import Table
from jittree.grow import crossovers
from jittree.grow.binned_search import search_binned
from jittree.grow.c45_rules import C45_EPSILON
from jittree.grow.categories import search_category, write_category_test
from jittree.grow.describe import measure_losses
from jittree.grow.histogram import count_histograms
from jittree.grow.medians import measure_medians, price_by_medians
from jittree.grow.options import MISSING_STRATEGIES, SHAPES, Options
from jittree.grow.refinement import refine
from jittree.grow.screening import screen_cuts
from jittree.grow.state import Bins, Rules
from jittree.grow.surrogates import find_surrogates
from jittree.tree.layout import SQUARED_ERROR, VALUE

_ALMOST = 1 - 1e-9  # sums of fractions fall just short of whole numbers
_WIDEST_SUBTRACTED_RANGE = 1e6
_SAFE_EXPONENT = 100
_MANY_LEVELS_SHARE = 0.3
_MOST_SIMPLEX_CLASSES = 16  # the general bound costs classes squared
# All subsets of this many levels can be tried. With medians, each costs a pass over the rows.
_FEW_LEVELS, _FEW_LEVELS_BY_MEDIANS = 12, 7


def _unit_of(largest: float) -> float:
    """1, unless squares could overflow or vanish. Then a power of two, which divides exactly."""
    exponent = math.frexp(largest)[1] - 1
    return 2.0**exponent if abs(exponent) > _SAFE_EXPONENT else 1.0


class Problem:
    """A table with its targets and weights, in the grower's own units."""

    def __init__(
        self,
        table: Table,
        targets: np.ndarray,
        weights: np.ndarray | None,
        n_classes: int,
        team: Team,
    ) -> None:
        self.table, self.n_classes, self.is_regression = table, n_classes, n_classes == 0
        self.target_unit = self.weight_unit = self.least_weight = self.most_weight = 1.0
        if self.is_regression:
            self.target_unit = _unit_of(survey(Table.of_columns([targets]), team).magnitude)
        self.targets = targets if self.target_unit == 1 else targets / self.target_unit
        self.weights, self.has_whole_weights = None, True
        if weights is not None:
            least, most = (
                float(weights.min(where=weights > 0, initial=np.inf)),
                float(weights.max()),
            )
            self.weight_unit = most if least == most else _unit_of(most)
            if least != most:
                self.weights = np.maximum(weights / self.weight_unit, 1e-250)
                self.least_weight, self.most_weight = (
                    least / self.weight_unit,
                    most / self.weight_unit,
                )
                is_small = self.most_weight * len(weights) < 2**52
                self.has_whole_weights = (
                    is_small and self.weight_unit == 1 and not (weights % 1).any()
                )

    def restore_units(self, nodes: np.ndarray, stats: np.ndarray, degree: int) -> None:
        if self.weight_unit != 1:
            nodes["weight"] *= self.weight_unit
            if not self.is_regression:
                stats *= self.weight_unit
        if self.target_unit != 1:
            stats[:, VALUE] *= self.target_unit
            stats[:, SQUARED_ERROR] *= self.target_unit**2
            nodes["impurity"] *= self.target_unit**degree
            nodes["score"] *= self.target_unit**degree


def can_bound(options: Options, problem: Problem) -> bool:
    """Whether a histogram can bound the cuts inside its bins.

    C4.5's rules need every feature's best cut and its number of cuts, so bounds save nothing.
    """
    criterion = options.criterion
    if options.threshold_penalty or options.above_average_gain:
        return False
    has_bound = problem.n_classes <= _MOST_SIMPLEX_CLASSES or criterion.bounder() is not None
    return has_bound and criterion.is_convex(problem.n_classes)


def _address(kernel: Kernel | None) -> int:
    return 0 if kernel is None else kernel.address


def _kernels(options: Options, problem: Problem) -> dict[str, Any]:
    """Only the kernels that these options use get compiled."""
    criterion, row_losses = options.criterion, options.criterion.row_losses()
    weighs_gain = options.threshold_penalty or options.above_average_gain
    cuts_by_gain = options.threshold_penalty and isinstance(criterion, Entropy | GainRatio)
    measure = measure_medians if criterion.uses_medians else row_losses and measure_losses
    cut_criterion = Entropy() if cuts_by_gain else criterion
    kernels = {
        "score": criterion.scorer(problem.n_classes),
        "score_cuts": cut_criterion.scorer(problem.n_classes),
        "bound": criterion.bounder() if problem.n_classes > 2 else None,
        "finish": criterion.finisher(),
        "entropy": Entropy().scorer(problem.n_classes) if weighs_gain else None,
        "measure": measure,
        "row_losses": row_losses,
        "price": price_by_medians if criterion.uses_medians else None,
        "find_surrogates": find_surrogates if options.missing == "surrogate" else None,
    }
    addresses = {name: _address(kernel) for name, kernel in kernels.items()}
    margin = {"cut_margin": C45_EPSILON if cuts_by_gain else 0.0}
    return addresses | margin | _screening(cut_criterion, problem.n_classes)


def _search_kernels(bins: Bins) -> dict[str, int]:
    kernels = []
    if bins.n_unbinned < len(bins.order):
        kernels += [count_histograms, search_binned, refine]
    if bins.columns["n_levels"].any():
        kernels += [search_category, write_category_test]
    return {kernel.function.__name__: kernel.address for kernel in kernels}


def _screening(criterion: Criterion, n_classes: int) -> dict[str, Any]:
    pooling = criterion.pooling()
    if pooling is None or n_classes < pooling.least_classes * crossovers.SCREENED_CLASSES:
        return {}
    return {
        "screen_cuts": screen_cuts.address,
        "terms": term_kernel(pooling.term).address,
        "estimate": estimate_kernel(type(criterion).formula, pooling.impurity).address,
        "screened_keys": crossovers.SCREENED_KEYS,
        "screened_classes": pooling.least_classes * crossovers.SCREENED_CLASSES,
    }


def _limits(
    options: Options, problem: Problem, rows: np.ndarray, shares_rows: bool
) -> dict[str, Any]:
    has_weights = problem.weights is not None
    total_weight = len(rows) if problem.weights is None else float(problem.weights[rows].sum())
    cases_per_weight = max(problem.weight_unit, len(rows) / total_weight)
    n_cases = total_weight * cases_per_weight
    # Every branch has a row anyway, unless rows come in fractions. C4.5 has its own rule for that.
    limits_rows = options.min_samples_leaf > (0 if shares_rows and not options.min_cases else 1)
    min_leaf_rows = options.min_samples_leaf * _ALMOST if limits_rows else 0.0
    min_leaf_weight = options.min_weight_fraction_leaf * total_weight * _ALMOST
    limits_split = options.min_samples_split > 2 or not options.min_cases

    def in_own_unit(score: float) -> float:
        for _ in range(options.criterion.degree):  # the unit's square may underflow
            score /= problem.target_unit
        return score

    min_decrease = in_own_unit(options.min_impurity_decrease)
    return {
        "cases_per_weight": cases_per_weight,
        "counted": has_weights and limits_rows,
        "max_depth": options.max_depth,
        "min_split_rows": options.min_samples_split * _ALMOST if limits_split else 0.0,
        "min_leaf_rows": min_leaf_rows if has_weights else 0.0,
        "min_leaf_weight": min_leaf_weight if has_weights else max(min_leaf_weight, min_leaf_rows),
        "limits_every_branch": options.min_samples_leaf > 1 or min_leaf_weight > 0,
        "min_improvement": min_decrease * total_weight if min_decrease else -np.inf,
        "min_score": in_own_unit(options.min_gain),
        "min_impurity": in_own_unit(options.min_impurity_split),
        "min_cases": max((options.min_cases or 0) - C45_EPSILON, 0) / cases_per_weight,
        "many_levels": _many_levels(problem, n_cases) if options.above_average_gain else 0.0,
    }


def _many_levels(problem: Problem, n_cases: float) -> float:
    many = _MANY_LEVELS_SHARE * n_cases - C45_EPSILON
    return np.inf if (problem.table.columns["n_levels"] >= many).all() else many


def make_rules(
    options: Options, problem: Problem, bins: Bins, rows: np.ndarray, has_missing: bool
) -> Rules:
    criterion, n_features = options.criterion, problem.table.n_features
    shares_rows = options.missing == "fractional" and has_missing
    is_convex = criterion.is_convex(problem.n_classes)
    # Drawing one feature that can split gives each the same chance, and saves searching the rest.
    max_features = 1 if criterion.ignores_labels else options.max_features or n_features
    has_narrow_weights = problem.most_weight <= _WIDEST_SUBTRACTED_RANGE * problem.least_weight
    subtracts = has_narrow_weights and not shares_rows
    exact_sums = problem.has_whole_weights and not (problem.is_regression or shares_rows)
    limits = _limits(options, problem, rows, shares_rows)
    return Rules(
        **_kernels(options, problem),
        **_search_kernels(bins),
        **limits,
        regression=problem.is_regression,
        is_variance=isinstance(criterion, SquaredError),
        convex=is_convex,
        bounds_by_simplex=is_convex and criterion.term is None,
        symmetric=criterion.symmetric,
        orders_levels=is_convex and criterion.orders_levels,
        ignores_labels=criterion.ignores_labels,
        capped_by_impurity=criterion.is_capped_by_impurity() and not options.above_average_gain,
        n_classes=problem.n_classes,
        weighted=problem.weights is not None or shares_rows,
        exact_sums=exact_sums,
        counts_bins=limits["counted"] or (subtracts and not exact_sums),
        subtracts=subtracts,
        least_weight=0.0 if shares_rows else problem.least_weight,
        weight_unit=problem.weight_unit,
        shape=SHAPES.index(options.categorical_split),
        missing=MISSING_STRATEGIES.index(options.missing),
        exact_subsets=options.exact_subsets,
        few_levels=_FEW_LEVELS_BY_MEDIANS if criterion.uses_medians else _FEW_LEVELS,
        threshold_lean=options.threshold_lean,
        all_surrogates=options.all_surrogates,
        max_features=max_features,
        keeps_sorted=4 * max_features > n_features or options.missing == "surrogate",
        chunk_rows=crossovers.CHUNK_ROWS,
        most_opened=crossovers.MOST_OPENED,
        threshold_penalty=options.threshold_penalty,
        above_average_gain=options.above_average_gain,
    )
