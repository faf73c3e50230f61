"""The textbook's quantities, on labels and on any partition, by the engine's own formulas.

A partition gives each row's branch: a column of categories, or a test such as `height < 175`.
Rows with a missing branch are left out, and gains are scaled by the share that is left, as in
C4.5. Entropy is in bits.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jittree.criteria import classification
from jittree.criteria.arithmetic import log2, ratio
from jittree.criteria.sheet import Impurity, Split, impurity_fall

__all__ = [
    "conditional_entropy",
    "entropy",
    "gain_ratio",
    "gini",
    "gini_index",
    "information_gain",
    "self_information",
    "split_information",
]


class Contingency:
    """A branch-by-class table of weights, and the weight that has no branch."""

    def __init__(self, branches: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        """Both are numbered from 0, and branch -1 is none."""
        n_classes = classes.max() + 1
        cells = (branches + 1) * n_classes + classes
        sums = np.bincount(cells, weights / weights.max(), (branches.max() + 2) * n_classes)
        self._unknown, self._table = sums[:n_classes].sum(), sums[n_classes:].reshape(-1, n_classes)
        self._weight = self._table.sum()
        self.known_share = self._weight / (self._weight + self._unknown)

    def _split(self, impurity: Impurity) -> Split:
        sizes, totals = self._table.sum(axis=1).tolist(), self._table.sum(axis=0).tolist()
        parent = impurity(totals, self._weight, ())
        return Split(self._table, sizes, totals, self._weight, parent, self._unknown, 0.0, ())

    @cached_property
    def _by_entropy(self) -> Split:
        return self._split(classification.entropy)

    @cached_property
    def _known_gain(self) -> float:
        return impurity_fall(self._by_entropy, classification.entropy)

    def gain(self) -> float:
        return _non_negative(self.known_share * self._known_gain)

    def split_information(self) -> float:
        return _non_negative(classification.split_information(self._by_entropy))

    def gain_ratio(self) -> float:
        return _non_negative(ratio(self.gain(), self.split_information()))

    def conditional_entropy(self) -> float:
        return _non_negative(self._by_entropy.impurity - self._known_gain)

    def gini_index(self) -> float:
        split = self._split(classification.gini)
        return _non_negative(split.impurity - impurity_fall(split, classification.gini))


def _codes(values: Any, name: str) -> np.ndarray:
    if np.ndim(values) != 1 or len(values) == 0:
        raise ValueError(f"{name} must be one column, with at least one row.")
    return pd.Series(values).factorize()[0]


def _count(labels: Any, partition: Any, sample_weight: Any) -> Contingency:
    classes = _codes(labels, "labels")
    branches = np.zeros_like(classes) if partition is None else _codes(partition, "partition")
    weights = np.ones(len(classes)) if sample_weight is None else np.asarray(sample_weight, float)
    if not classes.shape == branches.shape == weights.shape:
        raise ValueError("labels, partition and sample_weight must have the same length.")
    if (classes < 0).any():
        raise ValueError(f"labels is missing in {(classes < 0).sum()} rows. Drop those rows.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights[branches >= 0].any()):
        raise ValueError("Weights must be finite and 0 or more, and some row must have a branch.")
    return Contingency(branches, classes, weights)


def _non_negative(value: float) -> float:
    return max(float(value), 0.0) + 0.0


def self_information(probability: float) -> float:
    """-log2 p: the surprise of an outcome."""
    if not 0 <= probability <= 1:
        raise ValueError(f"probability must be from 0 to 1, not {probability!r}.")
    return _non_negative(-log2(probability)) if probability else np.inf


def entropy(labels: Any, sample_weight: Any = None) -> float:
    return conditional_entropy(labels, None, sample_weight)


def gini(labels: Any, sample_weight: Any = None) -> float:
    return gini_index(labels, None, sample_weight)


def conditional_entropy(labels: Any, partition: Any, sample_weight: Any = None) -> float:
    """The branches' entropies, weighted by their shares of the rows."""
    return _count(labels, partition, sample_weight).conditional_entropy()


def gini_index(labels: Any, partition: Any, sample_weight: Any = None) -> float:
    """The branches' Gini impurities, weighted by their shares of the rows."""
    return _count(labels, partition, sample_weight).gini_index()


def information_gain(labels: Any, partition: Any, sample_weight: Any = None) -> float:
    return _count(labels, partition, sample_weight).gain()


def split_information(partition: Any, sample_weight: Any = None) -> float:
    """The entropy of the partition itself, also called its intrinsic value."""
    return _count(np.zeros(len(partition)), partition, sample_weight).split_information()


def gain_ratio(labels: Any, partition: Any, sample_weight: Any = None) -> float:
    """Information gain over split information; 0 if there is only one branch."""
    return _count(labels, partition, sample_weight).gain_ratio()
