from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.forecasting.evaluation.backtesting import backtest, rolling_origins, sealed_windows
from stagebook.forecasting.evaluation.holdout import ForecastEvaluation
from stagebook.forecasting.evaluation.skill import Skill, pair_forecasts, replayed_enough
from stagebook.forecasting.evaluation.verdict import check_skill
from stagebook.forecasting.recipes import BASELINE, resolve_candidates
from stagebook.forecasting.scores import subsample_bounds


def evaluate(whole, candidate, **options):
    candidates = resolve_candidates({"it": candidate})
    known = [one.head(len(one) - one.layout.horizon) for one in whole]
    before = backtest(rolling_origins(known, "quick"), candidates, jobs=1)
    trial = backtest(sealed_windows(whole, known), candidates, jobs=1)
    return ForecastEvaluation(trial, "it", before.outcome("it"), 1.0, replayed_enough(before, "it"), **options)


def one_step_forecasts(ours, theirs, actual=10.0):
    steps = np.arange(len(ours))
    known = {"series": "", "origin": steps, "position": steps, "actual": actual, "scale": 2.0}
    return pd.DataFrame(known | {"prediction": ours, BASELINE: theirs})


def test_the_ratio_and_its_interval_match_a_calculation_by_hand():
    ratio = Skill(one_step_forecasts([11, 12, 13], [14, 14, 14])).ratio
    factor = np.exp(4.302653 * np.sqrt(2 * np.log([5 / 8, 4 / 8, 3 / 8]).var()))
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx((0.5, 0.5 / factor, 0.5 * factor), rel=1e-5)


def test_a_peak_that_only_the_forecast_foresees_makes_its_lead_no_less_clear():
    skill = Skill(one_step_forecasts([11] * 9, [11.2, 11.3, 11.1, 11.4, 11.2, 11.3, 11.2, 11.1, 40]))
    assert skill.conclusion == "better"


@pytest.mark.parametrize("stretches", [8, 30])
def test_the_ratios_interval_covers_a_tie(stretches):
    errors = np.random.default_rng(stretches).lognormal(0, 0.7, (300, 2, stretches))
    outcome = pd.DataFrame({"series": np.zeros(stretches)})
    bounds = [subsample_bounds(pd.DataFrame(pair.T), outcome, outcome.index.to_series()) for pair in errors]
    assert np.mean([low <= 1 <= high for low, high in bounds]) == pytest.approx(0.955, abs=0.03)


def test_a_rate_beats_forecasting_nothing_where_most_values_are_zero():
    assert Skill(one_step_forecasts([2] * 100, [0] * 100, actual=[0, 0, 0, 8] * 25)).ratio.value == pytest.approx(
        0.75**0.5
    )


def test_a_season_and_a_trend_get_their_verdict_from_the_first_score(as_series, airline):
    evaluation = evaluate(as_series(airline), fc.Arima((0, 1, 1), seasonal=(0, 1, 1)))
    page, ratio = evaluation.front_page, evaluation.skill.ratio
    assert (page.conclusion, page.verdict) == ("better", "The forecast clearly beats repeating the last 12 months.")
    assert evaluation.scorecard.test[page.headline[0]] == ratio and ratio.high < 1
    assert f"{ratio.value:.0%} of the baseline's" in page.answer and page.next_step
    assert not check_skill(evaluation.skill).findings


def test_a_random_walk_is_not_beaten_although_last_years_value_is(as_series, noise):
    walks = as_series({f"s{seed}": 100 + noise(150, seed).cumsum() for seed in range(10)})
    assert evaluate(walks, fc.Naive(), either_baseline=False).front_page.conclusion == "better"
    evaluation = evaluate(walks, fc.Naive())
    assert evaluation.verdict == "The forecast is no better than repeating the last value."
    assert evaluation.scorecard.baseline["mase"] == evaluation.scorecard.test["mase"]
    assert check_skill(evaluation.skill).findings


def test_two_forecasts_of_one_table_are_paired_if_their_origins_are_the_same(as_series, noise):
    def study(candidate, horizon=6, periods=90):
        series = as_series(np.arange(periods) + noise(periods), seasons=1, horizon=horizon)
        read = {"replayed": evaluate(series, candidate).forecasts}.get
        return SimpleNamespace(name="s", read=read, numbers_rows_like=lambda other: periods == 90)

    naive, drift = study(fc.Naive()), study(fc.Drift())
    pairs = [(naive, drift), (drift, naive), (drift, drift)]
    assert [pair_forecasts(*pair).leads[0].conclusion for pair in pairs] == ["better", "worse", "not_better"]
    assert "same origin" in pair_forecasts(naive, study(fc.Drift(), horizon=3)).obstacle
    assert "`monitor` scores the earlier" in pair_forecasts(study(fc.Naive(), periods=96), naive).obstacle


def test_hours_face_the_same_hour_of_last_week(as_series, noise):
    hours = pd.date_range(end="2023-12-01", periods=24 * 35, freq="h")
    values = (100 + 4.0 * hours.hour.to_numpy()) * np.where(hours.day_of_week % 2, 2, 1) + noise(len(hours))
    evaluation = evaluate(as_series(values, freq="h"), fc.SeasonalNaive())
    assert evaluation.verdict == "The forecast does worse than repeating the last 168 hours."
    assert evaluation.baseline["prediction"].tolist() == pytest.approx(values[-168 - 48 : -168])
    assert f"with {1 / evaluation.skill.ratio.value:.0%} of the error of repeating the last 24" in evaluation.sentence()
    assert "repeats the last 168 periods" in check_skill(evaluation.skill).findings[0].message


def test_the_last_value_is_the_baseline_even_where_it_is_clearly_beaten(as_series, noise):
    evaluation = evaluate(as_series(np.arange(120.0) + 0.1 * noise(120)), fc.Drift())
    assert evaluation.verdict == "The forecast clearly beats repeating the last value."
