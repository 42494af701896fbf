"""Paper does not scroll, so a table that is too wide for it gets a copy in parts, which only paper shows."""

import re
from collections.abc import Iterator
from html import escape, unescape
from itertools import groupby, zip_longest
from typing import Any

from stagebook.display.labels import width_of

TABLE = re.compile(
    r"""<(script|style|textarea)\b.*?</\1>|<!--.*?-->|<table\b(?![^>]*class="each")(?:(?!<table\b).)*?</table>""",
    re.DOTALL,
)
"""An innermost table, or what only looks as if it held one. That of `each` fits by its styles."""
WORDS = re.compile(r"[\u2e80-\uffef]{1,7}|[^\s\u2e80-\uffef]+")
LINE, GAP = 98, 2
"""In digits of a table's type: what an A4 sheet holds across, and what lies between two columns."""


def with_paper_tables(page: str) -> str:
    def copied(found: re.Match[str]) -> str:
        if not found[0].startswith("<table") or _least_width(found[0]) <= LINE:
            return found[0]
        parts = "".join(_parts(found[0]))
        return f'<div class="on-screen">{found[0]}</div><div class="on-paper technical">{parts}</div>'

    return TABLE.sub(copied, page)


def _least_width(table: str) -> int:
    rows = [list(map(_least_of_cell, re.split(r"<t[dh]\b", row)[1:])) for row in re.split(r"<tr\b", table)]
    return sum(max(column) + GAP for column in zip_longest(*rows, fillvalue=0))


def _least_of_cell(cell: str) -> int:
    """An interval stays on one line."""
    whole = re.findall(r'class="range">([^<]*)', cell)
    words = WORDS.findall(unescape(re.sub("<[^>]*>", " ", cell.partition(">")[2])))
    return max(map(width_of, [*whole, *words]), default=0)


def _parts(markup: str) -> Iterator[str]:
    """As in the Word export. Their widths are fixed, so that no word can push a column off the sheet."""
    from bs4 import BeautifulSoup

    from stagebook.site.word.layout import parts_of

    table = BeautifulSoup(markup, "lxml").table
    assert table
    classes = escape(" ".join(filter(None, table.get_attribute_list("class"))))
    for number, (grid, widths) in enumerate(parts_of(table)):
        rows: dict[str, list[str]] = {"thead": [], "tbody": []}
        for line, above in zip(grid, [[], *grid], strict=False):
            is_header = any(cell and cell.find_parent("thead") for cell in line)
            rows["thead" if is_header else "tbody"].append(f"<tr>{''.join(_cells(line, above))}</tr>")
        caption = table.caption if table.caption and not number else ""
        columns = "".join(f'<col style="width:{width:.0f}pt">' for width in widths)
        body = "".join(f"<{part}>{''.join(lines)}</{part}>" for part, lines in rows.items())
        yield f'<table class="{classes}" style="width:{sum(widths):.0f}pt">{caption}{columns}{body}</table>'


def _cells(line: list[Any], above: list[Any]) -> Iterator[str]:
    """A cell that spans rows is written in the first of them."""
    for _, (cell, *further) in groupby(line, id):
        if cell is None or any(cell is one for one in above):
            yield "<td></td>" * (1 + len(further))
        else:
            cell.attrs.pop("rowspan", None)
            cell["colspan"] = str(1 + len(further))
            yield str(cell)
