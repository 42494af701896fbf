"""Where the forecast of the sealed periods missed: at which steps, and in which series."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import canvas, gallery, panel
from stagebook.display.measures import measure
from stagebook.display.words import percent, shorten
from stagebook.forecasting.charts import WIDE, draw_fan, draw_line, finish, legend_above
from stagebook.forecasting.regressors import complete
from stagebook.forecasting.scorecard import Scorecard
from stagebook.forecasting.scores import METRICS, averaged, bounds

MOST_STEPS, WORST = 24, 6
TITLES = {name: measure(name).title for name in METRICS}
FORMATS = {measure(name).title: measure(name).write for name in METRICS}


@dataclass(frozen=True, eq=False, repr=False)
class BySteps(Result):
    card: Scorecard

    @cached_property
    def scores(self) -> dict[str, pd.DataFrame]:
        """Of the test, the baseline and the backtest. Past 24 steps, neighbours are pooled under the last of them."""
        outcomes = {"test": self.card.test, "baseline": self.card.baseline, "backtest": self.card.validation}
        horizon = max(window.length for window in self.card.trial.windows)
        width = -(-horizon // MOST_STEPS)
        return {
            side: averaged(
                one, ((one["position"] - one["origin"]) // width * width + width).clip(upper=horizon)
            ).rename_axis("Step")
            for side, one in outcomes.items()
        }

    def to_frame(self) -> pd.DataFrame:
        return self.scores["test"]

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return {str(step): line for step, line in self.to_frame().round(6).to_dict("index").items()}

    def sentence(self) -> str:
        errors, layout = self.to_frame()["mase"].dropna(), self.card.layout
        if len(errors) < 2:
            return "Too few steps have a MASE to compare."
        half, write = len(errors) // 2, measure("mase").write
        return (
            f"MASE is {write(errors.iloc[:half].mean())} up to {layout.periods(errors.index[half - 1])} ahead, "
            f"and {write(errors.iloc[half:].mean())} beyond."
        )

    def evidence(self) -> list[str]:
        chart = (
            [gallery([self.plot(panel("MASE at each step ahead", (6.0, 2.6)))])]
            if self.to_frame()["mase"].count() > 1
            else []
        )
        return [*chart, fold("All scores, step by step", table(self.to_frame().rename(columns=TITLES), FORMATS))]

    def plot(self, ax: Axes | None = None) -> Axes:
        ax = canvas(ax, "MASE at each step ahead")
        for (side, scores), colour in zip(
            self.scores.items(), (theme.ACCENT, theme.BASELINE, theme.CONTRAST), strict=True
        ):
            ax.plot(scores["mase"], color=colour, marker=".", linestyle=":" if side == "backtest" else "-", label=side)
        ax.set(xlabel=f"{self.card.layout.axis.noun}s ahead", ylabel="MASE", ylim=(0, None))
        legend_above(ax)
        return finish(ax, self.to_frame().index.to_numpy())


@dataclass(frozen=True, eq=False, repr=False)
class BySeries(Result):
    card: Scorecard

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Worst first, by the number of the series' window."""
        test, baseline = (averaged(outcome, outcome["series"]) for outcome in (self.card.test, self.card.baseline))
        return test.assign(baseline_mase=baseline["mase"]).sort_values("mase", ascending=False, kind="stable")

    def to_frame(self) -> pd.DataFrame:
        """With each series' own name, which may be private, and the label that pages show."""
        series = [self.card.trial.windows[number].series for number in self.scores.index]
        named = pd.DataFrame({"series": [one.name for one in series], "shown_as": [one.label for one in series]})
        return named.join(self.scores.reset_index(drop=True))

    def to_dict(self) -> dict[str, Any]:
        """The front page's `drivers`: the worst series, or of one series the error in each part of the horizon."""
        write, layout = measure("mase").write, self.card.layout
        if len(self.scores) > 1:
            sizes = self.to_frame().set_index("shown_as")["mase"].dropna().head(WORST)
            title = "Which series are hardest to forecast?"
        else:
            steps = self.card.test["position"] - self.card.test["origin"] + 1
            width = -(-steps.max() // 4)
            sizes = averaged(self.card.test, -(-steps // width) * width)["mase"].dropna()
            sizes = sizes.rename(lambda step: f"up to {layout.periods(min(step, steps.max()))} ahead")
            title = "How does the error change further ahead?"
        lines = [{"name": name, "size": round(size, 6), "remark": write(size)} for name, size in sizes.items()]
        return {"title": title, "lines": lines, "note": "MASE on the sealed periods."}

    def sentence(self) -> str:
        scores = self.scores.dropna(subset="mase")
        if len(self.card.trial.windows) == 1 or scores.empty:
            inside = int(self.scores["coverage"].mean() * len(self.card.test) + 0.5)
            return f"{inside:,} of the {len(self.card.test):,} sealed values fell inside their 95% interval."
        write, wins = measure("mase").write, (scores["mase"] < scores["baseline_mase"]).mean()
        return (
            f"The forecast beat the baseline in {percent(wins)} of the {len(scores):,} series that have a MASE. "
            f"Half are under {write(scores['mase'].median())}, and 90% under {write(scores['mase'].quantile(0.9))}. "
            "These are the worst, with what happened in orange."
        )

    def evidence(self) -> list[str]:
        if len(self.card.trial.windows) == 1:
            ax = self.plot(panel("The forecast of the sealed periods, and what happened", WIDE))
            legend_above(ax)
            return [gallery([ax])]
        panels = []
        for number in self.scores.index[:WORST]:
            label = self.card.trial.windows[number].series.label
            panels.append(self.plot(panel(f"The forecast of {label}, and what happened", (2.75, 1.8)), number))
            panels[-1].set_title(shorten(label, 26))
        lines = (
            self.to_frame()
            .drop(columns="series")
            .rename(columns=TITLES | {"shown_as": "Series", "baseline_mase": "Baseline's MASE"})
        )
        lines["Series"] = lines["Series"].map(shorten)
        return [gallery(panels), table(lines, FORMATS | {"Baseline's MASE": FORMATS["MASE"]}, most=10)]

    def plot(self, ax: Axes | None = None, number: int = 0) -> Axes:
        """The sealed periods of one series."""
        ax, card = canvas(ax, "The forecast of the sealed periods, and what happened", WIDE), self.card
        (series, origin, _), fit = card.trial.windows[number], card.trial.fits[number][card.chosen]
        mean = fit.mean(complete(series.regressors)[origin:])
        low, high = bounds(mean, fit.below * card.widening, fit.above * card.widening, np.array(fit.floor))
        draw_fan(ax, series.head(origin), mean, low, high, ticks=8 if len(card.trial.windows) == 1 else 4)
        draw_line(ax, series.times[origin:], series.values[origin:], theme.CONTRAST, label="what happened")
        return ax


def by_step(card: Scorecard) -> BySteps:
    return BySteps(card)


def by_series(card: Scorecard) -> BySeries:
    return BySeries(card)


def sealed_forecasts(card: Scorecard) -> pd.DataFrame:
    """Each sealed period's value and forecast, under the table's own time and group."""
    test, layout = card.test, card.layout
    low, high = bounds(*(test[name].to_numpy() for name in ("prediction", "below", "above", "floor")))
    keys = [
        layout.axis.times(test["position"].to_numpy()),
        [card.trial.windows[number].series.name for number in test["series"]],
    ]
    frame = pd.DataFrame(dict(zip(layout.columns.keys, keys, strict=False)))
    return pd.concat([frame, test[["actual", "prediction"]].assign(low=low, high=high)], axis="columns")
