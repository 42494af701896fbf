"""Periods that only their whole column shows to be such: the fiscal year 2003-04, and the month 2019.10."""

import re

import numpy as np
import pyarrow as pa

from stagebook.language import N_
from stagebook.table.cells import TEXT, Distinct
from stagebook.table.kinds import name_words

SPAN = re.compile(r"(?i:fy ?)?(1[89]\d\d|20\d\d) ?[-/–—~] ?(\d\d|\d{4})(?:年度?|学年|财年|赛季)?", re.ASCII)
DOTTED = re.compile(r"((?:19|20)\d\d)\.(0?[1-9]|1[0-2])月?", re.ASCII)
MONTH_NAME = re.compile(r"month|(^| )(ym|yyyymm|monat)( |$)|月")
PERIOD_NAME = re.compile(r"(^| )(date|time|period|quarter|qtr)( |$)|日期|时间|期间|季")
LEAST_SHARE = 0.9
"""Of the rows, that must be periods: as many as must be numbers in a column of numbers."""
FEWEST_MONTHS = 5
"""A judgement: with no hint from the name, fewer numbers may read as months by chance."""
MOST_PERIODS = 5000
"""Two centuries of months, in two spellings."""
FIRST_TRIED = 4
"""A time budget: one of the first few different values must be a period."""

PERIOD_CHANGES = {
    "fiscal": N_("a fiscal year or a season such as 2019-20, read as its first year"),
    "month": N_("a year and month such as 2019.10, read as a date"),
    "padded": N_("a year and month such as 2019.10, read as a date"),
    "quarter": N_("a year and quarter such as 2019.4, read as a date"),
}
"""By the ways to write a period. Among `padded` months, 2019.1 is what a spreadsheet left of 2019.10."""


class MonthInDoubt(ValueError):
    """A spreadsheet has made one number of 2019.1 and 2019.10."""


def find_period(name: str, column: Distinct, *, is_date: bool = False) -> str | None:
    """Which of `PERIOD_CHANGES` the column is written in. `is_date` says that it is known to hold dates."""
    first = column.text[:FIRST_TRIED].to_pylist()
    form = next((form for form in (SPAN, DOTTED) if any(map(form.fullmatch, first))), None)
    if form is None or len(column.values) > MOST_PERIODS:
        return None
    found = [form.fullmatch(value) for value in column.text.to_pylist()]
    if column.rows(np.array([bool(one) for one in found])) < LEAST_SHARE * column.rows(~column.missing):
        return None
    pairs = {(one[1], one[2]) for one in found if one}
    if form is DOTTED:
        return _dotted_period(name_words(name), pairs, is_date)
    may_be_month = len(pairs) == 1 and int(min(pairs)[1]) <= 12
    return "fiscal" if not may_be_month and all(_is_next(*pair) for pair in pairs) else None


def _is_next(year: str, end: str) -> bool:
    return str(int(year) + 1).endswith(end)


def _dotted_period(words: str, pairs: set[tuple[str, str]], is_date: bool) -> str | None:
    """Tenths alone, as in 2019.1 to 2019.9, may be parts of a year or plain amounts."""
    parts = {part for _, part in pairs}
    is_month = bool(MONTH_NAME.search(words))
    is_named = is_date or is_month or bool(PERIOD_NAME.search(words))
    if is_named and not is_month and parts == set("1234"):
        return "quarter"
    if not (
        is_month or is_date or (any(len(part) == 2 for part in parts) and (is_named or len(parts) >= FEWEST_MONTHS))
    ):
        return None
    if any(part.startswith("0") for part in parts) and not parts & set("23456789"):
        return "padded"
    if "10" not in parts and any((year, "1") in pairs for year, part in pairs if part == "11"):
        raise MonthInDoubt
    return "month"


def spelled_out(column: Distinct, period: str | None) -> Distinct:
    """The column with its periods in a form that reads in one way only: 2003, 2019-10 or 2019q4."""
    if period is None:
        return column
    return Distinct(pa.array([_spelled_out(value, period) for value in column.text.to_pylist()], TEXT), column.codes)


def _spelled_out(value: str, period: str) -> str:
    if not (found := (SPAN if period == "fiscal" else DOTTED).fullmatch(value)):
        return value
    year, part = found.groups()
    if period == "fiscal":
        return year if _is_next(year, part) else value
    if period == "quarter":
        return f"{year}q{part}"
    return f"{year}-10" if (period, part) == ("padded", "1") else f"{year}-{part:0>2}"
