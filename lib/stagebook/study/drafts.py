"""Notebooks that are run by hand write a draft, and read what it lacks from the last good run."""

from pathlib import Path

from stagebook.files import content_digest, read_json, write_json
from stagebook.project import stage_folders
from stagebook.study import artifacts

LINEAGE = ".lineage.json"


class Draft:
    def __init__(self, run: Path) -> None:
        self.run = run
        self.folder = run.with_name(f"{run.name}.draft")

    def find(self, name: str) -> Path | None:
        """A draft from before the last run has been overtaken by it."""
        manifest = self.run / "manifest.json"
        since = manifest.stat().st_mtime if manifest.exists() else 0
        drafted = artifacts.find(name, [self.folder], lambda file: file.is_file() and file.stat().st_mtime >= since)
        return drafted or artifacts.find(name, stage_folders(self.run))

    def outdated(self, name: str, seen: frozenset[str] = frozenset()) -> str | None:
        """The earliest result behind `name`, itself included, that was made from something since replaced.

        Mixing such results could, for one, train on rows that the new split has sealed.
        """
        file = self.find(name)
        inputs = (read_json(file.parent / LINEAGE) or {}).get(name, {}) if file else {}
        for source, digest in inputs.items():
            if source in seen or source == name:
                continue
            if earlier := self.outdated(source, seen | {name}):
                return earlier
            current = self.find(source)
            if current and content_digest(current) != digest:
                return name
        return None


def note_lineage(folder: Path, name: str, inputs: dict[str, str | None]) -> None:
    """Record what had been read when `name` was written."""
    write_json(folder / LINEAGE, (read_json(folder / LINEAGE) or {}) | {name: inputs})
