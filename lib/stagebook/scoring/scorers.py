"""Any scikit-learn scorer, applied to predictions that have already been made."""

import math
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from stagebook.compute.fitting import quietly
from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.scoring.deviance import POWERS, deviances
from stagebook.scoring.estimates import Estimate
from stagebook.scoring.outcome import Outcome

OWN = "own_"
BLOCKS = 30
"""Each costs one more call of the scorer, and gives the variance one more degree of freedom."""


class _Replayed(BaseEstimator):
    """Answers with stored predictions. Its "features" are the rows' positions."""

    def __init__(self, predicted: np.ndarray, probabilities: np.ndarray | None = None, labels: Any = None) -> None:
        self.labels = labels
        self.predicted = predicted
        self.probabilities = probabilities

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.predicted[rows]


class _ReplayedRegressor(RegressorMixin, _Replayed):
    pass


class _ReplayedClassifier(ClassifierMixin, _Replayed):
    @property
    def classes_(self) -> np.ndarray:
        return np.arange(np.shape(self.probabilities)[1]) if self.labels is None else self.labels  # type: ignore[arg-type]

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.probabilities)[rows]


class OwnScorer(str):
    """The name under which a scorer from `make_scorer` is shown and recorded, with the scorer itself."""

    scorer: Any

    def __new__(cls, scorer: Any) -> Self:
        made = re.match(r"make_scorer\((?:functools\.)?(\w+)", repr(scorer))
        if made is None:
            raise InputError(
                tr(
                    'scoring must be the name of a score, such as "roc_auc", or be made with make_scorer from a '
                    "function of the true and the predicted values, which is defined with def."
                )
            )
        sign = "neg_" if "greater_is_better=False" in repr(scorer) else ""
        name = super().__new__(cls, f"{sign}{OWN}{made[1]}")
        name.scorer = scorer
        return name

    def __getnewargs__(self) -> tuple[Any]:
        return (self.scorer,)


@dataclass(frozen=True)
class DevianceScorer:
    """A deviance, negated, for scikit-learn's `scoring`. Unlike its own scorers, this takes a prediction of 0."""

    metric: str

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        losses = deviances(np.asarray(y, float), estimator.predict(X), POWERS[self.metric])
        return -float(np.average(losses, weights=sample_weight))


def scorer_estimate(name: str, outcome: Outcome) -> Estimate:
    """Influences come from a jackknife: the units are dealt into blocks, and each block is left out in turn."""
    model, truth = _with_labels(outcome) if isinstance(name, OwnScorer) else _replayed(outcome)
    weighted = np.ptp(outcome.weights) > 0

    def scored(rows: np.ndarray) -> float:
        weights = {"sample_weight": outcome.weights[rows]} if weighted else {}
        with quietly():
            return float(get_scorer(getattr(name, "scorer", name))(model, rows, truth[rows], **weights))

    try:
        value = scored(np.arange(len(outcome)))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(
            tr('The score "{name}" cannot be taken of this target: {error}', name=name, error=error)
        ) from error
    blocks = outcome.units % BLOCKS
    without = np.array([_or_else(value, scored, np.flatnonzero(blocks != block)) for block in range(blocks.max() + 1)])
    pull = (without.mean() - without) * (len(without) - 1) / len(without)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], outcome.units.max() + 1)
    shares = signs[outcome.units] / np.bincount(outcome.units)[outcome.units]
    units_in_block = np.bincount(np.arange(len(signs)) % BLOCKS)
    # Spread over its units with random signs, a block's pull keeps its variance, also in a paired difference.
    influence = (
        pull[blocks] * np.where(units_in_block[blocks] > 1, shares, np.abs(shares)) / np.sqrt(units_in_block)[blocks]
    )
    return Estimate(value, influence - influence.mean(), np.ones(len(outcome), bool))


def _replayed(outcome: Outcome) -> tuple[Any, np.ndarray]:
    """Scorers take the class 1 as positive."""
    if not outcome.classes:
        return _ReplayedRegressor(outcome.predicted), outcome.actual
    if outcome.positive is not None and outcome.classes[0] == outcome.positive:
        return _ReplayedClassifier(1 - outcome.decided, outcome.predicted[:, ::-1]), 1 - outcome.actual
    return _ReplayedClassifier(outcome.decided, outcome.predicted), outcome.actual


def _with_labels(outcome: Outcome) -> tuple[Any, np.ndarray]:
    """An analyst's own scorer gets the classes as the table spells them, in scikit-learn's order."""
    if not outcome.classes:
        return _replayed(outcome)
    labels = np.array(outcome.classes, object)
    order = np.argsort(labels)
    model = _ReplayedClassifier(labels[outcome.decided], outcome.predicted[:, order], labels[order])
    return model, labels[outcome.actual]


def _or_else(otherwise: float, scored: Any, rows: np.ndarray) -> float:
    """Without a block the score may be undefined, as when it held a class's every row."""
    try:
        value = scored(rows)
    except ValueError:
        return otherwise
    return value if math.isfinite(value) else otherwise
