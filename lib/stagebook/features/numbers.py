"""Numbers on a common scale."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.preprocessing import RobustScaler

from stagebook.compute.rows import in_portions, sample
from stagebook.features.blocks import precision

LARGEST_IN, LARGEST_OUT = 1e100, 1e30
"""Beyond these, a variance or a 32-bit float would overflow."""


class Scaled(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Applies any scikit-learn `scaler`, and guards the model behind it against wild values.

    A new value counts as at most `reach` training ranges beyond the training range; None sets no limit. A column of
    0s and 1s stays as it is, like a category's, unless `spare_flags` is off. A slow scaler learns from `most_rows`.
    """

    def __init__(
        self, scaler: Any = None, *, reach: float | None = 1.0, spare_flags: bool = True, most_rows: int | None = None
    ) -> None:
        self.scaler, self.reach, self.spare_flags, self.most_rows = scaler, reach, spare_flags, most_rows

    def fit(self, X: Any, y: Any = None) -> Self:
        values = np.asarray(X, float)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.n_features_in_, self.dtype_ = values.shape[1], precision(len(values))
        low, high = np.clip([values.min(axis=0), values.max(axis=0)], -LARGEST_IN, LARGEST_IN)
        margin = np.inf if self.reach is None else self.reach * (high - low)
        self.limits_ = np.clip([low - margin, high + margin], -LARGEST_IN, LARGEST_IN)
        flags = ((values == 0) | (values == 1)).all(axis=0) & self.spare_flags
        self.scaled_, self.scaler_ = np.flatnonzero(~flags & (self.scaler is not None)), None
        if len(self.scaled_):
            seen = sample(values, self.most_rows or len(values))[:, self.scaled_]
            self.scaler_ = clone(self.scaler).fit(seen.clip(-LARGEST_IN, LARGEST_IN, out=seen))
        return self

    def transform(self, X: Any) -> np.ndarray:
        values = np.asarray(X, float)
        return in_portions(self._scale, values, values.shape[1], np.empty(values.shape, self.dtype_))

    def _scale(self, values: np.ndarray) -> np.ndarray:
        held = values.clip(*self.limits_)
        if self.scaler_ is not None:
            held[:, self.scaled_] = self.scaler_.transform(held[:, self.scaled_])
        return held.clip(-LARGEST_OUT, LARGEST_OUT, out=held)


class QuartileScaler(RobustScaler):
    """Where the quartiles are equal, as in a column of mostly zeros, it divides by the standard deviation."""

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        spread = np.std(X, axis=0)
        tied = np.ptp(np.percentile(X, self.quantile_range, axis=0), axis=0) <= 1e-9 * spread
        self.scale_: np.ndarray = np.where(tied & (np.ptp(X, axis=0) > 0), spread, self.scale_)
        return self


class Logarithm(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """The logarithm of a column that is positive in training, and sign(x) log(1 + |x|) of any other."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.smallest_ = np.asarray(X, float).min(axis=0)
        self.n_features_in_ = len(self.smallest_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        values, positive = np.asarray(X, float), self.smallest_ > 0
        logs = np.sign(values) * np.log1p(np.abs(values))
        logs[:, positive] = np.log(np.maximum(values[:, positive], self.smallest_[positive] / 2))
        return logs
