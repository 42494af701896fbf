"""How much of the validation score rests on a column that is suspected of leaking the target."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import names
from stagebook.language import tr
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import score
from stagebook.scoring.outcome import Outcome


@dataclass(frozen=True, eq=False, repr=False)
class LeakEffect(Result):
    """What a suspected leak is worth: the validation score with it and without it."""

    columns: list[str]
    metric: str
    including: Score
    without: Score

    def to_dict(self) -> dict[str, Any]:
        scores = {"with": self.including.to_dict(), "without": self.without.to_dict()}
        return {"columns": self.columns, "metric": self.metric, **scores}

    def sentence(self) -> str:
        kind = measure(self.metric)
        return tr(
            "With {columns}, the validation {score} is {including}. Without, it is {without}.",
            columns=names(self.columns),
            score=kind.inline,
            including=kind.write(self.including.value),
            without=kind.write(self.without.value),
        )


def blanked(X: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The features with `columns` emptied, so that the same pipeline can learn nothing from them."""
    return X.assign(**{name: X[name].mask(X[name].notna()) for name in columns})


def leak_effect(columns: list[str], including: Outcome, without: Outcome) -> LeakEffect:
    including, without = including.out_of_fold(), without.out_of_fold()
    metric = "roc_auc" if including.classes else "r2"
    return LeakEffect(columns, metric, score(including, metric), score(without, metric))
