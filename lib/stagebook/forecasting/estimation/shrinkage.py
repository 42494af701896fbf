"""Empirical Bayes: what the other series' estimates say of each one's, and how far that can be trusted."""

from typing import NamedTuple

import numpy as np

UNSTRUCTURED = 0.2
"""The share of a prior's covariance that is taken as independent, since few series show only some ways to differ."""


class Prior(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray


def priors_from_others(estimates: np.ndarray, variances: np.ndarray, keys: np.ndarray) -> list[Prior | None]:
    """For each line of `estimates`, a prior from the other lines, or None if none of them has a finite variance.

    Its mean is what they all share, plus what those with the same code in each column of `keys` share, each shrunk
    by how little they agree. Its covariance is that of the errors which this makes on them, less their own noise.
    """
    lends = np.isfinite(variances)
    priors: list[Prior | None] = [None] * len(lends)
    if not lends.any():
        return priors
    estimates = np.where(lends[:, None], estimates, 0)
    scatter = np.median(np.mean((estimates[lends] - np.median(estimates[lends], axis=0)) ** 2, axis=1))
    weights = 1 / (variances + scatter + 1e-12 * np.mean(estimates**2) + 1e-100)
    weights = weights / weights.sum()
    noise = weights[lends] @ variances[lends]
    keys = np.column_stack([np.zeros(len(lends), int), keys[:, np.argsort(keys.max(axis=0), kind="stable")]])
    has_kin = np.column_stack([np.bincount(codes, lends)[codes] > lends for codes in keys.T])
    for kinship in np.unique(has_kin[has_kin[:, 0]], axis=0):
        means = np.zeros_like(estimates)
        for codes in keys.T[kinship]:
            means += _shared(estimates - means, weights, codes)
        errors = ((estimates - means) * np.sqrt(weights)[:, None])[lends]
        total = np.sum(errors**2) / errors.shape[1] + 1e-300
        real = np.clip(1 - noise / total, min(np.sqrt(2 / errors.size), 1), 1)  # no less than chance leaves open
        stranger = weights @ estimates / (len(errors) + 1)  # a few that agree do not prove that all will
        covariance = real * errors.T @ errors + np.outer(stranger, stranger)
        covariance = (1 - UNSTRUCTURED) * covariance + UNSTRUCTURED * np.diag(covariance.diagonal())
        for line in np.flatnonzero((has_kin == kinship).all(axis=1)):
            priors[line] = Prior(means[line], covariance)
    return priors


def _shared(residuals: np.ndarray, weights: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each line's random effect, from the other lines of its group."""
    weighted = weights[:, None] * residuals
    sums = np.zeros((codes.max() + 1, residuals.shape[1]))
    np.add.at(sums, codes, weighted)
    others, other_weights = sums[codes] - weighted, np.maximum(np.bincount(codes, weights)[codes] - weights, 0)
    total = np.sum(weighted * residuals) / residuals.shape[1]
    pairs = weights @ other_weights
    between = total / 2  # with no two to compare, half is taken to be shared
    if pairs > 1e-12:
        between = np.clip(np.sum(weighted * others) / residuals.shape[1] / pairs, 0, total)
    within = (total - between) / np.count_nonzero(weights)
    return others * (between / (between * other_weights + within + 1e-9 * total + 1e-300))[:, None]
