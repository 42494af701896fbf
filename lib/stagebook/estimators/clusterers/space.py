"""The space in which distances between rows are measured."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline
from sklearn.utils.extmath import randomized_svd

from stagebook.compute.fitting import quietly
from stagebook.display.words import count
from stagebook.errors import InputError
from stagebook.estimators.clusterers.cloud import without_steps
from stagebook.features.blocks import in_portions, sample
from stagebook.features.extract import extracts
from stagebook.features.lineage import origins, steps_of
from stagebook.features.scaling import centre_and_spread, softened

KNEE = 3.0
MOST_DIMENSIONS = 30
WELL_EXPLAINED, MOST_CATEGORIES = 0.3, 100
"""Among more categories than this, no single one can split the groups."""
MOST_CELLS = 4_000_000


class Views(NamedTuple):
    """The same rows twice: as `points`, and `smooth`, with the steps of their levels and ratings spread out."""

    points: np.ndarray
    smooth: np.ndarray

    def part(self, rows: slice) -> "Views":
        return Views(self.points[rows], self.smooth[rows])


class Space(TransformerMixin, BaseEstimator):
    """The features of `preparation`, weighted so that each original column has at most the variance of 1.

    A number is standardised, and its far tail compressed. Another level of a category counts as much as a typical
    difference in a number, however many levels there are and however rare, or down to half as much if the category
    goes with no other column. Whether a number was missing does not count. More than 30 features are projected on
    their first 30 principal components. Where `preparation` extracts components, those are the space.
    """

    def __init__(self, preparation: Pipeline) -> None:
        self.preparation = preparation

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        with quietly():
            fitted = clone(self.preparation).fit(X, y)
        end = list(fitted.named_steps).index("extract") if extracts(fitted) else len(fitted)
        self.encoder_, self.extractor_ = fitted[:end], fitted[end:] if extracts(fitted) else None
        columns, markers = np.array(origins(self.encoder_)), _gap_markers(self.encoder_)
        self.columns_ = np.where(markers, -1 - np.arange(len(columns)), pd.factorize(columns)[0])
        encoded = self.encode(sample(X, max(2000, MOST_CELLS // len(columns))))
        self.centre_, spread = centre_and_spread(encoded)
        self.weights_ = _weights(encoded, spread, self.blocks)
        self.weights_[markers & np.isin(columns, columns[~markers & (self.weights_ > 0)])] = 0
        if not self.weights_.any():
            raise InputError("The rows do not differ in any feature, so there is nothing to group. Add columns.")
        self.weights_ *= _relatedness(sample(encoded, 2000), self.weights_, self.blocks)
        self.axes_ = None
        if (placed := self.place(encoded)).shape[1] > MOST_DIMENSIONS:
            self.axes_ = PCA(min(MOST_DIMENSIONS, len(placed)), random_state=0).fit(placed).components_.T.copy()
        return self

    @property
    def blocks(self) -> list[np.ndarray]:
        """The positions of each original column's features."""
        return [np.flatnonzero(self.columns_ == column) for column in np.unique(self.columns_)]

    def summary(self, X: pd.DataFrame) -> str:
        features = count(int((self.weights_ > 0).sum()), "feature")
        said = f"Distances are measured on {features} of {count(X.shape[1], 'column')}"
        if self.extractor_ is not None or self.axes_ is not None:
            return f"{said}, reduced to {count(self.transform(X[:1]).shape[1], 'component')}."
        return f"{said}."

    def encode(self, X: pd.DataFrame) -> np.ndarray:
        with quietly():
            return np.asarray(self.encoder_.transform(X), float)

    def place(self, encoded: np.ndarray) -> np.ndarray:
        if self.extractor_ is not None:
            placed = np.asarray(self.extractor_.transform(encoded), float)
        else:
            placed = softened((encoded - self.centre_) * self.weights_, KNEE)
        return placed if self.axes_ is None else placed @ self.axes_

    def views(self, encoded: np.ndarray) -> Views:
        return Views(self.place(encoded), self.place(without_steps(encoded, self.blocks)))

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return in_portions(lambda rows: self.place(self.encode(rows)), X, len(self.columns_) // 4)


def _two_valued(encoded: np.ndarray) -> np.ndarray:
    """Which features take at most two values."""
    return ((encoded == encoded.min(axis=0)) | (encoded == encoded.max(axis=0))).all(axis=0)


def _weights(encoded: np.ndarray, spread: np.ndarray, blocks: list[np.ndarray]) -> np.ndarray:
    marks, span = _two_valued(encoded), np.ptp(encoded, axis=0)
    weights = np.divide(1, np.where(marks, span, spread), out=np.zeros(len(span)), where=span > 0)
    for block in blocks:
        if len(block) == 1 and not marks[block[0]]:
            continue
        if not marks[block].all():  # a date's parts or a text's words keep their proportions
            weights[block] = span[block] > 0
        variance = (encoded[:, block] * weights[block]).var(axis=0).sum()
        weights[block] *= np.sqrt(2) if len(block) == 1 else 1 / np.sqrt(max(variance, 1.0))
    return weights


def _relatedness(encoded: np.ndarray, weights: np.ndarray, blocks: list[np.ndarray]) -> np.ndarray:
    """A factor per feature: less than 1 for a category of which the other columns' main components explain little.

    Its levels lie apart by nature, so at full weight they would split every group that the other columns make.
    """
    marks, factors = _two_valued(encoded), np.ones(len(weights))
    points = np.clip((encoded - encoded.mean(axis=0)) * weights, -KNEE, KNEE)
    categories = [block for block in blocks if marks[block].all() and points[:, block].any()]
    if len(categories) > MOST_CATEGORIES or len(blocks) < 2:
        return factors
    for block in categories:
        others = points.copy()
        others[:, block] = 0
        axes, sizes, _ = randomized_svd(others, min(10, len(points) // 4 + 1, others.shape[1]), random_state=0)
        axes, own = axes[:, sizes > 1e-6], points[:, block]
        left = (1 - ((axes.T @ own) ** 2).sum() / (own**2).sum()) * len(own) / max(len(own) - axes.shape[1], 1)
        factors[block] = np.sqrt(np.clip((1 - left) / WELL_EXPLAINED, 0.25, 1))
    return factors


def _gap_markers(encoder: Pipeline) -> np.ndarray:
    markers = {name for _, step in steps_of(encoder) for name in getattr(step, "indicators_", {}).values()}
    return np.array([bool({name, name.partition("__")[2]} & markers) for name in encoder.get_feature_names_out()])
