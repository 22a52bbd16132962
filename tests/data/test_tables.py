"""Files as people save them give the same table as the clean file, or an error that names the cause."""

import bz2
import csv
import datetime as dt
import gzip
import io
import json
import logging
import lzma
import pickle
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from paperrun.common.errors import InputError
from paperrun.data.tables import Column, ReadOptions, read_table

COLUMNS = [
    Column("id", "label"),
    Column("free text", option="data.text_column"),
    Column("amount", "number", nullable=True),
    Column("day", "date"),
    Column("paid", "boolean"),
]
NAMES = [column.name for column in COLUMNS]
# Settles every ambiguity: the 25th is no month, and .5 is no group of thousands.
ANCHOR = ("007", 'NA, "café";\nnext | line', 1234567.5, dt.datetime(2024, 3, 25), True)
ROWS = st.lists(
    st.tuples(
        st.sampled_from(["001", "NA", "1e5", "null", "x y"]),
        st.text('ab ,;|\t"\n#é€', max_size=12).map(lambda text: f"t{text}"),
        st.none() | st.integers(-(10**9), 10**9).map(lambda n: n / 1000),
        st.dates(dt.date(1970, 1, 1), dt.date(2068, 1, 1)).map(lambda day: dt.datetime.combine(day, dt.time())),
        st.booleans(),
    ),
    max_size=6,
).map(lambda rows: [*rows, ANCHOR])
COMPRESSORS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstandard.compress}


def as_rows(table):
    return [tuple(None if pd.isna(cell) else cell for cell in row) for row in table.itertuples(index=False)]


def read(content, columns, name="data.csv", rest=None, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(name, columns, ReadOptions(**options), rest=rest)


def column_of(content, kind, **options):
    return [row[0] for row in as_rows(read(content, [Column("x", kind)], **options))]


@given(rows=ROWS, data=st.data())
def test_every_way_of_saving_a_csv_file(rows, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    decimal, group = pick((".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0"), (".", "'"))
    date = pick(
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%Y/%m/%d %H:%M",
        "%d %b %Y",
        "%B %d, %Y",
        "%m/%d/%Y %I:%M %p",
        "%Y%m%d",
    )
    missing, truth = (pick("", "NA", "n/a", "NULL", "#N/A", "-"), pick(("no", "yes"), ("FALSE", "TRUE"), "01", "NY"))
    padding = [""] * pick(0, 2)
    text = io.StringIO()
    text.write(pick("", "Quarterly figures\n", '# exported 2024, by "us\n# second; comment\n\n'))
    writer = csv.writer(
        text, delimiter=pick(*",;\t|"), lineterminator="\n", quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    writer.writerow([*map(pick(str, str.upper, " {} ".format, lambda name: name.replace(" ", "_")), NAMES), *padding])
    for identifier, words, amount, day, paid in rows:
        written = missing if amount is None else f"{amount:,}".translate({ord(","): group, ord("."): decimal})
        writer.writerows(
            [[identifier, words, written, day.strftime(date), truth[paid], *padding], *pick([], [[]], [[""] * 5])]
        )
    content = text.getvalue().replace("\n", pick("\n", "\r\n", "\r"))
    encoded = pick(content.encode(), *(f"\ufeff{content}".encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be")))
    ending = pick(*COMPRESSORS)
    assert (
        as_rows(read(COMPRESSORS[ending](encoded), COLUMNS, pick("é, a.csv", "data.tsv", "data.txt") + ending)) == rows
    )


def save_xlsx(frame, buffer):
    with pd.ExcelWriter(buffer) as writer:
        pd.DataFrame({"about": ["notes"]}).to_excel(writer, sheet_name="Notes")
        frame.to_excel(writer, sheet_name="Data", startrow=2, index=False)


SAVERS = {
    "a.parquet": lambda frame, buffer: frame.to_parquet(buffer),
    "a.xlsx": save_xlsx,
    "a.jsonl": lambda frame, buffer: frame.to_json(
        buffer, orient="records", lines=True, date_format="iso", double_precision=3
    ),
    **{
        f"{orient}.json": lambda frame, buffer, orient=orient: frame.to_json(
            buffer, orient=orient, date_format="iso", indent=1, double_precision=3
        )
        for orient in ("records", "columns", "split", "index")
    },
}


@given(rows=ROWS, name=st.sampled_from(list(SAVERS)), ending=st.sampled_from(["", ".gz"]))
def test_every_other_format(rows, name, ending):
    buffer = io.BytesIO()
    SAVERS[name](pd.DataFrame(rows, columns=[name.title() for name in NAMES]), buffer)
    assert as_rows(read(COMPRESSORS[ending](buffer.getvalue()), COLUMNS, name + ending)) == rows


@given(
    content=st.binary(max_size=60) | st.text('x,;"\n{}[]:1', max_size=30).map(str.encode),
    name=st.sampled_from(["a.csv", "a.json", "a.jsonl", "a.txt", "a.xlsx", "a.parquet", "a.zip", "a.tar"]),
)
def test_any_bytes_give_rows_or_a_message_that_names_the_file(content, name):
    try:
        outcome = name if len(read(content, [Column("x")], name)) else "no rows and no error"
    except InputError as error:
        outcome = str(error)
    assert name in outcome


@pytest.mark.parametrize(
    ("content", "kind", "options", "expected"),
    [
        ("x\n03/04/2024\n", "date", {"date_order": "dmy"}, [dt.datetime(2024, 4, 3)]),
        ("x\n03/04/2024\n", "date", {"date_order": "mdy"}, [dt.datetime(2024, 3, 4)]),
        ("x\n2024-03-31T01:30+01:00\n", "date", {}, [dt.datetime(2024, 3, 31, 0, 30, tzinfo=dt.UTC)]),
        ("x\n1,234\n", "number", {"decimal": ","}, [1.234]),
        ("x\n1,234\n", "number", {"decimal": "."}, [1234]),
        ("x\n1.234\n+2\n", "number", {}, [1.234, 2]),
        ("x\n0,123\n−1,5e2\n", "number", {}, [0.123, -150]),
        ('x,y\n"12,34,567",1\n', "integer", {}, [1234567]),
        ("x\nOne, two\nNA\n", "text", {}, ["One, two", "NA"]),
        ('x\ty\n"Yes," he said\t1\n"open\t0\n', "text", {}, ['"Yes," he said', '"open']),
        ('y, x\n1, "a, b"\n', "text", {}, ["a, b"]),
        ("sep=;\nx;y\na,b;c\n", "text", {}, ["a,b"]),
        ("X\ny,x\n1,a\n", "text", {}, ["a"]),
        ("x,y\n#1 fan,2\n# a comment\nx,y\nb,3\n", "text", {}, ["#1 fan", "b"]),
        ("x\nзима\n".encode("cp1251"), "text", {"encoding": "cp1251"}, ["зима"]),
        ('{"version": 1, "data": [{"x": 1}, {"X": "02"}]}', "label", {"name": "a.json"}, ["1", "02"]),
        ('{"x": "a"}\n\n{"x": "b"}', "text", {"name": "a.json"}, ["a", "b"]),
        ('["a", "b"]', "text", {"name": "a.jsonl"}, ["a", "b"]),
        ("x\r\n\r\n a, b \r\n", "text", {"name": "a.txt"}, ["x", " a, b "]),
    ],
)
def test_values(content, kind, options, expected):
    assert column_of(content, kind, **options) == expected


def test_one_column_settles_the_decimal_mark_of_another():
    assert as_rows(read("Title\na;b\n1.234;0,5\n", [], rest="number")) == [(1234, 0.5)]


@pytest.mark.parametrize(
    ("content", "kind", "options", "expected"),
    [
        ("x\n03/04/2024\n05/06/2024\n", "date", {}, "line 2, column 'x': '03/04/2024' may be day first.*date_order"),
        ("x\n13/04/2024\n04/14/2024\n", "date", {}, "line 3.*the other way from line 2"),
        ("x\n04/14/2024\n", "date", {"date_order": "dmy"}, "not a date in the order dmy"),
        ("x\n2024-02-30\n", "date", {}, "line 2.*is not a date"),
        ("x\n2024-13-01\n", "date", {}, "is not a date"),
        ("x\n45123\n", "date", {}, "is not a date"),
        ("x\nMarch 3\n", "date", {}, "is not a date"),
        ("x\n2024-01-01 10:00Z\n2024-01-01 11:00\n", "date", {}, "line 3.*no time zone"),
        ('x,y\n"1,234",a\n', "number", {}, "line 2.*'1,234'.*data.read.decimal"),
        ("x;y\n1.234;a\n", "number", {}, "data.read.decimal"),
        ("x;y\n1.5;a\n2.5;a\n1,5;b\n", "number", {}, "line 4.*'1,5'"),
        ("y,x\na,６８６\n", "number", {}, "'６８６' is not a number"),
        ("y,x\na,２０２４-１３-０１\n", "date", {}, "is not a date"),
        ('y,x\n"two\nlines",1\n\nb,12 kg\n', "number", {}, "data.csv, line 5, column 'x': '12 kg' is not a number"),
        ("x\n1e999\n", "number", {}, "too large"),
        ("x\n1.5\n", "integer", {}, "not a whole number"),
        ("x\n1\nNA\n", "number", {}, "line 3.*missing value"),
        ("x\nmaybe\n", "boolean", {}, "neither yes nor no"),
        ("x,y\n,1\n", "label", {}, "line 2.*missing"),
        ("a;b\n1;2\n", "text", {}, "no column 'x'. Found: 'a', 'b'"),
        ("x,x\n1,2\n", "text", {}, "2 columns called 'x'"),
        ("x,y\na,b\nc,d,e\n", "text", {}, "line 3 has 3 cells"),
        ("x,y\na,b\nc\n", "text", {}, "line 3 has 1 cells"),
        ('x,y\na,b\n"c,d\ne,f\n', "text", {}, "line 3.*quotation mark"),
        ("y,x\na,1\nb,2\nTotal,3\n", "number", {}, "line 4 looks like a row of totals"),
        ("x\n" + "text\n" * 20 + "a\0\n", "text", {}, "line 22 has a NUL byte"),
        ("", "text", {}, "data.csv is empty"),
        ("x,y\n\n", "text", {}, "data.csv is empty"),
        ("x\né à\n".encode() + b"caf\xe9\n", "text", {}, "line 3 has bytes that are not utf-8"),
        ("x\nэто просто текст на русском языке\n".encode("cp1251"), "text", {}, "data.read.encoding"),
        ("x\nzażółć gęślą jaźń, była mała\n".encode("cp1250"), "text", {}, "data.read.encoding"),
        (
            "x\nfine\nDvorák a Cech, Brno\n".replace("C", "Č").encode("cp1250"),
            "text",
            {},
            "line 3.*encoding=NAME: cp1252",
        ),
        ('[\n{"x": "é"}]'.encode("cp1252"), "text", {"name": "a.json"}, "line 2.*encoding=NAME"),
        ("x\na\n".encode("utf-32"), "text", {}, "line 1.*utf-32"),
        ('{"x": "a"}\n{"x": \n', "text", {"name": "a.jsonl"}, "line 2 is not valid JSON"),
        ('{"x": "a"}\n{"y": "b"}\n', "text", {"name": "a.jsonl"}, "line 2 has no column 'x'"),
        ('[{"x": "a", "x": "b"}]', "text", {"name": "a.json"}, "appears twice"),
        ('[{"x": ["a"]}]', "text", {"name": "a.json"}, "record 1.*is not text"),
        ('[{"x": "\\ud800"}]', "text", {"name": "a.json"}, "surrogate"),
        pytest.param("[" * 100_000, "text", {"name": "a.json"}, "data.read.max_depth", id="deep"),
        ('[{"x": [[[1]]]}]', "json", {"name": "a.json", "max_depth": 4}, "data.read.max_depth"),
        ("x\n" + "a" * 200, "text", {"max_line_mb": 1e-4}, "line 2.*data.read.max_line_mb"),
        ("x\n" + "a\n" * 200, "text", {"max_gb": 1e-7}, "data.read.max_gb"),
        (gzip.compress(b"x\na\n" * 99, mtime=0)[:-9], "text", {"name": "a.csv.gz"}, "cannot be read"),
        (zstandard.compress(b"x\na\n" * 99)[:-4], "text", {"name": "a.csv.zst"}, "cannot be read"),
        (pickle.dumps(["a"]), "text", {}, "pickle"),
        (b"anything", "text", {"name": "a.pkl.gz"}, "pickle"),
    ],
)
def test_errors_name_the_place_and_the_fix(content, kind, options, expected):
    with pytest.raises(InputError, match=expected):
        column_of(content, kind, **options)


def test_workbooks_keep_shown_zeros_and_ask_which_sheet():
    workbook = openpyxl.Workbook()
    for sheet in (workbook.active, workbook.create_sheet("Later")):
        sheet.append(["x"])
        sheet.append([42])
    workbook["Later"]["A2"].number_format = "00000"
    workbook.save(buffer := io.BytesIO())
    assert column_of(buffer.getvalue(), "label", name="a.xlsx", sheet="Later") == ["00042"]
    with pytest.raises(InputError, match=r"Sheet, Later\. Choose with data\.read\.sheet"):
        column_of(buffer.getvalue(), "label", name="a.xlsx")


PARTS = {"part-10.csv": b"x\nc\n", "part-2.jsonl": b'{"x": "b"}\n', "part-1.txt.gz": gzip.compress(b"a\n")}
CLUTTER = {".DS_Store": b"\0\1", "._part-1.csv": b"\0\5", "README.md": b"About", "photo.png": b"\x89PNG"}


@pytest.mark.parametrize("path", ["my [1]", "my [1]/part-*", "~/my [1]", "all.zip", "all.tar.gz"])
def test_folders_globs_and_archives(monkeypatch, tmp_path, path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("my [1]").mkdir()
    with zipfile.ZipFile("all.zip", "w") as zipped, tarfile.open("all.tar.gz", "w:gz") as tarred:
        for name, content in (PARTS | CLUTTER).items():
            Path("my [1]", name).write_bytes(content)
            zipped.writestr(f"../escaped/{name}", content)
            tarred.add(Path("my [1]", name), f"../escaped/{name}")
    assert read_table(path, [Column("x")])["x"].tolist() == ["a", "b", "c"]
    assert not (tmp_path.parent / "escaped").exists()
    with pytest.raises(InputError, match="max_files"):
        read_table(path, [Column("x")], ReadOptions(max_files=2))


@pytest.mark.parametrize("name", ["a.txt.gz", "a.txt.zst", "a.zip"])
def test_a_small_file_that_expands_hugely_is_refused(name):
    content = (b"a" * 2**16 + b"\n") * 1100
    if name == "a.zip":
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.txt", content)
    with pytest.raises(InputError, match="max_expansion"):
        column_of(buffer.getvalue() if name == "a.zip" else COMPRESSORS[Path(name).suffix](content), "text", name=name)


def test_the_log_says_what_was_understood(caplog):
    with caplog.at_level(logging.INFO, "paperrun"):
        table = read("Title\nx;y\n1,5;é\n;\n2;b\n".encode("cp1252"), [Column("x", "number")], encoding="cp1252")
    assert caplog.messages == [
        "Read 2 rows from data.csv (cp1252, semicolon-separated, decimal commas, columns x); "
        "skipped 1 lines above the header, 1 empty rows"
    ]
    assert table.index.tolist() == [("data.csv", 3), ("data.csv", 5)]


def test_a_field_that_only_later_records_have():
    lines = [json.dumps({"x": n} | ({"y": 1} if n == 4999 else {})) for n in range(5000)]
    table = read("\n".join(lines), [Column("x", "integer")], "a.jsonl", rest="number")
    assert table["x"].tolist() == list(range(5000))
    assert table["y"].notna().tolist() == [False] * 4999 + [True]


@pytest.mark.parametrize(
    ("index", "columns"), [([7, 3], 1), (pd.to_datetime(["2024-03-25", "2024-03-26"]), 2)], ids=["rows", "times"]
)
def test_the_unnamed_index_of_a_parquet_file_counts_only_if_it_holds_times(index, columns):
    pd.DataFrame({"amount": [1.0, 2.0]}, index=index).to_parquet("saved.parquet")
    assert read_table("saved.parquet", [Column("amount", "number")], rest="date").shape == (2, columns)
