"""Estimates the year's smooth shape and the effects of windows of days, on a scale where they add up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import label, maximum_position, median_filter
from scipy.special import bdtrc, ndtr

from stagebook.forecasting.calendar.events import date_numbers
from stagebook.forecasting.calendar.regression import RECURS, VAGUE, Noise, Regression, Search, fit_noise
from stagebook.forecasting.calendar.windows import Spans, Window, WindowTable

HARMONICS = ((1,), (2,), (3, 4), range(5, 9), range(9, 15), range(15, 23))
"""Of the year, in bands that are shrunk together. Sharper features are windows of dates."""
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
CARRIED_OVER = 0.6
"""The correlation between one occurrence's departure from the usual effect and the next's."""
SHARED_SPREAD = 0.4
"""How far a series' effect is expected to lie from that of all the series together, as a share of it."""


class Term(NamedTuple):
    """A window's effect, per whole span, on the scale where effects add up."""

    window: Window
    effect: float
    is_logged: bool = True
    """Otherwise the effect is a share of the level."""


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


def running_median(values: np.ndarray, spans: Spans, days: int = MEDIAN_DAYS) -> np.ndarray:
    """Of the values that are known."""
    known = np.flatnonzero(np.isfinite(values))
    width = min(max(7, int(days / spans.length)), len(known))
    return np.interp(np.arange(len(values)), known, median_filter(values[known], width, mode="mirror"))


def estimate_calendar(
    values: np.ndarray, fixed: np.ndarray, spans: Spans, table: WindowTable, shared: Sequence[Term], *, has_year: bool
) -> Effects:
    """`values` may be missing. The columns of `fixed` run through the horizon, and are fitted before any window."""
    size, is_known = len(values), np.isfinite(values)
    if has_year:
        fixed = np.column_stack([fixed, np.arange(len(fixed))[:, None] >= _level_shifts(values, spans)])
    waves, bands = _waves(spans, HARMONICS if has_year else (), fixed.shape[1])
    base = np.column_stack([fixed, waves])
    priors = np.r_[np.full(fixed.shape[1], VAGUE), np.full(waves.shape[1], 0.01)]
    lent = {number: term.effect for term in shared if (number := table.find(term.window)) is not None}
    shares = {number: table.occurrences(number) for number in lent}
    assumed = sum((effect * shares[number].sum(axis=1) for number, effect in lent.items()), np.zeros(len(base)))
    values = values - assumed[:size]
    filled = np.nan_to_num(values)

    def design() -> np.ndarray:
        return np.column_stack([base, *(share.sum(axis=1) for share in shares.values())])

    def all_priors() -> np.ndarray:
        return np.r_[priors, [(SHARED_SPREAD * lent[one]) ** 2 + 1e-12 if one in lent else VAGUE for one in shares]]

    # The noise is first measured with the year still in it, lest a wandering level pass for a season.
    weights = is_known * ~_outliers(values, spans) * 1.0
    residuals = filled - fixed[:size] @ np.linalg.lstsq(fixed[:size] * weights[:, None], filled * weights)[0]
    for margin in (FIRST_MARGIN, 0):
        shape, variance = fit_noise(residuals, weights, fixed.shape[1] + len(shares))
        noise = Noise(weights, *shape)
        regression = Regression(filled, design()[:size], noise, variance)
        priors = regression.learn_priors(all_priors(), bands)[: len(priors)]
        search = Search(table, Noise(is_known * 1.0, *shape) if margin else noise, variance)
        found = {one: table.occurrences(one) for one in search.extend(filled, design()[:size], all_priors(), margin)}
        if margin and found and not spans.are_months:
            residuals = filled - design()[:size] @ regression.posterior(all_priors())[0]
            found = _beyond_chance(found, _outliers(np.where(is_known, residuals, np.nan), spans), table)
        shares |= found
        columns = design()
        is_covered = columns[:size, len(priors) :].any(axis=1)
        noise = Noise(np.where(is_covered & is_known, 1, weights), *shape)
        coefficients, _ = Regression(filled, columns[:size], noise, variance).posterior(all_priors())
        holidays = assumed + columns[:, len(priors) :] @ coefficients[len(priors) :]
        residuals = filled - columns[:size] @ coefficients
        is_outlier = _outliers(np.where(is_known, residuals, np.nan), spans)
        trust = variance / (variance + _scatter(holidays[:size], np.where(is_known, residuals, np.nan)))
        weights = is_known * np.where(is_outlier & ~is_covered, 0, trust * _slot_weights(residuals, noise, spans))
        noise = Noise(weights, *shape)
        least = [0 if one in lent else table.thresholds[one] - FIRST_MARGIN / 2 for one in shares]
        kept = Regression(filled, columns[:size], noise, variance).prune(all_priors(), np.r_[0 * priors, least])
        estimates = {one: kept[at] for at, one in enumerate(shares, len(priors)) if at in kept}
        shares = {one: shares[one] for one in estimates}
        residuals = filled - design()[:size] @ np.array(list(kept.values()))

    # Each occurrence may depart from its window's usual effect, by as much as the occurrences have differed.
    departures = [
        _departures(share, lent.get(one, 0) + estimates[one], residuals, noise, variance)
        for one, share in shares.items()
    ]
    columns = np.column_stack([design(), *departures])
    full_priors = np.pad(all_priors(), (0, columns.shape[1] - len(all_priors())), constant_values=1)
    coefficients, covariance = Regression(filled, columns[:size], noise, variance).posterior(full_priors)

    first = len(priors)
    events, uncertainty = columns[:, first:], covariance[first:, first:]
    holidays = assumed + events @ coefficients[first:]
    variances = ((events @ uncertainty) * events).sum(axis=1) + _scatter(
        holidays, np.where(is_known, residuals, np.nan)
    )
    level = np.pad(noise.level(filled - columns[:size] @ coefficients), (0, len(base) - size), "edge")
    usual = zip(shares, coefficients[first:], strict=False)
    terms = tuple(Term(table.window(one), float(lent.get(one, 0) + effect)) for one, effect in usual)
    return Effects(
        level + fixed @ coefficients[: fixed.shape[1]],
        waves @ coefficients[fixed.shape[1] : first],
        holidays,
        np.sqrt(variances),
        variance / (variance + variances[:size]),
        is_outlier,
        terms,
        events[:, : len(terms)],
        uncertainty[: len(terms), : len(terms)],
    )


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


def _scatter(holidays: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The variance that an effect adds to its days. What little is sold in a closure varies widely, as a share."""
    is_deep = holidays < DEEP
    changes = np.diff(np.where(is_deep[: len(residuals)], residuals, np.nan))
    changes = changes[np.isfinite(changes)]
    return (DAILY_VARIATION * holidays) ** 2 + is_deep * (changes @ changes) / max(2 * len(changes), 1)


def _outliers(values: np.ndarray, spans: Spans) -> np.ndarray:
    deviations = abs(values - running_median(values, spans))
    return deviations > OUTLIER * max(np.nanquantile(deviations, 0.75) / 1.15, 1e-4)  # the quantile of a normal's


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


def _departures(shares: np.ndarray, effect: float, residuals: np.ndarray, noise: Noise, variance: float) -> np.ndarray:
    """Columns that, with coefficients of unit variance, give each occurrence its own departure from the effect."""
    shares = shares[:, shares.any(axis=0)]
    past = shares[: len(residuals)]
    solved = noise.solve(past) / variance
    scores, information = residuals @ solved, (past * solved).sum(axis=0)
    seen = max(np.count_nonzero(information > 1e-9), 1)
    excess = (scores @ scores * seen / (seen - 1) - information.sum()) / (information @ information) if seen > 1 else 0
    spread = np.sqrt(max(excess, 0) + (LONE_VARIATION * effect) ** 2 / seen**3)
    steps = np.arange(shares.shape[1])
    return spread * shares @ np.linalg.cholesky(CARRIED_OVER ** abs(steps[:, None] - steps))
