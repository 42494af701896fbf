"""Stores fresh outputs in a project's notebooks, for nbval to compare with."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from stagebook.errors import InputError, StageError
from stagebook.files import write_text
from stagebook.language import N_, language, speaking, tr, use_language
from stagebook.params.layers import study_files
from stagebook.project import BUNDLED, DEFAULT_PARAMS, Project, stage_folders
from stagebook.runner.derived import MONITOR, SYNTHETIC
from stagebook.runner.job import Job
from stagebook.runner.manifest import summarise
from stagebook.runner.outputs import in_lines, stored_outputs
from stagebook.runner.parts import run_parts_before
from stagebook.runner.progress import Progress
from stagebook.runner.records import StageRecord
from stagebook.runner.stage import StageRunner
from stagebook.runner.updating import Updater
from stagebook.site.gate import Gate
from stagebook.site.notebook_page import whole_outputs
from stagebook.site.passages import passages
from stagebook.site.privacy import PrivacyFilter
from stagebook.task import learns, works_by_row
from stagebook.upgrade import stamps

NAMES_KNOWN = "03_features"
"""A misspelt name under `columns.private` is refused only here, so nothing is stored before this stage has run."""
FAILED = N_("It ran for {study}. The cell tagged parameters can name another study.")
FAILED_SHARED = N_(
    "It ran for {study}, which shares this notebook and runs it to refresh {own}. Put a cell that suits one study "
    'under `if study.params.name == "NAME":`, or give that study a copy of the folder with `notebooks: FOLDER`.'
)


class WholeJob(Job):
    """A study's stages, and after them the project's own notebooks of those side pages that suit its task."""

    @cached_property
    def stages(self) -> dict[str, Path]:
        task, home = self.params.task, self.project.root / self.params.notebooks
        found = self.project.stages(self.params.notebooks, task) | self.each_stages
        for kind, suits in {MONITOR: learns(task), SYNTHETIC: works_by_row(task)}.items():
            found |= {stage: file for stage, file in self.stages_under(kind).items() if suits and home in file.parents}
        return dict(sorted(found.items()))


def example_of(notebook: Path) -> str:
    """The parameter file that a notebook's `parameters` cell names."""
    return stamps.named_study(stamps.cells_of(stamps.read_notebook(notebook))) or DEFAULT_PARAMS


def loadable_jobs(project: Project) -> list[WholeJob]:
    """The project's studies: the default one first, and those that run the general notebooks before the rest."""
    jobs = []
    for file in study_files(project):
        with suppress(InputError), speaking(language()):  # loading a job changes it
            jobs.append(WholeJob.load(project, file))

    def rank(job: Job) -> tuple[bool, bool]:
        has_own_notebooks = bool(job.params.task) and (BUNDLED / "notebooks" / str(job.params.task)).is_dir()
        return has_own_notebooks, job.params_file != DEFAULT_PARAMS

    return sorted(jobs, key=rank)


def is_example(job: Job) -> bool:
    """Whether it is a project's copy of one of the package's studies, still on the package's table."""
    return bool(job.params.data.example) and job.project.root != BUNDLED and (BUNDLED / job.params_file).is_file()


def studies_by_notebook(project: Project) -> dict[Path, WholeJob]:
    """The study whose outputs each notebook stores: the one that it names, or else the first that runs it.

    Examples count only while the project has no study of its own, since a cell may name that study's columns.
    A notebook that no study runs is left out.
    """
    loaded = loadable_jobs(project)
    jobs = [job for job in loaded if not is_example(job)] or loaded
    if not jobs:
        jobs = [WholeJob.load(project, next(iter(study_files(project)), project.params_file(DEFAULT_PARAMS)))]
    found: dict[Path, WholeJob] = {}
    for job in jobs:
        for file in job.stages.values():
            if file.is_relative_to(project.root / job.params.notebooks):
                named = example_of(file)
                if (project.root / named).is_file() and all(named != other.params_file for other in loaded):
                    found[file] = WholeJob.load(project, project.root / named)  # says what is wrong with it
                elif not project.params_file(named).is_file():
                    raise InputError(
                        tr(
                            "{file} is for {named}, which this project lacks. In its cell tagged parameters, name "
                            'one of its studies: params = "{own}"',
                            file=project.relative(file),
                            named=named,
                            own=job.params_file,
                        )
                    )
                elif file not in found or named == job.params_file:
                    found[file] = job
    return dict(sorted(found.items()))


def refresh(project: Project, progress: Progress) -> Iterator[Path]:
    """Run each study in a scratch folder, and yield each notebook that was updated from it."""
    from stagebook.runner.kernels import open_kernels

    studies = studies_by_notebook(project)
    stamps.check_upgraded(project, studies)
    with open_kernels() as kernels:
        for number, job in enumerate({job.params_file: job for job in studies.values()}.values()):
            use_language(job.params.language)
            job.check_data_exists()
            runner = StageRunner(job, kernels.scratch / str(number), kernels, counted=False)
            own = [stage for stage, source in job.stages.items() if studies.get(source) == job]
            last = max([*own, NAMES_KNOWN if job.params.columns.private else ""])
            facts, screens = [], {}
            for stage in (stage for stage in job.stages if stage <= last):
                run_parts_before(stage, Updater.afresh(runner), progress)
                with progress.running(stage):
                    facts.append(_execute(runner, stage, own).facts)
                if stage in own:
                    gate = Gate.of(stage_folders(runner.run)[::-1], job.params.stored(), job.params.data)
                    summary, show_rows = summarise("", facts), job.params.report.show_rows
                    screens[stage] = PrivacyFilter.of_run(runner.run, summary, gate, show_rows=show_rows)
            for stage, privacy in screens.items():
                _store_outputs(job, job.stages[stage], runner.run / f"{stage}.ipynb", privacy)
                yield job.stages[stage]


def _execute(runner: StageRunner, stage: str, own: list[str]) -> StageRecord:
    """The scratch folder goes with the failed notebook in it, so the error names the study instead.

    The `own` stages store this study's outputs. Any other runs only for their sake.
    """
    try:
        return runner.execute(stage)
    except StageError as error:
        cause = str(error).rpartition("\n")[0] or error
        advice = tr(FAILED if stage in own else FAILED_SHARED, study=runner.job.params_file, own=", ".join(own))
        raise StageError(f"{cause}\n{advice}") from None


def run_shared_stages(notebook: Path, studies: dict[Path, WholeJob], runs: Path) -> None:
    """A notebook may follow some whose stored outputs are another study's. Run those, and all before them, for it."""
    from stagebook.runner.kernels import open_kernels

    job = studies[notebook]
    run = runs / job.params.name
    earlier = {
        stage: file for stage, file in job.stages.items() if stage < notebook.stem and not (run / stage).exists()
    }
    needs_parts = notebook.stem in job.each_stages  # their studies start from a run, and not from a draft
    if shared := [stage for stage, file in earlier.items() if needs_parts or studies.get(file) != job]:
        with open_kernels() as kernels:
            runner = StageRunner(job, run, kernels, counted=False)
            for stage in (stage for stage in earlier if stage <= shared[-1]):
                runner.execute(stage)
            run_parts_before(notebook.stem, Updater.afresh(runner), Progress(job.params.name))
        if needs_parts:
            shutil.rmtree(runs / f"{job.params.name}.draft", ignore_errors=True)


def _store_outputs(job: Job, source: Path, executed: Path, privacy: PrivacyFilter) -> None:
    """The package's own notebooks keep their pictures, since they are read where nothing runs."""

    def code_cells(notebook: dict[str, Any]) -> list[Any]:
        cells = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
        return [cell for cell in cells if "injected-parameters" not in cell["metadata"].get("tags", [])]

    notebook, gate = stamps.read_notebook(source), privacy.gate
    pairs = zip(code_cells(notebook), code_cells(stamps.read_notebook(executed)), strict=True)
    for number, (cell, executed_cell) in enumerate(pairs, 1):
        outputs = whole_outputs(output for output in executed_cell["outputs"] if output.get("name") != "stderr")
        outputs = privacy.screened(outputs, "".join(cell["source"]))
        if job.project.root == BUNDLED:
            outputs = in_lines(list(map(gate.output, outputs)))
        else:
            outputs = stored_outputs(cell, outputs, gate)
        for output in outputs:
            gate.check(job.project.relative(source), passages("".join(output.get("data", {}).get("text/html", ""))))
        cell["source"] = stamps.Cell.from_json(cell).naming(job.params_file).source.splitlines(keepends=True)
        cell["execution_count"] = number if cell["source"] else None
        cell["outputs"] = outputs
        for output in cell["outputs"]:
            if "execution_count" in output:
                output["execution_count"] = number
    write_text(source, stamps.notebook_text(notebook))
