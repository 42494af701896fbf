"""The model against the current rule, or the person who decides today."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.intervals import with_range
from stagebook.display.measures import measure
from stagebook.display.words import count, names, quoted
from stagebook.errors import InputError
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import gain, score
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.selection.criterion import AFFIRMATIVE


@dataclass(frozen=True, eq=False, repr=False)
class Incumbent(Result):
    """Both outcomes on the test rows for which the incumbent has an answer. The first metric gives the verdict."""

    column: str
    model: Outcome
    theirs: Outcome
    metrics: list[str]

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

    def sentence(self) -> str:
        kind, (ours, theirs, won) = measure(self.metrics[0]), self.scores[self.metrics[0]].values()
        verdict = (
            "clearly better than"
            if won.low > 0
            else "clearly worse than"
            if won.high < 0
            else "not clearly different from"
        )
        verdict = verdict if won.low == won.low else "tested on too little to compare with"
        return (
            f"The model is {verdict} {quoted(self.column)}: its {kind.inline} is {kind.write(ours.value)} "
            f"against {kind.write(theirs.value)}."
        )

    def evidence(self) -> list[str]:
        titles = ("Model", "Incumbent", "The model's gain")
        lines = [
            {"Score": measure(name).title}
            | {title: with_range(measure(name), one.to_dict()) for title, one in zip(titles, row.values(), strict=True)}
            for name, row in self.scores.items()
        ]
        return [
            table(pd.DataFrame(lines, dtype=object)),
            f"On the {count(len(self.model), 'test row')} that both answer.",
        ]


def against_incumbent(outcome: Outcome, answers: pd.Series, metric: str = "") -> Incumbent:
    """`answers` holds amounts, classes or probabilities, in `outcome`'s order. `metric` leads if it applies to them."""
    column, known = str(answers.name), answers.dropna()
    if known.empty:
        raise InputError(f'evaluation.incumbent is "{column}", which is empty in every test row.')
    model = outcome.take(np.flatnonzero(answers.notna()))
    if outcome.classes:
        theirs, metrics = _as_classes(model, known)
    elif known.dtype.kind == "f":
        theirs, metrics = replace(model, predicted=known.to_numpy(), bounds=None), ["rmse", "mae", "r2"]
    else:
        raise InputError(f'evaluation.incumbent is "{column}", which holds labels, but the target holds amounts.')
    metrics.sort(key=lambda name: (name != "cost", name != metric))
    return Incumbent(column, model, theirs, metrics)


def _as_classes(model: Outcome, known: pd.Series) -> tuple[Outcome, list[str]]:
    """The target's labels; or for two classes, 1 and 0 as yes and no, or the positive class's probability."""
    labels = known.map(lambda value: f"{value:.15g}" if isinstance(value, float) else value.casefold())
    classes = [label.casefold() for label in model.classes]
    said, metrics = (
        pd.Index(classes).get_indexer(labels),
        ["cost"] * bool(model.costs) + ["accuracy", "precision", "recall", "f1"],
    )
    if (said >= 0).all():
        return replace(model, predicted=np.eye(len(classes))[said], threshold=0.5), metrics
    setting = f'evaluation.incumbent is "{known.name}"'
    if model.positive is None or known.dtype.kind != "f" or not known.between(0, 1).all():
        raise InputError(
            f"{setting}, but in {count((said < 0).sum(), 'test row')} it holds no class ({names(model.classes)}). "
            "It must use the target's labels, or give the positive class's probability."
        )
    flags, affirmative = known.isin([0, 1]).all(), [label for label in model.classes if label.casefold() in AFFIRMATIVE]
    meant, values = affirmative[0] if flags and affirmative else model.positive, known.to_numpy()[:, None]
    theirs = replace(model, predicted=np.where(np.array(model.classes) == meant, values, 1 - values))
    if score(theirs, "roc_auc").high < 0.5:
        raise InputError(
            f"{setting}, whose high values were taken to mean {quoted(meant)}, but go with the other class. "
            "Use the target's labels in it, or set evaluation.positive to the class that it is about."
        )
    return theirs, metrics if flags else [*metrics, "roc_auc", "log_loss"]
