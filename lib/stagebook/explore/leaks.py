"""Find columns that predict the target too well to be true."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from stagebook.compute.rows import sample
from stagebook.display.words import names, quoted
from stagebook.errors import InputError
from stagebook.explore.columns import Column, Kinds, complete_kinds, named, read_columns, read_target
from stagebook.explore.trials import Trial
from stagebook.findings import Check, Finding

MOST_ROWS, MOST_CLASSES, MOST_TOGETHER = 5_000, 20, 50
FEWEST_ROWS, FEWEST_IN_CLASS = 20, 5

# Skill is R², or 2 × ROC AUC − 1: either way 0 for guessing and 1 for a perfect score.
BAR_FOR_CLASSES, BAR_FOR_NUMBERS = 0.96, 0.95
NEAR_BAR = 0.9
"""A column this good is left out of "the others", so that one leak cannot vouch for another."""
WEAK = 0.75
TIMES_THE_ERROR = 10


def check_leaks(
    frame: pd.DataFrame,
    target: str,
    kinds: Kinds = None,
    *,
    trust: Collection[str] = (),
    groups: Any = None,
    seed: int = 0,
) -> Check:
    """Look for a column that alone is nearly perfect out of fold, while the others together are far weaker.

    `groups` has a value for each row, and rows that share one stay in the same fold.
    A copy of the target is such a column too, so drop those that `check_target_copies` names first.
    """
    outcome = read_target(frame, target, kinds)
    rows = _choose_rows(outcome, seed)
    if len(rows) < FEWEST_ROWS or not outcome.take(rows).varies:
        needs = "a target that varies" if outcome.ordered else f"two classes of {FEWEST_IN_CLASS} rows"
        return Check("suspected_leak", skipped=f"It takes {FEWEST_ROWS} labelled rows and {needs}.")
    trial = Trial(outcome.take(rows), _group_codes(groups, frame)[rows], seed)
    if trial.fold_count < 2:
        return Check("suspected_leak", skipped="All rows belong to one group, so none can be held out.")
    columns = _read_features(named(frame).drop(columns=str(target)), kinds, rows)
    skills = {column.name: trial.alone(column) for column in columns}
    bar = max(BAR_FOR_NUMBERS if outcome.ordered else BAR_FOR_CLASSES, trial.luck(len(columns)))
    if bar > 1:
        return Check("suspected_leak", skipped="With so few rows and so many columns, one could be perfect by luck.")
    suspects = [column for column in columns if skills[column.name] >= bar and column.name not in trust]
    if not suspects:
        return Check("suspected_leak")
    others = sorted((column for column in columns if skills[column.name] < NEAR_BAR), key=lambda c: -skills[c.name])
    if not others:
        strong = names(column.name for column in suspects)
        return Check("suspected_leak", skipped=f"There is no ordinary column to compare with {strong}.")
    rest = trial.together(others[:MOST_TOGETHER])
    leaks = [column for column in suspects if _far_weaker(rest, skills[column.name], trial)]
    return Check("suspected_leak", tuple(_finding(column, skills[column.name], rest, bar, trial) for column in leaks))


def _far_weaker(rest: float, alone: float, trial: Trial) -> bool:
    """The others are weak outright, or they leave many times the error, counting one row of it as luck."""
    return rest <= WEAK or 1 - rest >= TIMES_THE_ERROR * (1 - alone + 1 / trial.smallest + 0.002)


def _finding(column: Column, alone: float, rest: float, bar: float, trial: Trial) -> Finding:
    subject = f"{quoted(column.name)} alone"
    if column.missing.any() and (by_gaps := trial.alone(column.missingness())) >= bar:
        subject, alone = f"Merely whether {quoted(column.name)} is missing", by_gaps
    said = (
        f"{subject} predicts {quoted(trial.outcome.name)} almost perfectly ({trial.word(alone)} out of fold), "
        f"while the other columns together reach {trial.word(rest)}."
    )
    return Finding("suspected_leak", (column.name,), said)


def _choose_rows(outcome: Column, seed: int) -> np.ndarray:
    """A sample of the labelled rows. Each class gets the same room in it, so a rare one keeps all of its rows."""
    if outcome.ordered:
        return sample(np.flatnonzero(~outcome.missing), MOST_ROWS, seed)
    classes = np.flatnonzero(outcome.counts() >= FEWEST_IN_CLASS)[:MOST_CLASSES]
    parts = [sample(np.flatnonzero(outcome.values == level), MOST_ROWS // len(classes), seed) for level in classes]
    return np.sort(np.concatenate([np.empty(0, int), *parts]))


def _read_features(frame: pd.DataFrame, kinds: Kinds, rows: np.ndarray) -> list[Column]:
    """The columns that a model could use. A text counts as a label."""
    found = complete_kinds(frame, kinds)
    found.update({name: "category" for name, kind in found.items() if kind == "text"})
    columns = read_columns(frame, found, rows)
    return [column for column in columns if column.kind != "id" and (column.varies or column.missingness().varies)]


def _group_codes(groups: Any, frame: pd.DataFrame) -> np.ndarray:
    """A number for each row's group. A row without one is a group by itself."""
    if groups is None:
        return np.arange(len(frame))
    if isinstance(groups, pd.Series) and groups.index.is_unique and frame.index.isin(groups.index).all():
        groups = groups if groups.index.equals(frame.index) else groups.reindex(frame.index)
    if np.ndim(groups) != 1 or len(groups) != len(frame):
        raise InputError(f"groups must hold one value for each of the {len(frame):,} rows, such as frame['customer'].")
    codes = pd.factorize(pd.Series(groups))[0]
    return np.where(codes < 0, len(frame) + np.arange(len(frame)), codes)
