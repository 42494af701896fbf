"""Fitting estimators the same way everywhere: seeded and quiet."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

THREAD_COUNTS = ("n_jobs", "num_threads", "nthread", "thread_count")
REPEATABLE = {
    "lightgbm": {"verbose": -1, "deterministic": True, "force_col_wise": True},
    "catboost": {"thread_count": 1, "allow_writing_files": False, "silent": True},
}
"""By package. Left alone, these choose a method by timing it, print timings, or write files beside the notebook."""
SYNONYMS = (
    {"verbose", "verbosity", "silent", "logging_level", "verbose_eval"},
    {"force_col_wise", "force_row_wise"},
)


def seeded(estimator: Any, seed: int) -> Any:
    """A copy that repeats on any machine: each `random_state` left open is `seed`, and each part has one thread."""
    copy = clone(estimator)
    for part in parts_of(copy):
        if settings := _repeatable_settings(part):
            part.set_params(**settings)
    unset = [key for key, value in copy.get_params().items() if key.endswith("random_state") and value is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


def parts_of(value: Any) -> Iterator[Any]:
    """An estimator and all those inside it, also in a list of members or in a grid."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts_of(item)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        yield from parts_of(value.get_params(deep=False))


def packages_of(estimator: Any) -> list[str]:
    """That of its class, then those of the classes that it inherits from."""
    return [kind.__module__.partition(".")[0] for kind in type(estimator).__mro__]


def _repeatable_settings(estimator: Any) -> dict[str, Any]:
    given, packages = estimator.get_params(deep=False), packages_of(estimator)
    single = (1, None) if packages[0] in ("sklearn", "stagebook") else (1,)  # elsewhere None may mean every core
    settings: dict[str, Any] = {key: 1 for key in THREAD_COUNTS if given.get(key, 1) not in single}
    for key, value in REPEATABLE.get(packages[0], {}).items():
        spellings = next((names for names in SYNONYMS if key in names), {key})
        if all(given.get(name) is None for name in spellings):
            settings[key] = value
    return settings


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
