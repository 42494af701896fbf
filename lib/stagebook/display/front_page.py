"""What a task tells the front page. Its fields are keys of `summary.json`."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Conclusion = Literal["better", "not_better", "worse", "cannot_tell", "withheld"]
"""How the first score of the headline compares with the baseline's."""


@dataclass(frozen=True)
class Driver:
    """One bar, whose length follows `size`."""

    name: str
    size: float
    remark: str = ""


@dataclass(frozen=True)
class Drivers:
    title: str
    lines: list[Driver] = field(default_factory=list)
    note: str = ""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Card:
    """A section of a task's own. A cell of its table is a text, and perhaps an interval."""

    title: str
    header: list[str] = field(default_factory=list)
    lines: list[list[list[str]]] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    note: str = ""


@dataclass(frozen=True)
class FrontPage:
    verdict: str
    answer: str
    conclusion: Conclusion
    headline: list[str]
    """The names of the scores to show, the deciding one first."""
    scores_note: str
    limits: str
    question: str | None = None
    """Heads the page of a study that has neither an objective nor a target."""
    drivers: Drivers | None = None
    next_step: str = ""
    """What the reader should do about the verdict."""
    cards: list[Card] | None = None
    """They stand in place of the scores' bars."""
    sides: tuple[str, str] | None = None
    """What to call the model and the baseline, if not that."""

    def to_dict(self) -> dict[str, Any]:
        said = {key: value for key, value in asdict(self).items() if value is not None}
        return said | {"tone": "" if self.conclusion == "better" else "warning"}
