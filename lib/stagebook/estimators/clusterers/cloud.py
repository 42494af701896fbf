"""Rows like the real ones, but with no clusters: the yardstick for what a cut through one cloud scores."""

import numpy as np
from scipy import stats
from scipy.optimize import isotonic_regression

FEW_VALUES = 12
"""A number with at most this many values is a rating or a count, whose steps are no sign of clusters.

A judgement: it covers scales from 0 to 10 and months, and a higher limit would hide real groups of whole numbers.
"""
ROWS_PER_STEP = 10
"""A judgement: a number whose values recur this often on average is simulated with those values only."""
PEAK_PARTS = 5
"""The peak lies in the narrowest fifth of the rows. A judgement: a smaller part follows chance bumps."""


def one_cloud(encoded: np.ndarray, blocks: list[np.ndarray], seed: int) -> np.ndarray:
    """As many rows, in which numbers keep their range, skew, ties and correlations, but have a single peak.

    A column of several features, such as a category, keeps its values and is shuffled on its own.
    """
    rng = np.random.default_rng(seed)
    rows = len(encoded)
    cloud = np.empty_like(encoded)
    for block in blocks:
        if len(block) > 1:
            cloud[:, block] = encoded[:, block][rng.permutation(rows)]
    numbers = [block[0] for block in blocks if len(block) == 1]
    if numbers:
        ranks = stats.norm.cdf(_correlated_noise(encoded[:, numbers], rng)) * rows - 0.5
        for feature, rank in zip(numbers, ranks.T, strict=True):
            values = single_peaked(encoded[:, feature])
            stepped = len(np.unique(values)) <= max(FEW_VALUES, rows // ROWS_PER_STEP)
            cloud[:, feature] = np.interp(rank.round() if stepped else rank, np.arange(rows), values)
    return cloud


def without_steps(encoded: np.ndarray, blocks: list[np.ndarray], seed: int = 0) -> np.ndarray:
    """The rows, blurred so that no one column's steps make a valley. Groups that differ in several stay apart.

    Each level or rating is spread up to halfway to another, and half of the rows take one category from another row.
    """
    rng = np.random.default_rng(seed)
    rows = len(encoded)
    blurred = encoded.copy()
    categories = [block for block in blocks if len(block) > 1 and np.isin(encoded[:, block], (0, 1)).all()]
    borrowed = rng.integers(max(1, 2 * len(categories)), size=(rows, 1))
    for number, block in enumerate(categories):
        one_hot = np.where(borrowed == number, encoded[:, block][rng.permutation(rows)], encoded[:, block])
        blurred[:, block] = one_hot + rng.uniform(-0.5, 0.5, (rows, 1)) * (_other_levels(one_hot, rng) - one_hot)
    for block in blocks:
        if len(block) == 1 and 1 < len(steps := np.unique(encoded[:, block])) <= FEW_VALUES:
            blurred[:, block] += rng.uniform(-0.5, 0.5, (rows, 1)) * np.diff(steps).min()
    return blurred


def _other_levels(one_hot: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, the one-hot features of a random row of another level."""
    level = np.unique(one_hot, axis=0, return_inverse=True)[1]
    sizes = np.bincount(level)
    in_order = np.argsort(level, kind="stable")
    past_own = np.cumsum(sizes)[level] + (rng.random(len(one_hot)) * (len(one_hot) - sizes[level])).astype(int)
    return one_hot[in_order[past_own % len(one_hot)]]


def single_peaked(values: np.ndarray) -> np.ndarray:
    """The sorted values, moved so that their steps shrink towards one peak and then grow. Ties stay ties."""
    ordered = np.sort(values)
    tie = np.cumsum(np.diff(ordered, prepend=ordered[0]) > 0)
    if tie[-1] < FEW_VALUES:
        return ordered
    steps = np.diff(ordered)
    window = max(2, len(ordered) // PEAK_PARTS)
    peak = int(np.argmin(ordered[window:] - ordered[:-window])) + window // 2
    rising = isotonic_regression(steps[:peak], increasing=False).x
    falling = isotonic_regression(steps[peak:]).x
    moved = ordered[0] + np.cumsum(np.concatenate([[0], rising, falling]))
    return (np.bincount(tie, moved) / np.bincount(tie))[tie]


def _correlated_noise(numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Standard Gaussian rows with the correlations of the numbers' normal scores."""
    scores = stats.norm.ppf(stats.rankdata(numbers, axis=0) / (len(numbers) + 1))
    scores -= scores.mean(axis=0)
    scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-12)
    root = np.linalg.qr(scores, mode="r") if len(scores) > scores.shape[1] else scores
    return rng.normal(size=(len(scores), len(root))) @ root
