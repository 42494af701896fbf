"""Numbers as people write them: 1.250,50, $1,250.50, (12), 7.5%, 3.2万, 12 kg."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.table.cells import TEXT, Distinct, as_numpy

PLAIN = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
DIGITS = r"[.,]?\d([\d.,'’ ]*\d)?([eE][+-]?\d+)?"
WHOLE_PART = r"(\d*|[1-9]\d{{0,2}}([{0}'’ ]\d{{3}})+|[1-9]\d?({0}\d\d)+{0}\d{{3}})"
MARKS = {"point": (".", ","), "comma": (",", ".")}

CURRENCIES = {
    **dict.fromkeys(["¥", "元", "RMB", "CNY", "CN¥", "人民币"], "¥"),
    **dict.fromkeys(["$", "US$", "USD", "美元"], "$"),
    **dict.fromkeys(["€", "EUR", "欧元"], "€"),
    **dict.fromkeys(["£", "GBP", "英镑"], "£"),
    **{sign: sign for sign in ["₹", "₩", "₽", "₺", "R$", "HK$", "NT$", "A$", "C$", "CHF", "JPY", "INR", "kr", "zł"]},
}
UNITS_OF_MEASURE = """
    kg g mg lb lbs oz km m cm mm mi ft ml mL km/h mph kW kWh hp cc sqft ㎡ °C °F ms sec min hours days months years
    岁 年 个月 天 小时 分钟 秒 分 人 次 个 件 台 米 厘米 公里 克 千克 公斤 吨 平米 平方米
"""
UNITS = CURRENCIES | {unit: unit for unit in UNITS_OF_MEASURE.split()}
POWERS = {"": 0, "%": -2, "‰": -3, "千": 3, "万": 4, "萬": 4, "百万": 6, "千万": 7, "亿": 8, "億": 8, "万亿": 12}


def _any_of(words: list[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


SHAPE = re.compile(
    rf"[+-]?(?P<before>{_any_of([*CURRENCIES])})?[+-]?0(?:,-)?"
    rf"(?P<power>{_any_of([*POWERS])})(?P<after>{_any_of([*UNITS])})?-?"
)


@dataclass(frozen=True, eq=False)
class Numbers:
    """Each distinct value under both decimal marks, NaN where it does not fit the mark."""

    readings: dict[str, np.ndarray]
    units: dict[str, np.ndarray]
    """For each currency or unit, which values carry it."""
    scaled: np.ndarray
    """Which values had a percent sign or a multiplier such as 万."""
    formatted: np.ndarray
    """Which values were more than a plain number."""


class _Meaning(NamedTuple):
    """What surrounds the digits: a sign, which is 0 if the value is no number, a power of ten and a unit."""

    sign: int = 0
    power: int = 0
    unit: str = ""


def parse_numbers(column: Distinct) -> Numbers:
    text = column.text
    size = len(column.values)
    plain = as_numpy(pc.match_substring_regex(text, PLAIN))
    point = _floats(text, plain)
    comma = np.where(as_numpy(pc.match_substring(text, ".")), np.nan, point)
    formatted = ~plain & ~column.missing
    # Of plain numbers, only those like 1.234 have a second reading.
    again = formatted | as_numpy(pc.match_substring_regex(text, r"^[+-]?[1-9]\d{0,2}\.\d{3}$"))
    units = {}
    scaled = np.zeros(size, bool)
    if formatted.any():
        rest = _parse_formatted(text.filter(again))
        point[again] = rest.readings["point"]
        comma[again] = rest.readings["comma"]
        scaled[again] = rest.scaled
        for unit, where in rest.units.items():
            units[unit] = np.zeros(size, bool)
            units[unit][again] = where
    else:
        comma[again] = np.round(point[again] * 1000)
    return Numbers({"point": point, "comma": comma}, units, scaled, formatted)


def _parse_formatted(text: pa.Array) -> Numbers:
    """What surrounds the digits takes few shapes, so each shape is parsed once and the digits in bulk."""
    text = pc.replace_substring_regex(text, r"m2$", "㎡")
    encoded = pc.replace_substring_regex(text, DIGITS, "0").dictionary_encode()
    shapes = encoded.dictionary.to_pylist()
    codes = encoded.indices.to_numpy()
    meanings = [_meaning(shape) for shape in shapes]
    affixes = set("".join(shape for shape, meaning in zip(shapes, meanings, strict=True) if meaning.sign))
    digits = pc.utf8_trim(text, "".join(sorted(affixes - {"0", ","})))
    if "," in affixes:
        digits = pc.utf8_rtrim(digits, ",")
    signs = np.array([meaning.sign for meaning in meanings])[codes]
    powers = np.array([meaning.power for meaning in meanings])[codes]
    readings = {name: signs * _read_digits(digits, marks, signs != 0, powers) for name, marks in MARKS.items()}
    carried = np.array([meaning.unit for meaning in meanings])
    units = {unit: (carried == unit)[codes] for unit in sorted(set(carried.tolist()) - {""})}
    return Numbers(readings, units, powers != 0, signs != 0)


@lru_cache(maxsize=1024)
def _meaning(shape: str) -> _Meaning:
    """Of a shape such as `-$0万`."""
    shape = re.sub(r"[−–]", "-", shape).replace(" ", "").removeprefix("'")
    shape = re.sub(r"^([^()]*)\(([^()]+)\)([^()]*)$", r"-\1\2\3", shape)  # an accountant's (12)
    found = SHAPE.fullmatch(shape)
    minuses = shape.replace(",-", "").count("-")
    if not found or minuses > 1:
        return _Meaning()
    units = {UNITS[unit] for unit in (found["before"], found["after"]) if unit}
    if len(units) > 1:
        return _Meaning()
    return _Meaning(-1 if minuses else 1, POWERS[found["power"]], "".join(units))


def _read_digits(digits: pa.Array, marks: tuple[str, str], valid: np.ndarray, powers: np.ndarray) -> np.ndarray:
    decimal, thousands = marks
    pattern = rf"^{WHOLE_PART.format(re.escape(thousands))}(\{decimal}\d+)?([eE][+-]?\d+)?$"
    fits = valid & as_numpy(pc.match_substring_regex(digits, pattern))
    if not fits.any():
        return np.full(len(digits), np.nan)
    for mark in (thousands, " ", "'", "’"):
        digits = pc.replace_substring(digits, mark, "")
    digits = pc.replace_substring(digits, decimal, ".")
    if powers.any():  # as an exponent, so that 12.3% is exactly 0.123
        exponents = pa.array(powers, mask=powers == 0).cast(TEXT)
        digits = pc.coalesce(pc.binary_join_element_wise(digits, exponents, pa.scalar("e", TEXT)), digits)
    return _floats(digits, fits & as_numpy(pc.match_substring_regex(digits, PLAIN)))


def _floats(text: pa.Array, where: np.ndarray) -> np.ndarray:
    floats = np.full(len(text), np.nan)
    floats[where] = (text if where.all() else text.filter(where)).cast(pa.float64()).to_numpy()
    return floats
