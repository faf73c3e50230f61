"""Criteria that test branch and class for independence, and score by -ln p.

One feature's cuts share their degrees of freedom, so the formulas rank them by the statistic per
case. Only the best is turned into a p-value.
"""

import math

from jittree._jit import Kernel, helper, inlined, kernel
from jittree._jit.lanes import Lanes
from jittree.criteria.arithmetic import LN_2, ratio
from jittree.criteria.base import CRITERIA, Criterion
from jittree.criteria.classification import entropy, gini, pooled_entropy
from jittree.criteria.sheet import Impurity, Sheet, Split, impurity_fall


@helper
def log_chi_square_tail(statistic: float, freedom: int) -> float:
    """ln P(χ² > statistic), which stays finite long after the probability underflows."""
    a, x = freedom / 2, statistic / 2
    if freedom <= 0 or x <= 0:
        return 0.0
    if freedom == 1 and x < 500:
        root = math.sqrt(x)
        return math.log1p(-math.erf(root)) if x < 0.25 else math.log(math.erfc(root))
    log_front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:  # the series for the lower tail
        term = total = 1 / a
        n = 1
        while term > 1e-17 * total:
            term *= x / (a + n)
            total, n = total + term, n + 1
        return math.log1p(-math.exp(log_front) * total)
    # Legendre's continued fraction for the upper tail, from the inside out.
    tail = 0.0
    for n in range(int(6 * math.sqrt(a) + 120 / x) + 8, 0, -1):
        tail = n * (a - n) / (x + 2 * n + 1 - a + tail)
    return log_front - math.log(x + 1 - a + tail)


@kernel
def _to_significance(sheet: Sheet) -> None:
    sheet.best = -log_chi_square_tail(sheet.best * sheet.n_cases, sheet.freedom) + 0.0


class _IndependenceTest(Criterion):
    def finisher(self) -> Kernel:
        return _to_significance


@inlined
def chi_square_per_case(split: Split, _: Impurity) -> Lanes:
    statistic = 0.0
    for b in range(len(split.sizes)):
        share, squares = split.sizes[b] * (1 / split.weight), 0.0
        for k in range(len(split.totals)):
            if split.totals[k] > 0.0:
                excess = split.table[b, k] - share * split.totals[k]
                squares += excess * excess * (1 / split.totals[k])
        statistic += ratio(squares, split.sizes[b])
    return statistic


@CRITERIA.add
class ChiSquare(_IndependenceTest):
    """-ln p of Pearson's test."""

    name = "chi_square"
    impurity, formula = gini, chi_square_per_case


@inlined
def g_per_case(split: Split, entropy: Impurity) -> Lanes:
    return 2 * LN_2 * impurity_fall(split, entropy)


@CRITERIA.add
class GTest(_IndependenceTest):
    """-ln p of the likelihood-ratio test."""

    name = "g_test"
    impurity, formula, pooling = entropy, g_per_case, pooled_entropy
