"""Runs the study of each value of `each`, between the pooled study's stages and those that compare them."""

import math
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from textwrap import indent
from threading import Event, Semaphore
from typing import Any

from stagebook.display.labels import shorten
from stagebook.display.words import count, listing, names, quoted
from stagebook.errors import InputError, StageError
from stagebook.files import read_json, value_digest, write_json
from stagebook.language import N_, tr, trc
from stagebook.project import stage_folders
from stagebook.runner.job import Job
from stagebook.runner.manifest import summarise
from stagebook.runner.progress import Progress, indented
from stagebook.runner.records import StageRecord, discard_stage, link_or_copy
from stagebook.runner.remote import Workers, open_workers
from stagebook.runner.stage import FAILED, FAILURE, NOTEBOOK, WROTE, StageRunner
from stagebook.runner.staleness import Staleness
from stagebook.runner.updating import Updater
from stagebook.secrecy import hide_paths
from stagebook.study import artifacts
from stagebook.study.data_files import changed_files
from stagebook.study.parts import EACH, GIVEN, INDEX, ODD_LABELS, SETTLED, VALUES, Part, Parts

LONGEST_REASON = 400
STUDIES_PER_CORE = 2
"""Under way at once. Their stages take turns, so that three studies keep two cores busy to the end."""
MOST_GAIN_FROM_FITS = 4
"""A judgement: how many times quicker a study gets when many workers share its fits, as with `thorough`."""
FAILED_PRIVATELY = N_("{stage} failed in code cell {cell}, with a message that may quote private values.")
HAVE_FAILED = N_("These values have no study, since it fails:")
SHARED_FILE = N_(
    "The notebooks write {files} outside the run, so the studies take turns. A file that they all write holds the "
    "last one's, and keeps them out of date: study.path(name) gives each its own."
)
UNDIVIDED = N_(
    "each is set, but no stage has handed on the rows of its values. The first stage must end as the package's "
    "01_eda does, with `split.save(train)`."
)


def part_stages(job: Job) -> list[str]:
    """Without the monitor's, which `refresh` and nbval count among a job's stages."""
    own = job.project.stages(job.params.notebooks, job.params.task)
    return [stage for stage in job.stages if stage in own and stage not in job.each_stages]


def part_job(job: Job, settings: dict[str, Any]) -> Job:
    """With the `settings` that the pooled study has settled for one value."""
    params = job.params
    for key, value in settings.items():
        section, name = key.split(".")
        if value is None or getattr(getattr(params, section), name) is None:
            params = params.model_copy(update={section: getattr(params, section).model_copy(update={name: value})})
    return replace(job, params=params)


def records_in(run: Path, stages: Iterable[str]) -> dict[str, StageRecord]:
    return {stage: record for stage in stages if (record := StageRecord.load(run, stage))}


def run_parts_before(stage: str, pooled: Updater, progress: Progress) -> None:
    """Bring the values' studies up to date, if `stage` is the first to need them. One that failed is tried again."""
    job, run = pooled.job, pooled.run
    if stage != min(job.each_stages, default=None):
        return
    if not (values := _result(run, VALUES)):
        raise InputError(tr(UNDIVIDED))
    settled = _result(run, SETTLED) or {}
    parts = [Part(**value | {"settings": value["settings"] | settled}, run=run) for value in values]
    wanted = {part.slug for part in parts if part.has_study}
    for folder in (run / EACH).glob("*/"):
        if folder.name not in wanted:
            shutil.rmtree(folder)
    records = records_in(run, (name for name in part_stages(job) if name < stage))
    summary = summarise(job.params.objective, (record.facts for record in records.values()))
    written = [name for folder in stage_folders(run) for name in read_json(folder / WROTE) or []]
    ended = []
    title = tr("each {column}: {values}", column=quoted(parts[0].column), values=count(len(parts), "value"))
    with progress.waiting(title), open_workers(job) as workers:
        if written:
            progress.say("    " + tr(SHARED_FILE, files=listing(written, 3)))
        for part, line in _PartRunner(pooled, summary, parts, workers, in_turn=bool(written)).run_all():
            progress.say(indent(line, "  "))
            ended.append(part.to_dict())
        for line in workers.remarks() if workers else ():
            progress.say(indent(line, "    "))
    index = {"all": ended, "pooled": summary, "stages": part_stages(job), "divided": value_digest(values)}
    write_json(run / EACH / f"{INDEX}.json", index)


def why_parts_are_stale(job: Job, staleness: Staleness) -> str:
    """What has changed outside the last good run for its values' studies. Its own files are checked with the rest."""
    labels: dict[str, list[str]] = {}
    for part in Parts.of_run(job.folders.run).all:
        own = Staleness(part_job(job, part.settings)) if part.settings else staleness
        records = records_in(part.folder, part_stages(job))
        found = [change for stage, record in records.items() for change in own.changes(record, stage, name_stage=True)]
        files = (read_json(part.folder / FAILURE) or {}).get("files", {})
        found += changed_files(job.project, files, staleness.digest, job.params.data, job.params.split.test_file)
        if found:
            labels.setdefault(found[0], []).append(part.label)
    return listing(
        (tr("{change}, for {values}", change=change, values=names(some, 3)) for change, some in labels.items()), 3
    )


def describe_left_out(job: Job, part: Part) -> str:
    """For the terminal: why a value has no study."""
    if part.state == "too_small":
        return indented(part.name, tr("too small. {reason}", reason=part.reason))
    if part.state == "no_value":
        return indented(part.name, tr("no study. {reason}", reason=part.reason))
    failure = read_json(part.folder / FAILURE)
    file = job.project.relative(job.folders.run / EACH / part.slug / f"{failure['stage']}.ipynb")
    return f"{indented(part.name, tr(FAILED, **failure))}\n    {tr(NOTEBOOK, file=file)}"


def describe_failed(job: Job) -> list[str]:
    """For the terminal: the values whose studies failed in the last good run."""
    failed = [part for part in Parts.of_run(job.folders.run).all if part.state == "failed"]
    return ["  " + tr(HAVE_FAILED), *(describe_left_out(job, part) for part in failed)] if failed else []


class _PartRunner:
    def __init__(
        self, pooled: Updater, summary: dict[str, Any], parts: list[Part], workers: Workers | None, *, in_turn: bool
    ) -> None:
        from joblib import cpu_count

        self.pooled, self.job, self.summary = pooled, pooled.job, summary
        self.parts, self.workers, self.in_turn = parts, workers, in_turn
        self.cores = self.job.params.compute.jobs or cpu_count()
        self.threads = workers.cluster.threads() if workers else 0
        self.free_cores = Semaphore(self.cores)
        self.unfinished = {part.slug: part.rows for part in parts if part.has_study}
        self.stopped = workers.cluster.stopped if workers else Event()
        self.columns = _pooled_columns(self.job, pooled.run, summary)

    def run_all(self) -> Iterator[tuple[Part, str]]:
        """Each as it ended, in order, with a line for the terminal. The largest start first, so as not to end alone."""
        kernels, places = self.pooled.kernels(), max(self.cores, self.threads)
        at_once = 1 if self.in_turn or places == 1 else STUDIES_PER_CORE * places
        order = self.parts if at_once == 1 else sorted(self.parts, key=lambda part: -part.rows)
        with ThreadPoolExecutor(at_once) as threads:
            try:
                ended = {part.slug: threads.submit(self._run, part) for part in order}
                yield from (ended[part.slug].result() for part in self.parts)
            except BaseException:  # such as Ctrl-C, which reaches this thread alone
                self.stopped.set()
                threads.shutdown(wait=False, cancel_futures=True)
                kernels.kill_running()
                raise

    def _run(self, part: Part) -> tuple[Part, str]:
        if not part.has_study:
            return part, describe_left_out(self.job, part)
        try:
            return self._study(part)
        finally:
            del self.unfinished[part.slug]

    def _study(self, part: Part) -> tuple[Part, str]:
        job, folder, stages = part_job(self.job, part.settings), part.folder, part_stages(self.job)
        live, execute = self.pooled.live / EACH / part.slug, partial(self._execute, part)
        updater = replace(self.pooled, job=job, run=folder, live=live, staleness=Staleness(job), execute=execute)
        self._give(part)
        tally, records = _Tally(), []
        for at, stage in enumerate(stages):
            if self.stopped.is_set():
                raise KeyboardInterrupt
            try:
                records.append(updater.update(stage, tally))
            except (InputError, StageError):
                if not (folder / FAILURE).exists():  # it is no fault of this study's
                    raise
                if self.workers:
                    self.workers.cluster.threads()  # nor is a lost cluster, for which this raises
                for later in stages[at + 1 :]:
                    discard_stage(folder, later)
                failed = replace(part, state="failed", reason=self._reason(part))
                return failed, describe_left_out(self.job, failed)
        write_json(folder / "summary.json", summarise(job.params.objective, (record.facts for record in records)))
        digest = value_digest([record.outputs for record in records])
        return replace(part, digest=digest), indented(part.name, tally.sentence())

    def _execute(self, part: Part, runner: StageRunner, stage: str) -> StageRecord:
        here = partial(self._execute_here, part, runner, stage)
        if self.workers and self._suits_one_worker(part):
            return self.workers.execute(runner, stage, here)
        return here()

    def _suits_one_worker(self, part: Part) -> bool:
        """One of a few values on a large cluster does better here, with its fits shared among many workers."""
        share = part.rows / sum(one.rows for one in self.parts if one.has_study)
        return not self.in_turn and (share * self.threads < 2 or share * self.cores < 1 / MOST_GAIN_FROM_FITS)

    def _execute_here(self, part: Part, runner: StageRunner, stage: str) -> StageRecord:
        """With its share of the cores, which grows as other studies end, and changes no result."""
        with self.free_cores:
            if self.stopped.is_set():
                raise KeyboardInterrupt
            rows = part.rows if self.in_turn else sum(self.unfinished.copy().values())
            params = runner.job.params
            compute = params.compute.model_copy(update={"jobs": math.ceil(self.cores * part.rows / rows)})
            job = replace(runner.job, params=params.model_copy(update={"compute": compute}))
            return replace(runner, job=job).execute(stage)

    def _give(self, part: Part) -> None:
        """Its rows, what all the values share, and the pooled study's aliases as each stage left them."""
        given, pooled = part.folder / GIVEN, stage_folders(self.pooled.run)
        shutil.rmtree(given, ignore_errors=True)
        (part.folder / FAILURE).unlink(missing_ok=True)
        home = next(folder / EACH for folder in pooled if (folder / EACH / part.slug).is_dir())
        for file in filter(Path.is_file, [*home.iterdir(), *(home / part.slug).iterdir()]):
            link_or_copy(file, given / file.name)
        for stage in part_stages(self.job):
            if aliases := artifacts.find(artifacts.PRIVATE_COLUMNS, [one for one in pooled if one.name <= stage]):
                link_or_copy(aliases, given / f"pooled_aliases_{stage}.json")
        artifacts.store(given, "pooled_columns", self.columns)
        if odd := artifacts.find(ODD_LABELS, pooled):
            link_or_copy(odd, given / "pooled_odd_labels.json")

    def _reason(self, part: Part) -> str:
        """As pages may show it. The gate finds identifiers and texts, but may take another private value for a word."""
        failure = read_json(part.folder / FAILURE)
        private = {name: one["private"] for name, one in self.summary.get("columns", {}).items() if "private" in one}
        if failure["is_quoted"] and (part.column in private or set(private.values()) - {"id", "text"}):
            return tr(FAILED_PRIVATELY, **failure)
        cause = hide_paths(failure["cause"].strip().partition("\n")[0], self.job.project.root)
        return tr(FAILED, **failure | {"cause": shorten(cause, LONGEST_REASON)})


class _Tally(Progress):
    """Gathers a study's progress into one line, since several run at once."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}
        self.started = time.perf_counter()

    def kept(self, stage: str) -> None:
        pass

    @contextmanager
    def running(self, stage: str, reason: str = "") -> Iterator[None]:
        self.reasons[stage] = reason
        yield

    def sentence(self) -> str:
        seconds = time.perf_counter() - self.started
        if not self.reasons:
            return trc("stage", "unchanged")
        if reason := next(iter(self.reasons.values())):
            return tr(
                "{stages} rerun in {seconds:.1f} s, because {reason}",
                stages=listing(self.reasons),
                seconds=seconds,
                reason=reason,
            )
        return tr("{stages} run in {seconds:.1f} s", stages=count(len(self.reasons), "stage"), seconds=seconds)


def _result(run: Path, name: str) -> Any:
    """One of the pooled study's, or None."""
    file = artifacts.find(name, stage_folders(run))
    return artifacts.load(file) if file else None


def _pooled_columns(job: Job, run: Path, summary: dict[str, Any]) -> dict[str, bool]:
    """The pooled model's columns, and whether the project's own notebooks name each, and so would miss it."""
    own = job.project.root / job.params.notebooks
    files = (job.stages[stage] for stage in part_stages(job)[1:] if job.stages[stage].is_relative_to(own))
    cells = (cell for file in files for cell in read_json(file)["cells"] if cell["cell_type"] == "code")
    code = re.sub(r"(?m)^\s*#.*", "", "\n".join("".join(cell["source"]) for cell in cells))
    used = (name for name in _result(run, "kinds") or () if summary["columns"].get(name, {}).get("used", True))
    return {name: bool(re.search(rf"""["'.`]{re.escape(name)}(?!\w)""", code)) for name in used}
