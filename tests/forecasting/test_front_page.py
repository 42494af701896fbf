"""What the front page says of tables with new, ended and unstarted series, and of an overruled choice."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.display.figures import panel
from stagebook.errors import InputError
from stagebook.findings import Checks
from stagebook.forecasting.charts import cut_off_spikes, draw_fan
from stagebook.forecasting.evaluation import verdict
from stagebook.forecasting.evaluation.backtesting import backtest, rolling_origins, sealed_windows
from stagebook.forecasting.evaluation.breakdown import ScoresByStep, _steps_up_to
from stagebook.forecasting.evaluation.holdout import ForecastEvaluation
from stagebook.forecasting.evaluation.leaderboard import rank_backtest
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.evaluation.skill import judge_skill, replayed
from stagebook.forecasting.recipes import resolve_candidates
from stagebook.forecasting.series import series_of
from stagebook.scoring.intervals import Score

NAIVE = {"naive": fc.Naive()}
PRICE = {"price": []}


def shop(name, values, start="2024-01-01", price=5.0):
    when = pd.date_range(start, periods=len(values))
    return pd.DataFrame({"shop": name, "when": when, "y": np.array(values, float), "price": price})


def outlook_of(timeline):
    return refit_forecaster(series_of(timeline.periods, timeline.layout), NAIVE, planned=timeline.planned, jobs=1)


def messages(timeline):
    return {finding.code: finding.message for finding in Checks(timeline.checks).findings}


@pytest.mark.parametrize(("combine", "amount"), [("sum", "18 in all"), ("auto", "6 on average")])
def test_the_page_leads_with_the_horizon_and_then_its_first_period(timeline_of, combine, amount):
    table = shop("", [3, 4, 3, 4, 2, 6]).drop(columns="shop")
    whole, *summed, first = outlook_of(timeline_of(table, horizon=3, combine=combine)).sentences()
    assert whole == f"“y” is forecast at {amount} over the next 3 days, 50% above the last 3 days."
    assert summed == ([] if combine == "sum" else ["That sums to 18."])
    assert first.startswith("The first period, 2024-01-07, is forecast at 6 (")


@pytest.mark.parametrize(("spike", "top", "texts"), [(1000, 113, ["↑ 1,000"]), (120, 121.5, [])])
def test_a_past_spike_does_not_flatten_the_chart(as_series, spike, top, texts):
    (history,) = as_series(np.where(np.arange(60) == 40, spike, 100), freq="D")
    fan = np.tile([[100.0], [90], [110], [95], [105]], 14)
    ax = cut_off_spikes(draw_fan(panel(""), history, fan), fan)
    assert (ax.get_ylim()[1], [text.get_text().strip() for text in ax.texts]) == (pytest.approx(top), texts)


def test_a_series_that_has_ended_needs_no_plan(timeline_of):
    table = pd.concat([shop("live", [*range(12), None, None]), shop("ended", range(6))])
    outlook = outlook_of(timeline_of(table, PRICE, horizon=2))
    assert outlook.predictor.answer()["prediction"].tolist() == [5, 5, 11, 11]
    assert "recent mean" not in outlook.sentence()
    outlook = outlook_of(timeline_of(table, PRICE, horizon=4))
    assert "50% of the series' periods lack a coming value" in outlook.sentence()
    with pytest.raises(InputError, match=r"1 of 2 series, first for 2024-01-15 of “live”.* 2024-01-13 to 2024-01-16"):
        outlook.predictor.answer()


def test_a_launch_with_no_history_and_a_plan_in_another_unit_are_named(timeline_of):
    old = shop("old", range(12), price=np.resize([4.0, 5], 12))
    assert not messages(timeline_of(old, PRICE))
    said = messages(timeline_of(pd.concat([old, shop("new", [None] * 2, "2024-01-13", 500.0)]), PRICE))
    assert said["no_history"].startswith("1 series (“new”)") and "a row for 2024-01-12" in said["no_history"]
    assert said["unusual_plan"].startswith("“price” has 2 planned values")


def test_pasted_rows_are_dated(timeline_of):
    lines = pd.DataFrame({"when": pd.date_range("2024", periods=100).repeat(4), "y": 1, "order": range(400)})
    said = messages(timeline_of(pd.concat([lines, lines[40:80], lines[200:220]]), frequency="day"))["pasted_rows"]
    assert said.startswith("60 rows") and "2024-01-11 to 2024-01-20 and 2024-02-20 to 2024-02-24." in said


def test_tiny_series_do_not_carry_the_verdict_and_its_sealed_part_is_the_tables(as_series, noise):
    values = {f"s{seed}": 5.0 * np.arange(20 + 3 * seed) + noise(20 + 3 * seed, seed) for seed in range(8)}
    whole = as_series(values | {"new": [100, 100.01, 120, 80]}, horizon=3, seasons=1)
    known = [one.head(len(one) - min(3, len(one) // 2)) for one in whole]
    candidates = resolve_candidates({"drift": fc.Drift()})
    before = backtest(rolling_origins(known, per_series=2), candidates, jobs=1)
    trial = backtest(sealed_windows(whole, known), candidates, jobs=1)
    evaluation = ForecastEvaluation(trial, "drift", before.outcome("drift"), 1.0, replayed(before, "drift"))
    card, skill = evaluation.scorecard, evaluation.skill
    assert skill.ratio.high < 0.3
    assert skill.parts["ratio"]["sealed"] == pytest.approx(card.test["mase"].value / card.baseline["mase"].value)


def test_one_change_over_a_season_is_no_unit(as_series):
    assert as_series([*range(0, 24, 2), 0.01])[0].scale == pytest.approx((22 + 21.99) / 12)


def test_an_overruled_choice_is_advised_and_what_does_not_apply_is_not_ranked(as_series, noise):
    series = as_series({"rising": 5.0 * np.arange(30) + noise(30), "flat": [7] * 30}, horizon=3, seasons=1)
    candidates = resolve_candidates({"mean": fc.Mean(), "drift": fc.Drift(), "hourly": fc.DoubleSeasonal()})
    board = rank_backtest(backtest(rolling_origins(series, per_series=4), candidates, jobs=1), insist="mean")
    assert "hourly" not in board._tried and replace(board, chosen="drift").overruled is None
    skill = judge_skill(replayed(board.backtest, "mean"))
    step = verdict.describe_next_step(skill, "", too_narrow=False, overruled=board.overruled)
    assert step.startswith("Go back to “drift”, which was overruled")
    assert verdict.check_skill(skill, board.overruled).findings[0].message.endswith(step)


@pytest.mark.parametrize(
    ("bias", "said"), [((-0.045, -0.089, -0.001), "cannot tell."), ((-0.045, -0.1, 0.01), "none found.")]
)
def test_a_bias_whose_interval_excludes_zero_is_not_cleared(bias, said):
    assert said in verdict.check_bias(Score(*bias), "y").sentence()


def test_pooled_steps_are_named_by_their_run():
    assert [_steps_up_to(last, 27, 24) for last in (2, 26, 27)] == ["1 to 2", "25 to 26", "27"]


@pytest.mark.parametrize(("horizon", "ending"), [(12, "the same as the last 12 open days."), (8, "8 open days.")])
def test_open_days_are_called_so_and_compared_over_whole_weeks(timeline_of, horizon, ending):
    table = shop("", [5] * 140).drop(columns="shop").query("when.dt.day_of_week > 0")
    assert outlook_of(timeline_of(table, horizon=horizon)).sentences()[0].endswith(ending)


@pytest.mark.parametrize(("size", "is_compared"), [(100, False), (1, True)])
def test_a_total_is_not_compared_with_a_past_that_is_much_interpolated(timeline_of, size, is_compared):
    table = pd.concat([shop("whole", [100] * 20), shop("holed", [size] * 17 + [None, None, size])])
    assert ("the last 4" in outlook_of(timeline_of(table, horizon=4)).sentences()[0]) == is_compared


def test_a_sum_that_was_asked_for_is_no_finding(timeline_of):
    table = pd.concat([shop("", range(20)), shop("", range(1, 21))]).drop(columns="shop")
    assert "combined_periods" in messages(timeline_of(table))
    assert "combined_periods" not in messages(timeline_of(table, combine="sum"))


def test_each_half_of_the_horizon_has_its_own_rmsse(as_series):
    """The history changes by 1 at each step, and the errors are 0 and 2, then 0 and 4."""
    whole = as_series([1, 0] * 10 + [0, 2, 0, 4], horizon=4, seasons=[1])
    trial = backtest(sealed_windows(whole, [whole[0].head(20)]), resolve_candidates(NAIVE), jobs=1)
    said = ScoresByStep(ForecastEvaluation(trial, "naive", trial.outcome("naive"))).sentence()
    assert said.startswith("RMSSE is 1.414 up to 2 months ahead, and 2.828 beyond. The difference could be chance.")
    assert said.endswith("which is little evidence.")
