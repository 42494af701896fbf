"""A tree of merges is the same at every number of clusters, so a search grows it once."""

from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.cluster import AgglomerativeClustering

MOST_TREES = 20
"""Enough for the rows and the resamples of the highest effort."""


def remembered(grow: Callable[..., Any]) -> Callable[..., Any]:
    """`grow`, which answers from memory if it was lately given the same rows and settings."""
    return lambda X, **settings: deepcopy(_grown(grow, X.astype(float).tobytes(), len(X), **settings))


@lru_cache(maxsize=MOST_TREES)
def _grown(grow: Callable[..., Any], points: bytes, rows: int, **settings: Any) -> Any:
    return grow(np.frombuffer(points).reshape(rows, -1).copy(), **settings)


class _Memory:
    """What scikit-learn takes in place of a `joblib.Memory`, which would write to disk."""

    cache = staticmethod(remembered)


def remembering_trees(method: Any) -> Any:
    """The method, given that memory if it is scikit-learn's own and its tree hangs on plain settings alone."""
    is_plain = type(method) is AgglomerativeClustering and isinstance(method.metric, str)
    if is_plain and method.memory is None and method.connectivity is None:
        method.set_params(memory=_Memory())
    return method
