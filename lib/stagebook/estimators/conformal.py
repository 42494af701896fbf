"""Conformal prediction intervals whose width follows the row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor

from stagebook.compute.fitting import quietly
from stagebook.features.elapsed import ElapsedTime
from stagebook.features.levels import COMPOUND, Course
from stagebook.features.lineage import steps_of
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.folds import inner_folds, subsample
from stagebook.splitting.metadata import periods_of, row_numbers

LEVEL = 0.95
FEWEST_TO_ADAPT = 150
"""With fewer rows a model of the residuals' size would mostly learn noise. A judgement."""

# Budgets of time.
MOST_ROWS = 20_000
MOST_FEATURES = 12


@dataclass(frozen=True, eq=False)
class ConformalInterval:
    """A row's interval is its prediction plus `multiples` of its expected absolute residual, which `scale` predicts."""

    multiples: list[float]
    scale: Any = None
    features: list[int] | None = None
    floor: float | None = None
    growth: ElapsedTime | None = None
    """The step that found compound growth, if any. Errors then count in proportion to it."""

    def around(self, predicted: np.ndarray, features: Any) -> np.ndarray:
        """The low and the high end for each row, given the features that the model took."""
        expected = _grown(self.growth, features)
        if self.scale is not None:
            expected = expected * self.scale.predict(_inputs(predicted / expected, features, self.features))
        bounds = predicted[:, None] + np.multiply.outer(expected, self.multiples)
        return bounds if self.floor is None else np.maximum(bounds, np.minimum(self.floor, predicted)[:, None])


def fit_conformal_interval(fitted: Any, X: pd.DataFrame, *unseen: Outcome, seed: int = 0) -> ConformalInterval | None:
    """From predictions for rows of `X` that their models had not seen. None for classification.

    The size of each row's residual is predicted out of fold, and the quantiles of residual over size set the multiples.
    """
    if unseen[0].classes:
        return None
    parts = [outcome.once_per_row() for outcome in unseen]
    known = Outcome(pd.concat([part.truth for part in parts]), np.concatenate([part.predicted for part in parts]))
    known = known.take(subsample(known.truth, np.arange(len(known)), MOST_ROWS, seed))
    growth, features = _growth(fitted), fitted[:-1].transform(X.loc[row_numbers(known.truth)])
    grown = _grown(growth, features)
    known = Outcome(known.truth / grown, known.predicted / grown)
    residuals = known.actual - known.predicted
    floor = 0.0 if known.actual.min() >= 0 else None
    folds = inner_folds(known.truth, 4, seed) if len(known) >= FEWEST_TO_ADAPT and residuals.any() else []
    if not folds:
        return ConformalInterval(_multiples(residuals), floor=floor, growth=growth)
    sizes = np.abs(_own_residuals(known)) + np.abs(residuals).mean() / 20  # the gamma loss takes no zero
    chosen = _most_telling(features, sizes)
    inputs = _inputs(known.predicted, features, chosen)
    scaled = []
    for _, held in folds:  # later rows teach too, or a rise in the errors would widen both the scale and the multiples
        scale = _scale(np.delete(inputs, held, axis=0), np.delete(sizes, held), seed)
        scaled.append(residuals[held] / scale.predict(inputs[held]))
    multiples = _multiples(np.concatenate(scaled))
    return ConformalInterval(multiples, _scale(inputs, sizes, seed), chosen, floor, growth)


def _growth(fitted: Any) -> ElapsedTime | None:
    steps = (step for _, step in steps_of(fitted) if isinstance(step, ElapsedTime))
    return next((step for step in steps if step.trend_ == COMPOUND and Course(*step.course_).slope > 0), None)


def _grown(growth: ElapsedTime | None, features: Any) -> Any:
    return 1.0 if growth is None else np.exp(growth.along_course(features))


def _own_residuals(known: Outcome) -> np.ndarray:
    """Less what all the rows of a period share: a shift or a stretch of the level, as a line in the prediction.

    That belongs to the period. The scale would otherwise blame it on whatever marks those rows, such as cold weather.
    """
    residuals = known.actual - known.predicted
    if (periods := periods_of(known.truth)) is None:
        return residuals
    rows = np.bincount(periods)
    own, across = (values - (np.bincount(periods, values) / rows)[periods] for values in (residuals, known.predicted))
    slopes = np.bincount(periods, own * across) / np.maximum(np.bincount(periods, across**2), np.finfo(float).tiny)
    return own - slopes[periods] * across


def _scale(inputs: np.ndarray, sizes: np.ndarray, seed: int) -> Any:
    model = HistGradientBoostingRegressor(
        loss="gamma", learning_rate=0.2, max_iter=20, max_leaf_nodes=5, min_samples_leaf=max(30, len(sizes) // 50)
    )
    with quietly():
        return model.set_params(early_stopping=False, random_state=seed).fit(inputs, sizes)


def _most_telling(features: Any, sizes: np.ndarray) -> list[int]:
    """The features that go with the size of the residuals beyond chance, in either direction or towards both ends."""
    if not isinstance(features, np.ndarray):
        return []
    ranks = stats.zscore(stats.rankdata(sizes))
    with quietly():
        standard = np.nan_to_num(stats.zscore(features.astype(float)))
        links = np.maximum(np.abs(ranks @ standard), np.abs(ranks @ np.nan_to_num(stats.zscore(np.abs(standard)))))
    clear = np.flatnonzero(np.nan_to_num(links) > stats.norm.isf(0.01 / len(links)) * np.sqrt(len(sizes)))
    return clear[np.argsort(-links[clear], kind="stable")][:MOST_FEATURES].tolist()


def _inputs(predicted: np.ndarray, features: Any, chosen: list[int] | None) -> np.ndarray:
    return np.column_stack([predicted, features[:, chosen]]) if chosen else predicted[:, None]


def _multiples(scaled: np.ndarray) -> list[float]:
    """The order statistics that leave at most 2.5% in each tail. Too few rows for that get Student's interval."""
    ordered = np.sort(scaled)
    outside = int((len(scaled) + 1) * (1 - LEVEL) / 2 + 1e-9)
    if outside < 1:
        half = stats.t.ppf((1 + LEVEL) / 2, max(len(scaled) - 1, 1)) * np.sqrt(
            np.mean(scaled**2) * (1 + 1 / len(scaled))
        )
        return [float(min(-half, ordered[0])), float(max(half, ordered[-1]))]
    return [float(min(ordered[outside - 1], 0)), float(max(ordered[-outside], 0))]
