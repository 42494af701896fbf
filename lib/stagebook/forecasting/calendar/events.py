"""The days that may move a series: fixed dates, days of the month, moving feasts and a country's holidays."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from stagebook.language import NC_

Kind = Literal["date", "month", "holiday", "weeks", "break", "class"]
DAY = "datetime64[D]"
LEAP_YEAR = np.datetime64("2000-01-01")
"""Dates are numbered as in a leap year, so that 11 November has one number and 29 February its own."""

# The z scores that a window of days must reach. Where many are searched, chance should pass about 1% of series.
SEARCHED = 4.6
FAMILIAR = 3.8
NEAR_HOLIDAY = 3.4
"""For a window that comes within two days of a named holiday. One further off is searched for like any other."""
NAMED = 2.6
"""For the days off of a country that was named, which are expected to matter."""
WHOLE_WEEKS = 0.3
"""Added for a run of whole weeks, so that a run of days wins where both fit."""
FAMILIAR_DATES = ("01-01", "02-14", "03-08", "05-01", "06-18", "10-01", "10-31", "11-11", "12-12", "12-24", "12-25")
"""A few years of weeks fit several neighbouring dates equally well. These are the likelier."""
LONGEST_WINDOW = 31

FEASTS = {
    "Spring Festival": range(-21, 21),
    "Easter": range(-14, 8),
    "Eid al-Fitr": range(-30, 8),
    "Eid al-Adha": range(-7, 8),
    "Thanksgiving": range(-7, 8),
}
"""The days around each that it may move. They take in the weeks of travel, Ramadan and Black Friday."""
AROUND_HOLIDAY = range(-3, 8)
AROUND_MOVING = range(-14, 8)
"""For one that moves by over a week, as Mid-Autumn and Diwali do. The yearly pattern cannot hold its run-up."""
SAME_HOLIDAY = 3
"""A country's holiday that keeps within this many days of a feast, as Good Friday does, is part of it."""
LOCAL_NAMES = {"Spring Festival": "Korean New Year"}
LATEST_MOON = 2
"""A country may see the new moon this many days later, and then keeps a lunar feast later."""
DAYS_OFF = NC_("holiday", "days off")
EVES = NC_("holiday", "the working day before days off")
RETURNS = NC_("holiday", "the working day after days off")
LIKE_WEEKEND = "days off, like a weekend"
MAKE_UP = NC_("holiday", "make-up working days")


class Event(NamedTuple):
    """Something that recurs. Each of its `days` has a place among the `offsets`, and belongs to one occurrence."""

    name: str
    kind: Kind
    days: np.ndarray
    places: np.ndarray
    occurrences: np.ndarray
    offsets: range = range(1)
    threshold: float = NAMED
    """The z score that a window of it must reach."""
    fewest: int = 1
    """The occurrences that it takes to learn from."""

    @property
    def anchors(self) -> np.ndarray:
        """Day 0 of each occurrence."""
        return self.days[self.places == self.offsets.index(0)]

    def windows(self, days_per_span: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each run of places that is tried: its start, its end and its threshold. Months tell only weeks apart."""
        return _windows(self.kind, self.offsets, self.threshold, self.fewest, days_per_span)


@lru_cache(256)
def _windows(
    kind: Kind, offsets: range, threshold: float, fewest: int, days_per_span: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = len(offsets)
    if kind == "weeks":  # a single week is the same as a single day
        starts, ends = np.triu_indices(size + 1, 2)
        own = offsets.index(0)
        return starts, ends, np.where((starts <= own) & (own < ends), threshold, SEARCHED) + WHOLE_WEEKS
    stride = 7 if days_per_span > 28 else 1
    edges = np.flatnonzero(np.r_[offsets, offsets.stop] % stride == 0) if size > 1 else np.arange(2)
    starts, ends = (edges[side] for side in np.triu_indices(len(edges), 1))
    fits = ends - starts <= (7 if kind == "month" else LONGEST_WINDOW)
    if stride > 1:  # they cannot place a week that stands apart from the holiday
        fits &= (starts <= -offsets.start) & (ends >= -offsets.start)
    starts, ends = starts[fits], ends[fits]
    is_day = ends - starts == 1
    thresholds = np.where(is_day, threshold - 0.1, threshold)
    if kind == "date":
        familiar = date_numbers(np.array([f"2000-{date}" for date in FAMILIAR_DATES], DAY))
        if days_per_span == 7:  # a week that was taken to end on its date may start on it
            thresholds[is_day & np.isin(starts, familiar - 6)] = FAMILIAR + 0.1
        thresholds[is_day & np.isin(starts, familiar)] = FAMILIAR
    elif fewest == 1:
        thresholds[is_day & (starts == -offsets.start)] = NAMED
        thresholds[(starts + offsets.start > 2) | (ends + offsets.start < -1)] = SEARCHED
    return starts, ends, thresholds


def by_weeks(holiday: Event) -> Event:
    """Its own week and those around it, each as a whole, as where promotions or deliveries go by the week."""
    offsets = holiday.offsets[-holiday.offsets.start % 7 :: 7]
    weeks = _around(holiday.name, holiday.anchors, offsets, holiday.threshold, holiday.fewest)
    return weeks._replace(kind="weeks")


def date_numbers(days: np.ndarray) -> np.ndarray:
    """From 0 for 1 January to 365 for 31 December."""
    months = days.astype("datetime64[M]")
    in_leap_year = LEAP_YEAR.astype("datetime64[M]") + months.astype(int) % 12
    return (in_leap_year.astype(DAY) - LEAP_YEAR + (days - months.astype(DAY))).astype(int)


def weekdays(days: np.ndarray) -> np.ndarray:
    """Monday is 0."""
    return (days.astype(int) + 3) % 7


@lru_cache(64)
def dated_events(years: range) -> list[Event]:
    """The dates of the year, and the days of the month, counted from either end."""
    days = _days_of(years)
    dates = Event("", "date", days, date_numbers(days), years_of(days) - years.start, range(366), SEARCHED, 2)
    firsts = np.unique(days.astype("datetime64[M]")).astype(DAY)
    month = _around("", firsts, range(-3, 28), SEARCHED, 4)
    return [dates, month._replace(kind="month", occurrences=month.occurrences % 12)]


@lru_cache(64)
def holiday_events(countries: tuple[str, ...] | None, years: range) -> list[Event]:
    """With None, the moving feasts."""
    feasts = {name: _feast_days(name, years) for name in FEASTS}
    tried = {name: _around(name, days, FEASTS[name], SEARCHED, 2) for name, days in feasts.items() if len(days)}
    if countries is None:
        return list(tried.values())
    events: dict[tuple[str, Kind], Event] = {}
    for country in countries:
        for event in _country_events(country, years, feasts):
            known = events.get((event.name, event.kind))
            if known and not np.array_equal(known.days, event.days):
                event = event._replace(name=f"{event.name} ({country})")
            events[event.name, event.kind] = event
    if "Easter" in tried and any("Christmas" in name for name, _ in events):  # a Sunday is often no public holiday
        events.setdefault(("Easter", "holiday"), tried["Easter"])
    return list(events.values())


class WorkingYear(NamedTuple):
    """A country's calendar. `holidays` has each one's own days, and `off` also those that are given in their place."""

    holidays: dict[str, np.ndarray]
    off: np.ndarray
    make_up: np.ndarray
    weekend: tuple[int, ...]


@lru_cache(64)
def working_year(country: str, years: range) -> WorkingYear:
    import holidays

    code, _, part = country.partition("-")
    # Without a language, names follow the machine's locale.
    with warnings.catch_warnings(action="ignore"):  # a year outside a country's tables lacks those holidays
        given = holidays.country_holidays(code, part or None, years, language="en_US")
        own = holidays.country_holidays(code, part or None, years, language="en_US", observed=False)
    named = defaultdict(list)
    for day in sorted(own):
        for name in own.get_list(day):
            if "substituted" not in name:
                named[name.replace(" (estimated)", "")].append(day)
    return WorkingYear(
        {name: np.array(days, DAY) for name, days in named.items()},
        np.array(sorted(given), DAY),
        np.array(sorted(day for day in given.weekend_workdays if day.year in years), DAY),
        tuple(sorted(given.weekend)),
    )


def _country_events(country: str, years: range, feasts: dict[str, np.ndarray]) -> list[Event]:
    calendar, days = working_year(country, years), _days_of(years)
    is_listed = np.isin(days, calendar.off)
    is_free = is_listed | (np.isin(weekdays(days), calendar.weekend) & ~np.isin(days, calendar.make_up))
    runs = np.cumsum(~is_free) * is_free
    # Where working days are moved to make one long break, its weekend is part of the holiday.
    is_off = np.isin(runs, runs[is_listed]) & is_free if len(calendar.make_up) else is_listed

    feasts = {
        name: _as_kept(feast_days, calendar.holidays.get(LOCAL_NAMES.get(name, name), days[:0]))
        for name, feast_days in feasts.items()
    }
    events: dict[tuple[str, Kind], Event] = {}
    for name, own in calendar.holidays.items():
        anchors = _firsts(own)
        around = AROUND_MOVING if np.ptp(date_numbers(anchors)) > 7 else AROUND_HOLIDAY
        for feast, feast_days in feasts.items():
            if len(feast_days) and _keeps_near(anchors, feast_days):
                name, anchors, around = feast, feast_days, FEASTS[feast]
        if years_of(anchors[-1]) < years[-2]:  # it is no longer kept
            continue
        events[name, "holiday"] = _around(name, anchors, around, NEAR_HOLIDAY, 1)
        its_break = days[is_off & np.isin(runs, runs[np.isin(days, anchors)])]
        if len(its_break) > len(anchors):
            nearest = abs(its_break[:, None] - anchors).argmin(axis=1)
            events[name, "break"] = Event(name, "break", its_break, 0 * nearest, nearest)
    classes = {
        DAYS_OFF: days[is_off],
        LIKE_WEEKEND: days[is_off],
        MAKE_UP: calendar.make_up,
        EVES: days[~is_free & np.roll(is_off, -1)],
        RETURNS: days[~is_free & np.roll(is_off, 1)],
    }
    for name, some in classes.items():
        months = some.astype("datetime64[M]").astype(int) % 12  # one holiday differs from another more than years do
        events[name, "class"] = Event(name, "class", some, 0 * months, months)
    return [event for event in events.values() if len(event.days)]


def _as_kept(feast_days: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The feast's days, but a country's `own` first day where that is a little later."""
    lags = (_firsts(own) - feast_days[:, None]).astype(int)
    return feast_days + np.where(lags <= LATEST_MOON, lags, 0).max(axis=1, initial=0)


def _keeps_near(anchors: np.ndarray, feast_days: np.ndarray) -> bool:
    distances = abs(anchors[:, None] - feast_days).min(axis=1).astype(int)
    return len(anchors) > 1 and bool((distances <= SAME_HOLIDAY).all())


def _around(name: str, anchors: np.ndarray, offsets: range, threshold: float, fewest: int) -> Event:
    occurrences, places = np.indices((len(anchors), len(offsets))).reshape(2, -1)
    days = anchors[occurrences] + np.array(offsets)[places]
    return Event(name, "holiday", days, places, occurrences, offsets, threshold, fewest)


def _feast_days(name: str, years: range) -> np.ndarray:
    return np.array([day for year in years for day in _feasts_of(year)[name]], DAY)


@cache
def _feasts_of(year: int) -> dict[str, Sequence[np.datetime64]]:
    """A feast is absent from the years for which `holidays` has no dates."""
    import holidays

    def first_days(country: str, name: str) -> list[np.datetime64]:
        listed = holidays.country_holidays(country, years=year, language="en_US", observed=False)
        days = listed.get_named(name, "exact") + listed.get_named(f"{name} (estimated)", "exact")
        return list(_firsts(np.array(sorted(days), DAY)))

    if not 1583 <= year <= 4099:  # where the rule for Easter holds
        return dict.fromkeys(FEASTS, ())
    return {
        "Spring Festival": first_days("CN", "Chinese New Year (Spring Festival)"),
        "Easter": [np.datetime64(pd.Timestamp(year, 1, 1) + pd.offsets.Easter(), "D")],
        # Kuwait lists the feasts' own days. Other countries' days off may start earlier, under the same name.
        "Eid al-Fitr": first_days("KW", "Eid al-Fitr"),
        "Eid al-Adha": first_days("KW", "Eid al-Adha"),
        "Thanksgiving": [np.busday_offset(f"{year}-11", 3, roll="forward", weekmask="Thu")],
    }


def _firsts(days: np.ndarray) -> np.ndarray:
    """Of a holiday that lasts several days, the first."""
    return days[np.diff(days.astype(float), prepend=-np.inf) > 7]


def _days_of(years: range) -> np.ndarray:
    return np.arange(np.datetime64(years.start - 1970, "Y"), np.datetime64(years.stop - 1970, "Y"), dtype=DAY)


def years_of(days: np.ndarray) -> np.ndarray:
    return days.astype("datetime64[Y]").astype(int) + 1970
