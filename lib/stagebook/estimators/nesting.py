"""Looks inside pipelines, searches and wrappers."""

from collections.abc import Iterator
from typing import Any

from sklearn.ensemble import BaseEnsemble

INNER = ("best_estimator_", "estimator_", "regressor_", "estimator", "regressor")


def layers(estimator: Any) -> Iterator[Any]:
    """From the outside in, down to the estimator that does the learning. A fitted layer gives its fitted inside."""
    yield estimator
    if hasattr(estimator, "steps"):
        yield from layers(estimator.steps[-1][1])
    elif not _learns_itself(estimator):
        inner = [vars(estimator)[name] for name in INNER if vars(estimator).get(name) is not None]
        if inner:
            yield from layers(inner[0])


def _learns_itself(estimator: Any) -> bool:
    """A forest and a tree over columns hold an `estimator_` too, but as a part, and not as the model they wrap."""
    return isinstance(estimator, BaseEnsemble) or getattr(estimator, "takes_columns", False)


def takes_columns(estimator: Any) -> bool:
    """Whether it wants the cleaned columns as they are, rather than encoded features."""
    return bool(getattr(innermost(estimator), "takes_columns", False))


def innermost(estimator: Any) -> Any:
    return list(layers(estimator))[-1]
