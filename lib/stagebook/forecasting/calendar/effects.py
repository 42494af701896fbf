"""Estimates the year's smooth shape and the effects of windows of days, on a scale where they add up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import label, maximum_position, median_filter
from scipy.special import bdtrc, ndtr, ndtri, stdtrit

from stagebook.forecasting.calendar.events import date_numbers
from stagebook.forecasting.calendar.placing import Placing, misplacement, other_placings
from stagebook.forecasting.calendar.regression import RECURS, VAGUE, Noise, Regression, Search, fit_noise
from stagebook.forecasting.calendar.windows import Spans, Window, WindowTable

HARMONICS = ((1,), (2,), (3, 4), range(5, 9), range(9, 15), range(15, 23))
"""Of the year, in bands that are shrunk together. Sharper features are windows of dates."""
WAVE_PRIOR = 0.01
"""The variance from which each band's own is learned."""
MEDIAN_DAYS = 91
"""A running median this wide ignores a closure of three weeks, even at the end of the history."""
SHIFT_DAYS = 35
LEVEL_SHIFT = 4
"""A level shift lasts half of those days, and is this many times the upper decile of the running median's changes."""
DEEP = -1.0
"""An effect below this, which leaves about a third, has a noise of its own."""
OUTLIER = 4.5
"""In robust standard deviations from that median. Such a value does not count, unless a window explains it."""
FIRST_MARGIN = 1.0
"""Added to every threshold while outliers still count, so that only gross effects are taken then."""
COINCIDENCE_MARGIN = 0.7
"""Taken off a threshold where outliers are counted, since counts can reach only a few probabilities."""
DAILY_VARIATION = 0.04
"""An effect is taken to vary by this share of its size from one day of its window to the next."""
LONE_VARIATION = 0.3
"""And by this share from one occurrence to the next, until more than one has shown otherwise. Both are judgements."""
CARRIED_OVER = 0.4
"""The correlation between one occurrence's departure from the usual effect and the next's."""
CARRIED_GROWTH = 0.5
"""A peak that has grown every time is expected to grow once more, by this share of its mean step. A judgement."""
FIRST_WEEK = 0.7
FURTHER_WEEK = 0.4
"""In months, the largest prior spread of the effect in a week next to a feast, and what each further week leaves of it.

Both were set on simulated Spring Festivals of one to four weeks.
"""
SHARED_SPREAD = 0.4
"""How far a series' effect is expected to lie from that of all the series together, as a share of it."""


class Term(NamedTuple):
    """A window's effect, per whole span, on the scale where effects add up."""

    window: Window
    effect: float
    is_logged: bool = True
    """Otherwise the effect is a share of the level."""
    is_latest: bool = False
    """Whether it has grown or faded every time, so that this is its latest size."""
    placings: tuple[Placing, ...] = ()
    """In weeks, the other windows that fit the history about as well."""


class Effects(NamedTuple):
    """The parts of a series, for each span of the history and the horizon."""

    level: np.ndarray
    """With the weekdays' or months' effects, and the regressors'."""
    year: np.ndarray
    holidays: np.ndarray
    errors: np.ndarray
    """The standard errors of `holidays`."""
    trust: np.ndarray
    """How much each span of the history says about the level, from 0 to 1."""
    is_outlier: np.ndarray
    terms: tuple[Term, ...] = ()
    columns: np.ndarray = np.zeros((0, 0))
    """Each term's share of each span."""
    covariance: np.ndarray = np.zeros((0, 0))
    """Of the terms' effects."""
    misplaced: np.ndarray = np.zeros((2, 1))
    """How much lower, and how much higher, `holidays` would be by the terms' other placings."""


def running_median(values: np.ndarray, spans: Spans, days: int = MEDIAN_DAYS) -> np.ndarray:
    """Of the values that are known."""
    known = np.flatnonzero(np.isfinite(values))
    width = min(max(7, int(days / spans.length)), len(known))
    return np.interp(np.arange(len(values)), known, median_filter(values[known], width, mode="mirror"))


class CalendarRegression:
    """`values` may be missing. The columns of `fixed` run through the horizon, and are fitted before any window."""

    def __init__(
        self,
        values: np.ndarray,
        fixed: np.ndarray,
        spans: Spans,
        table: WindowTable,
        shared: Sequence[Term],
        has_year: bool,
    ) -> None:
        self.spans, self.table, self.size, self.is_known = spans, table, len(values), np.isfinite(values)
        if has_year:
            fixed = np.column_stack([fixed, np.arange(len(fixed))[:, None] >= _level_shifts(values, spans)])
        self.fixed = fixed
        self.waves, self.bands = _waves(spans, HARMONICS if has_year else (), fixed.shape[1])
        self.base_priors = np.r_[np.full(fixed.shape[1], VAGUE), np.full(self.waves.shape[1], WAVE_PRIOR)]
        # What is lent is subtracted, so that a window's coefficient is this series' departure from it.
        self.lent = {number: term.effect for term in shared if (number := table.find(term.window)) is not None}
        self.lent_placings = {table.find(term.window): term.placings for term in shared}
        self.windows = {number: table.occurrences(number) for number in self.lent}
        self.reaches: dict[int, float] = {}  # prior variances, in months
        self.assumed = self._design()[:, len(self.base_priors) :] @ np.array(list(self.lent.values()))
        self.values = np.nan_to_num(values - self.assumed[: self.size])
        self.is_outlier = self._outliers(self.values)
        self.weights = (self.is_known & ~self.is_outlier).astype(float)
        # The noise is first measured with the year still in it, lest a wandering level pass for a season.
        past = fixed[: self.size]
        self.residuals = (
            self.values - past @ np.linalg.lstsq(past * self.weights[:, None], self.values * self.weights)[0]
        )

    def fit(self) -> Effects:
        for margin in (FIRST_MARGIN, 0):
            terms = self.fixed.shape[1] + len(self.windows)
            self.shape, self.variance = fit_noise(self.residuals, self.weights, terms)
            self._add_windows(margin)
            self._reweigh()
            estimates = self._prune()
        return self._effects(self._spread_out(estimates) if self.spans.are_months else estimates)

    def _spread_out(self, estimates: dict[int, float]) -> dict[int, float]:
        """Months show that a feast matters, but hardly for how long. So all reaches stay, and longer ones shrink."""
        table = self.table
        largest_last = sorted(estimates.keys() - self.lent.keys(), key=lambda one: abs(estimates[one]))
        feasts = {table.window(one).name: min(abs(estimates[one]), FIRST_WEEK) for one in largest_last}
        self.reaches = {one: (FURTHER_WEEK * estimates[one]) ** 2 for one in largest_last}
        for number in range(len(table)):
            name, kind, first, last = table.window(number)
            if name in feasts and kind == "holiday" and (first == 0 or last == -1):
                self.windows[number] = table.occurrences(number)
                spread = feasts[name] * FURTHER_WEEK ** ((last - first) // 7)
                self.reaches[number] = max(spread**2, self.reaches.get(number, 0))
        design = self._design()[: self.size]
        coefficients, _ = self._regression(design, self.weights).posterior(self._priors())
        self.residuals = self.values - design @ coefficients
        own = zip(self.windows, coefficients[len(self.base_priors) :], strict=True)
        return {one: self.lent.get(one, 0) + effect for one, effect in own}

    def _add_windows(self, margin: float) -> None:
        """With a margin, outliers count too, since they may be what recurs."""
        design = self._design()[: self.size]
        regression = self._regression(design, self.weights)
        self.base_priors = regression.learn_priors(self._priors(), self.bands)[: len(self.base_priors)]
        search = Search(self.table, Noise(self.is_known * 1.0 if margin else self.weights, *self.shape), self.variance)
        found = {one: self.table.occurrences(one) for one in search.extend(self.values, design, self._priors(), margin)}
        if margin and found and not self.spans.are_months:
            residuals = self.values - design @ regression.posterior(self._priors())[0]
            found = _beyond_chance(found, self._outliers(residuals), self.table)
        self.windows |= found

    def _reweigh(self) -> None:
        design, first = self._design()[: self.size], len(self.base_priors)
        is_covered = design[:, first:].any(axis=1)
        weights = np.where(is_covered & self.is_known, 1, self.weights)
        coefficients, _ = self._regression(design, weights).posterior(self._priors())
        self.residuals = self.values - design @ coefficients
        self.is_outlier = self._outliers(self.residuals)
        scatter = self._scatter(self.assumed[: self.size] + design[:, first:] @ coefficients[first:])
        by_weekday = _slot_weights(self.residuals, Noise(weights, *self.shape), self.spans)
        counts = self.is_known & (is_covered | ~self.is_outlier)
        self.weights = counts * by_weekday * self.variance / (self.variance + scatter)

    def _prune(self) -> dict[int, float]:
        """Drops the windows that no longer stand out, and gives the others' effects."""
        least = [0 if one in self.lent else self.table.thresholds[one] - FIRST_MARGIN / 2 for one in self.windows]
        regression = self._regression(self._design()[: self.size], self.weights)
        kept = regression.prune(self._priors(), np.r_[0 * self.base_priors, least])
        columns = {one: at for at, one in enumerate(self.windows, len(self.base_priors)) if at in kept}
        self.windows = {one: self.windows[one] for one in columns}
        self.residuals = self.values - self._design()[: self.size] @ np.array(list(kept.values()))
        return {one: self.lent.get(one, 0) + kept[at] for one, at in columns.items()}

    def _effects(self, estimates: dict[int, float]) -> Effects:
        """Each occurrence may depart from its window's usual effect, by as much as the occurrences have differed."""
        noise, size, first = Noise(self.weights, *self.shape), self.size, len(self.base_priors)
        departures = [
            _departures(self.windows[one], effect, self.residuals, noise, self.variance)
            for one, effect in estimates.items()
        ]
        design, priors = np.column_stack([self._design(), *(columns for columns, _ in departures)]), self._priors()
        priors = np.pad(priors, (0, design.shape[1] - len(priors)), constant_values=1)
        coefficients, covariance = self._regression(design[:size], self.weights).posterior(priors)
        of_fixed, of_waves, of_events = np.split(coefficients, [self.fixed.shape[1], first])
        events, covariance = design[:, first:], covariance[first:, first:]
        holidays = self.assumed + events @ of_events
        variances = ((events @ covariance) * events).sum(axis=1) + self._scatter(holidays)
        level = np.pad(noise.level(self.values - design[:size] @ coefficients), (0, len(design) - size), "edge")
        terms = tuple(
            Term(self.table.window(one), float(self.lent.get(one, 0) + effect), True, is_latest, self._placings(one))
            for one, effect, (_, is_latest) in zip(self.windows, of_events, departures, strict=False)
        )
        return Effects(
            level + self.fixed @ of_fixed,
            self.waves @ of_waves,
            holidays,
            np.sqrt(variances),
            self.variance / (self.variance + variances[:size]),
            self.is_outlier,
            terms,
            events[:, : len(terms)],
            covariance[: len(terms), : len(terms)],
            misplacement(self.table, ((term.window, term.effect, term.placings) for term in terms)),
        )

    def _placings(self, number: int) -> tuple[Placing, ...]:
        """Days show where an effect lies, and months keep all its reaches. All the series placed a lent window."""
        if self.spans.length == 1 or self.spans.are_months or number in self.lent:
            return self.lent_placings.get(number, ())
        at = len(self.base_priors) + list(self.windows).index(number)
        design, priors = np.delete(self._design()[: self.size], at, axis=1), np.delete(self._priors(), at)
        search = Search(self.table, Noise(self.weights, *self.shape), self.variance)
        return other_placings(search, number, self.values, design, priors)

    def _design(self) -> np.ndarray:
        return np.column_stack([self.fixed, self.waves, *(shares.sum(axis=1) for shares in self.windows.values())])

    def _priors(self) -> np.ndarray:
        lent = self.lent
        spreads = [
            (SHARED_SPREAD * lent[one]) ** 2 + 1e-12 if one in lent else self.reaches.get(one, VAGUE)
            for one in self.windows
        ]
        return np.r_[self.base_priors, spreads]

    def _regression(self, design: np.ndarray, weights: np.ndarray) -> Regression:
        return Regression(self.values, design, Noise(weights, *self.shape), self.variance)

    def _outliers(self, values: np.ndarray) -> np.ndarray:
        values = np.where(self.is_known, values, np.nan)
        deviations = abs(values - running_median(values, self.spans))
        return deviations > OUTLIER * max(np.nanquantile(deviations, 0.75) / ndtri(0.875), 1e-4)

    def _scatter(self, holidays: np.ndarray) -> np.ndarray:
        """The variance that an effect adds to its days. What little is sold in a closure varies widely, as a share."""
        is_deep = holidays < DEEP
        changes = np.diff(np.where(is_deep[: self.size] & self.is_known, self.residuals, np.nan))
        changes = changes[np.isfinite(changes)]
        return (DAILY_VARIATION * holidays) ** 2 + is_deep * (changes @ changes) / max(2 * len(changes), 1)


def _waves(spans: Spans, bands: Sequence[Sequence[int]], first: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Sines and cosines over the dates, and the columns of each band, counted from `first`."""
    bands = [band for band in bands if 2 * band[-1] * spans.length < 366]
    harmonics = np.array([harmonic for band in bands for harmonic in band], int)
    angles = 2 * np.pi * np.outer(date_numbers(spans.starts), harmonics) / 366
    columns = [first + np.flatnonzero(np.isin(np.tile(harmonics, 2), band)) for band in bands]
    return np.hstack([np.cos(angles), np.sin(angles)]), columns


def _level_shifts(values: np.ndarray, spans: Spans) -> np.ndarray:
    """Where the level jumps as it does in no other year, as in a lockdown. The year's shape must not learn that."""
    level = running_median(values, spans, SHIFT_DAYS)
    reach = 3 if spans.length == 1 else 1
    jumps = np.pad(level[2 * reach - 1 :] - level[: 1 - 2 * reach], (reach, reach - 1))
    runs, count = label(abs(jumps) > max(LEVEL_SHIFT * np.quantile(abs(jumps), 0.9), 1e-3))
    days, shifts = spans.starts[: len(values)].astype(int), []
    for (at,) in maximum_position(abs(jumps), runs, range(1, count + 1)) if count else ():
        is_a_year_away = abs(abs(days - days[at]) - 365) <= SHIFT_DAYS
        if (jumps[is_a_year_away] / jumps[at]).max(initial=0) < RECURS:
            shifts.append(at)
    return np.array(shifts, int)


def _beyond_chance(found: dict[int, np.ndarray], is_outlier: np.ndarray, table: WindowTable) -> dict[int, np.ndarray]:
    """The windows that hold outliers more often than stretches elsewhere do. Unplanned promotions can coincide."""
    size = len(is_outlier)
    held = {number: shares[:size] != 0 for number, shares in found.items()}
    strays = is_outlier & ~np.column_stack(list(held.values())).any(axis=1)
    kept = {}
    for number, days in held.items():
        hits = (is_outlier @ days.astype(int))[days.any(axis=0)]
        elsewhere = np.convolve(strays, np.ones(days.sum(axis=0).max()), "same")
        chances = [
            bdtrc(np.sum(hits >= least) - 1, len(hits), min((np.sum(elsewhere >= least) + 0.5) / size, 1))
            for least in np.unique(hits)
        ]
        if min(chances) < ndtr(COINCIDENCE_MARGIN - table.thresholds[number]):
            kept[number] = found[number]
    return kept


def _slot_weights(residuals: np.ndarray, noise: Noise, spans: Spans) -> np.ndarray:
    """A weekday that is noisier than the others counts for less."""
    if spans.length > 1:
        return np.ones(len(residuals))
    slots, sizes = spans.slots[: len(residuals)], abs(noise.solve(residuals))
    spreads = np.bincount(slots, sizes) / np.maximum(np.bincount(slots, noise.weights > 0), 1)
    return np.maximum(spreads[slots] / max(sizes[noise.weights > 0].mean(), 1e-12), 1) ** -2


def _departures(
    shares: np.ndarray, effect: float, residuals: np.ndarray, noise: Noise, variance: float
) -> tuple[np.ndarray, bool]:
    """Columns that, with coefficients of unit variance, give each occurrence its own departure from the effect.

    And whether it keeps growing or fading. Then they are a random walk with a drift, which is zero at the latest.
    """
    shares = shares[:, shares.any(axis=0)]
    past = shares[: len(residuals)]
    solved = noise.solve(past) / variance
    scores, information = residuals @ solved, (past * solved).sum(axis=0)
    seen = max(int(np.sum(information > 1e-9)), 1)
    excess = (scores @ scores * seen / (seen - 1) - information.sum()) / (information @ information) if seen > 1 else 0
    # Student's quantile allows for a spread that is judged from few occurrences.
    spread = np.hypot(
        np.sqrt(max(excess, 0)) * stdtrit(seen + 1, 0.975) / ndtri(0.975), LONE_VARIATION * effect / seen**1.5
    )
    steps, is_seen = np.arange(shares.shape[1]), information > 1e-9
    changes = np.diff(scores[is_seen] / information[is_seen])
    if seen > 2 and excess > 0 and abs(np.sign(changes).sum()) == len(changes):
        is_after, latest = steps[:, None] >= steps[1:], steps[is_seen][-1]
        drift = np.minimum(steps - latest, CARRIED_GROWTH if min(effect, changes[0]) > 0 else 0)
        walk = np.column_stack([is_after * 1.0 - is_after[latest], drift])
        return np.sqrt(np.mean(changes**2)) * shares @ walk, True
    return spread * shares @ np.linalg.cholesky(CARRIED_OVER ** abs(steps[:, None] - steps)), False
