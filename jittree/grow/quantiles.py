"""`max_bins`: restricts a numeric feature's cuts to the boundaries of its quantile bins.

The search runs unchanged on each value's bin number, and the thresholds are mapped back.
"""

import numpy as np

from jittree._jit import Bundle, FloatTable, Indices, Ints, Many, Team, kernel, spread
from jittree.data.survey import Survey
from jittree.data.table import Columns, Table, gather
from jittree.grow.sorting import make_sorter, midpoint, sort_known
from jittree.grow.state import Sorter
from jittree.tree.layout import ABOVE, AT_MOST

_ROWS_PER_BIN = 200  # in the sample that quantiles are taken from


class _Job(Bundle):
    columns: Columns
    sample: Indices
    max_bins: int
    sorters: Many[Sorter]
    cuts: FloatTable  # [feature]
    n_cuts: Ints
    sizes: Ints  # the power of two that infinity fills each feature's cuts up to


@kernel
def _place_cuts(job: _Job, feature: int, slot: int) -> None:
    if job.columns[feature].n_levels:
        return
    sorter, cuts = job.sorters[slot], job.cuts[feature]
    gather(job.columns, feature, job.sample, sorter.values)
    values = sorter.values[: sort_known(sorter, len(job.sample))]
    below, n_gaps = sorter.ids, 0  # the last place of each value but the greatest
    for i in range(len(values) - 1):
        below[n_gaps] = i
        n_gaps += values[i] < values[i + 1]
    n_cuts = n_passed = 0
    for gap in range(n_gaps):
        i = below[gap]
        # A quantile inside a value's run is cut after it, or before it if it is the greatest.
        n_quantiles = (
            (i + 1) * job.max_bins // len(values) if gap + 1 < n_gaps else job.max_bins - 1
        )
        if n_gaps < job.max_bins or n_quantiles > n_passed:
            cuts[n_cuts] = midpoint(values[i], values[i + 1])
            n_cuts, n_passed = n_cuts + 1, n_quantiles
    size = 1
    while size <= n_cuts:
        size *= 2
    for i in range(n_cuts, size):
        cuts[i] = np.inf
    job.n_cuts[feature], job.sizes[feature] = n_cuts, size


def _sample_rows(n_rows: int, max_bins: int) -> np.ndarray:
    n_sampled = _ROWS_PER_BIN * max(max_bins, 256)
    if n_rows <= n_sampled:
        return np.arange(n_rows, dtype=np.uint32)
    return np.sort(np.random.default_rng(0).choice(n_rows, n_sampled, replace=False).astype("u4"))


class Grids:
    def __init__(self, table: Table, found: Survey, max_bins: int | None, team: Team) -> None:
        self.table, self.found = table, found
        self.cuts: np.ndarray | None = None
        if max_bins is None:
            return
        max_bins = min(max_bins, table.n_rows)
        sample, is_numeric = _sample_rows(table.n_rows, max_bins), table.columns["n_levels"] == 0
        self.cuts = np.empty((table.n_features, 1 << (max_bins - 1).bit_length()))
        job = _Job(
            columns=table.columns,
            sample=sample,
            max_bins=max_bins,
            sorters=[make_sorter(len(sample)) for _ in range(team.size)],
            cuts=self.cuts,
            n_cuts=np.zeros(table.n_features, np.int64),
            sizes=np.zeros(table.n_features, np.int64),
        )
        spread(team, _place_cuts.address, job, table.n_features)
        self.table = table.on_grids(self.cuts, job.sizes)
        self.found = found._replace(
            lowest=np.where(is_numeric, 0.0, found.lowest),
            highest=np.where(is_numeric, job.n_cuts, found.highest),
        )

    def restore_thresholds(self, *tests: np.ndarray) -> None:
        if self.cuts is None:
            return
        for test in tests:
            is_cut = np.isin(test["kind"], (AT_MOST, ABOVE)) & np.isfinite(test["threshold"])
            cell = test["threshold"][is_cut].astype(np.int64)
            test["threshold"][is_cut] = self.cuts[test["feature"][is_cut], cell]
