"""Joins what the threads grew into one tree, in an order that they cannot affect."""

from collections.abc import Sequence

import numpy as np

from jittree.grow.state import Work
from jittree.tree.compaction import compact


def output_of(work: Work) -> tuple[np.ndarray, ...]:
    nodes, stats = work.nodes[: work.n_nodes], work.stats[: work.n_nodes]
    return nodes, work.surrogates[: work.n_surrogates], work.routes[: work.n_routes], stats


def _concatenate(arrays: Sequence[np.ndarray]) -> np.ndarray:
    # NumPy copies records field by field, and bytes all at once.
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


def _arranged(stats: Sequence[np.ndarray], origin: np.ndarray, n_old: int) -> np.ndarray:
    """The statistics in the tree's order. With many classes, joining them first would be dear."""
    n_new = len(origin)
    places = np.full(n_old, n_new)  # a spare row takes those of nodes that were replaced
    places[origin] = np.arange(n_new)
    arranged, start = np.zeros((n_new + 1, stats[0].shape[1])), 0
    row = np.dtype((np.void, arranged.strides[0]))
    for own in stats:
        arranged.view(row)[places[start : start + len(own)], 0] = own.view(row)[:, 0]
        start += len(own)
    return arranged[:n_new]


def assemble(
    outputs: list[tuple[np.ndarray, ...]], grown: list[np.ndarray], n_empty: int
) -> tuple[np.ndarray, ...]:
    """The nodes, surrogates, routes and statistics, from the top's output and each worker's.

    `grown` says where each subtree belongs. `outputs` is emptied, to free its memory.
    """
    nodes, surrogates, routes, _ = outputs[0]
    stats, edits = [output[-1] for output in outputs], {}
    records = [output[:-1] for output in outputs]
    outputs.clear()
    if n_empty:
        records.append((np.zeros(1, nodes.dtype), surrogates[:0], routes[:0]))
    if len(records) > 1:
        ends = np.cumsum([[len(array) for array in own] for own in records], axis=0)
        for (own_nodes, own_surrogates, _), before in zip(records[1:], ends, strict=False):
            own_nodes["first_child"] += before[0]
            own_nodes["first_surrogate"] += before[1]
            own_nodes["first_route"] += before[2]
            own_surrogates["first_route"] += before[2]
        nodes, surrogates, routes = map(_concatenate, zip(*records, strict=True))
        records.clear()
    if grown:
        subtrees, edits["stand_in"] = np.concatenate(grown), np.arange(len(nodes))
        edits["stand_in"][subtrees["node"]] = ends[subtrees["worker"], 0] + subtrees["root"]
    *tree, origin = compact(nodes, surrogates, routes, n_empty, **edits)
    return *tree, _arranged(stats, origin, len(nodes))
