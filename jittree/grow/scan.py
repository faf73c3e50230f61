"""The one scan. Histograms, sorted keys and groups of levels all hand their candidates to it."""

import numpy as np

from jittree._jit import call, inlined, kernel
from jittree._jit.lanes import N_LANES, first_true, load
from jittree.criteria.arithmetic import next_random
from jittree.criteria.sheet import CANCELLATION
from jittree.grow.c45_rules import apply_c45_limits, weigh_gain
from jittree.grow.state import KNOWN_OR_MISSING, LEARNED, Scratch, Work, is_multiway

# Scores closer than this, relative to the node's scale, are tied.
TIE = 1e-11


@inlined
def slack(work: Work, score: float) -> float:
    return TIE * max(work.scale, abs(score))


@kernel
def set_parent(work: Work, scratch: Scratch, leaves_out_missing: int) -> None:
    rules, sheet = work.rules, scratch.sheet
    for c in range(work.n_channels):
        total = work.totals[c]
        if leaves_out_missing:
            known = total - scratch.missing[c]
            total = known if abs(known) > CANCELLATION * abs(total) else 0.0
        sheet.parent[c] = total
    sheet.weight = sheet.unknown = 0.0
    for c in range(1 if rules.regression else work.width):
        sheet.weight += sheet.parent[c]
        sheet.unknown += scratch.missing[c] if leaves_out_missing else 0.0
    sheet.weight = max(sheet.weight, CANCELLATION * work.weight)
    sheet.width, sheet.centre, sheet.impurity = work.width, work.centre, np.nan
    sheet.min_rows = rules.min_leaf_rows
    scratch.holds_node = not leaves_out_missing


@inlined
def feature_seed(work: Work, feature: int) -> int:
    return next_random(work.seed ^ next_random(feature))


@kernel
def begin_feature(work: Work, scratch: Scratch, feature: int) -> None:
    """Set the sheet up, once `scratch.missing` is known."""
    rules, sheet = work.rules, scratch.sheet
    is_learned = rules.missing == LEARNED
    leaves_out_missing = scratch.has_missing and not is_learned
    if leaves_out_missing or not scratch.holds_node:
        set_parent(work, scratch, leaves_out_missing)
    scratch.n_sides = 2 if scratch.has_missing and is_learned else 1
    sheet.min_weight, scratch.margin, scratch.feature = rules.min_leaf_weight, 0.0, feature
    if rules.min_cases > 0.0 or rules.threshold_penalty:
        apply_c45_limits(work, scratch, feature)
    if rules.ignores_labels:
        sheet.seed = feature_seed(work, feature)
    sheet.limited = sheet.min_weight > 0.0 or sheet.min_rows > 0.0 or rules.threshold_penalty
    scratch.best = scratch.best_refused = -np.inf
    scratch.best_place = scratch.best_side = scratch.n_admitted = 0
    for c in range(work.n_channels):
        scratch.base[c] = 0.0


@inlined
def shift_left(work: Work, scratch: Scratch, side: int) -> None:
    for c in range(work.n_channels):
        scratch.sheet.shift[c] = scratch.base[c] + scratch.missing[c] if side else scratch.base[c]


@inlined
def _take(work: Work, scratch: Scratch, column: int, place: int, side: int) -> None:
    scratch.best_place, scratch.best_side = place, side
    for c in range(work.width if work.rules.entropy else 0):
        scratch.best_left[c] = scratch.sheet.left[c, column] + scratch.sheet.shift[c]


@inlined
def price(work: Work, scratch: Scratch, first: int, stop: int, origin: int, side: int) -> None:
    """Let a criterion that needs the rows work out the scores of some columns."""
    if work.rules.price:
        call(work.rules.price, work, scratch, first, stop, origin, side)


@kernel
def judge(work: Work, scratch: Scratch, first: int, stop: int, origin: int) -> None:
    """Score columns `first` to `stop` of the sheet, and keep the best. The lowest place wins ties.

    Column j cuts at place `origin + scratch.places[j]`, and places ascend.
    """
    sheet = scratch.sheet
    for side in range(scratch.n_sides if stop > first else 0):
        shift_left(work, scratch, side)
        price(work, scratch, first, stop, origin, side)
        call(work.rules.score_cuts, sheet, first, stop)
        scratch.n_admitted += sheet.n_admitted if side == 0 and origin != KNOWN_OR_MISSING else 0
        scratch.best_refused = max(scratch.best_refused, sheet.best_refused)
        if sheet.best == -np.inf:
            continue
        if scratch.margin > 0.0:  # C4.5 moves on only for a clearly better cut
            for j in range(first, stop if sheet.best > scratch.best else 0):
                if sheet.scores[j] > max(scratch.best, 0.0) + scratch.margin:
                    scratch.best = sheet.scores[j]
                    _take(work, scratch, j, origin + scratch.places[j], side)
            continue
        best = max(sheet.best, scratch.best)
        enough = best - slack(work, best) if best < np.inf else best
        if sheet.best < enough:
            continue
        j = first
        while first_true(load(sheet.scores, j) >= enough) >= N_LANES:
            j += N_LANES
        j += first_true(load(sheet.scores, j) >= enough)
        place = origin + scratch.places[j]
        if scratch.best < enough or place < scratch.best_place:
            _take(work, scratch, j, place, side)
        scratch.best = best


@kernel
def end_feature(work: Work, scratch: Scratch, feature: int) -> None:
    """Record the feature's best split."""
    sheet, finding = scratch.sheet, work.findings[feature]
    finding.known_share = sheet.weight / (sheet.weight + sheet.unknown)
    finding.cut_score, finding.saw_missing = scratch.best, scratch.has_missing
    finding.place, finding.side = scratch.best_place, scratch.best_side
    if work.rules.finish:
        n_classes, n_branches = 0, 2
        for c in range(work.width):
            n_classes += sheet.parent[c] > 0.0
        if is_multiway(work, feature):
            n_branches = scratch.n_codes + scratch.n_sides - 1
        finding.freedom = (n_branches - 1) * (n_classes - 1)
        finding.n_cases = sheet.weight * work.rules.cases_per_weight
    if work.rules.entropy and scratch.best > -np.inf:
        kept_share = weigh_gain(work, scratch, feature)
        score = final_score(work, scratch, feature, finding.cut_score)
        finding.score = score * kept_share if kept_share > 0.0 else -np.inf
    else:
        finding.score = final_score(work, scratch, feature, scratch.best)


@inlined
def final_score(work: Work, scratch: Scratch, feature: int, cut_score: float) -> float:
    """What a score on the feature's known rows is worth beside other features'."""
    finding, sheet = work.findings[feature], scratch.sheet
    if work.rules.finish == 0 or cut_score == -np.inf:
        return cut_score * finding.known_share
    sheet.best = cut_score if cut_score > TIE * work.scale else 0.0
    sheet.n_cases, sheet.freedom = finding.n_cases, finding.freedom
    sheet.seed = next_random(feature_seed(work, feature) + 1)
    call(work.rules.finish, sheet)
    return sheet.best


@inlined
def judge_missingness(work: Work, scratch: Scratch) -> None:
    """Try the known values against the missing ones, if the node has both."""
    if scratch.n_sides == 2:
        for c in range(work.n_channels):
            scratch.sheet.left[c, 0] = work.totals[c] - scratch.missing[c]
            scratch.base[c] = 0.0
        scratch.places[0], scratch.n_sides = 0, 1
        judge(work, scratch, 0, 1, KNOWN_OR_MISSING)
        scratch.n_sides = 2
