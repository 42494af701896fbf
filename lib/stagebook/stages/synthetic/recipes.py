"""Usefulness by the study's own recipe, which learns once from the synthetic rows and once from the real ones."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stagebook.clean import select_rows
from stagebook.clean.target import with_truth
from stagebook.clustering.wild import find_wild_rows
from stagebook.compute.fitting import fit, quietly
from stagebook.compute.rows import sample
from stagebook.display.aliases import as_text
from stagebook.display.blocks import Result, grid
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr, trc
from stagebook.policy.actions import Actions
from stagebook.policy.average_effects import effect_cell, mean_effect, too_few_note
from stagebook.policy.cross_fitting import cross_fit, cross_fitting_folds, fit_outcome
from stagebook.policy.log import Log
from stagebook.policy.outcomes import with_action
from stagebook.scoring.intervals import Score
from stagebook.scoring.outcome import classes_of, predict_outcome
from stagebook.splitting.metadata import evidence_units, row_metadata, to_X_y
from stagebook.stages.synthetic.real import RealRows, as_classes
from stagebook.study.study import Study
from stagebook.synthesis import usefulness
from stagebook.synthesis.measured import FEWEST_ROWS, MOST_ROWS, Unmeasured, too_few
from stagebook.task import needs_target

EFFECT_FOLDS = 3
"""A budget of time."""
RECIPE = N_("The model is the study's own recipe.")
POOLED = N_("With `each`, that is the recipe of all the rows together.")
OUTCOME_MODEL = N_("The model is the study's outcome model, which predicts the target from a row and its action.")
UNFIT = N_(
    "The study's recipe cannot learn from these synthetic rows. They may be too few, or lack a class or an action."
)
EFFECTS = N_(
    "These are the actions' effects, as the study's two models find them in each table. A synthetic effect's interval "
    "leaves out the synthesizer's own error, so conclusions belong to the real one."
)
ONE_STEP = N_("They are the effects on the same step's reward.")


@dataclass(frozen=True, eq=False)
class Rows:
    """With all their columns, and as a recipe takes them."""

    whole: pd.DataFrame
    X: pd.DataFrame
    y: pd.Series


@dataclass(frozen=True, eq=False, repr=False)
class PolicyUsefulness(Result):
    """The outcome model's scores, and each action's effect in the synthetic rows and in the real ones."""

    _scores: usefulness.Usefulness
    _actions: Actions
    _effects: dict[int, list[Score]]
    _is_sequential: bool

    def to_dict(self) -> dict[str, Any]:
        effects = {
            self._actions.label(action): {"synthetic": made.to_dict(), "real": real.to_dict()}
            for action, (made, real) in self._effects.items()
        }
        return self._scores.to_dict() | {"effects": effects}

    def sentence(self) -> str:
        return self._scores.sentence()

    def evidence(self) -> list[str]:
        actions = self._actions
        header = [trc("policy", "Action"), tr("Effect in synthetic rows"), tr("Effect in training rows")]
        lines = [
            [actions.title(at), *(effect_cell(actions, one) for one in both)] for at, both in self._effects.items()
        ]
        about = sentences(tr(EFFECTS), tr(ONE_STEP)) if self._is_sequential else tr(EFFECTS)
        notes = too_few_note(effect for both in self._effects.values() for effect in both)
        return [*self._scores.evidence(), about, grid(header, lines, [False, True, True]), *notes]


def by_recipe(study: Study, real: RealRows, made: pd.DataFrame) -> Any:
    """`made` has the real labels and scales."""
    roles, features, places = real._roles, study.training_data()[0], study.read("places")

    def rows_of(whole: pd.DataFrame, metadata: pd.DataFrame) -> Rows:
        return Rows(whole, whole[features.columns], to_X_y(whole, roles.target, metadata)[1])

    cleaned = study.read("cleaned")
    train = study.read("train").loc[cleaned.index].assign(**{name: cleaned[name] for name in cleaned})
    training = rows_of(sample(train, MOST_ROWS, real.seed), places)
    sealed = rows_of(sample(study.test_rows().rows, MOST_ROWS, real.seed), places)
    if min(len(made), len(sealed.y)) < FEWEST_ROWS:
        return too_few()
    try:
        rows = _as_read(study, real, made)
        rows = sample(rows, len(training.y), real.seed)
        timed = replace(roles, time=roles.time and real.time)
        synthetic = rows_of(rows, row_metadata(rows, timed, pd.Series(np.arange(len(rows)), rows.index)))
        sizes = usefulness.sizes(len(synthetic.y), len(training.y), len(sealed.y))
        method = sentences(tr(POOLED), sizes) if study.params.each else sizes
        with quietly():
            return COMPARISONS.get(study.params.task or "", _supervised)(study, [synthetic, training], sealed, method)
    except (InputError, ValueError):  # the same recipe has learned from the real rows
        return Unmeasured(tr(UNFIT))


def _as_read(study: Study, real: RealRows, made: pd.DataFrame) -> pd.DataFrame:
    """The synthetic rows that a study of them would learn from."""
    roles, derived = real._roles, real._reading.derived
    rows = made.set_axis(pd.RangeIndex(1, len(made) + 1, name="row"))
    rows = with_truth(rows, derived, real._reading.columns[derived]) if derived else rows
    if roles.target:
        rows = as_classes(rows, roles).dropna(subset=roles.target)
    if roles.split:
        rows = rows.assign(**{roles.split: "train"})
    return select_rows(rows, roles.kinds, roles.target, study.params.cleaning, groups=rows.index.to_series()).rows


def _supervised(study: Study, learning: list[Rows], sealed: Rows, method: str) -> Any:
    if study.params.task and not needs_target(study.params.task):
        return Unmeasured(tr("No measure of usefulness is known for this task."))
    classes, recipe = classes_of(sealed.y, *(rows.y for rows in learning)), study.read("recipe")
    made, real = (predict_outcome(fit(recipe, rows.X, rows.y), sealed.X, sealed.y, classes) for rows in learning)
    return usefulness.compare_outcomes(made, real, sentences(tr(RECIPE), method), [study.read("metric")])


def _clustering(study: Study, learning: list[Rows], sealed: Rows, method: str) -> Any:
    recipe, found = study.read("recipe"), []
    for rows in learning:
        X, y = rows.X, rows.y
        if study.params.clustering.set_aside_wild_rows:
            X, y = find_wild_rows(recipe["space"].preparation, X, y).without(X, y)
        found.append(np.asarray(fit(recipe, X, y).predict(sealed.X)))
    return usefulness.compare_clusters(found[0], found[1], evidence_units(sealed.y), sentences(tr(RECIPE), method))


def _anomaly(study: Study, learning: list[Rows], sealed: Rows, method: str) -> Any:
    made, real = (fit(study.read("recipe"), rows.X, rows.y).scores(sealed.X) for rows in learning)
    return usefulness.compare_anomalies(made, real, evidence_units(sealed.y), sentences(tr(RECIPE), method))


def _policy(study: Study, learning: list[Rows], sealed: Rows, method: str) -> Any:
    actions, recipes, seed = Actions(**study.read("actions")), study.read("recipes"), study.params.seed
    logged = study.read("roles").reserved.get("policy.probability")

    def log_of(rows: Rows) -> Log:
        taken = pd.Index(actions.labels).get_indexer(rows.whole[actions.column].map(as_text))
        probability = rows.whole[logged].to_numpy(float) if logged else None
        return Log(actions, rows.X, rows.y, taken, probability).take(np.flatnonzero(taken >= 0))

    logs, test = list(map(log_of, learning)), log_of(sealed)
    classes, X = classes_of(test.y, *(log.y for log in logs)), with_action(test.X, test.action)
    made, real = (predict_outcome(fit_outcome(recipes["outcome"], log), X, test.y, classes) for log in logs)
    effects: dict[int, list[Score]] = {action: [] for action in actions.others}
    for log in logs:
        folds = cross_fitting_folds(log, EFFECT_FOLDS, seed)
        crossed = cross_fit(log, recipes["outcome"], recipes["propensity"], folds, most_rows=MOST_ROWS, seed=seed)
        for action, found in effects.items():
            found.append(mean_effect(crossed, action) if log.taken[:, action].any() else Score(math.nan))
    scores = usefulness.compare_outcomes(made, real, sentences(tr(OUTCOME_MODEL), method))
    return PolicyUsefulness(scores, actions, effects, study.params.policy.sequential)


COMPARISONS = {"clustering": _clustering, "anomaly": _anomaly, "policy": _policy}
