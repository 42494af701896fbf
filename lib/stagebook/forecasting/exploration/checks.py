"""Checks of series before they are modelled, and a view of how their missing values are interpolated."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.labels import wrapped
from stagebook.display.words import count, listing, names, percent
from stagebook.findings import Check, Finding
from stagebook.forecasting.axis import TimeAxis, runs_of
from stagebook.forecasting.calendar.sharing import shared_terms
from stagebook.forecasting.charts import WIDE, draw_line, format_axes
from stagebook.forecasting.outages import find_outages
from stagebook.forecasting.prepared import FEW_SERIES, find_spikes
from stagebook.forecasting.series import TimeSeries
from stagebook.language import N_, sentences, tr

SHORT_HISTORY = 10
"""Under this many periods, exponential smoothing gets no trend and Holt-Winters is not fitted."""
MOST_DATES = 4
MISSING_IN_ONE = N_("{series} had no value for {periods} ({share} of its training periods), now interpolated.")
MISSING_IN_SEVERAL = N_(
    "{series} lacked {values} in all before the sealed periods ({share} of their training periods), now interpolated."
)
SPIKES_IN_ONE = N_("{series} had {values} far from those around, left out of the fit: {periods}.")
SPIKES_IN_SEVERAL = N_("{series} had {values} in all far from those around, left out of the fit: {periods}.")
SEALED_OUTAGES = N_("{series} had {values} of zero in the sealed periods, left out of the final fit: {periods}.")
SHORT_FOR_SEASON = N_(
    "{series} had fewer than {periods} to learn from, the two rounds that it takes to be sure of a season."
)
SHORT_FOR_HORIZON = N_("{series} had fewer than {periods} to learn from, which is twice forecasting.horizon.")


@dataclass(frozen=True, eq=False, repr=False)
class MissingPeriods(Result):
    series: Sequence[TimeSeries]

    @property
    def counts(self) -> list[int]:
        return [int(one.is_missing.sum()) for one in self.series]

    @property
    def check(self) -> Check:
        missing = sum(self.counts)
        lengths = [np.isfinite(one.values).sum() + n for one, n in zip(self.series, self.counts, strict=True) if n]
        return _check(
            "missing_periods",
            self.series,
            lambda one: one.is_missing.any(),
            MISSING_IN_SEVERAL if len(lengths) > 1 else MISSING_IN_ONE,
            values=count(missing, "value"),
            periods=self.series[0].layout.periods(missing),
            share=percent(missing / max(sum(lengths), 1)),
        )

    def sentence(self) -> str:
        return self.check.findings[0].message if any(self.counts) else tr("No training period is missing.")

    def evidence(self) -> list[str]:
        if not any(self.counts):
            return []
        worst = self.series[int(np.argmax(self.counts))]
        is_missing = worst.is_missing
        ax = panel(tr("{series}, with its filled gaps marked", series=worst.title), WIDE)
        draw_line(ax, worst.times, worst.values)
        ax.scatter(worst.times[is_missing], worst.filled()[is_missing], s=10, color=theme.CONTRAST, zorder=3)
        title = tr("Filled values in {series}, which has the most", series=worst.label)
        ax.set_title(wrapped([title], 56, 3)[0] if worst.label else tr("Filled values"))
        return [gallery([format_axes(ax, worst.times)])]


def check_series(series: Sequence[TimeSeries]) -> list[Check]:
    """Short, constant and sparse series, and spikes."""
    layout = series[0].layout
    needs = [
        (SHORT_HISTORY, N_("{series} had fewer than {periods} to learn from.")),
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
            N_("{series} never changed in the training periods."),
        ),
        _check(
            "intermittent_series",
            series,
            lambda one: one.traits.is_sparse,
            N_("{series} had many periods with no demand."),
        ),
        check_spikes(series),
    ]


def check_spikes(series: Sequence[TimeSeries]) -> Check:
    holidays = shared_terms(series)
    spikes = {one.name: find_spikes(one, holidays, quickly=len(series) > FEW_SERIES) for one in series}
    shared = Counter(position for positions in spikes.values() for position in positions)
    return _check(
        "spikes",
        series,
        lambda one: spikes[one.name],
        SPIKES_IN_SEVERAL if sum(map(bool, spikes.values())) > 1 else SPIKES_IN_ONE,
        values=count(shared.total(), "value"),
        periods=_name_stretches(shared, series[0].layout.axis),
    )


def check_sealed_outages(whole: Sequence[TimeSeries], known: Sequence[TimeSeries]) -> Check:
    """Stock-outs and closures after the `known` periods, which `check_spikes` has not seen."""
    ends = {one.name: one.end for one in known}
    suspects = {}
    for one in whole:
        if runs := find_outages(one):
            positions = one.start + np.concatenate(runs)
            suspects[one.name] = positions[positions >= ends.get(one.name, one.end)].tolist()
    holidays = shared_terms(whole) if any(suspects.values()) else ()
    outages = {
        one.name: set(suspects[one.name]).intersection(find_spikes(one, holidays))
        for one in whole
        if suspects.get(one.name)
    }
    shared = Counter(position for positions in outages.values() for position in positions)
    return _check(
        "spikes",
        whole,
        lambda one: outages.get(one.name),
        SEALED_OUTAGES,
        values=count(shared.total(), "value"),
        periods=_name_stretches(shared, whole[0].layout.axis),
    )


def _name_stretches(spikes: Counter[int], axis: TimeAxis) -> str:
    """Runs of neighbouring periods. Those with the most spikes come first, and of equals the latest."""
    runs = runs_of(list(spikes))
    runs.sort(key=lambda run: (sum(spikes[position] for position in run), run[0]), reverse=True)
    return listing(map(axis.span, runs), MOST_DATES)


def check_ends(series: Sequence[TimeSeries]) -> Check:
    """Which series stop before the others do."""
    end = max(one.end for one in series)
    return _check(
        "ended_series",
        series,
        lambda one: one.end < end,
        N_("{series} ended before {last}. Each is forecast from its own end."),
        last=series[0].layout.axis.label(end - 1),
    )


def check_stops(series: Sequence[TimeSeries]) -> Check:
    """Which series seem to have no demand any more."""
    shortest = min((one.traits.stopped for one in series if one.traits.stopped), default=0)
    return _check(
        "stopped_series",
        series,
        lambda one: one.traits.stopped,
        N_("{series} had next to no demand in the last {periods} or more, beyond chance and any earlier pause."),
        periods=series[0].layout.periods(int(shortest)),
    )


def describe_signs(series: Sequence[TimeSeries]) -> str:
    """What the series' signs allow, in words."""
    if not_positive := [one for one in series if np.nanmin(one.values) <= 0]:
        forms = tr(
            "{series} can only be additive: there are zeros or negative values, which rule out logarithms and "
            "multiplicative seasons.",
            series=name_series(not_positive, series),
        )
    else:
        forms = tr("All values are positive, so logarithms and multiplicative seasons are possible.")
    if negative := [one for one in series if np.nanmin(one.values) < 0]:
        some = name_series(negative, series)
        return sentences(forms, tr("{series} had negative values, and may get a negative forecast.", series=some))
    return sentences(forms, tr("No training value is negative, and a series that never is gets no negative forecast."))


def name_series(some: Sequence[TimeSeries], every: Sequence[TimeSeries]) -> str:
    """The subject of a sentence: "The series", or "3 of 40 series (“a”, “b” and “c”)"."""
    if len(every) == 1:
        return tr("The series")
    return tr(
        "{some:,} of {all:,} series ({names})",
        some=len(some),
        all=len(every),
        names=names(sorted(one.label for one in some), 4),
    )


def _check(
    code: str, series: Sequence[TimeSeries], has_fault: Callable[[TimeSeries], object], template: str, **fields: str
) -> Check:
    """The template's field `series` names those that have the fault."""
    faulty = list(filter(has_fault, series))
    if not faulty:
        return Check(code)
    message = tr(template, series=name_series(faulty, series), **fields)
    return Check(code, (Finding(code, (series[0].layout.columns.target,), message),))
