"""The effects of regressors on one series. They multiply it, unless adding to it clearly fits better."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from stagebook.forecasting.estimation.seasons import LONG_SEASON, estimable_seasons

SPARE_PERIODS = 8
"""The degrees of freedom that a regression must leave. With fewer, its effects would be mostly noise."""
MOST_ROUNDS = 8
"""Of refitting the effects and the errors' autocorrelation in turn."""
SETTLED = 0.1
"""The rounds end when no effect moves by this many standard errors."""
LEAST_OWN_SHARE = 1e-6
"""Of a regressor's spread, that the other terms must leave. Far above rounding, and far below any real variation."""
SHORTEST_SEGMENT = 24
MOST_SEGMENTS = 6
"""Of the trend, which bends so that an effect is measured against the level of its own time."""
VAGUE = 2.0
"""The prior deviation of a logarithmic effect over a regressor's range. It keeps finite the effect of a few zeros."""
CLEARLY_LINEAR = 6
"""Twice the log likelihood ratio by which effects that add must lead: strong evidence, on Kass and Raftery's scale."""
MOST_RETURNS = 0.02
"""Negative values may come to this share of the positive ones in a series of amounts, as returns do among sales."""
SMALL_FACTOR = 0.25
"""Dividing by less would mostly magnify noise."""
LEVEL_WINDOW = 25
"""The periods whose level stands in for such a value. It reaches across a night or a holiday."""


class EffectPrior(NamedTuple):
    """What other series suggest of each term's logarithmic effect per unit. The variance is infinite if nothing."""

    mean: np.ndarray
    variance: np.ndarray
    span: np.ndarray
    """The range over which the term varied in those series."""


class Effects(NamedTuple):
    """Each term either adds to the series or multiplies it."""

    linear: np.ndarray
    """The change per unit of each term that adds."""
    linear_errors: np.ndarray
    lifts: np.ndarray
    """Four lines for the terms that multiply, as `lift_factors` reads them."""
    is_borrowed: np.ndarray
    """Whether the other series count for more in a term's effect than this one."""


def lift_factors(lifts: np.ndarray, regressors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the regressors multiply each period by, and that factor's relative standard error.

    `lifts` has each term's usual value, its logarithmic effect per unit, the standard error of that, and the largest
    logarithm that the data has shown. Beyond that the factor grows in a straight line, so that it cannot explode.
    """
    usual, effects, errors, ceilings = np.moveaxis(lifts[..., None, :], -3, 0)
    logs = (regressors - usual) * effects
    factors = np.exp(np.minimum(logs, ceilings)) * (1 + np.maximum(logs - ceilings, 0))
    return factors.prod(axis=-1), np.minimum(np.linalg.norm((regressors - usual) * errors, axis=-1), 1)


def apply_lifts(
    mean: np.ndarray,
    below: np.ndarray,
    above: np.ndarray,
    lifted: np.ndarray,
    lifts: np.ndarray,
    regressors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A forecast and its interval's two halves at these regressors, which multiply the part `lifted` of the mean."""
    if not regressors.shape[-1]:
        return mean, below, above
    factors, errors = lift_factors(lifts, regressors)
    doubt = 2 * lifted * errors
    return mean + lifted * (factors - 1), factors * np.hypot(below, doubt), factors * np.hypot(above, doubt)


def is_amount(values: np.ndarray) -> bool:
    """Whether shares of its level mean something, as they do for sales and not for a balance."""
    return bool(-values[values < 0].sum() < MOST_RETURNS * values[values > 0].sum())


def divided(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Where the factor is near zero, as on a closed day, the quotient leans on the level of the periods around."""
    if factors.min() >= SMALL_FACTOR:
        return values / factors
    overall = values.mean() / max(factors.mean(), SMALL_FACTOR)  # it takes over in a long closure
    nearby_values, nearby_factors = uniform_filter1d(np.array([values, factors], float), LEVEL_WINDOW)
    level = (nearby_values + overall / LEVEL_WINDOW) / (nearby_factors + 1 / LEVEL_WINDOW)
    return (values + np.maximum(level, 0) * np.maximum(SMALL_FACTOR - factors, 0)) / np.maximum(factors, SMALL_FACTOR)


def fit_effects(
    values: np.ndarray,
    regressors: np.ndarray,
    seasons: tuple[int, ...],
    prior: EffectPrior | None = None,
    *,
    may_add: bool = True,
) -> Effects:
    """Each term's effect beside a trend, the seasons and autoregressive errors, blended with any `prior`.

    Those errors keep two series that merely both wander from looking related. A term that the history says nothing
    of gets the prior's effect, or none.
    """
    terms = regressors.shape[1]
    linear, linear_errors, lifts = np.zeros(terms), np.zeros(terms), np.zeros((4, terms))
    if not terms:
        return Effects(linear, linear_errors, lifts, np.zeros(0, bool))
    usual, effects, errors, ceilings = lifts
    usual[:] = np.median(regressors, axis=0)
    spans = np.ptp(regressors, axis=0)
    mean, variance, lent_spans = prior or (np.zeros(terms), np.full(terms, np.inf), spans)
    is_lent = np.isfinite(variance)
    effects[is_lent], errors[is_lent] = mean[is_lent], np.sqrt(variance[is_lent])
    reach = np.maximum(spans, lent_spans)
    ceilings[:] = abs(effects) * reach

    own, shared = _identified(regressors, seasons)
    if own.any() and np.ptp(values) > 0:
        values = divided(values, lift_factors(lifts[:, ~own], regressors[:, ~own])[0])
        design = np.column_stack([(regressors - usual)[:, own] / spans[own], shared])
        unit, size = abs(values).mean(), own.sum()
        centre, variances = np.zeros(design.shape[1]), np.full(design.shape[1], np.inf)
        multiplied = added = None
        if is_amount(values):
            centre[:size] = (effects * spans)[own]
            variances[:size] = np.fmin(variance[own] * spans[own] ** 2, VAGUE**2)
            variances[size:] = (5 * VAGUE) ** 2
            multiplied = _regress(np.maximum(values, 0) / unit, design, centre, 1 / variances, None)
        if may_add or not multiplied:
            noise = multiplied.noise if multiplied else np.ones(len(values))
            added = _regress(values / unit, design, 0 * centre, 0 * centre, noise)
        if added and (not multiplied or added.squares < multiplied.squares * np.exp(-CLEARLY_LINEAR / len(values))):
            linear[own], linear_errors[own] = unit * added.estimates[:, :size] / spans[own]
            effects[own] = errors[own] = 0
        elif multiplied:
            effects[own], errors[own] = multiplied.estimates[:, :size] / spans[own]
    ceilings[:] = abs(effects) * reach
    return Effects(linear, linear_errors, lifts, errors**2 > variance / 2)


class _Regression(NamedTuple):
    estimates: np.ndarray
    """A line of coefficients, and one of their standard errors."""
    squares: float
    noise: np.ndarray
    """How large each period's error was taken to be, beside the others'."""


def _regress(
    values: np.ndarray, design: np.ndarray, centre: np.ndarray, precisions: np.ndarray, noise: np.ndarray | None
) -> _Regression:
    """Least squares with AR(2) errors and normal priors: linear if given the `noise`, and otherwise quasi-Poisson.

    statsmodels' GLSAR has neither the logarithmic link nor the priors, and takes several times as long.
    """
    is_linear = noise is not None
    mean = (values + 1) / 2
    predictor, coefficients = np.log(np.maximum(mean, 1e-9)), np.full(len(centre), np.inf)
    whiten, first, dispersion = np.zeros(2), 1.0, 1e-4
    sizes = np.sqrt(abs(mean)) if noise is None else noise
    for _ in range(MOST_ROUNDS):
        if is_linear:
            columns = np.column_stack([design, values]) / sizes[:, None]
        else:
            columns = np.column_stack([design, predictor + values / mean - 1]) * (mean / sizes)[:, None]
        columns = _whitened(columns, whiten, first)
        moments = columns.T @ columns
        penalties = dispersion * precisions + 1e-11 * moments.diagonal()[:-1].max()
        inverse = np.linalg.inv(moments[:-1, :-1] + np.diag(penalties))
        previous, coefficients = coefficients, inverse @ (moments[:-1, -1] + penalties * centre)
        mean = predictor = design @ coefficients
        if not is_linear:
            predictor = np.clip(predictor, -20, np.log(len(values)))
            mean = np.exp(predictor)
            sizes = np.sqrt(np.maximum(mean, 0.05))
        residuals = (values - mean) / sizes
        whiten, first = _autoregression(residuals)
        squares = float(np.sum(_whitened(residuals, whiten, first) ** 2))
        dispersion = max(squares / (len(values) - len(centre) - 2), 1e-18)
        errors = np.sqrt(dispersion * inverse.diagonal())
        if (abs(coefficients - previous) < SETTLED * errors + 1e-7).all():
            break
    return _Regression(np.array([coefficients, errors]), squares, sizes)


def _autoregression(residuals: np.ndarray) -> tuple[np.ndarray, float]:
    """Yule and Walker's two coefficients, and the innovations' spread as a share of the residuals'."""
    total = residuals @ residuals + 1e-300
    one, two = residuals[1:] @ residuals[:-1] / total, residuals[2:] @ residuals[:-2] / total
    partial = (two - one**2) / (1 - one**2)
    return np.array([one * (1 - partial), partial]), float(np.sqrt((1 - one**2) * (1 - partial**2)))


def _whitened(columns: np.ndarray, coefficients: np.ndarray, first: float) -> np.ndarray:
    innovations = columns[2:] - coefficients[0] * columns[1:-1] - coefficients[1] * columns[:-2]
    return np.concatenate([first * columns[:2], innovations])


def _identified(regressors: np.ndarray, seasons: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Which terms the history can show the effect of, and the columns of its trend and seasons.

    It cannot if the trend, the seasons and the terms before determine a term, as they do a weekend flag.
    """
    length, spreads = len(regressors), regressors.std(axis=0)
    own = spreads > 1e-12 * abs(regressors).max(axis=0)
    room = length - own.sum() - SPARE_PERIODS
    if not own.any() or room < 2:
        return np.zeros_like(own), np.empty((length, 0))
    estimable = estimable_seasons(seasons, length)
    segments = int(np.clip(length // max([SHORTEST_SEGMENT, *(2 * one for one in estimable)]), 1, MOST_SEGMENTS))
    segments = min(segments, room - 1)
    shared = np.maximum(1 - abs(np.linspace(0, segments, length)[:, None] - np.arange(segments + 1)), 0)
    for season in estimable:
        waves = _fourier_terms(length, season)
        if shared.shape[1] + waves.shape[1] <= room:
            shared = np.column_stack([shared, waves])
    standard = (regressors[:, own] - regressors[:, own].mean(axis=0)) / spreads[own]
    sizes, directions = np.linalg.eigh(shared.T @ shared)
    kept = sizes > 1e-10 * sizes[-1]  # a day's waves are among a week's
    basis = shared @ (directions[:, kept] / np.sqrt(sizes[kept]))
    for term, column in zip(np.flatnonzero(own), standard.T, strict=True):
        left = column - basis @ (basis.T @ column)
        own[term] = left.std() > LEAST_OWN_SHARE
        if own[term]:
            basis = np.column_stack([basis, left / np.linalg.norm(left)])
    return own, shared


def _fourier_terms(length: int, season: int) -> np.ndarray:
    """Sines and cosines that span a short season, or the broad shape of a long one."""
    angles = 2 * np.pi * np.outer(np.arange(length), np.arange(1, min(season, LONG_SEASON) // 2 + 1)) / season
    return np.column_stack([np.cos(angles), np.sin(angles)])[:, : min(season - 1, LONG_SEASON)]
