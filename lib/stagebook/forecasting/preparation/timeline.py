"""Lays a table's rows out as evenly spaced series, and accounts for every row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.words import count, listing, names, percent, quoted
from stagebook.drift.limits import count_outside, limits_of
from stagebook.errors import InputError
from stagebook.findings import Check, Finding
from stagebook.forecasting.axis import TimeAxis
from stagebook.forecasting.calendar.closures import find_closures
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.preparation.clocks import clock_of, with_local_clock
from stagebook.forecasting.preparation.copies import agree_by_chance, find_copies, find_repeated_blocks
from stagebook.forecasting.preparation.frequency import are_regular, find_axis
from stagebook.forecasting.preparation.periods import (
    FEWEST_PERIODS,
    KEYS,
    SHARED_PERIODS,
    aggregate_periods,
    dated_rows,
    index_by_period,
    partial_ends,
    positions_of,
    usual_margins,
)
from stagebook.forecasting.preparation.plans import check_conflicts
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.settings import ABSENCE_RULES, AGGREGATIONS, DAY, Forecasting
from stagebook.forecasting.time_parts import evident_unit
from stagebook.forecasting.traits import FALSE_ALARMS, is_beyond_chance
from stagebook.table.reading import Spelling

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

SAMPLED_ROWS = 1000
"""Of each unused column, to see whether it is part of the time: a time budget."""

# The lines of the ledger.
UNDATED = "rows with no time, left out"
DUPLICATES = "exact copies, counted once"
SUMMED_COPIES = "rows equal to an earlier one, summed like any other"
COMBINED = "rows that share a period with another"
REPEATED = "rows in an hour that the clocks repeat, averaged over the two"
PARTIAL = "rows of an incomplete first or last period, left out"
ZEROS = "periods with no row, taken as zero"
CLOSED = "periods with no value on days of closure, taken as zero"
MISSING = "periods with no value, kept as gaps"
UNUSED = "rows with no target before or after a series, left out"
EMPTY = "rows with no target, in a period whose other rows have one"

PARTIAL_FINDING = "{rows} were left out, because they cover only part of the first or last {noun}."
FINER_FINDING = "To forecast each {unit}, set columns.time to [{time}, {column}]."
PASTED_FINDING = "{rows} repeat earlier ones as if they had been pasted twice, and were summed with them."
PASTED_ADVICE = "They fall in {periods}. Remove that second copy from the table."
UNSTARTED_FINDING = (
    "{number:,} series ({series}) had no whole {noun} with a value, and got no forecast and no part in a total. "
    "To forecast a launch, give it a row for {last} with your estimate of {target}."
)
PLAN_FINDING = "{regressor} has {values} far outside the range of its history. Check the unit."
CLOSED_FINDING = "{periods} with no value count as closed, and so as zero: they fall on holidays or on days that recur."
CLOCK_FINDING = "All times have one UTC offset. The forecast takes it that the clocks change as in {zone}, on {day}."
FINER_UNITS = {"year": ("month", "quarter", "week"), "month": ("day",), "day": ("hour", "clock")}


@dataclass(frozen=True, eq=False, repr=False)
class Timeline(Result):
    """`periods` has a line per series and period, in order. `planned` has the regressors of later periods."""

    periods: pd.DataFrame
    planned: pd.DataFrame
    layout: SeriesLayout
    ledger: dict[str, int]
    pasted: int = 0
    """How many of the rows that were summed look like a second export."""
    finer: str = ""
    """How to get shorter periods, if another column has them."""
    pasted_in: str = ""
    unstarted: Sequence[str] = ()
    """The series that have rows, but no period with a value."""
    is_sum_asked: bool = False

    @property
    def checks(self) -> list[Check]:
        layout, axis = self.layout, self.layout.axis
        checks = []
        if self.finer or not self.is_sum_asked:
            combined = AGGREGATIONS[layout.combine].finding
            checks.append(self._check("combined_periods", self.ledger[COMBINED], combined, self.finer))
        checks.append(self._check("partial_period", self.ledger[PARTIAL], PARTIAL_FINDING))
        if closed := self.ledger[CLOSED]:
            message = CLOSED_FINDING.format(periods=layout.periods(closed))
            checks.append(Check("closed_periods", (Finding("closed_periods", (layout.columns.target,), message),)))
        if layout.combine == "sum":
            advice = PASTED_ADVICE.format(periods=self.pasted_in)
            checks.append(self._check("pasted_rows", self.pasted, PASTED_FINDING, advice))
        if unusual := tuple(self._unusual_plans()):
            checks.append(Check("unusual_plan", unusual))
        if self.unstarted:
            message = UNSTARTED_FINDING.format(
                number=len(self.unstarted),
                series=names(sorted(map(layout.columns.label, self.unstarted)), 4),
                noun=axis.noun,
                last=axis.label(axis.positions(self.periods[layout.columns.time]).max()),
                target=quoted(layout.columns.target),
            )
            checks.append(Check("no_history", (Finding("no_history", (layout.columns.target,), message),)))
        if axis.zone and axis.offset is not None and axis.divides_hours:
            ahead = axis.positions(self.periods[layout.columns.time]).max() + 1 + np.arange(layout.horizon)
            offsets = axis.times(ahead) - axis.localized(axis.times(ahead)).tz_convert(None)
            if (changed := offsets != pd.Timedelta(minutes=axis.offset)).any():
                message = CLOCK_FINDING.format(zone=axis.zone, day=axis.label(ahead[changed][0]))
                checks.append(Check("guessed_clock", (Finding("guessed_clock", (layout.columns.time,), message),)))
        return checks

    def _unusual_plans(self) -> Iterator[Finding]:
        for name, labels in self.layout.columns.regressors.items():
            limits = None if labels else limits_of(self.periods[name])
            if limits and (outside := count_outside(self.planned[name], limits)):
                message = PLAN_FINDING.format(regressor=quoted(name), values=count(outside, "planned value"))
                yield Finding("unusual_plan", (name,), message)

    def _check(self, code: str, rows: int, template: str, advice: str = "") -> Check:
        if not rows:
            return Check(code)
        message = template.format(rows=count(rows, "row"), noun=self.layout.axis.noun)
        return Check(code, (Finding(code, (self.layout.columns.target,), f"{message} {advice}".strip()),))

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
        if axis.zone and axis.divides_hours:
            sentences.append(f"Periods follow the local clock, which changes as in {axis.zone}.")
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
    rows: pd.DataFrame,
    columns: SeriesColumns,
    settings: Forecasting,
    *,
    duplicates: str = "merge",
    spelling: Spelling | None = None,
) -> Timeline:
    """Sort the rows, combine those of one period, and give every period between a series' ends a line.

    `spelling` says how the times were written, and `duplicates` is the `cleaning` setting.
    """
    dated = dated_rows(rows, columns)
    axis = _axis_of(dated[dated[columns.target].notna()], columns, settings.frequency)
    axis = replace(axis, **clock_of(spelling or Spelling("date")))
    every = index_by_period(dated, columns, axis)
    if not axis.has_offsets:
        axis = with_local_clock(axis, every.index, settings.time_zone)
    rule, duplicates, pasted = _rules(every, columns, axis, settings, duplicates)
    if rule == "sum" and duplicates == "merge" and not len(pasted):
        pasted = axis.positions(dated.loc[find_repeated_blocks(dated), columns.time])
    margins = usual_margins(every.loc[every[columns.target].notna(), columns.time], axis)
    layout = SeriesLayout(columns, axis, 1, combine=rule, gaps=settings.gaps, duplicates=duplicates, margins=margins)
    if rule == "sum" and duplicates == "merge_equal":
        layout = replace(layout, compared=tuple(name for name in rows if name not in columns.used))
    combined, counted, ledger = combine_rows(every, layout)

    absent_is_zero = ABSENCE_RULES[settings.gaps].is_zero(rule)
    grid = _grid(combined[columns.target].dropna(), counted[columns.target], absent_is_zero=absent_is_zero)
    periods = combined.reindex(grid)
    exists = axis.occurrences(positions_of(periods)) > 0
    is_absent = exists & ~grid.isin(combined.index)
    if absent_is_zero:
        periods.loc[is_absent, columns.target] = 0.0
    elif settings.gaps == "auto":
        _check_filled(is_absent, columns, axis)
    planned = combined[~combined.index.isin(grid)] if columns.regressors else combined.iloc[:0]

    layout = _with_horizon(layout, settings, periods.groupby(level="series").size())
    is_closed, closures = find_closures(periods[columns.target], layout)
    periods.loc[is_closed, columns.target] = 0.0
    layout = replace(layout, closures=closures)

    blank = counted.index[counted[columns.target].isna()]
    ledger = {UNDATED: len(rows) - len(dated)} | ledger
    ledger |= {
        ZEROS: int(is_absent.sum()) if absent_is_zero else 0,
        CLOSED: int(is_closed.sum()),
        MISSING: int((exists & periods[columns.target].isna()).sum()),
        UNUSED: len(dated) - len(every) + (0 if columns.regressors else int((~blank.isin(grid)).sum())),
        EMPTY: int(blank.isin(combined[columns.target].dropna().index).sum()),
    }
    layout = replace(layout, has_single_rows=not ledger[COMBINED])
    check_conflicts(counted[counted.index.isin(planned.index)], layout)
    finer = _finer_periods(dated, layout) if ledger[COMBINED] and not settings.frequency else ""
    return Timeline(
        _as_table(periods, layout),
        _as_table(planned, layout),
        layout,
        ledger,
        pasted=len(pasted),
        finer=finer,
        pasted_in=_name_stretches(pasted, positions_of(every), axis),
        unstarted=every.index.unique("series").difference(grid.unique("series")).tolist(),
        is_sum_asked=settings.combine == "sum",
    )


def combine_rows(indexed: pd.DataFrame, layout: SeriesLayout) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, int]]:
    """A line per series and period that has rows, the rows that count, and their ledger. For new rows too."""
    columns, axis, is_summed = layout.columns, layout.axis, layout.combine == "sum"
    is_copy = _copies(indexed, columns, axis)
    counts_copies = layout.duplicates == "keep" or (layout.duplicates == "merge" and is_summed)
    is_dropped = np.zeros_like(is_copy) if counts_copies else is_copy
    times = indexed.loc[indexed[columns.target].notna(), columns.time]
    partial = partial_ends(times, axis, layout.margins) if is_summed and len(times) else []
    is_partial = np.isin(positions_of(indexed), partial) & ~is_dropped
    counted = indexed[~is_dropped & ~is_partial]
    sizes = counted[columns.target].groupby(level=KEYS).count().to_frame("rows")
    occurrences = axis.occurrences(positions_of(sizes))
    ledger = {
        DUPLICATES: int(is_dropped.sum()),
        SUMMED_COPIES: int((is_copy & ~is_partial).sum()) if counts_copies and is_summed else 0,
        COMBINED: int(sizes.loc[sizes["rows"] > np.maximum(occurrences, 1), "rows"].sum()),
        REPEATED: int(sizes.loc[(occurrences > 1) & (is_summed | (sizes["rows"] > 1)), "rows"].sum()),
        PARTIAL: int(is_partial.sum()),
    }
    return aggregate_periods(counted, columns, axis, layout.combine), counted, ledger


def _copies(indexed: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis) -> np.ndarray:
    if indexed.index.is_unique:
        return np.zeros(len(indexed), bool)
    clock = TimeAxis("second", zone=axis.zone, repeats=axis.repeats)
    occurrences = clock.occurrences(clock.positions(indexed[columns.time])) if axis.zone else 1
    return find_copies(indexed.reset_index(drop=True), occurrences)


def _rules(
    every: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis, settings: Forecasting, duplicates: str
) -> tuple[str, str, np.ndarray]:
    """How rows combine, which copies count, and the positions of the summed copies that look like a slip.

    Copies among sales are sales. Among readings, which come one to a moment at even times, they are slips.
    """
    known = every[every[columns.target].notna()]
    is_copy = _copies(known, columns, axis)
    rows, distinct, none = known.reset_index(drop=True), known[~is_copy], np.zeros(0, int)
    is_chance = is_copy.any() and duplicates != "merge_equal" and agree_by_chance(rows, columns)
    rule = _aggregation(known if is_chance or duplicates == "keep" else distinct, columns, axis, settings)
    if rule != "sum" or duplicates != "merge" or is_chance:
        return rule, duplicates, none
    series = distinct.index.codes[0]
    is_shared = distinct.groupby([series, distinct[columns.time].to_numpy()]).size() > 1
    if is_shared.mean() > SHARED_PERIODS or not are_regular(distinct[columns.time], series):
        return rule, duplicates, none
    if settings.combine == "auto":
        return rule, "merge_equal", none
    return rule, duplicates, positions_of(known)[is_copy]


def _name_stretches(some: np.ndarray, every: np.ndarray, axis: TimeAxis) -> str:
    """The runs of `some` positions that no other of `every` one interrupts."""
    every = np.unique(every)
    places = np.flatnonzero(np.isin(every, some))
    runs = np.split(every[places], np.flatnonzero(np.diff(places) > 1) + 1)
    return listing((" to ".join(dict.fromkeys(map(axis.label, run[[0, -1]]))) for run in runs if len(run)), 4)


def _finer_periods(dated: pd.DataFrame, layout: SeriesLayout) -> str:
    """Advice, if a column that is not used tells apart the rows of a period, as months do those of a year."""
    columns = layout.columns
    wanted = FINER_UNITS.get(layout.axis.period or "", ())
    if layout.axis.period == "month" and not columns.parts:
        return ""
    for name in dated.columns.difference(columns.used, sort=False) if wanted else ():
        if (unit := evident_unit(name, dated[name].dropna().head(SAMPLED_ROWS))) in wanted:
            time = ", ".join(part.name for part in columns.parts) or columns.time
            return FINER_FINDING.format(unit=unit.replace("clock", "hour"), time=time, column=name)
    return ""


def _axis_of(known: pd.DataFrame, columns: SeriesColumns, frequency: str | None) -> TimeAxis:
    if known.empty:
        raise InputError(f'No row has both a time in "{columns.time}" and a value in "{columns.target}".')
    series, names = pd.factorize(columns.names(known))
    if len(names) > MOST_SERIES:
        raise InputError(
            f"columns.group names {len(names):,} series, but the limit is {MOST_SERIES:,}. Split the table."
        )
    return find_axis(known[columns.time], series, frequency)


def _aggregation(known: pd.DataFrame, columns: SeriesColumns, axis: TimeAxis, settings: Forecasting) -> str:
    """Rows are summed if they are events: many share a period, or they are scattered thinly over chosen periods.

    Where no row means zero, two rows mean two events.
    """
    if settings.combine != "auto":
        return settings.combine
    if known.groupby(level=KEYS).size().gt(1).mean() > (0 if settings.gaps == "zero" else SHARED_PERIODS):
        return "sum"
    strides = known.index.to_frame(index=False).groupby("series")["position"].diff().dropna()
    scattered = np.ptp(np.quantile(axis.elapsed(known[columns.time]), [0.1, 0.9])) > SCATTERED
    return "sum" if settings.frequency and scattered and strides.ne(1).mean() > SKIPPING else "mean"


def _grid(known: pd.Series, rows: pd.Series, *, absent_is_zero: bool) -> pd.MultiIndex:
    """Every period of each series from its first value to its last, or from its launch to the table's last."""
    ends = known.index.to_frame(index=False).groupby("series")["position"].agg(["min", "max"])
    last = ends["max"].max() if absent_is_zero else ends["max"]
    lengths = (last - ends["min"] + 1).to_numpy()
    if lengths.sum() > MOST_PERIODS:
        raise InputError(
            f"The series span {lengths.sum():,} periods, but the limit is {MOST_PERIODS:,}. Look for a mistyped date, "
            "or set a longer forecasting.frequency."
        )
    if absent_is_zero and (lengths + (waits := _waits(known, rows, ends["min"], last))).sum() <= MOST_PERIODS:
        lengths, ends["min"] = lengths + waits, ends["min"] - waits
    first_lines = lengths.cumsum() - lengths
    positions = np.arange(lengths.sum()) + np.repeat(ends["min"].to_numpy() - first_lines, lengths)
    return pd.MultiIndex.from_arrays([ends.index.repeat(lengths), positions], names=KEYS)


def _waits(known: pd.Series, rows: pd.Series, firsts: pd.Series, last: int) -> np.ndarray:
    """For each series, the periods from the table's first to its own first sale, or none if that was its launch.

    Where every period since has had a sale, the number of `rows` can show a launch that the sums leave open.
    """
    sales = rows.groupby(level="series").count().to_dict()
    waits = firsts.to_numpy() - firsts.min()
    values, positions, lines = known.to_numpy(float), positions_of(known), known.groupby(level="series").indices
    for number, (name, first) in enumerate(firsts.items()):
        life = np.zeros(last + 1 - first)
        life[positions[lines[name]] - first] = values[lines[name]]
        is_sudden = life.all() and (len(life) / (len(life) + waits[number])) ** sales[name] < FALSE_ALARMS
        if not waits[number] or not life[0] or is_sudden or is_beyond_chance(waits[number], life):
            waits[number] = 0
    return waits


def _check_filled(absent: np.ndarray, columns: SeriesColumns, axis: TimeAxis) -> None:
    if absent.mean() > 0.5:
        raise InputError(
            f'At one value per {axis.spacing}, {percent(absent.mean())} of the periods in "{columns.time}" have no '
            "row. If that means zero, set forecasting.gaps to zero. Otherwise look for a mistyped date, set a longer "
            "forecasting.frequency, or set forecasting.gaps to interpolate."
        )


def _with_horizon(layout: SeriesLayout, settings: Forecasting, lengths: pd.Series) -> SeriesLayout:
    columns, axis = layout.columns, layout.axis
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
    holidays = None if settings.holidays is None else tuple(settings.holidays)
    return replace(layout, horizon=horizon, seasons=tuple(seasons), holidays=holidays)


def _as_table(periods: pd.DataFrame, layout: SeriesLayout) -> pd.DataFrame:
    frame = layout.as_rows(periods)[layout.columns.used]
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
