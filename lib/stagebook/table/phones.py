"""Tell telephone numbers from amounts, where both are written as bare digits. The limits are judgements."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

PHONE_NAME = re.compile(
    r"(^| )((tele|cell|mobile|home|work)?phone(no|num|number)?|tele?|telefone?|tel[eé]fono|t[eé]l[eé]phone|mobile?|mob"
    r"|cell|handy|fax|msisdn|whats ?app|contact|caller|callee)( ?(no|nr|num|number|#))?( ?\d)?$"
    r"|(手[机機]|[电電][话話]|座[机機]|固话|[传傳]真|[联聯][系络絡繫](方式)?|[主被]叫)([号號][码碼]?)? ?\d?$"
)
AMOUNT_NAME = re.compile(
    r"(^| )(revenue|sale|turnover|amount|amt|price|cost|income|profit|asset|liabilities|debt|equity|balance|budget|gdp"
    r"|cap|salary|wage|pay|spend|expense|total|sum|volume|population|pop|count|byte|size|view|usd|eur|cny|rmb)s?( |$)"
    r"|[额額价價费費]|收入|营收|營收|利润|资产|负债|市值|产值|总值|成本|支出|工资|薪|[数销产流]量|人口|元$"
)

Plans = dict[str | None, tuple[float, float]]
PLANS: Plans = {"CN": (13e9, 20e9), "US": (2e9, 1e10), None: (1e10, 1e14)}
"""Where the mobile numbers of a numbering plan lie, read as amounts. Under `None` they have a country's code."""
LOOSE_PLANS: Plans = {"GB": (7e9, 8e9), "IN": (6e9, 1e10)}
"""Nearly all of these ranges are in use, so a fit is a reason to hide a column, but not to stop counting with it."""
LEAST_PHONE = 1e5
"""A telephone number has at least six digits."""
VALID_SHARE = 0.9
"""Of the numbers, that must be in use in a plan. Amounts drawn from the range of Chinese mobiles reach 0.75."""
JUDGED_NUMBERS = 200
"""Enough to tell those two shares apart."""
FEWEST_AGAINST_NAME = 30
"""So many valid numbers, from all over a plan's range, outweigh a header such as `revenue`."""


def are_phones(words: str, numbers: np.ndarray, *, signed: bool = False, in_doubt: bool = False) -> bool:
    """Whether numbers under a header of these `words` are telephone numbers.

    `signed` says that they were written with a plus. `in_doubt` also tries the plans that amounts can fit by chance.
    """
    if not np.fmax.reduce(numbers, initial=0) >= LEAST_PHONE:
        return False
    is_amount = bool(AMOUNT_NAME.search(words))
    is_named = bool(PHONE_NAME.search(words)) and not is_amount
    numbers = numbers[numbers > 1]  # 0 and -1 stand for none
    if not is_named and np.mean(numbers >= (1e8 if signed else 2e9)) < 0.5:
        return False
    if np.isinf(numbers).any() or (numbers % 1 > 0).any() or np.mean(numbers % 1000 == 0) > 0.5:
        return False
    if is_named:
        return bool(np.mean(numbers >= LEAST_PHONE) >= 0.5)
    distinct = np.sort(pd.unique(numbers))
    if signed and np.mean([_is_possible(int(number)) for number in _spread(distinct)]) >= 0.5:
        return True
    plans = {**PLANS, **LOOSE_PLANS} if in_doubt else PLANS
    return any(_fit_plan(distinct, region, *ends, is_amount) for region, ends in plans.items())


def _fit_plan(distinct: np.ndarray, region: str | None, low: float, high: float, is_amount: bool) -> bool:
    inside = distinct[(distinct >= low) & (distinct < high)]
    # Amounts spill over the ends of the range. What else a column of phones holds, such as landlines, lies far off.
    near = ((distinct >= low / 2) & (distinct < high * 2)).sum()
    if len(inside) < max(len(distinct) / 2, VALID_SHARE * near):
        return False
    if is_amount and (region != "CN" or len(inside) < FEWEST_AGAINST_NAME or np.ptp(inside) < (high - low) / 2):
        return False
    judged = _spread(inside)
    spare = (1 - VALID_SHARE) * len(judged)
    for number in judged:
        spare -= not _is_valid(int(number), region)
        if spare < 0:
            return False
    return True


def _spread(ordered: np.ndarray) -> np.ndarray:
    return ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), JUDGED_NUMBERS)).astype(int)]


@lru_cache(maxsize=4096)
def _is_valid(number: int, region: str | None) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(str(number) if region else f"+{number}", region))
    except phonenumbers.NumberParseException:
        return False


def _is_possible(number: int) -> bool:
    import phonenumbers

    return phonenumbers.is_possible_number_string(f"+{number}", "ZZ")
