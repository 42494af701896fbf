"""What classification and regression deliver: the fitted recipe, and the rule that turns its output into answers."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from stagebook.compute.fitting import parts_of
from stagebook.display.words import count, number, quoted
from stagebook.drift.distance import FEWEST_ROWS
from stagebook.errors import InputError
from stagebook.estimators.conformal import ConformalInterval
from stagebook.estimators.predictor import Encoded, Labelled, Rescored, RowPredictor, Truth
from stagebook.estimators.trend import Trended
from stagebook.features.applying import preparing, transformed
from stagebook.features.elapsed import carried_trend
from stagebook.features.levels import Course
from stagebook.features.separable import separable_start
from stagebook.language import sentences, tr
from stagebook.params.schema import Params
from stagebook.scoring.bias import find_biases
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import estimate, score
from stagebook.scoring.outcome import Outcome, classes_of, decide, predict_outcome, predictions
from stagebook.scoring.pairing import can_score
from stagebook.splitting.metadata import is_one_group
from stagebook.table import Reading
from stagebook.table.frames import frame_of
from stagebook.table.roles import Roles

MOST_SIMULATED = 20_000
"""Outcomes drawn from the model's own probabilities, which give an expected score to about 1%."""


@dataclass(frozen=True, eq=False)
class SupervisedPredictor(RowPredictor):
    pipeline: Any

    @abstractmethod
    def outcome(self, X: pd.DataFrame, y: pd.Series) -> Outcome:
        """Its answers for labelled rows, beside the truth."""

    @abstractmethod
    def _rescored(self, y: pd.Series, answers: pd.DataFrame) -> tuple[Outcome, list[str]]:
        """The outcome of answers that are at hand, and the scores to take of it."""

    def outcome_of(self, y: pd.Series, answers: pd.DataFrame) -> Outcome:
        """Answers that are at hand, beside the truth."""
        return self._rescored(y, answers)[0]

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        return predictions(self.pipeline, X, self.classes).reshape(len(X), -1)

    def encoded(self, X: pd.DataFrame) -> Encoded | None:
        steps = preparing(self.pipeline)
        if not (found := separable_start(steps)):
            return None
        done, sources = found
        features = transformed(steps[:done], X)
        names = features.columns if isinstance(features, pd.DataFrame) else None

        def explained(mixed: np.ndarray) -> np.ndarray:
            reduced = transformed(steps[done:], mixed if names is None else pd.DataFrame(mixed, None, names))
            return predictions(self.pipeline[-1], reduced, self.classes).reshape(len(mixed), -1)

        return Encoded(np.ascontiguousarray(features), sources, explained)

    def rescore(self, new: Labelled) -> Rescored:
        labels = new.labels
        remarks = []
        usable = labels.isin(self.classes) if self.classes else labels.notna()
        if unknown := int((labels.notna() & ~usable).sum()):
            remarks.append(tr("Left out: {rows} of a class that the model does not know.", rows=count(unknown, "row")))
        metadata = new.metadata
        if "weight" in metadata:
            usable &= metadata["weight"] >= 0
        elif new.truth.weight:
            remarks.append(
                tr("The study weighted its rows by {column}, which the new rows lack.", column=quoted(new.truth.weight))
            )
        if usable.sum() < FEWEST_ROWS:
            return Rescored({}, int(usable.sum()), sentences(*remarks))
        y = labels[usable].set_axis(pd.MultiIndex.from_frame(metadata[usable]))
        if is_one_group(y):
            return Rescored({}, len(y), tr("They are all of one group, which may simply differ from the others."))
        if "weight" in metadata:
            remarks.append(tr("The scores are weighted by {column}, as in the study.", column=quoted(new.truth.weight)))
        outcome, metrics = self._rescored(y, new.answers[usable])
        if costs := new.truth.costs:
            outcome, metrics = replace(outcome, costs=(costs[0], costs[1])), [*metrics, "cost"]
        # A model does not remember the beta of its F-beta.
        names = [name for name in dict.fromkeys([*new.headline, *metrics]) if name != "f_beta"]
        scores = _scores(outcome, names)
        rmse = new.study.get("rmse", Score(math.nan)).value
        biases = find_biases(outcome, least_rmse=0.0 if math.isnan(rmse) else rmse)
        return Rescored(scores, len(y), sentences(*remarks), biases, _expected(outcome, scores))


@dataclass(frozen=True, eq=False)
class ClassificationPredictor(SupervisedPredictor):
    """Of two classes, `positive` is predicted from a probability of `threshold`. Of more, the likeliest is."""

    positive: str | None = None
    threshold: float = 0.5

    task = "classification"
    explains_shares = watches_shares = True

    @property
    def classes(self) -> tuple[str, ...]:
        labels = np.asarray(self.pipeline.classes_)
        return _in_order(labels.dtype, *labels)

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        classes = self.classes
        probabilities = predictions(self.pipeline[-1], transformed(preparing(self.pipeline), X), classes)
        labels = pd.array(classes, dtype="str") if isinstance(classes[0], str) else np.array(classes)
        chosen = labels.take(decide(probabilities, classes, self.positive, self.threshold))
        columns = {f"probability_{label}": probabilities[:, at] for at, label in enumerate(classes)}
        return frame_of({"prediction": chosen} | columns, X.index)

    def outcome(self, X: pd.DataFrame, y: pd.Series) -> Outcome:
        return predict_outcome(self.pipeline, X, y).deciding(self.positive, self.threshold)

    def truth(self, reading: Reading, roles: Roles | None, params: Params | None) -> Truth | None:
        truth = super().truth(reading, roles, params)
        if truth and params and (costs := params.evaluation.costs):
            return replace(truth, costs=(costs.false_positive, costs.false_negative))
        return truth

    def output_to_explain(self, outputs: np.ndarray) -> np.ndarray:
        if self.positive is None:
            return super().output_to_explain(outputs)
        return np.full(len(outputs), self.classes.index(self.positive))

    def output_name(self, output: int) -> str:
        return f"probability_{self.classes[output]}"

    def watched(self, answers: pd.DataFrame) -> pd.DataFrame:
        labels = self.classes if self.positive is None else [self.positive]
        return pd.DataFrame({f"mean probability of {quoted(one)}": answers[f"probability_{one}"] for one in labels})

    @property
    def worked_cases(self) -> Literal["range", "labels"]:
        return "range" if len(self.classes) == 2 else "labels"

    def describe_case(self, prediction: Any, output_name: str) -> tuple[str, str]:
        return tr("Predicted {prediction}", prediction=quoted(prediction)), tr(
            "Probability of {label}", label=quoted(output_name.removeprefix("probability_"))
        )

    def _rescored(self, y: pd.Series, answers: pd.DataFrame) -> tuple[Outcome, list[str]]:
        probabilities = answers[[f"probability_{label}" for label in self.classes]].to_numpy()
        decisions = pd.Index(self.classes).get_indexer(answers["prediction"])
        outcome = Outcome(y, probabilities, self.classes, self.positive, self.threshold, decisions=decisions)
        return outcome, ["accuracy", "roc_auc", "ks", "gini", "average_precision", "precision", "recall", "log_loss"]


@dataclass(frozen=True, eq=False)
class RegressionPredictor(SupervisedPredictor):
    interval: ConformalInterval | None = None

    task = "regression"

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        features = transformed(preparing(self.pipeline), X)
        columns = {"prediction": predictions(self.pipeline[-1], features, ())}
        if self.interval is not None:
            columns["low"], columns["high"] = self.interval.around(columns["prediction"], features).T
        return frame_of(columns, X.index)

    def outcome(self, X: pd.DataFrame, y: pd.Series) -> Outcome:
        return self.outcome_of(y, self.answer(X))

    def trend(self, time: str | None) -> Course | None:
        if not any(isinstance(part, Trended) for part in parts_of(self.pipeline[-1])):
            return None
        return carried_trend(self.pipeline, time) or Course("", 0, 0)

    def watched(self, answers: pd.DataFrame) -> pd.DataFrame:
        return answers["prediction"].to_frame("mean prediction")

    def describe_case(self, prediction: Any, output_name: str) -> tuple[str, str]:
        return tr("Predicted {prediction}", prediction=number(prediction)), tr("In the target's units")

    def _rescored(self, y: pd.Series, answers: pd.DataFrame) -> tuple[Outcome, list[str]]:
        predicted = answers["prediction"].to_numpy()
        if self.interval is None:
            return Outcome(y, predicted), ["mae", "rmse", "r2"]
        return Outcome(y, predicted, bounds=answers[["low", "high"]].to_numpy()), ["mae", "rmse", "r2", "coverage"]


@lru_cache(maxsize=256, typed=True)
def _in_order(dtype: np.dtype, *labels: Any) -> tuple[str, ...]:
    """Remembered, since it takes longer than answering a row."""
    return classes_of(pd.Series(np.array(labels, dtype)))


def _scores(outcome: Outcome, names: Iterable[str]) -> dict[str, Score]:
    scores = {}
    for name in names:
        if can_score(outcome, name):
            with suppress(InputError):  # a scorer may refuse these rows, as for a class that they lack
                scores[name] = score(outcome, name)
    return scores


def _expected(outcome: Outcome, names: Iterable[str]) -> dict[str, float]:
    """The scores against classes that are drawn from the model's own probabilities. Amounts have none."""
    if not outcome.classes:
        return {}
    rng = np.random.default_rng(0)
    drawn = outcome.take(rng.integers(len(outcome), size=MOST_SIMULATED))
    chosen = (drawn.predicted.cumsum(axis=1)[:, :-1] < rng.random((len(drawn), 1))).sum(axis=1)
    drawn = replace(drawn, truth=pd.Series(np.array(outcome.classes)[chosen], drawn.truth.index))
    expected = {}
    for name in names:
        with suppress(InputError):
            expected[name] = estimate(drawn, name).value
    return expected


def make_predictor(
    pipeline: Any, positive: str | None = None, threshold: float = 0.5, interval: ConformalInterval | None = None
) -> SupervisedPredictor:
    """The predictor that suits a fitted pipeline."""
    classes = getattr(pipeline, "classes_", None)
    if classes is not None and len(classes):  # some regressors have the attribute too, empty or as None
        return ClassificationPredictor(pipeline, positive, threshold)
    return RegressionPredictor(pipeline, interval)
