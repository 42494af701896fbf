"""A study's delivered runs, by their numbers: the present one in `runs/NAME/`, the others in `runs/NAME.history/`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stagebook.display.words import listing
from stagebook.errors import InputError
from stagebook.files import file_digest, read_json
from stagebook.language import sentences, tr
from stagebook.project import Project, stage_folders
from stagebook.storage.objects import needing_trust
from stagebook.study.drafts import RECORD, Draft

MANIFEST = "manifest.json"
FILE_LIST = ".written.json"
"""In a run or a site: the files that the runner put there, with their digests, and the run's number."""
NUMBER = r"[1-9][0-9]{0,8}"
NUMBERED = re.compile(rf"([^@]+)@({NUMBER})")


def split_number(name: str) -> tuple[str, int | None]:
    """The study and the number in `NAME@2`. Any other name has no number."""
    found = NUMBERED.fullmatch(name)
    return (found[1], int(found[2])) if found else (name, None)


@dataclass(frozen=True)
class Runs:
    project: Project
    study: str

    @property
    def present(self) -> Path:
        return self.project.runs / self.study

    @property
    def home(self) -> Path:
        return self.project.runs / f"{self.study}.history"

    @property
    def counter(self) -> Path:
        """Holds the last number given. It lies apart, so that it outlives the study's folders."""
        return self.project.runs / ".numbers" / f"{self.study}.json"

    def kept(self) -> list[int]:
        """The earlier runs, the oldest first."""
        names = (folder.name for folder in self.home.glob("*") if _is_run(folder))
        return sorted(int(name) for name in names if re.fullmatch(NUMBER, name))

    def numbers(self) -> list[int]:
        return sorted({*self.kept(), *filter(None, [self.present_number()])})

    def present_number(self) -> int | None:
        """A run that was made without a number has the first that is free."""
        if not _is_run(self.present):
            return None
        if number := noted(self.present, "number"):
            return number
        token = noted(self.present, "run")  # during its hand-over it is in both places
        same = (one for one in self.kept() if token and noted(self.home / str(one), "run") == token)
        return next(same, self.last_given() + 1)

    def last_given(self) -> int:
        notes = (noted(folder, "number") for folder in (self.present, self.project.reports / self.study))
        return max(filter(None, [read_json(self.counter), *notes, *self.kept()]), default=0)

    def folder(self, number: int) -> Path:
        return self.present if number == self.present_number() else self.home / str(number)

    def find(self, typed: str) -> Path:
        """The folder of the run that the user names as `NAME@2`."""
        number, numbers = split_number(typed)[1], self.numbers()
        if number in numbers:
            return self.folder(number)
        if not numbers:
            raise InputError(tr('No study named "{study}" has been run here. Run `report` first.', study=self.study))
        if number is None:
            problem = tr('"{typed}" names no run: after the @ comes a number, counted from 1.', typed=typed)
        elif number <= self.last_given():
            problem = tr('"{typed}" is no longer kept. history.keep sets how many earlier runs are.', typed=typed)
        else:
            problem = tr('There is no run "{typed}" yet.', typed=typed)
        there = ", ".join(f"{self.study}@{one}" for one in numbers)
        raise InputError(sentences(problem, tr("The study has {runs}. `history` describes them.", runs=there)))


class NumberedRun(Draft):
    """Reads the run that `typed` names, also once a rerun has moved it. What is written goes to `folder`."""

    def __init__(self, project: Project, typed: str, folder: Path) -> None:
        self._runs, self.typed, self.folder = Runs(project, typed.partition("@")[0]), typed, folder

    @property
    def run(self) -> Path:  # type: ignore[override]
        return self._runs.find(self.typed)


def noted(folder: Path, key: str) -> Any:
    """What a run's manifest says. Its list of files repeats that, in case the manifest is damaged."""
    notes = (read_json(folder / name) for name in (MANIFEST, FILE_LIST))
    return next((note[key] for note in notes if isinstance(note, dict) and key in note), None)


def delivered_at(manifest: dict[str, Any]) -> str:
    """To the minute, in UTC."""
    return manifest.get("delivered", manifest["finished"])[:16].replace("T", " ")


def own_modules(run: Path) -> dict[str, str | None]:
    """The modules under `lib/` that a run's stages imported, with their digests then."""
    records = (read_json(folder / RECORD) or {} for folder in stage_folders(run))
    files = {name: digest for record in records for name, digest in record.get("files", {}).items()}
    return {name: files[name] for name in sorted(files) if name.startswith("lib/") and name.endswith(".py")}


def code_warning(project: Project, run: Path) -> str:
    """What to say of a run's model if the code under `lib/` that it may call has changed since. Else empty text.

    Loading repeats the answers that a model has stored, which finds most changes but not all.
    """
    changed = [name for name, digest in own_modules(run).items() if file_digest(project.root / name) != digest]
    model = run / "model.skops"
    if not (changed and model.exists() and needing_trust(model)):
        return ""
    return tr(
        "{changed} changed since this model was made, and the model runs code of your own, so it may not "
        "answer as it did. To be sure, restore that code, and give the new version another name.",
        changed=listing(changed, 3),
    )


def _is_run(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / FILE_LIST).exists()
