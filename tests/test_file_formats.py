import gzip
import io
import os
import random
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from jittree import read_table
from tests.reference import reference_path

EXPECTED = pd.DataFrame(
    {
        "the code": pd.Categorical(["007", "12", "a, b"]),
        "weight": [0.5, np.nan, 1.125],
        "count": [12, 0, -4],
        "class": pd.Categorical(["yes", "no", "yes"]),
    }
)
ROWS = [list(EXPECTED), ["007", 0.5, 12, "yes"], [12, None, 0, "no"], ["a, b", 1.125, -4, "yes"]]
NAMES = """yes, no. | classes
id: ignore.
the code: 007, 12,
  a\\, b.
weight: continuous.
count: continuous
"""
ARFF = """% it's a comment
@RELATION r
@attribute 'the code' {007, 12, "a, b"}
@attribute weight REAL % kg
@attribute count integer [-4,12]
@attribute class{no,yes}
@data
007, 0.5, 12, 'yes'
{0 12, 1 ?}
'a, b',1.125,-4,yes
"""
KEEL = """@relation r
@attribute class {no, yes}
@attribute 'the code' {007, 12, 'a, b'}
@attribute weight real[0.5, 1.125]
@attribute count integer [-4, 12]
@inputs 'the code', weight, count
@outputs class
@data
yes, 007, 0.5, 12
no, 12, <null>, 0
yes, 'a, b', 1.125, -4
"""
DATA = "|note\np, 007, 0.5, 12, yes.\nq, 12, ?, 0, no.\nr, a\\, b, 1.125, -4, yes\n"


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(content)
    return content.getvalue()


SAMPLES = {
    "t.csv": EXPECTED.to_csv(index=False).encode(),
    "t.arff": ARFF.encode(),
    "t.arff.gz": gzip.compress(ARFF.replace("\n", "\r\n").encode("utf-16"), mtime=0),
    "t.dat": KEEL.encode(),
    "t.data": DATA.encode(),
    "t.test": DATA.encode(),
    "t.names": NAMES.encode(),
    "t.xlsx": workbook(data=[["Melons"], [], *ROWS]),
    "t.parquet": EXPECTED.set_axis([5, 3, 9]).to_parquet(),
}


@pytest.fixture
def read(tmp_path):
    for name, content in SAMPLES.items():
        (tmp_path / name).write_bytes(content)

    def write_and_read(name, content=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return write_and_read


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_table(read, name):
    assert_frame_equal(read(name), EXPECTED)


@pytest.mark.parametrize("name", SAMPLES)
def test_options_apply_to_every_format(read, name):
    frame = read(name, types={"weight": "text", "count": "text", "class": "boolean"})
    assert frame.iloc[0].tolist() == ["007", "0.5", "12", True]
    assert frame.weight.isna().tolist() == [False, True, False]
    assert read(name, missing_values=["-4", "no"]).isna().sum().tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("file", "rows", "columns", "missing"),
    [
        ("weather.numeric.arff", 14, 5, 0),
        ("breast-cancer.arff", 286, 10, 9),
        ("labor.arff", 57, 17, 326),
        ("soybean.arff", 683, 36, 2337),
        ("breast.w.arff", 699, 10, 16),
        ("medical-train.arff", 333, 1494, 0),
        ("adult.names", 2000, 15, 285),
        ("adult.data", 2000, 15, 285),
        ("adult.test", 1000, 15, 131),
        ("breast-cancer-wisconsin.data", 699, 11, 16),
        ("ecoli.data", 336, 9, 0),
        ("cleveland.dat", 303, 14, 6),
        ("machineCPU.dat", 209, 7, 0),
    ],
)
def test_real_files(file, rows, columns, missing):
    frame = read_table(reference_path("files", file))
    assert (*frame.shape, frame.isna().sum().sum()) == (rows, columns, missing)


def test_a_real_file_with_two_digit_years():
    path = reference_path("files", "djdc0093.arff")
    with pytest.raises(ValueError, match=r"'000102' does not show its century.*--first-year"):
        read_table(path)
    days = read_table(path, first_year=1900)["date"]
    assert days.iloc[[0, -1]].tolist() == [pd.Timestamp("1900-01-02"), pd.Timestamp("1903-03-13")]


@pytest.mark.parametrize("name", SAMPLES)
def test_columns_are_chosen_in_every_format(read, name):
    assert_frame_equal(read(name, columns=["count", "weight"]), EXPECTED[["count", "weight"]])
    with pytest.raises(ValueError, match="no column 'size', only the code, weight"):
        read(name, columns="size")


def test_declared_numbers_may_be_categories(read):
    frame = read("u.arff", "@attribute x {1,2}\n@attribute y real\n@data\n2,007\n1 3\n")
    assert frame.to_dict("list") == {"x": ["2", "1"], "y": [7, 3]}


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [("", "2024-02-01T00:00:00"), ("dd/MM/yyyy", "01/02/2024"), ("\"yyyyMMdd'T'H\"", "20240201T0")],
)
def test_arff_dates(read, pattern, cell):
    frame = read("u.arff", f"@attribute x date {pattern}\n@data\n{cell}\n?\n")
    assert frame.x.tolist() == [pd.Timestamp("2024-02-01"), pd.NaT]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-4,yes", "-4,maybe", "line 10, column 'class': 'maybe' is not among"),
        ("-4,yes", "-4", "line 10 has 3 values for 4"),
        ("-4,yes", "-4,yes,{2}", "line 10 ends in a row weight"),
        ("1.125", "heavy", "line 10, column 'weight': 'heavy' is not a number"),
        ("'yes'", "'yes", "line 8: a quote"),
        ("1 ?", "4 ?", "line 9: a sparse row"),
        ("REAL", "relational", "line 4: the type of 'weight'"),
        ("count", "weight", "'weight' is repeated"),
        ("@data", "@outputs x\n@data", "'x' is not declared"),
    ],
)
def test_malformed_arff(read, old, new, message):
    with pytest.raises(ValueError, match=rf"u\.arff: .*{message}"):
        read("u.arff", ARFF.replace(old, new))


def test_other_workbooks(read):
    assert_frame_equal(read("u.xlsm", SAMPLES["t.xlsx"]), EXPECTED)
    with pytest.raises(ValueError, match=r"u\.xls: .*Save it as \.xlsx"):
        read("u.xls", b"\xd0\xcf\x11\xe0")


def test_a_plain_table_may_be_named_dat(read):
    assert read("u.dat", "x y\n1 a\n").to_dict("list") == {"x": [1], "y": ["a"]}


def test_prose_names_are_ignored_with_a_warning(read, tmp_path):
    (tmp_path / "u.names").write_text("1. Title: Melons\n\n2. Sources:\n  A market\n")
    with pytest.warns(UserWarning, match=r"u\.data: u\.names is ignored"):
        assert list(read("u.data", "1,a\n")) == ["column_1", "column_2"]


def test_names_may_pick_an_attribute_as_the_target(read, tmp_path):
    (tmp_path / "u.names").write_text("y.\ny: 0, 1.\nx: continuous.\n")
    assert read("u.data", "1,2.5\n").iloc[0].tolist() == [2.5, "1"]


def test_sheets(read):
    content = workbook(notes=[["day"], [datetime(2024, 2, 1)]], table=ROWS)
    with pytest.warns(UserWarning, match="--sheet 'notes'"):
        assert_frame_equal(read("u.xlsx", content), EXPECTED)
    assert read("u.xlsx", sheet="notes").day[0] == pd.Timestamp("2024-02-01")
    assert read("u.xlsx", sheet="notes", types={"day": "text"}).day[0] == "2024-02-01"
    with pytest.raises(ValueError, match="no sheet 'third'"):
        read("u.xlsx", sheet="third")


def test_xlsx_codes_and_numbers_stored_as_text(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["code", "weight", "count"])
    book.active.append([7, "1,5", "1.200"])
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "u.xlsx")
    assert read("u.xlsx").iloc[0].tolist() == ["007", 1.5, 1200]


def test_parquet_types(read):
    stored = {
        "id": ["p", "q"],
        "grade": pd.Categorical([1, 2]),
        "digits": ["1", "2"],
        "price": [Decimal("1.10"), None],
        "day": [date(2024, 2, 1), None],
        "sold": [True, None],
    }
    frame = read("u.parquet", pd.DataFrame(stored).set_index("id").to_parquet())
    assert frame.iloc[0].tolist() == ["p", "1", "1", 1.1, pd.Timestamp("2024-02-01"), True]
    with pytest.raises(ValueError, match="column 'x' holds list"):
        read("u.parquet", pd.DataFrame({"x": [[1]]}).to_parquet())


@pytest.mark.parametrize("suffix", ["csv", "arff", "xlsx", "parquet", "data"])
def test_an_absent_file_is_not_found(read, suffix):
    with pytest.raises(FileNotFoundError):
        read(f"absent.{suffix}")


def mutate(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randint(0, len(content)), rng.randint(0, len(content))
        mark = bytes([rng.choice(b"\0\n\r\t ,.:;|%?'\"\\{}@9-")])
        piece = rng.choice([b"", mark, mark, rng.randbytes(1), content[other : other + 20]])
        content[at : at + rng.choice([0, 1, 1, len(piece), 12, 400])] = piece
    return bytes(content)


def mutate_member(content, rng):
    """Damage to the archive itself rarely gets past its checksums."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        chosen = rng.choice([name for name in old.namelist() if name.startswith("xl/")])
        for name in old.namelist():
            new.writestr(name, mutate(old.read(name), rng) if name == chosen else old.read(name))
    return result.getvalue()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_give_a_table_or_a_value_error(read, name):
    for seed in range(int(os.environ.get("JITTREE_FUZZ_FILES", 40))):
        damage = mutate_member if name == "t.xlsx" and seed % 4 else mutate
        try:
            frame = read(name, damage(SAMPLES[name], random.Random(seed)))
        except ValueError as error:
            assert name in str(error), seed
        else:
            assert len(frame) > 0, seed
