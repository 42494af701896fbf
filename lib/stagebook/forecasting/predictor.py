"""The delivered forecast, as plain arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.words import count, listing, names, quoted
from stagebook.errors import InputError
from stagebook.estimators.predictor import Labelled, PeriodPredictor, Rescored, Truth
from stagebook.forecasting.estimation.effects import apply_lifts
from stagebook.forecasting.monitoring import NewPeriods, actuals_reading
from stagebook.forecasting.preparation.periods import KEYS, aggregate_periods, dated_rows, index_by_period, positions_of
from stagebook.forecasting.preparation.plans import check_plan
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.totals.summing import Totals
from stagebook.language import N_, tr
from stagebook.table import Reading

LACKING = N_(
    "The forecast needs the coming values of {regressors}, and lacks them for {periods}, first {first}. Give "
    "`predict --data` or `POST /predict` the columns {columns}, and a row for each {noun} from {start} to {end}."
)
LACKING_IN_GROUPS = N_(
    "The forecast needs the coming values of {regressors}, and lacks some for {some:,} of {all:,} series, first for "
    "{first} of {series}. Give `predict --data` or `POST /predict` the columns {columns}, and a row for each {noun} "
    "from {start} to {end} in each such series. To do without a series, leave it out of the study."
)


@dataclass(frozen=True, eq=False)
class Forecaster(PeriodPredictor):
    """Arrays have a line per series, then a column per step, then one per regressor term. Saved models hold this class.

    A forecast is `base` plus the regressors' `effects`, multiplied by their `lifts`, and never under `floor`.
    """

    layout: SeriesLayout
    names: list[str]
    starts: np.ndarray
    """The position of each series' first forecast period."""
    base: np.ndarray
    below: np.ndarray
    above: np.ndarray
    floor: np.ndarray
    scale: np.ndarray
    """MASE's unit for each series. NaN for a constant one."""
    effects: np.ndarray
    """With no axis for the steps, they are the same at each."""
    planned: np.ndarray
    """The regressors' coming values where the study's own table gave them, and otherwise NaN."""
    usual: np.ndarray
    """Each regressor's recent mean."""
    traits: np.ndarray | None = None
    """Each series' `Traits`, by which counts get the quantiles of counts."""
    levels: tuple[float, ...] = ()
    """Of the quantiles that it gives."""
    lifted: np.ndarray | None = None
    """The part of `base` that regressors multiply."""
    lifts: np.ndarray | None = None
    """By how much, as `apply_lifts` reads it."""
    totals: Totals | None = None
    """Their rows follow those of the series."""
    correlations: np.ndarray | None = None
    """At each step, between the errors of any two series. With None, `monitor` takes them to err as one."""

    task = "forecasting"

    @property
    def optional_actuals(self) -> list[str]:
        return [*self.layout.columns.regressors, *self.layout.compared]

    @property
    def needs_future(self) -> bool:
        return bool(self._lacks(self.planned).any())

    def answer(self, X: pd.DataFrame | None = None) -> pd.DataFrame:
        """The time and group columns, `prediction`, `low` and `high`. `X` holds the regressors' coming values."""
        regressors = self._regressors(X)
        if X is not None:
            check_plan(X, self.layout, self._grid)
        if (lacking := self._lacks(regressors)).any():
            raise InputError(self._lacking(lacking))
        return self._with_totals(self._assumed(regressors))

    def knowing(self, future: pd.DataFrame | None) -> "Forecaster":
        """A copy that remembers these coming values of the regressors, and those that the calendar gives."""
        columns = self.layout.columns
        if future is not None and len(future):
            return replace(self, planned=self._regressors(future))
        if not columns.functions:
            return self
        planned = self._encode(pd.DataFrame(index=self._grid))
        if columns.regressors:
            return replace(self, planned=planned)
        # The horizon is fixed, so the functions have nothing left to do, and the model's file needs no code.
        return replace(self, planned=planned, layout=replace(self.layout, columns=replace(columns, functions=())))

    def outlook(self) -> pd.DataFrame:
        """The forecast if the regressors that nobody has supplied stay at their recent means."""
        return self._with_totals(self._assumed(self.planned))

    def distribution(self, regressors: np.ndarray | None = None) -> Distribution:
        """A line per series, at these values of the regressors or else as in `outlook`."""
        paths = self._paths(self._assumed(self.planned) if regressors is None else regressors)
        return Distribution(*paths, self.floor[:, None], None if self.traits is None else self.traits[:, None])

    def score(self, actuals: pd.DataFrame) -> pd.DataFrame:
        """For each forecast period in `actuals`: `actual`, the forecast, `step` and `scaled_error`, whose mean is MASE.

        Rows combine as the history's did. Regressors that `actuals` lacks are as in `outlook`.
        """
        return self._beside(actuals).scored()

    def written(self, answers: pd.DataFrame) -> pd.DataFrame:
        return self.layout.written(answers)

    def truth(self, reading: Reading, roles: Any = None, params: Any = None) -> Truth:
        return Truth(self.layout.columns.target, actuals_reading(self.layout, reading))

    def rescore(self, new: Labelled) -> Rescored:
        return self._beside(new.rows).rescored()

    def beside_actuals(self, actuals: pd.DataFrame) -> Result:
        from stagebook.forecasting.actuals import Actuals  # only the monitor page needs matplotlib

        return Actuals(self._beside(actuals))

    @property
    def _grid(self) -> pd.MultiIndex:
        positions = self.starts[:, None] + np.arange(self.layout.horizon)
        return pd.MultiIndex.from_arrays([np.repeat(self.names, self.layout.horizon), positions.ravel()], names=KEYS)

    def _beside(self, rows: pd.DataFrame) -> NewPeriods:
        def forecast_for(known: pd.DataFrame | None) -> Distribution:
            return self.distribution(self._assumed(self._regressors(known)))

        has_totals = self.totals is not None
        return NewPeriods(
            rows, self.layout, self._grid, forecast_for, self.scale, self.needs_future, has_totals, self.correlations
        )

    def _periods(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Nobody can supply the hour that the clocks skip, so it takes a neighbour's values."""
        columns, axis = self.layout.columns, self.layout.axis
        indexed = index_by_period(dated_rows(rows, columns), columns, axis)
        periods = aggregate_periods(indexed, columns, axis, self.layout.combine).reindex(self._grid)
        if (is_skipped := axis.occurrences(positions_of(periods)) == 0).any():
            periods[is_skipped] = periods.groupby(level="series").ffill().groupby(level="series").bfill()[is_skipped]
        return periods

    def _regressors(self, future: pd.DataFrame | None) -> np.ndarray:
        columns = self.layout.columns
        if future is None or not columns.regressors:
            return self.planned
        if missing := [name for name in columns.future if name not in future]:
            raise InputError(
                tr("The regressors' coming values lack {columns}, which the forecast needs.", columns=names(missing))
            )
        periods = self._periods(future[columns.future])
        for name, labels in columns.regressors.items():
            if labels and (new := sorted(set(periods[name].dropna()) - set(labels))) and not self._mends(periods, name):
                raise InputError(
                    tr(
                        "{name} has {new} among its coming values. The model knows {known}.",
                        name=quoted(name),
                        new=names(new),
                        known=names(labels, 10),
                    )
                )
        given = self._encode(periods)
        return np.where(np.isnan(given), self.planned, given)

    def _mends(self, periods: pd.DataFrame, name: str) -> bool:
        """Whether the notebooks' functions leave no new label in this column."""
        columns = self.layout.columns
        if name not in columns.modelled:
            return True
        labels = columns.modelled[name]
        return not labels or bool(columns.prepare(self._with_keys(periods))[name].dropna().isin(labels).all())

    def _with_keys(self, periods: pd.DataFrame) -> pd.DataFrame:
        return self.layout.as_rows(periods.reindex(columns=list(self.layout.columns.regressors)))

    def _encode(self, periods: pd.DataFrame) -> np.ndarray:
        """In a period for which nothing is supplied, only the calendar's terms are known."""
        columns, rows = self.layout.columns, self._with_keys(periods)
        is_bare = rows[list(columns.regressors)].isna().to_numpy().all(axis=1, keepdims=True)
        return np.where(is_bare & ~columns.is_calendar, np.nan, columns.encode(rows)).reshape(self.planned.shape)

    def _lacks(self, regressors: np.ndarray) -> np.ndarray:
        """For each series and step. Nobody plans for a series that has ended, so that one may take the recent means."""
        return np.isnan(regressors).any(axis=2) & (self.starts == self.starts.max())[:, None]

    def _assumed(self, regressors: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(regressors), self.usual[:, None], regressors)

    def _paths(self, regressors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The forecast at these values of the regressors, and how far its interval reaches below and above it."""
        effects = self.effects if self.effects.ndim == 3 else self.effects[:, None]
        mean, below, above = self.base + (regressors * effects).sum(axis=2), self.below, self.above
        if self.lifted is not None and self.lifts is not None:
            mean, below, above = apply_lifts(mean, below, above, self.lifted, self.lifts, regressors)
        return np.maximum(mean, self.floor[:, None]), below, above

    def _frame(self, regressors: np.ndarray) -> pd.DataFrame:
        return self._rows(self._grid, self.distribution(regressors))

    def _with_totals(self, regressors: np.ndarray) -> pd.DataFrame:
        if self.totals is None:
            return self._frame(regressors)
        totals, parts = self.totals, self.distribution(regressors)
        periods = pd.MultiIndex.from_product([totals.names, totals.origin + np.arange(self.layout.horizon)])
        summed = self._rows(periods, totals.add_up(self.layout.columns, parts, self.starts))
        return pd.concat([self._rows(self._grid, parts), summed.dropna(subset="prediction")], ignore_index=True)

    def _rows(self, periods: pd.MultiIndex, forecast: Distribution) -> pd.DataFrame:
        return forecast.beside(self.layout.key_columns(periods), self.levels)

    def _lacking(self, lacking: np.ndarray) -> str:
        columns, axis = self.layout.columns, self.layout.axis
        series, step = np.argwhere(lacking)[0]
        start = self.starts[series]
        template = LACKING_IN_GROUPS if columns.group else LACKING
        return tr(
            template,
            regressors=names(columns.regressors),
            periods=count(int(lacking.sum()), axis.noun),
            some=int(lacking.any(axis=1).sum()),
            all=len(self.names),
            first=axis.label(start + step),
            series=quoted(columns.plain(self.names[series])),
            columns=listing(columns.future, 20),
            noun=axis.word,
            start=axis.label(start),
            end=axis.label(start + self.layout.horizon - 1),
        )
