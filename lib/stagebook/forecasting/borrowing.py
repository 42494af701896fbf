"""What a series borrows from the others: the seasons and the regressors' effects that it cannot show by itself."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.forecasting.baselines import BLIND_SPREAD
from stagebook.forecasting.calendar.effects import Term
from stagebook.forecasting.calendar.sharing import shared_factors, shared_terms
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.estimation.effects import EffectPrior, divided, fit_effects, is_amount, lift_factors
from stagebook.forecasting.estimation.profiles import (
    NOISE_WEIGHT,
    Profile,
    blend_profile,
    measure_profile,
    season_slots,
)
from stagebook.forecasting.estimation.seasons import LONG_SEASON, estimable_seasons
from stagebook.forecasting.estimation.shrinkage import Prior, priors_from_others
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.traits import since_launch

MOST_LENDERS = 40
MOST_RELATIVES = 8
"""Beside those that borrow at an origin, the longest series lend, and the longest that share each key with one."""
LONGEST_LENT = 400
"""A year of days and a week of half-hours fit. The time that a blend takes grows with the cube of this."""
NOISY_LENDER = 0.85
"""A new series is expected to have this quantile of the lenders' noise. At the median, intervals were too narrow."""
BAND = 12
MOST_BANDS = 6
"""Small series are noisier, so that quantile is taken in bands of lenders of one size, of at least `BAND` each."""
TAYLOR_POWER = 0.5
"""A first guess at the power of the level by which noise falls: 1 for pure counting, 0 for shocks that multiply."""
MOST_CERTAINTY = 10
"""However well the lenders agree on their noise, a new series may be unlike them."""
SMOOTHED_GAIN = 5
"""A long season's own estimate is smoothed, which makes it about this many times as precise as its slots' means."""


@dataclass(eq=False)
class Loan:
    """What the other series lend to one history, for its `recent` periods and then its horizon."""

    factors: np.ndarray
    """The borrowed seasons, as multiples of the level."""
    variances: np.ndarray
    """Of those factors, for the horizon."""
    seasons: list[int] = field(default_factory=list)
    """Those that are borrowed."""
    effects: EffectPrior | None = None
    terms: tuple[Term, ...] = ()
    """The effects of holidays, and of peaks on fixed dates, in all the series together."""
    noise: float = BLIND_SPREAD**2
    """A typical lender's variance around its level and seasons, as a share of the level's square."""
    drift: float = 0.0
    """The same for its level's change, per period."""
    certainty: float = NOISE_WEIGHT
    """That noise counts as this many of the series' own changes."""


class _Account(NamedTuple):
    """One series at one origin. What is known of it is divided out of `values`, one thing after another."""

    history: TimeSeries
    values: np.ndarray
    loan: Loan


def launched(history: TimeSeries) -> TimeSeries:
    """Without any zeros that stand for the time before its launch. Models of sparse demand judge those themselves."""
    first = len(history) - len(since_launch(history.values)) if history.values[0] == 0 else 0
    if not first or history.traits.is_sparse:
        return history
    return history.without_first(first)


def lend(histories: Sequence[tuple[TimeSeries, int]], series: Sequence[TimeSeries]) -> list[Loan | None]:
    """For each history and horizon, what `series` show before that history's end. None if they lend it nothing."""
    loans: list[Loan | None] = [None] * len(histories)
    if len(series) < 2 or not (series[0].layout.seasons or series[0].regressors.shape[1]):
        return loans
    origins = defaultdict(list)
    for number, (history, _) in enumerate(histories):
        origins[history.end].append(number)
    shuffled = [series[number] for number in np.random.default_rng(0).permutation(len(series))]
    for origin, numbers in origins.items():
        borrowers = {histories[number][0].name: histories[number][0] for number in numbers}
        horizon = max(histories[number][1] for number in numbers)
        with np.errstate(all="ignore"):
            lent = _settle([*borrowers.values(), *_lenders(shuffled, borrowers, origin)], horizon)
        for number in numbers:
            loans[number] = lent.get(histories[number][0].name)
    return loans


def _lenders(series: Sequence[TimeSeries], borrowers: dict[str, TimeSeries], origin: int) -> list[TimeSeries]:
    keys_of = series[0].layout.columns.keys_of
    wanted = {key: MOST_RELATIVES for name in borrowers for key in enumerate(keys_of(name))}
    others = [one for one in series if one.start < origin and one.name not in borrowers]
    lenders = []
    for rank, one in enumerate(sorted(others, key=lambda one: one.start - min(one.end, origin))):
        shared = [key for key in enumerate(keys_of(one.name)) if wanted.get(key)]
        for key in shared:
            wanted[key] -= 1
        if shared or rank < MOST_LENDERS:
            lenders.append(one.head(origin - one.start))
    return lenders


def _settle(histories: Sequence[TimeSeries], horizon: int) -> dict[str, Loan]:
    """Each history lends to all the others."""
    recent = [launched(one).recent() for one in histories if is_amount(one.values)]
    accounts = [
        _Account(one, one.filled().copy(), Loan(np.ones(len(one) + horizon), np.zeros(horizon))) for one in recent
    ]
    if len(accounts) < 2:
        return {}
    layout = recent[0].layout
    names = pd.DataFrame([layout.columns.keys_of(one.name) for one in recent])
    keys = np.column_stack([pd.factorize(names[key])[0] for key in names])
    if recent[0].regressors.shape[1]:
        _lend_effects(accounts, keys)
    if terms := shared_terms(histories):
        _lend_holidays(accounts, terms)
    for season in layout.seasons:
        if season <= LONGEST_LENT:
            _lend_season(accounts, keys, season, horizon)
    return {history.name: loan for history, _, loan in accounts if loan.seasons or loan.effects or loan.terms}


def _lend_effects(accounts: Sequence[_Account], keys: np.ndarray) -> None:
    seasons = accounts[0].history.layout.seasons
    regressors = [fill_regressors(account.history.regressors) for account in accounts]
    own = np.array(
        [
            fit_effects(account.values, given, seasons, may_add=False).lifts
            for account, given in zip(accounts, regressors, strict=True)
        ]
    )
    lows, highs = np.array([(given.min(axis=0), given.max(axis=0)) for given in regressors]).transpose(1, 0, 2)
    lent = np.zeros((len(accounts), 3, own.shape[2]))
    lent[:, 1] = np.inf
    for term, (usual, effects, errors, _) in enumerate(own.transpose(2, 1, 0)):
        if not (lends := errors > 0).any():
            continue
        # Prices of different sizes are compared by their elasticities.
        is_alike = (usual >= np.median(lows[lends, term])) & (usual <= np.median(highs[lends, term]))
        units = usual if lows[:, term].min() > 0 and not is_alike.all() else np.ones(len(usual))
        span = np.median(((highs - lows)[:, term] / units)[lends])
        priors = priors_from_others((effects * units)[:, None], np.where(lends, (errors * units) ** 2, np.inf), keys)
        for line, (prior, unit) in enumerate(zip(priors, units, strict=True)):
            if prior:
                lent[line, :, term] = prior.mean[0] / unit, prior.covariance[0, 0] / unit**2 + 1e-300, span * unit
    for (_, values, loan), given, lifts, (mean, variance, span) in zip(accounts, regressors, own, lent, strict=True):
        _, effects, errors, ceilings = lifts
        if np.isfinite(variance).any():
            loan.effects = EffectPrior(mean, variance, span)
        shows_seasons = bool(estimable_seasons(seasons, len(values)))
        trust = np.where(errors > 0, 1 / (1 + errors**2 / variance), 0) * (shows_seasons | np.isinf(variance))
        effects[:], ceilings[:] = mean + trust * (effects - mean), np.inf
        values[:] = divided(values, lift_factors(lifts, given)[0])


def _lend_holidays(accounts: Sequence[_Account], terms: tuple[Term, ...]) -> None:
    for history, values, loan in accounts:
        values[:] = divided(values, shared_factors(history, terms))
        loan.terms = terms


def _lend_season(accounts: Sequence[_Account], keys: np.ndarray, season: int, horizon: int) -> None:
    first, last = min(one.history.start for one in accounts), max(one.history.end for one in accounts)
    every_slot, size = season_slots(accounts[0].history.layout.axis, season, np.arange(first, last + horizon))
    slots = [every_slot[one.history.start - first : one.history.end - first + horizon] for one in accounts]
    profiles: list[Profile] = [
        measure_profile(np.maximum(values, 0), own[:-horizon], size, season, is_sparse=bool(history.traits.is_sparse))
        if not history.traits.stopped
        else Profile(np.ones(size))
        for (history, values, _), own in zip(accounts, slots, strict=True)
    ]
    if not any(np.isfinite(profile.noise) for profile in profiles):
        return
    is_sparse = np.array([account.history.traits.is_sparse for account in accounts], bool)
    expected = _expected_noise(accounts, profiles, is_sparse)
    priors = _season_priors(profiles, keys, is_sparse)
    for (_, values, loan), own, profile, prior, (noise, drift, certainty) in zip(
        accounts, slots, profiles, priors, expected, strict=True
    ):
        if prior is None or not _gains(len(values), season, profile, prior):
            values[:] = divided(values, profile.factors[own[:-horizon]])
            continue
        blend, variances = blend_profile(values, own, profile, prior, noise, drift)
        values[:] = divided(values, blend[:-horizon])
        loan.factors *= blend
        loan.variances += variances
        loan.seasons.append(season)
        loan.noise, loan.drift, loan.certainty = noise, drift, certainty


def _season_priors(profiles: Sequence[Profile], keys: np.ndarray, is_sparse: np.ndarray) -> list[Prior | None]:
    """The scatter of sparse series' factors would pass for doubt about a dense one's, so its own kind comes first."""
    swings, variances = np.array([one.factors - 1 for one in profiles]), np.array([one.variance for one in profiles])
    priors = priors_from_others(swings, variances, keys)
    if not is_sparse.any():
        return priors
    dense = priors_from_others(swings, np.where(is_sparse, np.inf, variances), keys)
    return [prior if sparse else own or prior for prior, own, sparse in zip(priors, dense, is_sparse, strict=True)]


def _expected_noise(accounts: Sequence[_Account], profiles: Sequence[Profile], is_sparse: np.ndarray) -> np.ndarray:
    """For each series, the `Loan`'s noise, drift and certainty, from lenders of about its level.

    Sparse series lend theirs only to each other, and their level is counted in orders.
    A count is never less noisy than Poisson's.
    """
    levels = np.array([max(account.values.mean(), 1e-300) for account in accounts])
    order_sizes = np.nan_to_num([account.history.traits.order_size for account in accounts], nan=1)
    is_count = np.array([account.history.traits.unit >= 1 for account in accounts])
    poisson, levels = is_count / levels, np.where(is_sparse, levels / order_sizes, levels)
    known = np.array([(profile.noise, profile.drift) for profile in profiles])
    expected = np.tile([BLIND_SPREAD**2, 0, NOISE_WEIGHT], (len(accounts), 1))
    for is_of_kind in (is_sparse, ~is_sparse):
        lenders = np.flatnonzero(np.isfinite(known[:, 0]) & is_of_kind)
        if not len(lenders):
            continue
        bands = np.array_split(lenders[levels[lenders].argsort()], np.clip(len(lenders) // BAND, 1, MOST_BANDS))
        numbers = np.searchsorted([levels[band[-1]] for band in bands[:-1]], levels)
        for number, band in enumerate(bands):
            served = is_of_kind & (numbers == number)
            expected[served] = _scaled_noise(known[band], levels[band], levels[served])
    expected[:, 0] = np.maximum(expected[:, 0], poisson)
    return expected


def _scaled_noise(known: np.ndarray, levels: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """At the `wanted` levels, by Taylor's law. The log of a variance with n degrees of freedom varies by about 2/n."""
    middle = np.log(levels).mean()
    sizes, logs = np.log(levels) - middle, np.log(known[:, 0])
    power = np.clip((TAYLOR_POWER - sizes @ logs) / (1 + sizes @ sizes), 0, 1)
    scaled = logs + power * sizes
    # Beyond the largest lender, nothing shows that the noise goes on falling.
    noise = np.exp(np.quantile(scaled, NOISY_LENDER) - power * np.minimum(np.log(wanted) - middle, sizes.max()))
    certainty = np.clip(2 * (len(logs) - 2) / (len(logs) * scaled.var() + 1), NOISE_WEIGHT, MOST_CERTAINTY)
    return np.column_stack(np.broadcast_arrays(noise, np.quantile(known[:, 1], NOISY_LENDER), certainty))


def _gains(length: int, season: int, own: Profile, prior: Prior) -> bool:
    """A series that can show a season borrows it only if the others agree on one, and show it more precisely.

    Without their agreement, noisy M3 series lost by it. So did those with between one and two rounds of a long season.
    """
    doubt = prior.covariance.diagonal().mean()
    do_agree = doubt < np.mean(prior.mean**2)
    if estimable_seasons([season], length):
        return bool(do_agree and doubt < own.variance / (SMOOTHED_GAIN if season > LONG_SEASON else 1))
    return bool(do_agree or season <= LONG_SEASON or np.isinf(own.noise))
