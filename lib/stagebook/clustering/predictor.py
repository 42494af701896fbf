"""What is delivered for clustering: the fitted space, and the clusters in it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.clean.known_labels import banded
from stagebook.clustering.agreement import rand_score
from stagebook.estimators.predictor import Labelled, Rescored, RowPredictor
from stagebook.features.extract import named_components
from stagebook.language import tr

CLOSENESS_OFFSET = 0.01
"""Keeps the closeness finite for a row that lies on a cluster's centre."""


@dataclass(frozen=True, eq=False)
class Segmenter(RowPredictor):
    """`pipeline` is a fitted `Space` followed by a `Clusterer`."""

    pipeline: Pipeline

    task = "clustering"
    explains_shares = True
    watches_shares = True

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        """The columns that `predict` writes. Clusters count from 1."""
        space, clusterer = self.pipeline[0], self.pipeline[-1]
        if space.extractor_ is None:
            return pd.DataFrame({"prediction": clusterer.predict(space.transform(X)) + 1}, X.index)
        encoded = space.encode(X)
        components = named_components(space.extractor_.transform(encoded))
        return pd.DataFrame({"prediction": clusterer.predict(space.project(encoded)) + 1} | components, X.index)

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        """A closeness to each cluster, in order. A row's add up to 1, and its own cluster's is the largest."""
        closeness = 1 / (self.pipeline[-1].remoteness(self.pipeline[0].transform(X)) + CLOSENESS_OFFSET)
        return closeness / closeness.sum(axis=1, keepdims=True)

    def output_name(self, output: int) -> str:
        return f"closeness_{output + 1}"

    def watched(self, answers: pd.DataFrame) -> pd.DataFrame:
        return pd.get_dummies(answers["prediction"]).rename(columns="share in cluster {}".format)

    @property
    def worked_cases(self) -> Literal["labels"]:
        return "labels"

    def describe_case(self, prediction: Any, output_name: str) -> tuple[str, str]:
        return tr("In cluster {number}", number=prediction), tr("Closeness to that cluster")

    def rescore(self, new: Labelled) -> Rescored:
        labels = banded(new.text_labels)
        assert labels is not None
        found = rand_score(labels, new.answers["prediction"].to_numpy(), pd.Series(new.units))
        return Rescored({"adjusted_rand": found}, labels.count())
