"""A run's two accounts of itself: the summary of what it found, and the manifest of how it was made."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from stagebook.errors import InputError
from stagebook.files import read_json
from stagebook.findings import SEVERITIES, withheld
from stagebook.language import tr
from stagebook.runner.environment import git_state
from stagebook.runner.history import place_in_history
from stagebook.runner.job import Job
from stagebook.runner.records import StageRecord
from stagebook.storage.objects import types_in
from stagebook.study.assignment import merge_facts
from stagebook.study.looks import count_looks

FORMAT = 1
NOT_MERGED = ("findings", "picture", "withdrawn", "overruled")


def summarise(objective: str, stages: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Every stage's facts. Nothing in it tells of the clock or the machine, so equal runs give equal bytes."""
    summary: dict[str, Any] = {"format": FORMAT, "objective": objective, "findings": []}
    for facts in stages:
        for key in facts.get("withdrawn", ()):  # what earlier stages said of a model that is not the one delivered
            summary.pop(key, None)
        overruled = facts.get("overruled", ())  # codes of earlier findings on a question that this stage has settled
        summary["findings"] = [found for found in summary.get("findings", []) if found["code"] not in overruled]
        merge_facts(summary, {key: value for key, value in facts.items() if key not in NOT_MERGED})
        summary["findings"] += [found for found in facts.get("findings", []) if found not in summary["findings"]]
    summary["findings"].sort(key=lambda finding: SEVERITIES.index(finding["severity"]))
    if "verdict" in summary and (instead := withheld(summary["findings"])):  # also for a check in a user's own cell
        summary |= instead | {"tone": "warning"}
    return summary


def describe_run(job: Job, records: dict[str, StageRecord], run: Path) -> dict[str, Any]:
    """`run` holds its summary and its model already."""
    model = run / "model.skops"
    test_rows = _last(records, "test_rows")
    manifest = {
        "format": FORMAT,
        "name": job.params.name,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": job.command,
        "params_file": job.params_file,
        "params": job.params.stored(),
        "chosen_params": job.params.chosen(),
        "seed": job.params.seed,
        "data": {"source": job.params.data.label(), "sha256": _last(records, "data")},
        "git": git_state(job.project.root),
        "versions": {name: number for record in records.values() for name, number in record.versions.items()},
        "stages": {
            name: {"file": _own_file(job, name), "notebook": record.notebook, "seconds": record.seconds}
            for name, record in records.items()
        },
        "test_rows": {"digest": test_rows, "recipes_scored": count_looks(job.project.runs, test_rows)},
        "model_types": types_in(model) if model.exists() else [],
    }
    return manifest | place_in_history(job, run, manifest)


def read_versioned(file: Path) -> dict[str, Any]:
    """A manifest or a summary."""
    stored = read_json(file)
    shown = "/".join(file.parts[-3:])
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise InputError(tr("{shown} is missing or damaged. Run `report` again.", shown=shown))
    if stored["format"] > FORMAT:
        raise InputError(
            tr(
                "{shown} has format {format}, from a later Stagebook. Upgrade to read it.",
                shown=shown,
                format=stored["format"],
            )
        )
    return stored


def _own_file(job: Job, stage: str) -> str | None:
    """None for a notebook of the package's."""
    file = job.stages[stage]
    return job.project.relative(file) if file.is_relative_to(job.project.root / job.params.notebooks) else None


def _last(records: dict[str, StageRecord], field: str) -> str:
    return next(filter(None, (getattr(record, field) for record in reversed(records.values()))), "")
