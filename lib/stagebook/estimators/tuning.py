"""A search for settings on inner folds, so that a tuned candidate's validation is not flattered."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils import _safe_indexing as take

from stagebook.errors import InputError, suggest
from stagebook.estimators.nesting import innermost
from stagebook.estimators.wrappers import Wrapper, fit_with_metadata
from stagebook.language import sentences, tr
from stagebook.params.modeling import MOST_TRIALS
from stagebook.scoring.metrics import loss, usual_metric
from stagebook.scoring.outcome import Outcome, classes_of, predictions
from stagebook.splitting.folds import inner_folds

POINTS_ON_A_RANGE = 5
ROWS_FOR_ONE_FOLD = 10_000
"""From here one inner fold scores enough rows to compare settings. A budget of time."""


class Tuned(Wrapper):
    """Tries every combination in `space`, or `trials` random ones, and refits the best. Ties go to the first.

    `space` gives each setting of the innermost estimator a list of values, or a dict of `low`, `high` and `log`.

    >>> from sklearn.tree import DecisionTreeRegressor
    >>> X, y = sb.open_study("concrete").training_data()
    >>> sb.Tuned(DecisionTreeRegressor(), {"max_depth": [1, 6]}, random_state=0).fit(X, y).best_params_
    {'max_depth': 6}
    """

    def __init__(
        self,
        estimator: Any,
        space: Mapping[str, Any],
        trials: int | None = None,
        metric: str | None = None,
        positive: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.space = space
        self.trials = trials
        self.metric = metric
        self.positive = positive
        self.random_state = random_state

    def combinations(self) -> list[dict[str, Any]]:
        grid = ParameterGrid({key: _listed(values) for key, values in self.space.items()})
        ranges = any(isinstance(values, dict) for values in self.space.values())
        if self.trials and (ranges or self.trials < len(grid)):
            space = {key: _drawable(values) for key, values in self.space.items()}
            drawn = ParameterSampler(space, self.trials, random_state=self.random_state or 0)
            return [{key: _rounded(value) for key, value in one.items()} for one in drawn]
        if len(grid) > MOST_TRIALS:
            raise InputError(
                tr(
                    "A grid of {combinations:,} combinations is over {most}. Set modeling.search to random.",
                    combinations=len(grid),
                    most=MOST_TRIALS,
                )
            )
        return list(grid)

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        tried = self.combinations()
        folds = inner_folds(y, 3, self.random_state or 0)
        if len(y) > ROWS_FOR_ONE_FOLD:
            folds = folds[-1:]
        losses = [self._loss(with_settings(self.estimator, one), X, y, folds) if folds else 0.0 for one in tried]
        self.sweep_ = [[one, found] for one, found in zip(tried, losses, strict=True)]
        self.best_params_ = tried[int(np.argmin(np.nan_to_num(losses, nan=np.inf)))]
        return fit_with_metadata(with_settings(self.estimator, self.best_params_), X, y)

    def _loss(self, estimator: Any, X: Any, y: pd.Series, folds: list[Any]) -> float:
        classes = classes_of(y)
        parts = [
            predictions(fit_with_metadata(estimator, take(X, fitted), y.iloc[fitted]), take(X, scored), classes)
            for fitted, scored in folds
        ]
        truth = y.iloc[np.concatenate([scored for _, scored in folds])]
        outcome = Outcome(truth, np.concatenate(parts), classes, self.positive if self.positive in classes else None)
        return loss(outcome, self.metric or usual_metric(outcome)).value


def with_settings(estimator: Any, settings: Mapping[str, Any]) -> Any:
    """A copy with these settings, each on the innermost estimator if that has it."""
    copy = clone(estimator)
    core = innermost(copy)
    for key, value in settings.items():
        if key not in core.get_params() and key not in copy.get_params():
            said = tr('{estimator} has no setting "{key}".', estimator=type(core).__name__, key=key)
            raise InputError(sentences(said, suggest(key, core.get_params()).strip()))
        (core if key in core.get_params() else copy).set_params(**{key: value})
    return copy


def _listed(values: Any) -> list[Any]:
    if not isinstance(values, dict):
        return list(values)
    points = (np.geomspace if values.get("log") else np.linspace)(values["low"], values["high"], POINTS_ON_A_RANGE)
    return list(dict.fromkeys(round(point) if _whole(values) else _rounded(point) for point in points))


def _drawable(values: Any) -> Any:
    if not isinstance(values, dict):
        return list(values)
    low, high, log = values["low"], values["high"], values.get("log")
    if _whole(values):
        return np.geomspace(low, high, 200).round().astype(int).tolist() if log else stats.randint(low, high + 1)
    return stats.loguniform(low, high) if log else stats.uniform(low, high - low)


def _whole(limits: dict[str, Any]) -> bool:
    return isinstance(limits["low"], int) and isinstance(limits["high"], int)


def _rounded(value: Any) -> Any:
    if isinstance(value, np.floating) and math.isfinite(value):
        return float(f"{value:.3g}")
    return int(value) if isinstance(value, np.integer) else value
