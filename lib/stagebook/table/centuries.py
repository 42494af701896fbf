"""The century of a two-digit year, from a column's name and its years. Today's date plays no part."""

import re
from itertools import pairwise

import numpy as np

USUAL_LAST_YEAR = 2049
"""Unless a column says otherwise, two digits stand for 1950 to 2049."""
PAST_NAME = re.compile(r"birth|(^| )(dob|d o b|born|bday|dod|died|death)( |$)|geb(urt|oren)|naiss|nacim|出生|生日|死亡")
FUTURE_NAME = re.compile(r"expir|matur|deadline|(^| )(due|until|valid to)( |$)|到期|截止|有效期")
LAST_PAST_YEAR = 2026
LAST_FUTURE_YEAR = 2069
"""Judgements: where the hundred years end for births and deaths, and for what falls due."""
PRESENT_ENDS = 2029
"""A judgement: no run of births ends later, and the middle of no run of ordinary dates lies later."""
CLEAR_GAP = 10
"""A judgement: years this far apart belong to different runs."""


def last_short_year(words: str, years: np.ndarray, *, short: bool) -> int:
    """The last of the hundred years that two digits stand for. `short` says that `years` had only two digits."""
    is_past = bool(PAST_NAME.search(words))
    is_future = not is_past and bool(FUTURE_NAME.search(words))
    usual = LAST_PAST_YEAR if is_past else LAST_FUTURE_YEAR if is_future else USUAL_LAST_YEAR
    years = np.unique(within(years, usual) if short else years)
    if not len(years) or years[-1] - years[0] > 99:
        return usual
    first, last = int(years[0]), int(years[-1])
    if short and first + 100 - last < CLEAR_GAP:  # the usual end cuts a run in two, so cut at the widest gap instead
        latest = LAST_FUTURE_YEAR if is_future else PRESENT_ENDS
        runs = [
            (after + shift - 100, before + shift)
            for before, after in pairwise(years.tolist())
            for shift in (100, 0)
            if after + shift >= 2000 and (before if is_past else (before + after - 100) / 2) + shift <= latest
        ]
        first, last = min([(first, last), *runs], key=lambda run: run[1] - run[0])
    room = min(CLEAR_GAP, (first + 99 - last) // 2)  # for new rows a little earlier or later
    return min(max(usual, last + room), first + 99 - room)


def within(years: np.ndarray, last_year: int) -> np.ndarray:
    """The years with the same last two digits, among the hundred that end with `last_year`."""
    return last_year - (last_year - years) % 100
