"""The target by itself: the balance of its classes, or the spread of its values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Result
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.headings import short_names
from stagebook.display.panels import SMALL
from stagebook.display.words import FEWEST_NAMED, count, listing, percent, quoted
from stagebook.errors import InputError
from stagebook.explore.columns import Column, Kinds, read_column, read_target
from stagebook.explore.distributions import draw_bars, draw_histogram
from stagebook.explore.wording import share
from stagebook.language import N_, sentences, tr

MOST_CLASSES = 12


@dataclass(frozen=True, eq=False, repr=False)
class TargetSummary(Result):
    column: Column
    chart: bool = True
    weights: Column | None = None

    def to_frame(self) -> pd.DataFrame:
        """The rows and share of each class, or the usual summary of numbers."""
        if self.column.ordered:
            return pd.Series(self.column.present, name=self.column.name).describe().to_frame()
        rows = pd.Series(self.column.counts(), pd.Index(self.column.labels, name=self.column.name))
        return pd.DataFrame({"rows": rows, "share": rows / rows.sum()})

    def sentence(self) -> str:
        name = quoted(self.column.name)
        if not self.column.varies:
            return (
                tr("{name} has one value only.", name=name)
                if len(self.column.present)
                else tr("{name} has no values.", name=name)
            )
        said = sentences(self._spread(name), self._weighted_middle()) if self.column.ordered else self._balance(name)
        missing = int(self.column.missing.sum())
        return sentences(said, tr("It is missing in {rows}.", rows=count(missing, "row"))) if missing else said

    def _balance(self, name: str) -> str:
        counts = self.column.counts()
        shares = counts / counts.sum()
        named = np.flatnonzero(counts >= FEWEST_NAMED)[:4]
        parts = [
            tr("{label} ({share})", label=quoted(self.column.labels[level]), share=share(shares[level]))
            for level in named
        ]
        others = [count(len(counts) - len(named), "smaller one")] if 0 < len(named) < len(counts) else []
        found = (
            tr("{name} has {n:,} classes: {classes}.", name=name, n=len(counts), classes=listing([*parts, *others]))
            if parts
            else tr("{name} has {n:,} classes.", name=name, n=len(counts))
        )
        if self.weights is None:
            return sentences(
                found, tr("Always naming the largest would be right in {share} of the rows.", share=share(shares.max()))
            )
        totals = np.bincount(self.column.present.astype(int), self._weights(), len(counts))
        parts = [
            tr("{label} ({share})", label=quoted(self.column.labels[level]), share=percent(part, 1))
            for level, part in zip(named, totals[named] / totals.sum(), strict=True)
        ]
        return sentences(
            found,
            self._unweighted(),
            tr("By weight, the shares are {classes}.", classes=listing(parts)) if parts else "",
            tr(
                "Always naming the largest class would have a weighted accuracy of {share}.",
                share=percent(totals.max() / totals.sum(), 1),
            ),
        )

    def _weights(self) -> np.ndarray:
        """Of the rows that have a target."""
        assert self.weights
        return np.nan_to_num(self.weights.values[~self.column.missing])

    def _unweighted(self) -> str:
        assert self.weights
        return tr(
            "The exploration counts each row once, but models are fitted and scored with the weights in {column}.",
            column=quoted(self.weights.name),
        )

    def _weighted_middle(self) -> str:
        if self.weights is None or self.column.is_hidden:
            return ""
        values, weights, word = self.column.present, self._weights(), self.column.word
        median = np.quantile(values, 0.5, weights=weights, method="inverted_cdf")
        middle = {"median": word(median), "mean": word(np.average(values, weights=weights))}
        return sentences(self._unweighted(), tr("By weight, the median is {median} and the mean {mean}.", **middle))

    def _spread(self, name: str) -> str:
        values, word = self.column.present, self.column.word
        if self.column.is_hidden:
            return tr(
                "{name} is private, so its {values} are not described.", name=name, values=count(len(values), "value")
            )
        low, first, median, third, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
        said = tr(
            "{name} runs from {low} to {high}. Its median is {median}, and half of the rows lie between "
            "{first} and {third}.",
            name=name,
            low=word(low),
            high=word(high),
            median=word(median),
            first=word(first),
            third=word(third),
        )
        if first == third:
            most = share(np.mean(values == median))
            return tr(
                "{name} runs from {low} to {high}, and is {median} in {most} of the rows.",
                name=name,
                low=word(low),
                high=word(high),
                median=word(median),
                most=most,
            )
        if low == 0 and np.mean(values == 0) >= 0.2:
            return sentences(said, tr("It is zero in {share} of the rows.", share=share(np.mean(values == 0))))
        skew = pd.Series((values - median) / (high - low)).skew()
        if skew > 1:
            return sentences(said, tr("A tail of high values pulls the mean to {mean}.", mean=word(values.mean())))
        if skew < -1:
            return sentences(said, tr("A tail of low values pulls the mean to {mean}.", mean=word(values.mean())))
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
            ax.set(xlabel=short_names([self.column.name], 44, 2)[self.column.name], ylabel=tr("rows"))
        elif len(self.column.present):
            pooled = self.column.pooled(MOST_CLASSES)
            draw_bars(ax, pooled, width=28)
            ax.set_ylim(len(pooled.labels) - 0.4, -0.6)
        ax.tick_params(labelsize=SMALL + 1)
        return ax

    def _alt(self) -> str:
        template = (
            N_("Histogram and box plot: {sentence}") if self.column.ordered else N_("Bars of the classes: {sentence}")
        )
        return tr(template, sentence=self.sentence())

    def _size(self) -> tuple[float, float]:
        return 4.4, 2.1 if self.column.ordered else 0.2 + 0.32 * len(self.column.pooled(MOST_CLASSES).labels)


def describe_target(
    frame: pd.DataFrame, target: str, kinds: Kinds = None, *, weights: pd.Series | None = None, chart: bool = True
) -> TargetSummary:
    """Describe the balance of the target's classes, or its distribution. With `chart=False` nothing is drawn.

    With `weights`, a Series that has the frame's index, the sentence gives the weighted figures too.

    >>> train = sb.open_study("default").read("train")
    >>> sb.describe_target(train, "species").to_frame()["rows"].to_dict()
    {'Adelie': 120, 'Gentoo': 94, 'Chinstrap': 52}
    """
    column = read_target(frame, target, kinds)
    if weights is None:
        return TargetSummary(column, chart)
    is_aligned = weights.index.equals(frame.index) or not weights.index.is_unique
    weighed = read_column(weights if is_aligned else weights.reindex(frame.index), "number")
    used = np.nan_to_num(weighed.values[~column.missing]) if len(weighed.values) == len(frame) else np.array([-1])
    if (used < 0).any() or (len(used) and not used.any()):
        raise InputError(tr("weights must hold a number of 0 or more for each row, and not all may be 0."))
    return TargetSummary(column, chart, weighed)
