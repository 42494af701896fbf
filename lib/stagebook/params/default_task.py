"""The task of a study that names neither a task nor a target."""

from collections.abc import Mapping
from typing import Any

from stagebook.registry import tasks

DEFAULT_TASK = next(name for name, task in tasks().items() if not task.learns)
ASKING = ("task", "target", "target_from")
LEARNING = ("split", "features", "modeling", "validation", "evaluation", *tasks())
"""The sections that only a study with a model reads. Whoever wrote one has forgotten the target, or the task."""


def default_task(given: Mapping[str, Any]) -> str | None:
    """None where these settings, as they were typed, ask a question or plainly meant to."""
    columns = given.get("columns")
    is_weighted = isinstance(columns, Mapping) and columns.get("weight")
    if is_weighted or any(given.get(key) is not None for key in ASKING) or any(map(given.get, LEARNING)):
        return None
    return DEFAULT_TASK


def implied_task(given: Mapping[str, Any]) -> str | None:
    """With none set, the task whose own section gives a column its role, as `policy.action` does."""
    for name, task in tasks().items():
        section = given.get(name) if given.get("task") is None else None
        if isinstance(section, Mapping) and any(section.get(key.partition(".")[2]) for key in task.reserved):
            return name
    return None


def with_default_task(given: Any) -> Any:
    task = implied_task(given) or default_task(given) if isinstance(given, dict) else None
    return given | {"task": task} if task else given


def without_default_task(chosen: dict[str, Any]) -> dict[str, Any]:
    """For a parameter file, so that a target which is added to it decides the task."""
    rest = {key: value for key, value in chosen.items() if key != "task"}
    return rest if chosen.get("task") == default_task(rest) else chosen
