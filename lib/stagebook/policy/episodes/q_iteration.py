"""Fitted Q iteration. Q is what an action earns now, plus the discounted sum that the best actions earn after it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import quietly
from stagebook.policy.actions import Actions
from stagebook.policy.cross_fitting import fit_outcome
from stagebook.policy.episodes.leaves import Leaves
from stagebook.policy.episodes.sums import with_target
from stagebook.policy.episodes.transitions import Episodes
from stagebook.policy.log import Log
from stagebook.policy.outcomes import expected_outcomes
from stagebook.splitting.metadata import with_level

# Budgets of time. benchmarks/episodes.py measures the regret that they give.
REFITS = 3
MOST_SWEEPS = 1000
SETTLED = 1e-4
"""The largest change in a sweep at which the values stand, as a share of the rewards' spread."""

STEP_BANDS = 8
LEAST_DRIFT = 0.03
"""How far the errors must differ between bands of steps, as a share of the rewards' spread. A judgement."""


@dataclass(frozen=True, eq=False)
class QFunction:
    """Fitted. It is in the target's units: before the action's own cost, and after those of later ones."""

    actions: Actions
    model: Pipeline

    def values(self, X: pd.DataFrame) -> np.ndarray:
        return expected_outcomes(self.model, X, self.actions)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The long-run effects against the baseline action."""
        values = self.values(X)
        return values - values[:, :1]


class Pinned(TransformerMixin, BaseEstimator):
    """Gives every row one `value` in `column`, so that the steps behind it neither learn from that nor need it."""

    def __init__(self, column: str, value: float | str) -> None:
        self.column = column
        self.value = value

    @classmethod
    def at_middle(cls, column: pd.Series) -> Self:
        middle = column.quantile(0.5, interpolation="lower")
        return cls(str(column.name), middle.isoformat() if isinstance(middle, pd.Timestamp) else float(middle))

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.columns_ = list(X)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        value = pd.Timestamp(self.value) if isinstance(self.value, str) else self.value
        return X.assign(**{self.column: value})[self.columns_]


@quietly()
def prepared(preparation: Pipeline, episodes: Episodes) -> tuple[Pipeline, np.ndarray]:
    """The fitted preparation, and the rows' features."""
    log, fitted = with_target(episodes, episodes.returns), clone(preparation)
    return fitted, np.asarray(fitted.fit_transform(log.X, log.outcome_labels), np.float32)


def iterate_q(
    episodes: Episodes, allowed: np.ndarray, preparation: Pipeline, choose: Callable[[Log], Pipeline], seed: int
) -> tuple[QFunction, np.ndarray]:
    """The Q function, and its error in each transition. The best action of a row is among those `allowed` in it.

    `choose` gets the first targets, and gives the recipe of an outcome model. Between its `REFITS` fits, the many steps
    of the iteration are made by a forest, on what the model's last fit has left over.
    """
    log, known = episodes.log, np.flatnonzero(episodes.weights > 0)
    features = prepared(preparation, episodes)[1]
    fitted, later, recipe = np.zeros(allowed.shape), episodes.returns - log.reward, None
    for _ in range(REFITS):
        leaves = Leaves.grown(episodes, features, [log.reward, later, episodes.is_end], seed)
        later = _settle(episodes, allowed, fitted, leaves, features)
        targets = with_target(episodes, log.reward + later)
        targets = replace(targets, y=with_level(targets.y, "weight", episodes.weights)).take(known)
        recipe = choose(targets) if recipe is None else recipe
        function = QFunction(targets.actions, fit_outcome(recipe, targets))
        fitted = function.values(log.X)
    return function, (log.reward + later - fitted[log.taken])[known]


def _settle(
    episodes: Episodes, allowed: np.ndarray, fitted: np.ndarray, leaves: Leaves, features: np.ndarray
) -> np.ndarray:
    """What each row earns after its own step, once the Bellman equation holds."""
    log, actions = episodes.log, episodes.log.actions
    each = [leaves.of(features, np.full(len(log), action)) for action in range(len(actions))]
    gains = np.where(allowed, actions.gains(fitted), -np.inf).T
    left_over, later = log.reward - fitted[log.taken], np.zeros(len(log))
    for _ in range(MOST_SWEEPS):
        means = actions.sign * leaves.means(left_over + later)
        best = np.max([gain + members @ means for gain, members in zip(gains, each, strict=True)], axis=0)
        before, later = later, episodes.later(actions.sign * best)
        if np.abs(later - before).max() <= SETTLED * episodes.net.std():
            break
    return later


def depends_on(steps: pd.Series, episodes: Episodes, errors: np.ndarray) -> bool:
    """Whether the `errors` of a Q function that is blind to the step clearly differ with it, for any action."""
    known = episodes.weights > 0
    bands = np.ceil(steps.rank(pct=True).to_numpy()[known] * STEP_BANDS)
    cells = pd.Series(errors).groupby([bands, episodes.log.action[known]]).agg(["mean", "size"])
    squares = float((cells["size"] * cells["mean"] ** 2).sum())
    is_clear = squares > stats.chi2.isf(1e-3, len(cells)) * np.mean(errors**2)
    return bool(is_clear and np.sqrt(squares / len(errors)) > LEAST_DRIFT * episodes.net.std())
