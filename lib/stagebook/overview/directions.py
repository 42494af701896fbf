"""Which way a relation goes, and how far, in the columns' own terms."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.display.headings import heading
from stagebook.display.words import FEWEST_NAMED, count, listing, number, numbers, quoted
from stagebook.explore.columns import MOST_LEVELS, Column
from stagebook.explore.wording import WEAK, share
from stagebook.forecasting.settings import DAY, HOUR, MINUTE
from stagebook.language import N_, noun, sentences, tr
from stagebook.overview.layout import Layout
from stagebook.supervised.structure.time_axes import TIME_NAME
from stagebook.table.durations import SECONDS
from stagebook.table.kinds import name_words

BANDS = 5
CLOSE_BOUND = 0.01
"""A bound is rounded by at most this share of itself."""
DURATIONS = {noun("day"): DAY, noun("hour"): HOUR, noun("minute"): MINUTE, noun("second"): 1}

RISING = N_("They rise together.")
FALLING = N_("One falls as the other rises.")
CURVED = N_("It is curved: from the lowest band of {by} to the highest, the median {outcome} is {medians}.")
CURVED_HIDDEN = N_("It is curved: {outcome} does not simply rise or fall with {by}.")
ENDS = N_("The {average} {outcome} is {low} where {by} is {first}, and {high} where it is {last}.")
ENDS_HIDDEN = N_("{outcome} is lowest where {by} is {first}, and highest where it is {last}.")
RATES = N_("{outcome} is {label} in {low} of the rows where {by} is {first}, and in {high} where it is {last}.")
SHARES = N_("{outcome} is {label} in {inside} of the rows where {by} is {level}, and in {outside} of the others.")
AGREEMENT = N_("Two rows with the same {by} have the same {outcome} {inside} of the time, and any two rows {overall}.")


class Relation(NamedTuple):
    columns: tuple[str, str]
    strength: float
    shape: str
    message: str


@dataclass(frozen=True, eq=False)
class Measure(Column):
    """Numbers that count a `unit` of time, or that are years with a fraction."""

    unit: str = ""

    def word(self, value: float, digits: int = 3) -> str:
        if self.is_hidden:
            return super().word(value)
        if not self.unit and abs(value) >= 1e4:  # such as 202403, which is no amount
            return f"{value:.0f}"
        return self.worded(number(value, max(digits, self.digits if self.unit else 5)))

    def worded(self, figure: str) -> str:
        some = 1 if figure == "1" else 2
        return count(some, self.unit).replace(str(some), figure) if self.unit else figure.replace(",", "")


def in_units(column: Column, layout: Layout) -> Column:
    """The column as a reader would give it: 3 days, not 259,200, and the year 2003.5, not 2,003."""
    if column.kind != "number" or not len(column.present):
        return column
    if getattr(layout.table.reading.columns.get(column.name), "unit", None) == SECONDS:
        typical = np.quantile(np.abs(column.present), 0.75)
        unit = next((unit for unit, size in DURATIONS.items() if typical >= 2 * size), "second")
        return Measure(column.name, "number", column.values / DURATIONS[unit], unit=unit)
    return Measure(column.name, "number", column.values) if is_time(column) else column


def is_time(column: Column) -> bool:
    return column.kind == "date" or bool(TIME_NAME.search(name_words(column.name)))


def describe_relation(pair: Any, columns: dict[str, Column], outcomes: Collection[str], layout: Layout) -> Relation:
    """`pair` is a line of tests. One of the `outcomes` is told by the other column, and any column by a time."""
    by, outcome = (in_units(columns[name], layout) for name in (pair.first, pair.second))
    if not pair.curved and by.ordered == outcome.ordered:
        by, outcome = sorted(
            (by, outcome),
            key=lambda one: (not is_time(one), one.name in outcomes, len(pd.unique(one.values)) > 2 * BANDS),
        )
    both = np.flatnonzero(~(by.missing | outcome.missing))
    by, outcome = by.take(both), outcome.take(both)
    if pair.curved:
        medians = listing(map(outcome.word, pd.Series(outcome.values).groupby(by.banded(BANDS).values).median()))
        template = CURVED_HIDDEN if outcome.is_hidden else CURVED
        shape, message = "curved", tr(template, by=quoted(by.name), outcome=quoted(outcome.name), medians=medians)
    elif by.ordered:
        shape, trend = ("rising", RISING) if pair.rho > 0 else ("falling", FALLING)
        is_hidden = by.is_hidden or outcome.is_hidden
        message = sentences(tr(trend), "" if is_hidden else _ends(_outer_bands(by), outcome, outer=True))
    elif outcome.ordered and by.name in outcomes and len(by.labels) == 2 and (rates := _rates(outcome, by)):
        shape, message = "by_label", rates
    elif not outcome.ordered and max(len(by.labels), len(outcome.labels)) > MOST_LEVELS:
        shape, message = "by_label", _agreement(by, outcome) or _shares(by, outcome)
    else:
        shape, message = "by_label", _ends(by, outcome) if outcome.ordered else _shares(by, outcome)
    return Relation((by.name, outcome.name), float(pair.strength), shape, message.strip())


def _outer_bands(column: Column) -> Column:
    """Its bands, the outer two named by a bound that gives back exactly their rows."""
    banded = column.banded(BANDS)
    labels = list(banded.labels)
    if column.kind == "number" and len(labels) > 1:
        for band, sign, words in ((0, 1, N_("at most {bound}")), (len(labels) - 1, -1, N_("at least {bound}"))):
            inside, others = (sign * column.values[(banded.values == band) == side] for side in (True, False))
            if np.ptp(inside):
                labels[band] = tr(words, bound=_bound(column, inside.max(), others.min(), sign))
    return Column(column.name, "category", banded.values, tuple(labels))


def _bound(column: Column, last: float, following: float, sign: int) -> str:
    """The shortest figure from `last` up to just under `following`. Both have been multiplied by `sign`."""
    for places in range(16):
        nearest = round(last, places)
        bound = nearest if nearest >= last else round(nearest + 10.0**-places, places)
        if bound < following and bound - last <= CLOSE_BOUND * abs(last):
            break
    figure = f"{sign * bound:z{'' if column.like_years else ','}.{places}f}"
    return column.worded(figure) if isinstance(column, Measure) else figure


def _rates(by: Column, outcome: Column) -> str:
    """How often an outcome of two classes occurs in the outer bands of a number or date."""
    bands, outcome = _outer_bands(by), outcome.with_positive_last()
    if by.is_hidden or len(bands.labels) < 2 or outcome.counts().min() < FEWEST_NAMED:
        return ""
    low, high = (share(outcome.values[bands.values == band].mean()) for band in (0, len(bands.labels) - 1))
    fields = {"outcome": quoted(outcome.name), "label": quoted(outcome.labels[1]), "by": quoted(by.name)}
    return "" if low == high else tr(RATES, low=low, high=high, first=bands.labels[0], last=bands.labels[-1], **fields)


def _ends(by: Column, outcome: Column, *, outer: bool = False) -> str:
    """The labels with the lowest and the highest median, or with `outer` the outer bands. Ties go to means."""
    averages = pd.Series(outcome.values).groupby(by.values).agg(["size", "median", "mean"])
    averages = averages[averages["size"] >= FEWEST_NAMED]
    if len(averages) < 2:
        return ""
    averages = averages.iloc[[0, -1]] if outer else averages.sort_values("mean", kind="stable")
    is_coarse = averages["median"].nunique() == 1 or len(pd.unique(outcome.values)) == 2
    values = averages["mean" if is_coarse else "median"]
    values = values if outer else values.sort_values(kind="stable")
    first, last = (by.labels[int(level)] for level in values.index[[0, -1]])
    low, high = (outcome.word(value) for value in values.iloc[[0, -1]])
    if low == high and not outcome.is_hidden:
        low, high = (
            numbers(values.iloc[[0, -1]], is_year=outcome.like_years) if outcome.kind == "number" else (low, high)
        )
    labels = {"first": first, "last": last} if outer else {"first": quoted(first), "last": quoted(last)}
    return tr(
        ENDS_HIDDEN if outcome.is_hidden else ENDS,
        average=heading("mean" if is_coarse else "median"),
        outcome=quoted(outcome.name),
        by=quoted(by.name),
        low=low,
        high=high,
        **labels,
    )


def _agreement(first: Column, second: Column) -> str:
    """Among many labels no single one tells the relation. Empty unless sharing one clearly raises the agreement."""
    outcome, by = sorted((first, second), key=lambda column: len(column.labels))
    cells = pd.Series(by.values + 1j * outcome.values).value_counts().to_numpy()
    both, same_by, same_outcome = (sizes @ (sizes - 1) for sizes in (cells, by.counts(), outcome.counts()))
    inside, overall = both / max(same_by, 1), same_outcome / (len(by.values) * (len(by.values) - 1))
    if inside - overall < WEAK * (1 - overall):
        return ""
    return tr(AGREEMENT, by=quoted(by.name), outcome=quoted(outcome.name), inside=share(inside), overall=share(overall))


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
    return tr(
        SHARES,
        outcome=quoted(outcome.name),
        label=quoted(outcome.labels[labels[best]]),
        by=quoted(by.name),
        level=quoted(by.labels[levels[best]]),
        inside=share(observed.iloc[best] / across[best]),
        outside=share((down[best] - observed.iloc[best]) / (rows - across[best])),
    )
