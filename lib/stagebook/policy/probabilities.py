"""Logged probabilities: what they are the probabilities of, and whether the log bears them out."""

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display.aliases import shown
from stagebook.display.words import count, percent, quoted
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr

# Judgements. tests/policy/test_probabilities.py simulates true and false probabilities.
BINS = 5
CHANCE = 1e-5
"""A log is refused only beyond this p-value."""
LEEWAY = 0.03
"""And only if the probabilities miss the actions' shares by this much on average, which rounding does not."""
BENEFIT_OF_DOUBT = 4
"""In chi-square: by how much another reading must fit better than the documented one."""
MOST_STOOD_FOR = 1.2
"""Weighted by their inverse probabilities, an action's rows stand for at most all rows. This allows for rounding."""
FEWEST_OPTIONS = 1.6
"""The mean inverse probability is the number of actions that a row could get: at least 2, if it had a choice."""
ENOUGH_UNLIKELY = 50
"""That mean is steady once this many rows are expected to get another action than they did."""

PERCENTAGES = N_("{column} runs above 1, so it is read as percentages.")
OF_ONE = N_("By its calibration, {column} holds the probability of {action} in every row, and is read so.")
MISSING = N_("policy.probability is {column}, which is missing in {rows}, the first being data row {first}.")
OUT_OF_RANGE = N_(
    "policy.probability is {column}, which is below 0 or above 100 in {rows}, the first being data row {first}."
)
ABOVE_ONE = N_(
    "policy.probability is {column}, which is above 1, though mostly not, in {rows}, the first being data row {first}."
)
NO_CHANCE = N_(
    "policy.probability is {column}, which gives the action that was taken no chance in {rows}, the first being data "
    "row {first}."
)
MISSES = N_(
    "policy.probability is {column}, but the log contradicts it: however it is read, it misses how often each action "
    "was taken by {points:.0f} percentage points or more on average."
)
TOO_OFTEN = N_(
    "policy.probability is {column}, but the log contradicts it: {action} was taken about {times:.1f} times as often "
    "as it allows."
)
TOO_SELDOM = N_(
    "policy.probability is {column}, but the log contradicts it: it averages {mean}, and the less likely actions that "
    "it implies are too seldom in the log."
)
DROP = N_("cleaning.drop_rows can leave out a few such rows.")
REMEDY = N_(
    "It must hold the probability of the action that was taken. Correct it, or list it under columns.ignore instead."
)


def read_probabilities(logged: pd.Series, taken: pd.Series, units: np.ndarray) -> tuple[pd.Series, list[str]]:
    """The probability of the action that each row got, and sentences on how the column was read."""
    column, said = quoted(logged.name), []
    _refuse_any(logged, logged.isna(), MISSING)
    _refuse_any(logged, (logged < 0) | (logged > 100), OUT_OF_RANGE)
    if (logged > 1).mean() > 0.5:
        logged, said = logged / 100, [tr(PERCENTAGES, column=column)]
    _refuse_any(logged, logged > 1, ABOVE_ONE)
    labels = sorted(taken.unique())
    if len(labels) != 2:
        _refuse_any(logged, logged == 0, NO_CHANCE)
        _check_totals(logged, taken, units)
        return logged, said
    readings = {None: logged} | {label: logged.where(taken == label, 1 - logged) for label in labels}
    fits = {label: _calibration(one, taken == labels[1], units) for label, one in readings.items()}
    best = min(fits, key=lambda label: fits[label][0] - BENEFIT_OF_DOUBT * (label is None))
    statistic, miss = fits[best]
    if best is None or statistic > stats.chi2.isf(CHANCE, BINS):
        _refuse_any(logged, logged == 0, NO_CHANCE)
    if statistic > stats.chi2.isf(CHANCE, BINS) and miss > LEEWAY:
        raise InputError(sentences(tr(MISSES, column=column, points=100 * miss), tr(REMEDY)))
    _refuse_any(logged, readings[best] == 0, NO_CHANCE)
    if best is not None:
        said.append(tr(OF_ONE, column=column, action=quoted(shown(taken.name, best))))
    return readings[best], said


def _refuse_any(logged: pd.Series, faulty: pd.Series, fault: str) -> None:
    if faulty.any():
        said = tr(fault, column=quoted(logged.name), rows=count(int(faulty.sum()), "row"), first=faulty.idxmax())
        raise InputError(sentences(said, tr(REMEDY), tr(DROP)))


def _z(values: np.ndarray, units: np.ndarray, least_variance: float = 0) -> float:
    """How many standard errors their sum is from 0."""
    sums = np.bincount(units, values)
    return float(sums.sum() / (np.sqrt(max(float(sums @ sums), least_variance)) or 1))


def _calibration(of_taken: pd.Series, got: pd.Series, units: np.ndarray) -> tuple[float, float]:
    """Of two actions: a chi-square statistic over bins of one's probability, and the mean size of the miss."""
    chance = of_taken.where(got, 1 - of_taken).to_numpy().round(9)
    residuals = got.to_numpy() - chance
    bins = ((stats.rankdata(chance) - 1) * BINS // len(chance)).astype(int)
    expected = np.bincount(bins, chance * (1 - chance), BINS)  # a bin with no surprise shows no spread of its own
    statistic = sum(_z(residuals * (bins == one), units, expected[one]) ** 2 for one in range(BINS))
    return statistic, float(np.abs(np.bincount(bins, residuals)).sum() / len(chance))


def _check_totals(logged: pd.Series, taken: pd.Series, units: np.ndarray) -> None:
    inverse, column = 1 / logged, quoted(logged.name)
    for label, total in (inverse.groupby(taken).sum() / len(taken)).items():
        if total > MOST_STOOD_FOR and _z((inverse * (taken == label) - 1).to_numpy(), units) > stats.norm.isf(CHANCE):
            said = tr(TOO_OFTEN, column=column, action=quoted(shown(taken.name, label)), times=total)
            raise InputError(sentences(said, tr(REMEDY)))
    unlikely = (1 - logged).groupby(units).mean().sum()
    if unlikely >= ENOUGH_UNLIKELY and inverse[logged < 1].mean() < FEWEST_OPTIONS:
        raise InputError(sentences(tr(TOO_SELDOM, column=column, mean=percent(logged.mean())), tr(REMEDY)))
