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
from stagebook.display.labels import told_apart, width_of, wrapped
from stagebook.display.words import UNDEFINED
from stagebook.language import sentences

SMALL = 8
TITLE_LINE, NOTE_LINE = 0.085, 0.07
"""As shares of a panel's height."""
ROWS_PER_INCH = 2
"""Up to so many, a label has room for two lines."""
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
    room = 33 + min(8, (width_of(title) - len(title)) // 2)  # two bold letters are wider than a Chinese character
    (title,), (note,) = wrapped([title], room, lines=3), wrapped([note], 44)
    under = 0.975 - TITLE_LINE * (1 + title.count("\n"))
    top = under - NOTE_LINE * (1 + note.count("\n")) - 0.02
    ax.figure.set_layout_engine("constrained", rect=(0, 0, 0.98, top))  # type: ignore[union-attr]
    ax.figure.text(0.015, 0.975, title, fontsize=9.5, fontweight="bold", va="top")
    ax.figure.text(0.015, under, note, fontsize=SMALL, color=theme.MUTED, va="top")
    ax.tick_params(labelsize=SMALL, length=2.5)
    return ax


def label_rows(ax: Axes, labels: Sequence[str], width: int = 16) -> None:
    """Name the rows of a horizontal chart, from the top down."""
    is_roomy = len(labels) <= ROWS_PER_INCH * ax.figure.bbox.height / ax.figure.dpi
    ax.set_yticks(range(len(labels)), wrapped(labels, width) if is_roomy else told_apart(labels, width))
    ax.set_ylim(max(len(labels), 3) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, labelcolor=theme.INK)
    ax.spines["left"].set_visible(False)


def percent_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))


def meter(strength: float) -> str:
    """A number from 0 to 1 with a bar beside it, so that a table reads as a chart."""
    if isnan(strength):
        return UNDEFINED
    fill = f"linear-gradient(90deg,{theme.ACCENT} {strength:.0%},{theme.RULE} 0)"
    bar = f'<span style="display:inline-block;width:3.5em;height:.55em;background:{fill}"></span>'
    return Html(f"{strength:.2f}&nbsp;{bar}")


def aside(*parts: str) -> str:
    text = sentences(*parts)
    return text and Html(f'<p class="aside">{escape(text)}</p>')
