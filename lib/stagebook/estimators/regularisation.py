"""A linear model's penalty, found along its regularisation path."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.utils import _safe_indexing as take

from stagebook.estimators.tuning import ROWS_FOR_ONE_FOLD
from stagebook.estimators.wrappers import Wrapper, fit_with_metadata
from stagebook.scoring.deviance import deviances
from stagebook.scoring.metrics import row_losses
from stagebook.scoring.outcome import Outcome, classes_of, predict_outcome
from stagebook.splitting.folds import inner_folds, subsample
from stagebook.splitting.metadata import weights_of

# From the strongest penalty to the weakest, in steps of about three.
PATH_OF_C = [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 40]
PATH_OF_ALPHA = [3000, 1000, 300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.01]
ROWS_FOR_TWO_FOLDS = 1200
"""More rows need fewer folds to tell penalties apart. A budget of time."""
Rows = tuple[Any, pd.Series]


class RegularisationPath(Wrapper):
    """Finds a linear model's penalty quickly: it weakens it step by step, from a warm start, while that helps.

    `space` holds one setting, from the strongest penalty to the weakest. Unless given, it is `C` or `alpha`.

    >>> from sklearn.linear_model import Ridge
    >>> X, y = sb.open_study("concrete").training_data()
    >>> round(sb.RegularisationPath(Ridge(), random_state=0).fit(X, y).score(X, y), 1)
    0.6
    """

    def __init__(self, estimator: Any, space: Mapping[str, Any] | None = None, random_state: int | None = None) -> None:
        self.estimator = estimator
        self.space = space
        self.random_state = random_state

    def _fitted(self, X: Any, y: pd.Series) -> Any:
        usual = {"C": PATH_OF_C} if "C" in self.estimator.get_params() else {"alpha": PATH_OF_ALPHA}
        ((key, values),) = (self.space or usual).items()
        rows = subsample(y, np.arange(len(y)), ROWS_FOR_ONE_FOLD * 3, self.random_state or 0)
        losses = self._path(key, values, X if len(rows) == len(y) else take(X, rows), y.iloc[rows])
        self.best_params_ = {key: values[int(np.argmin(losses)) if losses else len(values) // 2]}
        return fit_with_metadata(clone(self.estimator).set_params(**self.best_params_), X, y)

    def _path(self, key: str, values: list[float], X: Any, y: pd.Series) -> list[float]:
        folds = inner_folds(y, 3, self.random_state or 0)
        if len(y) >= ROWS_FOR_ONE_FOLD:
            folds = folds[-1:]
        elif len(y) >= ROWS_FOR_TWO_FOLDS:
            folds = folds[-2:]
        classes = classes_of(y)
        losses: list[float] = []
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
    model = clone(estimator)
    features, labels = fitted
    held_out, truth = scored
    weighing = {"sample_weight": weights_of(labels)} if np.ptp(weights_of(labels)) else {}
    if type(model) is Ridge and key == "alpha" and model.solver == "auto":
        one_target_each = np.repeat(labels.to_numpy()[:, None], len(values), 1)
        model.set_params(alpha=np.array(values)).fit(features, one_target_each, **weighing)
        residuals = truth.to_numpy()[:, None] - model.predict(held_out).reshape(len(truth), -1)
        yield from weights_of(truth) @ residuals**2
        return
    if "warm_start" in model.get_params():
        model.set_params(warm_start=True)
    for value in values:
        model.set_params(**{key: value}).fit(features, labels.to_numpy(), **weighing)
        yield _own_losses(model, predict_outcome(model, held_out, truth, classes)) @ weights_of(truth)


def _own_losses(model: Any, outcome: Outcome) -> np.ndarray:
    """A Poisson or Tweedie regression is judged by the deviance that it lessens."""
    power = 1 if isinstance(model, PoissonRegressor) else getattr(model, "power", 0)
    return deviances(outcome.actual, outcome.predicted, power) if 1 <= power < 2 else row_losses(outcome)
