"""The model against the current rule, or the person who decides today."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.aliases import shown_class
from stagebook.display.blocks import Result
from stagebook.display.front_page import Conclusion
from stagebook.display.intervals import score_table
from stagebook.display.measures import measure
from stagebook.display.words import count, names, quoted
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.scoring.conclusion import LEAST_GAIN, conclude
from stagebook.scoring.criterion import AFFIRMATIVE
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import gain, loss, score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import is_one_group
from stagebook.supervised.evaluation.deciding_score import AT_A_THRESHOLD, rare_class

VERDICTS = {
    "better": N_("The model is clearly better than {column}: its {score} is {ours} against {theirs}."),
    "worse": N_("The model is clearly worse than {column}: its {score} is {ours} against {theirs}."),
    "not_better": N_(
        "The model is no better than {column} by any margin that matters: its {score} is {ours} against {theirs}."
    ),
    "cannot_tell": N_(
        "The test cannot tell whether the model is better than {column}: its {score} is {ours} against {theirs}."
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Incumbent(Result):
    """Both outcomes on the test rows for which the incumbent has an answer. The first metric gives the verdict."""

    column: str
    model: Outcome
    theirs: Outcome
    metrics: list[str]
    unanswered: int = 0

    @cached_property
    def scores(self) -> dict[str, dict[str, Score]]:
        return {
            name: {"model": score(self.model, name), "incumbent": score(self.theirs, name)}
            | {"gain": gain(self.model, self.theirs, name)}
            for name in self.metrics
        }

    def to_dict(self) -> dict[str, Any]:
        scores = {name: {side: one.to_dict() for side, one in row.items()} for name, row in self.scores.items()}
        return {"column": self.column, "rows": len(self.model), "verdict": self.sentence(), "scores": scores}

    @property
    def conclusion(self) -> Conclusion:
        """The model against the incumbent. One group cannot speak for others."""
        if is_one_group(self.model.truth):
            return "cannot_tell"
        name = self.metrics[0]
        return conclude(self.scores[name]["gain"], LEAST_GAIN * loss(self.theirs, name).value)

    def sentence(self) -> str:
        name = self.metrics[0]
        kind, scores = measure(name), self.scores[name]
        title = kind.inline
        if name in AT_A_THRESHOLD and self.model.positive is not None:
            title = tr("{score} for {label}", score=kind.inline, label=quoted(shown_class(self.model.positive)))
        ours, theirs = kind.write_apart(scores["model"].value, scores["incumbent"].value)
        verdict = tr(VERDICTS[self.conclusion], column=quoted(self.column), score=title, ours=ours, theirs=theirs)
        if not self.unanswered:
            return verdict
        return sentences(
            verdict,
            tr(
                "That leaves out {rows} where {column} is empty.",
                rows=count(self.unanswered, "test row"),
                column=quoted(self.column),
            ),
        )

    def evidence(self) -> list[str]:
        titles = {"model": tr("Model"), "incumbent": tr("Incumbent"), "gain": tr("The model's gain")}
        columns = {
            title: {name: scores[side].to_dict() for name, scores in self.scores.items()}
            for side, title in titles.items()
        }
        return [
            score_table(columns, self.metrics),
            tr("On the {rows} that both answer.", rows=count(len(self.model), "test row")),
        ]


def against_incumbent(outcome: Outcome, answers: pd.Series, metric: str = "") -> Incumbent:
    """`answers` holds numbers, classes or probabilities, in `outcome`'s order. `metric` leads if it applies to them."""
    column, known = str(answers.name), answers.dropna()
    if known.empty:
        raise InputError(tr('evaluation.incumbent is "{column}", which is empty in every test row.', column=column))
    model = outcome.take(np.flatnonzero(answers.notna()))
    if outcome.classes:
        theirs, metrics = _as_classes(model, known)
    elif known.dtype.kind == "f":
        theirs, metrics = replace(model, predicted=known.to_numpy(), bounds=None), ["rmse", "mae", "r2"]
    else:
        raise InputError(
            tr('evaluation.incumbent is "{column}", which holds labels, but the target holds amounts.', column=column)
        )
    fairest = "roc_auc" if "roc_auc" in metrics else metrics[0]  # an incumbent's score need not be calibrated
    if metric in metrics and metric != "log_loss":
        fairest = metric
    elif fairest == "accuracy" and (rare := rare_class(outcome)):  # never calling the rare class would win on accuracy
        fairest, model, theirs = "f1", _about(model, rare), _about(theirs, rare)
    metrics.sort(key=lambda name: (name != "cost", name != fairest))
    return Incumbent(column, model, theirs, metrics, len(outcome) - len(model))


def _about(outcome: Outcome, label: str) -> Outcome:
    """The same decisions between two classes, with `label` as the positive one."""
    return replace(outcome, predicted=np.eye(2)[outcome.decided]).deciding(label)


def _as_classes(model: Outcome, known: pd.Series) -> tuple[Outcome, list[str]]:
    """The target's labels; or for two classes, 1 and 0 as yes and no, or the positive class's probability."""
    labels = known.map(lambda value: f"{value:.15g}" if isinstance(value, float) else value.casefold())
    classes = [label.casefold() for label in model.classes]
    decided = pd.Index(classes).get_indexer(labels)
    metrics = ["accuracy", "precision", "recall", "f1"]
    if model.costs:
        metrics.insert(0, "cost")
    if (decided >= 0).all():
        return replace(model, predicted=np.eye(len(classes))[decided]).deciding(model.positive), metrics
    if model.positive is None or known.dtype.kind != "f" or not known.between(0, 1).all():
        raise InputError(
            tr(
                'evaluation.incumbent is "{column}", but in {rows} it holds no class ({classes}). It must use the '
                "target's labels, or give the positive class's probability.",
                column=known.name,
                rows=count((decided < 0).sum(), "test row"),
                classes=names(model.classes),
            )
        )
    flags = known.isin([0, 1]).all()
    affirmative = [label for label in model.classes if label.casefold() in AFFIRMATIVE]
    meant = affirmative[0] if flags and affirmative else model.positive
    values = known.to_numpy()[:, None]
    theirs = replace(model, predicted=np.where(np.array(model.classes) == meant, values, 1 - values), decisions=None)
    if score(theirs, "roc_auc").high < 0.5:
        raise InputError(
            tr(
                'evaluation.incumbent is "{column}", whose high values were taken to mean {label}, but go with the '
                "other class. Use the target's labels in it, or set evaluation.positive to the class that it is "
                "about.",
                column=known.name,
                label=quoted(meant),
            )
        )
    return theirs, metrics if flags else [*metrics, "roc_auc", "log_loss"]
