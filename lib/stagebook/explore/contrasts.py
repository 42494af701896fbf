"""Pictures of one column against another, drawn from counts and quantiles alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import paragraphs
from stagebook.display.figures import described_gallery
from stagebook.display.headings import heading, short_names
from stagebook.display.labels import told_apart, width_of, wrapped
from stagebook.display.panels import LEGEND, LIGHT, SMALL, aside, label_rows, percent_ticks, titled
from stagebook.display.words import FEWEST_NAMED, quoted
from stagebook.explore.association import ranks
from stagebook.explore.columns import MOST_LEVELS, Column
from stagebook.explore.distributions import MOST_BARS, box, draw_boxes, set_ticks
from stagebook.explore.wording import share
from stagebook.language import N_, tr

MOST_COLOURS = 4
ACROSS, BESIDE_LABELS, UP = 36, 28, 14
"""The columns of text that a small panel's axes hold."""
LONGEST_NAME = 36
"""In columns of text, on an axis that holds less on two lines."""
MEAN = N_("mean {column}")


@dataclass(frozen=True)
class Plot:
    """Axes whose labels tell apart the columns `among`. They have `room` times a small panel's for them."""

    ax: Axes
    among: Sequence[str]
    room: float = 1

    def name_axes(self, across: str, up: str = "") -> None:
        self.ax.set_xlabel(across, fontsize=SMALL, labelpad=2)
        self.ax.set_ylabel(up, fontsize=SMALL, labelpad=2)

    def name(self, column: Column, width: int, template: str = "{column}") -> str:
        """Over a few lines."""
        width = int(width * self.room)
        return wrapped(
            [tr(template, column=short_names(self.among, max(2 * width - 12, LONGEST_NAME))[column.name])], width, 8
        )[0]

    def share_of(self, column: Column, level: int, width: int) -> str:
        width = int(width * self.room)
        label = told_apart(column.labels, max(2 * width - 14, LONGEST_NAME))[level]
        return wrapped([tr("share {label}", label=quoted(label))], width, 8)[0]

    def label_rows(self, labels: Sequence[str]) -> None:
        label_rows(self.ax, labels, int(16 * self.room**2))


def contrast(column: Column, outcome: Column, title: str, note: str, among: Sequence[str] = ()) -> Axes:
    """A panel that shows how `outcome` changes with `column`. `among` are the columns of the panels beside it."""
    ax = titled("", title, note)
    draw_contrast(Plot(ax, [column.name, outcome.name, *among]), column, outcome)
    return ax


def with_key(draw: Callable[[Any], Axes], items: Iterable[Any]) -> str:
    """A gallery of the contrast that `draw` makes of each item, over a key to the marks that they really have."""
    panels, marks = described_gallery(draw, items, _marks)
    if not marks:
        return ""
    is_shaded, is_dotted = np.any(marks, axis=0)
    key = aside(
        tr("A band or a box holds the middle half of the rows.") if is_shaded else "",
        tr("The dotted line is the share among all rows.") if is_dotted else "",
    )
    return paragraphs(panels, key)


def _marks(ax: Axes) -> tuple[bool, bool]:
    """Whether it has shading, and whether a dotted line."""
    return bool(ax.collections), any(line.get_linestyle() == ":" for line in ax.lines)


def draw_contrast(plot: Plot, column: Column, outcome: Column) -> None:
    """On the rows that have both. The figure gets its alt text."""
    both = ~(column.missing | outcome.missing)
    column, outcome = column.take(both), outcome.take(both)
    if column.ordered and outcome.ordered:
        alt = _trend(plot, column, outcome)
    elif outcome.ordered:
        alt = _boxes(plot, column, outcome)
    elif column.ordered and len(outcome.labels) > 2:
        alt = _boxes(plot, outcome, column)
    elif column.ordered:
        alt = _rising_share(plot, column, outcome.pooled())
    else:
        alt = _shares(plot, column, outcome)
    plot.ax.figure.set_label(alt)


def _bands(column: Column) -> list[np.ndarray]:
    """The rows of each of up to ten ranges."""
    banded = column.banded(int(np.clip(len(column.values) // 20, 3, 10)))
    return [banded.values == band for band in range(len(banded.labels))]


def _trend(plot: Plot, column: Column, outcome: Column) -> str:
    ax = plot.ax
    bands = _bands(column)
    middles = [np.median(column.values[rows]) for rows in bands]
    low, median, high = np.array([np.quantile(outcome.values[rows], [0.25, 0.5, 0.75]) for rows in bands]).T
    by_mean = np.ptp(median) == 0  # an outcome that is mostly one value moves only in its mean
    if by_mean:
        median = np.array([outcome.values[rows].mean() for rows in bands])
    ax.fill_between(middles, low, high, color=LIGHT, alpha=0.6, linewidth=0)
    ax.plot(middles, median, "o-", color=theme.ACCENT, markersize=3)
    set_ticks(ax.xaxis, column)
    set_ticks(ax.yaxis, outcome)
    plot.name_axes(plot.name(column, ACROSS), plot.name(outcome, UP, MEAN if by_mean else "{column}"))
    return tr(
        "Line chart: the {average} of {outcome} goes from {first} where {column} is lowest "
        "to {last} where it is highest.",
        average=heading("mean" if by_mean else "median"),
        outcome=quoted(outcome.name),
        column=quoted(column.name),
        first=outcome.word(median[0]),
        last=outcome.word(median[-1]),
    )


def _rising_share(plot: Plot, column: Column, outcome: Column) -> str:
    ax = plot.ax
    bands, label = _bands(column), outcome.labels[-1]
    chosen = outcome.values == len(outcome.labels) - 1
    shares = [chosen[rows].mean() for rows in bands]
    ax.axhline(chosen.mean(), color=theme.BASELINE, linewidth=1, linestyle=":")
    ax.plot([np.median(column.values[rows]) for rows in bands], shares, "o-", color=theme.ACCENT, markersize=3)
    ax.set_ylim(-0.05 * max(shares), 1.08 * max(shares))
    set_ticks(ax.xaxis, column)
    percent_ticks(ax.yaxis)
    plot.name_axes(plot.name(column, ACROSS), plot.share_of(outcome, -1, UP))
    return tr(
        "Line chart: the share of {label} in {outcome} goes from {first} where {column} is lowest to "
        "{last} where it is highest.",
        label=quoted(label),
        outcome=quoted(outcome.name),
        first=share(shares[0]),
        column=quoted(column.name),
        last=share(shares[-1]),
    )


def _groups(column: Column, outcome: Column) -> dict[str, np.ndarray]:
    """The rows of each label that is shown. A pool of very few rows would show those rows, so it is left out."""
    pooled = column.pooled(MOST_BARS, by=_departures(column, outcome))
    shown = np.flatnonzero(pooled.counts() >= FEWEST_NAMED)
    return {pooled.labels[level]: pooled.values == level for level in shown} or {tr("(all)"): ~column.missing}


def _departures(column: Column, outcome: Column) -> np.ndarray:
    """Each label's part of the test statistic, which is large for the labels that make the relation."""
    if outcome.ordered:
        scores = [ranks(outcome)]
    else:
        classes = [outcome.values == level for level in np.flatnonzero(outcome.counts())[:MOST_LEVELS]]
        scores = [(rows - rows.mean()) / np.sqrt(rows.mean()) for rows in classes]
    sums = np.array([np.bincount(column.values.astype(int), score, len(column.labels)) for score in scores])
    return (np.square(sums).sum(0) / column.counts().clip(1)).round(9)


def _means(plot: Plot, column: Column, outcome: Column, groups: dict[str, np.ndarray]) -> str:
    ax = plot.ax
    found = {label: outcome.values[rows].mean() for label, rows in groups.items()}
    labels = sorted(found, key=lambda label: -found[label])
    ax.barh(range(len(labels)), [found[label] for label in labels], 0.7, color=theme.ACCENT)
    plot.label_rows(labels)
    if outcome.is_hidden:
        set_ticks(ax.xaxis, outcome)
    plot.name_axes(plot.name(outcome, BESIDE_LABELS, MEAN))
    highest, lowest = _extremes(labels, lambda label: outcome.word(found[label]))
    return tr(
        "Bars of {outcome} by {column}: the mean runs from {lowest} to {highest}.",
        outcome=quoted(outcome.name),
        column=quoted(column.name),
        lowest=lowest,
        highest=highest,
    )


def _boxes(plot: Plot, column: Column, outcome: Column) -> str:
    ax = plot.ax
    groups = _groups(column, outcome)
    found = {label: box(outcome.values[rows]) for label, rows in groups.items()}
    labels = sorted(found, key=lambda label: -found[label][2])
    if len(labels) > 1 and found[labels[0]][2] == found[labels[-1]][2] == 0:  # mostly zero, so only the mean moves
        return _means(plot, column, outcome, groups)
    draw_boxes(ax, np.array([found[label] for label in labels]), np.arange(len(labels)), 0.6)
    plot.label_rows(labels)
    set_ticks(ax.xaxis, outcome)
    plot.name_axes(plot.name(outcome, BESIDE_LABELS))
    highest, lowest = _extremes(labels, lambda label: outcome.word(found[label][2]))
    return tr(
        "Box plots of {outcome} by {column}: the median runs from {lowest} to {highest}.",
        outcome=quoted(outcome.name),
        column=quoted(column.name),
        lowest=lowest,
        highest=highest,
    )


def _shares(plot: Plot, column: Column, outcome: Column) -> str:
    ax = plot.ax
    groups, outcome = _groups(column, outcome), outcome.pooled(MOST_COLOURS)
    found = {label: outcome.take(rows).counts() / rows.sum() for label, rows in groups.items()}
    lead = len(outcome.labels) - 1 if len(outcome.labels) <= 2 else 0
    labels = sorted(found, key=lambda label: -found[label][lead])
    shares = np.array([found[label] for label in labels])
    if len(outcome.labels) <= 2:
        ax.barh(range(len(labels)), shares[:, lead], 0.7, color=theme.ACCENT)
        ax.axvline(np.mean(outcome.values == lead), color=theme.BASELINE, linewidth=1, linestyle=":")
        plot.name_axes(plot.share_of(outcome, lead, BESIDE_LABELS))
    else:
        _stack(plot, shares, outcome.labels)
    plot.label_rows(labels)
    percent_ticks(ax.xaxis)
    highest, lowest = _extremes(labels, lambda label: share(found[label][lead]))
    return tr(
        "Bars of {outcome} by {column}: the share of {label} runs from {lowest} to {highest}.",
        outcome=quoted(outcome.name),
        column=quoted(column.name),
        label=quoted(outcome.labels[lead]),
        lowest=lowest,
        highest=highest,
    )


def _stack(plot: Plot, shares: np.ndarray, labels: tuple[str, ...]) -> None:
    ax, starts = plot.ax, shares.cumsum(1) - shares
    bars = [ax.barh(range(len(shares)), shares[:, level], 0.7, starts[:, level]) for level in range(len(labels))]
    words = [
        " " + label for label in told_apart(labels, int(18 * plot.room))
    ]  # a legend would drop a label that starts with _
    across = len(words) if sum(map(width_of, words)) <= 30 * plot.room else 2
    ax.figure.legend([stack[0] for stack in bars], words, ncols=across, **LEGEND)
    ax.set_xlim(0, 1)


def _extremes(labels: list[str], word: Callable[[str], str]) -> list[str]:
    return [tr("{value} for {label}", value=word(label), label=quoted(label)) for label in (labels[0], labels[-1])]
