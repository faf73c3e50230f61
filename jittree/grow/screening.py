"""With many classes, finds the few cuts between sorted keys that are worth scoring in full.

Every cut gets an estimate from the criterion's pooled form, in constant time. A cut is dropped only
if another beats it by more than their rounding errors, so the scan still picks the same one.
"""

import numpy as np

from jittree._jit import Floats, Ints, call, helper, inlined, kernel, summing
from jittree._jit.lanes import (
    N_LANES,
    first_true,
    largest,
    load,
    nearest_exponent,
    power_of_two,
    smaller,
    store,
)
from jittree.criteria.sheet import CANCELLATION, Sheet
from jittree.grow.scan import shift_left, slack
from jittree.grow.sorting import position_of, rank_of
from jittree.grow.state import N_CANDIDATES, SHEET_COLUMNS, Cases, Scratch, Work

# An estimate is good to this much, divided by the smaller branch's scaled weight.
_ROUNDING = 2e-12
# Rows of the screen: a cut's left weight, left sum of terms and left rows; what the entry before it
# adds to the left sum and takes from the right; and how far off the estimate may be.
_WEIGHT, _TERMS, _ROWS, _GAINED, _LOST, _ERROR = range(6)


def make_screen(n_classes: int, settings: np.ndarray) -> Sheet:
    return Sheet(
        left=np.zeros((_ERROR + 1, SHEET_COLUMNS)),
        shift=np.zeros(_ROWS + 1),
        parent=np.zeros(_ROWS + 1),
        width=_ROWS,
        settings=settings,
        scores=(SHEET_COLUMNS,),
        prices=np.zeros(max(4 * N_CANDIDATES, n_classes) + N_LANES),
    )


@inlined
def _share(weight: float, parent: float, unit: float) -> float:
    """Part of a class's weight, scaled. As in the full score, a mere trace counts as none."""
    return unit * weight if weight > CANCELLATION * parent else 0.0


@summing
def _total(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@helper
def _pool(work: Work, scratch: Scratch, is_right: bool) -> float:
    """One branch's sum of terms, taken afresh so that errors never pile up."""
    terms, parent, unit = scratch.screen.prices, scratch.sheet.parent, scratch.screen.unit
    for c in range(work.width):
        left = scratch.running[c]
        terms[c] = _share(parent[c] - left if is_right else left, parent[c], unit)
    call(work.rules.terms, scratch.screen, 0, work.width)
    return _total(terms[: work.width])


@helper
def _move_left(work: Work, scratch: Scratch, cases: Cases, keys: Ints) -> None:
    """Move a block of entries left, and lay out the cut after each on the screen."""
    screen, running, parent = scratch.screen, scratch.running, scratch.sheet.parent
    terms, unit, n = screen.prices, scratch.screen.unit, len(keys)
    room = (n + N_LANES - 1) // N_LANES * N_LANES
    weight, pooled = unit * _total(running[: work.width]), _pool(work, scratch, False)
    for i in range(n):
        position = position_of(keys[i])
        label, own = cases.labels[position], cases.weights[position]
        before = running[label]
        after = running[label] = before + own
        whole = parent[label]
        terms[i], terms[room + i] = _share(before, whole, unit), _share(after, whole, unit)
        terms[2 * room + i] = _share(whole - before, whole, unit)
        terms[3 * room + i] = _share(whole - after, whole, unit)
        weight = screen.left[_WEIGHT, i] = weight + unit * own
    for i in range(n if work.rules.counted else 0):
        running[work.width] += cases.counts[position_of(keys[i])]
        screen.left[_ROWS, i] = running[work.width]
    call(work.rules.terms, screen, 0, 4 * room)
    gained, lost = screen.left[_GAINED], screen.left[_LOST]
    for i in range(0, n, N_LANES):
        store(gained, i, load(terms, room + i) - load(terms, i))
        store(lost, i, load(terms, 2 * room + i) - load(terms, 3 * room + i))
    right = _pool(work, scratch, True)
    for i in range(n):
        pooled = screen.left[_TERMS, i] = pooled + gained[i]
        screen.prices[n - 1 - i] = right
        right += lost[n - 1 - i]


@helper
def _set_screen(work: Work, scratch: Scratch, side: int) -> None:
    sheet, screen = scratch.sheet, scratch.screen
    shift_left(work, scratch, side)
    for c in range(work.n_channels):
        scratch.running[c] = sheet.shift[c]
    call(work.rules.score_cuts, sheet, 0, 0)  # for the parent's impurity
    # A power of two keeps whole weights exact, so that limits admit the same cuts here.
    unit = screen.unit = largest(power_of_two(-nearest_exponent(sheet.weight)))
    screen.weight = screen.parent[_WEIGHT] = unit * sheet.weight
    screen.impurity, screen.unknown = sheet.impurity, unit * sheet.unknown
    screen.limited, screen.min_weight = sheet.limited, unit * sheet.min_weight
    screen.min_rows = sheet.min_rows
    screen.parent[_ROWS] = sheet.parent[work.width] if work.rules.counted else 0.0


@kernel
def screen_cuts(work: Work, scratch: Scratch, cases: Cases, keys: Ints, side: int) -> None:
    """List in `scratch.rows` the keys after which a cut could win.

    Those are the cuts that reach all before them, from the last that clearly beats all before it.
    C4.5, which moves on only for a margin, ends at the same cut on these as on all.
    """
    screen, n_kept = scratch.screen, 0
    scores, errors, weights = screen.scores, screen.left[_ERROR], screen.left[_WEIGHT]
    reached = ceiling = -np.inf  # the least and the most that the best so far can be
    tie = 2 * slack(work, max(1.0, work.nodes[work.node].impurity))
    _set_screen(work, scratch, side)
    for first in range(0, len(keys) - 1, N_CANDIDATES):
        block = keys[first : first + N_CANDIDATES + 1]
        n_cuts = len(block) - 1
        _move_left(work, scratch, cases, block[:n_cuts])
        call(work.rules.estimate, screen, 0, n_cuts)
        n_admitted = 0
        for i in range(n_cuts):
            scores[i] = scores[i] if rank_of(block[i]) != rank_of(block[i + 1]) else -np.inf
            n_admitted += scores[i] > -np.inf
        scratch.n_admitted += n_admitted if side == 0 else 0
        for j in range(0, n_cuts, N_LANES):
            left = load(weights, j)
            error = tie + _ROUNDING / abs(smaller(left, screen.weight - left))
            if first_true(load(scores, j) + error >= reached) >= N_LANES:
                continue
            store(errors, j, error)
            for i in range(j, min(j + N_LANES, n_cuts)):
                least, most = scores[i] - errors[i], scores[i] + errors[i]
                if scores[i] > -np.inf and most >= reached:
                    n_kept = 0 if least > ceiling + scratch.margin else n_kept
                    scratch.rows[n_kept], n_kept = first + i, n_kept + 1
                    reached, ceiling = max(least, reached), max(most, ceiling)
    scratch.n_kept = n_kept
