"""A delivered forecast beside what then happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result, table
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.words import numbers, percent
from stagebook.forecasting.charts import WIDE, band_label, format_axes, label_values, legend_above
from stagebook.forecasting.monitoring import NewPeriods
from stagebook.forecasting.scores import describe_coverage
from stagebook.language import N_, sentences, tr, trc

ALT = N_("The forecast for each period, and what happened")
TOO_HIGH = N_("Its bias: the forecast was {share} above what happened.")
TOO_LOW = N_("Its bias: the forecast was {share} below what happened.")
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
            return tr("None of the new rows falls in a period that was forecast.")
        actual, forecast = self.scored["actual"], self.scored["prediction"]
        inside = actual.between(self.scored["low"], self.scored["high"]).sum()
        happened, expected = numbers([actual.mean(), forecast.mean()])
        said = [
            describe_coverage(inside, len(actual)),
            tr(
                "What happened averages {actual}, against a forecast of {forecast}.", actual=happened, forecast=expected
            ),
        ]
        if actual.min() >= 0 and actual.sum() > 0:
            bias = forecast.sum() / actual.sum() - 1
            said.append(tr(TOO_HIGH if bias > 0 else TOO_LOW, share=percent(abs(bias), 1)))
        return sentences(*said)

    def evidence(self) -> list[str]:
        if self.scored.empty:
            return []
        ax = self.plot(panel(tr(ALT), WIDE))
        legend_above(ax)
        shown: list[str] = [gallery([ax])]
        if len(self.periods.scale) > 1:
            shown += [tr("These series missed most, over the periods that were scored."), table(self._largest_misses())]
        return shown

    def plot(self, ax: Axes | None = None) -> Axes:
        """The series that were scored are added up, and then have no interval. So that like meets like, a period with
        actual values for only some of them has the forecast for only those."""
        ax, layout = canvas(ax, tr(ALT), WIDE), self.periods.layout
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
            ax.fill_between(times, low, high, color=theme.ACCENT, alpha=0.15, linewidth=0, label=band_label("95%"))
        ax.plot(times, totals["prediction"], color=theme.ACCENT, marker=".", label=trc("chart", "forecast"))
        ax.plot(times, totals["actual"], color=theme.CONTRAST, marker=".", label=tr("what happened"))
        label_values(ax, layout.columns.target if is_alone else tr("the scored series together"))
        return format_axes(ax, np.asarray(times))

    def _largest_misses(self) -> pd.DataFrame:
        values = self.periods.beside().dropna(subset="actual")
        actual, forecast = values["actual"], values["prediction"]
        error = tr("Mean absolute error")
        parts = {tr("Mean forecast"): forecast, tr("What happened"): actual, error: abs(actual - forecast)}
        lines = pd.DataFrame(parts).groupby(level="series").mean()
        is_outside = ~actual.between(values["low"], values["high"])
        lines[tr("Periods outside the interval")] = is_outside.groupby(level="series").sum()
        largest = lines.nlargest(MOST_LISTED, error)
        return largest.rename(index=self.periods.layout.columns.label).rename_axis(tr("Series"))
