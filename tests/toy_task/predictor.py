from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.estimators.predictor import Rescored, RowPredictor
from stagebook.scoring.intervals import resampled


@dataclass(frozen=True, eq=False)
class Ranker(RowPredictor):
    column: str
    values: np.ndarray

    task = "standing"

    def answer(self, X):
        below = np.searchsorted(self.values, X[self.column].to_numpy(float))
        return pd.DataFrame({"prediction": below / len(self.values), "rows_below": below}, X.index)

    def explained(self, X):
        return self.answer(X)[["prediction"]].to_numpy()

    def watched(self, answers):
        return answers["prediction"].to_frame("mean standing")

    def describe_case(self, prediction, output_name):
        return f"Above {prediction:.0%} of the rows", "Standing"

    def rescore(self, new):
        return Rescored({"rank_gap": rank_gap(new.answers["prediction"], new.labels)}, len(new.rows))


def rank_gap(predicted, known):
    gaps = abs(np.asarray(predicted) - np.asarray(known, float))
    return resampled(gaps.mean(), (gaps - gaps.mean()) / len(gaps), np.arange(len(gaps)))
