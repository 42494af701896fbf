"""Carries a steady trend on past the training rows, which trees, kernels and networks cannot."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing as take

from stagebook.estimators.wrappers import Wrapper, fit_with_metadata
from stagebook.features.elapsed import ElapsedTime
from stagebook.features.levels import COMPOUND
from stagebook.scoring.deviance import fitting_deviance, has_long_tail

LEAST_LEVEL = 0.1
"""Of the mean: a falling line that multiplies stops there. A judgement."""


class Trended(Wrapper):
    """Fits a regressor on the target less its trend or its step, if `ElapsedTime` finds one, and puts that back.

    Compound growth multiplies, and so does any course of a long-tailed target or of counts, so that zeros stay.
    Elsewhere the rows are raised to the course's higher end, so that no amount turns negative.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        self.step_ = ElapsedTime(trends=True).fit(X, y)
        if not self.step_.course_:
            return fit_with_metadata(self.estimator, X, y)
        if self.step_.trend_:  # a stray time says nothing of the level at which its row lies
            clock = self.step_.clock_
            usual = np.flatnonzero(np.asarray(X)[:, clock] == np.asarray(self.step_.held(X))[:, clock])
            X, y = take(X, usual), y.iloc[usual]
        course = self.step_.along_course(X)
        self.multiplies_ = self.step_.trend_ == COMPOUND or has_long_tail(y) or fitting_deviance(y) is not None
        self.mean_, self.middle_, self.top_ = float(y.mean()), float(course.mean()), float(course.max())
        level = y / self._factor(course) if self.multiplies_ else y + (self.top_ - course)
        return fit_with_metadata(self.estimator, X, level)

    def predict(self, X: Any) -> np.ndarray:
        model = self._inner()
        if not self.step_.course_:
            return model.predict(X)
        level, course = np.ravel(model.predict(self.step_.held(X))), self.step_.along_course(X)
        return level * self._factor(course) if self.multiplies_ else level - (self.top_ - course)

    def _factor(self, course: np.ndarray) -> np.ndarray:
        if self.step_.trend_ == COMPOUND:
            return np.exp(course)
        return np.maximum(1 + (course - self.middle_) / self.mean_, LEAST_LEVEL)
