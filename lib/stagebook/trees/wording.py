"""A tree's branches, in words and in the columns' own units."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED, count, shorten
from stagebook.trees.base import Branch
from stagebook.trees.questions import Questions

MOST_LEVELS_NAMED = 4


def merged(path: Sequence[Branch]) -> list[Branch]:
    """One condition for each question that is asked along a path."""
    found: dict[int, Branch] = {}
    for branch in path:
        before = found.get(branch.question, branch)
        levels = tuple(level for level in branch.levels if level in before.levels)
        low, high = max(before.low, branch.low), min(before.high, branch.high)
        found[branch.question] = replace(branch, low=low, high=high, levels=levels)
    return list(found.values())


def condition(branch: Branch, questions: Questions) -> str:
    name, form = shorten(questions.names_[branch.question], 30), questions.forms_[branch.question]
    above, below = math.isfinite(branch.low), math.isfinite(branch.high)
    if form == "level":
        return f"{name} is {_levels(branch, questions)}"
    if form == "word":
        return f"{name} {'has' if above else 'lacks'} “{questions.words_at_[branch.question]}”"
    if form == "flag":
        return f"{name} = {int(above)}"
    low, high = _limit(branch.low, form), _limit(branch.high, form)
    if above and below:
        return f"{low} < {name} ≤ {high}"
    return f"{name} > {low}" if above else f"{name} ≤ {high}"


def _limit(threshold: float, form: str) -> str:
    if not math.isfinite(threshold):
        return ""
    if form == "date":
        return f"{pd.Timestamp(0) + pd.Timedelta(days=math.floor(threshold)):%Y-%m-%d}"
    if form == "whole":
        return str(math.floor(threshold))
    digits = max(5, len(str(int(abs(threshold)))) + 1)
    return np.format_float_positional(threshold, digits, unique=False, fractional=False, trim="-")


def _levels(branch: Branch, questions: Questions) -> str:
    """The commonest levels by name, and the rest by their number."""
    known, rows = questions.levels_[branch.question], questions.level_rows_[branch.question]
    seen = sorted((level for level in branch.levels if level < len(known)), key=lambda level: -rows[level])
    named = sorted(level for level in seen[:MOST_LEVELS_NAMED] if rows[level] >= FEWEST_NAMED)
    words = [shorten(known[level], 20) for level in named]
    if rest := len(seen) - len(named):
        noun = "other level" if len(named) == MOST_LEVELS_NAMED else "rare level"
        words.append(f"one of {count(rest, noun)}" if rest > 1 else f"one {noun}")
    if len(known) in branch.levels and (not words or rows.sum() < questions.rows_):
        words.append("any rarer level")
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
