"""Pruning by minimum description length (Mehta, Rissanen and Agrawal 1995)."""

import math
from typing import Any

import numpy as np

from jittree._jit import Bundle, Floats, Ints, helper, inlined, kernel
from jittree._jit.memory import address_of, prefetch, read
from jittree.criteria import Entropy
from jittree.pruning.base import PRUNERS, Pruner, PruningData, case_scale
from jittree.pruning.passes import cheapest_pruning
from jittree.tree import Tree, layout
from jittree.tree.descent import Descent, divide, make_descent
from jittree.tree.routing import Sample

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_BUDGET = 1 << 24  # entries to visit before returning to Python


class _Census(Bundle):
    descent: Descent
    pending: Ints
    n_pending: int
    seen: Floats  # a hash set
    n_values: Floats


@inlined
def _slot_of(values: Floats, i: int, n_bits: int) -> Any:
    bits = read(address_of(values), np.uint64, i)
    return np.int64((bits ^ bits >> np.uint64(32)) * _GOLDEN >> np.uint64(64 - n_bits))


@helper
def _count_distinct(values: Floats, seen: Floats) -> int:
    n_bits = 2
    while 1 << n_bits < 2 * len(values):
        n_bits += 1
    for i in range(1 << n_bits):
        seen[i] = np.nan
    for i in range(len(values)):
        values[i] += 0.0  # -0.0 is 0.0
    count = 0
    for i in range(len(values)):
        prefetch(address_of(seen[_slot_of(values, min(i + 16, len(values) - 1), n_bits) :]))
        value, slot = values[i], _slot_of(values, i, n_bits)
        while abs(seen[slot] - value) > 0.0:  # false for an empty slot, and for a missing value
            slot = (slot + 1) & ((1 << n_bits) - 1)
        if not np.isnan(value):
            count += np.isnan(seen[slot])
            seen[slot] = value
    return count


@kernel
def _count_values(job: _Census, budget: int) -> int:
    """Returns 0 if it needs more memory."""
    descent = job.descent
    while job.n_pending and budget > 0:
        index = job.pending[job.n_pending - 1]
        node, size = descent.nodes[index], descent.sizes[index]
        if not divide(descent, index):
            return 0
        job.n_values[index] = _count_distinct(descent.values[:size], job.seen)
        job.n_pending, budget = job.n_pending - 1, budget - size
        for child in range(node.first_child, node.first_child + node.n_children):
            job.pending[job.n_pending] = child
            job.n_pending += descent.nodes[child].n_children > 0
    return 1


def _distinct_values(tree: Tree, sample: Sample) -> np.ndarray:
    """How many values of its feature each split had to choose among."""
    job = _Census(
        descent=make_descent(tree, tree.nodes, sample),
        pending=np.zeros(tree.node_count + 1, np.int64),
        n_pending=int(not tree.is_leaf[0]),
        seen=(4 * len(sample.rows),),
        n_values=np.zeros(tree.node_count),
    )
    while job.n_pending:
        if not _count_values(job, _BUDGET):
            job.descent.enlarge()
    return job.n_values


def _leaf_bits(tree: Tree, scale: float) -> np.ndarray:
    n, k = tree.weight * scale, tree.stats.shape[1]
    constant = (k / 2 * math.log(math.pi) - math.lgamma(k / 2)) / math.log(2)
    # Below two cases the formula for the shares' cost would turn negative.
    shares = ((k - 1) / 2 * np.log2(np.maximum(n / 2, 1)) + constant).clip(0)
    return 1 + np.where(n > 0, n * Entropy().impurities(tree.stats) + shares, 0)


def _test_bits(tree: Tree, n_values: np.ndarray) -> np.ndarray:
    v, kind = np.maximum(n_values, 2), tree.kind
    choices = [
        ((kind == layout.AT_MOST) & np.isfinite(tree.threshold), np.log2(v - 1)),
        (kind == layout.SUBSET, v + np.log2(1 - 2 ** (1 - np.minimum(v, 100)))),
        (kind == layout.ONE_LEVEL, np.log2(v)),
    ]
    return np.select(*zip(*choices, strict=True))


@PRUNERS.add
class MDL(Pruner):
    """The pruning that takes the fewest bits to state, together with the training labels."""

    name, tasks = "mdl", ("classification",)

    def prune(self, tree: Tree, data: PruningData) -> Tree:
        sample, scale = data.training, case_scale(tree)
        split_bits = 1 + math.log2(sample.table.n_features)
        # What goes even if tests were free goes anyway, and needs no count of its values.
        free_tests = np.full(tree.node_count, split_bits)
        tree = tree.cut(cheapest_pruning(tree, _leaf_bits(tree, scale), free_tests))
        tests = split_bits + _test_bits(tree, _distinct_values(tree, sample))
        return tree.cut(cheapest_pruning(tree, _leaf_bits(tree, scale), tests))
