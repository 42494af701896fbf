"""The action column as it was saved: which actions it holds, and which of them says that nothing was done."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from stagebook.display.aliases import as_text, is_private, shown
from stagebook.errors import InputError, suggest
from stagebook.language import tr
from stagebook.table.cells import MISSING_VALUES
from stagebook.table.expressions import label_key
from stagebook.table.kinds import name_words
from stagebook.table.names import tidy
from stagebook.table.truths import SIDES, pair_of

NOTHING = re.compile(
    r"(none|nothing|nil|blank|off|control|ctrl|ctl|placebo|sham|hold ?out|baseline|untreated|unexposed|do nothing|"
    r"wait( ?list)?|usual care|(treatment|business) as usual|status quo)( (group|arm))?"
    r"|无|無|没有|暂无|空|(空白|对照|對照|控制|安慰剂|空白对照)[组組]?"
)
DENIAL = re.compile(r"(no|not|non|without|do not|don t) .+|(无|無|不|未|没)(?!门槛|息|限|线).+")
"""As in "no offer". It counts only where no label says `NOTHING`."""
FORMER = re.compile(
    r"\b(old|before|current|existing|previous|former|legacy|original)\b|^([旧舊原]|老版|[现現][行有]|[当當]前)"
)
"""As in "old layout": something was done, but it is what the others are set against."""
MANY_BLANKS = 0.1
"""A judgement: where no label says that nothing was done, this share of blanks is too large to be lost records."""


def _key(label: str) -> str:
    """Equal for the spellings of one action: in any case, as 1 or 1.0, as 10% or 0.1, as yes or true."""
    key = label_key(label)
    if key in SIDES:
        return str(1 - SIDES[key])
    with suppress(ValueError):
        if math.isfinite(value := float(key.removesuffix("%"))):
            return as_text(value / 100 if key.endswith("%") else value)
    return key


def find_label(typed: str, labels: Sequence[str]) -> str | None:
    """The label that `typed` spells. A closer spelling wins."""
    for key in (str, label_key, _key):
        if len(found := [label for label in labels if key(label) == key(typed)]) == 1:
            return found[0]
    return None


def named_action(typed: str, labels: Sequence[str], setting: str, column: str) -> str:
    if (label := find_label(typed, labels)) is None:
        nearest = "" if is_private(column) else suggest(typed, labels)
        said = tr(
            '{setting} names "{typed}", but "{column}" holds no such action.',
            setting=setting,
            typed=typed,
            column=column,
        )
        raise InputError(said + nearest)
    return label


def idle_label(labels: Sequence[str]) -> str | None:
    """The first that says that nothing was done."""
    plain = (label for label in labels if _key(label) == "0" or NOTHING.fullmatch(name_words(label)))
    return next(plain, None) or next((label for label in labels if DENIAL.fullmatch(name_words(label))), None)


def baseline_label(labels: Sequence[str]) -> str:
    """The first that says that nothing was done, or else that things stayed as they were, or else the first."""
    return idle_label(labels) or next((label for label in labels if FORMER.search(name_words(label))), labels[0])


def by_frequency(taken: pd.Series) -> pd.Series:
    """The rows of each action, the commonest first. Equals go by their aliases, so that no order gives a name away."""
    sizes = taken.value_counts().sort_index(key=lambda labels: labels.map(partial(shown, taken.name)))
    return sizes.sort_values(ascending=False, kind="stable")


def spell_actions(values: pd.Series, *, match_case: bool = False) -> pd.Series:
    """Each action in its commonest spelling. Yes, Y and 1 are one action where the column holds only yes and no."""
    codes, distinct = pd.factorize(values)
    texts = [re.sub(r"^(-?\d+)\.0+$", r"\1", tidy(as_text(value))) for value in distinct.tolist()]
    rows = pd.Series(np.bincount(codes[codes >= 0], minlength=len(texts)), texts).groupby(level=0).sum()
    key = _key if {SIDES.get(label_key(text)) for text in texts} == {0, 1} else str if match_case else label_key
    usual = {key(text): text for text in rows.sort_values(kind="stable").index}
    spelled = pd.array([usual[key(text)] for text in texts], dtype="str")
    return pd.Series(spelled.take(codes, allow_fill=True), values.index, name=values.name)


def blank_label(taken: pd.Series, baseline: str | None) -> str | None:
    """What to call the gaps, if they plainly stand for no action. Reading makes gaps of words such as NA too."""
    labels = by_frequency(taken).index.tolist()
    if not labels or not taken.hasnans or idle_label(labels):
        return None
    named = baseline is not None and means_blank(baseline) and not find_label(baseline, labels)
    if not named and len(labels) > 1 and taken.isna().mean() < MANY_BLANKS:
        return None
    if is_private(taken.name):  # no alias stands for a label that is not in the table
        return "(blank)"
    if named and baseline:
        return tidy(baseline)
    pair = pair_of([label_key(label) for label in labels])
    return pair[1] if pair else "none"


def means_blank(typed: str) -> bool:
    """Whether a setting that says this may mean the gaps."""
    return label_key(typed) in MISSING_VALUES or bool(idle_label([typed]))
