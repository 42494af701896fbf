"""Predictions beside the truth."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.splitting.metadata import evidence_units, is_classification, level_of, row_numbers, weights_of

ROWS_AT_ONCE = 20_000
"""Rows are predicted in parts, because a model may expand each into hundreds of features."""

BOOTSTRAP_SHARE = 0.632
"""The weight of the out-of-bag error in Efron's .632 bootstrap: the share of the rows that a resample draws."""

TERMS = ("positive", "threshold", "beta", "costs")


@dataclass(frozen=True, eq=False)
class Outcome:
    """`predicted` holds a number per row, or a probability per row and class. A row may occur more than once."""

    truth: pd.Series
    predicted: np.ndarray
    classes: tuple[str, ...] = ()
    positive: str | None = None
    threshold: float = 0.5
    beta: float = 2.0
    costs: tuple[float, float] | None = None
    """Of a false positive and of a false negative."""
    bounds: np.ndarray | None = None
    """The low and the high end of each row's prediction interval."""
    decisions: np.ndarray | None = None
    """Each row's predicted class, as a position in `classes`, where no one threshold gives them all."""

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: np.ndarray) -> "Outcome":
        bounds, decisions = (None if values is None else values[rows] for values in (self.bounds, self.decisions))
        truth, predicted = self.truth.iloc[rows], self.predicted[rows]
        return replace(self, truth=truth, predicted=predicted, bounds=bounds, decisions=decisions)

    def deciding(self, positive: str | None, threshold: float = 0.5, **terms: Any) -> "Outcome":
        """The same predictions under a decision rule. `terms` may set `beta` and `costs`."""
        return replace(self, positive=positive, threshold=threshold, decisions=None, **terms)

    @property
    def is_out_of_fold(self) -> np.ndarray:
        """False for the predictions for training rows that the .632 bootstrap blends in."""
        fitted = level_of(self.truth, "fitted")
        return np.ones(len(self), bool) if fitted is None else ~fitted

    def out_of_fold(self) -> "Outcome":
        if "fitted" not in self.truth.index.names:
            return self
        honest = self.take(np.flatnonzero(self.is_out_of_fold))
        return replace(honest, truth=honest.truth.droplevel("fitted"))

    def once_per_row(self) -> "Outcome":
        """Each row's first out-of-fold prediction."""
        honest = self.out_of_fold()
        return honest.take(np.flatnonzero(~row_numbers(honest.truth).duplicated()))

    def to_frame(self) -> pd.DataFrame:
        """The truth, then the predictions: a table that `study.write` can hand on and `from_frame` reads back."""
        names = [f"probability_{label}" for label in self.classes] or ["prediction"]
        frame = pd.DataFrame(self.predicted, self.truth.index, names)
        frame.insert(0, "truth", self.truth.array)
        if self.bounds is not None:
            frame[["low", "high"]] = self.bounds
        if self.decisions is not None:
            frame["decision"] = self.decisions
        frame.attrs = {"target": self.truth.name} | {name: getattr(self, name) for name in TERMS}
        return frame

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Outcome":
        classes = tuple(name.removeprefix("probability_") for name in frame if name.startswith("probability_"))
        predicted = frame.iloc[:, 1 : 1 + len(classes)].to_numpy() if classes else frame["prediction"].to_numpy()
        truth = pd.Series(frame["truth"].array, frame.index, name=frame.attrs["target"])
        positive, threshold, beta, costs = (frame.attrs[name] for name in TERMS)
        bounds = frame[["low", "high"]].to_numpy() if "low" in frame else None
        decisions = frame["decision"].to_numpy() if "decision" in frame else None
        return cls(truth, predicted, classes, positive, threshold, beta, costs and tuple(costs), bounds, decisions)

    @cached_property
    def units(self) -> np.ndarray:
        return evidence_units(self.truth)

    @cached_property
    def weights(self) -> np.ndarray:
        weights, fitted = weights_of(self.truth), level_of(self.truth, "fitted")
        if fitted is None:
            return weights
        rows = pd.factorize(row_numbers(self.truth))[0]
        held_out = weights * ~fitted / np.maximum(np.bincount(rows, ~fitted), 1)[rows]
        training = weights * fitted
        shares = BOOTSTRAP_SHARE * held_out / held_out.sum() + (1 - BOOTSTRAP_SHARE) * training / training.sum()
        return shares * len(self)

    @cached_property
    def actual(self) -> np.ndarray:
        """The true numbers, or each row's class as a position in `classes`."""
        return pd.Index(self.classes).get_indexer(self.truth) if self.classes else self.truth.to_numpy(float)

    @cached_property
    def decided(self) -> np.ndarray:
        """The predicted class, as a position in `classes`."""
        if self.decisions is not None:
            return self.decisions
        return decide(self.predicted, self.classes, self.positive, self.threshold)

    @property
    def chance(self) -> np.ndarray:
        """The probability of the positive class."""
        return self.predicted[:, self.classes.index(self.positive)]

    @property
    def is_positive(self) -> np.ndarray:
        return self.actual == self.classes.index(self.positive)


def decide(probabilities: np.ndarray, classes: tuple[str, ...], positive: str | None, threshold: float) -> np.ndarray:
    """The one rule that turns probabilities into classes: the threshold for two classes, else the likeliest."""
    if positive is None or len(classes) != 2:
        return probabilities.argmax(axis=1)
    at = classes.index(positive)
    return np.where(probabilities[:, at] >= threshold, at, 1 - at)


def classes_of(*labels: pd.Series) -> tuple[str, ...]:
    """The classes in order: by value if they are all numbers. Empty for regression."""
    if not is_classification(labels[0]):
        return ()
    found = pd.Series(sorted({label for y in labels for label in y.unique()}))
    values = pd.to_numeric(found, errors="coerce")
    return tuple(found if values.isna().any() else found[values.argsort(kind="stable")])


def predictions(model: Any, X: Any, classes: tuple[str, ...]) -> np.ndarray:
    """Numbers, or probabilities in the order of `classes`. A class that the model never saw gets none."""
    if len(X) > ROWS_AT_ONCE:
        parts = (X[start : start + ROWS_AT_ONCE] for start in range(0, len(X), ROWS_AT_ONCE))
        return np.concatenate([predictions(model, part, classes) for part in parts])
    if not classes:
        return np.asarray(model.predict(X), float).reshape(len(X))
    aligned = np.zeros((len(X), len(classes)))
    aligned[:, [classes.index(label) for label in model.classes_]] = model.predict_proba(X)
    return aligned


def predict_outcome(model: Any, X: Any, y: pd.Series, classes: tuple[str, ...] | None = None) -> Outcome:
    """What a fitted model says about some labelled rows."""
    if classes is None:
        classes = classes_of(y, pd.Series(model.classes_)) if is_classification(y) else ()
    return Outcome(y, predictions(model, X, classes), classes)
