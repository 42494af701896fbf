"""Writes a plain page's elements into a document, one after another."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bs4 import NavigableString, Tag
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt

from stagebook.display import theme
from stagebook.language import tr
from stagebook.site.word.layout import Part, parts_of
from stagebook.site.word.pictures import Picture
from stagebook.site.word.plain import note
from stagebook.site.word.styles import CELL_MARGIN, TEXT_WIDTH, element, line

BLOCKS = {"p", "div", "section", "article", "blockquote", "details", "figure", "ul", "ol", "li", "dl", "dt", "dd", "hr"}
STYLES = {"h1": "Heading 1", "h2": "Heading 2", "h3": "Heading 3", "pre": "Output", "figcaption": "Note"}
STYLES |= dict.fromkeys(["h4", "h5", "h6", "summary", "caption"], "Heading 4")
CLASSES = {"answer": "Answer", "finding": "Caution", "aside": "Note", "eyebrow": "Note", "prose": "Method"}
OWN_LINES = {"opening", "next", "meaning"}
"""The classes of spans that the pages show as blocks."""
LEAST_PANEL_SCALE = 0.65
"""A gallery's panels shrink so far, if one more then fits on the line."""
MOST_HEIGHT = 620
"""Of a picture, in points."""
MOST_KEPT_TOGETHER = 14
"""Lines of a table. A longer one may run over a page's end."""


@dataclass(frozen=True)
class Look:
    """What an element inherits."""

    style: str = "Normal"
    run_style: str | None = None
    bold: bool | None = None
    italic: bool | None = None
    script: str = ""
    is_right: bool = False
    is_gallery: bool = False
    room: float = TEXT_WIDTH


class Writer:
    """`drawn` collects the text of the figures."""

    def __init__(self, document: Document, pictures: Mapping[str, Picture | None]) -> None:
        self._pictures = pictures
        self.drawn: list[str] = []
        self._holder: Any = document
        self._paragraph: Any = None
        self._unused: Any = None
        self._ends_line = True
        self._styles = {style.name: style.style_id for style in document.styles}

    def write(self, parent: Tag, look: Look) -> None:
        for node in parent.children:
            if isinstance(node, NavigableString):
                self._text(str(node), look)
            elif isinstance(node, Tag):
                self._element(node, _look_of(node, look))

    def _element(self, node: Tag, look: Look) -> None:
        if node.name == "table":
            self._table(node, look)
        elif node.name == "img":
            self._picture(node, look)
        elif node.name == "br":
            self._break()
        elif node.name in BLOCKS or node.name in STYLES:
            if not (node.name == "p" and node.parent and node.parent.name == "li" and self._ends_line):
                self._paragraph = None
            if node.name == "li" and node.parent and node.parent.name == "ol":
                start = str(node.parent.get("start", ""))
                self._text(
                    f"{len(node.find_previous_siblings('li')) + (int(start) if start.isdecimal() else 1)}. ", look
                )
                self._ends_line = True
            self.write(node, look)
            self._paragraph = None
        else:
            classes = set(node.get_attribute_list("class"))
            is_apart = bool(classes & OWN_LINES) or ("range" in classes and look.style == "Table Text")
            if is_apart:
                self._break()
            self.write(node, look)
            if "opening" in classes:
                self._break()

    def _text(self, text: str, look: Look) -> None:
        if look.style != "Output":
            text = re.sub(r"[ \t\r\n]+", " ", text)
            text = text.lstrip(" ") if self._paragraph is None or self._ends_line else text
        if text:
            run = self._run(look)
            run.text, run.bold, run.italic = text.rstrip("\n"), look.bold, look.italic
            if look.run_style:
                run._r.style = self._styles[look.run_style]
            if look.script:
                setattr(run.font, f"{look.script}script", True)

    def _break(self) -> None:
        if self._paragraph is not None and not self._ends_line:
            self._paragraph.add_run().add_break()
            self._ends_line = True

    def _run(self, look: Look) -> Any:
        """Styles are set by their ids, since python-docx would search all of them for each name."""
        if self._paragraph is None:
            self._paragraph, self._unused = self._unused or self._holder.add_paragraph(), None
            self._paragraph._p.style = self._styles[look.style]
            if look.is_right:
                self._paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        self._ends_line = False
        return self._paragraph.add_run()

    def _picture(self, image: Tag, look: Look) -> None:
        alt = str(image.get("alt", ""))
        if (picture := self._pictures[str(image.get("src", ""))]) is None:
            self._element(note(tr("A picture could not be drawn here: {description}", description=alt)), look)
            return
        self.drawn.append(picture.text)
        abreast = max(1, int(look.room / (LEAST_PANEL_SCALE * picture.width))) if look.is_gallery else 1
        scale = min(1, (look.room / abreast - 2) / picture.width, MOST_HEIGHT / picture.height)
        run = self._run(look if look.style == "Table Text" else replace(look, style="Figure"))
        shape = run.add_picture(io.BytesIO(picture.png), Pt(scale * picture.width), Pt(scale * picture.height))
        shape._inline.docPr.set("descr", alt)
        shape._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice leaves room at each side

    def _table(self, table: Tag, look: Look) -> None:
        if caption := table.find("caption", recursive=False):
            self._element(caption, _look_of(caption, look))
        for part in parts_of(table):
            self._fill(self._new_table(part), part, "dataframe" in table.get_attribute_list("class"))
            self._holder.add_paragraph()._p.style = self._styles["After Table"]  # or the next would join it
        self._paragraph = None

    def _new_table(self, part: Part) -> Any:
        table = self._holder.add_table(len(part.grid), len(part.widths))
        table.autofit = False
        rules = element("tblBorders", line("bottom", theme.RULE), line("insideH", theme.RULE))
        table._tbl.tblPr.insert_element_before(rules, "w:tblLayout", "w:tblLook")
        margins = (element(side, w=round(20 * CELL_MARGIN), type="dxa") for side in ("left", "right"))
        table._tbl.tblPr.insert_element_before(element("tblCellMar", *margins), "w:tblLook")
        for column, width in zip(table.columns, part.widths, strict=True):
            column.width = Pt(width)
        return table

    def _fill(self, table: Any, part: Part, is_numeric: bool) -> None:
        outside, rows = self._holder, list(table.rows)
        cells = [row.cells for row in rows]
        first: dict[int, Any] = {}
        last: dict[int, Any] = {}
        for at, (row, sources) in enumerate(zip(rows, part.grid, strict=True)):
            is_header = any(source and source.find_parent("thead") for source in sources)
            row._tr.get_or_add_trPr().extend(map(element, ["cantSplit", "tblHeader"][: 1 + is_header]))
            is_kept = is_header or at < len(rows) - 1 < MOST_KEPT_TOGETHER
            for cell, source, width in zip(cells[at], sources, part.widths, strict=True):
                cell.width = Pt(width)
                self._holder, self._paragraph, self._unused = cell, None, cell.paragraphs[0]
                self._unused._p.style = self._styles["Table Text"]
                self._unused.paragraph_format.keep_with_next = is_kept or None
                if source is not None and id(source) in first:
                    last[id(source)] = cell
                elif source is not None:
                    first[id(source)] = cell
                    is_number = "number" in source.get_attribute_list("class")
                    is_right = is_number or (is_numeric and (is_header or source.name == "td"))
                    self.write(
                        source, Look("Table Text", bold=source.name == "th" or None, is_right=is_right, room=width)
                    )
        for key, corner in last.items():
            first[key].merge(corner)
        self._holder, self._unused = outside, None


def _look_of(node: Tag, look: Look) -> Look:
    classes, name = node.get_attribute_list("class"), node.name
    if name in BLOCKS or name in STYLES:
        own = STYLES.get(name) or next((CLASSES[one] for one in classes if one in CLASSES), None)
        if name == "h1" and node.find_parent(class_="front") and not node.find_previous("h1"):
            own = "Title"
        elif name == "li" and node.parent and node.parent.name == "ul":
            own = "List Bullet"
        style = look.style if look.style == "Table Text" else own or look.style
        return replace(look, style=style, is_gallery=look.is_gallery or "gallery" in classes)
    if name == "small" or {"aside", "range", "meaning"} & set(classes):
        return replace(look, run_style="Quiet", bold=None)
    changes: dict[str, dict[str, Any]] = {
        "strong": {"bold": True},
        "b": {"bold": True},
        "em": {"italic": True} if node.get_text().isascii() else {"bold": True},  # Chinese has no italics
        "i": {"italic": True},
        "code": {"run_style": "Literal"},
        "sub": {"script": "sub"},
        "sup": {"script": "super"},
    }
    return replace(look, run_style="Bar") if "track" in classes else replace(look, **changes.get(name, {}))
