"""The forecasts of several studies, joined into one with the pooled study's series and totals."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.estimators.predictor import Labelled, PeriodPredictor, Rescored, Truth
from stagebook.estimators.routing import ANSWERED_BY, POOLED
from stagebook.forecasting.monitoring import NewPeriods
from stagebook.forecasting.predictor import Forecaster
from stagebook.forecasting.quantiles import Distribution
from stagebook.table import Reading

SUMMED = "(sum)"
"""What answers for a total."""


def shared_series(pooled: Forecaster, part: Forecaster) -> tuple[np.ndarray, np.ndarray]:
    """The lines in each of the series that both forecast for the same periods."""
    ours, horizon = pd.Index(pooled.names).get_indexer(part.names), pooled.layout.horizon
    if part.layout.horizon < horizon or part.layout.combine != pooled.layout.combine:
        return np.array([], int), np.array([], int)
    periods = [
        one.layout.axis.times((starts[:, None] + np.arange(horizon)).ravel()).reshape(-1, horizon)
        for one, starts in ((pooled, pooled.starts[ours]), (part, part.starts))
    ]
    theirs = np.flatnonzero((ours >= 0) & (periods[0] == periods[1]).all(axis=1))
    return ours[theirs], theirs


@dataclass(frozen=True, eq=False)
class JoinedForecaster(PeriodPredictor):
    """A series that none of the `parts` forecasts keeps the pooled forecast. Saved models hold this class."""

    pooled: Forecaster
    values: list[str]
    parts: list[Forecaster]

    task = "forecasting"

    @property
    def optional_actuals(self) -> list[str]:
        return self.pooled.optional_actuals

    @property
    def owners(self) -> pd.Series:
        """By each series' name, the value whose study forecasts it."""
        owners = np.full(len(self.pooled.names), POOLED, object)
        for value, part in zip(self.values, self.parts, strict=True):
            owners[shared_series(self.pooled, part)[0]] = value
        return pd.Series(owners, self.pooled.names, dtype="str")

    def answer(self, X: pd.DataFrame | None = None) -> pd.DataFrame:
        self.pooled.answer(X)  # it refuses coming values that are lacking or that disagree
        return self.signed(self.settled(X).outlook())

    def outlook(self) -> pd.DataFrame:
        return self.signed(self.settled().outlook())

    def settled(self, future: pd.DataFrame | None = None) -> Forecaster:
        """One plain forecast, at these coming values of the regressors. Its totals are sums of the joined series."""
        pooled, horizon = self.pooled, self.pooled.layout.horizon
        whole = _distribution(pooled, future)
        base, below, above = (np.array(path) for path in whole[:3])
        floor, traits = pooled.floor.copy(), np.array(pooled.traits)
        names = None if future is None else pooled.layout.columns.names(future)
        for part in self.parts:
            ours, theirs = shared_series(pooled, part)
            own = _distribution(part, None if future is None or names is None else future[names.isin(part.names)])
            base[ours], below[ours], above[ours] = (np.asarray(path)[theirs, :horizon] for path in own[:3])
            floor[ours], traits[ours] = part.floor[theirs], np.asarray(part.traits)[theirs]
        plain = replace(pooled, effects=np.zeros_like(pooled.effects), lifted=None, lifts=None)
        return replace(plain, base=base, below=below, above=above, floor=floor, traits=traits)

    def signed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows with the series' keys, saying whose forecasts they are."""
        return rows.assign(**{ANSWERED_BY: self.pooled.layout.columns.names(rows).map(self.owners).fillna(SUMMED)})

    def written(self, answers: pd.DataFrame) -> pd.DataFrame:
        return self.pooled.written(answers)

    def truth(self, reading: Reading, roles: Any = None, params: Any = None) -> Truth:
        return self.pooled.truth(reading)

    def rescore(self, new: Labelled) -> Rescored:
        return self._beside(new.rows).rescored()

    def beside_actuals(self, actuals: pd.DataFrame) -> Result:
        from stagebook.forecasting.actuals import Actuals  # only the monitor page needs matplotlib

        return Actuals(self._beside(actuals))

    def _beside(self, rows: pd.DataFrame) -> NewPeriods:
        return replace(self.pooled._beside(rows), forecast_for=lambda known: self.settled(known).distribution())


def _distribution(forecaster: Forecaster, future: pd.DataFrame | None) -> Distribution:
    known = future if future is not None and len(future) else None
    return forecaster.distribution(forecaster._assumed(forecaster._regressors(known)))
