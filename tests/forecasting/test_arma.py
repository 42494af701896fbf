import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.stattools import kpss

from stagebook import forecasting as fc
from stagebook.forecasting.arma import Orders, fit_arima, fit_quickly, kpss_p_value, search_orders


def test_the_airline_model_has_its_published_estimates(airline):
    fit = fit_arima(np.log(airline), Orders(0, 1, 1, 0, 1, 1, 12))
    assert fit.coefficients == pytest.approx([-0.402, -0.557], abs=0.001)
    assert fit.aic == pytest.approx(-483.4, abs=0.05)


@pytest.mark.parametrize("orders", [Orders(2, 1, 1, 1, 1, 0, 12), Orders(0, 2, 2), Orders(1, 0, 0, 0, 1, 1, 12)])
def test_forecasts_agree_with_the_state_space_model(airline, orders):
    fit = fit_arima(np.log(airline), orders)
    model = ARIMA(np.log(airline), order=orders[:3], seasonal_order=(*orders[3:6], 12))
    theirs = model.filter([*fit.coefficients, np.mean(fit.residuals**2)]).get_forecast(15)
    mean, error = fit.forecast(15)
    assert mean == pytest.approx(theirs.predicted_mean, abs=1e-3)
    assert error == pytest.approx(theirs.se_mean, rel=0.1)


def test_the_search_finds_a_planted_order(noise):
    values = lfilter([1], [1, -0.5, 0.6], noise(600))
    assert search_orders(values, Orders(), Orders(), Orders(3, 0, 2)) == Orders(2, 0, 0)


def test_an_explosive_series_gets_a_stationary_estimate(noise):
    assert abs(fit_arima(1.2 ** np.arange(40) + noise(40), Orders(1)).coefficients[0]) < 1


def test_terms_that_cancel_get_the_same_estimates_whatever_else_is_in_memory(airline):
    rng, clutter, estimates = np.random.default_rng(0), [], set()
    for _ in range(15):
        clutter = [*clutter[::2], *(1e3 * rng.random(size) for size in rng.integers(1, 900, 40))]
        estimates.add(fit_arima(np.log(airline), Orders(2, 1, 2, 1, 1, 1, 12)).coefficients.tobytes())
    assert len(estimates) == 1


@pytest.mark.parametrize("orders", [Orders(1, 0, 1), Orders(0, 0, 1, 0, 0, 1, 12), Orders(2)])
@pytest.mark.parametrize("size", [30, 70])
def test_a_grid_has_the_exact_likelihood_and_ends_near_its_peak(noise, orders, size):
    values = lfilter([1, 0.4], [1, -0.5], noise(size))
    fit = fit_quickly(values, orders)
    model = ARIMA(values, order=orders[:3], seasonal_order=(*orders[3:6], 12), trend="n", concentrate_scale=True)
    theirs = model.filter(fit.coefficients)
    assert fit.aic == pytest.approx(theirs.aic, abs=1e-4)
    assert fit.forecast(5)[0] == pytest.approx(theirs.forecast(5), abs=1e-6)
    assert theirs.llf > model.fit(start_params=fit.coefficients / 2).llf - 1


@pytest.mark.filterwarnings("ignore:The test statistic is outside")
def test_kpss_agrees_with_statsmodels(noise):
    for seed in range(20):
        values, lags = lfilter([1], [1, -0.7], noise(40, seed)), seed % 4
        assert kpss_p_value(values, lags) == pytest.approx(kpss(values, nlags=lags, result_object=True).pvalue)


def test_a_series_is_differenced_as_often_as_it_was_summed(noise):
    values = noise(200)
    for d in range(3):
        assert fc.Arima((0, None, 0), transform="none").forecast(values, (), 1).form.startswith(f"ARIMA(0,{d},0)")
        values = values.cumsum()
