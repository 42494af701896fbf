import numpy as np
import pytest
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from stagebook import forecasting as fc
from stagebook.forecasting.evaluation.residuals import ljung_box
from stagebook.forecasting.filters import LONGEST_MULTIPLIED
from stagebook.forecasting.smoothing import _smooth


@pytest.mark.parametrize("size", [40, LONGEST_MULTIPLIED + 1])
@pytest.mark.parametrize("trend", ["none", "linear"])
def test_smoothing_forecasts_as_statsmodels_does(noise, trend, size):
    values = 50 + 0.3 * np.arange(size) * (trend == "linear") + noise(size).cumsum() + noise(size, 1)
    path, alpha = _smooth(values, 6, trend)
    theirs = ETSModel(values, trend="add" if trend == "linear" else None).fit(disp=False)
    assert alpha == pytest.approx(theirs.alpha, abs=0.12)
    assert path.mean == pytest.approx(theirs.forecast(6), abs=0.3)
    assert np.mean((values - path.fitted) ** 2) == pytest.approx(theirs.mse, rel=0.02)


def test_holt_winters_follows_a_season_that_changes(noise):
    time = np.arange(84)
    truth = 100 + time / 3 * np.array([1, -1, 0.5, -0.5])[time % 4]
    path = fc.HoltWinters(transform="none").forecast((truth + noise(84) / 2)[:80], (4,), 4)
    assert path.mean == pytest.approx(truth[80:], abs=2.5)


def test_one_jump_does_not_bend_the_median_drift(noise):
    time = np.arange(40)
    path = fc.MedianDrift().forecast(2 * time + 100 * (time > 20) + noise(40) / 4, (), 10)
    assert np.diff(path.mean) == pytest.approx(2, abs=0.1)


def test_noise_gets_next_to_no_drift(noise):
    slopes = [np.diff(fc.MedianDrift().forecast(noise(30, seed), (), 2).mean)[0] for seed in range(50)]
    assert np.median(np.abs(slopes)) < 0.01


@pytest.mark.parametrize("model", [fc.Trend, fc.MedianDrift])
def test_on_a_log_scale_a_trend_is_a_steady_percentage(model):
    truth = 100 * 1.05 ** np.arange(30)
    assert model(transform="log").forecast(truth[:25], (), 5).mean == pytest.approx(truth[25:])


def test_a_transform_and_a_multiplicative_season_exclude_each_other(airline):
    with pytest.raises(fc.Unsupported, match="rules out a multiplicative season"):
        fc.Theta("multiplicative", transform="log").forecast(airline, (12,), 1)


def test_ljung_box_agrees_with_statsmodels(noise):
    lags, p = ljung_box(noise(80), (), 1.0)
    assert p == pytest.approx(acorr_ljungbox(noise(80), [lags])["lb_pvalue"].item())
