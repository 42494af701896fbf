"""Sets the latest periods aside for the final test."""

from dataclasses import dataclass

import pandas as pd

from stagebook.display.blocks import Result
from stagebook.forecasting.series import SeriesLayout


@dataclass(frozen=True, eq=False, repr=False)
class Sealed(Result):
    train: pd.DataFrame
    test: pd.DataFrame
    layout: SeriesLayout
    shortened: int
    """How many series could spare fewer periods than the horizon."""

    def sentence(self) -> str:
        each, axis = " of each series" * bool(self.layout.columns.group), self.layout.axis
        if not each:
            first = axis.label(axis.positions(self.test[self.layout.columns.time])[0])
            said = f"Sealed: the last {self.layout.periods(len(self.test))}, from {first} on."
            return f"{said}{' That is half of the series, and less than the horizon.' * self.shortened}"
        said = f"Sealed: the last {self.layout.periods(self.layout.horizon)}{each}, {len(self.test):,} in all."
        return f"{said}{f' In {self.shortened:,} short series, only the later half is.' * bool(self.shortened)}"


def seal(periods: pd.DataFrame, layout: SeriesLayout) -> Sealed:
    """Set the last `horizon` periods of each series aside, but never more than half of it."""
    series = periods.groupby(layout.columns.names(periods).to_numpy())
    halves = series[layout.columns.time].transform("size") // 2
    is_test = series.cumcount(ascending=False) < halves.clip(upper=layout.horizon)
    return Sealed(periods[~is_test], periods[is_test], layout, int((series.size() // 2 < layout.horizon).sum()))
