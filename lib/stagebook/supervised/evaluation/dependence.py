"""Partial dependence: how the prediction moves with one column, all else as it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery_of, panel
from stagebook.display.words import FEWEST_NAMED, number, percent, quoted, shorten
from stagebook.params.section import Kind
from stagebook.scoring.outcome import Outcome, predictions

MOST_COLUMNS = 6
MOST_LEVELS = 6

# A budget of time: each column costs their product in predictions.
POINTS = 12
ROWS = 150

# A curve "rises and falls" if its net change is under both shares. Judgements.
NET_SHARE_OF_TRAVEL = 0.5
NET_SHARE_OF_RANGE = 0.6

DIRECTIONS = {
    ("level", True): ("{level} → higher", "{level} → more {label}"),
    ("number", True): ("higher → higher", "higher → more {label}"),
    ("number", False): ("higher → lower", "higher → less {label}"),
    ("date", True): ("later → higher", "later → more {label}"),
    ("date", False): ("later → lower", "later → less {label}"),
}
"""By the column's kind and whether the prediction rises: the words in regression, and in classification."""


@dataclass(frozen=True, eq=False, repr=False)
class Dependence(Result):
    """Per column, the mean prediction at each of its values: the number, or the probability of each class shown."""

    curves: dict[str, pd.DataFrame]
    of_classes: bool

    def to_frame(self) -> pd.DataFrame:
        return pd.concat(self.curves, names=["column", "value"])

    def direction(self, name: str) -> str:
        """A few words on the effect, about the class whose probability moves most."""
        curves = self.curves[name]
        curve = curves[(curves.max() - curves.min()).idxmax()]
        if curve.index.dtype.kind in "fM":
            net = curve.iloc[-1] - curve.iloc[0]
            travel = np.abs(np.diff(curve)).sum()
            if abs(net) < min(NET_SHARE_OF_TRAVEL * travel, NET_SHARE_OF_RANGE * np.ptp(curve.to_numpy())):
                return "rises and falls"
            case = "date" if curve.index.dtype.kind == "M" else "number", bool(net > 0)
        else:
            case = "level", True
        in_regression, in_classification = DIRECTIONS[case]
        template = in_classification if self.of_classes else in_regression
        return template.format(level=shorten(curve.idxmax(), 18), label=quoted(shorten(curve.name, 16)))

    @property
    def directions(self) -> dict[str, str]:
        return {name: self.direction(name) for name in self.curves}

    def sentence(self) -> str:
        name, curves = next(iter(self.curves.items()))
        curve = curves[(curves.max() - curves.min()).idxmax()]
        if self.of_classes:
            return (
                f"Across {quoted(name)}, the average probability of {quoted(curve.name)} ranges from "
                f"{percent(curve.min())} to {percent(curve.max())}."
            )
        return (
            f"Across {quoted(name)}, the average prediction ranges from {number(curve.min())} to {number(curve.max())}."
        )

    def evidence(self) -> list[str]:
        everything = self.to_frame().to_numpy()
        margin = 0.06 * np.ptp(everything) or 0.5
        limits = everything.min() - margin, everything.max() + margin
        return [gallery_of(lambda name: self._panel(name, limits), self.curves)]

    def _panel(self, name: str, limits: tuple[float, float]) -> Any:
        curves = self.curves[name]
        first = name == next(iter(self.curves))
        ax = panel(f"Partial dependence on {name}: {self.direction(name)}")
        if not self.of_classes:
            up = "Prediction"
        elif curves.shape[1] > 1:
            up = "Probability"
        else:
            up = f"P({shorten(curves.columns[0], 14)})"
        if curves.index.dtype.kind in "fM":
            lines = ax.plot(curves.index, curves.to_numpy())
            ax.set(ylim=limits, ylabel=up)
            if curves.index.dtype.kind == "M":
                ax.set_xticks(curves.index[[0, -1]], curves.index[[0, -1]].strftime("%Y-%m-%d"))
            else:
                ax.locator_params(axis="x", nbins=3)
        else:
            lines = ax.plot(curves.to_numpy(), range(len(curves)), "o")
            ax.set_yticks(range(len(curves)), [shorten(level, 14) for level in curves.index])
            ax.set(xlim=limits, xlabel=up, ylim=(len(curves) - 0.5, -0.5))
            ax.locator_params(axis="x", nbins=3)
            ax.grid(axis="y", color=theme.RULE)
        if first and len(lines) > 1:
            ax.legend(lines, [shorten(label, 12) for label in curves], fontsize=7.5)
        ax.set_title(shorten(name, 24))
        return ax


def partial_dependence(
    model: Any, X: pd.DataFrame, outcome: Outcome, columns: list[str], kinds: dict[str, Kind]
) -> Dependence | None:
    """For the first few `columns` that are not free text, over the rows of `X`. None if there is nothing to show."""
    grids = {name: _grid(X[name], kinds[name]) for name in columns if kinds[name] in ("number", "category", "date")}
    grids = dict([(name, grid) for name, grid in grids.items() if len(grid) > 1][:MOST_COLUMNS])
    if not grids:
        return None
    rows = X.sample(min(ROWS, len(X)), random_state=0)
    commonest = list(outcome.truth.value_counts().index[: len(theme.PALETTE) - 2]) if outcome.classes else []
    shown = [outcome.positive] if outcome.positive is not None else commonest or ["prediction"]
    copies = [
        rows.iloc[np.tile(np.arange(len(rows)), len(grid))].assign(**{name: grid.repeat(len(rows)).array})
        for name, grid in grids.items()
    ]
    answers = predictions(model, pd.concat(copies, ignore_index=True), outcome.classes)
    parts = np.split(answers, np.cumsum([len(copy) for copy in copies[:-1]], dtype=int))
    curves = {}
    for (name, grid), part in zip(grids.items(), parts, strict=True):
        predicted = part.reshape(len(grid), len(rows), -1)
        curve = pd.DataFrame(predicted.mean(axis=1), grid, outcome.classes or shown)[shown]
        curves[name] = (
            curve.sort_values(shown[0], ascending=False, kind="stable") if kinds[name] == "category" else curve
        )
    return Dependence(curves, bool(outcome.classes))


def _grid(values: pd.Series, kind: Kind) -> pd.Index:
    if kind == "category":
        counts = values.value_counts()
        return counts.index[counts >= FEWEST_NAMED][:MOST_LEVELS]
    return pd.Index(values.quantile(np.linspace(0.03, 0.97, POINTS), interpolation="nearest").dropna().unique())
