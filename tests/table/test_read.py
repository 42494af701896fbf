import bz2
import csv
import gzip
import hashlib
import io
import json
import lzma
import subprocess
import sys
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import cells, intake, read_new_rows, read_table, source_digest

SWAP = str.maketrans(",.", ".,")
NUMBERS = [
    "{:.2f}".format,
    "{:,.2f}".format,
    "{:.10e}".format,
    lambda value: f"(${-value:,.2f})" if value < 0 else f"${value:,.2f}",
    lambda value: f"{value:.2f}".translate(SWAP),
    lambda value: f"{value:,.2f} EUR".translate(SWAP),
    lambda value: f"{value * 100:.0f}%",
]
DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"]
LABELS = {
    "utf-8": ["Sète", "北京", 'a "b", c; d'],
    "utf-8-sig": ["Sète", "北京"],
    "utf-16": ["Sète", "北京"],
    "gbk": ["北京", "上海", "广州"],
    "cp1252": ["Orléans", "Nîmes", "Sète"],
}
ROW = st.tuples(st.none() | st.integers(-(10**9), 10**9), st.none() | st.dates(date(1900, 1, 1), date(2100, 1, 1)))


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(
    rows=st.lists(ROW, min_size=5, max_size=12),
    number=st.sampled_from(NUMBERS),
    day=st.sampled_from(DATES),
    gap=st.sampled_from(["", "NA", "n/a", "NULL", "-"]),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(list(LABELS)),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    above=st.sampled_from([[], [["Sales report"], []], [["Sales", "", "", ""]]]),
    below=st.sampled_from([[], [[], []], [["Total", "", "12.5", ""]]]),
    pack=st.sampled_from([bytes, gzip.compress, bz2.compress]),
)
def test_a_table_in_any_spelling_reads_back_the_same(
    tmp_path_factory, rows, number, day, gap, separator, encoding, quoting, line_end, above, below, pack
):
    rows = [*rows, (125050, date(2024, 3, 25))]  # one value that shows the day from the month
    labels = LABELS[encoding]
    truth = [
        [f"{n:04}", labels[n % len(labels)], None if cents is None else cents / 100, when]
        for n, (cents, when) in enumerate(rows)
    ]
    typed = [[a, b, gap if c is None else number(c), gap if d is None else d.strftime(day)] for a, b, c, d in truth]
    text, names = io.StringIO(), ["code", "city", "price", "sold"]
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([*above, names, *typed, *below])
    path = tmp_path_factory.getbasetemp() / "spelled.csv"
    path.write_bytes(pack(text.getvalue().encode(encoding)))
    expected = pd.DataFrame(truth, columns=names, index=pd.RangeIndex(1, len(rows) + 1, name="row"))
    expected = expected.astype({"price": float, "sold": "datetime64[us]"})
    table = read_table(path)
    pd.testing.assert_frame_equal(table.frame, expected, check_exact=True)
    pd.testing.assert_frame_equal(read_new_rows(path, table.reading).frame, expected, check_exact=True)


FRAME = pd.DataFrame(
    {
        "code": ["007", "08", "009", "010", "011", "012"],
        "region": ["EU", "NA", "EU", "NA", None, "EU"],
        "price": [1.234, 2.345, None, 4.567, 5.678, 6.789],
        "qty": [3, 1, 4, 1, 5, 9],
        "paid": [True, False] * 3,
        "sold": pd.date_range("2024-03-01 08:30", periods=6, unit="us"),
    }
)


def zipped(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", FRAME.to_csv(index=False))
        archive.writestr("__MACOSX/._t.csv", "")


WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "r": lambda path: FRAME.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC),
    "xz": lambda path: path.write_bytes(lzma.compress(FRAME.to_csv(index=False, sep="\t").encode())),
    "zip": zipped,
    "excel": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1, engine="openpyxl"),
    "parquet": lambda path: FRAME.astype({"region": "category", "price": "float32"}).to_parquet(path),
    "json lines": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    "json": lambda path: FRAME.to_json(path, orient="records", date_format="iso", indent=2),
    "page": lambda path: FRAME.to_html(path, index=False, na_rep=""),
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_table_whatever_the_file_is_called(tmp_path, form):
    path = tmp_path / "t[1].xlsx"
    WRITERS[form](path)
    table = read_table(path)
    expected = FRAME.astype({"qty": float, "paid": "str"}).set_axis(pd.RangeIndex(1, 7, name="row"))
    pd.testing.assert_frame_equal(table.frame, expected, check_exact=True)
    assert table.digest == source_digest(path) == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize("form", ["xz", "zip", "excel", "parquet", "json lines", "json"])
def test_a_file_cut_short_is_refused_without_the_machine_s_path(tmp_path, form):
    WRITERS[form](tmp_path / "t.xlsx")
    (tmp_path / "t.xlsx").write_bytes((tmp_path / "t.xlsx").read_bytes()[:-40])
    with pytest.raises(InputError, match=r"^t.xlsx is"):
        read_table("t.xlsx", root=tmp_path)


def test_a_missing_file_is_named_with_the_nearest(tmp_path):
    (tmp_path / "churn.csv").touch()
    with pytest.raises(InputError, match=r'^There is no file chrun.csv. Did you mean "churn.csv"'):
        read_table("chrun.csv", root=tmp_path)


def test_a_picture_is_not_a_table(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    with pytest.raises(InputError, match="not a table"):
        read_table("t.csv", root=tmp_path)


def test_the_encoding_is_told_from_late_letters_and_can_be_set(tmp_path):
    (tmp_path / "t.csv").write_bytes(("a,b\n" + f"1,{'x' * 2000}\n" * 600 + "2,北京市朝阳区\n").encode("gbk"))
    assert read_table("t.csv", root=tmp_path).frame.b.iloc[-1] == "北京市朝阳区"
    (tmp_path / "t.csv").write_bytes("a,b\n1,臺灣\n".encode("big5"))
    assert read_table(Source(path="t.csv", encoding="big5"), root=tmp_path).frame.b[1] == "臺灣"
    with pytest.raises(InputError, match=r"not utf-8 text.*data.encoding"):
        read_table(Source(path="t.csv", encoding="utf8"), root=tmp_path)


def test_a_workbook_s_cover_is_skipped_and_its_own_numbers_are_exact(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("销售")
    for row in [["city", "price"], ["Rome", 1.234], [None, "2,5"], ["Oslo", "1.250,50"]]:
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    table = read_table("t.xlsx", root=tmp_path)
    assert table.frame.to_dict("list") == {"city": ["Rome", "Rome", "Oslo"], "price": [1.234, 2.5, 1250.5]}
    assert "the sheet “销售”" in table.sentence()
    with pytest.raises(InputError, match=r'no sheet "Shet". Did you mean "Sheet"'):
        read_table(Source(path="t.xlsx", sheet="Shet"), root=tmp_path)


def test_json_lines_may_nest_and_differ_in_their_keys(tmp_path):
    lines = ['{"id": 110101199003074258, "home": {"city": "Rome"}}'] * 10_001 + ['{"late": 1.5}']
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    frame = read_table("t.jsonl", root=tmp_path).frame
    assert frame.count().to_dict() == {"id": 10_001, "home.city": 10_001, "late": 1}
    assert frame.id[1] == "110101199003074258"


def test_parquet_s_own_types_are_read(tmp_path):
    at = pd.to_datetime(["2024-03-25 00:30"]).tz_localize("Asia/Shanghai")
    pd.DataFrame({"money": [Decimal("1.234")], "at": at, "day": [date(2024, 3, 1)]}).to_parquet(tmp_path / "t.pq")
    row = read_table("t.pq", root=tmp_path).frame.loc[1]
    assert row.tolist() == [1.234, pd.Timestamp("2024-03-25 00:30"), pd.Timestamp("2024-03-01")]


def test_one_late_value_decides_for_the_whole_column(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + "1,01/02/2024\n" * 60_000 + "1.5,25/02/2024\n")
    columns = read_table("t.csv", root=tmp_path).describe()["columns"]
    assert (columns["a"]["max"], columns["b"]["min"]) == (1.5, "2024-02-01T00:00:00")


def test_a_sample_is_even_seeded_and_stated(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("a,b\n" + "".join(f"{n}.5,x\n" for n in range(1, 10_001)))
    source = Source(path="t.csv", sample=500)
    table = read_table(source, root=tmp_path, seed=1)
    assert (table.frame.a - 0.5).tolist() == sorted(table.frame.index)
    assert table.frame.a.mean() == pytest.approx(5000, abs=400)
    assert "a random sample of 500 rows out of 10,000" in table.sentence()
    monkeypatch.setattr(cells, "BATCH_CELLS", 1)
    assert read_table(source, root=tmp_path, seed=1).frame.equals(table.frame)
    assert not read_table(source, root=tmp_path, seed=2).frame.equals(table.frame)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_what_cannot_fit_is_refused_unless_sampled(tmp_path, monkeypatch, pack):
    (tmp_path / "t.csv").write_bytes(pack(b"a,b\n" + b"1.5,x\n" * 10_000))
    monkeypatch.setattr(intake, "free_memory", lambda: 100_000)
    with pytest.raises(InputError, match=r"memory.*data.sample"):
        read_table("t.csv", root=tmp_path)
    assert len(read_table(Source(path="t.csv", sample=50), root=tmp_path).frame) == 50


def test_the_display_is_small_and_shows_no_values(tmp_path):
    frame = pd.DataFrame(np.full((3, 400), "$98765.25")).add_prefix("<b>")
    frame.assign(who="Secret").to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv")
    page = table._repr_html_()
    assert repr(table) == (
        "Read 3 rows and 401 columns (400 numbers and 1 category) from t.csv, as UTF-8 text separated by commas."
    )
    assert "1,200 values" in page
    assert len(page) < 8000
    assert not any(leak in page for leak in ("98765", "Secret", "<b>", str(tmp_path)))


def test_inspect_gets_strict_json_and_text(tmp_path):
    (tmp_path / "t.csv").write_text("big,empty,day\n1e308,,2024-03-25\n1.5e308,,NA\n")
    table = read_table("t.csv", root=tmp_path)
    columns = json.loads(json.dumps(table.describe(), allow_nan=False))["columns"]
    assert columns["big"]["mean"] == pytest.approx(1.25e308)
    assert columns["empty"] == {"kind": "number", "missing": 2, "distinct": 0, "min": None, "max": None, "mean": None}
    assert "2024-03-25 to 2024-03-25" in table.as_text()
    assert table.column(" DAY", "target") == "day"


def test_reading_loads_no_modelling_or_plotting_library():
    code = (
        "import sys; from stagebook.table import read_table; from stagebook.params.source import Source;"
        "read_table(Source(example='penguins'))._repr_html_();"
        "sys.exit(bool({'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
