import csv
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import jittree
from jittree.data.writing import atomic_write, write_csv
from jittree.study import report
from jittree.study.report.figures import _unseparated
from jittree.study.report.latex import to_latex
from jittree.study.tables import Table
from tests.test_study_effects import noise, study

NAMES = ["R&D<5", "$x$", "=1+1", "a_b%", "好瓜", r"$\oops$"]
# A machine need not have a CJK font.
pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    errors = noise(3, 6, 3, 2)
    errors[:, :, 2] = np.nan
    with rc_context({"svg.fonttype": "none"}):
        study(errors, NAMES).write_report(folder)
    return folder


def test_page_is_self_contained_and_starts_with_honest_findings(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    before_figures = unescape(page[: page.index("<img")])
    assert "Too few datasets" in before_figures
    assert "36 fits failed" in before_figures
    assert "R&amp;D&lt;5" in page
    assert "R&D<5" not in page
    assert "<no>" not in page


@pytest.mark.parametrize("name", ["ranks_by_criterion", "heat_map", "effects", "size"])
def test_figures_draw_names_as_typed(folder, name):
    svg = (folder / f"figures/classification_{name}.svg").read_text("utf-8")
    drawn = unescape(" ".join(re.findall(r"<text[^>]*>([^<]*)</text>", svg)))
    assert all(name in drawn for name in NAMES)
    assert "mathdefault" not in drawn
    pdf = (folder / f"figures/classification_{name}.pdf").read_bytes()
    assert b"/CIDFontType2" in pdf
    assert b"/Type3" not in pdf


def test_tables_keep_names_as_text(folder):
    latex = (folder / "tables/classification_effects.tex").read_text("utf-8")
    assert all(name in latex for name in [r"R\&D\textless{}5", r"\$x\$", r"a\_b\%", "好瓜"])
    rows = pd.read_csv(folder / "rows.csv")
    assert set(rows["criterion"]) == {*NAMES, "'=1+1"} - {"=1+1"}
    assert len(rows) == 3 * 6 * 3 * 2


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("it's", r"it\textquotesingle{}s"),
        ('a\\"b', r"a\textbackslash{}\texttt{\char34}b"),
        ("a---b", "a-{}-{}-b"),
        ("λ≤1", r"$\lambda$$\leq$1"),
        ("a\x01b", "a b"),
    ],
)
def test_latex_prints_names_as_typed_and_numbers_with_a_minus(name, latex):
    table = Table(pd.DataFrame({"name": [name], "effect": [-1.0]}), {"name": "", "effect": ".1f"})
    assert rf"{latex} & $-$1.0 \\" in to_latex(table).splitlines()


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert study(noise(1, 1, 1, 1)).write_report("~/out") == tmp_path / "out" / "report.html"


def test_bars_join_the_longest_runs_within_the_critical_difference():
    assert _unseparated(np.array([1, 1.5, 2, 2.8, 5]), 1.1) == [(1, 2), (2, 2.8)]


def test_diagram_of_many_methods_shows_the_best():
    ranking = study(noise(3, 10, 10, 1), "abcdefghij", "klmnopqrst").ranking()
    labels = " ".join(t.get_text() for t in report.plot_critical_difference(ranking).axes[0].texts)
    assert [name in labels for name in ranking.mean_ranks.index] == [True] * 16 + [False] * 84


@pytest.mark.parametrize(
    ("errors", "metric", "sentence"),
    [
        (noise(1, 2, 2, 3), None, "corrected resampled t-test"),
        (noise(2, 1, 1, 1), "leaves", "1 method on 2 datasets"),
        (np.zeros((2, 2, 2, 2)), None, "4 methods share the best mean rank"),
        (np.full((2, 2, 2, 1), np.nan), None, "No method has a score"),
    ],
)
def test_degenerate_studies_are_reported(tmp_path, errors, metric, sentence):
    assert sentence in study(errors).write_report(tmp_path, metric).read_text("utf-8")


def test_study_with_no_factors_and_no_trees(tmp_path):
    data = (noise(30, 2), np.linspace(0, 1, 30))
    results = jittree.compare(data, estimator=Ridge(), baselines=DummyRegressor(), cv=3, n_jobs=1)
    assert "Regression: 2 methods" in results.write_report(tmp_path).read_text("utf-8")
    assert results.effects().empty


def test_csv_defuses_formulas_and_keeps_numbers(tmp_path):
    table = pd.DataFrame({"@x": ["-1", "-1+A1", "\t=A1", None], "y": [-0.1, 2, np.nan, 1 / 3]})
    write_csv(table, tmp_path / "t.csv")
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == [
        ["'@x", "y"],
        ["-1", "-0.1"],
        ["'-1+A1", "2.0"],
        ["'\t=A1", ""],
        ["", str(1 / 3)],
    ]


def test_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "page"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
