"""Impurities that follow from one sum over the classes, such as Gini from Σ c².

Moving a row changes one term of that sum, so a cut can be scored in constant time however many
classes there are. The form cancels more than the impurity's own, so it only screens the cuts.
Weights reach these functions scaled so that the parent has between 1 and 2.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from jittree._jit import Kernel, inlined
from jittree._jit.lanes import N_LANES, Lanes, load, local_lanes, store
from jittree._jit.memory import as_table
from jittree.criteria.sheet import Impurity, Sheet, Split, score_tables


class Pooling(NamedTuple):
    term: Callable[[Lanes, Any], Lanes]  # (a class's weight, settings)
    impurity: Impurity  # (the sum of the terms, the weight, settings)
    least_classes: int  # with fewer, it is quicker to score every cut in full


@cache
def term_kernel(term: Any) -> Kernel:
    """Replaces each class weight in `sheet.prices` by its term."""

    def take_terms(sheet: Sheet, first: int, stop: int) -> None:
        for j in range(first, stop, N_LANES):
            store(sheet.prices, j, term(load(sheet.prices, j), sheet.settings))

    return Kernel(take_terms)


@cache
def estimate_kernel(formula: Any, impurity: Any) -> Kernel:
    """Scores cuts whose channels are the left weight and the left sum of terms.

    The right sum of terms is in `sheet.prices`.
    """

    @inlined
    def of_branch(sums: Any, weight: Lanes, settings: Any) -> Lanes:
        return impurity(sums[1], weight, settings)

    @inlined
    def of_split(split: Split, of_branch: Impurity) -> Lanes:
        split.table[1, 1] = load(split.sheet.prices, split.column)
        return formula(split, of_branch)

    def estimate(sheet: Sheet, first: int, stop: int) -> None:
        table, sizes = as_table(local_lanes(4), 2, 2), local_lanes(2)
        score_tables(sheet, first, stop, table, sizes, of_split, of_branch, True)

    return Kernel(estimate)
