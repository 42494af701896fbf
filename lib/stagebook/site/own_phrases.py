"""Tells Stagebook's own Chinese from a private value that has the same characters, by the words around it.

The catalogues hold nearly any pair of characters somewhere, so being in them is not enough.
"""

import re
from collections.abc import Iterator
from functools import cache

from stagebook.language import ENGLISH, language, translations
from stagebook.site.chinese_names import ABOUT_A_PERSON

FIELD, END = "\0", "\n"
"""Stand for whatever a message is filled with, and between messages."""
CONTEXT = 3
"""A judgement: so many characters on each side must be the message's too, where it has them."""
FILLED = re.compile(r"\{[^{}]*\}|`[^`]*`|\]\([^)]*\)")
SPACED_COUNT = re.compile(r"^\d{1,3} | \d{1,3}(?: |$)")
"""As Stagebook sets a number off from Chinese, and as labels such as 3组 do not."""


def is_own_phrase(text: str, before: str, after: str, *, stands_alone: bool) -> bool:
    """`before` and `after` are what stands around the `text`."""
    text, before, after = map(_tight, (SPACED_COUNT.sub(FIELD, text), before, after))
    for left, right in _contexts(text):
        if left.strip(FIELD + END) or right.strip(FIELD + END):
            if _follows(before, left) and _precedes(after, right):
                return True
        elif language() != ENGLISH and not ABOUT_A_PERSON.match(after) and (left == right == END or not stands_alone):
            return True
    halves = ((text[:at], text[at:]) for at in range(1, len(text)) if before[-1:].isalpha() and after[:1].isalpha())
    return any(_ends_phrase(first, before) and _begins_phrase(second, after) for first, second in halves)


def _ends_phrase(text: str, before: str) -> bool:
    """As 林 ends 随机森林, after which the next phrase may begin with 明."""
    return any(
        right in FIELD + END and left[-1].isalpha() and _follows(before, left) for left, right in _contexts(text)
    )


def _begins_phrase(text: str, after: str) -> bool:
    return any(
        left in FIELD + END and right[0].isalpha() and _precedes(after, right) for left, right in _contexts(text)
    )


def _follows(before: str, left: str) -> bool:
    return before.endswith(left.lstrip(FIELD + END))


def _precedes(after: str, right: str) -> bool:
    return after.startswith(right.rstrip(FIELD + END))


def _contexts(text: str) -> Iterator[tuple[str, str]]:
    """For each place where the messages have it, the characters on either side, up to and with any field or end."""
    phrases = _phrases()
    for found in re.finditer(re.escape(text), phrases):
        left, right = (
            phrases[max(0, found.start() - CONTEXT) : found.start()],
            phrases[found.end() : found.end() + CONTEXT],
        )
        yield _up_to_a_break(left[::-1])[::-1], _up_to_a_break(right)


def _up_to_a_break(text: str) -> str:
    return re.split(f"(?<=[{FIELD}{END}])", text)[0]


def _tight(text: str) -> str:
    """Without spaces, and the marks of Markdown."""
    return re.sub(r"[\s*#\[]", "", text)


@cache
def _phrases() -> str:
    """Of every language, since a page may quote a study in another."""
    lines = (line for _, text in translations() for line in text.splitlines())
    return END + "".join(_tight(FILLED.sub(FIELD, line.removeprefix("- "))) + END for line in lines)
