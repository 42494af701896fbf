"""Unpacks a page into the text that its reader could get at, and writes changes to that text back."""

import base64
import html
import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any
from urllib.parse import quote, unquote

from stagebook.site.private_values import Found
from stagebook.site.spelling import SEAM, WALL

Finder = Callable[[str], Sequence[Found]]

TAG = re.compile(
    r"""(<!--.*?-->|<script\b.*?</script>|<style\b.*?</style>|<[a-z/!?](?:[^>"']++|"[^"]*+"|'[^']*+')*+>)""",
    re.DOTALL | re.IGNORECASE,
)
INLINE = re.compile(r"</?(span|strong|em|b|i|u|code|mark|a|sub|sup|wbr|text|tspan|br|mi|mo|mn|mtext)\b", re.IGNORECASE)
"""A value may run across these, as a wrapped label of a figure does."""
WORDED = re.compile(r"""(\s(?:alt|title|aria-label|value|data-[\w-]+)=|\shref=(?=.\w+:))(["'])(.*?)\2""", re.DOTALL)
"""The attributes that hold words, and links that lead out of the site."""
PACKED = re.compile(r"""data:(?:image/svg\+xml|text/\w+|application/json)[^,"']*?(;base64)?,((?(1)[\w+/=\s]*|[^"]*))""")
DATA = re.compile(r'(<script type="application/json">)(.*)(</script>)', re.DOTALL)
ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|(?:%[2-9A-F][0-9A-F])+")
PADDING = re.compile(r" {2,}| (?=[-\d])")
VERBATIM = re.compile(
    r'(<pre\b.*?</pre>|<code\b.*?</code>|<script\b(?! type="application/json">).*?</script>|<!--.*?-->)', re.DOTALL
)
LIBRARY = "* plotly.js v"


def rewrite_text(text: str, find: Finder) -> str:
    plain = _decoded(text)
    return _rewritten([plain], [""], lambda joined: _padded(joined, find(joined))).get(0, text)


def rewrite_data(value: Any, find: Finder) -> Any:
    """Plain data, keys and all. Keys that become equal are numbered."""
    if isinstance(value, str):
        return rewrite_text(value, find)
    if isinstance(value, list):
        return [rewrite_data(item, find) for item in value]
    if isinstance(value, dict):
        rewritten: dict[Any, Any] = {}
        for key, item in value.items():
            shown = rewrite_data(key, find)
            shown = f"{shown} {len(rewritten) + 1}" if shown in rewritten else shown
            rewritten[shown] = item if key in ("bdata", "template") else rewrite_data(item, find)
        return rewritten
    if (text := _as_figure(value)) and (found := find(text)):
        return found[0].stand_in
    return value


def rewrite_markup(markup: str, find: Finder) -> str:
    """HTML or SVG, with the figures in it. What does not change keeps its bytes."""
    parts = TAG.split(markup)
    for at, text in _rewritten(*_texts_and_joints(parts), find).items():
        parts[2 * at] = html.escape(text, quote=False)
    parts[1::2] = (_rewritten_tag(tag, find) for tag in parts[1::2])
    return "".join(parts)


def rewrite_outside_code(markup: str, find: Finder) -> str:
    """Code, and what it prints, stay as they are."""
    parts = VERBATIM.split(markup)
    parts[::2] = (rewrite_markup(part, find) for part in parts[::2])
    return "".join(parts)


def passages(markup: str) -> Iterator[str]:
    """All that `rewrite_markup` searches, and what it cannot change: comments, scripts and other packed files."""
    parts = TAG.split(markup)
    yield _joined(*_texts_and_joints(parts))
    for tag in parts[1::2]:
        if data := DATA.fullmatch(tag):
            with suppress(ValueError):
                yield from data_passages(json.loads(data[2]))
                continue
        if tag.lower().startswith(("<!--", "<script")):
            yield "" if LIBRARY in tag else _decoded(html.unescape(tag))
        elif "=" in tag:
            yield from (_decoded(html.unescape(found[3])) for found in WORDED.finditer(tag))
            for packed in PACKED.finditer(tag):
                yield from passages(_unpacked(packed))


def data_passages(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from data_passages([key] if key in ("bdata", "template") else [key, item])
    elif isinstance(value, list):
        for item in value:
            yield from data_passages(item)
    else:
        yield _decoded(value) if isinstance(value, str) else _as_figure(value)


def _as_figure(value: Any) -> str:
    """A number as the library would write it. A fraction of many digits is a statistic."""
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return f"{int(value):,}" if is_whole else ""


def _rewritten_tag(tag: str, find: Finder) -> str:
    def attribute(found: re.Match[str]) -> str:
        text = html.unescape(found[3])
        changed = rewrite_text(text, find)
        return found[0] if changed == text else f'{found[1]}"{html.escape(changed)}"'

    def picture(packed: re.Match[str]) -> str:
        content = _unpacked(packed)
        if (changed := rewrite_markup(content, find)) == content:
            return packed[0]
        again = base64.b64encode(changed.encode()).decode() if packed[1] else quote(changed)
        return f"{packed[0].partition(',')[0]},{again}"

    if data := DATA.fullmatch(tag):
        with suppress(ValueError):
            figure = json.loads(data[2])
            if (changed := rewrite_data(figure, find)) != figure:
                return data[1] + json.dumps(changed, ensure_ascii=False).replace("<", "\\u003c") + data[3]
    if "=" not in tag or tag.lower().startswith(("<!--", "<script", "<style")):
        return tag
    return PACKED.sub(picture, WORDED.sub(attribute, tag)) if "data:" in tag else WORDED.sub(attribute, tag)


def _unpacked(packed: re.Match[str]) -> str:
    if packed[1]:
        with suppress(ValueError):
            return base64.b64decode(packed[2]).decode(errors="replace")
    return unquote(html.unescape(packed[2]))


def _texts_and_joints(parts: list[str]) -> tuple[list[str], list[str]]:
    joints = [SEAM if INLINE.match(tag) else WALL for tag in parts[1::2]]
    return [_decoded(html.unescape(text)) for text in parts[::2]], [*joints, ""]


def _joined(texts: list[str], joints: list[str]) -> str:
    return "".join(map(str.__add__, texts, joints))


def _rewritten(texts: list[str], joints: list[str], find: Finder) -> dict[int, str]:
    """The texts that change, by position. A stand-in goes into the first of those that its value runs across."""
    found = find(_joined(texts, joints))
    starts = (
        [0, *accumulate(len(text) + len(joint) for text, joint in zip(texts, joints, strict=True))] if found else []
    )
    changed: dict[int, str] = {}
    for one in reversed(found):
        first, last = bisect_right(starts, one.start) - 1, bisect_right(starts, one.end - 1) - 1
        for at in range(first, last + 1):
            text = changed.get(at, texts[at])
            head = text[: one.start - starts[at]] + one.stand_in if at == first else ""
            changed[at] = head + (text[one.end - starts[at] :] if at == last else "")
    return changed


def _padded(text: str, found: Sequence[Found]) -> Sequence[Found]:
    """In a printed table, stand-ins take up their cells' padding, which would give each value's length away."""
    if len(found) < 2 or "  " not in text or "\n" not in text:
        return found
    margins = [text.rfind("\n", 0, one.start) for one in found]
    starts = Counter(one.start - margin for one, margin in zip(found, margins, strict=True))
    ends = Counter(one.end - margin for one, margin in zip(found, margins, strict=True))
    padded: list[Found] = []
    for one, margin in zip(found, margins, strict=True):
        start, end, stand_in = one.start, one.end, one.stand_in
        flush_left, flush_right = starts[start - margin], ends[end - margin]
        if flush_right > flush_left:
            done = max(margin + 1, padded[-1].end if padded else 0)
            start = done + len(text[done:start].rstrip(" "))
            if start < one.start or start == margin + 1:
                stand_in = (" " * (start > margin + 1) + stand_in).rjust(end - start)
        elif flush_left > 1 and (gap := PADDING.match(text, end)):
            end = gap.end()
            stand_in = f"{stand_in}  ".ljust(end - start)
        padded.append(one._replace(start=start, end=end, stand_in=stand_in))
    return padded


def _decoded(text: str) -> str:
    """Without the escapes of JSON and of addresses."""

    def plain(escaped: re.Match[str]) -> str:
        found = unquote(escaped[0]) if escaped[0][0] == "%" else json.loads(f'"{escaped[0]}"')
        return escaped[0] if re.search("[\0\ud800-\udfff\ufffd]", found) else found

    return ESCAPES.sub(plain, text) if "\\u" in text or "%" in text else text
