"""The two models that a policy's scores rest on: of the outcome, and of the action."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import seeded
from stagebook.display.blocks import Result
from stagebook.display.measures import measure
from stagebook.display.words import PER_ACTION, count, number, quoted_model
from stagebook.errors import InputError, suggest
from stagebook.estimators.blend import Blend
from stagebook.language import N_, sentences, tr
from stagebook.params.modeling import EFFORTS, Modeling
from stagebook.policy import cross_fitting
from stagebook.policy.cross_fitting import CrossFit, cross_fitting_folds, in_row_order
from stagebook.policy.log import Log
from stagebook.policy.outcomes import PerAction, WithAction, WithEveryAction, as_reward, with_action
from stagebook.scoring.criterion import Criterion
from stagebook.splitting.folds import Folds, subsample
from stagebook.splitting.metadata import is_classification
from stagebook.stages.modeling import check_savable
from stagebook.stages.policy.log import TrainingLog, fit_eligibility
from stagebook.stages.unsupervised import fingerprints
from stagebook.study.study import Study
from stagebook.supervised.selection.blending import add_blend
from stagebook.supervised.selection.candidates import prepare_candidates
from stagebook.supervised.selection.cross_validation import BASELINE, Trials, cross_validate, make_recipe
from stagebook.supervised.selection.leaderboard import Leaderboard, rank_candidates

FOLDS_TO_CHOOSE = 3
"""A budget of time."""
MOST_KEPT = 30_000
"""Rows times actions. Up to this, validation predicts each row under every action, and so is a cross-fitting too."""
CHOSEN = N_(
    "{name} is chosen, with a validation {score} of {own}, against {baseline} for a guess that ignores every column."
)
NO_SIGNAL = N_("No candidate clearly beats a guess that ignores every column, so the simplest, {name}, is chosen.")
INSISTED = N_("{name} is chosen in the notebook.")
SCORED = N_("{rows} are scored by models that never saw them. The largest weight is {weight}.")
LOGGED = N_("The logged probabilities give the weights. This model only tells which actions a new row had a chance of.")


@dataclass(frozen=True, eq=False, repr=False)
class ChosenModel(Result):
    """The candidates' validation scores, and the one that is chosen."""

    _board: Leaderboard
    _preparation: Any
    _given: dict[str, str]
    _log: Log
    """The rows that it was chosen on."""
    _out_of_fold: Mapping[str, np.ndarray]
    """By candidate, a line for each of those rows and a column for each action. Empty for a long log."""
    _remark: str = ""

    @property
    def chosen(self) -> str:
        """The label of the chosen candidate."""
        return self._board.chosen

    @property
    def recipe(self) -> Pipeline:
        """The features pipeline with the chosen candidate behind it, not yet fitted."""
        return make_recipe(self._preparation, self._board.settled)

    def choose(self, label: str) -> Self:
        """The same comparison, with this candidate chosen whatever the scores say."""
        if label not in (scored := list(self._board.losses.index)):
            said = tr('"{label}" is not among the candidates that have a score.', label=label)
            raise InputError(sentences(said, suggest(label, scored).strip()))
        return replace(self, _board=replace(self._board, insisted=label))

    def to_frame(self) -> pd.DataFrame:
        """Each candidate's scores with their 95% intervals, unrounded."""
        return self._board.to_frame()

    def sentence(self) -> str:
        board, kind = self._board, measure(self._board.metric)
        own, baseline = (kind.write(board.scores[label][board.metric].value) for label in (self.chosen, BASELINE))
        template = INSISTED if board.insisted else CHOSEN if board.has_signal else NO_SIGNAL
        said = tr(template, name=quoted_model(self.chosen), score=kind.inline, own=own, baseline=baseline)
        return sentences(said, self._remark)

    def evidence(self) -> list[str]:
        return self._board.evidence()

    def _validated(self, log: Log) -> np.ndarray | None:
        """The chosen candidate's out-of-fold predictions for this log, if validation made them."""
        if log is not self._log or not self._out_of_fold:
            return None
        if self.chosen in self._out_of_fold:
            return self._out_of_fold[self.chosen]
        blend: Blend = self._board.estimator
        return np.average([self._out_of_fold[label] for label, _ in blend.members], axis=0, weights=blend.shares)


def choose_outcome_model(
    study: Study, candidates: Mapping[str, Any], log: TrainingLog, *, preparation: Pipeline
) -> ChosenModel:
    """Find the candidate that best predicts the target from the columns and the action.

    Each is tried with the action as one more feature, and as a separate model for each action.

    >>> from sklearn.linear_model import Ridge
    >>> study = sb.open_study("pensions")
    >>> log, preparation = sb.read_log(study, *study.training_data()), study.read("preparation")
    >>> outcome = sb.choose_outcome_model(study, {"ridge": Ridge()}, log, preparation=preparation)
    >>> outcome.choose("ridge, per action").chosen
    'ridge, per action'
    """
    rows, size = _to_choose_on(study, log._log), len(log._log.actions)
    shared = _prepared(study, candidates, rows.outcome_labels, study.params.modeling)
    apart = {
        PER_ACTION.replace("{label}", label): PerAction(clone(one), size)
        for label, one in shared.items()
        if label != BASELINE
    }
    preparation, folds = seeded(preparation, study.params.seed), _folds_to_choose(study, rows)
    keeps = len(log._log) * size <= MOST_KEPT and rows is log._log
    prepare = (WithEveryAction if keeps else WithAction)(preparation, size)
    trials = cross_validate(shared | apart, prepare, with_action(rows.X, rows.action), rows.outcome_labels, folds)
    expected = {}
    if keeps:
        scored = np.concatenate([scored for _, scored in folds])
        taken = size * np.arange(len(rows)) + rows.action[scored]
        for label, outcome in trials.outcomes.items():
            rewards = as_reward(outcome.predicted, outcome.classes, rows.actions)
            expected[label] = in_row_order(rewards.reshape(-1, size), folds.pairs)
            trials.outcomes[label] = replace(outcome, predicted=outcome.predicted[taken])
    board = _ranked(study, trials, rows.outcome_labels)
    return ChosenModel(board, WithAction(preparation, size), fingerprints(candidates), rows, expected)


def choose_propensity_model(
    study: Study, classifiers: Mapping[str, Any], log: TrainingLog, *, preparation: Pipeline
) -> ChosenModel:
    """Find the classifier that best predicts, from the columns, which action a row got.

    >>> from sklearn.linear_model import LogisticRegression
    >>> study = sb.open_study("pensions")
    >>> log, preparation = sb.read_log(study, *study.training_data()), study.read("preparation")
    >>> sb.choose_propensity_model(study, {"logistic": LogisticRegression()}, log, preparation=preparation).chosen
    'logistic'
    """
    rows, prepare = _to_choose_on(study, log._log), seeded(preparation, study.params.seed)
    entrants = _prepared(study, classifiers, rows.action_labels, Modeling())
    folds = _folds_to_choose(study, rows)
    trials = cross_validate(entrants, prepare, rows.X, rows.action_labels, folds)
    estimated = {
        label: pd.DataFrame(in_row_order(outcome.predicted, folds.pairs), columns=outcome.classes)
        .reindex(columns=rows.actions.labels, fill_value=0.0)
        .to_numpy()
        for label, outcome in trials.outcomes.items()
    }
    board, remark = _ranked(study, trials, rows.action_labels), "" if rows.probability is None else tr(LOGGED)
    return ChosenModel(board, prepare, fingerprints(classifiers), rows, estimated, remark)


def criterion_for(y: pd.Series) -> Criterion:
    """Scores need honest means, so no other metric may choose."""
    return Criterion("log_loss" if is_classification(y) else "rmse")


def _prepared(study: Study, candidates: Mapping[str, Any], y: pd.Series, settings: Modeling) -> dict[str, Any]:
    prepared = prepare_candidates(candidates, y, settings, criterion_for(y), seed=study.params.seed)
    check_savable(candidates)
    return prepared


def _to_choose_on(study: Study, log: Log) -> Log:
    most = EFFORTS[study.params.modeling.effort].scored_rows
    rows = subsample(log.action_labels, np.arange(len(log)), most, study.params.seed)
    return log if len(rows) == len(log) else log.take(rows)


def _folds_to_choose(study: Study, log: Log) -> Folds:
    return Folds(cross_fitting_folds(log, FOLDS_TO_CHOOSE, study.params.seed), "")


def _ranked(study: Study, trials: Trials, y: pd.Series) -> Leaderboard:
    """Nobody reads these models, and their errors become bias, so by default the best wins by any margin."""
    board = rank_candidates(add_blend(trials), criterion_for(y), tolerance=study.params.modeling.tolerance or 0.0)
    study.note(check for check in board.checks if check.code == "failed_candidate" and check.findings)
    return board


@dataclass(frozen=True, eq=False, repr=False)
class RowScores(Result):
    """The training rows' doubly robust scores, and the predictions that they are made of."""

    _study: Study
    _crossed: CrossFit
    _outcome: ChosenModel
    _propensity: ChosenModel
    _folds: int
    """In which the evaluation cross-fits all the rows."""

    @property
    def contrasts(self) -> pd.DataFrame:
        """A column for each action but the baseline: its score less the baseline action's. Their mean is its effect."""
        crossed, actions = self._crossed, self._crossed.log.actions
        return pd.DataFrame({actions.labels[one]: crossed.contrast(one) for one in actions.others}, crossed.log.X.index)

    def to_frame(self) -> pd.DataFrame:
        """A line per row: its action, and for each action the `expected_`, `propensity_` and `score_` columns."""
        return scores_frame(self._crossed)

    def sentence(self) -> str:
        log = self._crossed.log
        return tr(SCORED, rows=count(len(log), "training row"), weight=number(self._crossed.weights.max(), 2))


def scores_frame(crossed: CrossFit) -> pd.DataFrame:
    log = crossed.log
    parts = {"expected": crossed.expected, "propensity": crossed.propensity, "score": crossed.scores}
    columns = {
        f"{part}_{label}": values[:, at]
        for part, values in parts.items()
        for at, label in enumerate(log.actions.labels)
    }
    return pd.DataFrame({"action": log.action_labels.array} | columns, log.X.index)


def cross_fit(
    study: Study, log: TrainingLog, outcome: ChosenModel, propensity: ChosenModel, *, folds: int | None = None
) -> RowScores:
    """Fit both models in each of `folds`, and give each row that was left out its doubly robust scores.

    Unless given, the folds are those of `validation.folds`, or of the effort; and on a short log, the predictions that
    chose the two models then serve the training rows. Groups stay whole.

    >>> from sklearn.linear_model import LogisticRegression, Ridge
    >>> study = sb.open_study("pensions")
    >>> log, preparation = sb.read_log(study, *study.training_data()), study.read("preparation")
    >>> outcome = sb.choose_outcome_model(study, {"ridge": Ridge()}, log, preparation=preparation)
    >>> propensity = sb.choose_propensity_model(study, {"logistic": LogisticRegression()}, log, preparation=preparation)
    >>> sb.cross_fit(study, log, outcome, propensity).contrasts.columns.tolist()
    ['1']
    """
    given = study.params.validation.folds if folds is None else folds
    folds = EFFORTS[study.params.modeling.effort].folds if given is None else given
    if not isinstance(folds, int) or folds < 2:
        raise InputError(tr("folds is {folds}, but must be a whole number from 2 up.", folds=repr(folds)))
    expected, estimated = outcome._validated(log._log), propensity._validated(log._log)
    if given is None and expected is not None and estimated is not None:
        crossed = CrossFit(log._log, expected, estimated, fit_eligibility(study.read("preparation"), log._log))
    else:
        crossed = crossed_by(study, log._log, outcome.recipe, propensity.recipe, folds)
    return RowScores(study, crossed, outcome, propensity, folds)


def crossed_by(study: Study, log: Log, outcome: Pipeline, propensity: Pipeline, folds: int) -> CrossFit:
    seed, most = study.params.seed, EFFORTS[study.params.modeling.effort].fitted_rows
    crossed = cross_fitting.cross_fit(
        log, outcome, propensity, cross_fitting_folds(log, folds, seed), most_rows=most, seed=seed
    )
    return replace(crossed, eligibility=fit_eligibility(study.read("preparation"), log))
