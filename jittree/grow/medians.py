"""Scores splits by absolute error, which no fixed set of sums can give.

A node is sorted by target once. To score a feature's cuts, all its entries start in a linked list
in that order, and leave one by one. Each departure moves the median by about one link, so a whole
scan takes linear time.
"""

from typing import Any

from jittree._jit import Floats, Ints, address_of, helper, inlined, kernel, pick
from jittree._jit.lanes import largest, nearest_exponent, power_of_two
from jittree._jit.memory import as_table, prefetch
from jittree.grow.categories import groups_of
from jittree.grow.sorting import count_known, position_of, rank_of, sort_pairs
from jittree.grow.state import (
    KNOWN_OR_MISSING,
    LEARNED,
    MULTIWAY,
    ONE_VS_REST,
    Medians,
    Scratch,
    Work,
    node_keys,
    node_targets,
    node_weights,
)
from jittree.tree.layout import SQUARED_ERROR, VALUE

_LEFT_OUT = -1
_BEFORE, _AFTER = 0, 1
_UNIT_BITS = 60
_LOOKAHEAD = 12


@inlined
def _node_of(work: Work) -> Medians:
    return work.scratches[work.team.first_slot].medians


@kernel
def measure_medians(work: Work) -> None:
    """Rank the node's entries, and give it its median and its mean distance from that."""
    sorter, node, n = work.scratches[work.team.first_slot].sorter, _node_of(work), work.size
    for i in range(n):
        sorter.values[i], sorter.ids[i] = node_targets(work)[i], i
    sort_pairs(sorter, n)
    for i in range(n):
        node.rank_of_position[sorter.ids[i]] = i + 1
        node.weights[i + 1] = node_weights(work)[sorter.ids[i]] if work.rules.weighted else 1.0
    middle, reached, half = 0, node.weights[1], work.weight / 2
    while reached < half * (1 - 1e-12) and middle < n - 1:
        middle += 1
        reached += node.weights[middle + 1]
    median = sorter.values[middle]
    if reached <= half * (1 + 1e-12) and middle < n - 1:  # half the weight lies on each side
        median += (sorter.values[middle + 1] - median) / 2
    loss = 0.0
    for i in range(n):
        node.targets[i + 1] = sorter.values[i] - median
        loss += node.weights[i + 1] * abs(node.targets[i + 1])
    _count_units(work, node, middle + 1)
    work.nodes[work.node].impurity = work.scale = loss / work.weight
    work.target_stats[VALUE] = median
    work.target_stats[SQUARED_ERROR] = work.variance + (work.mean - median) ** 2


@inlined
def _count_units(work: Work, node: Medians, middle: int) -> None:
    """Round the weights to whole units, in which a sweep finds its median far sooner."""
    node.unit = largest(power_of_two(nearest_exponent(work.weight) - _UNIT_BITS))
    per_unit, balance, total = 1.0 / node.unit, 0, 0.0
    for rank in range(1, work.size + 1):
        units = node.units[rank] = int(node.weights[rank] * per_unit)
        signed = -units if rank < middle else units
        balance, total = balance + signed, total + signed * node.targets[rank]
    for end in (0, work.size + 1):
        node.units[end], node.targets[end] = 0, 0.0
    node.middle, node.balance, node.total = middle, balance, total


@inlined
def _step_to_median(
    node: Medians, links: Any, median: int, balance: int, total: float
) -> tuple[int, int, float]:
    """Move one link if the median is off, without a jump, as the processor cannot guess it."""
    lower, upper, end = links[median, _BEFORE], links[median, _AFTER], len(links) - 1
    falls = (lower > 0) & ((balance < 0) | (median == end))
    rises = (upper < end) & (balance > 2 * node.units[median])
    moved = pick(falls, 2 * node.units[lower], pick(rises, -2 * node.units[median], 0))
    total += moved * node.targets[pick(falls, lower, median)]
    return pick(falls, lower, pick(rises, upper, median)), balance + moved, total


@helper
def _sweep(
    work: Work, own: Medians, n_known: int, direction: int, keeps_rest: bool, out: Floats
) -> None:
    """Remove the sequence's known entries from one end, and add to `out` the loss of what is left.

    The rest of the sequence is the missing entries, which stay in the list or never enter it.
    """
    node, n, sequence = _node_of(work), work.size, own.sequence
    links, targets, units, unit = as_table(own.links, n + 2, 2), node.targets, node.units, node.unit
    for rank in range(n + 2):
        links[rank, _BEFORE], links[rank, _AFTER] = rank - 1, rank + 1
    median, balance, total = node.middle, node.balance, node.total
    n_dropped = 0 if keeps_rest else n - n_known
    for step in range(-n_dropped, n_known - 1):
        place = step if direction > 0 else n_known - 1 - step
        coming = 8 * sequence[min(max(place + direction * _LOOKAHEAD, 0), n - 1)]
        prefetch(address_of(links) + coming)
        prefetch(address_of(units) + coming)
        prefetch(address_of(targets) + coming)
        rank = sequence[n + step if step < 0 else place]
        signed = pick(rank < median, -units[rank], units[rank])
        balance, total = balance - signed, total - signed * targets[rank]
        lower, upper = links[rank, _BEFORE], links[rank, _AFTER]
        links[lower, _AFTER], links[upper, _BEFORE] = upper, lower
        median, last = pick(rank == median, upper, median), -1
        median, balance, total = _step_to_median(node, links, median, balance, total)
        while (balance < 0 or balance > 2 * units[median]) and median != last:
            last = median
            median, balance, total = _step_to_median(node, links, median, balance, total)
        if step >= 0:
            out[place if direction > 0 else place - 1] += (total - balance * targets[median]) * unit


@helper
def _price_sequence(work: Work, scratch: Scratch, n_known: int) -> None:
    """Fill `losses` for the cut after each known entry of the sequence."""
    own, is_learned = scratch.medians, work.rules.missing == LEARNED
    for side in range(scratch.n_sides if n_known > 1 else 0):
        losses = own.losses[side]
        for place in range(n_known):
            losses[place] = 0.0
        for direction in range(1, -2, -2):
            keeps_rest = is_learned and (direction > 0) == (side == 0)
            _sweep(work, own, n_known, direction, keeps_rest, losses)


@helper
def _branch_losses(work: Work, scratch: Scratch, n_groups: int, n_branches: int) -> float:
    """The loss under `branch_of_group`, in one pass: weight below a median counts negatively.

    Group `n_groups` is the missing entries.
    """
    node, own, loss = _node_of(work), scratch.medians, 0.0
    for branch in range(n_branches):
        own.room[branch] = 0.0
    for g in range(n_groups + scratch.has_missing):
        if own.branch_of_group[g] != _LEFT_OUT:
            weight = scratch.missing[0] if g == n_groups else own.group_weights[g]
            own.room[own.branch_of_group[g]] += weight / 2
    for rank in range(1, work.size + 1):
        branch = own.branch_of_group[own.group_of_rank[rank]]
        if branch != _LEFT_OUT:
            below = min(max(own.room[branch], 0.0), node.weights[rank])
            own.room[branch] -= node.weights[rank]
            loss += (node.weights[rank] - 2 * below) * node.targets[rank]
    return loss


@helper
def _list_groups(work: Work, scratch: Scratch, keys: Ints, is_category: bool) -> int:
    """Note each entry's group. A numeric feature's known entries are all one group."""
    node, own, n_known, g = _node_of(work), scratch.medians, count_known(keys), -1
    for i in range(n_known):
        if i == 0 or (is_category and rank_of(keys[i]) != rank_of(keys[i - 1])):
            g += 1
            own.spans[g, 0], own.group_weights[g] = i, 0.0
        rank = node.rank_of_position[position_of(keys[i])]
        own.spans[g, 1], own.group_of_rank[rank] = i + 1, g
        own.group_weights[g] += node.weights[rank]
    for i in range(n_known, len(keys)):
        own.group_of_rank[node.rank_of_position[position_of(keys[i])]] = g + 1
    return g + 1


@helper
def _prepare(work: Work, scratch: Scratch) -> None:
    node, own, keys = _node_of(work), scratch.medians, node_keys(work, scratch.feature)
    is_category = work.bins.columns[scratch.feature].n_levels > 0
    own.known_loss = work.scale * work.weight
    if is_category or scratch.has_missing:
        own.n_groups = _list_groups(work, scratch, keys, is_category)
    if scratch.has_missing and work.rules.missing != LEARNED:
        for g in range(own.n_groups + 1):
            own.branch_of_group[g] = 0 if g < own.n_groups else _LEFT_OUT
        own.known_loss = _branch_losses(work, scratch, own.n_groups, 1)
    for i in range(len(keys)):
        own.sequence[i] = node.rank_of_position[position_of(keys[i])]
    if not is_category:
        _price_sequence(work, scratch, count_known(keys))
        return
    # Levels are ordered by channel 1 over their weight, so put their medians there.
    groups = groups_of(work, scratch)
    for g in range(own.n_groups):
        own.room[g] = own.group_weights[g] / 2 * (1 - 1e-12)
    for rank in range(1, work.size + 1):
        g = own.group_of_rank[rank]
        if g < own.n_groups and own.room[g] >= 0.0:
            own.room[g] -= node.weights[rank]
            groups[g, 1] = groups[g, 0] * node.targets[rank]


@helper
def _price_ordered_levels(work: Work, scratch: Scratch) -> None:
    """Sweep the entries level after level. Each level's span then ends at its cut."""
    node, own, keys = _node_of(work), scratch.medians, node_keys(work, scratch.feature)
    n_known = 0
    for j in range(own.n_groups):
        span = own.spans[scratch.sorter.ids[j]]
        for i in range(span[0], span[1]):
            own.sequence[n_known] = node.rank_of_position[position_of(keys[i])]
            n_known += 1
        span[1] = n_known
    _price_sequence(work, scratch, n_known)


@helper
def _loss_at(work: Work, scratch: Scratch, place: int, side: int) -> float:
    own, shape = scratch.medians, work.rules.shape
    is_category, n_groups = work.bins.columns[scratch.feature].n_levels > 0, own.n_groups
    if place != KNOWN_OR_MISSING and rank_of(place):
        return own.losses[side, own.spans[scratch.sorter.ids[position_of(place)], 1] - 1]
    is_multiway = is_category and shape == MULTIWAY
    for g in range(n_groups):
        if place == KNOWN_OR_MISSING or is_multiway:
            own.branch_of_group[g] = g if is_multiway else 0
        else:
            own.branch_of_group[g] = g != place if shape == ONE_VS_REST else 1 - (place >> g & 1)
    missing_branch = n_groups if is_multiway else 1 - side
    own.branch_of_group[n_groups] = missing_branch if work.rules.missing == LEARNED else _LEFT_OUT
    return _branch_losses(work, scratch, n_groups, n_groups + 1 if is_multiway else 2)


@kernel
def price_by_medians(
    work: Work, scratch: Scratch, first: int, stop: int, origin: int, side: int
) -> None:
    """Price some columns, as `judge` was given them. No columns asks to prepare the feature."""
    own, sheet = scratch.medians, scratch.sheet
    if stop == 0:
        _prepare(work, scratch)
        return
    is_category = work.bins.columns[scratch.feature].n_levels > 0
    is_ordered = is_category and origin != KNOWN_OR_MISSING and rank_of(origin) > 0
    if is_ordered and position_of(origin) == 0 and side == 0:
        _price_ordered_levels(work, scratch)
    per_weight = 1.0 / sheet.weight
    known_loss, places = own.known_loss, scratch.places
    if not is_category and origin != KNOWN_OR_MISSING:
        losses = own.losses[side][origin:]
        for j in range(first, stop):
            sheet.prices[j] = (known_loss - losses[places[j]]) * per_weight
        return
    for j in range(first, stop):
        place = 0 if is_category and work.rules.shape == MULTIWAY else origin + places[j]
        sheet.prices[j] = (known_loss - _loss_at(work, scratch, place, side)) * per_weight
