"""Looks inside pipelines, searches and wrappers."""

from collections.abc import Iterator
from typing import Any

INNER = ("best_estimator_", "estimator_", "regressor_", "estimator", "regressor")


def layers(estimator: Any) -> Iterator[Any]:
    """From the outside in, down to the estimator that does the learning. A fitted layer gives its fitted inside."""
    yield estimator
    if hasattr(estimator, "steps"):
        yield from layers(estimator.steps[-1][1])
    elif not type(estimator).__module__.startswith(("sklearn.ensemble", "stagebook.trees")):
        inner = [vars(estimator)[name] for name in INNER if vars(estimator).get(name) is not None]
        yield from layers(inner[0]) if inner else ()


def takes_columns(estimator: Any) -> bool:
    """Whether it wants the cleaned columns as they are, rather than encoded features."""
    return bool(getattr(innermost(estimator), "takes_columns", False))


def innermost(estimator: Any) -> Any:
    return list(layers(estimator))[-1]
