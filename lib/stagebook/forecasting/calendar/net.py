"""Each holiday's net effect, which is what all the terms together do on its days."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from stagebook.forecasting.calendar.events import DAYS_OFF, LEAP_YEAR, LIKE_WEEKEND, MAKE_UP, Event
from stagebook.forecasting.calendar.learning import Learned
from stagebook.forecasting.calendar.windows import Window, events_for, window_table
from stagebook.forecasting.paths import NORMAL_95

CLEAR = 2.6
"""The z score from which an effect is called clear. Among so many, chance often reaches 1.96."""
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
"""`strftime` would follow the machine's locale."""


class NetEffect(NamedTuple):
    """With its 95% interval, as a `share` of the usual value, an `amount`, or a share of the `gap` to a working day."""

    name: str
    days: str
    unit: Literal["share", "amount", "gap"]
    value: float
    low: float
    high: float
    clear: bool


def net_effects(learned: Learned, countries: tuple[str, ...] | None) -> list[NetEffect]:
    """The largest first. Of weeks or months, the effect on the one that holds most of the days."""
    spans, scale, effects = learned.spans, learned.scale, learned.effects
    if not effects.terms:
        return []
    table, size = window_table(events_for(countries, spans), spans, {}), len(learned.values)
    windows = [term.window for term in effects.terms]
    coefficients = np.array([term.effect for term in effects.terms])
    found = []
    for window in (part for event in table.events for part in _parts(event, windows)):
        shares = table.occurrences(number)[:size] if (number := table.find(window)) is not None else np.zeros((size, 1))
        is_held = ((shares > 0) & (shares >= shares.max(axis=0))).any(axis=1)
        is_gap = window.name == MAKE_UP and spans.length == 1
        is_held &= is_gap | ~learned.is_shut[:size]
        if not effects.columns[:size][is_held].any():
            continue
        mix = np.array([one == window for one in windows], float) if is_gap else effects.columns[:size][is_held].mean(0)
        effect, error = mix @ coefficients, np.sqrt(mix @ effects.covariance @ mix)
        bounds = effect + NORMAL_95 * error * np.array([0, -1, 1])
        unit: Literal["share", "amount", "gap"] = "gap" if is_gap else "share" if scale.is_relative else "amount"
        if not is_gap:
            bounds = scale.factors(bounds) - 1 if scale.is_relative else bounds * scale.unit
        weight = abs(effect) * np.sqrt(window.last - window.first + 1) * (not is_gap)
        value, low, high = bounds.tolist()
        is_clear = bool(abs(effect) > CLEAR * error)
        found.append((-weight, NetEffect(name_of(window), _days(window), unit, value, low, high, is_clear)))
    return [effect for _, effect in sorted(found)]


def _parts(event: Event, windows: list[Window]) -> Iterator[Window]:
    """The event's kept windows, cut where they overlap. A named holiday's own day is always shown."""
    own = [window for window in windows if window[:2] == (event.name, event.kind)]
    is_shown = event.kind == "holiday" and event.fewest == 1
    is_shown &= not any(window[:2] == (event.name, "break") for window in windows)
    if event.name == DAYS_OFF:
        is_shown = any(window.name == LIKE_WEEKEND for window in windows)
    if is_shown and not any(window.first <= 0 <= window.last for window in own):
        own.append(Window(event.name, event.kind, 0, 0))
    for start, end in pairwise(sorted({edge for window in own for edge in (window.first, window.last + 1)})):
        if event.name != LIKE_WEEKEND and any(window.first <= start <= window.last for window in own):
            yield Window(event.name, event.kind, start, end - 1)


def name_of(window: Window) -> str:
    if window.kind == "date":
        dates = (pd.Timestamp(LEAP_YEAR + number) for number in dict.fromkeys(window[2:]))
        return " to ".join(f"{date.day} {MONTHS[date.month - 1]}" for date in dates)
    if window.kind == "month":
        return "days of the month"
    return DAYS_OFF if window.name == LIKE_WEEKEND else window.name


def _days(window: Window) -> str:
    if window.kind == "month":
        days = {-1: "last day", -2: "last day but one", -3: "last day but two"}
        return " to ".join(days.get(offset, f"day {offset + 1}") for offset in dict.fromkeys(window[2:]))
    if window.kind != "holiday":
        return {"date": "every year", "break": "its days off", "class": "all of them"}[window.kind]
    words = f"day {window.first}" if window.first == window.last else f"days {window.first} to {window.last}"
    return words.replace("-", "−")
