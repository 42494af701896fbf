"""Numbers on a common scale."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PowerTransformer, RobustScaler, StandardScaler
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from stagebook.clean.step import quantiles
from stagebook.compute.rows import in_portions, sample
from stagebook.features.blocks import FeatureStep, as_floats, as_table, precision

LARGEST_IN = 1e100
"""Beyond it, a variance would overflow."""
LARGEST_OUT = 1e30
"""Beyond it, a 32-bit float would."""

LEAST_VARIATION = 1e-8
"""Of values, as a share of their size: half of a float's digits."""


class Scaled(OneToOneFeatureMixin, FeatureStep):
    """Applies any scikit-learn `scaler`, and guards the model behind it against wild values.

    A new value counts as at most `reach` training ranges beyond the training range; None sets no limit. A column of
    0s and 1s stays as it is, like a category's, unless `spare_flags` is off. A slow scaler learns from `most_rows`.

    >>> from sklearn.preprocessing import MinMaxScaler
    >>> scale = sb.Scaled(MinMaxScaler(), reach=1).fit(pd.DataFrame({"age": [20, 30, 60]}))
    >>> np.ravel(scale.transform(pd.DataFrame({"age": [40, 9000]}))).tolist()
    [0.5, 2.0]
    """

    def __init__(
        self, scaler: Any = None, *, reach: float | None = 1.0, spare_flags: bool = True, most_rows: int | None = None
    ) -> None:
        self.scaler = scaler
        self.reach = reach
        self.spare_flags = spare_flags
        self.most_rows = most_rows

    def fit(self, X: Any, y: Any = None) -> Self:
        X = as_table(X, fitting=True)
        self._note_columns(X)
        values = np.asarray(X, float)
        self.dtype_ = precision(len(values))
        low, high = np.clip([np.fmin.reduce(values), np.fmax.reduce(values)], -LARGEST_IN, LARGEST_IN)
        margin = np.inf if self.reach is None else self.reach * (high - low)
        self.limits_ = np.clip([low - margin, high + margin], -LARGEST_IN, LARGEST_IN)
        flags = ((values == 0) | (values == 1)).all(axis=0) & self.spare_flags
        self.scaled_ = np.flatnonzero(~flags & (self.scaler is not None))
        self.scaler_ = None
        if len(self.scaled_):
            seen = sample(values, self.most_rows or len(values))[:, self.scaled_]
            self.scaler_ = clone(self.scaler).fit(seen.clip(-LARGEST_IN, LARGEST_IN, out=seen))
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = as_table(X)
        self._check_columns(X)
        values = as_floats(X)
        return in_portions(self._scale, values, values.shape[1], np.empty(values.shape, self.dtype_))

    def _scale(self, values: np.ndarray) -> np.ndarray:
        held = values.clip(*self.limits_)
        scaler: Any = self.scaler_
        if type(scaler) is StandardScaler and scaler.with_mean and scaler.with_std:
            # The values are floats and none is infinite. Its checks of that would take longer than the arithmetic.
            centre, spread = np.zeros(held.shape[1]), np.ones(held.shape[1])
            centre[self.scaled_], spread[self.scaled_] = scaler.mean_, scaler.scale_
            held -= centre
            held /= spread
        elif scaler is not None:
            held[:, self.scaled_] = scaler.transform(held[:, self.scaled_])
        return held.clip(-LARGEST_OUT, LARGEST_OUT, out=held)


class QuartileScaler(RobustScaler):
    """Where the quartiles are equal, as in a column of mostly zeros, it divides by the standard deviation."""

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        values = np.asarray(X, float)
        spread = np.nanstd(values, axis=0)
        tied = np.ptp(quantiles(values, np.divide(self.quantile_range, 100).tolist()), axis=0) <= 1e-9 * spread
        varies = np.fmin.reduce(values) < np.fmax.reduce(values)
        self.scale_: np.ndarray = np.where(tied & varies, spread, self.scale_)
        return self


class PowerScaler(PowerTransformer):
    """The Yeo-Johnson power that is closest to a bell shape.

    A column far from zero can call for a power so low that all its values round to one. It is standardised first.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        values = check_array(X, dtype=float, ensure_all_finite="allow-nan")
        powered = PowerTransformer(standardize=False).fit_transform(values)
        spread = np.nanstd(values, axis=0)
        lost = (spread > 0) & ~(np.nanstd(powered, axis=0) > LEAST_VARIATION * np.abs(np.nanmean(powered, axis=0)))
        self.centre_, self.spread_ = np.where(lost, np.nanmean(values, axis=0), 0), np.where(lost, spread, 1)
        return super().fit(self._moved(X))

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).transform(X)

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return super().transform(self._moved(X))

    def _moved(self, X: Any) -> Any:
        values = X if isinstance(X, pd.DataFrame) else np.asarray(X, float)
        return (values - self.centre_) / self.spread_


class Logarithm(OneToOneFeatureMixin, FeatureStep):
    """The logarithm of a column that is positive in training, and sign(x) log(1 + |x|) of any other."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = as_table(X, fitting=True)
        self._note_columns(X)
        self.smallest_ = np.fmin.reduce(np.asarray(X, float))
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = as_table(X)
        self._check_columns(X)
        values = np.asarray(X, float)
        positive = self.smallest_ > 0
        logs = np.sign(values) * np.log1p(np.abs(values))
        logs[:, positive] = np.log(np.maximum(values[:, positive], self.smallest_[positive] / 2))
        return logs


def log_scaler() -> Pipeline:
    return make_pipeline(Logarithm(), StandardScaler())


TRIMMED = 0.01
"""The share that is winsorised on each side. More would resist more wild values, and understate a long tail."""


def centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, with the outermost 1% on each side pulled in. NaN is ignored.

    A column that varies only in those outermost values keeps its plain deviation, and a constant one gets 1.
    """
    ordered = np.sort(values, axis=0)
    present = ~np.isnan(values)
    known = present.sum(axis=0)
    trimmed = np.where(known > 10, np.ceil(TRIMMED * known), 0).astype(int)
    low, high = (
        np.take_along_axis(ordered, np.maximum(at, 0)[None], axis=0)[0] for at in (trimmed, known - 1 - trimmed)
    )
    pulled = np.nan_to_num(np.where(low < high, np.clip(values, low, high), values))
    rows = np.maximum(known, 1)
    centre = pulled.sum(axis=0) / rows
    offsets = (pulled - centre) * present
    reach = np.abs(offsets).max(axis=0)
    varies = reach > 1e-13 * np.abs(centre)
    reach = np.where(varies, reach, 1.0)  # dividing by it first keeps the squares of huge values finite
    return centre, np.where(varies, reach * np.sqrt(((offsets / reach) ** 2).sum(axis=0) / rows), 1.0)


def softened(scaled: np.ndarray, knee: float) -> np.ndarray:
    """Unchanged up to `knee`, and logarithmic beyond. Nothing is clipped: a larger value stays larger."""
    size = np.abs(scaled)
    far = size > knee
    result = scaled.copy()
    result[far] = np.sign(scaled[far]) * (knee + np.log1p(np.minimum(size[far], 1e300) - knee))
    return result
