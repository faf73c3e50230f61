"""Threads. All parallel work goes through one `prange` kernel, whose threads draw tasks.

A task is a kernel `(bundle, index, slot)`. `slot` numbers the thread, to find its scratch memory.
Tasks write to separate places, so no result depends on the number of threads.

A launch ends at a barrier, which costs milliseconds if another program holds a core. So one launch
serves many stages of tasks, and a stage waits only for the threads that took part in it.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import numba
from numba import prange, types
from numba.core.types.function_type import CompileResultWAP

from jittree._jit.bundle import Bundle
from jittree._jit.compiler import compile_cached, inlined, kernel, stamped
from jittree._jit.memory import add_atomically, address_of, call, read_atomically
from jittree._jit.span import IntTable

# The counters in `Team.signals`. One for the tasks begun from each thread's share follows them.
_ARRIVED, _STAGE, _INSIDE, _TAKEN = range(4)
_DISMISSED = -(1 << 62)
_PATIENCE = 1 << 18  # looks at a counter before a waiting thread offers its core to others


class Team(Bundle):
    size: int
    min_values: int  # the least work worth sharing
    first_slot: int  # the slot of the leading thread
    launcher: int  # the address of the parallel kernel
    give_way: int  # the address of the system call that yields the core
    signals: IntTable  # [counter, 0], a cache line apart. The stage is odd while it is open
    job: int  # what the leader runs; 0 between launches
    job_bundle: int
    # The open stage.
    task: int
    bundle: int
    n_tasks: int


ALONE = Team(size=1)  # never written to, so any thread may use it


@inlined
def share_of(total: int, index: int, n_shares: int) -> tuple[int, int]:
    """The start and stop of one of `n_shares` near-equal parts of `range(total)`."""
    if n_shares == 1:
        return 0, total
    return total * index // n_shares, total * (index + 1) // n_shares


@kernel
def _draw_tasks(team: Team, slot: int) -> None:
    """Start on the same share of tasks each time, whose data this core has in cache. Then help."""
    for step in range(team.size):
        owner = (slot + step) % team.size
        start, stop = share_of(team.n_tasks, owner, team.size)
        index = start + add_atomically(team.signals[_TAKEN + owner], 1)
        while index < stop:
            call(team.task, team.bundle, index, slot)
            index = start + add_atomically(team.signals[_TAKEN + owner], 1)


@inlined
def _await_change(team: Team, signal: int, seen: int) -> int:
    n_looks, value = 0, read_atomically(team.signals[signal])
    while value == seen:
        n_looks, value = n_looks + 1, read_atomically(team.signals[signal])
        if n_looks > _PATIENCE:
            call(team.give_way)
    return value


@kernel
def _run_stage(team: Team) -> None:
    for slot in range(team.size):
        team.signals[_TAKEN + slot, 0] = 0
    add_atomically(team.signals[_STAGE], 1)
    _draw_tasks(team, 0)
    add_atomically(team.signals[_STAGE], 1)
    n_inside = read_atomically(team.signals[_INSIDE])
    while n_inside:
        n_inside = _await_change(team, _INSIDE, n_inside)


@kernel
def _take_part(team: Team) -> None:
    """The first thread to arrive leads. The others join each stage that they find open."""
    slot, stage = add_atomically(team.signals[_ARRIVED], 1), 0
    if slot == 0:
        call(team.job, team.job_bundle)
        add_atomically(team.signals[_STAGE], _DISMISSED)
        return
    while _await_change(team, _STAGE, stage) >= 0:
        # Enter first and look second, so that no stage can be replaced while it is being read.
        add_atomically(team.signals[_INSIDE], 1)
        stage = max(read_atomically(team.signals[_STAGE]), 0)
        if stage & 1:
            _draw_tasks(team, slot)
        add_atomically(team.signals[_INSIDE], -1)


def _launch(team: int, member: int, size: int) -> None:
    for _ in prange(size):
        call(member, team)


@kernel
def lead(team: Team, job: int, bundle: int) -> None:
    """Run a kernel on a bundle, with the team standing by for all that it spreads."""
    if team.size == 1 or team.job:
        call(job, bundle)
    else:
        team.job, team.job_bundle = job, bundle
        team.signals[_ARRIVED, 0] = team.signals[_STAGE, 0] = team.signals[_INSIDE, 0] = 0
        call(team.launcher, team, address_of(_take_part), team.size)
        team.job = 0


@kernel
def spread(team: Team, task: int, bundle: int, n_tasks: int) -> None:
    """Run tasks 0 to n_tasks - 1, and return when all are done."""
    if team.size == 1 or n_tasks == 1:
        for index in range(n_tasks):
            call(task, bundle, index, team.first_slot)
    else:
        team.task, team.bundle, team.n_tasks = task, bundle, n_tasks
        lead(team, address_of(_run_stage), address_of(team))


@cache
def _give_way() -> int | None:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value


@cache
def _launcher() -> Any:
    signature = types.void(types.int64, types.int64, types.int64)
    compiled = compile_cached(partial(numba.njit, parallel=True), stamped(_launch), signature)
    return CompileResultWAP(compiled.overloads[signature.args])


# Numba's workqueue layer aborts if two threads launch at once, and its OpenMP layer kills a forked
# child that launches. Whoever cannot take this lock works alone.
_pool = threading.Lock()


def _withhold_pool_from_child() -> None:
    with suppress(ValueError):  # raised if the parent never started its threads
        numba.threading_layer()
        _pool.acquire(blocking=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_withhold_pool_from_child)

# Below this many values, waking the threads costs more than they save.
PARALLEL_VALUES = 20_000


def count_threads(n_jobs: int | None) -> int:
    """The threads that `n_jobs` stands for, counted as joblib counts."""
    available, wanted = numba.config.NUMBA_NUM_THREADS, n_jobs or 1
    return max(min(wanted if wanted > 0 else available + 1 + wanted, available), 1)


def make_team(size: int, launcher: int) -> Team:
    return Team(
        size=size,
        min_values=PARALLEL_VALUES,
        launcher=launcher,
        give_way=_give_way(),
        signals=(_TAKEN + size, 8),
    )


@contextmanager
def team_of(n_jobs: int | None, n_values: int) -> Iterator[Team]:
    """Up to `n_jobs` threads, for work on `n_values` values."""
    size = count_threads(n_jobs)
    if size == 1 or n_values < PARALLEL_VALUES or not _pool.acquire(blocking=False):
        yield ALONE
        return
    try:
        before = numba.get_num_threads()
        numba.set_num_threads(size)
        try:
            yield make_team(size, _launcher().address)
        finally:
            numba.set_num_threads(before)
    finally:
        _pool.release()
