"""What is delivered for clustering: the fitted space, and the clusters in it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.geometry.components import named_components


@dataclass(frozen=True, eq=False)
class Segmenter:
    """`pipeline` is a fitted `Space` followed by a `Clusterer`."""

    pipeline: Pipeline

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        """The columns that `predict` writes. Clusters count from 1."""
        space, clusterer = self.pipeline[0], self.pipeline[-1]
        if space.extractor_ is None:
            return pd.DataFrame({"prediction": clusterer.predict(space.transform(X)) + 1}, X.index)
        encoded = space.encode(X)
        components = named_components(space.extractor_.transform(encoded))
        return pd.DataFrame({"prediction": clusterer.predict(space.place(encoded)) + 1} | components, X.index)

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        """A closeness to each cluster, in order. A row's add up to 1, and its own cluster's is the largest."""
        closeness = 1 / (self.pipeline[-1].remoteness(self.pipeline[0].transform(X)) + 0.01)
        return closeness / closeness.sum(axis=1, keepdims=True)
