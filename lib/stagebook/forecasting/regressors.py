"""The effects of regressors, which are taken out before a candidate is fitted and added to its forecast."""

import warnings

import numpy as np
import pandas as pd

from stagebook.forecasting.seasons import LONG, supported

SPARE_PERIODS = 8


def complete(regressors: np.ndarray) -> np.ndarray:
    """A gap takes the value before it, or at the start the one after it."""
    return pd.DataFrame(regressors).ffill().bfill().fillna(0).to_numpy() if np.isnan(regressors).any() else regressors


def estimate_effects(values: np.ndarray, regressors: np.ndarray, seasons: tuple[int, ...]) -> np.ndarray:
    """The change in the series per unit of each regressor, beside a trend, the seasons and autoregressive errors.

    Those errors keep two series that merely both wander from looking related. Too short a history gives no effects.
    """
    effects, spreads = np.zeros(regressors.shape[1]), regressors.std(axis=0)
    varies = spreads > 1e-12 * abs(regressors).max(axis=0, initial=0)
    if not varies.any() or len(values) < varies.sum() + 2 + SPARE_PERIODS:
        return effects
    from statsmodels.regression.linear_model import GLSAR

    standard = (regressors[:, varies] - regressors[:, varies].mean(axis=0)) / spreads[varies]
    design = np.column_stack([standard, np.ones(len(values)), np.linspace(-1, 1, len(values))])
    for season in supported(seasons, len(values)):
        if len(values) >= design.shape[1] + (waves := _waves(len(values), season)).shape[1] + SPARE_PERIODS:
            design = np.column_stack([design, waves])
    model = GLSAR(values, design, rho=2)
    with warnings.catch_warnings(action="ignore"):  # columns that say the same, as a day's and a week's waves do
        fit = model.fit()
        if fit.ssr > 1e-18 * (values @ values):
            fit = model.iterative_fit(maxiter=6)
    effects[varies] = fit.params[: varies.sum()] / spreads[varies]
    return effects


def unexplained(values: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """The regressors' mean effect stays in, so that a positive series stays positive."""
    return values - explained + explained.mean()


def _waves(length: int, season: int) -> np.ndarray:
    """Sines and cosines that span a short season, or the broad shape of a long one."""
    angles = 2 * np.pi * np.outer(np.arange(length), np.arange(1, min(season, LONG) // 2 + 1)) / season
    return np.column_stack([np.cos(angles), np.sin(angles)])[:, : min(season - 1, LONG)]
