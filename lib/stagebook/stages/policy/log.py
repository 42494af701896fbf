"""A study's rows as logged decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import fit, quietly
from stagebook.display.blocks import Note, Result, Together
from stagebook.display.words import count, listing
from stagebook.estimators.recorded import encoder_position
from stagebook.language import tr
from stagebook.params.modeling import EFFORTS
from stagebook.policy.actions import Actions
from stagebook.policy.episodes.sums import SummedLog
from stagebook.policy.episodes.words import episodes_in_words
from stagebook.policy.log import Log
from stagebook.policy.overlap import Support, find_eligibility
from stagebook.splitting.folds import subsample
from stagebook.stages.edits import checked_rows
from stagebook.study.study import Study


def log_of(study: Study, X: pd.DataFrame, y: pd.Series) -> Log:
    """`y` has the row metadata in its index."""
    decisions = study.read("decisions").loc[X.index]
    probability = decisions["probability"].to_numpy() if "probability" in decisions else None
    return Log(Actions(**study.read("actions")), X, y, decisions["action"].to_numpy(), probability)


def clean_columns(preparation: Pipeline, log: Log) -> tuple[Pipeline, pd.DataFrame]:
    """The fitted steps before the encoders, and what they make of the rows: mended, and in their own units."""
    cleaning = fit(preparation[: encoder_position(preparation)], log.X, log.outcome_labels)
    with quietly():
        return cleaning, cleaning.transform(log.X)


def fit_eligibility(preparation: Pipeline, log: Log) -> Pipeline | None:
    """None unless the log shows a sharp limit on who got some action."""
    cleaning, cleaned = clean_columns(preparation, log)
    found = find_eligibility(log, cleaned)
    return Pipeline([("clean", cleaning), ("limits", found)]) if found.bars_ else None


def fit_support(
    study: Study, propensity: Pipeline, log: Log, cuts: Sequence[float], eligibility: Pipeline | None
) -> Support:
    most = EFFORTS[study.params.modeling.effort].fitted_rows
    some = log.take(subsample(log.action_labels, np.arange(len(log)), most, study.params.seed))
    return Support(fit(propensity, some.X, some.action_labels), log.actions.labels, cuts, eligibility)


@dataclass(frozen=True, eq=False, repr=False)
class TrainingLog(Result):
    """The training rows, with the action that each got."""

    _study: Study
    _log: Log

    @property
    def action(self) -> pd.Series:
        """Each row's action, indexed like `X`."""
        return self._log.action_labels.set_axis(self._log.X.index)

    @property
    def target(self) -> pd.Series:
        """What the outcome model predicts, indexed like `X`. After `look_ahead`, the discounted sum of the rewards."""
        return self._log.y.set_axis(self._log.X.index)

    @property
    def reward(self) -> pd.Series:
        """Each row's target as a number, indexed like `X`. Of two classes, the positive one is 1."""
        return pd.Series(self._log.reward, self._log.X.index, name=self._log.y.name)

    def episodes(self) -> Result:
        """How `look_ahead` linked the rows. Nothing, if it did not."""
        return Note(episodes_in_words(self._log.episodes)) if isinstance(self._log, SummedLog) else Together()

    def sentence(self) -> str:
        log = self._log
        sizes = enumerate(log.taken.sum(axis=0))
        got = (tr("{rows:,} got {action}", rows=rows, action=log.actions.name(action)) for action, rows in sizes)
        return tr("Of {rows}, {by_action}.", rows=count(len(log), "training row"), by_action=listing(got, 12))


def read_log(study: Study, X: pd.DataFrame, y: Any) -> TrainingLog:
    """Join the training rows to the actions that they got, and to any logged probabilities.

    >>> study = sb.open_study("pensions")
    >>> sb.read_log(study, *study.training_data()).action.nunique()
    2
    """
    return TrainingLog(study, log_of(study, *checked_rows(study, X, y)))
