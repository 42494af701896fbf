"""An even time axis: which period a moment falls in, and when each period is."""

from dataclasses import dataclass, replace
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stagebook.display.dates import written_date
from stagebook.display.words import count, span
from stagebook.forecasting.settings import DAY, FREQUENCIES, HOUR, LONGEST_SEASON, MINUTE, WEEK
from stagebook.language import ENGLISH, NC_, noun, speaking, tr, trc

MONDAY = 4 * DAY
"""The first Monday of 1970, in seconds."""
DAYS_PER_YEAR = 365.25
PERIODS: dict[tuple[str, float], str] = {
    ("second", 1): "second",
    ("month", 6): "half-year",
    ("year", 1): "year",
    **{(frequency.unit, frequency.step): name for name, frequency in FREQUENCIES.items()},
}
"""The periods that have a name, by their unit and step."""
NOUNS = (
    (noun("second"), NC_("period", "second")),
    (noun("minute"), NC_("period", "minute")),
    (noun("hour"), NC_("period", "hour")),
    (noun("day"), NC_("period", "day")),
    (noun("week"), NC_("period", "week")),
    (noun("month"), NC_("period", "month")),
    (noun("quarter"), NC_("period", "quarter")),
    (noun("half-year"), NC_("period", "half-year")),
    (noun("year"), NC_("period", "year")),
    (noun("period"), NC_("period", "period")),
    noun("open minute"),
    noun("open hour"),
    noun("open day"),
    noun("open period"),
)
"""Marks each for translation, with a number and without. Open periods are only ever counted."""


@dataclass(frozen=True)
class TimeAxis:
    """Periods of `step` units, numbered by whole positions. Saved models hold this class."""

    unit: str
    """`second`, `month`, `year` or `number`."""
    step: float = 1
    origin: float = 0
    written: str = "date"
    """`date`, or for a column of numbers: `number`, `yyyymm` (202403) or `fraction` (2024.25)."""
    nearest: bool = False
    """Whether a moment belongs to the nearest period rather than to the one that has begun."""
    day: int = 1
    """The day of the month that dates a period of months. 31 is always the last."""
    cycle: int = 1
    slots: tuple[int, ...] = (0,)
    """The steps of each `cycle` that are periods at all: working days, or opening hours."""
    zone: str | None = None
    """The time zone whose clock numbers the periods, so that 08:00 keeps its place in the day all year."""
    offset: int | None = None
    """The one UTC offset that all times had, in minutes. A `zone` beside it is a guess."""
    has_offsets: bool = False
    """Whether times are written with their offset."""
    repeats: bool = True
    """Whether the table has the hour twice when the clocks go back."""

    @property
    def period(self) -> str | None:
        """Which of `PERIODS` it has, if any. Code compares this, and sentences use `word`, or `count` with a `noun`."""
        return PERIODS.get((self.unit, self.step))

    @property
    def noun(self) -> str:
        return self.period or "period"

    @property
    def counted_noun(self) -> str:
        """For a number of periods: where Mondays are skipped, 28 open days are more than four weeks."""
        return f"open {self.noun}" if len(self.slots) < self.cycle else self.noun

    @property
    def word(self) -> str:
        """The `noun` as it stands in a sentence, without a number."""
        return trc("period", self.noun)

    @property
    def spacing(self) -> str:
        """The length of a period in words, such as "month" or "15 minutes"."""
        if self.period:
            return self.word
        if self.unit == "number":
            return tr("step of {step:g}", step=self.step)
        if self.unit != "second":
            return count(int(self.step), self.unit)
        size = max(size for unit, size in PERIODS if unit == "second" and self.step % size == 0)
        return count(int(self.step / size), PERIODS["second", size])

    @property
    def frequency(self) -> str:
        """The `spacing` as `summary.json` has it, in any language."""
        with speaking(ENGLISH):
            return self.spacing

    @property
    def seasons(self) -> list[int]:
        """The numbers of periods after which the calendar repeats."""
        if self.unit == "month":
            lengths = [12 / self.step] if 12 % self.step == 0 else []
        elif self.unit != "second":
            lengths = []
        elif self.step > DAY:
            lengths = [DAYS_PER_YEAR * DAY / self.step]
        else:
            week = len(self.slots) if self.cycle > 1 else WEEK / self.step
            days = len({(self.origin - MONDAY + slot * self.step) // DAY for slot in self.slots})
            day = week / (days if self.cycle > 1 else 7)
            lengths = [week, week * DAYS_PER_YEAR / 7] if self.step == DAY else [day, week]
        return sorted({round(length) for length in lengths if 2 <= round(length) <= LONGEST_SEASON})

    def ticks(self, times: pd.Series) -> np.ndarray:
        """Moments as counts of the unit."""
        if self.written == "date":
            return times.to_numpy().astype("datetime64[M]" if self.unit == "month" else "datetime64[s]").astype(float)
        values = times.to_numpy(float)
        if self.written == "yyyymm":
            return (values // 100 - 1970) * 12 + values % 100 - 1
        return np.round((values - 1970) * 12) if self.written == "fraction" else values

    def steps(self, times: pd.Series) -> np.ndarray:
        return np.floor((self.ticks(times) - self.origin) / self.step + (0.5 if self.nearest else 1e-9)).astype(int)

    def elapsed(self, times: pd.Series) -> np.ndarray:
        """How much of its period has passed at each moment, from 0 to 1."""
        ticks = self.ticks(times)
        if self.unit == "month" and self.written == "date":
            ticks = ticks + ((times.dt.day - 1) / times.dt.days_in_month).to_numpy()
        return (ticks - self.origin) / self.step - self.steps(times)

    def is_open(self, times: pd.Series) -> np.ndarray:
        return np.isin(self.steps(times) % self.cycle, self.slots)

    def positions(self, times: pd.Series) -> np.ndarray:
        cycles, slot = np.divmod(self.steps(times), self.cycle)
        return cycles * len(self.slots) + np.searchsorted(self.slots, slot)

    def times(self, positions: np.ndarray) -> np.ndarray:
        """Each period, written as the table writes its times."""
        cycles, slot = np.divmod(np.asarray(positions, int), len(self.slots))
        ticks = self.origin + self.step * (cycles * self.cycle + np.array(self.slots)[slot])
        whole = ticks.astype(int)
        if self.written == "number":
            return whole if self.step % 1 == 0 and self.origin % 1 == 0 else ticks.round(6)
        if self.written == "yyyymm":
            return (whole // 12 + 1970) * 100 + whole % 12 + 1
        if self.written == "fraction":
            return (1970 + whole / 12).round(4)
        if self.unit == "second":
            return whole.astype("datetime64[s]").astype("datetime64[us]")
        first_day = whole.astype("datetime64[M]").astype("datetime64[D]")
        last_day = (whole + 1).astype("datetime64[M]").astype("datetime64[D]") - np.timedelta64(1, "D")
        return np.minimum(first_day + np.timedelta64(self.day - 1, "D"), last_day).astype("datetime64[us]")

    @property
    def divides_hours(self) -> bool:
        return self.unit == "second" and HOUR % self.step == 0

    def occurrences(self, positions: np.ndarray) -> np.ndarray:
        """How often the clock shows each period: never in the hour that it skips, and twice in the one it repeats."""
        if not (self.zone and self.divides_hours):
            return np.ones(len(positions), int)
        times = self.times(positions)
        first, second = self.localized(times), self.localized(times, again=True)
        return np.where(first.tz_localize(None) != times, 0, 1 + ((first != second) & self.repeats))

    def localized(self, times: np.ndarray, again: np.ndarray | bool = False) -> pd.DatetimeIndex:
        """The moments that the clock shows as `times`. `again` marks those that it shows for the second time."""
        clock = self.zone or timezone(timedelta(minutes=self.offset or 0))
        is_summer = ~np.broadcast_to(again, len(times))
        return pd.DatetimeIndex(times).tz_localize(clock, ambiguous=is_summer, nonexistent="shift_forward")

    def drawn(self, positions: np.ndarray) -> np.ndarray:
        """Where periods stand on a chart."""
        return self._dated.times(positions)

    def label(self, position: int) -> str:
        """A period as it is named in a sentence."""
        time = self.drawn(np.array([position]))[0]
        if self._dated.written == "number":
            return trc("year", "{year}", year=int(time)) if self.unit == "year" else f"{time:.12g}"
        moment = pd.Timestamp(time)
        if self.period == "quarter":
            return written_date(moment, f"{moment.year} Q{moment.quarter}", "yQQQ")
        if self.unit == "month" and self.step % 12 == 0:
            return written_date(moment, str(moment.year), "y")
        if self.unit == "month":
            return written_date(moment, f"{moment.year}-{moment.month:02}", "yMMM")
        if self.step % DAY == 0:
            return written_date(moment, moment.date().isoformat(), "yMMMd")
        if self.step % MINUTE == 0:
            return written_date(moment, moment.isoformat(" ", "minutes"), "yMMMd", "Hm")
        return written_date(moment, moment.isoformat(" ", "seconds"), "yMMMd", "Hms")

    def code(self, position: int) -> str:
        """A period as `summary.json` has it, and as a table may write it, in any language."""
        with speaking(ENGLISH):
            return self.label(position)

    def span(self, run: np.ndarray) -> str:
        """A run of periods, named by its ends."""
        first, last = map(self.label, run[[0, -1]])
        return first if first == last else span(first, last)

    @property
    def _dated(self) -> "TimeAxis":
        return replace(self, written="date") if self.unit == "month" else self


def runs_of(positions: ArrayLike, among: np.ndarray | None = None) -> list[np.ndarray]:
    """The positions in runs of neighbours, or in runs that none of the others `among` which they lie interrupts."""
    ordered = np.unique(positions)
    places = ordered if among is None else np.searchsorted(np.unique(among), ordered)
    return np.split(ordered, np.flatnonzero(np.diff(places) > 1) + 1) if len(ordered) else []
