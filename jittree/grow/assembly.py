"""Joins what the threads grew into one tree, in an order that they cannot affect."""

from collections.abc import Sequence

import numpy as np

from jittree._jit import Bundle, FloatTable, Ints, kernel
from jittree.grow.state import Stats, Work
from jittree.tree.compaction import compact


def output_of(work: Work) -> tuple[np.ndarray, ...]:
    nodes, stats = work.nodes[: work.n_nodes], work.stats[: work.n_stats]
    return nodes, work.surrogates[: work.n_surrogates], work.routes[: work.n_routes], stats


def _concatenate(arrays: Sequence[np.ndarray]) -> np.ndarray:
    # NumPy copies records field by field, and bytes all at once.
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


def _renumber(output: tuple[np.ndarray, ...], before: np.ndarray) -> None:
    """Make an output follow so many nodes, surrogates and routes."""
    nodes, surrogates, _, stats = output
    nodes["first_child"] += before[0]
    nodes["first_surrogate"] += before[1]
    nodes["first_route"] += before[2]
    surrogates["first_route"] += before[2]
    stats["node"] += before[0]


class _Filling(Bundle):
    stats: Stats
    origin: Ints
    places: Ints  # each old node's new number; -1 if a subtree replaced it
    table: FloatTable


@kernel
def _fill_table(job: _Filling) -> None:
    for old in range(len(job.places)):
        job.places[old] = -1
    for new in range(len(job.origin)):
        job.places[job.origin[new]] = new
    for i in range(len(job.stats)):
        stat = job.stats[i]
        if job.places[stat.node] >= 0:
            job.table[job.places[stat.node], stat.column] = stat.value


def assemble(
    outputs: list[tuple[np.ndarray, ...]], grown: list[np.ndarray], n_empty: int, width: int
) -> tuple[np.ndarray, ...]:
    """The nodes, surrogates, routes and statistics, from the top's output and each worker's.

    `grown` says where each subtree belongs. Once joined, `outputs` is emptied to free its memory.
    """
    nodes, surrogates, routes, stats = outputs[0]
    edits = {}
    if n_empty:
        outputs.append((np.zeros(1, nodes.dtype), surrogates[:0], routes[:0], stats[:0]))
    if len(outputs) > 1:
        ends = np.cumsum([[len(array) for array in output] for output in outputs], axis=0)
        for output, before in zip(outputs[1:], ends, strict=False):
            _renumber(output, before)
        nodes, surrogates, routes, stats = map(_concatenate, zip(*outputs, strict=True))
        outputs.clear()
    if grown:
        subtrees, edits["stand_in"] = np.concatenate(grown), np.arange(len(nodes))
        edits["stand_in"][subtrees["node"]] = ends[subtrees["worker"], 0] + subtrees["root"]
    *tree, origin = compact(nodes, surrogates, routes, n_empty, **edits)
    table = np.zeros((len(origin), width))
    _fill_table(_Filling(stats=stats, origin=origin, places=(len(nodes),), table=table))
    return *tree, table
