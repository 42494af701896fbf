"""Why a stage has to run again. It is decided by content, never by dates."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from stagebook.display.words import listing
from stagebook.language import tr, trn
from stagebook.params.listing import digest_of
from stagebook.params.source import Source
from stagebook.runner.environment import version
from stagebook.runner.job import Job
from stagebook.runner.records import StageRecord, notebook_digest
from stagebook.study import artifacts
from stagebook.study.changes import Digests, changed_settings, value_at
from stagebook.study.data_files import changed_files
from stagebook.study.parts import PLAIN_REASONS


class Staleness:
    """Compares stages' records with the present."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.digest = Digests(job.folders.lock.with_suffix(".digests"))

    def reasons(self, run: Path, stage: str, earlier: list[Path] | None) -> list[str]:
        """Empty if the stage in `run` is still good. `earlier` holds the results that it would be given now."""
        record = StageRecord.load(run, stage)
        if record is None:
            return [tr("it has not run before")]
        found = self.changes(record, stage)
        if altered := [name for name, digest in record.outputs.items() if self.digest(run / name) != digest]:
            files = listing([Path(name).name for name in altered], 3)
            found.append(
                trn("its output {files} was altered", "its outputs {files} were altered", len(altered), files=files)
            )
        if earlier is not None and not found:
            changed = [name for name, digest in record.inputs.items() if artifacts.digest(name, earlier) != digest]
            plain = [why for start, why in PLAIN_REASONS.items() if any(name.startswith(start) for name in changed)]
            if plain and self.job.params.each:
                found.append(tr(plain[0]))
            elif changed:
                found += self._changed_inputs(stage, changed, earlier)
        return found

    def _changed_inputs(self, stage: str, changed: list[str], earlier: list[Path]) -> list[str]:
        """A result goes by its name only if the notebook reads it by name, and else by the stage that made it."""
        spelled = re.findall(r"""read\(\\?["']([\w -]+)""", self.job.stages[stage].read_text(encoding="utf-8"))
        files = {name: artifacts.find(name, earlier) for name in changed if name not in spelled}
        found = []
        if named := [name for name in changed if name in spelled]:
            found.append(
                trn("its input {names} changed", "its inputs {names} changed", len(named), names=listing(named, 3))
            )
        if makers := sorted({file.parent.name for file in files.values() if file}):
            found.append(tr("the results of {stages} changed", stages=listing(makers)))
        return found or [tr("a result that it read is gone")]

    def changes(self, record: StageRecord, stage: str, *, name_stage: bool = False) -> list[str]:
        """What has changed outside the run: the notebook, the parameters, the files, the data and the software."""
        found = []
        if notebook_digest(self.job.stages[stage]) != record.notebook:
            found.append(
                tr("the notebook of {stage} changed", stage=stage) if name_stage else tr("its notebook changed")
            )
        for key, before in record.params.items():
            found += changed_settings(key, before, value_at(self.params, key))
        params = self.job.params
        found += changed_files(self.job.project, record.files, self.digest, params.data, params.split.test_file)
        if record.data and not found and self.data != record.data:
            found.append(tr("the data changed"))
        moved = [
            tr("{name} {old} is now {new}", name=name, old=old, new=version(name))
            for name, old in record.versions.items()
            if version(name) != old
        ]
        return [*found, listing(moved, 3)] if moved else found

    @cached_property
    def params(self) -> dict[str, Any]:
        return self.job.params.stored()

    @cached_property
    def data(self) -> str | None:
        """A database or a web address is read again to find out."""
        return digest_of(self.job.params.data, self.job.project.root, self.digest, self._remote_digest)

    def _remote_digest(self, source: Source) -> str:
        from stagebook.table import source_digest

        return source_digest(source, self.job.project.root)
