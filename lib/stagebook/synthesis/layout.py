"""How a table's rows belong together: not at all, as named series on a calendar, or as the rows of entities."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind
from stagebook.synthesis.columns import as_floats

FEWEST_ROWS = 4 * FEWEST_NAMED
"""A judgement: in a smaller table, half of the values are extremes."""
LONG = 30
"""A judgement: a public label with this many rows on average names a place or a product, whose level shows."""
REGULAR_SHARE = 0.7
"""Of a series' steps, that must be of about the usual length. Weekends and holidays take the others."""
UNEVEN = 0.15
"""Months differ in length by less than this share."""
FEWEST_OWNERS = 20
"""A judgement: with fewer entities nearly everything is rare among them, so rows are counted instead."""


@dataclass(frozen=True, eq=False)
class Layout:
    """`order` lists the rows that are learned from, by entity and time, and `entities` numbers theirs from 0."""

    form: Literal["rows", "series", "entities"]
    order: np.ndarray
    entities: np.ndarray
    time: str | None = None
    """The column that orders the rows of an entity or a series."""

    @property
    def firsts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.entities, prepend=-1))

    @property
    def owners(self) -> np.ndarray | None:
        """The entities, if it is they that must not be pointed at."""
        return self.entities if self.form == "entities" and self.entities[-1] >= FEWEST_OWNERS - 1 else None

    def is_constant(self, column: pd.Series) -> bool:
        """Whether a column of the ordered rows never changes within an entity."""
        codes = pd.factorize(column)[0]
        return self.form != "rows" and bool((codes == codes[self.firsts][self.entities]).all())


def find_layout(
    train: pd.DataFrame, kinds: Mapping[str, Kind], group: list[str], time: str | None, private: Container[str]
) -> Layout:
    """Large public groups, such as shops, stay ordinary labels, unless each is a series with a row for each period."""
    keys = train[group]
    are_named = all(kinds[name] == "category" and name not in private for name in group)
    times, is_dated = None, time is not None and kinds[time] == "date"
    if time is not None and kinds[time] in ("number", "date"):
        times = as_floats(train[time], is_dated)
    if times is None or np.isfinite(times).sum() < FEWEST_ROWS:
        times = time = None
    everything = np.arange(len(keys))
    plain = Layout("rows", everything, everything)
    entities = np.zeros(len(keys), int)
    if has_keys := bool(len(keys.columns)):
        entities = keys.groupby(list(keys), sort=False, observed=True).ngroup().to_numpy(float, na_value=np.nan)
        entities = pd.factorize(np.where(np.isnan(entities), -1 - everything, entities))[0]  # a gap stands alone
    order = everything if times is None else everything[~np.isnan(times)]
    order = order[np.lexsort((order if times is None else times[order], entities[order]))]
    entities = pd.factorize(entities[order])[0]
    sizes = np.bincount(entities)
    if sizes.max(initial=0) < 2:
        return plain
    if has_keys and not (are_named and sizes.mean() >= LONG):
        return Layout("entities", order, entities, time)
    if times is None:
        return plain
    steps = np.diff(times[order])[np.diff(entities) == 0]
    if not steps.all():
        return plain
    is_regular = np.mean(np.abs(steps / np.median(steps) - 1) < UNEVEN) >= REGULAR_SHARE
    if is_regular and (is_dated or not has_keys):
        kept = sizes[entities] >= FEWEST_NAMED
        return Layout("series", order[kept], pd.factorize(entities[kept])[0], time)
    return Layout("entities", order, entities, time) if has_keys else plain
