"""Learns one history's calendar, over its days, weeks or months."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.forecasting.axis import DAYS_PER_YEAR, TimeAxis
from stagebook.forecasting.calendar.effects import (
    LONE_VARIATION,
    SHARED_SPREAD,
    CalendarRegression,
    Effects,
    Term,
    running_median,
)
from stagebook.forecasting.calendar.events import (
    LIKE_WEEKEND,
    MAKE_UP,
    date_numbers,
    working_year,
)
from stagebook.forecasting.calendar.hours import span_means
from stagebook.forecasting.calendar.months import hints_at_feast
from stagebook.forecasting.calendar.placing import misplacement
from stagebook.forecasting.calendar.windows import (
    Spans,
    Window,
    days_per_period,
    events_for,
    spans_of,
    window_table,
)
from stagebook.forecasting.estimation.adjustments import COMMON_ZEROS, fill_regressors
from stagebook.forecasting.series import SeriesLayout, TimeSeries

FEWEST_SPANS = 36
"""Fewer days, weeks or months cannot tell a holiday from their noise."""
ZERO_OFFSET = 0.02
"""Of the mean. It is added before the logarithm is taken, so that a closure has one."""
FAR_FROM_ZERO = 8
"""Above this many such offsets, a zero is a closure and no matter of chance: for counts, a mean of seven."""
CLOSED = 0.3
"""A value under this share of the usual one is a closure."""
LARGEST_PER_YEAR = 2
"""Of a sparse series' days. By chance, two of the largest then share a date in about 2% of series."""


class Scale(NamedTuple):
    """Where effects add up: the logarithm, the ratio to the level, or for a series with negative values its own."""

    unit: np.ndarray | float
    offset: float | None = None
    """Of the logarithm."""
    is_relative: bool = True

    def apply(self, values: np.ndarray) -> np.ndarray:
        return values / self.unit if self.offset is None else np.log(values / self.unit + self.offset)

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        values = self.unit * (scaled if self.offset is None else np.exp(scaled) - self.offset)
        return np.maximum(values, 0) if self.is_relative else values

    def factors(self, effects: np.ndarray) -> np.ndarray:
        """What effects multiply a value of the usual size by."""
        plain = self._replace(unit=1.0)
        return plain.undo(plain.apply(np.ones(1)) + effects)


class Learned(NamedTuple):
    spans: Spans
    values: np.ndarray
    """Of each span of the history."""
    scale: Scale
    effects: Effects
    seasons: tuple[int, ...]
    """Those that are left to the candidates."""
    is_shut: np.ndarray
    """For each span, whether its weekday is one that is nearly always zero."""


def learn_calendar(history: TimeSeries, horizon: int, shared: tuple[Term, ...], *, fits: bool = True) -> Learned | None:
    """None if there is nothing to learn, or too little to learn it from. Unless it `fits`, it takes what is shared."""
    layout = history.layout
    if not shared and (
        not fits or len(history) < FEWEST_SPANS or (layout.axis.unit == "month" and not hints_at_feast(history))
    ):
        return None
    spans = spans_of(layout.axis, history.start, history.end + horizon)
    events, numbers = events_for(layout.holidays, spans), spans.numbers[: len(history)]
    values = span_means(history, numbers, spans)
    if not events or not np.nan_to_num(values).any():
        return None
    size, slots = len(values), spans.slots
    is_shut = spans.by_slot(values == 0, np.mean) > 0.75 if size >= FEWEST_SPANS else np.zeros(len(slots), bool)
    is_shut &= spans.length == 1
    is_learnable = fits and np.isfinite(values).sum() >= FEWEST_SPANS and np.nanmin(values) < np.nanmax(values)
    if not is_learnable or is_shut[:size].all() or np.mean(values[~is_shut[:size]] == 0) >= COMMON_ZEROS:
        if shared or not is_learnable or spans.length > 1:
            return _borrowed(history, horizon, values, shared)
        return _sparse_peaks(history, horizon, values, spans)

    scale = _choose_scale(values, spans, may_log=all(term.is_logged for term in shared))
    scaled = scale.apply(np.pad(values, (0, len(slots) - size), constant_values=np.nan))[:size]
    profile = spans.by_slot(scaled - running_median(scaled, spans), np.median)
    table = window_table(events, spans, _weekend_gaps(profile, spans, layout))
    scaled = np.where(is_shut[:size] & (values == 0), np.nan, scaled - profile[:size])
    if scale.offset:  # where zero is far out, every closure lies equally deep, whatever its weekday and its year
        level = running_median(np.where(values > 0, scaled, np.nan), spans)
        is_closed = (values == 0) & ~is_shut[:size] & (level + profile[:size] > np.log(FAR_FROM_ZERO * scale.offset))
        scaled = np.where(is_closed, level + np.log(ZERO_OFFSET / 2), scaled)

    year = [season for season in layout.seasons if season in layout.axis.seasons and _is_year(season, layout.axis)]
    covered = (spans.starts[size - 1] - spans.starts[0]).astype(int) + spans.length
    has_year = covered >= 2 * 364 and (bool(year) or days_per_period(layout.axis) < 1)
    fixed = _fixed_terms(history, numbers, spans, is_shut)
    lent = shared if scale.is_relative else ()
    effects = CalendarRegression(scaled, fixed, spans, table, lent, has_year).fit()
    terms = tuple(term._replace(is_logged=scale.offset is not None) for term in effects.terms)
    effects = effects._replace(level=effects.level + profile, terms=terms)
    seasons = tuple(season for season in layout.seasons if not (has_year and season in year))
    opens = is_shut & (effects.holidays > (profile.max() - profile) / 2)
    effects = effects._replace(
        holidays=effects.holidays * (opens | ~is_shut), errors=effects.errors * (opens | ~is_shut)
    )
    return Learned(spans, values, scale, effects, seasons, is_shut)


@lru_cache(256)
def lent_factors(
    terms: tuple[Term, ...], axis: TimeAxis, countries: tuple[str, ...] | None, start: int, end: int
) -> np.ndarray:
    """What the terms multiply each span by, leaving out those that depend on a series' own weekdays."""
    spans = spans_of(axis, start, end)
    table = window_table(events_for(countries, spans), spans, {})
    effects = np.zeros(len(spans.starts))
    for term in terms:
        if spans.length > 1 or term.window.name not in (LIKE_WEEKEND, MAKE_UP):
            effects += term.effect * table.shares_of(term.window)
    factors = Scale(1.0, ZERO_OFFSET if terms[0].is_logged else None).factors(effects)
    return np.where(effects == 0, 1, factors)


@lru_cache(256)
def _lent_misplacement(
    terms: tuple[Term, ...], axis: TimeAxis, countries: tuple[str, ...] | None, start: int, end: int
) -> np.ndarray:
    """How much lower, and how much higher, `lent_factors` would be by the terms' other placings."""
    spans = spans_of(axis, start, end)
    table = window_table(events_for(countries, spans), spans, {})
    reach = misplacement(table, ((term.window, term.effect, term.placings) for term in terms))
    if not terms[0].is_logged:
        return reach
    return lent_factors(terms, axis, countries, start, end) * abs(np.expm1([-reach[0], reach[1]]))


def _borrowed(history: TimeSeries, horizon: int, values: np.ndarray, shared: tuple[Term, ...]) -> Learned | None:
    """A series that is too short or too sparse to show effects takes those of all the series."""
    if not shared or np.nanmin(history.values) < 0:
        return None
    layout, size, end = history.layout, len(values), history.end + horizon
    factors = lent_factors(shared, layout.axis, layout.holidays, history.start, end)
    scale = Scale(np.nansum(values) / max(np.isfinite(values) @ factors[:size], CLOSED))
    errors, never = SHARED_SPREAD * abs(factors - 1) * np.minimum(factors, 1), np.zeros(len(factors), bool)
    level = np.ones(len(factors))
    effects = Effects(level, 0 * level, factors - 1, errors, level[:size], never[:size])
    if any(term.placings for term in shared):
        effects = effects._replace(
            misplaced=_lent_misplacement(shared, layout.axis, layout.holidays, history.start, end)
        )
    return Learned(spans_of(layout.axis, history.start, end), values, scale, effects, layout.seasons, never)


def _sparse_peaks(history: TimeSeries, horizon: int, values: np.ndarray, spans: Spans) -> Learned | None:
    """Mostly zeros defeat the regression, but a date that holds their largest values in most years is a peak."""
    dates, known = date_numbers(spans.starts), np.nan_to_num(values)
    past = dates[: len(values)]
    years = np.bincount(past, np.isfinite(values))
    hits = np.bincount(past, known > np.sort(known)[-1 - LARGEST_PER_YEAR * int(years.max())])
    peaks = np.flatnonzero((hits > 1) & (hits > years / 2))
    if not len(peaks):
        return None
    rises = np.bincount(past, known)[peaks] / years[peaks] / np.nanmean(values[~np.isin(past, peaks)]).clip(1e-9) - 1
    terms = tuple(
        Term(Window("", "date", int(date), int(date)), float(rise), is_logged=False)
        for date, rise in zip(peaks, rises, strict=True)
    )
    learned = _borrowed(history, horizon, values, terms)
    if learned is None:
        return None
    columns, covariance = (dates[:, None] == peaks) * 1.0, np.diag((LONE_VARIATION * rises) ** 2)
    return learned._replace(effects=learned.effects._replace(terms=terms, columns=columns, covariance=covariance))


def _is_year(season: int, axis: TimeAxis) -> bool:
    """Of days or weeks."""
    return axis.unit == "second" and days_per_period(axis) >= 1 and season * days_per_period(axis) > 40


def _choose_scale(values: np.ndarray, spans: Spans, *, may_log: bool) -> Scale:
    """A closure takes from a week in proportion to its days, which a logarithm would bend."""
    known = values[np.isfinite(values)]
    if known.min() < 0:
        return Scale(known.std(), is_relative=False)
    if not may_log or (spans.length > 1 and (values < CLOSED * running_median(values, spans)).any()):
        year = pd.Series(values).rolling(round(DAYS_PER_YEAR / spans.length), center=True, min_periods=1).mean()
        level = np.fmax(year.to_numpy(), ZERO_OFFSET * known.mean())
        return Scale(np.pad(level, (0, len(spans.starts) - len(values)), "edge"))
    is_count = known.min() == 0 and (known % 1 == 0).all()
    return Scale(known.mean(), max(ZERO_OFFSET, is_count / known.mean()))


def _fixed_terms(history: TimeSeries, numbers: np.ndarray, spans: Spans, is_shut: np.ndarray) -> np.ndarray:
    """A level for each weekday or month, a trend and the regressors. The last two stand still in the horizon."""
    slots, size = spans.slots, numbers[-1] + 1
    open_slots = np.unique(slots[:size][~is_shut[:size]])
    regressors = pd.DataFrame(fill_regressors(history.regressors)).groupby(numbers).mean().to_numpy()
    regressors = (regressors - regressors.mean(axis=0)) / np.fmax(
        regressors.std(axis=0), 1e-12 * (1 + abs(regressors).max(axis=0))
    )
    ahead = len(slots) - size
    trend = np.pad(np.linspace(-1, 1, size), (0, ahead), "edge")
    return np.column_stack(
        [np.ones(len(slots)), slots[:, None] == open_slots[1:], trend, np.pad(regressors, ((0, ahead), (0, 0)))]
    )


def _weekend_gaps(profile: np.ndarray, spans: Spans, layout: SeriesLayout) -> dict[str, np.ndarray]:
    """What each day would gain by behaving as the weekend does, or as the working week does."""
    if not layout.holidays or spans.length > 1:
        return {}
    is_weekend = np.isin(spans.slots, working_year(layout.holidays[0], spans.years).weekend)
    if not is_weekend.any():
        return {LIKE_WEEKEND: 0 * profile}
    return {
        LIKE_WEEKEND: ~is_weekend * (profile[is_weekend].mean() - profile),
        MAKE_UP: is_weekend * (profile[~is_weekend].mean() - profile),
    }
