"""Figures in the theme, as SVG whose text is left to the reader's browser and its fonts."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogFormatterMathtext, NullFormatter

from stagebook.compute.parallel import parallel_map, resources
from stagebook.display import theme
from stagebook.display.alt_text import alt_text
from stagebook.display.blocks import Html
from stagebook.display.formulas import formulas_drawn
from stagebook.display.local_ticks import word_ticks
from stagebook.display.wide_text import measured_as_shown
from stagebook.display.words import number

SHADES = LinearSegmentedColormap.from_list("shades", ["#f5f9fb", theme.ACCENT, "#0f3a4a"])
MOST_VECTOR_POINTS = 500
"""A judgement: each marker is an SVG element, so more are drawn as a bitmap, trading sharpness for a small page."""
MOST_VECTOR_VERTICES = 5000
"""The same for a line with no markers, whose points are only numbers in one element."""
RASTER_DPI = 160
"""A judgement between sharpness on a dense screen and the size of the page."""
MOST_DRAWING_PROCESSES = 4
"""A judgement: each further fork costs about as much as drawing a panel, and a gallery has few."""
MISSING_GLYPH = r"Glyph \d+ .* missing from"

STYLE: dict[Any, Any] = {
    "figure.figsize": (6.0, 3.2),
    "font.family": "DejaVu Sans",  # comes with matplotlib, so text is measured alike on every machine
    "font.size": 9.5,
    "text.parse_math": False,  # a $ in a column's name could crash the drawing, so `picture` decides label by label
    "text.color": theme.INK,
    "axes.prop_cycle": cycler(color=theme.PALETTE),
    "axes.edgecolor": theme.BASELINE,
    "axes.labelcolor": theme.MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.formatter.limits": (-5, 9),
    "axes.formatter.useoffset": False,
    "grid.color": theme.RULE,
    "xtick.color": theme.BASELINE,
    "ytick.color": theme.BASELINE,
    "xtick.labelcolor": theme.MUTED,
    "ytick.labelcolor": theme.MUTED,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "stagebook",
}


class Panel(Figure):
    """A figure inside a result. Its labels come from the data, so none is a formula."""


def canvas(ax: Axes | None, alt: str, size: tuple[float, float] = (6.0, 3.2)) -> Axes:
    """The axes for a `plot(ax=None)` method: the caller's, or new ones that the notebook will show."""
    if ax is None:
        import matplotlib.pyplot as plt

        use_theme()
        ax = plt.subplots(figsize=size, layout="constrained")[1]
        ax.figure.set_label(alt)
    return ax


def panel(alt: str, size: tuple[float, float] = (2.9, 2.0)) -> Axes:
    """Small axes for a `gallery`. pyplot does not know them, so they show nowhere else."""
    use_theme()
    figure = Panel(figsize=size, layout="constrained")
    figure.set_label(alt)
    return figure.subplots()


def gallery(panels: Iterable[Axes | Callable[[], Axes]]) -> Html:
    """Panels side by side, which wrap to the width of the page. The cores share the functions that make one."""
    return gallery_of(lambda one: one() if callable(one) else one, panels)


def gallery_of(draw: Callable[[Any], Axes], items: Iterable[Any]) -> Html:
    """A gallery with the panel that `draw` makes of each item. The cores share the making too."""
    return described_gallery(draw, items, lambda _: None)[0]


def described_gallery(
    draw: Callable[[Any], Axes], items: Iterable[Any], describe: Callable[[Axes], Any]
) -> tuple[Html, list[Any]]:
    """The same, with what `describe` says of each panel, which may exist only in another process."""

    def made(item: Any) -> tuple[Html, Any]:
        ax = draw(item)
        return picture(ax.figure), describe(ax)

    found = parallel_map(made, [(item,) for item in items], jobs=min(resources.cores, MOST_DRAWING_PROCESSES))
    return Html(f'<div class="gallery">{"".join(image for image, _ in found)}</div>'), [said for _, said in found]


def titled_picture(title: str, figure: Any) -> dict[str, str]:
    """As a stage records it for the front page."""
    return {"title": title, "html": str(picture(figure))}


def picture(figure: Any) -> Html:
    """A figure as an image tag. Its label is the alt text; without one, it is described."""
    for ax in figure.axes:
        _prepare(ax)
    if isinstance(figure, Panel):
        svg = _svg(figure)
    else:
        with formulas_drawn(figure) as stand_ins:
            svg = _svg(figure).translate(stand_ins)
    svg = svg.replace("'DejaVu Sans'", theme.FONTS)
    svg = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "", svg[svg.index("<svg") :])  # not allowed in XML
    source = base64.b64encode(re.sub(r"\s*\n\s*", " ", svg).encode()).decode()
    return Html(
        f'<img alt="{escape(str(figure.get_label()) or alt_text(figure))}" src="data:image/svg+xml;base64,{source}">'
    )


def use_theme() -> None:
    """Style figures from now on. A later change to `rcParams` in a cell is left alone."""
    if mpl.rcParams["svg.hashsalt"] != STYLE["svg.hashsalt"]:
        mpl.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", MISSING_GLYPH)


def _svg(figure: Any) -> str:
    """A user's figure is cropped to its content, as Jupyter does. Ours have a label, and lay themselves out."""
    buffer = io.StringIO()
    metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    with warnings.catch_warnings(), mpl.rc_context(STYLE), measured_as_shown(figure):
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        if figure.get_label() and figure.get_constrained_layout():
            _draw_once(figure, buffer, metadata)
        else:
            figure.savefig(buffer, format="svg", dpi=RASTER_DPI, metadata=metadata, bbox_inches="tight")
    return buffer.getvalue()


def _draw_once(figure: Any, buffer: io.StringIO, metadata: dict[str, Any]) -> None:
    """`savefig` would draw the figure twice, which takes half as long again."""
    own_canvas, own_dpi = figure.canvas, figure.dpi
    try:
        figure.dpi = RASTER_DPI
        FigureCanvasSVG(figure).print_svg(buffer, metadata=metadata)
    finally:
        figure.set_canvas(own_canvas)
        figure.dpi = own_dpi


def _prepare(ax: Axes) -> None:
    """Keep the file small however many points there are, and write log ticks without formulas."""
    for points in ax.collections:
        if max(len(points.get_offsets()), len(points.get_paths())) > MOST_VECTOR_POINTS:  # type: ignore[arg-type]
            points.set_rasterized(True)
    for line in ax.lines:
        most = MOST_VECTOR_VERTICES if line.get_marker() in ("None", "") else MOST_VECTOR_POINTS
        if len(line.get_path()) > most:
            line.set_rasterized(True)
    for axis in (ax.xaxis, ax.yaxis):
        word_ticks(axis)
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}" if value < 1 else number(value)))
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(NullFormatter())
