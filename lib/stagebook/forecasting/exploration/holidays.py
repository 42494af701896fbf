"""Says what the calendar does to a series: each holiday's effect, and which of them the forecast meets."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.ndimage import label

from stagebook.display.blocks import Result, table
from stagebook.display.words import digits_apart, listing, number, percent, span
from stagebook.findings import Check, Finding
from stagebook.forecasting.calendar.adjustment import CalendarAdjustment, adjust_for_calendar
from stagebook.forecasting.calendar.ahead import change_of_total
from stagebook.forecasting.calendar.events import working_year, years_of
from stagebook.forecasting.calendar.learning import FEWEST_SPANS
from stagebook.forecasting.calendar.names import holiday_name
from stagebook.forecasting.calendar.net import NetEffect, name_of, net_effects
from stagebook.forecasting.calendar.sharing import pool_series, shared_terms, sum_series
from stagebook.forecasting.calendar.surroundings import yearly_patches
from stagebook.forecasting.calendar.windows import (
    LONGEST_PERIOD,
    Spans,
    days_per_period,
    events_for,
    spans_of,
    window_table,
)
from stagebook.forecasting.estimation.adjustments import COMMON_ZEROS
from stagebook.forecasting.series import SeriesLayout, TimeSeries
from stagebook.language import ENGLISH, N_, language, sentences, speaking, tr, trc

MOST_NAMED = 3
NOTICEABLE = 0.02
"""A smaller change in the horizon is not worth a sentence."""
YEARLY_SWING = 0.05
"""Nor is a smaller one over the year."""
ALIKE = 0.1
"""Periods whose changes differ by more than this share of the level get a figure that is called an average."""


@dataclass(frozen=True, eq=False, repr=False)
class CalendarEffects(Result):
    """The effects of holidays and of peaks on fixed dates. Of many series, those on their total."""

    _series: Sequence[TimeSeries]
    _focus: TimeSeries
    _horizon: int

    def to_frame(self) -> pd.DataFrame:
        """Each effect's `name`, `days`, `unit`, `value`, 95% interval (`low`, `high`), and whether it is `clear`."""
        return pd.DataFrame(self._in_english, columns=NetEffect._fields)

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        effects = self.to_frame().round(4).to_dict("records")
        return {"countries": list(self._focus.layout.holidays or ()), "effects": effects, "not_kept": self._not_kept}

    @property
    def check(self) -> Check:
        """The finding that names the clearest effects on the front page."""
        messages = [self._clearest(), *self._unannounced()]
        if not any(messages):
            return Check("holidays")
        finding = Finding("holidays", (self._focus.layout.columns.target,), sentences(*messages))
        return Check("holidays", (finding,))

    def sentence(self) -> str:
        if obstacle := self._obstacle():
            return obstacle
        if self._effects:
            return self._clearest() or tr("Holidays have some effects, but none of them is clear.")
        if self._focus.layout.holidays == ():
            return tr("forecasting.holidays switches holidays off, and no fixed date stands out beyond the seasons.")
        if self._spans.are_months:
            return tr("No holiday that moves between months has an effect that stands out from chance.")
        return tr("No holiday or fixed date has an effect that stands out from chance.")

    def evidence(self) -> list[str]:
        series, adjustment = self._fitted
        layout = series.layout
        shown: list[str] = []
        if days_per_period(layout.axis) > LONGEST_PERIOD:
            return []
        if self._effects:
            lines = [(one.name, one.days, *_with_interval(one)) for one in self._effects]
            header = [trc("holiday", "What"), trc("holiday", "Days"), tr("Effect"), tr("95% interval")]
            shown.append(table(pd.DataFrame(lines, columns=header), most=60))
            if self._spans.length == 1:
                shown.append(tr("Day 0 is the holiday itself. Years in which two meet count only if they always do."))
            if any(one.unit == "gap" for one in self._effects):
                shown.append(tr("A make-up day at 100% is just like a working day, and at 0% like a weekend."))
            if series is not self._focus:
                shown.append(
                    tr("These are the effects on the total of the series. Each series is forecast with its own.")
                )
        if adjustment.learned and np.ptp(adjustment.learned.effects.year) > YEARLY_SWING:
            shown.append(tr("The pattern over the year is learned by date, and models get the series without it."))
        if self._not_kept:
            tried = (holiday_name(name, layout.holidays, self._spans.years) for name in self._not_kept)
            shown.append(tr("Tried, but not kept: {holidays}.", holidays=listing(tried, 40)))
        if layout.holidays is None:
            shown.append(
                tr(
                    "A feast is kept only if it has been seen twice. To learn from a country's days off, also in a "
                    "shorter history, name it under forecasting.holidays."
                )
            )
        return [*shown, *self._unannounced()]

    @cached_property
    def _fitted(self) -> tuple[TimeSeries, CalendarAdjustment]:
        """The total of the series, or if it shows nothing the one that is examined closely."""
        total = sum_series(self._series)
        if total and (adjustment := adjust_for_calendar(total, self._horizon)).terms:
            return total, adjustment
        return self._focus, adjust_for_calendar(self._focus, self._horizon)

    @cached_property
    def _spans(self) -> Spans:
        series = self._fitted[0]
        return spans_of(series.layout.axis, series.start, series.end + self._horizon)

    @cached_property
    def _in_english(self) -> list[NetEffect]:
        """As code reads them, whatever the pages' language."""
        with speaking(ENGLISH):
            return self._net_effects()

    @cached_property
    def _effects(self) -> list[NetEffect]:
        return self._in_english if language() == ENGLISH else self._net_effects()

    def _net_effects(self) -> list[NetEffect]:
        series, adjustment = self._fitted
        if not adjustment.learned:
            return []
        # A sum can show dates that no series has, such as those month ends on which its largest series was open.
        dates = [term.window for term in adjustment.terms if term.window.kind == "date" and series is not self._focus]
        shared = [term.window for term in shared_terms(self._series) if term.window.kind == "date"] if dates else []
        skipped = [one for one in dates if not any(to.first <= one.last and one.first <= to.last for to in shared)]
        return net_effects(adjustment.learned, series.layout.holidays, skipped)

    @cached_property
    def _not_kept(self) -> list[str]:
        """The holidays that the history holds often enough to be tried, and that have no line."""
        series = self._fitted[0]
        if self._obstacle():
            return []
        kept = {effect.name for effect in self._in_english}
        first, last = self._spans.starts[[0, self._spans.numbers[len(series) - 1]]]
        return [
            event.name
            for event in events_for(series.layout.holidays, self._spans)
            if event.kind == "holiday"
            and event.name not in kept
            and ((event.anchors >= first) & (event.anchors <= last)).sum() >= event.fewest
        ]

    def _obstacle(self) -> str:
        """Why no holiday was tried, if none was."""
        series, adjustment = self._fitted
        days = days_per_period(series.layout.axis)
        if days > LONGEST_PERIOD:
            return tr("Holidays are not looked for: that takes dated periods of a month or less.")
        if adjustment.learned:
            return ""
        if self._spans.numbers[len(series) - 1] + 1 < FEWEST_SPANS or np.isfinite(series.values).sum() < FEWEST_SPANS:
            return tr("The history is too short to show a holiday's effect.")
        if np.mean(series.values == 0) >= COMMON_ZEROS:
            return tr("Too many values are zero to show a holiday's effect.")
        return ""

    def _clearest(self) -> str:
        clear = [effect for effect in self._effects if effect.clear and effect.unit != "gap"]
        if not clear:
            return ""
        parts = defaultdict(list)
        for one in clear:
            parts[one.name].append(tr("{days}: {change}", days=one.days, change=_written(one.value, one.unit)))
        sizes = {name: max(abs(one.value) for one in clear if one.name == name) for name in parts}
        between = trc("between a holiday's effects", "; ")
        effects = _largest({name: _explained(name, between.join(parts[name])) for name in parts}, sizes)
        if self._fitted[0] is not self._focus:
            return tr("The total of the series moves with {effects}.", effects=effects)
        return tr("{series} moves with {effects}.", series=self._focus.title, effects=effects)

    def _unannounced(self) -> list[str]:
        """Which countries move working days, but have no such days on record for the horizon's last year."""
        layout, said = self._focus.layout, []
        if days_per_period(layout.axis) > LONGEST_PERIOD or self._spans.are_months:
            return []
        year = int(years_of(self._spans.starts[-1]))
        for country in layout.holidays or ():
            moved = years_of(working_year(country, self._spans.years).make_up)
            if len(moved) and moved.max() < year:
                said.append(
                    tr(
                        "The installed `holidays` package has no make-up working days for {country} after {year}, so "
                        "later years get only their statutory days off. Upgrade it once new ones are announced.",
                        country=country,
                        year=moved.max(),
                    )
                )
        return said


def holidays_ahead(every: Sequence[TimeSeries], total: ArrayLike = ()) -> str:
    """A sentence on the effects that fall in the horizon, if any do. Many series need their `total` forecast."""
    series = every[0] if len(every) == 1 else pool_series(every)
    if series is None:
        return ""
    layout, horizon = series.layout, series.layout.horizon
    adjustment = adjust_for_calendar(series, horizon)
    if not adjustment.learned or not adjustment.terms:
        return ""
    spans, is_share = spans_of(layout.axis, series.start, series.end + horizon), adjustment.learned.scale.is_relative
    windows, patches = window_table(events_for(layout.holidays, spans), spans, {}), yearly_patches(adjustment.learned)
    terms, ahead = [term for term in adjustment.terms if term.window not in patches], spans.numbers[-horizon:]
    inside: dict[str, np.ndarray] = {}
    for term in sorted(terms, key=lambda term: (term.window.kind == "class", -abs(term.effect))):
        name = name_of(term.window, layout.holidays, spans.years)
        inside[name] = inside.get(name, False) | (windows.shares_of(term.window)[ahead] > 0)
    if not np.any(list(inside.values())):
        return ""
    changes = (adjustment.holiday_factor - 1 if is_share else adjustment.change)[-horizon:]
    if len(every) > 1:
        added = change_of_total(every, adjustment.terms)
        added, usual = (np.bincount(ahead, one)[ahead] for one in (added, np.asarray(total) - added))
        changes = np.divide(added, usual, out=np.zeros(horizon), where=usual > 0).clip(-1)
    sizes = changes / (1 if is_share else adjustment.learned.scale.unit)
    is_left = abs(sizes) > NOTICEABLE
    runs = []
    for name, is_inside in inside.items():
        for sign in (1, -1):
            is_met = is_inside & is_left & (sign * sizes > 0)
            # A run goes on through days that it leaves as they are, such as the weekend in a week off.
            numbers, _ = label(is_met | (is_inside & (abs(sizes) <= NOTICEABLE)))
            runs += [(name, np.flatnonzero(is_met & (numbers == run))) for run in np.unique(numbers[is_met])]
        is_left &= ~is_inside
    parts, weights = defaultdict(list), Counter[str]()
    for name, steps in sorted(runs, key=lambda run: run[1][0]):
        change = _written(changes[steps].mean(), "share" if is_share else "amount")
        change = tr("on average {change}", change=change) if np.ptp(sizes[steps]) > ALIKE else change
        parts[name].append(_dated(change, series.end + steps, layout))
        weights[name] += abs(sizes[steps]).sum()
    named = {name: _explained(name, listing(parts[name], MOST_NAMED + 1)) for name in parts}
    if not named:
        return ""
    if len(every) == 1:
        return tr("The forecast allows for {effects}.", effects=_largest(named, weights))
    return tr("In the total, the forecast allows for {effects}.", effects=_largest(named, weights))


def _explained(holiday: str, effects: str) -> str:
    return tr("{holiday} ({effects})", holiday=holiday, effects=effects)


def _dated(change: str, positions: np.ndarray, layout: SeriesLayout) -> str:
    length = int(np.ptp(positions)) + 1
    if length > len(positions):
        template = N_("{change} on {number} of the {periods} from {first}")
    elif length > 1:
        template = N_("{change} over {periods} from {first}")
    elif days_per_period(layout.axis) == 7:
        template = N_("{change} for the week of {first}")
    else:
        template = N_("{change} for {first}")
    first = layout.axis.label(positions[0])
    return tr(template, change=change, number=len(positions), periods=layout.periods(length), first=first)


def _largest(texts: Mapping[str, str], sizes: Mapping[str, float]) -> str:
    """Lists the largest in the order given, and counts the rest."""
    is_cut = len(texts) > MOST_NAMED + 1
    rest = sorted(texts, key=lambda name: -sizes[name])[MOST_NAMED:] if is_cut else []
    return listing((texts[name] for name in sorted(texts, key=rest.__contains__)), MOST_NAMED + 1)


def _with_interval(effect: NetEffect) -> tuple[str, str]:
    figures = effect.value, effect.low, effect.high
    value, low, high = (_written(one, effect.unit, digits_apart(figures)) for one in figures)
    return value, span(low, high)


def _written(value: float, unit: str, digits: int = 3) -> str:
    if unit == "gap":
        return percent(value)
    size = f"{abs(value):.{int(0 < abs(value) < 0.1)}%}" if unit == "share" else number(abs(value), digits)
    return f"+{size}" if value > 0 else f"−{size}" if value < 0 else size
