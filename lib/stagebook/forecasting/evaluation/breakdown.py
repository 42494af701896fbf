"""The scores step by step, and those of the sealed periods series by series."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.measures import measure
from stagebook.display.words import listing, span
from stagebook.forecasting.charts import (
    FAN_THUMBNAIL,
    WIDE,
    draw_fan,
    draw_line,
    format_axes,
    legend_above,
    thumbnail,
    thumbnail_titles,
)
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.evaluation.holdout import ForecastEvaluation
from stagebook.forecasting.evaluation.weakness import MOST_SERIES, NEGLIGIBLE, Weakness
from stagebook.forecasting.quantiles import Distribution, widen
from stagebook.forecasting.scores import (
    METRICS,
    scores_within,
    steps_ahead,
)
from stagebook.language import N_, tr, trc

MOST_STEPS = 24
"""In the table of steps. Past that, neighbours are pooled."""

STEPS_ALT = N_(
    "{score} by steps ahead, from the first to the last: the model has {model}, and the baseline {baseline}."
)
SEALED_ALT = N_("The forecast of the sealed periods, and what happened")


def _titles() -> dict[str, str]:
    return {name: measure(name).title for name in (*METRICS, "bias")}


def _formats() -> dict[str, Callable[[Any], str]]:
    return {title: measure(name).write for name, title in _titles().items()}


@dataclass(frozen=True, eq=False, repr=False)
class ScoresByStep(Result):
    evaluation: ForecastEvaluation

    @cached_property
    def _weakness(self) -> Weakness:
        return Weakness(self.evaluation)

    def to_frame(self) -> pd.DataFrame:
        """The scores in the sealed periods."""
        test = self.evaluation.test
        return scores_within(test, _last_steps(test, self.evaluation.horizon)).rename_axis("Step")

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return {str(step): line for step, line in self.to_frame().round(6).to_dict("index").items()}

    def sentence(self) -> str:
        return self._weakness.trend()

    def evidence(self) -> list[str]:
        lines = self.to_frame().rename(columns=_titles()).rename_axis(trc("ahead", "Step"))
        lines = lines.rename(lambda last: _steps_up_to(last, self.evaluation.horizon, MOST_STEPS))
        scores = fold(tr("All scores in the sealed periods, step by step"), table(lines, _formats()))
        if self.to_frame()[self.evaluation.metric].count() < 2:
            return [scores]
        return [gallery([self.plot(panel(self._alt(), WIDE))]), self._behind(), scores]

    @cached_property
    def _errors(self) -> tuple[pd.Series, pd.Series]:
        """The model's and the baseline's, by step."""
        weakness = self._weakness
        steps = _last_steps(weakness.rows, self.evaluation.horizon)
        return weakness.errors(steps), weakness.errors(steps, self.evaluation.skill.rival)

    def _alt(self) -> str:
        kind = measure(self.evaluation.metric)
        model, baseline = (listing(map(kind.write, errors), MOST_STEPS) for errors in self._errors)
        return tr(STEPS_ALT, score=kind.title, model=model, baseline=baseline)

    def _behind(self) -> str:
        model, baseline = self._errors
        if not (behind := int((baseline < model - NEGLIGIBLE).sum())):
            return ""
        return tr("The baseline has the smaller error at {n} of these {points} points.", n=behind, points=len(model))

    def plot(self, ax: Axes | None = None) -> Axes:
        ax = canvas(ax, self._alt())
        metric = self.evaluation.metric
        model, baseline = self._errors
        if not self._weakness.rows["sealed"].all():
            ax.plot(
                self.to_frame()[metric], ":", color=theme.CONTRAST, label=trc("chart", "model, sealed periods alone")
            )
        ax.plot(model, ".-", color=theme.ACCENT, label=trc("chart", "model"))
        ax.plot(baseline, ".-", color=theme.BASELINE, label=trc("chart", "baseline"))
        ahead = tr("{noun}s ahead", noun=self.evaluation.layout.axis.word)
        ax.set(xlabel=ahead, ylabel=measure(metric).title, ylim=(0, None))
        legend_above(ax)
        return format_axes(ax, self.to_frame().index.to_numpy())


def _last_steps(outcome: pd.DataFrame, horizon: int) -> pd.Series:
    """Pools neighbouring steps into at most `MOST_STEPS` runs, each under the last of its steps."""
    width = math.ceil(horizon / MOST_STEPS)
    return (np.ceil(steps_ahead(outcome) / width).astype(int) * width).clip(upper=horizon)


def _steps_up_to(last: int, horizon: int, most: int) -> str:
    """The run that `_last_steps` puts under this step: "3", or "3 to 4"."""
    first = last - (last - 1) % math.ceil(horizon / most)
    return span(str(first), str(last)) if first < last else str(last)


@dataclass(frozen=True, eq=False, repr=False)
class ScoresBySeries(Result):
    evaluation: ForecastEvaluation

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Worst first, by the index of the series' window."""
        test, baseline = self.evaluation.test, self.evaluation.baseline
        scores = scores_within(test, test["series"])
        rivals = scores_within(baseline, baseline["series"])[["mase", "rmsse"]].add_prefix("baseline_")
        return scores.join(rivals).sort_values(self.evaluation.metric, ascending=False, kind="stable")

    def to_frame(self) -> pd.DataFrame:
        """With each series' own name, which may be private, and the label that pages show."""
        every = self.evaluation.series
        series = [every[index] for index in self.scores.index]
        plain = self.evaluation.layout.columns.plain
        named = pd.DataFrame({"series": [plain(one.name) for one in series], "shown_as": [one.label for one in series]})
        return named.join(self.scores.reset_index(drop=True))

    def sentence(self) -> str:
        metric = self.evaluation.metric
        scores = self.scores.dropna(subset=metric)
        if len(self.evaluation.series) == 1 or scores.empty:
            return self.evaluation.held
        errors, kind = scores[metric], measure(metric)
        return tr(
            "By {score} in the sealed periods, the forecast beat the baseline in {wins:,} of the {series:,} series "
            "with that score. Its median is {median}, and its highest {most}. These are the worst, with what happened "
            "in orange.",
            score=kind.title,
            wins=int((errors < scores[f"baseline_{metric}"]).sum()),
            series=len(scores),
            median=kind.write(errors.median()),
            most=kind.write(errors.max()),
        )

    def evidence(self) -> list[str]:
        if len(self.evaluation.series) == 1:
            ax = self.plot(panel(tr(SEALED_ALT), WIDE))
            legend_above(ax)
            return [gallery([ax])]
        metric, scores = self.evaluation.metric, _titles()
        rival = tr("Baseline's {score}", score=scores[metric])
        titles = {"shown_as": tr("Series"), metric: scores[metric], f"baseline_{metric}": rival}
        titles |= {name: scores[name] for name in ("smape", "mae", "rmse", "bias", "coverage")}
        lines = self.to_frame()[list(titles)].rename(columns=titles)
        worst = self.scores.index[:MOST_SERIES]
        headings = thumbnail_titles(self.evaluation.series[index].label for index in worst)
        return [
            gallery(map(self._thumbnail, worst, headings)),
            table(lines, _formats() | {rival: measure(metric).write}, most=10),
        ]

    def plot(self, ax: Axes | None = None, index: int = 0) -> Axes:
        """The sealed periods of one series."""
        ax = canvas(ax, tr(SEALED_ALT), WIDE)
        evaluation = self.evaluation
        series, origin, _ = evaluation.backtest.windows[index]
        fit = evaluation.backtest.fits[index][evaluation.chosen]
        mean, *spreads = fit.given(fill_regressors(series.regressors)[origin:])
        traits = np.array(fit.traits)
        below, above = widen(np.array(spreads), evaluation.widening, traits)
        fan = Distribution(mean, below, above, fit.floor, traits).fan()
        draw_fan(ax, series.head(origin), fan, ticks=8 if len(evaluation.series) == 1 else 4)
        draw_line(ax, series.times[origin:], series.values[origin:], theme.CONTRAST, label=tr("what happened"))
        return ax

    def _thumbnail(self, index: int, title: str) -> Axes:
        label = self.evaluation.series[index].label
        alt = tr("The forecast of {series}, and what happened", series=label)
        return self.plot(thumbnail(alt, title, FAN_THUMBNAIL), index)
