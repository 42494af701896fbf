"""Starts a user's own project, or adds to it the notebooks that it lacks."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stagebook.errors import InputError, suggest
from stagebook.files import write_text
from stagebook.project import BUNDLED, DEFAULT_PARAMS, Project
from stagebook.runner.outputs import stored_outputs
from stagebook.runner.refresh import is_example, loadable_jobs
from stagebook.task import learns, works_by_row
from stagebook.upgrade import scaffold, stamps

NOTEBOOKS = BUNDLED / "notebooks"


class Started(NamedTuple):
    written: list[str]
    kept: list[str]
    """The files that were there already, and are left alone."""
    studies: list[str]
    """The folder's own parameter files that the new notebooks name."""


def start_project(folder: Path, add: Sequence[str] = ()) -> Started:
    """`add` names folders of the package's notebooks to copy, beside those that the project's studies run."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f'--dir is "{folder}", which is a file.')
    project = Project(folder.resolve())
    stamps.check_upgraded(project, project.stages("notebooks", None).values())
    texts = {name: file.read_text(encoding="utf-8") for name, file in scaffold.scaffold_files().items()}
    texts[scaffold.PIN] = json.dumps(scaffold.current_pin(), indent=1) + "\n"
    if not project.params_files():
        texts[DEFAULT_PARAMS] = (BUNDLED / DEFAULT_PARAMS).read_text(encoding="utf-8")
    studies = _wanted_notebooks(project, add)
    texts |= {name: _copy(BUNDLED / name, study) for name, study in studies.items()}
    kept = sorted(name for name in texts if (folder / name).exists() or (folder / name).is_symlink())
    written = sorted(texts.keys() - kept)
    for name in written:
        write_text(folder / name, texts[name])
    return Started(written, kept, list(dict.fromkeys(studies[name] for name in written if studies.get(name))))


def _wanted_notebooks(project: Project, add: Sequence[str]) -> dict[str, str]:
    """Each notebook with the first study of the project's own that runs it, or else with empty text."""
    folders = sorted(folder.name for folder in NOTEBOOKS.iterdir() if folder.is_dir() and folder.name[0] != ".")
    if unknown := [name for name in add if name not in folders]:
        raise InputError(f'--add is "{unknown[0]}", but there are no such notebooks.{suggest(unknown[0], folders)}')
    jobs = sorted(loadable_jobs(project), key=is_example)
    uses = [(job.params.task, "" if is_example(job) else job.params_file) for job in jobs] or [(None, "")]
    following = {"monitor": next((study for task, study in uses if learns(task)), "")}
    following["synthetic"] = next((study for task, study in uses if works_by_row(task)), "")
    following["each"] = next((job.params_file for job in jobs if job.params.each and not is_example(job)), "")
    uses += [(name, following.get(name, "")) for name in (*add, *(["each"] if following["each"] else []))]
    wanted: dict[str, str] = {}
    for task, study in uses:
        for file in Project(BUNDLED).stages("notebooks", task).values():
            if task not in following or file.parent != NOTEBOOKS:
                wanted.setdefault(file.relative_to(BUNDLED).as_posix(), study)
    return wanted


def _copy(source: Path, study: str) -> str:
    """Stamped, and without pictures. A copy for a study of the user's has no use for the example's outputs."""
    notebook = stamps.read_notebook(source)
    cells = stamps.cells_of(notebook)
    stamps.stamp(notebook, source.relative_to(NOTEBOOKS).as_posix(), cells)
    if study:
        notebook["cells"] = [cell.naming(study).to_json() for cell in cells]
    for cell in notebook["cells"]:
        if cell.get("outputs"):
            cell["outputs"] = stored_outputs(cell, cell["outputs"])
    return stamps.notebook_text(notebook)
