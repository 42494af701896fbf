from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.forecasting.borrowing import lend
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.estimation.effects import fit_effects, lift_factors
from stagebook.forecasting.evaluation.backtesting import fit_all
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.exploration.identification import regressor_effects
from stagebook.forecasting.preparation.timeline import make_timeline
from stagebook.forecasting.series import series_of
from stagebook.forecasting.settings import Forecasting

THETA = {"Theta": fc.Theta()}
MONTHS = pd.date_range("2020-01", "2024-12", freq="MS")
DECEMBER = 1 + 0.8 * (MONTHS.month == 12)
SUMMER = 1 + 0.5 * np.cos(2 * np.pi * (MONTHS.month.to_numpy() - 7) / 12)


def shop(times, means, horizon, promotions=None, noise=0.03, seed=0):
    """Series that end together, around `means`: a mapping from their keys. The horizon is part of them."""
    rng, parts = np.random.default_rng(seed), []
    for keys, mean in means.items():
        mean = np.asarray(mean, float)
        part = pd.DataFrame({"when": times[-len(mean) :], "y": mean * rng.normal(1, noise, len(mean))})
        part = part.assign(**dict(zip(("item", "region"), keys.split(), strict=False)))
        parts.append(part.assign(offer=1.0 * promotions[keys]) if promotions else part)
    table = pd.concat(parts, ignore_index=True)
    groups = tuple(name for name in ("item", "region") if name in table)
    columns = SeriesColumns("when", "y", groups, {"offer": []} if promotions else {})
    timeline = make_timeline(table, columns, Forecasting(horizon=horizon))
    return series_of(timeline.periods, timeline.layout)


def forecast_of(series, name="new", candidates=THETA):
    """Of that series' last horizon, from before it."""
    one = next(one for one in series if one.name.startswith(name))
    horizon = one.layout.horizon
    (fits,) = fit_all([(one.head(len(one) - horizon), horizon)], candidates, 1, series=series)
    return next(iter(fits.values())).given(one.regressors[-horizon:])


def promoted(times, season, age, horizon):
    """A new item that was launched on promotion, and is on it again in the last period. A promotion doubles sales."""
    rng = np.random.default_rng(0)
    offers = {f"old{number}": rng.random(len(times)) < 0.15 for number in range(6)}
    offers["new"] = np.isin(np.arange(age + horizon), [0, age + horizon - 1])
    means = {name: rng.uniform(50, 300) * season[-len(offer) :] * 2.0**offer for name, offer in offers.items()}
    return shop(times, means, horizon, offers), means["new"][-horizon:]


def busy_december(times):
    year = 1 + 0.7 * np.exp(-(((times.day_of_year.to_numpy() - 345) / 25) ** 2))
    return year * (1 + 0.4 * (times.day_of_week == 5))


@pytest.mark.parametrize(
    ("freq", "age", "horizon"), [("MS", 1, 6), ("MS", 5, 6), ("W-MON", 2, 13), ("W-MON", 20, 13), ("D", 3, 28)]
)
def test_a_new_item_gets_the_peak_and_the_promotion_at_once(freq, age, horizon):
    times = pd.date_range("2021-09-01", "2024-12-10", freq=freq)
    series, truth = promoted(
        times, 1 + 0.8 * (times.month == 12) if freq == "MS" else busy_december(times), age, horizon
    )
    mean, below, above = forecast_of(series)
    assert mean == pytest.approx(truth, rel=0.13)
    assert ((mean - below < truth) & (truth < mean + above)).all()


@pytest.mark.parametrize("candidate", [fc.Trend(), fc.HoltWinters(), fc.Arima((0, 1, 1), seasonal=(0, 1, 1))])
@pytest.mark.parametrize("zeros", [0, 46])
def test_a_launch_in_the_peak_sets_no_level_and_no_trend_whatever_the_candidate(candidate, zeros):
    new = np.r_[np.zeros(zeros), 100 * DECEMBER[-14:]]
    series = shop(MONTHS, {f"old{size}": size * DECEMBER for size in (50, 90, 200, 400)} | {"new": new}, 11)
    assert forecast_of(series, candidates={"it": candidate})[0] == pytest.approx(new[-11:], rel=0.08)


def test_a_new_item_is_closed_for_the_spring_festival_as_the_others_are():
    days = pd.date_range("2021-06-01", "2025-02-20")
    starts = pd.to_datetime(["2022-02-01", "2023-01-22", "2024-02-10", "2025-01-29"])
    usual = 1 - 0.8 * np.isin(days, [start + pd.Timedelta(days=day) for start in starts for day in range(5)])
    series = shop(days, {f"old{size}": size * usual for size in (50, 90, 200)} | {"new": 100 * usual[-60:]}, 40)
    assert forecast_of(series)[0] == pytest.approx(100 * usual[-40:], abs=12)


def test_the_same_item_elsewhere_counts_for_more_than_the_other_items():
    seasons = {"ice": SUMMER, "soup": 2 - SUMMER, "toys": DECEMBER, "salt": np.ones(60)}
    means = {f"{item} {region}": 100 * season for item, season in seasons.items() for region in ("n", "s")}
    series = shop(MONTHS, means | {"ice w": 70 * SUMMER[-13:]}, 12)
    assert forecast_of(series, "ice\x1fw")[0] == pytest.approx(70 * SUMMER[-12:], rel=0.12)


def test_series_that_disagree_lend_a_wide_interval_until_the_item_shows_its_kind():
    means = {f"old{number}": 100 * (SUMMER if number % 2 else 2 - SUMMER) for number in range(10)}
    mean, below, above = forecast_of(shop(MONTHS, means | {"new": 100 * SUMMER[-9:]}, 8))
    assert np.ptp(mean) < 10
    assert ((mean - below < 100 * SUMMER[-8:]) & (100 * SUMMER[-8:] < mean + above)).all()
    mean, _, _ = forecast_of(shop(MONTHS, means | {"new": 100 * SUMMER[-14:]}, 6))
    assert mean == pytest.approx(100 * SUMMER[-6:], rel=0.25)


def test_established_series_borrow_only_a_season_that_they_agree_on_and_see_dimly():
    def borrowers(seasons, noise):
        series = shop(MONTHS, {f"s{number}": 100 * season for number, season in enumerate(seasons)}, 6, noise=noise)
        return sum(loan is not None for loan in lend([(one, 6) for one in series], series))

    assert borrowers([SUMMER] * 20, 0.25) == 20
    assert borrowers([np.roll(SUMMER, months) for months in range(20)], 0.25) == 0


def test_nothing_from_the_origin_on_is_lent():
    series, _ = promoted(MONTHS, DECEMBER, 4, 6)
    changed = [
        replace(one, values=np.r_[one.values[:-6], 9e3 * np.arange(6)], regressors=one.regressors.copy())
        for one in series
    ]
    for one in changed[1:]:
        one.regressors[-6:] = 5
    assert np.array_equal(forecast_of(changed), forecast_of(series))


def test_a_saved_forecast_multiplies_and_its_page_says_who_borrowed():
    series, truth = promoted(MONTHS, DECEMBER, 4, 6)
    planned = pd.concat(
        pd.DataFrame({"when": MONTHS[-6:], "item": one.name, "offer": one.regressors[-6:, 0]}) for one in series
    )
    known = [one.head(len(one) - 6) for one in series]
    outlook = refit_forecaster(known, THETA, planned=planned, jobs=1)
    forecast = outlook.predictor.answer().query("item == 'new'")
    assert forecast["prediction"].to_numpy() == pytest.approx(truth, rel=0.1)
    widths = (forecast["high"] - forecast["low"]).to_numpy()
    assert widths[-1] > 3 * widths[-2]
    assert outlook.fits[0].borrowed == (True, True)
    assert regressor_effects(known).to_frame().loc["offer", "Relative effect, %"] == pytest.approx(100, abs=8)


def test_a_price_is_lent_as_an_elasticity(noise):
    swings = {f"s{price}": (price, np.exp(0.1 * noise(60, price))) for price in (2, 5, 20, 60, 90)}
    prices = {name: price * swing for name, (price, swing) in swings.items()} | {"new": np.r_[[500] * 5, 400]}
    means = {name: 100 * swing**-2 for name, (_, swing) in swings.items()} | {"new": np.full(6, 100)}
    assert forecast_of(shop(MONTHS, means, 2, prices))[0] == pytest.approx([100, 156], rel=0.1)


@pytest.mark.parametrize("adds", [False, True])
def test_a_promotion_multiplies_unless_it_clearly_adds(adds, noise):
    offer, level = noise(60, 1) > 0.8, np.linspace(100, 300, 60)
    values = (level + 100 * SUMMER + 150 * offer if adds else level * SUMMER * 2.0**offer) + 4 * noise(60)
    effects = fit_effects(values, 1.0 * offer[:, None], (12,))
    assert effects.linear == pytest.approx([150 * adds], abs=6)
    assert lift_factors(effects.lifts, np.ones((1, 1)))[0] == pytest.approx([1 if adds else 2], abs=0.06)


def test_an_effect_cannot_explode_beyond_what_was_seen(noise):
    spend = abs(noise((100, 1), 1))
    lifts = fit_effects(100 * np.exp(0.7 * spend[:, 0] + 0.02 * noise(100)), spend, ()).lifts
    assert 10 < lift_factors(lifts, np.array([[50.0]]))[0] < 500


def test_sparse_series_share_the_effect_of_a_promotion():
    rng = np.random.default_rng(0)
    offers = {f"s{number}": rng.random(60) < 0.15 for number in range(40)}
    series = shop(MONTHS, {name: rng.poisson(0.5 * 3.0**offer) for name, offer in offers.items()}, 6, offers, noise=0)
    lifts = [np.exp(loan.effects.mean[0]) for loan in lend([(one, 6) for one in series], series)]
    assert lifts == pytest.approx([3] * 40, rel=0.2)


def test_last_years_wandering_is_not_taken_for_a_season(noise):
    weeks = pd.date_range("2023-01-02", periods=70, freq="W-MON")
    series = shop(weeks, {f"s{seed}": 100 * np.exp(0.05 * noise(70, seed).cumsum()) for seed in range(8)}, 6)
    assert not any(loan and loan.seasons for loan in lend([(one, 6) for one in series], series))


@pytest.mark.parametrize("season", [SUMMER, np.ones(60)])
def test_sparse_series_take_a_season_only_if_together_they_show_one(season):
    rng = np.random.default_rng(0)
    series = shop(MONTHS, {f"s{n}": rng.poisson(rng.gamma(1, 0.4) * season) for n in range(100)}, 12, noise=0)
    loans = lend([(one, 12) for one in series], series)
    factors = np.median([loan.factors[-12:] if loan else np.ones(12) for loan in loans], axis=0)
    assert factors == pytest.approx(season[:12], abs=0.2 * np.ptp(season))
