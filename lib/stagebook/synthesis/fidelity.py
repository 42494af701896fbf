"""How closely synthetic rows follow the real ones: column by column, pair by pair, and all together."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from stagebook.compute.rows import sample
from stagebook.display.blocks import Formats, Result, fold, table
from stagebook.display.labels import told_apart
from stagebook.display.measures import measure
from stagebook.display.words import count, names, percent, quoted
from stagebook.drift.distance import moved
from stagebook.drift.result import DriftResult
from stagebook.explore.association import associate
from stagebook.explore.shift import compare_rows
from stagebook.language import N_, NC_, sentences, tr, trc
from stagebook.scoring.estimates import roc_auc
from stagebook.scoring.intervals import Score, area_score
from stagebook.synthesis.columns import as_floats
from stagebook.synthesis.measured import (
    FEWEST_ROWS,
    MOST_COLUMNS,
    MOST_ROWS,
    Kinds,
    Unmeasured,
    bounds_of,
    held_out,
    measured,
    plain_model,
    stacked,
    too_few,
    units_in,
)

PANELS, LINES, NAME_WIDTH = 3, 5, 80
HARD_TO_TELL, EASY_TO_TELL = 0.65, 0.8
"""Judgements, in ROC AUC."""
LEAST_CHANGE, STANDARD_ERRORS = 0.2, 4
"""Judgements: a mean that changes by this share, or a strength by this much, is reported if it is also that sure."""
MOST_DATES = 5
"""A budget of time: the time between each two of so many dates is compared as a column is."""
LOWER = N_("The mean differs in {columns}: that of {column} is {change} lower in the synthetic rows.")
HIGHER = N_("The mean differs in {columns}: that of {column} is {change} higher in the synthetic rows.")
DRAWN_IN = N_("Extremes are drawn in, so totals may not carry over.")
PAIRS = N_("Over {pairs} of columns, the strength of the relation changes by {change:.2f} on average.")
WORST = N_("It changes most for {first} and {second}, from {training:z.2f} to {synthetic:z.2f}.")
STEADY = N_("No share clearly differs in the {columns} compared. The largest distance is {distance:.2f}.")
CHANGED = N_(
    "The relation of {first} and {second} is not kept: its strength goes from {training:z.2f} to {synthetic:z.2f}."
)
PAIR_COLUMNS = [
    NC_("pair", "first"),
    NC_("pair", "second"),
    NC_("pair", "training"),
    NC_("pair", "synthetic"),
    NC_("pair", "change"),
]
TOLD_APART = {
    "hard": N_("A classifier can hardly tell synthetic rows from real ones: its ROC AUC is {value} ({range})."),
    "partly": N_("A classifier can partly tell synthetic rows from real ones: its ROC AUC is {value} ({range})."),
    "easy": N_("A classifier easily tells synthetic rows from real ones: its ROC AUC is {value} ({range})."),
    "cannot_tell": (
        N_(
            "The rows are too few to say whether a classifier can tell synthetic from real: its ROC AUC is {value} "
            "({range})."
        )
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Distributions(DriftResult):
    means: pd.Series
    """The relative change of each mean that clearly changed, the largest first."""

    HEADING = N_("Synthetic")
    LEGEND_ENTRY = N_("synthetic")
    CHANGE = N_("{column} is {state} in {after} of the synthetic rows and {before} of the training rows.")
    ALT = N_("Paired bars of training and synthetic rows. {change}")

    def to_dict(self) -> dict[str, Any]:
        figures = {"distances": self.lines["distance"], "changed_means": self.means}
        return {"moved": moved(self.lines)} | {key: each.round(6).to_dict() for key, each in figures.items()}

    @property
    def caution(self) -> str:
        """A few extremes can carry a mean, and yet hardly count in a distance."""
        if self.means.empty:
            return ""
        column, change = next(self.means.items())
        fields = {"columns": names(list(self.means.index)), "column": quoted(column), "change": percent(abs(change))}
        return sentences(tr(LOWER if change < 0 else HIGHER, **fields), tr(DRAWN_IN))

    def sentence(self) -> str:
        if far := moved(self.lines):
            said = tr("The synthetic rows differ from the training rows in {columns}.", columns=names(far))
            said = sentences(said, self.change(far[0]))
        else:
            columns, widest = count(len(self.lines), "column"), self.lines["distance"].max()
            said = tr(STEADY, columns=columns, distance=widest)
        return sentences(said, self.caution)

    def evidence(self) -> list[str]:
        return [self._gallery(list(self.lines.index[:PANELS])), *self.tables(LINES)]


@dataclass(frozen=True, eq=False, repr=False)
class Relations(Result):
    """How strongly each pair of columns goes together, in the training rows and in the synthetic ones."""

    pairs: pd.DataFrame
    _error: float = 0.0
    """About the standard error of a change."""

    @property
    def caution(self) -> str:
        """Of the pair that changes most, if that is clear."""
        clear = self.pairs[self.pairs["change"].abs() >= max(LEAST_CHANGE, STANDARD_ERRORS * self._error)]
        return "" if clear.empty else _about_pair(CHANGED, clear.iloc[0])

    def to_frame(self) -> pd.DataFrame:
        """A line for each pair, the most changed first. A strength is negative where one falls as the other rises."""
        return self.pairs.copy()

    def to_dict(self) -> dict[str, Any]:
        changes = self.pairs["change"].abs()
        return {"pairs": len(changes), "mean_change": round(changes.mean(), 6), "most_change": round(changes.max(), 6)}

    def sentence(self) -> str:
        if self.pairs.empty:
            return tr("No pair of columns could be compared.")
        overall = tr(PAIRS, pairs=count(len(self.pairs), "pair"), change=self.pairs["change"].abs().mean())
        return sentences(overall, _about_pair(WORST, self.pairs.iloc[0]))

    def evidence(self) -> list[str]:
        if self.pairs.empty:
            return []
        columns = list(dict.fromkeys([*self.pairs["first"], *self.pairs["second"]]))
        short = dict(zip(columns, told_apart(columns, NAME_WIDTH), strict=True))
        shown = self.pairs.rename(columns=lambda name: trc("pair", name))
        formats: Formats = dict.fromkeys(shown.columns[:2], short.__getitem__)
        formats = {**formats, **dict.fromkeys(shown.columns[2:], "{:z.2f}".format)}
        return [fold(tr("The pairs that change most"), table(shown, formats, most=10))]


def _about_pair(message: str, pair: pd.Series) -> str:
    return tr(message, **pair.to_dict() | {side: quoted(pair[side]) for side in ("first", "second")})


@dataclass(frozen=True, eq=False, repr=False)
class Distinction(Result):
    """How well a classifier tells synthetic rows from real ones."""

    roc_auc: Score

    @property
    def conclusion(self) -> str:
        if self.roc_auc.high < HARD_TO_TELL:
            return "hard"
        if self.roc_auc.low > EASY_TO_TELL:
            return "easy"
        return "partly" if self.roc_auc.low > 0.5 else "cannot_tell"

    def to_dict(self) -> dict[str, Any]:
        return {"conclusion": self.conclusion, "roc_auc": self.roc_auc.to_dict()}

    def sentence(self) -> str:
        kind = measure("roc_auc")
        bounds = bounds_of(kind, self.roc_auc)
        return tr(TOLD_APART[self.conclusion], value=kind.write(self.roc_auc.value), range=bounds)


def compare_distributions(
    made: pd.DataFrame, train: pd.DataFrame, kinds: Kinds, *, group: str | None = None
) -> Distributions | Unmeasured:
    """By the drift test."""
    columns, rows_per_group = list(measured(kinds)), len(train) / (units_in(train, group).max() + 1)
    if len(made) < FEWEST_ROWS or not columns:
        return too_few()
    found = compare_rows(train[columns], made[columns], kinds, rows_per_group=rows_per_group)
    if found.lines.empty:
        return too_few()
    numbers = [name for name in columns if kinds[name] == "number"]
    before, after = (rows[numbers].apply(pd.to_numeric, errors="coerce").astype(float) for rows in (train, made))
    shift, error = (
        after.mean() - before.mean(),
        after.std() * (rows_per_group * (1 / before.count() + 1 / after.count())) ** 0.5,
    )
    is_clear = (shift.abs() > STANDARD_ERRORS * error) & (shift.abs() > LEAST_CHANGE * before.abs().mean())
    means = (shift / before.mean().abs())[is_clear & (before.mean() != 0)].sort_values(key=abs, ascending=False)
    return Distributions(found.lines, found.bins, found.counts, len(made), means)


def compare_relations(made: pd.DataFrame, train: pd.DataFrame, kinds: Kinds) -> Relations:
    """A relation that cannot be tested in the synthetic rows, as where a column became constant, is lost."""
    made, train = sample(made, MOST_ROWS), sample(train, MOST_ROWS)
    dates = [name for name, kind in kinds.items() if kind == "date" and made[name].dtype.kind == "M"][:MOST_DATES]
    spans = {f"{end} − {start}": (start, end) for start, end in combinations(dates, 2)}
    made, train = (
        rows.assign(
            **{
                name: (as_floats(rows[end], True) - as_floats(rows[start], True))
                for name, (start, end) in spans.items()
            }
        )
        for rows in (made, train)
    )
    kinds = {**kinds, **dict.fromkeys(spans, "number")}
    columns = [column for column in stacked([train, made], kinds) if column.relatable][:MOST_COLUMNS]
    if len(columns) < 2 or len(made) < FEWEST_ROWS:
        return Relations(pd.DataFrame(columns=PAIR_COLUMNS))

    def strengths(rows: np.ndarray) -> pd.Series:
        tests = associate([column.take(rows) for column in columns]).set_index(["first", "second"])
        return tests["strength"].mask(tests["rho"] < 0, -tests["strength"])

    real, synthetic = map(strengths, np.split(np.arange(len(train) + len(made)), [len(train)]))
    pairs = pd.DataFrame({"training": real, "synthetic": synthetic.reindex(real.index, fill_value=0.0)}).reset_index()
    pairs[["first", "second"]] = pairs[["first", "second"]].map(lambda position: columns[position].name)
    pairs["change"] = pairs["synthetic"] - pairs["training"]
    pairs = pairs.sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True)
    return Relations(pairs, math.sqrt(1 / len(made) + 1 / len(train)))


def distinguishability(
    made: pd.DataFrame,
    train: pd.DataFrame,
    sealed: pd.DataFrame,
    kinds: Kinds,
    *,
    group: str | None = None,
    seed: int = 0,
) -> Score:
    """The ROC AUC of a model that learns from `train` and some synthetic rows, on `sealed` and the other ones.

    Undefined if the rows are too few.
    """
    if min(len(made), len(train), len(sealed)) < FEWEST_ROWS:
        return Score(math.nan)
    learning, testing = held_out(sample(made, 2 * MOST_ROWS, seed), 1 / 3, group, seed)
    parts = [sample(rows, MOST_ROWS, seed) for rows in (train, learning, sealed, testing)]
    if learning.empty or not (columns := stacked(parts, kinds)):
        return Score(math.nan)
    is_made = np.repeat([False, True, False, True], list(map(len, parts)))
    learned, tested = np.split(is_made, [len(parts[0]) + len(parts[1])])
    model, X = plain_model(columns, pd.Series(learned), seed)
    units = units_in(parts[2], group)
    units = np.append(units, units.max() + 1 + units_in(parts[3], group))
    return area_score(roc_auc(tested, model.predict_proba(X)[:, 1], np.ones(len(X))), units)
