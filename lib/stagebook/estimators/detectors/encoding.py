"""Rows as points, on scales that neither hide an extreme value nor let one column drown the others."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from stagebook.clean.step import quantiles
from stagebook.features.attributes import Values
from stagebook.features.blocks import in_portions, sample
from stagebook.features.scaling import centre_and_spread, softened

KNEE = 10.0
MOST_LEVELS = 20
MOST_CELLS = 4_000_000
DAYS_AHEAD = 3653
"""New rows come later than the known ones, so a date is no odder for lying up to ten years after them."""
LABEL_WEIGHT = 0.7
"""A label reaches a point twice, by its rarity and by its marks, so each counts for less."""


class PointEncoder:
    """A point has one feature per aspect, followed by a 0/1 mark for each common level of each label.

    A number is standardised, on a logarithmic scale if it has a long tail. A gap gets the value that the row's other
    numbers suggest, so it is not odd in itself. A label's own feature is its rarity, in the standard deviations at
    which a number would be as rare.
    """

    def fit(self, values: Values) -> Self:
        numbers = sample(values.numbers, max(5000, MOST_CELLS // max(values.numbers.shape[1], 1)))
        days = np.array([aspect.part == "day" for aspect in values.aspects[: numbers.shape[1]]], bool)
        self.latest_ = np.where(days, np.nan_to_num(quantiles(numbers, [0.99])[0], nan=np.inf), np.inf)
        self.units_ = np.where(days, 0.0, _log_units(numbers))
        self.centre_, self.spread_ = centre_and_spread(self._straightened(numbers))
        known = np.nan_to_num(np.clip(self._scaled(numbers), -4, 4))
        self.factors_ = _factors(sample(known, 5000))
        self.levels_, self.rarities_, self.marked_ = [], [], []
        for labels in values.labels:
            counts = pd.Series(labels).value_counts().sort_index().sort_values(ascending=False, kind="stable")
            self.levels_.append(counts.index.to_numpy(str))
            self.rarities_.append(LABEL_WEIGHT * np.sqrt(2 * np.log(counts.iloc[0] / np.append(counts.to_numpy(), 1))))
            self.marked_.append(int(min(MOST_LEVELS, (counts >= max(2, 0.01 * len(labels))).sum())))
        return self

    @property
    def aspects(self) -> int:
        return self.numbers + len(self.levels_)

    @property
    def width(self) -> int:
        return self.aspects + sum(self.marked_)

    @property
    def numbers(self) -> int:
        """How many of the aspects are numbers. They come first."""
        return len(self.centre_)

    def features_of(self, aspect: int) -> np.ndarray:
        if (label := aspect - self.numbers) < 0:
            return np.array([aspect])
        return np.append(aspect, self.aspects + sum(self.marked_[:label]) + np.arange(self.marked_[label]))

    def cells(self, values: Values) -> np.ndarray:
        """A column per aspect: the number as it is, or the label's place among the levels (-1 for a new one)."""
        codes = (_places(levels, labels) for levels, labels in zip(self.levels_, values.labels, strict=True))
        return np.column_stack([values.numbers, *codes])

    def points(self, cells: np.ndarray) -> np.ndarray:
        numbers, codes = cells[:, : self.numbers], cells[:, self.numbers :].astype(int).T
        rarities = (rarity[code] for rarity, code in zip(self.rarities_, codes, strict=True))
        marks = (
            LABEL_WEIGHT * (code[:, None] == np.arange(marked))
            for marked, code in zip(self.marked_, codes, strict=True)
        )
        return np.column_stack([self._filled(self._scaled(numbers)), *rarities, *marks])

    def deviations(self, points: np.ndarray) -> np.ndarray:
        """How many standard deviations each aspect lies out, judged on its own."""
        return np.abs(points[:, : self.aspects]) / np.where(np.arange(self.aspects) < self.numbers, 1, LABEL_WEIGHT)

    def _scaled(self, numbers: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return softened((self._straightened(numbers) - self.centre_) / self.spread_, KNEE)

    def _straightened(self, numbers: np.ndarray) -> np.ndarray:
        straight = np.where(numbers > self.latest_, np.maximum(self.latest_, numbers - DAYS_AHEAD), numbers)
        logged = self.units_ > 0
        straight[:, logged] = np.arcsinh(straight[:, logged] / self.units_[logged])
        return straight

    def _filled(self, scaled: np.ndarray) -> np.ndarray:
        """Each gap at its expected value under a factor model, given the numbers that the row has."""
        gaps = np.isnan(scaled)
        if len(rows := np.flatnonzero(gaps.any(axis=1))):
            expected = in_portions(self._expected, scaled[rows], self.factors_.shape[1] ** 2)
            scaled[rows] = np.where(gaps[rows], expected, scaled[rows])
        return scaled

    def _expected(self, scaled: np.ndarray) -> np.ndarray:
        factors, size = self.factors_, self.factors_.shape[1]
        products = (factors[:, :, None] * factors[:, None, :]).reshape(len(factors), -1)
        seen = (~np.isnan(scaled) @ products).reshape(-1, size, size) + 0.02 * np.eye(size)
        pull = np.nan_to_num(np.clip(scaled, -4, 4)) @ factors
        return np.linalg.solve(seen, pull[..., None])[..., 0] @ factors.T


def _places(levels: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if len(labels) == 1:  # one row need not pay for an index of all the levels
        return np.append(np.flatnonzero(levels == labels[0]), -1)[:1]
    return pd.Index(levels, object).get_indexer(pd.Index(labels, object))


def _log_units(numbers: np.ndarray) -> np.ndarray:
    """For each column with a long upper tail, the size above which it is taken in logarithms. For the others, 0."""
    low, middle, high = quantiles(numbers, [0.1, 0.5, 0.9])
    return np.where((low > 0) & (high - middle > 2 * (middle - low)) & (high > 3 * low), low, 0.0)


def _factors(scaled: np.ndarray, most: int = 20) -> np.ndarray:
    """Loadings whose products are the main part of the numbers' covariance."""
    if not scaled.shape[1]:
        return np.empty((0, 0))
    _, sizes, axes = randomized_svd(scaled, min(most, *scaled.shape), random_state=0)
    return axes.T * sizes / np.sqrt(len(scaled))
