"""The names of features, and the words of free text, as pages may show them."""

import re
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from stagebook.display.aliases import (
    AND,
    HIDDEN,
    STAND_IN,
    TIMES,
    aliases_in_use,
    as_text,
    is_private,
    shown,
    shown_class,
)
from stagebook.display.made_names import made_name
from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind
from stagebook.privacy.columns import find_private
from stagebook.privacy.names import Likeness, likeness

PERSONAL = ("names", "phones", "emails", "addresses", "accounts")
"""A text column that would be hidden for one of these as a category holds no prose, so none of its words is shown."""
JUDGED_TEXTS = 500
"""A time budget."""
UNSPACED = "\u3400-\u9fff"
PART = re.compile(rf"[{UNSPACED}]+|(?:(?![{UNSPACED}])\w)+")
CHINESE = re.compile(rf"[{UNSPACED}]+")
EMAIL = r"[\w.+-]{1,64}@[\w-]{1,63}"
SERIAL = re.compile(r"\d{3}")
"""A word with so many digits may be a piece of a phone or an account number."""
WITH_SERIAL = r"[0-9A-Za-z_]*[0-9]{3}[0-9A-Za-z_]*"
LONGEST_DETAIL = 60
"""A judgement, in characters: a longer text is prose, whatever it mentions."""


def private_words(frame: pd.DataFrame, kinds: Mapping[str, Kind], reasons: Mapping[str, str]) -> list[str]:
    """The parts of the private values, and of the e-mail addresses in free text. None, unless there is free text."""
    texts = [name for name in frame if kinds.get(name) == "text"]
    if not texts:
        return []
    values: list[str] = []
    for name in frame:
        if name in texts and not (name in reasons and _is_personal(frame[name])):
            mentioning = frame[name][frame[name].str.contains("@", regex=False, na=False)].drop_duplicates()
            values += [address for found in mentioning.str.findall(EMAIL) for address in found]
        elif name in reasons and frame[name].dtype.kind == "O":
            # Serial numbers come to a few stems, which keeps a million of them cheap.
            values += frame[name].dropna().astype("str").str.replace(WITH_SERIAL, " ", regex=True).unique().tolist()
            values += set("".join(CHINESE.findall("".join(frame[name].dropna())))) if name in texts else ()
    return sorted(set(_parts(values)))


def rare_words(frame: pd.DataFrame, kinds: Mapping[str, Kind], rare: Mapping[str, Collection[str]]) -> list[str]:
    """The parts of the `rare` labels that their columns' other labels lack. None, unless there is free text."""
    words: set[str] = set()
    for name, labels in rare.items() if "text" in kinds.values() else ():
        rows = frame[name].value_counts()
        others = set(map(as_text, rows.index[rows >= FEWEST_NAMED])) - set(labels)
        words |= set(_parts(labels)) - set(_parts(others))
    return sorted(words)


def shown_word(column: str, term: str) -> str:
    """A word or a pair of words of a text column, unless it may be part of a private value."""
    words = aliases_in_use().word_set
    parts = [*PART.findall(term), *(character for run in CHINESE.findall(term) for character in run)]
    if STAND_IN.fullmatch(term):
        return term
    if not words.isdisjoint(parts):
        return HIDDEN
    if is_private(column) and any(SERIAL.search(part) or likeness(part.title()) >= Likeness.LIKELY for part in parts):
        return HIDDEN
    return term


def shown_feature(name: object) -> str:
    """The name of a feature, such as `patient=Anna`, `city: share of Anna` or `notes: meyer`, as a page may show it.

    What a step has added to a column's name is in the language in use, so this is never a key to look a column up by.
    """
    return made_name(aliased_feature(name))


def aliased_feature(name: object) -> str:
    """The same in any language: only what is private is replaced."""
    text, aliases = str(name), aliases_in_use()
    if text in aliases.reasons or not (aliases.reasons or aliases.rare):
        return text
    start, mark, label = text.partition(": share of ")
    if mark and aliases.is_private(aliases.target):
        return f"{start}{mark}{shown_class(label)}"
    for joint in re.finditer("=|: |_", text):
        start, rest = text[: joint.start()], text[joint.end() :]
        column = start if start in aliases.reasons or start in aliases.rare else start.partition("__")[2] or start
        if TIMES in column and AND not in rest:  # a number's slope within one level
            column = column.partition(TIMES)[2]
        if joint[0] == "=" and aliases.has_aliases(column):
            return f"{start}={shown(column, rest)}"
        if joint[0] == "_" and rest in aliases.labels.get(column, {}):  # as scikit-learn's encoders name them
            return f"{start}_{shown(column, rest)}"
        if joint[0] == ": " and not rest.startswith("bucket ") and shown_word(column, rest) == HIDDEN:
            return f"{start}: {HIDDEN}"
    return text


def _is_personal(texts: pd.Series) -> bool:
    """By the values alone: a header such as `customer_feedback` says nothing of them."""
    some = texts.dropna().head(JUDGED_TEXTS)
    is_short = len(some) and some.str.len().median() <= LONGEST_DETAIL
    return bool(is_short) and find_private(some.to_frame("x"), {"x": "category"}).get("x") in PERSONAL


def _parts(values: Iterable[str]) -> Iterable[str]:
    """Words, and of Chinese each pair of characters and the first, which may be a surname."""
    for part in set(PART.findall(" ".join(values).lower())):
        if CHINESE.fullmatch(part):
            yield part[0]
            yield from (part[at : at + 2] for at in range(len(part) - 1))
        elif len(part) > 1:
            yield part
