"""Numbers as people write them: 1.250,50, $1,250.50, (12), 7.5%, 3.2万, $1.5M, 12 kg, <0.5."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.cells import TEXT, Distinct, as_numpy
from stagebook.table.units import CURRENCIES, ENDING, NAMING, PROPER, UNITS, is_sure, unit_name

PLAIN = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
DIGITS = r"[.,]?\d([\d.,'’ ]*\d)?([eE][+-]?\d+)?"
WHOLE_PART = r"(\d*|[1-9]\d{{0,2}}([{0}'’ ]\d{{3}})+|[1-9]\d?({0}\d\d)+{0}\d{{3}})"
OUTLINE = bytes.maketrans(b"23456789", b"11111111")
MARKS = {"point": (".", ","), "comma": (",", ".")}
LONGEST_SHAPE = 40
"""Characters around the digits: a time budget, well above `less than US$ 0 million per month`."""
MOST_UNITS = 8
"""A memory budget. A column with more different endings holds text, and the rarer ones are not read."""

POWERS = {"%": -2, "‰": -3, "千": 3, "万": 4, "萬": 4, "百万": 6, "千万": 7, "亿": 8, "億": 8, "万亿": 12}
WORDS = {"thousand": 3, "million": 6, "mn": 6, "mln": 6, "mio": 6, "billion": 9, "bn": 9, "trillion": 12}
LETTERS = {"k": 3, "K": 3, "w": 4, "W": 4, "m": 6, "M": 6, "b": 9, "B": 9}
"""These multiply an amount of money. Elsewhere they may be kelvin, watts or metres, so the `Notation` says."""

BELOW = re.compile(
    r"(?:<=?|=<|[≤≦⩽]|less than|under|below|up to|at most"
    r"|[小低少]于(?:等于)?|不(?:超过|足|到|满|[大高多]于)|[至最]多)(.+)"
    r"|(.+?)(?:[及或]?以[下内]|(?:or|and) (?:less|fewer|under|below))",
    re.IGNORECASE,
)
ABOVE = re.compile(
    r"(?:>=?|=>|[≥≧⩾]|more than|over|above|at least|[大高多]于(?:等于)?|超过|不[小低少]于|[至最]少)(.+)"
    r"|(.+?)(?:[及或]?以上|(?:or|and) (?:more|over|above|older|up))"
    r"|(.*0[^+多余]*)[+多余](.*)",
    re.IGNORECASE,
)
FOOTNOTE = r"([^*]) ?(\*{1,3}|[†‡]{1,2}|(\[(\d{1,3}|[a-z]|note \d+|注\d*)\])+)$"
BRACKETED = r"^\[(\d+(\.\d+)?)\]$"
SUPERSCRIPT = r"[\d%)][¹²³⁰⁴-⁹]+\s*$"
POWER_OF_TEN = r"(^|[^\d.,])10[¹²³⁰⁴-⁹]"
SPOKEN = r"^(\D*)(\d+)([亿万千])(\d{1,4})([万千百]?)(\D*)$"
"""3万5 and 1亿2000万."""


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


MONEY = re.compile(rf"(?:{_any_of(CURRENCIES)})(?![A-Za-z])")
SHAPE = re.compile(
    rf"[+-]? ?(?P<currency>{MONEY.pattern})? ?[+-]? ?0(?:,-)?"
    rf"(?P<power> ?(?:{_any_of(POWERS)})"
    rf"| ?(?:(?i:{_any_of(WORDS)})|{_any_of(LETTERS)})(?![A-Za-zΩ㎡㎥]))?"
    r"(?P<ending>.*?) ?-?"
)


@dataclass(frozen=True)
class Notation:
    """What a column's numbers may carry, where one value alone cannot say."""

    letters: frozenset[str] = frozenset()
    """Those of `LETTERS` that multiply, as they follow the digits: "K" or " K"."""
    endings: bool = False
    """Whether any word after the digits is a unit."""
    shorthand: bool = True
    """As in `Spelling`."""


@dataclass(frozen=True, eq=False)
class Numbers:
    """Each distinct value under both decimal marks, NaN where it does not fit the mark."""

    readings: dict[str, np.ndarray]
    units: dict[str, np.ndarray]
    """For each currency or unit, which values carry it."""
    powers: np.ndarray
    """The power of ten of each value's percent sign or multiplier: -2 for %, 4 for 万, and 0 for none."""
    formatted: np.ndarray
    """Which values were more than a plain number."""
    sides: np.ndarray
    """-1 for a limit such as <5, 1 for one such as 5+, and otherwise 0."""
    doubtful: np.ndarray
    """Which values may as well be labels, such as 3+, 4K or 5*."""
    notation: Notation = field(default_factory=Notation)

    @property
    def scaled(self) -> np.ndarray:
        return self.powers != 0

    @property
    def bare(self) -> np.ndarray:
        """Which values have neither a power nor a unit."""
        return ~np.any([self.scaled, *self.units.values()], axis=0)

    def under(self, decimal: str | None) -> np.ndarray:
        """The values under this decimal mark, or under the other where they do not fit it."""
        point, comma = self.readings["point"], self.readings["comma"]
        first, second = (comma, point) if decimal == "comma" else (point, comma)
        return np.where(np.isnan(first), second, first)


class _Meaning(NamedTuple):
    """What surrounds the digits. The sign is 0 if the value is no number."""

    sign: int = 0
    power: int = 0
    unit: str = ""
    side: int = 0
    doubtful: bool = False


def parse_numbers(column: Distinct, notation: Notation | None = None) -> Numbers:
    notation, text = notation or Notation(), column.text
    point = _floats(text, column.match(PLAIN)) if column.floats is None else column.floats.copy()
    comma = np.where(column.points >= 0, np.nan, point)
    formatted = np.isnan(point) & ~column.missing
    # Of plain numbers, only those like 1.234 have a second reading.
    three_decimals = (column.points > 0) & (column.lengths - column.points == len(".234")) & (np.abs(point) >= 1)
    again = formatted | column.match(r"^[+-]?[1-9]\d{0,2}\.\d{3}$", three_decimals)
    readings = {"point": point, "comma": comma}
    if not formatted.any():
        comma[again] = np.round(point[again] * 1000)
        zeros = formatted.astype(np.int8)
        return Numbers(readings, {}, zeros, formatted, zeros, formatted, notation)

    def spread(some: np.ndarray) -> np.ndarray:
        whole = np.zeros(len(text), some.dtype)
        whole[again] = some
        return whole

    rest = _parse_formatted(text.filter(again), column.values.filter(again), notation)
    point[again], comma[again] = rest.readings["point"], rest.readings["comma"]
    units = {unit: spread(where) for unit, where in rest.units.items()}
    return Numbers(readings, units, spread(rest.powers), formatted, spread(rest.sides), spread(rest.doubtful), notation)


def _parse_formatted(text: pa.Array, typed: pa.Array, notation: Notation) -> Numbers:
    """What surrounds the digits takes few shapes, so each shape is parsed once and the digits in bulk."""
    if pc.ends_with(text, "m2").true_count:
        text = pc.replace_substring_regex(text, r"m2$", "㎡")
    shapes, codes = _shapes(text)
    footnoted = np.zeros(len(text), bool)
    if notation.shorthand and any(shape.count("0") > 1 or re.search(r"[*†‡\]]$", shape) for shape in shapes):
        bare = _without_footnotes(text, typed)
        footnoted = as_numpy(pc.not_equal(bare, text))
        text = _in_one_figure(pc.replace_substring_regex(bare, r"m3$", "㎥"))
        shapes, codes = _shapes(text)
    meanings = [_meaning(shape, notation) for shape in shapes]
    carried: Counter[str] = Counter()
    for meaning, values in zip(meanings, np.bincount(codes).tolist(), strict=True):
        carried[meaning.unit] += values
    kept = {unit for unit, _ in carried.most_common(MOST_UNITS)}
    meanings = [meaning if meaning.unit in kept else _Meaning() for meaning in meanings]
    affixes = set("".join(shape for shape, meaning in zip(shapes, meanings, strict=True) if meaning.sign)) - {"0"}
    digits = pc.utf8_rtrim(pc.utf8_ltrim(text, "".join(affixes - {".", ","})), "".join(affixes))
    signs, powers, names, sides, doubtful = map(np.array, zip(*meanings, strict=True))
    signs, powers = signs[codes], powers[codes]
    outlines = _outlines(digits)
    readings = {
        name: signs * _read_digits(digits, outlines, marks, signs != 0, powers) for name, marks in MARKS.items()
    }
    units = {unit: (names == unit)[codes] for unit in sorted(kept - {""})}
    powers, sides = powers.astype(np.int8), sides.astype(np.int8)[codes]
    return Numbers(readings, units, powers, signs != 0, sides, doubtful[codes] | footnoted)


def _shapes(text: pa.Array) -> tuple[list[str], np.ndarray]:
    outlines = _outlines(text)
    shapes = Distinct.of(pc.replace_substring_regex(outlines.values, DIGITS, "0"))
    return shapes.values.to_pylist(), shapes.codes[outlines.codes]


def _outlines(text: pa.Array) -> Distinct:
    """With 1 for each digit but 0. Many numbers share an outline, and fit or miss a pattern together."""
    _, offsets, content = text.buffers()
    buffers = [None, offsets, pa.py_buffer(content.to_pybytes().translate(OUTLINE))]
    return Distinct.of(pa.Array.from_buffers(text.type, len(text), buffers, offset=text.offset))


def _without_footnotes(text: pa.Array, typed: pa.Array) -> pa.Array:
    """50*, 50[1], [50] and 50¹ are 50. 10³ is left as it is."""
    raised = pc.and_not(pc.match_substring_regex(typed, SUPERSCRIPT), pc.match_substring_regex(typed, POWER_OF_TEN))
    if pc.any(raised).as_py():
        text = pc.if_else(raised, pc.replace_substring_regex(text, r"\^?\d+$", ""), text)
    return pc.replace_substring_regex(pc.replace_substring_regex(text, FOOTNOTE, r"\1"), BRACKETED, r"\1")


def _in_one_figure(text: pa.Array) -> pa.Array:
    """3万5 as 3.5万. A single last digit takes the next place, as it does in speech."""

    def joined(found: re.Match[str]) -> str:
        before, whole, power, rest, lesser, after = found.groups()
        places = POWERS[power] - {"万": 4, "千": 3, "百": 2, "": 0}[lesser] if lesser or len(rest) > 1 else 1
        if len(rest) > places:
            return found[0]
        return f"{before}{int(whole) + Decimal(rest).scaleb(-places):.8f}{power}{after}"

    spoken = pc.and_(pc.match_substring_regex(text, SPOKEN), pc.less(pc.utf8_length(text), LONGEST_SHAPE))
    values = [re.sub(SPOKEN, joined, value, flags=re.ASCII) for value in text.filter(spoken).to_pylist()]
    return pc.replace_with_mask(text, spoken, pa.array(values, text.type)) if values else text


@lru_cache(maxsize=1024)
def _meaning(shape: str, notation: Notation) -> _Meaning:
    """Of a shape such as `-$0万` or `< 0 mg/L`."""
    if shape.count("0") != 1 or len(shape) > LONGEST_SHAPE:
        return _Meaning()
    shape = " ".join(re.sub(r"[−–]", "-", shape).removeprefix("'").split()).replace("° ", "°")
    for side, limit in ((-1, BELOW), (1, ABOVE)):
        if notation.shorthand and (found := limit.fullmatch(shape)):
            return _amount("".join(filter(None, found.groups())).strip(), notation)._replace(side=side, doubtful=True)
    return _amount(shape, notation)


def _amount(shape: str, notation: Notation) -> _Meaning:
    shape = re.sub(r"^([^()]*)\( ?([^()]+?) ?\)([^()]*)$", r"-\1\2\3", shape)  # an accountant's (12)
    found = SHAPE.fullmatch(shape)
    minuses = shape.replace(",-", "").count("-")
    if not found or minuses > 1:
        return _Meaning()
    currency, power, ending = (part or "" for part in found.group("currency", "power", "ending"))
    is_letter = power.strip() in LETTERS
    if is_letter and not (currency or MONEY.match(ending.strip()) or power in notation.letters):
        is_letter, power, ending = False, "", power + ending
    if notation.shorthand and power.strip() == "千" and ending.startswith(tuple("克米瓦卡焦帕")):  # kilo
        power, ending = "", power + ending
    is_attached, power, ending = not ending.startswith(" "), power.strip(), ending.strip()
    if not notation.shorthand and power not in ("", *POWERS):
        return _Meaning()
    if money := MONEY.match(ending):
        if currency and CURRENCIES[currency] != CURRENCIES[money[0]]:
            return _Meaning()
        currency, ending = money[0], ending[money.end() :].strip()
    is_rate = bool(currency) and ending.startswith(("/", "per "))
    is_known = (is_rate or is_sure(ending)) if notation.shorthand else ending.replace(" ", "") in UNITS
    is_known = is_known or not ending
    if not ENDING.fullmatch(ending) or (currency and ending and not is_rate):
        return _Meaning()
    is_name = (is_attached and NAMING.match(ending)) or PROPER.fullmatch(ending)
    if not is_known and (is_name or not notation.endings):
        return _Meaning()
    exponent = (POWERS | LETTERS).get(power) or WORDS.get(power.lower(), 0)
    is_doubtful = not is_known or (is_letter and not currency)
    return _Meaning(-1 if minuses else 1, exponent, unit_name(f"{currency} {ending}"), doubtful=is_doubtful)


def _read_digits(
    digits: pa.Array, outlines: Distinct, marks: tuple[str, str], valid: np.ndarray, powers: np.ndarray
) -> np.ndarray:
    decimal, thousands = marks
    pattern = rf"^{WHOLE_PART.format(re.escape(thousands))}(\{decimal}\d+)?([eE][+-]?\d+)?$"
    fits = valid & as_numpy(pc.match_substring_regex(outlines.values, pattern))[outlines.codes]
    floats = np.full(len(digits), np.nan)
    if not fits.any():
        return floats
    digits, powers = digits.filter(fits), powers[fits]
    for mark, plain in ((thousands, ""), (" ", ""), ("'", ""), ("’", ""), (decimal, ".")):
        if mark != plain and pc.match_substring(outlines.values, mark).true_count:
            digits = pc.replace_substring(digits, mark, plain)
    if powers.any():  # as an exponent, so that 12.3% is exactly 0.123
        exponents = pa.array(powers, mask=powers == 0).cast(TEXT)
        digits = pc.coalesce(pc.binary_join_element_wise(digits, exponents, pa.scalar("e", TEXT)), digits)
    floats[fits] = _floats(digits, as_numpy(pc.match_substring_regex(digits, PLAIN)))
    return floats


def _floats(text: pa.Array, where: np.ndarray) -> np.ndarray:
    floats = np.full(len(text), np.nan)
    floats[where] = (text if where.all() else text.filter(where)).cast(pa.float64()).to_numpy()
    return floats
