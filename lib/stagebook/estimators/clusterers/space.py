"""The space in which distances between rows are measured."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.extmath import randomized_svd

from stagebook.compute.fitting import quietly
from stagebook.compute.rows import in_portions, sample
from stagebook.display.words import count
from stagebook.errors import InputError
from stagebook.estimators.clusterers.cloud import without_steps
from stagebook.estimators.inputs import validate_frame
from stagebook.features.extract import extracts
from stagebook.features.lineage import origins, steps_of
from stagebook.features.numbers import centre_and_spread, softened
from stagebook.language import tr

KNEE = 3.0
"""Standard deviations beyond which a number is compressed: the three-sigma rule, so outliers make no cluster."""
MOST_DIMENSIONS = 30
"""A judgement: more keep finer structure, but slow every fit and even out the distances."""
WELL_EXPLAINED = 0.3
"""A category has full weight once the other columns explain this share of its variance.

A judgement between two simulations in tests/clustering/test_choice.py: a category that goes with nothing must not
split the groups, and groups among categories alone must still be found.
"""
LEAST_VARIANCE = 0.25
"""What is left to a category that goes with nothing: half of its weight."""
EXPLAINING_COMPONENTS = 10
"""A judgement: more components of the other columns would explain any category by chance."""
MOST_CATEGORIES = 100
"""Among more categories than this, no single one can split the groups."""
MOST_CELLS = 4_000_000
"""A memory budget for the sample that sets the weights: 32 MB."""
SAMPLE_ROWS = 2000
"""The fewest rows in that sample, and the most on which categories are weighed, at one decomposition each."""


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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        X = validate_frame(self, X, reset=True)
        with quietly():
            fitted = clone(self.preparation).fit(X, y)
        end = list(fitted.named_steps).index("extract") if extracts(fitted) else len(fitted)
        self.encoder_ = fitted[:end]
        self.extractor_ = fitted[end:] if extracts(fitted) else None
        columns = np.array(origins(self.encoder_))
        indicators = _missing_indicators(self.encoder_)
        self.columns_ = np.where(indicators, -1 - np.arange(len(columns)), pd.factorize(columns)[0])
        encoded = self._encode(sample(X, max(SAMPLE_ROWS, MOST_CELLS // len(columns))))
        self.centre_, spread = centre_and_spread(encoded)
        self.weights_ = _weights(encoded, spread, self.blocks)
        varying_columns = columns[~indicators & (self.weights_ > 0)]
        self.weights_[indicators & np.isin(columns, varying_columns)] = 0
        if not self.weights_.any():
            raise InputError(tr("The rows do not differ in any feature, so there is nothing to group. Add columns."))
        self.weights_ *= _relatedness(sample(encoded, SAMPLE_ROWS), self.weights_, self.blocks)
        self.axes_ = None
        points = self.project(encoded)
        if points.shape[1] > MOST_DIMENSIONS:
            self.axes_ = PCA(min(MOST_DIMENSIONS, len(points)), random_state=0).fit(points).components_.T.copy()
        return self

    @property
    def blocks(self) -> list[np.ndarray]:
        """The positions of each original column's features."""
        return [np.flatnonzero(self.columns_ == column) for column in np.unique(self.columns_)]

    def summary(self, X: pd.DataFrame) -> str:
        features = count(int((self.weights_ > 0).sum()), "feature")
        columns = count(X.shape[1], "column")
        if self.extractor_ is None and self.axes_ is None:
            return tr("Distances are measured on {features} of {columns}.", features=features, columns=columns)
        components = count(self.transform(X[:1]).shape[1], "component")
        return tr(
            "Distances are measured on {features} of {columns}, reduced to {components}.",
            features=features,
            columns=columns,
            components=components,
        )

    def encode(self, X: pd.DataFrame) -> np.ndarray:
        """The features of `preparation`, before any weight or extraction."""
        return self._encode(validate_frame(self, X, reset=False))

    def project(self, encoded: np.ndarray) -> np.ndarray:
        """Encoded rows as points of the space."""
        if self.extractor_ is not None:
            points = np.asarray(self.extractor_.transform(encoded), float)
        else:
            points = softened((encoded - self.centre_) * self.weights_, KNEE)
        return points if self.axes_ is None else points @ self.axes_

    def views(self, encoded: np.ndarray) -> Views:
        return Views(self.project(encoded), self.project(without_steps(encoded, self.blocks)))

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        X = validate_frame(self, X, reset=False)
        return in_portions(lambda rows: self.project(self._encode(rows)), X, len(self.columns_) // 4)

    def _encode(self, X: pd.DataFrame) -> np.ndarray:
        with quietly():
            return np.asarray(self.encoder_.transform(X), float)


def _two_valued(encoded: np.ndarray) -> np.ndarray:
    """Which features take at most two values."""
    return ((encoded == encoded.min(axis=0)) | (encoded == encoded.max(axis=0))).all(axis=0)


def _weights(encoded: np.ndarray, spread: np.ndarray, blocks: list[np.ndarray]) -> np.ndarray:
    binary = _two_valued(encoded)
    span = np.ptp(encoded, axis=0)
    weights = np.divide(1, np.where(binary, span, spread), out=np.zeros(len(span)), where=span > 0)
    for block in blocks:
        if len(block) == 1 and not binary[block[0]]:
            continue
        if not binary[block].all():  # a date's parts or a text's words keep their proportions
            weights[block] = span[block] > 0
        variance = (encoded[:, block] * weights[block]).var(axis=0).sum()
        weights[block] *= np.sqrt(2) if len(block) == 1 else 1 / np.sqrt(max(variance, 1.0))
    return weights


def _relatedness(encoded: np.ndarray, weights: np.ndarray, blocks: list[np.ndarray]) -> np.ndarray:
    """A factor per feature: less than 1 for a category of which the other columns' main components explain little.

    Its levels lie apart by nature, so at full weight they would split every group that the other columns make.
    """
    binary = _two_valued(encoded)
    factors = np.ones(len(weights))
    points = np.clip((encoded - encoded.mean(axis=0)) * weights, -KNEE, KNEE)
    categories = [block for block in blocks if binary[block].all() and points[:, block].any()]
    if len(categories) > MOST_CATEGORIES or len(blocks) < 2:
        return factors
    for block in categories:
        others = points.copy()
        others[:, block] = 0
        components = min(EXPLAINING_COMPONENTS, len(points) // 4 + 1, others.shape[1])
        axes, singular_values, _ = randomized_svd(others, components, random_state=0)
        axes = axes[:, singular_values > 1e-6]
        own = points[:, block]
        r_squared = ((axes.T @ own) ** 2).sum() / (own**2).sum()
        adjusted = 1 - (1 - r_squared) * len(own) / max(len(own) - axes.shape[1], 1)
        factors[block] = np.sqrt(np.clip(adjusted / WELL_EXPLAINED, LEAST_VARIANCE, 1))
    return factors


def _missing_indicators(encoder: Pipeline) -> np.ndarray:
    """Which features only say that a value was missing. Their names may carry a transformer's prefix."""
    indicators = {name for _, step in steps_of(encoder) for name in getattr(step, "indicators_", {}).values()}
    features = encoder.get_feature_names_out()
    return np.array([name in indicators or name.partition("__")[2] in indicators for name in features])
