"""Sparse demand, whose true rates are known."""

import numpy as np
import pytest

from stagebook import forecasting as fc
from stagebook.forecasting.evaluation.backtesting import backtest, fit_all, rolling_origins
from stagebook.forecasting.evaluation.leaderboard import rank_backtest
from stagebook.forecasting.evaluation.skill import judge_skill, replayed
from stagebook.forecasting.paths import Path
from stagebook.forecasting.recipes import resolve_candidates
from stagebook.forecasting.series import SeriesLayout, TimeSeries
from stagebook.forecasting.traits import is_sparse, since_launch

RATES = np.random.default_rng(0).uniform(0.2, 1.2, (80, 1))


def sales(rates):
    return np.random.default_rng(1).poisson(rates).astype(float)


def forecasts(table, horizon=6):
    layout = SeriesLayout(None, None, horizon, (12,))
    learned = fc.SmoothedRate().learn([TimeSeries(line, np.empty((len(line), 0)), layout) for line in table])
    return learned, np.array([learned.forecast(line, (12,), horizon).mean for line in table])


@pytest.mark.parametrize(
    ("values", "seasons", "expected"),
    [
        (sales([0.3] * 60), (12,), True),
        (sales([0.3] * 60) * 17.5, (12,), True),
        (sales([1.5] * 60), (12,), True),
        (sales([40] * 60), (12,), False),
        (sales([40, 40, 40, 40, 40, 0, 0] * 10), (7,), False),
        (sales(([0] * 14 + [30] * 10) * 14), (24,), False),
        (sales([0] * 36 + [40] * 4), (12,), False),
        (np.zeros(30), (), False),
    ],
    ids=["counts", "amounts", "slow", "dense", "weekends", "nights", "launch", "nothing"],
)
def test_only_zeros_that_come_unannounced_make_a_series_sparse(values, seasons, expected):
    assert is_sparse(values, seasons) == expected


def test_zeros_before_a_launch_are_left_out_but_not_those_before_one_sale():
    assert since_launch(np.r_[np.zeros(30), 2, 0, 1, 3, 1]).tolist() == [2, 0, 1, 3, 1]
    assert len(since_launch(np.r_[np.zeros(30), 2])) == 31


def test_steady_rates_are_forecast_as_well_as_by_their_mean():
    table = sales(RATES * np.ones(48))
    learned, ahead = forecasts(table)
    assert learned.growth == 0
    assert np.mean((ahead - RATES) ** 2) < 1.15 * np.mean((table.mean(axis=1, keepdims=True) - RATES) ** 2)


def test_a_common_decline_is_carried_on():
    truth = RATES * np.exp(-0.02 * np.arange(-40, 14))
    learned, ahead = forecasts(sales(truth[:, :48]))
    assert learned.growth == pytest.approx(-0.02, abs=0.004)
    assert ahead.sum() == pytest.approx(truth[:, 48:].sum(), rel=0.1)


def test_an_item_that_has_died_fades_although_the_others_are_steady():
    table = np.vstack([sales(RATES * np.ones(48)), sales([1.5] * 24 + [0] * 24)])
    assert forecasts(table)[1][-1].max() < 0.15


def test_a_weekly_pattern_is_kept_in_sparse_daily_sales():
    week = [0.3, 0.3, 0.3, 0.3, 0.3, 2, 0]
    assert fc.SmoothedRate().forecast(sales(week * 80), (7,), 7).mean == pytest.approx(week, abs=0.25)


@pytest.mark.parametrize("swing", [0, 0.8])
def test_sparse_series_take_the_season_that_they_share(as_series, swing):
    season = 1 + swing * np.sin(np.arange(48) * np.pi / 6)
    series = as_series({f"s{at}": line for at, line in enumerate(sales(RATES * season))})
    fits = fit_all([(one, 12) for one in series], {"rate": fc.SmoothedRate()}, jobs=1)
    assert sum(fit["rate"].base for fit in fits) / RATES.sum() == pytest.approx(season[:12], abs=0.25)


class Nothing:
    def forecast(self, values, seasons, horizon):
        return Path.around(np.zeros(horizon), np.ones(horizon), 0 * values)


def test_zero_wins_by_mase_but_is_not_chosen_and_the_mean_is_the_rival(as_series):
    series = as_series({f"s{at}": line for at, line in enumerate(sales(np.full((10, 48), 0.5)))}, horizon=6)
    candidates = resolve_candidates({"nothing": Nothing(), "rate": fc.SmoothedRate()})
    board = rank_backtest(backtest(rolling_origins(series, "quick"), candidates, jobs=1))
    assert board.scores["nothing"]["mase"].value < board.scores["rate"]["mase"].value
    assert (board.chosen, board.to_dict()["metric"], board.scores["nothing"]["bias"].value) == ("rate", "rmsse", -1)
    skill = judge_skill(replayed(board.backtest, "rate"))
    assert skill.rival == "mean" and skill.conclusion != "better"
