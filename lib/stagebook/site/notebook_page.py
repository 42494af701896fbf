"""Turns an executed notebook into the body of a page, with nbconvert."""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from stagebook.display.theme import STYLES_MARK
from stagebook.language import language, tr, trc
from stagebook.language.prose import prose_in
from stagebook.site.fragments import Pictures, contained, from_markdown, showable
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.render import TEMPLATES, compile_templates

HEADING = re.compile(r"<h([12])(?: [^>]*)?>(.*?)</h\1>", re.DOTALL)
PLOT_PARTS = re.compile(r"\[?(Text\(-?\d|<matplotlib\.)")


@dataclass(frozen=True)
class Page:
    title: str
    contents: list[tuple[str, str]]
    body: str

    @property
    def label(self) -> str:
        """The title up to its colon, for the navigation."""
        return re.split("[:：]", self.title)[0]


def convert(file: Path, home: Path, privacy: PrivacyFilter | None, root: Path | None = None) -> Page:
    """The notebook names its pictures from the folder `home`. They may lie there, or anywhere under `root`."""
    import nbformat

    notebook = nbformat.reads(file.read_text(encoding="utf-8"), 4)
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.get("tags", [])]
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = prose_in(language(), cell.source)
        elif cell.cell_type == "code":
            cell.outputs = _shown(cell, privacy)
            if "parameters" in cell.metadata.get("tags", []):  # its default is not what this run used
                cell.source = ""
    notebook.cells = [cell for section in _sections(notebook.cells) if _in_use(section) for cell in section]
    return _with_contents(file.stem, _export(notebook, Pictures(home, root or home)))


def _sections(cells: list[Any]) -> list[list[Any]]:
    sections: list[list[Any]] = [[]]
    for cell in cells:
        if cell.cell_type == "markdown" and cell.source.startswith("#"):
            sections.append([])
        sections[-1].append(cell)
    return [section for section in sections if section]


def _in_use(section: list[Any]) -> bool:
    """A section whose heading is tagged `optional` takes no room on the page unless it shows something."""
    return "optional" not in section[0].metadata.get("tags", []) or any(cell.get("outputs") for cell in section)


def _is_for_readers(output: Any) -> bool:
    """Warnings are not, nor the styles that the kernel gives JupyterLab, nor what a plotting call returns."""
    data = output.get("data", {})
    if output.get("name") == "stderr" or data.get("text/html", "").startswith(STYLES_MARK):
        return False
    return not (set(data) == {"text/plain"} and PLOT_PARTS.match(data["text/plain"]))


def _shown(cell: Any, privacy: PrivacyFilter | None) -> list[Any]:
    from nbformat import from_dict

    outputs = whole_outputs(filter(_is_for_readers, cell.outputs))
    shown = from_dict(privacy.screened(outputs, cell.source) if privacy else outputs)
    for output in shown:
        if "data" in output:
            output.data = showable(output.data)
    return shown


def whole_outputs(outputs: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """With each text in one piece. Where a stream is cut depends on timing, and a file holds texts as lines."""
    joined: list[dict[str, Any]] = []
    for output in map(dict, outputs):
        if output["output_type"] == "stream":
            earlier = joined.pop()["text"] if joined and joined[-1].get("name") == output["name"] else ""
            output["text"] = earlier + "".join(output["text"])
        elif "data" in output:
            forms = output["data"].items()
            output["data"] = {kind: form if kind.endswith("json") else "".join(form) for kind, form in forms}
        joined.append(output)
    return joined


def _with_contents(stage: str, body: str) -> Page:
    """Headings get anchors that are unique across the pages, so that an export can join them."""
    titles, contents = [], []
    numbers = count(1)

    def anchored(heading: re.Match[str]) -> str:
        anchor, text = f"s{stage[:3]}{next(numbers)}", html.unescape(re.sub("<[^>]*>", "", heading[2]))
        if heading[1] == "1":
            titles.append(text)
        else:
            contents.append((anchor, text))
        return f'<h{heading[1]} id="{anchor}">{heading[2]}</h{heading[1]}>'

    body = HEADING.sub(anchored, body)
    if not titles:
        titles.append(stage.partition("_")[2].replace("_", " ").capitalize())
        body = f"<h1>{html.escape(titles[0])}</h1>{body}"
    return Page(titles[0], contents, body)


def warm_up() -> None:
    """Load nbconvert and compile the templates, which the runner does while it waits for the first kernel."""
    from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

    _export(new_notebook(cells=[new_markdown_cell("a"), new_code_cell("1")]), Pictures(Path(), Path()))
    compile_templates("front", "stage", "card", "manifest")


def _export(notebook: Any, pictures: Pictures) -> str:
    """`HTMLExporter`'s own method would parse the whole page again, which takes three times as long as making it."""
    from nbconvert import TemplateExporter
    from nbconvert.filters.widgetsdatatypefilter import WidgetsDataTypeFilter

    exporter = _exporter()
    exporter.register_filter("filter_data_type", WidgetsDataTypeFilter({"": notebook.metadata}, parent=exporter))
    resources = {"pictures": pictures, "code": trc("a cell's source", "Code"), "figure": tr("Figure")}
    return TemplateExporter.from_notebook_node(exporter, notebook, resources)[0]


@cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter
    from nbconvert.filters import Highlight2HTML

    exporter = HTMLExporter(template_name="report", extra_template_basedirs=[str(TEMPLATES)])
    exporter.register_filter("highlight_code", Highlight2HTML(pygments_lexer="ipython3", parent=exporter))
    exporter.register_filter("contained", contained)
    exporter.register_filter("from_markdown", from_markdown)
    exporter.log.setLevel("ERROR")
    return exporter
