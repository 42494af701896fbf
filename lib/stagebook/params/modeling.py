"""The `modeling` section of the parameter file."""

from typing import Literal, NamedTuple

from stagebook.params.cleaning import Share
from stagebook.params.section import Choice, Section


class Effort(NamedTuple):
    """What a level of effort buys. It is counted in fits, so that results do not depend on the machine."""

    folds: int
    repeats: int
    trees: int


EFFORTS = {"quick": Effort(3, 1, 60), "standard": Effort(5, 1, 150), "thorough": Effort(5, 3, 300)}
METHODS: dict[str, dict[str, str]] = {}


class Modeling(Section):
    """Which models are tried, and how one is chosen."""

    effort: Choice[Literal["quick", "standard", "thorough"]] = "standard"
    """How many fits are spent: 3 folds (quick), 5 folds (standard), or 5 folds three times over (thorough)."""

    tolerance: Share = 0.01
    """The simplest candidate whose validation loss is within this share of the best is delivered."""
