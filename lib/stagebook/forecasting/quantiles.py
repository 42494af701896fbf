"""Turns a prediction and its spread into an interval and quantiles: by a bell curve, or as demand that may be zero."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammainc, gammaincinv, ndtri

from stagebook.forecasting.columns import quantile_name
from stagebook.forecasting.paths import NORMAL_95
from stagebook.forecasting.traits import Traits

LOW, HIGH = 0.025, 0.975


def widen(spread: np.ndarray, widening: float, traits: np.ndarray | None) -> np.ndarray:
    """Scales a `below` or an `above`. Counts keep theirs: the factor is learned from bell curves alone."""
    return spread * np.where(np.isnan(_unpacked(traits).order_size), widening, 1.0)


class Distribution(NamedTuple):
    """Of each forecast value. The arrays broadcast against each other, and `traits` has one more axis, for its fields.

    `below` and `above` reach to the ends of a bell curve's 95% interval. For counts they give only the variance.
    """

    prediction: np.ndarray
    below: np.ndarray
    above: np.ndarray
    floor: np.ndarray | float = -np.inf
    traits: np.ndarray | None = None

    @classmethod
    def of(cls, outcome: pd.DataFrame) -> "Distribution":
        """For each line of a backtest's outcome."""
        prediction, below, above = (outcome[name].to_numpy(float) for name in ("prediction", "below", "above"))
        traits = outcome.reindex(columns=list(Traits._fields)).to_numpy(float)
        return cls(prediction, below, above, np.asarray(outcome.get("floor", -np.inf)), traits)

    @property
    def is_count(self) -> np.ndarray:
        return np.broadcast_to(np.isfinite(_unpacked(self.traits).order_size), self.prediction.shape)

    def beside(self, keys: pd.DataFrame, levels: Iterable[float] = ()) -> pd.DataFrame:
        """The `keys` of each series and period, with its prediction, bounds and quantiles."""
        values = {"prediction": self.prediction} | self.columns(levels)
        return keys.assign(**{name: one.ravel() for name, one in values.items()})

    def columns(self, levels: Iterable[float] = ()) -> dict[str, np.ndarray]:
        """`low`, `high` and a quantile for each level, under the names that `predict` gives them."""
        named = {"low": LOW, "high": HIGH} | {quantile_name(level): level for level in sorted(levels)}
        return {name: self.quantile(level) for name, level in named.items()}

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.quantile(LOW), self.quantile(HIGH)

    def fan(self) -> np.ndarray:
        """The prediction, the ends of its 95% interval, and those of its 80% one."""
        return np.array([self.prediction, *self.bounds(), self.quantile(0.1), self.quantile(0.9)])

    def quantile(self, level: float) -> np.ndarray:
        """Whole where the history is. The 95% interval always holds the prediction, however rare a sale is.

        No history rules out a sale, so that of a count also holds one unit.
        """
        unit, is_count = _unpacked(self.traits).unit, self.is_count
        reach = {LOW: -1.0, HIGH: 1.0}.get(level, ndtri(level) / ndtri(HIGH))
        value = self.prediction + reach * (self.above if level > 0.5 else self.below)
        if is_count.any():
            chance, least, shape, scale = self._demand()
            share = 1 - (1 - level) / np.maximum(chance, 1e-300)
            size = least + scale * gammaincinv(shape, share.clip(0))
            value[is_count] = np.where(share > 0, np.maximum(size, least * (1 + 1e-9)), 0)
        is_whole, units = np.isfinite(unit), self.prediction / unit
        value = np.where(is_whole, np.floor(value / unit + 0.5) * unit, value)
        if level >= HIGH:
            held = np.maximum(np.ceil(units - 1e-9), np.where(is_count, 1, -np.inf))
            value = np.maximum(value, np.where(is_whole, held * unit, self.prediction))
        elif level <= LOW:
            value = np.minimum(value, np.where(is_whole, np.floor(units + 1e-9) * unit, self.prediction))
        return np.maximum(value, self.floor) + 0.0  # never -0

    def in_a_sum(self) -> "Distribution":
        """With the spreads that it adds to a sum. A count near zero leaves most of a wide spread unused.

        So a count adds no more than its own interval shows or, since that hides rare orders, than those would give.
        """
        traits = _unpacked(self.traits)
        dispersion = 2 * traits.order_size - np.nan_to_num(traits.unit)  # of random orders with geometric sizes
        orders = NORMAL_95 * np.sqrt((self.prediction * dispersion).clip(0))
        most = np.where(self.is_count, np.maximum(self.quantile(HIGH) - self.prediction, orders), np.inf)
        return self._replace(below=np.minimum(self.below, most), above=np.minimum(self.above, most))

    def deviations(self, actual: np.ndarray) -> np.ndarray:
        """How far out each value lies, in standard deviations of a bell curve.

        A count stands for a range of probabilities, and gets the middle of it.
        """
        error = actual - self.prediction
        miss = np.maximum(abs(error) - 1e-9 * abs(actual), 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            far = np.where(miss > 0, NORMAL_95 * miss / np.where(error > 0, self.above, self.below), 0)
        if (is_count := self.is_count).any():
            chance, least, shape, scale = self._demand(fewest_units=LOW)
            edges = actual[is_count] + np.array([-least, least])
            up_to = 1 - chance + chance * gammainc(shape, (edges - least).clip(0) / scale)
            far[is_count] = abs(ndtri(np.where(actual[is_count] > 0, up_to.mean(axis=0), (1 - chance) / 2)))
        return far

    def _demand(self, fewest_units: float = 0) -> tuple[np.ndarray, ...]:
        """A hurdle model of the counts, with the forecast's mean and variance.

        Orders arrive at random, which gives the chance of any demand. Its size is then a gamma variable above half a
        unit, so that it rounds to one or more. Returns the chance, that half unit, and the gamma's shape and scale.
        A mean under `fewest_units` is raised to it, by stray orders.
        """
        traits = _unpacked(self.traits)
        spread = (self.below + self.above) / 2 / NORMAL_95
        mean, spread, unit, order_size = (
            np.broadcast_to(one, self.prediction.shape)[self.is_count]
            for one in (self.prediction, spread, np.nan_to_num(traits.unit), traits.order_size)
        )
        stray = np.maximum(np.maximum(fewest_units * unit, 1e-12 * order_size) - mean, 0)
        mean, spread = mean + stray, np.sqrt(spread**2 + stray * order_size)
        square = spread**2 + mean**2
        # Orders of one size leave the least variance, so a small variance rules out large ones.
        chance = -np.expm1(-mean / np.clip(spread**2 / mean, 1e-12 * order_size, order_size))
        size = np.maximum(mean / chance, unit)
        chance = mean / size
        variance = np.maximum(square / chance - size**2, 1e-12 * size**2)
        excess = size - unit / 2
        return chance, unit / 2, excess**2 / variance, variance / excess


def _unpacked(traits: np.ndarray | None) -> Traits:
    return Traits() if traits is None else Traits(*np.moveaxis(np.asarray(traits, float), -1, 0))
