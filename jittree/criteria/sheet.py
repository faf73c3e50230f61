"""The contract between the split search and every criterion.

The search writes a block of candidate splits on a sheet, and calls the criterion's kernel to score
them. A *channel* is one sum over a branch's rows. In classification there is one per class. In
regression there are two: the weight, and the weighted sum of `target - centre`. Where rows have
weights and a limit counts rows, one more channel counts them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jittree._jit import Bundle, Floats, FloatTable, call, inlined, kernel
from jittree._jit.lanes import (
    N_LANES,
    Lanes,
    as_lanes,
    count_true,
    lane_numbers,
    lanes_in,
    larger,
    largest,
    load,
    local_lanes,
    smaller,
    store,
    where,
)
from jittree._jit.memory import as_table
from jittree.criteria.arithmetic import ratio

# A difference of two sums that is below this share of them is rounding noise.
CANCELLATION = 1e-13

Impurity = Callable[[Any, Lanes, Any], Lanes]  # (class weights, their sum, settings)
Term = Callable[[Lanes, Lanes, Any], Lanes]  # (a class's share, the others' share, settings)


class Sheet(Bundle):
    # What to score.
    left: FloatTable  # [channel, candidate]: sums over the rows that each cut sends left
    shift: Floats  # added to every candidate's left sums
    table: Floats  # a whole split, branch by branch, scored in place of the cuts
    n_branches: int  # the rows of `table`; 0 to score the cuts
    parent: Floats  # sums over all the rows being split
    width: int  # the channels that the criterion reads
    weight: float  # of the parent
    unknown: float  # weight left out of the parent because the tested value is missing
    centre: float
    settings: Floats  # the criterion's parameters
    unit: float  # the user's weight for each 1 here
    seed: int
    n_cases: float  # the parent's weight as a number of cases
    freedom: int  # (branches - 1) * (classes - 1)
    prices: Floats  # a number per candidate that its sums cannot give, such as a score by medians
    # Limits on each side of a cut.
    limited: bool
    min_weight: float
    min_rows: float  # applies to the channel after the last that the criterion reads; 0 for none
    # Results.
    impurity: float  # of the parent; NaN asks for it
    scores: Floats  # -inf where a limit refuses the cut
    best: float
    best_refused: float
    n_admitted: int
    failed: int  # the rows of the table on which a user's criterion raised or gave NaN
    failed_width: int
    evidence: Floats  # that table
    user_table: Floats
    spare: Floats


class Split(NamedTuple):
    """One candidate split, as a formula sees it."""

    table: Any  # [branch, channel]
    sizes: Any  # each branch's weight
    totals: Any  # each channel's sum over the branches
    weight: float
    impurity: float  # of the parent
    unknown: float
    centre: float
    settings: Any
    sheet: Any = None
    column: int = 0  # of the first lane's candidate
    n_lanes: int = 1  # how many lanes hold real candidates


@inlined
def impurity_fall(split: Split, impurity: Impurity) -> Lanes:
    """The parent's impurity less the weighted mean of the branches'."""
    remaining = 0.0
    for b in range(len(split.sizes)):
        remaining += split.sizes[b] * impurity(split.table[b], split.sizes[b], split.settings)
    return split.impurity - remaining * (1.0 / split.weight)


@inlined
def sum_of_terms(term: Term, counts: Any, weight: Lanes, settings: Any) -> Lanes:
    """An impurity that adds up one term per class."""
    total, scale = 0.0, ratio(1.0, weight)
    for k in range(len(counts)):
        total += term(counts[k] * scale, (weight - counts[k]) * scale, settings)
    return total


@inlined
def _denoised(weight: Lanes, total: float) -> Lanes:
    """Subtraction can leave a trace of an absent class, which a square root would magnify."""
    return where(weight > CANCELLATION * total, weight, 0.0)


@inlined
def _fill_table(sheet: Sheet, first: int, table: Any, sizes: Any, regression: bool) -> None:
    """Lay out the candidates from column `first` on as branch-by-channel tables."""
    n_branches, width = table.shape
    if sheet.n_branches:
        for b in range(n_branches):
            for c in range(width):
                table[b, c] = sheet.table[b * width + c]
    else:
        for c in range(width):
            left = load(sheet.left[c], first) + sheet.shift[c]
            right = sheet.parent[c] - left
            if not regression:
                left, right = _denoised(left, sheet.parent[c]), _denoised(right, sheet.parent[c])
            table[0, c], table[1, c] = left, right
    for b in range(n_branches):
        size = table[b, 0]
        if regression:
            size = larger(size, CANCELLATION * sheet.weight)
        else:
            for c in range(1, width):
                size += table[b, c]
        sizes[b] = size


@inlined
def score_tables(
    sheet: Sheet,
    first: int,
    stop: int,
    table: Any,
    sizes: Any,
    formula: Any,
    impurity: Any,
    regression: bool,
) -> None:
    width = table.shape[1]
    totals, weight, parent_impurity = sheet.parent[:width], sheet.weight, sheet.impurity
    limited = sheet.limited and sheet.n_branches == 0
    best = best_refused = as_lanes(-np.inf)
    n_admitted = 0
    for j in range(first, stop, N_LANES):
        _fill_table(sheet, j, table, sizes, regression)
        split = Split(
            table,
            sizes,
            totals,
            weight,
            parent_impurity,
            sheet.unknown,
            sheet.centre,
            sheet.settings,
            sheet,
            j,
            min(stop - j, N_LANES),
        )
        score = formula(split, impurity)
        score = where(lane_numbers() < stop - j, score, -np.inf)
        if limited:
            room = smaller(sizes[0], sizes[1]) - sheet.min_weight
            if sheet.min_rows > 0.0:
                rows = load(sheet.left[width], j) + sheet.shift[width]
                room = smaller(room, smaller(rows, sheet.parent[width] - rows) - sheet.min_rows)
            best_refused = larger(where(room < 0.0, score, -np.inf), best_refused)
            score = where(room < 0.0, -np.inf, score)
        n_admitted += count_true(score > -np.inf)
        best = larger(score, best)
        store(sheet.scores, j, score)
    sheet.best, sheet.n_admitted = largest(best), n_admitted
    sheet.best_refused = largest(best_refused) if limited else -np.inf


@inlined
def score_block(
    sheet: Sheet, first: int, stop: int, formula: Any, impurity: Any, regression: bool
) -> None:
    """Score columns `first` to `stop` by `formula(split, impurity)`."""
    width, spare = sheet.width, lanes_in(sheet.spare)
    if np.isnan(sheet.impurity):
        for c in range(width):
            spare[c] = sheet.parent[c]
        sheet.impurity = largest(impurity(spare[:width], as_lanes(sheet.weight), sheet.settings))
    if width == 2 and sheet.n_branches == 0:
        # With the shape known, the formula's loops unroll and its table stays in registers.
        table, sizes = as_table(local_lanes(4), 2, 2), local_lanes(2)
        score_tables(sheet, first, stop, table, sizes, formula, impurity, regression)
    else:
        n_branches = sheet.n_branches or 2
        table, sizes = as_table(spare[n_branches:], n_branches, width), spare[:n_branches]
        score_tables(sheet, first, stop, table, sizes, formula, impurity, regression)


@kernel
def measure_rows(sheet: Sheet, scorer: int) -> None:
    """Give each row of `sheet.left`, read as class weights, its impurity in `sheet.scores`."""
    for row in range(len(sheet.left)):
        sheet.weight, sheet.impurity = 0.0, np.nan
        for k in range(sheet.width):
            sheet.parent[k] = sheet.left[row, k]
            sheet.weight += sheet.parent[k]
        if sheet.weight > 0:
            call(scorer, sheet, 0, 0)
            sheet.scores[row] = max(sheet.impurity, 0.0) + 0.0


@inlined
def _weighted_terms(term: Term, own: Lanes, others: Lanes, sheet: Sheet, k: int) -> Lanes:
    """One class's part of both branches' impurity, with `own` and `others` on the left."""
    own_right = _denoised(sheet.parent[k] - own, sheet.weight)
    others_right = _denoised(sheet.weight - sheet.parent[k] - others, sheet.weight)
    own, others = _denoised(own, sheet.weight), _denoised(others, sheet.weight)
    left, right = own + others, own_right + others_right
    per_left, per_right = ratio(1.0, left), ratio(1.0, right)
    on_left = left * term(own * per_left, others * per_left, sheet.settings)
    return on_left + right * term(own_right * per_right, others_right * per_right, sheet.settings)


@inlined
def bound_by_terms(sheet: Sheet, first: int, stop: int, term: Term) -> None:
    """Bound the score of any cut between columns j and j + 1, for any number of classes.

    Each class's term is concave in (its own weight, the others' weight) on the left. Moving part
    of a bin left keeps that pair inside a box, so the term is least at one of the box's corners.
    """
    for j in range(first, stop, N_LANES):
        before = after = remaining = as_lanes(0.0)
        for k in range(sheet.width):
            before += load(sheet.left[k], j) + sheet.shift[k]
            after += load(sheet.left[k], j + 1) + sheet.shift[k]
        for k in range(sheet.width):
            own_before = load(sheet.left[k], j) + sheet.shift[k]
            own_after = load(sheet.left[k], j + 1) + sheet.shift[k]
            least = as_lanes(np.inf)
            for corner in range(4):
                own = own_after if corner & 1 else own_before
                others = after - own_after if corner & 2 else before - own_before
                least = smaller(_weighted_terms(term, own, others, sheet, k), least)
            remaining += least
        store(sheet.scores, j, sheet.impurity - remaining * (1.0 / sheet.weight))
