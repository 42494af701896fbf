"""Reruns a study from nothing in a scratch folder, and compares the two runs stage by stage."""

from collections.abc import Iterator
from itertools import islice

from stagebook.errors import InputError, StagebookError, StageError
from stagebook.files import file_digest
from stagebook.params.loading import check, load_params
from stagebook.params.schema import Params
from stagebook.params.source import HIDDEN
from stagebook.runner import handover
from stagebook.runner.differences import TOLERANCE, stage_differences
from stagebook.runner.job import Folders, Job
from stagebook.runner.kernels import open_kernels
from stagebook.runner.manifest import read_versioned
from stagebook.runner.progress import Progress
from stagebook.runner.records import StageRecord
from stagebook.runner.stage import StageRunner
from stagebook.runner.staleness import Staleness

MOST_DIFFERENCES = 4
"""Of one stage, in the message. Later ones mostly follow from the first."""


def verify(folders: Folders, progress: Progress) -> str:
    """What was confirmed. A difference raises an error that names the first stage and cell in which it shows."""
    with handover.lock_study(folders), open_kernels() as kernels:
        job = stored_job(folders)
        job.check_upgraded()
        job.project.make_lib_importable()
        fresh = StageRunner(job, kernels.scratch / "run", kernels, counted=False)
        for stage in job.stages:
            try:
                with progress.running(stage):
                    fresh.execute(stage)
                found = list(islice(stage_differences(folders.run, fresh.run, stage), MOST_DIFFERENCES))
            except (InputError, StageError) as error:
                found = [f"it no longer runs: {str(error).splitlines()[0]}"]
            if found:
                raise _failure(job, f"The first stage that differs is {stage}", found)
        if altered := list(_altered_results(job)):
            raise _failure(job, "The stages repeat, but what was delivered is not their result", altered)
    lines = [
        f'"{folders.name}" is reproduced: in {len(job.stages)} stages, every cell shows the same, and tables, scores '
        f"and predictions agree to a relative {TOLERANCE:g}."
    ]
    return "\n".join([*lines, *(f"  This holds although {change}." for change in _changes(job))])


def stored_job(folders: Folders) -> Job:
    """The study with the parameters that it last ran with. A masked password comes from its parameter file."""
    manifest = read_versioned(folders.manifest)
    params = check(Params, manifest["chosen_params"], "The manifest")
    file = manifest["params_file"]
    if HIDDEN in params.data.address and file:
        typed = load_params(folders.project.params_file(file), shown_as=file).data
        if typed.redacted() == params.data:
            params = params.model_copy(update={"data": typed})
    return Job(folders.project, params, file, overridden=True)


def _altered_results(job: Job) -> Iterator[str]:
    folders = job.folders
    for gone in sorted(set(read_versioned(folders.manifest)["stages"]) - set(job.stages)):
        yield f"the notebook of {gone} is gone"
    for folder, name in ((folders.run, "model.skops"), (folders.run, "summary.json"), (folders.site, "summary.json")):
        if (folder / name).exists() and file_digest(folder / name) != handover.published_files(folder).get(name):
            yield f"{job.project.relative(folder / name)} was altered"


def _changes(job: Job) -> list[str]:
    staleness = Staleness(job)
    found = []
    for stage in job.stages:
        if record := StageRecord.load(job.folders.run, stage):
            try:
                found += staleness.changes(record, stage, name_stage=True)
            except InputError:
                found.append("the data can no longer be read")
    return list(dict.fromkeys(found))


def _failure(job: Job, headline: str, found: list[str]) -> StagebookError:
    changes = _changes(job)
    cause = (
        f"Since the run: {'; '.join(changes)}."
        if changes
        else "The data, the notebooks and the software are unchanged. Look for a random draw without a seed, or a "
        "clock. To leave a cell's output out of the comparison, tag it nbval-ignore-output."
    )
    return StagebookError(
        "\n".join([f'"{job.params.name}" is not reproduced. {headline}:', *(f"  {line}" for line in found), cause])
    )
