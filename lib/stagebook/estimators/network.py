"""A small neural network for tables.

It differs from scikit-learn's in what makes networks good on tables (Holzmüller and others, 2024; Gorishniy and
others, 2022): a learned scale for each feature, a ramp over each quantile range of a number, and averaged weights.
It is trained in 64 bits. In 32, another processor's rounding grows into another model.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import is_classifier

from stagebook.compute.rows import in_steps, sample
from stagebook.estimators.direct import DirectClassifier, DirectLearner, DirectRegressor
from stagebook.estimators.splines import ROWS_AT_ONCE, ROWS_TO_LEARN
from stagebook.splitting.folds import inner_folds

# Tuned together, with the other defaults, on some forty public tables (docs/performance.md).
RAMPS = 16
MOST_RAMPS = 240
"""For each number, and for all together."""
RAMP_HEIGHT = 0.7
LEARNING_RATE = 0.01
SCALE_RATE, SCALE_DECAY = 5, 0.1
"""The features' scales learn so much faster than the weights, and decay at their own rate."""
USUAL_VARIANCE = 60
"""Of all the inputs together. With more, the first layer learns more slowly."""
BATCH = 128
WARM_UP = 20
MOMENTUM, SQUARES_MOMENTUM = 0.9, 0.97
AVERAGED_STEPS = 50
PARTS = 8
"""One is held out, to tell when to stop."""
MOST_HELD_OUT = 2000
PATIENCE = 100
"""Steps without a gain, or half as many as led to the best, after which training stops."""


class _Rows(NamedTuple):
    X: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "_Rows":
        return _Rows(*(part[rows] for part in self))


class _Network(DirectLearner):
    def __init__(
        self,
        width: int = 80,
        *,
        weight_decay: float = 0.6,
        max_iter: int = 1600,
        members: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.width = width
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.members = members
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: pd.Series, targets: np.ndarray, weights: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        seen = sample(X, ROWS_TO_LEARN).astype(float)
        self._place_ramps(seen)
        variance = self._inputs(seen).var(axis=0).sum() or 1.0
        is_small = len(X) <= ROWS_TO_LEARN  # then its inputs are worked out once
        rows = _Rows(self._inputs(X) if is_small else X, targets, weights)
        everything = np.arange(len(X))
        folds = inner_folds(y, PARTS, self.random_state or 0)[::-1] or [(everything, everything)]
        self.layers_, self.n_iter_ = [], 0
        for member in range(self.members):
            fitted, held = folds[member % len(folds)]
            held_out = rows.take(sample(held, MOST_HELD_OUT))
            batches = (rows.take(batch) for batch in _batches(fitted, rng))
            if not is_small:
                held_out = held_out._replace(X=self._inputs(held_out.X))
                batches = (batch._replace(X=self._inputs(batch.X)) for batch in batches)
            self.layers_.append(self._trained(self._trainer(variance, targets, rng), batches, held_out))

    def _place_ramps(self, X: np.ndarray) -> None:
        numbers = np.flatnonzero((np.diff(np.sort(X, axis=0), axis=0) > 0).sum(axis=0) > 1)
        each = min(RAMPS, MOST_RAMPS // max(len(numbers), 1))
        edges = np.quantile(X[:, numbers], np.linspace(0, 1, each + 1), axis=0, method="nearest").T
        ramps = (np.diff(edges) > 0) & (each > 1)
        self.columns_ = np.repeat(numbers, ramps.sum(axis=1))
        self.feet_, self.lengths_ = edges[:, :-1][ramps], np.diff(edges)[ramps]
        self.heights_ = self._ramps(X).mean(axis=0)

    def _ramps(self, X: np.ndarray) -> np.ndarray:
        return RAMP_HEIGHT * ((X[:, self.columns_] - self.feet_) / self.lengths_).clip(0, 1)

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([self._standardised(X), self._ramps(X) - self.heights_])

    def _trainer(self, variance: float, targets: np.ndarray, rng: np.random.Generator) -> "_Trainer":
        owners = np.concatenate([np.arange(self.n_features_in_), self.columns_])
        trainer = _Trainer(owners, [self.width, self.width, targets.shape[1]], is_classifier(self))
        trainer.start(variance, self.weight_decay, rng)
        if is_classifier(self):
            trainer.parts[-1][:] = np.log(targets.mean(axis=0) + 1e-4)
        return trainer

    def _trained(self, trainer: "_Trainer", batches: Iterator[_Rows], held_out: _Rows) -> list[np.ndarray]:
        """The averaged weights at which the held-out rows had the least loss."""
        best, least, best_step = trainer.averaged(), np.inf, 0
        for step, batch in zip(range(1, self.max_iter + 1), batches, strict=False):
            fading = (1 + np.cos(np.pi * step / self.max_iter)) / 2
            trainer.step(batch, step, LEARNING_RATE * min(1, step / WARM_UP) * fading)
            if step % (8 if step < 120 else 40) and step < self.max_iter:
                continue
            layers = trainer.averaged()
            errors = _outputs(layers, held_out.X, is_classifier(self))
            if is_classifier(self):
                losses = -np.log(errors[held_out.targets] + 1e-7)
            else:
                losses = (errors - held_out.targets)[:, 0] ** 2
            if (loss := losses @ held_out.weights) < least:
                best, least, best_step = layers, loss, step
            elif step - best_step > max(PATIENCE, best_step / 2):
                break
        self.n_iter_ = max(self.n_iter_, best_step)
        return best

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        def mean(rows: np.ndarray) -> np.ndarray:
            inputs = self._inputs(rows)
            return np.mean([_outputs(layers, inputs, is_classifier(self)) for layers in self.layers_], axis=0)

        return in_steps(mean, X, ROWS_AT_ONCE)


class NetworkRegressor(DirectRegressor, _Network):
    """A neural network for an amount, with two hidden layers of `width` units. It averages so many `members`.

    Each takes up to `max_iter` steps, and stops when its held-out eighth of the rows no longer gains.

    >>> X, y = sb.open_study("concrete").training_data()
    >>> sb.NetworkRegressor(max_iter=200, random_state=0).fit(X, y).score(X, y) > 0.8
    True
    """


class NetworkClassifier(DirectClassifier, _Network):
    """The same as `NetworkRegressor`, for classes.

    >>> X, y = sb.open_study("default").training_data()
    >>> X = X.select_dtypes("number")
    >>> sb.NetworkClassifier(max_iter=200, random_state=0).fit(X, y).score(X, y) > 0.8
    True
    """


class _Trainer:
    """AdamW. All the parameters lie in one vector, of which `parts` are views: the scales, then weights and biases."""

    def __init__(self, owners: np.ndarray, widths: list[int], for_classes: bool) -> None:
        self.owners, self.for_classes = owners, for_classes
        layers = pairwise([len(owners), *widths])
        self.shapes = [(owners.max() + 1,), *(shape for pair in layers for shape in (pair, pair[1:]))]
        self.ends = np.cumsum([np.prod(shape) for shape in self.shapes])
        self.values, self.slope, self.mean, self.squares, self.average, self.rates, self.decays = np.zeros(
            (7, self.ends[-1])
        )
        self.parts, self.slopes = self._views(self.values), self._views(self.slope)

    def start(self, variance: float, weight_decay: float, rng: np.random.Generator) -> None:
        """`variance` is that of all the inputs together."""
        self.rates[:] = 1
        rates, decays = self._views(self.rates), self._views(self.decays)
        self.parts[0][:], rates[0][:], decays[0][:] = 1, SCALE_RATE, SCALE_DECAY
        rates[1][:] = min(1, (USUAL_VARIANCE / variance) ** 0.5)
        for at, share in ((1, 1 / variance), (3, 1 / len(self.parts[3])), (5, 0.01 / len(self.parts[5]))):
            self.parts[at][:] = rng.normal(0, share**0.5, self.shapes[at])
            decays[at][:] = weight_decay

    def step(self, batch: _Rows, number: int, rate: float) -> None:
        self._find_slope(batch)
        self.mean *= MOMENTUM
        self.mean += self.slope
        self.squares *= SQUARES_MOMENTUM
        self.squares += np.square(self.slope, out=self.slope)
        unbiased = (
            (1 - MOMENTUM) / (1 - MOMENTUM**number) * ((1 - SQUARES_MOMENTUM**number) / (1 - SQUARES_MOMENTUM)) ** 0.5
        )
        change = unbiased * self.mean / np.sqrt(self.squares + 1e-14)
        change += self.decays * self.values
        change *= self.rates
        self.values -= rate * change
        self.average += max(1 / AVERAGED_STEPS, 2 / (number + 1)) * (self.values - self.average)

    def averaged(self) -> list[np.ndarray]:
        return self._layers(self._views(self.average.copy()))

    def _find_slope(self, batch: _Rows) -> None:
        layers = self._layers(self.parts)
        *inputs, sums = _activations(layers, batch.X)
        errors = (softmax(sums, axis=1) if self.for_classes else sums) - batch.targets
        errors *= batch.weights[:, None] / len(errors)
        for at in (2, 1, 0):
            np.matmul(inputs[at].T, errors, out=self.slopes[2 * at + 1])
            errors.sum(axis=0, out=self.slopes[2 * at + 2])
            if at:
                errors = np.dot(errors, layers[2 * at].T) * (inputs[at] > 0)
        self.slopes[0][:] = np.bincount(self.owners, np.einsum("ij,ij->i", self.slopes[1], self.parts[1]))
        self.slopes[1] *= self.parts[0][self.owners, None]

    def _layers(self, parts: list[np.ndarray]) -> list[np.ndarray]:
        """Weights and biases in turn, with the scales taken into the first."""
        scales, first, *rest = parts
        return [scales[self.owners, None] * first, *rest]

    def _views(self, vector: np.ndarray) -> list[np.ndarray]:
        return [part.reshape(shape) for part, shape in zip(np.split(vector, self.ends[:-1]), self.shapes, strict=True)]


def _activations(layers: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs of each layer, and then the last one's sums."""
    found = [inputs]
    for at in range(0, len(layers), 2):
        sums = found[-1] @ layers[at]
        sums += layers[at + 1]
        found.append(np.maximum(sums, 0, out=sums) if at + 2 < len(layers) else sums)
    return found


def _outputs(layers: list[np.ndarray], inputs: np.ndarray, for_classes: bool) -> np.ndarray:
    sums = _activations(layers, inputs)[-1]
    return softmax(sums, axis=1) if for_classes else sums


def _batches(rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(rng.permutation(rows), max(1, round(len(rows) / BATCH)))
