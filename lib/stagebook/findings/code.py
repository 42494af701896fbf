"""A kind of finding."""

from typing import Literal, NamedTuple

Severity = Literal["serious", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("serious", "warning", "note")


class Code(NamedTuple):
    """A kind of finding. `docs/findings.md` is generated from these."""

    title: str
    severity: Severity
    trigger: str
    risk: str
    remedy: str
    clear: str
    """Completes "The checks found ..." when the check passes."""
    withholds: bool = False
    """Whether the study gets no verdict until it is settled."""
    on_model: bool = False
    """Whether it is about one model, and not the table. With `each`, it does not carry over from the pooled study."""
    refuses: bool = False
    """Whether the model's answers are wrong too, so that no command uses it until the finding is settled."""
