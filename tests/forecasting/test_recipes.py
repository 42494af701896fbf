import numpy as np
import pytest
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from stagebook import forecasting as fc
from stagebook.errors import InputError
from stagebook.forecasting.estimation.effects import fit_effects
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.recipes import fit_candidates, resolve_candidates

SEARCHED = (None, None, None)
MODELS = {
    "trend": fc.Trend(),
    "smoothing": fc.Smoothing(),
    "Holt-Winters": fc.HoltWinters(),
    "Theta": fc.Theta(),
    "AR": fc.Arima((None, None, 0)),
    "MA": fc.Arima((0, None, None)),
    "seasonal ARIMA": fc.Arima(SEARCHED, seasonal=SEARCHED),
    "airline": fc.Arima((0, 1, 1), seasonal=(0, 1, 1), transform="log"),
    "their ARIMA": fc.Statsmodels(ARIMA, order=(0, 1, 1), seasonal_order=(0, 1, 0, 12)),
    "their ETS": fc.Statsmodels(ETSModel, trend="add", seasonal="add", seasonal_periods=12),
}


def ahead(series, recipe):
    return refit_forecaster(series, recipe, jobs=1).predictor.answer()


def test_the_baselines_are_what_their_names_say():
    values = np.array([1.0, 5, 2, 3, 9])
    assert fc.Naive().forecast(values, (2,), 3).mean.tolist() == [9, 9, 9]
    assert fc.SeasonalNaive().forecast(values, (2,), 3).mean.tolist() == [3, 9, 3]
    assert fc.Drift().forecast(values, (2,), 3).mean.tolist() == [11, 13, 15]


@pytest.mark.parametrize("label", MODELS)
def test_every_model_beats_the_seasonal_naive_on_the_airline_series(as_series, airline, label):
    fits = fit_candidates(as_series(airline[:132])[0], resolve_candidates({label: MODELS[label]}), 12)
    errors = {name: abs(fit.base - airline[132:]).mean() for name, fit in fits.items()}
    assert errors[label] < 0.7 * errors["seasonal naive"]
    assert (fits[label].below > 0).all()
    assert (fits[label].above > 0).all()


def test_a_day_and_a_week_are_forecast_at_once(as_series, recipe, noise):
    hours = np.arange(24 * 42)
    truth = 50 + 20 * np.sin(2 * np.pi * hours / 24) * np.where(hours // 24 % 7 < 5, 1, 0.2)
    forecast = ahead(as_series((truth + noise(len(hours)))[:-168], "h", horizon=168), recipe)
    assert abs(forecast["prediction"] - truth[-168:]).mean() < 1


def test_values_below_zero_rule_out_multiplicative_forms_with_a_reason(as_series, airline):
    asked = {"log": fc.Arima(transform="log"), "factor": fc.Theta("multiplicative"), "auto": fc.Theta()}
    fits = fit_candidates(as_series(airline - 120)[0], asked, 3)
    assert "zeros" in fits["log"].failures["log"]
    assert "zeros" in fits["factor"].failures["factor"]
    assert "additive" in fits["auto"].forms["auto"]


def test_a_constant_series_forecasts_its_constant(as_series, recipe):
    assert (ahead(as_series(np.full(30, 7.0)), recipe)[["prediction", "low", "high"]] == 7).all(axis=None)


def test_only_a_series_that_has_been_negative_is_forecast_below_zero(as_series, recipe, noise):
    falling = np.linspace(100, 3, 40) + noise(40) / 2
    assert ahead(as_series(falling), recipe)["low"].min() == 0
    assert ahead(as_series(falling - 10), recipe)["prediction"].max() < 0


def test_series_of_any_length_and_shape_get_ordered_finite_forecasts(as_series, recipe):
    rng = np.random.default_rng(0)
    shapes = [
        lambda n: rng.poisson(0.3, n),
        lambda n: 1e12 * np.exp(rng.normal(0, 2, n)),
        lambda n: 1e-9 * rng.normal(0, 1, n).cumsum(),
        lambda n: np.arange(n) + 1,
        lambda n: np.arange(n) % 2,
        lambda n: np.arange(n) == n - 1,
    ]
    values = {f"{n} {kind}": shape(n) for n in (1, 2, 3, 5, 8, 13, 18, 25, 31) for kind, shape in enumerate(shapes)}
    forecast = ahead(as_series(values, horizon=6), recipe)
    assert np.isfinite(forecast[["prediction", "low", "high"]]).all(axis=None)
    assert forecast["prediction"].between(forecast["low"], forecast["high"]).all()


def test_forecasts_follow_a_change_of_units(as_series, airline, recipe):
    plain, large = (ahead(as_series(airline * factor), recipe)["high"].to_numpy() for factor in (1, 1e9))
    assert large / 1e9 == pytest.approx(plain, rel=1e-3)


class Explosive:
    def forecast(self, values, seasons, horizon):
        return fc.Path.around(values[-1] * 2.0 ** np.arange(1, horizon + 1), np.ones(horizon), values)


def test_an_explosive_forecast_is_thrown_out_however_well_it_fits(as_series, airline):
    candidates = {"wild": Explosive(), "Theta": fc.Theta(), "both": fc.Combination(["wild", "Theta"])}
    fits = fit_candidates(as_series(airline)[0], candidates, 12)
    assert fits["wild"].failures == {"wild": "its forecast explodes"}
    assert fits["both"].base == pytest.approx(fits["Theta"].base)


def test_a_combination_does_without_a_removed_member_and_a_stranger_is_refused():
    assert resolve_candidates({"a": fc.Naive(), "c": fc.Combination(["a", "b"])})["c"].members == ["a"]
    with pytest.raises(InputError, match=r"fc\.Statsmodels"):
        resolve_candidates({"ARIMA": ARIMA})


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("label", MODELS)
def test_no_model_leans_on_what_statsmodels_is_about_to_change(airline, label):
    """Called directly, since a backtest silences warnings."""
    assert np.isfinite(MODELS[label].forecast(airline[:48], (12,), 3).mean).all()


@pytest.mark.parametrize("length", range(150, 400, 37))
def test_a_regressor_that_the_season_determines_gets_no_effect_and_spoils_no_other(length):
    rng, weekend = np.random.default_rng(length), np.arange(length) % 7 >= 5
    price = rng.normal(size=length)
    values = 100 + 20 * weekend - 5 * price + rng.normal(size=length)
    effects = fit_effects(values, np.column_stack([weekend, price, 2 * price]), (7,))
    assert effects.linear + values.mean() * effects.lifts[1] == pytest.approx([0, -5, 0], abs=0.4)


@pytest.mark.parametrize(
    ("freq", "length", "members"), [("MS", 36, "ab"), ("MS", 35, "a"), ("YS", 40, "a"), ("W", 160, "a")]
)
def test_a_seasonal_member_joins_from_three_rounds_of_a_short_season(as_series, noise, freq, length, members):
    candidates = resolve_candidates({"a": fc.Naive(), "b": fc.Drift(), "c": fc.Combination(["a"], if_seasonal=["b"])})
    assert "".join(fit_candidates(as_series(50 + noise(length), freq)[0], candidates, 2)["c"].forms) == members
