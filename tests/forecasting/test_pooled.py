"""The model over all the series, and the weight that it earns."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from stagebook import forecasting as fc
from stagebook.errors import InputError
from stagebook.forecasting.evaluation.backtesting import Window, Windows, backtest, rolling_origins
from stagebook.forecasting.evaluation.members import describe_members, supported_step, weigh_members
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.recipes import fit_candidates, recipe_for, resolve_candidates

LINEAR = fc.Pooled(Ridge(), "quick")
MIX = resolve_candidates(
    {"naive": fc.Naive(), "pooled": LINEAR, "mix": fc.Combination(["naive"], if_supported=["pooled"])}
)


@pytest.fixture(scope="module")
def cycles(as_series):
    """Yearly series of any size that share one cycle, with one-step errors of a hundredth of that size."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 50))
    for year in range(2, 50):
        values[:, year] += 1.2 * values[:, year - 1] - 0.8 * values[:, year - 2]
    sized = (100 + values[:, 10:]) * 10.0 ** rng.integers(-2, 5, (40, 1))
    return as_series({f"s{number:02}": one for number, one in enumerate(sized)}, "YS", horizon=3)


def last_periods(series, length=3):
    return Windows([Window(one, len(one) - length, length) for one in series], series)


def test_it_learns_what_series_of_any_size_share_and_its_intervals_hold(cycles):
    trial = backtest(last_periods(cycles), MIX, jobs=1)
    pooled, naive = ((one["actual"] - one["prediction"]).abs() for one in map(trial.outcome, ("pooled", "naive")))
    outcome = trial.outcome("pooled")
    assert (pooled / outcome["scale"]).mean() < 0.75 * (naive / outcome["scale"]).mean()
    assert (pooled < outcome["above"]).mean() > 0.93


def test_a_regressor_that_memorises_its_rows_gets_no_narrower_intervals(cycles):
    trial = backtest(last_periods(cycles), {"tree": fc.Pooled(DecisionTreeRegressor(), "quick")}, jobs=1)
    outcome = trial.outcome("tree")
    assert ((outcome["actual"] - outcome["prediction"]).abs() < outcome["above"]).mean() > 0.9


def test_no_later_value_of_any_series_and_no_number_of_cores_changes_a_forecast(cycles):
    candidates = {"trees": fc.Pooled(HistGradientBoostingRegressor(max_iter=3, max_features=0.5), "quick")}
    changed = [replace(one, values=np.r_[one.values[:30], one.values[30:] * 9]) for one in cycles]

    def forecasts(series, jobs):
        windows = Windows([Window(one, origin, 3) for one in series[:2] for origin in (30, 35)], series)
        return [fits["trees"] for fits in backtest(windows, candidates, jobs=jobs).fits[::2]]

    for first, second in zip(forecasts(cycles, 1), forecasts(changed, 2), strict=True):
        assert "trees" in first.forms
        assert np.array_equal([first.base, first.above], [second.base, second.above])


def test_a_promotion_is_delivered_as_it_was_backtested(as_series):
    rng = np.random.default_rng(0)
    offers = (rng.random((12, 90)) < 0.3).astype(float)
    sales = 100 * (1 + offers) * rng.normal(1, 0.02, offers.shape)
    plain = as_series({f"s{number:02}": one for number, one in enumerate(sales)}, "YS", horizon=3)
    layout = replace(plain[0].layout, columns=replace(plain[0].layout.columns, regressors={"offer": []}))
    series = [replace(one, regressors=offer[:, None], layout=layout) for one, offer in zip(plain, offers, strict=True)]
    recipe = recipe_for("pooled", MIX)
    scored = backtest(last_periods(series), recipe, jobs=1).outcome("pooled")
    predictor = refit_forecaster([one.head(87) for one in series], recipe, jobs=1).predictor
    delivered = replace(predictor, planned=offers[:, 87:, None]).answer()
    assert delivered["prediction"].to_numpy() == pytest.approx(scored["prediction"])
    assert scored["prediction"].to_numpy() == pytest.approx(100 * (1 + offers[:, 87:].ravel()), rel=0.04)
    halves = backtest(last_periods(series), MIX | {"mix": fc.Combination(["naive"], joined=[("pooled", 0.5)])}, jobs=1)
    mix, naive = (halves.outcome(label)["prediction"].to_numpy() for label in ("mix", "naive"))
    assert mix == pytest.approx((naive + scored["prediction"].to_numpy()) / 2)


def test_it_says_why_it_has_no_forecast(as_series, airline, cycles):
    trial = backtest(rolling_origins(as_series(airline)), MIX, jobs=1)
    assert trial.fits[-1]["pooled"].failures["pooled"].startswith("there are too few periods")
    assert weigh_members(trial)[0].candidates["mix"].labels == ["naive"]
    assert fit_candidates(cycles[0], MIX, 3)["pooled"].failures == {"pooled": "it needs the other series"}
    with pytest.raises(InputError, match="needs a regressor"):
        fc.Pooled(Ridge)


def test_a_member_joins_where_it_helps_and_the_recipe_repeats_the_blend(cycles):
    plain = backtest(last_periods(cycles), MIX, jobs=1)
    trial, (remark,) = weigh_members(plain)
    ((_, weight),) = trial.candidates["mix"].joined
    assert weight >= 0.75 and f"weight of {weight:.0%}" in remark
    assert describe_members(trial, "mix") == ["It uses “naive”."]
    again = backtest(last_periods(cycles), recipe_for("mix", trial.candidates), jobs=1, only=["mix"])
    pooled, naive = (plain.outcome(label)["prediction"].to_numpy() for label in ("pooled", "naive"))
    assert again.outcome("mix")["prediction"].to_numpy() == pytest.approx(weight * pooled + (1 - weight) * naive)


def test_a_member_that_harms_stays_out_and_is_not_fitted_again(as_series, noise):
    walks = as_series({f"s{number:02}": noise(12, number).cumsum() for number in range(30)}, "YS", horizon=3)
    candidates = MIX | {"drift": fc.Drift(), "mix": fc.Combination(["naive"], if_supported=["drift"])}
    trial, remarks = weigh_members(backtest(rolling_origins(walks, "quick"), candidates, jobs=1))
    assert remarks == ["“drift” stays out of “mix”: the backtest shows no clear gain from it."]
    assert "drift" not in recipe_for("mix", trial.candidates)


def test_no_series_is_scored_at_a_weight_that_it_tipped_itself(as_series):
    """Drift is exact in two series and equals the naive forecast in the rest. Without either, the gain is not clear."""
    values = {f"flat{number}": np.array([1.0, 2, 1, 2, 1, 3, 3]) for number in range(8)}
    series = as_series(values | dict.fromkeys(["line1", "line2"], np.arange(7.0)), "YS", horizon=2)
    candidates = {"naive": fc.Naive(), "drift": fc.Drift(), "mix": fc.Combination(["naive"], if_supported=["drift"])}
    trial, _ = weigh_members(backtest(last_periods(series, 2), candidates, jobs=1))
    assert trial.candidates["mix"].joined == (("drift", 1.0),)
    assert trial.outcome("mix")["prediction"].equals(trial.outcome("naive")["prediction"])


def test_chance_seldom_gives_a_weight_and_a_dip_ends_the_climb():
    rng = np.random.default_rng(0)
    assert np.mean([supported_step(rng.normal(size=(50, 5)).cumsum(axis=1)) > 0 for _ in range(300)]) < 0.2
    assert supported_step(np.array([3, 2, 2.5, 1, 0]) + rng.normal(0, 0.1, (20, 5))) == 1
