"""How pages name the classes, and in which order."""

from collections.abc import Iterable

import pandas as pd

from stagebook.display.aliases import is_target_private, shown_class
from stagebook.display.labels import in_natural_order
from stagebook.display.words import quoted
from stagebook.language import tr
from stagebook.scoring.criterion import AFFIRMATIVE
from stagebook.scoring.outcome import Outcome

BARE = (*AFFIRMATIVE, "no", "false", "negative", "neg", "absent", "不是", "没有", "阴性", "陰性")


def is_bare(label: str | None) -> bool:
    """Whether a class says nothing without its target's name: a yes, a no, a number or a single character."""
    text = str(shown_class(label)).strip().casefold()
    return len(text) == 1 or text in BARE or pd.notna(pd.to_numeric(text, errors="coerce"))


def named_class(outcome: Outcome, label: str | None) -> str:
    """Quoted, for its first mention: “churn”, but “defaulted = yes”."""
    if not is_bare(label):
        return quoted(shown_class(label))
    return quoted(tr("{target} = {label}", target=outcome.truth.name, label=shown_class(label)))


def in_shown_order(outcome: Outcome, labels: Iterable[str]) -> list[str]:
    """Aliases and numbers rise. Of other classes the commonest comes first."""
    if is_target_private():
        return sorted(labels, key=lambda label: in_natural_order(str(shown_class(label))))
    if pd.to_numeric(pd.Series(outcome.classes), errors="coerce").notna().all():
        return sorted(labels, key=float)
    sizes = outcome.truth.value_counts()
    return sorted(labels, key=lambda label: (-sizes.get(label, 0), in_natural_order(str(shown_class(label)))))
