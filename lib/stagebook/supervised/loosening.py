"""Quick ways to find how far a model may be loosened: a linear model's penalty, and boosting's rounds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.utils import _safe_indexing as take

from stagebook.supervised.packed import packing
from stagebook.supervised.tuning import ROWS_FOR_ONE_FOLD, Tuned, with_settings
from stagebook.supervised.wrappers import Wrapper, fit_placed
from stagebook.table.folds import inner_folds, some_of
from stagebook.table.places import is_classes, weights_of
from stagebook.validation.metrics import row_losses
from stagebook.validation.nesting import innermost, layers
from stagebook.validation.outcome import classes_of, predict_outcome

FEWEST_TO_STOP_EARLY, ROWS_FOR_A_PILOT, PILOT_PACE = 50, 100_000, 3
LONG_WAY = 8.5
"""A pilot's rounds times the model's learning rate, at which the model goes twice as far as it otherwise would."""
LOOSENING_C = [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 40]
LOOSENING_ALPHA = [3000, 1000, 300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.01]

Rows = tuple[Any, pd.Series]


class Penalised(Wrapper):
    """Finds a linear model's penalty quickly: it loosens it step by step, from a warm start, while that helps.

    `space` holds one setting, from its tightest value to its loosest. Unless given, it is `C` or `alpha`.
    """

    def __init__(self, estimator: Any, space: Mapping[str, Any] | None = None, random_state: int | None = None) -> None:
        self.estimator, self.space, self.random_state = estimator, space, random_state

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        usual = {"C": LOOSENING_C} if "C" in self.estimator.get_params() else {"alpha": LOOSENING_ALPHA}
        ((key, values),) = (self.space or usual).items()
        rows = some_of(y, np.arange(len(y)), ROWS_FOR_ONE_FOLD * 3, self.random_state or 0)
        losses = self._path(key, values, X if len(rows) == len(y) else take(X, rows), y.iloc[rows])
        self.best_params_ = {key: values[int(np.argmin(losses)) if losses else len(values) // 2]}
        return fit_placed(clone(self.estimator).set_params(**self.best_params_), X, y)

    def _path(self, key: str, values: list[float], X: Any, y: pd.Series) -> list[float]:
        folds = inner_folds(y, 3, self.random_state or 0)[-1 - (len(y) < ROWS_FOR_ONE_FOLD) - (len(y) < 1200) :]
        classes, losses = classes_of(y), list[float]()
        paths = [
            _losses_along(self.estimator, key, values, (take(X, a), y.iloc[a]), (take(X, b), y.iloc[b]), classes)
            for a, b in folds
        ]
        for each in zip(*paths, strict=True):
            losses.append(sum(each))
            if len(losses) > 2 and losses[-1] > min(losses):
                break
        return losses


def _losses_along(
    estimator: Any, key: str, values: list[float], fitted: Rows, scored: Rows, classes: tuple[str, ...]
) -> Iterator[float]:
    """The loss at each value in turn. Ridge solves for them all from one product of the features."""
    model, (features, labels), (held_out, truth) = clone(estimator), fitted, scored
    weighing = {"sample_weight": weights_of(labels)} if np.ptp(weights_of(labels)) else {}
    if type(model) is Ridge and key == "alpha" and model.solver == "auto":
        model.set_params(alpha=np.array(values)).fit(
            features, np.repeat(labels.to_numpy()[:, None], len(values), 1), **weighing
        )
        yield from (
            weights_of(truth) @ (model.predict(held_out).reshape(len(truth), -1) - truth.to_numpy()[:, None]) ** 2
        )
        return
    if "warm_start" in model.get_params():
        model.set_params(warm_start=True)
    for value in values:
        model.set_params(**{key: value}).fit(features, labels.to_numpy(), **weighing)
        yield row_losses(predict_outcome(model, held_out, truth, classes)) @ weights_of(truth)


class EarlyStopped(Wrapper):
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
        return fit_placed(packing(with_settings(self.estimator, settings)), X, y)

    def _explore(self, X: Any, y: pd.Series) -> tuple[float, int]:
        seed = self.random_state or 0
        rows = some_of(y, np.arange(len(y)), ROWS_FOR_A_PILOT, seed)
        folds = inner_folds(y.iloc[rows], 4, seed) if len(y) >= FEWEST_TO_STOP_EARLY else []
        return (self._pilot(X, y, rows[folds[-1][0]], rows[folds[-1][1]]) if folds else 15), len(rows)

    def _pilot(self, X: Any, y: pd.Series, fitted: np.ndarray, scored: np.ndarray) -> int:
        model = clone(self.estimator)
        booster, weights = innermost(model), weights_of(y)
        scored = scored[y.iloc[scored].isin(y.iloc[fitted].unique())] if is_classes(y) else scored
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
            if isinstance(layer, EarlyStopped):
                layer.pilots = tuple(pilots)
    return copy


def hurried(recipe: Any) -> Any:
    """A copy whose boosting takes the steps of its pilots, or the recipe itself if its rounds are not known."""
    copy = clone(recipe)
    for layer in layers(copy):
        if isinstance(layer, EarlyStopped) and layer.pilots:
            _hurry(booster := innermost(layer))
            booster.set_params(max_iter=round(np.mean([rounds for rounds, _ in layer.pilots])))
            return copy
    return recipe


def _hurry(booster: Any) -> None:
    rate, rounds = min(1, PILOT_PACE * booster.learning_rate), max(1, booster.max_iter // PILOT_PACE)
    booster.set_params(learning_rate=rate, max_iter=rounds)
