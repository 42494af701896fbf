"""What the pages and `monitor` say of forecasts whose truth is known."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.deploy.rescoring import Rescoring
from stagebook.deploy.verdict import judge_retraining
from stagebook.forecasting.estimation.box_cox import swings_grow
from stagebook.forecasting.estimation.seasons import has_season
from stagebook.forecasting.evaluation import verdict
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.evaluation.residuals import LjungBox, ResidualDiagnostics
from stagebook.forecasting.evaluation.skill import Skill, written_ratio
from stagebook.forecasting.exploration.checks import check_series
from stagebook.forecasting.exploration.overview import History
from stagebook.forecasting.preparation.rows import split_periods
from stagebook.forecasting.recipes import BASELINE
from stagebook.forecasting.scores import allowed_scores, score_bias, score_forecasts
from stagebook.forecasting.tolerance import surprise
from stagebook.scoring.intervals import Score, written
from stagebook.site.card import Card

ZIGZAG = np.tile([1.0, -1.0], 6)


def outcome_of(errors, series=0, deviation=1.0):
    known = {"origin": 0, "prediction": 100.0, "below": 1.96 * deviation, "above": 1.96 * deviation, "scale": 1.0}
    return pd.DataFrame({"series": series, "position": range(len(errors)), "actual": 100.0 + np.array(errors)} | known)


def monitored(study, new):
    sides = (written(score_forecasts(outcome)) for outcome in (new, study))
    scores = Rescoring(*sides, len(new), expected=allowed_scores(new), surprise=surprise(new))
    return scores, judge_retraining(SimpleNamespace(model=SimpleNamespace(by_row=False)), scores)


def test_errors_beyond_the_intervals_raise_an_alarm_though_the_scores_intervals_overlap():
    study = outcome_of(ZIGZAG * np.repeat([0.2, 0.6, 1.6], 4))
    scores, said = monitored(study, outcome_of(ZIGZAG * np.repeat([1.2, 2.5, 3.5], 4)))
    assert scores.scores["mase"]["low"] < scores.study["mase"]["high"]
    assert (said.action, scores.change("mase"), scores.change("coverage")) == ("retrain", "worse", "worse")
    assert "3.0 times as large" in said.answer


def test_intervals_that_fail_as_in_the_study_call_for_a_check():
    assert monitored(outcome_of(3 * ZIGZAG), outcome_of(2.9 * ZIGZAG))[1].action == "check"


def test_no_score_is_marked_worse_where_the_intervals_foresaw_the_errors():
    scores, said = monitored(outcome_of(0.1 * ZIGZAG), outcome_of(0.7 * ZIGZAG))
    assert (said.action, scores.worse, scores.change("smape")) == ("keep", [], "within its intervals")


@pytest.mark.parametrize(("errors", "is_beyond"), [([2.23] * 12, False), ([2.25] * 12, True), ([900, 0, 1], False)])
def test_the_limit_is_that_of_one_normal_error_and_no_single_value_decides(errors, is_beyond):
    assert (surprise(outcome_of(errors)).low > 1) == is_beyond


@pytest.mark.parametrize(("errors", "said"), [([3], []), ([3] * 4, ["0 of 4 values fell inside their 95% interval."])])
def test_one_miss_does_not_make_the_intervals_too_narrow(errors, said):
    test = outcome_of(errors)
    check = verdict.check_intervals(test, score_forecasts(test)["coverage"], "y")
    assert [finding.message for finding in check.findings] == said


def test_the_shape_is_judged_without_the_regressors_effects(as_series, noise):
    promotion = noise(186, 1) > 1
    values = 400 + 120 * promotion + 40 * (np.arange(186) % 7 == 5) + 12 * noise(186)
    series = replace(as_series(values, freq="D")[0], regressors=1.0 * promotion[:, None])
    history = History([series], series)
    assert history.recent.std() == pytest.approx((values - 120 * promotion).std(), rel=0.1)
    assert "is strong" in history.seasonal_plot().sentence() and not history.is_multiplicative
    assert history.make_stationary().suggest_orders().seasonal_order
    assert history.y.tolist() == values.tolist()


def test_spikes_neither_hide_a_season_nor_make_a_series_multiplicative(noise):
    spiky = [400 + 120 * (noise(186, seed + 99) > 1) + 19 * noise(186, seed) for seed in range(40)]
    assert sum(swings_grow(values, (7,)) for values in spiky) <= 2
    assert sum(has_season(values, 7) for values in spiky) <= 1
    assert sum(has_season(values + 40 * (np.arange(186) % 7 == 5), 7) for values in spiky) >= 36


def test_the_deciding_figure_is_the_weighted_mean_of_its_parts():
    steps = np.arange(10)
    known = {"series": "", "origin": steps, "position": steps, "actual": 0.5, "scale": 1.0, "sealed": steps == 9}
    skill = Skill(pd.DataFrame(known | {"prediction": [5.5] * 9 + [11.5], BASELINE: 10.5}))
    assert skill.parts.to_numpy() == pytest.approx(np.array([[9, 9, 0.5, 0.9], [1, 1, 1.1, 0.1]]))
    assert skill.ratio.value == pytest.approx(0.56)
    assert verdict.describe_parts(skill) == (
        "That is 50% in the backtest, from 9 earlier starting points, and 110% in the sealed periods."
    )
    assert verdict.describe_next_step(skill, "", too_narrow=False).startswith("Plan with the forecast")


def test_the_average_miss_is_over_values_and_mase_over_series():
    scores = score_forecasts(outcome_of([1, 1, 1, 5], series=[0, 0, 0, 1]))
    assert [scores[name].value for name in ("mae", "coverage", "mase")] == pytest.approx([2, 0.75, 3])


def test_missing_periods_are_not_counted_as_values(timeline_of):
    table = pd.DataFrame({"when": pd.date_range("2024", periods=20), "y": 1.0}).drop([3, 17])
    timeline = timeline_of(table, horizon=5)
    assert split_periods(timeline.periods, timeline.layout).sentence().endswith("for 1, that leaves 4 to score.")
    front = SimpleNamespace(summary={"rows": {"read": 18, "train": 14, "test": 4}})
    card = Card(front, {"data": {"source": "a.csv"}}, {"task": "forecasting", "training": None})
    assert card.data["Rows"] == "18 read, which gave 14 values to choose the model and 4 to test it"


@pytest.mark.parametrize(("private", "lost"), [(False, "“new”"), (True, "1 series")])
def test_monitor_accounts_for_the_rows_that_it_cannot_score(as_series, noise, private, lost):
    series = as_series({"old": noise(20)}, horizon=2, private=private)
    predictor = refit_forecaster(series, {"naive": fc.Naive()}, jobs=1).predictor
    rows = pd.DataFrame({"when": pd.to_datetime(["2024-01", "2024-02", "2024-03", "2024-01"]), "y": 1.0})
    rescored = predictor.rescore(SimpleNamespace(headline=(), rows=rows.assign(shop=["old", "old", "old", "new"])))
    assert rescored.rows == 2
    assert "leave out 2 of the 4 rows" in rescored.remark and rescored.remark.endswith(f"every row of {lost}.")


@pytest.mark.parametrize(("horizon", "blames_horizon"), [(1, False), (15, True)])
def test_a_short_history_blames_the_horizon_only_if_that_is_the_cause(as_series, noise, horizon, blames_horizon):
    said = check_series(as_series(noise(20), horizon=horizon))[0].findings[0].to_dict()
    assert ("horizon" in said["message"] + said["remedy"]) == blames_horizon


@pytest.mark.parametrize(
    ("errors", "is_found", "said"),
    [
        (ZIGZAG - 20, True, "In all, the forecast was 25.0% too high (25.0% to 25.0%)."),
        (np.repeat([30, -20, 20], 4), False, "In all, the forecast was 9.1% too low, which may be chance."),
        (ZIGZAG + 0.01, False, "In all, the forecast was neither too high nor too low."),
    ],
)
def test_bias_is_a_share_of_the_actual_volume_and_a_finding_only_if_clear(errors, is_found, said):
    bias = score_bias(outcome_of(errors))
    assert (bool(verdict.check_bias(bias, "y").findings), verdict.describe_bias(bias)) == (is_found, said)


def test_a_shock_that_all_series_share_is_no_bias(noise):
    shock = np.repeat([25, 0, 2], 4)
    outcome = pd.concat([outcome_of(shock + noise(12, seed), seed) for seed in range(30)], ignore_index=True)
    assert not verdict.check_bias(score_bias(outcome), "y").findings


def test_a_ratio_near_100_percent_gets_a_decimal():
    assert written_ratio(Score(0.998, 0.991, 1.004)) == {"ratio": "99.8%", "low": "99.1%", "high": "100.4%"}


def test_a_forecast_that_has_run_out_is_not_to_be_kept():
    scores = replace(monitored(outcome_of(ZIGZAG), outcome_of(ZIGZAG))[0], has_run_out=True)
    said = judge_retraining(SimpleNamespace(model=SimpleNamespace(by_row=False)), scores)
    assert "holds" in said.verdict and said.next_step.startswith("The forecast has run out")


@pytest.mark.parametrize(("weeks", "window"), [(148, 52), (90, 15)])
def test_the_rolling_window_is_a_whole_season_or_says_that_it_is_not(as_series, weeks, window):
    (series,) = as_series(100 + 15 * np.sin(np.arange(weeks) / 52 * 2 * np.pi), freq="W-MON")
    history = History([series], series)
    said = history.describe_rolling(history.y.rolling(history.window).agg(["mean", "std"])).sentence()
    assert history.window == window
    assert ("the mean goes from 100 to 100" in said) == (window == 52)
    assert ("does not take out a season of 52 weeks" in said) == (window != 52)


def test_series_are_counted_and_not_given_as_shares(as_series, noise):
    (series,) = as_series(noise(40))
    tests = {label: LjungBox(8, p) for label, p in zip(["", "b", "c", "d"], [0.5, 0.01, 0.5, 0.5], strict=True)}
    assert "a pattern in 1 of the 4 series tested" in ResidualDiagnostics(series, noise(40), tests).sentence()
