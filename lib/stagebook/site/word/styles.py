"""An empty A4 document with the report's styles, so that a reader can restyle all of it in one place."""

from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from stagebook.display import theme

PAGE, MARGIN = (Mm(210), Mm(297)), Mm(20)
TEXT_WIDTH = (PAGE[0] - 2 * MARGIN) / Pt(1)
"""In points."""
LATIN, CHINESE, MONOSPACED = "Arial", "Microsoft YaHei", "Consolas"
"""They come with Word. Other programs put their own in their place."""
TABLE_SIZE, CELL_MARGIN = 8.5, 3.5
PARAGRAPHS = {  # size, colour, and the space before and after
    "Normal": (10, theme.INK, 0, 6),
    "Title": (20, theme.INK, 0, 10),
    "Heading 1": (17, theme.INK, 36, 8),
    "Heading 2": (13, theme.ACCENT, 14, 4),
    "Heading 3": (11, theme.INK, 10, 3),
    "Heading 4": (10.5, theme.INK, 8, 3),
    "Footer": (8.5, theme.MUTED, 0, 0),
    "Method": (9, theme.MUTED, 0, 5),
    "Note": (8.5, theme.MUTED, 2, 5),
    "Answer": (11, theme.INK, 4, 10),
    "Caution": (10, theme.INK, 2, 6),
    "Output": (8.5, theme.INK, 2, 6),
    "Figure": (10.5, theme.INK, 2, 6),
    "Table Text": (TABLE_SIZE, theme.INK, 1.5, 1.5),
    "After Table": (4, theme.INK, 0, 0),
}
BOXES = {"Answer": (theme.ACCENT, "#eef5f8"), "Caution": (theme.CONTRAST, "#fdf6ec")}
"""The colours of the line at the left, and of the ground."""


def element(tag: str, *children: Any, **attributes: object) -> Any:
    """Of WordprocessingML, for what python-docx has no call for."""
    made = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    made.extend(children)
    return made


def line(side: str, colour: str, size: int = 4, space: int = 0) -> Any:
    return element(side, val="single", sz=size, space=space, color=colour[1:])


def new_document(language: str, footer: str) -> Document:
    """`language` is a page's, such as `zh-CN`."""
    document = docx.Document()
    section = document.sections[0]
    section.page_width, section.page_height = PAGE
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = MARGIN
    for name, settings in PARAGRAPHS.items():
        _define(document, name, *settings)
    styles = document.styles
    styles["Method"].paragraph_format.keep_with_next = True
    styles["Output"].font.name = MONOSPACED
    styles.add_style("Literal", WD_STYLE_TYPE.CHARACTER).font.name = MONOSPACED
    quiet = styles.add_style("Quiet", WD_STYLE_TYPE.CHARACTER).font
    quiet.color.rgb, quiet.size, quiet.bold = RGBColor.from_string(theme.MUTED[1:]), Pt(TABLE_SIZE - 0.5), False
    styles.add_style("Bar", WD_STYLE_TYPE.CHARACTER).font.color.rgb = RGBColor.from_string(theme.ACCENT[1:])
    _set_language(document, language)
    numbered = section.footer.paragraphs[0]
    numbered.alignment, numbered.text = WD_ALIGN_PARAGRAPH.CENTER, f"{footer} · "
    numbered._p.append(element("fldSimple", element("r"), instr="PAGE"))
    for setting in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")  # or Word would open it as a file of 2010
    return document


def _define(document: Document, name: str, size: float, colour: str, before: float, after: float) -> None:
    if name not in document.styles:
        document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Normal"]
    style = document.styles[name]
    for stock in style.element.xpath(".//w:rFonts | .//w:pBdr"):
        stock.getparent().remove(stock)
    if name in BOXES:
        edge, ground = BOXES[name]
        box = element("pBdr", line("left", edge, 24, 6)), element("shd", val="clear", color="auto", fill=ground[1:])
        style.element.get_or_add_pPr().extend(box)
        style.paragraph_format.left_indent = Pt(8)
    style.font.size, style.font.color.rgb, style.font.italic = Pt(size), RGBColor.from_string(colour[1:]), False
    style.font.bold = name.startswith(("Title", "Heading"))
    spacing = style.paragraph_format
    spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0


def _set_language(document: Document, language: str) -> None:
    """In a Chinese document, quotation marks take the Chinese font too."""
    (defaults,) = document.styles.element.xpath("//w:rPrDefault/w:rPr")
    hint = "eastAsia" if language.startswith("zh") else "default"
    fonts = element("rFonts", hint=hint, ascii=LATIN, hAnsi=LATIN, cs=LATIN, eastAsia=CHINESE)
    defaults.replace(defaults.find(qn("w:rFonts")), fonts)
    latin = "en-GB" if language.startswith(("en", "zh")) else language
    defaults.replace(defaults.find(qn("w:lang")), element("lang", val=latin, eastAsia="zh-CN"))
