"""Cross-fitted doubly robust scores (augmented inverse probability weighting)."""

import operator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import fit, quietly
from stagebook.compute.parallel import parallel_map
from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.policy.log import Log
from stagebook.policy.outcomes import expected_outcomes, with_action
from stagebook.policy.overlap import Overlap, among_eligible, barred_by, by_group, calibrated, find_overlap
from stagebook.scoring.outcome import predictions
from stagebook.splitting.folds import Fold, subsample
from stagebook.splitting.metadata import units_of


@dataclass(frozen=True, eq=False)
class CrossFit:
    """What two models that never saw a row say of it. Each array has a line per row and a column per action."""

    log: Log
    expected: np.ndarray
    estimated: np.ndarray
    """The propensity model's probabilities."""
    eligibility: Pipeline | None = None
    """The cleaning steps and an `Eligibility`, if the log shows any sharp limit."""

    @cached_property
    def barred(self) -> np.ndarray:
        """True where a row was not eligible for the action."""
        return barred_by(self.eligibility, self.log.X) if self.eligibility else np.zeros_like(self.log.taken)

    @cached_property
    def _chances(self) -> np.ndarray:
        return by_group(self.log, self.estimated, self.barred)

    @cached_property
    def propensity(self) -> np.ndarray:
        """The logged probability of the action that was taken, with the rest shared out as the model has it."""
        log, estimated = self.log, among_eligible(self._chances, self.barred)
        if log.probability is None:
            return estimated
        others = np.where(log.taken, 0, estimated + 1e-12)
        rest = others / others.sum(axis=1, keepdims=True) * (1 - log.probability[:, None])
        return np.where(log.taken, log.probability[:, None], rest.round(12))  # 1 - 0.98 must equal a logged 0.02

    @cached_property
    def overlap(self) -> Overlap:
        """Of over two actions, the log gives the probability of the taken one only, so the model judges them all."""
        return find_overlap(self.log, self.propensity if len(self.log.actions) == 2 else self._chances, self.barred)

    @cached_property
    def weights(self) -> np.ndarray:
        """Inverse probabilities where the action was taken, and 0 elsewhere. They average 1 over its supported rows.

        A penalised model draws its probabilities towards the middle, and would leave some confounding in. So estimated
        ones are calibrated (van der Laan, Lin, Carone and Luedtke, 2024). One near 0 is mostly error, and is raised.
        """
        log, overlap = self.log, self.overlap
        if log.probability is None:
            inverse = log.taken / np.maximum(calibrated(log, self.propensity), overlap.least)
        else:
            inverse = log.taken / np.maximum(self.propensity, 1e-12)
        counted = log.weights[:, None] * overlap.supported
        total = (counted * inverse).sum(axis=0)
        return inverse * np.divide(counted.sum(axis=0), total, out=np.ones(len(total)), where=total > 0)

    @cached_property
    def _levelled(self) -> np.ndarray:
        """`expected`, less each action's mean error. That moves no average effect, and takes noise out of the rest."""
        log = self.log
        counted = self.weights * self.overlap.supported * log.weights[:, None]
        errors = (counted * (log.reward[:, None] - self.expected)).sum(axis=0)
        return self.expected + errors / np.maximum(counted.sum(axis=0), 1e-300)

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.log.reward - self._levelled[self.log.taken]

    @cached_property
    def scores(self) -> np.ndarray:
        """Over any rows chosen by their situation, a column's mean is the target's mean had all got that action."""
        return self._levelled + self.weights * self.residuals[:, None]

    def contrast(self, action: int) -> np.ndarray:
        """Each row's score for the effect against the baseline action."""
        return self.scores[:, action] - self.scores[:, 0]

    def precision(self, action: int) -> np.ndarray:
        """How much each row's contrast is worth: the inverse of its variance, up to a factor."""
        propensity = np.maximum(self.overlap.propensity, 1e-6)
        return self.log.weights / (1 / propensity[:, action] + 1 / propensity[:, 0])


def cross_fitting_folds(log: Log, folds: int, seed: int) -> list[Fold]:
    """Each row is scored once. Groups stay whole, and each fold has its share of each action, and of each class.

    The groups are dealt out in the order of the rarest of those that they hold.
    """
    units = units_of(log.y) if units_of(log.y).any() else np.arange(len(log))
    strata = log.action if log.actions.positive is None else 2 * log.action + log.reward.astype(int)
    by_rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    rarest = np.full(units.max() + 1, by_rarity.max())
    np.minimum.at(rarest, units, by_rarity)
    shuffled = np.random.default_rng(seed).permutation(len(rarest))
    fold = (np.argsort(np.lexsort((shuffled, rarest))) % folds)[units]
    pairs = [(np.flatnonzero(fold != one), np.flatnonzero(fold == one)) for one in np.unique(fold)]
    if any(len(np.unique(log.action[fitted])) < 2 for fitted, _ in pairs):
        raise InputError(
            tr(
                'The rows cannot be divided into folds that each hold two values of "{column}". Each action must have '
                "been taken in several rows, and in several groups if there are any.",
                column=log.actions.column,
            )
        )
    return pairs


def in_row_order(scored: np.ndarray, folds: list[Fold]) -> np.ndarray:
    """What was predicted fold after fold, with each row back in its place."""
    return scored[np.argsort(np.concatenate([rows for _, rows in folds]))]


def cross_fit(
    log: Log, outcome: Pipeline, propensity: Pipeline, folds: list[Fold], *, most_rows: int, seed: int
) -> CrossFit:
    """Fit both recipes in each fold, on at most about `most_rows`, and predict the rows that are left out."""
    pairs = [(subsample(log.action_labels, fitted, most_rows, seed), scored) for fitted, scored in folds]
    calls = [(_expect, outcome, log, pair) for pair in pairs] + [
        (_propensities, propensity, log, pair) for pair in pairs
    ]
    parts = parallel_map(operator.call, calls, cells=log.X.size)
    expected, estimated = (in_row_order(np.vstack(half), pairs) for half in (parts[: len(pairs)], parts[len(pairs) :]))
    return CrossFit(log, expected, estimated)


def fit_outcome(recipe: Pipeline, log: Log) -> Pipeline:
    return fit(recipe, with_action(log.X, log.action), log.outcome_labels)


@quietly()
def _expect(recipe: Pipeline, log: Log, fold: Fold) -> np.ndarray:
    return expected_outcomes(fit_outcome(recipe, log.take(fold[0])), log.X.iloc[fold[1]], log.actions)


@quietly()
def _propensities(recipe: Pipeline, log: Log, fold: Fold) -> np.ndarray:
    fitted = fit(recipe, log.X.iloc[fold[0]], log.action_labels.iloc[fold[0]])
    return predictions(fitted, log.X.iloc[fold[1]], tuple(log.actions.labels))
