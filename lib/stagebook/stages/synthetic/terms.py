"""Between real values and the labels and scales that a synthesizer makes up for private columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.params.section import Kind
from stagebook.stages.synthetic.real import RealRows
from stagebook.synthesis.measured import measured
from stagebook.synthesis.synthesizer import Synthesizer


@dataclass(frozen=True, eq=False)
class Terms:
    real: RealRows
    synthesizer: Synthesizer

    @property
    def labels(self) -> Mapping[str, Mapping[Any, Any]]:
        """For each private category, the made-up label that stands for each real one."""
        return self.synthesizer.labels_

    @cached_property
    def rescaled(self) -> list[str]:
        """The private numbers and dates that keep their order on a made-up scale."""
        train, kinds = self.real.train, self.real.kinds
        ordered = [name for name in self.synthesizer.made_up_ if kinds[name] in ("number", "date")]
        disguised = self.synthesizer.disguise(train[ordered])
        return [name for name in ordered if disguised[name].count() and not disguised[name].equals(train[name])]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Of the columns that follow the real ones, if under other labels or on another scale."""
        invented = {*self.synthesizer.made_up_} - {*self.labels, *self.rescaled} | {self.real.group}
        return measured({name: kind for name, kind in self.real.kinds.items() if name not in invented})

    def on_made_scales(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Of real rows."""
        return rows.assign(**self.synthesizer.disguise(rows[rows.columns.intersection(self.rescaled)]))

    def with_real_labels(self, made: pd.DataFrame) -> pd.DataFrame:
        """Results word those as the study's pages do. A column that a cell has emptied gets its type back."""
        made = made.astype({name: self.real.train[name].dtype for name in made if not made[name].count()})
        for name, labels in self.labels.items():
            made[name] = made[name].map(dict(zip(labels.values(), labels, strict=True))).fillna(made[name])
        return made.astype(dict.fromkeys(self.labels, "str"))

    def on_real_scales(self, made: pd.DataFrame) -> pd.DataFrame:
        """For the study's recipe and its settings, which know the real ones only."""
        train = self.real.train[self.rescaled]
        disguised, made = self.on_made_scales(train), made.copy(deep=False)
        for name in self.rescaled:
            steps = _floats(train[name]).groupby(_floats(disguised[name])).median()
            values = pd.Series(np.interp(_floats(made[name]), steps.index, steps), made.index)
            is_date = self.real.kinds[name] == "date"
            made[name] = pd.to_datetime(values, unit="s").astype(train[name].dtype) if is_date else values
        return made


def _floats(values: pd.Series) -> pd.Series:
    return (values - pd.Timestamp("1970")).dt.total_seconds() if values.dtype.kind == "M" else values.astype(float)
