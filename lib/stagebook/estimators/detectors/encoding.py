"""Rows as points, on scales that neither hide an extreme value nor let one column drown the others."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.utils.extmath import randomized_svd

from stagebook.clean.step import quantiles
from stagebook.compute.rows import in_portions, sample
from stagebook.drift.limits import ABSOLUTE_NOISE, RELATIVE_NOISE
from stagebook.features.attributes import AttributeValues
from stagebook.features.numbers import centre_and_spread, softened

KNEE = 10.0
"""Standard deviations beyond which a number is compressed. A judgement: far enough out to be flagged anyway."""
MOST_LEVELS = 20
"""Of a label, with a one-hot feature each. A judgement: more would let one column widen every point."""
COMMON_SHARE = 0.01
"""A level with fewer of the rows has only its rarity. A judgement: it is too rare to show what goes with it."""
MOST_CELLS = 4_000_000
"""A memory budget for the sample that sets the scales: 32 MB."""
SAMPLE_ROWS = 5000
"""The fewest rows in that sample, and the most for the factor model: a time budget."""
MOST_FACTORS = 20
"""A time budget: each row with a missing number solves a system of this size."""
FACTOR_CLIP = 4
"""In standard deviations. A judgement: one wild number should not make the row's imputed ones wild too."""
FACTOR_RIDGE = 0.02
"""Keeps that system solvable when few numbers are known. A judgement: more pulls imputed values to the mean."""
TAIL_SKEW = 1.5
"""A tail is long if the top decile lies this many times further from the median than the bottom one: a judgement."""
TAIL_RATIO = 3
"""And if it is this many times the bottom one. Over a narrower range, a logarithm is nearly straight."""
LOW_END = 0.02
"""Below this quantile of a positive column, a value is judged by its ratio to it: as many as its scale leaves out."""
SMALLEST_RATIO = 1e-3
"""Keeps a zero at a finite distance. A judgement: a slip of unit is seldom more than a thousandfold."""
DAYS_AHEAD = 3653
"""New rows come later than the known ones, so a date is no odder for lying up to ten years after them."""
LABEL_WEIGHT = 0.7
"""A label reaches a point twice, by its rarity and by its one-hot features, so each counts about 1/√2."""
MOST_EXCEPTIONS = 0.02
"""A number is almost constant if at most this share of the rows differ: as many as its scale would leave out."""
FEWEST_FOR_CONSTANT = 20
"""A judgement: a number that is often missing needs this many values before they show that it does not vary."""
EXCEPTION_DEVIATIONS = 6.0
"""Any other value of such a number lies at least this far out. A judgement: a flag set in 3% of the rows does too."""


class PointEncoder:
    """A point has one feature per attribute, followed by a one-hot feature for each common level of each label.

    A number is standardised, on a logarithmic scale if it has a long tail. So is the low end of any positive one,
    where a value can be a hundred times too small yet lie near. A missing one is imputed from the row's other
    numbers, so it is not odd in itself. A label's own feature is its rarity, in the standard deviations at which a
    number would be as rare.

    `usual_` has the value of each almost constant number, and NaN for the others. `constant_` marks the attributes
    that never varied. Neither covers the parts of a date, because new rows come later.
    """

    usual_: np.ndarray | None = None  # for the files that were saved without these
    constant_: np.ndarray | None = None
    low_ends_: np.ndarray | None = None

    def fit(self, values: AttributeValues) -> Self:
        numbers = sample(values.numbers, max(SAMPLE_ROWS, MOST_CELLS // max(values.numbers.shape[1], 1)))
        plain = np.array([attribute.part == "value" for attribute in values.attributes], bool)
        self.usual_ = np.where(plain[: numbers.shape[1]], _usual_values(numbers), np.nan)
        numbers = self._without_noise(numbers)
        days = np.array([attribute.part == "day" for attribute in values.attributes[: numbers.shape[1]]], bool)
        self.latest_ = np.where(days, np.nan_to_num(quantiles(numbers, [0.99])[0], nan=np.inf), np.inf)
        self.units_ = np.where(days, 0.0, _log_units(numbers))
        self.centre_, self.spread_ = centre_and_spread(self._straightened(numbers))
        self.low_ends_ = np.where(plain[: numbers.shape[1]], self._low_ends(numbers), np.nan)
        known = np.nan_to_num(np.clip(self._scaled(numbers), -FACTOR_CLIP, FACTOR_CLIP))
        self.factors_ = _factors(sample(known, SAMPLE_ROWS))
        self.levels_, self.rarities_, self.marked_ = [], [], []
        for labels in values.labels:
            counts = pd.Series(labels).value_counts().sort_index().sort_values(ascending=False, kind="stable")
            self.levels_.append(counts.index.to_numpy(str))
            sizes = np.append(counts.to_numpy(), 1)  # the last is for a new level
            self.rarities_.append(LABEL_WEIGHT * np.sqrt(2 * np.log(counts.iloc[0] / sizes)))
            common = counts >= max(2, COMMON_SHARE * len(labels))
            self.marked_.append(int(min(MOST_LEVELS, common.sum())))
        same = ~np.isnan(self.usual_) & ~self._exceptions(self._without_noise(values.numbers)).any(axis=0)
        self.constant_ = plain & np.array([*same, *(len(levels) == 1 for levels in self.levels_)], bool)
        return self

    @property
    def n_attributes(self) -> int:
        return self.n_numbers + len(self.levels_)

    @property
    def width(self) -> int:
        return self.n_attributes + sum(self.marked_)

    @property
    def n_numbers(self) -> int:
        """How many of the attributes are numbers. They come first."""
        return len(self.centre_)

    @property
    def n_constants(self) -> int:
        return 0 if self.constant_ is None else int(self.constant_.sum())

    def features_of(self, attribute: int) -> np.ndarray:
        """The positions in a point of one attribute's features."""
        if (label := attribute - self.n_numbers) < 0:
            return np.array([attribute])
        return np.append(attribute, self.n_attributes + sum(self.marked_[:label]) + np.arange(self.marked_[label]))

    def cells(self, values: AttributeValues) -> np.ndarray:
        """A column per attribute: the number as it is, or the label's position among the levels (-1 for a new one)."""
        codes = (_level_codes(levels, labels) for levels, labels in zip(self.levels_, values.labels, strict=True))
        return np.column_stack([self._without_noise(values.numbers), *codes])

    def broken_constants(self, cells: np.ndarray) -> np.ndarray:
        """For each row, how many of the attributes that never varied have a new value."""
        if not self.n_constants:
            return np.zeros(len(cells), int)
        new = np.column_stack([self._exceptions(cells[:, : self.n_numbers]), cells[:, self.n_numbers :] < 0])
        return (new & self.constant_).sum(axis=1)

    def points(self, cells: np.ndarray) -> np.ndarray:
        numbers = cells[:, : self.n_numbers]
        codes = cells[:, self.n_numbers :].astype(int).T
        rarities = (rarity[code] for rarity, code in zip(self.rarities_, codes, strict=True))
        one_hot = (
            LABEL_WEIGHT * (code[:, None] == np.arange(marked))
            for marked, code in zip(self.marked_, codes, strict=True)
        )
        return np.column_stack([self._imputed(self._scaled(numbers)), *rarities, *one_hot])

    def deviations(self, points: np.ndarray) -> np.ndarray:
        """How many standard deviations each attribute lies out, judged on its own."""
        weights = np.where(np.arange(self.n_attributes) < self.n_numbers, 1, LABEL_WEIGHT)
        return np.abs(points[:, : self.n_attributes]) / weights

    def _scaled(self, numbers: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = self._standardised(numbers)
            if self.low_ends_ is not None:
                rows, columns = np.nonzero(numbers < self.low_ends_[0])
                scaled[rows, columns] = _by_ratio(numbers[rows, columns], *self.low_ends_[:, columns])
            scaled = softened(scaled, KNEE)
        # One huge exception would otherwise set a scale on which the smaller ones vanish.
        hidden = self._exceptions(numbers) & (np.abs(scaled) < EXCEPTION_DEVIATIONS)
        if hidden.any():
            scaled[hidden] = EXCEPTION_DEVIATIONS * np.sign((numbers - self.usual_)[hidden])
        return scaled

    def _standardised(self, numbers: np.ndarray) -> np.ndarray:
        return (self._straightened(numbers) - self.centre_) / self.spread_

    def _low_ends(self, numbers: np.ndarray) -> np.ndarray:
        """The arguments of `_by_ratio` for each positive column, and NaN for the others.

        On a plain scale it carries on with no kink. On a logarithmic one it follows the column's own low tail, so that
        the near-zero values which waiting times always have are not taken for slips.
        """
        low, tenth = quantiles(numbers, [LOW_END, 0.1])
        low = np.where(low > 0, low, np.nan)
        gaps = np.diff(np.sort(numbers, axis=0), axis=0)
        step = np.clip(np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf), SMALLEST_RATIO * low, low)
        tail = np.log((tenth + step) / (low + step)) / (norm.ppf(0.1) - norm.ppf(LOW_END))
        slope = np.where(self.units_ > 0, 1 / np.maximum(tail, self.spread_ / 2), (low + step) / self.spread_)
        return np.array([low, step, self._standardised(low[None])[0], slope])

    def _exceptions(self, numbers: np.ndarray) -> np.ndarray:
        """Marks the values that differ from their almost constant column's. A missing one does not."""
        if self.usual_ is None:
            return np.zeros(numbers.shape, bool)
        return (numbers < self.usual_) | (numbers > self.usual_)

    def _without_noise(self, numbers: np.ndarray) -> np.ndarray:
        if self.usual_ is None or np.isnan(self.usual_).all():
            return numbers
        return np.where(np.isclose(numbers, self.usual_, RELATIVE_NOISE, ABSOLUTE_NOISE), self.usual_, numbers)

    def _straightened(self, numbers: np.ndarray) -> np.ndarray:
        straight = np.where(numbers > self.latest_, np.maximum(self.latest_, numbers - DAYS_AHEAD), numbers)
        logged = self.units_ > 0
        straight[:, logged] = np.arcsinh(straight[:, logged] / self.units_[logged])
        return straight

    def _imputed(self, scaled: np.ndarray) -> np.ndarray:
        """Each missing number at its expected value under a factor model, given the numbers that the row has."""
        missing = np.isnan(scaled)
        if len(rows := np.flatnonzero(missing.any(axis=1))):
            expected = in_portions(self._expected, scaled[rows], self.factors_.shape[1] ** 2)
            scaled[rows] = np.where(missing[rows], expected, scaled[rows])
        return scaled

    def _expected(self, scaled: np.ndarray) -> np.ndarray:
        factors = self.factors_
        size = factors.shape[1]
        products = (factors[:, :, None] * factors[:, None, :]).reshape(len(factors), -1)
        seen = (~np.isnan(scaled) @ products).reshape(-1, size, size) + FACTOR_RIDGE * np.eye(size)
        pull = np.nan_to_num(np.clip(scaled, -FACTOR_CLIP, FACTOR_CLIP)) @ factors
        return np.linalg.solve(seen, pull[..., None])[..., 0] @ factors.T


def _level_codes(levels: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if len(labels) == 1:  # one row need not pay for an index of all the levels
        return np.append(np.flatnonzero(levels == labels[0]), -1)[:1]
    return pd.Index(levels, object).get_indexer(pd.Index(labels, object))


def _usual_values(numbers: np.ndarray) -> np.ndarray:
    """The value that nearly every row has, or NaN. Half must have it to 12 digits, so a fine scale is not noise."""
    known = (~np.isnan(numbers)).sum(axis=0)
    median = quantiles(numbers, [0.5])[0]
    exact = np.isclose(numbers, median, 1e-12, 0).sum(axis=0)
    others = known - np.isclose(numbers, median, RELATIVE_NOISE, ABSOLUTE_NOISE).sum(axis=0)
    enough = known >= min(FEWEST_FOR_CONSTANT, len(numbers))
    return np.where(enough & (2 * exact >= known) & (others <= np.ceil(MOST_EXCEPTIONS * known)), median, np.nan)


def _log_units(numbers: np.ndarray) -> np.ndarray:
    """For each column with a long upper tail, the size above which it is taken in logarithms. For the others, 0."""
    low, middle, high = quantiles(numbers, [0.1, 0.5, 0.9])
    is_skewed = high - middle > TAIL_SKEW * (middle - low)
    return np.where((low > 0) & is_skewed & (high > TAIL_RATIO * low), low, 0.0)


def _by_ratio(
    values: np.ndarray, low: np.ndarray, step: np.ndarray, start: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    """Standard deviations for values below `low`, which lies at `start`. Below zero, the scale is straight again.

    `step` lies between the column's closest values, so that a count of 0 is next to 1.
    """
    logarithms = np.log((np.maximum(values, 0) + step) / (low + step))
    return start + slope * (logarithms + np.minimum(values, 0) / (low + step))


def _factors(scaled: np.ndarray) -> np.ndarray:
    """Loadings whose products are the main part of the numbers' covariance."""
    if not scaled.shape[1]:
        return np.empty((0, 0))
    _, sizes, axes = randomized_svd(scaled, min(MOST_FACTORS, *scaled.shape), random_state=0)
    return axes.T * sizes / np.sqrt(len(scaled))
