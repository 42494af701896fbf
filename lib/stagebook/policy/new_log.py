"""Scores for a log that was made after the study, under a practice of which nothing is assumed.

The advice itself may now decide who gets what, so the rows that share an advised action are scored by themselves.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.errors import InputError
from stagebook.policy.average_effects import FEWEST_ROWS
from stagebook.policy.cross_fitting import CrossFit, cross_fit, cross_fitting_folds
from stagebook.policy.log import Log
from stagebook.policy.outcomes import WithAction
from stagebook.policy.terms import Terms

# Budgets of time.
FOLDS = 3
MOST_FITTED = 20_000
BOOSTING = {"max_iter": 50, "max_depth": 3, "learning_rate": 0.15, "max_bins": 63, "early_stopping": False}

ROWS_FOR_BOOSTING = 300
"""On fewer it does not beat a linear model. A judgement."""


def known_scores(crossed: CrossFit) -> np.ndarray:
    """The doubly robust scores, missing where a row had no real chance of the action."""
    return np.where(crossed.overlap.supported, crossed.scores, np.nan)


def score_new_log(log: Log, advised: np.ndarray) -> np.ndarray:
    """A column for each action, missing where the log cannot speak of it.

    Where no other action was tried, a row that got the advised one scores its own reward.
    """
    scores = np.where(log.taken & (log.action == advised)[:, None], log.reward[:, None], np.nan)
    for action in np.unique(advised):
        tried = np.flatnonzero(log.taken[advised == action].sum(axis=0) >= FEWEST_ROWS)
        rows = np.flatnonzero((advised == action) & np.isin(log.action, tried))
        if action in tried and len(tried) > 1 and (crossed := _cross_fitted(_only(log.take(rows), tried))):
            scores[np.ix_(rows, tried)] = known_scores(crossed)
    return scores


def _only(log: Log, tried: np.ndarray) -> Log:
    """With no other actions than these, and in numbers."""
    actions = replace(log.actions, labels=[str(one) for one in tried], costs=[0.0] * len(tried), positive=None)
    terms = np.column_stack([np.zeros(len(log)), Terms.of(log.X).values])  # there may be no other
    X, y = pd.DataFrame(terms).add_prefix("x"), pd.Series(log.reward, log.y.index)
    return replace(log, actions=actions, X=X, y=y, action=np.searchsorted(tried, log.action))


def _cross_fitted(log: Log) -> CrossFit | None:
    """By the outcome model and the propensity model that do best out of fold. None if the rows cannot be divided."""
    try:
        folds = cross_fitting_folds(log, FOLDS, 0)
    except InputError:
        return None
    models = [(DummyRegressor(), DummyClassifier()), (Ridge(), LogisticRegression())]
    if len(log) >= ROWS_FOR_BOOSTING:
        kinds = HistGradientBoostingRegressor, HistGradientBoostingClassifier
        models.append((kinds[0](**BOOSTING, random_state=0), kinds[1](**BOOSTING, random_state=0)))
    prepare = WithAction(StandardScaler(), len(log.actions))
    fits = [
        cross_fit(log, make_pipeline(prepare, outcome), make_pipeline(propensity), folds, most_rows=MOST_FITTED, seed=0)
        for outcome, propensity in models
    ]
    outcome = min(fits, key=lambda one: np.average(one.residuals**2, weights=log.weights))
    propensity = max(fits, key=lambda one: np.average(np.log(one.estimated[log.taken] + 1e-12), weights=log.weights))
    return replace(outcome, estimated=propensity.estimated)
