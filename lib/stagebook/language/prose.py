"""The stock notebooks' Markdown in any language, paragraph by paragraph. What a user wrote matches none, and stays."""

import re
from functools import cache

from stagebook.language import catalogue, translations

CONTEXT = "notebook"
PARAGRAPH = re.compile(r"^(?:#+ .*|(?:(?!#+ ).+\n)*(?!#+ ).+)", re.MULTILINE)
"""A heading, or the lines up to the next blank one or heading."""


def paragraphs_of(markdown: str) -> list[str]:
    return PARAGRAPH.findall(markdown)


def prose_in(code: str, markdown: str) -> str:
    """The stock paragraphs may be in any language, as those of a project's copies are."""

    def translated(found: re.Match[str]) -> str:
        return catalogue(code).pgettext(CONTEXT, _sources().get(found[0], found[0]))

    return PARAGRAPH.sub(translated, markdown)


@cache
def _sources() -> dict[str, str]:
    """The English of each translated paragraph."""
    prefix, entries = f"{CONTEXT}\x04", translations()
    return {text: key.removeprefix(prefix) for key, text in entries if isinstance(key, str) and key.startswith(prefix)}
