"""Runs the monitor notebook on new rows, and publishes its page beside the study's own."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stagebook.deploy.archive import read_about
from stagebook.errors import InputError
from stagebook.language import language, tr
from stagebook.params.loading import check
from stagebook.params.schema import Params, study_name_from
from stagebook.params.source import Source
from stagebook.project import BUNDLED, Project, stage_folders
from stagebook.runner import handover
from stagebook.runner.derived import MONITOR
from stagebook.runner.history import check_publishable
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned
from stagebook.runner.progress import Progress
from stagebook.runner.records import notebook_digest
from stagebook.runner.side_page import SideJob, preparing
from stagebook.site.gate import Gate
from stagebook.task import needs_target


@dataclass(frozen=True)
class MonitoredModel:
    """A model file, what it may hold, and the study that it belongs to, if any."""

    file: Path
    trust: Sequence[str] = ()
    study: Folders | None = None

    @property
    def name(self) -> str:
        """With a dot, a file's name can be no study's."""
        return self.study.name if self.study else f"{study_name_from(self.file.stem)}.skops"


def monitor(
    project: Project, watched: MonitoredModel, source: Source, progress: Progress
) -> tuple[Path, dict[str, Any]]:
    """The published page, and its figures. It takes the place of the last one for this model, whole or not at all."""
    made_from = handover.present_runs([watched.study] if watched.study else [])
    if watched.study:
        check_publishable(watched.study)  # an earlier run may show what the study now hides
    job = _job(project, watched, source)
    job.check_data_exists()
    with preparing(job, watched.name) as page:
        model = {"model_file": project.relative(watched.file), "trust": list(watched.trust)}
        facts = page.execute(model, _provenance(watched, source), progress)
        gate = _gate(job, watched, page.folders.next_run)
        privacy = _screen(job, watched, gate, page.kernels.scratch)
        page.build(privacy.gate if privacy else gate, privacy)
        handover.hand_over(page.folders, made_from)
    return page.folders.site / "index.html", facts


def _job(project: Project, watched: MonitoredModel, source: Source) -> SideJob:
    """The study's parameters, with the new rows as its data."""
    about = read_about(watched.file)
    if not about.get("training"):
        raise InputError(
            tr(
                "{file} was saved without a summary of its training rows, so there is nothing to compare with. "
                "Call with_training on it in the evaluation notebook, and rerun the study.",
                file=project.relative(watched.file),
            )
        )
    if watched.study:
        given = read_versioned(watched.study.manifest)["chosen_params"]
    else:
        given = {"name": study_name_from(watched.file.stem)}
        given |= {"target": ""} if needs_target(about["task"]) else {"task": about["task"]}
    given |= {"data": source, "report": given.get("report", {}) | {"language": language()}}
    return SideJob(project, check(Params, given, tr("The command line")), "", kind=MONITOR)


def _provenance(watched: MonitoredModel, source: Source) -> dict[str, Any]:
    study = watched.study
    return {
        "study": study and study.name,
        "model_file": watched.file.name,
        "source": source.label(),
    }


def _gate(job: SideJob, watched: MonitoredModel, run: Path) -> Gate:
    """For the private values of the new rows and of the study, and the secrets of both their sources."""
    folders, sources = stage_folders(run)[::-1], [job.params.data]
    if watched.study:
        folders = [*stage_folders(watched.study.run)[::-1], *folders]
        sources.append(Source.model_validate(read_versioned(watched.study.manifest)["params"]["data"]))
    return Gate.of(folders, job.params.stored(), *sources)


def _screen(job: SideJob, watched: MonitoredModel, gate: Gate, scratch: Path) -> Any:
    """What keeps rows and plain private values off the page. The package's own notebook shows none."""
    packaged = {notebook_digest(file) for file in (BUNDLED / "notebooks" / MONITOR).glob("*.ipynb")}
    if {notebook_digest(file) for file in job.stages.values()} <= packaged:
        return None
    from stagebook.site.new_rows import screen_for
    from stagebook.site.privacy import PrivacyFilter

    show_rows = job.params.report.show_rows
    own = PrivacyFilter([], [], gate, show_rows=show_rows)
    if watched.study:
        summary = read_versioned(watched.study.run / "summary.json")
        own = PrivacyFilter.of_run(watched.study.run, summary, gate, show_rows=show_rows)
    if show_rows:
        return own
    about = read_about(watched.file)
    taken = [column["name"] for column in about["reading"]["columns"]]
    target = job.params.target or (about["training"]["truth"] or {}).get("target", "")
    known = [*taken, *own.names, *job.params.columns.public, target]
    return screen_for(job.params.data, job.project.root, known, Path(tempfile.mkdtemp(dir=scratch)), own)
