"""Checks of series before they are modelled, and a view of how their missing values are interpolated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.words import count, listing, names, percent, shorten
from stagebook.findings import Check, Finding
from stagebook.forecasting.charts import WIDE, draw_line, format_axes
from stagebook.forecasting.prepared import find_spikes
from stagebook.forecasting.series import TimeSeries

SHORT_HISTORY = 10
"""Under this many periods, exponential smoothing gets no trend and Holt-Winters is not fitted."""
MOSTLY_ZERO = 0.5
SHORT_FOR_SEASON = (
    "{series} had fewer than {periods} to learn from, the two rounds that it takes to be sure of a season."
)
SHORT_FOR_HORIZON = "{series} had fewer than {periods} to learn from, which is twice forecasting.horizon."


@dataclass(frozen=True, eq=False, repr=False)
class MissingPeriods(Result):
    series: Sequence[TimeSeries]

    @property
    def counts(self) -> list[int]:
        return [int(np.isnan(one.values).sum()) for one in self.series]

    @property
    def check(self) -> Check:
        missing = sum(self.counts)
        if len(self.series) == 1:
            template = "{series} had no value for {periods} ({share}) before the sealed ones, now interpolated."
        else:
            template = "{series} lacked {values} in all before the sealed periods ({share} of all), now interpolated."
        return _check(
            "missing_periods",
            self.series,
            lambda one: np.isnan(one.values).any(),
            template,
            values=count(missing, "value"),
            periods=self.series[0].layout.periods(missing),
            share=percent(missing / sum(map(len, self.series))),
        )

    def sentence(self) -> str:
        return self.check.findings[0].message if any(self.counts) else "No training period is missing."

    def evidence(self) -> list[str]:
        if not any(self.counts):
            return []
        worst = self.series[int(np.argmax(self.counts))]
        is_missing = np.isnan(worst.values)
        ax = panel(f"{worst.title}, with its filled gaps marked", WIDE)
        draw_line(ax, worst.times, worst.values)
        ax.scatter(worst.times[is_missing], worst.filled()[is_missing], s=10, color=theme.CONTRAST, zorder=3)
        ax.set_title(f"Filled values in {shorten(worst.label)}, which has the most" if worst.label else "Filled values")
        return [gallery([format_axes(ax, worst.times)])]


def check_series(series: Sequence[TimeSeries]) -> list[Check]:
    """Short, constant and mostly zero series, and spikes."""
    layout = series[0].layout
    needs = [
        (SHORT_HISTORY, "{series} had fewer than {periods} to learn from."),
        (2 * layout.first_season, SHORT_FOR_SEASON),
        (2 * layout.horizon, SHORT_FOR_HORIZON),
    ]
    enough, too_short = max(needs, key=lambda need: need[0])
    return [
        _check(
            "short_series",
            series,
            lambda one: len(one) < enough,
            too_short,
            periods=layout.periods(enough),
        ),
        _check(
            "constant_series",
            series,
            lambda one: len(one) > 1 and np.nanmin(one.values) == np.nanmax(one.values),
            "{series} never changed in the training periods.",
        ),
        _check(
            "intermittent_series",
            series,
            lambda one: MOSTLY_ZERO <= np.mean(one.values == 0) < 1,
            "{series} had zero in half of the periods or more.",
        ),
        check_spikes(series),
    ]


def check_spikes(series: Sequence[TimeSeries]) -> Check:
    spikes = {one.name: find_spikes(one) for one in series}
    if len(series) == 1:
        template = "{series} had {values} far from those around, left out of the fit: {periods}."
    else:
        template = "{series} had {values} in all far from those around, left out of the fit."
    return _check(
        "spikes",
        series,
        lambda one: spikes[one.name],
        template,
        values=count(sum(map(len, spikes.values())), "value"),
        periods=listing(map(series[0].layout.axis.label, spikes[series[0].name]), 4),
    )


def check_ends(series: Sequence[TimeSeries]) -> Check:
    """Which series stop before the others do."""
    end = max(one.end for one in series)
    return _check(
        "ended_series",
        series,
        lambda one: one.end < end,
        "{series} ended before {last}. Each is forecast from its own end.",
        last=series[0].layout.axis.label(end - 1),
    )


def describe_signs(series: Sequence[TimeSeries]) -> str:
    """What the series' signs allow, in words."""
    if not_positive := [one for one in series if np.nanmin(one.values) <= 0]:
        forms = (
            f"{name_series(not_positive, series)} can only be additive: there are zeros or negative values, which "
            "rule out logarithms and multiplicative seasons."
        )
    else:
        forms = "All values are positive, so logarithms and multiplicative seasons are possible."
    if negative := [one for one in series if np.nanmin(one.values) < 0]:
        return f"{forms} {name_series(negative, series)} had negative values, and may get a negative forecast."
    return f"{forms} No training value is negative, and a series that never is gets no negative forecast."


def name_series(some: Sequence[TimeSeries], every: Sequence[TimeSeries]) -> str:
    """The subject of a sentence: "The series", or "3 of 40 series (“a”, “b” and “c”)"."""
    if len(every) == 1:
        return "The series"
    return f"{len(some):,} of {len(every):,} series ({names(sorted(one.label for one in some), 4)})"


def _check(
    code: str, series: Sequence[TimeSeries], has_fault: Callable[[TimeSeries], object], template: str, **fields: str
) -> Check:
    """The template's field `series` names those that have the fault."""
    faulty = list(filter(has_fault, series))
    if not faulty:
        return Check(code)
    message = template.format(series=name_series(faulty, series), **fields)
    return Check(code, (Finding(code, (series[0].layout.columns.target,), message),))
