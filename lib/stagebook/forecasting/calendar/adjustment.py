"""Takes the calendar out of a history, and puts it back into a forecast."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import label

from stagebook.forecasting.axis import DAYS_PER_YEAR
from stagebook.forecasting.calendar.effects import Effects, Term
from stagebook.forecasting.calendar.hours import hourly_swings
from stagebook.forecasting.calendar.learning import CLOSED, Learned, learn_calendar
from stagebook.forecasting.calendar.windows import (
    LONGEST_PERIOD,
    days_per_period,
)
from stagebook.forecasting.estimation.adjustments import MEDIAN_WINDOW
from stagebook.forecasting.paths import NORMAL_95, Path
from stagebook.forecasting.series import TimeSeries

MOST_DAYS = 2200
MOST_YEARS = 20
"""The calendar is learned from six years of days, or this many of weeks or months. More would only cost time."""


@dataclass(frozen=True, eq=False)
class CalendarAdjustment:
    """A value is its ordinary value times `factor`, plus `shift`. Arrays run through the history and the horizon."""

    ordinary: TimeSeries
    """The recent history without its calendar. Its layout has only the seasons that are left."""
    without_holidays: TimeSeries
    """The same with the year's smooth shape, and all the seasons."""
    factor: np.ndarray
    shift: np.ndarray
    holiday_factor: np.ndarray
    """The part of `factor` that holidays and peaks on fixed dates make."""
    change: np.ndarray
    """What those add to each period, in the series' units."""
    doubt: np.ndarray
    """How far below, and how far above, the 95% interval of that reaches."""
    closures: np.ndarray
    """The positions of closures that no holiday explains, which `ordinary` is without."""
    learned: Learned | None = None
    """None if the history allowed no estimate."""

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.learned.effects.terms if self.learned else ()

    def restore(self, path: Path) -> Path:
        if self.learned is None:
            return path
        end = len(self.ordinary)
        past, ahead = slice(end - len(path.fitted), end), slice(end, end + len(path.mean))
        mean = path.mean * self.factor[ahead] + self.shift[ahead]
        widths = np.array([path.mean - path.low, path.high - path.mean]) * self.factor[ahead]
        below, above = np.hypot(widths, self.doubt[:, ahead])
        return Path(mean, mean - below, mean + above, path.fitted * self.factor[past] + self.shift[past], path.form)


def adjust_for_calendar(
    history: TimeSeries, horizon: int, shared: tuple[Term, ...] = (), *, fits: bool = True
) -> CalendarAdjustment:
    """Learns from the history alone, but starts from the `shared` terms: those of all the series together."""
    recent, days = history.recent(), days_per_period(history.layout.axis)
    if days <= LONGEST_PERIOD:
        length = max(int(MOST_DAYS / days if days <= 1 else MOST_YEARS * DAYS_PER_YEAR / days), len(recent))
        history = history.without_first(max(0, len(history) - length))
        if learned := learn_calendar(history, horizon, shared, fits=fits):
            return _adjustment(history, recent, learned)
    ones, zeros = np.ones(len(recent) + horizon), np.zeros((2, len(recent) + horizon))
    return CalendarAdjustment(recent, recent, ones, zeros[0], ones, zeros[0], zeros, np.zeros(0, int))


def _adjustment(history: TimeSeries, recent: TimeSeries, learned: Learned) -> CalendarAdjustment:
    """From effects on the scale of spans, to factors and shifts in each period."""
    spans, values, scale, effects, seasons, is_shut = learned
    size, level = len(values), effects.level
    usual, seasonal = scale.undo(level), scale.undo(level + effects.year)
    total = level + effects.year + effects.holidays
    expected = scale.undo(total)
    below, above = np.hypot(NORMAL_95 * effects.errors, effects.misplaced)
    doubt = abs(np.array([scale.undo(total - below), scale.undo(total + above)]) - expected)
    has_ratio = scale.is_relative & ~is_shut & (np.minimum(usual, seasonal) > 1e-3 * np.nanmean(values))
    factor = np.divide(expected, usual, out=np.ones(len(level)), where=has_ratio)
    holiday_factor = np.divide(expected, seasonal, out=np.ones(len(level)), where=has_ratio)
    shift = np.where(has_ratio | (is_shut & (effects.holidays == 0)), 0, expected - usual)

    is_closure = _closures(values, expected[:size], effects) & scale.is_relative & (spans.length == 1)
    trust = np.where(is_closure, 0, effects.trust * np.minimum(1, factor[:size] / CLOSED))
    first = len(history) - len(recent)
    numbers, past = spans.numbers[first:], spans.numbers[first : len(history)]
    shift, shape = shift[numbers], np.ones(len(numbers))
    typical = usual[past]
    if days_per_period(history.layout.axis) < 1:
        sizes = (usual, expected) if scale.is_relative else np.ones((2, len(usual)))
        swing, swapped = hourly_swings(history, spans, values, sizes[1], relative=scale.is_relative)
        typical = typical + (sizes[0][spans.numbers] * swing)[first : len(history)]
        shift = shift + swapped[first:]
        shape = np.maximum(1 + swing[first:], 0) if scale.is_relative else shape
    divided = (recent.values - shift[: len(recent)]) / np.maximum(factor[past], 1e-9)
    ordinary = np.where(trust[past] < 1, typical + trust[past] * (divided - typical), divided)
    is_moved = (effects.holidays[past] != 0) | is_closure[past]
    ordinary = np.where(np.isnan(recent.values) & is_moved, typical, ordinary)
    ordinary = np.maximum(ordinary, 0) if scale.is_relative else ordinary
    with_year = np.where(
        has_ratio[past], ordinary * (seasonal / np.fmax(usual, 1e-300))[past], ordinary + (seasonal - usual)[past]
    )
    return CalendarAdjustment(
        replace(recent, values=ordinary, layout=replace(recent.layout, seasons=seasons)),
        replace(recent, values=np.where(is_moved, with_year, recent.values)),
        factor[numbers],
        shift,
        holiday_factor[numbers],
        (expected - seasonal)[numbers] * shape,
        doubt[:, numbers] * shape,
        recent.start + np.flatnonzero(is_closure[past]),
        learned,
    )


def _closures(values: np.ndarray, expected: np.ndarray, effects: Effects) -> np.ndarray:
    """Runs too long to be spikes, once they are over, and the days by which a holiday's closure ran on."""
    is_low = effects.is_outlier & (values < CLOSED * expected)
    is_holiday = effects.holidays[: len(values)] < np.log(CLOSED)
    runs, _ = label(is_low | is_holiday | (values == 0))
    is_long = np.bincount(runs, is_low) > MEDIAN_WINDOW // 2
    is_long[runs[[0, -1]]] = False
    return is_low & (is_long | (np.bincount(runs, is_holiday) > 0))[runs]
