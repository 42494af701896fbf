"""Column names: make them unique, and find the one that a user means."""

import unicodedata
from collections.abc import Iterable, Sequence

from stagebook.errors import InputError, suggest
from stagebook.language import tr

INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f\u2060\u00ad"))


def tidy(text: str) -> str:
    """Without stray spaces, line breaks and invisible marks."""
    return " ".join(unicodedata.normalize("NFC", text).translate(INVISIBLE).split())


def match_key(text: str) -> str:
    """What two spellings share if they differ only in spaces, letter case or character width."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def unique_names(header: Sequence[str]) -> list[str]:
    """An empty name becomes `column 3`, and the second `price` becomes `price (2)`."""
    names = [tidy(name) or unnamed(position) for position, name in enumerate(header)]
    taken = set(names)
    uses = dict.fromkeys(names, 0)
    for position, name in enumerate(names):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            names[position] = f"{name} ({uses[name]})"
    return names


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """For each wanted name that is there, its spelling among `present`. An exact match is never taken by another."""
    wanted, present = list(wanted), list(present)
    exact = set(wanted) & set(present)
    if len(exact) == len(wanted):
        return {name: name for name in wanted}
    unmatched = {match_key(name): name for name in reversed(present) if name not in exact}
    found = {name: name if name in exact else unmatched.pop(match_key(name), None) for name in wanted}
    return {name: match for name, match in found.items() if match is not None}


def find_column(name: str, present: Iterable[str], setting: str, label: str) -> str:
    """The column that `name`, typed under `setting`, stands for."""
    present = list(present)
    if found := match_names([name], present):
        return found[name]
    raise InputError(
        tr(
            '{setting} names "{name}", but {label} has no such column.{near}',
            setting=setting,
            name=name,
            label=label,
            near=suggest(name, present),
        )
    )
