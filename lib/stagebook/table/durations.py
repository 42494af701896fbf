"""Durations as seconds: 1:23:45, 2 days 03:00:00, PT1H30M, 1h 30m, 1小时30分."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.cells import DURATION_MARK, Distinct, as_numpy
from stagebook.table.kinds import name_words
from stagebook.table.numbers import Numbers

SECONDS = "seconds"
"""The unit of a column of durations."""
MINUTE, HOUR, DAY = 60, 3600, 86_400
WORDS = {
    365 * DAY: "years? yrs? y 年",
    30 * DAY: "months? mons? mos? 个月",
    7 * DAY: "weeks? wks? w 周 星期",
    DAY: "days? d 天",
    HOUR: "hours? hrs? h 个?小时",
    MINUTE: "minutes? mins? m 分钟 分",
    1: "seconds? secs? s 秒钟 秒",
    0.001: "milliseconds? ms 毫秒",
}
"""By their seconds. A month has 30 days and a year 365, as PostgreSQL's driver counts them."""
AMOUNT = r"[+-]?\d{1,20}(?:\.\d+)?(?:e[+-]\d\d?)?"
DURATION_NAME = re.compile(
    r"duration|elapsed|length|(^| )(lap|pace|split|spent|taken|worked|wait(ing)?|delay|(run|up|down|over)time"
    r"|(run|chip|net|gun|race|talk|hold|handle|travel|response|total) time)( |$)|时长|用时|耗时|历时|工时|配速|成绩"
)
CLOCK_NAME = re.compile(
    r"(^| )(start|begin|end|open|clos|arriv|depart|sunrise|sunset|wake|bed|clock|(arr|dep|at|in|out|of day)( |$))"
    r"|时刻|开始|结束|出发|到达|发生|打卡"
)
SIGN = r"(?i)^[+-]?(\d+:\d|p[t\d]|[\d.]+ ?[ymwdhs年个周星天小分秒毫])"
"""How any duration starts: a cheap first try."""
LEAST_SHARE = 0.8
"""Of the rows, that must be durations. A judgement: it leaves room for a race's DNF."""
LATEST_MIDDLE = 4 * HOUR
"""A judgement: most times of day are later than this, so a column whose median is earlier holds durations."""


def _part(position: int, unit: str) -> str:
    return f"(?:(?P<part{position}>{AMOUNT}){unit})?"


IN_WORDS = "".join(
    _part(position, rf" ?(?:{words.replace(' ', '|')})\.?,? ?(?:and )?")
    for position, words in enumerate(WORDS.values())
)
IN_ISO = "".join(_part(position, letter) for position, letter in enumerate("ymwdhms")).replace("d)?", "d)?(?:t")
FORMS = (
    rf"^(?P<sign>-)?p{IN_ISO})?$",
    rf"^{IN_WORDS}(?:(?P<sign>[+-])?(?:(?P<part8>\d{{1,9}}):)?(?P<part9>\d{{1,9}}):(?P<part10>[0-5]\d(?:\.\d+)?))?$",
)
PART_SECONDS = np.array([*WORDS, HOUR, MINUTE, 1])
CLOCK = slice(len(WORDS), None)


@dataclass(frozen=True, eq=False)
class Durations:
    """Each distinct value's parts: years to milliseconds, then a clock's hours, minutes and seconds. NaN if absent."""

    parts: np.ndarray
    is_iso: np.ndarray

    @cached_property
    def seconds(self) -> np.ndarray:
        has_parts = ~np.isnan(self.parts).all(axis=1)
        return np.where(has_parts, np.nan_to_num(self.parts) @ PART_SECONDS, np.nan).round(9)


def parse_durations(column: Distinct) -> Durations:
    """Two numbers, as in 59:30, are minutes and seconds."""
    text = pc.ascii_lower(column.text)
    parts = np.full((len(text), len(PART_SECONDS)), np.nan)
    if as_numpy(pc.match_substring_regex(text, r"^(pt-?\d{1,20}(\.\d+)?(e[+-]\d\d?)?s)?$")).all():  # as Parquet's come
        amounts = pc.if_else(column.blank, None, pc.utf8_slice_codeunits(text, 2, -1))
        parts[:, list(WORDS).index(1)] = as_numpy(amounts.cast(pa.float64()))
        return Durations(parts, ~column.blank)
    is_iso, is_typed = (as_numpy(pc.match_substring_regex(text, form)) for form in FORMS)
    for form, where in zip(FORMS, (is_iso, is_typed), strict=True):
        if where.any():
            parts[where] = _parts(pc.extract_regex(text.filter(where), form), is_iso=where is is_iso)
    parts[(np.abs(parts[:, -2]) >= 60) & ~np.isnan(parts[:, -3])] = np.nan  # 1:75:00
    return Durations(parts, is_iso)


def _parts(found: pa.StructArray, *, is_iso: bool) -> np.ndarray:
    parts = np.full((len(found), len(PART_SECONDS)), np.nan)
    for name in found.type.names:
        if name != "sign":
            amounts = found.field(name)
            amounts = pc.if_else(pc.equal(amounts, ""), None, pc.ascii_ltrim(amounts, "+"))
            parts[:, int(name.removeprefix("part"))] = as_numpy(amounts.cast(pa.float64()))
    is_signed = as_numpy(pc.equal(found.field("sign"), "-"))
    if is_iso:
        parts[is_signed] *= -1
        return parts
    parts[is_signed, CLOCK] *= -1
    # Before a clock, days have a sign of their own, as in Python's -1 day, 23:00:00. In -1h 30m, one sign is for all.
    is_negative = np.isnan(parts[:, -1]) & (np.signbit(parts) & ~np.isnan(parts)).any(axis=1)
    parts[is_negative] = -np.abs(parts[is_negative])
    return parts


def hold_durations(name: str, column: Distinct) -> bool:
    """Whether the values that read as durations are meant so, rather than as times of day, metres or labels."""
    if column.floats is not None or not column.probe.match(SIGN).any():
        return False
    durations = parse_durations(column)
    given = ~np.isnan(durations.parts)
    read = given.any(axis=1)
    if column.rows(read) < max(1, LEAST_SHARE * column.rows(~column.missing & ~_zeros(column))):
        return False
    if _marked(column).any():
        return True
    in_words, on_clock = given[:, : CLOCK.start], given[:, -1]
    if durations.is_iso.any():  # P1D may be a code
        return bool(in_words[durations.is_iso, 4:].any() or DURATION_NAME.search(name_words(name)))
    if in_words.any():
        is_compound = in_words.sum(axis=1) + on_clock > 1
        return bool(is_compound.any()) or _are_mixed_units(column, in_words)
    return _are_long_or_early(name_words(name), column, durations, read)


def _zeros(column: Distinct) -> np.ndarray:
    return as_numpy(pc.equal(column.text, "0"))


def _marked(column: Distinct) -> np.ndarray:
    return as_numpy(pc.ends_with(column.values, DURATION_MARK)) & as_numpy(pc.match_substring(column.text, ":"))


def _are_mixed_units(column: Distinct, given: np.ndarray) -> bool:
    """As in 45 min and 2 hours. One unit stays the column's own, 1w and 3m are terms, and 4H and 3D are codes."""
    used = {unit for unit, rows in zip(WORDS, given.T, strict=True) if rows.any()}
    are_codes = pc.any(pc.match_substring_regex(column.text, r"^\d+[A-Z]$")).as_py()
    return len(used) > 1 and bool(used & {HOUR, 1}) and not are_codes


def _are_long_or_early(words: str, column: Distinct, durations: Durations, read: np.ndarray) -> bool:
    """Of values such as 1:23:45 or 1:23.45. A bare 9:47 may be hours or minutes, so it stays a label."""
    has_hours = ~np.isnan(durations.parts[:, -3])
    if not has_hours.any():
        return bool((durations.parts[read, -1] % 1 != 0).any())
    if DURATION_NAME.search(words) or CLOCK_NAME.search(words):
        return bool(DURATION_NAME.search(words))
    seconds = np.repeat(durations.seconds[has_hours], column.counts[has_hours])
    return bool(seconds.min() < 0 or seconds.max() > DAY or 0 < np.median(seconds) < LATEST_MIDDLE)


def with_durations(numbers: Numbers, column: Distinct, unit: str | None) -> Numbers:
    """The `numbers` with durations as seconds. With no `unit`, only what is no number is tried."""
    unread = np.isnan(numbers.readings["point"]) & np.isnan(numbers.readings["comma"]) & ~column.missing
    if unit != SECONDS and (unit or not unread.any()):
        return numbers
    seconds = parse_durations(column).seconds
    where = ~np.isnan(seconds) & (unread | (unit == SECONDS))
    units = {name: carried & ~where for name, carried in numbers.units.items()}
    units[SECONDS] = units.get(SECONDS, where) | where
    return replace(
        numbers,
        readings={mark: np.where(where, seconds, values) for mark, values in numbers.readings.items()},
        units={name: carried for name, carried in units.items() if carried.any()},
        powers=np.where(where, 0, numbers.powers),
        formatted=numbers.formatted | where,
    )
