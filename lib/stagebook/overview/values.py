"""Values that are probably not what they seem. The limits are judgements, whose cases are in the tests."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

import numpy as np
from babel import Locale

from stagebook.explore.columns import Column
from stagebook.table.dates import are_open_ends
from stagebook.table.kinds import name_words
from stagebook.table.truths import SIDES

NUMBER_CODE = re.compile(r"-1|-?9*9[789]|-9|-?8{3,}|-?7{3,}")
DATE_CODES = np.array(["1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "2099-12-31"], "datetime64[D]")
FEWEST_OTHERS = 4
"""With fewer other values, -1 or 99 is as likely one of a few categories."""
FEWEST_ZEROS = 3
FEWEST_MEASURED = 20
"""Zero is a code only beside this many other values, as a measurement has."""
FEWEST_DATES = 20
STRAY_SHARE = 0.02
"""Of the dates at either end, the most that may be strays."""
STRAY_DAYS = 365
"""A stray lies at least so far from the other dates, as a slip in the year does."""
FEW = 0.05
"""If more of a column's values break a rule, its name has misled us."""
RARER = 10
"""A misspelling is at least this much rarer than the label."""
SHORTEST_WORD = 5
"""Shorter words are often one letter apart, as Iran and Iraq are."""
SHORTEST_CHINESE = 2
MOST_COMPARED = 300
"""A budget of time: so many of the commonest labels, and of the rarest."""
SEXES = {
    **dict.fromkeys(["m", "male", "man", "men", "男", "男性", "男士", "mannlich", "homme", "hombre", "masculino"], 0),
    **dict.fromkeys(
        ["f", "female", "woman", "women", "女", "女性", "女士", "weiblich", "femme", "mujer", "femenino"], 1
    ),
}
MOST_BESIDE = 2
"""Labels such as "unknown" beside the two sexes, or yes and no. Among more, M or N is as likely another code."""


class Range(NamedTuple):
    name: re.Pattern[str]
    low: float
    high: float


def _named(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(^| )({english})s?($| )|{chinese}")


RANGES = (
    Range(re.compile(r"^((customer|patient|user) )?age( years?)?$|年龄"), 0, 120),
    Range(_named("percent|percentage|pct", "百分比"), 0, 100),
    Range(_named("lat|latitude", "纬度"), -90, 90),
    Range(
        _named(
            "age|price|cost|amount|quantity|qty|count|unit|weight|height|length|width|area|distance|duration|salary|wage",
            "价|金额|数量|销量|[次人天件]数|身高|体重|面积|距离|时长|工资",
        ),
        0,
        np.inf,
    ),
)
STATED_RANGE = re.compile(r"[(\[（]\s*([01])\s*(?:[-–~～到至]|to)\s*([1-9]\d{0,2})\s*分?\s*[)\]）]")
"""A scale, as in "Rating (1-5)"."""
COUNTED_NAME = _named("age|aged|year|month|day|children|population|pop", "龄|岁|人数")
"""Beside these, (0-14) says who is counted."""
SIGNED_NAME = _named("log|ln|change|diff|difference|delta|growth|net|z|std|error", "差|增|变|净")


def placeholders(column: Column) -> list[float]:
    """The usual codes for a missing value that lie at an end of the column, apart from all its other values."""
    levels, rows = np.unique(column.present, return_counts=True)
    if column.kind == "date":
        days = levels.astype(int).astype("datetime64[D]")
        is_open = are_open_ends(days)
        is_code = is_open | (np.isin(days, DATE_CODES) & (levels % 1 == 0))
    else:
        is_open, is_code = np.zeros((2, len(levels)), bool)
        for end in (range(len(levels)), range(len(levels))[::-1]):
            for position in end:
                if not (NUMBER_CODE.fullmatch(f"{levels[position]:.15g}") or levels[position] == 0 == position):
                    break
                is_code[position] = True
        is_code &= (levels != 0) | ((rows >= FEWEST_ZEROS) & (len(levels) > FEWEST_MEASURED))
    others, sizes = levels[~is_code], rows[~is_code]
    if len(others) < FEWEST_OTHERS:
        return levels[is_open].tolist()
    first, third = np.quantile(np.repeat(others, sizes), [0.25, 0.75])
    gaps = np.maximum(others[0] - levels, levels - others[-1])
    # One row alone may be the end of a long tail, so it must lie further out.
    apart = gaps > np.where(
        (rows > 1) & (levels != 99), max(third - first, np.median(np.diff(others))), np.ptp(others) / 2
    )
    if column.kind == "number":
        lowest = levels[levels >= 0][:1]
        is_heaped = rows > rows[levels >= 0][:1].sum()
        apart |= (
            (levels < 0) & (others[0] >= 0) & ((rows > 1) | (levels < -1)) & (is_heaped | (levels < lowest.sum() - 1))
        )
    return levels[is_open | (is_code & apart & (gaps > 0))].tolist()


def stray_dates(column: Column) -> np.ndarray:
    """The few at either end that lie further from the others than all of those span."""
    days = np.sort(column.present)
    if len(days) < FEWEST_DATES:
        return days[:0]
    few = max(int(STRAY_SHARE * len(days)), 1)
    breaks = np.flatnonzero(np.diff(days) > max(days[-few - 1] - days[few], STRAY_DAYS)) + 1
    first, last = breaks[breaks <= few].max(initial=0), breaks[breaks > few].min(initial=len(days))
    return np.concatenate([days[:first], days[last:]])


def range_of(name: str) -> Range | None:
    """The range that a number's name states or calls for."""
    words = name_words(name)
    if (stated := STATED_RANGE.search(name)) and not COUNTED_NAME.search(words):
        return Range(STATED_RANGE, int(stated[1]), int(stated[2]))
    return None if SIGNED_NAME.search(words) else next((rule for rule in RANGES if rule.name.search(words)), None)


def out_of_range(column: Column) -> tuple[Range, int] | None:
    """The range of a number's name, and how many of its values are outside, if those are only a few."""
    if (rule := range_of(column.name)) is None:
        return None
    values = column.present
    outside = np.count_nonzero((values < rule.low) | (values > rule.high))
    return (rule, int(outside)) if 0 < outside <= max(FEW * len(values), 1) else None


def respellings(column: Column) -> Iterator[tuple[str, str]]:
    """For each label that looks like another spelling of a commoner one: that one, and itself."""
    sizes = dict(zip(column.labels, column.counts().tolist(), strict=True))
    first: dict[object, str] = {}
    plain = {label: _plain(label) for label in sizes}
    meanings = _meanings({word.casefold() for word in plain.values()})
    for label, word in plain.items():
        if (usual := first.setdefault(meanings.get(word.casefold(), word), label)) != label:
            yield usual, label
    kept = list(first.values())
    for label in kept[-MOST_COMPARED:]:
        commoner = (usual for usual in kept[:MOST_COMPARED] if sizes[usual] >= RARER * sizes[label])
        alike = (one for one in commoner if _is_slip(label.casefold(), one.casefold()) or _is_variant(label, one))
        if usual := next(alike, ""):
            yield usual, label


def _meanings(words: set[str]) -> Mapping[str, object]:
    """What a column's words stand for, if they are the sexes, yes and no, or countries."""
    for sides in (SEXES, {_plain(word): side for word, side in SIDES.items()}):
        known = words & sides.keys()
        are_codes = len(known) < 4 and all(len(word) == 1 and word.isascii() for word in known)  # as in T, F and N
        if len(known) > 1 and len(words - known) <= MOST_BESIDE and not are_codes:
            return sides
    return _countries()


@cache
def _countries() -> dict[str, tuple[str]]:
    """Each one's code, which is no label, by its English and Chinese names."""
    territories = (Locale.parse(language).territories for language in ("en", "zh_Hans", "zh_Hant"))
    return {_plain(name).casefold(): (code,) for named in territories for code, name in named.items()}


def _plain(label: str) -> str:
    """Without accents, and without the marks between letters. Those beside digits have a meaning."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label))
    return re.sub(r"(?<=[^\W\d])[\s_.'-]+(?=[^\W\d])|(?<=[^\W\d])\.$", "", bare)


def _is_variant(typed: str, usual: str) -> bool:
    """Either is the other's initials (Y, UK), or in Chinese lacks its last character (北京, 北京市)."""
    short, long = sorted((typed, usual), key=len)
    if re.fullmatch("[\u4e00-\u9fff]+", long):
        return len(short) >= SHORTEST_CHINESE and long[:-1] == short
    words = long.split()
    is_spelled_out = all(word.isalpha() and len(word) > 1 for word in words) and (len(long) > 2 or long == "No")
    return is_spelled_out and not long.isupper() and short == "".join(word[0] for word in words).upper()


def _is_slip(typed: str, usual: str) -> bool:
    """One letter more, fewer, changed or moved, within one long word."""
    if typed[0] != usual[0] or abs(len(typed) - len(usual)) > 1 or typed.count(" ") != usual.count(" "):
        return False
    differing = [pair for pair in zip(typed.split(" "), usual.split(" "), strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    ours, theirs = differing[0]
    if len(theirs) < SHORTEST_WORD or not ((ours + theirs).isalpha() and theirs.isascii()):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, ours, theirs).get_matching_blocks())
    return shared >= max(len(ours), len(theirs)) - 1
