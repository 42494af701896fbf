"""What is delivered for anomalies: the fitted panel, and the score above which a row is flagged."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.anomaly.criteria import known_anomalies
from stagebook.clean.target import positive_label
from stagebook.errors import InputError
from stagebook.estimators.detectors.panel import Panel
from stagebook.estimators.predictor import Labelled, Rescored, RowPredictor, Truth
from stagebook.features.extract import named_components
from stagebook.language import tr, trc
from stagebook.params.schema import Params
from stagebook.scoring.estimates import roc_auc
from stagebook.scoring.intervals import share_score
from stagebook.table import Reading
from stagebook.table.roles import Roles


@dataclass(frozen=True, eq=False)
class Flagger(RowPredictor):
    """`extraction` is a fitted pipeline whose components are added to each answer."""

    panel: Panel
    cut: float
    extraction: Pipeline | None = None

    task = "anomaly"
    watches_shares = True

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        """The columns that `predict` writes. The prediction is 1 for a flagged row, and 0 for any other."""
        return self.answer_from(X, self.panel.scores(X))

    def answer_from(self, X: pd.DataFrame, scores: np.ndarray) -> pd.DataFrame:
        """The same, for rows whose scores are at hand."""
        components = {} if self.extraction is None else named_components(self.extraction.transform(X))
        return pd.DataFrame({"prediction": (scores > self.cut).astype(int), "score": scores} | components, X.index)

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        return self.panel.scores(X)[:, None]

    def output_name(self, output: int) -> str:
        return "score"

    def watched(self, answers: pd.DataFrame) -> pd.DataFrame:
        return answers["prediction"].astype(float).to_frame("share flagged")

    @property
    def worked_cases(self) -> Literal["outliers"]:
        return "outliers"

    def describe_case(self, prediction: Any, output_name: str) -> tuple[str, str]:
        return trc("case", "Flagged") if prediction else trc("case", "Not flagged"), tr("Anomaly score")

    def truth(self, reading: Reading, roles: Roles | None, params: Params | None) -> Truth | None:
        truth = super().truth(reading, roles, params)
        return replace(truth, positive=positive_label(params)) if truth and params else None

    def rescore(self, new: Labelled) -> Rescored:
        labels = new.text_labels.dropna()
        try:
            odd = known_anomalies(labels, labels.index, new.truth.positive)
        except InputError:
            return Rescored({}, len(labels), tr("They do not hold both known anomalies and other rows."))
        scores = new.answers["score"][labels.index].to_numpy()
        ranking = roc_auc(np.asarray(odd) == 1, scores, np.ones(len(scores)))
        return Rescored({"roc_auc": share_score(ranking, new.units[labels.index])}, len(labels))
