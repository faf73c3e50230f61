"""Bounds the score of any cut inside each bin of a histogram.

A cut inside a bin moves some of its rows left, which keeps the left sums inside a small region. A
quasi-convex score peaks at a corner of any polytope around that region.
"""

import numpy as np

from jittree._jit import call, helper, inlined, kernel
from jittree._jit.lanes import N_LANES, as_lanes, larger, load, smaller, sqrt, store, where
from jittree.criteria.sheet import CANCELLATION
from jittree.grow.histogram import SQUARES, SUM, channel_cells
from jittree.grow.scan import shift_left
from jittree.grow.state import MAX_BINS, Scratch, Work

_CORNERS = MAX_BINS + 2 * N_LANES  # the first sheet column for corners


@inlined
def _raise_bounds(scratch: Scratch, first: int) -> None:
    """Take in one score per bin, from sheet column `first` on."""
    scores, bounds = scratch.sheet.scores, scratch.bounds
    for j in range(0, scratch.n_codes, N_LANES):
        # A corner that the criterion refuses says nothing about the cuts near it.
        score = load(scores, first + j)
        store(bounds, j, larger(where(score > -np.inf, score, np.inf), load(bounds, j)))


@inlined
def _score_corners(work: Work, scratch: Scratch) -> None:
    call(work.rules.score_cuts, scratch.sheet, _CORNERS, _CORNERS + scratch.n_codes)
    _raise_bounds(scratch, _CORNERS)


@helper
def _bound_two_classes(work: Work, scratch: Scratch) -> None:
    """Besides the bin's two edges, the corners move all of one class left and none of the other."""
    left = scratch.sheet.left
    for moved in range(2):
        for j in range(0, scratch.n_codes, N_LANES):
            store(left[moved], _CORNERS + j, load(left[moved], j + 1))
            store(left[1 - moved], _CORNERS + j, load(left[1 - moved], j))
        _score_corners(work, scratch)


@helper
def _bound_by_simplex(work: Work, scratch: Scratch) -> None:
    """The box has 2^K corners, but fits in a simplex of K + 1: one edge of the bin, and for each
    class that edge moved by m times the class's weight in the bin, where m classes are in the bin.

    The simplex starts from whichever edge keeps all its corners within the node's sums.
    """
    sheet, left, steps = scratch.sheet, scratch.sheet.left, scratch.groups
    for j in range(0, scratch.n_codes, N_LANES):
        m = overshoot = undershoot = as_lanes(0.0)
        for k in range(work.width):
            m += where(load(left[k], j + 1) > load(left[k], j), 1.0, 0.0)
        for k in range(work.width):
            before, after = load(left[k], j) + sheet.shift[k], load(left[k], j + 1) + sheet.shift[k]
            reach = m * (after - before) * (1 - CANCELLATION)
            overshoot = larger(before + reach - sheet.parent[k] * (1 + CANCELLATION), overshoot)
            undershoot = larger(reach - after, undershoot)
        store(steps, j, where(overshoot > 0.0, -m, m))
        is_lost = smaller(overshoot, undershoot) > 0.0
        store(scratch.bounds, j, where(is_lost, np.inf, load(scratch.bounds, j)))
    for moved in range(work.width):
        for k in range(work.width):
            for j in range(0, scratch.n_codes, N_LANES):
                before, after, step = load(left[k], j), load(left[k], j + 1), load(steps, j)
                corner = where(step < 0.0, after, before)
                store(
                    left[k],
                    _CORNERS + j,
                    corner + step * (after - before) if k == moved else corner,
                )
        _score_corners(work, scratch)


@helper
def _bound_regression(work: Work, scratch: Scratch, feature: int) -> None:
    """Take a bin of weight h, sum s and squares q. By Cauchy-Schwarz, a part of weight m has a sum
    within √(h·q - s²) / 2 of m·s / h. That is a parallelogram, with at least one row on each side.
    """
    left, spreads, least = scratch.sheet.left, scratch.groups, work.rules.least_weight
    cells, stride = channel_cells(work, feature, 0)
    for j in range(scratch.n_codes):
        cell = cells[scratch.codes[j] * stride :]
        product = cell[0] * cell[SQUARES]
        spreads[j] = product * (1 + 1e-9) - cell[SUM] * cell[SUM]
    for j in range(0, scratch.n_codes, N_LANES):
        store(spreads, j, 0.5 * sqrt(larger(load(spreads, j), 0.0)))
    for corner in range(4):
        sign = 1.0 if corner & 1 else -1.0
        for j in range(0, scratch.n_codes, N_LANES):
            weight, total = load(left[0], j), load(left[1], j)
            h, s = load(left[0], j + 1) - weight, load(left[1], j + 1) - total
            moved = h - least if corner & 2 else 0.0 * h + least
            store(left[0], _CORNERS + j, weight + moved)
            store(left[1], _CORNERS + j, total + moved * s / h + sign * load(spreads, j))
        _score_corners(work, scratch)


@helper
def _bound_variance(work: Work, scratch: Scratch, feature: int) -> None:
    """No cut in a bin beats giving each of its rows a branch of its own.

    This bound is the tighter one near the ends, and where a few outliers inflate a bin's squares.
    """
    sheet, squares = scratch.sheet, scratch.groups
    cells, stride = channel_cells(work, feature, 0)
    for j in range(scratch.n_codes):
        squares[j] = cells[scratch.codes[j] * stride + SQUARES]
    least, explained = CANCELLATION * sheet.weight, sheet.parent[1] ** 2 / sheet.weight
    for j in range(0, scratch.n_codes, N_LANES):
        highest = as_lanes(-np.inf)
        for side in range(scratch.n_sides):
            weight, total = (scratch.missing[0], scratch.missing[1]) if side else (0.0, 0.0)
            left_weight, left = load(sheet.left[0], j) + weight, load(sheet.left[1], j) + total
            right_weight = sheet.parent[0] - weight - load(sheet.left[0], j + 1)
            right = sheet.parent[1] - total - load(sheet.left[1], j + 1)
            outer = left * left / larger(left_weight, least) + right * right / larger(
                right_weight, least
            )
            highest = larger(outer, highest)
        bound = ((highest + load(squares, j)) * (1 + 1e-9) - explained) * (1.0 / sheet.weight)
        store(scratch.bounds, j, smaller(bound, load(scratch.bounds, j)))


@kernel
def bound_bins(work: Work, scratch: Scratch, feature: int) -> float:
    """Store what a cut in or beside each impure bin could score at most. Returns the highest."""
    sheet, n_codes = scratch.sheet, scratch.n_codes
    for j in range(0, n_codes, N_LANES):
        store(scratch.bounds, j, -np.inf)
    limited, sheet.limited = sheet.limited, False
    for side in range(scratch.n_sides):
        shift_left(work, scratch, side)
        # The edges count too, so that the bins on both sides of a winning edge get opened.
        call(work.rules.score_cuts, sheet, 0, n_codes + 1)
        _raise_bounds(scratch, 0)
        _raise_bounds(scratch, 1)
        if work.rules.regression:
            _bound_regression(work, scratch, feature)
        elif work.width == 2:
            _bound_two_classes(work, scratch)
        elif work.rules.bound == 0:
            _bound_by_simplex(work, scratch)
        else:
            call(work.rules.bound, sheet, 0, n_codes)
            _raise_bounds(scratch, 0)
    sheet.limited = limited
    if work.rules.is_variance:
        _bound_variance(work, scratch, feature)
    bounds, impure, highest = work.bounds[feature], work.bins.impure[feature], -np.inf
    for code in range(0, MAX_BINS, N_LANES):
        store(bounds, code, -np.inf)
    for j in range(n_codes):
        code = scratch.codes[j]
        bound = bounds[code] = scratch.bounds[j] if impure[code] else -np.inf
        highest = bound if bound > highest else highest
    return highest
