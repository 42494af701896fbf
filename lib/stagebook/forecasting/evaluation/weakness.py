"""Where a forecast errs most, over the backtest and the sealed periods together.

The errors from one origin move together, so that the sealed periods alone would show trends that are not there.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stagebook.display.front_page import Driver, Drivers
from stagebook.display.measures import measure
from stagebook.display.words import count, span
from stagebook.forecasting.evaluation.holdout import ForecastEvaluation
from stagebook.forecasting.scores import SQUARED, TAIL, jackknife, scaled_losses, steps_ahead
from stagebook.language import sentences, tr

HORIZON_PARTS = 4
"""The bars of one series on the front page."""
MOST_SERIES = 6
"""The worst, which get a bar on the front page or a chart."""
FEWEST_ORIGINS = 3
"""From fewer, a part is never called weaker."""
NEGLIGIBLE = 1e-3
"""As a scaled error, and as the share by which two differ. Perfect forecasts tie."""


def step_bands(horizon: int, most: int) -> list[range]:
    """Runs of nearly equal length. A step stands alone only if every step does."""
    bands = horizon if horizon <= most else min(most, max(horizon // 2, 2))
    return [range(run[0], run[-1] + 1) for run in np.array_split(np.arange(1, horizon + 1), bands)]


@dataclass(frozen=True, eq=False)
class Weakness:
    """The deciding scaled error in parts of the forecasts: by steps ahead, or by series."""

    evaluation: ForecastEvaluation

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The forecasts with a scaled error, each with its `step`. Steps that no backtest reached are left out."""
        rows = self.evaluation.forecasts
        rows = rows.assign(step=steps_ahead(rows), loss=scaled_losses(rows, self.evaluation.metric))
        rows = rows.dropna(subset="loss")
        earlier = rows["step"][~rows["sealed"]]
        return rows[rows["step"] <= earlier.max()] if len(earlier) else rows

    def errors(self, by: pd.Series, forecast: str = "prediction") -> pd.Series:
        """The score within each value of `by`."""
        metric = self.evaluation.metric
        means = scaled_losses(self.rows, metric, forecast).groupby(by).mean()
        return means**0.5 if metric in SQUARED else means

    @cached_property
    def drivers(self) -> Drivers:
        """For the front page: the worst series, or of one series the error in each part of the horizon."""
        errors = self.errors(self._parts)
        if self._is_by_series:
            title = tr("Which series are hardest to forecast?")
            errors = errors.sort_values(ascending=False, kind="stable").head(MOST_SERIES)
        else:
            title = tr("How does the error change further ahead?")
        kind = measure(self.evaluation.metric)
        lines = [Driver(self._name(part), round(value, 6), kind.write(value)) for part, value in errors.items()]
        unclear = self._none_weaker if len(lines) > 1 and not self._weakest else ""
        return Drivers(title, lines, sentences(self._basis, unclear) if lines else "")

    @property
    def weak_segments(self) -> dict[str, str]:
        """For `summary.json`, from which the model card takes it."""
        if self._parts.nunique() < 2:
            return {}
        if not self._weakest:
            return {"summary": sentences(self._none_weaker, self._basis)}
        where, is_inside = self._weakest
        kind, errors = measure(self.evaluation.metric), self.errors(is_inside)
        said = tr(
            "Where the forecast is weakest ({where}), {score} is {value}, clearly above the {rest} of the rest.",
            where=where,
            score=kind.title,
            value=kind.write(errors[True]),
            rest=kind.write(errors[False]),
        )
        return {"summary": sentences(said, self._basis)}

    def trend(self) -> str:
        """The nearer half of the steps against the further."""
        if self.rows["step"].nunique() < 2:
            return tr("Too few steps have a scaled error to compare.")
        kind, errors = measure(self.evaluation.metric), self.errors(self._is_far)
        figures = tr(
            "{score} is {near} up to {periods} ahead, and {far} beyond.",
            score=kind.title,
            near=kind.write(errors[False]),
            periods=self.evaluation.layout.periods(self._far.start - 1),
            far=kind.write(errors[True]),
        )
        if self._is_weaker(self._is_far):
            judged = tr("The error clearly grows further ahead.")
        elif self._is_weaker(~self._is_far):
            judged = tr("The error is clearly smaller further ahead.")
        else:
            judged = tr("The difference could be chance.")
        return sentences(figures, judged, self._basis)

    @property
    def _is_by_series(self) -> bool:
        return len(self.evaluation.series) > 1

    @cached_property
    def _reach(self) -> int:
        return int(self.rows["step"].max()) if len(self.rows) else 1

    @cached_property
    def _bands(self) -> list[range]:
        return step_bands(self._reach, HORIZON_PARTS)

    @property
    def _far(self) -> range:
        return step_bands(self._reach, 2)[-1]

    @property
    def _is_far(self) -> pd.Series:
        return self.rows["step"] >= self._far.start

    @cached_property
    def _parts(self) -> pd.Series:
        """The number of each row's band or series. A series without sealed periods has none."""
        if not self._is_by_series:
            return self.rows["step"].map({step: number for number, band in enumerate(self._bands) for step in band})
        numbers = {one.name: number for number, one in enumerate(self.evaluation.series)}
        return self.rows["series"].map(numbers).astype("Int64")

    def _name(self, part: int) -> str:
        return self.evaluation.series[part].label if self._is_by_series else self._ahead(self._bands[part])

    def _ahead(self, band: range) -> str:
        """The run of steps takes the place of its last one's number: "4 to 6 months ahead"."""
        first, last = band[0], band[-1]
        steps = span(f"{first:,}", f"{last:,}") if first < last else f"{last:,}"
        return tr("{periods} ahead", periods=count(last, self.evaluation.layout.axis.noun).replace(f"{last:,}", steps))

    @cached_property
    def _weakest(self) -> tuple[str, pd.Series] | None:
        """The name and the rows of the worst part, or else of the further steps, if that is clearly weaker."""
        errors = self.errors(self._parts)
        if len(errors) < 2:
            return None
        worst = int(errors.idxmax())
        is_worst = self._parts.eq(worst).fillna(False).astype(bool)
        if self._is_weaker(is_worst, among=len(errors)):
            return self._name(worst), is_worst
        if not self._is_by_series and self._is_weaker(self._is_far):
            return self._ahead(self._far), self._is_far
        return None

    def _is_weaker(self, is_inside: pd.Series, among: int = 1) -> bool:
        """Than the other rows, by a jackknife over stretches of time. It allows for being the worst `among` so many."""
        rows = self.rows
        if rows["origin"][is_inside].nunique() < FEWEST_ORIGINS:
            return False
        loss = rows["loss"] + NEGLIGIBLE**2
        sums = pd.concat([loss * is_inside, is_inside, loss * ~is_inside, ~is_inside], axis="columns").astype(float)

        def excess(inside: np.ndarray, n_inside: np.ndarray, rest: np.ndarray, n_rest: np.ndarray) -> np.ndarray:
            return np.log(inside / n_inside * n_rest / rest)

        stretches = (rows["position"].max() - rows["position"]) // self._reach
        margin = jackknife(sums, stretches, excess, TAIL / among)
        return not math.isnan(margin) and bool(excess(*sums.to_numpy().sum(axis=0)) - margin > NEGLIGIBLE)

    @property
    def _none_weaker(self) -> str:
        if self._is_by_series:
            return tr("No series stands out as clearly harder than the rest.")
        return tr("No part of the horizon stands out as clearly weaker than the rest.")

    @property
    def _basis(self) -> str:
        rows, score = self.rows, measure(self.evaluation.metric).title
        if rows["sealed"].all():
            return tr("{score} is on the sealed periods alone, which is little evidence.", score=score)
        said = [
            tr(
                "{score} is over the backtest and the sealed periods together: {n:,} forecasts.",
                score=score,
                n=len(rows),
            )
        ]
        if untried := int(rows.groupby("series")["sealed"].all().sum()):
            said.append(tr("For {n:,} of the series, there are only the sealed periods.", n=untried))
        if self._reach < self.evaluation.horizon:
            periods = self.evaluation.layout.periods(self._reach)
            said.append(tr("The backtest reaches only {periods} ahead, so later steps are left out.", periods=periods))
        return sentences(*said)
