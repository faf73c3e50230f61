"""Sends rows down a tree: to one leaf each, or shared among leaves where values are missing."""

from typing import Annotated, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from jittree._jit import (
    ALONE,
    Bundle,
    Floats,
    FloatTable,
    Indices,
    Ints,
    IntTable,
    Team,
    helper,
    inlined,
    kernel,
    span_of,
    spread,
)
from jittree._jit.memory import address_of, prefetch
from jittree.data.survey import extent
from jittree.data.table import ALL_ROWS, BLOCK, Columns, Table, gather_part
from jittree.tree.arrays import Tree
from jittree.tree.layout import (
    AT_MOST,
    UNKNOWN,
    Nodes,
    Routes,
    Surrogates,
    ask_surrogates,
    branch_of,
)

# A node as the walk reads it, small enough for big trees to stay in cache. `threshold` is NaN for
# any test but AT_MOST, and `first_child` is 0 in a leaf.
_STEP = np.dtype([("threshold", "f8"), ("feature", "u4"), ("first_child", "u4")])
_ROWS_PER_TASK = 8 * BLOCK
_BUFFER_VALUES = 1 << 15
_LEAST_BLOCK = 16  # rows, however wide the table, or each value would cost a call


class InfiniteValue(ValueError):
    def __init__(self, feature: int) -> None:
        super().__init__(feature)
        self.feature = feature


class _Map(Bundle):
    steps: Annotated[np.ndarray, span_of(_STEP)]
    nodes: Nodes
    surrogates: Surrogates
    routes: Routes
    shares_rows: bool

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        # Jobs for one row that no thread is using, by whether they blend.
        self.idle: tuple[list[Any], list[Any]] = ([], [])


class _Job(Bundle):
    tree: _Map
    columns: Columns
    n_rows: int
    rows: Indices  # the rows to route, or ALL_ROWS
    block_size: int
    values: FloatTable  # [slot, feature * block_size + row]
    lists: IntTable  # [slot, ...]: the rows still walking, or the nodes still to visit
    shares: FloatTable  # [slot, ...]: the row's share at each node still to visit
    infinite_feature: int  # counted from 1
    # Outputs; those that are empty are not wanted.
    leaves: Ints
    estimates: FloatTable
    blends: FloatTable
    # For `tally`.
    targets: Floats
    weights: Floats
    is_regression: bool
    centres: Floats
    sums: FloatTable


@inlined
def _choose_branch(job: _Job, node: Any, row: int, value: float) -> int:
    """The branch for one of the job's rows; UNKNOWN if it is to be shared."""
    tree = job.tree
    branch = branch_of(node, tree.routes, value)
    if branch == UNKNOWN and node.n_surrogates:
        row = job.rows[row] if len(job.rows) else row
        branch = ask_surrogates(node, tree.surrogates, tree.routes, job.columns, row)
    return node.missing_branch if branch == UNKNOWN and not tree.shares_rows else branch


@helper
def _load_block(job: _Job, first: int, n_rows: int, values: Floats) -> None:
    for f in range(len(job.columns)):
        column = values[f * job.block_size :][:n_rows]
        gather_part(job.columns, f, job.rows, first, column)
        low, high, _ = extent(column)
        if low == -np.inf or high == np.inf:
            job.infinite_feature = f + 1


@helper
def _walk_block(job: _Job, first: int, values: Floats, leaves: Ints, walking: Ints) -> None:
    """Advance all the rows a step at a time, so that their cache misses overlap."""
    tree, steps, stride = job.tree, job.tree.steps, job.block_size
    for row in range(len(leaves)):
        leaves[row], walking[row] = 0, row
    n_walking = len(leaves) if steps[0].first_child else 0
    while n_walking:
        for i in range(n_walking):
            row = walking[i]
            step = steps[leaves[row]]
            x = values[step.feature * stride + row]
            branch = int(x > step.threshold)
            if np.isnan(x - step.threshold):
                node = tree.nodes[leaves[row]]
                branch = _choose_branch(job, node, first + row, x)
                branch = node.missing_branch if branch == UNKNOWN else branch
            leaves[row] = child = step.first_child + branch
            prefetch(address_of(steps[child:]))
        n_left = 0
        for i in range(n_walking):
            row = walking[n_left] = walking[i]
            n_left += steps[leaves[row]].first_child != 0
        n_walking = n_left


@inlined
def _record(job: _Job, row: int, index: int, share: float) -> None:
    if len(job.blends):
        for k in range(job.blends.shape[1]):
            job.blends[row, k] += share * job.estimates[index, k]
        return
    row = job.rows[row]
    weight = share * job.weights[row] if len(job.weights) else share
    if job.is_regression:
        residual = job.targets[row] - job.centres[index]
        for power in range(job.sums.shape[1]):
            job.sums[index, power] += weight
            weight *= residual
    else:
        job.sums[index, int(job.targets[row])] += weight


@helper
def _share_out(job: _Job, row: int, values: Floats, pending: Ints, shares: Floats) -> None:
    """Record the row at each leaf that it reaches, whole or in part."""
    nodes = job.tree.nodes
    pending[0], shares[0], n_pending = 0, 1.0, 1
    while n_pending:
        n_pending -= 1
        index, share = pending[n_pending], shares[n_pending]
        node = nodes[index]
        if node.n_children == 0:
            _record(job, row, index, share)
            continue
        branch = _choose_branch(job, node, row, values[node.feature * job.block_size])
        if branch != UNKNOWN:
            pending[n_pending] = node.first_child + branch
            n_pending += 1
            continue
        for child in range(node.first_child, node.first_child + node.n_children):
            if nodes[child].weight > 0:
                pending[n_pending] = child
                shares[n_pending] = share * (nodes[child].weight / node.weight)
                n_pending += 1


@kernel
def _route_rows(job: _Job, task: int, slot: int) -> None:
    values, stop = job.values[slot], min((task + 1) * _ROWS_PER_TASK, job.n_rows)
    for first in range(task * _ROWS_PER_TASK, stop, job.block_size):
        n_rows = min(job.block_size, stop - first)
        _load_block(job, first, n_rows, values)
        if len(job.leaves):
            _walk_block(job, first, values, job.leaves[first : first + n_rows], job.lists[slot])
        else:
            for i in range(n_rows):
                _share_out(job, first + i, values[i:], job.lists[slot], job.shares[slot])


@inlined
def recentred(m0: Any, m1: Any, m2: Any, m3: Any, m4: Any, d: Any) -> tuple[Any, ...]:
    """From Σ w·r^p for p from 0 to 4, the same sums of r + d."""
    return (
        m0,
        m1 + d * m0,
        m2 + d * (2 * m1 + d * m0),
        m3 + d * (3 * m2 + d * (3 * m1 + d * m0)),
        m4 + d * (4 * m3 + d * (6 * m2 + d * (4 * m1 + d * m0))),
    )


@kernel
def _finish_tally(job: _Job) -> None:
    for row in range(len(job.leaves)):
        _record(job, row, job.leaves[row], 1.0)
    for index in range(len(job.sums) - 1, -1, -1):
        node = job.tree.nodes[index]
        for child in range(node.first_child, node.first_child + node.n_children):
            own = job.sums[child]
            if job.is_regression:
                gap = job.centres[child] - job.centres[index]
                moments = recentred(own[0], own[1], own[2], own[3], own[4], gap)
                for power in range(5):
                    job.sums[index, power] += moments[power]
            else:
                for k in range(len(own)):
                    job.sums[index, k] += own[k]


_maps: "WeakKeyDictionary[Tree, _Map]" = WeakKeyDictionary()


def _map_of(tree: Tree) -> _Map:
    if tree not in _maps:
        steps = np.empty(tree.node_count, _STEP)
        steps["threshold"] = np.where(tree.kind == AT_MOST, tree.threshold, np.nan)
        steps["feature"], steps["first_child"] = tree.feature, tree.first_child
        _maps[tree] = _Map(
            steps=steps,
            nodes=tree.nodes,
            surrogates=tree.surrogates,
            routes=tree.routes,
            shares_rows=tree.missing == "fractional",
        )
    return _maps[tree]


def _route(tree: Tree, table: Table, rows: np.ndarray | None, team: Team, **outputs: Any) -> _Job:
    n_rows = table.n_rows if rows is None else len(rows)
    block_size = max(min(BLOCK, n_rows, max(_BUFFER_VALUES // table.n_features, _LEAST_BLOCK)), 1)
    list_size = BLOCK if "leaves" in outputs else tree.node_count + BLOCK
    job = _Job(
        tree=_map_of(tree),
        columns=table.columns,
        n_rows=n_rows,
        rows=ALL_ROWS if rows is None else rows,
        block_size=block_size,
        values=(team.size, block_size * table.n_features),
        lists=(team.size, list_size),
        shares=(team.size, list_size),
        **outputs,
    )
    spread(team, _route_rows.address, job, -(-n_rows // _ROWS_PER_TASK))
    if job.infinite_feature:
        raise InfiniteValue(job.infinite_feature - 1)
    return job


def _outputs(tree: Tree, n_rows: int, blends: bool) -> dict[str, np.ndarray]:
    if blends:
        return {"estimates": tree.value, "blends": np.zeros((n_rows, tree.value.shape[1]))}
    return {"leaves": np.empty(n_rows, np.int64)}


def find_leaves(tree: Tree, table: Table, team: Team, rows: np.ndarray | None = None) -> np.ndarray:
    """Each row's leaf. A row that the tree would share out follows the heaviest branch."""
    outputs = _outputs(tree, table.n_rows if rows is None else len(rows), blends=False)
    return _route(tree, table, rows, team, **outputs).leaves


def estimate(tree: Tree, table: Table, team: Team, rows: np.ndarray | None = None) -> np.ndarray:
    """Each row's class probabilities, or its prediction in one column."""
    if tree.missing != "fractional":
        return tree.value.take(find_leaves(tree, table, team, rows), axis=0)
    outputs = _outputs(tree, table.n_rows if rows is None else len(rows), blends=True)
    return _route(tree, table, rows, team, **outputs).blends


def route_row(tree: Tree, row: np.ndarray, to_leaves: bool) -> np.ndarray:
    """`find_leaves` or `estimate` for one row. Setting a job up would take most of the time."""
    blends = tree.missing == "fractional" and not to_leaves
    idle = _map_of(tree).idle[blends]
    try:
        job, buffer = idle.pop()
    except IndexError:
        buffer = np.zeros(row.shape)
        job = _route(tree, Table.of_matrix(buffer), None, ALONE, **_outputs(tree, 1, blends))
    buffer[:] = row
    if blends:
        job.blends.fill(0.0)
    _route_rows(job, 0, 0)
    if job.infinite_feature:
        raise InfiniteValue(job.infinite_feature - 1)
    if blends:
        result = job.blends.copy()
    else:
        result = job.leaves.copy() if to_leaves else tree.value.take(job.leaves, axis=0)
    idle.append((job, buffer))
    return result


class Sample(NamedTuple):
    """Labelled rows of a table. Targets and weights are indexed by the table's rows."""

    table: Table
    targets: np.ndarray  # float64; a class is its number
    weights: np.ndarray | None
    rows: np.ndarray  # uint32
    has_missing: bool  # anywhere in the table
    # The part of each class's weight that stands for a prior. It scales losses, and adds no cases.
    prior_factors: np.ndarray | None = None


def tally(tree: Tree, sample: Sample, team: Team) -> np.ndarray:
    """Sums over the sample's rows that reach each node.

    In classification: the weight of each class. In regression: column p holds Σ w·(y - value)^p,
    for p from 0 to 4.
    """
    outputs: dict[str, Any] = {}
    if tree.missing == "fractional":
        team = ALONE  # shares are added up as they are found
    else:
        outputs["leaves"] = (len(sample.rows),)
    job = _route(
        tree,
        sample.table,
        sample.rows,
        team,
        targets=sample.targets,
        weights=(0,) if sample.weights is None else sample.weights,
        is_regression=tree.is_regression,
        centres=tree.value[:, 0] if tree.is_regression else (0,),
        sums=np.zeros((tree.node_count, 5 if tree.is_regression else tree.stats.shape[1])),
        **outputs,
    )
    _finish_tally(job)
    return job.sums
