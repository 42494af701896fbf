"""Decide which of a table's columns are private. In doubt, a column is. benchmarks/privacy.py measures the result."""

import re
import unicodedata
import zlib
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

import numpy as np
import pandas as pd

from stagebook.params.section import Kind
from stagebook.privacy import headers
from stagebook.privacy.links import Levels, linked
from stagebook.privacy.names import Likeness, are_names, likeness
from stagebook.privacy.patterns import shape_of
from stagebook.table.kinds import name_words
from stagebook.table.phones import AMOUNT_NAME, PHONE_NAME, are_phones
from stagebook.table.reading import companion_name

JUDGED_LABELS = 500
"""How many of a column's different labels are looked at: a time budget."""
JUDGED_IN_ALL = 30_000
FEWEST_JUDGED = 15
"""The columns of a very wide table share a budget, down to this many labels each."""
JUDGED_CHARACTERS = 200
FEW_LEVELS = 10
"""Up to this many short labels may be types or flags under any header, and `1` to `10` point at nobody."""
SHORT_LABEL = 3
LEAST_SERIAL = 1e4
"""Whole numbers under a header such as `account` or `patient` are counts below this."""
LEAST_UNNAMED_SERIAL = 1e5
"""And so are those below this, where the header says nothing."""
CARD_NUMBERS = (1e10, 1e19)
"""A card has 12 to 19 digits, of which the first may be a zero."""
CHECKED_SHARE = 0.8
"""Of the numbers, that must have a card's check digit. One in ten has it by chance."""
EXACT_DECIMALS = 4
"""A degree to this many decimals is a position to 11 metres: one house."""

SERIAL = re.compile(r"([^\W\d]{1,4}[_-]?)\d{3,}")
DIGITS = re.compile(r"\d")


def find_private(
    frame: pd.DataFrame, kinds: Mapping[str, Kind], *, private: Collection[str] = (), public: Collection[str] = ()
) -> dict[str, str]:
    """The private columns, each with the code of its reason. `private` and `public` name columns, and overrule."""
    found = dict.fromkeys(private, "declared")
    undecided = {name: kind for name, kind in kinds.items() if name not in found and name not in public}
    budget = JUDGED_IN_ALL // max(1, sum(kind == "category" for kind in kinds.values()))
    most = min(JUDGED_LABELS, max(FEWEST_JUDGED, budget))
    words = {name: name_words(unicodedata.normalize("NFKC", str(name))) for name in [*kinds, *private]}
    levels: dict[str, Levels] = {}
    labels: dict[str, list[str]] = {}
    for name, kind in undecided.items():
        reason: str | None = None
        if kind in ("id", "text"):
            reason = kind
        elif name not in frame:
            continue
        elif kind == "category":
            levels[name] = Levels(frame[name])
            labels[name] = _judged_labels(levels[name], most)
            reason = _label_reason(words[name], labels[name])
        elif kind == "date":
            reason = "births" if headers.BIRTH.search(words[name]) or headers.BORN.search(words[name]) else None
        elif pd.api.types.is_numeric_dtype(column := frame[name]):
            numbers = column.to_numpy(float, na_value=np.nan)
            numbers = numbers[np.isfinite(numbers)]
            reason = _number_reason(words[name], numbers)
            if not reason and _are_serials(words[name], numbers, LEAST_UNNAMED_SERIAL):
                levels[name] = Levels(column)
        if reason:
            found[name] = reason

    candidates = {name: each for name, each in levels.items() if name not in found and each.recur}
    found |= dict.fromkeys(linked(candidates, (frame[name] for name in private if name in frame)), "linked")
    people = [frame[name] for name, reason in found.items() if name in frame and _may_be_people(words[name], reason)]
    for name in linked(candidates, people):
        if not _are_things(words[name], labels.get(name, [])):
            found[name] = "linked"
    for name in list(found):  # a limit or a remark stands in the place of a value
        if companion_name(name) in undecided:
            found.setdefault(companion_name(name), found[name])
    return {name: found[name] for name in [*kinds, *private] if name in found}


def _judged_labels(levels: Levels, most: int) -> list[str]:
    """The commonest labels, which pages show first. Neither the rows' order nor the labels' type changes which."""
    labels = [
        str(int(value) if isinstance(value, float) and value.is_integer() else value)
        for value in levels.values.tolist()
    ]
    if len(labels) > most:
        rows = np.bincount(levels.codes[levels.codes >= 0])
        checksums = np.array([zlib.crc32(label.encode(errors="replace")) for label in labels])
        labels = [labels[index] for index in np.lexsort((checksums, -rows))[:most]]
    tidied = (" ".join(unicodedata.normalize("NFKC", label[:JUDGED_CHARACTERS]).split()) for label in labels)
    return [label for label in tidied if label]


def _label_reason(words: str, labels: Sequence[str]) -> str | None:
    if not labels:
        return None
    if headers.NAME.search(words) and not headers.THING.search(words):
        return "names"
    is_person = bool(headers.PERSON.search(words))
    of_things = bool(headers.THING.search(words)) and not is_person
    if reason := shape_of(labels, of_things=of_things) or _detail_reason(words, labels):
        return reason
    if are_names(labels, of_things=of_things, of_parties=bool(headers.PARTY.search(words)) and not is_person):
        return "names"
    if is_person and not _are_classes(labels):
        return "people"
    if of_things:
        return None
    if headers.IDENTIFIER.search(words) and not _are_few_and_short(labels) and not _are_ordinary(labels):
        return "id"
    serials = [serial[1] for label in labels if (serial := SERIAL.fullmatch(label))]
    return "id" if len(serials) > max(FEW_LEVELS, len(labels) / 2) and len(set(serials)) == 1 else None


def _detail_reason(words: str, labels: Sequence[str]) -> str | None:
    """The header names a personal detail, and the labels are more than a flag or a type of it."""
    if headers.BIRTH.search(words) and any(len(DIGITS.findall(label)) > 2 for label in labels):
        return "births"
    if PHONE_NAME.search(words) and any(len(DIGITS.findall(label)) > 4 for label in labels):
        return "phones"
    for reason, header in headers.DETAILS.items():
        if header.search(words) and not _are_few_and_short(labels) and not _are_ordinary(labels):
            return reason
    return None


def _are_few_and_short(labels: Sequence[str]) -> bool:
    return len(labels) <= FEW_LEVELS and max(map(len, labels)) <= SHORT_LABEL


def _are_ordinary(labels: Sequence[str]) -> bool:
    """Mostly everyday words or places, with no number that would tell one person from another."""
    each = [Likeness.UNKNOWN if len(DIGITS.findall(label)) > 1 else likeness(label) for label in labels]
    return each.count(Likeness.ORDINARY) >= len(labels) / 2 and max(each) < Likeness.FULL


def _are_classes(labels: Sequence[str]) -> bool:
    """Under a header such as `owner`: whether the labels say which sort of person, and not who."""
    is_flag = (
        len(labels) <= 2 and max(map(len, labels)) <= SHORT_LABEL and max(map(likeness, labels)) < Likeness.POSSIBLE
    )
    return is_flag or _are_ordinary(labels)


def _number_reason(words: str, numbers: np.ndarray) -> str | None:
    if not len(numbers):
        return None
    if headers.COORDINATE.search(words) and abs(numbers).max() <= 180:
        coarse = numbers.round(EXACT_DECIMALS - 1)
        return "coordinates" if np.mean(abs(numbers - coarse) > 10 ** -(EXACT_DECIMALS + 1)) > 0.5 else None
    if numbers.max() < LEAST_SERIAL:
        return None
    if headers.BIRTH.search(words):
        return "births"
    if are_phones(words, numbers, in_doubt=True):
        return "phones"
    if _are_cards(words, numbers):
        return "accounts"
    if not _are_serials(words, numbers, LEAST_SERIAL):
        return None
    for reason, header in [*headers.DETAILS.items(), ("people", headers.PERSON), ("id", headers.IDENTIFIER)]:
        if header.search(words):
            return reason
    return None


def _are_serials(words: str, numbers: np.ndarray, least: float) -> bool:
    """Whole numbers of about one width that are not round, as numbers that are handed out are."""
    if not len(numbers) or numbers.max() < least or AMOUNT_NAME.search(words):
        return False
    numbers = numbers[numbers > 0]
    if not least <= numbers.min() >= numbers.max() / 100 or (numbers != np.floor(numbers)).any():
        return False
    return bool(np.mean(numbers % 100 == 0) < 0.5)


def _are_cards(words: str, numbers: np.ndarray) -> bool:
    """Whole numbers of a card's length that have its check digit, or of one width and too long to be checked."""
    if numbers.min() < CARD_NUMBERS[0] or numbers.max() >= CARD_NUMBERS[1] or (numbers % 1 > 0).any():
        return False
    from stdnum import luhn

    exact = np.unique(numbers[numbers < 2**53])[:JUDGED_LABELS]
    if not len(exact):
        return _are_serials(words, numbers, LEAST_SERIAL)
    return fmean(luhn.is_valid(str(int(number))) for number in exact) > CHECKED_SHARE


def _may_be_people(words: str, reason: str) -> bool:
    """An article's number is hidden like any identifier, but says nothing about the article's name."""
    if reason in ("id", "text"):
        return reason == "id" and not headers.THING.search(words)
    return reason not in ("declared", "linked", "coordinates")


def _are_things(words: str, labels: Sequence[str]) -> bool:
    """Three agents may each have a city, which is still only a city."""
    return bool(headers.THING.search(words)) or (bool(labels) and _are_ordinary(labels))
