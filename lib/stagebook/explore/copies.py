"""Find columns that are the target under another name."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import gammaln

from stagebook.display.words import quoted
from stagebook.explore.association import ranks
from stagebook.explore.columns import Column, Kinds, complete_kinds, named, read_column, read_target
from stagebook.findings import Check, Finding
from stagebook.language import N_, tr

FEWEST_ROWS = 8
GLANCE = 500
"""These rows are tried first, which rules out most columns cheaply."""
FEWEST_FOR_ANY_CURVE = 30
"""In a shorter table, or one whose target grows from row to row, an honest column can rise with the target
without exception. There a known formula must fit."""
SAME_ORDER = 0.97
"""The rank correlation that rounding must leave. A cut into two or three bands leaves less."""


def check_target_copies(frame: pd.DataFrame, target: str, kinds: Kinds = None, *, trust: Collection[str] = ()) -> Check:
    """Look for relabelled classes, and for numbers that rise or fall exactly with the target, rounded or not.

    >>> rows = pd.DataFrame({"price": np.arange(1.0, 41)})
    >>> sb.check_target_copies(rows.assign(log_price=np.log(rows["price"])), "price").columns
    ['log_price']
    """
    outcome = read_target(frame, target, kinds)
    frame = named(frame).drop(columns=str(target))
    if len(outcome.present) < FEWEST_ROWS or not outcome.varies:
        return Check(
            "target_copy",
            skipped=tr("It takes {fewest_rows} labelled rows and a target that varies.", fewest_rows=FEWEST_ROWS),
        )
    findings = []
    for name, kind in complete_kinds(frame, kinds).items():
        if name in trust or kind == "id":
            continue
        column = read_column(frame[name], "category" if kind == "text" else kind)
        if said := _describe_copy(column, outcome, frame.shape[1]):
            findings.append(Finding("target_copy", (name,), said))
    return Check("target_copy", tuple(findings))


def is_copy(column: Column, other: Column, tries: int) -> bool:
    """Whether the two say the same, beyond what `tries` attempts would find by chance."""
    return bool(_describe_copy(column, other, tries))


def _describe_copy(column: Column, outcome: Column, tries: int) -> str:
    """How the column copies the target on the rows that have both, or nothing. `tries` columns are being tried."""
    rows = np.flatnonzero(~(column.missing | outcome.missing))
    if len(rows) < FEWEST_ROWS:
        return ""
    by_order = column.ordered and outcome.ordered
    agree = _same_order if by_order else _one_to_one
    if not all(agree(column.values[part], outcome.values[part]) for part in (rows[:GLANCE], rows)):
        return ""
    column, outcome = column.take(rows), outcome.take(rows)
    if not (column.varies and outcome.varies):
        return ""
    how = _curve(column, outcome) if by_order else _relabelling(outcome, tries)
    return tr(how, column=quoted(column.name), target=quoted(outcome.name))


def _one_to_one(ours: np.ndarray, theirs: np.ndarray) -> bool:
    (codes, levels), (other_codes, other_levels) = pd.factorize(ours), pd.factorize(theirs)
    return len(levels) == len(other_levels) and np.array_equal(codes, other_codes)


def _relabelling(outcome: Column, tries: int) -> str:
    """A match counts unless shuffled labels could give one, or copied rows could: then most values have few rows."""
    sizes = np.unique(outcome.values, return_counts=True)[1]
    equals = np.unique(sizes, return_counts=True)[1]
    log_chance = gammaln(sizes + 1).sum() + gammaln(equals + 1).sum() - gammaln(sizes.sum() + 1)
    if log_chance + np.log(tries) > np.log(0.05) or (outcome.ordered and np.median(sizes) < 10):
        return ""
    return N_("{column} matches {target} one to one, so it is set aside.")


def _same_order(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether no two rows are ordered against the rest. Ties, which rounding makes, order nothing."""
    ours, theirs = _without_float_noise(ours), _without_float_noise(theirs)
    return any(np.all(np.diff(side[np.lexsort((side, theirs))]) >= 0) for side in (ours, -ours))


def _without_float_noise(values: np.ndarray) -> np.ndarray:
    fraction, exponent = np.frexp(values)
    return np.ldexp(fraction.round(12), exponent)


def _curve(column: Column, outcome: Column) -> str:
    rho = np.mean(ranks(column) * ranks(outcome))
    if column.kind != outcome.kind or abs(rho) < SAME_ORDER:
        return ""
    ours, theirs = column.values, outcome.values
    pairs = np.unique(ours + 1j * theirs)
    if len(pairs) > 2:
        with np.errstate(all="ignore"):
            forms = {
                N_("{column} is {target}, but for its units or rounding, so it is set aside."): (ours, theirs),
                N_("{column} is the logarithm of {target}, so it is set aside."): (ours, np.log(theirs)),
                N_("{column} is {target} before its logarithm was taken, so it is set aside."): (np.log(ours), theirs),
                N_("{column} is a power of {target}, so it is set aside."): (np.log(ours), np.log(theirs)),
            }
            fits = {form: np.nan_to_num(abs(np.corrcoef(*sides)[0, 1])).round(9) for form, sides in forms.items()}
        if max(fits.values()) >= 0.9999:
            return max(fits, key=lambda form: fits[form])
    steps = np.diff(theirs)
    over_time = len(pairs) > 2 and (np.all(steps >= 0) or np.all(steps <= 0))
    if len(ours) < FEWEST_FOR_ANY_CURVE or over_time:
        return ""
    if rho > 0:
        return N_("{column} rises whenever {target} rises, without exception, so it is set aside.")
    return N_("{column} falls whenever {target} rises, without exception, so it is set aside.")
