"""Ticks in the reader's language. matplotlib's own have English months, and spell out millions until they collide."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from matplotlib.axis import Axis
from matplotlib.dates import AutoDateFormatter, ConciseDateFormatter, num2date
from matplotlib.ticker import Formatter, ScalarFormatter

from stagebook.display.dates import local_date
from stagebook.display.labels import width_of
from stagebook.display.words import FEWEST_MYRIADS, counts_in_myriads, myriads
from stagebook.language import ENGLISH, language

LEVELS = {"second": ("Hms", "MMMd"), "minute": ("Hm", "MMMd"), "day": ("d", "yMMM"), "month": ("MMM", "y")}
"""By the finest unit that the ticks use: the skeleton of each tick, and that of the line under it."""
LARGEST_WRITTEN = 1e14
"""Beyond this, a power of ten is shorter than any unit."""
NARROWEST = 0.01
"""Of its largest value. An axis that spans less may hold codes, such as 202403, and a unit would shorten nothing."""
COLUMN_EMS = 0.62
"""About the width of a digit."""


class DateTicks(Formatter):
    """A second line names the year, month or day wherever that changes."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return local_date(num2date(x), "yMMMd")

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        axis: Any = self.axis
        moments = [
            num2date(value, getattr(axis.get_major_locator(), "tz", None)).replace(tzinfo=None) for value in values
        ]
        if not (unit := _finest_unit(moments)):
            return [str(moment.year) for moment in moments]
        own, outer = ([local_date(moment, skeleton) for moment in moments] for skeleton in LEVELS[unit])
        low, high = sorted(axis.get_view_interval())
        drawn = [at for at, value in enumerate(values) if low <= value <= high]
        firsts = sorted({outer[at]: at for at in reversed(drawn)}.values())
        if len(firsts) > 1 and firsts[1] == firsts[0] + 1 and unit != "month":  # they would run together
            del firsts[0]
        return [f"{text}\n{outer[at]}" if at in firsts else text for at, text in enumerate(own)]


class PeriodTicks(Formatter):
    """pandas draws a regular series on an axis of periods, whose labels only its own formatter can give."""

    def __init__(self, english: Formatter) -> None:
        self.english = english

    def set_locs(self, locs: list[float]) -> None:
        self.english.set_locs(locs)

    def __call__(self, x: float, pos: int | None = None) -> str:
        label = self.english(x, pos)
        for first in (datetime(2000, month, 1) for month in range(1, 13)):
            if day := re.search(rf"(\d+)-{first:%b}", label):
                label = label.replace(day[0], local_date(first.replace(day=int(day[1])), "MMMd"))
            label = label.replace(f"{first:%b}", local_date(first, "MMM"))
        return label


class AmountTicks(Formatter):
    """Where the labels would run together, only every second or third tick has one."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        axis: Any = self.axis
        return amount_tick(x, max(map(abs, axis.get_view_interval())))

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        axis: Any = self.axis
        words, label = list(map(self, values)), axis.majorTicks[0].label1
        if axis.axis_name != "x" or len(values) < 3 or label.get_rotation() or not (step := values[1] - values[0]):
            return words
        low, high = axis.get_view_interval()
        room = abs(step / (high - low)) * axis.axes.bbox.width * 72 / axis.axes.figure.dpi
        every = math.ceil((max(map(width_of, words)) + 0.5) * COLUMN_EMS * label.get_fontsize() / max(room, 1))
        drawn = [at for at, value in enumerate(values) if min(low, high) <= value <= max(low, high)]
        first = next((at for at in drawn if words[at] == "0"), drawn[0] if drawn else 0)
        return [word if (at - first) % every == 0 else "" for at, word in enumerate(words)]


def word_ticks(axis: Axis) -> None:
    """A format that a cell has spelled out stays."""
    formatter, (low, high) = axis.get_major_formatter(), axis.get_view_interval()
    largest = max(abs(low), abs(high))
    is_stock = type(formatter) is ScalarFormatter and getattr(formatter, "_scientific", True)
    if isinstance(formatter, AutoDateFormatter | ConciseDateFormatter) and language() != ENGLISH:
        axis.set_major_formatter(DateTicks())
    elif type(formatter).__name__ == "TimeSeries_DateFormatter" and language() != ENGLISH:
        axis.set_major_formatter(PeriodTicks(formatter))
        axis.set_minor_formatter(PeriodTicks(axis.get_minor_formatter()))
    elif is_stock and FEWEST_MYRIADS <= largest < LARGEST_WRITTEN and abs(high - low) >= NARROWEST * largest:
        axis.set_major_formatter(AmountTicks())


def amount_tick(value: float, largest: float) -> str:
    """All the ticks of an axis have one unit, which suits the `largest`: M or B, or else 万 or 亿."""
    if abs(value) <= 1e-9 * largest:
        return "0"
    for size, unit in (myriads() if counts_in_myriads() else {1e9: "{n}B", 1e6: "{n}M"}).items():
        if largest >= max(size, FEWEST_MYRIADS):
            return unit.format(n=f"{value / size:z.10g}")
    return f"{value:z,.10g}"


def _finest_unit(moments: Sequence[datetime]) -> str:
    """Empty if all are the starts of years."""
    is_used = {
        "second": any(one.second for one in moments),
        "minute": any(one.minute or one.hour for one in moments),
        "day": any(one.day > 1 for one in moments),
        "month": any(one.month > 1 for one in moments),
    }
    return next((unit for unit in LEVELS if is_used[unit]), "")
