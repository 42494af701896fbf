"""Which columns a model relies on: how much worse it does when each is shuffled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from stagebook.compute.parallel import parallel_map
from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import canvas
from stagebook.display.front_page import Driver, Drivers
from stagebook.display.intervals import chart_size, draw_intervals
from stagebook.display.measures import measure
from stagebook.display.words import count, names, number
from stagebook.scoring.estimates import Estimate, average
from stagebook.scoring.intervals import Score, resampled, written
from stagebook.scoring.metrics import loss, usual_metric
from stagebook.scoring.outcome import Outcome, predictions

# Budgets of time and memory.
MOST_ROWS = 1500
MOST_COLUMNS = 40
ROWS_TO_PREDICT = 40_000
ROWS_WORTH_SHARING = 10_000
CELLS_AT_ONCE = 3_000_000

MOST_DRAWN = 12


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Result):
    """The rise in the loss per column, the largest first."""

    rises: dict[str, Score]
    metric: str
    caveats: list[str]

    @property
    def clear(self) -> list[str]:
        """The columns whose interval lies above zero, and whose rise is at least a hundredth of the largest."""
        largest = next(iter(self.rises.values())).value
        return [name for name, rise in self.rises.items() if rise.low > 0 and rise.value > largest / 100]

    def drivers(self, remarks: Mapping[str, str]) -> Drivers:
        """For the front page. `remarks` says in a few words how each column acts."""
        rises = written(self.rises)
        lines = [Driver(name, rises[name]["value"] or 0.0, remarks.get(name, "")) for name in self.clear]
        note = "Bars show how much the model relies on a column. That does not make it a cause."
        return Drivers("What drives it?", lines, note if lines else self.sentence())

    def to_dict(self, remarks: Mapping[str, str] | None = None) -> dict[str, Any]:
        """For `summary.json`."""
        return {"importance": written(self.rises), "drivers": self.drivers(remarks or {}).to_dict()}

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: vars(rise) for name, rise in self.rises.items()}).T.rename_axis("column")

    def sentence(self) -> str:
        if all(math.isnan(rise.low) for rise in self.rises.values()):
            return "The test rows are too few, or of too few groups, to tell which columns matter."
        if not self.clear:
            return " ".join(["No column clearly matters on these rows: every interval includes zero.", *self.caveats])
        if larger := list(takewhile(lambda name: name not in self.clear, self.rises)):
            found = f"The model clearly relies on {names(self.clear[:3])}."
            doubt = f"The effect of {names(larger)} is larger, but too uncertain to be told from chance."
            return " ".join([found, doubt, *self.caveats])
        sentences = [f"The model relies most on {names(self.clear[:3])}."]
        if others := len(self.rises) - len(self.clear):
            sentences.append(f"For {count(others, 'other column')}, the effect is tiny or could be chance.")
        return " ".join([*sentences, *self.caveats])

    def plot(self, ax: Any = None) -> Any:
        shown, title = dict(list(self.rises.items())[:MOST_DRAWN]), measure(self.metric).inline
        ranking = "; ".join(f"{name} {number(rise.value, 2)}" for name, rise in shown.items())
        ax = canvas(ax, f"Worsening of {title} when a column is shuffled: {ranking}", chart_size(len(shown)))
        draw_intervals(ax, shown, [theme.ACCENT if name in self.clear else theme.BASELINE for name in shown])
        ax.axvline(0, color=theme.BASELINE, linewidth=1)
        ax.set_xlabel(f"Worsening of {title} when shuffled")
        return ax


def permutation_importance(model: Any, X: pd.DataFrame, outcome: Outcome, *, seed: int = 0) -> Importance:
    """By original column, on rows that `model` never saw. `outcome` holds its predictions for `X`."""
    rng = np.random.default_rng(seed)
    metric = usual_metric(outcome)
    caveats = []
    if len(X) > MOST_ROWS:
        rows = np.sort(rng.choice(len(X), MOST_ROWS, replace=False))
        X, outcome = X.iloc[rows], outcome.take(rows)
        caveats.append(f"It is measured on a random {MOST_ROWS:,} rows.")
    shuffler = _Shuffler(model, X, outcome, metric, rng)
    columns = list(X.columns)
    while len(columns) > MOST_COLUMNS:
        columns = shuffler.shortlist(columns)
    if len(columns) < X.shape[1]:
        caveats.append(
            f"Shuffling the {X.shape[1]:,} columns in blocks picked out {len(columns)} to measure one by one."
        )
    repeats = int(np.clip(ROWS_TO_PREDICT // (len(X) * len(columns)), 2, 10))
    rises = shuffler.rises([[name] for name in columns for _ in range(repeats)])
    means = {name: average(rises[at * repeats : (at + 1) * repeats]) for at, name in enumerate(columns)}
    ranked = sorted(means.items(), key=lambda item: -np.nan_to_num(item[1].value))
    return Importance({name: resampled(r.value, r.influence, outcome.units) for name, r in ranked}, metric, caveats)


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
