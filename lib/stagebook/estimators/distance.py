"""A distance that counts most along the directions in which the target changes.

It is found as by a recursive feature machine (Radhakrishnan and others, 2024).
"""

import numpy as np
from scipy import linalg
from sklearn.metrics import euclidean_distances

# A budget of time: an iteration costs the cube of its rows.
ITERATIONS = 3
ROWS_PER_ITERATION = 800
MOST_OUTPUTS = 8
"""More classes are mixed at random into so many."""

# Tuned together, with the other defaults, on some forty public tables (docs/performance.md).
RIDGE = 0.05
"""The penalty of each iteration's kernel regression."""
ROTATION_SHARE = 0.3
"""How far the distance may mix features, rather than only rescale them."""
POWER = 0.4
"""Of the gradients' outer product. At 0.5, a direction would count in proportion to its gradient."""
REACH = 4
"""Closeness fades over so many times the rows' spread."""
TIED = 3e-3
"""The kernel has a peak, and so no gradient, at rows that are this close."""


def learn_directions(X: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A matrix that takes standardised rows to points whose spread is 1.

    Each iteration fits a kernel regression on a sample, and stretches the space along that fit's gradients.
    """
    targets = targets - targets.mean(axis=0)
    if targets.shape[1] > MOST_OUTPUTS:
        targets = targets @ rng.normal(size=(targets.shape[1], MOST_OUTPUTS))
    elif targets.shape[1] == 2:  # the second class mirrors the first
        targets = targets[:, :1]
    targets = targets / (np.abs(targets).max() or 1)
    directions = np.eye(X.shape[1]) / (X.var(axis=0).sum() ** 0.5 or 1)
    for _ in range(ITERATIONS):
        rows = rng.permutation(len(X))[:ROWS_PER_ITERATION]
        products = directions @ _gradient_outer_product(X[rows] @ directions / REACH, targets[rows]) @ directions.T
        sizes, axes = linalg.eigh(ROTATION_SHARE * products + (1 - ROTATION_SHARE) * np.diag(np.diag(products)))
        stretched = (axes * np.where(sizes > 1e-12 * sizes.max(), sizes, 0) ** POWER) @ axes.T
        if spread := (X @ stretched).var(axis=0).sum() ** 0.5:
            directions = stretched / spread
    return directions


def _gradient_outer_product(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The outer product of a kernel regression's gradient with itself, summed over the points and the targets."""
    distances = euclidean_distances(points, points)
    closeness = np.exp(-distances)
    slopes = closeness / np.where(distances > TIED, distances, np.inf)
    closeness.flat[:: len(points) + 1] += RIDGE
    factor = linalg.cho_factor(closeness.T, lower=True, overwrite_a=True, check_finite=False)
    coefficients = linalg.cho_solve(factor, targets, check_finite=False).T
    gradients = np.vstack([(slopes @ one)[:, None] * points - slopes @ (one[:, None] * points) for one in coefficients])
    return gradients.T @ gradients
