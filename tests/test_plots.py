"""The pictures say what the model does, and nothing in them overlaps."""

import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.transforms import Bbox
from sklearn.datasets import load_diabetes, load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier

import jittree
from jittree import C45Classifier, ID3Classifier, TreeClassifier, TreeRegressor
from jittree.data import textbook
from jittree.export.plot_labels import class_colours, tint
from jittree.export.plot_style import plot_style
from jittree.export.tidy_layout import tidy_centres
from jittree.export.tree_plot import tree_svg
from tests.reference import load_table

pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing")

ODD = ["R&D<5", "$x$", 'a\\"b', "_x", "好瓜", "$\\frac$", "a--b"]
Y = [0, 0, 1, 1]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def odd_table():
    return pd.DataFrame({"$a_$": ODD * 2, "_b": np.arange(14) % 2}), ODD * 2


def many_levels():
    codes = np.arange(600) % 200
    return pd.DataFrame({"shop": [f"shop {code}" for code in codes]}), codes % 30


def iris():
    return load_iris(return_X_y=True, as_frame=True)


MODELS = {
    "watermelon": lambda: ID3Classifier().fit(*textbook.watermelon_2()),
    "holes": lambda: ID3Classifier().fit(*textbook.watermelon_2_alpha()),
    "iris": lambda: TreeClassifier().fit(*iris()),
    "digits": lambda: TreeClassifier().fit(*load_digits(return_X_y=True)),
    "regression": lambda: TreeRegressor().fit(*load_diabetes(return_X_y=True)),
    "odd": lambda: ID3Classifier().fit(*odd_table()),
    "multiway": lambda: ID3Classifier().fit(*many_levels()),
    "subsets": lambda: TreeClassifier().fit(*many_levels()),
    "one leaf": lambda: TreeRegressor().fit([[0], [1]], [3.3, 3.3]),
    "adult c45": lambda: C45Classifier().fit(*load_table("adult")),
    "adult gini": lambda: TreeClassifier().fit(*load_table("adult")),
}


def texts(ax):
    return [text.get_text() for text in ax.texts]


def paths(ax, name):
    own = [collection for collection in ax.collections if collection.get_label() == name]
    return [path.transformed(ax.transData) for part in own for path in part.get_paths()]


def assert_tidy(ax):
    ax.figure.draw_without_rendering()
    cards = [path.get_extents() for path in paths(ax, "cards")]
    # A line's extent includes its font's leading, which may touch the next line's.
    words = [text.get_window_extent().expanded(1, 0.8) for text in ax.texts]
    for boxes in (cards, words):
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    for word in words:
        homes = [ax.bbox, *(card for card in cards if card.overlaps(word))]
        assert all(home.contains(*corner) for home in homes for corner in word.corners())
    obstacles = [*words, *(card.padded(-1) for card in cards)]
    for edge in paths(ax, "edges"):
        assert not any(edge.intersects_bbox(box, filled=False) for box in obstacles)
    assert Bbox.union(cards + words).width > 0.6 * ax.bbox.width


@pytest.mark.parametrize("name", MODELS)
def test_nothing_overlaps_or_leaves_the_figure(name):
    assert_tidy(jittree.plot_tree(MODELS[name]()))


@pytest.mark.parametrize("size", [(5, 4), (16, 12)])
def test_the_tree_scales_to_given_axes(size):
    ax = plt.subplots(figsize=size, dpi=200, layout="constrained")[1]
    assert jittree.plot_tree(MODELS["iris"](), ax=ax) is ax
    assert_tidy(ax)


def test_a_small_tree_is_drawn_whole():
    model = MODELS["watermelon"]()
    ax = jittree.plot_tree(model)
    assert len(paths(ax, "cards")) == model.tree_.node_count
    assert {"纹理", "清晰", "是", "17 rows", "0 rows", "5 rows · 100%"} <= set(texts(ax))
    assert not any("hid" in text for text in texts(ax))


def test_chinese_labels_have_glyphs(recwarn):
    with plot_style():
        if len(plt.rcParams["font.family"]) == 1:
            pytest.skip("no CJK font is installed")
    X, y = textbook.watermelon_3()
    model = ID3Classifier().fit(X, y)
    for plot in (jittree.plot_tree, jittree.plot_importances):
        plot(model).figure.canvas.draw()
    jittree.plot_regions(model, X, y).figure.canvas.draw()
    assert [str(warning.message) for warning in recwarn] == []


@pytest.mark.parametrize("name", ["digits", "multiway"])
@pytest.mark.parametrize("limits", [{}, {"max_depth": 0}, {"max_depth": 2}, {"max_leaves": 3}])
def test_every_leaf_is_drawn_or_counted_as_hidden(name, limits):
    model = MODELS[name]()
    said = texts(jittree.plot_tree(model, **limits))
    hidden = [int(text.split()[0]) for text in said if text.endswith("leaves hidden")]
    n_ends = sum(text.endswith("%") for text in said)
    assert n_ends <= limits.get("max_leaves", 16)
    assert sum(hidden) + n_ends - len(hidden) == model.get_n_leaves()
    assert f"hide {sum(hidden)} of {model.get_n_leaves()} leaves" in said[-1]


def test_long_lists_wrap_between_levels_and_count_the_rest():
    said = texts(jittree.plot_tree(MODELS["multiway"]()))
    assert {"shop 104, shop 105,", "shop 106, shop 107,", "shop 108 +188 more"} <= set(said)


def test_a_deep_tree_needs_no_recursion():
    x = np.arange(5000)
    model = TreeClassifier().fit(x[:, None], x % 2)
    assert "depth is 4,999" in texts(jittree.plot_tree(model))[-1]
    centres = tidy_centres([model.tree_.children(n) for n in range(9999)], np.ones(9999), 1)
    assert (centres[2::2] - centres[1::2] >= 2).all()


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([0.001, 0.001, 0.002, 0.002], "≤ 0.0015"),
        ([20240101, 20240102, 20240103, 20240104], "≤ 20240102.5"),
        ([0, 0, 2 / 3, 2 / 3], "≤ ~0.3333"),
        ([5, 5, np.nan, np.nan], "is missing"),
        ([1, 2, 3, np.nan], "or missing"),
        (pd.to_datetime(["2024-01-01"] * 2 + ["2024-01-03"] * 2), "> 2024-01-02"),
        (["a", "b", "c", "c"], "a, b"),
    ],
)
def test_edge_labels(x, expected):
    assert expected in texts(jittree.plot_tree(TreeClassifier().fit(pd.DataFrame({"x": x}), Y)))


@pytest.mark.parametrize("x", [[1, 2, 3, np.nan], [np.nan, 2, 3, 4]])
def test_the_ring_marks_where_missing_values_go(x):
    model = TreeClassifier().fit(np.c_[x], Y)
    ax = jittree.plot_tree(model)
    ring = next(path for path in paths(ax, "marks") if len(path) > 5).get_extents()
    leaf = paths(ax, "cards")[model.apply([[np.nan]])[0]].get_extents()
    assert ring.intervalx.mean() == pytest.approx(leaf.intervalx.mean())


def test_odd_labels_stay_text():
    X, y = odd_table()
    model = ID3Classifier().fit(X, y)
    tree, bars = jittree.plot_tree(model), jittree.plot_importances(model)
    regions = jittree.plot_regions(model, X, y)
    for ax in (tree, bars, regions):
        ax.figure.canvas.draw()  # "$\frac$" and "$a_$" would raise as mathematics
    assert {*ODD, "$a_$"} <= set(texts(tree))
    assert bars.get_yticklabels()[0].get_text() == "$a_$"
    assert [text.get_text() for text in regions.get_legend().get_texts()] == sorted(ODD)
    assert ElementTree.fromstring(tree_svg(model)).tag.endswith("svg")
    assert tree_svg(model) == tree_svg(model)


def test_control_characters_are_drawn_as_escapes():
    labels = pd.Series(["a\0b", "\x1b[0m", "\ud800", "--><script>"], dtype=object)
    model = TreeClassifier().fit(np.c_[range(4)], labels)
    assert {r"a\x00b", r"\x1b[0m", r"\ud800"} <= set(texts(jittree.plot_tree(model)))
    assert not ElementTree.fromstring(tree_svg(model)).findall(".//{*}script")


def test_svg_leaves_pyplot_and_settings_alone():
    program = """
import sys, matplotlib, jittree
from jittree.export.tree_plot import tree_svg
before = dict(dict.items(matplotlib.rcParams))
assert "<svg" in tree_svg(jittree.TreeClassifier().fit([[0], [1]], [0, 1]))
assert "matplotlib.pyplot" not in sys.modules
assert dict(dict.items(matplotlib.rcParams)) == before
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_importances_are_sorted_and_add_up():
    model = MODELS["digits"]()
    ax = jittree.plot_importances(model, max_features=5)
    lengths = [bar.get_width() for bar in ax.patches]
    assert lengths[:5] == sorted(model.feature_importances_, reverse=True)[:5]
    assert sum(lengths) == pytest.approx(1)
    assert ax.get_yticklabels()[-1].get_text() == "59 other features"


def test_regions_have_the_colour_of_the_prediction():
    X, y = load_iris(return_X_y=True)
    model = TreeClassifier().fit(X[:, :2], y)
    mesh = jittree.plot_regions(model, X[:, :2], y, features=[1, 0]).collections[0]
    corners = mesh.get_coordinates()
    at = corners[:, 0, 1].searchsorted(X[:, 0]) - 1, corners[0, :, 0].searchsorted(X[:, 1]) - 1
    expected = tint(class_colours(3)[model.predict(X[:, :2])], 0.28)
    np.testing.assert_allclose(mesh.get_array()[at], expected)


@pytest.mark.parametrize("features", [("day", "kind"), ("wait", "zoned"), ("kind", "size")])
@pytest.mark.parametrize("estimator", [TreeClassifier, TreeRegressor])
def test_regions_take_every_kind_of_column(estimator, features):
    days = pd.to_datetime(["2024-01-01", None, "2024-03-01", "2024-04-01"])
    X = pd.DataFrame({"day": days, "zoned": days.tz_localize("Asia/Tokyo"), "wait": days - days[0]})
    X = X.assign(kind=["a", None, "b", "b"], size=[1, 2, np.nan, 4], flag=True, empty=np.nan)
    ax = jittree.plot_regions(estimator().fit(X, Y), X, Y, features)
    ax.figure.canvas.draw()
    assert (ax.get_xlabel().split()[0], ax.get_ylabel()) == features
    low, high = ax.get_xlim()
    dots = ax.collections[1].get_offsets()[:, 0].compressed()
    assert len(dots) >= 2 and low < dots.min() and dots.max() < high and high - low < 1e8


def test_mistakes_are_named():
    X, y = iris()
    model = TreeClassifier().fit(X, y)
    for plot in (jittree.plot_tree, jittree.plot_importances, jittree.plot_pruning_path, tree_svg):
        with pytest.raises(NotFittedError):
            plot(TreeClassifier())
        with pytest.raises(TypeError, match="Expected a jittree model"):
            plot(DecisionTreeClassifier().fit(X, y))
    with pytest.raises(NotFittedError):
        jittree.plot_regions(TreeClassifier(), X)
    for name in ("max_depth", "max_leaves", "max_branches"):
        with pytest.raises(ValueError, match=name):
            jittree.plot_tree(model, **{name: -1})
    for features in (["nope", 0], [0, 0], [0, 9], "ab", 3):
        with pytest.raises(ValueError, match="features"):
            jittree.plot_regions(model, X, features=features)
    with pytest.raises(ValueError, match="150 rows"):
        jittree.plot_regions(model, X, y[:3])
    assert plt.get_fignums() == []
