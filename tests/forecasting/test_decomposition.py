import numpy as np
import pytest
from statsmodels.tsa.seasonal import STL

from stagebook.errors import InputError
from stagebook.forecasting.estimation.box_cox import swings_grow
from stagebook.forecasting.estimation.seasons import has_season
from stagebook.forecasting.exploration.decomposition import decompose, from_stl
from stagebook.forecasting.exploration.overview import seasonal_plot


def by_stl(series, scale=np.asarray):
    return from_stl(series, STL(scale(series.values), period=12, seasonal_deg=0).fit())


def test_the_airline_parts_multiply_to_the_series(as_series, airline):
    (series,) = as_series(airline)
    for parts in (decompose(series).parts, by_stl(series, np.log).parts):
        assert parts.prod(axis="columns").to_numpy()[6:-6] == pytest.approx(airline[6:-6])


def test_stl_is_worded_on_the_scale_that_it_was_fitted_on(as_series, airline):
    (series,) = as_series(airline)
    assert "%" in by_stl(series, np.log).sentence()
    assert "%" not in by_stl(series).sentence()
    with pytest.raises(InputError, match="or its logarithm"):
        by_stl(series, np.sqrt)


def test_a_cycle_is_set_apart_from_the_trend_only_in_a_long_series(as_series, noise):
    steps = np.arange(240)
    cycle = 10 * np.sin(2 * np.pi * steps / 54)
    values = steps + cycle + 5 * (steps % 12 == 3) + noise(240)
    parts = by_stl(as_series(values)[0]).parts
    assert np.corrcoef(parts["cycle"], cycle)[0, 1] > 0.9
    assert parts.sum(axis="columns").to_numpy() == pytest.approx(values)
    assert "cycle" not in by_stl(as_series(values[:60])[0]).parts


def test_an_additive_series_is_seldom_called_multiplicative_even_with_a_spike(noise, airline):
    steps = np.arange(60)
    additive = 100 + 0.2 * steps + 10 * np.sin(steps * np.pi / 6) + 80 * (steps == 30)
    assert sum(swings_grow(additive + 4 * noise(60, seed), (12,)) for seed in range(40)) <= 2
    assert swings_grow(airline, (12,))


def test_a_season_is_seldom_claimed_in_noise_or_a_random_walk(as_series, noise, airline):
    drawn = [noise(30, seed) for seed in range(50)]
    assert sum(has_season(values, 12) + has_season(values.cumsum(), 12) for values in drawn) <= 2
    assert seasonal_plot(as_series(drawn[0])[0]).sentence() == "No pattern over 12 months stands out from chance."
    assert "is strong" in seasonal_plot(as_series(airline)[0]).sentence()
