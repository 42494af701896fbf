"""Starts a user's own project."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stagebook.errors import InputError
from stagebook.files import write_text
from stagebook.params.loading import load_params
from stagebook.project import BUNDLED, PACKAGE, STAGE_NAME, Project
from stagebook.runner.refresh import example_of

SCAFFOLD = PACKAGE / "scaffold"


class Started(NamedTuple):
    written: list[str]
    kept: list[str]
    """The files that were there already, and are left alone."""
    studies: list[str]
    """The folder's own parameter files that the new notebooks name."""


def start_project(folder: Path) -> Started:
    if folder.exists() and not folder.is_dir():
        raise InputError(f'--dir is "{folder}", which is a file.')
    written, kept = list[str](), list[str]()
    has_studies = bool(Project(folder).params_files())
    for name, source in sorted(_files().items()):
        target = folder / name
        if has_studies and name.endswith(".yaml") and not target.exists():
            continue  # `report --all` would publish the examples beside them
        if target.exists() or target.is_symlink():
            kept.append(name)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        written.append(name)
    return Started(written, kept, _point_at_own_studies(Project(folder.resolve()), written) if has_studies else [])


def _point_at_own_studies(project: Project, written: list[str]) -> list[str]:
    """Each new notebook names the first study of its task in place of the example, so that tests guard that study."""
    studies: dict[str, str] = {}
    for file in sorted(project.params_files(), key=lambda file: file.stem != "default"):
        with suppress(InputError):
            task = load_params(file).task
            studies.setdefault(
                task if task and (BUNDLED / "notebooks" / task).is_dir() else "notebooks", project.relative(file)
            )
    named = []
    for notebook in (project.root / name for name in written if name.endswith(".ipynb")):
        if study := studies.get("notebooks" if notebook.parent.name == "monitor" else notebook.parent.name):
            old, new = (
                json.dumps(f"params = {json.dumps(name, ensure_ascii=False)}", ensure_ascii=False)[:-1]
                for name in (example_of(notebook), study)
            )
            write_text(notebook, notebook.read_text(encoding="utf-8").replace(old, new))
            named.append(study)
    return list(dict.fromkeys(named))


def _files() -> dict[str, Path]:
    """In the scaffold, `dot-` stands for a leading dot and `.txt` is dropped, so that no tool takes them as ours."""
    own = (file for file in SCAFFOLD.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    files = {file.relative_to(SCAFFOLD).as_posix().replace("dot-", ".").removesuffix(".txt"): file for file in own}
    notebooks = (file for file in (BUNDLED / "notebooks").rglob("*.ipynb") if STAGE_NAME.fullmatch(file.stem))
    params = (file for file in (BUNDLED / "params").iterdir() if file.is_file())
    return files | {file.relative_to(BUNDLED).as_posix(): file for file in (*notebooks, *params)}
