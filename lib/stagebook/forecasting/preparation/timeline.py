"""Lays a table's rows out as evenly spaced series, and accounts for every row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.words import count, listing, names, quoted
from stagebook.drift.limits import count_outside, limits_of
from stagebook.errors import InputError
from stagebook.findings import Check, Finding
from stagebook.forecasting.axis import TimeAxis, runs_of
from stagebook.forecasting.calendar.closures import find_closures
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.preparation.clocks import clock_of, with_local_clock
from stagebook.forecasting.preparation.combining import COMBINED, PARTIAL, choose_rules, combine_rows
from stagebook.forecasting.preparation.copies import find_repeated_blocks
from stagebook.forecasting.preparation.frequency import find_axis
from stagebook.forecasting.preparation.grid import MOST_PERIODS, check_filled, grid_of
from stagebook.forecasting.preparation.periods import (
    FEWEST_PERIODS,
    dated_rows,
    index_by_period,
    positions_of,
    usual_margins,
)
from stagebook.forecasting.preparation.plans import check_conflicts
from stagebook.forecasting.series import SeriesLayout
from stagebook.forecasting.settings import ABSENCE_RULES, AGGREGATIONS, DAY, Forecasting
from stagebook.forecasting.time_parts import evident_unit
from stagebook.language import N_, sentences, tr, trc
from stagebook.table.reading import Spelling

MOST_SERIES = 20_000
"""A budget of time: every series is fitted once for the test and once for the model."""
USUAL_HORIZONS: dict[str | None, int] = {"year": 5, "half-year": 4, "quarter": 4, "month": 12, "week": 13}
OTHER_HORIZON = 12
SAMPLED_ROWS = 1000
"""Of each unused column, to see whether it is part of the time: a time budget."""

# The lines of the ledger, besides those of `combine_rows`.
UNDATED = N_("rows with no time, left out")
ZEROS = N_("periods with no row, taken as zero")
CLOSED = N_("periods with no value on days of closure, taken as zero")
MISSING = N_("periods with no value, kept as gaps")
UNUSED = N_("rows with no target before or after a series, left out")
EMPTY = N_("rows with no target, in a period whose other rows have one")

LAID_OUT = N_("{target} has one value per {spacing}, from {first} to {last}.")
LAID_OUT_IN_SERIES = N_("{target} has one value per {spacing} in {series:,} series, from {first} to {last}.")
PARTIAL_FINDING = N_("{rows} were left out, because they cover only part of the first or last {noun}.")
FINER_FINDING = N_("To forecast each {unit}, set columns.time to [{time}, {column}].")
PASTED_FINDING = N_("{rows} repeat earlier ones as if they had been pasted twice, and were summed with them.")
PASTED_ADVICE = N_("They fall in {periods}. Remove that second copy from the table.")
UNSTARTED_FINDING = N_(
    "{number:,} series ({series}) had no whole {noun} with a value, and got no forecast and no part in a total. "
    "To forecast a launch, give it a row for {last} with your estimate of {target}."
)
PLAN_FINDING = N_("{regressor} has {values} far outside the range of its history. Check the unit.")
CLOSED_FINDING = N_(
    "{periods} with no value count as closed, and so as zero: they fall on holidays or on days that recur."
)
CLOCK_FINDING = N_(
    "All times have one UTC offset. The forecast takes it that the clocks change as in {zone}, on {day}."
)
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
            message = tr(CLOSED_FINDING, periods=layout.periods(closed))
            checks.append(Check("closed_periods", (Finding("closed_periods", (layout.columns.target,), message),)))
        if layout.combine == "sum":
            advice = tr(PASTED_ADVICE, periods=self.pasted_in)
            checks.append(self._check("pasted_rows", self.pasted, PASTED_FINDING, advice))
        if unusual := tuple(self._unusual_plans()):
            checks.append(Check("unusual_plan", unusual))
        if self.unstarted:
            message = tr(
                UNSTARTED_FINDING,
                number=len(self.unstarted),
                series=names(sorted(map(layout.columns.label, self.unstarted)), 4),
                noun=axis.word,
                last=axis.label(axis.positions(self.periods[layout.columns.time]).max()),
                target=quoted(layout.columns.target),
            )
            checks.append(Check("no_history", (Finding("no_history", (layout.columns.target,), message),)))
        if axis.zone and axis.offset is not None and axis.divides_hours:
            ahead = axis.positions(self.periods[layout.columns.time]).max() + 1 + np.arange(layout.horizon)
            offsets = axis.times(ahead) - axis.localized(axis.times(ahead)).tz_convert(None)
            if (changed := offsets != pd.Timedelta(minutes=axis.offset)).any():
                message = tr(CLOCK_FINDING, zone=axis.zone, day=axis.label(ahead[changed][0]))
                checks.append(Check("guessed_clock", (Finding("guessed_clock", (layout.columns.time,), message),)))
        return checks

    def _unusual_plans(self) -> Iterator[Finding]:
        for name, labels in self.layout.columns.regressors.items():
            limits = None if labels else limits_of(self.periods[name])
            if limits and (outside := count_outside(self.planned[name], limits)):
                message = tr(PLAN_FINDING, regressor=quoted(name), values=count(outside, "planned value"))
                yield Finding("unusual_plan", (name,), message)

    def _check(self, code: str, rows: int, template: str, advice: str = "") -> Check:
        if not rows:
            return Check(code)
        message = tr(template, rows=count(rows, "row"), noun=self.layout.axis.word)
        return Check(code, (Finding(code, (self.layout.columns.target,), sentences(message, advice)),))

    def sentence(self) -> str:
        columns, axis = self.layout.columns, self.layout.axis
        positions = axis.positions(self.periods[columns.time])
        first, last = axis.label(positions.min()), axis.label(positions.max())
        target = quoted(columns.target)
        series = columns.names(self.periods).nunique()
        template = LAID_OUT_IN_SERIES if series > 1 else LAID_OUT
        said = [tr(template, target=target, spacing=axis.spacing, series=series, first=first, last=last)]
        if axis.cycle > 1:
            said.append(tr("Weekdays and times of day that never occur are skipped."))
        if axis.zone and axis.divides_hours:
            said.append(tr("Periods follow the local clock, which changes as in {zone}.", zone=axis.zone))
        if seasons := listing(map(self.layout.periods, self.layout.seasons)):
            said.append(tr("A pattern may repeat every {seasons}.", seasons=seasons))
        else:
            said.append(tr("No season is looked for. If it has one, set forecasting.seasons."))
        return sentences(*said)

    def evidence(self) -> list[str]:
        lines = [(number, tr(what)) for what, number in self.ledger.items() if number]
        if not lines:
            return [tr("Every row is one period, and no period is missing.")]
        return [table(pd.DataFrame(lines, columns=[trc("ledger", "count"), trc("ledger", "of")]))]

    def to_dict(self) -> dict[str, object]:
        """For `summary.json`."""
        return {
            "frequency": self.layout.axis.frequency,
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
    rule, duplicates, pasted = choose_rules(every, columns, axis, settings, duplicates)
    if rule == "sum" and duplicates == "merge" and not len(pasted):
        pasted = axis.positions(dated.loc[find_repeated_blocks(dated), columns.time])
    margins = usual_margins(every.loc[every[columns.target].notna(), columns.time], axis)
    layout = SeriesLayout(columns, axis, 1, combine=rule, gaps=settings.gaps, duplicates=duplicates, margins=margins)
    if rule == "sum" and duplicates == "merge_equal":
        layout = replace(layout, compared=tuple(name for name in rows if name not in columns.used))
    combined, counted, ledger = combine_rows(every, layout)

    absent_is_zero = ABSENCE_RULES[settings.gaps].is_zero(rule)
    grid = grid_of(combined[columns.target].dropna(), counted[columns.target], absent_is_zero=absent_is_zero)
    periods = combined.reindex(grid)
    exists = axis.occurrences(positions_of(periods)) > 0
    is_absent = exists & ~grid.isin(combined.index)
    if absent_is_zero:
        periods.loc[is_absent, columns.target] = 0.0
    elif settings.gaps == "auto":
        check_filled(is_absent, columns, axis)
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
        pasted_in=listing(map(axis.span, runs_of(pasted, among=positions_of(every))), 4),
        unstarted=every.index.unique("series").difference(grid.unique("series")).tolist(),
        is_sum_asked=settings.combine == "sum",
    )


def _finer_periods(dated: pd.DataFrame, layout: SeriesLayout) -> str:
    """Advice, if a column that is not used tells apart the rows of a period, as months do those of a year."""
    columns = layout.columns
    wanted = FINER_UNITS.get(layout.axis.period or "", ())
    if layout.axis.period == "month" and not columns.parts:
        return ""
    for name in dated.columns.difference(columns.used, sort=False) if wanted else ():
        if (unit := evident_unit(name, dated[name].dropna().head(SAMPLED_ROWS))) in wanted:
            time = ", ".join(part.name for part in columns.parts) or columns.time
            return tr(FINER_FINDING, unit=trc("period", unit.replace("clock", "hour")), time=time, column=name)
    return ""


def _axis_of(known: pd.DataFrame, columns: SeriesColumns, frequency: str | None) -> TimeAxis:
    if known.empty:
        raise InputError(
            tr(
                'No row has both a time in "{time}" and a value in "{target}".',
                time=columns.time,
                target=columns.target,
            )
        )
    series, names = pd.factorize(columns.names(known))
    if len(names) > MOST_SERIES:
        raise InputError(
            tr(
                "columns.group names {series:,} series, but the limit is {most:,}. Split the table.",
                series=len(names),
                most=MOST_SERIES,
            )
        )
    return find_axis(known[columns.time], series, frequency)


def _with_horizon(layout: SeriesLayout, settings: Forecasting, lengths: pd.Series) -> SeriesLayout:
    columns, axis = layout.columns, layout.axis
    longest = int(lengths.max())
    if longest < FEWEST_PERIODS:
        raise InputError(
            tr(
                '"{target}" has only {periods} of history. A forecast needs {fewest}.',
                target=columns.target,
                periods=count(longest, axis.noun),
                fewest=FEWEST_PERIODS,
            )
        )
    if settings.seasons is None:
        seasons = axis.seasons[:1] + [season for season in axis.seasons[1:] if longest >= 2 * season]
    else:
        seasons = sorted(set(settings.seasons) - {1})
    within_days = axis.unit == "second" and axis.step <= DAY and axis.seasons
    usual = 2 * axis.seasons[0] if within_days else USUAL_HORIZONS.get(axis.period, OTHER_HORIZON)
    horizon = settings.horizon or max(1, min(usual, longest // 4))
    if horizon * len(lengths) > MOST_PERIODS:
        raise InputError(
            tr("forecasting.horizon asks for over {most:,} forecasts in all. Shorten it.", most=MOST_PERIODS)
        )
    holidays = None if settings.holidays is None else tuple(settings.holidays)
    return replace(layout, horizon=horizon, seasons=tuple(seasons), holidays=holidays)


def _as_table(periods: pd.DataFrame, layout: SeriesLayout) -> pd.DataFrame:
    frame = layout.as_rows(periods)[layout.columns.used]
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
