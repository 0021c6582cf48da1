"""A file as people save it gives the clean file's table, or a message that names the fix."""

import gzip
import random
import warnings
import zipfile
from pathlib import Path

import duckdb
import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from click import command, echo
from click.testing import CliRunner

from symid.cli.inputs import takes_data
from symid.errors import DataError, LimitError, OptionError, SymidError, SymidWarning
from symid.tables import delimited
from symid.tables.counts import count
from symid.tables.files import TableFile
from symid.tables.frames import collected, open_table

CLEAN = "arm,X,Y\nNone,0,1.5\ndrug é,1,-1234.25\nNone,1,\n"
TABLE = {"arm": ["None", "drug é", "None"], "X": [0, 1, 1], "Y": [1.5, -1234.25, None]}
SEMICOLONS = CLEAN.replace(",", ";")


def table(data, wanted=tuple(TABLE)):
    return collected(open_table(data, wanted)).to_dict(as_series=False)


@pytest.fixture
def read(tmp_path):
    def read_text(text, wanted=tuple(TABLE), **options):
        path = tmp_path / "data [1].CSV"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return table(TableFile(path, **options), wanted)

    return read_text


SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-1234.25", '"-1234,25"'),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("-1234", "−1\u00a0234"),
    "thousands commas": CLEAN.replace("-1234.25", '"-1,234.25"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "mark before a quote": "\ufeff" + CLEAN.replace("arm", '"arm"'),
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "title": "Trial report, 2024; draft\n\n" + CLEAN,
    "title that is a name": "Y,,\n,,\n" + CLEAN,
    "title on two lines": '"Trial\nreport"\n' + CLEAN,
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "padded cells": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",", ", ").replace("1.5", '"1.5"'),
    "extra separators": CLEAN.replace("\n", ",\n"),
    "extra separators below the header": CLEAN.replace("\n", ",\n").replace("Y,", "Y"),
    "short row": CLEAN.removesuffix(",\n"),
    "notes below": CLEAN + "\nSource: a survey\n# saved today\n",
    "joined files": CLEAN.replace("None,1", "arm,X,Y\nNone,1"),
    "accents apart": CLEAN.replace("é", "e\u0301"),
    "pandas' index": ",arm,X,Y\n0,None,0,1.5\n1,drug é,1,-1234.25\n2,None,1,\n",
    "R's write.table": '"arm" "X" "Y"\n"1" "None" 0 1.5\n"2" "drug é" 1 -1234.25\n"3" "None" 1 NA',
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("wanted", [tuple(TABLE), None])
def test_ways_of_saving(read, name, wanted):
    assert read(SAVED[name], wanted) == TABLE


def test_headers_in_another_case(read):
    assert read(CLEAN.replace("arm,X,Y", " ARM ,x,y")) == TABLE
    assert read("x,X\n1,2\n", ["X", "x"]) == {"X": [2], "x": [1]}
    assert read("^a$,*,len\n1,2,3\n", ["^a$", "*"]) == {"^a$": [1], "*": [2]}


@pytest.mark.parametrize(
    "word", ["NA", "n/a", "NaN", "nan", "NULL", "null", ".", ".a", "-", "?", "#N/A", " ", '""']
)
def test_missing_numbers(read, word):
    assert read(CLEAN.replace("1,\n", f"1,{word}\n")) == TABLE


def test_labels_stay_labels(read):
    labels = ["None", "none given", "-", "Na", "3+", "1", "inf"]
    assert read("\n".join(["A", *labels, "NA", "N/A"]), ["A"]) == {"A": [*labels, None, None]}
    assert read("A\nNA\n01\nAa\naa\n", ["A"], labels="a") == {"A": ["NA", "01", "Aa", "aa"]}
    assert read("A\nTRUE\nfalse\nNA\n", ["A"]) == {"A": [True, False, None]}
    assert read('A,B\n5" nail,1\n6" nail,2\n', ["A"]) == {"A": ['5" nail', '6" nail']}


def test_declared_missing_values(read):
    found = read(
        "A;B;C\n-99;refused;-99,0\n-99.0;a;1,5\n1;b; -99\n", None, missing=[-99, "refused"]
    )
    assert found == {"A": [None, None, 1], "B": [None, "a", "b"], "C": [None, 1.5, None]}


@pytest.mark.parametrize("levels", [2, 1000])
@pytest.mark.parametrize(("last", "value"), [("2.5", 2.5), ("2,5", 2.5), ("NaN", None), ("7 ", 7)])
def test_types_come_from_whole_columns(read, levels, last, value):
    rows = "".join(f"{i % levels};0\n" for i in range(3000))
    assert read(f"A;B\n{rows}{last};0\n", ["A"])["A"] == [*(i % levels for i in range(3000)), value]


def test_large_whole_numbers_keep_their_digits(read):
    assert read("A\n9007199254740993\n", ["A"]) == {"A": [9007199254740993]}


def test_one_column_of_decimal_commas(read):
    assert read("Y\n1,5\n2,25\n", ["Y"]) == read("Y\n1,5\n2,25\n", None) == {"Y": [1.5, 2.25]}


def test_the_decimal_mark_is_never_guessed(read):
    for text in ("A;B\n1.234;1\n", "A;B\n1,234;1\n", 'A,B\n"1,234",1\n', 'A,B\n1.234,"1,2"\n'):
        with pytest.raises(DataError, match="--decimal"):
            read(text, ["A"])
        assert {read(text, ["A"], decimal=mark)["A"][0] for mark in ".,"} == {1.234, 1234}
    assert read("A,B\n1.234,1\n", ["A"]) == read("A;B\n1.234;0.5\n", ["A"]) == {"A": [1.234]}
    assert read("A;B\n1.234;0,5\n", ["A"]) == {"A": [1234]}


def test_a_row_of_totals(read):
    with pytest.warns(SymidWarning, match="Total"):
        assert read(CLEAN + "Total,2,-1232.75\n") == TABLE
    assert read("knee,n\nPartial,3\nTotal,5\n", None) == {"knee": ["Partial", "Total"], "n": [3, 5]}


MEASURED = "".join(f"{i}.5\n" for i in range(300))
REFUSED = [
    ("", "empty"),
    ("B,C\n1,2\n", "no column 'A'"),
    ("A,A\n1,2\n", "Two columns"),
    ("A,B\n" + "1,2\n" * 500 + "1,2,5\n", "Line 502 .* 3 cells"),
    ("B,A,C\n" + "a,1,2\n" * 500 + "b, c,1,2\n", "Line 502 .* 4 cells"),
    ('A,B\n1,2\n1,"a\n2,b\n', "Line 3 .* quote"),
    ("A\né\n".encode("cp1252"), "--encoding"),
    (("A\n" + "a\n" * 20_000 + "é\n").encode("cp1252"), "--encoding"),
    ("A\n1\n".encode("utf-16"), "--encoding"),
    ("A;B\n1.5;0\n2,5;0\n", "both"),
    ("A\n" + MEASURED + "about 3\n", "'about 3'.*\n.*--missing"),
    ("A\n" + MEASURED.replace("\n", " kg\n"), "unit"),
    ("A\nyes\nYes\nno\n", "both 'Yes' and 'yes'"),
    ("A\nnull\npresent\n", "--labels"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_refusals_name_the_cause(read, text, cause):
    with pytest.raises(DataError, match=cause):
        read(text, ["A"])


def test_a_table_without_names_is_refused(read):
    with pytest.raises(DataError, match="row of names"):
        read("0.5,1.5\n2.5,3.5\n", None)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings(read, encoding):
    assert read(CLEAN.encode(encoding), encoding=encoding) == TABLE


def test_options_are_checked(read):
    assert read(CLEAN.replace(",", ":"), separator=":") == TABLE
    for options in ({"separator": "::"}, {"decimal": ";"}):
        with pytest.raises(OptionError):
            TableFile("a.csv", **options)


def test_frames_of_any_library():
    frame = pd.DataFrame({" ARM": ["None"], "x": [1], "other": [0]})
    arrow = pa.table(frame)
    for data in (frame, arrow, pl.from_pandas(frame).lazy(), duckdb.from_arrow(arrow)):
        assert table(data, ["X", "arm"]) == {"X": [1], "arm": ["None"]}


def test_large_files_stay_on_disk(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    pl.DataFrame(TABLE).write_parquet(tmp_path / "a.parquet")
    for name in ("a.csv", "a.parquet"):
        frame = open_table(tmp_path / name, ["X"])
        assert isinstance(frame, nw.LazyFrame)
        (tmp_path / name).unlink()
        with pytest.raises(DataError):
            collected(frame)


def copy_sample(frame, path):
    """Copy `TABLE` as xlwt, pyxlsbwriter, odfpy or ReadStat wrote it."""
    path.write_bytes((Path(__file__).parent / f"samples/trial{path.suffix}").read_bytes())


WRITERS = {
    **dict.fromkeys(["xls", "xlsb", "ods", "sas7bdat"], copy_sample),
    "parquet": pl.DataFrame.write_parquet,
    "feather": pl.DataFrame.write_ipc,
    "xlsx": pl.DataFrame.write_excel,
    "xlsm": pl.DataFrame.write_excel,
    "dta": lambda frame, path: pyreadstat.write_dta(frame.to_pandas(), path),
    "sav": lambda frame, path: pyreadstat.write_sav(frame.to_pandas(), path),
    "zsav": lambda frame, path: pyreadstat.write_sav(frame.to_pandas(), path, compress=True),
    "xpt": lambda frame, path: pyreadstat.write_xport(frame.to_pandas(), path),
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode())),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_other_kinds_of_file(tmp_path, ending):
    path = tmp_path / f"data.{ending}"
    WRITERS[ending](pl.DataFrame(TABLE), path)
    assert table(path) == table(path, None) == TABLE
    assert table(TableFile(path, missing=1.5), ["y"]) == {"y": [None, -1234.25, None]}
    assert table(TableFile(path, labels=["X"]), ["X"]) == {"X": ["0", "1", "1"]}
    for content in (b"", b"not a table", path.read_bytes()[:20]):
        path.write_bytes(content)
        with pytest.raises(DataError):
            table(path)


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_value_labels_apply_on_request(tmp_path, kind):
    path, frame = tmp_path / f"a.{kind}", pd.DataFrame({"X": [0, 1, 9], "T": ["a", "", "b"]})
    getattr(pyreadstat, f"write_{kind}")(
        frame, path, variable_value_labels={"X": {0: "no", 9: "?"}}
    )
    assert table(path, None) == {"X": [0, 1, 9], "T": ["a", None, "b"]}
    assert table(TableFile(path, labels="X", missing=9), ["X"]) == {"X": ["no", "1", None]}


def test_a_stata_float_is_the_number_that_was_typed(tmp_path):
    path = tmp_path / "a.dta"
    pd.DataFrame({"dose": [0.1, 0.2, 0.1, 9.9]}, dtype="float32").to_stata(path, write_index=False)
    assert count(path, ["dose"]).levels == {"dose": [0.1, 0.2, 9.9]}
    assert count(TableFile(path, missing=9.9), ["dose"]).levels == {"dose": [0.1, 0.2]}


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows, 2):
                sheet.write_row(i, 1, row)
    return path


def test_workbooks(tmp_path):
    rows = [["Title"], [], [" a", "B"], [1.2345678901234e-12, "1,5"], [], [1.234, "n/a"]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], empty=[], data=rows)
    assert table(path, ["A", "B"]) == {"A": [1.2345678901234e-12, 1.234], "B": [1.5, None]}
    assert table(TableFile(path, decimal=","), None)["a"][1] == 1.234
    path = workbook(tmp_path / "b.xlsx", old=[["A"], [1]], new=[["A"], [2]])
    with pytest.raises(DataError, match="--sheet"):
        table(path, ["A"])
    for sheet in ("new", 2):
        assert table(TableFile(path, sheet=sheet), ["A"]) == {"A": [2]}
    with pytest.raises(DataError, match="Did you mean 'new'"):
        table(TableFile(path, sheet="neww"))


def test_oversize_tables_are_refused(tmp_path, read, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "X")
        sheet.write("XFD1048576", 1)
    with pytest.raises(LimitError, match="cells"):
        table(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "")
        archive.infolist()[0].file_size = 3_000_000_000
    with pytest.raises(LimitError, match="bytes"):
        table(tmp_path / "bomb.xlsx")
    for text in ("x" * 3_000_000, "x," * 100_000):
        with pytest.raises(LimitError):
            read(text)
    monkeypatch.setattr(delimited, "REWRITTEN_BYTES", 1000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"X\n" + b"1\n" * 1000))
    with pytest.raises(LimitError, match="bytes"):
        table(tmp_path / "a.csv.gz")


def test_reading_options_on_the_command_line():
    @command
    @takes_data
    def show(data):
        echo(table(data, ["A"]))

    options = ["--separator", "tab", "--decimal", ",", "--missing", "9", "--encoding", "cp1252"]
    result = CliRunner().invoke(show, ["-", *options], input=b"A\t\xe9\n1,234\t0\n9\t0\n")
    assert result.stdout == "{'A': [1.234, None]}\n"


def test_fuzzing_gives_a_table_or_a_message(read, rounds=300):
    generator, tables = random.Random(0), 0
    pieces = [*',;\t "\n\r\0.-#\ufeff', "NA", "1e999", "Total", "arm", "true", "9" * 30]
    for _ in range(rounds):
        text = list(generator.choice(list(SAVED.values())))
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(text) + 1)
            text[start : start + generator.choice([0, 1, 9])] = generator.choice(pieces)
        try:
            with warnings.catch_warnings(action="ignore"):
                tables += bool(read("".join(text), generator.choice([None, ["X"], list(TABLE)])))
        except SymidError as error:
            # A cause would be another library's failure, which a message of ours should replace.
            assert error.__cause__ is None, "".join(text)
    assert tables > rounds // 10
