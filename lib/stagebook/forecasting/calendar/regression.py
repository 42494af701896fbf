"""Generalised least squares beside a wandering level, and the forward selection of windows of days."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs

from stagebook.forecasting.calendar.windows import WindowTable

PERSISTENCES = (0.6, 0.9, 0.98, 0.999)
SIGNAL_RATIOS = (1e-4, 1e-3, 0.01, 0.05, 0.25, 1, 5)
"""The level is an AR(1) process under white noise. These are tried for its coefficient, and its shocks' variance."""
VAGUE = 1e4
"""A prior variance that holds nothing back, for values whose spread is at most about 1."""
MOST_WINDOWS = 40
RECURS = 0.4
"""Over half of a window's occurrences must show this share of its mean effect, so that one odd year is no pattern."""
LEAST_OWN_SHARE = 0.02
"""Of a window's information, that the other terms must leave. A user's own flag for the same days leaves none."""


class Noise:
    """The errors' covariance, in units of the white noise. A weight of zero is a missing value."""

    def __init__(self, weights: np.ndarray, persistence: float, ratio: float) -> None:
        size = len(weights)
        diagonal = np.full(size, (1 + persistence**2) / ratio)
        diagonal[0] = diagonal[-1] = 1 / ratio
        self.weights = weights
        self._factors = dpttrf(diagonal + weights, np.full(size - 1, -persistence / ratio))[:2]
        self.log_determinant = np.log(self._factors[0]).sum() + size * np.log(ratio) - np.log(1 - persistence**2)

    def level(self, values: np.ndarray) -> np.ndarray:
        return dpttrs(*self._factors, (self.weights * values.T).T)[0]

    def solve(self, values: np.ndarray) -> np.ndarray:
        """The inverse of the covariance, times a vector or each column."""
        return (self.weights * (values - self.level(values)).T).T


def fit_noise(residuals: np.ndarray, weights: np.ndarray, terms: int) -> tuple[tuple[float, float], float]:
    """The likeliest persistence and signal ratio, and the white noise's variance."""
    known = int(np.count_nonzero(weights))
    fits = []
    for shape in product(PERSISTENCES, SIGNAL_RATIOS):
        noise = Noise(weights, *shape)
        squares = max(residuals @ noise.solve(residuals), 1e-8 * known)
        fits.append((known * np.log(squares) + noise.log_determinant, shape, squares / max(known - terms, 1)))
    return min(fits)[1:]


class Regression:
    """Normal priors around zero, with the given variances, keep columns that say the same from doing harm."""

    def __init__(self, values: np.ndarray, design: np.ndarray, noise: Noise, variance: float) -> None:
        self.solved = noise.solve(design) / variance
        self.information = design.T @ self.solved
        self.scores = values @ self.solved

    def posterior(self, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and their covariance."""
        covariance = np.linalg.inv(self.information + np.diag(1 / priors))
        return covariance @ self.scores, covariance

    def prune(self, priors: np.ndarray, thresholds: np.ndarray) -> dict[int, float]:
        """The coefficients of the columns that stay, when those short of their z scores are dropped one by one."""
        priors, kept = priors.copy(), np.ones(len(priors), bool)
        while True:
            coefficients, covariance = self.posterior(priors)
            leads = np.where(kept, abs(coefficients) / np.sqrt(abs(covariance.diagonal())) - thresholds, 0)
            if leads.min() >= 0:
                return {int(at): float(coefficients[at]) for at in np.flatnonzero(kept)}
            priors[leads.argmin()], kept[leads.argmin()] = 1e-20, False

    def learn_priors(self, priors: np.ndarray, groups: Sequence[np.ndarray], rounds: int = 4) -> np.ndarray:
        """Each group of columns gets the variance that the evidence favours, by MacKay's updates."""
        priors = priors.copy()
        for _ in range(rounds if groups else 0):
            coefficients, covariance = self.posterior(priors)
            determined = 1 - covariance.diagonal() / priors
            for group in groups:
                priors[group] = max((coefficients[group] ** 2).sum() / max(determined[group].sum(), 1e-9), 1e-12)
        return priors


class Search(NamedTuple):
    table: WindowTable
    noise: Noise
    variance: float

    def extend(self, values: np.ndarray, design: np.ndarray, priors: np.ndarray, margin: float) -> list[int]:
        """Adds windows one at a time, each the one furthest past its threshold and the margin, if it recurs."""
        table, size = self.table, len(values)
        totals = table.totals[:, :size]
        regression = Regression(values, design, self.noise, self.variance)
        coefficients, covariance = regression.posterior(priors)
        # Columns whose products with x give what the terms so far explain of x'Px.
        explained = regression.solved @ np.linalg.cholesky((covariance + covariance.T) / 2)
        residuals = self.noise.solve(values - design @ coefficients) / self.variance
        whole = table.squares(totals, self.noise.solve(totals.toarray().T)) / self.variance
        left = whole - (table.sums(totals @ explained) ** 2).sum(axis=1)
        # The end of one occurrence and the start of the next say nothing of the days between.
        has_recurred = table.sums(totals.count_nonzero(axis=1) > 1) >= (table.ends - table.starts) / 2
        is_tried = has_recurred | (table.fewest == 1)
        chosen: list[int] = []
        while len(chosen) < MOST_WINDOWS:
            is_new = is_tried & (left > np.maximum(LEAST_OWN_SHARE * whole, 1e-6))
            scores = table.sums(totals @ residuals)
            leads = np.where(is_new, scores**2 / np.maximum(left, 1e-6), 0) - (table.thresholds + margin) ** 2
            passing = np.flatnonzero(leads > 0)
            passing = passing[self._recur(passing, residuals)]
            if not len(passing):
                break
            best = int(passing[leads[passing].round(6).argmax()])
            column = totals[table.starts[best] : table.ends[best]].sum(axis=0)
            own = (self.noise.solve(column) / self.variance - explained @ (column @ explained)) / np.sqrt(left[best])
            residuals = residuals - own * scores[best] / np.sqrt(left[best])
            explained = np.column_stack([explained, own])
            left = left - table.sums(totals @ own) ** 2
            chosen.append(best)
        return chosen

    def _recur(self, which: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Whether most occurrences show the effect, or the last two both show more than its mean."""
        ahead = (0, self.table.totals.shape[1] - len(residuals))
        scores = self.table.by_occurrence(np.pad(residuals, ahead), which)
        amounts = abs(self.table.by_occurrence(np.pad(self.noise.weights > 0, ahead).astype(float), which))
        is_seen = amounts > 0.2 * amounts.max(axis=1, keepdims=True)
        means = scores.sum(axis=1, keepdims=True) / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-12)
        shown = np.divide(scores, means * amounts, out=np.zeros_like(scores), where=is_seen & (means != 0))
        seen = is_seen.sum(axis=1)
        is_recent = is_seen.cumsum(axis=1) > seen[:, None] - 2
        lately = ((shown > 1) & is_recent).sum(axis=1) == 2
        return (seen >= self.table.fewest[which]) & (((shown > RECURS).sum(axis=1) > seen / 2) | lately)
