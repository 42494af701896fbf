"""The errors that users meet, each told in one message."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from stagebook.language import N_, tr, with_commas

OUT_OF_MEMORY = N_(
    "There is not enough memory. Close other programs, keep fewer columns, or set data.sample to a number of rows,"
    " such as 100000."
)


class StagebookError(Exception):
    """A failure that needs no traceback. Commands print it and exit with `exit_code`."""

    exit_code = 1

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback."""
        return [str(self)]


class InputError(StagebookError):
    """Something that you gave cannot be used: a parameter, a table, a flag or an edit. The message says what to try.

    Raised in a cell, it ends `stagebook report` with that message and exit code 2.

    >>> try:
    ...     sb.open_study("default").read("nothing")
    ... except sb.InputError:
    ...     print("refused")
    refused
    """

    exit_code = 2


class StageError(StagebookError):
    """A stage's notebook did not run to its end."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known word or lists a few."""
    names = list({name.casefold(): name for name in known}.values())
    if len(parts := re.split(r"\s*[，、]\s*", word)) > 1 and set(parts) <= set(names):
        return " " + tr("Put a plain comma between the names, as in [a, b].")
    if (near := nearest(word, names)) is not None:
        return " " + tr('Did you mean "{name}"?', name=near)
    return " " + tr("There are: {names}.", names=first_few(names)) if names else ""


def nearest(word: str, known: Iterable[str]) -> str | None:
    by_folded = {name.casefold(): name for name in known}
    return next((by_folded[near] for near in get_close_matches(word.casefold(), by_folded, n=1)), None)


def first_few(names: list[str]) -> str:
    return with_commas(names if len(names) <= 12 else [*names[:12], "..."])
