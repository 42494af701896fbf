"""Dates as people write them: 2024-03-25, 25.03.2024, 3/25/24 2:30 PM, 25 Mar 2024, 2024年3月25日, 2024Q1."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.cells import Distinct, as_numpy

ORDERS = ("day_first", "month_first", "year_first")
INSTANT = "datetime64[us]"
NAT = np.datetime64("NaT", "us")
MONTHS = """
    january february march april may june july august september october november december
    januar februar märz april mai juni juli august september oktober november dezember
    janvier février mars avril mai juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
"""
MONTH_NUMBERS = {
    name[:length]: position % 12 + 1
    for position, name in enumerate(MONTHS.split())
    for length in (3, 4, None)
    if name[:length] != "jui"
}
QUARTERS = {"一": "1", "二": "2", "三": "3", "四": "4"}
CENTURY_PIVOT = 50
"""Two-digit years below this are of the 2000s. A judgement: it suits recent records, not old birthdays."""
LONGEST_DAY = 40
"""In characters. A judgement: it leaves room for a weekday and a month's name, and passes over prose at once."""
HOUR = 3600
YEAR = r"(?P<year>1[5-9]\d\d|2[01]\d\d)"
SHORT = r"(?P<year>\d{4}|\d\d)"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
MONTH = r"(?P<month>\d\d?)"
NAME = r"(?P<name>[^\W\d]{3,10})"
FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<year>\d{{4}})(?P<mark>[-/. ]) ?{MONTH}(?P=mark) ?{DAY}\.?",
        rf"{SHORT} ?年 ?{MONTH} ?月(?:份| ?{DAY} ?[日号]?)?",
        rf"{DAY}[-/. ]*{NAME}[-/., ]*{SHORT}",
        rf"{NAME}[-/. ]+{DAY}[-/., ]+{SHORT}",
        rf"{NAME}[-/., ]*{YEAR}",
        rf"{NAME}(?:-| ')(?P<year>\d\d)",
        rf"{YEAR}[-/ ]{NAME}(?:[-/ ]{DAY})?",
        rf"{YEAR}(?:[-/]|[- ]?m){MONTH}",
        rf"{MONTH}/{YEAR}",
        rf"{YEAR}[-/ 年]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{YEAR}",
        rf"{YEAR}年第?(?P<quarter>[1-4一二三四])季度?",
        rf"{YEAR}[- ]?w(?P<week>\d\d)",
        rf"{YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    )
]
BARE_FORMS = [re.compile(form) for form in (rf"{YEAR}(?:年|\.0)?", rf"{YEAR}(?P<month>\d\d)")]
"""Dates only in a column that is known to hold dates."""
EITHER_WAY = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)")
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |[ (]*(星期|周)[一二三四五六日天]\)?$")
PARTS = (
    r"^(?P<day>.*?)(?:(?:[t ,]+|[日号])(?P<clock>(?:[上下]午 ?)?\d\d?[:时点]\d\d?(?:[:分]\d\d?)?)[分秒]?"
    r"(?P<fraction>[.,]\d+)? ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)?)?$"
)


@dataclass(frozen=True, eq=False)
class Dates:
    """Each distinct value under each order of day, month and year, NaT where it does not fit the order."""

    readings: dict[str, np.ndarray]
    offsets: np.ndarray
    """Minutes east of UTC, NaN where none was given. The readings are the time on that clock."""
    counted: np.ndarray
    """Which values were numbers that count days or seconds from an epoch."""
    dotted: bool = False


def parse_dates(column: Distinct, *, bare: bool = False) -> Dates:
    """With `bare`, also read 2024, 202403, a spreadsheet's day numbers and Unix times."""
    text = column.text
    size = len(column.values)
    with suppress(pa.ArrowInvalid):  # Arrow reads ISO dates in bulk, but all or none
        instants = as_numpy(pc.if_else(column.missing, None, text).cast(pa.timestamp("us")))
        return Dates(dict.fromkeys(ORDERS, instants), np.full(size, np.nan), np.zeros(size, bool))
    parts = pc.extract_regex(pc.utf8_lower(text), f"(?s){PARTS}")
    day, clock, half, zone = (parts.field(name).dictionary_encode() for name in ("day", "clock", "half", "zone"))
    days = np.array([_read_day(value, bare) for value in day.dictionary.to_pylist()], INSTANT).reshape(-1, 3)
    seconds = _look_up(clock, [_read_clock(value) for value in clock.dictionary.to_pylist()])
    afternoon = _look_up(half, [value.startswith("p") if value else np.nan for value in half.dictionary.to_pylist()])
    is_24_hour = np.isnan(afternoon) | (seconds >= 13 * HOUR)
    seconds = np.where(is_24_hour, seconds, seconds % (12 * HOUR) + 12 * HOUR * afternoon)
    fraction = pc.utf8_rpad(pc.utf8_slice_codeunits(parts.field("fraction"), 1, 7), 6, "0").cast(pa.int64())
    times = (seconds * 1e6 + fraction.to_numpy()).astype("timedelta64[us]")
    readings = {order: days[day.indices.to_numpy(), position] + times for position, order in enumerate(ORDERS)}
    counted = _read_counts(text) if bare else np.full(size, NAT)
    return Dates(
        {order: np.where(np.isnat(instants), counted, instants) for order, instants in readings.items()},
        _look_up(zone, [_read_zone(value) for value in zone.dictionary.to_pylist()]),
        dotted=bool(pc.any(pc.match_substring_regex(day.dictionary, r"^\d\d?\. ?\d\d?\. ?\d+$")).as_py()),
        counted=~np.isnat(counted),
    )


def _look_up(encoded: pa.DictionaryArray, meanings: list[float]) -> np.ndarray:
    return np.array(meanings, float)[encoded.indices.to_numpy()]


@lru_cache(maxsize=50_000)
def _read_day(text: str, bare: bool) -> tuple[date | None, ...]:
    """The day under each of the three orders."""
    if len(text) > LONGEST_DAY:
        return (None,) * 3
    text = WEEKDAY.sub("", text).replace(" de ", " ").removeprefix("'")
    if found := EITHER_WAY.fullmatch(text):
        first, _, second, third = found.groups()
        year_first = _day(first, second, third) if len(third) <= 2 else None
        return _day(third, second, first), _day(third, first, second), year_first
    for form in FORMS + BARE_FORMS if bare else FORMS:
        if found := form.fullmatch(text):
            return (_named_day(found.groupdict()),) * 3
    return (None,) * 3


def _named_day(parts: dict[str, str]) -> date | None:
    """A month, a quarter, a week or a year is read as its first day."""
    if week := parts.get("week"):
        with suppress(ValueError):
            return date.fromisocalendar(int(parts["year"]), int(week), 1)
        return None
    month: str | int = parts.get("month") or 1
    if quarter := parts.get("quarter"):
        month = 3 * int(QUARTERS.get(quarter, quarter)) - 2
    if name := parts.get("name"):
        month = MONTH_NUMBERS.get(name, 0)
    return _day(parts["year"], month, parts.get("day") or 1)


def _day(year: str, month: str | int, day: str | int) -> date | None:
    century = 0
    if len(year) != 4:
        century = 2000 if int(year) < CENTURY_PIVOT else 1900
    with suppress(ValueError):
        return date(century + int(year), int(month), int(day)) if len(year) > 1 else None
    return None


def _read_clock(text: str) -> float:
    parts = [int(digits) for digits in re.findall(r"\d+", text)]
    hours, minutes, seconds = [*parts, 0, 0, 0][:3]
    if text.startswith("上"):
        hours %= 12
    elif text.startswith("下"):
        hours = hours % 12 + 12
    total = HOUR * hours + 60 * minutes + seconds
    return total if total <= 24 * HOUR and minutes < 60 and seconds <= 60 else np.nan


def _read_zone(text: str) -> float:
    if found := re.search(r"([+-])(\d\d?):?(\d\d)?$", re.sub(r"(?<=[+-])(\d)(\d\d)$", r"\1:\2", text)):
        minutes = 60 * int(found[2]) + int(found[3] or 0)
        return -minutes if found[1] == "-" else minutes
    return 0 if text else np.nan


def _read_counts(text: pa.Array) -> np.ndarray:
    """Five digits count a spreadsheet's days; 9 or 10 count Unix seconds, and 12 or 13 milliseconds."""
    instants = np.full(len(text), NAT)
    for digits, epoch, milliseconds in (("5", "1899-12-30", 864e5), ("9,10", "1970", 1e3), ("12,13", "1970", 1)):
        where = as_numpy(pc.match_substring_regex(text, rf"^\d{{{digits}}}(\.\d+)?$"))
        elapsed = np.round(text.filter(where).cast(pa.float64()).to_numpy() * milliseconds).astype("timedelta64[ms]")
        instants[where] = np.datetime64(epoch, "us") + elapsed
    return np.where(instants < np.datetime64("2150"), instants, NAT)
