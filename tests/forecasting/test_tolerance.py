import numpy as np
import pandas as pd
import pytest

from stagebook.deploy.calibration import Calibration
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.tolerance import LEVEL_SHARE, coverage, forecast_bias, independent_errors, surprise

WEEKS = np.tile([1.0, 1, 1, 1, 2, 3, 0], 4)


def independent(spreads, level=100.0, correlation=None, first=0):
    spreads = np.atleast_2d(spreads).astype(float)
    is_scored = np.broadcast_to(np.arange(spreads.shape[1]) >= first, spreads.shape)
    return independent_errors(Distribution(level + 0 * spreads, spreads, spreads), is_scored, correlation)


def with_level(total, variance):
    return total**2 / ((1 - LEVEL_SHARE) * variance + LEVEL_SHARE * total**2)


def test_only_the_growth_of_an_interval_is_a_lasting_shock():
    walk = np.sqrt([1, 2, 3, 4])
    assert independent([1, 1, 1, 1]) == pytest.approx(with_level(4, 4))
    assert independent(walk) == pytest.approx(with_level(walk.sum(), 30))
    assert independent(walk, first=2) == pytest.approx(with_level(walk[2:].sum(), 13))
    assert independent(WEEKS, 100 * WEEKS) == pytest.approx(with_level(WEEKS.sum(), WEEKS @ WEEKS))


@pytest.mark.parametrize(("correlation", "errors"), [(np.zeros(1), 9), (np.full(1, 0.25), 3), (None, 1)])
def test_series_average_out_as_far_as_they_err_apart(correlation, errors):
    assert independent(np.ones((9, 1)), correlation=correlation) == pytest.approx(errors)


@pytest.mark.parametrize(
    ("actual", "errors", "state"), [(103, 50, "as predicted"), (65, 50, "off"), (65, 1, "unclear"), (100, 1, "unclear")]
)
def test_a_mean_is_as_predicted_only_if_a_large_bias_would_have_shown(actual, errors, state):
    outcome = pd.DataFrame({"actual": [actual], "prediction": 100.0, "below": 60.0, "above": 60.0})
    assert Calibration({"mean": forecast_bias(outcome, errors)}).state("mean") == state


def test_independent_errors_test_the_intervals_more_sharply():
    outcome = pd.DataFrame({"actual": [2.0, -2.0], "prediction": 0.0, "below": 1.96, "above": 1.96})
    assert surprise(outcome).low < 1 < surprise(outcome, 20).low
    assert coverage(1.0, 14).low > 0.8
