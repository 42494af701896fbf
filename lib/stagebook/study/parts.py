"""The studies of the values of `each`: where they lie in a run, and what the last stage can read of them.

The pooled study's first stage divides its rows under `EACH` in its own folder. The runner links each value's share into
`runs/NAME/each/SLUG/GIVEN`, where that study's stages find it as they would an earlier stage's results.
"""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

from stagebook.display.stand_ins import worded
from stagebook.display.words import quoted
from stagebook.errors import InputError, suggest
from stagebook.files import file_digest, read_json, value_digest
from stagebook.language import N_, sentences, tr
from stagebook.params.schema import RESERVED_NAMES
from stagebook.project import stage_folders
from stagebook.study import artifacts

EACH = "each"
GIVEN = "00_pooled"
VALUES = "each_values"
"""The pooled study's result that lists the values, before their studies run."""
SETTLED = "each_settings"
"""The pooled study's result, if it has one, with the `Part.settings` that all the values share."""
INDEX = "each_studies"
"""Under `EACH` in a run: the same list, with how each study ended. It is written once all have."""
ODD_LABELS = "each_odd_labels"
"""The pooled study's result, if it has one, that says which known labels mark an anomaly."""
PLAIN_REASONS = {
    "pooled_rows": N_("its rows changed"),
    "pooled_": N_("what it takes from the pooled study changed"),
    "each_": N_("the values' studies changed"),
}
"""Why a stage is stale, by how the name of a changed input begins. Users never meet these names."""
MISSING = "(missing)"
LONGEST_SLUG = 32
"""In characters, of up to four bytes. Windows allows a whole path 260."""


@dataclass(frozen=True)
class Part:
    """One value of the column, and its study."""

    column: str
    value: str | None = field(repr=False)
    """As `as_text` spells it, and None for the rows that have none. It may be private."""
    label: str
    """What pages show: the value, or its alias."""
    slug: str
    rows: int
    train: int
    test: int
    state: Literal["done", "too_small", "failed", "no_value"] = "done"
    reason: str = ""
    settings: dict[str, Any] = field(default_factory=dict, repr=False)
    """By dotted key, what the pooled study has settled. They fill what is unset, and None unsets."""
    digest: str = field(default="", repr=False)
    """Of its rows, and once it has run, of its results."""
    run: Path = field(default=Path(), repr=False)
    """The pooled study's."""

    @property
    def folder(self) -> Path:
        return self.run / EACH / self.slug

    @property
    def has_study(self) -> bool:
        """Whether its stages are run, to whatever end."""
        return self.state in ("done", "failed")

    @property
    def link(self) -> str | None:
        """The address of its front page, from the pooled study's."""
        return f"{EACH}/{quote(self.slug)}/index.html" if self.state == "done" else None

    @property
    def name(self) -> str:
        """Its label as a sentence has it."""
        return quoted(worded(self.label))

    @property
    def scope(self) -> str:
        """Its rows, in words."""
        return tr("the rows whose {column} is {label}", column=quoted(self.column), label=self.name)

    @property
    def summary(self) -> dict[str, Any]:
        return read_json(self.folder / "summary.json") if self.state == "done" else {}

    def read(self, name: str) -> Any:
        """As `Study.read` does."""
        file = artifacts.find(name, stage_folders(self.folder)) if self.state == "done" else None
        if file is None:
            raise InputError(
                sentences(tr('The study of {label} has no result "{name}".', label=self.name, name=name), self.reason)
            )
        return artifacts.load(file)

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "run"}


@dataclass(frozen=True)
class Parts:
    """The values' studies, in the order in which pages list them, and the summary of the `pooled` one."""

    all: list[Part]
    pooled: dict[str, Any] = field(repr=False)
    stages: list[str]
    """Those that each of them runs, as the pooled study does."""
    divided: str = field(default="", repr=False)
    """The digest of the `VALUES` that they were made from."""

    @classmethod
    def of_run(cls, run: Path) -> Self:
        """None at all, for a run without `each`."""
        index = read_json(run / EACH / f"{INDEX}.json") or {"all": [], "pooled": {}, "stages": []}
        return cls(**index | {"all": [Part(**part, run=run) for part in index["all"]]})

    @property
    def column(self) -> str:
        return self.all[0].column

    @property
    def done(self) -> list[Part]:
        return [part for part in self.all if part.state == "done"]

    def find(self, typed: str) -> Part:
        """The study that a value, an alias or a folder's name means. One that failed has its stages so far."""
        by_name = {name: part for key in ("slug", "label", "value") for part in self.all if (name := vars(part)[key])}
        if typed not in by_name:
            value, _, number = typed.rpartition("@")
            if value in by_name:
                raise InputError(
                    tr(
                        'A run\'s number follows the name of the study, as in "NAME@{number}/{value}".',
                        number=number,
                        value=value,
                    )
                )
            labels = [part.label for part in self.all]
            advice = suggest(typed, labels) or " " + tr("Set `each`.")
            raise InputError(tr('There is no study of the value "{typed}".{advice}', typed=typed, advice=advice))
        if not (part := by_name[typed]).has_study:
            raise InputError(tr("{label} has no study of its own. {reason}", label=part.name, reason=part.reason))
        return part


def read_parts(study: Any) -> Parts:
    """For a stage under `notebooks/each`. By hand, they are those of the last good run."""
    if not study.params.each:
        raise InputError(
            tr("This notebook compares the studies of each value of a column. Name the column under `each`.")
        )
    run = study._draft.run if study._draft else study._folder.parent
    divided, parts = value_digest(study.read(VALUES)), Parts.of_run(run)
    if parts.divided != divided:
        raise InputError(tr("The study of each value has not been run on these rows. Run `invoke report` first."))
    study._trace.inputs[INDEX] = file_digest(run / EACH / f"{INDEX}.json")
    return parts


def slug_of(label: str) -> str:
    """A folder's name that depends on the label alone, and is its own on systems that ignore case or accents too."""
    slug = re.sub(r"[\W_]+", "-", unicodedata.normalize("NFKC", label).casefold())[:LONGEST_SLUG].strip("-")
    if slug and slug == label and unicodedata.is_normalized("NFD", slug) and not RESERVED_NAMES.fullmatch(slug):
        return slug
    return f"{slug or 'value'}_{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}"
