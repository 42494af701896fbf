"""Numbers that follow the hour of the day, the day of the week or the month of the year."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from babel.dates import get_day_names, get_month_names
from scipy import stats

from stagebook.display.headings import heading
from stagebook.display.words import FEWEST_NAMED, names, quoted
from stagebook.explore.association import associate, ranks
from stagebook.explore.columns import Column, read_column
from stagebook.explore.wording import WEAK
from stagebook.language import N_, language, sentences, tr
from stagebook.overview.directions import Relation, in_units, is_time
from stagebook.overview.layout import Layout
from stagebook.overview.ties import fixes

MOST_MEASURES = 20
"""A budget of time."""
NOISE_IN_CHANGES = 2
"""The most by which taking changes inflates the F ratio of independent noise. A random walk's stays as it is."""

FOLLOWS = N_("{name} follows the {cycle}: it is lowest {low} and highest {high}.")
AVERAGES = N_("{name} follows the {cycle}: its {average} is {least} {low}, and {most} {high}.")
LIKEWISE = N_("That cycle also shows in {others}.")


class Cycle(NamedTuple):
    """The `unit` counts its `length` phases from the start of 1970, a Thursday. Charts begin with the `first`."""

    shape: str
    noun: str
    unit: str
    length: int
    first: int = 0

    def slots(self, moments: pd.Series) -> np.ndarray:
        return moments.to_numpy().astype(f"datetime64[{self.unit}]").astype(int)

    def names(self, width: Literal["wide", "abbreviated"] = "wide") -> list[str]:
        """Of its phases, as the calendar of the language in use has them."""
        if self.unit == "h":
            return [f"{hour:02}:00" for hour in range(24)]
        if self.unit == "D":
            return [get_day_names(width, locale=language())[(day - self.first) % 7] for day in range(7)]
        return [get_month_names(width, locale=language())[month + 1] for month in range(12)]


CYCLES = (
    Cycle("by_hour", N_("hour of the day"), "h", 24),
    Cycle("by_weekday", N_("day of the week"), "D", 7, first=4),
    Cycle("by_month", N_("month of the year"), "M", 12),
)
DURING = {"h": N_("in the hour from {phase}"), "D": N_("on {phase}s"), "M": N_("in {phase}")}


def find_cycles(layout: Layout, measures: list[str], any_fluke: float) -> Iterator[Relation]:
    """For each cycle, the one of the `measures` that follows it most. `any_fluke` is shared among all the tests."""
    time = layout.time
    if time is None or time.moments.dtype.kind != "M":
        return
    rows = layout.rows.loc[time.moments.index]
    columns = [in_units(read_column(rows[name], "number"), layout) for name in measures[:MOST_MEASURES]]
    columns = [column for column in columns if column.varies and not is_time(column)]
    series = layout.periods["series"][rows.index].to_numpy() if layout.periods is not None else np.zeros(len(rows))
    scores = [pd.Series(ranks(column)).mask(column.missing) for column in columns]
    scores = [score - score.groupby(series).transform("mean") for score in scores]
    for cycle in CYCLES:
        slots, length = cycle.slots(time.moments), cycle.length
        waits = np.diff(np.unique(slots))
        if len(waits) < length or 3 * np.median(waits) >= length:  # the rows are too far apart to trace it
            continue
        phase, found = Column(cycle.noun, "category", (slots % length).astype(float), tuple(cycle.names())), []
        for column, score in zip(columns, scores, strict=True):
            means = score.groupby(slots).mean().dropna()
            if _chance(means, length) > any_fluke / len(columns) / len(CYCLES):
                continue
            known = np.flatnonzero(~column.missing)
            if not fixes(phase.take(known), column.take(known)):  # a flag for weekends is no news
                swings = score - _level(means, length).reindex(slots).to_numpy()
                strength = associate([phase], [Column(column.name, "number", swings.to_numpy())]).strength.sum()
                found += [(float(strength), column, swings)] if strength >= WEAK else []
        if found:
            (strength, column, swings), *others = sorted(found, key=lambda one: -one[0])
            message = _describe(cycle, phase, column, swings)
            if others:
                message = sentences(message, tr(LIKEWISE, others=names((one[1].name for one in others), 3)))
            yield Relation((time.columns[0], column.name), strength, cycle.shape, message)


def _chance(means: pd.Series, length: int) -> float:
    """An F test of the changes from each hour, day or month to the next. A trend or a shared shock adds nothing."""
    changes = means.diff().dropna()
    phases = changes.groupby(changes.index % length)
    between, within = phases.ngroups - 1, len(changes) - phases.ngroups
    if not 0 < between <= within:
        return 1
    usual = phases.transform("mean")
    with np.errstate(all="ignore"):
        ratio = usual.var() / between / ((changes - usual).var() / within)
    return float(stats.f.sf(np.nan_to_num(ratio) / NOISE_IN_CHANGES, between, within))


def _level(means: pd.Series, length: int) -> pd.Series:
    """The moving average over one turn of the cycle."""
    seconds = means.set_axis(pd.to_timedelta(means.index, "s"))  # only a window of time can span gaps
    return seconds.rolling(f"{length}s", center=True).mean().set_axis(means.index)


def _describe(cycle: Cycle, phase: Column, column: Column, swings: pd.Series) -> str:
    """The column's own averages are given unless they are private, rest on few rows, or are upset by a trend."""
    ends = swings.groupby(phase.values).mean().agg(["idxmin", "idxmax"])
    sides = [column.take(np.flatnonzero(phase.values == end)).present for end in ends]
    fields = {"name": quoted(column.name), "cycle": tr(cycle.noun)}
    fields["low"], fields["high"] = (tr(DURING[cycle.unit], phase=phase.labels[int(end)]) for end in ends)
    if not column.is_hidden and min(map(len, sides)) >= FEWEST_NAMED:
        for average in ("median", "mean"):
            least, most = (pd.Series(side).agg(average) for side in sides)
            if least < most and column.word(least) != column.word(most):
                return tr(
                    AVERAGES, average=heading(average), least=column.word(least), most=column.word(most), **fields
                )
    return tr(FOLLOWS, **fields)
