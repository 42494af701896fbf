"""Whether a column holds dates, and in which century and on which clock."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from stagebook.table.cells import Distinct, as_numpy
from stagebook.table.centuries import PAST_NAME, USUAL_LAST_YEAR, last_short_year
from stagebook.table.dates import NAT, Dates, are_open_ends, parse_dates, years_of
from stagebook.table.durations import DURATION_NAME
from stagebook.table.kinds import ID_NAME, name_words
from stagebook.table.reading import Spelling
from stagebook.table.values import Parsed
from stagebook.table.zones import with_clock

DATE_NAME = re.compile(
    r"(^| )(date|datetime|timestamp|datum|fecha|dob|birthda(te|y))( |$)|(^| )(at|on)$|日期|生日|时间戳"
)
TIME_NAME = re.compile(r"time|(^| )(ts|dt|when|created|updated|modified)( |$)|时间|时刻")
CODE_NAME = re.compile(r"(^| )(no|nr|num|number|code|ref|reference|key|serial|tel|mobile)$|phone|[号码]$|电话|手机")
VERSION_NAME = re.compile(r"(^| )(version|ver)( |$)|版本")
UNIX_TIMES = ((6e8, 2.6e9), (6e11, 2.6e12))
COUNTED_DATES = ((29_000, 55_000), *UNIX_TIMES)
"""A spreadsheet's days, Unix seconds and Unix milliseconds from the 1980s to about 2050."""
COUNTED_BIRTHS = (10_000, 55_000)
"""A spreadsheet's days from 1927, when they reach five digits."""
COMPACT_DATES = (19e6, 21e6)
"""Numbers that could be dates written as 20240325."""
COMPACT_ENDS = (29991231, 99991231)
STAMP = r"^(19|20)\d{10}(\d\d)?$"
"""As in 202403251430 and 20240325143059."""
DAY_NUMBER = r"^\d{5}(\.\d+)?$"
NEAR_DAYS = np.timedelta64(3653, "D")
"""A judgement: a day number within ten years of a column's written dates is one of them."""
FEWEST_VALUES = 5
"""A judgement: with no hint from the name, fewer numbers may read as dates by chance."""


def text_as_dates(name: str, column: Distinct) -> Parsed | None:
    """Its values read as dates, unless a first try finds none."""
    if VERSION_NAME.search(name_words(name)) or not Parsed(probe := column.probe, parse_dates(probe)).readable.any():
        return None
    return _with_day_numbers(column)


def numbers_as_dates(name: str, numbers: Parsed) -> Parsed | None:
    """The dates that a column of numbers stands for, if it does."""
    column, words = numbers.column, name_words(name)
    values = numbers.meanings.readings["point"]
    is_end = (values == COMPACT_ENDS[0]) | (values == COMPACT_ENDS[1])
    values = values[~is_end]
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    is_dated = bool(DATE_NAME.search(words))
    may_be_dated = is_dated or ((len(values) >= FEWEST_VALUES or is_end.any()) and not ID_NAME.search(words))
    is_compact = may_be_dated and COMPACT_DATES[0] < low <= high < COMPACT_DATES[1]
    counted: tuple[tuple[float, float], ...] = (
        (COUNTED_BIRTHS, *COUNTED_DATES) if PAST_NAME.search(words) else COUNTED_DATES
    )
    if not is_dated:
        is_timed = may_be_dated and TIME_NAME.search(words) and not DURATION_NAME.search(words)
        counted = UNIX_TIMES if is_timed else ()
    if any(start <= low <= high <= end for start, end in counted):
        dates = Parsed(column, parse_dates(column, bare=True))
    elif is_compact or (low > COMPACT_DATES[0] and _are_stamps(words, numbers)):
        dates = Parsed(column, parse_dates(column))
    elif 1e4 <= low <= high < 1e5 and numbers.unreadable.sum() >= (1 if is_dated else FEWEST_VALUES):
        dates = _with_day_numbers(column)
    else:
        return None
    return dates if (dates.readable >= numbers.readable).all() else None


def _are_stamps(words: str, numbers: Parsed) -> bool:
    """An order number such as 202403250007 is a day and a counter, which never leaves the first hour."""
    if ID_NAME.search(words) or CODE_NAME.search(words):
        return False
    stamps = numbers.column.text.filter(numbers.readable)
    is_stamp = as_numpy(pc.match_substring_regex(stamps, STAMP))
    if DATE_NAME.search(words) or TIME_NAME.search(words):
        return bool(is_stamp.any())
    if len(stamps) < FEWEST_VALUES or not is_stamp.all():
        return False
    return pc.max(pc.utf8_slice_codeunits(stamps, 8, 10)).as_py() > "01"


def _with_day_numbers(column: Distinct) -> Parsed:
    """A spreadsheet leaves day numbers among its dates where cells have lost their format."""
    dates = parse_dates(column)
    is_number = as_numpy(pc.match_substring_regex(column.text, DAY_NUMBER))
    if not is_number.any():
        return Parsed(column, dates)
    written = np.concatenate(list(dates.readings.values()))
    written = written[~np.isnat(written) & ~are_open_ends(written)]
    if not len(written):
        return Parsed(column, dates)
    days = np.full(len(is_number), NAT)
    numbers = Distinct(column.text.filter(is_number), np.arange(is_number.sum()))
    days[is_number] = parse_dates(numbers, bare=True).readings["day_first"]
    near = (days >= written.min() - NEAR_DAYS) & (days <= written.max() + NEAR_DAYS)
    readings = {order: np.where(near, days, values) for order, values in dates.readings.items()}
    return Parsed(column, replace(dates, readings=readings, counted=near))


def with_calendar(name: str, parsed: Parsed, spelling: Spelling) -> Spelling:
    """The spelling of a training column, with the century and the clock that new rows then follow."""
    dates = parsed.meanings
    if not isinstance(dates, Dates):
        return spelling
    times = dates.written(spelling.date_order)
    real = ~np.isnat(times) & ~are_open_ends(times)
    short = parsed.column.rows(real & dates.short) > parsed.column.rows(real & ~dates.short)
    last_year = last_short_year(name_words(name), years_of(times[real & (dates.short == short)]), short=short)
    spelling = replace(spelling, last_year=None if last_year == USUAL_LAST_YEAR else last_year)
    return with_clock(spelling, dates, dates.written(spelling.date_order, last_year))
