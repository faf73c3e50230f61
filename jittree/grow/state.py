"""What the growing kernels share, grouped by how long it lives."""

from typing import Annotated

import numpy as np

from jittree._jit import (
    Bundle,
    Bytes,
    ByteTable,
    Floats,
    FloatTable,
    Indices,
    Ints,
    IntTable,
    Many,
    Team,
    inlined,
    span_of,
)
from jittree.criteria.sheet import Sheet
from jittree.data.table import Columns
from jittree.tree.layout import Nodes, Routes, Surrogates

MAX_BINS = 256
# Candidates scored at a time. A sheet also fits a histogram's edges beside their corners.
N_CANDIDATES = 512
SHEET_COLUMNS = N_CANDIDATES + 40
MAX_CHUNKS = 64  # of a node's rows

SUBSETS, ONE_VS_REST, MULTIWAY = range(3)
LEARNED, FRACTIONAL, SURROGATES = range(3)
# Where a threshold lies, which decides the side of a new value exactly half way between two.
MIDDLE, JUST_BELOW, JUST_ABOVE = range(3)
MAX_SURROGATES = 5


class Rules(Bundle):
    """The settings of one tree. Weights are in the grower's own unit."""

    # Kernels, by address; 0 where the fit needs none, so that it compiles only what it uses.
    score: int
    score_cuts: int  # ranks one feature's cuts; C4.5 ranks them by gain, whatever the criterion
    bound: int  # bounds a bin term by term, which is tighter than the general bound
    finish: int  # makes features' scores comparable
    entropy: int  # scores information gain, for C4.5's rules
    measure: int  # a regression node's impurity, where that is not its variance
    row_losses: int
    price: int  # scores candidates from the rows, for absolute error
    count_histograms: int
    search_binned: int
    refine: int
    search_category: int
    write_category_test: int
    screen_cuts: int
    terms: int  # these two are the pooled form of the impurity
    estimate: int
    find_surrogates: int
    # The criterion.
    bounds_by_simplex: bool
    orders_levels: bool
    ignores_labels: bool
    regression: bool
    is_variance: bool  # the criterion is squared error
    convex: bool
    symmetric: bool
    capped_by_impurity: bool  # no split scores more than the node's impurity
    n_classes: int
    # The rows.
    weighted: bool  # entries carry weights
    counted: bool  # a limit counts rows, and weights do not tell their number
    counts_bins: bool  # a class histogram has a channel that counts rows
    exact_sums: bool  # every sum is a whole number
    subtracts: bool  # a histogram may be the difference of two others
    least_weight: float
    weight_unit: float
    cases_per_weight: float  # for the rules that count cases
    # The shape of splits.
    shape: int
    missing: int
    exact_subsets: bool  # try all subsets where a limit refuses the best ordered one
    few_levels: int  # up to here all subsets can be tried
    threshold_lean: int
    all_surrogates: bool  # otherwise only where some row of the table could need them
    max_features: int
    keeps_sorted: bool  # children inherit the sorted orders, rather than sort again
    # See `crossovers`.
    chunk_rows: int
    most_opened: float
    screened_keys: int
    screened_classes: float
    # Limits.
    max_depth: int
    min_split_rows: float
    min_leaf_rows: float  # 0 unless `counted`
    min_leaf_weight: float
    limits_every_branch: bool  # otherwise two branches of a multiway split must reach the limits
    min_improvement: float  # of score times weight
    min_score: float  # a split must score more
    min_impurity: float
    # C4.5's rules.
    min_cases: float  # as a weight
    threshold_penalty: bool
    above_average_gain: bool
    cut_margin: float  # by which a cut must beat the best before it
    many_levels: float  # a category with this many is left out of the average gain


FEATURE = np.dtype(
    [
        ("n_bins", "i8"),  # for known values; 0 if not binned. Missing values take the next code
        ("first_bin", "i8"),  # in a histogram
        ("place", "i8"),  # in `Bins.order`
        ("has_missing", "i8"),
        ("is_exact", "i8"),
    ]
)


class Bins(Bundle):
    """The table with its features binned. It serves every tree grown on the table."""

    columns: Columns
    features: Annotated[np.ndarray, span_of(FEATURE)]
    order: Ints  # the features: first those that histograms cannot serve, and last the exact ones
    n_unbinned: int
    n_exact: int
    uppers: FloatTable  # [feature, code]: the greatest value that the bin can hold
    impure: ByteTable  # [feature, code]
    by_row: ByteTable  # [row, feature] codes, for histograms
    by_column: ByteTable  # [feature, row] codes, for passes over one feature
    n_cells: int  # bins of all features together
    mean_scan_cost: float  # of one feature's histogram, in bins


class Sorter(Bundle):
    """Pairs to sort, and the room to do it."""

    values: Floats
    ids: Indices
    spare_values: Floats
    spare_ids: Indices
    buckets: Indices
    counts: Indices
    ranges: Ints


class Cases(Bundle):
    """What each entry adds to the channels, ready for a scan in sorted order."""

    labels: Annotated[np.ndarray, span_of(np.uint16)]  # a class's number among those in the node
    words: Floats  # two per entry: two channels, or the counts of several classes packed together
    weights: Floats
    counts: Floats


class Medians(Bundle):
    """For absolute error. A rank is an entry's place in the node, by target, from 1."""

    # The node, filled in by the thread that leads it.
    rank_of_position: Indices
    targets: Floats  # by rank, less the median
    weights: Floats
    units: Ints  # the weights, as multiples of `unit`
    unit: float
    # A median's rank. Then the units and the weighted sum from it on, less those below it.
    middle: int
    balance: int
    total: float
    # One feature.
    links: Indices  # [rank, before or after]: a doubly linked list
    sequence: Indices  # ranks in the order in which they cross to the left
    group_of_rank: Indices
    branch_of_group: Ints
    spans: IntTable  # [group]: its first key, and the one after its last
    group_weights: Floats
    n_groups: int
    room: Floats  # the weight that each branch has below its median
    losses: FloatTable  # [side, place]: of both branches together
    known_loss: float


class Scratch(Bundle):
    """One thread's memory for searching one feature."""

    sheet: Sheet
    screen: Sheet
    sorter: Sorter
    cases: Cases  # of the entries in opened bins
    medians: Medians
    feature: int
    keys: Ints
    rows: Indices
    positions: Indices
    places: Ints  # where each candidate on the sheet cuts, in its supplier's terms
    base: Floats  # sums that all the candidates send left
    running: Floats
    missing: Floats  # sums over the entries that lack the value
    has_missing: bool
    holds_node: bool  # the sheet's parent is still the whole node
    n_sides: int  # 2 if each cut is also tried with the missing entries on the left
    # The feature's best candidate so far.
    best: float
    best_place: int
    best_side: int
    best_refused: float
    best_left: Floats  # its left sums, kept for C4.5's rules
    n_admitted: int
    n_kept: int  # the cuts that passed the screen
    margin: float
    # A histogram's filled bins, or a category's groups.
    codes: Ints
    n_codes: int
    groups: Floats  # [group, channel]
    bounds: Floats
    opened: Bytes


# One feature's best split at the node.
FINDING = np.dtype(
    [
        ("score", "f8"),  # -inf if there is none
        ("cut_score", "f8"),  # on the known rows, before any discount
        ("known_share", "f8"),
        ("n_cases", "f8"),  # known ones
        ("freedom", "i8"),
        ("gain", "f8"),  # information gain, less any penalty; only under C4.5's rules
        ("place", "i8"),
        ("next_place", "i8"),  # of the value after a surrogate's cut
        ("placed", "f8"),  # the weight that both a surrogate and the split can place
        ("side", "i8"),  # 1 if missing values go left
        ("saw_missing", "i8"),
        ("low", "f8"),  # the values on either side of a numeric cut
        ("high", "f8"),
        ("bound", "f8"),  # the most that a cut inside a bin could score
    ]
)
# The place of the split that parts known from missing values. It comes last in a tie.
KNOWN_OR_MISSING = 1 << 62
NO_FEATURE = -1

# A node that waits on the stack. The top node's entries are the last in memory, so that its
# children can outnumber them.
FRAME = np.dtype(
    [
        (name, "i8")
        for name in ("node", "start", "size", "side", "depth", "seed", "n_sorted", "slot", "state")
    ]
)
# What a node finds in its histogram slot. A node that OWES counts its own histogram and subtracts
# it from the slot below, where its parent's turns into its largest sibling's.
EMPTY, OWES, READY = range(3)

# A node whose subtree one thread will grow. `worker` and `root` say where that put it.
SUBTREE = np.dtype(
    [(name, "i8") for name in ("node", "start", "size", "depth", "seed", "worker", "root")]
)

# One of a node's statistics. Zeros are left out, as with many classes they are nearly all.
STAT = np.dtype([("node", "i4"), ("column", "i4"), ("value", "f8")])
Stats = Annotated[np.ndarray, span_of(STAT)]

RUNNING, PAUSED, NEEDS_ROOM, POOL_FULL = range(4)
NO_PACKING, TWO_CHANNELS, PACKED = range(3)


class Pool(Bundle):
    """Subtrees that wait for a thread, with their entries."""

    subtrees: Annotated[np.ndarray, span_of(SUBTREE)]
    n_subtrees: int
    rows: Indices
    weights: Floats  # empty unless rows may be fractional
    n_entries: int


class Work(Bundle):
    """A depth-first growth in progress: the top of the tree, or one thread's subtrees."""

    rules: Rules
    bins: Bins
    team: Team
    scratches: Many[Scratch]
    row_targets: Floats
    row_weights: Floats  # empty if all are 1
    source: Pool  # where roots come from
    source_start: int
    pool: Pool  # where small nodes go
    subtree_size: int  # the most entries that such a node has
    status: int
    budget: int  # values to visit before returning to Python
    max_branches: int  # of one split
    max_routes: int  # of one node
    wanted_entries: int

    # Pending nodes. Children are written to the other side, so threads can share a partition.
    stack: Annotated[np.ndarray, span_of(FRAME)]
    n_frames: int
    rows: Annotated[np.ndarray, span_of(np.uint32, 2)]  # [side, entry]
    targets: FloatTable
    weights: FloatTable
    keys: IntTable  # [feature, entry]
    histograms: FloatTable  # [slot, cell]
    partial_histograms: FloatTable  # [stretch of rows, cell]; empty where rows are not divided
    anchors: FloatTable  # [slot]: the centre, weight and Σw·r² that it was counted with

    # The output.
    nodes: Nodes
    stats: Stats
    surrogates: Surrogates
    routes: Routes
    n_nodes: int
    n_empty: int  # branches that no entry took. They get their leaves at assembly
    n_stats: int
    n_surrogates: int
    n_routes: int

    # The current node.
    node: int
    start: int
    size: int
    side: int
    slot: int
    seed: int
    n_chunks: int
    n_sorted: int  # the first so many of `bins.order` are searched in sorted order
    weight: float
    is_pure: bool
    mean: float
    variance: float
    residual: float  # Σw·(y - mean), which rounding leaves short of zero
    centre: float
    scale: float  # of scores, for judging ties
    width: int  # the channels that the criterion reads
    n_channels: int
    target_stats: Floats  # in regression
    totals: Floats
    present: Ints  # the class in each channel
    channel_of: Ints  # each class's channel
    partials: FloatTable  # [chunk]
    cases: Cases
    packing: int
    word_values: FloatTable  # [channel]: what a row of the class adds to the two words
    n_in_first_word: int

    # The current stage, as its tasks see it.
    n_tasks: int
    task_start: int
    task_stop: int
    pays: bool
    n_pieces: int  # that each task's rows or bins are further divided into

    # The search.
    drawn: Ints
    findings: Annotated[np.ndarray, span_of(FINDING)]
    bounds: FloatTable  # [feature, code]
    to_refine: Ints
    marks: IntTable  # [place in `to_refine`]: a bit for each entry, set if its bin is opened
    refinements: Annotated[np.ndarray, span_of(FINDING)]  # one for each piece of each feature
    floor: float  # the score that a bin must be able to reach to be opened
    is_refined: bool  # false if so many bins could win that sorting all is quicker
    least_gain: float  # that C4.5 lets compete
    perfect_feature: int  # none after this one can win

    # The partition.
    n_parts: int
    branch_of_part: Ints
    part_of_branch: Ints
    part_of_code: Ints
    unknown_part: int  # where missing values go; `n_parts` if that is yet to be settled
    parts: Indices  # each entry's part
    moves: Indices  # each entry's position in its part; with two parts, doubled, plus the part
    chunk_counts: IntTable  # [chunk, part]
    chunk_weights: FloatTable
    part_counts: Ints  # before missing entries are shared out
    part_weights: Floats
    part_starts: Ints
    largest_part: int


@inlined
def node_rows(work: Work) -> Indices:
    return work.rows[work.side][work.start : work.start + work.size]


@inlined
def node_targets(work: Work) -> Floats:
    return work.targets[work.side][work.start : work.start + work.size]


@inlined
def node_weights(work: Work) -> Floats:
    """Only to be indexed if `rules.weighted`."""
    start = work.start if work.rules.weighted else 0
    return work.weights[work.side][start : start + work.size]


@inlined
def node_keys(work: Work, feature: int) -> Ints:
    return work.keys[feature][work.start : work.start + work.size]


@inlined
def row_share(work: Work, row: int, weight: float) -> float:
    """How much of its row an entry is."""
    if work.rules.missing != FRACTIONAL:
        return 1.0
    return weight / work.row_weights[row] if len(work.row_weights) else weight


@inlined
def is_sorted(work: Work, feature: int) -> bool:
    return work.bins.features[feature].place < work.n_sorted


@inlined
def is_multiway(work: Work, feature: int) -> bool:
    return work.rules.shape == MULTIWAY and work.bins.columns[feature].n_levels > 0
