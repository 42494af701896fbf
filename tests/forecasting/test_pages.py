"""Every result that the notebooks show, on series that leave little to show."""

import base64
import re

import numpy as np
import pytest

from stagebook import forecasting as fc
from stagebook.display.aliases import Aliases, use_aliases
from stagebook.forecasting.evaluation.backtesting import backtest, rolling_origins, sealed_windows
from stagebook.forecasting.evaluation.breakdown import ScoresBySeries, ScoresByStep
from stagebook.forecasting.evaluation.holdout import ForecastEvaluation
from stagebook.forecasting.evaluation.leaderboard import rank_backtest
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.evaluation.residuals import diagnose_residuals
from stagebook.forecasting.evaluation.weakness import Weakness
from stagebook.forecasting.exploration.checks import MissingPeriods, check_series
from stagebook.forecasting.exploration.overview import History
from stagebook.forecasting.exploration.stationarity import make_stationary
from stagebook.forecasting.recipes import resolve_candidates
from stagebook.forecasting.series import choose_focus

CANDIDATES = {"trend": fc.Trend(), "drift": fc.Drift(), "mix": fc.Combination(["trend", "drift"])}


def results_of(whole):
    known = [one.head(len(one) - min(one.layout.horizon, len(one) // 2)) for one in whole]
    focus, windows = choose_focus(known), rolling_origins(known, "quick")
    board = rank_backtest(backtest(windows, resolve_candidates(CANDIDATES), jobs=1))
    trial = backtest(sealed_windows(whole, known), board.recipe, jobs=1)
    card, remedies = (
        ForecastEvaluation(trial, board.chosen, board.outcome, board.widening),
        make_stationary(focus),
    )
    history = History(known, focus)
    return [
        *(history, history.seasonal_plot(), history.decompose(), MissingPeriods(known), *check_series(known)),
        *(remedies, remedies.suggest_orders(), windows, board, card),
        *(ScoresByStep(card), ScoresBySeries(card), diagnose_residuals(trial, board.chosen, focus)),
        refit_forecaster(whole, board.recipe, jobs=1),
    ]


def published(results):
    """The text of the pages and of their charts."""
    page = "".join(result._repr_html_() for result in results)
    charts = [base64.b64decode(chart).decode() for chart in re.findall(r'base64,([^"]+)', page)]
    return re.sub(r'base64,[^"]+', "", page) + "".join(charts)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[3, 1, 4, 1], [0] * 30], ids=["tiny", "constant"])
def test_a_bare_series_is_shown_without_warnings_or_undefined_words(as_series, values):
    assert not re.search(r"\b(nan|inf|None)\b", published(results_of(as_series(values))))


@pytest.mark.filterwarnings("error")
def test_identifiers_stay_off_the_pages_and_the_total_is_the_sum(as_series, noise):
    values = {f"secret{seed}": 50 + noise(length, seed) for seed, length in enumerate([40, 40, 1])}
    values["secret0"][9] = np.nan
    use_aliases(Aliases({"shop": "id"}, {"shop": {name: f"shop {at}" for at, name in enumerate(values, 1)}}))
    *results, outlook = results_of(as_series(values))
    facts = [result.to_dict() for result in (*results, outlook) if hasattr(result, "to_dict")]
    weakness = Weakness(next(one for one in results if isinstance(one, ForecastEvaluation)))
    shown = published([*results, outlook]) + str([facts, weakness.drivers, weakness.weak_segments])
    assert "shop 1" in shown
    assert "secret" not in shown
    assert outlook.to_dict()["prediction"] == pytest.approx(outlook.paths[0].sum(axis=0))


def test_a_break_in_the_sealed_periods_is_reported(as_series, noise):
    for shift, is_reported in ((0, False), (30, True)):
        results = results_of(as_series(50 + noise(60) + shift * (np.arange(60) >= 48)))
        assert bool(next(one for one in results if isinstance(one, ForecastEvaluation)).check.findings) == is_reported


def test_the_front_page_ranks_the_series_but_one_value_names_no_weakest(as_series):
    # Both rise by 1 a period, so that is MASE's unit. The naive forecast is then off by 1 in one, and 5 in the other.
    whole = as_series({"easy": [1, 2, 3, 4], "hard": [1, 2, 3, 8]}, horizon=1, seasons=1)
    windows = sealed_windows(whole, [one.head(3) for one in whole])
    trial = backtest(windows, resolve_candidates({"naive": fc.Naive()}), jobs=1)
    evaluation = ForecastEvaluation(trial, "naive", trial.outcome("naive"))
    weakness = Weakness(evaluation)
    assert evaluation.scorecard.test["mase"].value == 3
    assert evaluation.front_page.to_dict()["tone"] == "warning"
    assert [(line.name, line.size) for line in weakness.drivers.lines] == [("hard", 5), ("easy", 1)]
    assert weakness.weak_segments["summary"].startswith("No series stands out")


def test_the_leaderboard_sets_each_candidate_against_the_baseline(as_series, airline):
    windows = rolling_origins(as_series(airline), "quick")
    page = rank_backtest(backtest(windows, resolve_candidates(CANDIDATES), jobs=1))._repr_html_()
    assert re.findall(r"<th>(.*?)</th>", page)[:3] == ["Candidate", "MASE", "÷ seasonal naive"]
    assert re.search(r"<td>seasonal naive</td><td>.*?</td><td>1\.000</td>", page)
    assert "<td>trend</td><td>straight line, multiplicative season</td>" in page
