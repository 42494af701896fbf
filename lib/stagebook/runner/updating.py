"""Brings one stage of a run up to date."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from stagebook.language import tr
from stagebook.runner.job import Job
from stagebook.runner.kernels import Kernels
from stagebook.runner.progress import Progress
from stagebook.runner.records import StageRecord, carry_stage
from stagebook.runner.stage import StageRunner, earlier_folders
from stagebook.runner.staleness import Staleness
from stagebook.study.changes import clauses


@dataclass(frozen=True)
class Updater:
    """Builds `run`. Each stage comes from what is there, or from the last good run in `live`, or else is executed."""

    job: Job
    run: Path
    live: Path
    staleness: Staleness
    kernels: Callable[[], Kernels]
    force: bool = False
    counted: bool = True
    execute: Callable[[StageRunner, str], StageRecord] = StageRunner.execute

    @classmethod
    def afresh(cls, runner: StageRunner) -> "Updater":
        """One that executes every stage, as `runner` would."""
        job, run = runner.job, runner.run
        return cls(job, run, run / "none", Staleness(job), lambda: runner.kernels, force=True, counted=runner.counted)

    def update(self, stage: str, progress: Progress) -> StageRecord:
        run, live = self.run, self.live
        earlier = earlier_folders(self.job, run, stage)
        why = {
            home: [tr("--force was given")] if self.force else self.staleness.reasons(home, stage, earlier)
            for home in (run, live)
        }
        good = next((home for home in why if not why[home]), None)
        if good and (record := StageRecord.load(good, stage)):
            if good == live:
                carry_stage(live, run, stage, record)
            progress.kept(stage)
            return record
        runner = StageRunner(self.job, run, self.kernels(), self.counted)
        with progress.running(stage, clauses(why[live], 4) if live.exists() else ""):
            return self.execute(runner, stage)
