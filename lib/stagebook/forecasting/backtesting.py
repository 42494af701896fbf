"""Forecasts from origins in the past, set against what then happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.compute.parallel import parallel_map
from stagebook.display.blocks import Result
from stagebook.display.words import count
from stagebook.forecasting.recipes import Candidates, Combination, Fit, fit_candidates
from stagebook.forecasting.regressors import complete
from stagebook.forecasting.series import Series
from stagebook.forecasting.settings import BUDGETS

CELLS_PER_FIT = 8
"""A fit to a short series, in the unit by which `parallel_map` judges whether workers are worth starting."""
OUTCOME = ["series", "origin", "position", "actual", "prediction", "below", "above", "floor", "scale"]


class Window(NamedTuple):
    """The first `origin` periods of a series are known, and the next `length` are forecast."""

    series: Series
    origin: int
    length: int


@dataclass(frozen=True, eq=False, repr=False)
class Windows(Result):
    windows: list[Window]
    among: int
    """How many series there are in all."""

    def sentence(self) -> str:
        if not self.windows:
            return "No series is long enough for a backtest."
        first, last = self.windows[0], self.windows[-1]
        layout, series = first.series.layout, len({window.series.name for window in self.windows})
        ahead = layout.periods(max(window.length for window in self.windows))
        origins = count(len(self.windows), "origin")
        if self.among > 1:
            some = f"{series:,} of the {self.among:,}" if series < self.among else f"all {series:,}"
            return f"Each candidate forecasts up to {ahead} ahead from {origins}, in {some} series."
        starts = dict.fromkeys(layout.axis.label(window.series.start + window.origin) for window in (first, last))
        return f"Each candidate forecasts {ahead} ahead from {origins}: {' to '.join(starts)}."


def rolling_origins(series: Sequence[Series], effort: str = "standard", *, seed: int = 0) -> Windows:
    """Origins in the later half of each series. Of more series than the effort can pay for, a random sample."""
    budget, usable = BUDGETS[effort], [one for one in series if len(one) >= 3]
    each = int(np.clip(budget.windows // max(len(usable), 1), 2, budget.origins))
    drawn = sorted(np.random.default_rng(seed).permutation(len(usable))[: budget.windows // each])
    return Windows([window for number in drawn for window in _windows(usable[number], each)], len(series))


def _windows(series: Series, most: int) -> list[Window]:
    """A horizon apart if there is room, and closer if not. No origin is too early to show the season."""
    length = min(series.layout.horizon, len(series) // 3)
    last = len(series) - length
    first = min(max([len(series) // 2, *(2 * season for season in series.layout.seasons[:1])]), last)
    first = max(first if first < last else last - length, last - (most - 1) * length, 2)
    return [Window(series, int(origin), length) for origin in np.unique(np.linspace(last, first, most).round())]


def sealed_windows(whole: Sequence[Series], known: Sequence[Series]) -> Windows:
    """One window per series, over the periods that follow its `known` part."""
    ends = {one.name: one.end for one in known}
    windows = [Window(one, ends[one.name] - one.start, one.end - ends[one.name]) for one in whole if one.name in ends]
    return Windows([window for window in windows if window.length], len(whole))


@dataclass(frozen=True, eq=False)
class Backtest:
    """`fits` has, for each window, every candidate's fit."""

    windows: list[Window]
    candidates: Candidates
    fits: list[dict[str, Fit]]

    def outcome(self, label: str) -> pd.DataFrame:
        """A line for each forecast period whose value is known. `series` numbers the series in order of name."""
        numbers = {name: number for number, name in enumerate(sorted({window.series.name for window in self.windows}))}
        lines = [np.empty((0, len(OUTCOME)))]
        for (series, origin, length), fits in zip(self.windows, self.fits, strict=True):
            fit, ahead = fits[label], slice(origin, origin + length)
            prediction = fit.mean(complete(series.regressors[: ahead.stop])[ahead])
            start, positions = series.start + origin, series.start + np.arange(origin, origin + length)
            parts = (numbers[series.name], start, positions, series.values[ahead], prediction, fit.below, fit.above)
            lines.append(np.column_stack(np.broadcast_arrays(*parts, fit.floor, fit.scale)))
        outcome = pd.DataFrame(np.vstack(lines), columns=OUTCOME).astype(dict.fromkeys(OUTCOME[:3], int))
        return outcome.dropna(subset="actual").reset_index(drop=True)


def backtest(windows: Windows, candidates: Candidates, *, jobs: int | None = None) -> Backtest:
    """Every candidate is fitted afresh at every origin, and is handed nothing that comes after it."""
    histories = [(series.head(origin), length) for series, origin, length in windows.windows]
    return Backtest(windows.windows, candidates, fit_all(histories, candidates, jobs))


def fit_all(histories: Sequence[tuple[Series, int]], candidates: Candidates, jobs: int | None) -> list[dict[str, Fit]]:
    """Fits the candidates to each history, for its horizon."""
    singles = sum(not isinstance(candidate, Combination) for candidate in candidates.values())
    work = CELLS_PER_FIT * singles * sum(1 + min(len(history), 1500) // 250 for history, _ in histories)
    calls = ((history, candidates, horizon) for history, horizon in histories)
    return parallel_map(fit_candidates, calls, jobs=jobs, cells=work)
