"""The first three stages of a forecast: its periods, what is wrong with them, and what models get beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from stagebook.clean.pandas_step import RowFunction
from stagebook.display.aliases import is_private
from stagebook.display.blocks import Note, Result
from stagebook.display.words import count, names
from stagebook.errors import InputError
from stagebook.findings import Checks
from stagebook.forecasting.columns import SeriesColumns, assign_columns
from stagebook.forecasting.exploration import checks
from stagebook.forecasting.exploration.holidays import CalendarEffects
from stagebook.forecasting.exploration.identification import RegressorEffects, checked_orders, regressor_effects
from stagebook.forecasting.exploration.overview import History
from stagebook.forecasting.preparation import rows
from stagebook.forecasting.preparation.clocks import on_clock
from stagebook.forecasting.preparation.timeline import Timeline, make_timeline
from stagebook.forecasting.series import SeriesLayout, TimeSeries, choose_focus, series_of
from stagebook.forecasting.totals.hierarchy import find_hierarchy
from stagebook.language import N_, sentences, tr
from stagebook.params.schema import Params
from stagebook.stages.edits import DERIVE, changed_too_late, check_columns_unchanged, check_nothing_set_since
from stagebook.stages.forecasting.edits import EditedPeriods, add_function, apply_edits
from stagebook.stages.forecasting.shares import SeriesShares
from stagebook.study.dividing import divide, each_column
from stagebook.study.hiding import check_named, describe_hidden
from stagebook.study.study import Study
from stagebook.table import Reading, Table

POOLED_PERIODS = N_("These are the pooled study's periods for this value. Its page accounts for every row.")


@dataclass(frozen=True, eq=False, repr=False)
class Periods(Result):
    """The table as evenly spaced series, with an account of every row."""

    _table: Table
    _valid: rows.ValidRows
    _timeline: Timeline
    _checks: Checks
    _is_part: bool = False

    def sentence(self) -> str:
        return self._timeline.sentence()

    def evidence(self) -> list[str]:
        if self._is_part:
            return [tr(POOLED_PERIODS)]
        shown = self._timeline.evidence()
        if self._valid.dropped or self._valid.blanked:
            shown.insert(0, self._valid.sentence())
        if self._checks.findings:
            shown += [self._checks.sentence(), *self._checks.evidence()]
        return shown


def find_periods(study: Study, table: Table) -> Periods:
    """Find the length of a period and the seasons, and combine the rows into one value per series and period.

    >>> study = sb.open_study("airline")
    >>> sb.find_periods(study, study.read_table())
    “passengers” has one value per month, from 1949-01 to 1960-12. A pattern may repeat every 12 months.
    """
    if not table.frame.equals(study.frame_as_read(table)):
        raise InputError(
            tr(
                "A cell has changed `table.frame`, which new rows would not follow. Remove that. Correct values and "
                "drop periods in `train`, and make regressors in derive in 03_features."
            )
        )
    if study.part:
        periods, planned, layout = (study.read(f"pooled_{name}") for name in ("periods", "planned", "layout"))
        timeline = Timeline(periods, planned, layout, ledger={})
        return Periods(table, rows.ValidRows(table.frame, 0, 0), timeline, Checks([]), _is_part=True)
    table, valid, timeline = lay_out(table, study.params)
    return Periods(table, valid, timeline, study.note(timeline.checks))


def lay_out(table: Table, params: Params) -> tuple[Table, rows.ValidRows, Timeline]:
    """The table on the clock that it is forecast on, the rows that count, and their periods."""
    cleaning, columns = params.cleaning, _with_each(assign_columns(table, params), each_column(table, params))
    settings = params.forecasting
    if settings.time_zone and not columns.parts:
        table = on_clock(table, columns.time, settings.time_zone)
    valid = rows.valid_rows(table, columns, cleaning)
    spelling = table.reading.columns.get(columns.time)
    timeline = make_timeline(valid.rows, columns, settings, duplicates=cleaning.duplicates, spelling=spelling)
    layout = replace(timeline.layout, cleaning=rows.defining_settings(table, columns, cleaning))
    timeline = replace(timeline, layout=layout)
    if settings.totals and columns.groups:  # so that totals which cannot be made are refused in the first stage
        find_hierarchy(columns, sorted(columns.names(timeline.periods).unique()), layout.horizon)
    return table, valid, timeline


def _with_each(columns: SeriesColumns, each: str | None) -> SeriesColumns:
    """The column of `each` is a key of the series, in the pooled study and in those of its values."""
    if each is None or each in columns.groups:
        return columns
    if each in columns.regressors:
        raise InputError(
            tr('each is "{each}", which forecasting.regressors names too. Take it out of one of them.', each=each)
        )
    return replace(columns, group=(each, *columns.groups), private=columns.private or is_private(each))


@dataclass(frozen=True, eq=False, repr=False)
class SealedPeriods(Result):
    """The periods that may be looked at. The sealed ones stay inside it."""

    _study: Study
    _periods: Periods
    _split: rows.PeriodSplit

    @property
    def train(self) -> pd.DataFrame:
        """A row per series and training period: the time, any group, the target and any regressors."""
        return self._split.train.copy(deep=False)

    @property
    def target(self) -> str:
        """The column to forecast."""
        return self._split.layout.columns.target

    def history(self, train: pd.DataFrame) -> History:
        """`train` as series. Of many, the largest is examined closely, or the one that `forecasting.focus` names."""
        return _history(self._study, series_of(self._edited(train).periods, self._split.layout))

    def save(self, train: pd.DataFrame) -> Note:
        """Hand the periods on to the next stage, with any that were dropped or corrected in `train`."""
        study, split, edited = self._study, self._split, self._edited(train)
        table, timeline, columns = self._periods._table, self._periods._timeline, split.layout.columns
        study.write("train", edited.periods)
        study.write("test", split.test)
        study.write("planned", timeline.planned)
        study.write("layout", split.layout)
        study.write("reading", table.reading.to_dict())
        study.record(
            task="forecasting",
            target=columns.target,
            timeline=timeline,
            rows={
                "read": len(table.frame),
                "train": _values(edited.periods, split.layout),
                "test": _values(split.test, split.layout),
            },
            columns={name: {"kind": kind, "used": name in columns.used} for name, kind in table.kinds.items()},
        )
        study.record(columns={name: {"private": reason} for name, reason in study.private.items()})
        if study.params.each and not study.part:
            divide(study, table, SeriesShares(timeline, split, study.params.forecasting.focus), layout=split.layout)
        saved = tr(
            "Saved {periods}, and sealed {sealed:,}.",
            periods=count(len(edited.periods), "training period"),
            sealed=len(split.test),
        )
        return Note(sentences(*edited.sentences, saved))

    def sentence(self) -> str:
        return self._split.sentence()

    def evidence(self) -> list[str]:
        return [describe_hidden(self._study.private)]

    def _edited(self, train: pd.DataFrame) -> EditedPeriods:
        return apply_edits(train, self._split.train, self._split.layout.columns)


def seal_periods(study: Study, periods: Periods) -> SealedPeriods:
    """Set the last `forecasting.horizon` periods of each series aside for the final test, but never over half.

    >>> study = sb.open_study("airline")
    >>> split = sb.seal_periods(study, sb.find_periods(study, study.read_table()))
    >>> split.history(split.train).y.tail(2).tolist()
    [362.0, 405.0]
    """
    return SealedPeriods(study, periods, rows.split_periods(periods._timeline.periods, periods._timeline.layout))


@dataclass(frozen=True, eq=False, repr=False)
class CleanedSeries(Result):
    """The series that models learn from, and what the notebook has done to them."""

    _study: Study
    _given: pd.DataFrame
    _periods: pd.DataFrame
    _layout: SeriesLayout
    _series: list[TimeSeries]
    _done: list[str]

    def missing(self) -> Result:
        """Count the missing periods, and draw how they are interpolated."""
        missing = checks.MissingPeriods(self._series)
        self._study.note(missing.check)
        return missing

    def check(self) -> Checks:
        """Look for spikes, and for series that are short, constant or mostly zero.

        Spikes reach the front page only from the next stage, if no regressor explains them.
        """
        found = checks.check_series(self._series)
        self._study.note(check for check in found if check.code != "spikes")
        return Checks(found)

    def signs(self) -> Note:
        """Say what zeros and negative values rule out."""
        return Note(checks.describe_signs(self._series))

    def save(self, train: pd.DataFrame) -> Note:
        """Hand on the periods that stay, and `clean`. `train` must be as it was given to `clean_series`."""
        if not self._given.equals(train):
            raise changed_too_late("train", "clean_series")
        self._study.write("cleaned", self._periods)
        self._study.write("cleaned_layout", self._layout)
        self._study.record(rows={"train": _values(self._periods, self._layout)})
        return Note(
            tr(
                "Saved {periods} of {series:,} series.",
                periods=count(len(self._periods), "period"),
                series=len(self._series),
            )
        )

    def sentence(self) -> str:
        return sentences(*self._done) or tr("This notebook changes no value, and leaves out no period.")


def clean_series(study: Study, train: pd.DataFrame, clean: RowFunction | None = None) -> CleanedSeries:
    """Take over the edits to `train`, and try `clean` on the regressors.

    Series and early periods may have been dropped, and up to a tenth of a series' values corrected. A later period
    that was dropped, or set to NaN, counts as missing.

    >>> study = sb.open_study("airline")
    >>> train = study.read("train")
    >>> sb.clean_series(study, train[train["month"] >= "1951"])
    The notebook leaves out 24 periods at the start.
    """
    layout = study.read("layout")
    edited = apply_edits(train, study.read("train"), layout.columns)
    layout, done = add_function(study, layout, edited.periods, clean)
    series = series_of(edited.periods, layout)
    if focus := study.params.forecasting.focus:
        choose_focus(series, focus)  # it may have been dropped
    return CleanedSeries(study, train.copy(deep=False), edited.periods, layout, series, [*edited.sentences, *done])


@dataclass(frozen=True, eq=False, repr=False)
class Regressors(Result):
    """What models get beside the series' own past, and the effect of each."""

    history: History
    """The cleaned series."""
    _study: Study
    _layout: SeriesLayout
    _effects: RegressorEffects | None
    _spikes: Checks
    _done: list[str]

    def to_frame(self) -> pd.DataFrame:
        """Each regressor's effect per unit, and the swing that it explains. Of many series, the median."""
        return self._effects.to_frame() if self._effects else pd.DataFrame()

    def calendar(self) -> CalendarEffects:
        """Estimate the effects of holidays and of peaks on fixed dates, beside those of the regressors."""
        ahead = 2 * self._layout.horizon  # the sealed periods, and then the forecast
        effects = CalendarEffects(self.history._series, self.history._focus, ahead)
        self._study.note(effects.check)
        self._study.record(holidays=effects)
        return effects

    def save(self, train: pd.DataFrame, order: Sequence[int], seasonal_order: Sequence[int] | None) -> Note:
        """Hand on `derive`, and the orders of the candidate "given ARIMA". `train` must be as it was read."""
        _check_unchanged(train, self._study.read("cleaned"), self._layout)
        check_nothing_set_since("arima_design")
        orders = checked_orders(order, seasonal_order)
        self._study.write("orders", orders)
        self._study.write("derived_layout", self._layout)
        if seasonal := orders["seasonal"]:
            return Note(
                tr(
                    "Saved the order {order}, and the seasonal order {seasonal}.",
                    order=tuple(map(int, order)),
                    seasonal=tuple(seasonal),
                )
            )
        return Note(tr("Saved the order {order}.", order=tuple(map(int, order))))

    def sentence(self) -> str:
        found = (
            self._effects.sentence()
            if self._effects
            else tr("There are none: models learn from the series and the calendar alone.")
        )
        return sentences(*self._done, found, self.history._adjustment)

    def evidence(self) -> list[str]:
        shown = self._effects.evidence() if self._effects else []
        if self._effects:
            shown += self._spikes.evidence()
        if calendar := self._layout.columns.calendar:
            shown.append(
                tr("The forecast works out the coming values of {regressors} by itself.", regressors=names(calendar))
            )
        return shown


def derive_regressors(study: Study, train: pd.DataFrame, derive: RowFunction | None = None) -> Regressors:
    """Run `derive` on each period's time, group and regressors, and estimate the effect of all that it gives.

    >>> study = sb.open_study("airline")
    >>> regressors = sb.derive_regressors(study, study.read("cleaned"))
    >>> regressors.history.make_stationary().suggest_orders().order
    (0, 1, 1)
    """
    periods, layout = study.read("cleaned"), study.read("cleaned_layout")
    _check_unchanged(train, periods, layout)
    cleaned = list(layout.columns.modelled)
    layout, done = add_function(study, layout, periods, derive)
    reading = Reading.from_dict(study.read("reading"))
    check_named(study.params, [*reading.columns, *reading.queried_columns, *cleaned, *layout.columns.modelled])
    series = series_of(periods, layout)
    effects = regressor_effects(series) if layout.columns.modelled else None
    spikes = study.note(checks.check_spikes(series))
    return Regressors(_history(study, series), study, layout, effects, spikes, done)


def _values(periods: pd.DataFrame, layout: SeriesLayout) -> int:
    """A missing period has a line, but no value."""
    return int(periods[layout.columns.target].count())


def _history(study: Study, series: list[TimeSeries]) -> History:
    return History(series, choose_focus(series, study.params.forecasting.focus))


def _check_unchanged(train: pd.DataFrame, cleaned: pd.DataFrame, layout: SeriesLayout) -> None:
    if cleaned.equals(train):
        return
    if isinstance(train, pd.DataFrame) and train.index.equals(cleaned.index):
        check_columns_unchanged(train.drop(columns=layout.columns.target, errors="ignore"), cleaned, None, DERIVE)
    if done := apply_edits(train, cleaned, layout.columns).sentences:
        changed = tr("A cell has changed `train`, which this stage does not hand on.")
        raise InputError(sentences(changed, *done, tr("Move that to 02_cleaning, after the cell that reads `train`.")))
