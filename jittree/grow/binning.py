"""Gives each value a one-byte code. Bins only steer the search: any binning gives the same tree."""

import numpy as np

from jittree._jit import (
    Bundle,
    Floats,
    Indices,
    Many,
    Team,
    helper,
    inlined,
    kernel,
    pick,
    share_of,
    spread,
)
from jittree._jit.lanes import count_true, load
from jittree.data.survey import Survey
from jittree.data.table import BLOCK, Table, count_row_tasks, gather, gather_run
from jittree.grow import crossovers
from jittree.grow.sorting import make_sorter, sort_known
from jittree.grow.state import FEATURE, MAX_BINS, Bins, Sorter

_HEAVY_BINS = 8  # a value that would fill this many bins gets one to itself


class _Job(Bundle):
    bins: Bins
    can_bound: bool
    max_bins: int
    sample: Indices
    lowest: Floats
    highest: Floats
    # `lowest` where a feature's bins are the whole numbers from it on; otherwise NaN.
    origins: Floats
    sorters: Many[Sorter]
    n_tasks: int


@helper
def _place_edges(values: Floats, step: int, lowest: float, uppers: Floats, capacity: int) -> int:
    """Close a bin after every `step` sorted values. More than `capacity` means they do not fit."""
    n_bins = n_open = start = 0
    while start < len(values):
        value, stop = values[start], start + 1
        while stop < len(values) and values[stop] == value:
            stop += 1
        if n_bins + 2 > capacity:
            return capacity + 1
        is_heavy = (stop - start) * capacity >= _HEAVY_BINS * len(values)
        if is_heavy and value > lowest:
            below = np.nextafter(value, -np.inf)  # keeps out values that the sample missed
            if n_bins == 0 or uppers[n_bins - 1] < below:
                uppers[n_bins] = below
                n_bins += 1
        n_open += stop - start
        if is_heavy or n_open >= step:
            uppers[n_bins] = value
            n_bins, n_open = n_bins + 1, 0
        start = stop
    return n_bins


@helper
def _numeric_edges(job: _Job, f: int, sorter: Sorter, capacity: int) -> int:
    uppers, values = job.bins.uppers[f], sorter.values
    lowest, highest = job.lowest[f], job.highest[f]
    gather(job.bins.columns, f, job.sample, values)
    all_whole = True
    for i in range(len(job.sample)):
        all_whole &= not values[i] - np.floor(values[i]) > 0
    if all_whole and 0 <= highest - lowest <= capacity - 1 and abs(lowest) < 2.0**31:
        job.origins[f] = np.floor(lowest)
        n_bins = int(np.ceil(highest) - job.origins[f]) + 1
        if n_bins <= capacity:
            return n_bins
        job.origins[f] = np.nan
    n_known = sort_known(sorter, len(job.sample))
    step, n_bins = 1, _place_edges(values[:n_known], 1, lowest, uppers, capacity)
    if n_bins > capacity and not job.can_bound:
        return 0
    while n_bins > capacity:
        is_far = step * 2 * capacity < n_known // 2
        step += step if is_far else step // 8 + 1
        n_bins = _place_edges(values[:n_known], step, lowest, uppers, capacity)
    if n_bins == capacity or (n_bins and uppers[n_bins - 1] == highest):
        n_bins -= 1
    uppers[n_bins] = highest
    return n_bins + 1


@kernel
def _choose_edges(job: _Job, f: int, slot: int) -> None:
    feature, uppers = job.bins.features[f], job.bins.uppers[f]
    capacity, n_levels = job.max_bins - feature.has_missing, job.bins.columns[f].n_levels
    if n_levels:  # levels are never merged
        feature.n_bins, job.origins[f] = n_levels if n_levels <= capacity else 0, 0.0
    else:
        feature.n_bins = _numeric_edges(job, f, job.sorters[slot], capacity)
    for code in range(MAX_BINS):
        if code >= feature.n_bins:
            uppers[code] = np.nan  # no value is above it, and missing values read back as missing
        elif not np.isnan(job.origins[f]):
            uppers[code] = job.origins[f] + code


@inlined
def _count_below_16(edges: Floats, first: int, value: float) -> int:
    return count_true(load(edges, first) < value) + count_true(load(edges, first + 8) < value)


@helper
def _code_block(job: _Job, f: int, values: Floats, codes: Indices, coarse: Floats) -> None:
    uppers, impure, origin = job.bins.uppers[f], job.bins.impure[f], job.origins[f]
    missing_code = job.bins.features[f].n_bins
    if np.isnan(origin):
        # Two rounds of 16 comparisons at once beat a binary search's eight dependent ones.
        for group in range(16):
            coarse[group] = uppers[16 * group + 15]
        for i in range(len(values)):
            first = 16 * _count_below_16(coarse, 0, values[i])
            code = first + _count_below_16(uppers, first, values[i])
            codes[i] = pick(np.isnan(values[i]), missing_code, code)
    else:
        is_whole = True
        for i in range(len(values)):
            upper = np.ceil(values[i])
            is_whole &= not upper > values[i]
            codes[i] = np.int32(pick(np.isnan(upper), float(missing_code), upper - origin))
        if is_whole:
            return
    n_pure = 0
    for code in range(missing_code):
        n_pure += 1 - impure[code]
    for i in range(len(values) if n_pure else 0):
        # Threads share these flags, so write only what changes.
        if (values[i] < uppers[codes[i]]) > impure[codes[i]]:
            impure[codes[i]] = 1


@kernel
def _code_rows(job: _Job, task: int, slot: int) -> None:
    bins, sorter = job.bins, job.sorters[slot]
    start, stop = share_of(len(bins.by_row), task, job.n_tasks)
    for first in range(start, stop, BLOCK):
        n_rows = min(stop - first, BLOCK)
        values, codes = sorter.values[:n_rows], sorter.ids
        for f in range(len(bins.features)):
            if bins.features[f].n_bins:
                gather_run(bins.columns, f, first, values)
                _code_block(job, f, values, codes, sorter.spare_values)
            else:
                for i in range(n_rows):
                    codes[i] = 0
            column = bins.by_column[f][first:]
            for i in range(n_rows):
                column[i] = codes[i]
            for i in range(n_rows):
                bins.by_row[first + i, f] = codes[i]


def _assign_codes(bins: Bins, n_rows: int, found: Survey, can_bound: bool, team: Team) -> None:
    n_features = len(bins.features)
    n_sampled = min(max(n_rows // 16, 2048), 8192, n_rows)
    # One row from each stretch of the table, so that sorted or periodic rows do no harm.
    stretches = np.arange(n_sampled) + np.random.default_rng(0).random(n_sampled)
    bins.replace(
        uppers=np.empty((n_features, MAX_BINS)),
        impure=np.zeros((n_features, MAX_BINS), np.uint8),
        by_row=(n_rows, n_features),
        by_column=(n_features, n_rows),
    )
    job = _Job(
        bins=bins,
        can_bound=can_bound,
        max_bins=crossovers.BINS_PER_FEATURE,
        sample=np.minimum(stretches * (n_rows / n_sampled), n_rows - 1).astype(np.uint32),
        lowest=found.lowest,
        highest=found.highest,
        origins=np.full(n_features, np.nan),
        sorters=[make_sorter(max(n_sampled, BLOCK)) for _ in range(team.size)],
        n_tasks=count_row_tasks(n_rows, team),
    )
    spread(team, _choose_edges.address, job, n_features)
    if bins.features["n_bins"].any():
        spread(team, _code_rows.address, job, job.n_tasks)


def make_bins(table: Table, found: Survey, has_sums: bool, can_bound: bool, team: Team) -> Bins:
    """Bin the table. Without `can_bound`, histograms serve only the exact features.

    Without `has_sums`, the criterion reads the rows, and histograms serve none.
    """
    features = np.zeros(table.n_features, FEATURE)
    features["has_missing"] = found.has_missing
    order = features["place"] = np.arange(table.n_features)
    bins = Bins(columns=table.columns, features=features, order=order, n_unbinned=len(order))
    if not has_sums or table.n_rows < crossovers.MIN_BINNED_ROWS:
        return bins
    _assign_codes(bins, table.n_rows, found, can_bound, team)
    n_bins = features["n_bins"]
    is_exact = features["is_exact"] = (n_bins > 0) & ~bins.impure.any(axis=1)
    is_served = (n_bins > 0) if can_bound else is_exact
    order[:] = np.lexsort((is_exact, is_served))
    bins.n_exact = int(is_exact.sum())
    features["place"][order] = np.arange(len(order))
    features["first_bin"] = np.cumsum(n_bins + 1) - (n_bins + 1)
    bins.n_unbinned, bins.n_cells = int((~is_served).sum()), int((n_bins + 1).sum())
    if is_served.any():
        costs = np.where(is_exact, crossovers.EXACT_BIN_COST, crossovers.BOUNDED_BIN_COST)
        bins.mean_scan_cost = (n_bins * costs)[is_served].mean()
    return bins
