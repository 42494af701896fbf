"""Says what is stale and why, without running anything."""

from collections.abc import Iterator

from stagebook.errors import InputError
from stagebook.language import tr, use_language
from stagebook.params.layers import study_files
from stagebook.project import DEFAULT_PARAMS, Project
from stagebook.runner import handover
from stagebook.runner.job import Folders, Job
from stagebook.runner.parts import describe_failed
from stagebook.runner.progress import indented
from stagebook.runner.report import stale_parts
from stagebook.runner.staleness import Staleness
from stagebook.runner.verify import stored_job


def project_status(project: Project) -> Iterator[str]:
    """Each parameter file's study, then those that were run without one."""
    described = set()
    for file in study_files(project):
        try:
            job = Job.load(project, file)
            described.add(job.params.name)
            yield from study_status(job)
        except InputError as error:
            yield tr("{name}: cannot run. {error}", name=file.stem, error=error)
    for name in sorted({file.parent.name for file in project.runs.glob("*/manifest.json")} - described):
        if "." in name:  # an unfinished run, or a draft
            continue
        try:
            yield from study_status(stored_job(Folders(project, name)))
        except InputError as error:
            yield tr("{name}: cannot run. {error}", name=name, error=error)
    if not described and not project.runs.exists():
        yield tr("No studies here yet. `report` runs {default}, and `new` starts a project.", default=DEFAULT_PARAMS)


def named_job(project: Project, name: str) -> Job:
    """As its parameter file now describes it, or else as it last ran."""
    for file in study_files(project):
        try:
            if (job := Job.load(project, file)).params.name == name:
                return job
        except InputError:
            if file.stem == name:
                raise
    return stored_job(Folders.of_finished(project, name))


def study_status(job: Job) -> Iterator[str]:
    name = job.params.name
    use_language(job.params.language)
    job.check_upgraded()
    job.check_data_exists()
    handover.finish_pending(job.folders)
    if not job.folders.manifest.exists():
        yield tr("{name}: not run yet", name=name)
        return
    reasons = stale_parts(job, Staleness(job))
    report = reasons.pop("report")
    yield tr("{name}: stale", name=name) if report or any(reasons.values()) else tr("{name}: up to date", name=name)
    last_stale = None
    for stage, reason in reasons.items():
        if reason:
            yield indented(stage, tr("stale, because {reason}", reason=reason))
            last_stale = stage
        elif last_stale:
            yield indented(stage, tr("reruns if {stage} gives new results", stage=last_stale))
    if report and not last_stale:
        yield indented(tr("the report"), tr("stale, because {reason}", reason=report))
    yield from describe_failed(job)
