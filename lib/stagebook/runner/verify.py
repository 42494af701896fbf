"""Reruns a study from nothing in a scratch folder, and compares the two runs stage by stage."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from stagebook.display.words import count
from stagebook.errors import InputError, StagebookError, StageError
from stagebook.files import file_digest
from stagebook.language import tr, trc
from stagebook.params.loading import check, load_params
from stagebook.params.schema import Params
from stagebook.runner import handover
from stagebook.runner.differences import TOLERANCE, stage_differences
from stagebook.runner.job import Folders, Job
from stagebook.runner.kernels import open_kernels
from stagebook.runner.manifest import read_versioned
from stagebook.runner.parts import describe_failed, part_stages, records_in, run_parts_before
from stagebook.runner.preloading import preload_running
from stagebook.runner.progress import Progress
from stagebook.runner.records import StageRecord
from stagebook.runner.stage import StageRunner
from stagebook.runner.staleness import Staleness
from stagebook.runner.updating import Updater
from stagebook.study.finding import unmasked, with_password
from stagebook.study.parts import Parts

MOST_DIFFERENCES = 4
"""Of one stage, in the message. Later ones mostly follow from the first."""


def verify(folders: Folders, progress: Progress) -> str:
    """What was confirmed. A difference raises an error that names the first stage and cell in which it shows."""
    with handover.lock_study(folders), open_kernels() as kernels:
        job = stored_job(folders)
        job.check_upgraded()
        job.project.make_lib_importable()
        preload_running()
        fresh = StageRunner(job, kernels.scratch / "run", kernels, counted=False)
        for stage in job.stages:
            if stage == min(job.each_stages, default=None):
                run_parts_before(stage, Updater.afresh(fresh), progress)
                _compare_parts(job, fresh.run)
            try:
                with progress.running(stage):
                    fresh.execute(stage)
                found = list(islice(stage_differences(folders.run, fresh.run, stage), MOST_DIFFERENCES))
            except (InputError, StageError) as error:
                found = [tr("it no longer runs: {cause}", cause=str(error).splitlines()[0])]
            if found:
                raise _failure(job, tr("The first stage that differs is {stage}:", stage=stage), found)
        if altered := list(_altered_results(job)):
            raise _failure(job, tr("The stages repeat, but what was delivered is not their result:"), altered)
    stages = count(len(job.stages) + len(Parts.of_run(folders.run).done) * len(part_stages(job)), "stage")
    lines = [
        tr(
            '"{name}" is reproduced: in {stages}, every cell shows the same, and tables, scores and predictions '
            "agree to a relative {tolerance:g}.",
            name=folders.name,
            stages=stages,
            tolerance=TOLERANCE,
        )
    ]
    return "\n".join(
        [
            *lines,
            *("  " + tr("This holds although {change}.", change=change) for change in _changes(job)),
            *describe_failed(job),
        ]
    )


def stored_job(folders: Folders) -> Job:
    """The study with the parameters that it last ran with. A masked password comes from its parameter file."""
    manifest = read_versioned(folders.manifest)
    params = check(Params, manifest["chosen_params"], tr("The manifest"))
    file = manifest["params_file"]
    if file:
        params = unmasked(params, lambda: load_params(folders.project.params_file(file), shown_as=file))
    return Job(folders.project, with_password(folders.project, params), file, overridden=True, number=folders.number)


def since_the_run(changes: Iterable[str]) -> str:
    return tr("Since the run: {changes}.", changes=trc("between clauses", "; ").join(changes))


def _compare_parts(job: Job, fresh: Path) -> None:
    """The stages before them have repeated, so both runs have the same values."""
    for kept, part in zip(Parts.of_run(job.folders.run).all, Parts.of_run(fresh).all, strict=False):
        label = part.name
        if kept.state != part.state:
            found = (
                tr("it no longer runs: {cause}", cause=part.reason)
                if part.reason
                else tr("it now runs. Before, {cause}", cause=kept.reason)
            )
            raise _failure(job, tr("The first study that differs is that of {label}:", label=label), [found])
        for stage in records_in(kept.folder, part_stages(job)):
            if differences := list(islice(stage_differences(kept.folder, part.folder, stage), MOST_DIFFERENCES)):
                raise _failure(
                    job,
                    tr("The first stage that differs is {stage}, for {label}:", stage=stage, label=label),
                    differences,
                )


def _altered_results(job: Job) -> Iterator[str]:
    folders = job.folders
    for gone in sorted(set(read_versioned(folders.manifest)["stages"]) - set(job.stages)):
        yield tr("the notebook of {stage} is gone", stage=gone)
    for folder, name in ((folders.run, "model.skops"), (folders.run, "summary.json"), (folders.site, "summary.json")):
        if (folder / name).exists() and file_digest(folder / name) != handover.published_files(folder).get(name):
            yield tr("{file} was altered", file=job.project.relative(folder / name))


def _changes(job: Job) -> list[str]:
    staleness = Staleness(job)
    found = []
    for stage in job.stages:
        if record := StageRecord.load(job.folders.run, stage):
            try:
                found += staleness.changes(record, stage, name_stage=True)
            except InputError:
                found.append(tr("the data can no longer be read"))
    return list(dict.fromkeys(found))


def _failure(job: Job, headline: str, found: list[str]) -> StagebookError:
    changes = _changes(job)
    cause = (
        since_the_run(changes)
        if changes
        else tr(
            "The data, the notebooks and the software are unchanged. Look for a random draw without a seed, or a "
            "clock. To leave a cell's output out of the comparison, tag it nbval-ignore-output."
        )
    )
    return StagebookError(
        "\n".join(
            [
                tr('"{name}" is not reproduced. {headline}', name=job.folders.name, headline=headline),
                *(f"  {line}" for line in found),
                cause,
            ]
        )
    )
