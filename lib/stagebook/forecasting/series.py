"""Evenly spaced series: one at a time, and the layout that a table's series share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.words import count, quoted, span
from stagebook.errors import InputError, suggest
from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.estimation.seasons import interpolate_missing
from stagebook.forecasting.time_parts import split_times
from stagebook.forecasting.traits import Traits, periods_stopped, traits_of
from stagebook.language import sentences, tr

MOST_LEARNED = 1500
"""Models learn from this many recent periods, which bounds the time that a fit takes."""
SEASONS_LEARNED = 5
"""Or from this many of the longest season, if that is more, so that a yearly pattern of days can be estimated."""
FEWEST_CHANGES = 5
"""The mean of fewer changes is too often a fraction of the usual one, and multiplies the errors that it scales."""


@dataclass(frozen=True)
class SeriesLayout:
    """How a table's rows became series, and how far they are forecast. Saved models hold this class."""

    columns: SeriesColumns
    axis: TimeAxis
    horizon: int
    seasons: tuple[int, ...] = ()
    combine: str = "mean"
    gaps: str = "auto"
    duplicates: str = "merge"
    """`keep`; `merge`, where copies count once unless rows are summed; or `merge_equal`, where they always do."""
    compared: tuple[str, ...] = ()
    """The table's other columns, if copies are left out of sums, so that new rows are told apart by them too."""
    margins: tuple[float, ...] = (1.0, 1.0)
    """The largest shares of a whole period that lay before its first row, and after its last."""
    cleaning: dict[str, Any] | None = None
    """The `cleaning` settings that define the series."""
    holidays: tuple[str, ...] | None = None
    """The countries whose holidays are learned. With None, the moving feasts are tried."""
    closures: tuple[int, ...] = ()
    """The positions, through the horizon, at which a period with no row is closed, and so zero."""
    has_single_rows: bool = False
    """Whether no period of a series had several rows."""

    @property
    def first_season(self) -> int:
        """The shortest season, or 1 if there is none."""
        return self.seasons[0] if self.seasons else 1

    def periods(self, how_many: int) -> str:
        return count(how_many, self.axis.counted_noun)

    def key_columns(self, periods: pd.MultiIndex) -> pd.DataFrame:
        """The table's own time and group columns, for pairs of a series' name and a position."""
        columns = self.columns
        numbers, names = pd.factorize(periods.get_level_values(0))
        keys = pd.DataFrame(list(map(columns.keys_of, names)), columns=columns.groups, dtype="str")
        times = pd.DataFrame({columns.time: self.axis.times(periods.get_level_values(1).to_numpy())})
        if columns.parts:
            times = times.assign(**split_times(times[columns.time], columns.parts))
        return times.join(keys.take(numbers).reset_index(drop=True))

    def written(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows that begin with the `key_columns`, with their times as the table had them.

        The hour that the clocks skip loses its rows, and the one that they repeat gets them twice.
        """
        columns, axis = self.columns, self.axis
        if axis.zone or axis.has_offsets:
            occurrences = axis.occurrences(axis.positions(rows[columns.time]))
            lines = np.arange(len(rows)).repeat(occurrences)
            again = np.diff(lines, prepend=-1) == 0
            moments = axis.localized(rows[columns.time].to_numpy()[lines], again)
            names = columns.names(rows)
            order = np.lexsort([moments.tz_convert(None), pd.factorize(names)[0][lines]])
            rows = rows.iloc[lines[order]].reset_index(drop=True)
            if axis.has_offsets:
                rows[columns.time] = moments[order]
        suffixed = {part.name: rows[part.name].astype("str") + part.suffix for part in columns.parts if part.suffix}
        return rows.assign(**suffixed).drop(columns=columns.time) if columns.parts else rows

    def as_rows(self, periods: pd.DataFrame) -> pd.DataFrame:
        """A table that is indexed by such pairs, with the key columns in their place."""
        texts = {name: "str" for name, labels in self.columns.regressors.items() if labels and name in periods}
        return self.key_columns(periods.index).join(periods.astype(texts).reset_index(drop=True))


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """`values` has one number per period from the position `start` on, and NaN for a missing value."""

    values: np.ndarray
    regressors: np.ndarray
    """A line per period, and a column per term of `SeriesColumns.encode`."""
    layout: SeriesLayout
    start: int = 0
    name: str = ""
    label: str = ""
    """The name as pages may show it."""

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"{self.title}, {span(self.layout.axis.label(self.start), self.layout.axis.label(self.end - 1))}"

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
    def is_missing(self) -> np.ndarray:
        """The hour that the clocks skip has no value either, but is not missing."""
        return np.isnan(self.values) & (self.layout.axis.occurrences(np.arange(self.start, self.end)) > 0)

    @property
    def volume(self) -> float:
        """The sum of its absolute values, by which series rank as large or small."""
        return float(np.nansum(abs(self.values)))

    @property
    def scale(self) -> float:
        """MASE's unit: the mean change from a season earlier, or with too few of those, from one period earlier."""
        for lag in (self.layout.first_season, 1):
            changes = abs(self.values[lag:] - self.values[:-lag])
            changes = changes[np.isfinite(changes)]
            are_enough = len(changes) >= min(lag, FEWEST_CHANGES)
            if are_enough and (mean := float(changes.mean())) > 1e-12 * np.fmax.reduce(abs(self.values)):
                return mean
        return np.nan

    @cached_property
    def traits(self) -> Traits:
        seasons = self.layout.seasons
        return traits_of(self.recent().values, seasons, periods_stopped(self.values, seasons, self.layout.axis))

    def head(self, length: int) -> "TimeSeries":
        return replace(self, values=self.values[:length], regressors=self.regressors[:length])

    def recent(self) -> "TimeSeries":
        """The part that models learn from. It always holds a known value."""
        length = max(MOST_LEARNED, SEASONS_LEARNED * max(self.layout.seasons, default=0))
        if len(self) <= length:
            return self
        last_known = int(np.flatnonzero(np.isfinite(self.values))[-1])
        return self.without_first(min(len(self) - length, last_known))

    def without_first(self, first: int) -> "TimeSeries":
        return replace(self, values=self.values[first:], regressors=self.regressors[first:], start=self.start + first)

    def filled(self) -> np.ndarray:
        return interpolate_missing(self.values, self.layout.seasons)

    def to_pandas(self) -> pd.Series:
        """With missing values interpolated, for pandas and statsmodels."""
        return pd.Series(
            self.filled(), pd.Index(self.times, name=self.layout.columns.time), name=self.layout.columns.target
        )


def series_of(periods: pd.DataFrame, layout: SeriesLayout) -> list[TimeSeries]:
    """A table with a row per series and period, as series in order of name. A dropped row is a missing value."""
    columns = layout.columns
    positions = layout.axis.positions(periods[columns.time])
    values = periods[columns.target].to_numpy(float)
    regressors = columns.encode(periods)
    groups = periods.groupby(columns.names(periods).to_numpy()).indices
    series = []
    for name in sorted(groups):
        rows = groups[name]
        is_known = np.isfinite(values[rows])
        if not is_known.any():
            continue
        start = int(positions[rows][is_known].min())
        rows = rows[positions[rows] >= start]
        grid = np.full((positions[rows].max() - start + 1, 1 + regressors.shape[1]), np.nan)
        grid[positions[rows] - start] = np.column_stack([values[rows], regressors[rows]])
        series.append(TimeSeries(grid[:, 0].copy(), grid[:, 1:], layout, start, name, columns.label(name)))
    return series


def choose_focus(series: Sequence[TimeSeries], name: str | None = None) -> TimeSeries:
    """The series of that name, or else the largest of those that vary and are at least half as long as the longest."""
    if name is None:
        enough = max(map(len, series)) / 2
        return max(series, key=lambda one: (len(one) >= enough, np.isfinite(one.scale), one.volume))
    columns = series[0].layout.columns
    by_name = {_folded(columns.plain(one.name)): one for one in series}
    if _folded(name) not in by_name:
        near = "" if columns.private else suggest(name, (columns.plain(one.name) for one in series if one.name))
        said = tr('forecasting.focus is "{name}", but columns.group names no such series.{near}', name=name, near=near)
        form = tr("Write its keys as in {keys}.", keys=" / ".join(columns.groups)) if len(columns.groups) > 1 else ""
        raise InputError(sentences(said, form))
    return by_name[_folded(name)]


def _folded(name: str) -> str:
    return "/".join(key.strip() for key in name.casefold().split("/"))


def briefest_scaled(lengths: Iterable[int]) -> float:
    """Beside longer histories, one of fewer values has no unit for the scaled scores, which it could carry alone."""
    return min(FEWEST_CHANGES + 1, max(lengths, default=0) / 2)
