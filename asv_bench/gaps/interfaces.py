"""What users do around a fit: predict, export, save, read files and run commands.

Commands run in this process, so their times leave out the imports.
"""

import io
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

import jittree
from jittree import cli

from .fits import DEPTH, Row, fitting
from .tables import Case

_FOLDER = TemporaryDirectory()
MODEL, CSV, PARQUET, OUT = (Path(_FOLDER.name, name) for name in ("m", "t.csv", "t.parquet", "out"))

WITH_MODEL: dict[str, Callable[[Any, Case], Any]] = {
    "predict": lambda model, case: model.predict(case.X),
    "predict_proba": lambda model, case: model.predict_proba(case.X),
    "decision_path": lambda model, case: model.decision_path(case.X),
    "explain": lambda model, case: jittree.explain(model, case.X[:1]),
    "score_splits": lambda model, case: jittree.score_splits(case.X, case.classes),
    "export_text rounded": lambda model, case: jittree.export_text(model, X=case.X),
    **{
        f"export_{name}": lambda model, _, name=name: getattr(jittree, f"export_{name}")(model)
        for name in ("text", "rules", "dict", "graphviz", "sql", "nodes")
    },
    "save": lambda model, _: jittree.save(model, MODEL),
    "load": lambda *_: jittree.load(MODEL),
}


def _command(*words: Any) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as messages:
        if cli.main([str(word) for word in words]):
            raise RuntimeError(messages.getvalue())


WITH_FILES: dict[str, Callable[[], Any]] = {
    "pyarrow.csv, for comparison": lambda: csv.read_csv(CSV).to_pandas(),
    "read_table csv": partial(jittree.read_table, CSV),
    "read_table parquet": partial(jittree.read_table, PARQUET),
    "jittree fit": partial(_command, "fit", CSV, "--max-depth", DEPTH, "--task=classification"),
    "jittree predict": partial(_command, "predict", MODEL, CSV, "-o", OUT.with_suffix(".csv")),
    "jittree splits": partial(_command, "splits", CSV, "--task=classification"),
    "jittree show": partial(_command, "show", MODEL),
    "jittree show png": partial(_command, "show", MODEL, "-o", OUT.with_suffix(".png")),
}


def _saved_model(case: Case) -> jittree.TreeClassifier:
    model = fitting(jittree.TreeClassifier(), case)()
    jittree.save(model, MODEL)
    return model


def _with_model(action: Callable[[Any, Case], Any], case: Case) -> Callable[[], Any]:
    return partial(action, _saved_model(case), case)


def _with_files(action: Callable[[], Any], case: Case) -> Callable[[], Any]:
    X = pd.DataFrame(case.X).add_prefix("x")
    _saved_model(case._replace(X=X))
    frame = pd.concat([X, pd.Series(case.classes, name="y")], axis=1)
    frame.to_parquet(PARQUET)
    csv.write_csv(pa.Table.from_pandas(frame), CSV)
    return action


ROWS = [
    *(Row(f"use {name}", partial(_with_model, action)) for name, action in WITH_MODEL.items()),
    *(Row(f"file {name}", partial(_with_files, action)) for name, action in WITH_FILES.items()),
]
