"""Which way a relation goes, and how far, in the columns' own terms."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED, listing, number, quoted
from stagebook.explore.columns import Column
from stagebook.explore.wording import share

BANDS = 5

RISING = "They rise together."
FALLING = "One falls as the other rises."
CURVED = "It is curved: from the lowest band of {by} to the highest, the median {outcome} is {medians}."
CURVED_HIDDEN = "It is curved: {outcome} does not simply rise or fall with {by}."
ENDS = "The {average} {outcome} is {low} where {by} is {first}, and {high} where it is {last}."
ENDS_HIDDEN = "{outcome} is lowest where {by} is {first}, and highest where it is {last}."
SHARES = "{outcome} is {label} in {inside} of the rows where {by} is {level}, and in {outside} of the others."


class Relation(NamedTuple):
    columns: tuple[str, str]
    strength: float
    shape: str
    message: str


def describe_relation(pair: Any, columns: dict[str, Column], outcomes: Collection[str]) -> Relation:
    """`pair` is a line of tests. One of the `outcomes` is told by the other column, and any column by a date."""
    by, outcome = columns[pair.first], columns[pair.second]
    if not pair.curved and by.ordered == outcome.ordered:
        by, outcome = sorted(
            (by, outcome),
            key=lambda one: (one.kind != "date", one.name in outcomes, len(pd.unique(one.values)) > 2 * BANDS),
        )
    both = np.flatnonzero(~(by.missing | outcome.missing))
    by, outcome = by.take(both), outcome.take(both)
    if pair.curved:
        medians = listing(map(outcome.word, pd.Series(outcome.values).groupby(by.banded(BANDS).values).median()))
        template = CURVED_HIDDEN if outcome.is_hidden else CURVED
        shape, message = "curved", template.format(by=quoted(by.name), outcome=quoted(outcome.name), medians=medians)
    elif by.ordered:
        shape, trend = ("rising", RISING) if pair.rho > 0 else ("falling", FALLING)
        is_hidden = by.is_hidden or outcome.is_hidden
        message = f"{trend} {'' if is_hidden else _ends(by.banded(BANDS), outcome, outer=True)}"
    else:
        shape, message = "by_label", _ends(by, outcome) if outcome.ordered else _shares(by, outcome)
    return Relation((by.name, outcome.name), float(pair.strength), shape, message.strip())


def _ends(by: Column, outcome: Column, *, outer: bool = False) -> str:
    """The labels with the lowest and the highest median, or with `outer` the outer bands. Ties go to means."""
    averages = pd.Series(outcome.values).groupby(by.values).agg(["size", "median", "mean"])
    averages = averages[averages["size"] >= FEWEST_NAMED]
    if len(averages) < 2:
        return ""
    averages = averages.iloc[[0, -1]] if outer else averages
    is_coarse = averages["median"].nunique() == 1 or len(pd.unique(outcome.values)) == 2
    values = averages["mean" if is_coarse else "median"]
    values = values if outer else values.sort_values(kind="stable")
    first, last = (by.labels[int(level)] for level in values.index[[0, -1]])
    low, high = (outcome.word(value) for value in values.iloc[[0, -1]])
    if low == high and not outcome.is_hidden:
        low, high = (number(value, 6) for value in values.iloc[[0, -1]]) if outcome.kind == "number" else (low, high)
    labels = {"first": first, "last": last} if outer else {"first": quoted(first), "last": quoted(last)}
    return (ENDS_HIDDEN if outcome.is_hidden else ENDS).format(
        average="mean" if is_coarse else "median",
        outcome=quoted(outcome.name),
        by=quoted(by.name),
        low=low,
        high=high,
        **labels,
    )


def _shares(by: Column, outcome: Column) -> str:
    """The two labels that meet most often beyond what chance would give."""
    observed = pd.Series(by.values + 1j * outcome.values).value_counts()
    levels, labels = observed.index.to_numpy().real.astype(int), observed.index.to_numpy().imag.astype(int)
    rows, across, down = len(by.values), by.counts()[levels], outcome.counts()[labels]
    expected = across * down / rows
    excess = np.where(observed >= FEWEST_NAMED, (observed - expected) / np.sqrt(expected), 0)
    if excess.max() <= 0:
        return ""
    best = int(excess.argmax())
    return SHARES.format(
        outcome=quoted(outcome.name),
        label=quoted(outcome.labels[labels[best]]),
        by=quoted(by.name),
        level=quoted(by.labels[levels[best]]),
        inside=share(observed.iloc[best] / across[best]),
        outside=share((down[best] - observed.iloc[best]) / (rows - across[best])),
    )
