"""What a criterion is, and the register of names."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import numpy as np

from jittree._jit import Kernel
from jittree._jit.lanes import N_LANES
from jittree._named import Named, Register
from jittree.criteria.pooling import Pooling
from jittree.criteria.sheet import Sheet, bound_by_terms, impurity_fall, measure_rows, score_block


class Criterion(Named):
    """A rule that scores splits. Larger scores are better.

    A subclass sets `name`, `impurity` and perhaps `formula`. Its constructor's parameters
    reach those functions, in order, as `settings`.
    """

    impurity: ClassVar[Callable[..., Any]]  # of one node: (class weights, their sum, settings)
    formula: ClassVar[Callable[..., Any]] = impurity_fall  # the score: (split, impurity)
    # Where the impurity is a sum of concave terms, one per class: that term.
    term: ClassVar[Callable[..., Any] | None] = None
    binary_only: ClassVar[bool] = False
    # Classes are interchangeable, so those absent from a node can be left out.
    symmetric: ClassVar[bool] = True

    # The best subset is a prefix of the levels in order of their mean, given convexity.
    orders_levels: ClassVar[bool] = True
    ignores_labels: ClassVar[bool] = False
    uses_medians: ClassVar[bool] = False
    # Scaling a regression target by s scales the score by s to this power.
    degree: ClassVar[int] = 2

    def __init_subclass__(cls) -> None:
        """A class with a score of its own must not inherit the short cuts of another's."""
        if {"impurity", "formula"} & vars(cls).keys():
            for short_cut in {"term", "pooling"} - vars(cls).keys():
                setattr(cls, short_cut, getattr(Criterion, short_cut))

    def is_convex(self, n_classes: int) -> bool:
        """Whether the score is quasi-convex in the left branch's sums.

        Then it peaks at a corner of any box of those sums, which lets the search bound whole bins,
        skip cuts inside a run of one class, and order categories.
        """
        return True

    def is_capped_by_impurity(self) -> bool:
        """Whether no split scores more than the node's impurity. A perfect one ends the search."""
        return type(self).formula is impurity_fall

    def pooling(self) -> Pooling | None:
        """A form of the impurity that is quick with many classes.

        The formula must then read the table only through the impurity that it is handed.
        """
        return None

    def settings(self) -> list[float]:
        return [float(value) for value in self.get_params().values()]

    def scorer(self, n_classes: int) -> Kernel:
        kind = type(self)
        return _scorer(kind.formula, kind.impurity, "regression" in self.tasks)

    def finisher(self) -> Kernel | None:
        """Turns `sheet.best` into a score that other features' can be compared with.

        Without one, the score is multiplied by the share of the weight whose value is known.
        """
        return None

    def row_losses(self) -> Kernel | None:
        """Fills `sheet.scores` with the loss of predicting `sheet.centre` for `sheet.left[0]`.

        Without one, a regression node's impurity is its variance.
        """
        return None

    def check_targets(self, targets: np.ndarray) -> None:
        """Raise ValueError if the criterion has no meaning for these targets."""

    def explain_failure(self, sheet: Sheet) -> Exception:
        return ValueError(f"criterion={self!r} failed.")

    def impurities(self, class_weights: np.ndarray) -> np.ndarray:
        """The impurity of each row of class weights."""
        n_classes = class_weights.shape[1]
        sheet = Sheet(
            left=np.ascontiguousarray(class_weights),
            parent=(n_classes,),
            width=n_classes,
            unit=1.0,
            settings=np.array(self.settings(), np.float64),
            scores=np.zeros(len(class_weights)),
            evidence=np.empty(n_classes),
            user_table=(n_classes,),
            spare=(N_LANES * 2 * (n_classes + 1),),
        )
        measure_rows(sheet, self.scorer(n_classes).address)
        if sheet.failed:
            raise self.explain_failure(sheet)
        return sheet.scores

    def bounder(self) -> Kernel | None:
        term = type(self).term
        return None if term is None else _bounder(term)


@cache
def _scorer(formula: Any, impurity: Any, regression: bool) -> Kernel:
    def score(sheet: Sheet, first: int, stop: int) -> None:
        score_block(sheet, first, stop, formula, impurity, regression)

    return Kernel(score)


@cache
def _bounder(term: Any) -> Kernel:
    def bound(sheet: Sheet, first: int, stop: int) -> None:
        bound_by_terms(sheet, first, stop, term)

    return Kernel(bound)


CRITERIA = Register("criterion", Criterion)
