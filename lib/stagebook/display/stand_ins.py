"""The labels that Stagebook makes, such as `(missing)` or `person 2`, in the reader's language.

They stay English in data, models and `summary.json`, where code reads them. They are worded as a page is published.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from stagebook.language import ENGLISH, FULL_WIDTH, NC_, UNSPACED, language, trc

LABELS = (
    NC_("stand-in", "(hidden)"),
    NC_("stand-in", "(missing)"),
    NC_("stand-in", "(blank)"),
    NC_("stand-in", "(gap)"),
    NC_("stand-in", "(all)"),
    NC_("stand-in", "(sum)"),
    NC_("stand-in", "(pooled)"),
    NC_("stand-in", "(other)"),
    NC_("stand-in", "(others)"),
    NC_("stand-in", "(the rest)"),
    NC_("stand-in", "(all other columns)"),
    NC_("stand-in", "(rare levels)"),
    NC_("stand-in", "(rare level {n})"),
    NC_("stand-in", "(any rarer level)"),
    NC_("stand-in", "(any text)"),
    NC_("stand-in", "(band {n} of {bands})"),
    NC_("stand-in", "(action)"),
    NC_("stand-in", "(constant)"),
    NC_("stand-in", "(train or test)"),
    NC_("stand-in", "(limit or remark)"),
    NC_("stand-in", "(neither)"),
    NC_("stand-in", "below the limit"),
    NC_("stand-in", "above the limit"),
)
PERSON, RARE_STEM, NUMBERED_STEM = (
    NC_("stand-in", "person"),
    NC_("stand-in", "rare {column}"),
    NC_("stand-in", "{column} no."),
)
"""What an alias has before its number: for a header, for a label of a few people, and where the plain one is taken."""
SPACE = r"[\s\u200b]+"
"""A figure may have wrapped the label."""
OUTSIDE_PROSE = r"(?:(?=\()|(?<![A-Za-z])(?<![A-Za-z,] )){}(?! ?[a-z])"
"""Amid English words, they are the user's own."""

Place = tuple[int, int, str]


def worded(label: object) -> str:
    """A label or a sentence with its stand-ins worded. Pages need none of this, but the terminal does."""
    text = str(label)
    for start, end, words in sorted(stand_ins_in(text), reverse=True):
        text = text[:start] + words + text[end:]
    return text


def stand_ins_in(text: str) -> Iterator[Place]:
    """Where each starts and ends, and its wording."""
    for label in LABELS if language() != ENGLISH else ():
        for found in _pattern(label).finditer(text) if label.partition(" ")[0] in text else ():
            yield _set(text, *found.span(), trc("stand-in", label, **found.groupdict()))


def aliases_in(text: str, stems: Mapping[str, str]) -> Iterator[Place]:
    """The same for aliases. `stems` has the wording of each."""
    for stem, words in stems.items():
        spelled = SPACE.join("[\\s\u200b]*".join(map(re.escape, word)) for word in stem.split())
        for found in re.finditer(rf"(?<![A-Za-z]){spelled}(?={SPACE}(\d+))", text) if stem[-1] in text else ():
            if words != stem:
                yield _set(text, *found.span(), words)
            if UNSPACED.match(text, found.end(1)) and text[found.end(1)].isalpha():
                yield *found.span(1), f"{found[1]} "


def stem_in_words(stem: str, column: str | None, *, is_rare: bool = False) -> str:
    """Of the aliases of a column, or with none, of the people in headers. The column's own name stays as it is."""
    plain = stem.removesuffix(NUMBERED_STEM.removeprefix("{column}"))
    if plain != stem and not (column or "").endswith(stem[len(plain) - 1 :]):
        return trc("stand-in", NUMBERED_STEM, column=stem_in_words(plain, column, is_rare=is_rare))
    if is_rare:
        return trc("stand-in", RARE_STEM, column=stem.removeprefix(RARE_STEM.removesuffix("{column}")))
    return trc("stand-in", PERSON) if column is None else stem


def _set(text: str, start: int, end: int, words: str) -> Place:
    """With the spaces that the English needed, and these words do not."""
    before, after = text[max(0, start - 2) : start], text[end : end + 2]
    if re.fullmatch(r"[^)] ", before) and _is_tight(before[0], words[0]):
        start -= 1
    if re.fullmatch(r" [^(]", after) and _is_tight(after[1], words[-1]):
        end += 1
    return start, end, words


def _is_tight(other: str, own: str) -> bool:
    return bool(FULL_WIDTH.match(own) or (UNSPACED.match(own) and UNSPACED.match(other)))


@cache
def _pattern(label: str) -> re.Pattern[str]:
    spelled = re.sub(r"\\\{(\w+)\\}", r"(?P<\1>\\d+)", re.escape(label)).replace(r"\ ", SPACE)
    return re.compile(OUTSIDE_PROSE.format(spelled))
