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
WIDEST_FACTOR = 1e4
"""A loss that may be this many times as large, or as small, gets no interval. A judgement."""
HEAVIEST_TAIL = 0.9
"""The largest tail index that is allowed for: at 1 a mean has no limit. Set by benchmarks/intervals.py."""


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

    def within(self, least: float, most: float) -> "Score":
        """With no end beyond what is possible."""
        if math.isnan(self.low):
            return self
        return Score(self.value, min(max(self.low, least), self.value), max(min(self.high, most), self.value))


Scores = dict[str, Score]


def written(scores: Mapping[str, Score]) -> dict[str, dict[str, float | None]]:
    """As plain data, which `read_scores` takes back."""
    return {name: score.to_dict() for name, score in scores.items()}


def read_scores(stored: Mapping[str, Mapping[str, float | None]]) -> Scores:
    return {name: Score.from_dict(score) for name, score in stored.items()}


def share_score(estimate: Estimate, units: np.ndarray) -> Score:
    """An estimate from 0 to 1, with its interval."""
    return bounded(estimate.value, estimate.influence, units, estimate.evidence, most=estimate.worth)


def area_score(estimate: Estimate, units: np.ndarray) -> Score:
    """An area under a curve rests on the rarer class, whose few rows make the variance itself uncertain."""
    return bounded(estimate.value, estimate.influence, units, estimate.evidence, estimated=True, most=estimate.worth)


def gini_score(estimate: Estimate, units: np.ndarray) -> Score:
    """The interval of the ROC AUC, on a scale from -1 to 1."""
    return area_score(estimate.through((1 + estimate.value) / 2, 0.5), units).mapped(lambda area: 2 * area - 1)


def ks_score(estimate: Estimate, units: np.ndarray) -> Score:
    """The best of all cuts is flattered by luck, so the lower end reaches as far as Kolmogorov's band would.

    It allows for a kind of the rarer class that the sample missed, and is 0 where his test finds no difference.
    """
    value, critical = estimate.value, stats.kstwobign.isf(TAIL)
    slopes = 1.0, 2 * critical / stats.norm.isf(TAIL)
    usual, wide = (gini_score(estimate.through(value, slope), units) for slope in slopes)
    if math.isnan(usual.low):
        return Score(value)
    rarer = estimate.evidence.sum()
    is_beyond_luck = value > critical * math.sqrt(1 / rarer + 1 / max(len(units) - rarer, 1))
    low = max(min(wide.low, value - _unseen_share(rarer)), 0.0) if is_beyond_luck else 0.0
    return Score(value, float(low), float(max(usual.high, value)))


def loss_score(estimate: Estimate, units: np.ndarray, mistake: float | None = None, limit: float = math.inf) -> Score:
    """A mean of losses. Each end is the further of Student's, on the log scale, and the studentised bootstrap's.

    A sample tends to lack the largest losses, so the upper end also allows for rows worse than any seen. For classes,
    they lose `mistake`, the least that a wrong answer does. For amounts they lie in a tail that may be heavy, and
    draw the score towards `limit`.
    """
    value = estimate.value
    if not units.any() or not math.isfinite(value):
        return Score(value)
    if value <= 0:  # a perfect score gives no scale for the losses that other rows may have
        return Score(value, value, _unseen_share(len(units)) * mistake) if mistake else Score(value)
    spread = _Spread.of(estimate.influence, units)
    if mistake is not None:
        unseen = _unseen_share(len(units)) * mistake
    else:
        parts = [estimate.influence, spread.sums] if len(spread.sums) >= FEWEST_TO_RESAMPLE else [estimate.influence]
        unseen = min(max(_beyond_largest(value, part) for part in parts), limit - value)
    if (reach := spread.student * spread.error / value) > math.log(WIDEST_FACTOR):
        return Score(value)
    factor = math.exp(reach)
    below, above = spread.bootstrapped()
    return Score(value, max(min(value / factor, value - below), 0.0), max(value * factor, value + max(above, unseen)))


def root_score(estimate: Estimate, units: np.ndarray) -> Score:
    return loss_score(estimate.through(estimate.value**2, 2 * estimate.value), units).mapped(math.sqrt)


def explained_score(estimate: Estimate, units: np.ndarray) -> Score:
    """An extreme value that the model misses adds as much to the target's variance, and so draws R² towards 0."""
    if len(units) < FEWEST_TO_RESAMPLE:  # so few rows leave the target's own variance unknown
        return Score(estimate.value)
    return loss_score(estimate.through(1 - estimate.value, -1.0), units, limit=1.0).mapped(lambda left: 1 - left)


def difference_score(estimate: Estimate, units: np.ndarray, step: float = 0.0, *, is_bounded: bool = False) -> Score:
    """A mean of values of either sign, such as paired differences.

    Each end is the furthest of three: Student's, the studentised bootstrap's, and where the mean would be if the rows
    that a sample can miss all went one way. The last decides where few rows differ or all differ alike, and there
    agrees with the sign test. `step` is how much a row can differ, where that is known.

    Where few rows differ, many resamples hold none of them and so have no spread, and the bootstrap reaches without
    limit. If the score `is_bounded` it may reach only as far as Wilson's interval, whose variance grows with the mean.
    """
    value, influence = estimate.value, estimate.influence
    if not units.any() or not math.isfinite(value) or not estimate.evidence.any():
        return Score(value)
    spread = _Spread.of(influence, units)
    rows, pieces = estimate.evidence.sum(), np.count_nonzero(np.bincount(units, estimate.evidence))
    sizes = np.abs(value + rows * influence[estimate.evidence])
    size = max(step, (sizes**2).sum() / sizes.sum() if sizes.any() else 0.0)
    worth = rows * (influence**2).sum() / spread.error**2 if spread.error > 1e-12 * abs(value) else 0
    worth = np.clip(worth, pieces, rows)
    unseen, plain = _unseen_share(worth), spread.student * spread.error
    shift = spread.student**2 * size / (2 * worth)
    below, above = np.clip(spread.bootstrapped(), plain, shift + math.hypot(shift, plain) if is_bounded else math.inf)
    return Score(value, value - max(below, unseen * (size + value)), value + max(above, unseen * (size - value)))


def with_unseen(difference: Score, rows: int, *, behind: float, ahead: float) -> Score:
    """A paired difference that rests on so many `rows` of a class, widened for a kind of them that the sample missed.

    On those the difference may be as low as -`behind`, or as high as `ahead`, however alike the rows at hand are.
    """
    value, unseen = difference.value, _unseen_share(rows)
    if math.isnan(difference.low):
        return difference
    low, high = value - unseen * (behind + value), value + unseen * (ahead - value)
    return Score(value, min(difference.low, low), max(difference.high, high))


def with_replicates(value: float, replicates: np.ndarray) -> Score:
    """The 95% interval from bootstrap replicates, widened to hold the value."""
    low, high = np.quantile(replicates, [TAIL, 1 - TAIL])
    return Score(value, min(float(low), value), max(float(high), value))


def resampled(value: float, influence: np.ndarray, units: np.ndarray) -> Score:
    """`difference_score`, for a value that rests on every row."""
    return difference_score(Estimate(value, influence, np.ones(len(influence), bool)), units)


def bounded(
    value: float,
    influence: np.ndarray,
    units: np.ndarray,
    evidence: np.ndarray,
    *,
    estimated: bool = False,
    most: float = math.inf,
) -> Score:
    """Wilson's interval for a score from 0 to 1, at the number of independent rows that its variance is worth.

    `evidence` marks the rows that the score rests on, such as the positive ones for recall. Their units give the
    degrees of freedom, and the size where the score is 0 or 1 and so shows no variance. Student's quantile
    replaces the normal one for groups, and wherever the variance is `estimated` rather than given by the value.
    The rows never count as more than `most`.
    """
    counts = np.bincount(units, evidence)
    size = np.count_nonzero(counts)
    if size == 0 or not math.isfinite(value):
        return Score(value)
    if units.max() == 0:  # one group says nothing of how groups differ
        return Score(value)
    by_row = (influence**2).sum()
    if by_row < 1e-20 and 1e-9 < value < 1 - 1e-9:  # a constant answer ranks at 0.5 on any rows
        return Score(value, value, value)
    sums, z = np.bincount(units, influence), stats.norm.ppf(1 - TAIL)
    if size > 1 and (estimated or size < evidence.sum()):
        sums, z = _jackknifed(sums, counts)
    variance = (sums**2).sum()
    effective = min(value * (1 - value) / variance if variance >= 1e-20 and size > 1 else size, most)
    centre = (value + z**2 / (2 * effective)) / (1 + z**2 / effective)
    half = z * math.sqrt(max(value * (1 - value), 0) / effective + z**2 / (4 * effective**2)) / (1 + z**2 / effective)
    return Score(value, min(value, max(centre - half, 0.0)), max(value, min(centre + half, 1.0)))


@dataclass(frozen=True, eq=False)
class _Spread:
    """How far each unit moves an estimate, and Student's quantile for that many units."""

    sums: np.ndarray
    student: float

    @classmethod
    def of(cls, influence: np.ndarray, units: np.ndarray) -> "_Spread":
        return cls(*_jackknifed(np.bincount(units, influence), np.bincount(units)))

    @property
    def error(self) -> float:
        return math.sqrt((self.sums**2).sum())

    def bootstrapped(self) -> tuple[float, float]:
        """How far the studentised bootstrap reaches below and above. It leans with the skew of the errors."""
        sums = _pooled(self.sums - self.sums.mean())
        size, scale = len(sums), np.linalg.norm(sums)
        if size < FEWEST_TO_RESAMPLE or scale == 0:
            return 0.0, 0.0
        totals, squares = np.stack([sums / scale, (sums / scale) ** 2]) @ _draws(size).T
        spread = np.sqrt(np.maximum(size / (size - 1) * (squares - totals**2 / size), 1e-12))
        low, high = np.quantile(totals / spread, [TAIL, 1 - TAIL])
        below, above = np.clip([high, -low], 0, MOST_STANDARD_ERRORS) * self.error
        return below, above


def _jackknifed(sums: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Each unit's influence as leaving it out would show it, and Student's quantile.

    A large unit pulls the estimate towards itself, and so hides its own influence. Units of uneven size are also worth
    fewer degrees of freedom, which are Bell and McCaffrey's: one less than the units, if those are even.
    """
    shares, size = rows / rows.sum(), np.count_nonzero(rows)
    if size < 2:
        return sums, math.nan
    pulls = shares**2 / (1 - shares)
    freedom = 1 / ((shares**2).sum() + pulls.sum() ** 2 - (pulls**2).sum())
    return sums / (1 - shares) * math.sqrt((size - 1) / size), stats.t.ppf(1 - TAIL, freedom)


def _unseen_share(rows: float) -> float:
    """The largest share of all rows that a sample of this size can plausibly miss altogether: about 3.7 / rows."""
    return 1 - TAIL ** (1 / rows)


def _beyond_largest(value: float, influence: np.ndarray) -> float:
    """How far a mean loss would rise if the share that a sample can miss lay beyond its largest loss.

    The √n largest losses give Hill's index of a Pareto tail, whose mean beyond a point is that point / (1 - index).
    """
    size = len(influence)
    edge = size - 1 - math.isqrt(size)
    losses = np.partition(value + size * influence, edge)[edge:]
    index = np.log(losses[1:] / losses[0]).mean() if losses[0] > 0 else HEAVIEST_TAIL
    return _unseen_share(size) * (losses.max() / (1 - min(index, HEAVIEST_TAIL)) - value)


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
