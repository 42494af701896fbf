"""Notebooks that are run by hand write a draft, and read what it lacks from the last good run."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from stagebook.files import content_digest, read_json, replacing, write_json
from stagebook.project import stage_folders
from stagebook.study import artifacts

LINEAGE = ".lineage.json"
"""In a stage's folder or a draft: for each result, the digests of the results that had been read before it."""
SOURCES = ".sources.json"
"""In a draft: for each result, the settings and the data that had been read before it."""
RECORD = ".record.json"
"""The runner's record of a stage, which holds the same for all of its results."""
SUMMARY = "summary"


@dataclass(frozen=True)
class Origin:
    """What a result was made from."""

    name: str
    folder: Path
    params: dict[str, Any] = field(default_factory=dict)
    data: str = ""
    files: dict[str, str | None] = field(default_factory=dict)
    inputs_replaced: bool = False
    """Mixing it with today's results could, for one, train on rows that the new split has sealed."""


class Draft:
    def __init__(self, run: Path, folder: Path | None = None) -> None:
        self.run = run
        self.folder = folder or run.with_name(f"{run.name}.draft")

    def find(self, name: str) -> Path | None:
        found = artifacts.find(name, [self.folder, *stage_folders(self.run)], self._is_current)
        return found or (artifacts.find(name, [self.run]) if name == SUMMARY else None)

    def names(self) -> list[str]:
        found = {SUMMARY, *artifacts.names_in([self.folder, *stage_folders(self.run)])}
        return sorted(filter(self.find, found))

    def path(self, filename: str) -> Path:
        """The draft's file. Until it is written, it is a copy of the run's, and never a link to it."""
        own = self.folder / filename
        finished = (folder / filename for folder in (*stage_folders(self.run), self.run))
        if not self._is_current(own) and (original := next(filter(Path.is_file, finished), None)):
            with replacing(own) as partial:
                shutil.copyfile(original, partial)
                os.utime(partial, (0, 0))  # it is no result of the draft's
        return own

    def origins(self, name: str, seen: set[str] | None = None) -> Iterator[Origin]:
        """Of `name` and of every result behind it, the earliest first."""
        seen = set() if seen is None else seen
        if name in seen or (file := self.find(name)) is None:
            return
        seen.add(name)
        if file.parent == self.folder:
            folders = [self.folder]
        else:  # a later stage may have read it and written it again, and the summary comes from all
            stages = reversed(stage_folders(self.run))
            folders = [one for one in stages if file.parent == self.run or artifacts.find(name, [one])]
        for folder in folders:
            read = (read_json(folder / SOURCES) or {}).get(name) or read_json(folder / RECORD) or {}
            inputs = (read_json(folder / LINEAGE) or {}).get(name, read.get("inputs", {}))
            for source in inputs:
                yield from self.origins(source, seen)
            replaced = any(self._replaced(source, inputs[source], folder) for source in inputs if source != name)
            yield Origin(name, folder, read.get("params", {}), read.get("data", ""), read.get("files", {}), replaced)

    def note_sources(self, name: str, params: dict[str, Any], data: str, files: dict[str, str | None]) -> None:
        _note(self.folder / SOURCES, name, {"params": params, "data": data, "files": files})

    def _replaced(self, name: str, digest: str, reader: Path) -> bool:
        """The stages of a finished run agree with each other, so only the draft can make a difference."""
        file = self.find(name)
        if file is None or self.folder not in (reader, file.parent):
            return False
        return _digest(file, file.stat().st_ctime_ns, file.stat().st_ino) != digest

    def _is_current(self, file: Path) -> bool:
        """A draft from before the last run has been overtaken by it."""
        if not file.is_file():
            return False
        manifest = self.run / "manifest.json"
        since = manifest.stat().st_mtime if manifest.exists() else 1
        return file.parent != self.folder or file.stat().st_mtime >= since


def note_lineage(folder: Path, name: str, inputs: dict[str, str | None]) -> None:
    _note(folder / LINEAGE, name, inputs)


def _note(file: Path, name: str, entry: dict[str, Any]) -> None:
    write_json(file, (read_json(file) or {}) | {name: entry})


@lru_cache
def _digest(file: Path, *stamp: int) -> str | None:
    return content_digest(file)
