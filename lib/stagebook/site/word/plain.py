"""Reduces a page to what a document can hold: headings, paragraphs, lists, tables and pictures, and no code."""

import re
from html import escape

from bs4 import BeautifulSoup, Comment, Tag

from stagebook.language import tr

NOT_FOR_PAPER = (
    "script, style, nav, svg, annotation, details.code, .prose pre, .onward, .technical, .ticks, .legend span"
)
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
ESTIMATOR = re.compile(r"[A-Z]\w+\(")
"""An object that prints as the code which made it."""
BAR_LENGTH = 16
"""In characters, of the longest."""


def plain_page(page: str) -> Tag:
    soup = BeautifulSoup(NOT_IN_XML.sub("", page), "lxml")
    for chart in soup.select(".plotly-chart"):
        chart.replace_with(note(tr("An interactive chart stands here in the web report.")))
    for unwanted in [*soup.select(NOT_FOR_PAPER), *soup.find_all(string=lambda text: isinstance(text, Comment))]:
        unwanted.extract()
    for printed in soup.select(".result pre"):
        if ESTIMATOR.match(printed.get_text()):
            printed.extract()
    for title in soup.select(".eyebrow + h1"):  # or it would seem to end the stage before
        title.insert_after(*title.find_previous_siblings(limit=1))
    for kind in ("gauge", "driver"):
        _bars_as_tables(soup, kind)
    for formula in soup.find_all("math"):
        _in_line(formula)
    return soup.body or soup


def note(text: str) -> Tag:
    return _parsed(f'<p class="aside">{escape(text)}</p>')


def _bars_as_tables(soup: BeautifulSoup, kind: str) -> None:
    """Neighbouring bars become the lines of one table, and each is drawn in block characters."""
    for one in soup.select(f"div.{kind}"):
        before = one.find_previous_sibling()
        if not (before and "bars" in before.get_attribute_list("class")):
            one.insert_before(before := _parsed('<table class="bars"></table>'))
        for track in one.select(".track"):
            width = re.search(r"width: ([\d.]+)%", str(track))
            track.string = "█" * round(BAR_LENGTH * float(width[1]) / 100) if width else ""
        cells = one.find_all(recursive=False)
        for cell in cells:
            cell.wrap(soup.new_tag("td"))
        one.name = "tr"
        before.append(one.extract())


def _in_line(formula: Tag) -> None:
    """MathML as text with raised and lowered parts."""
    scripts = {"msub": ["sub"], "msup": ["sup"], "msubsup": ["sub", "sup"]}
    scripts |= {"munder": ["sub"], "mover": ["sup"], "munderover": ["sub", "sup"]}
    for part in formula.find_all([*scripts, "mfrac", "msqrt"])[::-1]:
        inner = part.find_all(recursive=False)
        for script, name in zip(inner[1:], scripts.get(part.name, []), strict=False):
            script.wrap(_parsed(f"<{name}></{name}>"))
        if part.name == "mfrac" and len(inner) == 2:
            inner[0].insert_after("/")
        elif part.name == "msqrt":
            part.insert_before("√")
        for term in {"mfrac": inner, "msqrt": [part]}.get(part.name, []):
            if len(term.get_text()) > 1:
                term.insert_before("(")
                term.insert_after(")")


def _parsed(markup: str) -> Tag:
    found = BeautifulSoup(markup, "html.parser").find()
    assert found
    return found.extract()
