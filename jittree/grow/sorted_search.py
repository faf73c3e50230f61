"""Supplies the scan with cuts between sorted keys. This path serves every criterion."""

from jittree._jit import Floats, Ints, call, helper, inlined, kernel
from jittree._jit.lanes import N_LANES, floor, load, store
from jittree.grow.scan import begin_feature, end_feature, judge, judge_missingness, price
from jittree.grow.sorting import count_known, position_of, rank_of
from jittree.grow.state import (
    N_CANDIDATES,
    NO_PACKING,
    PACKED,
    Cases,
    Scratch,
    Work,
    node_keys,
)

_SHEET_CELLS = 1 << 15  # to fill at a time, so that they stay in cache


@inlined
def add_cases(work: Work, cases: Cases, keys: Ints, sums: Floats) -> None:
    regression, counted, width = work.rules.regression, work.rules.counted, work.width
    for i in range(len(keys)):
        position = position_of(keys[i])
        if regression:
            sums[0] += cases.words[2 * position]
            sums[1] += cases.words[2 * position + 1]
        else:
            sums[cases.labels[position]] += cases.weights[position]
        if counted:
            sums[width] += cases.counts[position]


@inlined
def _list_cuts(
    work: Work,
    scratch: Scratch,
    cases: Cases,
    keys: Ints,
    low: float,
    high: float,
    skips: bool,
    by_label: bool,
) -> tuple[int, float, float]:
    """Write the running words at each change of value. Returns their number, and the sums.

    With `skips`, a cut is taken back when the values on both its sides prove to be all of one
    class: a convex score cannot peak there. With `by_label`, an entry's words are its class's,
    which spares the cache.
    """
    words, labels, places = cases.words, cases.labels, scratch.places
    lows, highs = scratch.sheet.left[0], scratch.sheet.left[1]
    n_cuts = steps_in_run = 0
    key = keys[0]
    label = labels[position_of(key)] if skips else 0
    for i in range(len(keys) - 1):
        following = keys[i + 1]
        low += work.word_values[label, 0] if by_label else words[2 * position_of(key)]
        high += work.word_values[label, 1] if by_label else words[2 * position_of(key) + 1]
        next_label = labels[position_of(following)] if skips else 0
        steps = int(rank_of(following) != rank_of(key))
        if skips:
            n_cuts -= steps & (steps_in_run >= 2)
            steps_in_run = (steps_in_run & -int(next_label == label)) + steps
        lows[n_cuts], highs[n_cuts], places[n_cuts] = low, high, i
        n_cuts += steps
        key, label = following, next_label
    return n_cuts, low, high


@helper
def _unpack(work: Work, scratch: Scratch, n_cuts: int) -> None:
    """Turn the two words into class counts, from the highest digit down."""
    left, units = scratch.sheet.left, work.word_values
    for c in range(work.width - 1, 0, -1):
        word = int(c >= work.n_in_first_word)
        unit, packed = units[c, word], left[word]
        per_unit = 1.0 / unit
        for j in range(0, n_cuts, N_LANES):
            digits = load(packed, j)
            count = floor(digits * per_unit)
            store(packed, j, digits - count * unit)
            store(left[c], j, count)


@kernel
def _sum_to_cuts(work: Work, scratch: Scratch, cases: Cases, keys: Ints, n_cuts: int) -> None:
    """Fill the sheet where the channels do not fit in two words.

    A store fills the next eight columns, so most cuts write only the channels that they change.
    """
    running, left, done = scratch.running, scratch.sheet.left, 0
    for j in range(n_cuts + 1):
        stop = scratch.places[j] + 1 if j < n_cuts else len(keys) - 1
        add_cases(work, cases, keys[done:stop], running)
        writes_all = j % N_LANES == 0 or stop - done >= work.width or work.rules.regression
        for c in range(0 if writes_all else work.width, work.n_channels):
            store(left[c], j, running[c])
        for i in range(stop if writes_all else done, stop):
            c = cases.labels[position_of(keys[i])]
            store(left[c], j, running[c])
        done = stop


@inlined
def _clear_running(work: Work, scratch: Scratch) -> None:
    for c in range(work.n_channels):
        scratch.running[c] = 0.0


@inlined
def _block_size(work: Work) -> int:
    return max(min(_SHEET_CELLS // work.n_channels, N_CANDIDATES) & -N_LANES, N_LANES)


@helper
def _scan_all(work: Work, scratch: Scratch, cases: Cases, keys: Ints, origin: int) -> None:
    skips = work.rules.convex and not (work.rules.regression or scratch.sheet.limited)
    low = high = 0.0
    size = N_CANDIDATES
    if work.packing == NO_PACKING:
        size = _block_size(work)
        _clear_running(work, scratch)
    for first in range(0, len(keys) - 1, size):
        block = keys[first : first + size + 1]
        if skips and not work.rules.weighted:  # constants give each case a loop of its own
            n_cuts, low, high = _list_cuts(work, scratch, cases, block, low, high, True, True)
        elif skips:
            n_cuts, low, high = _list_cuts(work, scratch, cases, block, low, high, True, False)
        else:
            n_cuts, low, high = _list_cuts(work, scratch, cases, block, low, high, False, False)
        if work.packing == PACKED:
            _unpack(work, scratch, n_cuts)
        elif work.packing == NO_PACKING:
            _sum_to_cuts(work, scratch, cases, block, n_cuts)
        judge(work, scratch, 0, n_cuts, origin + first)


@helper
def _scan_screened(work: Work, scratch: Scratch, cases: Cases, keys: Ints, origin: int) -> None:
    for side in range(scratch.n_sides):
        call(work.rules.screen_cuts, work, scratch, cases, keys, side)
        kept = scratch.rows[: scratch.n_kept]
        n_admitted, done = scratch.n_admitted, 0
        _clear_running(work, scratch)
        for first in range(0, len(kept), N_CANDIDATES):
            cuts = kept[first : first + N_CANDIDATES]
            for j in range(len(cuts)):
                scratch.places[j] = cuts[j] - done
            stop = cuts[len(cuts) - 1] + 1
            _sum_to_cuts(work, scratch, cases, keys[done : stop + 1], len(cuts))
            judge(work, scratch, 0, len(cuts), origin + done)
            done = stop
        scratch.n_admitted = n_admitted


@inlined
def _is_worth_screening(work: Work, scratch: Scratch, keys: Ints) -> bool:
    """Screening costs the same for each key, and scoring in full for each cut and class."""
    if work.rules.screen_cuts == 0 or len(keys) < work.rules.screened_keys:
        return False
    if scratch.margin > 0.0 and scratch.n_sides == 2:  # the order of the sides would then matter
        return False
    n_values = min(rank_of(keys[len(keys) - 1]) - rank_of(keys[0]) + 1, len(keys))
    return n_values * work.width >= len(keys) * work.rules.screened_classes


@kernel
def scan_keys(work: Work, scratch: Scratch, cases: Cases, keys: Ints, origin: int) -> None:
    """Judge every cut among known keys. The cut after key i has place `origin + i`."""
    if _is_worth_screening(work, scratch, keys):
        _scan_screened(work, scratch, cases, keys, origin)
    else:
        _scan_all(work, scratch, cases, keys, origin)


@inlined
def sum_missing_keys(work: Work, scratch: Scratch, keys: Ints) -> int:
    """Fill `scratch.missing`, and return the number of known keys."""
    n_known = count_known(keys)
    scratch.has_missing = n_known < len(keys)
    if scratch.has_missing:
        for c in range(work.n_channels):
            scratch.missing[c] = 0.0
        add_cases(work, work.cases, keys[n_known:], scratch.missing)
    return n_known


@kernel
def search_sorted(work: Work, scratch: Scratch, feature: int) -> None:
    keys = node_keys(work, feature)
    n_known = sum_missing_keys(work, scratch, keys)
    begin_feature(work, scratch, feature)
    price(work, scratch, 0, 0, 0, 0)
    scan_keys(work, scratch, work.cases, keys[:n_known], 0)
    judge_missingness(work, scratch)
    end_feature(work, scratch, feature)
