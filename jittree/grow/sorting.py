"""Sorts a node's entries by one feature, into keys."""

import numpy as np

from jittree._jit import Floats, Indices, Ints, helper, inlined, kernel
from jittree.data.survey import extent
from jittree.data.table import gather
from jittree.grow.stages import feature_range
from jittree.grow.state import Bins, Scratch, Sorter, Work, node_keys, node_rows

MAX_BUCKETS = 4096
SHORT_RUN = 20  # insertion sort finishes runs up to this long
MISSING_RANK = (1 << 31) - 1


@inlined
def make_key(rank: int, position: int) -> int:
    return rank << 32 | position


@inlined
def rank_of(key: int) -> int:
    return key >> 32


@inlined
def position_of(key: int) -> int:
    return key & 0xFFFFFFFF


@inlined
def midpoint(low: float, high: float) -> float:
    """A finite t with low <= t < high."""
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@helper
def _distribute(sorter: Sorter, start: int, stop: int, n_ranges: int) -> int:
    """Sort a range into buckets of equal width, and list those that are still too long."""
    values, ids = sorter.values[start:stop], sorter.ids[start:stop]
    low, high, _ = extent(values)
    if low == high:
        return n_ranges
    n_buckets = min(2 * len(values), MAX_BUCKETS)
    buckets, counts, scale = sorter.buckets, sorter.counts, (n_buckets - 1) / (high - low)
    if 0.0 < scale < np.inf:
        for i in range(len(values)):
            buckets[i] = np.int32((values[i] - low) * scale)
    else:  # the range is too wide or too narrow to divide by
        middle = midpoint(low, high)
        for i in range(len(values)):
            buckets[i] = values[i] > middle
    for bucket in range(n_buckets):
        counts[bucket] = 0
    for i in range(len(values)):
        counts[buckets[i]] += 1
    before = 0
    for bucket in range(n_buckets):
        count, counts[bucket] = counts[bucket], before
        if count > SHORT_RUN:
            sorter.ranges[n_ranges] = make_key(start + before, start + before + count)
            n_ranges += 1
        before += count
    spare_values, spare_ids = sorter.spare_values, sorter.spare_ids
    for i in range(len(values)):
        spare_values[i], spare_ids[i] = values[i], ids[i]
    for i in range(len(values)):
        to = counts[buckets[i]]
        counts[buckets[i]] = to + 1
        values[to], ids[to] = spare_values[i], spare_ids[i]
    return n_ranges


@kernel
def sort_pairs(sorter: Sorter, n: int) -> None:
    """Stably sort the first n (value, id) pairs, which hold no NaN. Near linear on real data."""
    values, ids, n_in_order = sorter.values, sorter.ids, 1
    while n_in_order < n and values[n_in_order - 1] <= values[n_in_order]:
        n_in_order += 1
    if n_in_order >= n:  # as times and identifiers often are
        return
    sorter.ranges[0] = make_key(0, n)
    n_ranges = int(n > SHORT_RUN)
    while n_ranges:
        pending = sorter.ranges[n_ranges - 1]
        n_ranges = _distribute(sorter, rank_of(pending), position_of(pending), n_ranges - 1)
    for i in range(1, n):
        value = values[i]
        if value < values[i - 1]:
            moved, j = ids[i], i
            while j and value < values[j - 1]:
                values[j], ids[j] = values[j - 1], ids[j - 1]
                j -= 1
            values[j], ids[j] = value, moved


@inlined
def sort_known(sorter: Sorter, n: int) -> int:
    """Keep the known ones of the first n values, in order, and count them."""
    values, n_known = sorter.values, 0
    for i in range(n):
        value = values[n_known] = values[i]
        n_known += not np.isnan(value)
    sort_pairs(sorter, n_known)
    return n_known


@kernel
def read_values(bins: Bins, feature: int, rows: Indices, out: Floats) -> None:
    """As `gather`, but from the compact codes where they say as much."""
    if bins.features[feature].is_exact:
        uppers, codes = bins.uppers[feature], bins.by_row
        for i in range(len(rows)):
            out[i] = uppers[codes[rows[i], feature]]
    else:
        gather(bins.columns, feature, rows, out)


@kernel
def sort_rows(bins: Bins, feature: int, rows: Indices, sorter: Sorter, keys: Ints) -> None:
    """Fill the keys of some rows, missing values last. A category's rank is its level.

    The known values are left in `sorter.values`, in order.
    """
    values, ids, n_known = sorter.values, sorter.ids, len(rows)
    read_values(bins, feature, rows, values)
    if bins.features[feature].has_missing:
        n_known, n_missing = 0, 0
        for i in range(len(rows)):
            is_missing = np.isnan(values[i])
            values[n_known], ids[n_known] = values[i], i
            keys[len(rows) - 1 - n_missing] = make_key(MISSING_RANK, i)
            n_known += 1 - is_missing
            n_missing += is_missing
    else:
        for i in range(len(rows)):
            ids[i] = i
    sort_pairs(sorter, n_known)
    if bins.columns[feature].n_levels:
        for i in range(n_known):
            keys[i] = make_key(int(values[i]), ids[i])
    else:
        rank, previous = 0, -np.inf
        for i in range(n_known):
            rank += values[i] > previous
            keys[i], previous = make_key(rank, ids[i]), values[i]


@inlined
def sort_node(work: Work, scratch: Scratch, feature: int) -> None:
    sort_rows(work.bins, feature, node_rows(work), scratch.sorter, node_keys(work, feature))


@kernel
def sort_features(work: Work, task: int, slot: int) -> None:
    start, stop = feature_range(work, task)
    for place in range(start, stop):
        sort_node(work, work.scratches[slot], work.bins.order[place])


@inlined
def is_constant(keys: Ints) -> bool:
    """Such keys are no longer kept up, so their positions must not be read."""
    return rank_of(keys[0]) == rank_of(keys[len(keys) - 1])


@inlined
def count_known(keys: Ints) -> int:
    n_known = len(keys)
    while n_known and rank_of(keys[n_known - 1]) == MISSING_RANK:
        n_known -= 1
    return n_known


def make_sorter(capacity: int) -> Sorter:
    room = (capacity,)
    return Sorter(
        values=room,
        ids=room,
        spare_values=room,
        spare_ids=room,
        buckets=room,
        counts=(MAX_BUCKETS,),
        ranges=(capacity // SHORT_RUN + 1,),
    )
