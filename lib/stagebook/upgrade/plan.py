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
from stagebook.params.loading import load_params
from stagebook.project import BUNDLED, STAGE_NAME, Project
from stagebook.upgrade import code, scaffold, stamps
from stagebook.upgrade.notebook import REVIEW, Upgraded, upgrade_copy, upgrade_own_stage

BACKUPS = ".upgrade-backups"
NOTES = "REVIEW.txt"


@dataclass
class Plan:
    project: Project
    texts: dict[str, str | None] = field(default_factory=dict)
    """The new text of each file that changes, or None if it goes."""
    notes: list[str] = field(default_factory=list)
    """What needs a person."""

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


def plan_upgrade(project: Project) -> Plan:
    if scaffold.is_pinned_later(project):
        raise InputError(scaffold.version_warning(project))
    plan = Plan(project)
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
                advice = f"which is now `{home}`" if home else "which no longer exists"
                plan.notes.append(f"{project.relative(module)}: It uses `{name}`, {advice}.")
    pin = scaffold.read_pin(project)
    if pin or unstamped:
        _plan_scaffold(plan, pin)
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
    stock = stamps.cells_of(stamps.read_notebook(source)) if source and source.exists() else None
    if origin and stock and (stock != origin.cells or not origin.stamped):
        upgraded = upgrade_copy(origin, mine, stock)
        stamps.stamp(notebook, origin.name, stock)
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
            notes = ["It still holds an edit that is not in effect."]
        plan.notes += [f"{name}, cell {number}: {text}" for text in notes]
    plan.notes += [f"{name}: {text}" for id, text in upgraded.notes if not id]


def _plan_scaffold(plan: Plan, pin: dict[str, Any]) -> None:
    """Replace the files that the user has not touched. One that the user deleted stays deleted."""
    current, sources = scaffold.current_pin(), scaffold.scaffold_files()
    then, now = pin.get("files", {}) if pin else stamps.released()["files"], current["files"]
    for name in sorted(name for name in then | now if then.get(name) != now.get(name)):
        file = plan.project.root / name
        if Path(plan.project.relative(file)).is_absolute():
            continue
        found = scaffold.text_digest(file) if file.is_file() else None
        if found == then.get(name):
            plan.texts[name] = sources[name].read_text(encoding="utf-8") if name in sources else None
        elif found and name not in now:
            plan.notes.append(f"{name}: You have edited it, so it stays, but new projects no longer have it.")
        elif found and found != now[name]:
            plan.notes.append(f"{name}: You have edited it, so it stays. The package's is now {sources[name]}.")
    if pin != current:
        plan.texts[scaffold.PIN] = json.dumps(current, indent=1) + "\n"
