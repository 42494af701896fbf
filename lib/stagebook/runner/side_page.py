"""Runs the notebooks that follow a finished study, for `monitor` and `synthesize`, whose page stands beside its own."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from stagebook.errors import InputError
from stagebook.files import write_json
from stagebook.language import tr
from stagebook.runner import handover, kernels
from stagebook.runner.job import Folders, Job
from stagebook.runner.manifest import summarise
from stagebook.runner.preloading import preload_publishing
from stagebook.runner.progress import Progress
from stagebook.runner.stage import StageRunner
from stagebook.site.gate import Gate
from stagebook.site.privacy import PrivacyFilter


@dataclass(frozen=True)
class SideJob(Job):
    """Its stages are the notebooks under `notebooks/KIND`."""

    kind: str = ""

    @cached_property
    def stages(self) -> dict[str, Path]:
        if not (found := self.stages_under(self.kind)):
            raise InputError(
                tr("There is no notebook under {notebooks}/{kind}.", notebooks=self.params.notebooks, kind=self.kind)
            )
        return found


@dataclass(frozen=True)
class SidePage:
    """A page that is being made, in the `next_run` and the `next_site` of its `folders`."""

    job: SideJob
    folders: Folders
    kernels: kernels.Kernels

    def execute(
        self, parameters: dict[str, Any], provenance: Mapping[str, Any], progress: Progress, given: Sequence[Path] = ()
    ) -> dict[str, Any]:
        """The notebooks' figures. They can read the results in the `given` folders."""
        job, run = self.job, self.folders.next_run
        runner, records = StageRunner(job, run, self.kernels, counted=False, parameters=parameters, given=given), []
        for stage in job.stages:
            with progress.running(stage):
                records.append(runner.execute(stage))
        facts = summarise(job.params.objective, (record.facts for record in records)) | dict(provenance)
        write_json(run / f"{job.kind}.json", facts)
        return facts

    def build(self, gate: Gate, privacy: PrivacyFilter | None) -> None:
        from stagebook.site.side_page import build_side_page

        folders, homes = self.folders, {stage: file.parent for stage, file in self.job.stages.items()}
        build_side_page(self.job.kind, folders.next_run, folders.next_site, folders.project.root, homes, gate, privacy)


@contextmanager
def preparing(job: SideJob, name: str) -> Iterator[SidePage]:
    """The sole right to make the page `NAME.KIND`, from nothing. `handover.hand_over` then publishes it."""
    folders = Folders(job.project, f"{name}.{job.kind}")
    with handover.lock_study(folders), kernels.open_kernels() as started:
        for leftover in (folders.next_run, folders.next_site):
            shutil.rmtree(leftover, ignore_errors=True)
        preload_publishing()
        yield SidePage(job, folders, started)
