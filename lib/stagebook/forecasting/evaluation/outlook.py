"""Refits the chosen candidate on all the data, and shows the future."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Html, Result, fold, markup, table
from stagebook.display.figures import canvas, gallery, gallery_of, panel, titled_picture
from stagebook.display.words import count, digits_apart, listing, model_name, names, number, numbers, percent, quoted
from stagebook.forecasting.charts import (
    FAN_THUMBNAIL,
    WIDE,
    cut_off_spikes,
    draw_fan,
    label_values,
    legend_above,
    thumbnail,
    thumbnail_titles,
)
from stagebook.forecasting.columns import ALL
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.evaluation.backtesting import fit_all
from stagebook.forecasting.exploration.checks import name_series
from stagebook.forecasting.predictor import Forecaster
from stagebook.forecasting.quantiles import Distribution, widen
from stagebook.forecasting.recipes import BASELINE, CandidateFit, ForecastCandidates
from stagebook.forecasting.series import TimeSeries, briefest_scaled
from stagebook.forecasting.totals.direct import TotalsPlan, forecast_directly
from stagebook.forecasting.totals.hierarchy import Hierarchy, find_hierarchy, grand_total, level_name, level_title
from stagebook.forecasting.totals.summing import Totals
from stagebook.language import N_, sentences, tr, trc

MOST_PANELS = 6
FEWEST_AVERAGED = 12
"""A regressor's usual value is its mean over a horizon or a season, but over enough periods to be steady."""
SAME = 0.005
"""A smaller change would be written as less than 1%."""
MOST_FILLED = 0.01
"""A larger interpolated share of the past could move a comparison with it by a whole percent."""
BORROWED_SEASON = N_(
    "{series} borrowed a season from the others, as far as those agree. "
    "Each one's own history is too short for it, or shows it less precisely."
)
BORROWED_EFFECT = N_(
    "{series} borrowed a regressor's effect, which the other series show better, as far as those agree."
)
TOTAL_INTERVAL = N_(
    "A total's interval is not the sum of its series' intervals. It follows from how far their errors move together, "
    "as their past errors and a forecast of the total's own history show."
)
DELIVERED = N_("The delivered forecast has {totals} too, in rows whose key is {key}. The levels are: {levels}.")
ENDED = N_("{series} ended early. Such a series counts in a total only in the periods that its own forecast reaches.")
ENDED_UNPLANNED = N_("Where a series that ended early has no coming value of a regressor, it gets the recent mean.")
IN_ALL = {
    None: N_("{subject} is forecast at {amount} in all over the next {periods}."),
    0: N_("{subject} is forecast at {amount} in all over the next {periods}, about the same as the last {periods}."),
    1: N_("{subject} is forecast at {amount} in all over the next {periods}, {growth} above the last {periods}."),
    -1: N_("{subject} is forecast at {amount} in all over the next {periods}, {growth} below the last {periods}."),
}
ON_AVERAGE = {
    None: N_("{subject} is forecast at {amount} on average over the next {periods}."),
    0: N_(
        "{subject} is forecast at {amount} on average over the next {periods}, about the same as the last {periods}."
    ),
    1: N_("{subject} is forecast at {amount} on average over the next {periods}, {growth} above the last {periods}."),
    -1: N_("{subject} is forecast at {amount} on average over the next {periods}, {growth} below the last {periods}."),
}
"""By the sign of the growth, if that is known."""
PICTURE_SIZE = (7.5, 3.2)
PICTURE_TYPE = 12
"""A phone shows the front page's figure at half its size."""
FIRST_PERIOD = N_("The first period, {period}, is forecast at {first}.")
SUM = N_("That sums to {amount}.")
ONLY_PERIOD = N_("{subject} is forecast at {first} for {period}.")
ALL_ASSUMED = N_("That is with {regressors} at the recent mean, where the table has no coming value.")
SOME_ASSUMED = N_("{share} of the series' periods lack a coming value of {regressors}, and take the recent mean.")
FAN_ALT = N_("The forecast, with its 80% and 95% intervals")


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Result):
    series: Sequence[TimeSeries]
    fits: Sequence[CandidateFit]
    predictor: Forecaster
    totals: Totals | None
    """Of several series: those that are delivered, or else only the total of the series that run to the last period."""

    @property
    def paths(self) -> np.ndarray:
        """The prediction, low and high of each series and step."""
        return self._fans[:3]

    @property
    def headline(self) -> tuple[TimeSeries, np.ndarray]:
        """The one series or the grand total, with its three paths."""
        history, fan = self._headline_fan
        return history, fan[:3]

    @cached_property
    def _fans(self) -> np.ndarray:
        return self.predictor.distribution().fan()

    @cached_property
    def _headline_fan(self) -> tuple[TimeSeries, np.ndarray]:
        if self.totals is None:
            return self.series[0], self._fans[:, 0]
        counted = len(self.totals.series)
        if counted < len(self.series):
            return self._total(0, tr("the total of {counted:,} up-to-date series", counted=counted))
        if len({one.end for one in self.series}) > 1:  # how many count depends on the period
            return self._total(0, tr("the grand total"))
        return self._total(0, tr("the total of {counted:,} series", counted=counted))

    @cached_property
    def _summed(self) -> tuple[Hierarchy, list[TimeSeries], np.ndarray]:
        """The totals, their series, and the fan of each total."""
        totals, predictor = cast(Totals, self.totals), self.predictor
        lines = pd.Index(predictor.names).get_indexer(totals.series)
        parts = Distribution(*(np.asarray(part)[lines] for part in predictor.distribution()))
        summed = totals.add_up(predictor.layout.columns, parts, predictor.starts[lines])
        return totals.hierarchy(predictor.layout.columns), [self.series[line] for line in lines], summed.fan()

    def _total(self, number: int, label: str) -> tuple[TimeSeries, np.ndarray]:
        """Its history and its fan. Before its start and after its end, a series adds nothing."""
        hierarchy, series, fans = self._summed
        members = [series[line].recent() for line in hierarchy.sums[[number]].indices]
        end = max(one.end for one in series)
        start = end - max(len(one) for one in members if one.end == end)
        values = np.zeros(end - start)
        for one in members:
            if one.end > start:
                values[max(one.start - start, 0) : one.end - start] += one.filled()[start - one.end :]
        return TimeSeries(values, np.empty((len(values), 0)), series[0].layout, start, label=label), fans[:, number]

    def to_frame(self) -> pd.DataFrame:
        return self.predictor.layout.written(self.predictor.outlook())

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`: the headline forecast."""
        history, paths = self.headline
        periods = [history.layout.axis.code(history.end + step) for step in range(paths.shape[1])]
        rounded = [[float(f"{value:.8g}") for value in path] for path in paths]
        return {"periods": periods} | dict(zip(("prediction", "low", "high"), rounded, strict=True))

    def sentences(self) -> list[str]:
        """The whole horizon, then its first period, and what they assume."""
        history, (mean, low, high) = self.headline
        layout = history.layout
        target = quoted(layout.columns.target)
        first, least, most = numbers([mean[0], low[0], high[0]])
        subject = tr("{target}, as {total},", target=target, total=history.label) if len(self.series) > 1 else target
        words = {
            "subject": subject,
            "period": layout.axis.label(history.end),
            "first": trc("forecast", "{value} ({low} to {high})", value=first, low=least, high=most),
        }
        if len(mean) == 1:
            return [tr(ONLY_PERIOD, **words), *self._describe_assumed()]
        hours = layout.axis.occurrences(history.end + np.arange(len(mean)))  # the clocks may skip or repeat one
        templates, amount = (IN_ALL, mean @ hours) if self._adds_up else (ON_AVERAGE, mean.mean())
        growth = _growth(history, mean) if self._is_recorded(history.end - len(mean)) else None
        sign = None if growth is None else int(np.sign(growth)) * (abs(growth) >= SAME)
        whole = tr(
            templates[sign],
            amount=number(amount, digits_apart([mean[0], low[0], high[0]])),
            periods=layout.periods(len(mean)),
            growth=percent(abs(growth or 0)),
            **words,
        )
        are_counts = all(np.isfinite(fit.traits.unit) and fit.floor == 0 for fit in self.fits)
        may_add_up = are_counts and not self._adds_up and layout.combine != "last"
        summed = [tr(SUM, amount=number(mean @ hours))] if may_add_up else []
        return [whole, *summed, tr(FIRST_PERIOD, **words), *self._describe_assumed()]

    def sentence(self) -> str:
        return sentences(*self.sentences())

    @property
    def _adds_up(self) -> bool:
        """A row per period may as well be a price, so it takes summed rows, absent zeros or totals to tell."""
        layout = self.predictor.layout
        has_totals = self.predictor.totals is not None and layout.combine != "last"
        return has_totals or layout.combine == "sum" or layout.gaps == "zero"

    def _is_recorded(self, since: int) -> bool:
        """Whether next to none of the headline's history is interpolated, from this position on."""
        filled = whole = 0.0
        for one in self._summed[1] if self.totals else self.series:
            if (length := one.end - since) > 0:
                sizes = abs(one.recent().filled()[-length:])
                filled, whole = filled + sizes @ one.is_missing[-len(sizes) :], whole + sizes.sum()
        return filled <= MOST_FILLED * whole

    def _describe_assumed(self) -> list[str]:
        """Of the regressors behind the headline's figures."""
        predictor = self.predictor
        positions = predictor.starts[:, None] + np.arange(predictor.layout.horizon)
        is_counted = positions >= predictor.starts.max()
        if self.totals:
            is_counted &= np.isin(predictor.names, self.totals.series)[:, None]
        is_assumed = np.isnan(predictor.planned).any(axis=2) & is_counted
        if not is_assumed.any():
            return []
        template = ALL_ASSUMED if is_assumed[is_counted].all() else SOME_ASSUMED
        share = percent(is_assumed[is_counted].mean())
        return [tr(template, regressors=names(predictor.layout.columns.regressors), share=share)]

    def evidence(self) -> list[str]:
        ax = self.plot(panel(tr(FAN_ALT), WIDE))
        legend_above(ax)
        shown: list[str] = [gallery([ax]), fold(tr("The forecast, period by period"), self._table())]
        if len(self.series) > 1:
            largest = sorted(range(len(self.series)), key=lambda index: -self.series[index].volume)[:MOST_PANELS]
            shown += [tr(TOTAL_INTERVAL), *self._describe_totals(), tr("These are the largest series.")]
            shown.append(_thumbnails([(self.series[index], self._fans[:, index]) for index in largest]))
        else:
            failures = self.fits[0].failures.items()
            forms = self.fits[0].forms | {
                label: tr("left out, because {reason}", reason=why) for label, why in failures
            }
            lines = pd.DataFrame({tr("Model"): map(model_name, forms), trc("model's", "Form"): forms.values()})
            shown.append(fold(tr("What was fitted"), table(lines)))
        if np.isnan(self.predictor.planned[self.predictor.starts < self.predictor.starts.max()]).any():
            shown.append(tr(ENDED_UNPLANNED))
        fitted = zip(self.series, self.fits, strict=True)
        if fell_back := [one for one, fit in fitted if fit.failures and BASELINE in fit.forms]:
            shown.append(
                tr(
                    "{series} got the baseline's forecast, as the model could not be fitted.",
                    series=name_series(fell_back, self.series),
                )
            )
        if borrowers := [one for one, fit in zip(self.series, self.fits, strict=True) if fit.borrowed.season]:
            shown.append(tr(BORROWED_SEASON, series=name_series(borrowers, self.series)))
        if borrowers := [one for one, fit in zip(self.series, self.fits, strict=True) if fit.borrowed.effect]:
            shown.append(tr(BORROWED_EFFECT, series=name_series(borrowers, self.series)))
        return shown

    def plot(self, ax: Axes | None = None, *, ticks: int = 8) -> Axes:
        history, fan = self._headline_fan
        ax = canvas(ax, tr(FAN_ALT), WIDE)
        label_values(ax, history.layout.columns.target)
        return cut_off_spikes(draw_fan(ax, history, fan, ticks=ticks), fan)

    def picture(self) -> dict[str, str]:
        """A fan chart for the front page."""
        ax = self.plot(panel(sentences(tr("A fan chart."), self.sentence()), PICTURE_SIZE), ticks=7)
        legend_above(ax, fontsize=PICTURE_TYPE)
        ax.tick_params(labelsize=PICTURE_TYPE)
        for text in (ax.yaxis.label, ax.xaxis.get_offset_text(), *ax.texts):
            text.set_fontsize(PICTURE_TYPE)
        title = tr("What is the forecast of the total?") if len(self.series) > 1 else tr("What is the forecast?")
        return titled_picture(title, ax.figure)

    def _table(self) -> str:
        """With the digits that tell a forecast from the ends of its interval."""
        history, paths = self.headline
        titles = [trc("forecast", "Forecast"), trc("forecast", "Low"), trc("forecast", "High")]
        periods = [history.layout.axis.label(history.end + step) for step in range(paths.shape[1])]
        lines = pd.DataFrame(paths.T, pd.Index(periods, name=trc("forecast", "Period")), titles)
        digits = digits_apart(paths[:, 0])
        return table(lines, dict.fromkeys(titles, lambda value: number(value, digits)), most=60)

    def _describe_totals(self) -> list[str]:
        if self.predictor.totals is None:
            return []
        hierarchy, _, (means, *_) = self._summed
        levels = listing((level_title(level_name(level)) for level in hierarchy.levels), 8)
        key = f"<code>{ALL}</code>"  # as `predict` writes it, in any language
        said = tr(DELIVERED, totals=count(len(hierarchy.totals), "total"), key=key, levels=markup(levels))
        shown: list[str] = [Html(f"<p>{said}</p>")]
        if ended := [one for one in self.series if one.end < self.predictor.totals.origin]:
            shown.append(tr(ENDED, series=name_series(ended, self.series)))
        sizes = abs(means).sum(axis=1)
        largest = [number for number in np.argsort(-sizes, kind="stable") if number and np.isfinite(sizes[number])]
        if subtotals := [self._total(number, hierarchy.label(number)) for number in largest[:MOST_PANELS]]:
            shown += [tr("These are the largest subtotals."), _thumbnails(subtotals)]
        return shown


def _thumbnails(fans: Sequence[tuple[TimeSeries, np.ndarray]]) -> str:
    titles = thumbnail_titles(series.label for series, _ in fans)
    return gallery_of(lambda at: _thumbnail(titles[at], *fans[at]), range(len(fans)))


def _thumbnail(title: str, series: TimeSeries, fan: np.ndarray) -> Axes:
    ax = thumbnail(tr("The forecast of {series}", series=series.title), title, FAN_THUMBNAIL)
    return draw_fan(ax, series, fan, ticks=4)


def refit_forecaster(
    series: Sequence[TimeSeries],
    recipe: ForecastCandidates,
    *,
    widening: float = 1.0,
    levels: Sequence[float] = (),
    planned: pd.DataFrame | None = None,
    plan: TotalsPlan | None = None,
    jobs: int | None = None,
) -> Outlook:
    """Fits the recipe's first candidate to each whole series. `planned` has any regressors' coming values.

    With a `plan`, the totals are delivered too.
    """
    layout = series[0].layout
    chosen = next(iter(recipe))
    histories = [(one, layout.horizon) for one in series]
    fits = [fitted[chosen] for fitted in fit_all(histories, recipe, jobs, only=[chosen])]
    totals = None
    if plan:
        hierarchy = find_hierarchy(layout.columns, [one.name for one in series], layout.horizon)
        direct = forecast_directly(hierarchy, series, fits, recipe, most=plan.most_fitted, jobs=jobs)
        fits, totals = direct.reconciled() if plan.is_reconciled else fits, direct.totals
    elif len(series) > 1:
        totals = _live_total(series, fits, recipe)
    recent = max(layout.horizon, layout.first_season, FEWEST_AVERAGED)
    traits = np.array([fit.traits for fit in fits])
    briefest = briefest_scaled(map(len, series))
    predictor = Forecaster(
        layout,
        [one.name for one in series],
        starts=np.array([one.end for one in series]),
        base=np.array([fit.base for fit in fits]),
        below=widen(np.array([fit.below for fit in fits]), widening, traits[:, None]),
        above=widen(np.array([fit.above for fit in fits]), widening, traits[:, None]),
        floor=np.array([fit.floor for fit in fits]),
        scale=np.where([len(one) < briefest for one in series], np.nan, [fit.scale for fit in fits]),
        effects=np.array(np.broadcast_arrays(*(fit.effects for fit in fits))),
        lifted=np.array([fit.lifted for fit in fits]),
        lifts=np.array([fit.lifts for fit in fits]),
        planned=np.full((len(series), layout.horizon, len(layout.columns.terms)), np.nan),
        usual=np.array([fill_regressors(one.regressors)[-recent:].mean(axis=0) for one in series]),
        traits=traits,
        levels=tuple(levels),
        totals=totals if plan else None,
        correlations=totals.correlations[0] if totals else None,
    )
    return Outlook(series, fits, predictor.knowing(planned), totals)


def _live_total(series: Sequence[TimeSeries], fits: Sequence[CandidateFit], recipe: ForecastCandidates) -> Totals:
    end = max(one.end for one in series)
    live, live_fits = zip(*((one, fit) for one, fit in zip(series, fits, strict=True) if one.end == end), strict=True)
    hierarchy = grand_total(series[0].layout.columns, [one.name for one in live])
    return forecast_directly(hierarchy, live, live_fits, recipe).totals


def _growth(history: TimeSeries, mean: np.ndarray) -> float | None:
    """Of the horizon over as many periods before it. None where a percentage would mean nothing.

    Where days or hours are skipped, only whole weeks are sure to hold the same ones.
    """
    steps = len(mean)
    before = history.values[-steps:]
    is_comparable = len(before) == steps and np.isfinite(before).all() and before.min() >= 0 and before.sum() > 0
    if not is_comparable or steps % len(history.layout.axis.slots):
        return None
    return float(mean.sum() / before.sum() - 1)
