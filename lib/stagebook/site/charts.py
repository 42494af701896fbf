"""Plotly charts on a page: their data as JSON, drawn by the script that comes with plotly."""

import base64
import json
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stagebook.site.grids import Grid, transposed

PLOTLY = "application/vnd.plotly.v1+json"
CHART = '<div class="plotly-chart">'
MAPS = ("geo", "map", "choropleth")
"""Parts of the names of the traces that fetch outlines or tiles."""
DRAW = """for (const chart of document.querySelectorAll(".plotly-chart")) {
  const figure = JSON.parse(chart.firstElementChild.textContent);
  Plotly.newPlot(chart, {...figure, config: {responsive: true, displaylogo: false, showSendToCloud: false}});
  addEventListener("beforeprint", () => chart.style.setProperty("--drawn", chart.offsetWidth));
}"""


def chart_html(figure: dict[str, Any]) -> str | None:
    """None for a chart that a page cannot draw by itself."""
    if not _script() or any(word in trace.get("type", "") for trace in figure.get("data", []) for word in MAPS):
        return None
    drawn = {part: figure[part] for part in ("data", "layout", "frames") if part in figure}
    data = json.dumps(drawn, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f'{CHART}<script type="application/json">{data}</script></div>'


def with_plotly(page: str) -> str:
    """A whole page, with plotly's script at its end if it has a chart."""
    if CHART not in page or not (script := _script()):
        return page
    before, end, after = page.rpartition("</body>")
    return f"{before}<script>{script.read_text(encoding='utf-8')}</script>\n<script>{DRAW}</script>\n{end}{after}"


def texts_in(part: Any) -> Iterator[str]:
    """Every label and value of a figure that is text, whether it is drawn or not."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from texts_in(item)
    elif isinstance(part, dict):
        yield from texts_in([value for key, value in part.items() if key not in ("bdata", "template", "type")])


def hidden_grids(figure: dict[str, Any]) -> Iterator[Grid]:
    """The values of each trace that tells more of its points than where they are: on hover, or as a table."""
    for part in (figure, *figure.get("frames", [])):
        for trace in part.get("data", []):
            told = [trace.get(key) for key in ("customdata", "text", "hovertext")]
            told += trace.get("cells", {}).get("values", [])
            told += [dimension.get("values") for dimension in trace.get("dimensions", [])]
            if columns := [column for values in told for column in _columns(values)]:
                placed = [column for axis in "xyz" for column in _columns(trace.get(axis))]
                yield transposed([column for column in placed + columns if len(column) == len(columns[0])])


def _columns(values: Any) -> Grid:
    """Plotly packs an array of numbers as base64."""
    import numpy as np

    if isinstance(values, dict) and "bdata" in values:
        shape = [int(size) for size in str(values.get("shape", -1)).split(",")]
        values = np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"]).reshape(shape).tolist()
    if not isinstance(values, list):
        return []
    lines = [line if isinstance(line, list) else [line] for line in values]
    return [[str(value) for value in column] for column in zip(*lines, strict=False)]


def _script() -> Path | None:
    package = find_spec("plotly")
    return Path(package.origin).parent / "package_data" / "plotly.min.js" if package and package.origin else None
