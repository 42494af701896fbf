"""Dates, their centuries and clocks, and durations, alike in every format."""

import csv
import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from stagebook.table import conform, read_table
from stagebook.table.cells import Distinct, spell_all
from stagebook.table.centuries import last_short_year, within
from stagebook.table.dates import parse_dates
from stagebook.table.durations import parse_durations
from stagebook.table.reading import Reading, Spelling


@pytest.fixture
def read(tmp_path):
    def read(values, name="v", **options):
        with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([[name, "n"], *([value, 1.5] for value in values)])
        return read_table(tmp_path / "t.csv", **options)

    return read


def first(table):
    return table.frame.iloc[:, 0]


def new_rows(table, values):
    name = table.frame.columns[0]
    return conform(pd.DataFrame({name: values}), table.reading.only([name])).frame[name]


SPELLINGS = {
    "1940-05-01": ["1940, May", "1940 May", "May of 1940", "05-1940", "maggio 1940", "一九四〇年五月"],
    "2024-07-01": ["2024H2", "2024年下半年", "3Q2024", "Q3 '24", "2024:Q3", "2024年第27周", "2024-W27-1"],
    "2024-03-25": ["25th of March 2024", "2024, March 25", "2024_03_25", "2024년 3월 25일", "二〇二四年三月二十五日"],
    "2024-03-25 20:00": ["March 25, 2024 at 8 PM", "2024年3月25日20时", "2024年3月25日 晚上8点", "20:00 25/03/2024"],
    "2024-03-25 14:30:15": [
        "20240325143015",
        "20240325T143015Z",
        "20240325_143015",
        "Mon Mar 25 14:30:15 CST 2024",
        "Mon Mar 25 14:30:15 +0000 2024",
        "Mon Mar 25 2024 14:30:15 GMT+0800 (China Standard Time)",
        "25/Mar/2024:14:30:15 -0700",
        "25MAR2024:14:30:15",
        "25-MAR-24 02.30.15.000000 PM",
        "2024-03-25-14.30.15",
        "2024:03:25 14:30:15",
        "2024-03-25 14:30:15 EDT",
        "2024-03-25 14:30:15 +0800 CST",
        "2024-03-25 14:30:15 Asia/Shanghai",
        "2024-03-25T14:30:15+01:00[Europe/Berlin]",
    ],
    "9999-12-31": ["99991231", "31-Dec-9999", "31.12.9999"],
}


@pytest.mark.parametrize("moment", SPELLINGS)
def test_other_spellings_of_a_date(moment):
    read = parse_dates(Distinct.of(spell_all(SPELLINGS[moment]))).written(None)
    assert dict(zip(SPELLINGS[moment], read, strict=True)) == dict.fromkeys(SPELLINGS[moment], np.datetime64(moment))


@pytest.mark.parametrize("form", ["%Y%m%d%H%M", "%Y%m%d%H%M%S"])
def test_a_stamp_of_digits_is_a_date_unless_it_names_something(read, form):
    moments = pd.date_range("2024-03-25", periods=9, freq="187min")
    assert first(read(moments.strftime(form))).tolist() == moments.tolist()
    for name in ("order_no", "订单号", "phone", "id"):
        assert read(moments.strftime(form), name).kinds[name] != "date"


def test_a_day_with_a_counter_is_no_stamp(read):
    assert read([202403250001 + number for number in range(40)]).kinds["v"] != "date"


@pytest.mark.parametrize("numbers", [2, 60])
def test_day_numbers_among_dates_are_dates_and_are_counted(read, numbers):
    table = read([*(f"{day}/06/2015" for day in range(13, 19)), *range(42178, 42178 + numbers)])
    assert first(table).tolist()[5:7] == [pd.Timestamp("2015-06-18"), pd.Timestamp("2015-06-23")]
    assert [change.count for change in table.changes] == [numbers]


def test_births_may_be_day_numbers_of_long_ago(read):
    assert first(read([16511, 32354], "birthdate")).dt.year.tolist() == [1945, 1988]


def test_a_stray_date_among_amounts_and_a_stray_amount_among_dates_are_no_day_numbers(read):
    assert read([*range(42000, 43000, 20), "2015-06-13"], "salary").kinds["salary"] == "number"
    assert first(read([*(f"2015-06-{day}" for day in range(10, 30)), 12345])).count() == 20


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("dob", 1930, 1989),
        ("出生日期", 1910, 1945),
        ("birth_date", 1921, 2005),
        ("born", 2019, 2028),
        ("due", 2024, 2031),
        ("maturity", 2025, 2060),
        ("day", 1935, 1999),
        ("day", 1990, 2055),
        ("day", 1975, 2031),
    ],
)
def test_a_column_chooses_its_century_and_new_rows_follow(read, name, start, end):
    table = read([f"15-Mar-{year % 100:02}" for year in range(start, end + 1)], name)
    assert first(table).dt.year.tolist() == list(range(start, end + 1))
    for year in (start - 1, end + 1):
        assert new_rows(table, [f"15-Mar-{year % 100:02}"]).dt.year.tolist() == [year]


def test_short_years_in_new_rows_follow_full_years_in_training(read):
    assert new_rows(read(["1931-05-01", "1988-02-03"]), ["15-Mar-45"])[1].year == 1945


def test_a_reading_with_no_century_and_no_zone_is_of_1950_to_2049_in_utc():
    reading = Reading({"dob": Spelling("date", offset=0)})
    rows = pd.DataFrame({"dob": ["15-Mar-45", "2021-07-01T00:00+02:00"]})
    assert conform(rows, reading).frame["dob"].tolist() == [
        pd.Timestamp("2045-03-15"),
        pd.Timestamp("2021-06-30 22:00"),
    ]


def test_no_births_lie_in_the_future():
    rng = np.random.default_rng(0)
    for _ in range(300):
        years = rng.integers(1950, 2050, rng.integers(1, 60))
        assert 1900 <= within(years, last_short_year("dob", years, short=True)).max() <= 2029


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/Chicago", "Australia/Sydney"])
def test_summer_time_keeps_the_local_clock(read, tmp_path, zone):
    local = pd.date_range("2021-01-01 09:30", periods=12, freq="30D")
    moments = local.tz_localize(zone)
    pd.DataFrame({"v": moments}).to_parquet(tmp_path / "t.pq")
    for table in (read(moments), read_table(tmp_path / "t.pq")):
        assert (first(table).tolist(), table.changes) == (local.tolist(), ())
        table = replace(table, reading=Reading.from_dict(table.reading.to_dict()))
        for given in (moments, moments.tz_convert("UTC"), moments.astype(object), local):
            assert new_rows(table, given).tolist() == local.tolist()


def test_a_model_of_the_winter_keeps_the_summer_s_midnights(read):
    table = read(pd.date_range("2021-01-01", periods=5, tz="Europe/Berlin"))
    summer = ["2021-07-01T00:00+02:00", "2021-07-01T00:00+01:00", "2021-07-01T07:00+08:00"]
    assert set(new_rows(table, summer)) == {pd.Timestamp("2021-07-01")}


def test_local_midnights_keep_their_day(read):
    months = pd.date_range("2021-01-01", periods=12, freq="MS")
    assert first(read(months.tz_localize("Europe/Paris").tz_convert("UTC"))).tolist() == months.tolist()
    assert set(first(read(["2021-01-01T00:00+08:00", "2021-01-01T00:00-05:00"]))) == {months[0]}
    assert set(first(read(months.strftime("%Y-%m-%dT16:00Z"))).dt.hour) == {16}


def test_two_places_an_hour_apart_are_put_in_utc(read):
    typed = [f"2021-01-{day} 12:00+0{1 + day % 2}:00" for day in range(10, 20)]
    assert first(read(typed)).dt.hour.tolist() == [11, 10] * 5


DURATIONS = {
    5400: ["1:30:00", "PT1H30M", "pt1.5h", "1h 30m", "1h30m", "1 hour and 30 minutes", "1小时30分", "90分钟", "90:00"],
    183_600: ["51:00:00", "2 days 03:00:00", "2 days, 3:00:00", "P2DT3H", "2d 3h", "2天3小时"],
    -5400: ["-1:30:00", "-1 day, 22:30:00", "-1 days +22:30:00", "-PT1H30M", "-1h 30m"],
    83.45: ["1:23.45", "0:01:23.450", "1分23.45秒", "1m 23s 450ms"],
    425 * 86_400: ["1 year 2 mons", "P1Y2M"],
}


@pytest.mark.parametrize("seconds", DURATIONS)
def test_spellings_of_a_duration(seconds):
    read = parse_durations(Distinct.of(spell_all(DURATIONS[seconds]))).seconds
    assert dict(zip(DURATIONS[seconds], read, strict=True)) == dict.fromkeys(DURATIONS[seconds], seconds)


@pytest.mark.parametrize(
    ("name", "values", "seconds"),
    [
        ("time", ["1:23:45", "59:30", "2:01:00"], 5025),
        ("v", ["27:15:00", "08:00:00"], 98_100),
        ("时长", ["08:00:00", "09:15:00"], 28_800),
        ("v", ["45 min", "2 hours", "0"], 2700),
        ("v", ["45m"] * 30 + ["1h 5m"], 2700),
    ],
)
def test_a_column_of_durations_is_in_seconds(read, name, values, seconds):
    table = read(values, name)
    assert (first(table)[1], first(table).count()) == (seconds, len(values))
    assert table.reading.columns[name].unit == "seconds"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("time", ["9:47:00", "14:05:10"]),
        ("time", ["9:47", "14:05", "8:15:30"]),
        ("departure", ["01:10:00", "02:30:00"]),
        ("v", ["9:47", "1:15"]),
        ("v", ["1w", "1m", "3m", "1y"]),
        ("v", ["4H", "3D", "2S"]),
        ("v", ["P1D", "P2M"]),
        ("v", ["14时30分", "9时15分"]),
    ],
)
def test_times_of_day_and_codes_stay_labels(read, name, values):
    assert first(read(values * 3, name)).tolist() == values * 3


def test_durations_are_alike_in_every_format(read, tmp_path):
    seconds = np.random.default_rng(0).integers(6 * 3600, 20 * 3600, 12).tolist()
    frame = pd.DataFrame({"v": pd.to_timedelta(seconds, unit="s")})
    frame.to_parquet(tmp_path / "t.pq")
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "v")
        sheet.write_column(1, 0, np.divide(seconds, 86_400), book.add_format({"num_format": "[h]:mm:ss"}))
    for table in (read(frame["v"]), read_table(tmp_path / "t.pq"), read_table(tmp_path / "t.xlsx")):
        assert (first(table).tolist(), table.reading.columns["v"].unit) == (seconds, "seconds")
        assert new_rows(table, frame["v"]).tolist() == seconds
        assert new_rows(table, ["45 min", "9:00:00", 60, dt.timedelta(hours=1)]).tolist() == [2700, 32_400, 60, 3600]


def test_a_column_with_no_unit_takes_durations_as_seconds():
    rows = pd.DataFrame({"took": pd.to_timedelta(["90min", "1234ms"])})
    assert conform(rows, Reading({"took": Spelling("number")})).frame["took"].tolist() == [5400, 1.234]


def test_any_mix_of_digits_and_marks_reads_as_something():
    rng = np.random.default_rng(0)
    pieces = [*"01-+:./TZPhm年月十时秒[ ", "12", "59", "2024", "9999", "0001", "20240325", "e+99", "mar", "pm"]
    column = Distinct.of(spell_all(["".join(rng.choice(pieces, rng.integers(1, 9))) for _ in range(5000)]))
    assert 0 < (~np.isnat(parse_dates(column, bare=True).written(None, 2026))).sum() < 1000
    assert 0 < np.isfinite(parse_durations(column).seconds).sum() < 1000


def test_a_typed_duration_matches_the_label_that_it_is_written_as():
    reading = Reading({"shift": Spelling("category", labels=("8:00:00",))})
    rows = pd.DataFrame({"shift": pd.Series([dt.timedelta(hours=8)], dtype=object)})
    assert conform(rows, reading).frame["shift"].tolist() == ["8:00:00"]
