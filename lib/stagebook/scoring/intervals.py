"""95% intervals from each row's influence on a score.

A row's influence is how far the score moves when the row's weight grows by its own size. Summed by unit, influences
give the score's standard error and stand in for it in a bootstrap, so nothing is recomputed thousands of times.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import stats

from stagebook.scoring.estimates import Estimate

TAIL = 0.025

# Budgets of time and memory. benchmarks/intervals.py measures the coverage that they give.
DRAWS = 2000
MOST_UNITS = 2000

FEWEST_TO_RESAMPLE = 8
"""Fewer units give too few distinct resamples, and get Student's interval. A judgement."""
MOST_STANDARD_ERRORS = 50
"""Keeps an interval finite where a resample has almost no spread."""


@dataclass(frozen=True)
class Score:
    """A value and its 95% interval. NaN is undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def to_dict(self) -> dict[str, float | None]:
        return {key: float(f"{value:.10g}") if math.isfinite(value) else None for key, value in vars(self).items()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, float | None]) -> "Score":
        return cls(**{key: math.nan if value is None else value for key, value in stored.items()})

    def mapped(self, function: Callable[[float], float]) -> "Score":
        """The score on another scale. `function` must only rise or only fall."""
        if math.isnan(self.low):
            return Score(function(self.value))
        low, high = sorted([function(self.low), function(self.high)])
        return Score(function(self.value), low, high)


Scores = dict[str, Score]


def written(scores: Mapping[str, Score]) -> dict[str, dict[str, float | None]]:
    """As plain data, which `read_scores` takes back."""
    return {name: score.to_dict() for name, score in scores.items()}


def read_scores(stored: Mapping[str, Mapping[str, float | None]]) -> Scores:
    return {name: Score.from_dict(score) for name, score in stored.items()}


def share_score(estimate: Estimate, units: np.ndarray) -> Score:
    """An estimate from 0 to 1, with its interval."""
    return bounded(estimate.value, estimate.influence, units, estimate.evidence)


def area_score(estimate: Estimate, units: np.ndarray) -> Score:
    """An area under a curve rests on the rarer class, whose few rows make the variance itself uncertain."""
    return bounded(estimate.value, estimate.influence, units, estimate.evidence, estimated=True)


def loss_score(estimate: Estimate, units: np.ndarray) -> Score:
    return resampled(estimate.value, estimate.influence, units).mapped(lambda loss: max(loss, 0.0))


def root_score(estimate: Estimate, units: np.ndarray) -> Score:
    return loss_score(estimate.through(estimate.value**2, 2 * estimate.value), units).mapped(math.sqrt)


def explained_score(estimate: Estimate, units: np.ndarray) -> Score:
    if units.max() + 1 < FEWEST_TO_RESAMPLE:  # so few rows leave the target's own variance unknown
        return Score(estimate.value)
    return loss_score(estimate.through(1 - estimate.value, -1.0), units).mapped(lambda left: 1 - left)


def with_replicates(value: float, replicates: np.ndarray) -> Score:
    """The 95% interval from bootstrap replicates, widened to hold the value."""
    low, high = np.quantile(replicates, [TAIL, 1 - TAIL])
    return Score(value, min(float(low), value), max(float(high), value))


def resampled(value: float, influence: np.ndarray, units: np.ndarray) -> Score:
    """The studentised bootstrap over units, which leans with the skew of the errors."""
    sums = _pooled(np.bincount(units, influence))
    size = len(sums)
    if size < 2 or not math.isfinite(value):
        return Score(value)
    error = math.sqrt(size / (size - 1) * (sums**2).sum())
    if error <= 1e-12 * abs(value) or error == 0:
        return Score(value, value, value)
    below = stats.t.ppf(TAIL, size - 1)
    above = -below
    if size >= FEWEST_TO_RESAMPLE:
        sums = sums / error
        totals, squares = np.stack([sums, sums**2]) @ _draws(size).T
        spread = np.sqrt(np.maximum(size / (size - 1) * (squares - totals**2 / size), 1e-12))
        below, above = np.clip(
            np.quantile(totals / spread, [TAIL, 1 - TAIL]), -MOST_STANDARD_ERRORS, MOST_STANDARD_ERRORS
        )
    return Score(value, value - max(above, 0) * error, value - min(below, 0) * error)


def bounded(
    value: float, influence: np.ndarray, units: np.ndarray, evidence: np.ndarray, *, estimated: bool = False
) -> Score:
    """Wilson's interval for a score from 0 to 1, at the number of independent rows that its variance is worth.

    `evidence` marks the rows that the score rests on, such as the positive ones for recall. Their units give the
    degrees of freedom, and the size where the score is 0 or 1 and so shows no variance. Student's quantile
    replaces the normal one for groups, and wherever the variance is `estimated` rather than given by the value.
    """
    size = len(np.unique(units[evidence]))
    if size == 0 or not math.isfinite(value):
        return Score(value)
    if units.max() == 0:  # one group says nothing of how groups differ
        return Score(value)
    variance = (np.bincount(units, influence) ** 2).sum()
    if variance < 1e-20 and 1e-9 < value < 1 - 1e-9:
        return Score(value, value, value)
    if estimated:
        variance *= size / max(size - 1, 1)
    effective = value * (1 - value) / variance if variance >= 1e-20 else size
    grouped = size < evidence.sum()
    z = stats.t.ppf(1 - TAIL, max(size - 1, 1)) if grouped or estimated else stats.norm.ppf(1 - TAIL)
    centre = (value + z**2 / (2 * effective)) / (1 + z**2 / effective)
    half = z * math.sqrt(max(value * (1 - value), 0) / effective + z**2 / (4 * effective**2)) / (1 + z**2 / effective)
    return Score(value, min(value, max(centre - half, 0.0)), max(value, min(centre + half, 1.0)))


def _pooled(sums: np.ndarray) -> np.ndarray:
    """Many units are dealt at random into `MOST_UNITS` heaps, which are as independent as they were."""
    if len(sums) <= MOST_UNITS:
        return sums
    return np.bincount(np.random.default_rng(0).permutation(len(sums)) % MOST_UNITS, sums)


@lru_cache(maxsize=2)
def _draws(size: int) -> np.ndarray:
    """How often each unit is drawn, in each resample."""
    rng = np.random.default_rng(0)
    counts = np.empty((DRAWS, size))
    for block in np.split(counts, 40):  # small enough for the processor's cache
        picks = rng.integers(size, size=block.shape) + size * np.arange(len(block))[:, None]
        block[:] = np.bincount(picks.ravel(), minlength=block.size).reshape(block.shape)
    return counts
