"""The modeling stage of a policy: how effects vary between rows, and the policies that follow from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import seeded
from stagebook.display.blocks import Note, Result, grid
from stagebook.display.words import model_name, percent
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr, trc
from stagebook.params.modeling import EFFORTS, Modeling
from stagebook.policy.advice import rule_in_words
from stagebook.policy.cross_fitting import cross_fitting_folds, in_row_order
from stagebook.policy.episodes.room import centred, room_in, timeless_columns
from stagebook.policy.overlap import keep_to_support
from stagebook.policy.row_effects import PLUG_IN, EffectLearner, score_labels, stack
from stagebook.policy.segment_tree import SegmentTree
from stagebook.splitting.folds import Folds, subsample
from stagebook.stages.edits import changed_too_late, check_nothing_set_since
from stagebook.stages.modeling import check_savable
from stagebook.stages.policy.episodes import Plan, make_plan
from stagebook.stages.policy.log import clean_columns
from stagebook.stages.policy.nuisance import FOLDS_TO_CHOOSE, RowScores, criterion_for
from stagebook.stages.unsupervised import fingerprints
from stagebook.study.study import Study
from stagebook.supervised.selection.candidates import prepare_candidates
from stagebook.supervised.selection.cross_validation import BASELINE, cross_validate
from stagebook.table.names import find_column
from stagebook.trees.rules import leaf_conditions

LEAST_SEGMENT = 0.1
"""A smaller share would leave too few sealed rows to test a segment on. A judgement."""
NEARLY_ALL = 0.995
VARY = N_("Out of fold, the effect of {action} is predicted to lie from {low} to {high} in the middle 80% of the rows.")
CONSTANT = N_("No model finds a way in which the effect of {action} differs between rows.")
NO_RULE = N_("No rule of {questions} or fewer questions is predicted to do better than one action for all.")
FAILED = N_('The regressor "{label}" failed.')
RULE = N_("The rule to be tested: {rule}")


@dataclass(frozen=True, eq=False, repr=False)
class LearnedEffects(Result):
    """How each action's effect varies between the training rows, by out-of-fold predictions."""

    _scores: RowScores
    _learner: EffectLearner
    _predicted: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """Each row's predicted `effect_` of each action against the baseline action."""
        log = self._scores._crossed.log
        return pd.DataFrame(self._predicted, log.X.index, log.actions.labels).iloc[:, 1:].add_prefix("effect_")

    @property
    def by_action(self) -> pd.DataFrame:
        """The same for a chart, with each action's column named as pages may show it."""
        actions = self._scores._crossed.log.actions
        return self.to_frame().set_axis([actions.title(action) for action in actions.others], axis="columns")

    def sentence(self) -> str:
        actions, said = self._scores._crossed.log.actions, []
        for action, weights in enumerate(self._learner.weights, 1):
            low, high = map(actions.change, np.quantile(self._predicted[:, action], [0.1, 0.9]))
            said.append(tr(VARY if weights else CONSTANT, action=actions.name(action), low=low, high=high))
        return sentences(*said)

    def evidence(self) -> list[str]:
        actions, weights = self._scores._crossed.log.actions, self._learner.weights
        header = [tr("Model"), *(tr("Weight for {action}", action=actions.title(action)) for action in actions.others)]
        lines = [
            [model_name(label), *(f"{one.get(label, 0):.2f}" for one in weights)]
            for label in (PLUG_IN, *self._learner.candidates)
        ]
        return [grid(header, lines, [False] + [True] * len(weights))]


def learn_effects(
    study: Study, regressors: Mapping[str, Any], scores: RowScores, *, preparation: Pipeline
) -> LearnedEffects:
    """Fit each of the `regressors` to the rows' contrasts (a DR-learner), and weigh them by how well they follow those.

    The outcome model's own difference between the actions joins them. What none of them earns stays with the average.

    >>> from sklearn.linear_model import LogisticRegression, Ridge
    >>> study = sb.open_study("pensions")
    >>> log, preparation = sb.read_log(study, *study.training_data()), study.read("preparation")
    >>> outcome = sb.choose_outcome_model(study, {"ridge": Ridge()}, log, preparation=preparation)
    >>> propensity = sb.choose_propensity_model(study, {"logistic": LogisticRegression()}, log, preparation=preparation)
    >>> scores = sb.cross_fit(study, log, outcome, propensity)
    >>> sb.learn_effects(study, {"ridge": Ridge()}, scores, preparation=preparation).to_frame().shape[1]
    1
    """
    crossed, seed, log = scores._crossed, study.params.seed, scores._crossed.log
    most, preparation = EFFORTS[study.params.modeling.effort].fitted_rows, seeded(preparation, seed)
    pairs = cross_fitting_folds(log, FOLDS_TO_CHOOSE, seed)
    folds = Folds([(subsample(log.action_labels, fitted, most, seed), scored) for fitted, scored in pairs], "")
    first, settings = score_labels(crossed, 1), Modeling(allow_negative=True)
    entrants = prepare_candidates(regressors, first, settings, criterion_for(first), seed=seed)
    del entrants[BASELINE]
    check_savable(regressors)
    weights, predicted = [], np.zeros(crossed.scores.shape)
    for action in log.actions.others:
        trials = cross_validate(entrants, preparation, log.X, score_labels(crossed, action), folds)
        if trials.failures:
            failed = (sentences(tr(FAILED, label=model_name(label)), why) for label, why in trials.failures.items())
            raise InputError(sentences(*failed))
        found, predicted[:, action] = stack(
            crossed, action, {name: in_row_order(one.predicted, pairs) for name, one in trials.outcomes.items()}
        )
        weights.append(found)
    return LearnedEffects(scores, EffectLearner(scores._outcome.recipe, preparation, entrants, weights), predicted)


@dataclass(frozen=True, eq=False, repr=False)
class Policies(Result):
    """The rule and the segments that the training rows suggest. The sealed rows will test them."""

    _study: Study
    _effects: LearnedEffects
    _rule: Pipeline
    _segments: Pipeline
    _has_finer: bool
    """Not if one action is predicted to be best in nearly all rows, or the advice may depend on some columns only."""
    _plan: Plan | None
    """With `policy.sequential`, what the two policies come from."""

    def to_frame(self) -> pd.DataFrame:
        """A line for each leaf of the rule: its condition, its action and its training rows."""
        tree, labels = self._rule[-1], np.asarray(self._effects._scores._crossed.log.actions.labels)
        conditions = leaf_conditions(tree)
        leaves = list(conditions)
        lines = {
            "where": list(conditions.values()),
            "action": labels[tree.answers_[leaves].argmax(axis=1)],
        }
        return pd.DataFrame(lines | {"rows": tree.rows_[leaves]})

    def save(self, candidates: Mapping[str, Any]) -> Note:
        """Hand on the recipes, and the policies as the training rows give them."""
        study, effects, scores = self._study, self._effects, self._effects._scores
        if fingerprints(candidates) != scores._outcome._given:
            raise changed_too_late("candidates", "choose_outcome_model")
        for function in (
            *(["look_ahead"] if self._plan else []),
            "choose_outcome_model",
            "choose_propensity_model",
            "cross_fit",
            "learn_effects",
            "find_policies",
        ):
            check_nothing_set_since(function)
        most = EFFORTS[study.params.modeling.effort].fitted_rows
        policies = {
            "rule": self._rule if self._rule[-1].n_questions else None,
            "segments": self._segments if self._segments[-1].n_questions else None,
            "effects": effects._learner.fit(scores._crossed, most_rows=most, seed=study.params.seed),
            "has_finer": self._has_finer,
        }
        recipes: dict[str, Any] = {
            "outcome": scores._outcome.recipe,
            "propensity": scores._propensity.recipe,
            "effects": effects._learner,
        }
        if self._plan:
            policies |= {"q": self._plan.function, "support": self._plan.support}
            recipes |= {"plan": self._plan.recipes}
            study.record(model={"q": self._plan.recipes["chosen"]})
        study.write(
            "recipes", recipes | {"folds": scores._folds, "is_predictable": scores._propensity._board.has_signal}
        )
        study.write("policies", policies)
        study.record(model={"outcome": scores._outcome.chosen, "propensity": scores._propensity.chosen})
        return Note(tr("Saved the recipes of the models, and the policies to be tested."))

    def sentence(self) -> str:
        tree, actions = self._rule[-1], self._effects._scores._crossed.log.actions
        if not tree.n_questions:
            return tr(NO_RULE, questions=tree.max_questions)
        return tr(RULE, rule=rule_in_words(tree, actions))

    def evidence(self) -> list[str]:
        tree, actions = self._rule[-1], self._effects._scores._crossed.log.actions
        lines = [
            [where, actions.title(int(tree.answers_[leaf].argmax())), percent(tree.rows_[leaf] / tree.rows_[0])]
            for leaf, where in leaf_conditions(tree).items()
        ]
        header = [trc("policy", "Where"), trc("policy", "Action"), tr("Training rows")]
        shown = [grid(header, lines, [False, False, True])] if tree.n_questions else []
        return [*shown, *([self._plan.said] if self._plan else [])]


def find_policies(
    study: Study,
    effects: LearnedEffects,
    *,
    max_questions: int = 3,
    min_share: float = 0.02,
    columns: Sequence[str] = (),
) -> Policies:
    """Search for the rule of up to three questions that earns most after costs, and for segments whose effects differ.

    Each of the rule's leaves holds `min_share` of the rows. Given `columns`, the advice depends on no others.
    With `policy.sequential`, what an action earns is found by fitted Q iteration.

    >>> sb.open_study("pensions").read("summary")["policy"]["chosen"]
    'single'
    """
    if max_questions not in (0, 1, 2, 3) or not 0 <= min_share <= 0.5:
        raise InputError(tr("max_questions must be 0 to 3, and min_share 0 to 0.5."))
    crossed = effects._scores._crossed
    cleaning, cleaned = clean_columns(effects._learner.preparation, crossed.log)
    asked = [find_column(name, cleaned, "policy.ask", tr("the model")) for name in columns]
    log, weights, plan = crossed.log, crossed.log.weights, None
    if study.params.policy.sequential:
        plan = make_plan(study, crossed, effects._learner.preparation, effects._scores._propensity.recipe, asked)
        cleaning, cleaned = clean_columns(plan.recipes["preparation"], log)
        gains = log.actions.gains(plan.function.predict(log.X))
        if plan.support:
            gains = _supported_gains(gains, plan.support.propensity(log.X), plan.support.cuts)
    else:
        gains = _supported_gains(
            log.actions.gains(effects._predicted), crossed.overlap.propensity, crossed.overlap.cuts
        )
    rule = SegmentTree("policy", max_questions, min_share, asked).fit(cleaned, gains, weights)
    best_in = np.average(gains == gains.max(axis=1, keepdims=True), axis=0, weights=weights)
    compared = crossed.overlap.supported[:, 0] & crossed.overlap.supported[:, 1:].any(axis=1)
    compared = compared if compared.any() else ~compared
    segments = SegmentTree("variance", min_share=LEAST_SEGMENT)
    varying = effects._predicted[compared, 1:]
    if (room := room_in(log)).any():
        timeless = timeless_columns(cleaned, room, study.read("roles").step)
        segments.set_params(columns=timeless, max_questions=segments.max_questions if timeless else 0)
        varying = np.apply_along_axis(centred, 0, varying, room[compared], weights[compared])
    segments.fit(cleaned[compared], varying, weights[compared])
    trees = (Pipeline([("clean", cleaning), ("tree", tree)]) for tree in (rule, segments))
    return Policies(study, effects, next(trees), next(trees), not asked and bool(best_in.max() < NEARLY_ALL), plan)


def _supported_gains(gains: np.ndarray, propensity: np.ndarray, cuts: Sequence[float] | np.ndarray) -> np.ndarray:
    """An action that a row does not support earns what the one in its place would."""
    instead = gains[np.arange(len(gains)), keep_to_support(gains, propensity, cuts)]
    return np.where(propensity >= np.asarray(cuts), gains, instead[:, None])
