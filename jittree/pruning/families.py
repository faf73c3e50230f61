"""The prunings of one tree by one method, indexed by strength."""

from collections.abc import Callable
from functools import cache

import numpy as np

from jittree.pruning.base import PruningData
from jittree.pruning.passes import ROUNDING, children_sum, subtree_maxima
from jittree.tree import Tree


def _over_leaves(tree: Tree, values: np.ndarray) -> np.ndarray:
    # A dot product would wake the BLAS threads, which then spin on the cores that folds need.
    return np.einsum("...n,n->...", values, tree.is_leaf)


class Family:
    strengths: np.ndarray  # the ones worth trying, from the weakest

    def at(self, strength: float) -> Tree:
        raise NotImplementedError

    def sizes(self, strengths: np.ndarray) -> np.ndarray:
        """Two rows: the number of leaves and the training loss at each strength."""
        raise NotImplementedError

    def losses(self, data: PruningData, strengths: np.ndarray) -> np.ndarray:
        """Two rows: Σ w·loss and Σ w·loss² over the validation rows at each strength."""
        raise NotImplementedError

    def stand_ins(self) -> np.ndarray:
        """The strength that represents each of `strengths` on other trees."""
        return self.strengths

    def around(self, strength: float) -> np.ndarray:
        """The path to report for a strength that the user fixed."""
        return np.array([float(strength)])


class GridFamily(Family):
    """Prunings that need not be nested, so each strength is worked out by itself."""

    def __init__(self, strengths: np.ndarray, prune: Callable[[float], Tree]) -> None:
        self.strengths, self._prune = strengths, cache(prune)

    def at(self, strength: float) -> Tree:
        return self._prune(float(strength))

    def sizes(self, strengths: np.ndarray) -> np.ndarray:
        trees = map(self.at, strengths)
        return np.array([(tree.n_leaves, _over_leaves(tree, tree.error)) for tree in trees]).T

    def losses(self, data: PruningData, strengths: np.ndarray) -> np.ndarray:
        trees = map(self.at, strengths)
        return np.array([_over_leaves(t, data.validation_losses(t)) for t in trees]).T


class NestedFamily(Family):
    """Each split has a strength from which it is cut, and that is never above its parent's."""

    def __init__(self, tree: Tree, cut_from: np.ndarray) -> None:
        self.tree = tree
        self.splits = np.flatnonzero(~tree.is_leaf)
        self.splits = self.splits[np.argsort(cut_from[self.splits])]
        self.cut_from = cut_from[self.splits] * (1 - ROUNDING)
        steps = np.concatenate(([0.0], cut_from[self.splits].clip(0)))
        self.strengths = steps[np.append(steps[1:] * (1 - ROUNDING) > steps[:-1], True)]

    @classmethod
    def keeping(cls, tree: Tree, merits: np.ndarray) -> "NestedFamily":
        """A split stays if its own merit, or that of any split below it, reaches the strength."""
        maxima = subtree_maxima(tree, merits)
        least = ROUNDING**2 * max(maxima[0], 1e-250)
        return cls(tree, np.maximum(maxima * (1 + 3 * ROUNDING), least))

    def at(self, strength: float) -> Tree:
        is_cut = np.zeros(self.tree.node_count, bool)
        is_cut[self.splits[self.cut_from <= strength]] = True
        return self.tree.cut(is_cut)

    def leaf_sums(self, values: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        """The sum of a per-node value over the leaves, at each strength."""
        rises = (values - children_sum(self.tree, values))[self.splits]
        totals = np.concatenate(([_over_leaves(self.tree, values)], rises)).cumsum()
        return totals[self.cut_from.searchsorted(strengths, side="right")]

    def sizes(self, strengths: np.ndarray) -> np.ndarray:
        per_node = np.ones(self.tree.node_count), self.tree.error
        return np.array([self.leaf_sums(values, strengths) for values in per_node])

    def losses(self, data: PruningData, strengths: np.ndarray) -> np.ndarray:
        per_node = data.validation_losses(self.tree)
        return np.array([self.leaf_sums(values, strengths) for values in per_node])

    def stand_ins(self) -> np.ndarray:
        """The geometric middle of the range over which each pruning holds."""
        roots = np.sqrt(self.strengths)
        return np.append(roots[:-1] * roots[1:], np.inf)

    def around(self, strength: float) -> np.ndarray:
        return np.union1d(self.strengths, strength)
