"""The tasks that there are. They are named and not imported, so that the floors below theirs can ask about them."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

DECLARATIONS = (
    "stagebook.supervised.task:CLASSIFICATION",
    "stagebook.supervised.task:REGRESSION",
    "stagebook.clustering.task:CLUSTERING",
    "stagebook.anomaly.task:ANOMALY",
    "stagebook.forecasting.task:FORECASTING",
    "stagebook.policy.task:POLICY",
    "stagebook.overview.task:EXPLORE",
)


@cache
def tasks() -> dict[str, Any]:
    """Each `Task`, by its name."""
    return {task.name: task for task in map(resolve_name, DECLARATIONS)}
