"""What the small panels share: titles, and ticks that fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator

from stagebook.display import theme
from stagebook.display.figures import panel
from stagebook.display.words import shorten
from stagebook.explore.columns import Column

SMALL = 8
LIGHT = "#a9cbd8"
LEGEND: dict[str, Any] = {
    "loc": "outside lower center",
    "fontsize": SMALL,
    "handlelength": 0.8,
    "handletextpad": 0.2,
    "columnspacing": 0.8,
    "labelspacing": 0.1,
    "borderpad": 0,
}
CALENDAR = [("Y", 365.25, 0), ("M", 30.44, 0), ("D", 1.0, 5), ("h", 1 / 24, 11), ("m", 1 / 1440, 11)]
"""Units for the ticks of dates: numpy's name, the length in days, and how much of the ISO form to leave off."""


def titled(alt: str, title: str, note: str = "") -> Axes:
    """A panel with a title and a quiet line under it, both flush with the panel's left edge."""
    ax = panel(alt)
    ax.figure.set_layout_engine("constrained", rect=(0, 0, 0.98, 0.8))  # type: ignore[union-attr]
    ax.figure.text(0.015, 0.91, shorten(title, 31), fontsize=9.5, fontweight="bold")
    ax.figure.text(0.015, 0.825, shorten(note, 46), fontsize=SMALL, color=theme.MUTED)
    ax.tick_params(labelsize=SMALL, length=2.5)
    return ax


def scale(axis: Axis, column: Column) -> None:
    """A few ticks in the column's own terms. Call it when all is drawn."""
    low, high = axis.get_view_interval()
    if column.kind == "date":
        _calendar(axis, low, high)
        return
    whole = bool(np.all(column.present % 1 == 0))
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    shown = [tick for tick in ticks if low <= tick <= high]
    words = [f"{tick:.0f}" if column.like_years else _compact(tick, max(-low, high)) for tick in shown]
    every = 2 if sum(map(len, words)) > 24 else 1
    axis.set_ticks(shown[::every], words[::every])


def label_rows(ax: Axes, labels: Sequence[str], width: int = 16) -> None:
    """Name the rows of a horizontal chart, from the top down."""
    ax.set_yticks(range(len(labels)), [_abridge(label, width) for label in labels])
    ax.set_ylim(max(len(labels), 3) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, labelcolor=theme.INK)
    ax.spines["left"].set_visible(False)


def percent_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))


def _abridge(label: str, width: int) -> str:
    """Cut the middle out, because long labels often differ only at their ends."""
    if not shorten(label, width).endswith("…"):
        return shorten(label, width)
    return shorten(label, width * 3 // 5) + shorten(label[::-1], width * 2 // 5 + 1)[-2::-1]


def _compact(value: float, largest: float) -> str:
    if value and 1e4 <= largest < 1e15:
        size, suffix = next(unit for unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")) if largest >= unit[0])
        return f"{value / size:.10g}{suffix}"
    return f"{value:z,.10g}"


def _calendar(axis: Axis, low: float, high: float) -> None:
    unit, days, cut = next((entry for entry in CALENDAR if high - low >= 2 * entry[1]), CALENDAR[-1])
    ends = np.array([low * 1440, high * 1440]).astype("int64").astype("datetime64[m]").astype(f"datetime64[{unit}]")
    step = int(np.ceil((high - low) / days / (4 if unit == "Y" else 3))) or 1
    moments = np.arange(ends[0] + 1, ends[1] + 1, step)
    axis.set_major_locator(FixedLocator(moments.astype("datetime64[m]").astype("int64") / 1440))
    axis.set_ticklabels([str(moment)[cut:] + (":00" if unit == "h" else "") for moment in moments])
