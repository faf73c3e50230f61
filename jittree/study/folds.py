"""How a dataset is divided into the training and test rows that all methods share.

scikit-learn's stratified splitters refuse classes of one row and tables of a few rows. Here the
rows are shuffled, grouped by class and dealt out, which stratifies as far as the table allows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import PredefinedSplit, check_cv

from jittree.data.datasets import Dataset


class Fold(NamedTuple):
    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class CrossValidation:
    n_folds: int
    repeats: int
    seed: int

    def folds(self, dataset: Dataset) -> Iterator[Fold]:
        n_folds = min(self.n_folds, dataset.n_rows)
        random = np.random.default_rng(self.seed)
        for repeat in range(self.repeats):
            order = _stratified_order(dataset, random)
            for number in range(n_folds):
                yield _fold(repeat, number, order[number::n_folds], dataset.n_rows)

    def __str__(self) -> str:
        return _repeated(f"{self.n_folds}-fold cross-validation", self.repeats)


@dataclass(frozen=True)
class HoldOut:
    test_share: float
    repeats: int
    seed: int

    def folds(self, dataset: Dataset) -> Iterator[Fold]:
        n_rows = dataset.n_rows
        n_test = min(max(round(n_rows * self.test_share), 1), n_rows - 1)
        random = np.random.default_rng(self.seed)
        for repeat in range(self.repeats):
            # Even steps from a random start give every row the same chance of being tested.
            positions = (np.arange(n_test) * n_rows + random.integers(n_rows)) // n_test
            yield _fold(repeat, 0, _stratified_order(dataset, random)[positions], n_rows)

    def __str__(self) -> str:
        return _repeated(f"{self.test_share:.0%} hold-out", self.repeats)


@dataclass(frozen=True)
class GivenSplits:
    splitter: Any
    is_by_position: bool  # the rows were numbered before the dataset was loaded

    def folds(self, dataset: Dataset) -> Iterator[Fold]:
        if self.is_by_position and dataset.n_unlabelled:
            raise ValueError(
                f"{dataset.name} has rows with no target, and leaving them out would shift the "
                "row numbers in cv: drop them before making the splits"
            )
        rows = np.arange(dataset.n_rows)
        for number, (train, test) in enumerate(self.splitter.split(dataset.X, dataset.y)):
            yield Fold(0, number, rows[train], rows[test])

    def __str__(self) -> str:
        return "the given splits"


Protocol = CrossValidation | HoldOut | GivenSplits


def choose_protocol(cv: Any, repeats: int, seed: int) -> Protocol:
    """Read `cv` as a number of folds, a share to hold out, a splitter or a list of splits."""
    if not isinstance(repeats, Integral) or repeats < 1:
        raise ValueError(f"repeats must be a whole number, 1 or more; got {repeats!r}")
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"the seed (random_state) must be a whole number, 0 or more; got {seed!r}")
    if isinstance(cv, Integral) and int(cv) >= 2:
        return CrossValidation(int(cv), repeats, seed)
    if isinstance(cv, float) and 0 < cv < 1:
        return HoldOut(cv, repeats, seed)
    if cv is None or isinstance(cv, Real | str):
        raise ValueError(
            "cv must be a number of folds (2 or more), a share to hold out (between 0 and 1) "
            f"or a splitter; got {cv!r}"
        )
    if repeats != 1:
        raise ValueError("repeats cannot be used with a splitter: pass a splitter that repeats")
    return GivenSplits(check_cv(cv), isinstance(cv, PredefinedSplit) or not hasattr(cv, "split"))


def _stratified_order(dataset: Dataset, random: np.random.Generator) -> np.ndarray:
    order = random.permutation(dataset.n_rows)
    if dataset.task == "regression":
        return order
    return order[np.argsort(dataset.outcomes[order], kind="stable")]


def _fold(repeat: int, number: int, test: np.ndarray, n_rows: int) -> Fold:
    return Fold(repeat, number, np.delete(np.arange(n_rows), test), np.sort(test))


def _repeated(description: str, repeats: int) -> str:
    return description if repeats == 1 else f"{description}, repeated {repeats} times"
