"""Whether synthetic rows lie nearer to the rows that they were learned from than real people's rows do.

A row's nearest neighbour is sought among the sealed rows and among as many training rows. The share of rows that have
it among the training rows is one half only on average, and only if both come from one population. So the same share is
taken for real training rows too, against training rows of other groups: that is what fresh rows would give.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin_min

from stagebook.compute.rows import sample
from stagebook.display.blocks import Result, grid
from stagebook.display.words import percent
from stagebook.explore.association import ranks
from stagebook.explore.columns import Column
from stagebook.language import N_, sentences, tr, trc
from stagebook.scoring.estimates import mean
from stagebook.scoring.intervals import Score, difference_score, share_score
from stagebook.synthesis.measured import (
    FEWEST_ROWS,
    MOST_COLUMNS,
    Kinds,
    Unmeasured,
    measured,
    stacked,
    too_few,
    units_in,
)

MOST_ASKED = 3000
MOST_SAMPLES = 4
MOST_CELLS = 1_500_000
MOST_LEVELS = 20
"""Budgets of time: the rows whose neighbours are sought, the samples of training rows, and the size of each."""
NEAR_COPIES = 0.4
"""A judgement: rows that surely lie this share of the way from fresh rows to copies may be copies."""
TWIN_RATIO = 0.25
"""A judgement: they are, if most have a training row within this share of their distance to the nearest sealed row,
beyond those that fresh rows have."""
COPIED_ODDS = 2
"""A judgement: equal rows are copies if their odds are surely this many times those of real rows' coincidences."""
FINDINGS = {
    "copies": N_("The table copies real rows, exactly or nearly."),
    "nearer": (
        N_(
            "The synthetic rows lie nearer to the training rows than fresh real rows would: about {way} of the way "
            "from those to copies (95% interval {low} to {high})."
        )
    ),
    "not_nearer": N_("The synthetic rows are not clearly nearer to the training rows than fresh real rows would be."),
    "cannot_tell": N_("These rows cannot show whether the synthetic ones lie too near the training rows."),
}
FIGURES = N_(
    "{share} of them are nearer to a training row than to a sealed one, where fresh rows would give {expected} and "
    "copies {if_copied}. The excess over fresh rows is {excess} points ({low} to {high})."
)
EQUAL = N_(
    "{copied} of the synthetic rows equal a training row in the measured columns, as {coinciding} of the real rows "
    "equal another."
)


@dataclass(frozen=True, eq=False, repr=False)
class Closeness(Result):
    """How near the synthetic rows lie to the training rows, beside how near they lie to the sealed rows."""

    share: float
    """Of the synthetic rows that are nearer to a training row than to a sealed one. A tie counts half."""
    expected: float
    """The same for fresh real rows."""
    if_copied: float
    """The same for copies of training rows."""
    excess: Score
    """`share` less `expected`, with its 95% interval."""
    copied: Score
    """The share of the synthetic rows that equal a training row in every measured column."""
    coinciding: Score
    """The same for the sealed rows or, if that is more, for the training rows against those of other groups."""
    _distances: pd.DataFrame
    _sample_size: int
    _has_twins: bool

    @property
    def verdict(self) -> str:
        """One of "copies", "nearer", "not_nearer" or "cannot_tell"."""
        as_copies = self.if_copied - self.expected
        are_near_copies = self._has_twins and self.excess.low > NEAR_COPIES * as_copies > 0
        copied, by_chance = self.copied.low, self.coinciding.high
        if are_near_copies or copied * (1 - by_chance) > COPIED_ODDS * by_chance * (1 - copied):
            return "copies"
        if self.excess.low > 0:
            return "nearer"
        return "not_nearer" if self.excess.high < as_copies else "cannot_tell"

    def to_frame(self) -> pd.DataFrame:
        """Each synthetic row's distance to the nearest sealed row, and to the nearest of as many training rows."""
        return self._distances.copy()

    def to_dict(self) -> dict[str, Any]:
        shares = {key: round(vars(self)[key], 6) for key in ("share", "expected", "if_copied")}
        scores = {key: vars(self)[key].to_dict() for key in ("excess", "copied", "coinciding")}
        return {"conclusion": self.verdict, **shares, **scores, "sample_size": self._sample_size}

    def sentence(self) -> str:
        whole = max(self.if_copied - self.expected, 1e-9)
        way, low, high = (percent(min(1, one / whole)) for one in vars(self.excess).values())
        equal = tr(EQUAL, copied=percent(self.copied.value, 1), coinciding=percent(self.coinciding.value, 1))
        finding = tr(FINDINGS[self.verdict], way=way, low=low, high=high)
        return sentences(finding, equal) if self.copied.value else finding

    def evidence(self) -> list[str]:
        excess, low, high = (f"{100 * one:z.1f}" for one in vars(self.excess).values())
        shares = {key: percent(vars(self)[key], 1) for key in ("share", "expected", "if_copied")}
        lines = [
            [tr("Synthetic rows"), shares["share"], percent(self.copied.value, 1)],
            [tr("Fresh real rows"), shares["expected"], percent(self.coinciding.value, 1)],
            [trc("synthetic", "Copies"), shares["if_copied"], percent(1, 1)],
        ]
        header = [
            trc("synthetic", "Rows"),
            tr("Nearer to {rows:,} training rows than to as many sealed", rows=self._sample_size),
            tr("Equal to a training row"),
        ]
        return [tr(FIGURES, excess=excess, low=low, high=high, **shares), grid(header, lines, [False, True, True])]


def measure_closeness(
    made: pd.DataFrame,
    train: pd.DataFrame,
    sealed: pd.DataFrame,
    kinds: Kinds,
    *,
    group: str | None = None,
    seed: int = 0,
) -> Closeness | Unmeasured:
    """The training rows are dealt into samples of the sealed rows' size. A row's result is its mean over those."""
    if min(len(made), len(train) // 2, len(sealed)) < FEWEST_ROWS or not measured(kinds):
        return too_few()
    copied, coinciding = _equal_shares(made, train, sealed, kinds, group)
    made, asked = sample(made, MOST_ASKED, seed), sample(np.arange(len(train)), MOST_ASKED, seed)
    width = sum(
        2 if kind != "category" else min(train[name].nunique(), MOST_LEVELS) for name, kind in measured(kinds).items()
    )
    size = min(len(sealed), len(train) // 2, MOST_CELLS // min(max(width, 1), MOST_COLUMNS))
    units, count = units_in(train, group), min(len(train) // size, MOST_SAMPLES)
    units = units if units.any() else np.arange(len(train))
    dealt = _shuffled(units, seed)[: count * size]
    unseen = sealed.iloc[_shuffled(units_in(sealed, group), seed)[:size]]
    if not (columns := stacked([made, train.iloc[asked], unseen, train.iloc[dealt]], kinds)):
        return too_few()
    queries, references = np.split(_points(columns), [len(made) + len(asked)])
    to_sealed, *to_training = (_nearest(queries, one) for one in np.split(references, count + 1))
    nearer = (1 + np.sign(to_sealed - np.array(to_training))).T / 2

    is_other = np.array([~np.isin(units[asked], units[one]) for one in np.split(dealt, count)]).T
    of_made, of_copies = nearer[: len(made)].mean(axis=1), nearer[len(made) :]
    if not is_other.any():
        return too_few()
    of_fresh = (of_copies * is_other).sum(axis=1) / is_other.sum(axis=1).clip(1)
    values, nobody = np.append(of_made, of_fresh), np.zeros(len(asked))
    share = mean(values, np.append(np.ones(len(made)), nobody))
    expected = mean(values, np.append(np.zeros(len(made)), is_other.any(axis=1)))
    evidence = pd.factorize(np.append(-1 - units_in(made, group), units[asked]))[0]
    excess = difference_score(share - expected, evidence, is_bounded=True)
    found = {N_("training rows"): to_training[0][: len(made)], N_("sealed rows"): to_sealed[: len(made)]}
    distances = pd.DataFrame(found).melt(var_name="nearest of", value_name="distance")
    are_twins = (np.array(to_training) < TWIN_RATIO * to_sealed).T
    by_chance = min(1, (are_twins[len(made) :] & is_other).any(axis=1).mean() * count / (count - 1))
    findable = len(dealt) / len(train)  # a twin is found only if it was dealt
    has_twins = bool(are_twins[: len(made)].any(axis=1).mean() > (findable + by_chance) / 2)
    shares = share.value, expected.value, float(of_copies.mean())
    return Closeness(*shares, excess, copied, coinciding, distances, size, has_twins)


def _shuffled(units: np.ndarray, seed: int) -> np.ndarray:
    """The rows' positions, group after group in a random order."""
    return np.argsort(np.random.default_rng(seed).permutation(units.max() + 1)[units], kind="stable")


def _points(columns: list[Column]) -> np.ndarray:
    """Numbers and dates are standardised ranks. Another label, or a gap, is about as far as a typical other number."""
    parts = []
    for column in columns[:MOST_COLUMNS]:
        if column.ordered:
            parts += [ranks(column), *([column.missing] if column.missing.any() else [])]
        else:
            values = np.nan_to_num(column.pooled(MOST_LEVELS, fewest=1).values, nan=-1)
            parts += [values == level for level in np.unique(values)]
    return np.column_stack(parts).astype(float)


def _nearest(queries: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Worked out again from the two rows, so that equal distances are equal on any machine."""
    nearest = references[pairwise_distances_argmin_min(queries, references)[0]]
    return np.linalg.norm(queries - nearest, axis=1).round(9)


def _equal_shares(
    made: pd.DataFrame, train: pd.DataFrame, sealed: pd.DataFrame, kinds: Kinds, group: str | None
) -> tuple[Score, Score]:
    """Of the synthetic rows and of real ones. A split by time, or one that keeps equal rows together, has too few."""
    tables = [rows[list(measured(kinds))] for rows in (made, train, sealed)]
    keys = pd.util.hash_pandas_object(pd.concat(tables), index=False).to_numpy()  # which gives all the same types
    of_made, of_train, of_sealed = np.split(keys, np.cumsum([len(made), len(train)]))
    holders = pd.Series(units_in(train, group)).groupby(of_train).transform("nunique").to_numpy()
    copied, *real = (
        share_score(mean(is_equal, np.ones(len(is_equal))), np.arange(len(is_equal)))
        for is_equal in (np.isin(of_made, of_train), np.isin(of_sealed, of_train), holders > 1)
    )
    return copied, max(real, key=lambda share: share.value)
