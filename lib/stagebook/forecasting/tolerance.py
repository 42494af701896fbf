"""How far a forecast from one origin may miss by chance, according to its own intervals."""

import math

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import betaincinv, chdtri

from stagebook.forecasting.paths import NORMAL_95
from stagebook.forecasting.quantiles import HIGH, LOW, Distribution
from stagebook.forecasting.traits import Traits
from stagebook.scoring.bias import Bias
from stagebook.scoring.intervals import Score

TYPICAL_MISS = math.sqrt(2 / math.pi)
"""The mean absolute value of a standard normal error."""
LARGEST_MISS = 5.0
"""In standard deviations. A larger one counts as this, so that one wild value cannot decide. A judgement."""
LEVEL_SHARE = 0.04
"""Of a step's variance, what all steps share even if the interval never grows: that of a mean of 25 periods."""
MOST_FREEDOM = 12
"""An interval's width is an estimate too, so any number of errors test it no better than this many would."""
LARGE_BIAS = 0.3
"""As a share of the forecast. Periods that leave room for such a bias cannot clear it. A judgement."""


def independent_errors(forecast: Distribution, is_scored: np.ndarray, correlations: np.ndarray | None) -> float:
    """How many independent errors would average out as far as those that are scored. Arrays have a line per series.

    The series add up to a total by their `correlations` at each step, or with None as if they erred as one. What
    the total's interval gains at a step is a shock that lasts, so a wandering series' errors hardly average out.
    """
    lines = is_scored.any(axis=1)
    spreads, shared = (forecast.below + forecast.above)[lines], 1 if correlations is None else correlations
    counted = spreads * is_scored[lines]
    whole, scored = (
        np.sqrt((1 - shared) * (one**2).sum(axis=0) + shared * one.sum(axis=0) ** 2) for one in (spreads, counted)
    )
    if not scored.any():
        return 1.0
    growth = _growth(whole, abs(forecast.prediction[lines]).sum(axis=0))
    lasting = np.sqrt(np.diff(growth**2, prepend=0).clip(0))
    loadings = np.convolve((scored / growth)[::-1], lasting)[: len(growth)]
    variance = (1 - LEVEL_SHARE) * loadings @ loadings + LEVEL_SHARE * scored.sum() ** 2
    return max(float(counted.sum() ** 2 / variance), 1.0)


def _growth(spread: np.ndarray, level: np.ndarray) -> np.ndarray:
    """The part of a spread that only rises. A busy weekday or a holiday widens it too, by some power of the level."""
    steps = np.flatnonzero(spread > 1e-9 * spread.max())
    powers = (0, 0.5, 1) if level[steps].all() else (0,)
    logs = np.log([spread[steps] / level[steps] ** power for power in powers])
    rising = np.array([isotonic_regression(one).x for one in logs])
    best = ((logs - rising) ** 2).sum(axis=1).round(9).argmin()
    return np.exp(np.interp(np.arange(len(spread)), steps, rising[best]))


def forecast_bias(outcome: pd.DataFrame, independent: float = 1.0) -> Bias:
    """The mean error, with its standard error. Counts are skewed, so theirs is what gives the total its true chance."""
    predicted, actual = outcome["prediction"], outcome["actual"]
    error = (actual - predicted).sum()
    deviations = outcome["above" if error > 0 else "below"] / NORMAL_95
    total = deviations.sum() / math.sqrt(independent)
    if Distribution.of(outcome).is_count.all():
        traits = np.array(Traits(outcome["unit"].min(), outcome["order_size"].max()))
        mean, came_true, reach = np.array([[predicted.sum()], [actual.sum()], [NORMAL_95 * total]])
        (far,) = Distribution(mean, reach, reach, 0, traits).deviations(came_true)
        total = max(total, abs(error) / max(far, 1))
    size = predicted.abs().mean()
    # Values around zero have no size to take a share of.
    large = max(LARGE_BIAS * size, deviations.mean() if actual.min() < 0 < actual.max() else 0)
    return Bias(float(predicted.mean()), float(actual.mean()), total / len(outcome) + 1e-9 * size, large=float(large))


def surprise(outcome: pd.DataFrame, independent: float = 1.0) -> Score:
    """The errors' size as a multiple of what the intervals make typical, with the interval of a standard deviation."""
    size = float(Distribution.of(outcome).deviations(outcome["actual"].to_numpy()).clip(max=LARGEST_MISS).mean())
    freedom = min(independent, MOST_FREEDOM)
    low, high = size / np.sqrt(chdtri(freedom, [LOW, HIGH]) / freedom)
    return Score(size / TYPICAL_MISS, float(low), float(high))


def coverage(share: float, independent: float) -> Score:
    """The share of values inside their intervals, with Jeffreys' interval for that many independent ones."""
    low, high = betaincinv(share * independent + 0.5, (1 - share) * independent + 0.5, [LOW, HIGH])
    return Score(share, min(float(low), share), max(float(high), share))
