"""A delivered forecast beside what then happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result, table
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.labels import shorten
from stagebook.display.words import number, percent
from stagebook.forecasting.charts import WIDE, format_axes, legend_above
from stagebook.forecasting.monitoring import NewPeriods
from stagebook.forecasting.scores import describe_coverage

ALT = "The forecast for each period, and what happened"
TOO_HIGH = "Its bias: the forecast was {share} above what happened."
TOO_LOW = "Its bias: the forecast was {share} below what happened."
MOST_LISTED = 10


@dataclass(frozen=True, eq=False, repr=False)
class Actuals(Result):
    periods: NewPeriods

    @cached_property
    def scored(self) -> pd.DataFrame:
        """A line for each series and period that was both forecast and observed."""
        return self.periods.scored()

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
        return " ".join(sentences)

    def evidence(self) -> list[str]:
        if self.scored.empty:
            return []
        ax = self.plot(panel(ALT, WIDE))
        legend_above(ax)
        shown: list[str] = [gallery([ax])]
        if len(self.periods.scale) > 1:
            shown += ["These series missed most, over the periods that were scored.", table(self._largest_misses())]
        return shown

    def plot(self, ax: Axes | None = None) -> Axes:
        """The series that were scored are added up, and then have no interval. So that like meets like, a period with
        actual values for only some of them has the forecast for only those."""
        ax, layout = canvas(ax, ALT, WIDE), self.periods.layout
        values = self.periods.beside()
        is_known = values["actual"].notna()
        values = values[is_known.groupby(level="series").transform("any")]
        is_alone = len(values) == layout.horizon
        is_known = values["actual"].notna()
        values = values[is_known | ~is_known.groupby(level="position").transform("any")]
        totals = values.groupby(level="position").sum(min_count=1)
        totals = totals[layout.axis.occurrences(totals.index.to_numpy()) > 0]
        times = layout.axis.drawn(totals.index.to_numpy())
        if is_alone:
            low, high = totals["low"], totals["high"]
            ax.fill_between(times, low, high, color=theme.ACCENT, alpha=0.15, linewidth=0, label="95% interval")
        ax.plot(times, totals["prediction"], color=theme.ACCENT, marker=".", label="forecast")
        ax.plot(times, totals["actual"], color=theme.CONTRAST, marker=".", label="what happened")
        ax.set_ylabel(shorten(layout.columns.target, 24) if is_alone else "the scored series together")
        return format_axes(ax, np.asarray(times))

    def _largest_misses(self) -> pd.DataFrame:
        values = self.periods.beside().dropna(subset="actual")
        actual, forecast = values["actual"], values["prediction"]
        parts = {"Mean forecast": forecast, "What happened": actual, "Mean absolute error": abs(actual - forecast)}
        lines = pd.DataFrame(parts).groupby(level="series").mean()
        is_outside = ~actual.between(values["low"], values["high"])
        lines["Periods outside the interval"] = is_outside.groupby(level="series").sum()
        largest = lines.nlargest(MOST_LISTED, "Mean absolute error")
        return largest.rename(index=self.periods.layout.columns.label).rename_axis("Series")
