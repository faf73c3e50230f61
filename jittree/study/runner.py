"""Run a study's units in parallel, and hand each one's outcomes over as it finishes."""

import os
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from threading import Thread

import joblib
from tqdm import tqdm

from jittree.study.cluster import run_on_cluster
from jittree.study.units import Row, Unit, rehearse, run_unit


def run_units(
    units: Sequence[Unit],
    keep: Callable[[int, list[Row]], None],
    *,
    n_jobs: int | None,
    scheduler: str | None,
    progress: bool,
    n_resumed: int = 0,
) -> None:
    """Call `keep` with each unit's position and outcomes, in the order that they finish."""
    cores = joblib.effective_n_jobs(n_jobs)
    if not units:
        return
    # Compile here, once, so that the workers find the kernels in the cache.
    for unit in units:
        if unit.fold.repeat == unit.fold.number == 0:
            rehearse(*unit)
    finished = run_on_cluster(units, scheduler) if scheduler else _run_locally(units, cores)
    total = n_resumed + sum(len(unit.family) for unit in units)
    hidden = None if progress else True  # to tqdm, None means "show only on a terminal"
    bar = tqdm(total=total, initial=n_resumed, unit="fit", leave=False, disable=hidden)
    with bar, closing(finished):
        for position, outcomes in finished:
            keep(position, outcomes)
            bar.update(len(outcomes))


def _run_locally(units: Sequence[Unit], cores: int) -> Generator[tuple[int, list[Row]], None, None]:
    workers = min(cores, len(units))
    if workers == 1:
        yield from enumerate(run_unit(*unit, cores) for unit in units)
        return
    # joblib writes each large array once for the workers to map, and removes it even if this
    # process is killed. In a batch, a finished unit would wait unsaved for the others.
    parallel = joblib.Parallel(
        workers,
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,
        mmap_mode="c",
        initializer=_exit_with,
        initargs=(os.getpid(),),
    )
    yield from parallel(
        joblib.delayed(_run_numbered)(position, unit, cores // workers)
        for position, unit in enumerate(units)
    )


def _run_numbered(position: int, unit: Unit, threads: int) -> tuple[int, list[Row]]:
    return position, run_unit(*unit, threads)


def _exit_with(parent: int) -> None:
    """A killed study's workers would stay for minutes, and keep joblib from removing its files."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
