"""Lays new rows out as the study did its own, and sets them against the forecast."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stagebook.display.aliases import is_private
from stagebook.display.words import count, listing, names
from stagebook.errors import InputError
from stagebook.estimators.predictor import Rescored
from stagebook.forecasting.axis import runs_of
from stagebook.forecasting.columns import ALL, OUTPUT_COLUMNS
from stagebook.forecasting.paths import NORMAL_95
from stagebook.forecasting.preparation.combining import DUPLICATES, PARTIAL, SUMMED_COPIES, combine_rows
from stagebook.forecasting.preparation.copies import count_repeated_blocks
from stagebook.forecasting.preparation.periods import dated_rows, index_by_period, positions_of
from stagebook.forecasting.preparation.rows import valid_rows
from stagebook.forecasting.preparation.timeline import PASTED_FINDING
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.scores import allowed_scores, score_forecasts
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.settings import ABSENCE_RULES
from stagebook.forecasting.tolerance import coverage, forecast_bias, independent_errors, surprise
from stagebook.forecasting.traits import Traits
from stagebook.language import N_, sentences, tr
from stagebook.params.cleaning import Cleaning
from stagebook.table import Reading, Table
from stagebook.table.kinds import kinds_of
from stagebook.table.reading import Spelling

IMPLAUSIBLE = 3
"""A stretch with no row is taken as not exported, if its forecast lies this many standard deviations above zero.

For counts, that is about nine sales, all of which fail to come once in 8,000 times.
"""
GAPS = N_("The scores leave out {periods} of the forecast with no value: {dates}.")
GAPS_IN_SERIES = N_("The scores leave out {periods} of the forecast with no value in {series}: {dates}.")


def actuals_reading(layout: SeriesLayout, reading: Reading) -> Reading:
    """How new rows are read. The model gets no label of a column that only decides which rows count."""
    columns = layout.columns
    conditions = layout.cleaning["columns"] if layout.cleaning else ()
    others = dict.fromkeys(layout.compared, Spelling("id"))
    others |= {name: replace(reading.columns[name], labels=()) for name in conditions}
    own = reading.only([*columns.table_keys, columns.target, *columns.regressors]).columns
    return Reading({**own, **{name: one for name, one in others.items() if name not in own}}, reading.separator)


@dataclass(frozen=True, eq=False)
class NewPeriods:
    """New rows, beside the forecast of each series and position in `grid`."""

    rows: pd.DataFrame
    layout: SeriesLayout
    grid: pd.MultiIndex
    forecast_for: Callable[[pd.DataFrame | None], Distribution]
    """Given any rows with the regressors' true values. It has a line per series."""
    scale: np.ndarray
    """MASE's unit for each series."""
    needs_future: bool = False
    has_totals: bool = False
    correlations: np.ndarray | None = None
    """At each step, between the errors of any two series."""

    def __post_init__(self) -> None:
        columns = self.layout.columns
        if missing := [name for name in (*columns.table_keys, columns.target) if name not in self.rows]:
            raise InputError(
                tr("The actual values lack {columns}, which scoring a forecast needs.", columns=names(missing))
            )

    def scored(self) -> pd.DataFrame:
        """For each forecast period that has passed: `actual`, the forecast, `step` and `scaled_error`."""
        layout, actual = self.layout, self._actual
        scored = self._forecast.copy()
        steps = np.tile(np.arange(1, layout.horizon + 1), len(self.scale))
        errors = abs(actual - scored["prediction"]) / self.scale.repeat(layout.horizon)
        scored.insert(len(layout.columns.keys), "actual", actual, allow_duplicates=True)
        return scored.assign(step=steps, scaled_error=errors)[~np.isnan(actual)].reset_index(drop=True)

    def beside(self) -> pd.DataFrame:
        """For every series and position that was forecast: `prediction`, `low`, `high`, and `actual` or NaN."""
        return self._forecast[list(OUTPUT_COLUMNS)].assign(actual=self._actual).set_axis(self.grid)

    def rescored(self) -> Rescored:
        scored, forecast = self.scored(), self._distribution
        if scored.empty:
            return Rescored({}, 0, sentences(tr("None gives a period that was forecast."), *self._remarks_on_rows()))
        series, step = np.divmod(np.flatnonzero(~np.isnan(self._actual)), self.layout.horizon)
        outcome = scored[["actual", "prediction"]].assign(
            below=forecast.below[series, step],
            above=forecast.above[series, step],
            floor=np.ravel(forecast.floor)[series],
            series=series,
            scale=self.scale[series],
            position=scored["step"],
            origin=1,
        )
        if forecast.traits is not None:
            outcome[list(Traits._fields)] = forecast.traits[series, 0]
            outcome["rms_change"] = outcome["rms_change"].where(outcome["scale"].notna())
        is_scored = ~np.isnan(self._actual).reshape(forecast.prediction.shape)
        independent = independent_errors(forecast, is_scored, self.correlations)
        scores = score_forecasts(outcome)
        scores["coverage"] = coverage(scores["coverage"].value, independent)
        remarks = [*self._remarks_on_rows(), *self._remarks_on_periods()]
        has_run_out = bool(self._reached.max() >= self._positions.max())
        if self.needs_future and not self._has_regressors:
            lacking = names(self.layout.columns.regressors)
            remarks.insert(
                0, tr("The new rows lack {lacking}, so the forecast is that for the recent mean.", lacking=lacking)
            )
            return Rescored(scores, len(scored), sentences(*remarks), has_run_out=has_run_out)
        scores["surprise"] = surprise(outcome, independent)
        biases = {"mean": forecast_bias(outcome, independent)}
        return Rescored(scores, len(scored), sentences(*remarks), biases, allowed_scores(outcome), has_run_out)

    @property
    def _positions(self) -> np.ndarray:
        return self.grid.get_level_values("position").to_numpy()

    @property
    def _has_regressors(self) -> bool:
        return all(name in self.rows for name in self.layout.columns.regressors)

    @cached_property
    def _valid(self) -> pd.DataFrame:
        """The rows that the study's cleaning keeps. A planner may have filled in the forecast's totals too."""
        layout, rows = self.layout, self.rows
        if self.has_totals:
            rows = rows[~rows[layout.columns.groups].eq(ALL).any(axis="columns")]
        if not layout.cleaning or rows.empty:
            return rows
        table = Table(rows, Reading({name: Spelling(kind) for name, kind in kinds_of(rows).items()}))
        return valid_rows(table, layout.columns, Cleaning.model_validate(layout.cleaning)).rows

    @cached_property
    def _indexed(self) -> pd.DataFrame:
        layout = self.layout
        return index_by_period(dated_rows(self._valid, layout.columns), layout.columns, layout.axis)

    @cached_property
    def _combined(self) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, int]]:
        layout, indexed = self.layout, self._indexed
        are_totals = indexed.index.is_unique and len(set(positions_of(indexed))) > 1
        if are_totals and not layout.axis.elapsed(indexed[layout.columns.time]).any():
            layout = replace(layout, margins=(1.0, 1.0))  # each is dated by its period's start, as the forecast is
        return combine_rows(indexed, layout)

    @cached_property
    def _distribution(self) -> Distribution:
        return self.forecast_for(self._combined[1].reset_index(drop=True) if self._has_regressors else None)

    @cached_property
    def _forecast(self) -> pd.DataFrame:
        return self._distribution.beside(self.layout.key_columns(self.grid))

    @cached_property
    def _actual(self) -> np.ndarray:
        combined, grid = self._combined[0], self.grid
        actual = combined[self.layout.columns.target].reindex(grid).to_numpy(float)
        return np.where(self._silent & ~self._not_exported, 0.0, actual)

    @cached_property
    def _has_passed(self) -> np.ndarray:
        """The periods up to the last that the rows reach, but for those that they cover only in part."""
        if not len(self._reached):
            return np.zeros(len(self.grid), bool)
        positions = self._positions
        is_partial = np.isin(positions, np.setdiff1d(positions_of(self._indexed), positions_of(self._combined[0])))
        return (self.layout.axis.occurrences(positions) > 0) & (positions <= self._reached.max()) & ~is_partial

    @cached_property
    def _silent(self) -> np.ndarray:
        """Those of them with no row, if the study took such periods as zero, or the forecast takes them as closed."""
        is_zero = self._is_closed | ABSENCE_RULES[self.layout.gaps].is_zero(self.layout.combine)
        return self._has_passed & is_zero & ~self.grid.isin(self._combined[0].index)

    @property
    def _is_closed(self) -> np.ndarray:
        return np.isin(self._positions, self.layout.closures) & self._is_present

    @cached_property
    def _reached(self) -> np.ndarray:
        return positions_of(self._combined[0].dropna(subset=self.layout.columns.target))

    @cached_property
    def _not_exported(self) -> np.ndarray:
        """The silent periods that the rows plainly do not cover: before their first, or in a part that they lack."""
        if not self._silent.any():
            return self._silent
        first, everywhere = positions_of(self._indexed).min(), np.zeros(len(self.grid))
        is_early = self._silent & (self._positions < first) & ~self._is_closed
        found = is_early & (first < self._reached.min())  # it starts within a period
        found |= self._cannot_be_zero(is_early, everywhere)
        is_absent = self._silent & ~self._is_present
        if self._lacks_most:
            return found | is_absent
        for key in self.layout.columns.groups:
            values = self._forecast[key]
            parts = pd.DataFrame({"series": self.grid.codes[0], "present": self._is_present}).groupby(values.to_numpy())
            is_lacking = (parts["series"].transform("nunique") > 1) & ~parts["present"].transform("any")
            found |= self._cannot_be_zero(is_absent & is_lacking.to_numpy(), values.to_numpy())
        return found

    @cached_property
    def _is_present(self) -> np.ndarray:
        return self.grid.isin(self._indexed.index.unique("series"), level="series")

    @property
    def _lacks_most(self) -> bool:
        """Whether no more than half as many series have rows as should. Many a slow one has none, by chance."""
        sums = self._moments.mul(self._has_passed, axis="index").groupby(self.grid.codes[0]).sum()
        chances = -np.expm1(-(sums["mean"] ** 2) / sums["variance"].clip(lower=1e-100))  # as for Poisson counts
        expected = round(chances.mask(sums["low"] > 0, 1).sum())
        present = self._is_present.sum() / self.layout.horizon
        is_absent = self._silent & ~self._is_present
        return bool(2 * present <= expected and self._cannot_be_zero(is_absent, np.zeros(len(is_absent))).any())

    @cached_property
    def _moments(self) -> pd.DataFrame:
        forecast = self._forecast
        variance = ((forecast["high"] - forecast["prediction"]) / NORMAL_95) ** 2
        return pd.DataFrame({"mean": forecast["prediction"], "variance": variance, "low": forecast["low"] > 0})

    def _cannot_be_zero(self, where: np.ndarray, stretches: np.ndarray) -> np.ndarray:
        """Marks those of the periods `where` whose stretch has a forecast that rules out nothing at all."""
        sums = self._moments.mul(where, axis="index").groupby(stretches).transform("sum")
        return where & ((sums["mean"] > IMPLAUSIBLE * np.sqrt(sums["variance"])) | (sums["low"] > 0)).to_numpy()

    def _remarks_on_rows(self) -> list[str]:
        layout, (_, counted, ledger) = self.layout, self._combined
        is_scored = counted.index.isin(self.grid) & counted[layout.columns.target].notna().to_numpy()
        unscored = len(self._valid) - ledger[DUPLICATES] - ledger[PARTIAL] - int(is_scored.sum())
        partial = np.setdiff1d(positions_of(self._indexed), positions_of(counted))
        said = {
            N_("Totals and the study's cleaning settings leave out {rows}."): len(self.rows) - len(self._valid),
            N_("As in the study, exact copies count once, which leaves out {rows}."): ledger[DUPLICATES],
            N_("The rows cover only part of {partial}, which leaves out {rows}."): ledger[PARTIAL],
            N_(
                "The scores leave out {number} of the {all} rows, for lack of a forecast or of an actual value."
            ): unscored,
        }
        fields = {"all": f"{len(self.rows):,}", "partial": listing(map(layout.axis.label, partial))}
        remarks = [tr(one, rows=count(n, "row"), number=f"{n:,}", **fields) for one, n in said.items() if n]
        series = counted.index.get_level_values("series")
        if is_scored.any() and (lost := set(series) - set(series[is_scored])):
            remarks.append(tr("That includes every row of {series}.", series=self._named(lost)))
        if ledger[SUMMED_COPIES] and layout.duplicates == "merge" and (pasted := count_repeated_blocks(self._valid)):
            remarks.append(tr(PASTED_FINDING, rows=count(pasted, "row")))
        return remarks

    def _remarks_on_periods(self) -> list[str]:
        axis, series, remarks = self.layout.axis, self.grid.get_level_values("series"), []
        is_zero = self._silent & ~self._not_exported
        if zeros := int((is_zero & ~self._is_closed).sum()):
            remarks.append(
                tr("As in the study, a period with no row is zero, which gives {zeros:,} of the values.", zeros=zeros)
            )
        if (is_closed := is_zero & self._is_closed).any():
            remarks.append(
                tr(
                    "As in the forecast, no row means closed, and so zero, for {periods}.",
                    periods=self._dated(is_closed),
                )
            )
        if stopped := set(series[self._cannot_be_zero(is_zero & ~self._is_present, self.grid.codes[0])]):
            remarks.append(
                tr(
                    "There is no row at all for {series}, which is scored as zero throughout.",
                    series=self._named(stopped),
                )
            )
        # The forecast of a series that ended early is for periods that the study already had.
        is_due = self._has_passed & (self._positions > self._positions.max() - self.layout.horizon)
        is_unscored = is_due & np.isnan(self._actual)
        if (is_early := is_unscored & (self._positions < self._reached.min())).any():
            remarks.append(
                tr(
                    "The rows start with {period}, so nothing earlier is scored.",
                    period=axis.label(self._reached.min()),
                )
            )
        if absent := set(series[is_unscored & ~self._is_present]):
            remarks.append(
                tr(
                    "There is no row for {series}, so that part of the forecast is not scored. If nothing happened "
                    "there, add a row with 0.",
                    series=self._named(absent),
                )
            )
        if (is_gap := is_unscored & ~is_early & self._is_present).any():
            fields = {"periods": self.layout.periods(len(set(self._positions[is_gap]))), "dates": self._dated(is_gap)}
            template = GAPS_IN_SERIES if self.layout.columns.groups else GAPS
            remarks.append(tr(template, series=self._named(set(series[is_gap])), **fields))
        return remarks

    def _dated(self, where: np.ndarray) -> str:
        """The periods, with each run of them by its ends."""
        return listing(map(self.layout.axis.span, runs_of(self._positions[where])))

    def _named(self, series: set[str]) -> str:
        columns = self.layout.columns
        if columns.private or any(map(is_private, columns.groups)):
            return count(len(series), "series", "series")
        return names(sorted(map(columns.label, series)), 4)
