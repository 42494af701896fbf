import csv
import math

import openpyxl
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.table import writing
from stagebook.table.writing import write_table

RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1"]
HARMLESS = ["007", "-1", "+8613800000000", "a=b", "{=1}", "https://example.org", "<r><t>x</t></r>", "北京"]
TABLE = pd.DataFrame({"=name": RISKY + HARMLESS, "amount": -0.1})


def test_csv_puts_an_apostrophe_only_before_what_would_run(tmp_path):
    write_table([TABLE[:4], TABLE[4:]], tmp_path / "t.csv")
    header, *lines = csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    assert header == ["'=name", "amount"]
    assert lines == [[text, "-0.1"] for text in [*(f"'{text}" for text in RISKY), *HARMLESS]]


@pytest.mark.parametrize(
    ("values", "lines"),
    [
        ([0.1, 2, -0.0, 1e-5, 123456789012.5, 1e22, -math.inf], "0.1|2.0|-0.0|1e-05|123456789012.5|1e+22|-inf"),
        ([1.5, None], '1.5|""'),
        (["a,b", 'a "b"', "a\nb", " a", "\u3000=1"], '"a,b"|"a ""b"""|"a\nb"| a|\'\u3000=1'),
        (pd.array([-1, None], "Int64"), '-1|""'),
        (pd.to_datetime(["2024-03-25", None]), '2024-03-25|""'),
        ([True, False], "True|False"),
    ],
)
def test_csv_spells_values_as_pandas_does(tmp_path, values, lines):
    write_table([pd.DataFrame({"x": values})], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().decode("utf-8-sig") == f"x|{lines}|".replace("|", "\r\n")


def test_excel_keeps_all_text_as_text_and_parquet_is_exact(tmp_path):
    for name in ("t.xlsx", "t.parquet"):
        write_table([TABLE[:4], TABLE[4:]], tmp_path / name)
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in ["=name", *RISKY, *HARMLESS]
    ]
    assert pd.read_parquet(tmp_path / "t.parquet").equals(TABLE)


def test_excel_holds_dates_and_gaps(tmp_path):
    table = pd.DataFrame({"day": pd.to_datetime(["2024-03-25", None, "1850-01-01"]), "x": [1.5, 2, None]})
    write_table([table], tmp_path / "t.xlsx")
    lines = list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)
    assert lines[1:] == [(pd.Timestamp("2024-03-25"), 1.5), (None, 2), ("1850-01-01", None)]


def test_what_excel_would_cut_off_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Row 1 has a text of 40,000 characters"):
        write_table([pd.DataFrame({"note": ["x" * 40_000]})], tmp_path / "t.xlsx")
    monkeypatch.setattr(writing, "EXCEL_ROWS", len(TABLE))
    write_table([TABLE], tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=r"An Excel sheet holds 15 rows.*\.csv or \.parquet"):
        write_table([TABLE, TABLE[:1]], tmp_path / "t.xlsx")
