"""Measures a node, and prepares its entries for the search."""

import numpy as np

from jittree._jit import Floats, Indices, address_of, call, helper, inlined, kernel, summing
from jittree._jit.lanes import N_LANES
from jittree.grow.stages import chunk_range, over_chunks
from jittree.grow.state import (
    FRACTIONAL,
    N_CANDIDATES,
    NO_PACKING,
    PACKED,
    TWO_CHANNELS,
    Cases,
    Work,
    node_rows,
    node_targets,
    node_weights,
    row_share,
)
from jittree.tree.layout import SQUARED_ERROR, VALUE

# A chunk's partial sums. Class weights follow the row count, in several copies, so that a run of
# one class does not wait on one sum.
_ROWS, _WEIGHT, _MEAN, _RESIDUAL, _SQUARES, _VARIES = range(6)
_COPIES = 4
_WORD_LIMIT = 2.0**52


def partials_width(n_classes: int) -> int:
    return 8 + _COPIES * n_classes


@summing
def _sum_moments(targets: Floats, weights: Floats, weighted: bool, out: Floats) -> None:
    first, weight, total, varies = targets[0], 0.0, 0.0, False
    for i in range(len(targets)):
        w = weights[i] if weighted else 1.0
        weight += w
        total += w * targets[i]
        varies |= targets[i] != first
    out[_WEIGHT], out[_VARIES] = weight, varies
    out[_MEAN] = total / weight if varies else first


@summing
def _sum_deviations(deviations: Floats, weights: Floats, weighted: bool, out: Floats) -> None:
    residual = squares = 0.0
    for i in range(len(deviations)):
        term = deviations[i] * weights[i] if weighted else deviations[i]
        residual += term
        squares += term * deviations[i]
    out[_RESIDUAL] += residual
    out[_SQUARES] += squares


@kernel
def _describe_chunk(work: Work, chunk: int, slot: int) -> None:
    start, stop = chunk_range(work, chunk)
    weighted, out = work.rules.weighted, work.partials[chunk]
    targets, weights = node_targets(work)[start:stop], node_weights(work)[start * weighted :]
    out[_ROWS] = len(targets)
    if weighted and work.rules.missing == FRACTIONAL:
        rows, n_rows = node_rows(work)[start:stop], 0.0
        for i in range(len(rows)):
            n_rows += row_share(work, rows[i], weights[i])
        out[_ROWS] = n_rows
    if work.rules.regression:
        _sum_moments(targets, weights, weighted, out)
        out[_RESIDUAL] = out[_SQUARES] = 0.0
        # Subtracting here keeps the reordered sums from mixing a large offset back in.
        mean, deviations = out[_MEAN], work.scratches[slot].bounds
        for first in range(0, len(targets), len(deviations)):
            block = targets[first : first + len(deviations)]
            for i in range(len(block)):
                deviations[i] = block[i] - mean
            _sum_deviations(deviations[: len(block)], weights[first * weighted :], weighted, out)
    else:
        sums = out[1 : 1 + _COPIES * work.rules.n_classes]
        for i in range(len(sums)):
            sums[i] = 0.0
        for i in range(len(targets)):
            sums[_COPIES * int(targets[i]) + i % _COPIES] += weights[i] if weighted else 1.0


@helper
def _combine_moments(work: Work) -> None:
    partials, first = work.partials, work.partials[0, _MEAN]
    weight = offset = residual = squares = 0.0
    work.is_pure = True
    for chunk in range(work.n_chunks):
        weight += partials[chunk, _WEIGHT]
        offset += partials[chunk, _WEIGHT] * (partials[chunk, _MEAN] - first)
        if partials[chunk, _VARIES] or partials[chunk, _MEAN] != first:
            work.is_pure = False
    mean = first + offset / weight
    for chunk in range(work.n_chunks):
        gap = partials[chunk, _MEAN] - mean
        moved = partials[chunk, _WEIGHT] * gap
        residual += partials[chunk, _RESIDUAL] + moved
        squares += partials[chunk, _SQUARES] + gap * (moved + 2 * partials[chunk, _RESIDUAL])
    variance = max(squares - residual * residual / weight, 0.0) / weight
    work.weight, work.mean, work.residual, work.width = weight, mean, residual, 2
    work.target_stats[VALUE] = mean + residual / weight
    work.nodes[work.node].impurity = work.target_stats[SQUARED_ERROR] = variance
    work.variance = work.scale = variance


@helper
def _combine_classes(work: Work) -> None:
    rules, sheet = work.rules, work.scratches[work.team.first_slot].sheet
    sums, weight, width, n_present = work.partials[0][1:], 0.0, 0, 0
    for chunk in range(1, work.n_chunks):
        more = work.partials[chunk][1:]
        for i in range(_COPIES * rules.n_classes):
            sums[i] += more[i]
    for k in range(rules.n_classes):
        total = 0.0
        for copy in range(_COPIES):
            total += sums[_COPIES * k + copy]
        work.channel_of[k] = width
        if total > 0.0 or not rules.symmetric:
            work.totals[width] = sheet.parent[width] = total
            work.present[width] = k
            weight, width, n_present = weight + total, width + 1, n_present + (total > 0.0)
    work.weight, work.width, work.is_pure = weight, width, n_present == 1
    work.scale = 0.0
    for c in range(width):
        work.scale += work.totals[c] / weight * ((weight - work.totals[c]) / weight)
    sheet.width, sheet.weight, sheet.impurity = width, weight, np.nan
    call(rules.score, sheet, 0, 0)
    work.nodes[work.node].impurity = max(sheet.impurity, 0.0) + 0.0


@inlined
def _record_stats(work: Work) -> None:
    regression = work.rules.regression
    for c in range(work.width):
        stat = work.stats[work.n_stats]
        stat.node, stat.column = work.node, c if regression else work.present[c]
        stat.value = work.target_stats[c] if regression else work.totals[c]
        work.n_stats += stat.value != 0.0


@kernel
def describe(work: Work) -> None:
    over_chunks(work, address_of(_describe_chunk))
    if work.rules.regression:
        _combine_moments(work)
        if work.rules.measure and not work.is_pure:
            call(work.rules.measure, work)
    else:
        _combine_classes(work)
    _record_stats(work)
    n_rows = 0.0
    for chunk in range(work.n_chunks):
        n_rows += work.partials[chunk, _ROWS]
    work.n_channels, work.totals[work.width] = work.width + work.rules.counted, n_rows
    work.nodes[work.node].weight, work.nodes[work.node].n_rows = work.weight, n_rows


@kernel
def _sum_chunk_losses(work: Work, chunk: int, slot: int) -> None:
    sheet, (start, stop) = work.scratches[slot].sheet, chunk_range(work, chunk)
    targets, weights, total = node_targets(work), node_weights(work), 0.0
    sheet.centre = work.mean
    for first in range(start, stop, N_CANDIDATES):
        n_rows = min(stop - first, N_CANDIDATES)
        for i in range(n_rows):
            sheet.left[0, i] = targets[first + i]
        call(work.rules.row_losses, sheet, 0, n_rows)
        for i in range(n_rows):
            total += (
                sheet.scores[i] * weights[first + i] if work.rules.weighted else sheet.scores[i]
            )
    work.partials[chunk, _SQUARES] = total


@kernel
def measure_losses(work: Work) -> None:
    """Make the node's impurity the criterion's mean loss about its mean."""
    over_chunks(work, address_of(_sum_chunk_losses))
    total = 0.0
    for chunk in range(work.n_chunks):
        total += work.partials[chunk, _SQUARES]
    work.nodes[work.node].impurity = work.scale = max(total, 0.0) / work.weight


@inlined
def centre_on(work: Work, centre: float) -> None:
    """Measure regression targets from here. Sums keep their precision near the node's mean."""
    if work.rules.regression:
        work.centre, work.totals[0] = centre, work.weight
        work.totals[1] = work.residual + work.weight * (work.mean - centre)


@kernel
def choose_packing(work: Work) -> None:
    """Fit the channels into two words if possible, so that a scan keeps two running sums.

    Without weights, class counts are the digits of a mixed-radix number. With 5, 2 and 9 rows of
    three classes the radices are 8, 4 and 16, and a row of each class adds 1, 8 or 32.
    """
    rules, values = work.rules, work.word_values
    work.packing = NO_PACKING
    if work.n_channels == 2:
        work.packing = TWO_CHANNELS
        values[0, 0], values[0, 1], values[1, 0], values[1, 1] = 1.0, 0.0, 0.0, 1.0
    elif not rules.weighted:
        word, unit, work.n_in_first_word = 0, 1.0, work.width
        for c in range(work.width):
            radix = 2.0
            while radix <= work.totals[c]:
                radix *= 2.0
            if unit * radix > _WORD_LIMIT:
                if word:
                    return
                word, unit, work.n_in_first_word = 1, 1.0, c
            values[c, word], values[c, 1 - word] = unit, 0.0
            unit *= radix
        work.packing = PACKED


@kernel
def fill_cases(work: Work, cases: Cases, start: int, stop: int, positions: Indices) -> None:
    """Fill cases `start` to `stop` from those positions, or from their own if none are given."""
    rows, targets, weights = node_rows(work), node_targets(work), node_weights(work)
    weighted, counted, regression = work.rules.weighted, work.rules.counted, work.rules.regression
    centre, packs = work.centre, work.packing != NO_PACKING
    for i in range(start, stop):
        position = positions[i] if len(positions) else i
        weight = cases.weights[i] = weights[position] if weighted else 1.0
        if regression:
            cases.words[2 * i] = weight
            cases.words[2 * i + 1] = weight * (targets[position] - centre)
        else:
            label = cases.labels[i] = work.channel_of[int(targets[position])]
            if packs:
                cases.words[2 * i] = weight * work.word_values[label, 0]
                cases.words[2 * i + 1] = weight * work.word_values[label, 1]
        if counted:
            cases.counts[i] = row_share(work, rows[position], weight)


@kernel
def fill_node_cases(work: Work, chunk: int, slot: int) -> None:
    start, stop = chunk_range(work, chunk)
    fill_cases(work, work.cases, start, stop, work.parts[:0])


def make_cases(capacity: int) -> Cases:
    room = (capacity,)
    return Cases(labels=room, words=(2 * capacity + N_LANES,), weights=room, counts=room)
