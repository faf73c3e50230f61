import csv
import os
import sqlite3
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import jittree
from jittree.cli import main
from jittree.data import writing
from jittree.data.identifiers import looks_like_identifier


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a line in a folder that holds shops.csv and its model, m."""

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    rows = [
        f"{i},{['007', '7', 'x'][i % 3]},{i % 5},{'no' if i % 3 else '=1+1'}" for i in range(30)
    ]
    Path("shops.csv").write_text("\n".join(["row,code,size,label", *rows]))
    assert run("fit shops.csv --ignore row -o m")[0] == 0
    return run


def test_fit_describes_columns_and_validates(run):
    status, out, err = run("fit shops.csv --categorical size --cv 3 --algorithm C45")
    assert status == 0
    assert "Read as category: code (3 levels), size (5 levels)" in out
    assert "3-fold cross-validation: accuracy 1.0000 (30 of 30)" in out
    assert out.splitlines()[-1].split() == ["no", "0", "20"]
    assert "'row' looks like a row identifier" in err


def test_fit_passes_parameters_and_cuts_off_a_big_tree(run):
    _, out, _ = run("fit diabetes --min-samples-leaf 2 --set max_bins=32 --cv 0.3 -o big")
    assert "cut off" in out and "RMSE" in out and len(out.splitlines()) < 100
    assert (jittree.load("big").min_samples_leaf, jittree.load("big").max_bins) == (2, 32)
    run("fit iris --algorithm c45 --pruning none -o big")
    assert jittree.load("big").pruning is None


def test_identifiers_are_told_from_amounts():
    amounts = np.random.default_rng(0).choice(10**6, 50, replace=False)
    assert not looks_like_identifier(pd.Series(amounts, name="paid"))
    assert looks_like_identifier(pd.Series(amounts, name="customer_id"))
    assert looks_like_identifier(pd.Series(amounts.astype(str), dtype="category"))


def test_predict_keeps_codes_and_defuses_formulas(run):
    Path("new.csv").write_text("size,key,code\n1,01,007\n1,02,7\n")
    status, out, err = run("predict m new.csv --keep key --probabilities")
    assert (status, err) == (0, "")
    assert list(csv.reader(out.splitlines())) == [
        ["key", "prediction", "probability_=1+1", "probability_no"],
        ["01", "'=1+1", "1.0", "0.0"],
        ["02", "no", "0.0", "1.0"],
    ]


def test_predict_scores_and_writes_text_cells(run):
    _, out, _ = run("predict m shops.csv --target label --explain -o out.xlsx")
    assert "Against column 'label': accuracy 1.0000" in out
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1", "s")
    assert "code" in sheet["B2"].value


@pytest.mark.parametrize(
    "values",
    [
        pd.Categorical([3, 10]),
        pd.Categorical([3, "a"]),
        [True, False],
        pd.Categorical([date(2024, 1, 2), date(2024, 2, 1)]),
        pd.Categorical(pd.to_datetime(["2024-01-02", "2024-02-01"])),
        pd.Categorical(pd.date_range("2024-01-02", periods=2, tz="Asia/Tokyo")),
        pd.date_range("2024-01-02", periods=2, freq="h", tz="Asia/Tokyo"),
        pd.to_timedelta([1, 2], unit="h"),
    ],
)
def test_predict_with_a_model_from_python(run, values):
    table = pd.DataFrame({"x": values, "y": [1.5, 2.5]})
    jittree.save(jittree.TreeRegressor().fit(table[["x"]], table["y"]), "own")
    table.to_csv("own.csv", index=False)
    _, out, err = run("predict own own.csv --target y")
    assert out.split() == ["prediction", "1.5", "2.5"], err
    assert err.startswith("Against column 'y': RMSE 0,")


def test_model_without_names_takes_columns_in_order(run):
    jittree.save(jittree.TreeClassifier().fit([[0, 1], [0, 2]], [5, 6]), "own")
    Path("own.csv").write_text("a,b\n0,2\n0,1\n")
    assert run("predict own own.csv")[1].split() == ["prediction", "6", "5"]
    assert run("predict own own.csv --keep b")[1].split() == ["b,prediction", "2,6", "1,5"]
    Path("own.csv").write_text("id,a,b\n1,0,2\n2,0,1\n3,0,1\n4,oops,2\n")
    assert "Name any other column with --target or --keep" in run("predict own own.csv")[2]
    assert run("predict own own.csv --keep id")[1].split()[1:] == ["1,6", "2,5", "3,5", "4,6"]


def test_predict_scores_only_against_a_named_target(run):
    assert run("predict m shops.csv")[::2] == (0, "")
    assert "accuracy 1.0000" in run("predict m shops.csv --target label")[2]


def test_predict_reads_only_the_columns_that_the_tree_tests(run):
    rows = [f"{code},oops,0{n}/02/24\n" for n, code in enumerate(["007", "7"], 1)]
    Path("new.csv").write_text("code,size,day\n" + "".join(rows))
    assert run("predict m new.csv") == (0, "prediction\n'=1+1\nno\n", "")
    Path("new.csv").write_text("size\n1\n")
    assert "no column 'code', only size" in run("predict m new.csv")[2]


@pytest.mark.parametrize("y", [[0, 1], [1, 1]])
def test_untested_columns_of_any_kind_may_be_absent(run, y):
    X = pd.DataFrame({"x": [1, 2], "word": "a", "flag": True, "wait": pd.Timedelta(1, "h")})
    X = X.assign(day=pd.Timestamp("2024-01-02"), time=pd.Timestamp("2024-01-02", tz="UTC"))
    jittree.save(jittree.TreeClassifier().fit(X, y), "own")
    Path("own.csv").write_text("x\n1\n2\n")
    assert run("predict own own.csv") == (0, f"prediction\n{y[0]}\n{y[1]}\n", "")


def test_dates_with_two_digit_years_are_fitted_and_kept(run):
    Path("t.csv").write_text("day,y\n2/13/99,a\n2/13/01,b\n2/13/02,b\n")
    assert "day <= 2000-02-13" in run("fit t.csv --first-year 1950 -o own")[1]
    out = run("predict own t.csv --first-year 1950 --keep day")[1]
    assert out.split()[1:] == ["1999-02-13,a", "2001-02-13,b", "2002-02-13,b"]


def test_predict_reads_surrogates(run):
    Path("t.csv").write_text("a,b,y\n" + "".join(f"{i},{i},{'pq'[i > 3]}\n" for i in range(10)))
    run("fit t.csv --missing surrogate -o own")
    Path("new.csv").write_text("a,b\n?,0\n?,9\n")
    assert run("predict own new.csv")[1].split() == ["prediction", "p", "q"]


@pytest.mark.parametrize("flags", ["", "--print-depth 1"])
@pytest.mark.parametrize(("low", "high"), [(0.1, 0.2), (1 / 3, 2 / 3), (1.2345671, 1.2345682)])
def test_fit_prints_short_thresholds_that_route_the_rows(run, low, high, flags):
    Path("t.csv").write_text(f"x,y\n{low},a\n{high},b\n")
    threshold = run(f"fit t.csv {flags}")[1].partition("x <= ")[2].split()[0].rstrip(":")
    assert low <= float(threshold) < high and len(threshold) <= 10


@pytest.mark.parametrize("form", ["text", "dict", "dot", "rules", "nodes"])
def test_show_prints_exports(run, form):
    status, out, err = run(f"show m --format {form}")
    assert (status, err) == (0, "")
    assert "007" in out


def test_show_goes_by_the_suffix(run):
    for line in ["-o t.sql", "-o t.png --max-depth 1", "--format importances -o i.svg"]:
        assert run(f"show m {line}") == (0, "", "")
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("i.svg").read_text()
    query = f"SELECT {Path('t.sql').read_text()} FROM (SELECT '007' AS code, 1 AS size)"
    assert sqlite3.connect(":memory:").execute(query).fetchone() == ("=1+1",)


def test_splits_align_chinese(run):
    Path("瓜.csv").write_text("纹理,a,好瓜\n清晰,1,是\n清晰,2,是\n模糊,1,否\n模糊,2,否\n", "utf-8")
    lines = run("splits 瓜.csv --algorithm id3")[1].splitlines()[2:]
    assert len({len(line.encode("gbk")) for line in lines}) == 1
    assert lines[1].split()[0] == "纹理" and lines[1].endswith("*")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv", "no such file"),
        ("fit shops.csv --ignore nope", "no column 'nope'"),
        ("fit shops.csv --target size --ignore size", "cannot also be ignored"),
        ("fit iris --max-depth deep", "max_depth"),
        ("fit iris --set depth=1", "depth"),
        ("fit iris --cv 1", "number of folds"),
        ("fit diabetes --algorithm id3", "cannot do regression"),
        ("fit absent.csv -o nowhere/m", "no folder"),
        ("fit shops.csv -o .", "folder"),
        ("fit shops.csv -o soft.csv", "overwrite"),
        ("predict m soft.csv -o hard.csv", "overwrite"),
        ("predict m shops.csv -o out.doc", ".csv or .xlsx"),
        ("predict m shops.csv --target nope", "no column 'nope'"),
        ("predict shops.csv m", "shops.csv"),
        ("show m -o m", "overwrite"),
        ("show m --format tree", "needs a file"),
        ("show m --format sql --max-depth 1", "applies to"),
        ("show m --format pruning -o p.png", "no pruning path"),
    ],
)
def test_mistake_gets_one_line(run, line, message):
    os.symlink("shops.csv", "soft.csv")
    os.link("shops.csv", "hard.csv")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_closed_pipe_gets_one_line(run):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "jittree", "show", "m"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "closed" in done.stderr


def test_too_many_rows_for_a_sheet(run, monkeypatch):
    monkeypatch.setattr(writing, "XLSX_MAX_ROWS", 10)
    assert "Write a .csv file" in run("predict m shops.csv -o out.xlsx")[2]
    assert not Path("out.xlsx").exists()


def test_sql_of_a_blending_tree_needs_its_flag(run):
    run("fit shops.csv --ignore row --algorithm id3 -o id3")
    status, _, err = run("show id3 --format sql")
    assert status == 1 and "--complete-rows-only" in err
    _, out, _ = run("show id3 --format sql --complete-rows-only")
    assert out.strip() == jittree.export_sql(jittree.load("id3"), complete_rows_only=True).strip()


def test_long_lists_of_levels_are_shortened_unless_a_depth_is_asked(run):
    codes = np.arange(4000) % 400
    pd.DataFrame({"code": [f"c{c}" for c in codes], "y": codes % 2}).to_csv("c.csv", index=False)
    _, out, _ = run("fit c.csv")
    assert max(map(len, out.splitlines())) < 220
    assert out.count("(2,000 rows, 100%)") == 2
    assert "--print-depth 1 prints it all" in out
    assert " ... " not in run("fit c.csv --print-depth 1")[1]
