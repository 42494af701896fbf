"""Finds the private headers that a figure has cut short, at the end or in the middle: `anna.meyer@ex…ple.com`."""

import re
from collections.abc import Collection, Iterator, Mapping

from stagebook.display.aliases import HIDDEN
from stagebook.site.spelling import TOKEN, key_of

SHORTEST_HEAD = 4
"""In bytes. Less than this before an ellipsis could begin anything."""


class CutHeaders:
    """`aliases` are by header. `public` holds the keys of the names and labels that anyone may see."""

    def __init__(self, aliases: Mapping[str, str], public: Collection[str]) -> None:
        self.aliases, self.public = aliases, public
        self.longest = max(map(len, aliases), default=0)
        self.beginning_with: dict[str, list[str]] = {}
        for header in aliases:
            for size in range(1, len(header)):
                self.beginning_with.setdefault(header[:size], []).append(header)

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Where each starts and ends, and its alias, unless it could be any of several."""
        for cut in re.finditer("…", text) if self.aliases else ():
            starts = range(max(0, cut.start() - self.longest), cut.start())
            head = next((text[at : cut.start()] for at in starts if self._begins(text, at, cut.start())), None)
            if head is None:
                continue
            tails = {header: _tail(header[len(head) :], text, cut.end()) for header in self.beginning_with[head]}
            longest, key = max(tails.values()), key_of(head)
            if longest or not any(word.startswith(key) for word in self.public):
                first, *others = (header for header, size in tails.items() if size == longest)
                yield cut.start() - len(head), cut.end() + longest, HIDDEN if others else self.aliases[first]

    def _begins(self, text: str, start: int, end: int) -> bool:
        head = text[start:end]
        return head in self.beginning_with and len(head.encode()) >= SHORTEST_HEAD and _is_edge(text, start)


def _tail(rest: str, text: str, start: int) -> int:
    """How much of the end of `rest` stands at `start`."""
    sizes = range(len(rest), 0, -1)
    return next((size for size in sizes if text.startswith(rest[-size:], start) and _is_edge(text, start + size)), 0)


def _is_edge(text: str, at: int) -> bool:
    """Whether no word runs across it."""
    return not (0 < at < len(text) and TOKEN.fullmatch(text[at - 1 : at + 1]))
