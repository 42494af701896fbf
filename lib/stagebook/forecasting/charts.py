"""What every chart of a series shares: the time axis, the line, and the fan."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, MaxNLocator

from stagebook.display import theme
from stagebook.display.figures import panel
from stagebook.display.labels import wrapped
from stagebook.display.local_ticks import amount_tick
from stagebook.display.words import number
from stagebook.forecasting.series import TimeSeries
from stagebook.language import trc

WIDE = (6.0, 2.7)
"""A phone would shrink a wider chart until its type could not be read."""
SMALL = (4.1, 2.1)
THUMBNAIL = (2.75, 1.6)
FAN_THUMBNAIL = (2.75, 1.8)
TITLE_LINE = 0.17
"""In inches."""
MOST_POINTS = 1500
"""More than a wide chart has room for, so more would only make the page heavier."""
SPIKE_SHARE = 0.03
"""Of a chart's history. So few values may run off its top, where they would otherwise take over half its height."""


def draw_line(ax: Axes, times: np.ndarray, values: np.ndarray, colour: str = theme.ACCENT, **style: Any) -> None:
    """Too many points to tell apart are drawn as the band between their extremes, with their mean."""
    size = math.ceil(len(values) / MOST_POINTS)
    if size > 2:
        starts = np.arange(0, len(values), size)
        low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        ax.fill_between(times[starts], low, high, color=colour, alpha=0.3, linewidth=0)
        counts = np.add.reduceat(np.isfinite(values), starts)
        times = times[starts]
        values = np.add.reduceat(np.nan_to_num(values), starts) / np.where(counts, counts, np.nan)
    looks: dict[str, Any] = {
        "linewidth": 1.3 if len(values) < 300 else 0.7,
        "marker": "." if len(values) < 16 else None,
    }
    ax.plot(times, values, color=colour, **looks | style)


def format_axes(ax: Axes, times: np.ndarray, *, ticks: int = 8) -> Axes:
    """Ticks that suit dates or plain numbers, and values that stay short."""
    if times.dtype.kind == "M":
        locator = AutoDateLocator(minticks=2, maxticks=max(ticks, 5))
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(ticks, integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: amount_tick(value, max(map(abs, ax.get_ylim())))))
    ax.margins(x=0.01)
    ax.grid(axis="y")
    return ax


def band_label(level: str) -> str:
    return trc("of a forecast", "{level} interval", level=level)


def label_values(ax: Axes, name: str) -> None:
    ax.set_ylabel(wrapped([name], 30)[0])


def thumbnail_titles(labels: Iterable[str]) -> list[str]:
    """Wrapped, and all with as many lines, so that the charts stay level."""
    titles = wrapped(labels, 22, lines=3)
    most = max((title.count("\n") for title in titles), default=0)
    return ["\n" * (most - title.count("\n")) + title for title in titles]


def thumbnail(alt: str, title: str, size: tuple[float, float]) -> Axes:
    """A panel that is taller by as much as its title needs."""
    ax = panel(alt, (size[0], size[1] + TITLE_LINE * title.count("\n")))
    ax.set_title(title)
    return ax


def draw_fan(ax: Axes, history: TimeSeries, fan: np.ndarray, *, ticks: int = 8) -> Axes:
    """The recent history, then the forecast inside its 80% and 95% intervals, from `Distribution.fan`."""
    mean = fan[0]
    shown = max(3 * len(mean), 24, history.layout.first_season + len(mean))
    past = history.values[-shown:]
    last = past[-1]
    times = history.layout.axis.drawn(np.arange(history.end - len(past), history.end + len(mean)))
    draw_line(ax, times[: len(past)], past, theme.INK, label=trc("chart", "history"))
    ahead = times[len(past) - 1 :]
    for edges, alpha, label in ((fan[1:3], 0.13, band_label("95%")), (fan[3:], 0.2, band_label("80%"))):
        low, high = (np.r_[last, edge] for edge in edges)
        ax.fill_between(ahead, low, high, color=theme.ACCENT, alpha=alpha, linewidth=0, label=label)
    ax.plot(ahead, np.r_[last, mean], color=theme.ACCENT, linewidth=1.6, label=trc("chart", "forecast"))
    return format_axes(ax, times, ticks=ticks)


def cut_off_spikes(ax: Axes, fan: np.ndarray) -> Axes:
    """After `draw_fan`, so that a past spike does not flatten the forecast. The highest gets its value written."""
    times, past = map(np.asarray, ax.lines[0].get_data())
    if not np.isfinite(past).any():
        return ax
    least, usual = min(np.nanmin(past), fan.min()), max(np.nanquantile(past, 1 - SPIKE_SHARE), fan.max())
    if np.nanmax(past) - usual > usual - least > 0:
        top, peak = usual + 0.15 * (usual - least), np.nanargmax(past)
        ax.set_ylim(least - 0.05 * (usual - least), top)
        ax.annotate(f" ↑ {number(past[peak])}", (times[peak], top), va="top", xytext=(3, 0), textcoords="offset points")
    return ax


def legend_above(ax: Axes, **style: Any) -> None:
    """More than four entries take two lines."""
    looks: dict[str, Any] = {"borderaxespad": 0, "handlelength": 1.2, "columnspacing": 1.2, "labelspacing": 0.2}
    columns = 3 if len(ax.get_legend_handles_labels()[1]) > 4 else 4
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=columns, **looks | style)
