"""Lays a table's rows out as evenly spaced series, and accounts for every row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.words import count, listing, percent, quoted
from stagebook.errors import InputError
from stagebook.findings import Check, Finding
from stagebook.forecasting.axis import DAY, TimeAxis
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.frequency import find_axis
from stagebook.forecasting.periods import KEYS, combine, find_copies, partial_ends, place
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.settings import Forecasting

MOST_SERIES, MOST_PERIODS, FEWEST_PERIODS = 20_000, 10_000_000, 4
HORIZONS = {"year": 5, "half-year": 4, "quarter": 4, "month": 12, "week": 13}
RULES = {"sum": "summed", "mean": "averaged", "last": "reduced to the last"}
UNDATED, COPIES = "rows with no time, left out", "exact copies, counted once"
COMBINED, PARTIAL = "rows that share a period with another", "rows of an incomplete first or last period, left out"
ZEROS, GAPS = "periods with no row, taken as zero", "periods with no value, kept as gaps"
UNUSED = "rows with no target before or after a series, left out"


@dataclass(frozen=True, eq=False, repr=False)
class Timeline(Result):
    """`periods` has a line per series and period, in order. `planned` has the regressors of later periods."""

    periods: pd.DataFrame
    planned: pd.DataFrame
    layout: SeriesLayout
    ledger: dict[str, int]

    @property
    def checks(self) -> list[Check]:
        target, noun = self.layout.columns.target, self.layout.axis.noun
        said = {
            "combined_periods": (COMBINED, f"share their {noun} with another, and were {RULES[self.layout.combine]}."),
            "partial_period": (PARTIAL, f"were left out, because they cover only part of the first or last {noun}."),
        }
        return [
            Check(
                code,
                (Finding(code, (target,), f"{count(self.ledger[line], 'row')} {words}"),) * bool(self.ledger[line]),
            )
            for code, (line, words) in said.items()
        ]

    def sentence(self) -> str:
        columns, axis, seasons = self.layout.columns, self.layout.axis, self.layout.seasons
        positions, series = axis.positions(self.periods[columns.time]), columns.names(self.periods).nunique()
        closed = " Weekdays and times of day that never occur are skipped." if axis.cycle > 1 else ""
        repeats = (
            f"A pattern may repeat every {listing(map(self.layout.periods, seasons))}."
            if seasons
            else "It has no season."
        )
        return (
            f"{quoted(columns.target)} has one value per {axis.spacing}{f' in {series:,} series' * (series > 1)}, from "
            f"{axis.label(positions.min())} to {axis.label(positions.max())}.{closed} {repeats}"
        )

    def evidence(self) -> list[str]:
        lines = pd.DataFrame(
            [(number, what) for what, number in self.ledger.items() if number], columns=["count", "of"]
        )
        return [table(lines)] if len(lines) else ["Every row is one period, and no period is missing."]

    def to_dict(self) -> dict[str, object]:
        """For `summary.json`."""
        return {
            "frequency": self.layout.axis.spacing,
            "seasons": list(self.layout.seasons),
            "horizon": self.layout.horizon,
            "series": self.layout.columns.names(self.periods).nunique(),
            "combine": self.layout.combine,
            "ledger": self.ledger,
        }


def make_timeline(
    rows: pd.DataFrame, columns: SeriesColumns, settings: Forecasting, *, keep_copies: bool = False
) -> Timeline:
    """Sort the rows, combine those of one period, and give every period between a series' ends a line."""
    dated = rows[columns.times(rows).notna()]
    copies = np.zeros(len(dated), bool) if keep_copies else find_copies(dated, columns)
    ledger = {UNDATED: len(rows) - len(dated), COPIES: int(copies.sum())}
    dated = dated.loc[~copies, columns.used]
    axis = _axis_of(dated[dated[columns.target].notna()], columns, settings.frequency)
    placed = place(dated, columns, axis)
    known = placed[placed[columns.target].notna()]
    shared = known.index.duplicated(keep=False)
    rule = _rule(known, columns, axis, settings)
    partial = partial_ends(known[columns.time], axis) if rule == "sum" else []
    is_partial = placed.index.get_level_values("position").isin(partial)
    combined = combine(placed[~is_partial], columns, rule)
    zeros = settings.gaps == "zero" or (settings.gaps == "auto" and rule == "sum")
    grid = _grid(combined[columns.target].dropna().index, to_the_end=zeros)
    periods, absent = combined.reindex(grid), ~grid.isin(combined.index)
    if zeros:
        periods.loc[absent, columns.target] = 0.0
    elif settings.gaps == "auto":
        _check_filled(absent, columns, axis)
    later = combined[~combined.index.isin(grid)] if columns.regressors else combined.iloc[:0]
    ledger |= {COMBINED: int(shared.sum()), PARTIAL: int(is_partial.sum()), ZEROS: int(absent.sum()) * zeros}
    ledger |= {
        GAPS: int(periods[columns.target].isna().sum()),
        UNUSED: int((~combined.index.isin(grid)).sum()) - len(later),
    }
    layout = _layout(columns, axis, settings, rule, periods.groupby(level="series").size())
    return Timeline(_as_table(periods, layout), _as_table(later, layout), layout, ledger)


def _axis_of(known: pd.DataFrame, columns: SeriesColumns, frequency: str | None) -> TimeAxis:
    if known.empty:
        raise InputError(f'No row has both a time in "{columns.time}" and a value in "{columns.target}".')
    series, names = pd.factorize(columns.names(known))
    if len(names) > MOST_SERIES:
        raise InputError(
            f"columns.group names {len(names):,} series, but the limit is {MOST_SERIES:,}. Split the table."
        )
    return find_axis(columns.times(known), series, frequency)


def _rule(known: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis, settings: Forecasting) -> str:
    """Rows are summed if they are events: many share a period, or they are scattered thinly over chosen periods."""
    if settings.combine != "auto":
        return settings.combine
    if known.groupby(level=KEYS).size().gt(1).mean() > 0.1:
        return "sum"
    strides = known.index.to_frame(index=False).groupby("series")["position"].diff().dropna()
    scattered = np.ptp(np.quantile(axis.elapsed(known[columns.time]), [0.1, 0.9])) > 0.15
    return "sum" if settings.frequency and scattered and strides.ne(1).mean() > 0.25 else "mean"


def _grid(known: pd.Index, *, to_the_end: bool) -> pd.MultiIndex:
    """Every period of each series from its first value to its last, or to the table's last."""
    ends = known.to_frame(index=False).groupby("series")["position"].agg(["min", "max"])
    lengths = ((ends["max"].max() if to_the_end else ends["max"]) - ends["min"] + 1).to_numpy()
    if lengths.sum() > MOST_PERIODS:
        raise InputError(
            f"The series span {lengths.sum():,} periods, but the limit is {MOST_PERIODS:,}. Look for a mistyped date, "
            "or set a longer forecasting.frequency."
        )
    positions = np.arange(lengths.sum()) + np.repeat(ends["min"].to_numpy() - (lengths.cumsum() - lengths), lengths)
    return pd.MultiIndex.from_arrays([ends.index.repeat(lengths), positions], names=KEYS)


def _check_filled(absent: np.ndarray, columns: SeriesColumns, axis: TimeAxis) -> None:
    if absent.mean() > 0.5:
        raise InputError(
            f'At one value per {axis.spacing}, {percent(absent.mean())} of the periods in "{columns.time}" have no '
            "row. If that means zero, set forecasting.gaps to zero. Otherwise look for a mistyped date, set a longer "
            "forecasting.frequency, or set forecasting.gaps to interpolate."
        )


def _layout(
    columns: SeriesColumns, axis: TimeAxis, settings: Forecasting, rule: str, lengths: pd.Series
) -> SeriesLayout:
    longest = int(lengths.max())
    if longest < FEWEST_PERIODS:
        raise InputError(
            f'"{columns.target}" has only {count(longest, axis.noun)} of history. A forecast needs {FEWEST_PERIODS}.'
        )
    if settings.seasons is None:
        seasons = [season for rank, season in enumerate(axis.seasons) if rank == 0 or longest >= 2 * season]
    else:
        seasons = sorted(set(settings.seasons) - {1})
    within_days = axis.unit == "second" and axis.step <= DAY and axis.seasons
    usual = 2 * axis.seasons[0] if within_days else HORIZONS.get(axis.noun, 12)
    horizon = settings.horizon or max(1, min(usual, longest // 4))
    if horizon * len(lengths) > MOST_PERIODS:
        raise InputError(f"forecasting.horizon asks for over {MOST_PERIODS:,} forecasts in all. Shorten it.")
    return SeriesLayout(columns, axis, horizon, tuple(seasons), rule)


def _as_table(periods: pd.DataFrame, layout: SeriesLayout) -> pd.DataFrame:
    columns, (names, positions) = layout.columns, map(periods.index.get_level_values, KEYS)
    keys = dict(zip(columns.keys, [layout.axis.times(positions.to_numpy()), names], strict=False))
    frame = periods.reset_index(drop=True).assign(**keys)[columns.used]
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
