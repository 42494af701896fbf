"""Fitting estimators the same way everywhere: seeded, quiet, and on as many cores as help."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

CELLS_WORTH_WORKERS = 10_000
"""Below this many values in the table, starting worker processes takes longer than the fits."""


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
        yield


def fit(estimator: Any, X: Any, y: Any) -> Any:
    """A fitted copy."""
    with quietly():
        return clone(estimator).fit(X, y)


def in_parallel(
    function: Callable[..., Any], calls: Iterable[tuple[Any, ...]], *, jobs: int | None, cells: int
) -> list:
    """The results in order. Each call has one thread, so they are the same on any number of cores."""
    workers = (jobs or cpu_count()) if cells >= CELLS_WORTH_WORKERS else 1
    with parallel_config("loky", inner_max_num_threads=1):
        return Parallel(n_jobs=workers)(delayed(function)(*arguments) for arguments in calls)
