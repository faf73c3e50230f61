import argparse
import csv
import gzip
import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from jittree import read_table
from jittree.cli.reading import add_reading_options, reading_options
from tests.reference import catalog, load_table, reference_path, table_names

CLEAN = "colour,weight,count\n青绿,0.5,1200\nNone,,3\nNA,12.25,-4\n"
EXPECTED = pd.DataFrame(
    {
        "colour": pd.Categorical(["青绿", "None", "NA"]),
        "weight": [0.5, np.nan, 12.25],
        "count": [1200, 3, -4],
    }
)
# Longer than the sample from which the layout is judged.
LONG = "x,code,label\n" + "".join(f"{i}.5,{i},a\n" for i in range(300))


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return write_and_read


def parse_flags(flags):
    parser = argparse.ArgumentParser()
    add_reading_options(parser)
    return reading_options(parser.parse_args(shlex.split(flags)))


SAVED_FORMS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": ("\ufeff" + CLEAN).encode("utf-16-le"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "negative in brackets": CLEAN.replace("-4", "(4)"),
    "trailing minus": CLEAN.replace("-4", "4-"),
    "title": "Melons of 2024\n\n" + CLEAN,
    "padded title": "Melons,,\r\n,,\r\n" + CLEAN,
    "blank rows": CLEAN.replace("\nNA", "\n\n,,\nNA") + ",,\n",
    "line of spaces": CLEAN.replace("\nNA", "\n  \nNA"),
    "padded cells": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",3", ', "3"'),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "question mark": CLEAN.replace(",,", ",?,"),
    "NA among numbers": CLEAN.replace(",,", ",NA,"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_give_the_clean_table(read, form):
    assert_frame_equal(read(SAVED_FORMS[form]), EXPECTED)


def test_gzip(read):
    assert_frame_equal(read(gzip.compress(CLEAN.encode()), "table.csv.gz"), EXPECTED)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16-le"])
def test_other_encodings_are_asked_for_and_then_read(read, encoding):
    with pytest.raises(ValueError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert_frame_equal(read(CLEAN.encode(encoding), encoding=encoding), EXPECTED)


@pytest.mark.parametrize("content", ["a,1.5\nb,2\n", " a   1.5\nb  2 \n"])
def test_uci_data_has_no_header(read, content):
    frame = read(content, "table.data")
    assert frame.to_dict("list") == {"column_1": ["a", "b"], "column_2": [1.5, 2.0]}


@pytest.mark.parametrize(
    ("content", "cause", "flags", "last_value"),
    [
        (LONG + "\noops,1,a\n", "line 303, column 'x': 'oops'", "--column-type 'x=text'", "oops"),
        ("x\n1\n2\nlost\n4\n", "line 4, column 'x': 'lost'", "--missing-value='lost'", 4),
        ("x;y\n1.234;a\n", "line 2.*'1.234'", "--decimal ','", 1234),
        ('x,y\n"1,234",a\n', "line 2.*'1,234'", "--decimal ','", 1.234),
        ("x\n01/02/2024\n", "ambiguous", "--date-format '%d/%m/%Y'", pd.Timestamp("2024-02-01")),
        ("1,a\n2,b\n", "line 1 looks like data", "--no-header", 2),
        ("2023,2024\n5,6\n", "line 1 looks like data", "--header", 5),
        ("a,a\nx,y\n1,2\n", "'a' is repeated", "--skip-rows 1", 1),
    ],
    ids=range(8),
)
def test_doubts_name_the_flag_that_settles_them(read, content, cause, flags, last_value):
    with pytest.raises(ValueError, match=f"{cause}.*{re.escape(flags)}"):
        read(content)
    assert read(content, **parse_flags(flags)).iloc[-1, 0] == last_value


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        (LONG + "1.5,2\n", "line 302 has 2 cells"),
        (LONG + "1.5,2,a,b\n", "line 302 has 4 cells"),
        (LONG + '1.5,2,"a\n2.5,3,b\n', "line 302: a quote is never closed"),
        ((LONG * 9).encode() + b"1.5,2,\xe9\n", "--encoding"),
        ("x,y\na,1\nb,2\nTotal,3\n", "line 4 holds totals"),
        ("x\n" + "".join(f"{i} kg\n" for i in range(20)), "'0 kg' is a number with a unit"),
        ("x\n2024-01-31\n2024-02-31\n", "line 3.*'2024-02-31' is not a date"),
    ],
    ids=range(9),
)
def test_malformed_files(read, content, message):
    with pytest.raises(ValueError, match=rf"table\.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    "options",
    [{"delimiter": "ab"}, {"decimal": "x"}, {"header": 0}, {"skip_rows": -1}, {"encoding": "x"}],
)
def test_bad_options_are_named(read, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read(CLEAN, **options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["007", "12"], pd.Categorical(["007", "12"])),
        (["2", "4", "more", "more"], pd.Categorical(["2", "4", "more", "more"])),
        (["e\u0301", "é"], pd.Categorical(["é", "é"])),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["TRUE", "false"], [True, False]),
        (["true", "?"], pd.array([True, None], dtype="boolean")),
        (["?", "?"], [np.nan, np.nan]),
    ],
)
def test_inferred_types(read, cells, expected):
    assert_frame_equal(read("\n".join(["x", *cells])), pd.DataFrame({"x": expected}))


@pytest.mark.parametrize(
    "cell", ["2024-02-13", "2024/2/13", "13.02.2024", "2/13/2024", "2024-02-13T01:00+01:00"]
)
def test_unambiguous_dates(read, cell):
    expected = pd.Timestamp("2024-02-13", tz="UTC" if "+" in cell else None)
    assert read(f"x\n{cell}\n?\n").x.tolist() == [expected, pd.NaT]


def test_a_code_far_down_keeps_its_column_as_text(read):
    with pytest.warns(UserWarning, match=r"table\.csv: .*301 codes.*code=number"):
        frame = read(LONG + "1.5,007,a\n")
    assert frame.code.tolist()[-2:] == ["299", "007"]


def test_types_override_inference(read):
    types = {"a": "text", "b": "number", "c": "boolean", "d": "datetime"}
    frame = read("a,b,c,d\n1.50,007,yes,20240213\n", types=types)
    assert frame.iloc[0].tolist() == ["1.50", 7, True, pd.Timestamp("2024-02-13")]


def test_a_type_for_an_absent_column_is_pointed_out(read):
    with pytest.warns(UserWarning, match="'color'"):
        read(CLEAN, types={"color": "text"})


def test_a_lone_lookalike_is_pointed_out_and_kept(read):
    with pytest.warns(UserWarning, match=r"line 5.*'yes\.'.*'Yes'"):
        assert read("x\nYes\nYes\nYes\nyes.\n").x.nunique() == 2


WORDS = st.text('xyzé瓜 ,;|"\t\n', max_size=6).map(lambda middle: f"w{middle}w")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(
        st.tuples(st.floats(allow_nan=False), st.integers(-(10**17), 10**17), WORDS),
        min_size=1,
        max_size=8,
    ),
    delimiter=st.sampled_from(",;\t"),
)
def test_written_tables_come_back_exactly(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("a", "b", "c"), *rows])
    path = tmp_path_factory.mktemp("round_trip") / "table.csv"
    path.write_bytes(text.getvalue().encode())
    assert list(read_table(path, decimal=".").itertuples(index=False, name=None)) == rows


@pytest.mark.parametrize("name", table_names())
def test_reference_tables(name):
    X, y = load_table(name)
    zero_padded = dict.fromkeys(["A11", "A14"], "number") if name == "credit-a" else None
    frame = read_table(reference_path("tables", catalog().loc[name].file), types=zero_padded)
    assert frame.shape == (len(y), X.shape[1] + 1)
    assert_frame_equal(frame[X.columns].isna(), X.isna())
    numeric = X.select_dtypes("number")
    assert_frame_equal(frame[numeric.columns], numeric, check_exact=True)


@pytest.mark.parametrize(
    "cells", ["2/13/49 12/31/50", "13.02.49 31.12.50", "13-02-49 31-12-50", "13-Feb-49 31-Dec-50"]
)
def test_two_digit_years_need_their_century(read, cells):
    text = "\n".join(["x", *cells.split()])
    with pytest.raises(ValueError, match=r"line 2, column 'x': .* century.*--first-year"):
        read(text)
    expected = [pd.Timestamp("2049-02-13"), pd.Timestamp("1950-12-31")]
    assert read(text, first_year=1950).x.tolist() == expected


def test_a_leap_day_must_exist_in_its_century(read):
    assert read("x\n2/29/00 9:30\n", first_year=2000).x[0] == pd.Timestamp("2000-02-29 09:30")
    with pytest.raises(ValueError, match="'2/29/00' is not a date"):
        read("x\n2/29/00\n", first_year=1900)


def test_one_message_asks_for_order_and_century(read):
    with pytest.raises(ValueError, match=r"ambiguous.*--date-format.*--first-year"):
        read("x\n01/02/03\n")


def test_failed_formulas_are_missing_numbers(read):
    column = read("x\n1.5\n#DIV/0!\n#VALUE!\n2\n").x
    assert (column.sum(), column.isna().sum()) == (3.5, 2)


@pytest.mark.parametrize("mark", ["-", ".", "\u2014"])
def test_many_placeholders_do_not_turn_numbers_into_text(read, mark):
    text = "x\n" + f"1\n{mark}\n2\n" * 5
    with pytest.raises(ValueError, match=r"line 3.*--missing-value"):
        read(text)
    assert read(text, missing_values=mark).x.sum() == 15


@pytest.mark.parametrize(
    ("cell", "time"), [("2024-02", "2024-02-01"), ("2/13/2024 9:00:00.5", "2024-02-13 09:00:00.5")]
)
def test_months_and_fractions_of_a_second(read, cell, time):
    assert read(f"x\n{cell}\n").x[0] == pd.Timestamp(time)


def test_a_wide_table_with_decimal_commas_and_a_late_word(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((40, 2_100))).add_prefix("gene ")
    table["code"] = [f"{i:03}" for i in range(20)] * 2
    table.iloc[-1, 1] = np.nan
    table.to_csv(tmp_path / "wide.csv", sep=";", decimal=",", na_rep="n/a", index=False)
    read = read_table(tmp_path / "wide.csv")
    assert_frame_equal(read, table.astype({"code": "category"}))
