"""The ways into a tree's nodes, in words: "age ≤ 40", "region is north or south"."""

import calendar
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from stagebook.display.aliases import HIDDEN, is_private, shown
from stagebook.display.labels import in_natural_order, told_apart
from stagebook.display.words import FEWEST_NAMED, count
from stagebook.features.dates import open_side
from stagebook.language import language, tr, trc, with_commas
from stagebook.privacy.vocabulary import shown_feature, shown_word
from stagebook.trees.base import Branch
from stagebook.trees.questions import Questions

MOST_LEVELS_NAMED = 4
NAME_WIDTH, LEVEL_WIDTH = 60, 40
DIGITS = range(5, 18)
SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Conditions:
    """`branches` are all of one tree's, whose thresholds must not read the same."""

    questions: Questions
    branches: Collection[Branch]

    def rule(self, path: Sequence[Branch]) -> str:
        """All that holds at the end of a path."""
        asked = merged(path)
        conditions = {self.condition(branch): self._named_levels(branch) > 1 for branch in asked}
        parts = [
            trc("condition", "({options})", options=said) if is_list and len(asked) > 1 else said
            for said, is_list in conditions.items()
        ]
        return reduce(_both, parts) if parts else trc("condition", "always")

    def condition(self, branch: Branch) -> str:
        questions, at = self.questions, branch.question
        column, form, name = questions.names_[at], questions.forms_[at], self._titles[at]
        above, below = math.isfinite(branch.low), math.isfinite(branch.high)
        if form == "level":
            return trc("condition", "{column} is {options}", column=name, options=self._levels(branch))
        if form == "word":
            fields = {"column": name, "word": shown_word(column, questions.words_at_[at])}
            return tr("{column} has “{word}”", **fields) if above else tr("{column} lacks “{word}”", **fields)
        if form == "flag":
            return f"{name} = {shown(column, int(above))}"
        if above != below and (between := getattr(questions, "between_", {}).get(at)):  # older files have none
            side = int((branch.low if above else branch.high) >= between)
            return f"{name} {'=' if above == side else '≠'} {shown(column, side)}"
        if form == "date" and (said := self._about_open_ends(branch)):
            return said
        limits = self._limits(at)
        low, high = (HIDDEN if is_private(column) else limits.get(end) for end in (branch.low, branch.high))
        if above and below and form == "whole" and math.floor(branch.high) == math.floor(branch.low) + 1:
            return f"{name} = {high}"
        if above and below:
            return f"{low} < {name} ≤ {high}"
        return f"{name} > {low}" if above else f"{name} ≤ {high}"

    @cached_property
    def _titles(self) -> list[str]:
        return told_apart(question_titles(self.questions), NAME_WIDTH)

    def _about_open_ends(self, branch: Branch) -> str:
        """Empty unless a threshold parts real dates from those that stand for "never"."""
        name = self._titles[branch.question]
        sides = [open_side(limit) if math.isfinite(limit) else 0 for limit in (branch.low, branch.high)]
        if sides[0] > 0 or sides[1] < 0:
            return tr("{column} is an open end", column=name)
        if not any(sides):
            return ""
        real = replace(branch, low=-math.inf if sides[0] else branch.low, high=math.inf if sides[1] else branch.high)
        if math.isfinite(real.low) or math.isfinite(real.high):
            return tr("{condition} and not an open end", condition=self.condition(real))
        return tr("{column} is not an open end", column=name)

    def _limits(self, question: int) -> dict[float, str]:
        """The question's thresholds, each as briefly as tells them all apart."""
        form = self.questions.forms_[question]
        ends = {end for one in self.branches if one.question == question for end in (one.low, one.high)}
        limits = [end for end in ends if math.isfinite(end)]
        if form == "whole":
            return {limit: str(math.floor(limit)) for limit in limits}
        for digits in DIGITS:
            written = {limit: _moment(limit, digits) if form == "date" else _decimal(limit, digits) for limit in limits}
            if len(set(written.values())) == len(limits):
                break
        return written

    def _named_levels(self, branch: Branch) -> int:
        """Without the place for rarer levels, if no training row has one."""
        rows = self.questions.level_rows_.get(branch.question, np.zeros(0))
        return sum(level < len(rows) or rows.sum() < self.questions.rows_ for level in branch.levels)

    def _levels(self, branch: Branch) -> str:
        """The commonest levels by name, and the rest by their number."""
        questions, at = self.questions, branch.question
        known, rows = questions.levels_[at], questions.level_rows_[at]
        seen = sorted((level for level in branch.levels if level < len(known)), key=lambda level: -rows[level])
        most = len(seen) if len(seen) <= MOST_LEVELS_NAMED + 1 else MOST_LEVELS_NAMED  # "one other" is no shorter
        named = [level for level in seen[:most] if rows[level] >= FEWEST_NAMED]
        labels = told_apart((level_name(questions, at, level) for level in range(len(known))), LEVEL_WIDTH)
        places = _calendar(questions, at)
        named.sort(key=lambda level: (places.index(known[level]) if places else 0, in_natural_order(labels[level])))
        words = [trc("a level in a condition", "{label}", label=labels[level]) for level in named]
        if rest := len(seen) - len(named):
            words.append(_unnamed(rest, are_rare=len(named) < most))
        if len(known) in branch.levels and (not words or rows.sum() < questions.rows_):
            words.append(trc("condition", "any rarer level"))
        if len(words) == 1:
            return words[0]
        others = with_commas(words[:-1])
        return trc("condition", "{others} or {last}", others=others, last=words[-1])


def question_titles(questions: Questions) -> list[str]:
    """What each question is about, as a page may show it."""
    return [shown_feature(name) for name in questions.names_]


def level_name(questions: Questions, question: int, level: int) -> str:
    """As a page may show it."""
    label = questions.levels_[question][level]
    if not (places := _calendar(questions, question)):
        return str(shown(questions.names_[question], label))
    from babel.dates import get_day_names, get_month_names

    names = get_day_names if len(places) == len(calendar.day_name) else get_month_names
    return str(names("wide", locale=language())[places.index(label)])


def merged(path: Sequence[Branch]) -> list[Branch]:
    """One condition for each question that is asked along a path."""
    found: dict[int, Branch] = {}
    for branch in path:
        before = found.get(branch.question, branch)
        levels = tuple(level for level in branch.levels if level in before.levels)
        low, high = max(before.low, branch.low), min(before.high, branch.high)
        found[branch.question] = replace(branch, low=low, high=high, levels=levels)
    return list(found.values())


def _calendar(questions: Questions, question: int) -> list[str]:
    """The weekdays or the months, each at its number, if the question is about those of a date."""
    column, _, part = questions.names_[question].rpartition(": ")
    if part not in questions.date_parts_.get(column, ()):
        return []
    return list(calendar.day_name if part == "weekday" else calendar.month_name)


def _both(first: str, second: str) -> str:
    return trc("condition", "{first} and {second}", first=first, second=second)


def _unnamed(levels: int, *, are_rare: bool) -> str:
    if levels == 1:
        return tr("one rare level")
    return tr("one of {levels}", levels=count(levels, "rare level") if are_rare else count(levels, "other level"))


def _decimal(threshold: float, digits: int) -> str:
    digits = max(digits, len(str(int(abs(threshold)))) + 1)
    return np.format_float_positional(threshold, digits, unique=False, fractional=False, trim="-")


def _moment(days: float, digits: int) -> str:
    """The day takes five digits. With more, its time is given too."""
    if digits <= DIGITS[0]:
        return str(np.datetime64(math.floor(days), "D"))
    return str(np.datetime64(math.floor(days * SECONDS_IN_A_DAY), "s")).replace("T", " ")
