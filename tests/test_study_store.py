import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

import jittree
from jittree.pruning.base import PRUNERS
from jittree.study import load_results
from jittree.study.config import Builder
from jittree.study.digests import digest

IRIS = load_iris(return_X_y=True)
WIDE_IRIS = IRIS[0].repeat(250, axis=1), IRIS[1]
VERSION_1 = Path(__file__).parent / "fixtures" / "store_v1"
OWN_CODE = """
from dataclasses import dataclass
from jittree.criteria import impurity
from jittree.pruning import Pruner

POWER = 2

@impurity
def spread(counts):
    return 1 - ((counts / counts.sum()) ** POWER).sum()

def limit():
    return 1

@dataclass
class Shallow(Pruner):
    extra: int = 0

    def prune(self, tree, data):
        return tree.cut(tree.depth >= limit() + self.extra)
"""
STALLING_STUDY = """
import os, sys, time
import jittree
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

class Stalls(DecisionTreeClassifier):
    def fit(self, X, y):
        while self.max_depth == 1 and os.path.exists("stall"):
            time.sleep(0.05)
        return super().fit(X, y)

X, y = load_iris(return_X_y=True)
wide = X.repeat(250, axis=1)  # over a megabyte, so that workers get it through a file
jobs = int(sys.argv[1])
jittree.compare((wide, y), estimator=Stalls(), max_depth=[2, 1], cv=4, n_jobs=jobs, output="out")
"""


def compare(datasets=IRIS, **options):
    defaults = {"estimator": DecisionTreeClassifier(), "max_depth": [2, 1], "cv": 4, "n_jobs": 1}
    return jittree.compare(datasets, **defaults | options)


def untimed(results):
    return results.rows.drop(columns="fit_seconds")


def test_saved_results_equal_those_in_memory(tmp_path):
    plain, saved = compare(), compare(output=tmp_path)
    loaded = load_results(tmp_path)
    pd.testing.assert_frame_equal(untimed(plain), untimed(saved), check_exact=True)
    pd.testing.assert_frame_equal(loaded.rows, saved.rows, check_exact=True)
    pd.testing.assert_frame_equal(loaded.datasets, plain.datasets)
    assert loaded.settings == plain.settings
    assert loaded.settings["versions"]["jittree"] == jittree.__version__


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_stopped_study_leaves_nothing_behind_and_resumes(tmp_path, monkeypatch, name, jobs):
    (tmp_path / "stall").touch()
    (temporary := tmp_path / "temporary").mkdir()
    for variable in ("TMPDIR", "JOBLIB_TEMP_FOLDER"):
        monkeypatch.setenv(variable, str(temporary))
    command, out = [sys.executable, "-c", STALLING_STUDY, jobs], tmp_path / "out"
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE)
    try:
        kept = []
        while len(kept) == 0 and process.poll() is None:
            time.sleep(0.05)
            with suppress(FileNotFoundError, ValueError):
                kept = load_results(out).rows.dropna(subset="error")
        assert any(temporary.iterdir()) == (jobs == "2")
        process.send_signal(getattr(signal, name))
        process.communicate(timeout=120)  # the pipe closes once the workers have gone too
    finally:
        process.kill()
        (tmp_path / "stall").unlink()
    assert list(temporary.iterdir()) == []
    assert load_results(out).failures.failure.str.startswith("unfinished").any()
    subprocess.run(command, cwd=tmp_path, check=True)
    resumed = load_results(out)
    assert list(resumed.rows.fit_seconds[kept.index]) == list(kept.fit_seconds)
    pd.testing.assert_frame_equal(untimed(resumed), untimed(compare(WIDE_IRIS)))


@pytest.mark.parametrize(
    "change",
    [
        {"datasets": (IRIS[0][::-1] ** 2, IRIS[1])},
        {"random_state": 1},
        {"cv": 3},
        {"estimator": DecisionTreeClassifier(min_samples_leaf=60)},
    ],
)
def test_a_changed_study_is_computed_afresh_and_keeps_the_old(tmp_path, change):
    first, second = compare(output=tmp_path), compare(output=tmp_path, **change)
    pd.testing.assert_frame_equal(untimed(second), untimed(compare(**change)))
    pd.testing.assert_frame_equal(load_results(tmp_path).rows, second.rows)
    pd.testing.assert_frame_equal(load_results(tmp_path, study=1).rows, first.rows)


def test_an_edit_to_jittree_is_computed_afresh_and_keeps_the_old(tmp_path):
    clone = tmp_path / "jittree"
    shutil.copytree(
        Path(jittree.__file__).parent, clone, ignore=shutil.ignore_patterns("__pycache__")
    )
    script = f"""
import jittree
from sklearn.dummy import DummyClassifier
def run():
    jittree.compare("iris", estimator=DummyClassifier(), cv=2, n_jobs=1, output="out")
def edit(file):
    with open(file, "a") as source:
        source.write("EDITED = True\\n")
assert jittree.__file__.startswith({str(clone)!r})
"""

    def cells_after(steps):
        subprocess.run([sys.executable, "-c", script + steps], cwd=tmp_path, check=True)
        with closing(sqlite3.connect(tmp_path / "out" / "results.sqlite")) as db:
            return db.execute("SELECT count(*) FROM cells").fetchone()[0]

    edits = "edit('jittree/export/dot.py'); run(); edit('jittree/pruning/mdl.py'); run()"
    assert cells_after(f"run(); {edits}") == 2 + 0 + 2
    # The last run had the old code in memory, so a new process cannot use its cells.
    assert cells_after("run(); run()") == 6
    assert load_results(tmp_path / "out", study=1).failures.empty


def test_a_pruner_registered_by_the_user_is_known_by_its_code(tmp_path, monkeypatch):
    def leaves(source):
        (tmp_path / "mine.py").write_text(source)
        monkeypatch.setitem(
            PRUNERS.kinds, "own", type(Builder(tmp_path).instance("mine.py:Shallow"))
        )
        study = {"criterion": "gini", "pruning": "own", "cv": 2, "n_jobs": 1, "output": tmp_path}
        return list(jittree.compare(IRIS, **study).rows.leaves)

    assert leaves(OWN_CODE) == [2, 2]
    assert leaves(OWN_CODE.replace("return 1\n", "return 2\n")) == [3, 3]


def test_a_wider_study_reuses_cells(tmp_path):
    first, wider = compare(output=tmp_path), compare(output=tmp_path, max_depth=[2, 1, 3])
    assert list(wider.rows.query("max_depth != '3'").fit_seconds) == list(first.rows.fit_seconds)


class Flaky(DummyClassifier):
    def fit(self, X, y):
        if os.getenv("FLAKY"):
            raise MemoryError
        return super().fit(X, y)


def test_failed_cells_are_tried_again(tmp_path, monkeypatch):
    monkeypatch.setenv("FLAKY", "1")
    assert len(compare(output=tmp_path, baselines=Flaky()).failures) == 4
    monkeypatch.delenv("FLAKY")
    assert compare(output=tmp_path, baselines=Flaky()).failures.empty


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("spread", "POWER = 2", "POWER = 3"),
        ("spread", "1 - (", "2 - ("),
        ("Shallow", "return 1\n", "return 2\n"),
    ],
)
def test_own_code_is_known_by_what_it_does(tmp_path, name, old, new):
    def hashed(source):
        (tmp_path / "mine.py").write_text(source)
        return digest(Builder(tmp_path).instance(f"mine.py:{name}"))

    assert hashed(OWN_CODE) == hashed("# moved down\n" + OWN_CODE)
    assert hashed(OWN_CODE) != hashed(OWN_CODE.replace(old, new))


def test_tables_differ_by_values_names_types_and_order_of_levels():
    table = pd.DataFrame({"a": ["1", "2", None]})
    variants = [
        table,
        table[::-1],
        table.fillna("nan"),
        table.rename(columns={"a": "b"}),
        table.astype(float),
        table.astype(pd.CategoricalDtype(["1", "2"], ordered=True)),
        table.astype(pd.CategoricalDtype(["2", "1"], ordered=True)),
    ]
    assert len(set(map(digest, variants))) == len(variants)
    assert digest(table) == digest(table.copy())


def test_runs_may_share_a_folder(tmp_path):
    seeds = [0, 0, 1, 1]
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda seed: compare(output=tmp_path, random_state=seed), seeds))
    for study in (1, 2):
        loaded = load_results(tmp_path, study)
        pd.testing.assert_frame_equal(loaded.rows, runs[2 * loaded.settings["random_state"]].rows)
    with pytest.raises(ValueError, match="no study 3"):
        load_results(tmp_path, 3)


def test_version_1_is_read_and_a_newer_one_refused(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "store")
    results = load_results(folder)
    assert results.scores().loc["iris", "majority"] == pytest.approx(2 / 3)
    assert len(results.rows) == 4
    with closing(sqlite3.connect(folder / "results.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    for use in (load_results, lambda folder: compare(output=folder)):
        with pytest.raises(ValueError, match=r"format version 2.*upgrade"):
            use(folder)


def test_a_folder_without_a_store_is_left_alone(tmp_path):
    with pytest.raises(FileNotFoundError, match="no results"):
        load_results(tmp_path)
    (tmp_path / "results.sqlite").write_text("notes")
    with pytest.raises(OSError, match="not a database"):
        compare(output=tmp_path)
    assert (tmp_path / "results.sqlite").read_text() == "notes"
