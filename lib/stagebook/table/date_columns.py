"""Whether a column holds dates."""

import re

import numpy as np

from stagebook.table.cells import Distinct
from stagebook.table.dates import parse_dates
from stagebook.table.kinds import ID_NAME, name_words
from stagebook.table.values import Parsed

DATE_NAME = re.compile(r"(^| )(date|datetime|timestamp|datum|fecha|dob)( |$)|(^| )(at|on)$|日期|时间戳")
VERSION_NAME = re.compile(r"(^| )(version|ver)( |$)|版本")
COUNTED_DATES = ((29_000, 55_000), (6e8, 2.6e9), (6e11, 2.6e12))
"""A spreadsheet's days, Unix seconds and Unix milliseconds from the 1980s to about 2050."""
COMPACT_DATES = (19e6, 21e6)
"""Numbers that could be dates written as 20240325."""


def text_as_dates(name: str, column: Distinct) -> Parsed | None:
    """Its values read as dates, unless a first try finds none."""
    if VERSION_NAME.search(name_words(name)) or not Parsed(probe := column.probe(), parse_dates(probe)).readable.any():
        return None
    return Parsed(column, parse_dates(column))


def numbers_as_dates(name: str, numbers: Parsed) -> Parsed | None:
    """The dates that a column of numbers stands for, if it does."""
    column, words = numbers.column, name_words(name)
    values = numbers.meanings.readings["point"]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_dated = bool(DATE_NAME.search(words))
    counted = is_dated and any(start <= low and high <= end for start, end in COUNTED_DATES)
    may_be_dated = is_dated or (len(values) >= 5 and not ID_NAME.search(words))
    compact = may_be_dated and COMPACT_DATES[0] < low <= high < COMPACT_DATES[1]
    if not (counted or compact):
        return None
    dates = Parsed(column, parse_dates(column, bare=counted))
    return dates if (dates.readable >= numbers.readable).all() else None
