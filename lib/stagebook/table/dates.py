"""Dates as people write them: 2024-03-25, 25.03.2024, 3/25/24 2:30 PM, 25 Mar 2024, 2024年3月25日, 2024Q1."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.cells import PROBE_VALUES, Distinct, as_numpy
from stagebook.table.centuries import USUAL_LAST_YEAR, within

ORDERS = ("day_first", "month_first", "year_first")
INSTANT = "datetime64[us]"
NAT = np.datetime64("NaT", "us")
MONTHS = """
    january february march april may june july august september october november december
    januar februar märz april mai juni juli august september oktober november dezember
    janvier février mars avril mai juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
"""
FULL_MONTHS = """
    gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
    janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
    januari februari maart april mei juni juli augustus september oktober november december
"""
"""Read only in full, as their short forms are words such as `set` and `gen`."""
MONTH_NUMBERS = {
    name[:length]: position % 12 + 1
    for position, name in enumerate(MONTHS.split())
    for length in (3, 4, None)
    if name[:length] != "jui"
} | {name: position % 12 + 1 for position, name in enumerate(FULL_MONTHS.split())}
QUARTERS = {"一": "1", "二": "2", "三": "3", "四": "4"}
HAN_DIGITS = str.maketrans("〇零○一二三四五六七八九", "000123456789")
REAL_YEARS = (np.datetime64("1000", "us"), np.datetime64("2200", "us"))
"""A judgement: a date outside these, such as 0001-01-01, 2999-12-31 or 9999-12-31, stands for no start or no end."""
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
        rf"(?P<year>\d{{4}})(?P<mark>[-/.:_ ]) ?{MONTH}(?P=mark) ?{DAY}\.?",
        rf"{SHORT} ?年 ?{MONTH} ?月(?:份| ?{DAY} ?[日号]?)?",
        rf"{YEAR}년 ?{MONTH}월(?: ?{DAY}일)?",
        rf"{DAY}[-/. ]*{NAME}[-/., ]*{SHORT}",
        rf"{NAME}[-/. ]+{DAY}[-/., ]+{SHORT}",
        rf"{NAME}[-/., ]*{YEAR}",
        rf"{NAME}(?:-| ')(?P<year>\d\d)",
        rf"{YEAR}[-/., ]*{NAME}\.?(?:[-/, ]*{DAY})?",
        rf"{YEAR}(?:[-/]|[- ]?m){MONTH}",
        rf"{MONTH}/{YEAR}",
        rf"(?P<month>\d\d)-{YEAR}",
        rf"{YEAR}[-/.:, 年]*q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/, ]*{YEAR}",
        rf"(?P<quarter>[1-4])q[-/ ]?{YEAR}",
        r"q(?P<quarter>[1-4]) ?'(?P<year>\d\d)",
        rf"{YEAR}[- ]?h(?P<half>[12])",
        rf"h(?P<half>[12])[- ]{YEAR}",
        rf"{YEAR}年(?P<half>[上下])半年",
        rf"{YEAR}年第?(?P<week>\d\d?)周",
        rf"{YEAR}年第?(?P<quarter>[1-4一二三四])季度?",
        rf"{YEAR}[- ]?w(?P<week>\d\d)(?:-(?P<weekday>[1-7]))?",
        rf"{YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>[29]999)(?P<month>12)(?P<day>31)",
    )
]
BARE_FORMS = [re.compile(form) for form in (rf"{YEAR}(?:年|\.0)?", rf"{YEAR}(?P<month>\d\d)")]
"""Dates only in a column that is known to hold dates."""
EITHER_WAY = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)")
DOTTED = r"^\d\d?\. ?\d\d?\. ?\d+"
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |[ (]*(星期|周)[一二三四五六日天]\)?$")
FILLER = re.compile(r" (de|of) ")
PARTS = (
    r"^(?P<day>.*?)(?:(?:,? (?:at|um|-) |[t ,]+|[日号])"
    r"(?P<clock>(?:(?:[上中下]午|[早晚]上|凌晨) ?)?\d\d?[:时点]\d\d?(?:[:分]\d\d?)?)[分秒]?"
    r"(?P<fraction>[.,]\d+)? ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)?)?$"
)
CLOCK = r"\d\d?:\d\d(?::\d\d)?"
ZONE_NAME = r"[ \[](?P<name>[a-z]+/[a-z_/-]+)\]?$"
ZONE_LETTERS = r"(?:a[cekw]|nz|[aecmphn])[sd]t|[cew]es?t|[bijk]st|[ecmp]t|hkt|sgt|msk"
REWRITES = {
    r"^((?:19|20)\d{6})(\d\d)(\d\d)$": r"\1 \2:\3",
    r"^((?:19|20)\d{6})[t_ -]?(\d\d)(\d\d)(\d\d)(\D|$)": r"\1 \2:\3:\4\5",
    rf"^(\w+ \w+ +\d\d?) ({CLOCK}(?: \S+)?) (\d{{4}})$": r"\1 \3 \2",  # Mon Mar 25 14:30:00 CET 2024
    rf"(:\d\d.*?)(?: ?\[[\w/+-]+\]| [a-z]+/[a-z_/-]+| \(\D+(?:time|时间)\)| (?:{ZONE_LETTERS}))$": r"\1",
    rf"^({CLOCK}(?: ?[ap]m)?),? (.{{6,}})$": r"\2 \1",
    r"^(\d{4}-\d\d-\d\d)[-_ ](\d\d)[.-](\d\d)[.-](\d\d)": r"\1 \2:\3:\4",
    r"([-/.]\d\d+) (\d\d?)\.(\d\d)\.(\d\d)(\D|$)": r"\1 \2:\3:\4\5",  # 25-MAR-24 02.30.00 PM
    r"([a-z]{3}/?\d{4}):(\d\d:)": r"\1 \2",  # 25/Mar/2024:14:30:00
    r"([ t日午上晨]\d\d?)(?:[时点]$|( ?[ap]m)$)": r"\1:00\2",
}
"""Other ways to write a time, each with the form that PARTS reads."""


@dataclass(frozen=True, eq=False)
class Dates:
    """Each distinct value under each order of day, month and year, NaT where it does not fit the order."""

    readings: dict[str, np.ndarray]
    offsets: np.ndarray
    """Minutes east of UTC, NaN where none was given. The readings are the time on that clock."""
    counted: np.ndarray
    """Which values were numbers that count days or seconds from an epoch."""
    short: np.ndarray
    """Which values had a two-digit year. The readings put it in the usual hundred years."""
    dotted: bool = False
    zone_names: tuple[str, ...] = ()
    """The zones that values name, as in 14:30+01:00[Europe/Berlin], in lower case."""
    zoneless: bool = False
    """Whether the offset was -00:00, by which RFC 3339 marks a time in UTC whose own zone is unknown."""

    def written(self, order: str | None, last_year: int | None = None) -> np.ndarray:
        """Each value on its own clock, with two-digit years among the hundred that end with `last_year`."""
        values = self.readings[order or "day_first"].copy()
        if order != "year_first":
            for other in ("day_first", "month_first"):
                values = np.where(np.isnat(values), self.readings[other], values)
        if last_year is not None:
            moved = self.short & ~np.isnat(values)
            months, years = values[moved].astype("datetime64[M]"), years_of(values[moved])
            values[moved] += (
                months + (12 * (within(years, last_year) - years)).astype("timedelta64[M]") - months.astype(INSTANT)
            )
        return values


def years_of(moments: np.ndarray) -> np.ndarray:
    return moments.astype("datetime64[Y]").astype(int) + 1970


def are_open_ends(moments: np.ndarray) -> np.ndarray:
    """Which dates stand for no start or no end."""
    return (moments < REAL_YEARS[0]) | (moments >= REAL_YEARS[1])


def parse_dates(column: Distinct, *, bare: bool = False) -> Dates:
    """With `bare`, also read 2024, 202403, a spreadsheet's day numbers and Unix times."""
    text = column.text
    size = len(column.values)
    if (iso := _read_iso(pc.if_else(column.missing, None, text))) is not None:
        return iso
    lower = pc.utf8_lower(text)
    parts = pc.extract_regex(_rewritten(lower), f"(?s){PARTS}")
    day, clock, half, zone = (parts.field(name).dictionary_encode() for name in ("day", "clock", "half", "zone"))
    read = [_read_day(value, bare) for value in day.dictionary.to_pylist()]
    days = np.array([orders for orders, _ in read], INSTANT).reshape(-1, 3)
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
        dotted=_any_match(day.dictionary, f"{DOTTED}$"),
        counted=~np.isnat(counted) & np.isnat(readings["day_first"]),
        short=_look_up(day, [is_short for _, is_short in read]) == 1,
        zone_names=_zone_names(lower),
        zoneless="-00:00" in zone.dictionary.to_pylist(),
    )


def _read_iso(text: pa.Array) -> Dates | None:
    """Arrow reads ISO dates in bulk, but all or none, and either all with an offset or all without."""
    if len(text) > PROBE_VALUES and _read_iso(text[:PROBE_VALUES]) is None:  # failing costs Arrow more than reading
        return None
    none = np.zeros(len(text), bool)
    with suppress(pa.ArrowInvalid):
        instants = as_numpy(text.cast(pa.timestamp("us")))
        return Dates(dict.fromkeys(ORDERS, instants), np.full(len(text), np.nan), none, none)
    with suppress(pa.ArrowInvalid):
        clocks = as_numpy(pc.utf8_slice_codeunits(text, 0, len("2024-03-25 14:30:00")).cast(pa.timestamp("us")))
        pieces = pc.split_pattern(text, "[", max_splits=1)
        moments = pc.list_element(pieces, 0)
        utc = as_numpy(moments.cast(pa.timestamp("us", "UTC")))
        ahead = clocks - utc.astype("datetime64[s]")
        names = pc.list_slice(pieces, 1).flatten().unique().to_pylist()
        return Dates(
            dict.fromkeys(ORDERS, utc + ahead),
            ahead / np.timedelta64(1, "m"),
            none,
            none,
            zone_names=tuple(name.lower().removesuffix("]") for name in names),
            zoneless=bool(pc.any(pc.ends_with(moments, "-00:00")).as_py()),
        )
    return None


def _rewritten(text: pa.Array) -> pa.Array:
    if _any_match(text, "|".join(REWRITES)):
        for pattern, usual in REWRITES.items():
            if _any_match(text, pattern):
                text = pc.replace_substring_regex(text, pattern, usual)
    return text


def _any_match(text: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _zone_names(text: pa.Array) -> tuple[str, ...]:
    named = text.filter(pc.match_substring_regex(text, ZONE_NAME))
    return tuple(pc.extract_regex(named, ZONE_NAME).field("name").unique().to_pylist())


def _look_up(encoded: pa.DictionaryArray, meanings: list[float]) -> np.ndarray:
    return np.array(meanings, float)[encoded.indices.to_numpy()]


@lru_cache(maxsize=50_000)
def _read_day(text: str, bare: bool) -> tuple[tuple[date | None, ...], bool]:
    """The day under each of the three orders, and whether its year has two digits."""
    if len(text) > LONGEST_DAY:
        return (None,) * 3, False
    text = FILLER.sub(" ", WEEKDAY.sub("", text)).strip().removeprefix("'")
    if "月" in text:
        text = in_digits(text)
    if found := EITHER_WAY.fullmatch(text):
        first, _, second, third = found.groups()
        year_first = _day(first, second, third) if len(third) <= 2 else None
        return (_day(third, second, first), _day(third, first, second), year_first), len(third) <= 2
    for form in FORMS + BARE_FORMS if bare else FORMS:
        if (found := form.fullmatch(text)) and (day := _named_day(found.groupdict())):
            return (day,) * 3, len(found["year"]) == 2
    return (None,) * 3, False


def in_digits(text: str) -> str:
    """二〇二四年十月二十五日 as 2024年10月25日."""
    return re.sub(r"(\d?)十(\d?)", lambda ten: (ten[1] or "1") + (ten[2] or "0"), text.translate(HAN_DIGITS))


def _named_day(parts: dict[str, str]) -> date | None:
    """A month, a quarter, a half, a week or a year is read as its first day."""
    if week := parts.get("week"):
        with suppress(ValueError):
            return date.fromisocalendar(int(parts["year"]), int(week), int(parts.get("weekday") or 1))
        return None
    month: str | int = parts.get("month") or 1
    if quarter := parts.get("quarter"):
        month = 3 * int(QUARTERS.get(quarter, quarter)) - 2
    if parts.get("half") in ("2", "下"):
        month = 7
    if name := parts.get("name"):
        month = MONTH_NUMBERS.get(name, 0)
    return _day(parts["year"], month, parts.get("day") or 1)


def _day(year: str, month: str | int, day: str | int) -> date | None:
    century = 0
    if len(year) != 4:
        century = 2000 if 2000 + int(year) <= USUAL_LAST_YEAR else 1900
    with suppress(ValueError):
        return date(century + int(year), int(month), int(day)) if len(year) > 1 else None
    return None


def _read_clock(text: str) -> float:
    parts = [int(digits) for digits in re.findall(r"\d+", text)]
    hours, minutes, seconds = [*parts, 0, 0, 0][:3]
    if text.startswith(("上", "早", "凌")):
        hours %= 12
    elif text.startswith("晚") and hours == 12:
        hours = 24
    elif text.startswith(("下", "晚")) or (text.startswith("中") and hours < 3):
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
