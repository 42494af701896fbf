"""The splitter that the parameters name, as an ordinary scikit-learn object."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection as selection

from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.params.modeling import Effort
from stagebook.params.validation import Validation
from stagebook.splitting.folds import Fold, Folds, forward_splitter, given_folds, make_folds, most_folds
from stagebook.splitting.metadata import is_classification, level_of, row_numbers, units_of, with_level
from stagebook.table.roles import Roles

FEW_FOLDS, ROWS_FOR_FEW_FOLDS = 3, 2500
"""A budget of time: three folds cost half as much as five, and still score every row."""
DEFAULT_REPEATS = 3
"""Of `repeated_k_fold`. A judgement: each repeat steadies the scores less than the last, and costs as much."""
BOOTSTRAPS_PER_FOLD = 4
"""A judgement: a bootstrap sample scores a random third of the rows, so it takes several to match k folds."""


@dataclass(frozen=True)
class Bootstrap:
    """Fits on a sample drawn with replacement, and scores the rows that were not drawn."""

    n_splits: int
    random_state: int
    blend_in_training_error: bool = False

    def get_n_splits(self, *_: Any) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        rng = np.random.default_rng(self.random_state)
        for _ in range(self.n_splits):
            drawn = rng.integers(len(X), size=len(X))
            yield drawn, np.setdiff1d(np.arange(len(X)), drawn)


class LatestShare(selection.TimeSeriesSplit):
    """One fold, which scores the latest share of the rows."""

    def __init__(self, share: float) -> None:
        self.share = share
        self.n_splits = 1

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        cut = min(len(X) - 1, round(len(X) * (1 - self.share)))
        yield np.arange(cut), np.arange(cut, len(X))


class RowSplitter:
    """A scikit-learn splitter that keeps a study's copies and groups together, and its time in order.

    It finds them by the row numbers in the index of `X`. With `may_sample`, a very large table's folds are sampled.
    `looser` is what `looser_labels` gave.
    """

    def __init__(
        self, splitter: Any, y: pd.Series, *, looser: Sequence[pd.Series] = (), may_sample: bool = False
    ) -> None:
        self.splitter = splitter
        self.may_sample = may_sample
        self._y = y
        self._looser = looser

    def split(self, X: pd.DataFrame, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        known = getattr(X, "index", pd.Index([]))
        positions = row_numbers(self._y).get_indexer(known)
        if known.name != self._y.index.names[0] or (positions < 0).any():
            raise InputError(tr("This splitter takes the study's training rows, as a DataFrame with their own index."))
        return iter(self._folds(positions))

    def get_n_splits(self, X: pd.DataFrame | None = None, y: Any = None, groups: Any = None) -> int:
        return len(self._folds(np.arange(len(self._y))) if X is None else list(self.split(X)))

    def _folds(self, rows: np.ndarray) -> Folds:
        return _strictest(partial(make_folds, self.splitter), *(y.iloc[rows] for y in (self._y, *self._looser)))

    def __repr__(self) -> str:
        return f"RowSplitter({' '.join(repr(self.splitter).split())})"


def looser_labels(y: pd.Series, roles: Roles, metadata: pd.DataFrame) -> list[pd.Series]:
    """`y` without a time that was found from the data, and then without such a group.

    Folds that were asked for are refused only for what was declared. Otherwise they fall back on these.
    """
    looser = []
    if roles.time in roles.found:
        y = y.droplevel("time")
        looser.append(y)
    if roles.group in roles.found:
        looser.append(with_level(y, "unit", metadata.loc[row_numbers(y), "copy"].to_numpy()))
    return looser


def _strictest(make: Callable[[pd.Series], Folds], y: pd.Series, *looser: pd.Series) -> Folds:
    try:
        return make(y)
    except InputError:
        if not looser:
            raise
        return replace(_strictest(make, *looser), loosened=True)


def folds_of(cv: Any, y: pd.Series, seed: int, looser: Sequence[pd.Series] = ()) -> Folds:
    """Whatever scikit-learn takes as `cv`: a splitter, a number of folds, or pairs of row positions."""
    if isinstance(cv, RowSplitter):
        cv = cv.splitter
    if isinstance(cv, int):
        timed = level_of(y, "time") is not None
        cv = forward_splitter(len(y), cv) if timed else _k_fold(cv, 1, is_classification(y), seed)
    if isinstance(cv, selection.PredefinedSplit):
        cv = cv.split()
    if not hasattr(cv, "split") or isinstance(cv, str):
        return _strictest(partial(given_folds, list(cv) if isinstance(cv, Iterator) else cv), y, *looser)
    if getattr(cv, "random_state", 0) is None and getattr(cv, "shuffle", True):
        cv = copy(cv)
        cv.random_state = seed
    return _strictest(partial(make_folds, cv), y, *looser)


def make_splitter(settings: Validation, effort: Effort, y: pd.Series, *, seed: int = 0) -> Any:
    """k-fold methods take fewer folds where the rows, the groups or the largest class are too few."""
    method = settings.method
    timed = level_of(y, "time") is not None
    wanted = settings.folds or effort.folds
    if method == "group_k_fold" and units_of(y).max() + 1 == len(y):
        raise InputError(tr("validation.method is group_k_fold, but no rows share a group. Set columns.group."))
    if method == "forward" or (timed and method == "auto"):
        return forward_splitter(len(y), wanted)
    if method == "holdout" and timed:
        return LatestShare(settings.size)
    if method == "auto" and not settings.folds and len(y) >= ROWS_FOR_FEW_FOLDS:
        wanted, effort = FEW_FOLDS, effort._replace(repeats=1)
    if method == "auto" or method.endswith("k_fold"):
        stratified = method == "stratified_k_fold" or (is_classification(y) and method != "k_fold")
        repeats = settings.repeats or {"repeated_k_fold": DEFAULT_REPEATS, "auto": effort.repeats}.get(method, 1)
        return _k_fold(max(2, min(wanted, most_folds(y))), repeats, stratified, seed)
    shuffled = {"test_size": settings.size, "random_state": seed}
    bootstraps = settings.folds or BOOTSTRAPS_PER_FOLD * wanted
    return {
        "holdout": lambda: selection.StratifiedShuffleSplit(1, **shuffled),
        "shuffle_split": lambda: selection.ShuffleSplit(wanted, **shuffled),
        "stratified_shuffle_split": lambda: selection.StratifiedShuffleSplit(wanted, **shuffled),
        "leave_one_out": selection.LeaveOneOut,
        "leave_p_out": lambda: selection.LeavePOut(settings.p),
        "bootstrap": lambda: Bootstrap(bootstraps, seed),
        "bootstrap_632": lambda: Bootstrap(bootstraps, seed, blend_in_training_error=True),
    }[method]()


def _k_fold(folds: int, repeats: int, stratified: bool, seed: int) -> Any:
    if repeats > 1:
        repeated = selection.RepeatedStratifiedKFold if stratified else selection.RepeatedKFold
        return repeated(n_splits=folds, n_repeats=repeats, random_state=seed)
    return (selection.StratifiedKFold if stratified else selection.KFold)(folds, shuffle=True, random_state=seed)
