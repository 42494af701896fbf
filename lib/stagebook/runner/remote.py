"""Executes a stage of one value's study on a Dask worker, which needs no shared disk.

The worker gets the files that the stage may read, runs it as the runner does here, and sends back what it made. That is
kept only if it is up to date by this machine's files and versions. Whatever else happens, the stage runs here instead.
"""

import atexit
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from stagebook.compute.on_worker import private_folder, when_abandoned
from stagebook.display.words import listing
from stagebook.files import value_digest
from stagebook.language import tr
from stagebook.params.schema import Params
from stagebook.params.source import Source
from stagebook.project import PACKAGE, Project
from stagebook.runner.job import Job
from stagebook.runner.kernels import Kernels, open_kernels
from stagebook.runner.records import StageRecord, discard_stage
from stagebook.runner.stage import StageRunner
from stagebook.runner.staleness import Staleness
from stagebook.secrecy import mask
from stagebook.upgrade.stamps import cells_of, read_notebook

if TYPE_CHECKING:
    from stagebook.compute.scheduler import Scheduler

WITHHELD = "withheld"
"""In place of a source. A stage that reads that setting is then out of date, and so runs here."""

Files = dict[str, bytes]
"""Their contents, by their paths in some folder."""


@dataclass(frozen=True)
class _Errand:
    """All that a worker learns."""

    stage: str
    stages: list[str]
    params: dict[str, Any]
    params_file: str
    counted: bool
    notebook: str
    project: Files
    """The notebook, and the modules under `lib/`."""
    run: Files


@dataclass(frozen=True)
class _Outcome:
    run: Files = field(default_factory=dict)
    record: StageRecord | None = None
    looks: Files = field(default_factory=dict)
    """The notes of test rows that were scored, from `runs/`."""
    error: str = ""


class Workers:
    """Only the package's own code is sent. A user's cells may need this machine's files, variables or credentials."""

    def __init__(self, cluster: "Scheduler", task: str | None) -> None:
        self.cluster = cluster
        self.stock = cluster.call(_stock_code, task)  # the workers', since in a clone the package's may be edited too
        self.kept_here: dict[str, str] = {}
        """The stages that are no longer sent, each with the reason."""

    def execute(self, runner: StageRunner, stage: str, here: Callable[[], StageRecord]) -> StageRecord:
        if _code(runner.job.stages[stage]) != self.stock.get(stage):
            self.kept_here[stage] = tr("its code is the project's own")
        if stage in self.kept_here:
            return here()
        outcome = self._send(runner, stage)
        obstacle = _why_unusable(runner.job, stage, outcome)
        if obstacle or not outcome.record:
            record = here()  # if it fails here too, the value is at fault, and other values' stages are still sent
            self.kept_here.setdefault(stage, obstacle)
            return record
        discard_stage(runner.run, stage)
        _write(runner.run, outcome.run)
        _write(runner.job.project.runs, outcome.looks)
        outcome.record.save(runner.run, stage)
        return outcome.record

    def remarks(self) -> Iterator[str]:
        for stage, reason in sorted(self.kept_here.items()):
            yield tr("{stage} ran on this machine, because {reason}", stage=stage, reason=reason)

    def _send(self, runner: StageRunner, stage: str) -> _Outcome:
        from distributed import KilledWorker

        from stagebook.compute.scheduler import read_modules

        job, source = runner.job, runner.job.stages[stage]
        is_own = source.is_relative_to(job.project.root) and ".." not in source.parts
        notebook = job.project.relative(source) if is_own else source.name
        modules = {f"lib/{name}": text for name, text in read_modules(job.project.root / "lib").items()}
        earlier = (folder for folder in runner.earlier(stage) if folder.is_relative_to(runner.run))
        errand = _Errand(
            stage=stage,
            stages=list(job.stages),
            params=_without_secrets(job.params),
            params_file=job.exact_file,
            counted=runner.counted,
            notebook=notebook,
            project=modules | {notebook: source.read_bytes()},
            run=_read(runner.run, (file for folder in earlier for file in folder.rglob("*"))),
        )
        try:
            return self.cluster.call(_run_errand, errand)
        except KilledWorker:
            return _Outcome(error=tr("several workers died running it"))


@contextmanager
def open_workers(job: Job) -> Iterator[Workers | None]:
    """None without `compute.scheduler`."""
    if not job.params.compute.scheduler:
        yield None
        return
    from stagebook.compute.scheduler import new_connection

    cluster = new_connection(job.params.compute.scheduler)
    try:
        yield Workers(cluster, job.params.task)
    finally:
        cluster.client.close()


def _without_secrets(params: Params) -> dict[str, Any]:
    """A value's study reads no source, and only a user's cells read `custom`. Its fits stay on its worker."""
    plain = params.model_dump(mode="json", exclude_unset=True, exclude={"custom"})
    plain["compute"] = {"jobs": 1}
    if _may_hold_secrets(params.data):
        plain["data"] = WITHHELD
    if params.split.test_file and _may_hold_secrets(Source.of(params.split.test_file)):
        plain["split"]["test_file"] = WITHHELD
    return plain


def _may_hold_secrets(source: Source) -> bool:
    return bool(source.secrets()) or any(one.url or one.query for one in source.walk())


def _why_unusable(job: Job, stage: str, outcome: _Outcome) -> str:
    if not outcome.record:
        return tr("it failed on a worker: {error}", error=outcome.error)
    if changes := Staleness(job).changes(outcome.record, stage):
        return tr("a worker's result would be out of date here: {changes}", changes=listing(changes, 3))
    shown = outcome.run[f"{stage}.ipynb"].decode() + json.dumps(outcome.record.facts, ensure_ascii=False)
    return (
        tr("it shows a secret, which a worker cannot mask") if mask(shown, job.params.data.secrets()) != shown else ""
    )


def _code(notebook: Path) -> str:
    """A digest of what it runs, whichever study it names."""
    cells = cells_of(read_notebook(notebook))
    return value_digest([cell.naming("any").source for cell in cells if cell.kind == "code"])


def _read(folder: Path, files: Iterable[Path]) -> Files:
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files if file.is_file()}


def _write(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


# What follows runs on a worker.


@dataclass(frozen=True)
class _SentJob(Job):
    """Its project holds only one notebook, so it is told the stages."""

    stages: dict[str, Path] = field(default_factory=dict)


_starting = Lock()


@cache
def _kernels() -> Kernels:
    """They last as long as the worker, so that it loads the libraries once."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(open_kernels())


def _stock_code(task: str | None) -> dict[str, str]:
    return {stage: _code(file) for stage, file in Project(PACKAGE).stages("notebooks", task).items()}


def _run_errand(errand: _Errand) -> _Outcome:
    """An error is returned, since Dask would write it to the worker's log, with any value that it quotes."""
    try:
        with _starting:
            kernels = _kernels()
        with private_folder() as root, when_abandoned(kernels.kill_running):
            run, stage = root / "run", errand.stage
            _write(root, errand.project)
            _write(run, errand.run)
            stages = dict.fromkeys(errand.stages, root / errand.notebook)
            job = _SentJob(Project(root), Params.model_validate(errand.params), errand.params_file, stages=stages)
            record = StageRunner(job, run, kernels, errand.counted).execute(stage)
            made = _read(run, (run / name for name in record.outputs))
            return _Outcome(made, record, _read(job.project.runs, job.project.runs.rglob("*")))
    except Exception as error:
        return _Outcome(error=str(error).partition("\n")[0] or type(error).__name__)
