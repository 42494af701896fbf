"""Forecasts of series and of their totals, set against what happened, level by level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.intervals import contenders_table
from stagebook.display.words import percent
from stagebook.forecasting.evaluation.backtesting import Backtest
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.scores import relative_error, score_forecasts
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.totals.direct import DirectForecasts, forecast_directly
from stagebook.forecasting.totals.hierarchy import GRAND_TOTAL, Hierarchy, find_hierarchy, level_name, level_title
from stagebook.forecasting.totals.summing import Totals
from stagebook.forecasting.traits import Traits
from stagebook.language import N_, sentences, tr, trc
from stagebook.scoring.intervals import Score

SERIES = N_("each series")


def direct_forecasts(trial: Backtest, label: str, most: int, jobs: int | None) -> DirectForecasts:
    """For a backtest with one window per series, in order of name."""
    histories = [series.head(origin) for series, origin, _ in trial.windows]
    hierarchy = find_hierarchy(histories[0].layout.columns, [one.name for one in histories])
    recipe = {label: trial.candidates[label], **trial.candidates}
    return forecast_directly(hierarchy, histories, [fits[label] for fits in trial.fits], recipe, most=most, jobs=jobs)


def reconcile(trial: Backtest, label: str, direct: DirectForecasts) -> Backtest:
    return replace(trial, fits=[fits | {label: fit} for fits, fit in zip(trial.fits, direct.reconciled(), strict=True)])


def total_outcome(outcome: pd.DataFrame, totals: Totals, layout: SeriesLayout) -> pd.DataFrame:
    """The outcome of the totals. A series with no value in a period is left out of both sides of its sums."""
    steps = totals.correlations.shape[1]
    inside = outcome[outcome["position"].between(totals.origin, totals.origin + steps - 1)]
    grid = np.full((5, len(totals.series), steps), np.nan)
    measured = inside[["prediction", "below", "above", "actual", "floor"]].to_numpy().T
    grid[:, inside["series"], inside["position"] - totals.origin] = measured
    floors = np.nan_to_num(grid[4], neginf=-np.inf).min(axis=1, keepdims=True)
    traits = np.full((len(totals.series), 1, len(Traits._fields)), np.nan)
    traits[inside["series"], 0] = Distribution.of(inside).traits
    parts = Distribution(grid[0], grid[1], grid[2], floors, traits)
    summed = totals.add_up(layout.columns, parts, np.full(len(totals.series), totals.origin))
    actual = totals.hierarchy(layout.columns).sums @ np.nan_to_num(grid[3])
    total, step = np.nonzero(np.isfinite(summed.prediction))
    lines = {"series": total, "origin": totals.origin, "position": totals.origin + step, "actual": actual[total, step]}
    lines |= {name: getattr(summed, name)[total, step] for name in ("prediction", "below", "above")}
    lines |= {"floor": np.asarray(summed.floor)[total, 0], "scale": 1.0}
    return pd.DataFrame(lines | dict(zip(Traits._fields, totals.traits[total].T, strict=True)))


def by_level(outcome: pd.DataFrame, summed: pd.DataFrame, hierarchy: Hierarchy) -> dict[str, pd.DataFrame]:
    """The outcome of each level's totals, and last that of the series, all in the target's own unit."""
    levels = {level_name(level): summed[summed["series"].isin(numbers)] for level, numbers in hierarchy.levels.items()}
    return {title: one.reset_index(drop=True) for title, one in levels.items()} | {SERIES: outcome.assign(scale=1.0)}


@dataclass(frozen=True, eq=False, repr=False)
class ScoresByLevel(Result):
    """The outcomes are those of the sealed periods. `bottom_up` is given where `test` is reconciled."""

    totals: Totals
    layout: SeriesLayout
    test: pd.DataFrame
    baseline: pd.DataFrame
    bottom_up: pd.DataFrame | None = None

    @cached_property
    def summed(self) -> pd.DataFrame:
        return total_outcome(self.test, self.totals, self.layout)

    @cached_property
    def scores(self) -> dict[str, dict[str, Score]]:
        rivals = {"relative_error": self.baseline, "against_bottom_up": self.bottom_up}
        levels = {name: self._by_level(rival) for name, rival in rivals.items() if rival is not None}
        lines = {}
        for title, outcome in self._by_level(self.test).items():
            scores = score_forecasts(outcome)
            shares = {name: relative_error(outcome, rival[title], "mase") for name, rival in levels.items()}
            lines[title] = {"mae": scores["mae"], **shares, "coverage": scores["coverage"]}
        return lines

    def predictions(self, levels: Sequence[float]) -> pd.DataFrame:
        """The totals' rows, as `sealed_forecasts` gives those of the series."""
        summed = self.summed
        periods = pd.MultiIndex.from_arrays([pd.Index(self.totals.names)[summed["series"]], summed["position"]])
        values = summed[["actual", "prediction"]].assign(**Distribution.of(summed).columns(levels))
        return pd.concat([self.layout.key_columns(periods), values], axis="columns")

    def to_frame(self) -> pd.DataFrame:
        lines = {(title, name): vars(one) for title, scores in self.scores.items() for name, one in scores.items()}
        return pd.DataFrame(lines).T.rename_axis(["level", "metric"])

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return {title: {name: one.to_dict() for name, one in line.items()} for title, line in self.scores.items()}

    def sentence(self) -> str:
        shares = {title: percent(self.scores[title]["relative_error"].value) for title in (GRAND_TOTAL, SERIES)}
        if self.bottom_up is None:
            method = tr("Each total is the sum of its series' forecasts, which are not reconciled.")
        else:
            method = tr("Every score of the sealed periods is of reconciled forecasts, unlike those of the backtest.")
        errors = tr(
            "In the sealed periods, the mean absolute error is {total} of the baseline's for the grand total, and "
            "{series} for single series.",
            total=shares[GRAND_TOTAL],
            series=shares[SERIES],
        )
        return sentences(errors, method)

    def evidence(self) -> list[str]:
        return [
            contenders_table({level_title(name): line for name, line in self.scores.items()}, trc("totals", "Level"))
        ]

    def _by_level(self, outcome: pd.DataFrame) -> dict[str, pd.DataFrame]:
        summed = self.summed if outcome is self.test else total_outcome(outcome, self.totals, self.layout)
        return by_level(outcome, summed, self.totals.hierarchy(self.layout.columns))
