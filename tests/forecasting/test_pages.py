"""Every result that the notebooks show, on series that leave little to show."""

import base64
import re

import numpy as np
import pytest

from stagebook import forecasting as fc

CANDIDATES = {"trend": fc.Trend(), "drift": fc.Drift(), "mix": fc.Combination(["trend", "drift"])}


def results_of(whole):
    known = [one.head(len(one) - min(one.layout.horizon, len(one) // 2)) for one in whole]
    focus, windows = fc.choose_focus(known), fc.rolling_origins(known, "quick")
    board = fc.rank_candidates(fc.backtest(windows, fc.resolve_candidates(CANDIDATES), jobs=1))
    trial = fc.backtest(fc.sealed_windows(whole, known), board.recipe, jobs=1)
    card, remedies = fc.Scorecard(trial, board.chosen, board.outcome, board.widening), fc.try_remedies(focus)
    return [
        *(fc.describe_series(known, focus), fc.seasonal_plot(focus), fc.rolling(focus), fc.decompose(focus, "stl")),
        *(
            fc.estimate_arima(remedies, (1, 1, 0)),
            fc.find_gaps(known),
            *fc.check_series(known),
            remedies,
            fc.autocorrelations(remedies),
            windows,
            board,
            card,
        ),
        *(fc.by_step(card), fc.by_series(card), fc.study_residuals(trial, board.chosen, focus)),
        fc.refit(whole, board.recipe, jobs=1),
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
    *results, outlook = results_of(as_series(values, private=True))
    facts = [result.to_dict() for result in (*results, outlook) if hasattr(result, "to_dict")]
    shown = published([*results, outlook]) + str(facts)
    assert "series 1" in shown
    assert "secret" not in shown
    assert outlook.to_dict()["prediction"] == pytest.approx(outlook.paths[0].sum(axis=0))


def test_a_break_in_the_sealed_periods_is_reported(as_series, noise):
    for shift, is_reported in ((0, False), (30, True)):
        results = results_of(as_series(50 + noise(60) + shift * (np.arange(60) >= 48)))
        assert bool(next(one for one in results if isinstance(one, fc.Scorecard)).check.findings) == is_reported
