"""What one column holds after passing through different programs, which only its files side by side can show."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.params.section import Kind
from stagebook.table.cells import TEXT, Distinct, as_numpy
from stagebook.table.dates import parse_dates
from stagebook.table.infer import infer_kind
from stagebook.table.intake import Intake
from stagebook.table.names import match_key
from stagebook.table.numbers import Numbers
from stagebook.table.truths import DIGITS, SIDES, pair_of
from stagebook.table.values import Parsed

AS_OTHER_FILES = N_("spelled as in the other files, such as 007 for 7, True for 1 or 1.5 for 1,5")
COUNT = r"^(\d{5}|\d{9,10}|\d{12,13})(\.\d+)?$"
"""A spreadsheet's day number, or a Unix time."""
FEW_SPELLINGS = 60
"""More different values than this are no truth values, in whatever letter case and with whatever signs for a gap."""
TWO_UNITS = N_(
    '{one}: column "{name}" is in {unit}, but in {other} it is in {other_unit}. Convert one of them, or name the '
    "column under columns.ignore."
)


def rows_per_file(column: Distinct, where: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """How many of each file's rows hold one of the values that `where` marks."""
    return np.bincount(origins[where[column.codes]], minlength=origins.max(initial=0) + 1)


def in_one_spelling(column: Distinct, origins: np.ndarray, kind: Kind | None) -> tuple[Distinct, int]:
    """Labels that some files spell in another way throughout, and how many rows were changed."""
    if kind in ("number", "date"):
        return column, 0
    for respell in (_with_zeros, _as_truths, *([_with_points] if kind else [])):
        if (text := respell(column, origins)) is not None:
            changed = column.rows(as_numpy(pc.not_equal(text, column.text)))
            return Distinct.of(text.take(column.codes)), changed
    return column, 0


def _with_zeros(column: Distinct, origins: np.ndarray) -> pa.Array | None:
    """A spreadsheet drops the zeros from 007."""
    padded = column.match(r"^0\d+$", column.start_with("0") & (column.points < 0))
    if not padded.any():
        return None
    digits = as_numpy(pc.ascii_is_decimal(column.text))
    width = column.lengths[digits].max()
    short = digits & (column.lengths < width)
    if not (digits | column.missing).all() or not _are_apart(column, padded, short, origins):
        return None
    return pc.if_else(short, pc.ascii_lpad(column.text, int(width), "0"), column.text)


def _as_truths(column: Distinct, origins: np.ndarray) -> pa.Array | None:
    """Each file keeps to one pair of words for yes and no, but not all to the same."""
    if len(column.values) > FEW_SPELLINGS:
        return None
    typed = column.text.to_pylist()
    words = np.array([re.sub(r"^([01])[.,]0$", r"\1", match_key(text)) for text in typed])
    is_word = np.isin(words, list(SIDES))
    if not (is_word | column.missing).all() or pair_of(present := set(words[is_word])):
        return None
    by_file = defaultdict(set)
    for word in present:
        for file in np.flatnonzero(rows_per_file(column, words == word, origins)):
            by_file[file].add(word)
    pairs = [pair for _, own in sorted(by_file.items()) if (pair := pair_of(own))]
    is_letter = any(re.fullmatch("[a-z]/[a-z]", "/".join(pair)) and not present.issuperset(pair) for pair in pairs)
    if len(pairs) < len(by_file) or is_letter:  # F without T is no answer
        return None
    kept = next(pair for pair in pairs if pair != DIGITS)  # the first file's, so that later files rename no class
    spelled = [typed[list(words).index(word)] if word in present else word.title() for word in kept]
    said = [
        spelled[SIDES[word]] if word in SIDES and word not in kept else text
        for word, text in zip(words, typed, strict=True)
    ]
    return pa.array(said, TEXT)


def _with_points(column: Distinct, origins: np.ndarray) -> pa.Array | None:
    """Numbers that are to be labels."""
    commas, others = column.match(r"^-?\d+,\d+$"), column.match(r"^-?\d+(\.\d+)?$")
    points = others & (column.points >= 0)
    if not (commas | others | column.missing).all() or not _are_apart(column, commas, points, origins):
        return None
    return pc.replace_substring(column.text, ",", ".")


def _are_apart(column: Distinct, these: np.ndarray, those: np.ndarray, origins: np.ndarray) -> bool:
    """Whether both sorts of value occur, and never in one file."""
    if not (these.any() and those.any()):
        return False
    return not np.minimum(rows_per_file(column, these, origins), rows_per_file(column, those, origins)).any()


def counts_dates(name: str, column: Distinct, origins: np.ndarray) -> bool:
    """Whether some files have dates where the others count days or seconds, as JSON from pandas does."""
    if column.floats is not None or not (counts := column.match(COUNT)).any():
        return False
    written = ~counts & ~column.missing
    if not _are_apart(column, counts, written, origins):
        return False
    numbers, words = (Distinct.of(column.values.filter(where)) for where in (counts, written))
    return infer_kind(name, words)[0] == "date" and bool(
        Parsed(numbers, parse_dates(numbers, bare=True)).readable.all()
    )


def check_one_unit(name: str, column: Distinct, numbers: Numbers, origins: np.ndarray, files: list[Intake]) -> None:
    """Refuse files of which each keeps to one unit, but not to the same. Units are never converted."""
    if len(numbers.units) < 2:
        return
    carried = {unit: rows_per_file(column, where, origins) for unit, where in numbers.units.items()}
    filled = rows_per_file(column, ~column.missing, origins)
    usual = [(unit, files[(2 * rows > filled).argmax()]) for unit, rows in carried.items() if (2 * rows > filled).any()]
    if len(usual) > 1 and np.count_nonzero(list(carried.values()), axis=0).max() == 1:
        (other_unit, other), (unit, one) = sorted(usual, key=lambda pair: -carried[pair[0]].sum())[:2]
        raise InputError(tr(TWO_UNITS, one=one.label, name=name, unit=unit, other=other.label, other_unit=other_unit))
