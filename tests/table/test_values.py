"""Numbers, dates and labels, each read from a small file."""

import csv

import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_table
from stagebook.table.result import UNREADABLE


@pytest.fixture
def read(tmp_path):
    def read(*values, mark=",", other="x", name="v", kinds=None, **settings):
        with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=mark).writerows([[name, "other"], *([value, other] for value in values)])
        return read_table(Source(path="t.csv", **settings), root=tmp_path, kinds=kinds)

    return read


@pytest.mark.parametrize(
    ("typed", "number"),
    {
        "1,234,567.5": 1234567.5,
        "1.234.567,5": 1234567.5,
        "1\u202f234,5": 1234.5,
        "1'234.5": 1234.5,
        "12,34,567": 1234567,
        "-$1,250.50": -1250.5,
        "($12.50)": -12.5,
        "12.5-": -12.5,
        "−3.5": -3.5,
        "1.250,50 €": 1250.5,
        "12,- €": 12,
        "12.3%": 0.123,
        "1,5E-3": 0.0015,
        "+.5": 0.5,
        "１２．５": 12.5,
        "￥1,200": 1200,
        "3.2万元": 32000,
        "1.1亿": 110_000_000,
        "12 kg": 12,
        "89.5㎡": 89.5,
        "25岁": 25,
    }.items(),
)
def test_a_number_reads_exactly_in_any_dress(read, typed, number):
    assert read(typed, "0").frame.v.tolist() == [number, 0]


@pytest.mark.parametrize(
    "values",
    [("1.2.3", "1.4.0"), ("10-20", "20-30"), ("10²", "10³"), ("5 kg", "3 lb"), ("$5", "€5"), ("0", "1", "2", "3+")],
)
def test_what_is_no_one_quantity_stays_as_typed(read, values):
    assert read(*values * 3).frame.v.tolist() == list(values * 3)


@pytest.mark.parametrize(
    ("typed", "instant"),
    {
        "2024/3/25": "2024-03-25",
        "25.03.2024 14:30": "2024-03-25 14:30",
        "3/25/24 12:05 AM": "2024-03-25 00:05",
        "3/25/2024 2:30:15 PM": "2024-03-25 14:30:15",
        "25-Mar-24": "2024-03-25",
        "Monday, March 25th, 2024": "2024-03-25",
        "25. März 2024": "2024-03-25",
        "2024年3月25日": "2024-03-25",
        "2024年3月25日 下午2:30": "2024-03-25 14:30",
        "２０２４年３月２５日14时30分": "2024-03-25 14:30",
        "2024年3月": "2024-03-01",
        "2024-03": "2024-03-01",
        "Mar 2024": "2024-03-01",
        "2024Q2": "2024-04-01",
        "2024年第三季度": "2024-07-01",
        "2024-W13": "2024-03-25",
        "2024-03-25T14:30:15.123456789": "2024-03-25 14:30:15.123456",
        "2024-03-25T00:30:00+08:00": "2024-03-25 00:30",
        "9999-12-31": "9999-12-31",
    }.items(),
)
def test_a_date_reads_in_any_spelling(read, typed, instant):
    column = read(typed, "").frame.v
    assert column.dtype == "datetime64[us]"
    assert column.tolist() == [pd.Timestamp(instant), pd.NaT]


def test_mixed_offsets_are_put_on_one_clock_and_counted(read):
    table = read("2024-03-25T12:00:00+01:00", "2024-03-25 06:00-0500", "2024-03-25T11:00Z")
    assert set(table.frame.v) == {pd.Timestamp("2024-03-25 11:00")}
    assert [change.count for change in table.changes] == [2]


@pytest.mark.parametrize("typed", ["20240325", "45376", "1711324800", "1711324800000"])
def test_digits_are_a_date_only_where_the_name_says_so(read, typed):
    assert read(typed, name="order_date").frame.order_date.tolist() == [pd.Timestamp("2024-03-25")]
    assert read(typed, name="amount").kinds["amount"] == "number"


def test_years_are_dates_when_asked_for(read):
    assert read("1999", "2000", kinds={" V": "date"}).frame.v.dt.year.tolist() == [1999, 2000]


def test_day_or_month_first_is_never_guessed(read):
    with pytest.raises(InputError, match=r'column "v" holds 01/02/2024.*data.date_order to day_first or month_first'):
        read("01/02/2024", "03/04/2024")
    assert read("01/02/2024", date_order="month_first").frame.v[1].month == 1
    assert read("01/02/2024", other="25/03/2024").frame.v[1].month == 2
    assert read("01/02/2024", mark=";").frame.v[1].month == 2
    assert read("01.02.2024").frame.v[1].month == 2


def test_a_column_that_mixes_orders_is_refused(read):
    with pytest.raises(InputError, match="date_order"):
        read("25/03/2024", "03/26/2024", "01/02/2024", other="25/03/2024")


def test_a_short_year_is_last_unless_it_looks_first(read):
    assert read("25/03/24", "26/03/24").frame.v.dt.year.tolist() == [2024, 2024]
    with pytest.raises(InputError, match="day_first or year_first"):
        read("24.03.25", "24.03.26")
    assert read("24.03.25", "24.03.26", date_order="year_first").frame.v.dt.day.tolist() == [25, 26]


@pytest.mark.parametrize(
    ("typed", "context", "number"),
    [
        ("1.234", {}, 1.234),
        ("1,234", {}, 1234),
        ("1.234", {"mark": "\t"}, 1.234),
        ("1,234", {"mark": ";"}, 1.234),
        ("1.234", {"mark": ";", "other": "2,5"}, 1234),
        ("1,234", {"mark": ";", "other": "2.5"}, 1234),
        ("1.234", {"mark": ";", "decimal": "comma"}, 1234),
        ("$1,234", {"mark": "\t"}, 1234),
    ],
)
def test_the_file_settles_a_mark_before_three_digits(read, typed, context, number):
    assert read(typed, **context).frame.v.tolist() == [number]


@pytest.mark.parametrize(("typed", "mark"), [("1.234", ";"), ("1,234", "\t")])
def test_a_mark_that_nothing_settles_is_refused(read, typed, mark):
    with pytest.raises(InputError, match=r'column "v".*data.decimal'):
        read(typed, mark=mark)


def test_every_lost_value_is_counted(read):
    table = read(*np.arange(30) + 0.5, "inf", "-Infinity", "1e999", "n/a", "#DIV/0!", "", "see note")
    assert table.frame.v.isna().sum() == 7
    assert sorted(change.count for change in table.changes) == [1, 2, 3]
    assert [change.count for change in table.changes if change.what == UNREADABLE] == [1]


def test_a_kind_that_the_values_do_not_fit_is_refused(read):
    with pytest.raises(InputError, match=r'"v" should hold numbers.*"red".*columns.kinds'):
        read("red", "green", kinds={"v": "number"})
    with pytest.raises(InputError, match=r'columns.kinds names "othre".*Did you mean "other"'):
        read("red", kinds={"othre": "id"})


def test_labels_take_their_commonest_spelling(read):
    table = read("New York", "New York", "new  york ", "NEW\xa0YORK", "None", "N/A")
    assert table.frame.v.dropna().tolist() == ["New York"] * 4 + ["None"]
    assert sorted(change.count for change in table.changes) == [1, 2]


def test_case_is_kept_where_it_is_all_that_differs_or_on_request(read):
    assert read(*["AA", "Aa", "aa"] * 2).frame.v.nunique() == 3
    assert read(*["a", "A", "b"] * 2, match_case=True).frame.v.nunique() == 3


@pytest.mark.parametrize(("others", "gaps"), [(["EU", "AS"], 0), (["M", "F"], 2), (["YES", "NO"], 2), (["1", "2"], 2)])
def test_na_is_a_region_only_among_codes(read, others, gaps):
    assert read(*[*others, "NA"] * 2).frame.v.isna().sum() == gaps


@pytest.mark.parametrize("values", [["007", "07", "7"] * 2, ["110101199003074258", "110101199003074259"]])
def test_digits_that_a_number_would_spoil_stay_as_typed(read, values):
    assert read(*values).frame.v.tolist() == values


def test_an_id_is_exactly_as_typed(read):
    values = ["007", "ab", "AB", "NA", "1.50", "1e5"]
    assert read(*values, kinds={"v": "id"}).frame.v.tolist() == values
