import numpy as np
import pandas as pd
import pytest

WHEN = {"time": "when"}


def load(start, end, freq="h", zone="Europe/Berlin"):
    moments = pd.date_range(start, end, freq=freq, tz=zone, inclusive="left")
    return pd.DataFrame({"when": moments, "y": 20.5 + 80 * (moments.hour == 8)})


def fired(timeline):
    return {check.code for check in timeline.checks if check.findings}


@pytest.mark.parametrize(
    ("zone", "day", "freq", "offsets"),
    [
        ("Europe/Berlin", "2024-03-31", "h", True),
        ("America/New_York", "2024-11-03", "30min", True),
        ("Europe/London", "2024-10-27", "h", False),
        ("America/Chicago", "2024-03-10", "h", False),
    ],
)
def test_a_day_on_which_the_clocks_change_is_forecast_as_it_happens(from_file, monitored, zone, day, freq, offsets):
    start, day = pd.Timestamp(day) - pd.Timedelta(days=250), pd.Timestamp(day)
    past, coming = load(start, day, freq, zone), load(day, day + pd.Timedelta(days=1), freq, zone)
    if not offsets:
        past, coming = (rows.assign(when=rows["when"].dt.tz_localize(None)) for rows in (past, coming))
    timeline, model = from_file(past, columns=WHEN, forecasting={"horizon": 24 if freq == "h" else 48})
    assert not fired(timeline)
    assert not any(number for line, number in timeline.ledger.items() if line.startswith("periods"))
    forecast = model.forecast()
    assert forecast["when"].astype(str).tolist() == coming["when"].astype(str).tolist()
    assert forecast["prediction"].tolist() == coming["y"].tolist()
    scored, remark = monitored(model, coming)
    assert (scored["actual"].tolist(), remark) == (scored["prediction"].tolist(), "")


def test_the_repeated_hour_is_no_peak_in_hourly_sums_and_counts_twice_in_its_day(from_file):
    sales = load("2024-10-20", "2024-10-30", "10min").assign(y=1)
    hours, _ = from_file(sales, columns=WHEN, forecasting={"frequency": "hour"})
    days, model = from_file(sales, columns=WHEN, forecasting={"frequency": "day", "horizon": 1})
    assert set(hours.periods["y"]) == {6}
    assert days.periods["y"].tolist() == [144] * 7 + [150, 144, 144]
    assert str(model.forecast()["when"][0]) == "2024-10-30 00:00:00+01:00"


def test_the_skipped_hour_needs_no_regressor_and_a_guessed_zone_is_said(from_file):
    rows = load("2024-03-20", "2024-04-01").assign(price=lambda rows: np.arange(len(rows)) % 7 + 0.5)
    timeline, model = from_file(rows[:-23], columns=WHEN, forecasting={"horizon": 24, "regressors": ["price"]})
    assert fired(timeline) == {"guessed_clock"}
    assert model.forecast(rows[-23:])["when"].tolist() == rows["when"][-23:].tolist()


@pytest.mark.parametrize(("zone", "written"), [("UTC", "+00:00"), ("Asia/Kolkata", "+05:30")])
def test_a_fixed_offset_stays(from_file, zone, written):
    _, model = from_file(load("2024-03-20", "2024-03-31", zone=zone), columns=WHEN, forecasting={"horizon": 24})
    assert model.forecast()["when"].astype(str).tolist() == [f"2024-03-31 {h:02}:00:00{written}" for h in range(24)]


def test_times_in_utc_follow_the_zone_that_is_named(from_file, monitored):
    rows = load("2024-03-20", "2024-04-02").assign(when=lambda rows: rows["when"].dt.tz_convert("UTC"))
    _, model = from_file(rows[:-24], columns=WHEN, forecasting={"horizon": 24, "time_zone": "europe/paris"})
    scored, _ = monitored(model, rows[-24:])
    assert scored["actual"].idxmax() == scored["prediction"].idxmax() == 8


def test_readings_with_no_offset_show_their_clock_when_they_are_summed_to_hours(timeline_of):
    rows = load("2024-10-01", "2024-10-30", "15min").assign(when=lambda rows: rows["when"].dt.tz_localize(None), y=1)
    assert set(timeline_of(rows, frequency="hour").periods["y"]) == {4}


def test_random_holes_are_not_taken_for_a_change_of_the_clocks(timeline_of):
    rows = load("2024-02-20", "2024-04-20", zone=None).sample(frac=0.7, random_state=0)
    assert timeline_of(rows[rows["when"] != "2024-03-31 02:00"]).layout.axis.zone is None
