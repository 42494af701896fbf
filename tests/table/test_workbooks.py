"""Workbooks in each format. The fixtures were written by LibreOffice, pyxlsbwriter and msoffcrypto."""

import io
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_table

FIXTURES = Path(__file__).parents[1] / "fixtures" / "workbooks"
ROWS = [["town", "price"], ["Leeds", 1.5], ["York", 2.5], ["Leeds", 5]]


def book_of(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "t.xlsx").write_bytes(content if isinstance(content, bytes) else saved(content))
        return read_table("t.xlsx", root=tmp_path)

    return read


def counted(table, words):
    return sum(change.count for change in table.changes if words in change.what)


@pytest.mark.parametrize("ending", ["xlsx", "xlsb", "xls", "ods"])
def test_each_format_gives_the_same_table(ending):
    table = read_table(Source(path=f"sales.{ending}"), root=FIXTURES)
    assert table.frame.fillna({"ratio": -1}).to_dict("list") == {
        "town": ["Leeds", "Leeds", "北京", "York"],
        "price": [1.234, 2.5, 1250, -4],
        "sold": list(pd.to_datetime(["2024-03-25", "2024-04-01", "2024-04-02", "2024-05-09"])),
        "code": ["007", "008", "009", "010"],
        "ratio": [0.5, -1, 1.5, 4],
    }
    assert (table.form["sheet"], counted(table, "data.sheet")) == ("销售", 1)
    assert counted(table, "error") == counted(table, "merged") == (ending != "xlsb")  # its writer makes neither


def test_formulas_that_were_never_computed_are_counted_gaps(read):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([*ROWS, ["Hull", "=1+1"]]):
            sheet.write_row(at, 0, row)
    for table in (read(file.getvalue()), read(book_of([*ROWS, ["Hull", "=1+1"]]))):
        assert (table.frame.price.isna().tolist(), counted(table, "formula")) == ([False, False, False, True], 1)


def test_a_cell_merged_both_ways_is_repeated_on_its_rows(read):
    book = book_of([["town", "part", "price"], ["Leeds", None, 1], [None, None, 2], ["York", "east", 4]])
    book["s1"].merge_cells("A2:B3")
    assert read(book).frame.town.tolist() == ["Leeds", "Leeds", "York"]


def test_a_merge_down_a_whole_column_adds_no_rows(read):
    book = book_of([["town", "price"], ["Leeds", 1], [None, 2]])
    book["s1"].merged_cells.add("A2:A1048576")
    assert read(book).frame.town.tolist() == ["Leeds", "Leeds"]


def test_entries_whose_times_disagree_are_read(read):
    content = bytearray(saved(book_of(ROWS)))
    for entry in zipfile.ZipFile(io.BytesIO(content)).infolist():
        content[entry.header_offset + 10] ^= 1
    assert len(read(bytes(content)).frame) == 3


@pytest.mark.parametrize(
    ("first", "sheet"),
    [
        (ROWS, "s1"),
        ([["level", "side"], *[["low", "left"], ["high", "right"]] * 5], "s1"),
        ([["Author", "Ann"], ["Version", 2], ["Contact", "the office"], ["Licence", "open"]], "s2"),
        ([["Contents"], *([n, f"Sales in zone {n}"] for n in range(1, 9))], "s2"),
    ],
    ids=["small table", "labels", "about", "contents"],
)
def test_the_first_sheet_that_holds_a_table_is_read(read, first, sheet):
    table = read(book_of(first, [["area", "people"], *([f"K{n}", 7 * n] for n in range(300))]))
    assert (table.form["sheet"], counted(table, "data.sheet")) == (sheet, 1)


def test_a_stray_cell_far_below_is_left_out(read):
    book = book_of(ROWS)
    book["s1"]["Z20000"] = "note"
    table = read(book)
    assert (table.frame.shape, [change.count for change in table.changes]) == ((3, 2), [1])


def packed(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


def ods(rows, manifest="<manifest/>"):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    content = (
        f'<office:document-content {spaces}><table:table table:name="s">{rows}</table:table></office:document-content>'
    )
    mime = "application/vnd.oasis.opendocument.spreadsheet"
    return packed({"mimetype": mime, "META-INF/manifest.xml": manifest, "content.xml": content})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_a_small_file_of_a_vast_sheet_is_refused(read):
    book = book_of(ROWS)
    book["s1"]["CV500000"] = "note"
    cell = '<table:table-cell table:number-columns-repeated="900" office:value-type="float" office:value="1"/>'
    repeated = ods(f'<table:table-row table:number-rows-repeated="100000">{cell}</table:table-row>')
    beyond_calamine = ods(f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>')
    for content in (book, repeated, beyond_calamine, (FIXTURES / "far.xls").read_bytes()):
        with pytest.raises(InputError, match="stray cell"):
            read(content)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ((FIXTURES / "locked.xlsx").read_bytes(), "with a password"),
        (ods("", "<manifest><manifest:encryption-data/></manifest>"), "with a password"),
        (packed({"[Content_Types].xml": "<Types/>", "word/document.xml": "<document/>"}), "another kind of document"),
        ((FIXTURES / "sales.xls").read_bytes()[:1500], "damaged"),
    ],
    ids=["locked xlsx", "locked ods", "docx", "cut xls"],
)
def test_what_cannot_be_opened_is_refused_with_the_cause(read, content, said):
    with pytest.raises(InputError, match=said):
        read(content)
