from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.errors import InputError
from stagebook.forecasting.evaluation.backtesting import backtest, rolling_origins, sealed_windows
from stagebook.forecasting.evaluation.leaderboard import rank_backtest
from stagebook.forecasting.evaluation.skill import judge_skill, replayed
from stagebook.forecasting.recipes import resolve_candidates

PLAIN = {"naive": fc.Naive(), "drift": fc.Drift(), "trend": fc.Trend()}


def board_of(series, candidates, **choice):
    return rank_backtest(backtest(rolling_origins(series), resolve_candidates(candidates), jobs=1), **choice)


def test_nothing_after_an_origin_reaches_its_forecast(as_series, airline, recipe):
    (series,) = as_series(np.where(np.arange(144) == 131, np.nan, airline))
    changed = replace(series, values=np.r_[series.values[:132], -1e6 * np.ones(12)])
    first, second = (backtest(sealed_windows([one], [one.head(132)]), recipe, jobs=1) for one in (series, changed))
    for label in recipe:
        pd.testing.assert_frame_equal(*(trial.outcome(label).drop(columns="actual") for trial in (first, second)))


def test_a_filled_gap_is_never_scored(as_series, airline):
    (series,) = as_series(np.where(np.arange(144) == 140, np.nan, airline))
    assert len(backtest(sealed_windows([series], [series.head(132)]), PLAIN, jobs=1).outcome("naive")) == 11


def test_effort_is_counted_in_fits_however_many_series_there_are(as_series, airline):
    one, many = as_series(airline), as_series({f"s{number}": airline[:40] for number in range(300)})
    assert [len(rolling_origins(one, effort).windows) for effort in ("quick", "standard", "thorough")] == [3, 8, 16]
    assert len(rolling_origins(many).windows) == 240


def test_two_workers_give_the_same_outcome_as_one(as_series, noise):
    windows = rolling_origins(as_series({f"s{seed}": noise(50, seed).cumsum() for seed in range(4)}))
    first, second = (backtest(windows, PLAIN, jobs=jobs).outcome("trend") for jobs in (1, 2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_a_single_model_wins_on_clear_evidence(as_series, noise):
    series = as_series(10 * np.arange(120) + noise(120), seasons=1)
    assert board_of(series, PLAIN | {"mix": fc.Combination(["naive", "trend"])}).chosen == "trend"


def test_luck_seldom_unseats_the_combination(as_series, noise):
    candidates = {"naive": fc.Naive(), "drift": fc.Drift(), "mix": fc.Combination(["naive", "drift"])}
    chosen = [board_of(as_series(noise(100, seed).cumsum(), seasons=1), candidates).chosen for seed in range(10)]
    assert chosen.count("mix") >= 9


def test_edits_to_the_candidates_and_the_parameter_decide(as_series, airline):
    series = as_series(airline)
    board = board_of(series, {"naive": fc.Naive()})
    assert (board.chosen, next(iter(board.recipe))) == ("naive", "naive")
    assert judge_skill(replayed(board.backtest, "naive")).conclusion != "better"
    plain = board_of(series, PLAIN)
    assert judge_skill(replayed(plain.backtest, plain.chosen)).ratio.value < 1 < board.shares["naive"].value
    assert board_of(series, PLAIN, insist="Drift").chosen == "drift"
    with pytest.raises(InputError, match='Did you mean "drift"'):
        board_of(series, PLAIN, insist="drif")
