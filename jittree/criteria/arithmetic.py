"""Functions for formulas. Each works on floats in Python and on lanes in kernels.

Numba's logarithm and power take one number at a time, so these are series, good to a few units in
the last place.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from jittree._jit import inlined
from jittree._jit.lanes import (
    Lanes,
    floor,
    larger,
    nearest_exponent,
    power_of_two,
    smaller,
    where,
    without_exponent,
)

TINY = 1e-300
LN_2 = math.log(2)
_ROOT_2 = math.sqrt(2)


def _economised(series: list[float], low: float, high: float, n_terms: int) -> tuple[float, ...]:
    """The coefficients of a shorter polynomial that is as close to the series on an interval."""
    shorter = Polynomial(series).convert([low, high], Chebyshev).truncate(n_terms)
    return tuple(map(float, shorter.convert(kind=Polynomial).coef))


# Each series lacks its first term, which is added exactly.
_ATANH_TAIL = _economised([2 / n for n in range(3, 31, 2)], 0, (3 - 2 * _ROOT_2) ** 2, 7)
_EXP_TAIL = _economised([1 / math.factorial(n) for n in range(1, 20)], -LN_2 / 2, LN_2 / 2, 11)


@inlined
def ratio(numerator: Lanes, denominator: Lanes) -> Lanes:
    """The quotient, or zero where the denominator is not positive."""
    return where(denominator > TINY, numerator / larger(denominator, TINY), 0.0)


@inlined
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """For an odd number of coefficients. Its even and odd powers are summed side by side."""
    square, last = x * x, len(coefficients) - 1
    even, odd = coefficients[last] * square + coefficients[last - 2], coefficients[last - 1]
    for n in range(last - 4, -1, -2):
        even, odd = even * square + coefficients[n], odd * square + coefficients[n + 1]
    return odd * x + even


@inlined
def _log_near_one(excess: Lanes) -> Lanes:
    """ln(1 + excess) = 2 atanh(excess / (2 + excess)), for 1 + excess within a factor √2 of 1."""
    s = excess / (2.0 + excess)
    return s * (s * s) * _polynomial(_ATANH_TAIL, s * s) + (s + s)


@inlined
def log2(x: Lanes) -> Lanes:
    """Finite at zero, so that 0 * log2(0) is 0."""
    x = larger(x, TINY)
    whole = nearest_exponent(x)
    return whole + _log_near_one(without_exponent(x) - 1.0) * (1 / LN_2)


@inlined
def log1p(x: Lanes) -> Lanes:
    return where(abs(x) < 0.25, _log_near_one(x), log2(1.0 + x) * LN_2)


@inlined
def power(base: Lanes, order: float) -> Lanes:
    """`base ** order` for a base of zero or more and a positive order."""
    bits = smaller(larger(log2(base) * order, -1000.0), 1000.0)
    whole = floor(bits + 0.5)
    rest = (bits - whole) * LN_2
    value = power_of_two(whole) * (rest * _polynomial(_EXP_TAIL, rest) + 1.0)
    return where(base > 0.0, value, 0.0)


@inlined
def next_random(state: int) -> int:
    """A well-mixed 63-bit successor (the SplitMix64 finaliser)."""
    z = np.uint64(state) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]
