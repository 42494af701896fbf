"""Decide a column's kind from all of its values."""

import re

import numpy as np
import pyarrow.compute as pc

from stagebook.params.section import Kind
from stagebook.table.cells import Distinct, flags
from stagebook.table.dates import parse_dates
from stagebook.table.kinds import ID_NAME, are_codes, is_row_number, label_kind, name_words
from stagebook.table.labels import label_gaps
from stagebook.table.names import fold
from stagebook.table.numbers import Numbers, parse_numbers
from stagebook.table.values import Parsed

DATE_NAME = re.compile(r"(^| )(date|datetime|timestamp|datum|fecha|dob)( |$)|(^| )(at|on)$|日期|时间戳")
VERSION_NAME = re.compile(r"(^| )(version|ver)( |$)|版本")
COUNTED_DATES = ((29_000, 55_000), (6e8, 2.6e9), (6e11, 2.6e12))
"""A spreadsheet's days, Unix seconds and Unix milliseconds from the 1980s to about 2050."""
STRAY_SHARE = 0.1


def infer_kind(name: str, column: Distinct) -> tuple[Kind, Parsed | None]:
    """The kind, and for numbers or dates their parsed values."""
    if column.gap.all():
        return ("number", Parsed(column, parse_numbers(column))) if label_gaps(column).all() else ("category", None)
    if kind := _digit_codes(name, column):
        return kind, None
    probe = column.probe() if len(column.values) > 10_000 else None
    if probe is None or Parsed(probe, parse_numbers(probe)).readable.mean() > 0.5:
        numbers = parse_numbers(column)
        if _are_numbers(parsed := Parsed(column, numbers), numbers):
            return _refine_numbers(name, parsed)
    may_be_dates = not VERSION_NAME.search(name_words(name))
    if may_be_dates and Parsed(probe := column.probe(), parse_dates(probe)).readable.any():
        parsed = Parsed(column, parse_dates(column))
        if _has_few_strays(column, parsed.unreadable):
            return "date", parsed
    return _label_kind(name, column), None


def _digit_codes(name: str, column: Distinct) -> Kind | None:
    """Digits that a number could not hold: they have leading zeros, or are more than a float keeps."""
    digits = flags(pc.ascii_is_decimal(pc.ascii_ltrim(column.text, "-")))
    filled = column.rows(~column.gap)
    lengths = flags(pc.binary_length(column.text))
    if column.rows(digits & (lengths >= 16)) >= 0.8 * filled:
        return "id"
    padded = digits & (lengths > 1) & flags(pc.starts_with(column.text, "0"))
    is_padded = padded.sum() >= 3 or (padded.any() and column.rows(digits) >= 0.8 * filled)
    return _label_kind(name, column) if is_padded else None


def _are_numbers(parsed: Parsed, numbers: Numbers) -> bool:
    column, strays = parsed.column, parsed.unreadable.copy()
    for carried in sorted(numbers.units.values(), key=column.rows)[:-1]:  # metres and feet do not add up
        strays |= carried
    if not strays.any():
        return True
    good = parsed.readable & ~strays
    levels, rows = good.sum(), column.rows(good)
    point, comma = numbers.readings["point"][good], numbers.readings["comma"][good]
    if levels > 10 or (levels >= 4 and (2 * levels >= rows or (np.fmin(point, comma) % 1 > 0).any())):
        return _has_few_strays(column, strays)
    return levels > 2 and column.rows(strays) <= rows / 100  # 0, 1, 2 and 3+ are labels


def _has_few_strays(column: Distinct, strays: np.ndarray) -> bool:
    """A small share of the rows, or the same few remarks among many values."""
    filled, levels = column.rows(~column.gap), (~column.gap & ~strays).sum()
    return column.rows(strays) <= max(STRAY_SHARE * filled, filled >= 5) or (strays.sum() <= 3 and levels > 10)


def _refine_numbers(name: str, parsed: Parsed) -> tuple[Kind, Parsed | None]:
    """Bare digits may still be dates or codes."""
    column, words = parsed.column, name_words(name)
    values = parsed.meanings.readings["point"]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_dated = bool(DATE_NAME.search(words))
    counted = is_dated and any(start <= low and high <= end for start, end in COUNTED_DATES)
    compact = low > 19e6 and high < 21e6 and (is_dated or (len(values) >= 5 and not ID_NAME.search(words)))
    if counted or compact:
        dates = Parsed(column, parse_dates(column, bare=counted))
        if (dates.readable >= parsed.readable).all():
            return "date", dates
    if not flags(pc.ascii_is_decimal(column.text))[parsed.readable].all():
        return "number", parsed
    whole = values[column.codes]
    whole = whole[~np.isnan(whole)]
    if len(whole) == len(column.codes) and is_row_number(whole):
        return "id", None
    if low >= 13e9 and high < 20e9 and len(values) >= 10 and (whole % 1000 != 0).mean() > 0.9:
        return "id", None  # Chinese mobile numbers
    if are_codes(name, whole):
        return _label_kind(name, column), None
    return "number", parsed


def _label_kind(name: str, column: Distinct) -> Kind:
    filled = ~label_gaps(column)
    values = column.text.filter(filled).to_pylist()
    if len(values) <= 1000:
        values = list({fold(value): value for value in reversed(values)}.values())
    return label_kind(name, values, column.rows(filled))
