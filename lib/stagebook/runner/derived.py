"""The pages under `reports/` that were made from a study's runs: exports, comparisons and side pages.

They are known by their content, so that one is found under any name, and no file of the user's is taken for one.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from stagebook.files import file_digest, read_json
from stagebook.language import N_
from stagebook.runner.job import Folders
from stagebook.site import export
from stagebook.study.earlier import split_number

MONITOR, SYNTHETIC = "monitor", "synthetic"
"""The kinds of side page. Each names its folder under `notebooks/`, and ends the name of one under `reports/`."""
REMOVED = {
    MONITOR: N_("Removed the page in {place}, on an earlier model. `monitor` makes it again."),
    SYNTHETIC: N_("Removed the page in {place}, on an earlier run. `synthesize` makes it again, with a new table."),
}


def single_pages(study: Folders) -> dict[Path, str]:
    """Each export of the study and each comparison with it, with which of the two it is."""
    return {
        file: kind
        for file, kind, names in export.single_pages(study.project.reports)
        if not file.is_relative_to(study.next_site) and any(split_number(name)[0] == study.name for name in names)
    }


def side_pages(study: Folders, kind: str) -> Iterator[Folders]:
    """Those of any of the study's runs, whether `--study` named it, or `--model` its model."""
    project = study.project
    names = {folder.name for home in (project.reports, project.runs) for folder in home.glob(f"[!.]*.{kind}")}
    for name in sorted(names | {f"{study.name}.{kind}"}):
        folders = Folders(project, name)
        notebooks = (read_json(file) or {} for file in folders.run.glob("*.ipynb"))
        given = (notebook.get("metadata", {}).get("papermill", {}).get("parameters", {}) for notebook in notebooks)
        files = ((project.root / one.get("model_file", "")).resolve() for one in given)
        by_file = any(file.is_relative_to(home.resolve()) for file in files for home in (study.run, study.runs.home))
        if by_file or split_number(name.removesuffix(f".{kind}"))[0] == study.name:
            yield folders


def retire(study: Folders, file: Path) -> Path | None:
    """Take a page away. One that the user may have edited or copied is moved under `runs/`, and its place returned."""
    if file.is_relative_to(study.site):
        (study.next_site / file.relative_to(study.site)).unlink(missing_ok=True)
    if export.is_as_written(file):
        file.unlink()
        return None
    kept = study.project.runs / f"{study.name}.earlier" / f"{file.stem}-{str(file_digest(file))[:8]}{file.suffix}"
    kept.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(file, kept))
