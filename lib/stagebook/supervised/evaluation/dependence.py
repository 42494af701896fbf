"""Partial dependence: how the prediction moves with one column, all else as it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.aliases import is_private, is_target_private, shown, shown_class
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery_of, panel
from stagebook.display.labels import shorten
from stagebook.display.words import FEWEST_NAMED, number, percent, quoted
from stagebook.params.section import Kind
from stagebook.scoring.outcome import Outcome, predictions
from stagebook.table.dates import are_open_ends

MOST_COLUMNS = 6
MOST_LEVELS = 6

# A budget of time: each column costs their product in predictions.
POINTS = 12
ROWS = 150

EDGE = 0.03
"""A curve leaves out this share of the rows at each end. A judgement."""
SCREENED_LEVELS = 300
"""A budget of time: so many of a category's commonest labels are tried, on a few rows each."""
FEWEST_TO_SCREEN = 6

# What a remark on a curve may rest on. Judgements.
FEWEST_ROWS, LEAST_SHARE = 20, 0.1
"""A label is rare with fewer rows than this, unless it has this share of them."""
FLAT = 0.05
"""Of the predictions' standard deviation: a curve with a smaller range gets no remark."""
CANCELLED = 1 / 3
"""Of the range of single rows' curves: with less left in their mean, the rows move in different directions."""
SETBACK = 0.25
"""Of a curve's range: a larger move against its direction is a turn."""

DIRECTIONS = {
    ("level", "up"): ("{level} → higher", "{level} → more {label}"),
    ("level", "down"): ("{level} → lower", "{level} → less {label}"),
    ("number", "up"): ("higher → higher", "higher → more {label}"),
    ("number", "down"): ("higher → lower", "higher → less {label}"),
    ("date", "up"): ("later → higher", "later → more {label}"),
    ("date", "down"): ("later → lower", "later → less {label}"),
}
"""By the column's kind and the curve's shape: the words in regression, and in classification."""
TURNS = {
    "peak": ("rises, then falls", "more {label}, then less"),
    "trough": ("falls, then rises", "less {label}, then more"),
    "waves": ("rises and falls", "rises and falls"),
    "cancelled": ("depends on other columns", "depends on other columns"),
}
NO_WORDS = ("", "")


@dataclass(frozen=True, eq=False, repr=False)
class Dependence(Result):
    """Per column, the mean prediction at each of its values: the number, or the probability of each class shown."""

    curves: dict[str, pd.DataFrame]
    of_classes: bool
    directions: dict[str, str]
    """A few words on each curve, about the class whose probability moves most. Empty where none would be sound."""

    def to_frame(self) -> pd.DataFrame:
        return pd.concat(self.curves, names=["column", "value"])

    def sentence(self) -> str:
        name, curves = next(iter(self.curves.items()))
        curve = curves[(curves.max() - curves.min()).idxmax()]
        if self.of_classes:
            return (
                f"Across the values shown of {quoted(name)}, the average probability of {quoted(curve.name)} ranges "
                f"from {percent(curve.min())} to {percent(curve.max())}."
            )
        return (
            f"Across the values shown of {quoted(name)}, the average prediction ranges from {number(curve.min())} "
            f"to {number(curve.max())}."
        )

    def evidence(self) -> list[str]:
        everything = self.to_frame().to_numpy()
        margin = 0.06 * np.ptp(everything) or 0.5
        limits = everything.min() - margin, everything.max() + margin
        return [gallery_of(lambda name: self._panel(name, limits), self.curves)]

    def _panel(self, name: str, limits: tuple[float, float]) -> Any:
        curves = self.curves[name]
        first = name == next(iter(self.curves))
        ax = panel(f"Partial dependence on {name}: {self.directions[name] or 'no plain direction'}")
        if not self.of_classes:
            up = "Prediction"
        elif curves.shape[1] > 1:
            up = "Probability"
        else:
            up = f"P({shorten(curves.columns[0], 14)})"
        if curves.index.dtype.kind in "fM":
            lines = ax.plot(curves.index, curves.to_numpy())
            ax.set(ylim=limits, ylabel=up)
            if is_private(name):
                ax.set_xticks([])
            elif curves.index.dtype.kind == "M":
                ax.set_xticks(curves.index[[0, -1]], curves.index[[0, -1]].strftime("%Y-%m-%d"))
            else:
                ax.locator_params(axis="x", nbins=3)
        else:
            lines = ax.plot(curves.to_numpy(), range(len(curves)), "o")
            ax.set_yticks(range(len(curves)), [shorten(shown(name, level), 14) for level in curves.index])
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
    labels = [outcome.positive] if outcome.positive is not None else commonest
    at = [outcome.classes.index(label) for label in labels] or [0]
    titles = [shown_class(label) for label in labels] or ["prediction"]

    def predict(rows: pd.DataFrame, grids: dict[str, pd.Index]) -> dict[str, np.ndarray]:
        return {name: part[:, :, at] for name, part in _with_values(model, rows, grids, outcome.classes).items()}

    counts = {name: X[name].value_counts() for name in grids if kinds[name] == "category"}
    for name in counts:
        if len(grid := grids[name]) > MOST_LEVELS:
            few = rows.head(max(FEWEST_TO_SCREEN, POINTS * ROWS // len(grid)))
            grids[name] = _telling_levels(predict(few, {name: grid})[name].mean(axis=1), counts[name].loc[grid])
    curves, directions = {}, {}
    for name, predicted in predict(rows, grids).items():
        curve = pd.DataFrame(predicted.mean(axis=1), grids[name], titles)
        moving = np.ptp(curve.to_numpy(), axis=0).argmax()
        level, words = "", NO_WORDS
        if name in counts:
            sizes = counts[name].loc[curve.index]
            common = (sizes >= min(FEWEST_ROWS, LEAST_SHARE * len(X))).to_numpy()
            level, words = _level_in_words(predicted[common, :, moving], sizes[common])
            curve = curve.sort_values(titles[0], ascending=False, kind="stable")
        elif list(curve.index) == [0, 1]:  # a flag
            level, words = _level_in_words(predicted[:, :, moving], pd.Series(1, ["0", "1"]))
        else:
            words = _curve_in_words(predicted[:, :, moving], kinds[name])
        template = words[1] if outcome.classes else words[0]
        curves[name] = curve
        directions[name] = template.format(
            level=shorten(shown(name, level), 18), label=quoted(shorten(titles[moving], 16))
        )
    return Dependence(curves, bool(outcome.classes), directions)


def _with_values(
    model: Any, rows: pd.DataFrame, grids: dict[str, pd.Index], classes: tuple[str, ...]
) -> dict[str, np.ndarray]:
    """Per column, the predictions by value, row and class. They are made in one call, which costs far less."""
    copies = [
        rows.iloc[np.tile(np.arange(len(rows)), len(grid))].assign(**{name: grid.repeat(len(rows)).array})
        for name, grid in grids.items()
    ]
    answers = predictions(model, pd.concat(copies, ignore_index=True), classes)
    parts = np.split(answers, np.cumsum([len(copy) for copy in copies[:-1]], dtype=int))
    return {name: part.reshape(len(grids[name]), len(rows), -1) for name, part in zip(grids, parts, strict=True)}


def _grid(values: pd.Series, kind: Kind) -> pd.Index:
    if kind == "date":
        values = values[~are_open_ends(values.to_numpy())]
    counts = values.value_counts()
    if kind == "category":
        return counts.index[counts >= FEWEST_NAMED][:SCREENED_LEVELS]
    edge = EDGE
    if is_target_private():  # the prediction at a value that few rows reach may be their own
        edge = min(0.5, max(EDGE, FEWEST_NAMED / max(values.count(), 1)))
    grid = pd.Index(values.quantile(np.linspace(edge, 1 - edge, POINTS), interpolation="nearest").dropna().unique())
    return grid if len(grid) > 1 else counts.index[counts >= FEWEST_ROWS][:POINTS].sort_values()


def _telling_levels(means: np.ndarray, sizes: pd.Series) -> pd.Index:
    """The commonest label, to compare with, and those that account for most of the predictions' variance."""
    shares = sizes.to_numpy() * ((means - np.average(means, axis=0, weights=sizes)) ** 2).sum(axis=1)
    shares[0] = np.inf
    return sizes.index[np.argsort(-shares, kind="stable")[:MOST_LEVELS]]


def _without_direction(predicted: np.ndarray) -> tuple[str, str] | None:
    """The words for a mean curve that says little. `predicted` has a line per value and a column per row."""
    if len(predicted) < 2 or (each := np.ptp(predicted, axis=0).mean()) <= FLAT * predicted.std() + 1e-12:
        return NO_WORDS
    return TURNS["cancelled"] if np.ptp(predicted.mean(axis=1)) < CANCELLED * each else None


def _level_in_words(predicted: np.ndarray, sizes: pd.Series) -> tuple[str, tuple[str, str]]:
    """The label that accounts for most, or of two the higher, and the words for it."""
    if words := _without_direction(predicted):
        return "", words
    gaps = predicted.mean(axis=1) - np.average(predicted.mean(axis=1), weights=sizes)
    at = gaps.argmax() if len(gaps) == 2 else (sizes.to_numpy() * gaps**2).argmax()
    return sizes.index[at], DIRECTIONS["level", "up" if gaps[at] > 0 else "down"]


def _curve_in_words(predicted: np.ndarray, kind: Kind) -> tuple[str, str]:
    if words := _without_direction(predicted):
        return words
    curve = predicted.mean(axis=1)

    def climbs(part: np.ndarray) -> bool:
        return (np.maximum.accumulate(part) - part).max() <= SETBACK * np.ptp(curve)

    for shape, turned in (("up", curve), ("down", -curve)):
        if climbs(turned):
            return DIRECTIONS[kind, shape]
    for shape, turned in (("peak", curve), ("trough", -curve)):
        if climbs(turned[: turned.argmax() + 1]) and climbs(-turned[turned.argmax() :]):
            return TURNS[shape]
    return TURNS["waves"]
