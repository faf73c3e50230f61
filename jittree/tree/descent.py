"""Sends a batch of rows down a tree a node at a time, for pruners that need each node's rows.

A node's entries are one stretch of `rows`. Dividing them rearranges that stretch, unless some are
shared among the branches. Then the children go in free memory, and the node keeps its own.
"""

from typing import Any

import numpy as np

from jittree._jit import Bundle, Floats, Indices, Ints, helper, inlined, kernel
from jittree.data.table import Columns, gather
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
from jittree.tree.routing import Sample

_LEAST_SHARE = 1e-6  # J48 sends no part of a row down a branch that would get less


class Descent(Bundle):
    nodes: Nodes
    surrogates: Surrogates
    routes: Routes
    columns: Columns
    targets: Floats
    weights: Floats  # of the table's rows; empty if all are 1
    shares_rows: bool
    rows: Indices
    shares: Floats  # only if `shares_rows`
    # For each node: its entries, and where free memory starts while it is being worked on.
    starts: Ints
    sizes: Ints
    tops: Ints
    # For the node being divided.
    values: Floats
    branches: Ints
    cursors: Ints
    known: Floats  # the weight that each branch gets outright

    def twin(self) -> "Descent":
        """A second descent that works in this one's free memory."""
        per_node = dict.fromkeys(("starts", "sizes", "tops"), (len(self.nodes),))
        shared = {name: value for name, value in vars(self).items() if name in self._fields}
        return Descent(**shared | per_node, shares_rows=self.shares_rows)

    def enlarge(self, *twins: "Descent") -> None:
        rows = np.concatenate([self.rows, np.empty_like(self.rows)])
        shares = np.concatenate([self.shares, np.empty_like(self.shares)])
        for descent in (self, *twins):
            descent.replace(rows=rows, shares=shares)


def make_descent(tree: Tree, nodes: np.ndarray, sample: Sample) -> Descent:
    """A descent with the sample's rows at the root of `nodes`, the tree's own or a copy."""
    n_rows, n_branches = len(sample.rows), int(tree.n_children.max()) + 1
    # A level that a subset test does not list counts as missing too.
    shares_rows = tree.missing == "fractional" and (sample.has_missing or len(tree.routes) > 0)
    rows, shares = np.empty(3 * n_rows, np.uint32), np.empty(3 * n_rows * shares_rows)
    rows[:n_rows], shares[:n_rows] = sample.rows, 1.0
    starts, sizes, tops = np.zeros((3, len(nodes)), np.int64)
    sizes[0] = tops[0] = n_rows
    return Descent(
        nodes=nodes,
        surrogates=tree.surrogates,
        routes=tree.routes,
        columns=sample.table.columns,
        targets=sample.targets,
        weights=np.empty(0) if sample.weights is None else sample.weights,
        shares_rows=shares_rows,
        rows=rows,
        shares=shares,
        starts=starts,
        sizes=sizes,
        tops=tops,
        values=np.empty(n_rows),
        branches=np.empty(n_rows, np.int64),
        cursors=np.empty(n_branches, np.int64),
        known=np.empty(n_branches),
    )


@inlined
def _settle(descent: Descent, node: Any, row: int) -> int:
    """The branch for a row that the node's own test cannot place."""
    branch = ask_surrogates(node, descent.surrogates, descent.routes, descent.columns, row)
    return node.missing_branch if branch == UNKNOWN and not descent.shares_rows else branch


@inlined
def _share_of_branch(descent: Descent, n_branches: int, branch: int) -> float:
    total = descent.known[n_branches]
    return descent.known[branch] / total if total > 0.0 else 1.0 / n_branches


@helper
def _count_branches(descent: Descent, index: int, rows: Indices) -> int:
    """Fill `values`, `branches` and the children's sizes, and count the shared entries."""
    node, values, branches = descent.nodes[index], descent.values, descent.branches
    sizes, n_shared = descent.sizes[node.first_child :], 0
    gather(descent.columns, node.feature, rows, values)
    for branch in range(node.n_children):
        sizes[branch] = 0
    if node.kind == AT_MOST:
        threshold, n_right, n_missing = node.threshold, 0, 0
        for i in range(len(rows)):
            branches[i] = values[i] > threshold
            n_right, n_missing = n_right + branches[i], n_missing + np.isnan(values[i])
        if n_missing == 0:
            sizes[0], sizes[1] = len(rows) - n_right, n_right
            return 0
    for i in range(len(rows)):
        branch = branch_of(node, descent.routes, values[i])
        branch = branches[i] = _settle(descent, node, rows[i]) if branch == UNKNOWN else branch
        if branch == UNKNOWN:
            n_shared += 1
        else:
            sizes[branch] += 1
    if n_shared:
        for branch in range(node.n_children + 1):
            descent.known[branch] = 0.0
        for i in range(len(rows)):
            if branches[i] != UNKNOWN:
                weight = descent.weights[rows[i]] if len(descent.weights) else 1.0
                weight *= descent.shares[descent.starts[index] + i]
                descent.known[branches[i]] += weight
                descent.known[node.n_children] += weight
        for branch in range(node.n_children):
            sizes[branch] += n_shared * (
                _share_of_branch(descent, node.n_children, branch) > _LEAST_SHARE
            )
    return n_shared


@inlined
def _put(descent: Descent, to: int, source: int, factor: float) -> None:
    descent.rows[to] = descent.rows[source]
    if descent.shares_rows:
        descent.shares[to] = descent.shares[source] * factor


@inlined
def _divide_in_two(items: Any, branches: Ints, waiting: Any) -> None:
    n_left = n_right = 0
    for i in range(len(items)):
        items[n_left] = waiting[n_right] = items[i]
        n_left, n_right = n_left + 1 - branches[i], n_right + branches[i]
    for i in range(n_right):
        items[n_left + i] = waiting[i]


@kernel
def divide(descent: Descent, index: int) -> int:
    """Give the node's children their entries. Returns 0, with none moved, if memory is short."""
    node, start, top = descent.nodes[index], descent.starts[index], descent.tops[index]
    rows, cursors = descent.rows[start : start + descent.sizes[index]], descent.cursors
    n_shared, end = _count_branches(descent, index, rows), top
    for branch in range(node.n_children):
        cursors[branch] = end
        end += descent.sizes[node.first_child + branch]
    if end > len(descent.rows):
        return 0
    for branch in range(node.n_children):
        child = node.first_child + branch
        descent.starts[child] = cursors[branch] if n_shared else cursors[branch] - top + start
        descent.tops[child] = end if n_shared else top
    if node.n_children == 2 and not n_shared:
        _divide_in_two(rows, descent.branches, descent.rows[top:])
        if descent.shares_rows:
            shares = descent.shares[start : start + len(rows)]
            _divide_in_two(shares, descent.branches, descent.shares[top:])
        return 1
    for i in range(len(rows)):
        branch = descent.branches[i]
        if branch != UNKNOWN:
            _put(descent, cursors[branch], start + i, 1.0)
            cursors[branch] += 1
            continue
        for branch in range(node.n_children):
            share = _share_of_branch(descent, node.n_children, branch)
            if share > _LEAST_SHARE:
                _put(descent, cursors[branch], start + i, share)
                cursors[branch] += 1
    for i in range(0 if n_shared else len(rows)):
        _put(descent, start + i, top + i, 1.0)
    return 1


@kernel
def push_copy(source: Descent, index: int, skipped: int, target: Descent, root: int) -> int:
    """Start a twin at `root` with a copy of a node's entries, less those of the child `skipped`."""
    start, top = source.starts[index], source.tops[index]
    stop, end = start + source.sizes[index], top
    if top + source.sizes[index] > len(source.rows):
        return 0
    gap_start = source.starts[skipped] if skipped >= 0 else stop
    gap_stop = gap_start + source.sizes[skipped] if skipped >= 0 else stop
    for first, last in ((start, gap_start), (gap_stop, stop)):
        for i in range(first, last):
            _put(source, end, i, 1.0)
            end += 1
    target.starts[root], target.sizes[root], target.tops[root] = top, end - top, end
    return 1
