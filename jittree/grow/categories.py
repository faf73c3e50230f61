"""Supplies the scan with splits of a category: subsets, one level against the rest, or all."""

from jittree._jit import FloatTable, Ints, call, helper, inlined, kernel, pick
from jittree._jit.memory import as_table
from jittree.criteria.arithmetic import next_random
from jittree.grow.binned_search import list_filled_bins
from jittree.grow.histogram import channel_cells
from jittree.grow.scan import (
    begin_feature,
    end_feature,
    feature_seed,
    judge,
    judge_missingness,
    price,
    slack,
)
from jittree.grow.sorted_search import add_cases, sum_missing_keys
from jittree.grow.sorting import make_key, position_of, rank_of, sort_pairs
from jittree.grow.state import (
    LEARNED,
    MULTIWAY,
    N_CANDIDATES,
    ONE_VS_REST,
    TWO_CHANNELS,
    Scratch,
    Work,
    is_sorted,
    node_keys,
)
from jittree.tree.layout import EACH_LEVEL, ONE_LEVEL, SUBSET

_MAX_ORDERS = 32
_BLOCK_BITS = N_CANDIDATES.bit_length() - 1


@inlined
def groups_of(work: Work, scratch: Scratch) -> FloatTable:
    return as_table(scratch.groups, scratch.n_codes, work.n_channels)


@helper
def _sum_two_channels(work: Work, scratch: Scratch, keys: Ints) -> None:
    """The common case, with the sums in registers and no jump where a level ends."""
    words, groups, n_groups, previous = work.cases.words, scratch.groups, 0, -1
    first = second = 0.0
    for i in range(len(keys)):
        level, position = rank_of(keys[i]), position_of(keys[i])
        n_groups, kept = n_groups + (level != previous), pick(level != previous, 0.0, 1.0)
        first, second = kept * first + words[2 * position], kept * second + words[2 * position + 1]
        groups[2 * n_groups - 2], groups[2 * n_groups - 1] = first, second
        scratch.codes[n_groups - 1] = previous = level
    scratch.n_codes = n_groups


@kernel
def _load_groups(work: Work, scratch: Scratch, feature: int) -> None:
    """List the levels in the node, with their sums and those of the missing entries."""
    if not is_sorted(work, feature):
        list_filled_bins(work, scratch, feature)
        groups = groups_of(work, scratch)
        for c in range(work.n_channels):
            cells, stride = channel_cells(work, feature, c)
            for g in range(len(groups)):
                groups[g, c] = cells[scratch.codes[g] * stride]
        return
    keys = node_keys(work, feature)
    n_known = sum_missing_keys(work, scratch, keys)
    if work.packing == TWO_CHANNELS:
        _sum_two_channels(work, scratch, keys[:n_known])
        return
    start = n_groups = 0
    while start < n_known:
        level, stop = rank_of(keys[start]), start + 1
        while stop < n_known and rank_of(keys[stop]) == level:
            stop += 1
        sums = scratch.groups[n_groups * work.n_channels :]
        for c in range(work.n_channels):
            sums[c] = 0.0
        add_cases(work, work.cases, keys[start:stop], sums)
        scratch.codes[n_groups] = level
        start, n_groups = stop, n_groups + 1
    scratch.n_codes = n_groups


@inlined
def group_weight(work: Work, sums: FloatTable) -> float:
    weight = 0.0
    for c in range(1 if work.rules.regression else work.width):
        weight += sums[c]
    return weight


@kernel
def _order_groups(work: Work, scratch: Scratch, channel: int) -> None:
    """Sort the groups by one class's share, or by mean target, into `sorter.ids`."""
    groups, sorter = groups_of(work, scratch), scratch.sorter
    for g in range(len(groups)):
        weight = group_weight(work, groups[g])
        sorter.values[g], sorter.ids[g] = groups[g, channel] / weight if weight > 0 else 0.0, g
        if work.rules.ignores_labels:
            sorter.values[g] = next_random(feature_seed(work, scratch.feature) + scratch.codes[g])
    sort_pairs(sorter, len(groups))


@helper
def _judge_order(work: Work, scratch: Scratch, channel: int) -> None:
    _order_groups(work, scratch, channel)
    groups, left, ids = groups_of(work, scratch), scratch.sheet.left, scratch.sorter.ids
    for first in range(0, len(groups) - 1, N_CANDIDATES):
        n_cuts = min(len(groups) - 1 - first, N_CANDIDATES)
        for c in range(work.n_channels):
            total = left[c, N_CANDIDATES - 1] if first else 0.0
            for j in range(n_cuts):
                total += groups[ids[first + j], c]
                left[c, j] = total
        judge(work, scratch, 0, n_cuts, make_key(channel + 1, first))


@helper
def _judge_all_subsets(work: Work, scratch: Scratch) -> None:
    """A place is a bit mask of the groups that go left. The last group stays right."""
    groups, left = groups_of(work, scratch), scratch.sheet.left
    n_low = min(len(groups) - 1, _BLOCK_BITS)
    for c in range(work.n_channels):
        left[c, 0] = 0.0
        for g in range(n_low):
            without, within, added = left[c][: 1 << g], left[c][1 << g :], groups[g, c]
            for j in range(len(without)):
                within[j] = without[j] + added
    for high in range(0, 1 << (len(groups) - 1), N_CANDIDATES):
        for c in range(work.n_channels):
            scratch.base[c] = 0.0
            for g in range(n_low, len(groups) - 1):
                scratch.base[c] += groups[g, c] if high >> g & 1 else 0.0
        judge(work, scratch, int(high == 0), 1 << n_low, high)


@helper
def _judge_subsets(work: Work, scratch: Scratch) -> None:
    """With two channels, the best subset is a prefix of the groups in order (Breiman et al.)."""
    has_few = scratch.n_codes <= work.rules.few_levels
    has_order = work.width == 2 and work.rules.orders_levels
    if scratch.n_codes == 2 or (has_few and not has_order):
        _judge_all_subsets(work, scratch)
    elif work.width == 2 or work.rules.ignores_labels:
        _judge_order(work, scratch, 1)
        is_held_back = scratch.best_refused > scratch.best + slack(work, scratch.best_refused)
        if has_few and work.rules.exact_subsets and is_held_back:
            _judge_all_subsets(work, scratch)
    else:  # a heuristic: the order for each of the larger classes against the rest
        n_orders, least = 0, 0.0
        for c in range(work.width):
            least = max(least, work.totals[c] / _MAX_ORDERS)
        for c in range(work.width):
            if work.totals[c] >= least and n_orders < _MAX_ORDERS:
                _judge_order(work, scratch, c)
                n_orders += 1


@helper
def _judge_single_levels(work: Work, scratch: Scratch) -> None:
    groups = groups_of(work, scratch)
    for first in range(0, len(groups), N_CANDIDATES):
        n_cuts = min(len(groups) - first, N_CANDIDATES)
        for j in range(n_cuts):
            for c in range(work.n_channels):
                scratch.sheet.left[c, j] = groups[first + j, c]
        judge(work, scratch, 0, n_cuts, first)


@helper
def _judge_multiway(work: Work, scratch: Scratch) -> None:
    """One branch per level. Under the learned strategy, missing values get one of their own."""
    rules, sheet, groups = work.rules, scratch.sheet, groups_of(work, scratch)
    n_branches, n_large = len(groups) + scratch.n_sides - 1, 0
    for b in range(n_branches):
        sums = groups[b] if b < len(groups) else scratch.missing
        weight = group_weight(work, sums)
        has_rows = not rules.counted or sums[work.width] >= rules.min_leaf_rows
        if rules.limits_every_branch and not (has_rows and weight >= rules.min_leaf_weight):
            return
        n_large += has_rows and weight >= sheet.min_weight
        for c in range(work.width):
            sheet.table[b * work.width + c] = sums[c]
    if n_large >= 2:
        price(work, scratch, 0, 1, 0, 0)
        sheet.n_branches = n_branches
        call(rules.score, sheet, 0, 1)
        sheet.n_branches, scratch.best = 0, sheet.best


@kernel
def search_category(work: Work, scratch: Scratch, feature: int) -> None:
    _load_groups(work, scratch, feature)
    if scratch.n_codes == 0:
        return
    begin_feature(work, scratch, feature)
    price(work, scratch, 0, 0, 0, 0)
    if work.rules.shape == MULTIWAY:
        _judge_multiway(work, scratch)
    else:
        for j in range(min(1 << min(scratch.n_codes, _BLOCK_BITS), N_CANDIDATES)):
            scratch.places[j] = j
        if scratch.n_codes > 1 and work.rules.shape == ONE_VS_REST:
            _judge_single_levels(work, scratch)
        elif scratch.n_codes > 1:
            _judge_subsets(work, scratch)
        judge_missingness(work, scratch)
    end_feature(work, scratch, feature)


@inlined
def _route_subset(work: Work, scratch: Scratch, feature: int, place: int) -> None:
    """Write the routes of the subset at a place, after the tree's last route."""
    begin_feature(work, scratch, feature)
    price(work, scratch, 0, 0, 0, 0)
    routes = work.routes[work.n_routes :]
    for g in range(scratch.n_codes):
        routes[g].level = scratch.codes[g]
        routes[g].branch = 1 if rank_of(place) else 1 - (place >> g & 1)
    if rank_of(place):
        _order_groups(work, scratch, rank_of(place) - 1)
        for j in range(position_of(place) + 1):
            routes[scratch.sorter.ids[j]].branch = 0


@kernel
def write_category_test(work: Work, scratch: Scratch, feature: int) -> None:
    node, finding = work.nodes[work.node], work.findings[feature]
    n_levels = work.bins.columns[feature].n_levels
    _load_groups(work, scratch, feature)
    if work.rules.shape == ONE_VS_REST:
        node.kind, node.threshold = ONE_LEVEL, scratch.codes[finding.place]
    elif work.rules.shape == MULTIWAY:
        extra = int(finding.saw_missing and work.rules.missing == LEARNED)
        node.kind, node.n_children, node.missing_branch = EACH_LEVEL, n_levels + extra, n_levels
        work.n_parts, scratch.codes[scratch.n_codes] = scratch.n_codes + extra, n_levels
        node.first_route, node.n_routes = work.n_routes, work.n_parts
        for part in range(work.n_parts):
            route = work.routes[work.n_routes + part]
            route.level = work.branch_of_part[part] = scratch.codes[part]
    else:
        node.kind, node.first_route, node.n_routes = SUBSET, work.n_routes, scratch.n_codes
        scratch.holds_node = False
        _route_subset(work, scratch, feature, finding.place)
        routes = work.routes[work.n_routes :][: node.n_routes]
        if routes[0].branch:  # the first level goes left, so that equal trees look equal
            node.missing_branch = finding.side
            for i in range(len(routes)):
                routes[i].branch = 1 - routes[i].branch
