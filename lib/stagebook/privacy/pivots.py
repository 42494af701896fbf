"""Finds the headers that are people, as those of a pivot are. benchmarks/privacy.py measures the result."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import count, filterfalse

import numpy as np

from stagebook.display.aliases import Aliases, is_person
from stagebook.display.stand_ins import NUMBERED_STEM, PERSON
from stagebook.params.section import Kind
from stagebook.privacy import headers
from stagebook.privacy.lexicon import WORD
from stagebook.privacy.names import Likeness, likeness
from stagebook.privacy.patterns import shape_of
from stagebook.table.kinds import HAN, name_words
from stagebook.table.phones import are_phones

JOINT = re.compile(r"[ _=:|/-]+")
"""What pandas, DuckDB and people put between a value and the name of a measure."""
LITERAL = re.compile(r"'((?:[^']|'')+)'")
YEAR = re.compile(r"(19|20)\d\d")
PHONE = re.compile(r"([ ()+./x-]{0,3}\d){9,20}")
MEASURE = re.compile(r"\w?(毛利|利[润潤]|董事|[范範][围圍]|[陈陳]列)\w?|\w{1,2}[数數量价價]")
"""Chinese headers that begin as a name does."""
TOO_PLAIN = re.compile(r".?|[\d.-]{,5}")
"""A header such as `A` or `17` could not be told from the rest of a page."""
LONGEST_PHONE = 15
SHAPES = ("emails", "phones", "accounts")
FEWEST_NAMES = 3
"""So many full names are no chance, among any number of headers. Given names or surnames alone need as many."""
NAMED_SHARE = 0.5
"""Of the headers, for names that could be something else."""


def header_aliases(
    kinds: Mapping[str, Kind],
    known: Aliases,
    public: Collection[str] = (),
    values: Collection[str] = (),
    *,
    values_only: bool = False,
) -> dict[str, str]:
    """Aliases for the people in headers, and for those headers: `amount Anna Meyer` reads `amount person 2`.

    They are numbered after the `known`, in the order of the columns. `values` are known to be private, and so
    are the labels that have aliases, which they keep.
    """
    labels = {label: alias for one in known.labels.values() for label, alias in one.items()}
    found = find_people(kinds, {*values, *labels}, values_only=values_only)
    stem = PERSON
    while any(name.casefold().startswith(stem) for name in kinds):
        stem = NUMBERED_STEM.format(column=stem)
    aliases, numbers = dict(known.headers), count(1 + sum(map(is_person, known.headers.values())))
    for name in (name for name in kinds if name in found and name not in public and name not in known.headers):
        shown = name
        for person in found[name]:
            if person not in aliases and person not in labels:
                aliases[person] = f"{stem} {next(numbers)}"
            shown = shown.replace(person, aliases.get(person) or labels[person])
        aliases[name] = shown
    return aliases


def find_people(
    kinds: Mapping[str, Kind], values: Collection[str] = (), *, values_only: bool = False
) -> dict[str, list[str]]:
    """For each header that has any, the names, e-mail addresses or phone numbers in it."""
    found: dict[str, str] = {}
    values = set(filterfalse(TOO_PLAIN.fullmatch, values))
    for family in families(kinds):
        judged = set() if values_only else _people_among({piece: kinds[name] for piece, name in family.items()})
        for piece in judged | {piece for piece in family if piece in values}:
            found[family[piece]] = min(found.get(family[piece], piece), piece, key=len)
    literals = {name: [one for one in literals_in(name) if one in values] for name in kinds}
    return {name: literals[name] or [found[name]] for name in kinds if literals[name] or name in found}


def literals_in(name: str) -> list[str]:
    """DuckDB calls a column by its expression, as in `(manager = 'Anna Meyer')`, unless the query names it."""
    return [found.strip("%") for found in LITERAL.findall(name)]


def families(names: Iterable[str]) -> list[dict[str, str]]:
    """All the headers, and each set that shares a beginning or an end. Each header goes by what differs."""
    sharing: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name in names:
        sharing["", ""][name] = name
        for joint in JOINT.finditer(name):
            before, after = name[: joint.start()], name[joint.end() :]
            if before and after:
                sharing[before, ""][after] = sharing["", after][before] = name
    return [
        family
        for (before, after), family in sharing.items()
        if not before + after or (len(family) > 1 and _is_measure(before + after))
    ]


def _is_measure(text: str) -> bool:
    """Whether it could say what is measured, and so is no part of a person's name or number."""
    words = WORD.findall(text)
    least = Likeness.LIKELY if HAN.search(text) else Likeness.POSSIBLE
    return bool(words or YEAR.fullmatch(text)) and "@" not in text and all(likeness(word) < least for word in words)


def _people_among(pieces: Mapping[str, Kind]) -> set[str]:
    found = {piece for piece in pieces if shape_of([piece], of_things=True) in SHAPES}
    numbers = [piece for piece in pieces if PHONE.fullmatch(piece)]
    plain = [piece for piece in numbers if piece.isdecimal() and len(piece) <= LONGEST_PHONE]
    if len(plain) > 1 and are_phones("", np.array(plain, float), in_doubt=True):
        found.update(plain)
    if sum(shape_of([piece]) == "phones" for piece in numbers) > max(1, len(numbers) / 2):
        found.update(numbers)
    return found | _names_among({piece: kind for piece, kind in pieces.items() if piece not in found})


def _names_among(pieces: Mapping[str, Kind]) -> set[str]:
    """A sure name is enough by itself. Among names, whatever of their kind could be one is taken for one."""
    each = {piece: _likeness(piece) for piece in pieces}
    full, likely = (sum(one >= least for one in each.values()) for least in (Likeness.FULL, Likeness.LIKELY))
    possible = min(likely, sum(one == Likeness.POSSIBLE for one in each.values()))
    are_most = likely + full >= FEWEST_NAMES and likely > 1 and likely + possible / 2 >= NAMED_SHARE * len(pieces)
    if not (are_most or full >= FEWEST_NAMES):
        return {piece for piece, one in each.items() if one >= Likeness.SURE}
    # Chinese surnames are all known, but no list has most of the world's other names.
    unknown = {piece for piece, one in each.items() if one == Likeness.UNKNOWN and not HAN.search(piece)}
    doubtful = {piece for piece, one in each.items() if one == Likeness.POSSIBLE} | (unknown if are_most else set())
    found = {piece for piece, one in each.items() if one >= Likeness.LIKELY}
    kinds = {pieces[piece] for piece in found}
    return found | {piece for piece in doubtful if pieces[piece] in kinds}


def _likeness(piece: str) -> Likeness:
    """Headers are full of short forms, such as `lat` and `ed`, so only a full name may be in lower case."""
    if len(piece) < 2 or not WORD.search(piece) or MEASURE.fullmatch(piece):
        return Likeness.ORDINARY
    found = likeness(piece)
    if HAN.search(piece) or (found >= Likeness.FULL and len(WORD.findall(piece)) == 2):
        return found
    is_thing = found < Likeness.FULL and headers.THING.search(name_words(piece))
    return Likeness.ORDINARY if is_thing or piece.islower() or re.search(r"\d", piece) else found
