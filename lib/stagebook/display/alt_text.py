"""Describes a figure of the user's for those who cannot see it, and for nbval, which compares no pictures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.figure import Figure

from stagebook.display.labels import told_apart
from stagebook.display.words import count, listing, number, numbers
from stagebook.language import tr, trc, trn, with_commas

MOST_PANELS = 4
MOST_BARS = 12
FEWEST_IN_A_CURVE = 6
"""Shorter lines are mostly whiskers, error bars and reference lines."""


def alt_text(figure: Figure) -> str:
    """Its titles and axis labels, then what the first panels draw."""
    words = [text for ax in figure.axes for text in _labels(ax)]
    labelled = with_commas(dict.fromkeys(filter(None, [figure.get_suptitle(), *words])))
    panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"][:MOST_PANELS]
    opening = tr("Chart: {labels}", labels=labelled or trc("a chart", "unlabelled"))
    stop = trc("between the parts of a chart's description", ". ")
    return stop.join([opening, *(mark for ax in panels for mark in _marks(ax))])


def _labels(ax: Axes) -> list[str]:
    return [ax.get_title("left"), ax.get_title("center"), ax.get_title("right"), ax.get_ylabel(), ax.get_xlabel()]


def _marks(ax: Axes) -> Iterator[str]:
    if bars := [one for one in ax.containers if isinstance(one, BarContainer) and len(one)]:
        yield _bars(ax, bars)
    boxes = [box for one in ax.containers for box in getattr(one, "medians", [])]
    if boxes:
        medians = [box.get_xydata()[0, int(np.ptp(box.get_ydata()) == 0)] for box in boxes if len(box.get_xydata())]
        yield tr("Boxes with medians {medians}", medians=listing(numbers(medians), MOST_BARS))
    scattered = [np.ma.filled(one.get_offsets(), np.nan) for one in ax.collections if isinstance(one, PathCollection)]
    if points := sum(map(len, scattered)):
        yield _at_heights(trn("{n:,} point", "{n:,} points", points), [one[:, 1] for one in scattered])
    curves = [np.asarray(line.get_xydata())[:, 1] for line in ax.lines if len(line.get_path()) >= FEWEST_IN_A_CURVE]
    if curves and not boxes:
        yield _at_heights(trn("{n:,} line", "{n:,} lines", len(curves)), curves)
    meshes: list[Any] = [*ax.images, *(one for one in ax.collections if isinstance(one, QuadMesh))]
    for mesh in meshes:
        yield tr("Shades {span}", span=_span([np.ma.masked_invalid(mesh.get_array()).compressed()]))


def _at_heights(marks: str, heights: list[Any]) -> str:
    return tr("{marks}, at heights {span}", marks=marks, span=_span(heights))


def _bars(ax: Axes, groups: list[Any]) -> str:
    """Each bar by name where they are few and stand on their ticks, and otherwise their range."""
    upright = groups[0].orientation == "vertical"
    axis = ax.xaxis if upright else ax.yaxis
    ticks = {
        round(float(at), 6): tick.get_text()
        for at, tick in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=False)
    }
    places = [round(float(bar.get_center()[0 if upright else 1]), 6) for group in groups for bar in group]
    sizes = np.concatenate([group.datavalues for group in groups]).astype(float)
    if len(sizes) <= MOST_BARS and all(ticks.get(at) for at in places):
        named = zip(told_apart(ticks[at] for at in places), map(number, sizes), strict=True)
        return tr("Bars: {bars}", bars=with_commas(map(" ".join, named)))
    bars, (first, last) = count(len(sizes), "bar"), numbers([min(places), max(places)])
    if len(sizes) <= MOST_BARS:
        return tr("{bars} of sizes {span}", bars=bars, span=_span([sizes]))
    return tr(
        "{bars} of sizes {span}, between {first} and {last}", bars=bars, span=_span([sizes]), first=first, last=last
    )


def _span(parts: list[Any]) -> str:
    values = np.concatenate(parts).astype(float)
    finite = values[np.isfinite(values)]
    if not len(finite):
        return trc("a chart's range", "unknown")
    low, high = numbers([finite.min(), finite.max()])
    return trc("a chart's range", "from {low} to {high}", low=low, high=high)
