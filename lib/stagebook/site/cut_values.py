"""Finds what is left of a value that was cut once or more, as in `anna.meyer@ex…ple.com`."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from stagebook.display.labels import CUT
from stagebook.site.spelling import HAS_CHINESE, TOKEN, WALL, key_of

REACH = 200
"""A time budget: so many characters on either side of an ellipsis are read."""
SURE = 18
"""In bytes. So much is no chance, even amid other Chinese."""


class Least(NamedTuple):
    """In bytes, what must be left of a value: of its beginning alone, of both its ends, and of its end alone."""

    head: int
    both: int
    tail: int


class Cut(NamedTuple):
    start: int
    end: int
    places: list[int]
    """Where each value that it could be begins, among the keys. None is listed for an end alone."""


class CutValues:
    """`keys` are those of the values, each after a `WALL`."""

    def __init__(self, keys: str, least: Least) -> None:
        self.keys, self.least = keys, least

    def around(self, text: str, at: int) -> Cut | None:
        """The longest that has the ellipsis `at` as its first."""
        for start, head in _heads(text, at):
            if head[:2] in self._beginnings and (cut := self._from_head(text, start, head, at)):
                return cut
        return self._from_tail(text, at)

    @cached_property
    def _beginnings(self) -> set[str]:
        return set(re.findall(rf"{WALL}([^{WALL}]{{2}})", self.keys))

    def _from_head(self, text: str, start: int, head: str, at: int) -> Cut | None:
        keys = {found.start(): found[1] for found in re.finditer(rf"{WALL}{re.escape(head)}([^{WALL}]+)", self.keys)}
        size = len(head.encode())
        best = Cut(start, at + 1, list(keys)) if keys and size >= self.least.head else None
        piece = ""
        for end, word, is_after_cut in _words_after(text, at) if keys else ():
            if is_after_cut:
                keys, piece = {place: rest.partition(piece)[2] if piece else rest for place, rest in keys.items()}, ""
            piece, size = piece + word, size + len(word.encode())
            if not (keys := {place: rest for place, rest in keys.items() if piece in rest}):
                break
            is_set_apart = size >= SURE or self.least.head < SURE or (_is_edge(text, start) and _is_edge(text, end))
            ended = [place for place, rest in keys.items() if rest.endswith(piece)]
            best = Cut(start, end, ended) if ended and size >= self.least.both and is_set_apart else best
        return best

    def _from_tail(self, text: str, at: int) -> Cut | None:
        """As where a value ends a longer label."""
        best, tail = None, ""
        for end, word, is_after_cut in _words_after(text, at):
            if tail and is_after_cut:
                break
            tail += word
            if len(tail.encode()) >= self.least.tail and _is_edge(text, end):
                if tail not in self.keys:
                    break
                best = Cut(at, end, []) if tail + WALL in self.keys or self.keys.endswith(tail) else best
        return best


def _heads(text: str, at: int) -> Iterator[tuple[int, str]]:
    """Each stretch of words that ends at the ellipsis, the longest first: where it starts, and its key."""
    first = max(at - REACH, text.rfind(WALL, 0, at) + 1, text.rfind(CUT, 0, at) + 1)
    tokens = list(TOKEN.finditer(text, first, at))
    key = "".join(key_of(token[0]) for token in tokens)
    for token in tokens:
        yield token.start(), key
        key = key[len(key_of(token[0])) :]


def _words_after(text: str, at: int) -> Iterator[tuple[int, str, bool]]:
    """Where each ends, its key, and whether an ellipsis stands before it."""
    for token in TOKEN.finditer(text, at, at + REACH):
        if WALL in (gap := text[at : token.start()]):
            return
        at = token.end()
        yield at, key_of(token[0]), CUT in gap


def _is_edge(text: str, at: int) -> bool:
    return len(HAS_CHINESE.findall(text[max(0, at - 1) : at + 1])) < 2
