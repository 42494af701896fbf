"""Each holiday's net effect, which is what all the terms together do on its days."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from stagebook.display.dates import local_date
from stagebook.display.words import span
from stagebook.forecasting.calendar.events import DAYS_OFF, LEAP_YEAR, LIKE_WEEKEND, MAKE_UP, Event, date_numbers
from stagebook.forecasting.calendar.learning import Learned
from stagebook.forecasting.calendar.names import holiday_name
from stagebook.forecasting.calendar.surroundings import is_like_nearby_weeks, yearly_patches
from stagebook.forecasting.calendar.windows import Window, WindowTable, events_for, window_table
from stagebook.forecasting.paths import NORMAL_95
from stagebook.language import N_, NC_, tr, trc

CLEAR = 3.3
"""The z score from which an effect is called clear. Among so many, chance often reaches 2.6."""
LARGE = 0.3
"""So is any larger effect whose interval excludes zero. If seen once, it is too uncertain in size for that score."""
MINOR = 0.1
"""Of a holiday's largest effect. A week or month with less only touches it."""
RAMADAN = NC_("holiday", "Ramadan")
WHOLE = {"date": N_("every year"), "break": N_("its days off"), "class": N_("a usual one")}
"""The days of a window that has no offsets."""
MONTH_ENDS = {-1: N_("last day"), -2: N_("last day but one"), -3: N_("last day but two")}
PEAKS = {1: N_("its highest {period}"), -1: N_("its lowest {period}")}


class NetEffect(NamedTuple):
    """With its 95% interval, as a `share` of the usual value, an `amount`, or a share of the `gap` to a working day."""

    name: str
    days: str
    unit: Literal["share", "amount", "gap"]
    value: float
    low: float
    high: float
    clear: bool


class _Part(NamedTuple):
    """The spans of the history on which a line's effect is measured, and the words for them."""

    window: Window
    is_held: np.ndarray
    days: str


def net_effects(
    learned: Learned, countries: tuple[str, ...] | None, skipped: Collection[Window] = ()
) -> list[NetEffect]:
    """In the order of the year, without those whose interval holds zero or that belong to the yearly pattern."""
    spans, scale, effects = learned.spans, learned.scale, learned.effects
    if not effects.terms:
        return []
    table, size = window_table(events_for(countries, spans), spans, {}), len(learned.values)
    windows, columns = [term.window for term in effects.terms], effects.columns[:size]
    coefficients = np.array([term.effect for term in effects.terms])
    found, patches = [], yearly_patches(learned)
    for window, is_held, days in (_days if spans.length == 1 else _longer_periods)(learned, table):
        if not is_held.any() or window in patches or window in skipped:
            continue
        is_own = np.array([_owner(one) == _owner(window) for one in windows])
        is_general = np.array([_owner(one) == DAYS_OFF for one in windows])
        # Where it has met another holiday in some years, the other years speak for it.
        others = (columns[:, ~is_own & ~is_general] != 0).sum(axis=1)
        is_alone = is_held & (others == others[is_held].min())
        is_gap = window.name == MAKE_UP and spans.length == 1
        mix = is_own * 1.0 if is_gap else columns[is_alone].mean(axis=0)
        effect, error = mix @ coefficients, np.sqrt(mix @ effects.covariance @ mix)
        if not mix[is_own | is_general].any() or abs(effect) <= NORMAL_95 * error:
            continue
        bounds = effect + NORMAL_95 * error * np.array([0, -1, 1])
        unit: Literal["share", "amount", "gap"] = "gap" if is_gap else "share" if scale.is_relative else "amount"
        if not is_gap:
            bounds = scale.factors(bounds) - 1 if scale.is_relative else bounds * scale.unit
        if any(effects.terms[at].is_latest for at in np.flatnonzero(is_own & (mix != 0))):
            is_plain = window.kind in ("date", "class") and spans.length == 1
            days = tr("the latest time") if is_plain else tr("{days}, the latest time", days=days)
        elif spans.length > 1:
            days = tr("{days}, on average", days=days)
        is_clear = bool(abs(effect) > min(CLEAR * error, LARGE))
        if window.kind in ("holiday", "break") and is_like_nearby_weeks(learned, is_held, effect):
            days, is_clear = tr("{days}, but nearby weeks were alike", days=days), False
        value, low, high = bounds.tolist()
        line = NetEffect(name_of(window, countries, spans.years), days, unit, value, low, high, is_clear)
        found.append((_place_in_year(window, table, spans.starts[size - 1]), window.name, line))
    return [line for *_, line in sorted(found, key=lambda one: one[:2])]


def _owner(window: Window) -> object:
    """The windows of one holiday belong together. Each run of fixed dates stands for itself."""
    if window.kind == "date":
        return window
    return DAYS_OFF if window.name == LIKE_WEEKEND else window.name


def _days(learned: Learned, table: WindowTable) -> Iterator[_Part]:
    """Where days off act like a weekend, those that fall on one would only dilute the figure."""
    size, windows = len(learned.values), [term.window for term in learned.effects.terms]
    is_working = np.ones(size, bool)
    for window, column in zip(windows, learned.effects.columns[:size].T, strict=True):
        if window.name == LIKE_WEEKEND:
            is_working = np.isin(learned.spans.slots[:size], learned.spans.slots[:size][column != 0])
    for window in (part for event in table.events for part in _parts(event, table.events, windows)):
        is_held, days = table.shares_of(window)[:size] > 0, _offsets(window)
        if window.name != MAKE_UP:
            is_held &= ~learned.is_shut[:size]
            if (is_held & ~is_working & (table.shares_of(Window(DAYS_OFF, "class", 0, 0))[:size] > 0)).any():
                is_held, days = is_held & is_working, tr("{days}, outside weekends", days=days)
        yield _Part(window, is_held, days)


def _parts(event: Event, events: Sequence[Event], windows: list[Window]) -> Iterator[Window]:
    """The event's kept windows, cut where they overlap. A named holiday's own days are always tried."""
    own = [window for window in windows if window[:2] == (event.name, event.kind)]
    if event.kind == "date":
        yield from own
        return
    is_covered = any(window.name == event.name and window.first <= 0 <= window.last for window in windows)
    has_break = any((one.name, one.kind) == (event.name, "break") for one in events)
    is_named = event.kind == "break" or (event.kind == "holiday" and event.fewest == 1 and not has_break)
    if (is_named or event.name == DAYS_OFF) and not is_covered:
        own.append(Window(event.name, event.kind, 0, 0))
    for start, end in pairwise(sorted({edge for window in own for edge in (window.first, window.last + 1)})):
        if event.name != LIKE_WEEKEND and any(window.first <= start <= window.last for window in own):
            yield Window(event.name, event.kind, start, end - 1)


def _longer_periods(learned: Learned, table: WindowTable) -> Iterator[_Part]:
    """Weeks and months hardly tell which days move, so a holiday is measured where it raises or lowers them most."""
    size, effects = len(learned.values), learned.effects
    period = trc("period", "month" if learned.spans.are_months else "week" if learned.spans.length == 7 else "period")
    owned = defaultdict(list)
    for term in effects.terms:
        if (number := table.find(term.window)) is not None:
            owned[_own_name(term.window) or term.window].append((term, table.occurrences(number)[:size]))
    for terms in owned.values():
        changes = np.sum([term.effect * shares for term, shares in terms], axis=0)
        for sign, template in PEAKS.items():
            peaks = (sign * changes).max(axis=0)
            is_peak = (sign * changes == peaks) & (peaks > MINOR * abs(changes).max())
            yield _Part(terms[0][0].window, is_peak.any(axis=1), tr(template, period=period))


def _place_in_year(window: Window, table: WindowTable, end: np.datetime64) -> tuple[int, int]:
    """By a holiday's latest date. What recurs within a year comes last."""
    if window.kind == "date":
        return window.first, 0
    for event in table.events:
        if (event.name, event.kind) == (window.name, "holiday"):
            return int(date_numbers(event.anchors)[abs(event.anchors - end + 182).argmin()]), window.first
    return 366, window.first


def name_of(window: Window, countries: tuple[str, ...] | None, years: range) -> str:
    """In the language in use."""
    if window.kind == "date":
        first, last = (local_date(pd.Timestamp(LEAP_YEAR + number), "MMMMd") for number in window[2:])
        return first if first == last else span(first, last)
    if window.kind == "month":
        return tr("days of the month")
    return holiday_name(_own_name(window), countries, years)


def _own_name(window: Window) -> str:
    """In English. Fixed dates have none."""
    if window.kind == "month":
        return window.kind
    if window.name == "Eid al-Fitr" and window.first < -7 and window.last <= 0:
        return RAMADAN
    return DAYS_OFF if window.name == LIKE_WEEKEND else window.name


def _offsets(window: Window) -> str:
    if window.kind == "month":
        first, last = (tr(MONTH_ENDS[at]) if at < 0 else trc("of the month", "day {n}", n=at + 1) for at in window[2:])
        return first if first == last else span(first, last)
    if window.kind != "holiday":
        return tr(WHOLE[window.kind])
    first, last = map(_offset, window[2:])
    if first == last:
        days = trc("around a holiday", "day {day}", day=first)
    else:
        days = trc("around a holiday", "days {first} to {last}", first=first, last=last)
    return tr("{days} from Eid al-Fitr", days=days) if _own_name(window) == RAMADAN else days


def _offset(days: int) -> str:
    if days < 0:
        return trc("days before a holiday", "−{n}", n=-days)
    return trc("days after a holiday", "{n}", n=days) if days else trc("a holiday's own day", "0")
