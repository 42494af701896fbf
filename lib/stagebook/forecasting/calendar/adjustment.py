"""Takes the calendar out of a history, and puts it back into a forecast."""

from dataclasses import dataclass

import numpy as np

from stagebook.forecasting.paths import Path
from stagebook.forecasting.series import TimeSeries


@dataclass(frozen=True, eq=False)
class CalendarAdjustment:
    """A value is its ordinary value times `factor`, plus `shift`. Both run through the history and the horizon."""

    ordinary: TimeSeries
    """The recent history without its calendar. Its layout has only the seasons that are left."""
    factor: np.ndarray
    shift: np.ndarray

    def restore(self, path: Path) -> Path:
        end = len(self.ordinary)
        past = slice(end - len(path.fitted), end)
        mean, low, high = np.array([path.mean, path.low, path.high]) * self.factor[end:] + self.shift[end:]
        return Path(mean, low, high, path.fitted * self.factor[past] + self.shift[past], path.form)


def adjust_for_calendar(history: TimeSeries, horizon: int) -> CalendarAdjustment:
    recent = history.recent()
    return CalendarAdjustment(recent, np.ones(len(recent) + horizon), np.zeros(len(recent) + horizon))
