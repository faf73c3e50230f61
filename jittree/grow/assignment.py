"""Writes the winning split into its node, and assigns each entry to a part."""

import numpy as np

from jittree._jit import Indices, address_of, call, helper, inlined, kernel
from jittree.data.table import BLOCK, count_below
from jittree.grow.c45_rules import C45_EPSILON
from jittree.grow.sorting import midpoint, position_of, read_values
from jittree.grow.stages import chunk_range, over_chunks
from jittree.grow.state import (
    JUST_ABOVE,
    JUST_BELOW,
    KNOWN_OR_MISSING,
    LEARNED,
    MAX_BINS,
    Scratch,
    Work,
    is_sorted,
    node_keys,
    node_rows,
    node_weights,
)
from jittree.tree.layout import AT_MOST, UNKNOWN, branch_of


@inlined
def _without_rounding_noise(value: float) -> float:
    """Half way from 0.1 to 0.2 should read 0.15, and not 0.15000000000000002."""
    if not 1e-7 < abs(value) < 1e14:  # the powers of ten would not be exact
        return value
    scale = 1.0
    while abs(value) * scale < 1e14:
        scale *= 10.0
    return np.rint(value * scale) / scale


@inlined
def threshold_between(work: Work, low: float, high: float) -> float:
    middle = midpoint(low, high)
    if work.rules.threshold_lean == JUST_BELOW:
        threshold = np.nextafter(middle, -np.inf)
    elif work.rules.threshold_lean == JUST_ABOVE:
        threshold = middle + min(C45_EPSILON, 1e-3 * (high - middle))
    else:
        threshold = _without_rounding_noise(middle)
    return threshold if low <= threshold < high else middle


@inlined
def threshold_after(work: Work, scratch: Scratch, feature: int, place: int) -> float:
    """The threshold between sorted keys `place` and `place + 1`."""
    keys, values = node_keys(work, feature), scratch.sorter.values
    for i in range(2):
        scratch.rows[i] = node_rows(work)[position_of(keys[place + i])]
    read_values(work.bins, feature, scratch.rows[:2], values)
    return threshold_between(work, values[0], values[1])


@helper
def _write_test(work: Work, feature: int) -> None:
    node, finding = work.nodes[work.node], work.findings[feature]
    scratch, n_levels = work.scratches[work.team.first_slot], work.bins.columns[feature].n_levels
    node.feature, node.kind, node.n_children, node.n_routes = feature, AT_MOST, 2, 0
    node.score, node.saw_missing = finding.score, finding.saw_missing
    node.missing_branch = 1 - finding.side
    work.n_parts, work.branch_of_part[0], work.branch_of_part[1] = 2, 0, 1
    if finding.place == KNOWN_OR_MISSING:
        node.threshold = np.inf
    elif n_levels == 0 and is_sorted(work, feature):
        node.threshold = threshold_after(work, scratch, feature, finding.place)
    elif n_levels == 0:
        node.threshold = threshold_between(work, finding.low, finding.high)
    else:
        call(work.rules.write_category_test, work, scratch, feature)
    for part in range(work.n_parts):
        work.part_of_branch[work.branch_of_part[part]] = part
    work.unknown_part = work.n_parts
    if finding.saw_missing and work.rules.missing == LEARNED:
        work.unknown_part = work.part_of_branch[node.missing_branch]


@inlined
def _part_of(work: Work, value: float) -> int:
    branch = branch_of(work.nodes[work.node], work.routes, value)
    return work.unknown_part if branch == UNKNOWN else work.part_of_branch[branch]


@inlined
def _uses_codes(work: Work) -> bool:
    return 0 < 2 * work.bins.features[work.nodes[work.node].feature].n_bins < work.size


@kernel
def _assign_by_value(work: Work, scratch: Scratch, rows: Indices, parts: Indices) -> None:
    values = scratch.bounds
    for first in range(0, len(rows), BLOCK):
        block = rows[first : first + BLOCK]
        read_values(work.bins, work.nodes[work.node].feature, block, values)
        for i in range(len(block)):
            parts[first + i] = _part_of(work, values[i])


@helper
def _assign_by_code(work: Work, scratch: Scratch, rows: Indices, parts: Indices) -> None:
    """Only the entries in the bin that holds the threshold need their values read."""
    codes, part_of_code = work.bins.by_column[work.nodes[work.node].feature], work.part_of_code
    positions, n_unsure, least = scratch.positions, 0, 0
    for i in range(len(rows)):
        part = parts[i] = part_of_code[codes[rows[i]]]
        least |= part
    for i in range(len(rows) if least < 0 else 0):
        if np.int32(parts[i]) < 0:
            positions[n_unsure] = i
            n_unsure += 1
    unsure = scratch.rows[:n_unsure]
    for i in range(n_unsure):
        unsure[i] = rows[positions[i]]
    _assign_by_value(work, scratch, unsure, scratch.sorter.ids)
    for i in range(n_unsure):
        parts[positions[i]] = scratch.sorter.ids[i]


@kernel
def count_chunk(work: Work, chunk: int, slot: int) -> None:
    start, stop = chunk_range(work, chunk)
    parts, counts, sums = (
        work.parts[start:stop],
        work.chunk_counts[chunk],
        work.chunk_weights[chunk],
    )
    for part in range(work.n_parts + 1):
        counts[part], sums[part] = 0, 0.0
    if work.n_parts == 2:
        n_second = n_unknown = 0
        for i in range(len(parts)):
            n_second += parts[i] & 1
            n_unknown += parts[i] >> 1
        counts[0], counts[1], counts[2] = len(parts) - n_second - n_unknown, n_second, n_unknown
    else:
        for i in range(len(parts)):
            counts[parts[i]] += 1
    if work.rules.weighted and work.rules.missing != LEARNED:
        weights = node_weights(work)[start:stop]
        for i in range(len(parts)):
            sums[parts[i]] += weights[i]
    else:
        for part in range(work.n_parts + 1):
            sums[part] = counts[part]


@kernel
def _assign_chunk(work: Work, chunk: int, slot: int) -> None:
    start, stop = chunk_range(work, chunk)
    rows, parts = node_rows(work)[start:stop], work.parts[start:stop]
    if _uses_codes(work):
        _assign_by_code(work, work.scratches[slot], rows, parts)
    else:
        _assign_by_value(work, work.scratches[slot], rows, parts)
    count_chunk(work, chunk, slot)


@kernel
def total_parts(work: Work) -> None:
    """Add up the chunks, and turn each one's counts into its first position in each part."""
    for part in range(work.n_parts + 1):
        count, weight = 0, 0.0
        for chunk in range(work.n_chunks):
            in_chunk, work.chunk_counts[chunk, part] = work.chunk_counts[chunk, part], count
            count += in_chunk
            weight += work.chunk_weights[chunk, part]
        work.part_counts[part], work.part_weights[part] = count, weight


@kernel
def assign_parts(work: Work, feature: int) -> None:
    _write_test(work, feature)
    node = work.nodes[work.node]
    if _uses_codes(work):
        uppers, n_bins = work.bins.uppers[feature], work.bins.features[feature].n_bins
        for code in range(min(n_bins + 1, MAX_BINS)):
            work.part_of_code[code] = _part_of(work, uppers[code])
        split_code = count_below(uppers, MAX_BINS, node.threshold)
        if node.kind == AT_MOST and work.bins.impure[feature, split_code]:
            work.part_of_code[split_code] = -1
    over_chunks(work, address_of(_assign_chunk))
    total_parts(work)
    if work.unknown_part == work.n_parts:
        # No side was learned, so missing values follow the crowd. Ties go to the last part.
        heaviest = 0
        for part in range(work.n_parts):
            if work.part_weights[part] >= work.part_weights[heaviest] * (1 - 1e-12):
                heaviest = part
        node.missing_branch = work.branch_of_part[heaviest]
