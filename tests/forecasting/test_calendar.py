"""Series whose calendar is known."""

import holidays
import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from stagebook import forecasting as fc
from stagebook.forecasting.calendar.adjustment import adjust_for_calendar
from stagebook.forecasting.evaluation.backtesting import fit_all
from stagebook.forecasting.exploration.holidays import CalendarEffects, holidays_ahead
from stagebook.forecasting.prepared import Prepared, find_spikes
from stagebook.forecasting.series import series_of
from stagebook.forecasting.settings import Forecasting

FESTIVALS = pd.to_datetime(
    ["2019-02-05", "2020-01-25", "2021-02-12", "2022-02-01", "2023-01-22", "2024-02-10", "2025-01-29"]
)


def festival(days, first, last):
    offsets = (days.to_numpy()[:, None] - FESTIVALS.to_numpy()) / np.timedelta64(1, "D")
    return ((offsets >= first) & (offsets <= last)).any(axis=1)


def on(days, month, day):
    return (days.month == month) & (days.day == day)


def is_working(days):
    china = holidays.country_holidays("CN", years=range(2021, 2026))
    return np.array([china.is_working_day(day) for day in days.date])


@pytest.fixture
def observed(timeline_of, noise):
    """The truth with 4% of noise, as a series."""

    def observed(times, truth, flag=None, **settings):
        table = pd.DataFrame({"when": times, "y": truth * (1 + 0.04 * noise(len(times))), "flag": flag})
        regressors = {} if flag is None else {"flag": []}
        timeline = timeline_of(table[["when", "y", *regressors]], regressors, **settings)
        return series_of(timeline.periods, timeline.layout)[0]

    return observed


def forecast(series, horizon):
    """Of its last periods, from those before."""
    return Prepared(series.head(len(series) - horizon), horizon).forecast(fc.Trend()).path


def test_a_peak_keeps_its_date_in_a_leap_year_and_is_no_spike(observed):
    days = pd.date_range("2022-10-01", "2024-11-15")
    truth = (100 + 30 * np.sin(days.day_of_year.to_numpy() / 58.1)) * (1 + 4 * on(days, 11, 11))
    series = observed(days, truth)
    path = forecast(series, 10)
    assert path.mean == pytest.approx(truth[-10:], rel=0.1)
    relative = (path.high - path.low) / path.mean
    assert relative[5] > 1.5 * relative[4]
    assert find_spikes(series) == []


@pytest.mark.parametrize(("closed", "horizon"), [(0.1, 12), (0, 25), (0, 4), (np.nan, 25)])
def test_a_closure_is_foreseen_and_leaves_the_level_alone(observed, closed, horizon):
    days = pd.date_range("2022-12-01", "2025-02-15")
    truth = np.linspace(60, 120, len(days)) * np.where(festival(days, -2, 12), closed, 1)
    assert forecast(observed(days, truth), horizon).mean == pytest.approx(np.nan_to_num(truth[-horizon:]), abs=6)


def test_a_sparse_series_keeps_its_peak_on_its_date(timeline_of):
    days = pd.date_range("2021-01-01", "2024-11-15")
    sales = np.random.default_rng(0).poisson(0.4 + 20 * on(days, 11, 11))
    timeline = timeline_of(pd.DataFrame({"when": days, "y": sales}))
    mean = forecast(series_of(timeline.periods, timeline.layout)[0], 7).mean
    assert mean.argmax() == 2
    assert mean.max() > 8


def test_a_peak_that_keeps_growing_is_expected_at_its_latest_size(observed):
    days = pd.date_range("2021-11-01", "2024-11-11")
    truth = 100 + 200.0 * on(days, 11, 11) * (days.year.to_numpy() - 2020)
    assert forecast(observed(days, truth), 1).mean == pytest.approx([700], rel=0.1)


def test_effects_add_where_values_are_negative(observed):
    days = pd.date_range("2022-12-01", "2025-02-10")
    truth = 10 - 30.0 * festival(days, 0, 6)
    assert forecast(observed(days, truth), 20).mean == pytest.approx(truth[-20:], abs=2)


@pytest.mark.parametrize("resting", [0, 20, 180])
def test_days_off_are_like_weekends_and_make_up_days_like_working_days(observed, resting):
    days = pd.date_range("2023-08-01", "2024-10-12")
    truth = np.where(is_working(days), 100.0, resting)
    assert forecast(observed(days, truth, holidays="CN"), 14).mean == pytest.approx(truth[-14:], rel=0.1, abs=2)


def test_a_day_off_takes_the_hours_of_a_weekend(observed):
    hours = pd.date_range("2024-03-01", "2024-10-01 23:00", freq="h")
    truth = np.where(is_working(hours), 20 + 80.0 * (hours.hour == 8), 15 + 25.0 * (hours.hour == 11))
    assert forecast(observed(hours, truth, holidays="CN"), 72).mean == pytest.approx(truth[-72:], abs=8)


@pytest.mark.parametrize(("rule", "horizon"), [("W-MON", 20), ("MS", 4)])
def test_weeks_and_months_get_their_share_of_the_days(observed, rule, horizon):
    days = pd.date_range("2018-10-01", "2025-03-02" if rule == "W-MON" else "2025-02-28")
    daily = pd.Series(100.0 * ~festival(days, 0, 13) * (1 + 4 * on(days, 11, 11)), days)
    truth = daily.resample(rule, label="left", closed="left").sum()
    path = forecast(observed(truth.index, truth.to_numpy()), horizon)
    assert path.mean == pytest.approx(truth.to_numpy()[-horizon:], abs=0.1 * truth.median())


def test_paydays_and_month_ends_are_learned(observed):
    days = pd.date_range("2023-06-01", "2024-03-01")
    truth = 100 * (1 + 0.3 * (days.day == 25) + 0.5 * days.is_month_end)
    assert forecast(observed(days, truth), 8).mean == pytest.approx(truth[-8:], rel=0.06)


def test_a_flag_for_the_same_days_is_not_counted_twice(observed):
    days = pd.date_range("2022-12-01", "2025-01-20")
    flag = festival(days, 0, 6).astype(float)
    assert adjust_for_calendar(observed(days, 100 - 60 * flag, flag, holidays="CN"), 14).holiday_factor.min() > 0.9


def test_promotions_and_a_lockdown_are_no_calendar(observed):
    days = pd.date_range("2022-01-01", "2024-06-01")
    truth = 100 + 80.0 * (np.random.default_rng(1).random(len(days)) < 0.02)
    truth[100:170] *= 0.1
    adjustment = adjust_for_calendar(observed(days, truth), 365)
    assert adjustment.terms == ()
    assert adjustment.factor == pytest.approx(1, abs=0.05)


def test_small_series_show_a_holiday_together_and_a_new_one_borrows_it(timeline_of):
    days, rng = pd.date_range("2022-12-01", "2025-01-25"), np.random.default_rng(0)
    rates = 3 * (1 - 0.5 * festival(days, 0, 6))
    shops = [pd.DataFrame({"when": days, "shop": f"s{shop}", "y": rng.poisson(rates)}) for shop in range(12)]
    timeline = timeline_of(
        pd.concat([*shops, pd.DataFrame({"when": days[-20:], "shop": "new", "y": rng.poisson(50, 20)})])
    )
    series = series_of(timeline.periods, timeline.layout)
    for fits in fit_all([(one, 14) for one in series[:2]], {"trend": fc.Trend()}, 1, series=series):
        base = fits["trend"].base
        assert base[3:10].mean() / np.r_[base[:3], base[10:]].mean() == pytest.approx(0.5, abs=0.17)


def test_the_page_gives_the_effect_and_what_was_not_kept(observed):
    days = pd.date_range("2022-12-01", "2025-01-20")
    series = observed(days, 100 - 60.0 * festival(days, 0, 6), horizon=28)
    effects = CalendarEffects([series], series, 28)
    (effect,) = effects.to_dict()["effects"]
    assert (effect["name"], effect["days"]) == ("Spring Festival", "days 0 to 6")
    assert effect["low"] < -0.6 < effect["high"] < -0.45
    assert effects.to_dict()["not_kept"] == ["Easter", "Eid al-Fitr", "Eid al-Adha", "Thanksgiving"]
    assert "Spring Festival" in effects.check.findings[0].message
    assert holidays_ahead([series]).endswith("% over 7 days from 2025-01-29).")


def test_a_holiday_with_no_effect_of_its_own_is_not_shown_as_a_rise(observed):
    days = pd.date_range("2022-01-01", "2024-06-01")
    listed = holidays.country_holidays("US", years=range(2022, 2025), language="en_US")
    is_off = np.array([day in listed and listed[day] != "Columbus Day" for day in days.date])
    series = observed(days, 100 - 50.0 * is_off, holidays="US")
    effects = CalendarEffects([series], series, 14).to_frame().set_index("name")["value"]
    assert effects[["Columbus Day", "Labor Day"]].tolist() == pytest.approx([0, -0.5], abs=0.08)


def test_the_page_says_which_years_have_no_make_up_days_yet(observed):
    series = observed(pd.date_range(end="2027-12-31", periods=60), np.full(60, 100.0), holidays="CN")
    assert "no make-up working days for CN after" in CalendarEffects([series], series, 4000).check.findings[0].message


def test_holidays_can_be_switched_off(observed):
    days = pd.date_range("2022-12-01", "2025-01-20")
    terms = adjust_for_calendar(observed(days, 100 - 60.0 * festival(days, 0, 2), holidays="none"), 14).terms
    assert not any(term.window.kind == "holiday" for term in terms)


@pytest.mark.parametrize(
    ("given", "codes"),
    [
        ("cn", ["CN"]),
        ("中国", ["CN"]),
        (["CHN", "united states"], ["CN", "US"]),
        ("us_ca", ["US-CA"]),
        ("NO", ["NO"]),
        (False, []),
    ],
)
def test_a_country_is_read_as_it_is_written(given, codes):
    assert Forecasting(holidays=given).holidays == codes


@pytest.mark.parametrize(("given", "hint"), [("Chnia", 'mean "CHINA"'), ("US-Californa", 'mean "California"')])
def test_an_unknown_country_is_refused_with_a_suggestion(given, hint):
    with pytest.raises(ValidationError, match=hint):
        Forecasting(holidays=given)
