"""Decide a column's kind from all of its values.

The limits are judgements. Looser ones read more messy columns as numbers or dates, and blank more real labels.
"""

import numpy as np
import pyarrow.compute as pc

from stagebook.params.section import Kind
from stagebook.table.cells import Distinct, as_numpy
from stagebook.table.date_columns import numbers_as_dates, text_as_dates
from stagebook.table.kinds import are_codes, are_mobiles, is_row_number, label_kind
from stagebook.table.labels import missing_labels
from stagebook.table.names import match_key
from stagebook.table.numbers import Numbers, parse_numbers
from stagebook.table.values import Parsed

FLOAT_DIGITS = 15
"""A float keeps this many decimal digits exactly."""
CODE_SHARE = 0.8
"""Of the rows, that must look like codes for the column to hold codes."""
STRAY_SHARE = 0.1
"""Of the rows, that may be something else in a column of numbers or dates."""
FEW_LEVELS = 10
"""Up to this many different numbers may be the levels of a category, beside which `3+` is one more."""
FEW_REMARKS = 3
"""Different remarks, such as `pending`, that may fill any share of a column with more levels than that."""
PROBE_ABOVE = 10_000
"""With more different values, a few are tried as numbers before all are: a time budget."""
MOST_MATCHED_LABELS = 1000
"""Up to this many labels are matched by letter case before their kind is judged: a time budget."""


def infer_kind(name: str, column: Distinct) -> tuple[Kind, Parsed | None]:
    """The kind, and for numbers or dates their parsed values."""
    if column.missing.all():
        return ("number", Parsed(column, parse_numbers(column))) if missing_labels(column).all() else ("category", None)
    if kind := _digit_codes(name, column):
        return kind, None
    probe = column.probe() if len(column.values) > PROBE_ABOVE else None
    if probe is None or Parsed(probe, parse_numbers(probe)).readable.mean() > 0.5:
        numbers = parse_numbers(column)
        if _are_numbers(parsed := Parsed(column, numbers), numbers):
            return _refine_numbers(name, parsed)
    if (dates := text_as_dates(name, column)) and _has_few_strays(column, dates.unreadable):
        return "date", dates
    return _label_kind(name, column), None


def _digit_codes(name: str, column: Distinct) -> Kind | None:
    """Digits that a number could not hold: they have leading zeros, or are more than a float keeps."""
    digits = as_numpy(pc.ascii_is_decimal(pc.ascii_ltrim(column.text, "-")))
    filled = column.rows(~column.missing)
    lengths = as_numpy(pc.binary_length(column.text))
    if column.rows(digits & (lengths > FLOAT_DIGITS)) >= CODE_SHARE * filled:
        return "id"
    padded = digits & (lengths > 1) & as_numpy(pc.starts_with(column.text, "0"))
    is_padded = padded.sum() >= 3 or (padded.any() and column.rows(digits) >= CODE_SHARE * filled)
    return _label_kind(name, column) if is_padded else None


def _are_numbers(parsed: Parsed, numbers: Numbers) -> bool:
    column = parsed.column
    strays = parsed.unreadable.copy()
    for carried in sorted(numbers.units.values(), key=column.rows)[:-1]:  # metres and feet do not add up
        strays |= carried
    if not strays.any():
        return True
    good = parsed.readable & ~strays
    levels = good.sum()
    rows = column.rows(good)
    values = np.fmin(numbers.readings["point"][good], numbers.readings["comma"][good])
    has_fractions = (values > np.floor(values)).any()
    seldom_repeat = 2 * levels >= rows
    if levels > FEW_LEVELS or (levels >= 4 and (seldom_repeat or has_fractions)):
        return _has_few_strays(column, strays)
    return levels > 2 and column.rows(strays) <= rows / 100  # 0, 1, 2 and 3+ are labels


def _has_few_strays(column: Distinct, strays: np.ndarray) -> bool:
    """A small share of the rows, or the same few remarks among many values."""
    filled = column.rows(~column.missing)
    levels = (~column.missing & ~strays).sum()
    allowed = STRAY_SHARE * filled
    if filled >= 5:  # a short column may still have one
        allowed = max(allowed, 1)
    return column.rows(strays) <= allowed or (strays.sum() <= FEW_REMARKS and levels > FEW_LEVELS)


def _refine_numbers(name: str, parsed: Parsed) -> tuple[Kind, Parsed | None]:
    """Bare digits may still be dates or codes."""
    column = parsed.column
    if dates := numbers_as_dates(name, parsed):
        return "date", dates
    values = parsed.meanings.readings["point"]
    if not as_numpy(pc.ascii_is_decimal(column.text))[parsed.readable].all():
        return "number", parsed
    whole = values[column.codes]
    whole = whole[~np.isnan(whole)]
    if len(whole) == len(column.codes) and is_row_number(whole):
        return "id", None
    if are_mobiles(name, whole):
        return "id", None
    if are_codes(name, whole):
        return _label_kind(name, column), None
    return "number", parsed


def _label_kind(name: str, column: Distinct) -> Kind:
    filled = ~missing_labels(column)
    values = column.text.filter(filled).to_pylist()
    if len(values) <= MOST_MATCHED_LABELS:
        values = list({match_key(value): value for value in reversed(values)}.values())
    return label_kind(name, values, column.rows(filled))
