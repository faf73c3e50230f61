"""Surrogate splits (Breiman et al. 1984): tests on other features that mimic a node's split.

A surrogate's agreement is the weight that it sends the split's way, over the weight that the split
can place. It must beat sending everything to the heavier side.
"""

import numpy as np

from jittree._jit import Floats, address_of, helper, inlined, kernel
from jittree._jit.lanes import N_LANES, first_true, load
from jittree._jit.memory import add_four
from jittree.data.survey import extent
from jittree.grow.assignment import count_chunk, threshold_after, threshold_between, total_parts
from jittree.grow.search import sort_up_to
from jittree.grow.sorting import (
    count_known,
    is_constant,
    position_of,
    rank_of,
)
from jittree.grow.stages import chunk_range, feature_range, over_chunks, over_features
from jittree.grow.state import (
    MAX_BINS,
    MAX_SURROGATES,
    NO_FEATURE,
    Scratch,
    Work,
    is_sorted,
    node_keys,
    node_rows,
    node_weights,
)
from jittree.tree.layout import ABOVE, AT_MOST, SUBSET, UNKNOWN, Routes, ask_surrogates

_UNPLACED = 2  # the part of an entry that the split cannot place
_MIN_ROWS = 2  # on each side of a numeric surrogate
_ROUNDING, _TIED_PULL = 1e-10, 1e-13  # shares of the node's weight
_COPIES = 4


@kernel
def _fill_pulls(work: Work, chunk: int, slot: int) -> None:
    """An entry's pull is its weight, negated if the split sends it right, and 0 if nowhere."""
    weights, pulls, weighted = node_weights(work), work.cases.weights, work.rules.weighted
    start, stop = chunk_range(work, chunk)
    for i in range(start, stop):
        part = work.parts[i]
        pulls[i] = (weights[i] if weighted else 1.0) * ((part == 0) - (part == 1))


@helper
def _pulls_by_code(work: Work, scratch: Scratch, feature: int) -> tuple[int, float]:
    pulls, rows, codes = work.cases.weights, node_rows(work), work.bins.by_column[feature]
    cells, n_bins = scratch.groups, work.bins.features[feature].n_bins
    # Few codes get several copies, so that a run of one code does not wait on one sum.
    n_copies = _COPIES if _COPIES * (n_bins + 1) <= min(MAX_BINS, len(rows) // 8) else 1
    for i in range(4 * (n_bins + 1) * n_copies):
        cells[i] = 0.0
    for i in range(len(rows)):
        own, cell = pulls[i], codes[rows[i]] + (i & n_copies - 1) * (n_bins + 1)
        add_four(cells, 4 * cell, (own, abs(own), 1.0 * (own != 0.0), 1.0))
    for copy in range(1, n_copies):
        for i in range(4 * n_bins):
            cells[i] += cells[4 * (n_bins + 1) * copy + i]
    n_values, pull, weight = 0, 0.0, 0.0
    for code in range(n_bins):
        pull, weight = pull + cells[4 * code], weight + cells[4 * code + 1]
        scratch.cases.words[n_values], scratch.positions[n_values] = pull, code
        n_values += cells[4 * code + 3] > 0.0
    return n_values, weight


@helper
def _pulls_by_key(work: Work, scratch: Scratch, feature: int) -> tuple[int, float]:
    pulls, keys = work.cases.weights, node_keys(work, feature)
    if is_constant(keys):
        return 0, 0.0
    sums, places, n_known = scratch.cases.words, scratch.positions, count_known(keys)
    n_values, pull, weight, rank = 0, 0.0, 0.0, rank_of(keys[0])
    for i in range(n_known):
        key = keys[i]
        own = pulls[position_of(key)]
        n_values, rank = n_values + (rank_of(key) != rank), rank_of(key)
        pull, weight = pull + own, weight + abs(own)
        sums[n_values], places[n_values] = pull, i
    return n_values + 1, weight


@kernel
def _sum_by_value(work: Work, scratch: Scratch, feature: int) -> int:
    """Put the net pull up to each known value in `scratch.cases.words`, and count the values.

    A value's place, in `positions`, is its last key if the feature is sorted, and otherwise
    its code. The finding's `placed` is filled in too.
    """
    if is_sorted(work, feature):
        n_values, weight = _pulls_by_key(work, scratch, feature)
    else:
        n_values, weight = _pulls_by_code(work, scratch, feature)
    work.findings[feature].placed = weight
    return n_values


@kernel
def _count_placed(work: Work, scratch: Scratch, feature: int, value: int) -> int:
    """How many entries with this value the split placed, counting no further than needed."""
    place = scratch.positions[value]
    if not is_sorted(work, feature):
        return int(scratch.groups[4 * place + 2])
    keys, n_placed = node_keys(work, feature), 0
    i = scratch.positions[value - 1] + 1 if value else 0
    while i <= place and n_placed < _MIN_ROWS:
        n_placed, i = n_placed + (work.cases.weights[position_of(keys[i])] != 0.0), i + 1
    return n_placed


@inlined
def _first_near(pulls: Floats, wanted: float, noise: float) -> int:
    j = 0
    while first_true(abs(load(pulls, j) - wanted) <= noise) >= N_LANES:
        j += N_LANES
    return j + first_true(abs(load(pulls, j) - wanted) <= noise)


@helper
def _mimic_with_cut(work: Work, scratch: Scratch, feature: int, n_values: int) -> None:
    """The rows below a cut agree by their net pull, and those above by the opposite of theirs."""
    first, stop, n_below, n_above = -1, n_values, 0, 0
    while n_below < _MIN_ROWS and first + 1 < stop:
        first += 1
        n_below += _count_placed(work, scratch, feature, first)
    while n_above < _MIN_ROWS and first < stop:
        stop -= 1
        n_above += _count_placed(work, scratch, feature, stop)
    if first >= stop:
        return
    pulls, finding, noise = scratch.cases.words, work.findings[feature], _ROUNDING * work.weight
    least, most, _ = extent(pulls[first:stop])
    pull, weight = pulls[n_values - 1], finding.placed
    same_way, other_way = (weight - pull) / 2 + most, (weight + pull) / 2 - least
    finding.score = max(same_way, other_way)
    if finding.score > max(work.part_weights[0], work.part_weights[1]):
        at_most = _first_near(pulls[first:], most, noise)
        at_least = _first_near(pulls[first:], least, noise)
        is_tied = abs(same_way - other_way) <= noise
        finding.side = at_least < at_most if is_tied else other_way > same_way
        cut = first + (at_least if finding.side else at_most)
        finding.place, finding.next_place = scratch.positions[cut], scratch.positions[cut + 1]


@inlined
def _level_pull(scratch: Scratch, value: int) -> float:
    return scratch.cases.words[value] - (scratch.cases.words[value - 1] if value else 0.0)


@inlined
def _mimic_with_levels(work: Work, scratch: Scratch, feature: int, n_values: int) -> None:
    """Each level goes the way of most of its weight."""
    finding, lead = work.findings[feature], 0.0
    for value in range(n_values):
        lead += abs(_level_pull(scratch, value))
    finding.score = (finding.placed + lead) / 2


@helper
def _route_levels(work: Work, scratch: Scratch, feature: int, routes: Routes) -> int:
    """Write a route for each level that the split placed, and count them."""
    heavier, n_routes = work.nodes[work.node].missing_branch, 0
    for value in range(_sum_by_value(work, scratch, feature)):
        if _count_placed(work, scratch, feature, value):
            route, place = routes[n_routes], scratch.positions[value]
            pull, by_key = _level_pull(scratch, value), is_sorted(work, feature)
            route.level = rank_of(node_keys(work, feature)[place]) if by_key else place
            route.branch = heavier if abs(pull) <= _TIED_PULL * work.weight else int(pull < 0)
            n_routes += 1
    return n_routes


@kernel
def _mimic_features(work: Work, task: int, slot: int) -> None:
    scratch, (start, stop) = work.scratches[slot], feature_range(work, task)
    for feature in range(start, stop):
        work.findings[feature].score = -np.inf
        if feature == work.nodes[work.node].feature:
            continue
        n_values = _sum_by_value(work, scratch, feature)
        if n_values > 1 and work.bins.columns[feature].n_levels:
            _mimic_with_levels(work, scratch, feature, n_values)
        elif n_values > 1:
            _mimic_with_cut(work, scratch, feature, n_values)


@helper
def _keep_best(work: Work, scratch: Scratch) -> None:
    node, placed = work.nodes[work.node], work.part_weights[0] + work.part_weights[1]
    node.first_surrogate, next_route = work.n_surrogates, work.n_routes + node.n_routes
    while node.n_surrogates < MAX_SURROGATES:
        feature, best = NO_FEATURE, max(work.part_weights[0], work.part_weights[1])
        for f in range(len(work.findings)):
            if work.findings[f].score > best + _ROUNDING * placed:
                feature, best = f, work.findings[f].score
        if feature == NO_FEATURE:
            return
        test, finding = (
            work.surrogates[work.n_surrogates + node.n_surrogates],
            work.findings[feature],
        )
        test.feature, test.agreement, test.first_route = feature, best / placed, next_route
        if work.bins.columns[feature].n_levels:
            test.kind, test.threshold = SUBSET, 0.0
            test.n_routes = _route_levels(work, scratch, feature, work.routes[next_route:])
        else:
            test.kind, test.n_routes = ABOVE if finding.side else AT_MOST, 0
            if is_sorted(work, feature):
                test.threshold = threshold_after(work, scratch, feature, finding.place)
            else:
                uppers = work.bins.uppers[feature]
                low, high = uppers[finding.place], uppers[finding.next_place]
                test.threshold = threshold_between(work, low, high)
        next_route += test.n_routes
        finding.score = -np.inf
        node.n_surrogates += 1


@kernel
def _place_chunk(work: Work, chunk: int, slot: int) -> None:
    node, rows, columns = work.nodes[work.node], node_rows(work), work.bins.columns
    start, stop = chunk_range(work, chunk)
    for i in range(start, stop):
        if work.parts[i] == _UNPLACED:
            branch = ask_surrogates(node, work.surrogates, work.routes, columns, rows[i])
            work.parts[i] = node.missing_branch if branch == UNKNOWN else branch
    count_chunk(work, chunk, slot)


@kernel
def find_surrogates(work: Work) -> None:
    """Give the node its surrogates, and a part to every entry that lacks one."""
    node, n_features = work.nodes[work.node], len(work.findings)
    lacks_levels = node.kind == SUBSET and node.n_routes < work.bins.columns[node.feature].n_levels
    if work.rules.all_surrogates or lacks_levels or work.bins.features[node.feature].has_missing:
        if work.n_sorted < n_features - work.bins.n_exact:
            sort_up_to(work, n_features - work.bins.n_exact)
        over_chunks(work, address_of(_fill_pulls))
        over_features(work, address_of(_mimic_features), 0, n_features)
        _keep_best(work, work.scratches[work.team.first_slot])
    if work.part_counts[_UNPLACED]:
        over_chunks(work, address_of(_place_chunk))
        total_parts(work)
