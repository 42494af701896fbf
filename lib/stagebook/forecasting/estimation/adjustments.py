"""What is taken out of a series before a candidate is fitted: the effects of regressors, and one-off spikes."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.ndimage import median_filter

from stagebook.forecasting.estimation.box_cox import fit_spread_level
from stagebook.forecasting.estimation.seasons import LONG_SEASON, estimable_seasons, seasonally_adjust

SPARE_PERIODS = 8
"""The degrees of freedom that a regression must leave. With fewer, its effects would be mostly noise."""
ERROR_LAGS = 2
"""The order of its autoregressive errors: the lowest that can follow both a wandering level and a cycle."""
MOST_ROUNDS = 6
"""Of refitting the effects and those errors in turn. Each round costs a fit at every origin."""
LEAST_OWN_SHARE = 1e-6
"""Of a regressor's spread, that the other terms must leave. Far above rounding, and far below any real variation."""

FEWEST_FOR_SPIKES = 20
"""A shorter history cannot show what is usual."""
SPIKE = 5
"""In upper quartiles of the change between periods. For normal noise, about eight standard deviations."""
MEDIAN_WINDOW = 7
"""A running median this wide ignores up to three odd periods in a row, and follows anything longer."""
COMMON_ZEROS = 0.3
"""From this share of zeros on, a series is intermittent, and its spikes are the series itself."""
MOST_SPIKES = 0.1
"""If more than this share of the values look like spikes, they are not one-off."""


def fill_regressors(regressors: np.ndarray) -> np.ndarray:
    """A missing value takes the one before it, or at the start the one after it."""
    return pd.DataFrame(regressors).ffill().bfill().fillna(0).to_numpy() if np.isnan(regressors).any() else regressors


def estimate_effects(values: np.ndarray, regressors: np.ndarray, seasons: tuple[int, ...]) -> np.ndarray:
    """The change in the series per unit of each regressor, beside a trend, the seasons and autoregressive errors.

    Those errors keep two series that merely both wander from looking related. Too short a history gives no effects.
    """
    return effects_with_errors(values, regressors, seasons)[0]


def effects_with_errors(values: np.ndarray, regressors: np.ndarray, seasons: tuple[int, ...]) -> np.ndarray:
    """A line of effects, and one of their standard errors."""
    effects = np.zeros((2, regressors.shape[1]))
    spreads = regressors.std(axis=0)
    varies = spreads > 1e-12 * abs(regressors).max(axis=0, initial=0)
    if not varies.any() or len(values) < varies.sum() + 2 + SPARE_PERIODS:
        return effects
    from statsmodels.regression.linear_model import GLSAR

    standard = (regressors[:, varies] - regressors[:, varies].mean(axis=0)) / spreads[varies]
    design = np.column_stack([standard, np.ones(len(values)), np.linspace(-1, 1, len(values))])
    for season in estimable_seasons(seasons, len(values)):
        waves = _fourier_terms(len(values), season)
        if len(values) >= design.shape[1] + waves.shape[1] + SPARE_PERIODS:
            design = np.column_stack([design, waves])
    shared = design[:, varies.sum() :]
    own = _adds_something(standard, shared)
    varies[varies] = own
    if not own.any():
        return effects
    model = GLSAR(values, np.column_stack([standard[:, own], shared]), rho=ERROR_LAGS)
    with warnings.catch_warnings(action="ignore"):  # columns that say the same, as a day's and a week's waves do
        fit = model.fit()
        if fit.ssr > 1e-18 * (values @ values):
            fit = model.iterative_fit(maxiter=MOST_ROUNDS)
        effects[:, varies] = np.array([fit.params, fit.bse])[:, : varies.sum()] / spreads[varies]
    return effects


def _adds_something(regressors: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Which are not determined by the trend, the seasons and the regressors before them, as a weekend flag is.

    Such a one's effect would be a quotient of rounding errors, and could be of any size.
    """
    basis = orth(shared, rcond=LEAST_OWN_SHARE)
    adds = np.zeros(regressors.shape[1], bool)
    for at, column in enumerate(regressors.T):
        left = column - basis @ (basis.T @ column)
        adds[at] = left.std() > LEAST_OWN_SHARE
        if adds[at]:
            basis = np.column_stack([basis, left / np.linalg.norm(left)])
    return adds


def without_effects(values: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """The regressors' mean effect stays in, so that a positive series stays positive."""
    return values - explained + explained.mean()


def _fourier_terms(length: int, season: int) -> np.ndarray:
    """Sines and cosines that span a short season, or the broad shape of a long one."""
    angles = 2 * np.pi * np.outer(np.arange(length), np.arange(1, min(season, LONG_SEASON) // 2 + 1)) / season
    return np.column_stack([np.cos(angles), np.sin(angles)])[:, : min(season - 1, LONG_SEASON)]


def without_spikes(values: np.ndarray, seasons: Sequence[int]) -> np.ndarray:
    """A value far from its neighbours' median, once the seasons are taken out, is replaced by it.

    The last value stays, because it may start a new level.
    """
    if len(values) < FEWEST_FOR_SPIKES or np.mean(values == 0) >= COMMON_ZEROS:
        return values
    adjusted = seasonally_adjust(values, seasons, multiplicative=fit_spread_level(values, seasons).multiplicative)
    median = median_filter(adjusted.values, MEDIAN_WINDOW, mode="nearest")
    limit = max(SPIKE * np.quantile(abs(np.diff(adjusted.values)), 0.75), 1e-9 * abs(values).max())
    is_spike = abs(adjusted.values - median) > limit
    if is_spike.mean() > MOST_SPIKES:
        return values
    return np.where(is_spike, np.clip(adjusted.restore(median, 0), values.min(), values.max()), values)
