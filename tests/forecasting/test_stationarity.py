import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

from stagebook.forecasting.evaluation.residuals import LjungBox, ResidualDiagnostics, ljung_box
from stagebook.forecasting.exploration.stationarity import Stationarity, check_stationarity, make_stationary


def test_the_verdict_tells_noise_from_a_walk_and_admits_when_it_cannot(noise):
    assert check_stationarity(noise(200, 1)).verdict == "stationary"
    assert check_stationarity(noise(200).cumsum()).verdict == "not stationary"
    assert {check_stationarity(values).verdict for values in (noise(5), np.ones(50))} == {"not tested"}


def test_the_airline_series_leads_to_the_airline_model(as_series, airline):
    remedies = make_stationary(as_series(airline[:132])[0])
    assert remedies.sentence().startswith("After the logarithm, a seasonal difference and an ordinary difference")
    assert str(remedies.suggest_orders().orders) == "ARIMA(0,1,1)(0,1,1)12"


def test_given_orders_are_shown_with_their_published_estimates(as_series, airline):
    design = make_stationary(as_series(airline)[0]).arima_design((0, 1, 1), (0, 1, 1))
    orders = {"order": design.order, "seasonal_order": design.seasonal_order}
    shown = design.table(ARIMA(design.differenced, **orders, trend="n", concentrate_scale=True).fit())
    assert shown.frame["Estimate"].round(3).to_dict() == {"MA 1": -0.402, "seasonal MA 1": -0.557}
    assert "AIC of -483.4" in shown.sentence()


def test_orders_with_no_term_get_the_aic_that_statsmodels_gives(as_series, airline):
    design = make_stationary(as_series(airline)[0]).arima_design((0, 1, 0), (0, 1, 0))
    assert not design.can_fit
    assert (
        f"AIC of {ARIMA(design.differenced * 100, trend='n').fit().aic - 2 * 131 * np.log(100):.1f}"
        in design.table(None).sentence()
    )


def test_orders_beyond_statsmodels_still_get_their_estimates(as_series, airline):
    transforms = make_stationary(as_series(airline)[0])
    for order, seasonal, terms in [((12, 1, 0), (1, 1, 0), 13), ((0, 1, 0), (0, 1, 3), 3)]:
        design = transforms.arima_design(order, seasonal)
        assert not design.can_fit
        assert design.table(None).frame["Estimate"].count() == terms


@pytest.mark.parametrize(("ar", "ma", "orders"), [([1, -0.6], [1], (1, 0, 0)), ([1], [1, 0.8], (0, 0, 1))])
def test_the_correlations_suggest_planted_orders(as_series, noise, ar, ma, orders):
    (series,) = as_series(lfilter(ma, ar, noise(500, 2)), seasons=1)
    assert make_stationary(series).suggest_orders().order == orders


def test_ljung_box_finds_memory_but_not_in_noise(noise):
    assert ljung_box(lfilter([1], [1, -0.5], noise(200)), (), 1)[1] < 0.001
    assert np.mean([ljung_box(noise(200, seed), (12,), 1)[1] < 0.05 for seed in range(100)]) <= 0.12


def test_a_short_series_needs_more_evidence_to_be_called_stationary():
    verdicts = [Stationarity(adf, 0.1, periods).verdict for adf, periods in [(0.001, 24), (0.03, 60), (0.001, 60)]]
    assert verdicts == ["undecided", "undecided", "stationary"]


def test_few_residuals_are_not_called_noise(as_series, noise):
    for size, said in ((12, "too few to tell"), (100, "look like noise")):
        (series,) = as_series(noise(size))
        assert said in ResidualDiagnostics(series, series.values, {"": LjungBox(2, 0.5)}).sentence()
