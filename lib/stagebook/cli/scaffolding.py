"""Starts a user's own project, or adds to it the notebooks that it lacks."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stagebook.display.words import count
from stagebook.errors import InputError, suggest
from stagebook.files import write_text
from stagebook.language import ENGLISH, language, tr, use_language
from stagebook.project import BUNDLED, DEFAULT_PARAMS, Project
from stagebook.runner.outputs import stored_outputs
from stagebook.runner.refresh import is_example, loadable_jobs
from stagebook.task import learns, works_by_row
from stagebook.upgrade import scaffold, stamps
from stagebook.upgrade.readmes import first_study

NOTEBOOKS = BUNDLED / "notebooks"


class Started(NamedTuple):
    folder: Path
    written: list[str]
    kept: list[str]
    """The files that were there already, and are left alone."""
    studies: list[str]
    """The folder's own parameter files that the new notebooks name."""
    chosen: str
    """The language that was asked for, if any."""

    def lines(self) -> Iterator[str]:
        files, command = count(len(self.written), "file"), "refresh" if self.studies else "report"
        yield tr(
            "Wrote {files}. In {folder}, run: invoke {command}", files=files, folder=self.folder.name, command=command
        )
        if self.studies:
            yield tr("That stores the outputs for {studies} in the notebooks.", studies=", ".join(self.studies))
        elif language() != ENGLISH and any(name.endswith(".ipynb") for name in self.written):
            yield tr("The notebooks hold no outputs yet. Before `invoke test`, run `invoke refresh`.")
        if self.kept:
            yield tr("Left as they were: {files}.", files=", ".join(self.kept))
        if self.chosen and scaffold.PIN in self.kept:
            yield tr("To translate those too, run: stagebook upgrade --language {code}", code=self.chosen)


def start_project(folder: Path, add: Sequence[str] = (), chosen: str = "") -> Started:
    """`add` names folders of the package's notebooks to copy, beside those that the project's studies run.

    The `chosen` language, or else the project's, is that of the copies, and is spoken from here on.
    """
    project = Project(folder.resolve())
    use_language(chosen or scaffold.project_language(project))
    if folder.exists() and not folder.is_dir():
        raise InputError(tr('--dir is "{folder}", which is a file.', folder=folder))
    stamps.check_upgraded(project, project.stages("notebooks", None).values())
    texts = scaffold.scaffold_texts(language())
    texts[scaffold.PIN] = json.dumps(scaffold.pin_of(texts, chosen), indent=1) + "\n"
    if not project.params_files():
        texts[DEFAULT_PARAMS] = (
            (BUNDLED / DEFAULT_PARAMS).read_text(encoding="utf-8") if language() == ENGLISH else first_study()
        )
    studies = _wanted_notebooks(project, add)
    texts |= {name: _copy(BUNDLED / name, study) for name, study in studies.items()}
    kept = sorted(name for name in texts if (folder / name).exists() or (folder / name).is_symlink())
    written = sorted(texts.keys() - kept)
    for name in written:
        write_text(folder / name, texts[name])
    named = list(dict.fromkeys(studies[name] for name in written if studies.get(name)))
    return Started(project.root, written, kept, named, chosen)


def _wanted_notebooks(project: Project, add: Sequence[str]) -> dict[str, str]:
    """Each notebook with the first study of the project's own that runs it, or else with empty text."""
    folders = sorted(folder.name for folder in NOTEBOOKS.iterdir() if folder.is_dir() and folder.name[0] != ".")
    if unknown := [name for name in add if name not in folders]:
        raise InputError(
            tr(
                '--add is "{unknown}", but there are no such notebooks.{advice}',
                unknown=unknown[0],
                advice=suggest(unknown[0], folders),
            )
        )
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
    """Stamped, and without pictures. The example's outputs are of no use for another study, or in another language."""
    notebook = stamps.read_notebook(source)
    wording = stamps.wording_in(language(), stamps.cells_of(notebook))
    cells = [cell.worded(wording) for cell in stamps.cells_of(notebook)]
    stamps.stamp(notebook, source.relative_to(NOTEBOOKS).as_posix(), cells, wording)
    if study or language() != ENGLISH:
        notebook["cells"] = [cell.naming(study).to_json() for cell in cells]
    for cell in notebook["cells"]:
        if cell.get("outputs"):
            cell["outputs"] = stored_outputs(cell, cell["outputs"])
    return stamps.notebook_text(notebook)
