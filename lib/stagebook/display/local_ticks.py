"""Ticks in the reader's language. matplotlib's own have English months, and know neither 万 nor 亿."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from matplotlib.axis import Axis
from matplotlib.dates import AutoDateFormatter, ConciseDateFormatter, num2date
from matplotlib.ticker import Formatter, FuncFormatter, ScalarFormatter

from stagebook.display.dates import local_date
from stagebook.display.words import FEWEST_MYRIADS
from stagebook.language import ENGLISH, language, trc

LEVELS = {"second": ("Hms", "MMMd"), "minute": ("Hm", "MMMd"), "day": ("d", "yMMM"), "month": ("MMM", "y")}
"""By the finest unit that the ticks use: the skeleton of each tick, and that of the line under it."""
LARGEST_WRITTEN = 1e14
"""Beyond this, a power of ten is shorter than any unit."""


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


def word_ticks(axis: Axis) -> None:
    """A format that a cell has spelled out stays."""
    if language() == ENGLISH:
        return
    formatter, largest = axis.get_major_formatter(), max(map(abs, axis.get_view_interval()))
    if isinstance(formatter, AutoDateFormatter | ConciseDateFormatter):
        axis.set_major_formatter(DateTicks())
    elif type(formatter) is ScalarFormatter and FEWEST_MYRIADS <= largest < LARGEST_WRITTEN:
        axis.set_major_formatter(FuncFormatter(lambda value, _: amount_tick(value, largest)))


def amount_tick(value: float, largest: float) -> str:
    """All the ticks of an axis have one unit, which suits the `largest`: M or B, or else 万 or 亿."""
    if abs(value) <= 1e-9 * largest:
        return "0"
    myriads = ((1e8, 2e8, trc("number", "{n}e8")), (1e4, FEWEST_MYRIADS, trc("number", "{n}e4")))
    units = ((1e9, 2e9, "{n}B"), (1e6, 2e6, "{n}M")) if myriads[1][2].endswith("e4") else myriads
    size, unit = next(((size, unit) for size, least, unit in units if largest >= least), (1, "{n}"))
    return unit.format(n=f"{value / size:z,.10g}")


def _finest_unit(moments: Sequence[datetime]) -> str:
    """Empty if all are the starts of years."""
    is_used = {
        "second": any(one.second for one in moments),
        "minute": any(one.minute or one.hour for one in moments),
        "day": any(one.day > 1 for one in moments),
        "month": any(one.month > 1 for one in moments),
    }
    return next((unit for unit in LEVELS if is_used[unit]), "")
