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


def assemble(
    outputs: list[tuple[np.ndarray, ...]], grown: list[np.ndarray], n_empty: int
) -> tuple[np.ndarray, ...]:
    """The nodes, surrogates, routes and statistics, from the top's output and each worker's.

    `grown` says where each subtree belongs. `outputs` is emptied, to free its memory.
    """
    nodes, surrogates, routes, stats = outputs[0]
    edits = {}
    if n_empty:
        blank = np.zeros(1, nodes.dtype), surrogates[:0], routes[:0], np.zeros_like(stats[:1])
        outputs.append(blank)
    if len(outputs) > 1:
        ends = np.cumsum([[len(array) for array in output] for output in outputs], axis=0)
        for (own_nodes, own_surrogates, *_), before in zip(outputs[1:], ends, strict=False):
            own_nodes["first_child"] += before[0]
            own_nodes["first_surrogate"] += before[1]
            own_nodes["first_route"] += before[2]
            own_surrogates["first_route"] += before[2]
        nodes, surrogates, routes, stats = map(_concatenate, zip(*outputs, strict=True))
        outputs.clear()
    if grown:
        subtrees, edits["stand_in"] = np.concatenate(grown), np.arange(len(nodes))
        edits["stand_in"][subtrees["node"]] = ends[subtrees["worker"], 0] + subtrees["root"]
    nodes, surrogates, routes, origin = compact(nodes, surrogates, routes, n_empty, **edits)
    return nodes, surrogates, routes, stats.take(origin, axis=0)
