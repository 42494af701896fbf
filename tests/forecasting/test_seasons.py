import numpy as np
import pytest

from stagebook.forecasting.estimation.adjustments import without_spikes
from stagebook.forecasting.estimation.box_cox import choose_box_cox, fit_spread_level
from stagebook.forecasting.estimation.seasons import interpolate_missing, seasonal_strength, seasonally_adjust
from stagebook.forecasting.exploration.decomposition import decompose

STEPS = np.arange(120)
WAVE = np.sin(2 * np.pi * STEPS / 12)


@pytest.mark.parametrize("length", [20, 24, 37, 108])
def test_a_planted_season_is_carried_on_in_phase(length):
    pattern = seasonally_adjust((3 * STEPS + 10 * WAVE)[:length], [12], 12).pattern
    assert pattern == pytest.approx(10 * WAVE[: length + 12], abs=1e-6)


@pytest.mark.parametrize("season", [7, 12])
def test_the_latest_periods_count_in_a_season(season):
    values = np.resize(10.0 * np.arange(season), 4 * season)
    higher = values + 6 * (np.arange(len(values)) == len(values) - 2)
    before, after = (seasonally_adjust(one, [season], season).pattern[-season:] for one in (values, higher))
    assert (after - before).argmax() == season - 2
    assert 0.5 < (after - before).max() < 6


def test_a_season_that_has_changed_is_followed(noise):
    values = 10 * np.where(STEPS < 72, WAVE, -WAVE) + noise(120)
    assert seasonally_adjust(values, [12], 12).pattern[-12:] == pytest.approx(-10 * WAVE[:12], abs=2.5)


def test_one_odd_month_moves_its_effect_less_than_it_would_a_mean(noise):
    values = (10 * WAVE + noise(120))[:36]
    before, after = (seasonally_adjust(values + odd * (STEPS[:36] == 20), [12]).pattern[20] for odd in (0, 9))
    assert 0 < after - before < 9 / 4  # a mean of three would move by about 3


def test_noise_has_next_to_no_season(noise):
    assert seasonal_strength(noise(120), 12) < 0.15
    assert seasonally_adjust(noise(1100), [365]).pattern.std() < 0.3


def test_a_gap_is_filled_with_its_season():
    values = np.tile([50.0, 52, 54, 56, 58, 60, 0], 10)
    assert interpolate_missing(np.where(np.isin(range(70), [13, 30]), np.nan, values), [7]) == pytest.approx(
        values, abs=0.5
    )


def test_swings_that_grow_with_the_level_are_multiplicative(as_series, noise):
    level = 50 + 3 * STEPS
    assert fit_spread_level(level * (1 + 0.2 * WAVE) + noise(120), [12]).multiplicative
    assert not fit_spread_level(level + 20 * WAVE + noise(120), [12]).multiplicative
    assert not fit_spread_level(level * (WAVE > -0.9), [12]).positive
    assert "zeros" in decompose(as_series(level * (WAVE > -0.9))[0]).sentence()


@pytest.mark.parametrize("transform", ["auto", "none", "log", "box_cox"])
def test_a_transform_is_undone_exactly(airline, transform):
    scale = choose_box_cox(airline, [12], transform)
    assert scale.undo(scale.apply(airline)) == pytest.approx(airline)


def test_a_typing_error_is_a_spike_but_a_yearly_peak_and_a_new_level_are_not(noise):
    values = 100 + 80 * (STEPS % 12 == 2) + 40 * (STEPS > 116) + noise(120)
    assert (without_spikes(values, [12]) == values).all()
    assert without_spikes(np.where(STEPS == 101, 1000, values), [12]) == pytest.approx(values, abs=10)
