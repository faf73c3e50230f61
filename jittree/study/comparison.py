"""`compare`: from datasets and factors to results."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from jittree.data.datasets import load_datasets, tasks_of
from jittree.study.folds import choose_protocol
from jittree.study.methods import plan_methods
from jittree.study.record import as_results, describe_study
from jittree.study.results import Results
from jittree.study.runner import run_units
from jittree.study.store import Store, cell_keys, open_store
from jittree.study.units import Row, Unit, plan_units


def compare(
    datasets: Any = None,
    *,
    target: str | None = None,
    task: str | None = None,
    ignore: Any = (),
    estimator: Any = None,
    baselines: Any = (),
    cv: Any = 10,
    repeats: int = 1,
    random_state: int = 0,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    output: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **factors: Any,
) -> Results:
    """Run every combination of the factors on the same folds of every dataset.

    Parameters
    ----------
    datasets : path, DataFrame, (X, y), Dataset, or a list or dict of them
        A path is a file or a folder of files. The default is the tables that scikit-learn ships.
    target : str
        The column of each file or DataFrame to predict. The default is the last.
    task : "classification" or "regression"
        The default is to infer it from each target.
    ignore : str or list
        Columns to leave out of the tables that have them, such as row identifiers.
    estimator : estimator
        What the factors are set on. The default is `TreeClassifier` or `TreeRegressor`, for which
        `criterion` and `pruning` have default levels.
    baselines : list or dict of estimators
        Further methods, which the factors do not touch.
    cv : int, float, splitter or list of splits
        A number of stratified folds, a share of the rows to hold out, or the splits to use.
    repeats : int
        How many times to draw the folds or the hold-out.
    random_state : int
        Seeds the folds, the default trees, and any estimator that has no seed.
    n_jobs : int
        The number of cores; -1 is all of them. The results do not depend on it.
    scheduler : str
        The address of a Dask scheduler, whose workers then do the fits. The rows are the same.
    output : path
        A folder to save the rows in as they finish. Rows that it already holds for the same data,
        folds and methods are not computed again. `jittree.study.load_results` reads it.
    progress : bool
        Whether to show a progress bar on a terminal.
    **factors
        Estimator parameters, each with a list of levels or one fixed value.

    Returns
    -------
    Results
        Printing it gives the ranking; `rows` has a row per dataset, fold and method.
    """
    protocol = choose_protocol(cv, repeats, random_state)
    loaded = load_datasets(datasets, target=target, task=task, ignore=ignore)
    tasks = tasks_of(loaded)
    families = plan_methods(tasks, estimator, factors, baselines, random_state)
    units = plan_units(loaded, protocol, families)
    if not units:
        raise ValueError("cv gave no splits")
    description = describe_study(loaded, protocol, families, random_state)
    run = partial(run_units, n_jobs=n_jobs, scheduler=scheduler, progress=progress)
    if output is None:
        rows = _run_in_memory(units, run)
    else:
        with open_store(output) as store:
            rows = _run_into(store, description, units, run)
    if all("failure" in row for row in rows):
        raise ValueError(f"every fit failed, the first with {rows[0]['failure']}")
    return as_results(description, rows)


def _run_in_memory(units: list[Unit], run: Callable[..., None]) -> list[Row]:
    outcomes: dict[int, list[Row]] = {}
    run(units, outcomes.__setitem__)
    return [
        labels | outcome
        for position, unit in enumerate(units)
        for labels, outcome in zip(unit.labels(), outcomes[position], strict=True)
    ]


def _run_into(
    store: Store, description: dict[str, Any], units: list[Unit], run: Callable[..., None]
) -> list[Row]:
    """Run only the cells that the store lacks."""
    finished = store.finished()
    plan: list[tuple[str, Row]] = []
    pending, pending_keys = [], []
    for unit, keys in zip(units, cell_keys(units, description["settings"]), strict=True):
        plan += zip(keys, unit.labels(), strict=True)
        if lacking := [i for i, key in enumerate(keys) if key not in finished]:
            pending.append(unit._replace(family=[unit.family[i] for i in lacking]))
            pending_keys.append([keys[i] for i in lacking])
    store.start(description, plan)

    def keep(position: int, outcomes: list[Row]) -> None:
        store.save(zip(pending_keys[position], outcomes, strict=True))

    run(pending, keep, n_resumed=sum(key in finished for key, _ in plan))
    return store.rows(plan)
