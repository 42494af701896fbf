"""What the runner tells a kernel, and what the kernel tells it back."""

from dataclasses import dataclass, field
from typing import Any

ASSIGNMENT = "STAGEBOOK_ASSIGNMENT"
"""The environment variable that carries an `Assignment`. No file does, because it may hold a password."""

CHOSEN_PARAMS = "STAGEBOOK_PARAMS"
"""Set by `lab --params`: the parameter file for notebooks that are run by hand."""

SCRATCH = "STAGEBOOK_SCRATCH"
"""Set under nbval: the folder that takes the place of `runs/`."""


@dataclass(frozen=True)
class Assignment:
    root: str
    params: dict[str, Any]
    folder: str
    """Where this stage writes."""
    earlier: list[str]
    """The folders of the stages before it, the latest first."""
    trace_file: str
    counted: bool
    """Whether a look at the test rows counts. A verification repeats an earlier look, and does not."""


@dataclass
class Trace:
    """What a stage really used and found. A digest is None for something that it looked for in vain."""

    keys: list[str] = field(default_factory=lambda: ["report.language"])
    """Of the settings that it read. Every stage's words follow the language."""
    files: dict[str, str | None] = field(default_factory=dict)
    written: list[str] = field(default_factory=list)
    """Those of the `files` that it wrote."""
    inputs: dict[str, str | None] = field(default_factory=dict)
    packages: list[str] = field(default_factory=list)
    data: str = ""
    test_rows: str = ""
    facts: dict[str, Any] = field(default_factory=dict)


def merge_facts(into: dict[str, Any], facts: dict[str, Any]) -> None:
    """A mapping is merged with the one of its name, and any other value replaces its forerunner."""
    for key, value in facts.items():
        if isinstance(value, dict):
            into[key] = into[key] if isinstance(into.get(key), dict) else {}
            merge_facts(into[key], value)
        else:
            into[key] = value
