"""Which columns a model relies on: how much worse it does when each is shuffled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.compute.parallel import parallel_map
from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import canvas
from stagebook.display.front_page import Driver, Drivers
from stagebook.display.intervals import chart_size, draw_intervals
from stagebook.display.measures import measure
from stagebook.display.words import count, names, number, quoted
from stagebook.language import sentences, tr, trc
from stagebook.scoring.estimates import Estimate, average
from stagebook.scoring.intervals import TAIL, Score, resampled, written
from stagebook.scoring.metrics import loss, usual_metric
from stagebook.scoring.outcome import Outcome, predictions

# Budgets of time and memory.
MOST_ROWS = 1500
MOST_COLUMNS = 40
ROWS_TO_PREDICT = 40_000
ROWS_WORTH_SHARING = 10_000
CELLS_AT_ONCE = 3_000_000

MOST_DRAWN = 12
FALSE_DRIVERS = 0.05
"""The most often that any column that plays no part is named."""


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Result):
    """The rise in the loss per column, the largest first."""

    rises: dict[str, Score]
    metric: str
    caveats: list[str]
    tried: int = 0
    """How many columns could have come out on top, if more than were measured one by one."""
    units: int = 1000
    """The independent pieces of evidence behind each interval."""
    useful: bool = True
    """Whether the test or the validation shows that the model has learned anything."""
    time: str | None = None
    """The column by which the test rows all come after the training rows."""

    @cached_property
    def clear(self) -> list[str]:
        """The columns whose rise is at least a hundredth of the largest, and beyond chance among so many (Holm)."""
        if not self.useful:
            return []
        chances = {name: _chance(rise, self.units) for name, rise in self.rises.items() if rise.low > 0}
        tried, passed = max(self.tried, len(self.rises)), set[str]()
        for name in sorted(chances, key=chances.__getitem__):
            if chances[name] * (tried - len(passed)) > FALSE_DRIVERS:
                break
            passed.add(name)
        largest = next(iter(self.rises.values())).value
        return [name for name, rise in self.rises.items() if name in passed and rise.value > largest / 100]

    @property
    def _unsure(self) -> list[str]:
        """The columns that rank above a clear one. Left out, they would make it look the most important."""
        least = self.rises[self.clear[-1]].value if self.clear else math.inf
        return [name for name, rise in self.rises.items() if rise.value > least and name not in self.clear]

    @property
    def _doubt(self) -> str:
        if not (larger := self._unsure):
            return ""
        below = next(name for name in self.clear if self.rises[name].value < self.rises[larger[-1]].value)
        return tr(
            "It may rely on {columns} as much as on {clear}, but the test cannot tell that from chance.",
            columns=names(larger, 3),
            clear=quoted(below),
        )

    @property
    def _untold_trend(self) -> str:
        if self.time not in self.rises or self.time in (*self.clear, *self._unsure):
            return ""
        return tr(
            "The test rows all come after the training rows, so shuffling {column} among them cannot show a trend.",
            column=quoted(self.time),
        )

    def drivers(self, remarks: Mapping[str, str]) -> Drivers:
        """For the front page. `remarks` says in a few words how each column acts."""
        rises = written(self.rises)
        shown = {name: remarks.get(name, "") for name in self.clear} | dict.fromkeys(
            self._unsure, tr("could be chance")
        )
        lines = [Driver(name, rises[name]["value"] or 0.0, shown[name]) for name in rises if name in shown]
        note = tr("Bars show how much the model relies on a column. That does not make it a cause.")
        return Drivers(tr("What drives it?"), lines, sentences(note, self._untold_trend) if lines else self.sentence())

    def to_dict(self, remarks: Mapping[str, str] | None = None) -> dict[str, Any]:
        """For `summary.json`."""
        return {"importance": written(self.rises), "drivers": self.drivers(remarks or {}).to_dict()}

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: vars(rise) for name, rise in self.rises.items()}).T.rename_axis("column")

    def sentence(self) -> str:
        if all(math.isnan(rise.low) for rise in self.rises.values()):
            return tr("The test rows are too few, or of too few groups, to tell which columns matter.")
        if not self.useful:
            return tr("The model has not been shown to beat the baseline, so no column can be said to drive it.")
        if not self.clear:
            found = tr(
                "The test cannot tell which columns matter: its rows are too few, or columns stand in for each other."
            )
            return sentences(found, *self.caveats)
        if leading := list(takewhile(self.clear.__contains__, self.rises))[:3]:
            said = [tr("The model relies most on {columns}.", columns=names(leading))]
            if further := self.clear[len(leading) :]:
                said.append(tr("It clearly relies on {columns} too.", columns=names(further)))
        else:
            said = [tr("The model clearly relies on {columns}.", columns=names(self.clear))]
        said.append(self._doubt)
        if others := len(self.rises) - len(self.clear) - len(self._unsure) - bool(self._untold_trend):
            rest = count(others, "other column")
            said.append(tr("For {columns}, the effect is tiny or could be chance.", columns=rest))
        return sentences(*said, self._untold_trend, *self.caveats)

    def plot(self, ax: Any = None) -> Any:
        shown, title = dict(list(self.rises.items())[:MOST_DRAWN]), measure(self.metric).inline
        ranking = trc("between clauses", "; ").join(f"{name} {number(rise.value, 2)}" for name, rise in shown.items())
        ax = canvas(
            ax,
            tr("Worsening of {score} when a column is shuffled: {ranking}", score=title, ranking=ranking),
            chart_size(len(shown)),
        )
        draw_intervals(ax, shown, [theme.ACCENT if name in self.clear else theme.BASELINE for name in shown])
        ax.axvline(0, color=theme.BASELINE, linewidth=1)
        ax.set_xlabel(tr("Worsening of {score} when shuffled", score=title))
        return ax


def permutation_importance(
    model: Any, X: pd.DataFrame, outcome: Outcome, *, metric: str = "", seed: int = 0
) -> Importance:
    """By original column, on rows that `model` never saw. `outcome` holds its predictions for `X`."""
    rng = np.random.default_rng(seed)
    metric = metric or usual_metric(outcome)
    caveats = []
    if len(X) > MOST_ROWS:
        rows = np.sort(rng.choice(len(X), MOST_ROWS, replace=False))
        X, outcome = X.iloc[rows], outcome.take(rows)
        caveats.append(tr("It is measured on a random {rows:,} rows.", rows=MOST_ROWS))
    shuffler = _Shuffler(model, X, outcome, metric, rng)
    columns = list(X.columns)
    while len(columns) > MOST_COLUMNS:
        columns = shuffler.shortlist(columns)
    if len(columns) < X.shape[1]:
        caveats.append(
            tr(
                "Shuffling the {columns:,} columns in blocks picked out {kept} to measure one by one.",
                columns=X.shape[1],
                kept=len(columns),
            )
        )
    repeats = int(np.clip(ROWS_TO_PREDICT // (len(X) * len(columns)), 2, 10))
    rises = shuffler.rises([[name] for name in columns for _ in range(repeats)])
    means = {name: average(rises[at * repeats : (at + 1) * repeats]) for at, name in enumerate(columns)}
    ranked = sorted(means.items(), key=lambda item: -np.nan_to_num(item[1].value))
    scores = {name: resampled(rise.value, rise.influence, outcome.units) for name, rise in ranked}
    return Importance(scores, metric, caveats, X.shape[1], outcome.units.max() + 1)


def _chance(rise: Score, units: int) -> float:
    """The one-sided p-value that goes with the lower end of its interval."""
    reach, student = rise.value - rise.low, stats.t(max(units - 1, 1))
    return float(student.sf(student.isf(TAIL) * rise.value / reach)) if reach else 0.0


@dataclass(frozen=True, eq=False)
class _Shuffler:
    model: Any
    X: pd.DataFrame
    outcome: Outcome
    metric: str
    rng: np.random.Generator

    def shortlist(self, columns: list[str]) -> list[str]:
        """Shuffle the columns in blocks, and keep those of the blocks that matter most."""
        blocks = [columns[start::MOST_COLUMNS] for start in range(MOST_COLUMNS)]
        order = np.argsort([-rise.value for rise in self.rises(blocks)], kind="stable")
        kept = max(MOST_COLUMNS // 3, MOST_COLUMNS // len(blocks[0]))
        return [name for at in order[:kept] for name in blocks[at]]

    def rises(self, blocks: list[list[str]]) -> list[Estimate]:
        """Many shuffled copies are predicted in one call, which costs far less than a call for each."""
        before = loss(self.outcome, self.metric)
        at_once = max(1, CELLS_AT_ONCE // self.X.size)
        if len(blocks) * len(self.X) > ROWS_WORTH_SHARING:
            at_once = min(at_once, math.ceil(len(blocks) / 2))
        shuffles = [(block, self.rng.permutation(len(self.X))) for block in blocks]
        calls = [(shuffles[start : start + at_once],) for start in range(0, len(blocks), at_once)]
        predicted = np.split(np.concatenate(parallel_map(self._predicted, calls)), len(blocks))
        return [loss(replace(self.outcome, predicted=part), self.metric) - before for part in predicted]

    def _predicted(self, shuffles: list[tuple[list[str], np.ndarray]]) -> np.ndarray:
        copies = pd.concat([self.X] * len(shuffles), ignore_index=True)
        for name in {name for block, _ in shuffles for name in block}:
            rows = [order if name in block else np.arange(len(order)) for block, order in shuffles]
            copies[name] = self.X[name].iloc[np.concatenate(rows)].reset_index(drop=True)
        return predictions(self.model, copies, self.outcome.classes)
