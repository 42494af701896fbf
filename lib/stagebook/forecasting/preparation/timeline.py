"""Lays a table's rows out as evenly spaced series, and accounts for every row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.words import count, listing, percent, quoted
from stagebook.errors import InputError
from stagebook.findings import Check, Finding
from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.preparation.frequency import find_axis
from stagebook.forecasting.preparation.periods import (
    FEWEST_PERIODS,
    KEYS,
    SHARED_PERIODS,
    aggregate_periods,
    find_duplicate_rows,
    index_by_period,
    partial_ends,
)
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.settings import ABSENCE_RULES, AGGREGATIONS, DAY, Forecasting
from stagebook.table.dates import are_open_ends

MOST_SERIES = 20_000
"""A budget of time: every series is fitted once for the test and once for the model."""
MOST_PERIODS = 10_000_000
"""A budget of memory, which also stops a mistyped year."""
USUAL_HORIZONS: dict[str | None, int] = {"year": 5, "half-year": 4, "quarter": 4, "month": 12, "week": 13}
OTHER_HORIZON = 12
SCATTERED = 0.15
"""Moments are scattered if the middle 80% span this share of a period. Readings by a clock span next to none."""
SKIPPING = 0.25
"""They are thin if this share do not follow in the very next period. Less would sum readings that have a few holes."""

# The lines of the ledger.
UNDATED = "rows with no time, left out"
DUPLICATES = "exact copies, counted once"
COMBINED = "rows that share a period with another"
PARTIAL = "rows of an incomplete first or last period, left out"
ZEROS = "periods with no row, taken as zero"
MISSING = "periods with no value, kept as gaps"
UNUSED = "rows with no target before or after a series, left out"

PARTIAL_FINDING = "{rows} were left out, because they cover only part of the first or last {noun}."


@dataclass(frozen=True, eq=False, repr=False)
class Timeline(Result):
    """`periods` has a line per series and period, in order. `planned` has the regressors of later periods."""

    periods: pd.DataFrame
    planned: pd.DataFrame
    layout: SeriesLayout
    ledger: dict[str, int]

    @property
    def checks(self) -> list[Check]:
        return [
            self._check("combined_periods", self.ledger[COMBINED], AGGREGATIONS[self.layout.combine].finding),
            self._check("partial_period", self.ledger[PARTIAL], PARTIAL_FINDING),
        ]

    def _check(self, code: str, rows: int, template: str) -> Check:
        if not rows:
            return Check(code)
        message = template.format(rows=count(rows, "row"), noun=self.layout.axis.noun)
        return Check(code, (Finding(code, (self.layout.columns.target,), message),))

    def sentence(self) -> str:
        columns, axis = self.layout.columns, self.layout.axis
        positions = axis.positions(self.periods[columns.time])
        first, last = axis.label(positions.min()), axis.label(positions.max())
        target = quoted(columns.target)
        series = columns.names(self.periods).nunique()
        if series > 1:
            sentences = [f"{target} has one value per {axis.spacing} in {series:,} series, from {first} to {last}."]
        else:
            sentences = [f"{target} has one value per {axis.spacing}, from {first} to {last}."]
        if axis.cycle > 1:
            sentences.append("Weekdays and times of day that never occur are skipped.")
        if self.layout.seasons:
            sentences.append(f"A pattern may repeat every {listing(map(self.layout.periods, self.layout.seasons))}.")
        else:
            sentences.append("No season is looked for. If it has one, set forecasting.seasons.")
        return " ".join(sentences)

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
    times = columns.times(rows)
    dated = rows[times.notna() & ~(are_open_ends(times.to_numpy()) if times.dtype.kind == "M" else np.False_)]
    is_duplicate = np.zeros(len(dated), bool) if keep_copies else find_duplicate_rows(dated, columns)
    distinct = dated.loc[~is_duplicate, columns.used]
    axis = _axis_of(distinct[distinct[columns.target].notna()], columns, settings.frequency)
    indexed = index_by_period(distinct, columns, axis)
    known = indexed[indexed[columns.target].notna()]

    rule = _aggregation(known, columns, axis, settings)
    partial = partial_ends(known[columns.time], axis) if rule == "sum" else []
    is_partial = indexed.index.get_level_values("position").isin(partial)
    combined = aggregate_periods(indexed[~is_partial], columns, rule)

    absent_is_zero = ABSENCE_RULES[settings.gaps].is_zero(rule)
    grid = _grid(combined[columns.target].dropna().index, to_the_end=absent_is_zero)
    periods = combined.reindex(grid)
    is_absent = ~grid.isin(combined.index)
    if absent_is_zero:
        periods.loc[is_absent, columns.target] = 0.0
    elif settings.gaps == "auto":
        _check_filled(is_absent, columns, axis)
    outside = combined[~combined.index.isin(grid)]
    planned = outside if columns.regressors else outside.iloc[:0]

    ledger = {
        UNDATED: len(rows) - len(dated),
        DUPLICATES: int(is_duplicate.sum()),
        COMBINED: int(known.index.duplicated(keep=False).sum()),
        PARTIAL: int(is_partial.sum()),
        ZEROS: int(is_absent.sum()) if absent_is_zero else 0,
        MISSING: int(periods[columns.target].isna().sum()),
        UNUSED: len(outside) - len(planned),
    }
    layout = _layout(columns, axis, settings, rule, periods.groupby(level="series").size())
    return Timeline(_as_table(periods, layout), _as_table(planned, layout), layout, ledger)


def _axis_of(known: pd.DataFrame, columns: SeriesColumns, frequency: str | None) -> TimeAxis:
    if known.empty:
        raise InputError(f'No row has both a time in "{columns.time}" and a value in "{columns.target}".')
    series, names = pd.factorize(columns.names(known))
    if len(names) > MOST_SERIES:
        raise InputError(
            f"columns.group names {len(names):,} series, but the limit is {MOST_SERIES:,}. Split the table."
        )
    return find_axis(columns.times(known), series, frequency)


def _aggregation(known: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis, settings: Forecasting) -> str:
    """Rows are summed if they are events: many share a period, or they are scattered thinly over chosen periods."""
    if settings.combine != "auto":
        return settings.combine
    if known.groupby(level=KEYS).size().gt(1).mean() > SHARED_PERIODS:
        return "sum"
    strides = known.index.to_frame(index=False).groupby("series")["position"].diff().dropna()
    scattered = np.ptp(np.quantile(axis.elapsed(known[columns.time]), [0.1, 0.9])) > SCATTERED
    return "sum" if settings.frequency and scattered and strides.ne(1).mean() > SKIPPING else "mean"


def _grid(known: pd.Index, *, to_the_end: bool) -> pd.MultiIndex:
    """Every period of each series from its first value to its last, or to the table's last."""
    ends = known.to_frame(index=False).groupby("series")["position"].agg(["min", "max"])
    last = ends["max"].max() if to_the_end else ends["max"]
    lengths = (last - ends["min"] + 1).to_numpy()
    if lengths.sum() > MOST_PERIODS:
        raise InputError(
            f"The series span {lengths.sum():,} periods, but the limit is {MOST_PERIODS:,}. Look for a mistyped date, "
            "or set a longer forecasting.frequency."
        )
    first_lines = lengths.cumsum() - lengths
    positions = np.arange(lengths.sum()) + np.repeat(ends["min"].to_numpy() - first_lines, lengths)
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
        seasons = axis.seasons[:1] + [season for season in axis.seasons[1:] if longest >= 2 * season]
    else:
        seasons = sorted(set(settings.seasons) - {1})
    within_days = axis.unit == "second" and axis.step <= DAY and axis.seasons
    usual = 2 * axis.seasons[0] if within_days else USUAL_HORIZONS.get(axis.period, OTHER_HORIZON)
    horizon = settings.horizon or max(1, min(usual, longest // 4))
    if horizon * len(lengths) > MOST_PERIODS:
        raise InputError(f"forecasting.horizon asks for over {MOST_PERIODS:,} forecasts in all. Shorten it.")
    return SeriesLayout(columns, axis, horizon, tuple(seasons), rule)


def _as_table(periods: pd.DataFrame, layout: SeriesLayout) -> pd.DataFrame:
    frame = layout.as_rows(periods)[layout.columns.used]
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
