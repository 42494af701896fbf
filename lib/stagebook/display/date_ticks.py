"""The ticks of a time axis in the reader's language. matplotlib's own have English months."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from matplotlib.axis import Axis
from matplotlib.dates import AutoDateFormatter, ConciseDateFormatter, num2date
from matplotlib.ticker import Formatter

from stagebook.display.dates import local_date
from stagebook.language import ENGLISH, language

LEVELS = {"second": ("Hms", "MMMd"), "minute": ("Hm", "MMMd"), "day": ("d", "yMMM"), "month": ("MMM", "y")}
"""By the finest unit that the ticks use: the skeleton of each tick, and that of the line under it."""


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
        if len(firsts) > 1 and firsts[1] == firsts[0] + 1 and len(firsts) < len(drawn):  # they would run together
            del firsts[0]
        return [f"{text}\n{outer[at]}" if at in firsts else text for at, text in enumerate(own)]


def word_date_ticks(axis: Axis) -> None:
    """A format that a cell has spelled out stays."""
    if language() != ENGLISH and isinstance(axis.get_major_formatter(), AutoDateFormatter | ConciseDateFormatter):
        axis.set_major_formatter(DateTicks())


def _finest_unit(moments: Sequence[datetime]) -> str:
    """Empty if all are the starts of years."""
    is_used = {
        "second": any(one.second for one in moments),
        "minute": any(one.minute or one.hour for one in moments),
        "day": any(one.day > 1 for one in moments),
        "month": any(one.month > 1 for one in moments),
    }
    return next((unit for unit in LEVELS if is_used[unit]), "")
