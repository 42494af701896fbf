"""Where a forecast is weakest: judged on the backtest and the sealed periods together."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.forecasting.evaluation.backtesting import backtest, sealed_windows
from stagebook.forecasting.evaluation.holdout import ForecastEvaluation
from stagebook.forecasting.evaluation.weakness import Weakness, step_bands
from stagebook.forecasting.recipes import resolve_candidates
from stagebook.language import speaking


@pytest.fixture
def weakness_of(as_series):
    def build(**errors):
        """Each series has a list of errors for each origin. The last is the sealed one."""
        horizon = len(next(iter(errors.values()))[-1])
        series = as_series(dict.fromkeys(errors, range(40)), horizon=horizon)
        lines = [
            (one.name, at * horizon, at * horizon + step, error, at == len(origins) - 1)
            for one, origins in zip(series, errors.values(), strict=True)
            for at, run in enumerate(origins)
            for step, error in enumerate(run)
        ]
        rows = pd.DataFrame(lines, columns=["series", "origin", "position", "actual", "sealed"])
        known = {"metric": "mase", "series": series, "layout": series[0].layout, "horizon": horizon}
        return Weakness(SimpleNamespace(forecasts=rows.assign(prediction=0.0, scale=1.0), **known))

    return build


def test_no_band_is_a_stray_step():
    assert step_bands(13, 4) == [range(1, 5), range(5, 8), range(8, 11), range(11, 14)]
    assert [len(band) for band in step_bands(3, 4)] == [1, 1, 1]
    assert all(len(band) > 1 for horizon in range(5, 60) for band in step_bands(horizon, 4))


def test_a_trend_in_the_sealed_periods_alone_is_none(weakness_of):
    weakness = weakness_of(a=[[1] * 4] * 9 + [[1, 2, 3, 4]])
    assert [line.size for line in weakness.drivers.lines] == [1, 1.1, 1.2, 1.3]
    basis = "MASE is over the backtest and the sealed periods together: 40 forecasts."
    assert (
        weakness.trend()
        == f"MASE is 1.050 up to 2 months ahead, and 1.250 beyond. The difference could be chance. {basis}"
    )
    assert weakness.weak_segments["summary"].startswith("No part of the horizon stands out")
    assert basis in weakness.drivers.note
    with speaking("zh"):
        assert "综合回测和封存期" in weakness.weak_segments["summary"]


def test_a_trend_from_every_origin_is_named(weakness_of):
    weakness = weakness_of(a=[[1, 2, 3, 4], [1, 2, 3, 5]] * 4)
    assert "clearly grows" in weakness.trend()
    assert "(4 months ahead), MASE is 4.500, clearly above the 2.000 of" in weakness.weak_segments["summary"]


def test_noise_seldom_has_a_weakest_place(weakness_of):
    draws = np.random.default_rng(0).normal(size=(30, 9, 13))
    assert sum("is weakest" in weakness_of(a=draw).weak_segments["summary"] for draw in draws) <= 3


@pytest.mark.parametrize(("earlier", "said"), [(5, "(b), MASE is 5.000, clearly above the 1.000"), (1, "No series")])
def test_a_series_is_weakest_only_if_the_backtest_agrees(weakness_of, earlier, said):
    assert said in weakness_of(a=[[1, 1]] * 6, b=[[earlier] * 2] * 5 + [[5, 5]]).weak_segments["summary"]


def test_steps_that_only_the_sealed_periods_reach_are_left_out(weakness_of):
    drivers = weakness_of(a=[[1, 1]] * 3 + [[1, 1, 9, 9]]).drivers
    assert [line.size for line in drivers.lines] == [1, 1]
    assert "reaches only 2 months ahead" in drivers.note


def test_the_note_on_the_scores_says_that_the_overall_bias_covers_the_backtest(as_series):
    whole = as_series(range(20), horizon=2, seasons=1)
    trial = backtest(sealed_windows(whole, [whole[0].head(18)]), resolve_candidates({"it": fc.Naive()}), jobs=1)
    note = ForecastEvaluation(trial, "it", trial.outcome("it")).front_page.scores_note
    assert "Like the overall bias, it covers the backtest" in note
