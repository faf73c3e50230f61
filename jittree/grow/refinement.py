"""Makes a histogram search exact: sorts and scans the few bins that could hold a better cut.

One stage marks the entries in those bins, a stretch of rows at a time. A second sorts and scans
them. When there are fewer such features than threads, each one's bins are dealt out in pieces.
"""

import numpy as np

from jittree._jit import address_of, helper, inlined, kernel, share_of, spread
from jittree._jit.lanes import N_LANES, first_true, load
from jittree._jit.memory import lowest_bit, prefetch
from jittree.grow.binned_search import AFTER_BIN, list_filled_bins
from jittree.grow.describe import fill_cases
from jittree.grow.histogram import channel_cells
from jittree.grow.scan import begin_feature, final_score, slack
from jittree.grow.sorted_search import scan_keys
from jittree.grow.sorting import make_key, position_of, sort_rows
from jittree.grow.state import KNOWN_OR_MISSING, MAX_BINS, Scratch, Work, node_rows


@inlined
def _own_floor(work: Work, feature: int) -> float:
    own = work.findings[feature].cut_score
    return own - 4 * slack(work, own)


@inlined
def _may_win(work: Work, scratch: Scratch, feature: int, bound: float) -> bool:
    if bound == -np.inf or bound < _own_floor(work, feature):
        return False
    return bound == np.inf or final_score(work, scratch, feature, bound) >= work.floor


@kernel
def _choose_bins(work: Work, scratch: Scratch, feature: int, piece: int, n_pieces: int) -> int:
    """Flag one piece of the bins that may win in `scratch.opened`, and count those."""
    bounds, opened, least = work.bounds[feature], scratch.opened, _own_floor(work, feature)
    n_bins = n_opened = 0
    for code in range(MAX_BINS):
        opened[code] = 0
    for first in range(0, MAX_BINS, N_LANES):
        for code in range(first + first_true(load(bounds, first) >= least), first + N_LANES):
            if _may_win(work, scratch, feature, bounds[code]):
                opened[code] = n_pieces == 1 or n_bins % n_pieces == piece
                n_bins, n_opened = n_bins + 1, n_opened + opened[code]
    return n_opened


@inlined
def _n_words(work: Work) -> int:
    return (work.size + 63) >> 6


@kernel
def _mark_entries(work: Work, task: int, slot: int) -> None:
    scratch, index = work.scratches[slot], task // work.n_pieces
    feature, marks = work.to_refine[index], work.marks[index]
    _choose_bins(work, scratch, feature, 0, 1)
    rows, codes, opened = node_rows(work), work.bins.by_column[feature], scratch.opened
    start, stop = share_of(_n_words(work), task % work.n_pieces, work.n_pieces)
    for word in range(start, stop):
        bits, these = 0, rows[64 * word : 64 * word + 64]
        coming = rows[min(64 * word + 64, len(rows) - len(these)) :]
        for i in range(len(these) - 1, -1, -1):
            prefetch(address_of(codes) + coming[i])
            bits = 2 * bits + opened[codes[these[i]]]
        marks[word] = bits


@helper
def _open_bins(work: Work, scratch: Scratch, index: int, piece: int) -> int:
    """Sort the entries of this piece's bins into the scratch keys and cases, and count them."""
    feature, positions, n_entries = work.to_refine[index], scratch.positions, 0
    rows, codes = node_rows(work), work.bins.by_column[feature]
    has_bins = _choose_bins(work, scratch, feature, piece, work.n_pieces) > 0
    for word in range(_n_words(work) if has_bins else 0):
        bits = work.marks[index, word]
        while bits:
            position = positions[n_entries] = 64 * word + lowest_bit(bits)
            n_entries += work.n_pieces == 1 or scratch.opened[codes[rows[position]]] != 0
            bits &= bits - 1
    for i in range(n_entries):
        scratch.rows[i] = rows[positions[i]]
    fill_cases(work, scratch.cases, 0, n_entries, positions)
    sort_rows(work.bins, feature, scratch.rows[:n_entries], scratch.sorter, scratch.keys)
    return n_entries


@kernel
def _refine_piece(work: Work, task: int, slot: int) -> None:
    scratch, index = work.scratches[slot], task // work.n_pieces
    feature = work.to_refine[index]
    finding, inside = work.findings[feature], work.refinements[task]
    scratch.holds_node = False
    list_filled_bins(work, scratch, feature)
    begin_feature(work, scratch, feature)
    codes, start = scratch.codes[: scratch.n_codes], 0
    values = scratch.sorter.values[: _open_bins(work, scratch, index, task % work.n_pieces)]
    for j in range(len(codes)):
        if scratch.opened[codes[j]]:
            stop, upper = start, work.bins.uppers[feature, codes[j]]
            while stop < len(values) and values[stop] <= upper:
                stop += 1
            scan_keys(
                work, scratch, scratch.cases, scratch.keys[start:stop], make_key(codes[j], start)
            )
            # The best edge lies between actual values, which only an opened bin can tell.
            if finding.place == make_key(codes[j], AFTER_BIN):
                finding.low = values[stop - 1]
            elif j and finding.place == make_key(codes[j - 1], AFTER_BIN):
                finding.high = values[start]
            start = stop
        for c in range(work.n_channels):
            cells, stride = channel_cells(work, feature, c)
            scratch.base[c] += cells[codes[j] * stride]
    inside.cut_score, inside.place, inside.side = (
        scratch.best,
        scratch.best_place,
        scratch.best_side,
    )
    if scratch.best > -np.inf:
        before = position_of(scratch.best_place)
        inside.low, inside.high = values[before], values[before + 1]


@helper
def _merge_pieces(work: Work, scratch: Scratch, index: int) -> None:
    """Replace a feature's best edge by the lowest of its best cuts."""
    feature, pieces = work.to_refine[index], work.refinements[index * work.n_pieces :]
    finding = work.findings[feature]
    best = finding.cut_score
    for i in range(work.n_pieces):
        best = max(best, pieces[i].cut_score)
    if best == -np.inf:
        return
    enough = best - slack(work, best)
    if finding.cut_score < enough:
        finding.place = KNOWN_OR_MISSING
    for i in range(work.n_pieces):
        if pieces[i].cut_score >= enough and pieces[i].place < finding.place:
            finding.place, finding.side = pieces[i].place, pieces[i].side
            finding.low, finding.high = pieces[i].low, pieces[i].high
    finding.cut_score, finding.score = best, final_score(work, scratch, feature, best)


@kernel
def refine(work: Work, start: int, stop: int, best: float) -> None:
    """Refine the drawn features that could beat `best`, unless sorting all is quicker."""
    scratch, team = work.scratches[work.team.first_slot], work.team
    work.floor = best - 4 * slack(work, best)
    n_features = n_opened = 0
    for i in range(start, stop):
        feature = work.drawn[i]
        if _may_win(work, scratch, feature, work.findings[feature].bound):
            work.to_refine[n_features] = feature
            n_features += 1
    most = work.rules.most_opened * MAX_BINS * len(work.drawn)
    if work.rules.keeps_sorted and n_features * MAX_BINS > most:
        for i in range(n_features):
            n_opened += _choose_bins(work, scratch, work.to_refine[i], 0, 1)
    work.is_refined = n_opened <= most
    if not work.is_refined:
        return
    if n_features:
        work.n_pieces = min(work.n_chunks, team.size)
        spread(team, address_of(_mark_entries), address_of(work), n_features * work.n_pieces)
        work.n_pieces = (team.size - 1) // n_features + 1
        spread(team, address_of(_refine_piece), address_of(work), n_features * work.n_pieces)
    for index in range(n_features):
        _merge_pieces(work, scratch, index)
