"""What a finished stage leaves behind: its results, its executed notebook, and a record of what made them."""

import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stagebook.files import file_digest, read_json, value_digest, write_json
from stagebook.project import NAMED_STUDY
from stagebook.upgrade import stamps

RECORD = ".record.json"


@dataclass(frozen=True)
class StageRecord:
    """Written last, so a stage has finished exactly when it has one. Values are digests unless said otherwise."""

    notebook: str
    params: dict[str, Any]
    """The keys that the stage read, with their values."""
    files: dict[str, str | None]
    inputs: dict[str, str | None]
    versions: dict[str, str]
    data: str
    outputs: dict[str, str | None]
    test_rows: str
    facts: dict[str, Any]
    seconds: float

    @classmethod
    def load(cls, run: Path, stage: str) -> "StageRecord | None":
        """None also for another release's record, whose stage has to run again in any case."""
        stored = read_json(run / stage / RECORD)
        return cls(**stored) if isinstance(stored, dict) and set(stored) == set(cls.__annotations__) else None

    def save(self, run: Path, stage: str) -> None:
        write_json(run / stage / RECORD, asdict(self))


def notebook_digest(file: Path) -> str:
    """Of the cells' kinds, text, tags and attachments. Saved outputs and a translation make no difference."""
    notebook = stamps.read_notebook(file)
    english, cells = stamps.english_of(file, notebook), notebook["cells"]
    parts = [(c["cell_type"], _what_counts(c, english), c["metadata"].get("tags"), c.get("attachments")) for c in cells]
    return value_digest(parts)


def _what_counts(cell: dict[str, Any], english: dict[str, str]) -> str:
    """The runner names the study itself, whichever one the notebook names."""
    text = "".join(cell["source"])
    if cell["cell_type"] == "markdown":
        return stamps.reworded(text, english)
    return NAMED_STUDY.sub("params", text) if "parameters" in cell["metadata"].get("tags", []) else text


def output_digests(run: Path, stage: str) -> dict[str, str | None]:
    files = [run / f"{stage}.ipynb", *(file for file in (run / stage).rglob("*") if file.is_file())]
    return {file.relative_to(run).as_posix(): file_digest(file) for file in sorted(files) if file.name != RECORD}


def discard_stage(run: Path, stage: str) -> None:
    (run / stage / RECORD).unlink(missing_ok=True)
    (run / f"{stage}.ipynb").unlink(missing_ok=True)
    if (run / stage).exists():
        shutil.rmtree(run / stage)


def carry_stage(source: Path, run: Path, stage: str, record: StageRecord) -> None:
    """Take a stage that is still good from one run into another."""
    discard_stage(run, stage)
    for name in record.outputs:
        link_or_copy(source / name, run / name)
    record.save(run, stage)


def link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):  # the file system has no hard links
        shutil.copy2(source, target, follow_symlinks=False)
