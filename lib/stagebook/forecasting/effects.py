"""Shows what each regressor does to the series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.words import number, quoted
from stagebook.forecasting.regressors import complete, estimate_effects
from stagebook.forecasting.series import Series

MOST_SERIES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Effects(Result):
    """A line per regressor term, largest first. Of many series, the median."""

    lines: pd.DataFrame
    target: str

    def to_frame(self) -> pd.DataFrame:
        return self.lines

    def sentence(self) -> str:
        if self.lines.empty or not (effect := self.lines["Effect per unit"].iloc[0]):
            return "No regressor varies over enough periods to show an effect."
        return (
            f"{quoted(self.lines.index[0])} matters most: each unit of it goes with {number(abs(effect))} "
            f"{'more' if effect > 0 else 'less'} of {quoted(self.target)}, other things equal."
        )

    def evidence(self) -> list[str]:
        return [table(self.lines, most=20)]


def regressor_effects(series: Sequence[Series]) -> Effects:
    layout, effects, swings = series[0].layout, [], []
    for one in sorted(series, key=lambda one: -one.size)[:MOST_SERIES]:
        regressors = complete(one.recent().regressors)
        effects.append(estimate_effects(one.recent().filled(), regressors, layout.seasons))
        swings.append(abs(effects[-1]) * regressors.std(axis=0))
    lines = {"Effect per unit": np.median(effects, axis=0), "Typical swing that it explains": np.median(swings, axis=0)}
    frame = pd.DataFrame(lines, pd.Index(layout.columns.terms, name="Regressor"))
    return Effects(frame.sort_values(frame.columns[1], ascending=False, kind="stable"), layout.columns.target)
