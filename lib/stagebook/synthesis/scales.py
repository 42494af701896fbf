"""How a column of numbers or dates is written, and how a real value is blurred before a made-up row takes it."""

import numpy as np
from scipy.special import ndtri

from stagebook.display.words import FEWEST_NAMED

HOUR = 3_600_000
DAY = 24 * HOUR
WEEK = 7 * DAY
MONTH = 365.2425 / 12 * DAY
"""Dates are held as milliseconds, which a float keeps exactly."""
NEIGHBOURS = 2
"""A rare value moves at most as far as its second neighbour, so that it stays out of the stretches with no values."""
KNOTS = 500
"""Of the curve from values to normal scores: a time budget."""
FEWEST_PERIODS = 8
"""A judgement: dates that span fewer weeks move by days, and those that span fewer days by hours."""
FEWEST_FOR_HABITS = 100
"""A judgement: among fewer dates, a weekday or an hour can be absent by chance."""


def count_holders(codes: np.ndarray, size: int, owners: np.ndarray | None) -> np.ndarray:
    """For each code, its rows, or the entities that have it if the rows have `owners`."""
    if owners is not None:
        codes = np.unique(owners.astype(np.int64) * size + codes) % size
    return np.bincount(codes, minlength=size)


class Scale:
    """A column's precision, its range less the extremes, and its normal scores. Gaps are NaN."""

    def __init__(self, values: np.ndarray, owners: np.ndarray | None = None) -> None:
        present = ~np.isnan(values)
        values, owners = values[present], None if owners is None else owners[present]
        self.distinct, codes, rows = np.unique(values, return_inverse=True, return_counts=True)
        self._find_precision()
        knots = np.unique(np.linspace(0, len(rows) - 1, KNOTS).astype(int))
        self._knots = self.distinct[knots], ndtri((rows.cumsum() - rows / 2) / len(values))[knots]
        self._common = count_holders(codes, len(rows), owners) >= FEWEST_NAMED
        self._draw_in_tails(values, owners)
        near = np.pad(self._centres, NEIGHBOURS, constant_values=(-np.inf, np.inf))
        widths = np.minimum(self._centres - near[: len(rows)], near[-len(rows) :] - self._centres)
        self._widths = np.minimum(widths, self.high - self.low)
        self._units = self._roundness()

    def scores(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), np.nan, np.interp(values, *self._knots))

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that the column could hold."""
        if not self.step:
            return values
        return np.round(self._origin + np.round((values - self._origin) / self.step) * self.step, self.decimals) + 0.0

    def snap_up(self, values: np.ndarray) -> np.ndarray:
        nearest = self.snap(values)
        return np.where(nearest < values, self.snap(nearest + self.step), nearest)

    def snap_down(self, values: np.ndarray) -> np.ndarray:
        nearest = self.snap(values)
        return np.where(nearest > values, self.snap(nearest - self.step), nearest)

    def blur(self, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Values near those at these `places` of `distinct`. One that many share stays, so spikes and heaps do."""
        values = self.distinct[places]
        rare = ~self._common[places]
        if rare.any():
            places = places[rare]
            aims = self._centres[places] + self._widths[places] * rng.uniform(-1, 1, len(places))
            values[rare] = self.snap(self._move(places, aims, rng))
        return values.clip(self.low, self.high)

    def is_usual(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high) & self.keeps_habits(values)

    def keeps_habits(self, values: np.ndarray) -> np.ndarray:
        return np.ones(len(values), bool)

    def _move(self, places: np.ndarray, aims: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """To the aim, but as round as the real value was."""
        if not self.step:
            return aims
        rounded = np.round(aims / self._units[places]) * self._units[places]
        return np.where(self.is_usual(rounded) & (rounded != 0), rounded, aims)

    def _find_precision(self) -> None:
        """Every value is `_origin` and a whole number of steps. The step is 0 for floats of full precision."""
        self.step, self._origin, self.decimals = 0.0, 0.0, 0
        largest = np.abs(self.distinct).max()
        for decimals in range(16):
            if largest >= 2**53 / 10**decimals / (100 if decimals else 1):
                return
            whole = np.round(self.distinct * 10**decimals)
            if np.allclose(whole / 10**decimals, self.distinct, rtol=1e-15, atol=0):
                step = int(np.gcd.reduce(np.diff(whole).astype(np.int64))) or 1
                self.step, self._origin, self.decimals = step / 10**decimals, whole[0] % step / 10**decimals, decimals
                return

    def _roundness(self) -> np.ndarray:
        """The largest power of ten that divides each value."""
        units = np.full(len(self.distinct), 10.0**-self.decimals)
        if self.step:
            whole = np.round(self.distinct * 10**self.decimals).astype(np.int64)
            for power in range(1, len(str(np.abs(whole).max()))):
                units[whole % 10**power == 0] *= 10
        return units

    def _draw_in_tails(self, values: np.ndarray, owners: np.ndarray | None) -> None:
        """The values beyond the fifth from each end keep their order, but are spread evenly over a shorter stretch."""
        self._centres = self.distinct.copy()
        top, bottom = _largest(values, owners), -_largest(-values, owners)
        if len(top) < FEWEST_NAMED or top[-1] < bottom[-1]:
            self.low = self.high = float(self.snap(values.mean() if len(top) < FEWEST_NAMED else np.median(values)))
            self._centres[:] = self.low
            return
        self.high = float(self.snap_down(np.clip(top[1:].mean(), top[-1], np.median(top[1:]))))
        self.low = float(self.snap_up(np.clip(bottom[1:].mean(), np.median(bottom[1:]), bottom[-1])))
        above, below = self.distinct > top[-1], self.distinct < bottom[-1]
        self._centres[above] = np.linspace(top[-1], self.high, above.sum() + 2)[1:-1]
        self._centres[below] = np.linspace(self.low, bottom[-1], below.sum() + 2)[1:-1]


class DateScale(Scale):
    """Dates move by whole weeks and within their hour, so habits stay. Monthly dates stay on their day of the month."""

    def __init__(self, values: np.ndarray, owners: np.ndarray | None = None) -> None:
        super().__init__(values, owners)
        span = self.high - self.low
        self._period = next((period for period in (WEEK, DAY) if span >= FEWEST_PERIODS * period), HOUR)
        self._habits = np.ones((2, 24), bool)
        if len(self.distinct) >= FEWEST_FOR_HABITS:
            self._habits = np.array([np.isin(range(24), part(self.distinct)) for part in (weekdays, hours)])

    def snap(self, values: np.ndarray) -> np.ndarray:
        if self._into_month is None:
            return super().snap(values)
        strides = np.round(((np.nan_to_num(values) - self._into_month) / MONTH - self._first_month) / self._stride)
        starts = _month_starts(self._first_month + self._stride * strides.astype(np.int64))
        return np.where(np.isnan(values), np.nan, starts + self._into_month)

    def keeps_habits(self, values: np.ndarray) -> np.ndarray:
        """Whether dates fall on weekdays and in hours that real ones do."""
        known = np.nan_to_num(values)
        return self._habits[0, weekdays(known)] & self._habits[1, hours(known)]

    def _move(self, places: np.ndarray, aims: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self._into_month is not None or self.high - self.low < FEWEST_PERIODS * HOUR:
            return aims
        real = self.distinct[places]
        moved = real + np.round((aims - real) / self._period) * self._period
        if self.step < HOUR:
            minutes = np.floor(rng.random(len(real)) * HOUR / self.step) * self.step
            moved += np.where(real % (HOUR / 4) == 0, 0, minutes - real % HOUR)  # appointments stay on the quarter
        return moved + self._period * ((moved < self.low).astype(int) - (moved > self.high))

    def _find_precision(self) -> None:
        super()._find_precision()
        self._into_month: float | None = None
        for back in (0, DAY):  # the same day of each month, or its last
            months = month_numbers(self.distinct + back)
            into = self.distinct - _month_starts(months)
            if len(into) > 1 and np.ptp(into) == 0:
                self._into_month, self._first_month = into[0], months[0]
                self._stride = int(np.gcd.reduce(np.diff(months)))
                self.step = self._stride * MONTH


def weekdays(dates: np.ndarray) -> np.ndarray:
    return (dates // DAY % 7).astype(int)


def hours(dates: np.ndarray) -> np.ndarray:
    return (dates // HOUR % 24).astype(int)


def month_numbers(dates: np.ndarray) -> np.ndarray:
    """Counted from January 1970."""
    return dates.astype("datetime64[ms]").astype("datetime64[M]").astype(np.int64)


def _month_starts(months: np.ndarray) -> np.ndarray:
    return months.astype("datetime64[M]").astype("datetime64[ms]").astype(float)


def _largest(values: np.ndarray, owners: np.ndarray | None) -> np.ndarray:
    """The five largest values in falling order, and only one of each owner."""
    order = np.argsort(-values, kind="stable")
    if owners is not None:
        order = order[np.sort(np.unique(owners[order], return_index=True)[1])]
    return values[order[:FEWEST_NAMED]]
