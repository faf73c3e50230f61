import subprocess
import sys

import pandas as pd
import pytest
from sklearn.datasets import load_iris

from jittree.cli import main
from jittree.study import load_results
from tests.test_study_store import OWN_CODE


@pytest.fixture
def tables(tmp_path, monkeypatch):
    iris = load_iris(as_frame=True).frame.set_axis(["a", "b", "c", "d", "kind"], axis="columns")
    iris.to_csv(tmp_path / "flowers.csv", index=False)
    iris[["kind", "a", "b"]].to_csv(tmp_path / "sepals.csv", index=False)
    monkeypatch.chdir(tmp_path)


def run(capsys, line):
    try:
        status = main(["compare", "--jobs", "1", "--cv", "2", *line.split()])
    except SystemExit as stop:
        status = stop.code
    return status, *capsys.readouterr()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "jittree", "compare", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--criterion" in done.stdout
    assert "jittree.cli.compare" in imported
    assert not imported & {"numpy", "pandas", "numba", "sklearn", "pyarrow"}


def test_default_study_prints_a_ranking(capsys):
    status, out, err = run(capsys, "")
    assert (status, err) == (0, "")
    assert out.startswith("Classification: 9 methods on 4 datasets, 2-fold cross-validation")
    assert "gain_ratio + reduced_error" in out
    assert "Too few datasets" in out
    assert "failed" not in out


def test_folder_may_hold_both_tasks(capsys, tables):
    _, out, _ = run(capsys, ".")
    assert "Classification: 9 methods on 1 dataset" in out
    assert "Regression: 3 methods on 1 dataset" in out


def test_flags_shape_the_study(capsys, tables):
    _, out, _ = run(
        capsys,
        "flowers.csv sepals.csv --target kind --criterion gini,entropy --pruning none "
        "--factor max_depth=2,none --cv 0.3 --repeats 2 --metric auc",
    )
    assert "4 methods on 2 datasets, 30% hold-out, repeated 2 times" in out
    assert "entropy + none + max_depth=2" in out
    assert "best auc" in out


def test_task_overrides_the_inferred_one(capsys, tables):
    _, out, _ = run(capsys, "flowers.csv --task regression")
    assert out.startswith("Regression: 3 methods")


@pytest.mark.parametrize(
    ("line", "culprit"),
    [
        ("absent.csv", "absent.csv"),
        ("flowers.csv --target colour", "colour"),
        ("--criterion ginny", "ginny"),
        ("--pruning shears", "shears"),
        ("--factor max_dpeth=1,2", "max_dpeth"),
        ("--factor max_depth", "NAME=A,B"),
        ("--factor max_depth=deep", "max_depth"),
        ("--factor n_jobs=1,2", "n_jobs"),
        ("--metric rmse", "rmse"),
        ("--cv 1", "cv"),
        ("--cv many", "cv"),
        ("--jobs 0", "jobs"),
        ("--seed -1", "seed"),
        ("--algorithm c50", "c50"),
        ("--algorithm id3 --task regression", "id3"),
        ("--baseline forest", "module:name"),
        ("--baseline sklearn.dummy:Dumy", "Dumy"),
        ("--config absent.toml", "absent.toml"),
        ("flowers.csv -o sepals.csv", "sepals.csv"),
        ("--no-such-flag", "--no-such-flag"),
    ],
)
def test_a_mistake_gets_one_line(capsys, tables, line, culprit):
    status, out, err = run(capsys, line)
    assert status != 0
    assert out == ""
    assert len(err.splitlines()) == 1
    assert culprit in err


STUDY = """
datasets = ["../flowers.csv", "iris"]
cv = 5
output = "out"

[factors]
criterion = [{ use = "tsallis", q = 3 }, "mine.py:spread"]
pruning = ["none", { use = "mine.py:Shallow", extra = 1 }]

[baselines]
guess = { use = "sklearn.dummy:DummyClassifier", strategy = "uniform" }
"""


def test_study_file_with_own_code_is_run_saved_and_reported(capsys, tables, tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "mine.py").write_text(OWN_CODE)
    (folder / "study.toml").write_text(STUDY)
    line = "--config study/study.toml --algorithm c45,cart --jobs 2"
    status, out, err = run(capsys, line)
    assert (status, err) == (0, "")
    assert "7 methods on 2 datasets, 2-fold" in out
    assert list((folder / "out").glob("*.html"))
    first = load_results(folder / "out")
    assert first.failures.empty
    assert first.scores("depth").loc["flowers", "spread() + Shallow(extra=1)"] == 2
    assert run(capsys, line)[0] == 0
    assert load_results(folder / "out").rows.equals(first.rows)


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ("max_depth = [1, 2]", "[factors]"),
        ("cv = ", "study.toml"),
        ("factors = 3", "factors"),
        ('factors.criterion = { use = "tsallis", qq = 3 }', "qq"),
        ('factors.pruning = { use = "shears" }', "shears"),
        ('factors.criterion = "absent.py:mine"', "absent.py"),
        ('baselines.odd = "builtins:dict"', "odd"),
    ],
)
def test_a_mistake_in_a_study_file_gets_one_line(capsys, tables, tmp_path, text, culprit):
    (tmp_path / "study.toml").write_text(text)
    status, _, err = run(capsys, "--config study.toml")
    assert (status, len(err.splitlines())) == (1, 1)
    assert culprit in err


def test_identifier_is_pointed_out_and_can_be_ignored(capsys, tables):
    flowers = pd.read_csv("flowers.csv")
    flowers.assign(id=[f"r{i}" for i in range(150)]).to_csv("named.csv", index=False)
    status, _, err = run(capsys, "named.csv flowers.csv --target kind")
    assert status == 0
    assert err.count("looks like a row identifier") == 1
    assert "named: column 'id'" in err
    status, _, err = run(capsys, "named.csv flowers.csv --ignore id -o out")
    assert (status, err) == (0, "")
    errors = load_results("out").rows.groupby("dataset")["error"].agg(list)
    assert errors["named"] == errors["flowers"]
    status, _, err = run(capsys, "flowers.csv --ignore id")
    assert status == 1
    assert "no column 'id' to ignore" in err
