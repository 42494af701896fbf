"""The last touches to a page, whoever wrote its parts: settings as code, and room for cells and figures."""

import base64
import math
import re
from collections.abc import Iterator
from functools import cache
from html import unescape

from pydantic import BaseModel

from stagebook.language import FULL_WIDTH, UNSPACED
from stagebook.params.schema import Params
from stagebook.site.paper import with_paper_tables
from stagebook.site.passages import INLINE, TAG

VERBATIM = re.compile(r"<(/?)(?:code|pre|svg|math|title|textarea|option)\b[^>]*(?<!/)>", re.IGNORECASE)
CELL, CELL_END = re.compile(r"<t[dh]\b", re.IGNORECASE), re.compile(r"</?t[dhr]\b|</table", re.IGNORECASE)
LONGEST_UNBROKEN, LEAST_FOR_PROSE, SHORTEST_PROSE = 7, 11, 20
"""In Chinese characters. A browser would break a cell's line after any of them."""
LETTER = 0.7
"""The width of a Latin letter or a digit, in the same unit."""
PHONE = 390
LEAST_TYPE, SCROLLED_TYPE = 7.9, 9.5
"""In pixels. A figure whose type would be smaller on a phone scrolls there instead."""
PIXELS_PER_POINT = 4 / 3
DRAWING = re.compile(r'<img\b[^>]*\ssrc="data:image/svg\+xml;base64,([\w+/=]+)"')
TYPE_SIZE = re.compile(r'<text style="[^"]*?font(?:-size)?: (?:[a-z]+ |\d00 )*([\d.]+)px')


def typeset(page: str) -> str:
    parts = TAG.split(with_paper_tables(page))
    texts, tags = parts[::2], parts[1::2]
    parts[::2] = _set_texts(texts, tags)
    for at, tag in enumerate(tags):
        if CELL.match(tag) and "style=" not in tag and (least := _least_width(_cell_lines(texts, tags, at))):
            parts[2 * at + 1] = f'{tag[:-1]} style="--least:{least}em">'
        elif drawing := DRAWING.match(tag):
            parts[2 * at + 1] = _framed(tag, drawing[1])
    return "".join(parts)


@cache
def _as_code() -> re.Pattern[str]:
    """A command or a setting between backticks, or a parameter's name that is no ordinary word."""
    names = [name for name in Params.model_fields if "_" in name]
    for name, field in Params.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            names += [rf"{name}\.{part}" for part in field.annotation.model_fields]
    parameter = rf"(?<![\w./@-])((?:{'|'.join(names)})(?:\.\w+)*)(?![\w@/])"
    return re.compile(rf"(?<!\w)`([^`\n]+)`(?!\w)|{parameter}", re.ASCII)


def _set_texts(texts: list[str], tags: list[str]) -> Iterator[str]:
    """A full-width stop needs no space after it, which markup that serves every language may have left."""
    depth, last = 0, ""
    for text, tag in zip(texts, [*tags, ""], strict=True):
        if not depth and text.strip("\n"):
            text = text.lstrip(" ") if FULL_WIDTH.match(last) else text
            text = _as_code().sub(lambda found: f"<code>{found[1] or found[2]}</code>", text)
        yield text
        last = (text[-1:] or last) if INLINE.match(tag) or tag.startswith("<small") else ""
        if verbatim := VERBATIM.match(tag):
            depth = max(0, depth + (-1 if verbatim[1] else 1))


def _cell_lines(texts: list[str], tags: list[str], start: int) -> list[str]:
    """Of the cell that the tag at `start` opens. A note has a line of its own, and an interval never breaks."""
    lines = [""]
    for at in range(start + 1, len(tags)):
        if 'class="range"' not in tags[at - 1]:
            lines[-1] += unescape(texts[at])
        if CELL_END.match(tags[at]):
            break
        if tags[at].startswith(("<br", "<small")):
            lines.append("")
    return [line.strip() for line in lines]


def _least_width(lines: list[str]) -> int:
    """In characters. Nothing, for a cell whose words keep it open."""
    lengths = (len(line) - (1 - LETTER) * len(re.findall("[ -~]", line)) for line in lines if UNSPACED.search(line))
    longest = math.ceil(max(lengths, default=0))
    return LEAST_FOR_PROSE if longest >= SHORTEST_PROSE else min(longest, LONGEST_UNBROKEN)


def _framed(image: str, packed: str) -> str:
    """A figure that is wider than a phone's text gets the whole screen, and more if its type needs that."""
    try:
        svg = base64.b64decode(packed).decode(errors="replace")
    except ValueError:
        return image
    found, sizes = re.search(r'<svg\b[^>]*\swidth="(\d+\.?\d*)pt"', svg), TYPE_SIZE.findall(svg)
    if not (found and sizes) or (width := float(found[1])) * PIXELS_PER_POINT <= PHONE:
        return image
    smallest = max(1, min(map(float, sizes)))
    if smallest * PHONE / width >= LEAST_TYPE:
        return f'<span class="drawing">{image}</span>'
    least = width * min(PIXELS_PER_POINT, SCROLLED_TYPE / smallest)
    return f'<span class="drawing" style="--least:{least:.0f}px">{image}</span>'
