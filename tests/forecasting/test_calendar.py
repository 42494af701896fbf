"""Series whose calendar is known."""

import re

import holidays
import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from stagebook import forecasting as fc
from stagebook.forecasting.borrowing import Loan
from stagebook.forecasting.calendar.adjustment import adjust_for_calendar
from stagebook.forecasting.calendar.events import holiday_events
from stagebook.forecasting.calendar.sharing import shared_terms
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


def test_a_peak_that_keeps_growing_is_expected_to_grow_once_more(observed):
    days = pd.date_range("2021-11-01", "2024-11-11")
    truth = 100 + 200.0 * on(days, 11, 11) * (days.year.to_numpy() - 2020)
    assert 720 < forecast(observed(days, truth), 1).mean[0] < 950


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


def test_months_do_not_stretch_a_festival_into_a_month_that_it_never_reached(observed):
    days = pd.date_range("2021-01-01", "2026-03-31")
    late = np.where(days.year == 2026, (days - pd.Timestamp("2026-02-17")).days, 99)
    is_closed = festival(days, -1, 5) | (abs(late - 2) <= 3)
    truth = (
        pd.Series(100.0 * ~is_closed + 50 * (festival(days, -8, -2) | (abs(late + 5) <= 3)), days).resample("MS").sum()
    )
    path = forecast(observed(truth.index, truth.to_numpy(), holidays="CN"), 3)
    assert path.mean[2] / path.mean[0] == pytest.approx(1, abs=0.05)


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


def test_the_page_gives_the_effect_on_the_total_of_many_series(timeline_of):
    days, rng = pd.date_range("2024-01-01", "2024-12-20"), np.random.default_rng(0)
    rates = {"large": 400 + 800 * (days.day == 25), "a": 50, "b": 25, "c": 25}
    shops = [pd.DataFrame({"when": days, "shop": shop, "y": rng.poisson(rates[shop], len(days))}) for shop in rates]
    timeline = timeline_of(pd.concat(shops), horizon=10)
    series = series_of(timeline.periods, timeline.layout)
    effects = CalendarEffects(series, series[0], 10)
    assert effects.sentence().startswith("The total of the series moves with days of the month")
    assert effects.to_frame()["value"].tolist() == pytest.approx([1.6], abs=0.1)
    said = holidays_ahead(series, 500 + 800 * (np.arange(21, 31) == 25))
    assert int(re.search(r"\+(\d+)% for 2024-12-25", said)[1]) == pytest.approx(160, abs=10)


@pytest.mark.parametrize(("mondays", "is_named"), [([12], True), ([5, 12, 19, 26], False)])
def test_a_holiday_seen_once_is_not_blamed_for_what_nearby_weeks_share(observed, mondays, is_named):
    days = pd.date_range("2015-01-01", "2015-12-20")
    series = observed(days, 100.0 * ~((days.month == 10) & days.day.isin(mondays)), holidays="US")
    assert ("Columbus Day" in CalendarEffects([series], series, 7).sentence()) == is_named


def test_the_edges_of_a_season_are_no_events_but_a_week_of_sales_is(observed):
    days = pd.date_range("2022-01-01", "2025-03-15")
    truth = 100 + 60.0 * days.month.isin(range(4, 11)) + 100 * ((days.month == 7) & (days.day <= 7))
    series = observed(days, truth, horizon=35)
    assert len(adjust_for_calendar(series, 35).terms) > 1
    assert CalendarEffects([series], series, 35).to_frame()["name"].tolist() == ["1 July to 7 July"]
    assert holidays_ahead([series]) == ""


def test_a_closure_over_new_year_is_an_event_on_both_sides_of_it(observed):
    days = pd.date_range("2021-06-01", "2024-06-01")
    series = observed(days, 100 - 80.0 * ((days + pd.Timedelta(days=8)).day_of_year <= 15))
    names = CalendarEffects([series], series, 7).to_frame()["name"].tolist()
    assert names == ["1 January to 7 January", "24 December to 31 December"]


def test_a_holiday_with_no_effect_of_its_own_is_not_shown_as_a_rise(observed):
    days = pd.date_range("2022-01-01", "2024-06-01")
    listed = holidays.country_holidays("US", years=range(2022, 2025), language="en_US")
    is_off = np.array([day in listed and listed[day] != "Columbus Day" for day in days.date])
    series = observed(days, 100 - 50.0 * is_off, holidays="US")
    effects = CalendarEffects([series], series, 14).to_frame().set_index("name")["value"]
    assert "Columbus Day" not in effects
    assert effects["Labor Day"] == pytest.approx(-0.5, abs=0.08)


def test_a_holiday_is_not_given_the_effect_of_one_that_it_met(observed):
    days = pd.date_range("2023-06-01", "2025-10-20")
    series = observed(days, 100 - 40.0 * ((days.month == 10) & (days.day <= 7)), holidays="CN")
    effects = CalendarEffects([series], series, 14)
    assert "Mid-Autumn Festival" in effects.to_dict()["not_kept"]
    assert effects.to_frame()["value"].min() == pytest.approx(-0.4, abs=0.03)
    assert not any("over the year" in line for line in effects.evidence())


def test_weekends_dilute_no_holiday_and_days_apart_are_not_joined(observed):
    days = pd.date_range("2024-01-01", "2025-09-24")
    series = observed(days, np.where(is_working(days), 300.0, 30), holidays="CN", horizon=21)
    effects = CalendarEffects([series], series, 21).to_frame().query("unit == 'share'")
    assert effects["name"].tolist()[:3] == ["New Year's Day", "Spring Festival", "Tomb-Sweeping Day"]
    assert effects["value"].to_numpy() == pytest.approx(-0.9, abs=0.02)
    assert re.sub(r"[+−]\d+%", "x", holidays_ahead([series])) == (
        "The forecast allows for make-up working days (x for 2025-09-28 and x for 2025-10-11) and "
        "days off (x on 6 of the 8 days from 2025-10-01)."
    )


@pytest.mark.parametrize(
    ("country", "feast", "dates"),
    [
        (None, "Spring Festival", "2021-02-12 2022-02-01 2023-01-22 2024-02-10 2025-01-29 2026-02-17 2027-02-06"),
        ("KR", "Spring Festival", "2024-02-10 2025-01-29 2026-02-17 2027-02-07"),
        (None, "Easter", "2021-04-04 2022-04-17 2023-04-09 2024-03-31 2025-04-20 2026-04-05 2027-03-28"),
        (None, "Thanksgiving", "2021-11-25 2022-11-24 2023-11-23 2024-11-28 2025-11-27 2026-11-26 2027-11-25"),
        (None, "Eid al-Fitr", "2021-05-13 2022-05-02 2023-04-21 2024-04-10 2025-03-30 2026-03-20"),
        ("SA", "Eid al-Fitr", "2021-05-13 2022-05-02 2023-04-21 2024-04-10 2025-03-30 2026-03-20"),
        ("ID", "Eid al-Fitr", "2022-05-02 2023-04-22 2024-04-10 2025-03-31"),
        (None, "Eid al-Adha", "2021-07-20 2022-07-09 2023-06-28 2024-06-16 2025-06-06 2026-05-27"),
    ],
)
def test_day_0_is_the_feast_itself(country, feast, dates):
    events = holiday_events(country and (country,), range(2021, 2028))
    (event,) = (one for one in events if (one.name, one.kind) == (feast, "holiday"))
    assert set(dates.split()) <= set(event.anchors.astype(str))


def test_the_month_before_eid_is_called_ramadan(observed):
    days = pd.date_range("2023-01-01", "2025-02-20")
    offsets = (days.to_numpy()[:, None] - np.array(["2023-04-21", "2024-04-10"], "M8[D]")) / np.timedelta64(1, "D")
    series = observed(days, 100 - 40.0 * ((offsets >= -29) & (offsets < 0)).any(axis=1), horizon=45)
    assert re.search(r"Ramadan \(−\d+% over 29 days from 2025-03-01\)", holidays_ahead([series]))


@pytest.mark.parametrize(
    ("holes", "settings", "is_closed"),
    [
        ([("2024-02-09", 7)], {"holidays": "CN"}, True),
        ([("2024-02-04", 16), ("2024-07-09", 1)], {"holidays": "CN"}, True),
        ([("2023-12-25", 1)], {"holidays": "US"}, True),
        ([("2024-02-09", 7)], {}, False),
        ([("2024-02-09", 7)], {"holidays": "CN", "gaps": "interpolate"}, False),
        ([("2024-07-01", 7)], {"holidays": "US"}, False),
        ([("2024-01-20", 60)], {"holidays": "CN"}, False),
    ],
)
def test_a_hole_that_fits_a_named_holiday_is_a_closure(observed, holes, settings, is_closed):
    days = pd.date_range("2023-11-01", "2024-12-20")
    first, *others = (days.isin(pd.date_range(start, periods=length)) for start, length in holes)
    is_kept = ~np.any([first, *others], axis=0)
    series = observed(days[is_kept], np.full(is_kept.sum(), 100.0), horizon=60, **settings)
    assert np.array_equal(series.values == 0, first & is_closed)
    assert np.array_equal(series.is_missing, ~is_kept & ~(first & is_closed))
    if is_closed:
        ahead = Prepared(series, 60).forecast(fc.Trend()).path.mean
        step = {"CN": 41, "US": 4}[settings["holidays"]]
        assert ahead[step] < 3
        assert series.end + step in series.layout.closures


def test_random_holes_and_a_price_on_holidays_are_no_closures(timeline_of, noise):
    days, rng = pd.date_range("2022-01-01", "2024-12-31"), np.random.default_rng(0)
    price = pd.DataFrame({"when": days, "y": np.exp(0.05 * noise(len(days)).cumsum())})[~festival(days, 0, 6)]
    sales = pd.DataFrame({"when": days, "y": 100 + 10 * noise(len(days))})
    for table in (price, *(sales[rng.random(len(days)) > share] for share in (0.01, 0.1, 0.4))):
        assert timeline_of(table, holidays="CN").periods["y"].min() > 0


def test_a_quick_look_finds_the_same_spikes_and_closures(observed):
    days = pd.date_range("2024-03-01", periods=200)
    for where, size in ((slice(0), 1), (slice(90, 91), 3), (slice(90, 98), 0.05)):
        truth = np.full(200, 100.0)
        truth[where] *= size
        assert find_spikes(series := observed(days, truth), quickly=True) == [
            series.start + step for step in range(200)[where]
        ]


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


def test_one_odd_day_at_each_end_of_a_year_makes_no_closure_between_them(observed):
    series = observed(pd.date_range(end="2023-12-01", periods=360), np.r_[3, np.full(358, 80), 3])
    assert adjust_for_calendar(series, 14).factor[-14:] == pytest.approx(1, abs=0.05)


def test_a_festival_that_lifts_two_whole_weeks_is_one_unbroken_run(timeline_of, noise):
    weeks = pd.date_range("2022-01-03", "2025-02-17", freq="W-MON")
    truth = 100 + 50.0 * festival(weeks, -13, 0)
    shops = [
        pd.DataFrame({"when": weeks, "shop": f"s{seed}", "y": truth * (1 + 0.04 * noise(len(weeks), seed))})
        for seed in range(3)
    ]
    timeline = timeline_of(pd.concat(shops), holidays="CN")
    series = [one.head(len(weeks) - 7) for one in series_of(timeline.periods, timeline.layout)]
    assert [term.window for term in shared_terms(series)] == [("Spring Festival", "weeks", -7, 0)]
    (fits,) = fit_all([(series[0], 7)], {"trend": fc.Trend()}, 1, series=series)
    assert fits["trend"].base == pytest.approx(truth[-7:], rel=0.07)
    assert "Spring Festival (its highest week, on average: +" in CalendarEffects(series, series[0], 7).sentence()


@pytest.mark.parametrize("is_new", [False, True])
def test_the_interval_covers_a_week_that_the_past_festivals_leave_in_doubt(observed, is_new):
    """Days 0 to −4 shared a week in 2023 and 2024, but in 2025 they do not."""
    weeks = pd.date_range("2022-06-06", "2025-02-10", freq="W-MON")
    series = observed(weeks, 100 + 100.0 * festival(weeks + pd.Timedelta(days=4), -6, 0), holidays="CN")
    known = series.head(len(series) - 5)
    loan = Loan(np.ones(15), np.zeros(5), terms=adjust_for_calendar(known, 0).terms) if is_new else None
    path = Prepared(known.without_first(len(known) - 10) if is_new else known, 5, loan).forecast(fc.Trend()).path
    assert (path.high[1:3] > 180).all() and (path.low[1:3] < 110).all()
    assert path.high[[0, 4]].max() < 130
