"""Carries a steady trend on past the training rows, which trees, kernels and networks cannot."""

from typing import Any

import numpy as np
import pandas as pd

from stagebook.estimators.wrappers import Wrapper, fit_with_metadata
from stagebook.features.elapsed import LINE, ElapsedTime
from stagebook.scoring.deviance import fitting_deviance, has_long_tail

LEAST_LEVEL = 0.1
"""Of the mean: a falling trend that multiplies stops there. A judgement."""


class Trended(Wrapper):
    """Fits a regressor on the target less its straight trend, if `ElapsedTime` finds one, and adds the trend back.

    On a long-tailed target or one of counts the trend multiplies, so that zeros stay. Elsewhere the rows are raised to
    the line's higher end, so that no amount turns negative.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        step = ElapsedTime(lines=True).fit(X, y)
        self.step_ = step if step.stretch_ == LINE else None
        if self.step_ is None:
            return fit_with_metadata(self.estimator, X, y)
        rise = step.rise(X)
        self.multiplies_ = has_long_tail(y) or fitting_deviance(y) is not None
        self.level_ = float(y.mean() if self.multiplies_ else rise.max())
        level = y / self._factor(rise) if self.multiplies_ else y + (self.level_ - rise)
        return fit_with_metadata(self.estimator, X, level)

    def predict(self, X: Any) -> np.ndarray:
        model = self._inner()
        if self.step_ is None:
            return model.predict(X)
        level, rise = np.ravel(model.predict(self.step_.held(X))), self.step_.rise(X)
        return level * self._factor(rise) if self.multiplies_ else level - (self.level_ - rise)

    def _factor(self, rise: np.ndarray) -> np.ndarray:
        return np.maximum(1 + rise / self.level_, LEAST_LEVEL)
