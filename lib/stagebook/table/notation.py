"""Whether a column's K and M multiply, and whether the word after its numbers is a unit."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from stagebook.table.cells import Distinct, as_numpy
from stagebook.table.kinds import HAN, name_words
from stagebook.table.numbers import LETTERS, Notation, Numbers, parse_numbers
from stagebook.table.phones import AMOUNT_NAME
from stagebook.table.reading import Spelling

ALL_LETTERS = frozenset(space + letter for letter in LETTERS for space in ("", " "))
PLAIN_LETTERS = frozenset("kKM")
"""What multiplies in new rows though no training row had it, since none was that large."""
LETTERED = r"(?P<fraction>[.,]\d+|\d)(?P<letter> ?(?:[kKwWmMbB]|bn))(?:$|[^A-Za-z\d])"
PHYSICAL_NAME = re.compile(
    r"(^| )(temp|temperature|kelvin|cct|conc|concentration|molarity|watts?)( |$)|温|浓度|功率|瓦"
)
SHARED = 0.5
"""Of the rows, that must have an ending that is on no list for it to be their unit."""


def read_numbers(name: str, column: Distinct) -> Numbers:
    """The column's numbers, in the notation that its own values show."""
    numbers = parse_numbers(column, Notation(endings=True))
    if not numbers.formatted.any():
        return numbers
    if _letters_multiply(name, column):
        numbers = parse_numbers(column, Notation(ALL_LETTERS, endings=True))
        if AMOUNT_NAME.search(name_words(name)):  # 4K may be a screen and 10k a race, but not under `pay`
            numbers = replace(numbers, doubtful=numbers.doubtful & (~numbers.scaled | (numbers.sides != 0)))
    unit = max(numbers.units.values(), key=column.rows, default=None)
    if unit is None or column.rows(unit) > SHARED * column.rows(~column.missing) or not numbers.doubtful[unit].all():
        return numbers
    return parse_numbers(column, replace(numbers.notation, endings=False))


def trained_notation(spelling: Spelling) -> Notation:
    """For new rows, each of which must read alone as it does among others."""
    if not spelling.shorthand:
        return Notation(shorthand=False)
    letters = PLAIN_LETTERS if spelling.unit is None else frozenset()
    return Notation(ALL_LETTERS if spelling.multiples else letters, endings=spelling.unit is not None)


def _letters_multiply(name: str, column: Distinct) -> bool:
    """They do in 900K beside 1.2m, in 15k and in 1.2B, but not in 5m, 300 K, 2 M or 12B."""
    found = pc.extract_regex(column.text.filter(pc.match_substring_regex(column.text, LETTERED)), LETTERED)
    letters = set(found.field("letter").unique().to_pylist())
    sizes = {letter.strip() for letter in letters}
    if PHYSICAL_NAME.search(name_words(name)) or not letters:
        return False
    if len({LETTERS.get(size, 9) for size in sizes}) > 1 and sizes & {"k", "K", "M", "bn"}:
        return True
    has_fractions = np.any(as_numpy(pc.utf8_length(found.field("fraction"))) > 1)
    if HAN.search(name) and letters & {"w", "W"}:
        return "w" in letters or bool(has_fractions)
    return bool(letters & {"k", "K"} or (has_fractions and letters & {"M", "B", "w"}))
