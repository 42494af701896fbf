"""A cell's outputs as a project stores them and as its tests compare them: what repeats, in lines that diff well."""

import re
from collections.abc import Iterable
from typing import Any

from stagebook.files import value_digest
from stagebook.language import tr
from stagebook.site.gate import Gate
from stagebook.site.notebook_page import whole_outputs

PICTURE = re.compile(r"<img\b[^>]*\bsrc=[\"']data:[^>]*>")
ALT_TEXT = re.compile(r'\balt="([^"]*)"')
STYLED_TABLE = re.compile(r"\bT_[0-9a-f]{5}")
LINE_END = re.compile(r"(</(?:tr|p|li|caption|table|summary)>)(?!\n|$)")
LABEL_TO_VALUE = r"(?:\s|</?t[dh]>|&|\\textbf\{|\})*"
CLOCKS = (
    re.compile(rf"(\bDate:{LABEL_TO_VALUE})(\w+, \d\d \w+ \d{{4}}|\d{{4}}-\d\d-\d\d \d\d:\d\d)"),
    re.compile(rf"(\bTime:{LABEL_TO_VALUE})(\d\d:\d\d:\d\d)"),
)
"""When statsmodels made a summary."""
UNREPEATABLE = {
    re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}"): "0x...",
    re.compile(r"^(CPU times|Wall time): .*", re.MULTILINE): r"\1: ...",
}


def stored_outputs(
    cell: dict[str, Any], outputs: Iterable[dict[str, Any]], gate: Gate | None = None
) -> list[dict[str, Any]]:
    """What is never compared, such as a timing, would only make a diff."""
    if "nbval-ignore-output" in cell["metadata"].get("tags", []):
        return []
    return in_lines(repeatable(outputs, gate or Gate()))


def in_lines(outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """As they stand in a notebook's file."""

    def split(holder: dict[str, Any]) -> dict[str, Any]:
        texts = (key for key in holder if key.startswith("text") or key == "image/svg+xml")
        return holder | {key: holder[key].splitlines(keepends=True) for key in texts}

    return [split(output) | ({"data": split(output["data"])} if "data" in output else {}) for output in outputs]


def repeatable(outputs: Iterable[dict[str, Any]], gate: Gate) -> list[dict[str, Any]]:
    """Without warnings, pictures, clocks and private values. A picture leaves its alt text, which holds its numbers."""
    kept = whole_outputs(output for output in outputs if output.get("name") != "stderr")
    for output in kept:
        if output["output_type"] == "stream":
            output["text"] = _steady(output["text"])
        elif "data" in output:
            output |= {"data": _without_pictures(output["data"]), "metadata": {}}
        elif output["output_type"] == "error":
            output["traceback"] = [f"{output['ename']}: {output['evalue']}"]
    return list(map(gate.output, kept))


def _without_pictures(data: dict[str, Any]) -> dict[str, Any]:
    if any(kind.startswith(("application/vnd.plotly", "application/vnd.vega")) for kind in data):
        return {"text/plain": "Figure"}
    kept = {kind: _steady(value) for kind, value in data.items() if kind.startswith("text/")}
    html = kept.pop("text/html", "")
    if html and not (html.startswith("<style>") and "sk-top-container" in html):  # scikit-learn's diagram
        html = LINE_END.sub("\\1\n", PICTURE.sub(_caption, html))
        kept["text/html"] = STYLED_TABLE.sub(f"T_{value_digest(STYLED_TABLE.sub('', html))[:5]}", html)
        kept.pop("text/latex", None)
    if "application/json" in data:
        kept["application/json"] = data["application/json"]
    return kept or {"text/plain": "Figure"}


def _caption(picture: re.Match[str]) -> str:
    alt = ALT_TEXT.search(picture[0])
    caption = tr("Figure: {description}", description=alt[1]) if alt else tr("Figure")
    return f"<p><em>{caption}</em></p>"


def _steady(text: str) -> str:
    for clock in CLOCKS:
        text = clock.sub(lambda found: found[1] + "-" * len(found[2]), text)
    for pattern, replacement in UNREPEATABLE.items():
        text = pattern.sub(replacement, text)
    return text
