"""What is to be predicted, and whether that is classification or regression."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.terms import task_word
from stagebook.display.words import count, percent, quoted
from stagebook.errors import InputError
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr
from stagebook.params.section import Kind
from stagebook.table.roles import Roles
from stagebook.task import learns, task_named

FEWEST_ROWS = 10
"""A judgement: it leaves two test rows, and enough training rows for a few folds."""
MOST_WHOLE_CLASSES = 10
"""A judgement: the ten digits may be classes, and more whole values are usually a count or a measurement."""
ROWS_PER_WHOLE_CLASS = 3
"""A judgement: whole values that repeat less than this are few only because the table is small."""
MOST_CLASSES = 200
"""A time budget: most models do their work once per class."""
HIGHEST_CODE = 20
"""A judgement: whole values that go higher and skip some, such as 100, 250 and 500, are no codes."""
TAIL_RATIO = 8
"""A judgement: a count's largest value is at least this much rarer than its commonest, unlike most classes."""
MANY_UNLABELLED = 0.05
"""A judgement: a smaller share of rows with no target cannot move a score by much."""
CODE = re.compile(r"(^|[^a-z])(class|label|type|kind|status|group|category|cluster|segment)($|[^a-z])|类|标签|状态|组")
QUANTITY = re.compile(
    r"(^|[^a-z])(n|num|number|count|counts|qty|quantity|amount|total|price|cost|visits|days|years|age)($|[^a-z])"
    r"|[次个人天件数]数|数量|销量|金额|价格|[单总]价|年龄"
)
REASONS = {
    "given": N_("Predicting {target} is {task}, because the parameters say so."),
    "rate": N_("The reward is {target}, which has two classes, so an effect is a change in the rate of one."),
    "amount": N_("The reward is {target}, an amount, so an effect is a change in its mean."),
    "labels": N_("Predicting {target} is classification, because its values are labels."),
    "binary": N_("Predicting {target} is classification, because it has two values."),
    "continuous": N_("Predicting {target} is regression, because its values are amounts."),
    "code_name": N_(
        "Predicting {target} is classification, because its name suggests codes, and it has only {levels} whole values."
    ),
    "quantity_name": N_("Predicting {target} is regression, because its name suggests a count or an amount."),
    "like_a_count": N_(
        "Predicting {target} is regression, because its few whole values look like a count or an amount."
    ),
    "unlike_a_count": N_(
        "Predicting {target} is classification, because it has only {levels} whole values, which do not look like a "
        "count."
    ),
}


@dataclass(frozen=True, repr=False)
class Goal(Result):
    target: str | None
    task: str
    reason: str
    """A key of `REASONS`, if there is a target."""
    unlabelled: int
    levels: int = 0
    """How many different values the target has."""

    @property
    def kind(self) -> Kind:
        return "category" if self.task == "classification" or self.reason == "rate" else "number"

    def labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows that have a target. Classes become text, so that 1 and 1.0 are one class."""
        if self.target is None:
            return frame
        rows = frame[frame[self.target].notna()]
        if self.kind == "category" and rows[self.target].dtype.kind == "f":
            names = {value: f"{value + 0.0:.15g}" for value in rows[self.target].unique()}
            rows = rows.copy(deep=False)
            rows[self.target] = rows[self.target].map(names).astype("str")
        return rows

    def sentence(self) -> str:
        if self.target is None:
            return tr(
                "There is nothing to predict: this study looks for {what}.", what=tr(task_named(self.task).looks_for)
            )
        said = tr(REASONS[self.reason], target=quoted(self.target), task=task_word(self.task), levels=self.levels)
        unscored = tr("{rows} with no target cannot be scored.", rows=count(self.unlabelled, "row"))
        return sentences(said, unscored) if self.unlabelled else said


def find_goal(frame: pd.DataFrame, roles: Roles, task: str | None = None) -> Goal:
    """Take the task as given, or infer it from the target's values, and check that they can serve it."""
    if not learns(task):
        raise InputError(
            tr(
                "This study has nothing to predict, so its notebook is explore/01_eda.ipynb, which `stagebook new "
                "--dir .` adds. To use this one, set target."
            )
        )
    if roles.target is None:
        if len(frame) < FEWEST_ROWS:
            raise InputError(
                tr(
                    "The table has {rows}. A study needs at least {fewest_rows}.",
                    rows=count(len(frame), "row"),
                    fewest_rows=FEWEST_ROWS,
                )
            )
        return Goal(None, task or "", "", 0)
    target = roles.target
    kind = roles.kinds[target]
    known = frame[target].dropna()
    if len(known) < FEWEST_ROWS:
        raise InputError(
            tr(
                '"{target}" has a value in {rows}. A study needs at least {fewest_rows}.',
                target=target,
                rows=count(len(known), "row"),
                fewest_rows=FEWEST_ROWS,
            )
        )
    if known.nunique() < 2:
        blanks = tr("If an empty cell means no or zero, write that in the table.") if len(known) < len(frame) else ""
        raise InputError(
            sentences(
                tr('"{target}" has the same value in every row, so there is nothing to predict.', target=target), blanks
            )
        )
    if kind in ("date", "id"):
        problem = (
            tr('target is "{target}", which was read as dates.', target=target)
            if kind == "date"
            else tr('target is "{target}", which was read as identifiers.', target=target)
        )
        advice = tr("If it holds amounts or classes, say so: {setting}, or category.", setting=_as_number(target))
        raise InputError(sentences(problem, advice))
    if task and task_named(task).takes_two_classes:
        return Goal(target, task, _reward(known, kind), len(frame) - len(known), known.nunique())
    inferred, reason = _infer(known) if kind == "number" else ("classification", "labels")
    if roles.made_from and kind == "number" and reason != "binary":  # a formula gives an amount
        inferred, reason = "regression", "continuous"
    if task == "regression" and kind != "number":
        raise InputError(
            tr('task is regression, but "{target}" holds labels, not numbers. Check the target.', target=target)
        )
    goal = Goal(target, task or inferred, "given" if task else reason, len(frame) - len(known), known.nunique())
    if goal.task == "classification" and known.nunique() > min(MOST_CLASSES, len(known) / 2):
        raise InputError(
            tr(
                '"{target}" has {distinct:,} different values in {rows:,} rows, too many to learn as classes (at most '
                "{most_classes}, with two rows each on average). Merge them, or if they are amounts, set `task: "
                "regression` and {setting}.",
                target=target,
                distinct=known.nunique(),
                rows=len(known),
                most_classes=MOST_CLASSES,
                setting=_as_number(target),
            )
        )
    return goal


def _as_number(target: str) -> str:
    return f"`columns: {{kinds: {{{target}: number}}}}`"


def _reward(values: pd.Series, kind: Kind) -> str:
    """The key of the reason. Two numbers are amounts, such as 0 and 50, unless they are the usual codes."""
    if kind == "number":
        return "rate" if set(values.unique()) in ({0, 1}, {1, 2}) else "amount"
    if values.nunique() > 2:
        raise InputError(
            tr(
                'target is "{name}", which holds {distinct:,} labels, but a reward is an amount or has two classes. '
                "Say which outcome counts, as in `target_from: {name} == LABEL`, or give the table a column with what "
                "each is worth.",
                name=values.name,
                distinct=values.nunique(),
            )
        )
    return "rate"


def _infer(values: pd.Series) -> tuple[str, str]:
    """The task that a numeric target calls for, and the key of its reason."""
    counts = values.value_counts().sort_index()
    levels = counts.index.to_numpy()
    if len(levels) == 2:
        return "classification", "binary"
    if len(levels) > min(MOST_WHOLE_CLASSES, len(values) / ROWS_PER_WHOLE_CLASS) or (levels % 1 != 0).any():
        return "regression", "continuous"
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(values.name)).lower()
    if CODE.search(name):
        return "classification", "code_name"
    if QUANTITY.search(name):
        return "regression", "quantity_name"
    if _tails_off(counts) or (np.abs(levels).max() > HIGHEST_CODE and (np.diff(levels) > 1).any()):
        return "regression", "like_a_count"
    return "classification", "unlike_a_count"


def _tails_off(counts: pd.Series) -> bool:
    """Counts start at zero, and their largest values are much rarer than their commonest."""
    return len(counts) >= 4 and counts.index[0] == 0 and counts.iloc[-1] <= counts.iloc[:-2].max() / TAIL_RATIO


def check_labelled(frame: pd.DataFrame, target: str) -> Check:
    missing = frame[target].isna()
    if missing.mean() < MANY_UNLABELLED:
        return Check("missing_target")
    said = tr(
        "{target} is missing in {some:,} of the {rows:,} rows ({share}), and the scores are for the others only.",
        target=quoted(target),
        some=missing.sum(),
        rows=len(frame),
        share=percent(missing.mean()),
    )
    return Check("missing_target", (Finding("missing_target", (target,), said),))
