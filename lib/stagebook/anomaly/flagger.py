"""What is delivered for anomalies: the fitted panel, and the score above which a row is flagged."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.anomaly.panel import Panel
from stagebook.errors import InputError
from stagebook.geometry.components import named_components
from stagebook.params.unsupervised import DEFAULT_RATE, Anomaly


@dataclass(frozen=True, eq=False)
class Flagger:
    """`extraction` is a fitted pipeline whose components are added to each answer."""

    panel: Panel
    cut: float
    extraction: Pipeline | None = None

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        """The columns that `predict` writes. The prediction is 1 for a flagged row, and 0 for any other."""
        return self.answer_from(X, self.panel.scores(X))

    def answer_from(self, X: pd.DataFrame, scores: np.ndarray) -> pd.DataFrame:
        """The same, for rows whose scores are at hand."""
        components = {} if self.extraction is None else named_components(self.extraction.transform(X))
        return pd.DataFrame({"prediction": (scores > self.cut).astype(int), "score": scores} | components, X.index)

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        return self.panel.scores(X)[:, None]


class Quota(NamedTuple):
    """The share of rows to flag. A budget is `firm`: it is never overrun."""

    share: float
    firm: bool = False

    @classmethod
    def from_settings(cls, settings: Anomaly, rows: int) -> "Quota":
        if settings.budget is None:
            return cls(settings.rate or DEFAULT_RATE)
        if settings.budget > rows / 2:
            raise InputError(
                f"anomaly.budget is {settings.budget:,}, but the table has {rows:,} rows, and anomalies are a "
                f"minority. Set it to at most {rows // 2:,}."
            )
        return cls(settings.budget / rows, firm=True)

    def places(self, rows: int) -> int:
        return max(1, round(self.share * rows))

    def cut(self, scores: np.ndarray) -> float:
        """The score of the first row that finds no place. Rows that tie with it go unflagged.

        If that leaves no flag at all, a rate takes in the strangest rows, provided that they are a minority.
        """
        ordered = np.sort(scores)
        cut = ordered[max(0, len(scores) - 1 - self.places(len(scores)))]
        below = ordered[ordered < cut]
        return float(below[-1] if cut == ordered[-1] and not self.firm and len(below) > len(scores) / 2 else cut)
