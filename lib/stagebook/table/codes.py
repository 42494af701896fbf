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
SHORTEST_PHONE = len("+123456789")
DOTTED_NAME = re.compile(r"(^| )(code|icd|dx|diag|diagnosis) ?\d*( cm)?$|(编码|代码|诊断)\d*$")


def are_too_long(column: Distinct) -> bool:
    """More digits than a float keeps."""
    long, least = column.lengths > FLOAT_DIGITS, CODE_SHARE * column.rows(~column.missing)
    return column.rows(long) >= least and column.rows(long & _are_digits(column)) >= least


def are_prefixed(column: Distinct) -> bool:
    """Telephone numbers with a country's prefix. A column of changes has a plus on short numbers too, or a minus."""
    if column.lengths.max() < SHORTEST_PHONE:
        return False
    signed = column.rows(column.start_with("+"))
    if signed < PHONE_SHARE * column.rows(~column.missing) or (column.start_with("-") & ~column.missing).any():
        return False
    return column.rows(column.match(PHONE)) >= CODE_SHARE * signed


def are_padded(column: Distinct) -> bool:
    """Leading zeros, which a number would lose. Padded amounts, such as 012.50, all have the same decimals."""
    zeros = column.start_with("0") & (column.lengths > 1) & (column.points != 1)
    padded = column.match(r"^0\d+$", zeros).sum()
    if padded >= 3 or (padded and column.rows(_are_digits(column)) >= CODE_SHARE * column.rows(~column.missing)):
        return True
    if not column.match(r"^0\d+\.\d+$", zeros).any():
        return False
    parts = pc.extract_regex(column.text, r"^(?P<whole>\d+)\.?(?P<decimals>\d*)$").drop_null()
    whole, decimals = (len(pc.binary_length(part).unique()) for part in parts.flatten())
    return whole == 1 and decimals > 1


def are_lettered(column: Distinct, unreadable: np.ndarray) -> bool:
    """Whether numbers stand among codes of their own shape: V58.61 among 401.9, or 207a among 207."""
    if column.rows(unreadable) < 2:
        return False
    is_whole = not column.match(r"\d[.,]\d").any()  # after a measurement, a letter is a footnote
    pattern = r"^([A-Z]{1,2}\d+|\d+[A-Za-z])$" if is_whole else r"^[A-Z]\d+(\.\d+)?$"
    rows = column.counts[unreadable & column.match(pattern)]
    is_as_common = len(rows) > 0 and rows.max() >= np.median(column.counts) > 1
    return bool(is_as_common or rows.sum() >= max(2, LETTERED_SHARE * column.rows(~column.missing)))


def are_dotted(name: str, column: Distinct) -> bool:
    """Whether the header says that 250.0 and 250.00 are two codes."""
    return bool(DOTTED_NAME.search(name_words(name)) and column.match(r"^\d+\.\d*[1-9]").any())


def _are_digits(column: Distinct) -> np.ndarray:
    return as_numpy(pc.ascii_is_decimal(pc.ascii_ltrim(column.text, "-")))
