"""Whether an object came back from a file as it went in."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from stagebook.storage.cells import check_same_code, is_from_cells


def first_difference(saved: Any, loaded: Any, place: str) -> str | None:
    """Where the two first differ, as a path that starts with `place`. None if they are equal."""
    if saved is loaded:
        return None
    if isinstance(saved, str | bytes | int | float | np.generic):
        both_nan = isinstance(saved, float | np.generic) and str(saved) == str(loaded)
        return None if both_nan or saved == loaded else place
    if is_from_cells(f"{getattr(saved, '__module__', '')}."):  # it comes back from a module of its own
        if hasattr(saved, "__qualname__"):
            check_same_code(saved, loaded)
            return None
        check_same_code(type(saved), type(loaded))
    elif type(saved) is not type(loaded):
        return place
    if isinstance(saved, set | frozenset):
        return None if saved == loaded else place
    before, after = _parts(saved), _parts(loaded)
    if list(before) != list(after):
        return place
    differences = (first_difference(before[step], after[step], place + step) for step in before)
    return next(filter(None, differences), None)


def _parts(value: Any) -> dict[str, Any]:
    """What it is made of, each by the step that leads there."""
    if isinstance(value, dict):
        return {f"[{key!r}]": item for key, item in value.items()}
    if isinstance(value, list | tuple):
        return {f"[{position}]": item for position, item in enumerate(value)}
    if isinstance(value, np.ndarray) or issparse(value):  # NumPy's own format keeps numbers exactly
        return {".shape": value.shape, ".tolist()": value.tolist() if value.dtype == object else None}
    restore = getattr(type(value), "__setstate__", None)
    if restore is BaseEstimator.__setstate__:
        return {f".{name}": item for name, item in value.__getstate__().items()}
    if restore is not None or isinstance(value, np.random.Generator):
        return {}  # it restores its own state, and may rightly drop a cache or a handle
    # What pickle would keep: the constructor's arguments, the state, and any items.
    _, arguments, state, items, pairs = (*value.__reduce_ex__(4), None, None, None)[:5]
    attributes = {f".{name}": item for name, item in state.items()} if isinstance(state, dict) else {".state": state}
    return attributes | {"": [arguments, list(items or ()), list(pairs or ())]}
