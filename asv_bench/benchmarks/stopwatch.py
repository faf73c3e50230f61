"""Timing for the figures that asv's own timer cannot give."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

Result = TypeVar("Result")

BUDGET_SECONDS = 6.0
MAX_REPEATS = 200


def fastest_run(
    action: Callable[[], Result], budget: float = BUDGET_SECONDS
) -> tuple[float, Result]:
    """The best time in seconds and the last result. A slow action spends the budget in one run."""
    durations: list[float] = []
    while sum(durations) < budget and len(durations) < MAX_REPEATS:
        start = perf_counter()
        result = action()
        durations.append(perf_counter() - start)
    return min(durations), result


def seconds_of(action: Callable[[], Any]) -> float:
    return fastest_run(action, budget=1e-9)[0]


def warm_seconds(action: Callable[[], Any]) -> float:
    """The best time, after an untimed call that may compile."""
    action()
    return fastest_run(action)[0]
