"""Small series whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from stagebook import forecasting as fc
from stagebook.deploy.batch import score_batch
from stagebook.deploy.model import Model
from stagebook.estimators.predictor import Labelled
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.evaluation.outlook import refit_forecaster
from stagebook.forecasting.preparation.timeline import make_timeline
from stagebook.forecasting.recipes import resolve_candidates
from stagebook.forecasting.series import series_of
from stagebook.forecasting.settings import Forecasting
from stagebook.params.schema import Params
from stagebook.params.source import EXAMPLES
from stagebook.stages.forecasting.history import lay_out
from stagebook.table import read_table


@pytest.fixture(scope="session")
def airline():
    return pd.read_csv(EXAMPLES / "airline.csv")["passengers"].to_numpy(float)


@pytest.fixture(scope="session")
def timeline_of():
    """The timeline of a table with the columns `when`, `y` and perhaps `shop`."""

    def timeline_of(table, regressors=None, private=False, duplicates="merge", **settings):
        columns = SeriesColumns("when", "y", "shop" if "shop" in table else None, regressors or {}, private)
        return make_timeline(table.astype({"y": float}), columns, Forecasting(**settings), duplicates=duplicates)

    return timeline_of


@pytest.fixture
def from_file(tmp_path):
    """The timeline of a table as the first stage reads it from a CSV file, and a model that repeats its last season."""

    def from_file(frame, candidate=None, **settings):
        frame.to_csv(tmp_path / "t.csv", index=False)
        params = Params.model_validate({"name": "t", "data": "t.csv", "task": "forecasting", "target": "y", **settings})
        table, _, timeline = lay_out(read_table(params.data, root=tmp_path), params)
        series, recipe = series_of(timeline.periods, timeline.layout), {"model": candidate or fc.SeasonalNaive()}
        predictor = refit_forecaster(series, recipe, planned=timeline.planned, jobs=1).predictor
        model = Model(predictor, table.reading, timeline.layout.columns.future)
        return timeline, model.with_training(timeline.periods, {})

    return from_file


@pytest.fixture
def monitored(tmp_path):
    """The periods that `monitor` scores for a file of these rows, and its remark."""

    def monitored(model, frame):
        frame.to_csv(tmp_path / "new.csv", index=False)
        rows = score_batch(model, "new.csv", root=tmp_path).truths
        return model.predictor.score(rows), model.predictor.rescore(Labelled(model.summary.truth, rows, rows)).remark

    return monitored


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
        "transformed smoothing": fc.Smoothing(transform="auto"),
        "median drift": fc.MedianDrift(),
        "transformed trend": fc.Trend(transform="auto"),
    }
    combination = fc.Combination(
        [label for label in members if label != "airline model"], if_seasonal=["airline model"]
    )
    return {"combination": None} | resolve_candidates(members | {"combination": combination})


@pytest.fixture
def noise():
    return lambda size, seed=0: np.random.default_rng(seed).normal(0, 1, size)
