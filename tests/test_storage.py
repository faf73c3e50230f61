"""Saved models come back whole, and damaged files are refused."""

import datetime
import json
import struct
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dateutil.tz import tzoffset
from sklearn.model_selection import KFold

import jittree
from jittree import criteria
from jittree.pruning import CostComplexity
from jittree.tree import layout
from tests.memory_cap import lines_printed
from tests.oracle import random_table

FIXTURE = Path(__file__).parent / "fixtures" / "model-format-1.jittree"
MODELS = [
    jittree.TreeClassifier(criterion=criteria.Tsallis(3), smoothing="laplace", class_weight={0: 2}),
    jittree.TreeClassifier(categorical_split="one_vs_rest", max_depth=1),
    jittree.TreeRegressor(pruning="shrinkage", categorical_split="multiway"),
    jittree.ID3Classifier(),
    jittree.C45Classifier(),
    jittree.CARTClassifier(priors=[0.2, 0.3, 0.5], cost_matrix=[[0, 1, 2], [1, 0, 1], [3, 1, 0]]),
    jittree.CARTClassifier(cost_matrix=pd.DataFrame(1 - np.eye(3)), pruning=None, max_depth=2),
    jittree.CARTRegressor(pruning=CostComplexity(0.001)),
]
X, Y, _ = random_table(1, 3, n_rows=200)


def round_trip(model, folder):
    jittree.save(model, folder / "model")
    return jittree.load(folder / "model")


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_round_trip(model, tmp_path):
    loaded = round_trip(model.fit(X, Y), tmp_path)
    assert repr(loaded) == repr(model)
    for method in ("predict", "apply", *(["predict_proba"] if hasattr(model, "classes_") else [])):
        np.testing.assert_array_equal(
            getattr(loaded, method)(X), getattr(model, method)(X), strict=True
        )
    assert loaded.feature_names_in_.tolist() == X.columns.tolist()
    again = [m.pruned("cost_complexity", X, Y).pruning_path_ for m in (model, loaded)]
    pd.testing.assert_frame_equal(*again)
    if hasattr(model, "pruning_path_"):
        pd.testing.assert_frame_equal(loaded.pruning_path_, model.pruning_path_)


@pytest.mark.parametrize(
    "labels",
    [
        ["it's", "a,b", "R&D<5", 'a\\"b', "$x$", "None", "=1+1", "好瓜"],
        [True, False],
        [2**60, -1],
        [b"a", b"\xff"],
        [Decimal("1.10"), Decimal(2)],
        [datetime.date(2024, 1, 1), datetime.date(2025, 1, 1)],
        list(pd.date_range("2024", periods=2, tz="Asia/Tokyo")),
        list(pd.date_range("2024", periods=2, tz=tzoffset("JST", 9 * 3600))),
        list(pd.to_timedelta([1, 2], "h")),
        list(pd.period_range("2024", periods=2, freq="Q")),
        [pd.Interval(-np.inf, 1.5), pd.Interval(1.5, np.inf)],
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_labels_keep_their_types(labels, tmp_path):
    frame = pd.DataFrame({labels[0]: pd.Categorical(labels)})
    loaded = round_trip(jittree.TreeClassifier().fit(frame, pd.Series(labels)), tmp_path)
    assert loaded.predict(frame).tolist() == labels


def test_users_code_is_not_needed(tmp_path):
    @criteria.impurity
    def flatness(counts):
        return 1 - counts.max() / counts.sum()

    model = jittree.CARTClassifier(criterion=flatness, cv=KFold(3), se_rule=0).fit(X, Y)
    loaded = round_trip(model, tmp_path)
    assert loaded.criterion == "flatness()"
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    assert loaded.pruned("pessimistic").get_n_leaves() <= model.get_n_leaves()


def test_format_1_still_opens():
    model = jittree.load(FIXTURE)
    new = pd.DataFrame(
        {
            "size": [1.0, 9.0, np.nan, np.nan],
            "when": pd.to_datetime(["2024-01-01", "2024-01-01", "2024-01-11", None]),
            "kind": ["a", "c", "a", "a"],
        }
    )
    assert model.predict(new).tolist() == ["低", "high", "high", "低"]
    assert model.pruning_table_["nsplit"].tolist() == [0, 1]


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write(path, contents, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path


def test_newer_truncated_and_foreign_files(tmp_path):
    contents, path = members(FIXTURE), tmp_path / "model"
    newer = json.loads(contents["model.json"]) | {"format": 2, "written_by": "9.0"}
    with pytest.raises(ValueError, match=r"format 2.*Upgrade to jittree 9.0"):
        jittree.load(write(path, contents | {"model.json": json.dumps(newer)}))
    whole = FIXTURE.read_bytes()
    for damaged in (b"", b"a,b\n1,2\n", whole[:-30], whole.replace(b"high", b"hig!")):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="is not a jittree model, or is damaged"):
            jittree.load(path)


LOAD_ONE = "import sys, jittree; jittree.load(sys.argv[1])"
LOAD_THE_REST = """
for path in sys.argv[2:]:
    try:
        print("loaded", jittree.load(path).n_features_in_)
    except ValueError as error:
        print(error)
"""


def with_stated_sizes(path, packed=None, unpacked=None):
    """The archive's bytes, with other sizes for its last member in the directory."""
    content = bytearray(path.read_bytes())
    for offset, size in ((20, packed), (24, unpacked)):
        if size is not None:
            struct.pack_into("<I", content, content.rindex(b"PK\1\2") + offset, size)
    return content


def test_a_small_file_cannot_take_much_memory(tmp_path):
    contents = members(FIXTURE)
    header = json.loads(contents["model.json"])

    def edited(**changes):
        changed = contents | {"model.json": json.dumps(header | changes)}
        return write(tmp_path / "edited", changed).read_bytes()

    bomb = write(tmp_path / "bomb", {"model.json": bytes(128 << 20)}, zipfile.ZIP_DEFLATED)
    many = list(range(20_000))
    cases = [
        (bomb.read_bytes(), "is compressed"),
        (with_stated_sizes(bomb, unpacked=100), "is compressed"),
        (with_stated_sizes(FIXTURE, unpacked=1), "misstates its size"),
        (with_stated_sizes(FIXTURE, packed=1 << 31), "misstates its size"),
        (with_stated_sizes(FIXTURE, 1 << 31, 1 << 31), "more bytes than it has"),
        (with_stated_sizes(FIXTURE, 1, 1), "Bad CRC"),
        (edited(shapes=header["shapes"] | {"stats": [1 << 30, 2]}), "cannot reshape"),
        (edited(params={"priors": {"frame": [0, many, many]}}), "is damaged"),
        (edited(params={"priors": {"frame": [[many, *[[]] * 19_999], many, many]}}), "incomplete"),
        (edited(classes=["x" * 20_000, *map(str, many)], class_dtype="<U1"), "inconsistent"),
        (edited(classes=[0, {"decimal": ["1e999999999"]}], class_dtype="<i8"), "loaded"),
        (edited(class_dtype="<U100000000"), "loaded"),
        (edited(names=None, n_features=1 << 26), "loaded"),
        (edited(names=None, n_features=1 << 40), "inconsistent"),
    ]
    paths = [tmp_path / str(number) for number in range(len(cases))]
    for path, (content, _) in zip(paths, cases, strict=True):
        path.write_bytes(content)
    lines = lines_printed(LOAD_ONE, LOAD_THE_REST, 64, FIXTURE, *paths)
    for line, (_, expected) in zip(lines, cases, strict=True):
        assert expected in line


@pytest.mark.parametrize("model", MODELS[2:], ids=lambda model: type(model).__name__)
def test_an_edited_tree_is_refused_or_safe_to_use(model, tmp_path):
    jittree.save(model.fit(X, Y), tmp_path / "model")
    contents, rng, n_refused = members(tmp_path / "model"), np.random.default_rng(0), 0
    records = {"nodes": layout.NODE, "surrogates": layout.SURROGATE, "routes": layout.ROUTE}
    for _ in range(200):
        name = rng.choice([name for name in records if contents[name]])
        edited = np.frombuffer(contents[name], records[name]).copy()
        field = rng.choice(edited.dtype.names)
        edited[field][rng.integers(len(edited))] = rng.choice([-1, 0, 1, 2, 3, 5, 40, 2**31 - 1])
        try:
            loaded = jittree.load(write(tmp_path / "edited", contents | {name: edited.tobytes()}))
        except ValueError:
            n_refused += 1
        else:
            assert loaded.tree_.is_leaf[loaded.apply(X)].all()
            assert len(loaded.pruned(CostComplexity(0.0)).predict(X)) == len(X)
            assert len(jittree.export_nodes(loaded)) == loaded.tree_.node_count
    assert 40 < n_refused < 200


def test_a_failed_save_keeps_the_old_file(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    odd = pd.DataFrame({"x": pd.Categorical([frozenset([1]), frozenset([1, 2])])})
    with pytest.raises(ValueError, match="cannot be saved"):
        jittree.save(jittree.TreeClassifier().fit(odd, [0, 1]), path)
    assert [p.read_bytes() for p in tmp_path.iterdir()] == [b"old"]
