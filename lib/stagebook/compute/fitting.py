"""Fitting estimators the same way everywhere: seeded and quiet."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning


def seeded(estimator: Any, seed: int) -> Any:
    """A copy in which every `random_state` that was left open is `seed`."""
    copy = clone(estimator)
    unset = [key for key, value in copy.get_params().items() if key.endswith("random_state") and value is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


@contextmanager
def quietly() -> Iterator[None]:
    """Without the warnings of a fit that validation judges anyway, such as one that stopped before converging."""
    with warnings.catch_warnings():
        for category in (ConvergenceWarning, RuntimeWarning, UserWarning):
            warnings.simplefilter("ignore", category)
        warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)  # scikit-learn 1.9 has nothing else
        yield


def fit(estimator: Any, X: Any, y: Any) -> Any:
    """A fitted copy."""
    with quietly():
        return clone(estimator).fit(X, y)
