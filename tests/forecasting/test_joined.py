"""The forecasts of each value's study, joined and set against the pooled one's."""

import numpy as np
import pandas as pd
import pytest

from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.evaluation.separate import contest_forecasts
from stagebook.forecasting.joined import JoinedForecaster
from stagebook.forecasting.predictor import Forecaster
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.totals.summing import Totals
from stagebook.forecasting.traits import Traits

LAYOUT = SeriesLayout(
    SeriesColumns("week", "sales", ("region",), {"price": []}), TimeAxis("number", written="number"), 2
)


def flat(names, level, *, effect=0.0, start=10, totals=None):
    size, traits = len(names), np.tile(np.array(Traits(), float), (len(names), 1))
    ones = np.ones((size, 2))
    arrays = [level * ones, ones, ones, np.zeros(size), np.ones(size), np.full((size, 1), effect)]
    return Forecaster(
        LAYOUT,
        names,
        np.full(size, start),
        *arrays,
        np.full((size, 2, 1), np.nan),
        np.zeros((size, 1)),
        traits,
        totals=totals,
    )


def test_each_series_gets_its_own_forecast_and_totals_add_up():
    names = ["east", "north", "south"]
    totals = Totals(["(all)"], names, 10, np.zeros((1, 2)), np.array([Traits()], float))
    parts = [flat(["north"], 20, effect=-2), flat(["south"], 30, start=9)]
    joined = JoinedForecaster(flat(names, 5, effect=1, totals=totals), ["north", "south"], parts)
    plan = pd.DataFrame({"week": [10.0, 11.0] * 3, "region": np.repeat(names, 2), "price": 3.0})
    first = joined.answer(plan).query("week == 10").set_index("region")
    assert first.prediction.to_dict() == {"east": 8, "north": 14, "south": 8, "(all)": 30}
    assert first.answered_by.tolist() == ["(pooled)", "north", "(pooled)", "(sum)"], "south's covers other periods"


@pytest.mark.parametrize(
    ("backtest", "sealed", "conclusion"),
    [(0.5, 0.5, "better"), (0.5, 1, "not_better"), (1.2, 0.5, "cannot_tell"), (2, 2, "worse")],
)
def test_a_lead_must_show_in_the_sealed_periods_and_hold_with_the_backtest(backtest, sealed, conclusion):
    rows = pd.MultiIndex.from_product([range(3), range(24)], names=["series", "position"]).to_frame(index=False)
    errors, is_sealed = np.random.default_rng(0).normal(size=len(rows)), rows.position >= 18
    rows = rows.assign(origin=rows.position // 6 * 6, sealed=is_sealed, actual=9.0, scale=1.0)
    paired = rows.assign(prediction=9 + errors * np.where(is_sealed, sealed, backtest), **{"(pooled)": 9 + errors})
    found = contest_forecasts(paired, "mase")
    assert found.conclusion == conclusion and found.separate / found.pooled == pytest.approx(sealed)


def test_equal_forecasts_tie_on_few_values_and_a_series_with_no_scale_is_not_counted():
    rows = pd.DataFrame({"series": [0, 0, 0, 1], "position": [1, 2, 3, 1], "scale": [1, 1, 1, np.nan]})
    found = contest_forecasts(rows.assign(origin=0, sealed=True, actual=9.0, prediction=8.0, **{"(pooled)": 8}), "mase")
    assert (found.rows, found.lead.low, found.lead.high, found.conclusion) == (3, 0, 0, "not_better")
