"""Stores fresh outputs in a project's notebooks, for nbval to compare with."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stagebook.errors import InputError, StageError
from stagebook.files import write_text
from stagebook.project import BUNDLED, DEFAULT_PARAMS, STAGE_NAME, Project
from stagebook.runner.job import Job
from stagebook.runner.monitor import MonitorJob
from stagebook.runner.progress import Progress
from stagebook.runner.records import NAMED_STUDY
from stagebook.runner.stage import StageRunner


def example_of(notebook: Path) -> str:
    """The parameter file that a notebook's `parameters` cell names: its stored outputs are that study's."""
    for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"]:
        named = NAMED_STUDY.search("".join(cell["source"]))
        if named and "parameters" in cell["metadata"].get("tags", []):
            return named[1]
    return DEFAULT_PARAMS


def refresh(project: Project, progress: Progress) -> Iterator[Path]:
    """Run each example study in a scratch folder, and yield each notebook that was updated from it."""
    from stagebook.runner.kernels import open_kernels

    notebooks = sorted((project.root / "notebooks").rglob("*.ipynb"))
    examples = {file: example_of(file) for file in notebooks if STAGE_NAME.fullmatch(file.stem)}
    for notebook, example in examples.items():
        _check_study_is_own(project, project.relative(notebook), example)
    with open_kernels() as kernels:
        for number, example in enumerate(dict.fromkeys(examples.values())):
            job = MonitorJob.load(project, project.params_file(example))
            runner = StageRunner(job, kernels.scratch / str(number), kernels, counted=False)
            own = [stage for stage, source in job.stages.items() if examples.get(source) == example]
            for stage in (stage for stage in job.stages if stage <= max(own, default="")):
                with progress.running(stage):
                    _execute(runner, stage)
                if stage in own:
                    _store_outputs(job.stages[stage], runner.run / f"{stage}.ipynb")
                    yield job.stages[stage]


def _check_study_is_own(project: Project, notebook: str, example: str) -> None:
    """A stage that the user added is not meant for the package's example, which would stand in for a missing file."""
    own = project.params_files()
    if own and not (project.root / example).exists() and not (BUNDLED / notebook).exists():
        raise InputError(
            f"{notebook} is for {example}, which this project lacks. "
            f'In its cell tagged parameters, name one of its studies: params = "{project.relative(own[0])}"'
        )


def _execute(runner: StageRunner, stage: str) -> None:
    """The scratch folder goes with the failed notebook in it, so the error names the study instead."""
    try:
        runner.execute(stage)
    except StageError as error:
        cause = str(error).rpartition("\n")[0] or error
        raise StageError(f"{cause}\nIt ran for {runner.job.params_file}, which a parameters cell names.") from None


def run_shared_stages(notebook: Path, runs: Path) -> None:
    """A notebook may follow some whose stored outputs are another study's. Run those, and all before them, for it."""
    from stagebook.runner.kernels import open_kernels

    project = Project.around(notebook.parent, "params")
    example = example_of(notebook)
    job = Job.load(project, project.params_file(example))
    run = runs / job.params.name
    earlier = {
        stage: file for stage, file in job.stages.items() if stage < notebook.stem and not (run / stage).exists()
    }
    shared = [
        stage for stage, file in earlier.items() if example_of(file) != example or not file.is_relative_to(project.root)
    ]
    if shared:
        with open_kernels() as kernels:
            for stage in (stage for stage in earlier if stage <= shared[-1]):
                StageRunner(job, run, kernels, counted=False).execute(stage)


def _store_outputs(source: Path, executed: Path) -> None:
    import nbformat

    def code_cells(notebook: Any) -> list[Any]:
        cells = (cell for cell in notebook.cells if cell.cell_type == "code")
        return [cell for cell in cells if "injected-parameters" not in cell.metadata.get("tags", [])]

    notebook = nbformat.read(source, 4)
    pairs = zip(code_cells(notebook), code_cells(nbformat.read(executed, 4)), strict=True)
    for number, (cell, executed_cell) in enumerate(pairs, 1):
        cell.execution_count = number
        cell.outputs = executed_cell.outputs
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = number
    write_text(source, nbformat.writes(notebook) + "\n")
