"""Rewrites a user's criterion as a formula on lanes, by running it on symbols.

NumPy expressions allocate on every call when Numba compiles them, and logarithms go one at a time.
For a table of known shape, running the function records its arithmetic instead. A comparison forks
the run, and the outcomes are joined by `where`. Functions that do more than arithmetic, or that
fork too often, are left to Numba.
"""

import math
import operator
from collections.abc import Callable
from functools import partialmethod
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from jittree._jit import lanes
from jittree.criteria import arithmetic

_MAX_RUNS, _MAX_STEPS = 300, 400
# Outside their domains these give NaN, which sends the candidate to the function itself.
_FUNCTIONS = {
    "log2": "where({0} > TINY, log2({0}), nan)",
    "log": "where({0} > TINY, log2({0}) * LN_2, nan)",
    "log10": f"where({{0}} > TINY, log2({{0}}) * {math.log10(2)}, nan)",
    "exp": "where(abs({0}) < 600.0, power(e, {0}), nan)",
    "sqrt": "sqrt({0})",
    "fabs": "abs({0})",
}
_POWER = "where(({0} >= 0.0) & ({1} > 0.0), power({0}, {1}), nan)"


class _Untraceable(BaseException):
    """Not an Exception, so that the user's own handlers let it through."""


class _Trace:
    """Straight-line code. Each distinct expression is assigned once."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.outcomes: dict[str, bool] = {}  # of the comparisons in the current run
        self.n_runs = 0

    def step(self, template: str, *operands: Any) -> "_Symbol":
        expression = template.format(*map(self.name_of, operands))
        if len(self.names) > _MAX_STEPS:
            raise _Untraceable
        return _Symbol(self, self.names.setdefault(expression, f"v{len(self.names)}"))

    def name_of(self, operand: Any) -> str:
        if isinstance(operand, _Symbol):
            return operand.name
        return self.step(f"as_lanes({float(operand)!r})").name

    def explore(self, run: Callable[[], Any], assumed: dict[str, bool]) -> "_Symbol":
        """The result of every run that agrees with the assumed outcomes."""
        self.outcomes, self.n_runs = dict(assumed), self.n_runs + 1
        if self.n_runs > _MAX_RUNS:
            raise _Untraceable
        try:
            with np.errstate(all="ignore"):  # some paths are ones that no real table takes
                result = run()
        except (ArithmeticError, AssertionError, ValueError):
            result = math.nan
        result = self.step("{0}", result) if not isinstance(result, _Symbol) else result
        taken = list(self.outcomes.items())
        for depth in range(len(taken) - 1, len(assumed) - 1, -1):
            test = taken[depth][0]
            other = self.explore(run, dict(taken[:depth]) | {test: False})
            if other.name != result.name:
                result = self.step(f"where({test}, {{0}}, {{1}})", result, other)
        return result


class _Symbol:
    def __init__(self, trace: _Trace, name: str) -> None:
        self.trace, self.name = trace, name

    def _apply(self, template: str, *others: Any) -> Any:
        if any(isinstance(other, np.ndarray) for other in others):
            return NotImplemented
        return self.trace.step(template, self, *others)

    def _compare(self, template: str, other: Any) -> Any:
        test = self._apply(template, other)
        return test if test is NotImplemented else self.trace.outcomes.setdefault(test.name, True)

    def __pow__(self, order: Any) -> Any:
        if isinstance(order, int | float) and order in (1, 2, 3, 4):
            return self._apply(" * ".join(["{0}"] * int(order)))
        return self._apply(_POWER, order)

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        raise _Untraceable

    def __ne__(self, other: Any) -> Any:
        is_equal = self == other
        return is_equal if is_equal is NotImplemented else not is_equal


def _define_operators() -> None:
    def define(name: str, method: Any, template: str) -> None:
        setattr(_Symbol, name, partialmethod(method, template))

    for name, sign in {"add": "+", "sub": "-", "mul": "*", "truediv": "/"}.items():
        define(f"__{name}__", _Symbol._apply, f"{{0}} {sign} {{1}}")
        define(f"__r{name}__", _Symbol._apply, f"{{1}} {sign} {{0}}")
    for name, sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
        define(f"__{name}__", _Symbol._compare, f"{{0}} {sign} {{1}}")
    define("__eq__", _Symbol._compare, "({0} <= {1}) & ({0} >= {1})")
    # NumPy applies a function to an array of objects by calling the method of that name.
    for name, template in {**_FUNCTIONS, "__neg__": "-{0}", "__abs__": "abs({0})"}.items():
        define(name, _Symbol._apply, template)


_define_operators()


def _as_float(value: Any) -> Any:
    return value if isinstance(value, _Symbol) else float(value)


def _on_symbols(value: Any, depth: int = 0) -> Any:
    """A function, or something that one refers to, made to accept symbols."""
    value = getattr(value, "py_func", value)
    if value is math:
        return SimpleNamespace(**{name: _on_symbols(item) for name, item in vars(math).items()})
    name = getattr(value, "__name__", None)
    if name in (*_FUNCTIONS, "pow") and value is getattr(math, name):
        return operator.pow if name == "pow" else getattr(np, name)
    if not isinstance(value, FunctionType) or depth > 8:
        return value
    used = {n: value.__globals__[n] for n in value.__code__.co_names if n in value.__globals__}
    names = {"float": _as_float} | value.__globals__
    names |= {n: _on_symbols(item, depth + 1) for n, item in used.items()}
    return FunctionType(
        value.__code__, names, value.__name__, value.__defaults__, value.__closure__
    )


def trace(function: Callable[..., Any], shape: tuple[int, ...], n_params: int) -> Any:
    """`formula(table, unit, settings)` for tables of one shape, or None if there is none."""
    recorded = _Trace()

    def run() -> Any:
        table = np.empty(shape, object)
        for index in np.ndindex(shape):
            table[index] = recorded.step(f"table[{', '.join(map(str, index))}] * unit")
        params = [recorded.step(f"as_lanes(settings[{i}])") for i in range(n_params)]
        return symbolic(table, *params)

    try:
        symbolic = _on_symbols(function)
        result = recorded.explore(run, {})
    except (Exception, _Untraceable):
        return None
    lines = [f"{name} = {expression}" for expression, name in recorded.names.items()]
    source = "\n    ".join(["def formula(table, unit, settings):", *lines, f"return {result.name}"])
    names = {**vars(lanes), **vars(arithmetic), "nan": math.nan, "inf": math.inf, "e": math.e}
    exec(source, names)  # only the templates above and numbers go into the source
    return names["formula"]
