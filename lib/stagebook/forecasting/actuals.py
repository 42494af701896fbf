"""A delivered forecast beside what then happened."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.words import count, number

ALT = "The forecast at each step ahead, and what happened"


@dataclass(frozen=True, eq=False, repr=False)
class Actuals(Result):
    """`met` has a line for each series and period that was both forecast and observed."""

    met: pd.DataFrame
    horizon: int
    noun: str

    def to_frame(self) -> pd.DataFrame:
        return self.met

    def sentence(self) -> str:
        if self.met.empty:
            return "None of the new rows falls in a period that was forecast."
        actual, forecast = self.met["actual"], self.met["prediction"]
        inside = actual.between(self.met["low"], self.met["high"]).sum()
        spent = " The forecast has run out: add these periods to the study's data and run it again."
        return (
            f"{inside:,} of {count(len(actual), 'value')} fell inside their 95% interval. They average "
            f"{number(actual.mean())}, against a forecast of {number(forecast.mean())}."
        ) + spent * (int(self.met["step"].max()) == self.horizon)

    def evidence(self) -> list[str]:
        return [gallery([self.plot(panel(ALT, (6.0, 2.8)))])] if len(self.met) else []

    def plot(self, ax: Axes | None = None) -> Axes:
        """Several series are added up, and then have no interval."""
        ax, totals = canvas(ax, ALT), self.met.groupby("step")[["actual", "prediction", "low", "high"]].sum()
        if alone := len(totals) == len(self.met):
            ax.fill_between(totals.index, totals["low"], totals["high"], color=theme.ACCENT, alpha=0.15, linewidth=0)
        ax.plot(totals["prediction"], color=theme.ACCENT, marker=".", label="forecast")
        ax.plot(totals["actual"], color=theme.CONTRAST, marker=".", label="what happened")
        ax.set(xlabel=f"{self.noun}s ahead", ylabel="" if alone else "all series together")
        ax.locator_params("x", integer=True)
        ax.legend()
        return ax
