"""A model's score, whose spread over the training rows it remembers, so that a batch's can be set beside it."""

import numpy as np
import pandas as pd

from stagebook.drift.counts import BinCounts
from stagebook.estimators.predictor import RowPredictor
from stagebook.scoring.outcome import Outcome

MEMORISED = 1.1
"""Times the out-of-fold scores' standard deviation. For bell curves, less makes a PSI of under 0.02."""


def gives_labels_only(predictor: RowPredictor) -> bool:
    """Such as a cluster or an action. Their shares, which are watched anyway, stand in for a score."""
    return predictor.watches_shares and not predictor.classes and predictor.worked_cases != "outliers"


def scores_of(predictor: RowPredictor, answers: pd.DataFrame) -> pd.DataFrame:
    """In 32 bits, so that equal rows tie whatever the size of their batch."""
    if gives_labels_only(predictor):
        return answers[[]]
    scores = answers[[predictor.output_name(0)]] if predictor.worked_cases == "outliers" else predictor.watched(answers)
    return scores.astype(np.float32)


def score_bins(predictor: RowPredictor, answers: pd.DataFrame, held_out: Outcome | None) -> dict[str, BinCounts]:
    """A model that has memorised its rows spreads their scores wider than any new rows'. The `held_out` then count."""
    scores = scores_of(predictor, answers)
    if held_out is not None and set(held_out.classes) == set(predictor.classes):
        columns = [f"probability_{label}" for label in held_out.classes] or ["prediction"]
        honest = scores_of(predictor, pd.DataFrame(held_out.predicted, columns=columns))
        if scores.std().sum() > MEMORISED * honest.std().sum():
            scores = honest
    exact = predictor.watches_shares  # probabilities crowd near 0 and 1, and unlike an amount are no row's own value
    return {str(name): BinCounts.of(values, "number", exact=exact) for name, values in scores.items()}
