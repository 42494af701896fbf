"""Effects by row (conditional average effects): a weighted sum of what several models see of how an effect varies."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import fit, quietly
from stagebook.compute.parallel import parallel_map
from stagebook.language import NC_
from stagebook.policy.actions import Actions
from stagebook.policy.cross_fitting import CrossFit, fit_outcome
from stagebook.policy.outcomes import expected_outcomes
from stagebook.scoring.outcome import predictions
from stagebook.splitting.folds import subsample
from stagebook.splitting.metadata import with_level

PLUG_IN = NC_("model", "the outcome model's own difference")
LEAST_WEIGHT = 0.05
"""Each member costs a whole fit, however small its weight. A judgement."""
LEAST_EVIDENCE = 1.645
"""A member must go with the contrasts by this many standard errors. The sealed rows, being fewer, confirm no less."""


class Effects(Protocol):
    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """A column for each action: its effect against the baseline action, before costs. The first is 0."""


@dataclass(frozen=True, eq=False)
class AverageEffects:
    """The same for every row."""

    values: Sequence[float]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.tile(np.asarray(self.values, float), (len(X), 1))


@dataclass(frozen=True, eq=False)
class RowEffects:
    """Fitted. For each action but the baseline, `members` has a preparation and its models with their weights."""

    actions: Actions
    outcome: Pipeline | None
    plug_in: np.ndarray
    members: list[list[Any]]
    offsets: np.ndarray

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        effects = np.tile(self.offsets, (len(X), 1))
        if self.outcome is not None:
            expected = expected_outcomes(self.outcome, X, self.actions)
            effects += self.plug_in * (expected - expected[:, :1])
        for action, (preparation, *weighted) in enumerate(self.members, 1):
            features = preparation.transform(X) if weighted else None
            for weight, model in weighted:
                effects[:, action] += weight * predictions(model, features, ())
        return effects


@dataclass(frozen=True, eq=False)
class EffectLearner:
    """A recipe. For each action but the baseline, `weights` has those of `PLUG_IN` and of the `candidates`."""

    outcome: Pipeline
    preparation: Pipeline
    candidates: dict[str, Any]
    weights: list[dict[str, float]]

    def fit(self, crossed: CrossFit, *, most_rows: int, seed: int) -> RowEffects:
        """Its effects average, over the rows that have an answer, to the doubly robust estimate."""
        log = crossed.log
        rows = subsample(log.action_labels, np.arange(len(log)), most_rows, seed)
        some = log.take(rows)
        plug_in = np.array([0, *(weights.get(PLUG_IN, 0) for weights in self.weights)])
        calls: list[Any] = [(fit_outcome, self.outcome, some)] if plug_in.any() else []
        calls += [
            (self._fit_members, action, (some.X, score_labels(crossed, action).iloc[rows]))
            for action in log.actions.others
        ]
        fitted = parallel_map(operator.call, calls, cells=some.X.size)
        outcome = fitted.pop(0) if plug_in.any() else None
        model = RowEffects(log.actions, outcome, plug_in, fitted, np.zeros(len(log.actions)))
        raw = model.predict(some.X)
        for action in log.actions.others:
            counted = _counted(crossed, action)
            model.offsets[action] = average_effect(crossed, action) - np.average(
                raw[:, action], weights=counted[rows] + 1e-12
            )
        return model

    @quietly()
    def _fit_members(self, action: int, rows: tuple[pd.DataFrame, pd.Series]) -> list[Any]:
        weights = {label: weight for label, weight in self.weights[action - 1].items() if label != PLUG_IN}
        if not weights:
            return [None]
        preparation = clone(self.preparation)
        features = preparation.fit_transform(*rows)
        return [
            preparation,
            *([weight, fit(self.candidates[label], features, rows[1])] for label, weight in weights.items()),
        ]


def score_labels(crossed: CrossFit, action: int) -> pd.Series:
    """The target of a DR-learner: each row's contrast, weighted by its precision."""
    labels = pd.Series(crossed.contrast(action), crossed.log.outcome_labels.index, name="effect")
    return with_level(labels, "weight", crossed.precision(action))


def average_effect(crossed: CrossFit, action: int) -> float:
    return float(np.average(crossed.contrast(action), weights=_counted(crossed, action)))


def stack(crossed: CrossFit, action: int, predicted: Mapping[str, np.ndarray]) -> tuple[dict[str, float], np.ndarray]:
    """The weights from 0 to 1 with which out-of-fold predictions best follow the contrasts, and the effects by them.

    What no member earns stays with the average effect, so noise is shrunk away.
    """
    predicted = {PLUG_IN: crossed.expected[:, action] - crossed.expected[:, 0], **predicted}
    contrast, precision = crossed.contrast(action), crossed.precision(action)
    members = np.column_stack(list(predicted.values()))
    centred = members - np.average(members, axis=0, weights=precision)
    scale = np.sqrt(precision / precision.sum()) / (contrast.std() or 1)
    target = (contrast - np.average(contrast, weights=precision)) * scale
    design, weights = centred * scale[:, None], np.zeros(len(predicted))
    products = design * target[:, None]
    earning = products.sum(axis=0) > LEAST_EVIDENCE * np.sqrt(len(products)) * products.std(axis=0)
    if earning.any():
        weights[earning] = lsq_linear(design[:, earning], target, bounds=(0, 1), method="bvls").x.round(3)
    weights[weights < LEAST_WEIGHT] = 0
    varying = members @ weights
    effects = average_effect(crossed, action) + varying - np.average(varying, weights=_counted(crossed, action))
    return {label: float(weight) for label, weight in zip(predicted, weights, strict=True) if weight}, effects


def _counted(crossed: CrossFit, action: int) -> np.ndarray:
    """Each row's weight in the average effect. With no row that has an answer, all count."""
    counted = crossed.log.weights * crossed.overlap.answerable(action)
    return counted if counted.any() else crossed.log.weights
