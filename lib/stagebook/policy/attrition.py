"""Rows with no target, where leaving them out would distort an effect."""

import re

import numpy as np
import pandas as pd

from stagebook.display.words import percent, quoted
from stagebook.explore.columns import Column
from stagebook.findings import Check, Finding
from stagebook.language import N_, tr
from stagebook.policy.actions import Actions
from stagebook.policy.post_action import action_column, p_against
from stagebook.table.kinds import name_words

# Judgements.
CHANCE = 0.01
LEAST_GAP = 0.02
"""Between two actions' shares of rows with no target."""
MANY_BLANKS = 0.2
TAKINGS = re.compile(
    r"\b(sales?|revenue|spend(ing)?|spent|amount|purchases?|orders?|order value|donations?|gmv|units|quantity|qty|"
    r"clicks|visits|claims|paid)\b|销[量售]|金额|消费|营收|订单|购买|成交|捐"
)
"""What is often left blank where there was none."""

UNEVEN = N_(
    "{target} is missing in {most} of the rows that got {action}, but in {least} of those that got {other}. The "
    "effects are for the rows that have it, which may not be alike."
)
ZEROS = N_(
    "{target} is blank in {share} of the rows and never zero, so a blank may mean zero. Leaving those rows out would "
    "hide what the action does to whether there is any."
)


def check_attrition(
    actions: Actions, taken: np.ndarray, target: pd.Series, units: np.ndarray, *, is_trusted: bool
) -> Check:
    """`target` has a value or a gap for each of the positions in `taken`."""
    missing, name = target.isna().to_numpy(), actions.target
    never_zero = actions.positive is None and target.min() > 0
    if never_zero and missing.mean() >= MANY_BLANKS and TAKINGS.search(name_words(name)) and not is_trusted:
        said = tr(ZEROS, target=quoted(name), share=percent(missing.mean()))
        return Check("blank_zeros", (Finding("blank_zeros", (name,), said),))
    shares = np.bincount(taken, missing) / np.bincount(taken)
    gaps = Column(name, "number", missing.astype(float))
    if np.ptp(shares) < LEAST_GAP or p_against(action_column(actions, taken), [gaps], units)[0] > CHANCE:
        return Check("attrition")
    sides = {"action": actions.name(int(shares.argmax())), "other": actions.name(int(shares.argmin()))}
    said = tr(UNEVEN, target=quoted(name), most=percent(shares.max()), least=percent(shares.min()), **sides)
    return Check("attrition", (Finding("attrition", (name,), said),))
