"""One regression model that forecasts every step of every series directly."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.errors import InputError
from stagebook.forecasting.borrowing import lend
from stagebook.forecasting.estimation.effects import lift_factors
from stagebook.forecasting.paths import TOO_SHORT, Path, Unsupported
from stagebook.forecasting.pooled.design import Design, Stack, shortest_past
from stagebook.forecasting.prepared import Prepared
from stagebook.forecasting.series import TimeSeries
from stagebook.language import N_, tr

ROWS = {"quick": 8_000, "standard": 30_000, "thorough": 150_000}
"""The most training rows that each level of `modeling.effort` buys. A row is one step ahead of one origin."""
PERIODS_PER_ROW = 2
PERIODS_PER_SERIES = 100
"""Rows come from random series with so many periods per row in all. Preparing a series costs that many more."""
FEWEST_ORIGINS = 300
"""A judgement: from fewer, trees learn too little to be worth their time."""
SCENARIOS = 104
"""The recent periods whose regressors are tried on the model: two years of weeks."""
LARGEST_MISS = 20
"""In typical misses. A larger target counts as this, so that one wild value cannot steer a squared loss."""
TOO_FEW = N_("there are too few periods to learn from, sparse series aside")


@dataclass(frozen=True)
class Pooled:
    """Any scikit-learn regressor, fitted to all the series on their lags, the calendar, the regressors and the keys.

    `effort` caps its training rows. Series of sparse demand are left to other candidates.

    >>> from sklearn.ensemble import HistGradientBoostingRegressor
    >>> from stagebook import forecasting as fc
    >>> fc.Pooled(HistGradientBoostingRegressor(loss="absolute_error"), effort="quick").effort
    'quick'
    """

    regressor: Any
    effort: str = "standard"
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.regressor, type) or not hasattr(self.regressor, "predict"):
            raise InputError(tr("fc.Pooled needs a regressor, as in fc.Pooled(HistGradientBoostingRegressor())."))
        if self.effort not in ROWS:
            raise InputError(
                tr("effort is {effort}, but must be one of {known}.", effort=repr(self.effort), known=", ".join(ROWS))
            )

    def learn(self, series: Sequence[TimeSeries]) -> "PooledModel":
        """The model of these series, which all end at or before one cutoff."""
        from sklearn.base import clone

        rng, most_rows = np.random.default_rng(self.seed), ROWS[self.effort]
        drawn = _draw_series(series, PERIODS_PER_ROW * most_rows, rng)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            loans = lend([(one, 1) for one in drawn], drawn)
            prepared = [Prepared(one, 1, loan) for one, loan in zip(drawn, loans, strict=True)]
            design = Design.of(prepared)
            steps, features, misses = design.training_rows(Stack(prepared), most_rows, rng)
        if len(misses) < FEWEST_ORIGINS:
            raise Unsupported(tr(TOO_FEW))
        typical = _typical_miss(steps, misses, design.layout.horizon)
        targets = np.clip(misses / typical[steps], -LARGEST_MISS, LARGEST_MISS)
        regressor = clone(self.regressor)
        unseeded = [name for name, value in regressor.get_params().items() if "random_state" in name and value is None]
        regressor.set_params(**dict.fromkeys(unseeded, self.seed)).fit(features, targets)
        form = tr(
            "{regressor} on {rows:,} rows of {series:,} series",
            regressor=type(regressor).__name__,
            rows=len(targets),
            series=len(drawn),
        )
        return PooledModel(design, regressor, typical, float(np.quantile(abs(targets), 0.95)), form)


class PooledForecast(NamedTuple):
    """The forecast of one history's `rest`, and what the model adds to the effects that `Prepared` puts back.

    That is `offset`, plus `effects` times the regressors. Both have a line per step.
    """

    path: Path
    offset: np.ndarray
    effects: np.ndarray


@dataclass(frozen=True, eq=False)
class PooledModel:
    """Its intervals are as wide as the first guess's misses, which the regressor's own fit cannot flatter."""

    design: Design
    regressor: Any
    typical: np.ndarray
    """The first guess's mean miss at each step, in units."""
    half_width: float
    """Of a 95% interval, in typical misses."""
    form: str

    def forecast_many(self, prepared: Sequence[Prepared]) -> list[PooledForecast | Unsupported]:
        """For each history its forecast, or why it has none."""
        results: list[Any] = [_obstacle(one) for one in prepared]
        for batch in self.design.batches(np.flatnonzero([obstacle is None for obstacle in results])):
            for at, forecast in zip(batch, self._forecast([prepared[at] for at in batch]), strict=True):
                results[at] = forecast
        return results

    def _forecast(self, prepared: Sequence[Prepared]) -> list[PooledForecast]:
        stack = Stack(prepared)
        origins = self.design.describe(stack, stack.ends)

        def predict(steps: np.ndarray, regressors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            rows = origins.rows(steps, regressors)
            features, scale = self.design.with_fields(rows, stack, stack.ends, steps), rows.unit * self.typical[steps]
            misses = self.regressor.predict(features.reshape(steps.size, -1))
            return rows.guess + scale * misses.reshape(steps.shape), scale

        steps = np.tile(np.arange(max(one.horizon for one in prepared)), (len(prepared), 1))
        means, scales = predict(steps, np.repeat(origins.usual, steps.shape[1], axis=1))
        offsets, effects = np.zeros(steps.shape), np.zeros((*steps.shape, stack.regressors.shape[1]))
        if effects.size:
            # A saved forecast holds no trees. So it gets the line through the model's answers to the series' own
            # recent values of the regressors, and the backtest scores that line.
            tried = stack.around(stack.regressors, stack.ends, -1 - np.arange(SCENARIOS) % stack.lengths[:, None])
            at = np.array([np.random.default_rng(0).integers(one.horizon, size=SCENARIOS) for one in prepared])
            lifts = [lift_factors(one.relative.effects.lifts, x)[0] for one, x in zip(prepared, tried, strict=True)]
            answers = (predict(at, tried)[0] - np.take_along_axis(means, at, axis=1)) * np.array(lifts)
            sizes = np.where(origins.is_amount, means.clip(0), 1)
            intercepts, slopes = _lines(tried - origins.usual, answers, np.take_along_axis(sizes, at, axis=1))
            effects = sizes[..., None] * slopes
            offsets = sizes * intercepts - (effects * origins.usual).sum(axis=2)

        forecasts = []
        for line, one in enumerate(prepared):
            ahead = line, slice(one.horizon)
            mean, width = means[ahead], self.half_width * scales[ahead]
            fitted = origins.fitted[line, -(len(one.rest) - 1) :]
            coming = slice(len(one.rest), len(one.rest) + one.horizon)
            factors = one.calendar.factor[coming] * one.relative.loan.factors[coming]
            path = Path(mean, mean - width, mean + width, fitted, self.form)
            forecasts.append(PooledForecast(path, offsets[ahead] * factors, effects[ahead] * factors[:, None]))
        return forecasts


def _draw_series(series: Sequence[TimeSeries], most_periods: int, rng: np.random.Generator) -> list[TimeSeries]:
    drawn, periods = [], 0
    for number in rng.permutation(len(series)):
        one = series[number]
        if periods < most_periods and len(one) > shortest_past(one.layout) and not one.traits.is_sparse:
            drawn.append(one)
            periods += len(one.recent()) + PERIODS_PER_SERIES
    if sum(len(one) - shortest_past(one.layout) for one in drawn) < FEWEST_ORIGINS:
        raise Unsupported(tr(TOO_FEW))
    return drawn


def _obstacle(prepared: Prepared) -> Unsupported | None:
    if prepared.traits.is_sparse:
        return Unsupported(tr("its demand is sparse"))
    if len(prepared.rest) < shortest_past(prepared.history.layout) or prepared.relative.is_new:
        return Unsupported(tr(TOO_SHORT))
    return None


def _typical_miss(steps: np.ndarray, misses: np.ndarray, horizon: int) -> np.ndarray:
    """A power of the step, which carries on past the steps that the histories reach."""
    rows = pd.DataFrame({"step": steps + 1, "size": abs(misses) + 1e-9})
    logs = np.log(rows.groupby(np.log2(steps + 1).astype(int)).quantile(0.75))
    power = np.clip(np.polyfit(logs["step"], logs["size"], 1)[0], 0, 1) if len(logs) > 1 else 0
    growth = np.arange(1, horizon + 1) ** power
    sizes = rows["size"].to_numpy() / growth[steps]
    return growth * np.minimum(sizes, np.quantile(sizes, 0.99)).mean()


def _lines(regressors: np.ndarray, answers: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each series, the intercept and the slopes that, times `sizes`, come closest to the answers."""
    spreads = np.ptp(regressors, axis=1, keepdims=True)
    scaled = np.divide(regressors, spreads, out=np.zeros_like(regressors), where=spreads > 0)
    design = np.dstack([np.ones(answers.shape), scaled]) * sizes[..., None]
    line = (np.linalg.pinv(design, rtol=1e-3) @ answers[..., None]).mT
    return line[..., 0], np.divide(line[..., 1:], spreads, out=np.zeros_like(spreads), where=spreads > 0)
