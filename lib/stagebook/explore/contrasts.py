"""Pictures of one column against another, drawn from counts and quantiles alone."""

import numpy as np
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.labels import shorten
from stagebook.display.panels import LEGEND, LIGHT, SMALL, label_rows, percent_ticks, titled
from stagebook.display.words import FEWEST_NAMED, quoted
from stagebook.explore.association import ranks
from stagebook.explore.columns import MOST_LEVELS, Column
from stagebook.explore.distributions import MOST_BARS, box, draw_boxes, set_ticks
from stagebook.explore.wording import share

MOST_COLOURS = 4


def contrast(column: Column, outcome: Column, title: str, note: str) -> Axes:
    """A panel that shows how `outcome` changes with `column`, on the rows that have both."""
    both = ~(column.missing | outcome.missing)
    column, outcome = column.take(both), outcome.take(both)
    ax = titled("", title, note)
    if column.ordered and outcome.ordered:
        alt = _trend(ax, column, outcome)
    elif outcome.ordered:
        alt = _boxes(ax, column, outcome)
    elif column.ordered and len(outcome.labels) > 2:
        alt = _boxes(ax, outcome, column)
    elif column.ordered:
        alt = _rising_share(ax, column, outcome.pooled())
    else:
        alt = _shares(ax, column, outcome)
    ax.figure.set_label(alt)
    return ax


def _bands(column: Column) -> list[np.ndarray]:
    """The rows of each of up to ten ranges."""
    banded = column.banded(int(np.clip(len(column.values) // 20, 3, 10)))
    return [banded.values == band for band in range(len(banded.labels))]


def _name_axes(ax: Axes, across: str, up: str = "") -> None:
    ax.set_xlabel(shorten(across, 26), fontsize=SMALL, labelpad=2)
    ax.set_ylabel(shorten(up, 18), fontsize=SMALL, labelpad=2)


def _trend(ax: Axes, column: Column, outcome: Column) -> str:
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
    _name_axes(ax, column.name, f"mean {outcome.name}" if by_mean else outcome.name)
    measure = "mean" if by_mean else "median"
    return (
        f"Line chart: the {measure} of {quoted(outcome.name)} goes from {outcome.word(median[0])} where "
        f"{quoted(column.name)} is lowest to {outcome.word(median[-1])} where it is highest."
    )


def _rising_share(ax: Axes, column: Column, outcome: Column) -> str:
    bands, label = _bands(column), outcome.labels[-1]
    chosen = outcome.values == len(outcome.labels) - 1
    shares = [chosen[rows].mean() for rows in bands]
    ax.axhline(chosen.mean(), color=theme.BASELINE, linewidth=1, linestyle=":")
    ax.plot([np.median(column.values[rows]) for rows in bands], shares, "o-", color=theme.ACCENT, markersize=3)
    ax.set_ylim(-0.05 * max(shares), 1.08 * max(shares))
    set_ticks(ax.xaxis, column)
    percent_ticks(ax.yaxis)
    _name_axes(ax, column.name, f"share {quoted(shorten(label, 10))}")
    return (
        f"Line chart: the share of {quoted(label)} in {quoted(outcome.name)} goes from {share(shares[0])} where "
        f"{quoted(column.name)} is lowest to {share(shares[-1])} where it is highest."
    )


def _groups(column: Column, outcome: Column) -> dict[str, np.ndarray]:
    """The rows of each label that is shown. A pool of very few rows would show those rows, so it is left out."""
    pooled = column.pooled(MOST_BARS, by=_departures(column, outcome))
    shown = np.flatnonzero(pooled.counts() >= FEWEST_NAMED)
    return {pooled.labels[level]: pooled.values == level for level in shown} or {"(all)": ~column.missing}


def _departures(column: Column, outcome: Column) -> np.ndarray:
    """Each label's part of the test statistic, which is large for the labels that make the relation."""
    if outcome.ordered:
        scores = [ranks(outcome)]
    else:
        classes = [outcome.values == level for level in np.flatnonzero(outcome.counts())[:MOST_LEVELS]]
        scores = [(rows - rows.mean()) / np.sqrt(rows.mean()) for rows in classes]
    sums = np.array([np.bincount(column.values.astype(int), score, len(column.labels)) for score in scores])
    return (np.square(sums).sum(0) / column.counts().clip(1)).round(9)


def _means(ax: Axes, column: Column, outcome: Column, groups: dict[str, np.ndarray]) -> str:
    found = {label: outcome.values[rows].mean() for label, rows in groups.items()}
    labels = sorted(found, key=lambda label: -found[label])
    ax.barh(range(len(labels)), [found[label] for label in labels], 0.7, color=theme.ACCENT)
    label_rows(ax, labels)
    if outcome.is_hidden:
        set_ticks(ax.xaxis, outcome)
    _name_axes(ax, f"mean {outcome.name}")
    highest, lowest = (f"{outcome.word(found[label])} for {quoted(label)}" for label in (labels[0], labels[-1]))
    return f"Bars of {quoted(outcome.name)} by {quoted(column.name)}: the mean runs from {lowest} to {highest}."


def _boxes(ax: Axes, column: Column, outcome: Column) -> str:
    groups = _groups(column, outcome)
    found = {label: box(outcome.values[rows]) for label, rows in groups.items()}
    labels = sorted(found, key=lambda label: -found[label][2])
    if len(labels) > 1 and found[labels[0]][2] == found[labels[-1]][2] == 0:  # mostly zero, so only the mean moves
        return _means(ax, column, outcome, groups)
    draw_boxes(ax, np.array([found[label] for label in labels]), np.arange(len(labels)), 0.6)
    label_rows(ax, labels)
    set_ticks(ax.xaxis, outcome)
    _name_axes(ax, outcome.name)
    highest, lowest = (f"{outcome.word(found[label][2])} for {quoted(label)}" for label in (labels[0], labels[-1]))
    return f"Box plots of {quoted(outcome.name)} by {quoted(column.name)}: the median runs from {lowest} to {highest}."


def _shares(ax: Axes, column: Column, outcome: Column) -> str:
    groups, outcome = _groups(column, outcome), outcome.pooled(MOST_COLOURS)
    found = {label: outcome.take(rows).counts() / rows.sum() for label, rows in groups.items()}
    lead = len(outcome.labels) - 1 if len(outcome.labels) <= 2 else 0
    labels = sorted(found, key=lambda label: -found[label][lead])
    shares = np.array([found[label] for label in labels])
    if len(outcome.labels) <= 2:
        ax.barh(range(len(labels)), shares[:, lead], 0.7, color=theme.ACCENT)
        ax.axvline(np.mean(outcome.values == lead), color=theme.BASELINE, linewidth=1, linestyle=":")
        _name_axes(ax, f"share {quoted(shorten(outcome.labels[lead], 18))}")
    else:
        _stack(ax, shares, outcome.labels)
    label_rows(ax, labels)
    percent_ticks(ax.xaxis)
    highest, lowest = (f"{share(found[label][lead])} for {quoted(label)}" for label in (labels[0], labels[-1]))
    return (
        f"Bars of {quoted(outcome.name)} by {quoted(column.name)}: "
        f"the share of {quoted(outcome.labels[lead])} runs from {lowest} to {highest}."
    )


def _stack(ax: Axes, shares: np.ndarray, labels: tuple[str, ...]) -> None:
    starts = shares.cumsum(1) - shares
    bars = [ax.barh(range(len(shares)), shares[:, level], 0.7, starts[:, level]) for level in range(len(labels))]
    words = [" " + shorten(label, 16) for label in labels]  # a legend would drop a label that starts with _
    across = len(words) if sum(map(len, map(str.encode, words))) <= 30 else 2
    ax.figure.legend([stack[0] for stack in bars], words, ncols=across, **LEGEND)
    ax.set_xlim(0, 1)
