"""A quick model that shows whether a score falls when the folds keep to an entity or to time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.compute.rows import sample
from stagebook.scoring.metrics import estimate
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.folds import Fold, inner_folds
from stagebook.splitting.metadata import is_classification

# Budgets of time.
MOST_PROBED = 2
MOST_ROWS = 2000
MOST_COLUMNS = 30
MOST_CLASSES = 10
MOST_LEVELS = 30
TREES = 15
FOLDS = 3

WORSE = 1.1
"""The least ratio of errors (RMSE, or the Brier score) that counts as a fall. A judgement."""
LEAST_FALL = 0.005
"""And the least share of the target's variance, since a ratio of two tiny errors means nothing. A judgement."""
BLOCKS = 30
CLEAR = 3.0
"""The t statistic, over that many blocks of rows, from which a fall is not chance. A judgement."""
SHOWN_AUC = 0.02
"""A ROC AUC that falls by less does not show the fall, which is then in the probabilities. A judgement."""


class Fall(NamedTuple):
    """One score on the same rows: with folds that ignore a column, and with folds that keep to it."""

    metric: str
    mixed: float
    apart: float


def as_matrix(y: pd.Series) -> np.ndarray:
    """The amounts as one column, or a 0/1 column per class. The rarest classes share one."""
    if not is_classification(y):
        return y.to_numpy(float)[:, None]
    codes = pd.factorize(y, sort=True)[0]
    places = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.eye(min(len(places), MOST_CLASSES))[np.minimum(places, MOST_CLASSES - 1)[codes]]


def as_numbers(values: pd.Series) -> np.ndarray:
    """Numbers as they are, dates as days, and labels as their places in sorted order."""
    if values.dtype.kind == "M":
        return ((values - pd.Timestamp("1970")) / pd.Timedelta(days=1)).to_numpy(float)
    if values.dtype.kind in "fiub":
        return values.to_numpy(float)
    codes = pd.factorize(values, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


@dataclass(frozen=True, eq=False)
class Probe:
    """Ridge regression, with extra trees on its residuals: it carries a trend on, and it can memorise.

    `y` has the row metadata in its index.
    """

    X: pd.DataFrame
    y: pd.Series
    seed: int

    def take(self, rows: np.ndarray) -> "Probe":
        return replace(self, X=self.X.iloc[rows], y=self.y.iloc[rows])

    def sampled(self) -> "Probe":
        return self.take(sample(np.arange(len(self.y)), MOST_ROWS, self.seed))

    @cached_property
    def target(self) -> np.ndarray:
        return as_matrix(self.y)

    def terms(self, without: str | None = None) -> np.ndarray:
        """The features as a linear fit takes them, after a constant."""
        return np.column_stack(
            [np.ones(len(self.y)), *(self._terms(name) for name in self._columns if name != without)]
        )

    def residuals(self, without: str) -> np.ndarray:
        """What a linear fit to the other columns leaves of the target."""
        terms = self.terms(without)
        return self.target - _ridge(terms, self.target, terms)

    def fall(self, folds: list[Fold], order: np.ndarray) -> Fall | None:
        """How the score falls with these folds, if it clearly does. `order` forms the blocks."""
        apart = self._validate(folds)
        scored = np.flatnonzero(~np.isnan(apart[:, 0] + self._mixed[:, 0]))
        if len(scored) < BLOCKS:
            return None
        scored = scored[np.argsort(order[scored], kind="stable")]
        truth, predictions = self.target[scored], (self._mixed[scored], apart[scored])
        before, after = (((predicted - truth) ** 2).sum(axis=1) for predicted in predictions)
        worse = WORSE if is_classification(self.y) else WORSE**2
        if after.mean() < max(worse * before.mean(), before.mean() + LEAST_FALL * self.target.var(axis=0).sum()):
            return None
        blocks = np.arange(len(scored)) * BLOCKS // len(scored)
        changes = np.bincount(blocks, after - before)
        # In a random walk the few worst blocks would hide the rest, were the changes not also taken as shares.
        shares = changes / np.bincount(blocks, after + before + 1e-12)
        if all(one.mean() * BLOCKS**0.5 <= CLEAR * one.std(ddof=1) for one in (changes, shares)):
            return None
        return self._shown(truth, predictions)

    def _shown(self, truth: np.ndarray, predictions: tuple[np.ndarray, np.ndarray]) -> Fall:
        if not is_classification(self.y):
            return Fall("mae", *(float(np.abs(predicted - truth).mean()) for predicted in predictions))
        classes = tuple(map(str, range(truth.shape[1])))
        outcomes = [Outcome(pd.Series(truth.argmax(axis=1)).astype("str"), one, classes) for one in predictions]
        ranking, error = (
            Fall(metric, *(estimate(outcome, metric).value for outcome in outcomes)) for metric in ("roc_auc", "brier")
        )
        return ranking if ranking.mixed - ranking.apart >= SHOWN_AUC else error

    @cached_property
    def _mixed(self) -> np.ndarray:
        return self._validate(inner_folds(self.y, FOLDS, self.seed))

    def _validate(self, folds: list[Fold]) -> np.ndarray:
        """Out-of-fold predictions, missing for the rows that no fold scores."""
        from sklearn.ensemble import ExtraTreesRegressor

        numbers = np.column_stack([self._numbers[name] for name in self._columns])
        blocks = [self._terms(name) for name in self._columns]
        terms = np.column_stack(blocks)
        is_date = np.repeat([self.X[name].dtype.kind == "M" for name in self._columns], [b.shape[1] for b in blocks])
        predicted = np.full(self.target.shape, np.nan)
        for fitted, scored in folds:
            # As in a study's features, a number's trend is carried on, and a date's stops at the last date.
            capped = np.minimum(terms, np.where(is_date, terms[fitted].max(axis=0), np.inf))
            linear = _ridge(terms[fitted], self.target[fitted], capped)
            trees = ExtraTreesRegressor(TREES, max_features=0.5, random_state=self.seed)
            trees.fit(numbers[fitted], (self.target - linear)[fitted].squeeze())
            predicted[scored] = linear[scored] + trees.predict(numbers[scored]).reshape(len(scored), -1)
        return predicted.clip(0, 1) if is_classification(self.y) else predicted

    @cached_property
    def _numbers(self) -> dict[str, np.ndarray]:
        return {str(name): _standardised(as_numbers(values)) for name, values in self.X.items()}

    @cached_property
    def _columns(self) -> list[str]:
        """In a wide table, those that go most with the target."""
        centred = self.target - self.target.mean(axis=0)
        strength = {name: np.abs(values @ centred).max() for name, values in self._numbers.items()}
        return sorted(strength, key=lambda name: -strength[name])[:MOST_COLUMNS]

    def _terms(self, name: str) -> np.ndarray:
        if self.X[name].dtype.kind in "fiubM":
            return self._numbers[name][:, None]
        codes = pd.factorize(self._numbers[name])[0]
        return (codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:MOST_LEVELS]).astype(float)


def _standardised(values: np.ndarray) -> np.ndarray:
    """A missing value is the mean. A wild one is drawn in, or a linear fit would make it the whole score."""
    known = values[np.isfinite(values)]
    if not len(known) or not np.ptp(known):
        return np.zeros(len(values))
    return np.nan_to_num((values - known.mean()) / known.std()).clip(-4, 4)


def _ridge(terms: np.ndarray, target: np.ndarray, new: np.ndarray) -> np.ndarray:
    centre = terms.mean(axis=0)
    centred = terms - centre
    slopes = np.linalg.solve(centred.T @ centred + np.eye(len(centre)), centred.T @ target)
    return target.mean(axis=0) + (new - centre) @ slopes
