"""Carries a steady trend on past the training rows, which trees, kernels and networks cannot."""

from typing import Any

import numpy as np
import pandas as pd

from stagebook.estimators.wrappers import Wrapper, fit_with_metadata
from stagebook.features.elapsed import ElapsedTime
from stagebook.features.levels import COMPOUND, Course
from stagebook.scoring.deviance import fitting_deviance, has_long_tail

LEAST_LEVEL = 0.1
"""Of the mean: a falling line that multiplies stops there. A judgement."""
MOST_LOG_GROWTH = 30
"""Keeps a wild time from overflowing."""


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
        course = self._course(X)
        self.multiplies_ = self.step_.trend_ == COMPOUND or has_long_tail(y) or fitting_deviance(y) is not None
        self.mean_, self.middle_, self.top_ = float(y.mean()), float(course.mean()), float(course.max())
        level = y / self._factor(course) if self.multiplies_ else y + (self.top_ - course)
        return fit_with_metadata(self.estimator, X, level)

    def predict(self, X: Any) -> np.ndarray:
        model = self._inner()
        if not self.step_.course_:
            return model.predict(X)
        level, course = np.ravel(model.predict(self.step_.held(X))), self._course(X)
        return level * self._factor(course) if self.multiplies_ else level - (self.top_ - course)

    def _course(self, X: Any) -> np.ndarray:
        return Course(*self.step_.course_).at(np.asarray(X)[:, self.step_.clock_].astype(float))

    def _factor(self, course: np.ndarray) -> np.ndarray:
        if self.step_.trend_ == COMPOUND:
            return np.exp(course.clip(-MOST_LOG_GROWTH, MOST_LOG_GROWTH))
        return np.maximum(1 + (course - self.middle_) / self.mean_, LEAST_LEVEL)
