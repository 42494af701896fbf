import numpy as np
import pandas as pd
import pytest

from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.scores import interval_widening, score_forecasts


def outcome_of(actual, prediction, reach=1.96, scale=2.0):
    """A line of `actual` per series."""
    series, position = np.indices(np.shape(actual)).reshape(2, -1)
    known = {"origin": 0, "prediction": prediction, "below": reach, "above": reach, "floor": -np.inf, "scale": scale}
    return pd.DataFrame({"series": series, "position": position, "actual": np.ravel(actual)} | known)


def test_scores_match_a_calculation_by_hand():
    scores = {name: one.value for name, one in score_forecasts(outcome_of([[9.0, 14]], 10.0)).items()}
    assert scores == pytest.approx(
        {"mase": 1.25, "smape": 1 / 19 + 4 / 24, "mae": 2.5, "rmse": 8.5**0.5, "coverage": 0.5}
        | {"rmsse": 8.5**0.5 / 2}
    )


def test_mase_is_scaled_by_the_seasonal_change(as_series, airline):
    assert as_series(airline)[0].scale == pytest.approx(abs(airline[12:] - airline[:-12]).mean())


@pytest.mark.parametrize(("series", "least"), [(1, 0.85), (30, 0.9)])
def test_intervals_of_scores_mostly_hold_the_truth_though_errors_are_autocorrelated(series, least):
    rng, held = np.random.default_rng(0), []
    for _ in range(100):
        shocks = rng.normal(0, 3**-0.5, (series, 14))
        interval = score_forecasts(outcome_of(shocks[:, 2:] + shocks[:, 1:-1] + shocks[:, :-2], 0.0))["mae"]
        held.append(interval.low <= (2 / np.pi) ** 0.5 <= interval.high)
    assert np.mean(held) >= least


def test_much_evidence_widens_intervals_fully_and_little_hardly(noise):
    errors = 2 * noise((400, 6))
    assert interval_widening(outcome_of(errors, 0.0)) == pytest.approx(2, abs=0.1)
    assert interval_widening(outcome_of(errors[:1], 0.0)) < 1.15


def test_forecast_intervals_cover_about_95_percent(as_series, recipe, noise):
    walks = np.array([100 + noise(66, seed).cumsum() + noise(66, seed + 99) for seed in range(40)])
    series = as_series({f"{number:02}": walk[:60] for number, walk in enumerate(walks)}, horizon=6)
    _, low, high = refit_forecaster(series, recipe, jobs=1).paths
    assert 0.9 <= np.mean((low <= walks[:, 60:]) & (walks[:, 60:] <= high)) <= 0.995
