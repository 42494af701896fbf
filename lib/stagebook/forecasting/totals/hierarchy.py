"""Which totals a table's keys give, and which series each of them adds up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stagebook.display.aliases import shown
from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.forecasting.columns import ALL, JOINT, SeriesColumns
from stagebook.language import N_, tr

GRAND_TOTAL = N_("grand total")
BY = "by "
MOST_KEYS = 8
"""Each further key doubles the levels to look through."""
MOST_TOTALS = 100_000
"""Five for each of the most series that a table may have."""
MOST_FORECASTS = 10_000_000
"""Totals times steps: a budget of memory."""

Level = tuple[str, ...]
"""The keys that a total keeps. It adds up over the others."""


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """`totals` are named as the `series` are, with `ALL` for each key that they add up over. Top levels come first."""

    columns: SeriesColumns
    series: Sequence[str]
    totals: Sequence[str]

    @cached_property
    def levels(self) -> dict[Level, np.ndarray]:
        """The numbers of each level's totals."""
        levels: dict[Level, list[int]] = {}
        for number, name in enumerate(self.totals):
            keys = zip(self.columns.groups, self.columns.keys_of(name), strict=True)
            levels.setdefault(tuple(group for group, key in keys if key != ALL), []).append(number)
        return {level: np.array(numbers) for level, numbers in levels.items()}

    @cached_property
    def sums(self) -> csr_array:
        """The summing matrix: a line per total, with a 1 for each of its series."""
        keys, totals = _keys(self.columns, self.series), pd.Index(self.totals)
        lines = np.concatenate([totals.get_indexer(_totals_of(keys, level)) for level in self.levels])
        members = np.tile(np.arange(len(keys)), len(self.levels))
        return csr_array((np.ones(len(lines)), (lines, members)), (len(totals), len(keys)))

    def label(self, number: int) -> str:
        """A total's name as pages may show it."""
        keys = zip(self.columns.groups, self.columns.keys_of(self.totals[number]), strict=True)
        return " / ".join(key if key == ALL else shown(group, key) for group, key in keys)

    def top(self, most: int) -> int:
        """How many totals the first levels have, if they may have so many in all. The grand total always counts."""
        sizes = np.cumsum([len(numbers) for numbers in self.levels.values()])
        return int(sizes[sizes <= most].max(initial=1))


def level_name(level: Level) -> str:
    """As tables and `summary.json` have it, in any language."""
    return f"{BY}{' × '.join(level)}" if level else GRAND_TOTAL


def level_title(name: str) -> str:
    """That name as pages show it."""
    return tr("by {keys}", keys=name.removeprefix(BY)) if name.startswith(BY) else tr(name)


def grand_total(columns: SeriesColumns, series: Sequence[str]) -> Hierarchy:
    return Hierarchy(columns, series, [JOINT.join(ALL for _ in columns.groups)])


def find_hierarchy(columns: SeriesColumns, series: Sequence[str], horizon: int = 1) -> Hierarchy:
    """The grand total, and the totals by each choice of keys.

    Keys that settle another make no level without it: where a store lies in one state, its total names the state too.
    """
    groups, keys = columns.groups, _keys(columns, series)
    if taken := [group for group in groups if keys[group].eq(ALL).any()]:
        raise InputError(
            tr(
                "{column} has the value {key}, which forecasting.totals gives to the totals. If those rows are totals "
                "already, leave them out with cleaning.drop_rows. Otherwise rename the value.",
                column=quoted(taken[0]),
                key=quoted(ALL),
            )
        )
    if len(groups) > MOST_KEYS:
        raise InputError(
            tr(
                "columns.group names {keys} keys, but forecasting.totals allows {most}.",
                keys=len(groups),
                most=MOST_KEYS,
            )
        )
    choices = [level for size in range(1, len(groups)) for level in combinations(groups, size)]
    sizes = {frozenset(level): keys.groupby(list(level)).ngroups for level in [*choices, groups]}
    levels = [
        level
        for level in choices
        if all(sizes[frozenset({*level, other})] > sizes[frozenset(level)] for other in groups if other not in level)
    ]
    wanted = 1 + sum(sizes[frozenset(level)] for level in levels)
    if wanted > (most := min(MOST_TOTALS, MOST_FORECASTS // horizon)):
        raise InputError(
            tr(
                "forecasting.totals asks for {wanted:,} totals, but with this horizon the limit is {most:,}. Name "
                "fewer keys in columns.group, or turn forecasting.totals off.",
                wanted=wanted,
                most=most,
            )
        )
    levels.sort(key=lambda level: sizes[frozenset(level)])
    totals = [name for level in [(), *levels] for name in sorted(set(_totals_of(keys, level)))]
    return Hierarchy(columns, series, totals)


def _keys(columns: SeriesColumns, series: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(list(map(columns.keys_of, series)), columns=columns.groups)


def _totals_of(keys: pd.DataFrame, level: Level) -> list[str]:
    """The name of each series' total at this level."""
    return list(map(JOINT.join, keys.assign(**{group: ALL for group in keys if group not in level}).to_numpy()))
