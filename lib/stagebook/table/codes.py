"""Values that look like numbers, but name things: 007, 008.45, V58.61, 207a, +86 138 0013 8000."""

import re

import numpy as np
import pyarrow.compute as pc

from stagebook.table.cells import Distinct, as_numpy
from stagebook.table.kinds import name_words

FLOAT_DIGITS = 15
"""A float keeps this many decimal digits exactly."""
CODE_SHARE = 0.8
"""Of the rows, that must look like codes for the column to hold codes."""
PHONE_SHARE = 0.2
"""Of the rows, that must have a country's prefix. The others may be written without one."""
LETTERED_SHARE = 0.01
"""Of the rows, that must have a letter for it to be part of a code, and no slip of the hand."""
PHONE = r"^\+[1-9]([ ()-]{0,2}\d){8,14}$"
DOTTED_NAME = re.compile(r"(^| )(code|icd|dx|diag|diagnosis) ?\d*( cm)?$|(编码|代码|诊断)\d*$")


def are_too_long(column: Distinct) -> bool:
    """More digits than a float keeps."""
    long = as_numpy(pc.binary_length(column.text)) > FLOAT_DIGITS
    return column.rows(long & _are_digits(column)) >= CODE_SHARE * column.rows(~column.missing)


def are_prefixed(column: Distinct) -> bool:
    """Telephone numbers with a country's prefix. A column of changes has a plus on short numbers too, or a minus."""
    signed = column.rows(_start_with(column, "+"))
    if signed < PHONE_SHARE * column.rows(~column.missing) or (_start_with(column, "-") & ~column.missing).any():
        return False
    return column.rows(_match(column, PHONE)) >= CODE_SHARE * signed


def are_padded(column: Distinct) -> bool:
    """Leading zeros, which a number would lose. Padded amounts, such as 012.50, all have the same decimals."""
    zeros = column.text.filter(_start_with(column, "0"))
    padded = as_numpy(pc.match_substring_regex(zeros, r"^0\d+$")).sum()
    if padded >= 3 or (padded and column.rows(_are_digits(column)) >= CODE_SHARE * column.rows(~column.missing)):
        return True
    if not pc.any(pc.match_substring_regex(zeros, r"^0\d+\.\d+$")).as_py():
        return False
    parts = pc.extract_regex(column.text, r"^(?P<whole>\d+)\.?(?P<decimals>\d*)$").drop_null()
    whole, decimals = (len(pc.binary_length(part).unique()) for part in parts.flatten())
    return whole == 1 and decimals > 1


def are_lettered(column: Distinct, unreadable: np.ndarray) -> bool:
    """Whether numbers stand among codes of their own shape: V58.61 among 401.9, or 207a among 207."""
    if column.rows(unreadable) < 2:
        return False
    is_whole = not _match(column, r"\d[.,]\d").any()  # after a measurement, a letter is a footnote
    pattern = r"^([A-Z]{1,2}\d+|\d+[A-Za-z])$" if is_whole else r"^[A-Z]\d+(\.\d+)?$"
    rows = column.counts[unreadable & _match(column, pattern)]
    is_as_common = len(rows) > 0 and rows.max() >= np.median(column.counts) > 1
    return bool(is_as_common or rows.sum() >= max(2, LETTERED_SHARE * column.rows(~column.missing)))


def are_dotted(name: str, column: Distinct) -> bool:
    """Whether the header says that 250.0 and 250.00 are two codes."""
    return bool(DOTTED_NAME.search(name_words(name)) and _match(column, r"^\d+\.\d*[1-9]").any())


def _are_digits(column: Distinct) -> np.ndarray:
    return as_numpy(pc.ascii_is_decimal(pc.ascii_ltrim(column.text, "-")))


def _start_with(column: Distinct, start: str) -> np.ndarray:
    return as_numpy(pc.starts_with(column.text, start))


def _match(column: Distinct, pattern: str) -> np.ndarray:
    return as_numpy(pc.match_substring_regex(column.text, pattern))
