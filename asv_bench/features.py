"""Measure what criteria, pruners, sizes, threads, start-up, studies and interfaces cost."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from .benchmarks import criteria, interfaces, memory, pruners, sizes, startup, studies, threads
from .benchmarks.stopwatch import seconds_of, warm_seconds
from .benchmarks.tables import Unavailable
from .commands import choose_rows, print_header, print_line, verdict


class Row(NamedTuple):
    name: str
    measure: Callable[[], float]
    unit: str
    target: float | None  # The most that the figure should be.


def _rows(
    group: str, suite: type, target: float | None = None, own: dict[str, float] | None = None
) -> Iterator[Row]:
    """A row for each case of an asv class. `own` has targets by the case's first parameter."""
    keys = getattr(suite, "param_names", ())
    for case in product(*getattr(suite, "params", ())):
        settings = (f"{key}={value}" for key, value in zip(keys, case, strict=True))
        name = " ".join([group, *settings])
        yield Row(
            name,
            partial(_track, suite, case),
            suite.unit,
            own.get(case[0], target) if own else target,
        )


def _track(suite: type, case: tuple[Any, ...]) -> float:
    benchmark = suite()
    if hasattr(benchmark, "setup"):
        benchmark.setup(*case)
    (method,) = (name for name in vars(suite) if name.startswith("track_"))
    return getattr(benchmark, method)(*case)


def _cold_seconds(code: str) -> float:
    return seconds_of(partial(startup.run, code, startup.USE_EMPTY_CACHE))


_ONE_MILLION_ROWS = [name for name in memory.Memory.params[0] if name.startswith("1m")]

ROWS = [
    *_rows("criteria", criteria.ClassificationCriteria, 4),
    *_rows("criteria", criteria.RegressionCriteria, 4, {"absolute_error": 10}),
    *_rows("user", criteria.UserCriteria, 2),
    *_rows("pruners", pruners.Pruners, 0.2, {"error_based": 1}),
    *_rows("fractional", memory.FractionalMemory),
    *_rows("memory", memory.Memory, own=dict.fromkeys(_ONE_MILLION_ROWS, 2)),
    *_rows("threads", threads.Threads, 1 / 1.7),
    *_rows("serial share", threads.SerialShare, 0.03),
    *_rows("busy machine", threads.BusyMachine),
    *_rows("folds", threads.FoldThreads),
    *_rows("size time", sizes.SizeTime),
    *_rows("size memory", sizes.SizeMemory),
    *_rows("pruning path", sizes.PruningPath),
    Row("startup cold", partial(_cold_seconds, startup.FIT_IRIS), "s", 25),
    Row("startup cold, large table", partial(_cold_seconds, startup.FIT_LARGE_TABLE), "s", 25),
    Row("startup every criterion", partial(_cold_seconds, startup.FIT_EVERY_CRITERION), "s", 90),
    Row("startup warm", partial(warm_seconds, partial(startup.run, startup.FIT_IRIS)), "s", 2.5),
    Row("studies default", studies.default_seconds, "s", 20),
    Row("studies against GridSearchCV", studies.share_of_grid_search, "of its time", 1 / 20),
    Row("studies bookkeeping", studies.bookkeeping_share, "of the trees' time", 1),
    Row("studies grid", studies.grid_seconds, "s", 600),
    *_rows("interfaces fit command", interfaces.FitCommand, 1.5),
    *_rows("interfaces help", interfaces.Help, 0.3),
    *_rows("interfaces one row", interfaces.OneRow, 30),
    *_rows("interfaces growth", interfaces.Growth, 2),
]


def _cells(row: Row) -> list[str]:
    try:
        figure = row.measure()
    except Unavailable as reason:
        return [f"skipped: {reason}"]
    outcome = "" if row.target is None else verdict(row.target, figure <= row.target)
    return [f"{figure:.3g}", row.unit, outcome]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m asv_bench.features", description=__doc__)
    rows, _ = choose_rows(parser, ROWS)
    print_header(["Benchmark", "Figure", "Unit", "At most"])
    for row in rows:
        print_line([row.name, *_cells(row)])


if __name__ == "__main__":
    main()
