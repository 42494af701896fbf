"""Elapsed time as a feature, where it has earned its place."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin

from stagebook.features import levels
from stagebook.features.blocks import FeatureStep, as_table, has_target, target_block
from stagebook.features.dates import CalendarParts
from stagebook.features.levels import LATEST, SPANS_AHEAD, Course, standard
from stagebook.features.lineage import steps_of
from stagebook.splitting.metadata import as_labels, level_of

LEAST_CORRELATION = 0.99
"""With time, from which a feature is one more clock, as the date of shipping is beside that of the order."""
FEWEST_FOR_TREND = 30
"""Rows. Both are judgements."""

# Budgets of time.
MOST_ROWS = 20_000
ROWS_TO_FIND_CLOCKS = 1000


class ElapsedTime(OneToOneFeatureMixin, FeatureStep):
    """Keeps the features that only tell the time if, so far, the recent level has foretold the next.

    New rows lie past all the training rows, so such a feature gives them the level of the last days. It becomes
    constant unless that would have beaten the overall level. Where a longer stretch did better than the last days, it
    stops at that stretch's start. Once fitted, `clocks_` has their positions and `stretch_` that share of the rows.

    With `trends`, an amount's steady trend is tried too. `trend_` is the shape of one that did best, and only then do
    the features run on past their range. `course_` is that trend, or else any single step, along the feature `clock_`.
    """

    trends, trend_ = False, ""

    def __init__(self, trends: bool = False) -> None:
        self.trends = trends

    def fit(self, X: Any, y: Any = None) -> Self:
        X = as_table(X, fitting=True)
        self._note_columns(X)
        self.clocks_, self.stretch_, self.limits_ = np.empty(0, int), 1.0, np.empty((2, 0))
        self.trend_, self.course_ = "", list[Any]()
        if not has_target(y) or (times := level_of(labels := as_labels(y), "time")) is None:
            return self
        rows = np.argsort(times, kind="stable")
        if self.trends:
            first, last = levels.usual_span(times)
            rows = rows[(times[rows] >= first) & (times[rows] <= last)]
        ends, rows = rows[[0, -1]], _evenly(rows, MOST_ROWS)
        values, times = np.asarray(X)[rows], times[rows].astype(float)
        self.clocks_ = _clocks(_evenly(values, ROWS_TO_FIND_CLOCKS), _evenly(times, ROWS_TO_FIND_CLOCKS))
        if not len(self.clocks_):
            return self
        targets = target_block(labels.iloc[rows])
        others = levels.most_linked(np.delete(values, self.clocks_, axis=1), targets)
        if self.trends and len(rows) >= FEWEST_FOR_TREND:
            self._find_course(others, values, times, levels.tamed(labels.to_numpy(float)[rows]))
        else:
            self.stretch_ = levels.best_stretch(levels.unexplained(others, times, targets), times)[0]
        earlier = np.vstack([values, np.asarray(X)[ends]])
        if self.stretch_ > LATEST:
            earlier = values[: levels.start_of(times, 1 - self.stretch_) + 1]
        earlier = earlier[:, self.clocks_].astype(float)
        self.limits_ = np.stack([np.fmin.reduce(earlier), np.fmax.reduce(earlier)])
        return self

    def _find_course(self, others: np.ndarray, values: np.ndarray, times: np.ndarray, amounts: np.ndarray) -> None:
        self.clock_ = self.clocks_[np.abs(standard(times) @ standard(values[:, self.clocks_])).round(6).argmax()]
        clock = np.nan_to_num(values[:, self.clock_].astype(float))
        step = levels.fit_step(others, clock, amounts)
        shapes = np.column_stack([times, step.at(clock) if step else standard(times) ** 2])
        level = levels.unexplained(others, shapes, amounts[:, None])[:, 0]
        self.stretch_, error = levels.best_stretch(level, times)
        if trend := levels.fit_growth(others, clock, amounts) or levels.fit_line(level, clock, error):
            self.trend_, self.stretch_, self.course_ = trend.shape, LATEST, list(trend)
        elif step and self.stretch_ < 1:
            self.course_ = list(step)

    def transform(self, X: Any) -> Any:
        X = as_table(X)
        self._check_columns(X)
        runs_on = self.trend_ if self.trends else self.stretch_ == LATEST
        return X if runs_on or not len(self.clocks_) else self.held(X)

    def along_course(self, X: Any) -> np.ndarray:
        """At each row's time, or where the trend stops."""
        first, last = self.limits_[:, self.clocks_ == self.clock_].ravel()
        times = np.asarray(X)[:, self.clock_].astype(float)
        return Course(*self.course_).at(
            times.clip(first, last + SPANS_AHEAD * (last - first)) if self.trend_ else times
        )

    def held(self, X: Any) -> Any:
        """A copy whose clocks stop at their limits."""
        held = np.array(X, dtype=np.result_type(np.asarray(X).dtype, np.float32))
        held[:, self.clocks_] = 0 if self.stretch_ == 1 else np.clip(held[:, self.clocks_], *self.limits_)
        return pd.DataFrame(held, X.index, X.columns) if isinstance(X, pd.DataFrame) else held


def carried_trend(pipeline: Any, time: str | None) -> Course | None:
    """The trend that a fitted pipeline finds, unless its encoder stops the column `time` at the last date."""
    steps = [step for _, step in steps_of(pipeline)]
    branches = (branch for step in steps for _, branch, _ in getattr(step, "transformers_", ()))
    dates = (step for branch in branches for _, step in steps_of(branch) if isinstance(step, CalendarParts))
    if any(time in getattr(step, "parts_", ()) and time not in step.ahead for step in dates):
        return None
    return next((Course(*step.course_) for step in steps if isinstance(step, ElapsedTime) and step.trend_), None)


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: 1 + (len(rows) - 1) // most]


def _clocks(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The features that keep step with time, or that never return to a value, like the month within one year."""
    scaled = standard(values)
    steps = np.diff(scaled, axis=0, append=scaled[:1])
    turns = np.sort([(steps > 0).sum(axis=0), (steps < 0).sum(axis=0)], axis=0)
    one_way = (turns[0] == 1) & (turns[1] > 1)
    return np.flatnonzero(one_way | (np.abs(standard(times) @ scaled) >= LEAST_CORRELATION * len(times)))
