"""Boosting that finds its number of rounds by early stopping."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import _safe_indexing as take

from stagebook.estimators.nesting import innermost, layers
from stagebook.estimators.packed import packing
from stagebook.estimators.tuning import Tuned, with_settings
from stagebook.estimators.wrappers import Wrapper, fit_with_metadata
from stagebook.splitting.folds import inner_folds, subsample
from stagebook.splitting.metadata import is_classification, weights_of

Stop = tuple[float, int]
"""The rounds at which a fast fit stopped early, and the number of rows that it stood for."""

FEWEST_TO_STOP_EARLY = 50
ROUNDS_WHEN_TOO_FEW = 15
"""Fewer rows leave too few to stop on, and get this many fast rounds. Both are judgements."""
MOST_ROWS_TO_STOP_ON = 100_000
"""A budget of time."""
SPEEDUP = 3
"""The fast fit's learning rate over the model's: higher is quicker, and a cruder guide."""
PATIENCE = 12
FEWEST_ROUNDS = 3

# Too few rounds underfit, and too many cost time and overfit. These were tuned with the other defaults, on some
# thirty public tables (docs/performance.md).
ROWS_EXPONENT = 0.3
"""The rounds that help grow as this power of the rows."""
MARGIN_ON_ONE_STOP = 1.15
MARGIN_ON_MEAN_STOP = 1.4
"""The mean of several stops is less noisy than one, so the model can afford to go further past it."""
LOW_NOISE_DISTANCE = 8.5
"""Fast rounds times the model's learning rate, at which that margin doubles. A late stop means little noise: it was
the high learning rate that ended the fast fit."""


class EarlyStopping(Wrapper):
    """Histogram or symmetric boosting, alone or ending a pipeline, that learns how many rounds help.

    A fast fit, at three times the learning rate, is stopped early on an inner split. The model then takes three times
    as many rounds, and a margin. Given `earlier_stops`, such as those of the validation folds, it goes by their mean
    and makes no fast fit.

    >>> from sklearn.ensemble import HistGradientBoostingRegressor
    >>> X, y = sb.open_study("concrete").training_data()
    >>> model = sb.EarlyStopping(HistGradientBoostingRegressor(max_depth=2), random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.8
    True
    """

    earlier_stops: Sequence[Stop] = ()

    def __init__(self, estimator: Any, random_state: int | None = None, earlier_stops: Sequence[Stop] = ()) -> None:
        self.estimator = estimator
        self.random_state = random_state
        self.earlier_stops = earlier_stops

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        booster = innermost(self.estimator)
        if self.earlier_stops:
            fast_rounds = _mean_rounds(self.earlier_stops, len(y))
            margin = MARGIN_ON_MEAN_STOP * (1 + (fast_rounds * booster.learning_rate / LOW_NOISE_DISTANCE) ** 2)
        else:
            self.stop_ = self._find_stop(X, y)
            fast_rounds = _mean_rounds([self.stop_], len(y))
            margin = MARGIN_ON_ONE_STOP
        rounds = min(booster.max_iter, max(1, round(margin * SPEEDUP * fast_rounds)))
        settings = {"early_stopping": False, "max_iter": rounds}
        return fit_with_metadata(packing(with_settings(self.estimator, settings)), X, y)

    def _find_stop(self, X: Any, y: pd.Series) -> Stop:
        seed = self.random_state or 0
        rows = subsample(y, np.arange(len(y)), MOST_ROWS_TO_STOP_ON, seed)
        folds = inner_folds(y.iloc[rows], 4, seed) if len(y) >= FEWEST_TO_STOP_EARLY else []
        if not folds:
            return ROUNDS_WHEN_TOO_FEW, len(rows)
        fitted, scored = folds[-1]
        return self._best_fast_round(X, y, rows[fitted], rows[scored]), len(rows)

    def _best_fast_round(self, X: Any, y: pd.Series, fitted: np.ndarray, scored: np.ndarray) -> int:
        model = clone(self.estimator)
        booster = innermost(model)
        weights = weights_of(y)
        if is_classification(y):
            scored = scored[y.iloc[scored].isin(y.iloc[fitted].unique())]
        features, held_out = take(X, fitted), take(X, scored)
        if booster is not model:
            features = model[:-1].fit_transform(features, y.iloc[fitted])
            held_out = model[:-1].transform(held_out)
        _speed_up(booster.set_params(early_stopping=True, n_iter_no_change=PATIENCE))
        weighing = {"sample_weight": weights[fitted], "sample_weight_val": weights[scored]} if np.ptp(weights) else {}
        booster.fit(features, y.iloc[fitted], X_val=held_out, y_val=y.iloc[scored], **weighing)
        return max(FEWEST_ROUNDS, int(np.argmax(booster.validation_score_)))


def with_stops(candidate: Any, stops: Sequence[Stop]) -> Any:
    """A copy whose boosting goes by these stops. Not under a search, whose settings change the rounds that help."""
    copy = clone(candidate)
    if not any(isinstance(layer, Tuned) for layer in layers(copy)):
        for layer in layers(copy):
            if isinstance(layer, EarlyStopping):
                layer.earlier_stops = tuple(stops)
    return copy


def with_fast_boosting(recipe: Any) -> Any:
    """A copy with the learning rate and rounds of its fast fits, or the recipe itself if those are not known."""
    copy = clone(recipe)
    for layer in layers(copy):
        if isinstance(layer, EarlyStopping) and layer.earlier_stops:
            booster = innermost(layer)
            _speed_up(booster)
            booster.set_params(max_iter=round(np.mean([rounds for rounds, _ in layer.earlier_stops])))
            return copy
    return recipe


def _mean_rounds(stops: Sequence[Stop], rows: int) -> float:
    """The mean of the stops, each scaled to this many rows."""
    return float(np.mean([rounds * (rows / seen) ** ROWS_EXPONENT for rounds, seen in stops]))


def _speed_up(booster: Any) -> None:
    booster.set_params(
        learning_rate=min(1, SPEEDUP * booster.learning_rate), max_iter=max(1, booster.max_iter // SPEEDUP)
    )
