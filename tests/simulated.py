"""Small tables whose truth is known, in the form that the library takes."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.params.modeling import Modeling
from stagebook.scoring.criterion import Criterion
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.folds import Folds, inner_folds
from stagebook.splitting.metadata import is_classification
from stagebook.supervised.selection.candidates import prepare_candidates
from stagebook.supervised.selection.cross_validation import cross_validate
from stagebook.supervised.selection.leaderboard import rank_candidates


def labels(values, **levels):
    """A target with its rows' places."""
    values = pd.Series(np.asarray(values), name="y")
    index = pd.DataFrame({"row": np.arange(1, len(values) + 1), "unit": np.arange(len(values))} | levels)
    return values.set_axis(pd.MultiIndex.from_frame(index))


def features(rows, columns=3, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(values, pd.Index(np.arange(1, rows + 1), name="row")).add_prefix("x")


def noise(rows, seed=1):
    return np.random.default_rng(seed).normal(size=rows)


def drawn(chances, seed=1):
    return np.where(np.random.default_rng(seed).random(len(chances)) < chances, "yes", "no")


def calibrated_outcome(rows, seed=0, shift=-1.0, **levels):
    """Two classes, with their true probabilities as the predictions."""
    chances = expit(1.5 * noise(rows, seed + 1000) + shift)
    return Outcome(
        labels(drawn(chances, seed), **levels), np.column_stack([1 - chances, chances]), ("no", "yes"), "yes"
    )


def preparation():
    return Pipeline([("clean", "passthrough"), ("encode", StandardScaler())])


def contest(candidates, X, y, tolerance=None, metric=None, **settings):
    criterion = Criterion(metric or ("log_loss" if is_classification(y) else "rmse"))
    entrants = prepare_candidates(candidates, y, Modeling(**settings), criterion, seed=0)
    trials = cross_validate(entrants, preparation(), X, y, Folds(inner_folds(y, 3, 0), ""))
    return rank_candidates(trials, criterion, tolerance=tolerance)
