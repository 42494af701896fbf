"""Decide a column's kind from all of its values.

The limits are judgements. Looser ones read more messy columns as numbers or dates, and blank more real labels.
"""

import numpy as np
import pyarrow.compute as pc

from stagebook.params.section import Kind
from stagebook.table import codes
from stagebook.table.cells import Distinct, as_numpy
from stagebook.table.date_columns import numbers_as_dates, text_as_dates
from stagebook.table.durations import hold_durations
from stagebook.table.kinds import are_codes, is_row_number, label_kind, name_words
from stagebook.table.labels import missing_labels
from stagebook.table.names import match_key
from stagebook.table.notation import read_numbers
from stagebook.table.numbers import Numbers, parse_numbers
from stagebook.table.phones import LEAST_PHONE, are_phones
from stagebook.table.values import Parsed, parse_as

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
FIGURE = r"\d|月"
"""Every number, duration or date has one, even 二〇二四年三月."""


def infer_kind(name: str, column: Distinct) -> tuple[Kind, Parsed | None]:
    """The kind, and for numbers or dates their parsed values."""
    if column.missing.all():
        return ("number", Parsed(column, parse_numbers(column))) if missing_labels(column).all() else ("category", None)
    is_plain = column.floats is not None
    if not is_plain and not column.match(FIGURE).any():
        return _label_kind(name, column), None
    if codes.are_too_long(column):
        return "id", None
    if codes.are_prefixed(column):
        return ("category" if _label_kind(name, column) == "category" else "id"), None
    if codes.are_padded(column) or codes.are_dotted(name, column):
        return _label_kind(name, column), None
    if hold_durations(name, column):
        return "number", parse_as("number", column, name=name)
    probe = column.probe if len(column.values) > PROBE_ABOVE and not is_plain else None
    if probe is None or Parsed(probe, read_numbers(name, probe)).readable.mean() > 0.5:
        numbers = read_numbers(name, column)
        parsed = Parsed(column, numbers)
        if _are_numbers(parsed, numbers) and not codes.are_lettered(column, parsed.unreadable):
            return _refine_numbers(name, parsed)
    if (dates := text_as_dates(name, column)) and _has_few_strays(column, dates.unreadable):
        return "date", dates
    return _label_kind(name, column), None


def may_be_codes(name: str, floats: np.ndarray) -> bool:
    """Whether floats are whole numbers that name things, as ids become once one of them is missing."""
    return _are_whole(floats) and are_codes(name, floats[np.isfinite(floats)])


def _are_whole(floats: np.ndarray) -> bool:
    return not (floats > np.floor(floats)).any()


def mixes_units(column: Distinct) -> bool:
    """Whether a column that was not read as numbers holds many amounts, in more than one unit."""
    if len(column.values) <= FEW_LEVELS:
        return False
    numbers = parse_numbers(probe := column.probe)
    return len(numbers.units) > 1 and Parsed(probe, numbers).readable.mean() >= 1 - STRAY_SHARE


def _are_numbers(parsed: Parsed, numbers: Numbers) -> bool:
    column = parsed.column
    strays = parsed.unreadable.copy()
    for carried in sorted(numbers.units.values(), key=column.rows)[:-1]:  # metres and feet do not add up
        strays |= carried
    if not (strays | numbers.doubtful).any():
        return True
    good = parsed.readable & ~strays
    values = np.fmin(numbers.readings["point"][good], numbers.readings["comma"][good])
    levels = len(np.unique(values)) if numbers.doubtful.any() else good.sum()
    rows = column.rows(good)
    has_fractions = (values > np.floor(values)).any() or (column.points[good & numbers.scaled] >= 0).any()
    seldom_repeat = 2 * levels >= rows
    if levels > FEW_LEVELS or (levels >= 4 and (seldom_repeat or has_fractions)):
        return _has_few_strays(column, strays)
    return levels > 2 and column.rows(strays | numbers.doubtful) <= rows / 100  # 0, 1, 2 and 3+ are labels


def _has_few_strays(column: Distinct, strays: np.ndarray) -> bool:
    """A small share of the rows, or the same few remarks among many values."""
    filled = column.rows(~column.missing)
    levels = (~column.missing & ~strays).sum()
    allowed = STRAY_SHARE * filled
    if filled >= 5:  # a short column may still have one
        allowed = max(allowed, 1)
    rows = np.sort(column.counts[strays])
    if levels > FEW_LEVELS and (
        len(rows) <= FEW_REMARKS or rows[:-FEW_REMARKS].sum() <= STRAY_SHARE * (filled - rows.sum())
    ):
        return True
    return bool(rows.sum() <= allowed)


def _refine_numbers(name: str, parsed: Parsed) -> tuple[Kind, Parsed | None]:
    """Bare digits may still be dates or codes."""
    column = parsed.column
    if dates := numbers_as_dates(name, parsed):
        return "date", dates
    values = parsed.meanings.readings["point"]
    signed = bool((values >= LEAST_PHONE).any()) and column.start_with("+")[parsed.readable].mean() > 0.5
    if are_phones(name_words(name), values[parsed.readable], signed=signed):
        return _label_kind(name, column), None
    if not as_numpy(pc.ascii_is_decimal(column.text))[parsed.readable].all():
        are_named = _are_whole(values) and may_be_codes(name, values[column.codes])
        are_named = are_named and _end_in_zero(column, parsed.readable)
        return (_label_kind(name, column), None) if are_named else ("number", parsed)
    whole = values[column.codes]
    if np.isnan(values).any():
        whole = whole[~np.isnan(whole)]
    if len(whole) == len(column.codes) and is_row_number(whole):
        return "id", None
    if are_codes(name, whole):
        return _label_kind(name, column), None
    return "number", parsed


def _end_in_zero(column: Distinct, where: np.ndarray) -> bool:
    """As in 1001.0."""
    return bool(column.match(r"^\d+(\.0)?$")[where].all())


def _label_kind(name: str, column: Distinct) -> Kind:
    filled = ~missing_labels(column)
    values = column.text if filled.all() else column.text.filter(filled)
    if len(values) <= MOST_MATCHED_LABELS:
        values = list({match_key(value): value for value in reversed(values.to_pylist())}.values())
    return label_kind(name, values, column.rows(filled))
