"""Whether reconciled forecasts would have done better than plain sums, in a backtest of the training periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Result, table
from stagebook.display.words import count, percent
from stagebook.forecasting.evaluation.backtesting import Backtest, Window, Windows, backtest, rolling_origins
from stagebook.forecasting.evaluation.levels import SERIES, by_level, direct_forecasts, reconcile, total_outcome
from stagebook.forecasting.recipes import ForecastCandidates
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.settings import BUDGETS
from stagebook.forecasting.totals.hierarchy import level_title
from stagebook.language import N_, tr, trc

FEWEST_ORIGINS = 3
"""Fewer give no useful standard error. So many passes over the series cost about what the candidates' backtest did."""
LEAST_MARGIN = 0.01
MOST_MARGIN = 0.05
"""The gain must exceed its standard error, held between these, as when one model is to replace a simpler one."""
BOTTOM_UP, RECONCILED = "bottom-up", "reconciled"

CHOSEN = N_("Reconciliation is chosen: it has {gain} less error than plain sums, on average over the levels.")
HARMS_SERIES = N_(
    "Bottom-up is chosen: reconciliation has {gain} less error on average over the levels, but {harm} more in single "
    "series."
)
TOO_SMALL = N_(
    "Bottom-up is chosen: reconciliation has {gain} less error on average over the levels, and needs over {margin}."
)
NO_GAIN = N_("Bottom-up is chosen: reconciliation has no less error, on average over the levels.")
INSISTED = {
    True: N_("Reconciliation is chosen: the notebook says so."),
    False: N_("Bottom-up is chosen: the notebook says so."),
}
TOO_SHORT = N_("Bottom-up is chosen: the series share too short a history to try reconciliation.")


@dataclass(frozen=True, eq=False, repr=False)
class Reconciliation(Result):
    """`squares` has the mean squared error of both methods, by origin and level."""

    squares: pd.DataFrame
    tried: int
    series: int
    insisted: bool | None = None

    @property
    def origins(self) -> list[int]:
        return self.squares.index.unique("origin").tolist()

    @cached_property
    def gain(self) -> float:
        return _gain(self.squares)

    @cached_property
    def margin(self) -> float:
        """By a jackknife over origins."""
        gains = [_gain(self.squares.drop(origin, level="origin")) for origin in self.origins]
        return float(np.clip(np.std(gains) * np.sqrt(len(gains) - 1), LEAST_MARGIN, MOST_MARGIN))

    @property
    def harm(self) -> float:
        return float(self.to_frame().loc[SERIES, "ratio"]) - 1

    @property
    def is_chosen(self) -> bool:
        if self.insisted is not None:
            return self.insisted
        return len(self.origins) >= FEWEST_ORIGINS and self.gain > self.margin and self.harm < LEAST_MARGIN

    def to_frame(self) -> pd.DataFrame:
        """Each level's root mean squared error by both methods, and their ratio."""
        return _errors(self.squares)

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        ratios = self.to_frame()["ratio"].round(6).to_dict()
        return {"method": RECONCILED if self.is_chosen else BOTTOM_UP, "origins": len(self.origins), "ratios": ratios}

    def sentence(self) -> str:
        if self.insisted is not None:
            return tr(INSISTED[self.insisted])
        if len(self.origins) < FEWEST_ORIGINS:
            return tr(TOO_SHORT)
        if self.gain <= 0:
            return tr(NO_GAIN)
        template = CHOSEN if self.is_chosen else TOO_SMALL if self.gain <= self.margin else HARMS_SERIES
        return tr(template, gain=percent(self.gain, 1), margin=percent(self.margin, 1), harm=percent(self.harm, 1))

    def evidence(self) -> list[str]:
        if len(self.origins) < FEWEST_ORIGINS:
            return []
        titles = {
            BOTTOM_UP: tr("RMSE, bottom-up"),
            RECONCILED: tr("RMSE, reconciled"),
            "ratio": tr("Reconciled ÷ bottom-up"),
        }
        lines = self.to_frame().rename(index=level_title, columns=titles).rename_axis(trc("totals", "Level"))
        origins = count(len(self.origins), "origin")
        if self.tried < self.series:
            scope = tr(
                "From {origins}, in {tried:,} of the {series:,} series and in the totals of those.",
                origins=origins,
                tried=self.tried,
                series=self.series,
            )
        else:
            scope = tr("From {origins}, in all {series:,} series.", origins=origins, series=self.series)
        return [table(lines, {titles["ratio"]: lambda ratio: percent(ratio, 1)}), scope]


def try_reconciliation(
    series: Sequence[TimeSeries],
    recipe: ForecastCandidates,
    effort: str = "standard",
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> Reconciliation:
    """Forecasts the series from shared origins by the recipe's first candidate. Of too many, a random sample."""
    budget, chosen = BUDGETS[effort], next(iter(recipe))
    windows = _shared_windows(series, effort, seed)
    trial = backtest(Windows(windows, series), recipe, jobs=jobs, only=[chosen])
    lines = []
    for origin, numbers in groupby(range(len(windows)), lambda number: windows[number].start):
        at = list(numbers)
        plain = Backtest([windows[number] for number in at], recipe, [trial.fits[number] for number in at])
        direct = direct_forecasts(plain, chosen, budget.windows, jobs)
        for method, one in ((BOTTOM_UP, plain), (RECONCILED, reconcile(plain, chosen, direct))):
            outcome = one.outcome(chosen)
            summed = total_outcome(outcome, direct.totals, series[0].layout)
            for title, level in by_level(outcome, summed, direct.hierarchy).items():
                lines.append((origin, title, method, ((level["actual"] - level["prediction"]) ** 2).mean()))
    squares = pd.DataFrame(lines, columns=["origin", "level", "method", "square"]).dropna()
    by_method = squares.pivot_table("square", ["origin", "level"], "method", sort=False)
    tried = len({window.series.name for window in windows})
    return Reconciliation(by_method.reindex(columns=[BOTTOM_UP, RECONCILED]), tried, len(series))


def _shared_windows(series: Sequence[TimeSeries], effort: str, seed: int) -> list[Window]:
    """In order of origin and name. The origins are those of a middling series that ends with most of the data.

    That need not be the last end, since a short series has fewer of its periods sealed.
    """
    budget = BUDGETS[effort]
    shuffled = np.random.default_rng(seed).permutation(len(series))
    drawn = [series[number] for number in sorted(shuffled[: budget.windows])]
    origins = min(FEWEST_ORIGINS * budget.windows // len(drawn), budget.origins)
    end = pd.Series(map(len, drawn)).groupby([one.end for one in drawn]).sum().idxmax()
    usual = sorted((one for one in drawn if one.end == end), key=len)
    return [
        Window(one, shared.start - one.start, shared.length)
        for shared in rolling_origins([usual[len(usual) // 2]], per_series=origins).windows
        for one in drawn
        if one.start < shared.start <= one.end - shared.length
    ]


def _errors(squares: pd.DataFrame) -> pd.DataFrame:
    """Two perfect forecasts tie."""
    errors = squares.groupby("level", sort=False).mean() ** 0.5
    return errors.assign(ratio=(errors[RECONCILED] / errors[BOTTOM_UP]).where(errors[BOTTOM_UP] > 1e-9, 1.0))


def _gain(squares: pd.DataFrame) -> float:
    return round(1 - float(_errors(squares)["ratio"].mean()), 9)
