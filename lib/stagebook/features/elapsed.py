"""Elapsed time as a feature, where it has earned its place."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.linear_model import Ridge

from stagebook.features.blocks import FeatureStep, as_table, has_target, target_block
from stagebook.splitting.metadata import as_labels, level_of

# Judgements, tried on simulated trends, shifts, random walks and calm spells.
LEAST_CORRELATION = 0.99
"""With time, from which a feature is one more clock, as the date of shipping is beside that of the order."""
ORIGINS = np.linspace(0.3, 0.875, 24)
HORIZON = 0.125
"""From each origin the level of the next rows is forecast. Both are shares of the rows."""
LATEST = 0.03
STRETCHES = (0.25, 0.1, LATEST)
"""The shares of the rows before an origin whose level is tried as that forecast."""
MOST_ERROR = 0.7
"""Of the squared error that the level of all the earlier rows makes. With no trend, 3% of 900 series got under it."""
LINE = 0.0
"""In place of a stretch: the level follows a straight line."""
LINE_STARTS = (1.0, 0.1)
"""The stretches from whose level the line is tried. The shorter suits a trend that bends."""
MOST_LINE_ERROR = 0.5
"""Of the best level's. About 4% of random walks get under it, and nine in ten trends as large as the noise."""

# Budgets of time.
MOST_ROWS = 20_000
ROWS_TO_FIND_CLOCKS = 1000
MOST_OTHERS = 100


class ElapsedTime(OneToOneFeatureMixin, FeatureStep):
    """Keeps the features that only tell the time if, so far, the recent level has foretold the next.

    New rows lie past all the training rows, so such a feature gives them the level of the last days. It becomes
    constant unless that would have beaten the overall level. Where a longer stretch did better than the last days, it
    stops at that stretch's start. Once fitted, `clocks_` has their positions and `stretch_` that share of the rows.

    With `lines`, a straight trend in an amount is tried too. Only if that did best do they run on past their range.
    """

    lines = False

    def __init__(self, lines: bool = False) -> None:
        self.lines = lines

    def fit(self, X: Any, y: Any = None) -> Self:
        X = as_table(X, fitting=True)
        self._note_columns(X)
        self.clocks_, self.stretch_, self.limits_ = np.empty(0, int), 1.0, np.empty((2, 0))
        if not has_target(y) or (times := level_of(labels := as_labels(y), "time")) is None:
            return self
        rows = _evenly(np.argsort(times, kind="stable"), MOST_ROWS)
        values, times = np.asarray(X)[rows], times[rows].astype(float)
        self.clocks_ = _clocks(_evenly(values, ROWS_TO_FIND_CLOCKS), _evenly(times, ROWS_TO_FIND_CLOCKS))
        if not len(self.clocks_):
            return self
        levels = _unexplained(np.delete(values, self.clocks_, axis=1), times, target_block(labels.iloc[rows]))
        self.stretch_ = _best_stretch(levels, times, self.lines)
        if self.stretch_ == LINE:
            self.clock_ = self.clocks_[np.abs(_standard(times) @ _standard(values[:, self.clocks_])).argmax()]
            clock = values[:, self.clock_].astype(float)
            self.middle_, self.slope_ = clock.mean(), _slope(levels, clock)[0]
        earlier = values[: _start_of(times, 1 - self.stretch_) + 1] if self.stretch_ > LATEST else np.asarray(X)
        earlier = earlier[:, self.clocks_].astype(float)
        self.limits_ = np.stack([np.fmin.reduce(earlier), np.fmax.reduce(earlier)])
        return self

    def transform(self, X: Any) -> Any:
        X = as_table(X)
        self._check_columns(X)
        runs_on = self.stretch_ == (LINE if self.lines else LATEST)
        return X if runs_on or not len(self.clocks_) else self.held(X)

    def rise(self, X: Any) -> np.ndarray:
        """How far the straight trend lies above its mean, at each row's time."""
        return self.slope_ * (np.asarray(X)[:, self.clock_].astype(float) - self.middle_)

    def held(self, X: Any) -> Any:
        """A copy whose clocks stop at their limits."""
        held = np.array(X, dtype=np.result_type(np.asarray(X).dtype, np.float32))
        held[:, self.clocks_] = 0 if self.stretch_ == 1 else np.clip(held[:, self.clocks_], *self.limits_)
        return pd.DataFrame(held, X.index, X.columns) if isinstance(X, pd.DataFrame) else held


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: 1 + (len(rows) - 1) // most]


def _standard(values: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(values.astype(float))
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)


def _start_of(times: np.ndarray, share: float) -> int:
    """The first row of the moment that lies this share of the way through the rows."""
    return int(np.searchsorted(times, times[int(share * len(times))]))


def _clocks(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The features that keep step with time, or that never return to a value, like the month within one year."""
    standard = _standard(values)
    steps = np.diff(standard, axis=0, append=standard[:1])
    turns = np.sort([(steps > 0).sum(axis=0), (steps < 0).sum(axis=0)], axis=0)
    one_way = (turns[0] == 1) & (turns[1] > 1)
    return np.flatnonzero(one_way | (np.abs(_standard(times) @ standard) >= LEAST_CORRELATION * len(times)))


def _unexplained(others: np.ndarray, times: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The targets less the linear effects of the other features, whose noise could hide a trend."""
    links = np.abs(_standard(targets).T @ others).max(axis=0) / np.maximum(others.std(axis=0), 1e-12)
    features = _standard(np.column_stack([times, others[:, np.argsort(-links, kind="stable")[:MOST_OTHERS]]]))
    effects = np.atleast_2d(Ridge().fit(features, targets).coef_).T
    return targets - features[:, 1:] @ effects[1:]


def _slope(levels: np.ndarray, times: np.ndarray) -> np.ndarray:
    offsets = times - times.mean()
    return offsets @ levels / (offsets @ offsets or 1.0)


def _best_stretch(levels: np.ndarray, times: np.ndarray, lines: bool) -> float:
    """The share of the latest rows whose level best foretold the next rows', or 1 unless it clearly beat them all."""
    errors, line_errors = dict.fromkeys((1.0, *STRETCHES), 0.0), dict.fromkeys(LINE_STARTS, 0.0)
    for origin in {_start_of(times, share) for share in ORIGINS} - {0}:
        last = times[min(origin + int(HORIZON * len(times)), len(times) - 1)]
        coming = slice(origin, np.searchsorted(times, last, side="right"))
        slope = _slope(levels[:origin], times[:origin])
        for stretch in errors:
            recent = slice(_start_of(times[:origin], 1 - stretch), origin)
            change = levels[coming].mean(axis=0) - levels[recent].mean(axis=0)
            errors[stretch] += (change**2).sum()
            if stretch in line_errors:
                line_errors[stretch] += ((change - slope * (times[coming].mean() - times[recent].mean())) ** 2).sum()
    best = min(errors, key=errors.__getitem__)
    if lines and min(line_errors.values()) < MOST_LINE_ERROR * errors[best]:
        return LINE
    return best if errors[best] < MOST_ERROR * errors[1.0] else 1.0
