import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stagebook.forecasting.quantiles import Distribution, widen
from stagebook.forecasting.scores import score_quantiles
from stagebook.forecasting.tolerance import forecast_bias, surprise
from stagebook.forecasting.traits import Traits, traits_of

COUNTS = Traits(unit=1, order_size=1)


def distribution(mean, deviation, traits):
    reach = 1.96 * np.array(deviation, float, ndmin=1)
    return Distribution(np.array(mean, float, ndmin=1), reach, reach, 0.0, np.array(traits))


def poisson_outcome(actual, rate):
    known = {"series": 0, "origin": 0, "prediction": rate, "below": 1.96 * rate**0.5, "above": 1.96 * rate**0.5}
    return pd.DataFrame({"actual": np.array(actual, float), "position": range(len(actual))} | known | COUNTS._asdict())


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9, 0.975])
def test_counts_get_the_poisson_quantiles(level):
    rates = np.array([0.05, 0.3, 1, 2, 3, 5, 10])
    assert distribution(rates, rates**0.5, COUNTS).quantile(level).tolist() == stats.poisson(rates).ppf(level).tolist()


def test_a_bell_curve_gets_its_own_quantiles():
    columns = distribution(100, 10, Traits()).columns([0.9, 0.1])
    assert list(columns) == ["low", "high", "quantile_0.1", "quantile_0.9"]
    assert np.ravel(list(columns.values())) == pytest.approx([80.4, 119.6, 87.18, 112.82], abs=0.01)


def test_lumpy_demand_is_nothing_or_a_whole_order():
    rng = np.random.default_rng(0)
    amounts = (rng.random(2000) < 0.2) * rng.normal(50, 5, 2000)
    lumpy = distribution(amounts.mean(), amounts.std(), traits_of(amounts, ()))
    assert (lumpy.quantile(0.7)[0], lumpy.quantile(0.9)[0]) == pytest.approx((0, 50), abs=4)
    packs = 12.0 * rng.poisson(0.6, 2000)
    assert distribution(packs.mean(), packs.std(), traits_of(packs, ())).quantile(0.95).tolist() == [24]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("traits", [Traits(), Traits(1), COUNTS, Traits(6, 9), Traits(order_size=2.5)])
def test_quantiles_rise_with_their_level_and_the_interval_holds_the_prediction(traits):
    rng = np.random.default_rng(0)
    mean, deviation = np.exp(rng.normal(0, 3, (2, 300))) * (rng.random((2, 300)) > 0.1)
    forecast = distribution(mean, deviation, traits)
    quantiles = np.array([forecast.quantile(level) for level in (0.001, 0.025, 0.1, 0.5, 0.6, 0.9, 0.975, 0.999)])
    assert (np.diff(quantiles, axis=0) >= 0).all() and quantiles.min() >= 0
    assert (quantiles[1] <= mean).all() and (mean <= quantiles[-2]).all()
    assert not np.nansum(quantiles % traits.unit)


@pytest.mark.parametrize("traits", [COUNTS, Traits(1, 8), Traits(6, 9), Traits(order_size=2.5)])
def test_the_mean_of_a_count_is_its_prediction_so_its_quantiles_obey_markov(traits):
    rng = np.random.default_rng(0)
    mean = np.exp(rng.normal(0, 2, 200)) * (rng.random(200) > 0.1)
    forecast = distribution(mean, np.exp(rng.normal(0, 2, 200)), traits)
    chance, least, shape, scale = forecast._demand()
    assert chance * (least + shape * scale) == pytest.approx(mean, abs=1e-9)
    for level in (0.5, 0.8, 0.9, 0.95):
        assert (forecast.quantile(level) <= mean / (1 - level) + least).all()
        assert not forecast.quantile(level)[mean == 0].any()


def test_an_item_that_never_sold_may_yet():
    never = distribution(0, 0, traits_of(np.zeros(24), ()))
    assert np.ravel([*never.bounds(), never.quantile(0.9)]).tolist() == [0, 1, 0]
    assert never.deviations(np.ones(1)) < 2.5


def test_widening_leaves_counts_alone():
    assert widen(np.ones(2), 2.0, np.array([Traits(), COUNTS])).tolist() == [2, 1]


def test_a_quantile_is_scored_as_by_hand():
    line = score_quantiles(poisson_outcome([0, 1, 2, 5], 1.0), [0.9]).loc[0.9]
    assert (line["held"], line["pinball_loss"]) == pytest.approx((0.75, (0.2 + 0.1 + 0 + 2.7) / 4))


@pytest.mark.parametrize(("actual", "is_off"), [([1], False), ([0, 0, 2, 0, 0, 0], False), ([2, 3, 1, 2, 2, 3], True)])
def test_a_rare_sale_is_no_alarm_but_a_run_of_them_is(actual, is_off):
    outcome = poisson_outcome(actual, 0.05)
    bias = forecast_bias(outcome, len(actual))
    assert (surprise(outcome).low > 1, bias.value > bias.margin(0.0025)) == (is_off, is_off)
