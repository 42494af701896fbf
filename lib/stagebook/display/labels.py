"""Labels that are made short enough for a figure, and never so short that two read the same."""

import re
from collections.abc import Iterable
from itertools import takewhile
from unicodedata import east_asian_width

CUT = "…"
PIECES = re.compile(r"[A-Za-z0-9%.,'()“”]+[ _/-]*|[（“]?.[”）、，。]*\s*")
"""A line may break after a word, or after any Chinese character but an opening bracket."""


def width_of(text: str) -> int:
    """A Chinese character takes two columns."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def shorten(text: object, width: int = 40) -> str:
    """One line of at most `width` columns, cut in its middle. For several labels, use `told_apart`."""
    line = " ".join(str(text).split())
    if width_of(line) <= width:
        return line
    head = _start(line, width // 2)
    return f"{head}{CUT}{_start(line[::-1], width - 1 - width_of(head))[::-1]}"


def told_apart(labels: Iterable[object], width: int = 40) -> list[str]:
    """Each shortened. Those that would then read the same keep the part in which they differ, however long that is."""
    lines = [" ".join(str(label).split()) for label in labels]
    alike: dict[str, list[str]] = {}
    for line in dict.fromkeys(lines):
        alike.setdefault(shorten(line, width), []).append(line)
    shown = {line: short for short, group in alike.items() for line in group}
    for group in (group for group in alike.values() if len(group) > 1):
        shown |= zip(group, _differing(group, width), strict=True)
    return [shown[line] for line in lines] if len(set(shown.values())) == len(shown) else lines


def wrapped(labels: Iterable[object], width: int = 24, lines: int = 2) -> list[str]:
    """For a figure: each over about so many `lines` of `width` columns, and `told_apart` if it is longer still."""
    return [_wrap(label, width) for label in told_apart(labels, width * lines - width // 6 * (lines - 1))]


def in_natural_order(label: str) -> list[str | int]:
    """A key to sort by, with which "shop 2" comes before "shop 10"."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", label))]


def _differing(group: list[str], width: int) -> list[str]:
    """What they share at either end makes room."""
    start = _shared(group)
    end = _shared([line[start:][::-1] for line in group])
    own = [line[start : len(line) - end] for line in group]
    room = max(8, (width - max(map(width_of, own))) // 2)
    head, tail = shorten(group[0][:start], room + 1), shorten(group[0][len(group[0]) - end :], room)
    gaps = " " * group[0][:start].endswith(" "), " " * group[0][len(group[0]) - end :].startswith(" ")
    return [f"{head}{gaps[0]}{part}{gaps[1]}{tail}" for part in own]


def _shared(lines: list[str]) -> int:
    """How many characters all begin with."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*lines, strict=False))))


def _start(line: str, width: int) -> str:
    used = 0
    for position, character in enumerate(line):
        if (used := used + width_of(character)) > width:
            return line[:position]
    return line


def _wrap(label: str, width: int) -> str:
    lines = [""]
    for piece in PIECES.findall(label):
        if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)
