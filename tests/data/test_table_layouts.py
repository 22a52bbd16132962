"""Dates that leave something open, headers of two rows, partitions, and formats that are not read."""

import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.data.tables import Column, ReadOptions, delimited, encodings, find_files, read_table, stream_rows
from tests.data.test_tables import as_rows, column_of, read

MONTHS = pd.date_range("2015-01", "2024-12", freq="MS")
DAYS = pd.date_range("2023-11-01", "2024-02-29")


def written(dates, form):
    return "x\n" + "".join(f"{text}\n" for text in dates.strftime(form))


@pytest.mark.parametrize(
    ("dates", "form", "options"),
    [
        *((MONTHS, form, {}) for form in ("%b-%y", "%y-%b", "%B %y", "%b'%y", "%m/%Y", "%YM%m", "%b %Y", "%Y-%m")),
        *((MONTHS, form, {}) for form in ("%m/%y", "%Y%m")),
        (MONTHS[::-1], "%b-%y", {}),
        (MONTHS.take(pd.Series(range(120)).sample(frac=1, random_state=0)), "%b-%y", {}),
        (MONTHS[::12], "%b-%y", {"date_order": "dmy"}),
        (pd.date_range("1950-01", "2020-12", freq="MS"), "%b-%y", {}),
        (pd.date_range("1949-01", "1960-12", freq="MS"), "%b-%y", {"first_year": 1949}),
        *((DAYS, form, {}) for form in ("%y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%y-%b-%d", "%b %d, %y")),
        (pd.date_range("1968-12-01", "1969-02-01"), "%d%b%y", {}),
    ],
)
def test_the_column_settles_a_short_date(dates, form, options):
    assert column_of(written(dates, form), "date", **options) == dates.tolist()


def test_quarters_begin_on_their_first_day():
    assert (
        column_of("x\n2024Q1\n2024-Q2\nQ4 2024\n", "date") == pd.to_datetime(["2024-01", "2024-04", "2024-10"]).tolist()
    )


@pytest.mark.parametrize(
    ("dates", "form", "question"),
    [
        (DAYS, "%b-%d", "a day without a year"),
        (DAYS, "%d-%b", "a day without a year"),
        (DAYS, "%m/%d", "a day without a year"),
        (DAYS[:12], "%d/%m", "is not a date"),
        (MONTHS[60:72], "%y%m%d", "is not a date"),
        (MONTHS[::12], "%b-%y", "a day without a year"),
        (DAYS[:30], "%y/%m/%d", "year first or last"),
        (pd.date_range("1949-01", "1960-12", freq="MS"), "%b-%y", "data.read.first_year"),
    ],
)
def test_a_short_date_with_two_readings_is_asked_about(dates, form, question):
    with pytest.raises(InputError, match=f"line [0-9]+, column 'x'.*{question}"):
        column_of(written(dates, form), "date")


ROWS = "a,1,2\nb,3,4\nc,5,6\n"


@pytest.mark.parametrize(
    ("header", "options", "names"),
    [
        ("id,score,score\n,maths,art\n", {}, ["id", "score maths", "score art"]),
        ("id,score,score\nid,maths,art\n", {}, ["id", "score maths", "score art"]),
        ("id,score,\n,maths,art\n", {}, ["id", "score maths", "score art"]),
        ("Title\nid,mass,length\n,(kg),[m]\n", {}, ["id", "mass", "length"]),
        ("id,mass,length\nname,kg,m\n", {"header_rows": 2}, ["id", "mass", "length"]),
        ("Price,Close,Close\nTicker,A,B\nid,,\n", {}, ["id", "Close A", "Close B"]),
    ],
)
def test_a_header_of_several_rows(header, options, names):
    table = read(header + ROWS, [], rest="text", **options)
    assert list(table) == names
    assert table["id"].tolist() == ["a", "b", "c"]


def test_words_over_numbers_may_be_a_row_of_data():
    content = "id,first,second\nz,DNF,DNF\n" + ROWS
    with pytest.raises(InputError, match=r"line 2 .*data\.read\.header_rows=2"):
        read(content, [], rest="text")
    assert len(read(content, [], rest="text", header_rows=1)) == 4
    assert len(next(stream_rows(find_files("data.csv", ReadOptions()), [], rest="text", verbatim=True))) == 4


@pytest.mark.parametrize("separator", ",\t")
def test_quotation_marks_behind_backslashes(separator):
    content = f'"y"{separator}"x"\n1{separator}"the \\"long\\" one, C:\\zinc"\n2{separator}"a\\\\b"\n'
    assert column_of(content, "text") == ['the "long" one, C:\\zinc', "a\\b"]


def test_a_backslash_that_ends_a_cell_is_text():
    assert column_of('x,y\n"C:\\",1\n', "text") == ["C:\\"]


@pytest.mark.parametrize("path", ["seed=1/table", "seed=1/table/*/*/*.parquet"])
def test_partition_columns_come_from_the_folders_below_the_path(path):
    frame = pd.DataFrame({"x": [1.0, 2.0, 3.0], "site": ["a/b", "c d", "c d"], "year": [2023, 2023, 2024]})
    frame.to_parquet("seed=1/table", partition_cols=["site", "year"])
    table = read_table(path, [Column("x", "number"), Column("year", "integer")], rest="label")
    assert as_rows(table) == [(1, 2023, "a/b"), (2, 2023, "c d"), (3, 2024, "c d")]
    assert as_rows(read_table(path, [Column("site", "label")])) == [("a/b",), ("c d",), ("c d",)]


@pytest.mark.parametrize(("name", "content"), [("a.csv", "x,year\n1,2024\n"), ("a.jsonl", '{"x": 1, "year": 2024}')])
def test_any_format_may_be_partitioned_and_its_own_columns_come_first(name, content):
    (folder := Path("table/Site=a/year=1999")).mkdir(parents=True)
    (folder / name).write_text(content)
    assert as_rows(read_table("table", [Column("site", "label")], rest="text")) == [("a", "1", "2024")]
    assert as_rows(read_table("table", [], rest="number")) == [(1, 2024)]


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.arff", b"@relation a\n@data\n1,2\n", "ARFF format"),
        ("a.svm", b"1 1:0.5 2:3\n", "SVM format"),
        ("a.smi", b"CCO ethanol\n", "SMI format"),
        ("a.sav", b"$FL2", "SAV format"),
        ("a.xls", b"<html><table>", "XLS format"),
        ("a.data", b"ARROW1\0\0", "Arrow or Feather"),
    ],
)
def test_a_format_that_is_not_read_is_named(name, content, what):
    with pytest.raises(InputError, match=what):
        column_of(content, "number", name=name)


@given(rows=st.lists(st.lists(st.text('x ,"\n#é', max_size=4), min_size=2, max_size=2), min_size=1, max_size=12))
def test_blocks_of_any_size_give_the_rows_and_lines_of_the_csv_module(rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([["a", "b"], *rows, ["y", "z"]])

    def outcome():
        table = read(text.getvalue(), [Column("a"), Column("b")], separator=",")
        return as_rows(table), table.index.tolist()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encodings, "_BLOCK_CHARACTERS", 3)
        patch.setattr(encodings, "CHUNK_ROWS", 2)
        by_arrow = outcome()
        patch.setattr(delimited, "_is_well_quoted", lambda *_: False)
        assert by_arrow == outcome()
    assert by_arrow[0] == [*(tuple(row) for row in rows if "".join(row).strip()), ("y", "z")]


def test_json_lines_keep_their_text_and_their_long_numbers():
    records = [{"x": "2024-01-01T00:00", "id": 0.5}, {"x": "2024-01-02", "id": 2**60 + 1}]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert as_rows(read_table("a.jsonl", [Column("x"), Column("id", "label")])) == [
        ("2024-01-01T00:00", "0.5"),
        ("2024-01-02", str(2**60 + 1)),
    ]


def test_an_option_that_is_not_set_changes_no_stored_digest():
    assert value_digest(ReadOptions().model_dump())[:16] == "cfc7a748aab3ec82"
    assert ReadOptions(header_rows=2).model_dump()["header_rows"] == 2


@pytest.mark.parametrize(
    "text",
    [
        "Wed Jan 10 2024 12:00:00 GMT+0100 (Central European Standard Time)",
        "2024-01-10 12:00 UTC+01:00",
        "2024-01-10 06:00 GMT-5",
        "2024-01-10 16:30 UTC+5:30",
        "20240110T120000+0100",
        "20240110T110000Z",
    ],
)
def test_an_offset_is_east_of_greenwich_however_it_is_written(text):
    assert column_of(f"x\n{text}\n", "date") == [pd.Timestamp("2024-01-10 11:00Z")]


@pytest.mark.parametrize(
    ("cells", "other"),
    [
        (["2008-09", "2009-10", "2010-11"], "a span of two years"),
        ([f"{year}.{quarter}" for year in (2020, 2021) for quarter in range(1, 5)], "another part of a year"),
        (MONTHS.strftime("%y%m"), "a year and a month"),
    ],
)
def test_what_only_passes_for_months_or_years_is_asked_about(cells, other):
    with pytest.raises(InputError, match=f"line .*, or {other}"):
        column_of("\n".join(["x", *cells]), "date")


def test_years_and_months_that_are_what_they_seem():
    for cells in (["1901", "1912", "2002"], ["2020-1", "2021-1"], ["2020-9", "2020-10", "2021-1"]):
        assert column_of("\n".join(["x", *cells]), "date") == [pd.Timestamp(cell) for cell in cells]


def test_the_logs_and_leftovers_of_spark_are_no_data():
    for folder in ("own/site=a", "own/_temporary/0/site=a"):
        Path(folder).mkdir(parents=True)
        pd.DataFrame({"x": ["1"]}).to_parquet(f"{folder}/part.parquet")
    assert as_rows(read_table("own", [], rest="text")) == [("1", "a")]
    Path("own/_delta_log").mkdir()
    Path("own/_delta_log/0.json").write_text('{"remove": {"path": "site=a/part.parquet"}}')
    with pytest.raises(InputError, match="a Delta table"):
        read_table("own", [], rest="text")


@pytest.mark.parametrize(
    ("header", "options", "names"),
    [
        (",North,South\nday,sales,sales", {}, ["day", "North", "South"]),
        (",North,South\nday,sales,sales", {"header_rows": 2}, ["day", "North", "South"]),
        ("When,Sales,\nday,north,south", {"header_rows": 2}, ["day", "north", "south"]),
    ],
)
def test_no_row_is_lost_when_the_wanted_name_is_in_the_second_row(header, options, names):
    rows = "".join(f"\n2024-01-0{day},{day},0" for day in range(1, 6))
    table = read(header + rows, [Column("day", "date")], rest="number", **options)
    assert list(table) == names
    assert table[names[1]].tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("second", ["", "kg"])
def test_a_second_row_may_be_short(second):
    table = read(f"x,y\n{second}\n1,2\n3,4\n", [Column("x", "number")], rest="number", header_rows=2)
    assert as_rows(table) == [(1, 2), (3, 4)]
