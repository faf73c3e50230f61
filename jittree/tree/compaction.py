"""Copies the reachable part of some nodes into the one canonical order: breadth first."""

from typing import Any

import numpy as np

from jittree._jit import Bundle, Bytes, Ints, inlined, kernel
from jittree.tree.layout import (
    EACH_LEVEL,
    NODE,
    ROUTE,
    SURROGATE,
    Nodes,
    Routes,
    Surrogates,
    make_leaf,
)


class _Job(Bundle):
    old_nodes: Nodes
    old_surrogates: Surrogates
    old_routes: Routes
    cut: Bytes  # old nodes that become leaves; may be empty
    stand_in: Ints  # the old node that takes each old node's place; may be empty
    nodes: Nodes
    surrogates: Surrogates
    routes: Routes
    origin: Ints
    n_nodes: int
    n_surrogates: int
    n_routes: int


@inlined
def _move_routes(job: _Job, test: Any) -> None:
    for i in range(test.n_routes):
        job.routes[job.n_routes + i] = job.old_routes[test.first_route + i]
    test.first_route = job.n_routes if test.n_routes else 0
    job.n_routes += test.n_routes


@inlined
def _list_children(job: _Job, node: Any) -> None:
    """A multiway node fresh from growth has children only for the levels in its routes."""
    origin = job.origin[job.n_nodes :]
    is_sparse = node.kind == EACH_LEVEL and node.n_routes > 0
    for b in range(node.n_children):
        origin[b] = len(job.old_nodes) - 1 if is_sparse else node.first_child + b
    if is_sparse:
        for i in range(node.n_routes):
            origin[job.old_routes[node.first_route + i].level] = node.first_child + i
        node.n_routes = 0


@kernel
def _compact(job: _Job) -> None:
    job.origin[0], job.n_nodes, new = 0, 1, 0
    while new < job.n_nodes:
        if len(job.stand_in):
            job.origin[new] = job.stand_in[job.origin[new]]
        old = job.origin[new]
        job.nodes[new] = job.old_nodes[old]
        node = job.nodes[new]
        new += 1
        if node.n_children == 0 or (len(job.cut) and job.cut[old]):
            make_leaf(node)
            continue
        _list_children(job, node)
        node.first_child = job.n_nodes
        job.n_nodes += node.n_children
        _move_routes(job, node)
        for i in range(node.n_surrogates):
            job.surrogates[job.n_surrogates + i] = job.old_surrogates[node.first_surrogate + i]
            _move_routes(job, job.surrogates[job.n_surrogates + i])
        node.first_surrogate = job.n_surrogates if node.n_surrogates else 0
        job.n_surrogates += node.n_surrogates


def compact(
    nodes: np.ndarray, surrogates: np.ndarray, routes: np.ndarray, n_empty: int = 0, **edits: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """New nodes, surrogates and routes, and each new node's old number.

    The edits are `cut` and `stand_in`. Branches with no child yet, `n_empty` in all, get a copy of
    the last node.
    """
    job = _Job(
        old_nodes=nodes,
        old_surrogates=surrogates,
        old_routes=routes,
        nodes=np.empty(len(nodes) + n_empty, NODE),
        surrogates=np.empty(len(surrogates), SURROGATE),
        routes=np.empty(len(routes), ROUTE),
        origin=np.empty(len(nodes) + n_empty, np.int64),
        **edits,
    )
    _compact(job)
    return (
        _first(job.nodes, job.n_nodes),
        _first(job.surrogates, job.n_surrogates),
        _first(job.routes, job.n_routes),
        job.origin[: job.n_nodes],
    )


def _first(records: np.ndarray, count: int) -> np.ndarray:
    # A view would keep a big tree's memory alive behind a small one.
    return records[:count] if 2 * count >= len(records) else records[:count].copy()
