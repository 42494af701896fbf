"""Find a column that is filled in for one outcome only, such as the reason for leaving."""

import numpy as np
from scipy import stats

from stagebook.display.words import percent, quoted
from stagebook.explore.columns import Column
from stagebook.language import N_, tr, trc

# All are judgements, tried on the tables of benchmarks/leaks.py.
PURITY = 0.97
"""Of the filled rows, the share that must have that outcome."""
PURITY_IF_COVERED = 0.5
"""The same where most of the rarer outcome's rows are filled, since a few exceptions among the many others add up."""
TIMES_AS_OFTEN = 50
"""How much more often it must be filled with that outcome than without."""
COVER_OF_RARER = 0.2
COVER = 0.5
"""The share of that outcome's rows that must be filled. Less will do if it is the rarer one, and the column no flag."""
CHANCE = 1e-6
"""Fisher's exact test must give less than this."""
OFTEN_ZERO = 0.1
"""An amount that is zero in this share of the rows has two outcomes: zero or not."""

# By what the column holds where it is not filled.
SENTENCES = {
    "missing": N_(
        "{column} is filled in for {inside} of the rows where {target} is {outcome}, and for {outside} "
        "of the others, so it may be recorded only after the outcome."
    ),
    "zero": N_(
        "{column} is other than zero in {inside} of the rows where {target} is {outcome}, and in {outside} of the "
        "others, so it may be recorded only after the outcome."
    ),
    "constant": N_(
        "{column} departs from one fixed value in {inside} of the rows where {target} is {outcome}, "
        "and in {outside} of the others, so it may be recorded only after the outcome."
    ),
}


class OneSided:
    """A sample of the target. `whole` is all of it, and `groups` numbers the rows of the sample."""

    def __init__(self, outcome: Column, whole: Column, groups: np.ndarray) -> None:
        self.target, self.groups = outcome.name, groups
        self.sides: dict[str, np.ndarray] = {}
        self.weights = np.ones(len(outcome.values))
        if not outcome.ordered:
            classes = outcome.values.astype(int)
            self.weights = whole.counts()[classes] / outcome.counts()[classes]
            self.sides = {quoted(outcome.labels[level]): classes == level for level in np.unique(classes)}
        elif np.mean(outcome.values == 0) >= OFTEN_ZERO:
            self.sides = {trc("outcome", "zero"): outcome.values == 0, trc("outcome", "not zero"): outcome.values != 0}

    def describe(self, column: Column) -> str:
        """How the column gives an outcome away, or nothing."""
        if not self.sides:
            return ""
        if column.missing.any() and (said := self._by(column, ~column.missing, "missing", flag=False)):
            return said
        values, counts = np.unique(column.present, return_counts=True)
        # Among several classes, a trait that one of them has to itself is what tells kinds apart.
        if len(values) < 2 or (len(self.sides) > 2 and (len(values) == 2 or values[counts.argmax()] != 0)):
            return ""
        for blank in values if len(values) == 2 else [values[counts.argmax()]]:
            filled = ~column.missing & (column.values != blank)
            held = "zero" if column.kind == "number" and blank == 0 else "constant"
            if said := self._by(column, filled, held, flag=len(values) == 2):
                return said
        return ""

    def _by(self, column: Column, filled: np.ndarray, held: str, *, flag: bool) -> str:
        for outcome, side in self.sides.items():
            rows, hits = self.weights @ side, self.weights @ (side & filled)
            other_rows, other_hits = self.weights @ ~side, self.weights @ (~side & filled)
            inside, outside = hits / rows, other_hits / other_rows
            if flag and rows > other_rows:  # a condition without which the rarer outcome cannot happen
                continue
            covers = inside >= (COVER_OF_RARER if rows <= other_rows and not flag else COVER)
            purity = PURITY_IF_COVERED if inside >= COVER and rows <= other_rows else PURITY
            pure = hits >= purity * (hits + other_hits) and inside >= TIMES_AS_OFTEN * outside
            if covers and pure and self._chance(side, filled) < CHANCE:
                named = {"column": quoted(column.name), "target": quoted(self.target), "outcome": outcome}
                return tr(SENTENCES[held], inside=percent(inside), outside=percent(outside), **named)
        return ""

    def _chance(self, side: np.ndarray, filled: np.ndarray) -> float:
        """A group whose rows all have one outcome counts once."""
        _, first, members = np.unique(self.groups, return_index=True, return_inverse=True)
        counted = np.bincount(members, side != side[first][members])[members] > 0
        counted[first] = True
        side, filled = side[counted], filled[counted]
        return float(stats.hypergeom.sf((side & filled).sum() - 1, len(side), side.sum(), filled.sum()))
