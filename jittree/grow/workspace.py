"""Allocates the memory that growth works in.

Arrays are sized for the worst case, and the system backs only the pages that get used.
"""

import numpy as np

from jittree._jit import Team
from jittree._jit.lanes import N_LANES
from jittree.criteria.sheet import Sheet
from jittree.grow import crossovers
from jittree.grow.describe import make_cases, partials_width
from jittree.grow.histogram import histogram_depth
from jittree.grow.screening import make_screen
from jittree.grow.sorting import make_sorter
from jittree.grow.state import (
    FRAME,
    MAX_BINS,
    MAX_CHUNKS,
    MAX_SURROGATES,
    MULTIWAY,
    SHEET_COLUMNS,
    STAT,
    Bins,
    Medians,
    Rules,
    Scratch,
    Work,
)
from jittree.tree.layout import NODE, ROUTE, SURROGATE

MAX_CELLS = 1 << 29  # of a tree's nodes times the numbers that each holds
_NODE_CELLS = 8  # about what a node takes beside its statistics
_FIRST_NODES = 400_000
# A histogram this small is counted in pieces of the rows, as its features may be too few to share.
_DIVIDED_CELLS, _MAX_PIECES = 1 << 15, 16
_HISTOGRAM_CELLS = 1 << 25  # for all of one workspace's slots, unless two need more


def stats_width(rules: Rules) -> int:
    """How many statistics a node has."""
    return rules.n_classes or 2


def _make_medians(capacity: int, n_groups: int) -> Medians:
    room, groups = (capacity + 2,), (n_groups + 1,)
    return Medians(
        rank_of_position=room,
        targets=room,
        weights=room,
        units=room,
        links=(2 * (capacity + 2),),
        sequence=room,
        group_of_rank=room,
        branch_of_group=groups,
        spans=(*groups, 2),
        room=groups,
        group_weights=groups,
        losses=(2, *room),
    )


def make_scratch(rules: Rules, capacity: int, max_groups: int, settings: np.ndarray) -> Scratch:
    n_channels = max(rules.n_classes, 2) + 1
    channels, n_groups = (n_channels,), min(max_groups, capacity + 1)
    n_branches = n_groups if rules.shape == MULTIWAY else 2
    sheet = Sheet(
        left=np.zeros((n_channels, SHEET_COLUMNS)),  # stray bits in idle lanes could be slow
        shift=channels,
        table=(n_branches * n_channels,),
        parent=channels,
        settings=settings,
        unit=rules.weight_unit,
        scores=(SHEET_COLUMNS,),
        prices=(SHEET_COLUMNS,),
        user_table=(n_branches * n_channels,),
        evidence=np.empty(n_branches * n_channels),
        spare=(N_LANES * n_branches * n_channels,),
    )
    return Scratch(
        sheet=sheet,
        screen=make_screen(rules.n_classes, settings) if rules.estimate else 0,
        places=(SHEET_COLUMNS,),
        base=channels,
        running=channels,
        missing=channels,
        codes=(max(n_groups, MAX_BINS) + 1,),
        groups=(max(n_groups * n_channels, 4 * (MAX_BINS + 1)),),
        bounds=(SHEET_COLUMNS,),
        opened=(MAX_BINS,),
        best_left=channels,
        medians=_make_medians(capacity, n_groups) if rules.price else 0,
        sorter=make_sorter(capacity + 2),
        cases=make_cases(capacity + 2),
        keys=(capacity + 2,),
        rows=(capacity + 2,),
        positions=(capacity + 2,),
    )


def _entry_room(rules: Rules, n_features: int, capacity: int) -> dict:
    return {
        "rows": np.empty((2, capacity), np.uint32),
        "targets": np.empty((2, capacity)),
        "weights": np.empty((2, capacity if rules.weighted else 0)),
        "keys": np.empty((n_features, capacity | 1), np.int64),  # odd, to spread over cache sets
    }


def make_work(
    rules: Rules,
    bins: Bins,
    team: Team,
    capacity: int,
    n_rows: int,
    max_groups: int,
    **shared: object,
) -> Work:
    """A workspace for nodes of up to `capacity` entries, which will see `n_rows` rows in all."""
    n_features, width = len(bins.features), stats_width(rules)
    n_chunks = min(capacity // crossovers.CHUNK_ROWS + 1, MAX_CHUNKS)
    n_cells = bins.n_cells * histogram_depth(rules.regression, rules.n_classes, rules.counts_bins)
    n_slots = min(max(_HISTOGRAM_CELLS // n_cells, 2), capacity.bit_length()) if n_cells else 0
    n_pieces = _MAX_PIECES if capacity == n_rows and n_cells <= _DIVIDED_CELLS else 0
    max_branches = max_groups if rules.shape == MULTIWAY else 2
    n_nodes = min(2 * n_rows, 2 << min(rules.max_depth, 32), _FIRST_NODES) + 2 * max_branches
    parts = (max_branches + 1,)
    return Work(
        rules=rules,
        bins=bins,
        team=team,
        max_branches=max_branches,
        max_routes=max_groups * (1 + MAX_SURROGATES),
        stack=np.empty(64 + 2 * max_branches, FRAME),
        histograms=(n_slots, n_cells),
        partial_histograms=(n_pieces, n_cells),
        anchors=(n_slots, 3),
        nodes=np.empty(n_nodes, NODE),
        stats=np.empty(2 * (n_nodes + width), STAT),
        surrogates=np.empty((n_nodes if rules.find_surrogates else 2) * MAX_SURROGATES, SURROGATE),
        routes=np.empty(n_nodes + 16 * max_groups, ROUTE),
        target_stats=(2,),
        totals=(width + 1,),
        present=(width + 1,),
        channel_of=(width,),
        partials=(n_chunks, partials_width(rules.n_classes)),
        cases=make_cases(capacity),
        word_values=(width + 1, 2),
        drawn=np.arange(n_features),
        findings=(n_features,),
        bounds=(n_features if n_cells else 0, MAX_BINS),
        refinements=(n_features + 4 * team.size if n_cells else 0,),
        to_refine=(n_features,),
        marks=(n_features if n_cells else 0, capacity // 64 + 1),
        branch_of_part=parts,
        part_of_branch=parts,
        part_of_code=(MAX_BINS,),
        parts=(capacity,),
        moves=(capacity,),
        chunk_counts=(n_chunks, *parts),
        chunk_weights=(n_chunks, *parts),
        part_counts=parts,
        part_weights=parts,
        part_starts=parts,
        **_entry_room(rules, n_features, capacity),
        **shared,
    )


def _longer(array: np.ndarray, n_used: int) -> np.ndarray:
    longer = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    longer[:n_used].view(np.uint8)[:] = array[:n_used].view(np.uint8)
    return longer


def refuse_huge_tree(works: list[Work]) -> None:
    most = MAX_CELLS // (stats_width(works[0].rules) + _NODE_CELLS)
    if sum(work.n_nodes + work.n_empty for work in works) > most:
        raise ValueError(
            f"The tree would pass {most:,} nodes, which is the limit for this many classes. "
            "Set max_depth or min_samples_leaf, or drop columns with very many levels."
        )


def enlarge(work: Work) -> None:
    """Double whatever the next split could overflow. No child has more entries than its parent."""
    needs = {
        "nodes": (work.n_nodes, work.max_branches),
        "stats": (work.n_stats, stats_width(work.rules) + 1),
        "stack": (work.n_frames, work.max_branches),
        "routes": (work.n_routes, work.max_routes),
        "surrogates": (work.n_surrogates, MAX_SURROGATES),
    }
    for name, (n_used, n_more) in needs.items():
        if n_used + n_more >= len(getattr(work, name)):
            work.replace(**{name: _longer(getattr(work, name), n_used)})
    if work.wanted_entries > work.rows.shape[1]:
        room = _entry_room(work.rules, len(work.keys), work.wanted_entries * 3 // 2)
        n_used = work.start + work.size
        for name in ("rows", "targets", "weights"):
            room[name][:, :n_used] = getattr(work, name)[:, :n_used]
        with_keys = work.bins.order[: work.stack["n_sorted"][: work.n_frames].max()]
        room["keys"][with_keys, :n_used] = work.keys[with_keys, :n_used]
        work.replace(**room)
