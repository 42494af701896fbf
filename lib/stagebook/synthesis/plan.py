"""Decide how each column is made: drawn as it is, drawn in disguise, or invented."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind
from stagebook.synthesis.columns import Column, Disguise, Invented, Labels, Numbers, as_floats
from stagebook.synthesis.fakes import Faked, real_values
from stagebook.synthesis.layout import Layout

NAMING = ("phones", "accounts", "people", "id", "linked", "handles")
"""The reasons for which private numbers name something, and measure nothing."""
MOST_POOLED = 0.5
"""A judgement: a private category with more of its rows under rare labels is made up as identifiers are."""


class Plan:
    """The `columns` of `train`, whose rows are in the order of the `layout`. `keys` are those of the group."""

    def __init__(
        self,
        train: pd.DataFrame,
        avoid: pd.DataFrame,
        kinds: Mapping[str, Kind],
        private: Mapping[str, str],
        layout: Layout,
        *,
        keys: list[str],
        min_label_rows: int,
        rng: np.random.Generator,
    ) -> None:
        self._train, self._kinds, self._private, self._layout, self._rng = train, kinds, private, layout, rng
        self.constant = {name for name in train if name != layout.time and layout.is_constant(train[name])}
        naming = [name for name in keys if kinds[name] != "date" and layout.form == "entities"]
        self.naming = [name for name in naming if name in private] or naming[-1:]
        self.made_up = [name for name in train if name in private or name in self.naming]
        self.labels: dict[str, dict[object, object]] = {}
        self._real = {name: pd.concat([train[name], avoid[name]]) for name in self.made_up}
        self._taken = real_values([column for name, column in self._real.items() if kinds[name] != "date"])
        self.columns = {
            name: self._column(name, 1 if layout.form == "series" and name in keys else min_label_rows)
            for name in train
        }

    def _column(self, name: str, min_label_rows: int) -> Column:
        kind, real, owners = self._kinds[name], self._train[name], self._layout.owners
        if self._layout.form == "entities" and name in self.constant:
            real, owners = real.iloc[self._layout.firsts], None
        is_serial = kind == "number" and self._private.get(name) in NAMING and name != self._layout.time
        if name in self.naming or kind in ("id", "text") or is_serial:
            return Invented(real, self._faked(name, "text" if kind == "text" else "id"))
        if kind in ("number", "date"):
            if np.isfinite(as_floats(real, kind == "date")).sum() < min(FEWEST_NAMED, len(real)):
                return Labels(real, owners, len(real) + 1)  # every value would be an extreme, so all become gaps
            return Numbers(real, kind == "date", owners, self._disguise(name) if name in self._private else None)
        labels = Labels(real, owners, min_label_rows)
        if name not in self._private:
            return labels
        if labels.pooled_share > MOST_POOLED:
            return Invented(real, self._faked(name, kind))
        self.labels[name] = labels.rename(self._faked(name, kind), self._rng)
        return labels

    def _faked(self, name: str, kind: Kind) -> Faked:
        return Faked(self._real[name], kind, self._taken, int(self._rng.integers(2**20)))

    def _disguise(self, name: str) -> Disguise:
        """The private dates on one side of the public ones share a scale, so that their order stays."""
        if self._kinds[name] == "number":
            return Disguise.for_numbers(as_floats(self._train[name], False), as_floats(self._real[name], False))
        dates = self._dates
        public = [values.mean() for each, values in dates.items() if each not in self._private]
        later = {each: bool(public and dates[each].mean() > np.mean(public)) for each in dates if each in self._private}
        alike = np.concatenate([dates[each] for each in later if later[each] == later[name]])
        return Disguise.for_dates(alike, np.concatenate(list(dates.values())), is_later=later[name])

    @cached_property
    def _dates(self) -> dict[str, np.ndarray]:
        present = {name: self._train[name].dropna() for name, kind in self._kinds.items() if kind == "date"}
        return {name: as_floats(column, True) for name, column in present.items() if len(column)}
