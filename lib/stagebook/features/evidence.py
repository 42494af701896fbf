"""The rows on which columns are judged."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stagebook.features.blocks import target_block
from stagebook.splitting.folds import Fold, inner_folds
from stagebook.splitting.metadata import is_classification, weights_of

FOLDS = 3


@dataclass(frozen=True, eq=False)
class Evidence:
    """`column_of` numbers the column that each feature came from. Every method scores columns, never features."""

    features: np.ndarray
    column_of: np.ndarray
    y: pd.Series
    seed: int = 0

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """Each column's features."""
        return np.split(self.column_of.argsort(kind="stable"), np.bincount(self.column_of).cumsum()[:-1])

    @cached_property
    def weights(self) -> np.ndarray:
        return weights_of(self.y)

    @cached_property
    def targets(self) -> np.ndarray:
        return target_block(self.y)

    @cached_property
    def outcomes(self) -> np.ndarray:
        """What a model is fitted to: the amounts, or the classes' numbers."""
        return pd.factorize(self.y, sort=True)[0] if is_classification(self.y) else self.y.to_numpy(float)

    @cached_property
    def folds(self) -> list[Fold]:
        return inner_folds(self.y, FOLDS, self.seed)

    @cached_property
    def directions(self) -> np.ndarray:
        return self.unit_length(self.features)

    def unit_length(self, values: np.ndarray) -> np.ndarray:
        """Centred and weighted so that the product of two columns is their correlation. A constant one is 0."""
        centred = (values - np.average(values, 0, self.weights)) * np.sqrt(self.weights)[:, None]
        varies = np.ptp(values[self.weights > 0], axis=0) > 0
        return centred / np.where(varies, np.linalg.norm(centred, axis=0), np.inf)

    def features_of(self, columns: Iterable[int]) -> np.ndarray:
        return np.concatenate([self.groups[column] for column in sorted(columns)])

    def best_of_each(self, scores: np.ndarray) -> np.ndarray:
        return np.array([scores[group].max() for group in self.groups])

    def effect_sizes(self, coefficients: np.ndarray, features: np.ndarray) -> np.ndarray:
        """How much each column moves the output of a linear model that was fitted on `features`."""
        weights = np.zeros((len(self.column_of), len(np.atleast_2d(coefficients))))
        weights[features] = np.atleast_2d(coefficients).T
        sizes = np.zeros(len(self.groups))
        for column in np.unique(self.column_of[weights.any(axis=1)]):
            group = self.groups[column]
            sizes[column] = np.sqrt((self.features[:, group] @ weights[group]).var(axis=0).sum())
        return sizes
