"""Partial dependence: how the prediction moves with one column, all else as it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.aliases import is_private, is_target_private, shown, shown_class
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery_of, panel
from stagebook.display.labels import told_apart, width_of, wrapped
from stagebook.display.panels import LEGEND
from stagebook.display.words import FEWEST_NAMED, numbers, percent, quoted
from stagebook.language import N_, tr
from stagebook.params.section import Kind
from stagebook.scoring.outcome import Outcome, predictions
from stagebook.supervised.evaluation.classes import in_shown_order
from stagebook.table.dates import are_open_ends

MOST_COLUMNS = 6
MOST_LEVELS = 6
TITLE_WIDTH, LEVEL_WIDTH, REMARK_WIDTH = 32, 16, 28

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
    ("level", "up"): (N_("{level} → higher"), N_("{level} → more {label}")),
    ("level", "down"): (N_("{level} → lower"), N_("{level} → less {label}")),
    ("number", "up"): (N_("higher → higher"), N_("higher → more {label}")),
    ("number", "down"): (N_("higher → lower"), N_("higher → less {label}")),
    ("date", "up"): (N_("later → higher"), N_("later → more {label}")),
    ("date", "down"): (N_("later → lower"), N_("later → less {label}")),
}
"""By the column's kind and the curve's shape: the words in regression, and in classification."""
TURNS = {
    "peak": (N_("rises, then falls"), N_("more {label}, then less")),
    "trough": (N_("falls, then rises"), N_("less {label}, then more")),
    "waves": (N_("rises and falls"), N_("rises and falls")),
    "cancelled": (N_("depends on other columns"), N_("depends on other columns")),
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
            return tr(
                "Across the values shown of {column}, the average probability of {label} ranges from {low} to {high}.",
                column=quoted(name),
                label=quoted(curve.name),
                low=percent(curve.min()),
                high=percent(curve.max()),
            )
        low, high = numbers([curve.min(), curve.max()])
        return tr(
            "Across the values shown of {column}, the average prediction ranges from {low} to {high}.",
            column=quoted(name),
            low=low,
            high=high,
        )

    def evidence(self) -> list[str]:
        everything = self.to_frame().to_numpy()
        margin = 0.06 * np.ptp(everything) or 0.5
        limits = everything.min() - margin, everything.max() + margin
        return [gallery_of(lambda name: self._panel(name, limits), self.curves)]

    def _panel(self, name: str, limits: tuple[float, float]) -> Any:
        curves = self.curves[name]
        direction = self.directions[name] or tr("no plain direction")
        title = dict(zip(self.curves, wrapped(self.curves, TITLE_WIDTH), strict=True))[name]
        is_curve = curves.index.dtype.kind in "fM"
        levels = [] if is_curve else wrapped((shown(name, level) for level in curves.index), LEVEL_WIDTH)
        has_key = name == next(iter(self.curves)) and curves.shape[1] > 1
        key = wrapped(curves.columns, TITLE_WIDTH) if has_key else []
        size = 2.9, 2.0 + 0.16 * (len(key) + "".join([title, *levels, *key]).count("\n"))
        ax = panel(tr("Partial dependence on {column}: {direction}", column=name, direction=direction), size)
        up = tr("Probability") if self.of_classes else tr("Prediction")
        if self.of_classes and curves.shape[1] == 1 and width_of(str(curves.columns[0])) <= LEVEL_WIDTH:
            up = f"P({curves.columns[0]})"
        if is_curve:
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
            ax.set_yticks(range(len(curves)), levels)
            ax.set(xlim=limits, xlabel=up, ylim=(len(curves) - 0.5, -0.5))
            ax.locator_params(axis="x", nbins=3)
            ax.grid(axis="y", color=theme.RULE)
        if key:
            ax.figure.legend(lines, key, **LEGEND)
        ax.figure.suptitle(title, x=0.015, ha="left", fontsize=9.5, fontweight="bold")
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
    drawn = len(theme.PALETTE) - 2
    commonest = in_shown_order(outcome, outcome.truth.value_counts().index[:drawn]) if outcome.classes else []
    labels = [outcome.positive] if outcome.positive is not None else commonest
    at = [outcome.classes.index(label) for label in labels] or [0]
    titles = [shown_class(label) for label in labels] or ["prediction"]
    classes = [shown_class(label) for label in outcome.classes]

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
        level = _among(shown(name, level), [shown(name, one) for one in curve.index] if name in counts else [])
        directions[name] = tr(template, level=level, label=quoted(_among(titles[moving], classes)))
    return Dependence(curves, bool(outcome.classes), directions)


def _among(label: Any, others: list[Any]) -> str:
    """Short enough for a remark, and unlike the `others` of its kind."""
    return told_apart([label, *others], REMARK_WIDTH)[0]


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
    """The commonest label, the highest and the lowest, and those that account for most of the predictions' variance."""
    shares = sizes.to_numpy() * ((means - np.average(means, axis=0, weights=sizes)) ** 2).sum(axis=1)
    moving = means[:, np.ptp(means, axis=0).argmax()]
    shares[[0, moving.argmax(), moving.argmin()]] = np.inf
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
