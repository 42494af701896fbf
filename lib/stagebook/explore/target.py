"""The target by itself: the balance of its classes, or the spread of its values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Result
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.labels import shorten
from stagebook.display.panels import SMALL
from stagebook.display.words import FEWEST_NAMED, count, listing, quoted
from stagebook.explore.columns import Column, Kinds, read_target
from stagebook.explore.distributions import draw_bars, draw_histogram
from stagebook.explore.wording import share

MOST_CLASSES = 12


@dataclass(frozen=True, eq=False, repr=False)
class TargetSummary(Result):
    column: Column
    chart: bool = True

    def to_frame(self) -> pd.DataFrame:
        """The rows and share of each class, or the usual summary of numbers."""
        if self.column.ordered:
            return pd.Series(self.column.present, name=self.column.name).describe().to_frame()
        rows = pd.Series(self.column.counts(), pd.Index(self.column.labels, name=self.column.name))
        return pd.DataFrame({"rows": rows, "share": rows / rows.sum()})

    def sentence(self) -> str:
        name = quoted(self.column.name)
        if not self.column.varies:
            return f"{name} has one value only." if len(self.column.present) else f"{name} has no values."
        said = self._spread(name) if self.column.ordered else self._balance(name)
        missing = int(self.column.missing.sum())
        return f"{said} It is missing in {count(missing, 'row')}." if missing else said

    def _balance(self, name: str) -> str:
        counts = self.column.counts()
        shares = counts / counts.sum()
        named = np.flatnonzero(counts >= FEWEST_NAMED)[:4]
        parts = [f"{quoted(self.column.labels[level])} ({share(shares[level])})" for level in named]
        others = [count(len(counts) - len(named), "smaller one")] if 0 < len(named) < len(counts) else []
        found = (
            f"{name} has {len(counts):,} classes: {listing([*parts, *others])}."
            if parts
            else f"{name} has {len(counts):,} classes."
        )
        return f"{found} Always naming the largest would be right in {share(shares.max())} of the rows."

    def _spread(self, name: str) -> str:
        values, word = self.column.present, self.column.word
        if self.column.is_hidden:
            return f"{name} is private, so its {count(len(values), 'value')} are not described."
        low, first, median, third, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
        said = (
            f"{name} runs from {word(low)} to {word(high)}. Its median is {word(median)}, "
            f"and half of the rows lie between {word(first)} and {word(third)}."
        )
        if first == third:
            most = share(np.mean(values == median))
            return f"{name} runs from {word(low)} to {word(high)}, and is {word(median)} in {most} of the rows."
        if low == 0 and np.mean(values == 0) >= 0.2:
            return f"{said} It is zero in {share(np.mean(values == 0))} of the rows."
        skew = pd.Series((values - median) / (high - low)).skew()
        if skew > 1:
            return f"{said} A tail of high values pulls the mean to {word(values.mean())}."
        if skew < -1:
            return f"{said} A tail of low values pulls the mean to {word(values.mean())}."
        return said

    def evidence(self) -> list[str]:
        if not self.chart or self.column.is_hidden or not self.column.varies or len(self.column.present) < FEWEST_NAMED:
            return []
        return [gallery([self.plot(panel(self._alt(), self._size()))])]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the target's histogram, or a bar for each class."""
        ax = canvas(ax, self._alt(), self._size())
        if self.column.ordered and len(self.column.present):
            draw_histogram(ax, self.column)
            ax.set(xlabel=shorten(self.column.name), ylabel="rows")
        elif len(self.column.present):
            pooled = self.column.pooled(MOST_CLASSES)
            draw_bars(ax, pooled, width=28)
            ax.set_ylim(len(pooled.labels) - 0.4, -0.6)
        ax.tick_params(labelsize=SMALL + 1)
        return ax

    def _alt(self) -> str:
        return f"{'Histogram and box plot' if self.column.ordered else 'Bars of the classes'}: {self.sentence()}"

    def _size(self) -> tuple[float, float]:
        return 5.0, 2.1 if self.column.ordered else 0.2 + 0.27 * len(self.column.pooled(MOST_CLASSES).labels)


def describe_target(frame: pd.DataFrame, target: str, kinds: Kinds = None, *, chart: bool = True) -> TargetSummary:
    """Describe the balance of the target's classes, or its distribution. With `chart=False` nothing is drawn.

    >>> train = sb.open_study("default").read("train")
    >>> sb.describe_target(train, "species").to_frame()["rows"].to_dict()
    {'Adelie': 120, 'Gentoo': 94, 'Chinstrap': 52}
    """
    return TargetSummary(read_target(frame, target, kinds), chart)
