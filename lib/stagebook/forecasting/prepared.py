"""Makes one history ready for the candidates, and puts back into each forecast what was taken out."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_erosion

from stagebook.errors import InputError
from stagebook.forecasting.baselines import Baseline
from stagebook.forecasting.borrowing import Loan, launched
from stagebook.forecasting.calendar.adjustment import CalendarAdjustment, adjust_for_calendar
from stagebook.forecasting.calendar.effects import Term
from stagebook.forecasting.calendar.learning import CLOSED
from stagebook.forecasting.calendar.windows import days_per_period
from stagebook.forecasting.estimation.adjustments import MEDIAN_WINDOW, without_spikes
from stagebook.forecasting.outages import find_outages, without_outages
from stagebook.forecasting.paths import ForecastCandidate, Path, Unsupported
from stagebook.forecasting.relative import Relative
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.sparse import after_stop
from stagebook.language import tr, trc

EXPLOSION_RATE = 4
"""Beyond one range of the history, a forecast may stray this many more per history or two horizons, whichever is less.

Lower would refuse steady growth, and higher would let compounding through.
"""
WIDEST_INTERVAL = 5
"""In those same allowances. It cuts back an interval that undoing a logarithm has blown up."""
FEW_SERIES = 20
"""More are explored `quickly`. Fitting the calendar of three years of days takes about 50 ms."""


class Member(NamedTuple):
    path: Path
    uses_regressors: bool
    """If so, their effects are still to be added to the path."""


class Prepared:
    """A history's recent `values`, with the missing ones interpolated, and what is left as each part is taken out.

    `ordinary` is without the calendar and the `outages`, `unexplained` also without borrowed seasons and the
    regressors' effects, and `rest` also without spikes. Models get `rest`, and the `seasons` that are left.
    """

    def __init__(
        self, history: TimeSeries, horizon: int, loan: Loan | None = None, *, fits_calendar: bool = True
    ) -> None:
        self.floor = 0.0 if np.nanmin(history.values) >= 0 else -np.inf
        self.scale = history.scale
        self.traits = history.traits
        self.horizon = horizon
        whole, history = history, launched(history)
        self.history = history.recent()
        self.values = self.history.filled()
        if loan:
            seasons = tuple(season for season in history.layout.seasons if season not in loan.seasons)
            history = replace(history, layout=replace(history.layout, seasons=seasons))
        self.calendar = adjust_for_calendar(history, horizon, loan.terms if loan else (), fits=fits_calendar)
        outages = [run + whole.start for run in find_outages(whole)]
        outages = [run for run in outages if not _is_explained(run - self.history.start, self.calendar, loan)]
        self.outages = np.concatenate([np.zeros(0, int), *outages])
        if outages:
            history = without_outages(history, [run - history.start for run in outages], whole.layout.seasons)
            self.calendar = adjust_for_calendar(history, horizon, loan.terms if loan else (), fits=fits_calendar)
        self.ordinary = self.calendar.ordinary.filled()
        self.seasons = self.calendar.ordinary.layout.seasons
        self.relative = Relative(self.history, self.ordinary, self.seasons, horizon, loan)
        self.effects = self.relative.effects.linear
        self.explained = self.relative.explained
        self.unexplained = self.relative.rest
        self.rest = without_spikes(self.unexplained, self.seasons)

    def forecast(self, candidate: ForecastCandidate) -> Member:
        if isinstance(candidate, Baseline):
            path = _Guard(self.values, self.history.layout.seasons, self.horizon).forecast(candidate)
            return Member(path, uses_regressors=False)
        if self.relative.has_stopped:
            return Member(after_stop(self.values, int(self.traits.stopped), self.horizon), uses_regressors=False)
        if self.relative.is_new:
            path = self.relative.level.forecast(self.rest, self.seasons, self.horizon)
        else:
            path = self._guard.forecast(candidate)
        path = self.calendar.restore(self.relative.restore(path))
        if self.history.regressors.size:
            usual = self.explained.mean()
            fitted = path.fitted - usual + latest(self.explained, len(path.fitted))
            path = Path(path.mean - usual, path.low - usual, path.high - usual, fitted, path.form)
        return Member(path, uses_regressors=True)

    @cached_property
    def _guard(self) -> "_Guard":
        return _Guard(self.rest, self.seasons, self.horizon)


def _is_explained(run: np.ndarray, calendar: CalendarAdjustment, loan: Loan | None) -> bool:
    """Whether zeros at these indices of the recent history precede it, or the calendar or a loan has them already."""
    if (run := run[run >= 0]).size == 0:
        return True
    is_closed = np.isin(run + calendar.ordinary.start, calendar.closures) | (calendar.holiday_factor[run] < CLOSED)
    return bool(is_closed.all() or (loan and loan.factors[run].mean() < CLOSED))


def find_spikes(series: TimeSeries, shared: tuple[Term, ...] = (), *, quickly: bool = False) -> list[int]:
    """The positions of the values that models leave out. `shared` has the holidays that all the series show.

    `quickly`, its own calendar is fitted only if those leave something that may be a spike or a closure.
    """
    if quickly:
        rough = _examined(series, shared, quickly=True)
        is_low = rough.rest < CLOSED * np.median(rough.rest)
        may_be_closed = rough.outages.size or binary_erosion(is_low, np.ones(MEDIAN_WINDOW // 2 + 1)).any()
        if (rough.rest == rough.unexplained).all() and not may_be_closed:
            return []
    prepared = _examined(series, shared, quickly=False)
    is_spike = (prepared.rest != prepared.unexplained) & np.isfinite(prepared.history.values)
    is_spike &= prepared.calendar.holiday_factor >= CLOSED  # dividing a closure out magnifies its noise
    closures = np.union1d(prepared.calendar.closures, prepared.outages)
    return np.union1d(prepared.history.start + np.flatnonzero(is_spike), closures).tolist()


def _examined(series: TimeSeries, shared: tuple[Term, ...], *, quickly: bool) -> Prepared:
    """`quickly`, with only the `shared` calendar, and without the year that its own would take from the seasons."""
    layout = series.layout
    if quickly and days_per_period(layout.axis) == 1:
        series = replace(series.recent(), layout=replace(layout, seasons=layout.seasons[:1]))
    loan = Loan(np.ones(len(series)), np.zeros(0), terms=shared) if shared else None
    return Prepared(series, 0, loan, fits_calendar=not quickly)


def as_learned(series: TimeSeries, shared: tuple[Term, ...] = (), *, quickly: bool = False) -> TimeSeries:
    """With its recent periods as models get them, but for the year's smooth shape. Itself if that is the same."""
    regressors = np.where(np.isinf(series.regressors), np.nan, series.regressors)
    prepared = _examined(replace(series, regressors=regressors), shared, quickly=quickly)
    recent = prepared.calendar.without_holidays.values + (prepared.rest - prepared.ordinary)
    if np.array_equal(recent, prepared.history.values, equal_nan=True):
        return series
    return replace(series, values=np.r_[series.values[: -len(recent)], recent])


def latest(values: np.ndarray, how_many: int) -> np.ndarray:
    """Unlike `values[-how_many:]`, this is empty for 0."""
    return values[len(values) - how_many :]


class _Guard:
    """Refuses a forecast that leaves the range of the `values` by several times its width, however well it fits."""

    def __init__(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> None:
        self.values, self.seasons, self.horizon = values, seasons, horizon
        least, most = values.min(), values.max()
        self.is_constant = len(values) > 1 and most - least <= 1e-12 * max(-least, most)
        span = min(len(values), 2 * horizon + 4)
        allowance = (most - least) * (1 + EXPLOSION_RATE / span * np.arange(1, horizon + 1))
        self.lowest, self.highest, self.widest = least - allowance, most + allowance, WIDEST_INTERVAL * allowance

    def forecast(self, candidate: ForecastCandidate) -> Path:
        values, horizon = self.values, self.horizon
        if self.is_constant:
            return Path.around(np.full(horizon, values[-1]), np.zeros(horizon), values, trc("form", "constant"))
        try:
            path = candidate.forecast(values.copy(), self.seasons, horizon)
        except (ValueError, ArithmeticError) as error:
            raise Unsupported(tr("its fit failed ({error})", error=type(error).__name__)) from error
        if not isinstance(path, Path):
            raise InputError(
                tr(
                    "{candidate}.forecast must give an fc.Path. End it with:\n\n"
                    "    return fc.Path.around(mean, standard_errors, fitted)",
                    candidate=type(candidate).__name__,
                )
            )
        mean = path.mean
        if not len(mean) == len(path.low) == len(path.high) == horizon:
            raise InputError(
                tr(
                    "{candidate}.forecast must give {horizon} values for mean, low and high.",
                    candidate=type(candidate).__name__,
                    horizon=horizon,
                )
            )
        widest = self.widest + abs(mean)
        low = np.minimum(np.maximum(path.low, mean - widest), mean)
        high = np.maximum(np.minimum(path.high, mean + widest), mean)
        if not ((self.lowest <= mean) & (mean <= self.highest) & (low <= high)).all():  # a NaN fails too
            raise Unsupported(tr("its forecast explodes"))
        return Path(mean, low, high, path.fitted, path.form)
