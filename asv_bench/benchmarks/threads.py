"""What threads gain: two over one, on a busy machine, and as projected for many cores."""

import ctypes
import os
import subprocess
import sys
from contextlib import ExitStack, nullcontext
from functools import partial
from statistics import median
from unittest.mock import patch

import jittree
from jittree._jit.team import make_team

from . import tables
from .stopwatch import fastest_run, seconds_of
from .workloads import LARGE, N_THREADS, warmed_up

MANY_CORES = 16
_Launcher, _Job = (ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * n) for n in (3, 1))


class Threads:
    params = (LARGE,)
    param_names = ("workload",)
    # The inverse of the speed-up, because asv reads a rise as a regression.
    unit = "of the time on one thread"

    def setup(self, name: str) -> None:
        self.one_thread, self.table = warmed_up(name, n_jobs=1)
        self.two_threads, _ = warmed_up(name, n_jobs=2)

    def track_time_on_two_threads(self, name: str) -> float:
        serial_seconds, _ = fastest_run(lambda: self.one_thread.fit(*self.table))
        parallel_seconds, _ = fastest_run(lambda: self.two_threads.fit(*self.table))
        return parallel_seconds / serial_seconds


def stage_times(name: str) -> tuple[float, list[tuple[int, float]]]:
    """A fit divided up for many cores but run on one: its time, and each stage's tasks and time."""
    model, table = warmed_up(name, n_jobs=1)
    stages: list[tuple[int, float]] = []

    @_Launcher
    def launch_alone(address: int, member: int, size: int) -> None:
        stages.append((team.n_tasks, seconds_of(partial(_Job(member), address))))

    team = make_team(MANY_CORES, ctypes.cast(launch_alone, ctypes.c_void_p).value)
    with (
        patch("jittree.estimators.base.team_of", lambda *_: nullcontext(team)),
        # With no team standing by, each stage makes a launch of its own.
        patch("jittree.grow.grower.lead", lambda _, job, work: _Job(job)(work.address)),
    ):
        return seconds_of(lambda: model.fit(*table)), stages


class SerialShare:
    params = (LARGE,)
    param_names = ("workload",)
    unit = "of the fit"

    def track_serial_share(self, name: str) -> float:
        runs = (stage_times(name) for _ in range(5))
        return median(1 - sum(time for _, time in stages) / total for total, stages in runs)


class BusyMachine:
    """Other programs spin on every core."""

    params = (["small-10k-full", "1m-binary-depth12"],)
    param_names = ("workload",)
    unit = "of the time on one thread"

    def track_median_time_on_two_threads(self, name: str) -> float:
        fits = [partial(model.fit, *table) for model, table in map(warmed_up, [name] * 2, (1, 2))]
        with ExitStack() as stack:
            for _ in range(os.cpu_count() or 1):
                rival = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: 0"]))
                stack.callback(rival.kill)
            one, two = (median(seconds_of(fit) for _ in range(15)) for fit in fits)
        return two / one


class FoldThreads:
    """Cross-validation of the pruning strength, where the folds share the cores."""

    params = ([150, 1_000, 10_000],)
    param_names = ("rows",)
    unit = "of the time on one thread"

    def track_time_on_two_threads(self, n_rows: int) -> float:
        table = tables.noisy_classification(n_rows)
        models = (jittree.CARTClassifier(n_jobs=n).fit(*table) for n in (1, N_THREADS))
        one, two = (fastest_run(partial(model.fit, *table), budget=2)[0] for model in models)
        return two / one
