"""One table of a web page as rows of text, as a reader sees it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from stagebook.language import N_
from stagebook.table.header import FURTHER
from stagebook.table.intake import Intake
from stagebook.table.names import tidy
from stagebook.table.rows import MERGED, Repeats, Row, holds_amounts

MAX_SPANS = {"colspan": 1000, "rowspan": 65534}
"""From the HTML standard."""
HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
UNSEEN = {"script", "style", "template"}
BREAKS = {"br", "hr", "p", "div", "li", "dt", "dd", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"}
RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
POWER = re.compile(
    r"(?:(?<![\d.,])10\^(?:[-−+]\d+|[02-9]|\d{2,3})|[×x*·] ?10\^1"  # a bare 10 to the 1 is a 10 with a footnote
    r"|(?<![^\W\d])(?:[kcdmµμn]?m|ft|in|yd|mi|s|[Rrχ])\^[23]|米\^[23]|[^\W\d]\^(?:[-−]\d|\d?[-−+]))$"
)
"""The end of a text, `^` and a superscript that is an exponent or a charge."""
ORDINAL = re.compile(r"\d\^(st|nd|rd|th|er|re|e|ème|º|ª)$")
MAX_NAME = 1000
"""A memory budget: the characters of a heading that each column under it repeats."""
BASE_CHARACTERS = 8
"""Enough of the text before a superscript to tell what it is."""


class _Cell(NamedTuple):
    text: str
    left: int
    right: int
    """The position after its last column."""
    top: int
    bottom: int


def own_rows(table: Any) -> list[Any]:
    """Without the rows of any table inside it, and with its foot last."""
    rows: list[Any] = []
    feet: list[Any] = []
    waiting = [(child, False) for child in reversed(table)]
    while waiting:
        element, in_foot = waiting.pop()
        if element.tag == "tr":
            (feet if in_foot else rows).append(element)
        elif element.tag != "table":
            waiting += [(child, in_foot or element.tag == "tfoot") for child in reversed(element)]
    return rows + feet


def own_cells(row: Any) -> list[Any]:
    return list(row.iterchildren("td", "th"))


def table_rows(table: Any, intake: Intake) -> Iterator[Row]:
    """A cell that spans rows is repeated on each. One that spans columns fills the first, as in a sheet."""
    elements = own_rows(table)
    repeats = Repeats(sum(map(len, elements)), intake)
    laid = _lay_out(elements, repeats, intake)
    starts = sorted({cell.left for row in laid for cell in row})  # a column in which no cell starts takes no room
    intake.check_width(len(starts))
    repeats.add("", len(starts) * len(laid))
    heading = _heading(elements, laid) if intake.source.header is None else []
    if heading:
        intake.form["header"] = heading[0] + 1
        intake.note(FURTHER, len(heading) - 1)
    return _texts(laid, starts, heading, intake)


def _texts(laid: list[list[_Cell]], starts: list[int], heading: list[int], intake: Intake) -> Iterator[Row]:
    for at, row in enumerate(laid):
        if at not in heading:
            intake.note(MERGED, sum(cell.top < at for cell in row if cell.text), "value")
            texts = {cell.left: cell.text for cell in row}
            end = max((cell.right for cell in row), default=0)
            yield at + 1, [texts.get(start, "") for start in starts if start < end]
        elif at == heading[0]:
            yield at + 1, _names([laid[position] for position in heading], starts)


def _lay_out(rows: list[Any], repeats: Repeats, intake: Intake) -> list[list[_Cell]]:
    """For each row, the cells that reach it."""
    laid: list[list[_Cell]] = []
    for at, row in enumerate(rows):
        is_same_section = at > 0 and row.getparent() is rows[at - 1].getparent()
        cells = [cell for cell in laid[-1] if cell.bottom > at] if is_same_section else []
        for cell in cells:
            repeats.add(cell.text)
        taken = {cell.left: cell.right for cell in cells}
        left = 0
        for element in own_cells(row):
            if _is_hidden(element):
                intake.leave_out(N_("hidden on the page, left out"), 1, "value")
                continue
            while left in taken:
                left = taken[left]
            right = left + (_span(element, "colspan") or 1)
            cells.append(_Cell(_text(element, intake), left, right, at, at + (_span(element, "rowspan") or len(rows))))
            left = right
        laid.append(cells)
    return laid


def _span(cell: Any, name: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", cell.get(name, ""))
    return min(int(digits[1]), MAX_SPANS[name]) if digits else 1


def _heading(rows: list[Any], laid: list[list[_Cell]]) -> list[int]:
    """The positions of the first rows that the page marks as names. One cell across the table is a title."""

    def is_heading(at: int) -> bool:
        cells = own_cells(rows[at])
        is_marked = all(cell.tag == "th" or not cell.text_content().strip() for cell in cells)
        return is_marked or rows[at].getparent().tag == "thead"

    marked = list(takewhile(is_heading, range(len(rows))))
    if len(marked) == len(rows):
        return []
    named = [at for at in marked if len(laid[at]) > 1 and any(cell.text for cell in laid[at])]
    is_spanned = any(cell.right - cell.left > 1 for at in named for cell in laid[at])
    return [at for at in named if at == named[0] or is_spanned or not holds_amounts(cell.text for cell in laid[at])]


def _names(heading: list[list[_Cell]], starts: list[int]) -> list[str]:
    """Each column's name is its groups' and its own. Under a row that names every column are only units or the like."""
    top = {cell.left: cell.text for cell in heading[0] if cell.text}
    if len(set(top.values())) == len(starts):
        return [top[start] for start in starts]
    names: list[dict[str, None]] = [{} for _ in starts]
    for row in heading:
        for cell in row:
            for parts in names[bisect_left(starts, cell.left) : bisect_left(starts, cell.right)]:
                parts[cell.text[:MAX_NAME]] = None
    return [tidy(" ".join(parts)) for parts in names]


def _is_hidden(element: Any) -> bool:
    return (
        element.get("hidden") is not None
        or bool(HIDDEN.search(element.get("style", "")))
        or "sortkey" in element.get("class", "").split()
    )


def _text(cell: Any, intake: Intake) -> str:
    parts = [cell.text or ""]
    waiting = list(reversed(cell))
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            parts.append(item)
            continue
        if item.tail:
            waiting.append(item.tail)
        if not isinstance(item.tag, str) or item.tag in UNSEEN:
            continue
        if _is_hidden(item):
            intake.leave_out(N_("hidden on the page, left out"), bool(item.text_content().strip()), "value")
        elif item.tag == "sup":
            parts.append(_superscript(item, "".join(parts[-BASE_CHARACTERS:])[-BASE_CHARACTERS:], intake))
        else:
            space = " " if item.tag in BREAKS else ""
            waiting += [space, *reversed(item), space + (item.text or "")]
    return tidy("".join(parts))


def _superscript(element: Any, before: str, intake: Intake) -> str:
    """An exponent stays raised, an ordinal's ending or a numerator stays as it is, and a footnote's mark goes."""
    text = tidy(element.text_content())
    if element.find(".//a") is None and element.getparent().tag != "a":
        if POWER.search(f"{before}^{text}"):
            return text.translate(RAISED)
        if ORDINAL.search(f"{before}^{text}"):
            return text
        if (element.tail or "").startswith(("/", "⁄")):
            return f" {text}"
        if not before.strip() and (element.tail or "")[:1].isalpha() and len(element.tail.strip()) < 3:
            return text.translate(RAISED)  # an isotope
    intake.leave_out(N_("a footnote's mark, left out"), bool(text), "value")
    return ""
