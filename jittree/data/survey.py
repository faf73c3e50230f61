"""One parallel pass over a table, for what must be known before a tree is grown on it."""

from typing import NamedTuple

import numpy as np

from jittree._jit import (
    Bundle,
    Bytes,
    Floats,
    FloatTable,
    Ints,
    Team,
    inlined,
    kernel,
    share_of,
    spread,
)
from jittree._jit.lanes import N_LANES, as_lanes, count_true, larger, largest, load, smaller
from jittree.data.table import BLOCK, Columns, Table, count_row_tasks, gather_run


class Survey(NamedTuple):
    lowest: np.ndarray  # each feature's least value; inf if all are missing
    highest: np.ndarray
    has_missing: np.ndarray
    seen: np.ndarray  # whether each level occurs, feature after feature
    first_level: np.ndarray  # where each feature starts in `seen`

    @property
    def lacks_any(self) -> bool:
        return bool(self.has_missing.any())

    @property
    def magnitude(self) -> float:
        return max(self.highest.max(), -self.lowest.min())


class _Job(Bundle):
    columns: Columns
    n_rows: int
    n_tasks: int
    values: FloatTable  # [slot, row]
    lowest: FloatTable  # [slot, feature]
    highest: FloatTable
    has_missing: Bytes
    seen: Bytes
    first_level: Ints
    n_found: Ints  # so many of the feature's first levels are known to occur


@inlined
def extent(values: Floats) -> tuple[float, float, bool]:
    """The least and greatest of the known values, and whether any is missing."""
    lows, highs, n_known = as_lanes(np.inf), as_lanes(-np.inf), 0
    n_whole = len(values) - len(values) % N_LANES
    for i in range(0, n_whole, N_LANES):
        x = load(values, i)
        lows, highs = smaller(x, lows), larger(x, highs)
        n_known += count_true(x >= -np.inf)
    for i in range(n_whole, len(values)):
        lows, highs = smaller(values[i], lows), larger(values[i], highs)
        n_known += values[i] >= -np.inf
    return -largest(-lows), largest(highs), n_known < len(values)


@inlined
def _note_levels(job: _Job, f: int, values: Floats) -> None:
    seen, n_found = job.seen[job.first_level[f] : job.first_level[f + 1]], job.n_found[f]
    while n_found < len(seen) and seen[n_found]:
        n_found = job.n_found[f] = n_found + 1
    for i in range(len(values) if n_found < len(seen) else 0):
        if values[i] >= 0 and not seen[int(values[i])]:
            seen[int(values[i])] = 1


@kernel
def _survey_rows(job: _Job, task: int, slot: int) -> None:
    start, stop = share_of(job.n_rows, task, job.n_tasks)
    lowest, highest = job.lowest[slot], job.highest[slot]
    for first in range(start, stop, BLOCK):
        values = job.values[slot][: min(stop - first, BLOCK)]
        for f in range(len(job.columns)):
            gather_run(job.columns, f, first, values)
            low, high, has_missing = extent(values)
            # Threads share these cache lines, so write only what changes.
            if low < lowest[f] or high > highest[f]:
                lowest[f], highest[f] = min(low, lowest[f]), max(high, highest[f])
            if has_missing and not job.has_missing[f]:
                job.has_missing[f] = 1
            if job.columns[f].n_levels:
                _note_levels(job, f, values)


def survey(table: Table, team: Team) -> Survey:
    first_level = np.zeros(table.n_features + 1, np.int64)
    table.columns["n_levels"].cumsum(out=first_level[1:])
    job = _Job(
        columns=table.columns,
        n_rows=table.n_rows,
        n_tasks=count_row_tasks(table.n_rows, team),
        values=(team.size, BLOCK),
        lowest=np.full((team.size, table.n_features), np.inf),
        highest=np.full((team.size, table.n_features), -np.inf),
        has_missing=np.zeros(table.n_features, np.uint8),
        seen=np.zeros(first_level[-1], np.uint8),
        first_level=first_level,
        n_found=np.zeros(table.n_features, np.int64),
    )
    spread(team, _survey_rows.address, job, job.n_tasks)
    lowest, highest = job.lowest.min(axis=0), job.highest.max(axis=0)
    return Survey(lowest, highest, job.has_missing.view(bool), job.seen.view(bool), first_level)
