"""A time that is spread over several columns, such as a year and a month: joined into moments, and split again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stagebook.display.words import names
from stagebook.errors import InputError
from stagebook.forecasting.settings import DAY, HOUR, MINUTE, WEEK
from stagebook.language import NC_, tr, trc
from stagebook.table import Table
from stagebook.table.cells import TEXT, Distinct
from stagebook.table.dates import MONTH_NUMBERS, MONTHS, in_digits, parse_dates
from stagebook.table.kinds import name_words

RANGES = {
    "year": (1000, 2199),
    "quarter": (1, 4),
    "month": (1, 12),
    "day": (1, 31),
    "week": (0, 53),
    "hour": (0, 24),
    "minute": (0, 59),
    NC_("period", "clock"): (0, DAY),
}
"""What a part may count, besides dates. A `clock` is a time of day, in seconds."""
SECONDS = {"hour": HOUR, "minute": MINUTE, "clock": 1}
MARKS = {
    "quarter": r"quart|qtr|\bq\b|季",
    "month": r"month|monat|\b(mon?|mth|m|mes|mois)\b|月",
    "week": r"week|woche|\b(wk|k?w)\b|周",
    "hour": r"hour|stunde|\b(hr|h)\b|[时点]",
    "minute": r"minute|\bmin\b|分",
    "day": r"day|\b(tag|d)\b|[日号]",
}
"""By which a column's name or values say what they count."""
DAYS = [["year", "quarter"], ["year", "month"], ["year", "week"], ["year", "month", "day"], ["date"]]
TIMES_OF_DAY = [["hour"], ["hour", "minute"], ["clock"]]
FORMS = [set(day) for day in DAYS] + [{*day, *time} for day in DAYS[-2:] for time in TIMES_OF_DAY]
CLOCK = re.compile(r"(\d\d?):\d\d(:\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m", re.IGNORECASE)
CHINESE_MONTHS = [f"{number}月" for number in [*"一二三四五六七八九十", "十一", "十二"]]
LEAST_VALID = 0.9
"""The share of a part's values that must be in its range. The rest leave their rows without a time."""


@dataclass(frozen=True)
class TimePart:
    """One of the columns that give the time together. Saved models hold this class."""

    name: str
    unit: str
    """`date`, or one of `RANGES`."""
    labels: dict[int, str] = field(default_factory=dict)
    """How the table writes each count, unless it holds numbers."""
    suffix: str = ""
    """What reading took off its numbers, such as 年."""
    first: int = 0
    """Where a day ends with hour 24, the count that begins it."""

    def counts(self, values: pd.Series) -> pd.Series:
        counts = _counts(values)
        return counts.where(counts.between(*RANGES[self.unit]) & (counts % 1 == 0))

    def spelled(self, counts: pd.Series) -> pd.Series:
        """As the table's column is read."""
        if not self.labels:
            return counts
        return counts.map({one: self.labels.get(one) or self._new_label(one) for one in counts.unique()}).astype("str")

    def _new_label(self, count: int) -> str:
        """After the pattern of the lowest, which shows any padding."""
        label = self.labels[min(self.labels)]
        if self.unit == "clock":
            clock = f"{count // HOUR:02}:{count % HOUR // MINUTE:02}"
            return f"{clock}:{count % MINUTE:02}" if count % MINUTE or label.count(":") == 2 else clock
        if digits := re.search(r"\d+", label):
            width = len(digits[0]) if digits[0].startswith("0") else 1
            return f"{label[: digits.start()]}{count:0{width}}{label[digits.end() :]}"
        if self.unit != "month":
            return str(count)
        languages = [line.split() for line in MONTHS.strip().splitlines()]
        for months in [*languages, *([month[:3] for month in one] for one in languages), CHINESE_MONTHS]:
            if all(months[number - 1] == text.lower() for number, text in self.labels.items()):
                month = months[count - 1]
                return month.upper() if label.isupper() else month if label.islower() else month.title()
        return str(count)


def find_parts(table: Table, columns: Sequence[str]) -> tuple[TimePart, ...]:
    """What each column counts, by its name or its values. Where both leave it open, larger units come first."""
    if fiscal := [name for name in columns if table.reading.columns[name].period == "fiscal"]:
        raise InputError(
            tr(
                'columns.time names "{name}", which holds fiscal years, so its months may lie in either of two '
                "calendar years. Give the table a column of months such as 2024-03, and name that.",
                name=fiscal[0],
            )
        )
    values = {name: table.frame[name].dropna() for name in columns}
    units = {name: evident_unit(name, values[name], table.reading.columns[name].unit) for name in columns}
    counts = {name: _counts(values[name]) for name in columns if units[name] != "date"}
    for name in sorted((name for name in columns if not units[name]), key=lambda name: counts[name].max() > 12):
        taken = set(units.values())
        if taken & {"date", "day"} and (taken & {"date", "month"}):
            free = ["hour", "minute"]
        else:
            free = ["quarter", "month", "week"] if len(columns) == 2 else ["month", "day"]
        units[name] = next((unit for unit in free if unit not in taken and _fits(counts[name], unit)), "")
    if set(units.values()) not in FORMS or len(set(units.values())) < len(columns):
        raise InputError(
            tr(
                "columns.time names {columns}, which do not make up a time. It takes a year of four digits with a "
                "quarter, a month, a week, or a month and a day; or a date with an hour or a time of day.",
                columns=names(columns),
            )
        )
    parts = []
    for name, unit in units.items():
        part = TimePart(name, unit)
        if unit != "date":
            if not _fits(counts[name], unit):
                raise InputError(
                    tr(
                        'columns.time takes "{name}" for the {unit}, but over a tenth of its values are not one, from '
                        "{low} to {high}. Correct them, or name another column.",
                        name=name,
                        unit=trc("period", unit),
                        low=RANGES[unit][0],
                        high=RANGES[unit][1],
                    )
                )
            part = _with_spelling(part, values[name], table.reading.columns[name].unit or "")
        parts.append(part)
    return tuple(parts)


def evident_unit(name: str, values: pd.Series, suffix: str | None = None) -> str:
    """What a column counts, if its values or its name say so, and otherwise nothing. It has no missing value."""
    if values.dtype.kind == "M":
        return "date"
    if values.empty:
        return ""
    if _fits(_counts(values), "year") and not CLOCK.match(str(values.iloc[0])):
        return "year"
    label = str(values.mode().iloc[0]).lower()
    if CLOCK.match(label):
        return "clock"
    if label.rstrip(".") in MONTH_NUMBERS:
        return "month"
    hints = [suffix or re.sub(r"\d", " ", label), re.sub(r" of .*", "", name_words(name))]
    return next((unit for hint in hints for unit, mark in MARKS.items() if re.search(mark, hint)), "")


def join_parts(rows: pd.DataFrame, parts: Sequence[TimePart]) -> pd.Series:
    """The moment at which each row's period begins, or NaT. Weeks are ISO 8601's, from Monday."""
    count = {part.unit: part.counts(rows[part.name]) - part.first for part in parts if part.unit != "date"}
    if "year" in count:
        month = 3 * count["quarter"] - 2 if "quarter" in count else count.get("month", 1)
        day = 4 if "week" in count else count.get("day", 1)  # 4 January is always in the first week
        days = pd.to_datetime(pd.DataFrame({"year": count["year"], "month": month, "day": day}), errors="coerce")
    else:
        days = next(rows[part.name] for part in parts if part.unit == "date").dt.normalize()
    seconds = sum((count[unit] * size for unit, size in SECONDS.items() if unit in count), pd.Series(0, rows.index))
    if "week" in count:
        seconds = (count["week"] - 1) * WEEK - days.dt.day_of_week * DAY
    return (days + pd.to_timedelta(seconds, "s")).astype("datetime64[us]")


def split_times(times: pd.Series, parts: Sequence[TimePart]) -> dict[str, pd.Series]:
    """The reverse of `join_parts`."""
    moments, date = times.dt, times.dt.normalize()
    columns = {}
    for part in parts:
        if part.unit == "date":
            columns[part.name] = date
            continue
        if part.unit == "clock":
            counts = (times - date).dt.total_seconds()
        elif any(other.unit == "week" for other in parts):
            counts = moments.isocalendar()[part.unit]
        else:
            counts = getattr(moments, part.unit)
        columns[part.name] = part.spelled(counts.astype(int) + part.first)
    return columns


def _with_spelling(part: TimePart, values: pd.Series, suffix: str) -> TimePart:
    commonest = pd.Series(values.value_counts().sort_index().sort_values(kind="stable").index)
    counts = part.counts(commonest).dropna().astype(int)
    ends_at_24 = part.unit in SECONDS and counts.max() * SECONDS[part.unit] == DAY
    labels = {} if values.dtype.kind == "f" else dict(zip(counts.tolist(), commonest[counts.index], strict=True))
    return replace(part, labels=labels, suffix=suffix, first=int(counts.min()) if ends_at_24 else 0)


def _fits(counts: pd.Series, unit: str) -> bool:
    return bool(counts.between(*RANGES[unit]).mean() >= LEAST_VALID)


def _counts(values: pd.Series) -> pd.Series:
    """Labels such as 03, Q3, March and 三月 as numbers, and times of day as seconds."""
    if values.dtype.kind in "fiu":
        return values.astype(float)
    labels = values.dropna().unique()
    counts = {label: _count(label.lower()) for label in labels}
    if clocks := {label: found[0] for label in labels if (found := CLOCK.match(label))}:
        text = pa.array([f"1970-01-01 {clock}" for clock in clocks.values()], TEXT)
        moments = parse_dates(Distinct(text, np.arange(len(text)))).written(None)
        counts |= zip(clocks, (moments - np.datetime64("1970")) / np.timedelta64(1, "s"), strict=True)
    return values.map(counts).astype(float)


def _count(label: str) -> float:
    if label.rstrip(".") in MONTH_NUMBERS:
        return MONTH_NUMBERS[label.rstrip(".")]
    found = re.fullmatch(r"\D*(\d{1,4})(?:\.0)?\D*", in_digits(label))
    return int(found[1]) if found else np.nan
