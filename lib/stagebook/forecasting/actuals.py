"""A delivered forecast beside what then happened."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.words import number, percent
from stagebook.forecasting.charts import MEDIUM
from stagebook.forecasting.scores import describe_coverage

ALT = "The forecast at each step ahead, and what happened"
TOO_HIGH = "Its bias: the forecast was {share} above what happened."
TOO_LOW = "Its bias: the forecast was {share} below what happened."


@dataclass(frozen=True, eq=False, repr=False)
class Actuals(Result):
    """`scored` has a line for each series and period that was both forecast and observed."""

    scored: pd.DataFrame
    horizon: int
    noun: str

    def to_frame(self) -> pd.DataFrame:
        return self.scored

    def sentence(self) -> str:
        if self.scored.empty:
            return "None of the new rows falls in a period that was forecast."
        actual, forecast = self.scored["actual"], self.scored["prediction"]
        inside = actual.between(self.scored["low"], self.scored["high"]).sum()
        sentences = [
            describe_coverage(inside, len(actual)),
            f"What happened averages {number(actual.mean())}, against a forecast of {number(forecast.mean())}.",
        ]
        if actual.min() >= 0 and actual.sum() > 0:
            bias = forecast.sum() / actual.sum() - 1
            sentences.append((TOO_HIGH if bias > 0 else TOO_LOW).format(share=percent(abs(bias), 1)))
        if self.scored["step"].max() == self.horizon:
            sentences.append("The forecast has run out: add these periods to the study's data and run it again.")
        return " ".join(sentences)

    def evidence(self) -> list[str]:
        return [gallery([self.plot(panel(ALT, MEDIUM))])] if len(self.scored) else []

    def plot(self, ax: Axes | None = None) -> Axes:
        """Several series are added up, and then have no interval."""
        ax = canvas(ax, ALT)
        totals = self.scored.groupby("step")[["actual", "prediction", "low", "high"]].sum()
        alone = len(totals) == len(self.scored)
        if alone:
            ax.fill_between(totals.index, totals["low"], totals["high"], color=theme.ACCENT, alpha=0.15, linewidth=0)
        ax.plot(totals["prediction"], color=theme.ACCENT, marker=".", label="forecast")
        ax.plot(totals["actual"], color=theme.CONTRAST, marker=".", label="what happened")
        ax.set(xlabel=f"{self.noun}s ahead", ylabel="" if alone else "all series together")
        ax.locator_params("x", integer=True)
        ax.legend()
        return ax
