"""Small series whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.preparation.timeline import make_timeline
from stagebook.forecasting.recipes import resolve_candidates
from stagebook.forecasting.series import series_of
from stagebook.forecasting.settings import Forecasting
from stagebook.params.source import EXAMPLES


@pytest.fixture(scope="session")
def airline():
    return pd.read_csv(EXAMPLES / "airline.csv")["passengers"].to_numpy(float)


@pytest.fixture(scope="session")
def timeline_of():
    """The timeline of a table with the columns `when`, `y` and perhaps `shop`."""

    def timeline_of(table, regressors=None, private=False, **settings):
        columns = SeriesColumns("when", "y", "shop" if "shop" in table else None, regressors or {}, private)
        return make_timeline(table.astype({"y": float}), columns, Forecasting(**settings))

    return timeline_of


@pytest.fixture(scope="session")
def as_series(timeline_of):
    """Series that end together, from values or from a mapping of names to values."""

    def as_series(values, freq="MS", **settings):
        named = values if isinstance(values, dict) else {None: values}
        table = pd.concat(
            pd.DataFrame({"when": pd.date_range(end="2023-12-01", periods=len(y), freq=freq), "y": y, "shop": name})
            for name, y in named.items()
        )
        timeline = timeline_of(table if isinstance(values, dict) else table.drop(columns="shop"), **settings)
        return series_of(timeline.periods, timeline.layout)

    return as_series


@pytest.fixture(scope="session")
def recipe():
    """The modeling notebook's combination, first."""
    searched = (None, None, None)
    members = {
        "seasonal ARIMA": fc.Arima(searched, seasonal=searched),
        "airline model": fc.Arima((0, 1, 1), seasonal=(0, 1, 1), drift=True),
        "exponential smoothing": fc.Smoothing(),
        "Theta": fc.Theta(),
        "linear trend": fc.Trend(),
    }
    return {"combination": None} | resolve_candidates(members | {"combination": fc.Combination(list(members))})


@pytest.fixture
def noise():
    return lambda size, seed=0: np.random.default_rng(seed).normal(0, 1, size)
