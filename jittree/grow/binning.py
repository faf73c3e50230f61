"""Gives each value a one-byte code. Bins only steer the search: any binning gives the same tree."""

import numpy as np

from jittree._jit import (
    Bundle,
    ByteTable,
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
_GUIDE_CELLS = 2048


class _Job(Bundle):
    bins: Bins
    can_bound: bool
    max_bins: int
    sample: Indices
    lowest: Floats
    highest: Floats
    # `lowest` where a feature's bins are the whole numbers from it on; otherwise NaN.
    origins: Floats
    # Otherwise the edges' range is cut into equal cells, and each knows the least code in it.
    guides: ByteTable  # [feature, cell]
    cells_per_unit: Floats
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


@inlined
def _cell_of(value: float, start: float, cells_per_unit: float) -> int:
    """Never lower for a greater value."""
    cell = (value - start) * cells_per_unit
    cell = cell if cell > 0.0 else 0.0
    return np.int32(cell if cell < _GUIDE_CELLS - 1 else _GUIDE_CELLS - 1.0)  # type: ignore[return-value]


@helper
def _fill_guide(job: _Job, f: int) -> None:
    uppers, guide, last = job.bins.uppers[f], job.guides[f], job.bins.features[f].n_bins - 1
    scale = (_GUIDE_CELLS - 1) / (uppers[max(last - 1, 0)] - uppers[0])
    scale = job.cells_per_unit[f] = scale if scale < np.inf else 0.0
    start = 0
    for code in range(last + 1):
        stop = _cell_of(uppers[code], uppers[0], scale) + 1 if code < last else _GUIDE_CELLS
        for cell in range(start, stop):
            guide[cell] = code
        start = stop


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
    if feature.n_bins and np.isnan(job.origins[f]):
        _fill_guide(job, f)


@inlined
def _count_below_16(edges: Floats, first: int, value: float) -> int:
    return count_true(load(edges, first) < value) + count_true(load(edges, first + 8) < value)


@inlined
def _search_codes(job: _Job, f: int, values: Floats, codes: Indices, sorter: Sorter) -> None:
    """The guide settles a value whose cell has at most one edge below it. Others are searched."""
    uppers, guide, scale = job.bins.uppers[f], job.guides[f], job.cells_per_unit[f]
    start, unsettled, n_unsettled = uppers[0], sorter.spare_ids, 0
    for i in range(len(values)):
        codes[i] = _cell_of(values[i], start, scale)
    for i in range(len(values)):
        code = np.int64(guide[codes[i]])
        codes[i] = code + (values[i] > uppers[code])
    for i in range(len(values)):
        if values[i] > uppers[codes[i]]:
            unsettled[n_unsettled] = i
            n_unsettled += 1
    # Two rounds of 16 comparisons at once beat a binary search's eight dependent ones.
    coarse = sorter.spare_values
    for group in range(16 if n_unsettled else 0):
        coarse[group] = uppers[16 * group + 15]
    for j in range(n_unsettled):
        value = values[unsettled[j]]
        first = 16 * _count_below_16(coarse, 0, value)
        codes[unsettled[j]] = first + _count_below_16(uppers, first, value)


@helper
def _code_block(job: _Job, f: int, values: Floats, codes: Indices, sorter: Sorter) -> None:
    uppers, impure, origin = job.bins.uppers[f], job.bins.impure[f], job.origins[f]
    missing_code = job.bins.features[f].n_bins
    if np.isnan(origin):
        _search_codes(job, f, values, codes, sorter)
        for i in range(len(values) if job.bins.features[f].has_missing else 0):
            codes[i] = pick(np.isnan(values[i]), missing_code, codes[i])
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
                _code_block(job, f, values, codes, sorter)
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
        guides=(n_features, _GUIDE_CELLS),
        cells_per_unit=(n_features,),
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
