"""What is to be predicted: classes or amounts."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result
from stagebook.display.words import count, quoted
from stagebook.errors import InputError
from stagebook.params.section import Kind
from stagebook.table.roles import Roles
from stagebook.task import task_named

FEWEST_ROWS = 10
MOST_WHOLE_CLASSES = 10
MOST_CLASSES = 200
CODE = re.compile(r"(^|[^a-z])(class|label|type|kind|status|group|category|cluster|segment)($|[^a-z])|类|标签|状态|组")
QUANTITY = re.compile(
    r"(^|[^a-z])(n|num|number|count|counts|qty|quantity|amount|total|price|cost|visits|days|years|age)($|[^a-z])"
    r"|[次个人天件数]数|数量|销量|金额|价格|[单总]价|年龄"
)


@dataclass(frozen=True, repr=False)
class Goal(Result):
    target: str | None
    task: str
    reason: str
    unlabelled: int

    @property
    def kind(self) -> Kind:
        return "category" if self.task == "classification" else "number"

    def labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows that have a target. Classes become text, so that 1 and 1.0 are one class."""
        if self.target is None:
            return frame
        rows = frame[frame[self.target].notna()]
        if self.task == "classification" and rows[self.target].dtype.kind == "f":
            names = {value: f"{value + 0.0:.15g}" for value in rows[self.target].unique()}
            return rows.assign(**{self.target: rows[self.target].map(names).astype("str")})
        return rows

    def sentence(self) -> str:
        if self.target is None:
            return f"There is nothing to predict: this study looks for {task_named(self.task).looks_for}."
        left_out = f" {count(self.unlabelled, 'row')} with no target cannot be scored." if self.unlabelled else ""
        return f"Predicting {quoted(self.target)} is {self.task}, because {self.reason}.{left_out}"


def find_goal(frame: pd.DataFrame, roles: Roles, task: str | None = None) -> Goal:
    """Take the task as given, or infer it from the target's values, and check that they can serve it."""
    if roles.target is None:
        if len(frame) < FEWEST_ROWS:
            raise InputError(f"The table has {count(len(frame), 'row')}. A study needs at least {FEWEST_ROWS}.")
        return Goal(None, task or "", "", 0)
    target, kind, known = roles.target, roles.kinds[roles.target], frame[roles.target].dropna()
    if len(known) < FEWEST_ROWS:
        raise InputError(f'"{target}" has a value in {count(len(known), "row")}. A study needs at least {FEWEST_ROWS}.')
    if known.nunique() < 2:
        raise InputError(f'"{target}" has the same value in every row, so there is nothing to predict.')
    if kind in ("date", "id"):
        raise InputError(
            f'target is "{target}", which was read as {"dates" if kind == "date" else "identifiers"}. If it holds '
            f"amounts or classes, say so: `columns: {{kinds: {{{target}: number}}}}`, or category."
        )
    inferred, reason = _infer(known) if kind == "number" else ("classification", "its values are labels")
    if task == "regression" and kind != "number":
        raise InputError(f'task is regression, but "{target}" holds labels, not numbers. Check the target.')
    goal = Goal(target, task or inferred, "the parameters say so" if task else reason, len(frame) - len(known))
    if goal.task == "classification" and known.nunique() > min(MOST_CLASSES, len(known) / 2):
        raise InputError(
            f'"{target}" has {known.nunique():,} different values in {len(known):,} rows, too many to learn as '
            f"classes (at most {MOST_CLASSES}, with two rows each on average). Merge them, or if they are amounts, "
            f"set `task: regression` and `columns: {{kinds: {{{target}: number}}}}`."
        )
    return goal


def _infer(values: pd.Series) -> tuple[str, str]:
    counts = values.value_counts().sort_index()
    levels = counts.index.to_numpy()
    if len(levels) == 2:
        return "classification", "it has two values"
    if len(levels) > min(MOST_WHOLE_CLASSES, len(values) / 3) or (levels % 1 != 0).any():
        return "regression", "its values are amounts"
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(values.name)).lower()
    if CODE.search(name):
        return "classification", f"its name suggests codes, and it has only {len(levels)} whole values"
    if QUANTITY.search(name):
        return "regression", "its name suggests a count or an amount"
    if _tails_off(counts) or (np.abs(levels).max() > 20 and (np.diff(levels) > 1).any()):
        return "regression", "its few whole values look like a count or an amount"
    return "classification", f"it has only {len(levels)} whole values, which do not look like a count"


def _tails_off(counts: pd.Series) -> bool:
    """Counts start at zero, and their largest values are much rarer than their commonest."""
    return len(counts) >= 4 and counts.index[0] == 0 and counts.iloc[-1] <= counts.iloc[:-2].max() / 8
