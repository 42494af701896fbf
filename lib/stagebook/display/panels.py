"""The parts of a compact result: small titled panels and their ticks, meters for table cells, and side notes."""

from collections.abc import Sequence
from html import escape
from math import isnan
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from stagebook.display import theme
from stagebook.display.blocks import Html
from stagebook.display.figures import panel
from stagebook.display.labels import shorten
from stagebook.display.words import UNDEFINED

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


def titled(alt: str, title: str, note: str = "") -> Axes:
    """A panel with a title and a quiet line under it, both flush with the panel's left edge."""
    ax = panel(alt)
    ax.figure.set_layout_engine("constrained", rect=(0, 0, 0.98, 0.8))  # type: ignore[union-attr]
    ax.figure.text(0.015, 0.91, shorten(title, 31), fontsize=9.5, fontweight="bold")
    ax.figure.text(0.015, 0.825, shorten(note, 46), fontsize=SMALL, color=theme.MUTED)
    ax.tick_params(labelsize=SMALL, length=2.5)
    return ax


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


def meter(strength: float) -> str:
    """A number from 0 to 1 with a bar beside it, so that a table reads as a chart."""
    if isnan(strength):
        return UNDEFINED
    fill = f"linear-gradient(90deg,{theme.ACCENT} {strength:.0%},{theme.RULE} 0)"
    bar = f'<span style="display:inline-block;width:3.5em;height:.55em;background:{fill}"></span>'
    return Html(f"{strength:.2f}&nbsp;{bar}")


def aside(*sentences: str) -> str:
    text = " ".join(filter(None, sentences))
    return text and Html(f'<p class="aside">{escape(text)}</p>')
