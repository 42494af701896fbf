"""Over several steps: a study's rows as episodes, and the Q function that they teach."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from stagebook.display.words import quoted, quoted_model
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.episodes.leaves import MOST_ROWS
from stagebook.policy.episodes.q_iteration import Pinned, QFunction, depends_on, iterate_q
from stagebook.policy.episodes.sums import SummedLog, summed
from stagebook.policy.episodes.transitions import Episodes, link
from stagebook.policy.log import Log
from stagebook.policy.overlap import ANY_CHANCE, Support, allowed_actions
from stagebook.stages.policy.log import TrainingLog, fit_eligibility, fit_support
from stagebook.stages.policy.nuisance import choose_outcome_model
from stagebook.study.study import Study

NOT_LINKED = N_(
    "policy.sequential is set, but these rows were not linked into episodes. After read_log, and before the outcome "
    "model is chosen, 04_modeling needs:\n\n    log = sb.look_ahead(study, log, q_models, discount=0.95)"
)
FITTED = N_("The Q function is fitted by {model}.")
STATE = {
    True: N_("The step is part of the state, so new rows need {step}."),
    False: N_("The step changes nothing that the other columns do not tell, so new rows need no {step}."),
}


def look_ahead(study: Study, log: TrainingLog, regressors: Mapping[str, Any], *, discount: float) -> TrainingLog:
    """With `policy.sequential`, link the rows into episodes, and make the discounted sum of the rewards their target.

    The `regressors` will compete to fit the Q function. Any other log is given back as it is.

    >>> study = sb.open_study("pensions")
    >>> log = sb.read_log(study, *study.training_data())
    >>> sb.look_ahead(study, log, {}, discount=0.9) is log
    True
    """
    if not study.params.policy.sequential:
        return log
    if not isinstance(discount, int | float) or not 0 <= discount <= 1:
        raise InputError(tr("discount is {discount}, but must be 0 to 1.", discount=repr(discount)))
    steps = log._log.episodes.log if isinstance(log._log, SummedLog) else log._log
    episodes = link(steps, study.read("moments"), float(discount), study.params.policy.ends)
    return replace(log, _log=summed(episodes, deepcopy(dict(regressors))))


@dataclass(frozen=True, eq=False)
class Plan:
    """What fitted Q iteration learned from the training episodes."""

    function: QFunction
    support: Support | None
    recipes: dict[str, Any]
    """All that `replan` needs. Where the step is no part of the state, each pipeline begins by pinning it."""
    said: str


def make_plan(
    study: Study, crossed: CrossFit, preparation: Pipeline, propensity: Pipeline, asked: Collection[str]
) -> Plan:
    """The step is part of the state only if it is `asked` about, or a Q function without it is clearly wrong."""
    log, step = crossed.log, study.read("roles").step
    if not isinstance(log, SummedLog):
        raise InputError(tr(NOT_LINKED))
    episodes = log.episodes.sample(MOST_ROWS, study.params.seed)
    overlap = crossed.overlap
    cuts = overlap.least.tolist() if (overlap.propensity < overlap.least).any() else None

    def attempt(pin: Pinned | None) -> tuple[Plan, np.ndarray]:
        prepare, chances = (Pipeline([("pin", pin), *one.steps]) if pin else one for one in (preparation, propensity))
        recipes = {"preparation": prepare, "propensity": chances, "cuts": cuts, "pinned": step if pin else None}
        recipes |= {"discount": episodes.discount, "ends": episodes.ends}

        def choose(targets: Log) -> Pipeline:
            found = choose_outcome_model(study, log.regressors, TrainingLog(study, targets), preparation=prepare)
            recipes.update(q=found.recipe, chosen=found.chosen)
            return found.recipe

        support, allowed = _allowed(study, recipes, episodes)
        function, errors = iterate_q(episodes, allowed, prepare, choose, study.params.seed)
        state = tr(STATE[not pin], step=quoted(step)) if step in log.X else ""
        said = sentences(tr(FITTED, model=quoted_model(recipes["chosen"])), state)
        return Plan(function, support, recipes, said), errors

    if step in log.X and step not in asked and log.X.shape[1] > 1:
        plan, errors = attempt(Pinned.at_middle(log.X[step]))
        if not depends_on(episodes.log.X[step], episodes, errors):
            return plan
    return attempt(None)[0]


def replan(study: Study, recipes: Mapping[str, Any], episodes: Episodes) -> tuple[QFunction, Support | None]:
    """A plan's recipes, fitted on other episodes."""
    episodes = episodes.sample(MOST_ROWS, study.params.seed)
    support, allowed = _allowed(study, recipes, episodes)
    return iterate_q(episodes, allowed, recipes["preparation"], lambda _: recipes["q"], study.params.seed)[0], support


def _allowed(study: Study, recipes: Mapping[str, Any], episodes: Episodes) -> tuple[Support | None, np.ndarray]:
    """However few the states that lack an action, a policy may head for them, so they are always guarded."""
    log = episodes.log
    eligibility = fit_eligibility(recipes["preparation"], log)
    if recipes["cuts"] is None and eligibility is None:
        return None, np.ones(log.taken.shape, bool)
    cuts = recipes["cuts"] or [ANY_CHANCE] * len(log.actions)
    support = fit_support(study, recipes["propensity"], log, cuts, eligibility)
    return support, allowed_actions(support.propensity(log.X), cuts)
