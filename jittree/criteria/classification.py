"""Criteria for classification. docs/criteria.md gives each formula and its source."""

from dataclasses import dataclass
from typing import Any

from jittree._jit import inlined
from jittree._jit.lanes import Lanes, as_lanes, larger, smaller, sqrt
from jittree._named import is_number, require
from jittree.criteria.arithmetic import LN_2, log2, power, ratio
from jittree.criteria.base import CRITERIA, Criterion
from jittree.criteria.pooling import Pooling
from jittree.criteria.sheet import Impurity, Split, impurity_fall, sum_of_terms

_LEAST_BITS = 1e-12  # to divide by, or rounding noise in a gain could outscore any real split


@inlined
def gini_term(share: Lanes, others: Lanes, settings: Any) -> Lanes:
    return share * others


@inlined
def gini(counts: Any, weight: Lanes, settings: Any) -> Lanes:
    return sum_of_terms(gini_term, counts, weight, settings)


@inlined
def _square(weight: Lanes, settings: Any) -> Lanes:
    return weight * weight


@inlined
def _gini_from_squares(squares: Lanes, weight: Lanes, settings: Any) -> Lanes:
    return 1.0 - squares / (weight * weight)


@CRITERIA.add
class Gini(Criterion):
    """The fall in 1 - Σ p²."""

    name = "gini"
    impurity, term = gini, gini_term

    def pooling(self) -> Pooling:
        return Pooling(_square, _gini_from_squares, least_classes=9)


@inlined
def entropy_term(share: Lanes, others: Lanes, settings: Any) -> Lanes:
    return -share * log2(share)


@inlined
def entropy(counts: Any, weight: Lanes, settings: Any) -> Lanes:
    return sum_of_terms(entropy_term, counts, weight, settings)


@inlined
def _bits(weight: Lanes, settings: Any) -> Lanes:
    return entropy_term(weight, 0.0, settings)


@inlined
def _entropy_from_bits(bits: Lanes, weight: Lanes, settings: Any) -> Lanes:
    return bits / weight + log2(weight)


def pooled_entropy(_: Criterion) -> Pooling:
    return Pooling(_bits, _entropy_from_bits, least_classes=7)


@CRITERIA.add
class Entropy(Criterion):
    """Information gain: the fall in -Σ p log2 p."""

    name = "entropy"
    impurity, term, pooling = entropy, entropy_term, pooled_entropy


@inlined
def split_information(split: Split) -> Lanes:
    """The entropy of the branches, with the rows that lack the value as one more."""
    weight = split.weight + split.unknown
    bits = entropy(split.sizes, weight, split.settings)
    if split.unknown > 0.0:
        bits += entropy_term(split.unknown / weight, split.weight / weight, split.settings)
    return bits


@inlined
def gain_ratio(split: Split, entropy: Impurity) -> Lanes:
    return impurity_fall(split, entropy) / larger(split_information(split), _LEAST_BITS)


@CRITERIA.add
class GainRatio(Criterion):
    """Information gain over the entropy of the split itself."""

    name = "gain_ratio"
    impurity, formula, pooling = entropy, gain_ratio, pooled_entropy


@inlined
def mantaras(split: Split, class_entropy: Impurity) -> Lanes:
    gain = impurity_fall(split, class_entropy)
    joint_entropy = entropy(split.sizes, split.weight, split.settings) + split.impurity - gain
    return ratio(gain, joint_entropy)


@CRITERIA.add
class Mantaras(Criterion):
    """Information gain over the joint entropy of branch and class."""

    name = "mantaras"
    impurity, formula, pooling = entropy, mantaras, pooled_entropy


@inlined
def error_rate(counts: Any, weight: Lanes, settings: Any) -> Lanes:
    majority = 0.0
    for k in range(len(counts)):
        majority = larger(counts[k], majority)
    return ratio(weight - majority, weight)


@CRITERIA.add
class Misclassification(Criterion):
    """The fall in 1 - max p."""

    name = "misclassification"
    impurity = error_rate


@inlined
def twoing(split: Split, _: Impurity) -> Lanes:
    left, right, gap = split.sizes[0], split.sizes[1], 0.0
    per_left, per_right = ratio(1.0, left), ratio(1.0, right)
    for k in range(len(split.totals)):
        gap += abs(split.table[0, k] * per_left - split.table[1, k] * per_right)
    return left * right * (0.25 / split.weight**2) * gap * gap


@CRITERIA.add
class Twoing(Criterion):
    """The Gini gain of the best grouping of the classes into two."""

    name, binary_only = "twoing", True
    impurity, formula = gini, twoing


@inlined
def dkm_term(share: Lanes, others: Lanes, settings: Any) -> Lanes:
    return sqrt(larger(share * others, 0.0))


@inlined
def dkm(counts: Any, weight: Lanes, settings: Any) -> Lanes:
    return sum_of_terms(dkm_term, counts, weight, settings)


@CRITERIA.add
class DKM(Criterion):
    """The fall in Σ √(p (1 - p))."""

    name = "dkm"
    impurity, term = dkm, dkm_term


@inlined
def hellinger(split: Split, _: Impurity) -> Lanes:
    widest = as_lanes(0.0)
    for k in range(len(split.totals)):
        own, others, squared = split.totals[k], split.weight - split.totals[k], 0.0
        if own > 0.0 and others > 0.0:
            for b in range(len(split.sizes)):
                rest = larger(split.sizes[b] - split.table[b, k], 0.0)
                gap = sqrt(larger(split.table[b, k], 0.0) * (1 / own)) - sqrt(rest * (1 / others))
                squared += gap * gap
            widest = larger(squared, widest)
    return sqrt(widest)


@CRITERIA.add
class Hellinger(Criterion):
    """The largest distance between how one class and how the others spread over the branches."""

    name = "hellinger"
    impurity, formula = gini, hellinger


@inlined
def kolmogorov_smirnov(split: Split, _: Impurity) -> Lanes:
    most, least = as_lanes(0.0), as_lanes(1.0)
    for k in range(len(split.totals)):
        if split.totals[k] > 0.0:
            sent_left = split.table[0, k] * (1 / split.totals[k])
            most, least = larger(sent_left, most), smaller(sent_left, least)
    return most - least


@CRITERIA.add
class KolmogorovSmirnov(Criterion):
    """The widest gap between the shares of two classes that go left."""

    name, binary_only = "kolmogorov_smirnov", True
    impurity, formula = gini, kolmogorov_smirnov


# Closer to 1 than this, an order is 1: the formulas would divide rounding noise by almost zero.
_NEAR_ONE = 1e-5
_MAX_ORDER = 50


def _require_order(name: str, value: Any) -> None:
    require(is_number(value, 0, _MAX_ORDER) and value > 0, name, value, "above 0 and at most 50")


@inlined
def _power(weight: Lanes, settings: Any) -> Lanes:
    return power(weight, settings[0])


def _pooled_powers(order: float, impurity: Impurity) -> Pooling | None:
    """Near order 1 the sum of powers cancels too much, and at high orders it underflows."""
    return (
        Pooling(_power, impurity, least_classes=5)
        if abs(order - 1) > 0.05 and order <= 16
        else None
    )


@inlined
def tsallis_term(share: Lanes, others: Lanes, settings: Any) -> Lanes:
    q = settings[0]
    if abs(q - 1) < _NEAR_ONE:
        return LN_2 * entropy_term(share, others, settings)
    return (share - power(share, q)) * (1 / (q - 1))


@inlined
def tsallis(counts: Any, weight: Lanes, settings: Any) -> Lanes:
    return sum_of_terms(tsallis_term, counts, weight, settings)


@inlined
def _tsallis_from_powers(powers: Lanes, weight: Lanes, settings: Any) -> Lanes:
    return (1.0 - powers / _power(weight, settings)) * (1 / (settings[0] - 1))


@CRITERIA.add
@dataclass(repr=False, eq=False)
class Tsallis(Criterion):
    """The fall in (1 - Σ p^q) / (q - 1), which is entropy in nats at q = 1 and Gini at q = 2."""

    name = "tsallis"
    impurity, term = tsallis, tsallis_term
    q: float = 1.5

    def check(self) -> None:
        _require_order("q", self.q)

    def pooling(self) -> Pooling | None:
        return _pooled_powers(self.q, _tsallis_from_powers)


@inlined
def _power_term(share: Lanes, others: Lanes, settings: Any) -> Lanes:
    return power(share, settings[0])


@inlined
def renyi(counts: Any, weight: Lanes, settings: Any) -> Lanes:
    alpha = settings[0]
    if abs(alpha - 1) < _NEAR_ONE:
        return entropy(counts, weight, settings)
    return log2(sum_of_terms(_power_term, counts, weight, settings)) * (1 / (1 - alpha))


@inlined
def _renyi_from_powers(powers: Lanes, weight: Lanes, settings: Any) -> Lanes:
    return (log2(powers) - settings[0] * log2(weight)) * (1 / (1 - settings[0]))


@CRITERIA.add
@dataclass(repr=False, eq=False)
class Renyi(Criterion):
    """The fall in log2(Σ p^alpha) / (1 - alpha), which is entropy at alpha = 1."""

    name = "renyi"
    impurity = renyi
    alpha: float = 0.5

    def check(self) -> None:
        _require_order("alpha", self.alpha)

    def pooling(self) -> Pooling | None:
        return _pooled_powers(self.alpha, _renyi_from_powers)

    def is_convex(self, n_classes: int) -> bool:
        return self.alpha <= (2 if n_classes == 2 else 1)
