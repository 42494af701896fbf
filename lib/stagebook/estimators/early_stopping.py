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

FEWEST_TO_STOP_EARLY, ROWS_FOR_A_PILOT, PILOT_PACE = 50, 100_000, 3
LONG_WAY = 8.5
"""A pilot's rounds times the model's learning rate, at which the model goes twice as far as it otherwise would."""


class EarlyStopping(Wrapper):
    """Histogram or symmetric boosting, alone or ending a pipeline, that learns how many rounds help.

    A pilot with three times the learning rate is stopped early on an inner split. The model then takes as many
    small steps as go as far, and a few more for the rows that the pilot did not see. One pilot is noisy: given the
    rounds and rows of several earlier `pilots`, it takes their mean instead, and can afford to go further: most of all
    where the pilots went far, for then the noise is low, and it was their long steps that stopped them.
    """

    def __init__(
        self, estimator: Any, random_state: int | None = None, pilots: Sequence[tuple[float, int]] = ()
    ) -> None:
        self.estimator, self.random_state, self.pilots = estimator, random_state, pilots

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        if not self.pilots:
            self.pilot_ = self._explore(X, y)
        booster = innermost(self.estimator)
        found = float(np.mean([rounds * (len(y) / rows) ** 0.3 for rounds, rows in self.pilots or [self.pilot_]]))
        further = 1.4 * (1 + (found * booster.learning_rate / LONG_WAY) ** 2) if self.pilots else 1.15
        rounds = min(booster.max_iter, max(1, round(further * PILOT_PACE * found)))
        settings = {"early_stopping": False, "max_iter": rounds}
        return fit_with_metadata(packing(with_settings(self.estimator, settings)), X, y)

    def _explore(self, X: Any, y: pd.Series) -> tuple[float, int]:
        seed = self.random_state or 0
        rows = subsample(y, np.arange(len(y)), ROWS_FOR_A_PILOT, seed)
        folds = inner_folds(y.iloc[rows], 4, seed) if len(y) >= FEWEST_TO_STOP_EARLY else []
        return (self._pilot(X, y, rows[folds[-1][0]], rows[folds[-1][1]]) if folds else 15), len(rows)

    def _pilot(self, X: Any, y: pd.Series, fitted: np.ndarray, scored: np.ndarray) -> int:
        model = clone(self.estimator)
        booster, weights = innermost(model), weights_of(y)
        scored = scored[y.iloc[scored].isin(y.iloc[fitted].unique())] if is_classification(y) else scored
        features, held_out = take(X, fitted), take(X, scored)
        if booster is not model:
            features, held_out = model[:-1].fit_transform(features, y.iloc[fitted]), model[:-1].transform(held_out)
        _hurry(booster.set_params(early_stopping=True, n_iter_no_change=12))
        weighing = {"sample_weight": weights[fitted], "sample_weight_val": weights[scored]} if np.ptp(weights) else {}
        booster.fit(features, y.iloc[fitted], X_val=held_out, y_val=y.iloc[scored], **weighing)
        return max(3, int(np.argmax(booster.validation_score_)))


def with_pilots(candidate: Any, pilots: Sequence[tuple[float, int]]) -> Any:
    """A copy whose boosting goes by these pilots. Not under a search, whose settings change the rounds that help."""
    copy = clone(candidate)
    if not any(isinstance(layer, Tuned) for layer in layers(copy)):
        for layer in layers(copy):
            if isinstance(layer, EarlyStopping):
                layer.pilots = tuple(pilots)
    return copy


def hurried(recipe: Any) -> Any:
    """A copy whose boosting takes the steps of its pilots, or the recipe itself if its rounds are not known."""
    copy = clone(recipe)
    for layer in layers(copy):
        if isinstance(layer, EarlyStopping) and layer.pilots:
            _hurry(booster := innermost(layer))
            booster.set_params(max_iter=round(np.mean([rounds for rounds, _ in layer.pilots])))
            return copy
    return recipe


def _hurry(booster: Any) -> None:
    rate, rounds = min(1, PILOT_PACE * booster.learning_rate), max(1, booster.max_iter // PILOT_PACE)
    booster.set_params(learning_rate=rate, max_iter=rounds)
