"""The fitted tree."""

import hashlib
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from jittree.tree.compaction import compact
from jittree.tree.layout import SQUARED_ERROR, VALUE


def _field(name: str) -> Any:
    return property(lambda tree: tree.nodes[name])


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """An immutable tree in flat arrays, indexed by node.

    Node 0 is the root. Nodes come level by level, and a node's children are `first_child` to
    `first_child + n_children - 1`, so a bottom-up pass is a reversed loop. `jittree.tree.layout`
    describes the records.
    """

    nodes: np.ndarray
    surrogates: np.ndarray
    routes: np.ndarray
    stats: np.ndarray  # [node, class] weights; in regression, the value and the mean squared error
    is_regression: bool
    missing: str  # "learned", "fractional" or "surrogate"
    # The cost of predicting class j for class i. None means 1 for every error.
    costs: np.ndarray | None = None
    # Each class's place in the order that settles ties. None means the sorted order.
    class_ranks: np.ndarray | None = None
    # What nodes predict, where shrinkage or smoothing has moved that away from `stats`.
    estimates: np.ndarray | None = None

    feature, kind, threshold = _field("feature"), _field("kind"), _field("threshold")
    first_child, n_children = _field("first_child"), _field("n_children")
    missing_branch, score, impurity = _field("missing_branch"), _field("score"), _field("impurity")
    weight, n_rows = _field("weight"), _field("n_rows")

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __reduce__(self) -> Any:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return f"<Tree of {self.node_count} nodes, {self.n_leaves} leaves, depth {self.max_depth}>"

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.n_children == 0

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    def children(self, node: int) -> range:
        first = int(self.first_child[node])
        return range(first, first + int(self.n_children[node]))

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent, and -1 for the root."""
        return np.concatenate(([-1], np.arange(self.node_count).repeat(self.n_children)))

    @cached_property
    def depth(self) -> np.ndarray:
        # The children of the nodes before `stop` end where the next level does.
        level_stops, reach = [1], self.n_children.cumsum() + 1
        while level_stops[-1] < self.node_count:
            level_stops.append(reach[level_stops[-1] - 1])
        return np.arange(len(level_stops)).repeat(np.diff(level_stops, prepend=0))

    @property
    def max_depth(self) -> int:
        return int(self.depth[-1])

    @cached_property
    def answering_node(self) -> Any:
        """An index that takes an empty leaf to its parent, and any other node to itself."""
        is_empty = self.weight == 0
        return (
            np.where(is_empty, self.parent, np.arange(self.node_count)) if is_empty.any() else ...
        )

    @cached_property
    def value(self) -> np.ndarray:
        """[node, class] probabilities, or one column of predictions."""
        if self.estimates is not None:
            return self.estimates
        stats = self.stats[self.answering_node]
        if self.is_regression:
            return np.ascontiguousarray(stats[:, VALUE : VALUE + 1])
        # `sum` is slow along short rows, and a dot product would wake the BLAS threads.
        return stats / np.einsum("nk->n", stats)[:, None]

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The class of least expected cost for each row of probabilities."""
        merit = probabilities if self.costs is None else -(probabilities @ self.costs)
        columns = np.ascontiguousarray(merit.T)
        best = columns.max(axis=0)
        is_best = columns >= best - 1e-12 * abs(best)  # shares that were summed differ by rounding
        if self.class_ranks is None:
            return is_best.argmax(axis=0)
        order = np.argsort(self.class_ranks)
        return order[is_best[order].argmax(axis=0)]

    @cached_property
    def label(self) -> np.ndarray:
        """The number of the class that each node predicts."""
        return self.decide(self.value)

    @cached_property
    def error(self) -> np.ndarray:
        """Each node's training loss as a leaf: the cost of its mistakes, or its squared error."""
        if self.is_regression:
            return self.weight * self.stats[:, SQUARED_ERROR]
        return np.einsum("nk,nk->n", self.stats, self.label_costs)

    @property
    def label_costs(self) -> np.ndarray:
        """[node, class]: what the node's prediction costs for a row of that class."""
        if self.costs is None:
            return (np.arange(self.stats.shape[1]) != self.label[:, None]).astype(np.float64)
        return self.costs.T.take(self.label, axis=0)

    def cut(self, make_leaf: np.ndarray) -> "Tree":
        """A compact copy in which the nodes of a boolean mask are leaves."""
        make_leaf = np.ascontiguousarray(make_leaf, bool)
        if make_leaf.shape != (self.node_count,):
            raise ValueError(f"The mask must have one entry for each of {self.node_count} nodes.")
        return self.rearranged(cut=make_leaf.view(np.uint8))

    def rearranged(self, **edits: Any) -> "Tree":
        nodes, surrogates, routes, origin = compact(
            self.nodes, self.surrogates, self.routes, **edits
        )
        return replace(
            self,
            nodes=nodes,
            surrogates=surrogates,
            routes=routes,
            stats=self.stats.take(origin, axis=0),
            estimates=None if self.estimates is None else self.estimates[origin],
        )

    def fingerprint(self) -> str:
        """A hash that is equal for trees with the same tests and the same estimates."""
        parts = [self.feature, self.kind, self.threshold, self.missing_branch, self.routes]
        parts += [self.surrogates[name] for name in ("feature", "kind", "threshold")]
        parts += [] if self.estimates is None else [self.estimates]
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]
