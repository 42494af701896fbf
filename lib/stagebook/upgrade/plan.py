"""Works out all that an upgrade changes in a project, and only then backs up and writes."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from stagebook.errors import InputError
from stagebook.files import write_text
from stagebook.language import N_, tr
from stagebook.params.loading import load_params
from stagebook.project import BUNDLED, STAGE_NAME, Project
from stagebook.upgrade import code, scaffold, stamps
from stagebook.upgrade.notebook import REVIEW, Upgraded, upgrade_copy, upgrade_own_stage

BACKUPS = ".upgrade-backups"
NOTES = "REVIEW.txt"


@dataclass
class Plan:
    project: Project
    language: str
    """Of the package's text in the project's files."""
    texts: dict[str, str | None] = field(default_factory=dict)
    """The new text of each file that changes, or None if it goes."""
    notes: list[str] = field(default_factory=list)
    """What needs a person."""

    def note(self, where: str, text: str) -> None:
        self.notes.append(tr("{subject}: {said}", subject=where, said=text))

    def apply(self) -> Path:
        """Returns the new folder that holds the files as they were."""
        root = self.project.root
        backup = next(folder for number in count(1) if not (folder := root / BACKUPS / str(number)).exists())
        backup.mkdir(parents=True)
        for name in (name for name in self.texts if (root / name).exists()):
            (backup / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / name, backup / name)
        if self.notes:
            write_text(backup / NOTES, "\n".join(self.notes) + "\n")
        for name, text in self.texts.items():
            if text is None:
                (root / name).unlink()
            else:
                write_text((root / name).resolve(), text)
        return backup


def plan_upgrade(project: Project, language: str = "") -> Plan:
    """A `language` that is given becomes the project's."""
    if scaffold.is_pinned_later(project):
        raise InputError(scaffold.version_warning(project))
    plan = Plan(project, language or scaffold.project_language(project))
    notebooks = {file: stamps.read_notebook(file) for file in _stage_files(project)}
    origins = {file: stamps.origin_of(file, notebook) for file, notebook in notebooks.items()}
    unstamped = any(origin and not origin.stamped for origin in origins.values())
    # The stages of the user's own go first: were the upgrade cut short, the next would still know them for old.
    for file in sorted(notebooks, key=lambda file: origins[file] is not None):
        _plan_notebook(plan, file, notebooks[file], origins[file], unstamped)
    if unstamped:
        for module in sorted((project.root / "lib").rglob("*.py")):
            for name in code.gone(module.read_text(encoding="utf-8", errors="replace")):
                home = stamps.released()["names"].get(name)
                said = (
                    N_("It uses `{name}`, which is now `{home}`.")
                    if home
                    else N_("It uses `{name}`, which no longer exists.")
                )
                plan.note(project.relative(module), tr(said, name=name, home=home))
    pin = scaffold.read_pin(project)
    if pin or unstamped:
        _plan_scaffold(plan, pin, language or pin.get("language", ""))
    return plan


def _stage_files(project: Project) -> list[Path]:
    folders = {"notebooks"}
    for file in project.params_files():
        with suppress(InputError):
            folders.add(load_params(file).notebooks)
    homes = [project.root / folder for folder in folders]
    files = {file for home in homes for pattern in ("*.ipynb", "*/*.ipynb") for file in home.glob(pattern)}
    own = (file for file in files if not Path(project.relative(file)).is_absolute())
    return sorted(
        file for file in own if STAGE_NAME.fullmatch(file.stem) and not file.is_relative_to(BUNDLED / "notebooks")
    )


def _plan_notebook(plan: Plan, file: Path, notebook: dict[str, Any], origin: stamps.Origin | None, old: bool) -> None:
    name, mine = plan.project.relative(file), stamps.cells_of(notebook)
    source = BUNDLED / "notebooks" / origin.name if origin else None
    stock = stamps.cells_of(stamps.read_notebook(source)) if source and source.exists() else []
    wording = stamps.wording_in(plan.language, stock)
    stock = [cell.worded(wording) for cell in stock]
    if origin and stock and (stock != origin.cells or not origin.stamped):
        earlier = {text: wording[key] for text, key in stamps.english_of(file, notebook).items() if key in wording}
        upgraded = upgrade_copy(*_reworded(origin, mine, wording | earlier), stock)
        stamps.stamp(notebook, origin.name, stock, wording)
        changes = True
    else:
        mine = [replace(cell, id=cell.id or f"own-{at}") for at, cell in enumerate(mine)]
        upgraded = upgrade_own_stage(mine) if old and not origin else Upgraded(mine)
        changes = upgraded.cells != mine
    if changes:
        notebook |= {"cells": [cell.to_json() for cell in upgraded.cells], "nbformat_minor": 5}
        plan.texts[name] = stamps.notebook_text(notebook)
    for number, cell in enumerate(upgraded.cells, 1):
        notes = [text for id, text in upgraded.notes if id == cell.id]
        if REVIEW in cell.tags and not notes:
            notes = [tr("It still holds an edit that is not in effect.")]
        for text in notes:
            plan.note(tr("{file}, cell {number}", file=name, number=number), text)
    for text in (text for id, text in upgraded.notes if not id):
        plan.note(name, text)


def _reworded(
    origin: stamps.Origin, mine: list[stamps.Cell], wording: dict[str, str]
) -> tuple[stamps.Origin, list[stamps.Cell]]:
    """Both sides as if they had been copied in these words, so that a translation is no edit. The user's cells stay."""
    copied = stamps.match_cells(mine, origin.cells)
    cells = [cell.worded(wording) if at in copied else cell for at, cell in enumerate(mine)]
    return replace(origin, cells=[cell.worded(wording) for cell in origin.cells]), cells


def _plan_scaffold(plan: Plan, pin: dict[str, Any], chosen: str) -> None:
    """Replace the files that the user has not touched. One that the user deleted stays deleted."""
    texts, sources = scaffold.scaffold_texts(plan.language), scaffold.scaffold_files()
    current = scaffold.pin_of(texts, chosen)
    then, now = pin.get("files", {}) if pin else stamps.released()["files"], current["files"]
    for name in sorted(name for name in then | now if then.get(name) != now.get(name)):
        file = plan.project.root / name
        if Path(plan.project.relative(file)).is_absolute():
            continue
        found = scaffold.text_digest(file) if file.is_file() else None
        if found == then.get(name):
            plan.texts[name] = texts.get(name)
        elif found and name not in now:
            plan.note(name, tr("You have edited it, so it stays, but new projects no longer have it."))
        elif found and found != now[name] and name in sources:
            plan.note(name, tr("You have edited it, so it stays. The package's is now {file}.", file=sources[name]))
        elif found and found != now[name]:
            plan.note(
                name, tr("You have edited it, so it stays. `stagebook new` in an empty folder gives the package's.")
            )
    if pin != current:
        plan.texts[scaffold.PIN] = json.dumps(current, indent=1) + "\n"
