"""The first stage of a policy: which actions were taken."""

from dataclasses import asdict, dataclass

import pandas as pd

from stagebook.clean.target import positive_label
from stagebook.display.aliases import as_text
from stagebook.display.blocks import Result
from stagebook.display.words import names
from stagebook.policy.actions import Actions
from stagebook.scoring.criterion import positive_class
from stagebook.stages.exploration import Question
from stagebook.study.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class FoundActions(Result):
    """The actions of the log."""

    _actions: Actions

    def sentence(self) -> str:
        return f"The actions are {names(self._actions.labels)}."


def find_actions(study: Study, question: Question) -> FoundActions:
    """Find the actions, and hand each row's on.

    >>> study = sb.open_study("pensions")
    >>> sb.find_actions(study, sb.find_question(study, study.read_table()))
    The actions are “no” and “yes”.
    """
    settings, roles, rows = study.params.policy, question._roles, question._goal.labelled(question._frame)
    column, target = roles.reserved["policy.action"], str(roles.target)
    taken = rows[column].map(as_text)
    baseline = settings.baseline or taken.value_counts().index[0]
    labels = [baseline, *sorted(set(taken) - {baseline})]
    positive = positive_class(rows[target], positive_label(study.params)) if roles.classifying else None
    costs = [settings.costs.get(label, 0) / settings.worth for label in labels]
    actions = Actions(column, labels, costs, target, -1 if settings.better == "lower" else 1, positive)
    decisions = pd.DataFrame({"action": pd.Index(labels).get_indexer(taken)}, rows.index)
    if logged := roles.reserved.get("policy.probability"):
        decisions["probability"] = rows[logged]
    if roles.step:
        episodes = question._frame.groupby(roles.group)
        steps = episodes[roles.step].rank(method="first").astype(int) - 1
        decisions = decisions.assign(
            episode=episodes.ngroup(), step=steps, steps=episodes[roles.step].transform("size")
        )
    study.write("actions", asdict(actions))
    study.write("decisions", decisions)
    return FoundActions(actions)
