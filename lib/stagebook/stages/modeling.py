"""The modeling stage of classification and regression: candidates compete, and one is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd
from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline

from stagebook.clean import select_test_rows
from stagebook.compute.fitting import fit, parts_of, seeded
from stagebook.display.blocks import Note, Result, Together, section
from stagebook.display.words import model_name, quoted_model
from stagebook.errors import InputError, suggest
from stagebook.estimators.nesting import innermost, takes_columns
from stagebook.features.elapsed import ElapsedTime
from stagebook.language import N_, sentences, tr
from stagebook.params.modeling import EFFORTS
from stagebook.scoring.criterion import Criterion, find_criterion
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.scorers import OwnScorer
from stagebook.splitting.folds import Folds
from stagebook.splitting.metadata import to_X_y
from stagebook.splitting.splitters import RowSplitter, folds_of, looser_labels
from stagebook.stages.edits import (
    changed_too_late,
    check_deliverable,
    check_nothing_set_since,
    checked_rows,
    fingerprint,
)
from stagebook.study.study import Study
from stagebook.supervised.selection import catalogue
from stagebook.supervised.selection.blending import add_blend
from stagebook.supervised.selection.candidates import prepare_candidates
from stagebook.supervised.selection.cross_validation import cross_validate, make_recipe
from stagebook.supervised.selection.curves import study_fit
from stagebook.supervised.selection.halving import affordable_folds, successive_halving
from stagebook.supervised.selection.leaderboard import Leaderboard, rank_candidates
from stagebook.supervised.selection.leaks import blanked, leak_effect
from stagebook.supervised.selection.scope import Scope, known_and_new
from stagebook.supervised.selection.self_training import SelfTraining, try_self_training
from stagebook.supervised.selection.sweeps import chosen_settings, study_sweeps
from stagebook.trees import describe_tree

ABOUT_HALVING = N_("The table is large, so the candidates first raced on a sample of the training rows.")
ABOUT_SEARCH = N_(
    "Each dot is a combination of settings, scored on inner folds. The search is repeated inside every "
    "fold above, so those scores are not flattered by it."
)
ABOUT_TREES = N_("It is fitted on all the training rows.")
ABOUT_SELF_TRAINING = N_("The model labels the rows that it is sure of, and learns again. Only true labels are scored.")


def default_candidates(study: Study, y: pd.Series | None = None, models: Sequence[str] = ()) -> dict[str, Any]:
    """Make a dict from label to scikit-learn estimator, which you may add to, change or empty.

    It holds those of `modeling.models`, or else the usual ones for `modeling.effort`, sized for the training rows.
    For another `y` than the target, it holds the `models` that are named.

    >>> candidates = sb.default_candidates(sb.open_study("default"))
    >>> list(candidates)[:2]
    ['logistic regression', 'additive splines']
    """
    settings = study.params.modeling
    y = study.read("cleaned")[study.read("roles").target] if y is None else y
    if models:
        return dict(catalogue.make_model(name, y, EFFORTS[settings.effort]) for name in models)
    if settings.models:
        return catalogue.named_candidates(settings.models, y, EFFORTS[settings.effort])
    return catalogue.default_candidates(y, EFFORTS[settings.effort])


@dataclass(frozen=True, eq=False)
class _Contest:
    """What every candidate was given."""

    study: Study
    X: pd.DataFrame
    y: pd.Series
    preparation: Pipeline
    folds: Folds
    criterion: Criterion

    def rank(self, candidates: Mapping[str, Any], X: pd.DataFrame) -> Leaderboard:
        trials = add_blend(cross_validate(candidates, self.preparation, X, self.y, self.folds), self.criterion.metric)
        return rank_candidates(trials, self.criterion, tolerance=self.study.params.modeling.tolerance)

    def unlabelled(self) -> pd.DataFrame:
        study, roles = self.study, self.study.read("roles")
        rows, copies = study.read("unlabelled"), study.read("places")["copy"]
        if len(rows):
            rows = select_test_rows(rows, roles.kinds, roles.target, study.params.cleaning, groups=copies).rows
        return rows[self.X.columns]

    def self_train(self, board: Leaderboard) -> SelfTraining | None:
        if not self.study.params.modeling.self_training:
            return None
        recipe = make_recipe(self.preparation, board.estimator)
        more = to_X_y(self.unlabelled(), None, self.study.read("places"))
        return try_self_training(recipe, (self.X, self.y), more, self.folds, without=board.outcome, metric=board.metric)


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(Result):
    """The candidates' validation scores, and the one that is chosen."""

    _contest: _Contest
    _board: Leaderboard
    _finalists: dict[str, Any]
    _self_training: SelfTraining | None
    _details: list[str]
    _given: dict[str, str]
    """The fingerprint of each candidate as it was given."""

    @property
    def chosen(self) -> str:
        """The label of the chosen candidate."""
        return self._board.chosen

    @property
    def recipe(self) -> Pipeline:
        """The features pipeline with the chosen candidate behind it, not yet fitted."""
        return make_recipe(self._contest.preparation, self._board.settled)

    def choose(self, label: str) -> Self:
        """The same comparison, with this candidate chosen whatever the rule says. Its name on the page will do."""
        scored = list(self._board.losses.index)
        label = label if label in scored else next((one for one in scored if model_name(one) == label), label)
        if label not in scored:
            said = tr('"{label}" is not among the candidates that have a score.', label=label)
            raise InputError(sentences(said, suggest(label, scored).strip()))
        board = replace(self._board, insisted=label)
        return replace(self, _board=board, _self_training=self._contest.self_train(board))

    def to_frame(self) -> pd.DataFrame:
        """Each candidate's scores with their 95% intervals, unrounded."""
        return self._board.to_frame()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each candidate's score with its interval."""
        return self._board.plot(ax)

    def learning_curves(self) -> Result:
        """Training against validation loss, as rows are added and as the chosen model grows more flexible."""
        contest = self._contest
        curves = study_fit(self.recipe, contest.X, contest.y, self._board.outcome, seed=contest.study.params.seed)
        contest.study.record(fit=curves)
        return curves or Note(tr("The training rows are too few to tell."))

    def check(self) -> Result:
        """Look for a score that is no better than the baseline's, or that rests on a leak or on known entities."""
        contest, leak = self._contest, None
        study = contest.study
        if suspects := study.read("suspects"):
            leak = leak_effect(suspects, self._validation, self._without(suspects).outcome)
            study.record(leak=leak)
        return Together(
            leak, self._scope if self._scope and self._scope.differ else None, study.note(self._board.checks)
        )

    def save(self, candidates: Mapping[str, Any]) -> Note:
        """Hand on the recipe and its out-of-fold predictions. `candidates` must be those that were compared."""
        if {label: fingerprint(one) for label, one in candidates.items()} != self._given:
            raise changed_too_late("candidates", "compare_models")
        check_nothing_set_since("compare_models")
        contest, metric = self._contest, self._board.metric
        study, helped = contest.study, self._self_training and self._self_training.helped
        study.write("recipe", self.recipe)
        study.write("validation", self._validation.to_frame())
        study.write("metric", str(metric))
        study.write("scorer", metric.scorer if isinstance(metric, OwnScorer) else None)
        study.write("self_training_rows", contest.unlabelled() if helped else contest.X.head(0))
        study.write("choice", self.chosen)
        study.write("signal", self._board.has_signal)
        study.write("scope", [self._scope.sentence()] if self._scope and self._scope.differ else [])
        if self._scope:
            study.record(scope=self._scope)
        study.record(model=self._board)
        if self._self_training:
            study.record(self_training=self._self_training)
        return Note(tr("Saved the recipe, with {model} as its model.", model=quoted_model(self.chosen)))

    def sentence(self) -> str:
        return self._board.sentence()

    def evidence(self) -> list[str]:
        method = sentences(self._contest.criterion.sentence(), self._contest.folds.sentence())
        self_training = section(tr("Do the rows with no label help?"), self._self_training, tr(ABOUT_SELF_TRAINING))
        return [*self._board.evidence(), method, *self._details, self_training]

    @property
    def _validation(self) -> Outcome:
        trial = self._self_training
        return trial.outcome if trial and trial.helped else self._board.outcome

    @cached_property
    def _scope(self) -> Scope | None:
        contest, study = self._contest, self._contest.study
        if (entity := study.read("roles").entity) is None:
            return None
        entities = study.read("train").loc[contest.X.index, entity]
        return known_and_new(self.recipe, contest.X, contest.y, entities, seed=study.params.seed)

    def _without(self, columns: list[str]) -> Leaderboard:
        """The columns are emptied after `clean`, which may have made them."""
        contest = self._contest
        if getattr(step := contest.preparation.steps[0][1], "function", None) is None:
            return contest.rank(self._finalists, blanked(contest.X, columns))
        rest = replace(contest, preparation=contest.preparation[1:])
        return rest.rank(self._finalists, blanked(step.transform(contest.X), columns))


def compare_models(
    study: Study,
    candidates: Mapping[str, Any],
    X: pd.DataFrame,
    y: Any,
    *,
    preparation: Pipeline,
    cv: Any,
    scoring: Any,
) -> ModelComparison:
    """Cross-validate each candidate behind `preparation`, and choose the simplest that is about as good as the best.

    `cv` is any scikit-learn splitter, or a number of folds. It is applied to whole groups, and time stays in order.
    `scoring` is the name of a score, or a scorer from `make_scorer`. A baseline and a blend join the candidates.

    >>> from sklearn.linear_model import LogisticRegression
    >>> study = sb.open_study("default")
    >>> X, y = study.training_data()
    >>> candidates, preparation = {"logistic": LogisticRegression()}, study.read("preparation")
    >>> sb.compare_models(study, candidates, X, y, preparation=preparation, cv=3, scoring="roc_auc").chosen
    'logistic'
    """
    X, y = checked_rows(study, X, y)
    settings, seed = study.params.modeling, study.params.seed
    effort, criterion = EFFORTS[settings.effort], find_criterion(y, study.params, scoring)
    folds = folds_of(cv, y, seed, looser_labels(y, study.read("roles"), study.read("places")))
    if isinstance(cv, RowSplitter) and cv.may_sample:
        folds = affordable_folds(folds, y, effort, seed=seed)
    contest = _Contest(study, X, y, seeded(preparation, seed), folds, criterion)

    trended = any(isinstance(step, ElapsedTime) and step.trends for step in parts_of(preparation))
    finalists = prepare_candidates(candidates, y, settings, criterion, seed=seed, trended=trended)
    check_savable(candidates)
    if first_round := successive_halving(finalists, contest.preparation, X, y, criterion, effort, seed=seed):
        finalists = first_round.finalists
    board = contest.rank(finalists, X)

    details = [
        *catalogue.CandidateList(candidates).evidence(),
        *chosen_settings(board.trials),
        section(tr("Which reached the final?"), first_round, tr(ABOUT_HALVING)),
        section(tr("What did the search find?"), study_sweeps(board.trials, criterion.metric), tr(ABOUT_SEARCH)),
    ]
    for label in board.losses.index:
        if takes_columns(board.trials.candidates[label]):
            tree = innermost(fit(make_recipe(contest.preparation, finalists[label]), X, y))
            details.append(
                section(
                    tr("What does {model} look like?", model=quoted_model(label)),
                    describe_tree(tree),
                    tr(ABOUT_TREES),
                )
            )
    given = {label: fingerprint(candidate) for label, candidate in candidates.items()}
    return ModelComparison(contest, board, finalists, contest.self_train(board), details, given)


def check_savable(candidates: Mapping[str, Any]) -> None:
    """Before any fit, and not only once the winner is known. Stagebook's own can always be saved."""
    for label, candidate in candidates.items():
        is_ours = type(innermost(candidate)).__module__.startswith("stagebook") or "stagebook" in str(type(candidate))
        if not is_ours:
            check_deliverable(label, candidate)
