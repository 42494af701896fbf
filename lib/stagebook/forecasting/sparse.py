"""Sparse demand: a smoothed rate, whose memory and trend are learned from all the sparse series together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.signal import lfilter
from scipy.special import chdtrc, softmax

from stagebook.forecasting.baselines import Mean
from stagebook.forecasting.estimation.seasons import LONG_SEASON, estimable_seasons
from stagebook.forecasting.paths import NORMAL_95, Path, Unsupported, form_of
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.traits import is_sparse, since_launch
from stagebook.language import tr, trc

DISCOUNTS = np.array([1, 0.995, 0.98, 0.95, 0.9, 0.8])
"""How much a period counts against the next: from a plain mean to a memory of five periods."""
LEAST_WEIGHT = 0.003
"""Of a discount that the other series reject, so that a series which has clearly changed can still take it."""
HEDGE = 0.1
"""When a rate is judged, this share of it is the plain mean, so that one sale after a long pause does not decide."""
MOST_TEACHERS = 500
"""More series would hardly change the weights or the trend."""
FEWEST_FOR_TREND = 8
CLEAR_TREND = 2
"""In standard errors. A smaller common trend is taken for chance, and a larger one is shrunk by as much."""
SEASON_ALARMS = 0.002
"""The level of the test for a season. Most sparse series have too few sales to show one."""
LONGEST_PATTERN = 7 * LONG_SEASON
"""A week of hours. A longer season has too few sales in each of its periods."""


@dataclass(frozen=True)
class SmoothedRate:
    """The mean demand per period, with older periods discounted. It is for series in which many periods have none.

    Each of six discounts gets a weight by how well it would have forecast the series. The `weights` before that, and
    the `growth` per period, are learned from the study's sparse series unless they are given.

    >>> from stagebook import forecasting as fc
    >>> fc.SmoothedRate().forecast(np.tile([0.0, 2, 0, 0, 1, 0], 8), seasons=(), horizon=2).mean.round(1).tolist()
    [0.5, 0.5]
    """

    weights: tuple[float, ...] | None = None
    growth: float | None = None

    def learn(self, series: Sequence[TimeSeries]) -> "SmoothedRate":
        """A copy with what the sparse ones among these series have in common."""
        shuffled = (series[number] for number in np.random.default_rng(0).permutation(len(series)))
        sparse = islice((one for one in shuffled if is_sparse(one.values, one.layout.seasons)), MOST_TEACHERS)
        demands = [_Demand(one.recent().filled(), one.layout.seasons, one.layout.horizon) for one in sparse]
        demands = [demand for demand in demands if demand.dispersion > 0]
        if not demands:
            return self
        growth = _common_growth(demands) if self.growth is None else self.growth
        weights = softmax(np.sum([demand.smooth(growth)[2] for demand in demands], axis=0)) + LEAST_WEIGHT
        return replace(self, weights=self.weights or tuple(weights.tolist()), growth=growth)

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        """The next `horizon` periods after `values`, whose pattern repeats every `seasons` periods."""
        demand, growth = _Demand(values, seasons, horizon), self.growth or 0.0
        if not demand.dispersion > 0:
            raise Unsupported(tr("it shows no demand that varies"))
        rates, exposures, evidence = demand.smooth(growth)
        weights = softmax(evidence + np.log(self.weights or 1))
        size, steps = len(demand.values), np.arange(1, horizon + 1)
        # The trend is damped so that it never goes as far again as it has come.
        factors = demand.factors * np.exp(growth * np.r_[np.arange(1 - size, 1), steps / (1 + steps / size)])
        last, rate = rates[:, -1], weights @ rates[:, -1]
        drift = np.outer((1 - DISCOUNTS) ** 2, steps - 1) + 1 / ((1 + DISCOUNTS) * exposures / 2)[:, None]
        doubt = demand.dispersion * (weights * last) @ drift + weights @ (last - rate) ** 2
        ahead = factors[size:]
        error = np.sqrt(demand.dispersion * rate * ahead + doubt * ahead**2)
        memory = tr("a steady rate") if weights @ DISCOUNTS > 1 - 1 / size else tr("a changing rate")
        form = form_of(memory, tr("common trend") if growth else "", trc("form", "season") if demand.has_season else "")
        return Path.around(rate * ahead, error, (weights @ rates[:, :-1]) * factors[1:size], form)


def after_stop(values: np.ndarray, stopped: int, horizon: int) -> Path:
    """The mean of the last `stopped` periods or, if they are all zero, a small chance of one like those before.

    If one pause in n outlasts n periods, then one period in n² is the one that ends a pause.
    """
    if (trickle := values[-stopped:].clip(0)).any():
        return replace(Mean().forecast(trickle, (), horizon), form=tr("demand has become a trickle"))
    life = since_launch(values[: max(len(values) - stopped, 1)]).clip(0)
    chance = 1 / (1 + stopped * np.mean(life > 0)) ** 2
    mean = np.full(horizon, chance * life.mean())
    reach = NORMAL_95 * np.sqrt(chance * np.mean(life**2) - mean**2)
    return Path(mean, mean - reach, mean + reach, np.zeros(min(stopped, len(values))), tr("demand has stopped"))


class _Demand:
    """A history from its launch on, as orders that arrive at random, at a rate times each period's seasonal factor."""

    def __init__(self, values: np.ndarray, seasons: Sequence[int], horizon: int) -> None:
        self.values, self.horizon = since_launch(values.astype(float)), horizon
        size = len(self.values)
        self.factors, self.has_season, self.dispersion = np.ones(size + horizon), False, 0.0
        if size < 2 or not self.values.sum() > 0:
            return
        for season in estimable_seasons(seasons, size):
            if season <= LONGEST_PATTERN:
                self._add_season(season)
        # From changes between neighbours, so that a moving level is not taken for noise.
        now, before = self.factors[1:size], self.factors[: size - 1]
        changes = self.values[1:] * before - self.values[:-1] * now
        self.dispersion = (changes**2).sum() / (now * before * (now + before)).sum() / self.values.mean()
        """The variance per unit of demand."""

    def smooth(self, growth: float) -> tuple[np.ndarray, ...]:
        """For each discount: the rate after each period, the exposure behind the last, and the evidence for it.

        That is the Poisson quasi-likelihood of the rates, as forecasts of the mean over the horizon that followed.
        """
        size = len(self.values)
        both = np.array([self.values, self.factors[:size] * np.exp(growth * np.arange(1 - size, 1))])
        sums, exposures = np.array([lfilter([1], [1, -discount], both) for discount in DISCOUNTS]).transpose(1, 0, 2)
        rates = sums.clip(0) / exposures
        origins, totals = np.flatnonzero(rates[0, :-1]), both.cumsum(axis=1)
        sold, exposed = totals[:, np.minimum(origins + self.horizon, size - 1)] - totals[:, origins]
        hedged = (1 - HEDGE) * rates[:, origins] + HEDGE * rates[0, origins]
        evidence = (np.log(hedged) @ sold - hedged @ exposed) / min(self.horizon, size) / self.dispersion
        return rates, exposures[:, -1], evidence

    def _add_season(self, season: int) -> None:
        """Each period's share of the demand, if they clearly differ, and shrunk by as much as chance could explain."""
        size = len(self.values)
        slots = np.arange(len(self.factors)) % season
        exposure = np.bincount(slots[:size], self.factors[:size])
        sold = np.bincount(slots[:size], self.values).clip(0)
        expected = exposure * sold.sum() / exposure.sum()
        within = self.values - (sold / exposure)[slots[:size]] * self.factors[:size]
        # Few sales leave too little variation within the periods to go by, so the size of a sale counts too.
        sizes = (self.values @ self.values) / sold.sum() * np.mean(self.values <= 0)
        dispersion = max((within @ within) * size / (size - season) / sold.sum(), sizes, 1e-12 * sold.mean())
        statistic = ((sold - expected) ** 2 / expected).sum() / dispersion
        if chdtrc(season - 1, statistic) < SEASON_ALARMS:
            self.factors *= (1 + (1 - (season - 1) / statistic) * (sold / expected - 1))[slots]
            self.has_season = True


def _common_growth(demands: Sequence[_Demand]) -> float:
    """Per period: one scoring step of a Poisson regression on time, in which each series has a level of its own.

    Series may move together, so the standard error is the larger of one over series and one over periods.
    """
    if len(demands) < FEWEST_FOR_TREND:
        return 0.0
    scores, information = np.zeros((2, len(demands), max(len(demand.values) for demand in demands)))
    for line, demand in enumerate(demands):
        size = len(demand.values)
        factors, orders = demand.factors[:size], demand.values / demand.dispersion
        expected = factors * orders.sum() / factors.sum()
        time = np.arange(size) - np.average(np.arange(size), weights=factors)
        scores[line, -size:], information[line, -size:] = (orders - expected) * time, expected * time**2
    growth = scores.sum() / information.sum()
    left = scores - growth * information
    variance = max((left.sum(axis=axis) ** 2).sum() for axis in (0, 1)) / information.sum() ** 2
    return float(growth - CLEAR_TREND**2 * variance / growth) if growth**2 > CLEAR_TREND**2 * variance else 0.0
