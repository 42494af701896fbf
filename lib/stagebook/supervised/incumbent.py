"""The model against the current rule, or the person who decides today."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.intervals import with_range
from stagebook.display.words import count, names, quoted
from stagebook.errors import InputError
from stagebook.measures import measure
from stagebook.validation.intervals import Score
from stagebook.validation.metrics import gain, score
from stagebook.validation.outcome import Outcome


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


def against_incumbent(outcome: Outcome, answers: pd.Series) -> Incumbent:
    """`answers` holds amounts, classes, or for two classes the positive one's probability, in `outcome`'s order."""
    column, known = str(answers.name), answers.dropna()
    if known.empty:
        raise InputError(f'evaluation.incumbent is "{column}", which is empty in every test row.')
    model = outcome.take(np.flatnonzero(answers.notna()))
    if not outcome.classes:
        if known.dtype.kind != "f":
            raise InputError(f'evaluation.incumbent is "{column}", which holds labels, but the target holds amounts.')
        return Incumbent(column, model, replace(model, predicted=known.to_numpy(), bounds=None), ["mae", "rmse", "r2"])
    labels = known.map(lambda value: f"{value:.15g}" if isinstance(value, float) else value.casefold())
    said = pd.Index([label.casefold() for label in outcome.classes]).get_indexer(labels)
    metrics = ["cost"] * bool(outcome.costs) + ["accuracy", "precision", "recall", "f1"]
    if (said >= 0).all():
        return Incumbent(
            column, model, replace(model, predicted=np.eye(len(outcome.classes))[said], threshold=0.5), metrics
        )
    if outcome.positive is not None and known.dtype.kind == "f" and known.between(0, 1).all():
        chances = np.where(
            np.array(outcome.classes) == outcome.positive, known.to_numpy()[:, None], 1 - known.to_numpy()[:, None]
        )
        return Incumbent(column, model, replace(model, predicted=chances), [*metrics, "roc_auc", "log_loss"])
    raise InputError(
        f'evaluation.incumbent is "{column}", but in {count((said < 0).sum(), "test row")} it holds no class '
        f"({names(outcome.classes)}). It must use the target's labels, or give the positive class's probability."
    )
