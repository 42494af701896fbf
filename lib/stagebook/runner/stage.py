"""Executes one stage's notebook with papermill, and records what it used."""

import json
import logging
import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from stagebook.display.labels import shorten
from stagebook.errors import OUT_OF_MEMORY, InputError, StageError
from stagebook.files import read_json, write_json, write_text
from stagebook.language import ENGLISH, N_, sentences, tr
from stagebook.runner.environment import versions_behind
from stagebook.runner.job import Job
from stagebook.runner.kernels import Kernels
from stagebook.runner.records import StageRecord, discard_stage, notebook_digest, output_digests
from stagebook.secrecy import mask
from stagebook.study.assignment import ASSIGNMENT, Assignment, Trace
from stagebook.study.changes import value_at
from stagebook.study.parts import EACH, GIVEN
from stagebook.upgrade import stamps

LAST_CELL = "__import__('stagebook.study.watching', fromlist=['finish_stage']).finish_stage(get_ipython())"
ANSI = re.compile(r"\x1b\[[0-9;]*m")
LONGEST_CAUSE = 2000
"""In characters: about a screen. The saved notebook has the whole error."""
FULL_DISK_BYTES = 1_000_000
"""With less left, a stage's notebook and results are unlikely to fit."""
FAILURE = ".failure.json"
"""In the folder of a value of `each` whose study failed: where, why, and which files it had read."""
WROTE = ".wrote.json"
"""In a stage's folder: the files that it wrote outside the run, if any."""
FAILED = N_("{stage} failed in code cell {cell}: {cause}")
FAILED_AT_START = N_("{stage} failed at its start: {cause}")
NOTEBOOK = N_("The notebook, as far as it ran: {file}")
STOPPED = N_("{stage}.ipynb stopped in code cell {cell} (`{code}`):")
STOPPED_RUNNING = N_("{stage}.ipynb stopped in code cell {cell} (`{code}`), running {file}:")


@dataclass(frozen=True)
class StageRunner:
    """Runs a job's stages into the folder `run`. `counted` says whether a look at the test rows counts."""

    job: Job
    run: Path
    kernels: Kernels
    counted: bool = True
    parameters: dict[str, Any] = field(default_factory=dict)
    """For the notebooks' `parameters` cells, beside `params`."""
    given: Sequence[Path] = ()
    """The folders of another run, the latest first, whose results its stages can read too."""

    def execute(self, stage: str) -> StageRecord:
        started = time.perf_counter()
        source = self.job.stages[stage]
        digest = notebook_digest(source)
        discard_stage(self.run, stage)
        (self.run / stage).mkdir(parents=True)
        trace_file = self.kernels.scratch / f"{uuid4().hex}.trace"
        notebook = self._prepared(source)
        died = self._papermill(notebook, stage, trace_file)
        closing = notebook.cells.pop()
        self._save(notebook, stage)
        traced = read_json(trace_file)
        trace = Trace(**traced or {})
        files = {name: digest for name, digest in trace.files.items() if self._masked(name) == name}
        if traced is None or not closing.metadata.papermill.get("start_time"):
            raise self._failure(stage, [*notebook.cells, closing], died, files)
        trace_file.unlink()
        if written := [name for name in trace.written if name in files]:
            write_json(self.run / stage / WROTE, written)
        params = self.job.params.stored()
        record = StageRecord(
            notebook=digest,
            params={key: value_at(params, key) for key in trace.keys},
            files=files,
            inputs=trace.inputs,
            versions=versions_behind(trace.packages),
            data=trace.data,
            outputs=output_digests(self.run, stage),
            test_rows=trace.test_rows,
            facts=json.loads(self._masked(json.dumps(trace.facts, ensure_ascii=False))),
            seconds=round(time.perf_counter() - started, 2),
        )
        record.save(self.run, stage)
        return record

    def earlier(self, stage: str) -> list[Path]:
        return [*earlier_folders(self.job, self.run, stage), *self.given]

    @property
    def _is_part(self) -> bool:
        return (self.run / GIVEN).is_dir()

    def _prepared(self, source: Path) -> Any:
        from nbformat.v4 import new_code_cell
        from papermill.iorw import load_notebook_node
        from papermill.parameterize import parameterize_notebook

        notebook = load_notebook_node(str(source))
        if self.job.params.language == ENGLISH:  # the catalogue may no longer know the words that a copy was given
            english = stamps.english_of(source, notebook)
            for cell in (cell for cell in notebook.cells if cell.cell_type == "markdown"):
                cell.source = stamps.reworded(cell.source, english)
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        if any("parameters" in cell.metadata.tags for cell in notebook.cells):
            notebook = parameterize_notebook(notebook, {"params": self.job.exact_file} | self.parameters)
        notebook.cells.append(new_code_cell(LAST_CELL, metadata={"tags": []}))
        return notebook

    def _assignment(self, stage: str, trace_file: Path) -> Assignment:
        return Assignment(
            root=str(self.job.project.root),
            params=self.job.params.model_dump(mode="json", exclude_unset=True),
            folder=str(self.run / stage),
            earlier=[str(folder) for folder in self.earlier(stage)],
            trace_file=str(trace_file),
            counted=self.counted,
        )

    def _papermill(self, notebook: Any, stage: str, trace_file: Path) -> bool:
        """Execute the notebook in place, in its own folder as JupyterLab would. True if its kernel died."""
        from nbclient.exceptions import DeadKernelError
        from nbformat.v4 import new_code_cell, new_notebook
        from papermill.engines import papermill_engines

        root = self.job.project.root
        home = self.job.stages[stage].parent
        logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures are reported below, once
        cwd = home if home.is_relative_to(root / self.job.params.notebooks) else root
        with self.kernels.fresh(cwd, {ASSIGNMENT: json.dumps(asdict(self._assignment(stage, trace_file)))}) as manager:
            execute = partial(
                papermill_engines.execute_notebook_with_engine, kernel_name="python3", km=manager, progress_bar=False
            )
            try:
                execute(None, notebook)
                if self._is_part and not trace_file.exists():  # what it read tells when to try it again
                    ending = new_code_cell(LAST_CELL, metadata={"tags": []})
                    execute(None, new_notebook(cells=[ending], metadata={"papermill": {}}))
            except DeadKernelError:
                return True
        return False

    def _save(self, notebook: Any, stage: str) -> None:
        import nbformat

        write_text(self.run / f"{stage}.ipynb", self._masked(nbformat.writes(notebook)))

    def _masked(self, text: str) -> str:
        return mask(text, self.job.params.data.secrets())

    def _failure(self, stage: str, cells: list[Any], died: bool, files: dict[str, str | None]) -> Exception:
        code = [cell for cell in cells if cell.cell_type == "code" and "injected-parameters" not in cell.metadata.tags]
        reached = [cell for cell in code if cell.metadata.papermill.get("start_time")]
        number = min(len(reached), len(code) - 1)  # the last cell is the runner's own
        name, message = _error_of(reached[-1]) if reached and not died else ("", "")
        message = self._masked(ANSI.sub("", message))
        known = _known_cause(name)
        cause = known or (message if name == "InputError" else f"{name}: {message}"[:LONGEST_CAUSE])
        if shutil.disk_usage(self.run).free < FULL_DISK_BYTES:
            cause = sentences(cause, tr("The disk is full."))
        if self._is_part:
            failure = {"stage": stage, "cell": number, "cause": cause, "is_quoted": not known, "files": files}
            write_json(self.run / FAILURE, failure)
        if name == "InputError":
            return InputError(f"{self._place(stage, number, code[number - 1])}\n{message}")
        saved = self.job.project.relative(self.run / f"{stage}.ipynb")
        said = tr(FAILED if reached else FAILED_AT_START, stage=stage, cell=number, cause=cause)
        return StageError(f"{said}\n{tr(NOTEBOOK, file=saved)}")

    def _place(self, stage: str, number: int, cell: Any) -> str:
        """The fault may lie in the notebook or in the parameter file, so both are named."""
        first_line = self._masked(cell.source).strip().partition("\n")[0]
        file = self.job.params_file
        return tr(
            STOPPED_RUNNING if file else STOPPED, stage=stage, cell=number, code=shorten(first_line, 50), file=file
        )


def _known_cause(error: str) -> str:
    """For an error whose own message says nothing. A kernel that died leaves none."""
    if not error:
        return tr("its kernel died, as happens when memory runs out or a cell ends the process.")
    if error == "SystemExit":
        return tr("the cell called sys.exit, so the cells after it did not run.")
    return tr(OUT_OF_MEMORY) if error.endswith("MemoryError") else ""


def _error_of(cell: Any) -> tuple[str, str]:
    """The name and the message of the error that ended a cell. IPython only prints a misused magic's."""
    for output in reversed(cell.outputs):
        if output.output_type == "error":
            return output.ename, output.evalue
        if output.get("name") == "stderr" and "UsageError: " in output.text:
            return "UsageError", output.text.rpartition("UsageError: ")[2].strip()
    return "", ""


def earlier_folders(job: Job, run: Path, stage: str) -> list[Path]:
    """The folders of the stages before `stage`, the latest first, and those in which `each` hands results on."""
    return [*(run / name for name in reversed(job.stages) if name < stage), run / GIVEN, run / EACH]
