"""Pictures of one column, drawn from counts and quantiles alone."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, MaxNLocator

from stagebook.display import theme
from stagebook.display.labels import width_of
from stagebook.display.panels import LIGHT, SMALL, label_rows
from stagebook.display.words import counts_in_myriads, myriads
from stagebook.explore.columns import Column
from stagebook.explore.wording import share
from stagebook.language import tr

MOST_BARS = 7
MOST_BINS = 30
THOUSANDS = {1e12: "{n}T", 1e9: "{n}B", 1e6: "{n}M", 1e3: "{n}k"}
CALENDAR = [("Y", 365.25, 0), ("M", 30.44, 0), ("D", 1.0, 5), ("h", 1 / 24, 11), ("m", 1 / 1440, 11)]
"""Units for the ticks of dates: numpy's name, the length in days, and how much of the ISO form to leave off."""


class Histogram(NamedTuple):
    counts: np.ndarray
    edges: np.ndarray
    beyond: int  # rows so far out that showing them would squeeze the rest into one bar


def histogram(values: np.ndarray) -> Histogram:
    """Bins of one width. Values that come in steps, such as whole numbers, get whole steps in each bin."""
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    reach = high - low if high > low else np.inf
    shown = values[(values >= low - reach / 2) & (values <= high + reach / 2)]
    distinct = np.unique(shown)
    span = distinct[-1] - distinct[0]
    step = np.diff(distinct).min() if len(distinct) > 1 else max(1, abs(low) * 1e-6)
    bins = MOST_BINS if len(distinct) <= 12 else int(np.clip(1.5 * np.sqrt(len(shown)), 6, MOST_BINS))
    step = max(step, span * 1e-9)
    width = step * np.ceil((span + step) / step / bins - 1e-6)
    positions = ((shown - distinct[0] + step / 2) // width).astype(int)
    counts = np.bincount(positions)
    return Histogram(counts, distinct[0] - step / 2 + width * np.arange(len(counts) + 1), len(values) - len(shown))


def box(values: np.ndarray) -> np.ndarray:
    """Tukey's box: the lower whisker, the three quartiles and the upper whisker."""
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
    inside = values[(values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))]
    return np.array([inside.min(initial=first), first, median, third, inside.max(initial=third)])


def draw_boxes(ax: Axes, boxes: np.ndarray, at: np.ndarray, height: float) -> None:
    ax.hlines(at, boxes[:, 0], boxes[:, 4], color=theme.BASELINE, linewidth=1, zorder=0.5)
    bars = ax.barh(at, boxes[:, 3] - boxes[:, 1], height, boxes[:, 1], color=LIGHT)
    for bar in bars:
        bar.sticky_edges.x.clear()
    ax.vlines(boxes[:, 2], at - height / 2, at + height / 2, color=theme.INK, linewidth=1.5)


def draw_histogram(ax: Axes, column: Column) -> None:
    """A histogram, with a box plot under it on the same scale."""
    counts, edges, beyond = histogram(column.present)
    tallest = counts.max()
    ax.stairs(counts, edges, fill=True, color=theme.ACCENT, linewidth=0)
    ax.vlines(edges[1:-1], 0, np.maximum(counts[1:], counts[:-1]), color="white", linewidth=0.6)
    draw_boxes(ax, box(column.present)[None], np.array([-0.12 * tallest]), 0.12 * tallest)
    margin = (edges[-1] - edges[0]) * 0.03
    ax.set_xlim(edges[0] - margin, edges[-1] + margin)
    ax.set_ylim(-0.24 * tallest, tallest * (1.18 if beyond else 1.04))
    ax.set_yticks([0, tallest], ["0", f"{tallest:,}"])
    ax.spines["left"].set_bounds(0, tallest)
    if beyond:
        note = tr("{n:,} beyond the axis", n=beyond)
        ax.text(1, 1, note, transform=ax.transAxes, ha="right", va="top", fontsize=SMALL, color=theme.MUTED)
    set_ticks(ax.xaxis, column)


def draw_bars(ax: Axes, column: Column, width: int = 16) -> None:
    """A bar for each label, with its rows and share. The caller pools the labels."""
    counts = column.counts()
    bars = ax.barh(range(len(counts)), counts, 0.7, color=theme.ACCENT)
    words = [f"{rows:,} ({share(rows / counts.sum())})" for rows in counts]
    ax.bar_label(bars, words, padding=3, fontsize=SMALL, color=theme.MUTED)
    label_rows(ax, column.labels, width)
    ax.set_xlim(0, counts.max() * 1.6)
    ax.set_xticks([])
    ax.spines["bottom"].set_visible(False)


def set_ticks(axis: Axis, column: Column) -> None:
    """A few ticks in the column's own terms. Call it when all is drawn."""
    low, high = axis.get_view_interval()
    if column.is_hidden:
        axis.set_ticks([])
        return
    if column.kind == "date":
        _calendar(axis, low, high)
        return
    whole = bool(np.all(column.present % 1 == 0))
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    shown = [tick for tick in ticks if low <= tick <= high]
    words = [f"{tick:.0f}" if column.like_years else _compact(tick, max(-low, high)) for tick in shown]
    if sum(map(width_of, words)) > 24:  # they would overlap
        shown, words = shown[::2], words[::2]
    axis.set_ticks(shown, words)


def _compact(value: float, largest: float) -> str:
    if value and 1e4 <= largest < 1e15:
        units = myriads() if counts_in_myriads() else THOUSANDS
        size = next(size for size in units if largest >= size)
        return units[size].format(n=f"{value / size:.10g}")
    return f"{value:z,.10g}"


def _calendar(axis: Axis, low: float, high: float) -> None:
    unit, days, cut = next((entry for entry in CALENDAR if high - low >= 2 * entry[1]), CALENDAR[-1])
    ends = np.array([low * 1440, high * 1440]).astype("int64").astype("datetime64[m]").astype(f"datetime64[{unit}]")
    step = int(np.ceil((high - low) / days / (4 if unit == "Y" else 3))) or 1
    moments = np.arange(ends[0] + 1, ends[1] + 1, step)
    axis.set_major_locator(FixedLocator(moments.astype("datetime64[m]").astype("int64") / 1440))
    axis.set_ticklabels([str(moment)[cut:] + (":00" if unit == "h" else "") for moment in moments])
