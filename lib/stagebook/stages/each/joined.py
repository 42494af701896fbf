"""What joining the studies of each value gives, whatever their task."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from stagebook.deploy.model import Model
from stagebook.errors import InputError
from stagebook.files import content_digest
from stagebook.findings import Check
from stagebook.language import tr
from stagebook.project import stage_folders
from stagebook.scoring.separate import Contest
from stagebook.study import artifacts
from stagebook.study.study import Study

STAGE = "80_each"


@dataclass(frozen=True)
class PooledRun:
    """Reads the pooled study's own results. Once this stage has run, `study.read` gives the joined ones instead."""

    study: Study

    def read(self, name: str) -> Any:
        study = self.study
        run = study._draft.run if study._draft else study._folder.parent
        file = artifacts.find(name, [folder for folder in stage_folders(run) if folder.name < STAGE])
        if not study._draft:
            study._trace.inputs[name] = content_digest(file) if file else None
        if file is None:
            raise InputError(
                tr('The pooled study has no result "{name}". Its evaluation must call deliver().', name=name)
            )
        return artifacts.load(file)


@dataclass(frozen=True, eq=False)
class Joined:
    """With no `deliver`, the studies have no models."""

    deliver: Callable[[], Model] | None = None
    """Saves the one model, and the tables that go with it."""
    routed: list[str] = field(default_factory=list)
    """The values whose own models answer."""
    score: str | None = None
    """The one in which the values are set side by side."""
    facts: dict[str, Any] = field(default_factory=dict)
    """For `summary.json`: what the evaluation of a plain study would say of the routed model."""
    checks: list[Check] = field(default_factory=list)
    whole: Contest | None = None
    pooled: dict[str, Any] = field(default_factory=dict)
    """The pooled model's scores on the rows of `whole`."""
    by_value: dict[str | None, dict[str, Any]] = field(default_factory=dict)
    """What each value's entry gains from the pairing."""


def commonest_score(summaries: Iterable[dict[str, Any]]) -> str | None:
    """The score that decides most of these studies. Each chose its own without its test rows."""
    deciding = Counter(summary["headline"][0] for summary in summaries if summary.get("headline"))
    return max(sorted(deciding), key=deciding.__getitem__, default=None)


def read_if_any(study: Any, name: str) -> Any:
    """A result of a study or a part, or None: a notebook of the user's own may hand on less."""
    try:
        return study.read(name)
    except InputError:
        return None
