"""Evenly spaced series: one at a time, and the layout that a table's series share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stagebook.display.words import count, names, quoted
from stagebook.errors import InputError, suggest
from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.seasons import fill_gaps


@dataclass(frozen=True)
class SeriesLayout:
    """How a table's rows became series, and how far they are forecast. Saved models hold this class."""

    columns: SeriesColumns
    axis: TimeAxis
    horizon: int
    seasons: tuple[int, ...] = ()
    combine: str = "mean"

    def periods(self, how_many: int) -> str:
        return count(how_many, self.axis.noun)

    @property
    def baseline(self) -> str:
        """The seasonal naive forecast, in words."""
        return f"repeating the last {self.periods(self.seasons[0]) if self.seasons else 'value'}"


@dataclass(frozen=True, eq=False)
class Series:
    """`values` has one number per period from the position `start` on, and NaN for a gap."""

    values: np.ndarray
    regressors: np.ndarray
    """A line per period, and a column per term of `Columns.encode`."""
    layout: SeriesLayout
    start: int = 0
    name: str = ""
    label: str = ""
    """The name as pages may show it."""

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"{self.title}, {self.layout.axis.label(self.start)} to {self.layout.axis.label(self.end - 1)}"

    @property
    def end(self) -> int:
        """The position after the last."""
        return self.start + len(self)

    @property
    def title(self) -> str:
        return quoted(self.label or self.layout.columns.target)

    @property
    def times(self) -> np.ndarray:
        return self.layout.axis.drawn(np.arange(self.start, self.end))

    @property
    def size(self) -> float:
        """How much it amounts to."""
        return float(np.nansum(abs(self.values)))

    @property
    def scale(self) -> float:
        """MASE's unit: the mean change from a season earlier, or failing that from one period to the next."""
        for lag in (*self.layout.seasons[:1], 1):
            changes = abs(self.values[lag:] - self.values[:-lag])
            if np.isfinite(changes).any() and np.nanmean(changes) > 1e-12 * np.nanmax(abs(self.values)):
                return float(np.nanmean(changes))
        return np.nan

    def head(self, length: int) -> "Series":
        return replace(self, values=self.values[:length], regressors=self.regressors[:length])

    def recent(self) -> "Series":
        """The part that models learn from: the last 1,500 periods, or five of the longest season."""
        first = max(0, len(self) - max([1500, *(5 * season for season in self.layout.seasons)]))
        first = min(first, int(np.flatnonzero(np.isfinite(self.values))[-1]))
        return replace(self, values=self.values[first:], regressors=self.regressors[first:], start=self.start + first)

    def filled(self) -> np.ndarray:
        return fill_gaps(self.values, self.layout.seasons)

    def to_pandas(self) -> pd.Series:
        """Without gaps, for pandas and statsmodels."""
        return pd.Series(self.filled(), self.times, name=self.layout.columns.target)


def series_of(periods: pd.DataFrame, layout: SeriesLayout) -> list[Series]:
    """A table with a line per series and period, as series in order of name. A line that was dropped is a gap."""
    columns, found = layout.columns, []
    positions, values = layout.axis.positions(periods[columns.time]), periods[columns.target].to_numpy(float)
    regressors, groups = columns.encode(periods), periods.groupby(columns.names(periods).to_numpy()).indices
    for number, name in enumerate(sorted(groups), 1):
        lines = groups[name]
        if not np.isfinite(values[lines]).any():
            continue
        start = int(positions[lines][np.isfinite(values[lines])].min())
        lines = lines[positions[lines] >= start]
        grid = np.full((positions[lines].max() - start + 1, 1 + regressors.shape[1]), np.nan)
        grid[positions[lines] - start] = np.column_stack([values[lines], regressors[lines]])
        label = f"series {number}" if columns.private else name
        found.append(Series(grid[:, 0].copy(), grid[:, 1:], layout, start, name, label))
    return found


def choose_focus(series: Sequence[Series], name: str | None = None) -> Series:
    """The series of that name, or else the largest of those that vary and are at least half as long as the longest."""
    if name is None:
        enough = max(map(len, series)) / 2
        return max(series, key=lambda one: (len(one) >= enough, np.isfinite(one.scale), one.size))
    by_name = {one.name.casefold(): one for one in series}
    if name.casefold() not in by_name:
        near = "" if series[0].layout.columns.private else suggest(name, (one.name for one in series if one.name))
        raise InputError(f'forecasting.focus is "{name}", but columns.group names no such series.{near}')
    return by_name[name.casefold()]


def which(some: Sequence[Series], every: Sequence[Series]) -> str:
    """The subject of a sentence: "The series", or "3 of 40 series (“a”, “b” and “c”)"."""
    if len(every) == 1:
        return "The series"
    return f"{len(some):,} of {len(every):,} series ({names((one.label for one in some), 4)})"
