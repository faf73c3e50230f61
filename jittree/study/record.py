"""A study as plain values, which JSON can hold, and the `Results` that they stand for."""

import platform
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from jittree.data.datasets import Dataset, tasks_of
from jittree.study.digests import digest, source_digest
from jittree.study.folds import Protocol
from jittree.study.methods import Family
from jittree.study.metrics import COSTS, METRICS
from jittree.study.results import Results
from jittree.study.units import Row

FORMAT_VERSION = 1
_LIBRARIES = ("jittree", "numba", "numpy", "pandas", "scipy", "sklearn")


def describe_study(
    datasets: Sequence[Dataset], protocol: Protocol, families: Mapping[str, list[Family]], seed: int
) -> dict[str, Any]:
    tasks = tasks_of(datasets)
    factors = [factor for task in tasks for factor in families[task][0][0].levels]
    cell = ["dataset", "task", "repeat", "fold", "method", *factors, "train_rows", "test_rows"]
    scores = [metric for task in tasks for metric in METRICS[task]]
    versions = {name: import_module(name).__version__ for name in _LIBRARIES}
    settings = {
        "format_version": FORMAT_VERSION,
        "protocol": str(protocol),
        "random_state": int(seed),
        "methods": {
            task: {m.name: m.description() for family in families[task] for m in family}
            for task in tasks
        },
        "versions": {"python": platform.python_version(), **versions},
        "source_hash": source_digest(),
        "data_hashes": {each.name: digest(each.task, each.X, each.y) for each in datasets},
    }
    return {
        "settings": settings,
        "columns": list(dict.fromkeys([*cell, *scores, *COSTS, "fingerprint", "failure"])),
        "datasets": [_facts(dataset) for dataset in datasets],
    }


def as_results(description: Mapping[str, Any], rows: list[Row]) -> Results:
    table = pd.DataFrame(rows, columns=description["columns"])
    return Results(
        table.astype({"fingerprint": "string", "failure": "string"}),
        pd.DataFrame(description["datasets"]).set_index("dataset"),
        description["settings"]["protocol"],
        settings=description["settings"],
    )


def _facts(dataset: Dataset) -> Row:
    return {
        "dataset": dataset.name,
        "task": dataset.task,
        "target": dataset.target,
        "rows": dataset.n_rows,
        "unlabelled_rows": dataset.n_unlabelled,
        "features": dataset.X.shape[1],
        "classes": len(dataset.class_numbers) or np.nan,
        "target_sd": dataset.outcomes.std() if dataset.task == "regression" else np.nan,
    }
