"""Folds that keep to the row metadata, for validation and for the splits made inside estimators."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold, TimeSeriesSplit

from stagebook.display.blocks import Result
from stagebook.display.words import count
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.params.validation import MOST_FOLDS
from stagebook.splitting.holdout import cut_at, draw_share, keep_apart, strata_of
from stagebook.splitting.metadata import first_rows, is_classification, level_of, units_of

Fold = tuple[np.ndarray, np.ndarray]
LOOSENED = N_(
    "These folds cannot keep to the entity or the time axis that was found, so the validation scores are flattered. "
    "The test scores are not."
)


@dataclass(frozen=True, eq=False, repr=False)
class Folds(Result):
    """Positions of the rows to fit on and of those to score. Usable as scikit-learn's `cv`."""

    pairs: list[Fold]
    method: str
    blend_in_training_error: bool = False
    loosened: bool = False
    """Whether they ignore a group or a time that was found from the data."""

    def __iter__(self) -> Iterator[Fold]:
        return iter(self.pairs)

    def __len__(self) -> int:
        return len(self.pairs)

    def sentence(self) -> str:
        fitted, scored = (round(np.mean([len(pair[side]) for pair in self.pairs])) for side in (0, 1))
        said = tr(
            "{folds} by {method}, fitted on about {rows} and scored on {scored:,} others.",
            folds=count(len(self), "fold"),
            method=tr(self.method),
            rows=count(fitted, "row"),
            scored=scored,
        )
        return sentences(said, tr(LOOSENED)) if self.loosened else said


def make_folds(splitter: Any, y: pd.Series) -> Folds:
    """Apply any scikit-learn splitter to the units. Rows that have a time take a `TimeSeriesSplit`."""
    timed = level_of(y, "time") is not None
    if timed != isinstance(splitter, TimeSeriesSplit):
        raise InputError(
            tr(
                "With columns.time, folds must run forward in time: set validation.method to forward or holdout, or "
                "use TimeSeriesSplit."
            )
            if timed
            else tr("Folds that run forward in time need columns.time.")
        )
    pairs = _forward(splitter, y) if timed else _by_unit(splitter, y)
    if not pairs:
        raise InputError(tr("The training rows have too few groups, times or rows per class to be split into folds."))
    return Folds(pairs, type(splitter).__name__, getattr(splitter, "blend_in_training_error", False))


def given_folds(pairs: Any, y: pd.Series) -> Folds:
    """Pairs of row positions, unless one parts a unit or scores the past."""
    try:
        listed = [(np.arange(len(y))[fitted], np.arange(len(y))[scored]) for fitted, scored in pairs]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(tr("cv must be a splitter such as KFold(5), a number, or pairs of row positions.")) from error
    units, times = units_of(y), level_of(y, "time")
    listed = _usable(listed, y)
    if not listed or any(np.isin(units[scored], units[fitted]).any() for fitted, scored in listed):
        raise InputError(
            tr("Each fold of cv must score rows that it does not fit on, and keep copies and groups whole.")
        )
    if times is not None and any(times[fitted].max() >= times[scored].min() for fitted, scored in listed):
        raise InputError(
            tr("With columns.time, each fold of cv must score rows that come after those that it fits on.")
        )
    return Folds(listed, N_("the notebook's own positions"))


def inner_folds(y: pd.Series, folds: int, seed: int) -> list[Fold]:
    """Folds for a choice that an estimator makes while it is fitted. Empty if the rows are too few to divide.

    With a time, they score only the later half of the rows, the last fold the latest.
    """
    if (times := level_of(y, "time")) is not None:
        return _forward(forward_splitter(len(y), folds), y) if len(np.unique(times)) > 1 else []
    most = most_folds(y)
    kind = StratifiedKFold if is_classification(y) else KFold
    return _by_unit(kind(min(folds, most), shuffle=True, random_state=seed), y) if most > 1 else []


def subsample(y: pd.Series, rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    """About `most` of the row positions `rows`: whole units, drawn evenly from the strata."""
    if len(rows) <= most:
        return rows
    drawn = rows[draw_share(y.iloc[rows], most / len(rows), seed)]
    if not most / 2 <= len(drawn) <= 2 * most:  # a few huge groups cannot be taken whole
        return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
    return drawn


def most_folds(y: pd.Series) -> int:
    labels = y.iloc[first_rows(units_of(y))]
    return int(labels.value_counts().max()) if is_classification(y) else len(labels)


def forward_splitter(rows: int, folds: int) -> TimeSeriesSplit:
    """Even the first fold is fitted on half of the rows."""
    folds = max(2, min(folds, rows // 2))
    return TimeSeriesSplit(folds, test_size=max(1, rows // (2 * folds)))


def _by_unit(splitter: Any, y: pd.Series) -> list[Fold]:
    """A class's only unit is always fitted on, and never scored."""
    units = units_of(y)
    labels = y.iloc[first_rows(units)].reset_index(drop=True)
    alone = ~labels.duplicated(keep=False).to_numpy() if is_classification(y) else np.zeros(len(labels), bool)
    free = np.flatnonzero(~alone)
    try:
        if (wanted := splitter.get_n_splits(free, None, free)) > MOST_FOLDS:
            raise InputError(
                tr(
                    "{kind} would need {wanted:,} fits of each candidate, and the limit is {most_folds:,}. Set "
                    "validation.method to k_fold or repeated_k_fold.",
                    kind=type(splitter).__name__,
                    wanted=wanted,
                    most_folds=MOST_FOLDS,
                )
            )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class|The number of unique classes|The groups param")
            splits = list(splitter.split(free, strata_of(labels.iloc[free]), free))
    except ValueError as error:
        raise InputError(
            tr("The {rows} or groups cannot be split so: {error}", rows=count(len(free), "training row"), error=error)
        ) from error
    pairs = []
    for fitted, scored in splits:
        draws = np.bincount(free[fitted], minlength=len(labels))  # a bootstrap draws some units several times
        draws[alone] = 1
        pairs.append((np.repeat(np.arange(len(y)), draws[units]), np.flatnonzero(np.isin(units, free[scored]))))
    return _usable(pairs, y)


def _forward(splitter: TimeSeriesSplit, y: pd.Series) -> list[Fold]:
    """The splitter's cuts, moved so that none falls inside a moment or a unit."""
    times = y.index.get_level_values("time").to_numpy()
    units = units_of(y)
    cuts = sorted({cut_at(times, scored[0] / len(y)) for _, scored in splitter.split(times)})
    pairs = []
    for start, end in pairwise([*cuts, np.inf]):
        earlier, later = keep_apart(times < start, (times >= start) & (times < end), units)
        pairs.append((np.flatnonzero(earlier), np.flatnonzero(later)))
    return _usable(pairs, y)


def _usable(pairs: list[Fold], y: pd.Series) -> list[Fold]:
    """Without the folds that score nothing, or that have only one class to learn from."""
    codes = pd.factorize(y)[0] if is_classification(y) else np.arange(len(y))
    return [(fitted, scored) for fitted, scored in pairs if len(scored) and len(fitted) and np.ptp(codes[fitted]) > 0]
