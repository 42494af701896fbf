"""Starts a user's own project."""

import shutil
from pathlib import Path

from stagebook.errors import InputError
from stagebook.project import BUNDLED, PACKAGE, STAGE_NAME, Project

SCAFFOLD = PACKAGE / "scaffold"


def start_project(folder: Path) -> tuple[list[str], list[str]]:
    """The files that were written, and those that were there already and are left alone."""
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
    return written, kept


def _files() -> dict[str, Path]:
    """In the scaffold, `dot-` stands for a leading dot and `.txt` is dropped, so that no tool takes them as ours."""
    own = (file for file in SCAFFOLD.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    files = {file.relative_to(SCAFFOLD).as_posix().replace("dot-", ".").removesuffix(".txt"): file for file in own}
    notebooks = (file for file in (BUNDLED / "notebooks").rglob("*.ipynb") if STAGE_NAME.fullmatch(file.stem))
    params = (file for file in (BUNDLED / "params").iterdir() if file.is_file())
    return files | {file.relative_to(BUNDLED).as_posix(): file for file in (*notebooks, *params)}
