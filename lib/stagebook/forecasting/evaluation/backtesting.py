"""Forecasts from origins in the past, set against what then happened."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.compute.parallel import parallel_map
from stagebook.display.blocks import Result
from stagebook.display.words import count
from stagebook.forecasting.borrowing import lend
from stagebook.forecasting.cutoffs import known_before, share_cutoffs
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.pooled.model import Pooled
from stagebook.forecasting.recipes import (
    CandidateFit,
    Combination,
    ForecastCandidates,
    Task,
    fit_together,
    learn_jointly,
)
from stagebook.forecasting.series import MOST_LEARNED, TimeSeries, briefest_scaled
from stagebook.forecasting.settings import BUDGETS
from stagebook.forecasting.traits import Traits
from stagebook.language import tr

CELLS_PER_FIT = 8
"""A fit to a short series, in the unit by which `parallel_map` judges whether workers are worth starting."""
PERIODS_PER_FIT = 250
"""Each further stretch of this length is counted as one more such fit. It is rough, and changes no result."""
FEWEST_CALLS = 32
MOST_PER_CALL = 64
"""Histories go to the workers in parts: enough to keep them all busy, and large enough to spread a call's overhead."""
FEWEST_ORIGINS = 2
"""Per series. With one, more series would fit in the budget, but each would be judged by a single stretch."""
OUTCOME = ["series", "origin", "position", "actual", "prediction", "below", "above", "floor", "scale", *Traits._fields]


class Window(NamedTuple):
    """The first `origin` periods of a series are known, and the next `length` are forecast."""

    series: TimeSeries
    origin: int
    length: int

    @property
    def start(self) -> int:
        """The position of the first period that is forecast."""
        return self.series.start + self.origin


@dataclass(frozen=True, eq=False, repr=False)
class Windows(Result):
    windows: list[Window]
    series: Sequence[TimeSeries]
    """All that there are, with a window or not."""

    def sentence(self) -> str:
        if not self.windows:
            return tr("No series is long enough for a backtest.")
        layout = self.windows[0].series.layout
        ahead = layout.periods(max(window.length for window in self.windows))
        origins = count(len(self.windows), "origin")
        series = len({window.series.name for window in self.windows})
        if series < len(self.series):
            return tr(
                "Each candidate forecasts up to {ahead} ahead from {origins}, in {series:,} of the {all:,} series.",
                ahead=ahead,
                origins=origins,
                series=series,
                all=len(self.series),
            )
        if series > 1:
            return tr(
                "Each candidate forecasts up to {ahead} ahead from {origins}, in all {series:,} series.",
                ahead=ahead,
                origins=origins,
                series=series,
            )
        first = layout.axis.label(self.windows[0].start)
        last = layout.axis.label(self.windows[-1].start)
        if len(self.windows) == 1:
            return tr(
                "Each candidate forecasts {ahead} ahead from {origins}: {first}.",
                ahead=ahead,
                origins=origins,
                first=first,
            )
        return tr(
            "Each candidate forecasts {ahead} ahead from {origins}: {first} to {last}.",
            ahead=ahead,
            origins=origins,
            first=first,
            last=last,
        )


def rolling_origins(
    series: Sequence[TimeSeries], effort: str = "standard", *, per_series: int | None = None, seed: int = 0
) -> Windows:
    """Origins in the later half of each series. Of more series than the effort can pay for, a random sample."""
    budget = BUDGETS[effort]
    usable = [one for one in series if len(one) >= 3]
    each = per_series or int(np.clip(budget.windows // max(len(usable), 1), FEWEST_ORIGINS, budget.origins))
    # An analyst who asks for more origins pays for them in time, and not with fewer series.
    most_series = budget.windows // (FEWEST_ORIGINS if per_series else each)
    drawn = sorted(np.random.default_rng(seed).permutation(len(usable))[:most_series])
    return Windows([window for number in drawn for window in _windows(usable[number], each)], series)


def _windows(series: TimeSeries, most: int) -> list[Window]:
    """A horizon apart if there is room, and closer if not. No origin is too early to show the season."""
    length = min(series.layout.horizon, len(series) // 3)
    last = len(series) - length
    first = max(len(series) // 2, 2 * series.layout.seasons[0] if series.layout.seasons else 0)
    if first >= last:
        first = last - length
    first = max(first, last - (most - 1) * length, 2)
    return [
        Window(series, int(origin), length)
        for origin in np.unique(np.linspace(last, first, min(most, len(series))).round())
    ]


def sealed_windows(whole: Sequence[TimeSeries], known: Sequence[TimeSeries]) -> Windows:
    """One window per series, over the periods that follow its `known` part."""
    ends = {one.name: one.end for one in known}
    windows = [Window(one, ends[one.name] - one.start, one.end - ends[one.name]) for one in whole if one.name in ends]
    return Windows([window for window in windows if window.length], whole)


@dataclass(frozen=True, eq=False)
class Backtest:
    """`fits` has, for each window, every candidate's fit."""

    windows: list[Window]
    candidates: ForecastCandidates
    fits: list[dict[str, CandidateFit]]
    _outcomes: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def outcome(self, label: str) -> pd.DataFrame:
        """A line for each forecast period whose value is known. `series` numbers the series in order of name."""
        if label not in self._outcomes:
            self._outcomes[label] = self._tabulate([fits[label] for fits in self.fits])
        return self._outcomes[label].copy(deep=False)

    def _tabulate(self, fits: Sequence[CandidateFit]) -> pd.DataFrame:
        names = sorted({window.series.name for window in self.windows})
        numbers = {name: number for number, name in enumerate(names)}
        table = np.empty((sum(window.length for window in self.windows), len(OUTCOME)))
        filled = 0
        briefest = briefest_scaled(window.origin for window in self.windows)
        for window, fit in zip(self.windows, fits, strict=True):
            series, origin, length = window
            regressors = fill_regressors(series.regressors[: origin + length])[origin:]
            prediction, below, above = fit.given(regressors)
            columns: dict[str, Any] = {
                "series": numbers[series.name],
                "origin": window.start,
                "position": window.start + np.arange(length),
                "actual": series.values[origin : origin + length],
                "prediction": prediction,
                "below": below,
                "above": above,
                "floor": fit.floor,
                "scale": fit.scale,
            } | fit.traits._asdict()
            if origin < briefest:
                columns |= {"scale": np.nan, "rms_change": np.nan}
            for column, name in enumerate(OUTCOME):
                table[filled : filled + length, column] = columns[name]
            filled += length
        outcome = pd.DataFrame(table, columns=OUTCOME).astype({"series": int, "origin": int, "position": int})
        return outcome.dropna(subset="actual").reset_index(drop=True)


def backtest(
    windows: Windows, candidates: ForecastCandidates, *, jobs: int | None = None, only: Collection[str] | None = None
) -> Backtest:
    """Every candidate is fitted afresh at every origin, and is handed nothing that comes after it."""
    histories = [(series.head(origin), length) for series, origin, length in windows.windows]
    return Backtest(windows.windows, candidates, fit_all(histories, candidates, jobs, series=windows.series, only=only))


def fit_all(
    histories: Sequence[tuple[TimeSeries, int]],
    candidates: ForecastCandidates,
    jobs: int | None,
    *,
    series: Sequence[TimeSeries] | None = None,
    only: Collection[str] | None = None,
) -> list[dict[str, CandidateFit]]:
    """Fits the candidates, or `only` those with these labels, to each history for its horizon.

    What is learned jointly is learned from `series`, or else from the histories, and never from a history's end on.
    """
    everything = [history for history, _ in histories] if series is None else series
    cutoffs = share_cutoffs([history.end for history, _ in histories])
    singles = sum(not isinstance(candidate, Combination) for candidate in candidates.values())
    work = (
        CELLS_PER_FIT
        * singles
        * sum(1 + min(len(history), MOST_LEARNED) // PERIODS_PER_FIT for history, _ in histories)
    )
    served = {cutoff: np.flatnonzero(np.equal(cutoffs, cutoff)) for cutoff in sorted(set(cutoffs))}
    lessons = [(candidates, known_before(everything, cutoff)) for cutoff in served]
    is_slow = any(isinstance(one, Pooled) for one in candidates.values()) and len(everything) > 1
    learned = parallel_map(learn_jointly, lessons, jobs=jobs if is_slow else 1)
    tasks = [Task(*pair, loan) for pair, loan in zip(histories, lend(histories, everything), strict=True)]
    size = np.clip(len(tasks) // FEWEST_CALLS, 1, MOST_PER_CALL)
    parts = [
        (numbers[first : first + size], taught)
        for numbers, taught in zip(served.values(), learned, strict=True)
        for first in range(0, len(numbers), size)
    ]
    calls = (([tasks[number] for number in numbers], taught, only) for numbers, taught in parts)
    fits: dict[int, dict[str, CandidateFit]] = {}
    for (numbers, _), fitted in zip(parts, parallel_map(fit_together, calls, jobs=jobs, cells=work), strict=True):
        fits.update(zip(numbers, fitted, strict=True))
    return [fits[number] for number in range(len(tasks))]
