"""Forecasts of totals from their own histories. They size the totals' intervals, and can correct the series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_high
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from stagebook.compute.parallel import parallel_map
from stagebook.forecasting.estimation.adjustments import fill_regressors
from stagebook.forecasting.estimation.effects import divided, lift_factors
from stagebook.forecasting.paths import NORMAL_95
from stagebook.forecasting.recipes import CandidateFit, ForecastCandidates, fit_candidates
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.totals.hierarchy import Hierarchy
from stagebook.forecasting.totals.summing import Totals, implied_correlation
from stagebook.forecasting.traits import traits_of

PERIODS_COMPARED = 200
"""The latest of each series, which bounds the memory that many long series take."""


class TotalsPlan(NamedTuple):
    most_fitted: int
    """How many totals may get a direct forecast."""
    is_reconciled: bool = False


@dataclass(frozen=True, eq=False)
class DirectForecasts:
    """Of the totals numbered `fitted`, each over those of its series that are among the `members`."""

    hierarchy: Hierarchy
    histories: Sequence[TimeSeries]
    fits: Sequence[CandidateFit]
    origin: int
    members: np.ndarray
    fitted: np.ndarray
    gaps: np.ndarray
    """Each direct forecast less the sum of its members' forecasts, at each step."""
    half_widths: np.ndarray
    member_widths: np.ndarray

    @cached_property
    def totals(self) -> Totals:
        """Errors move together as far as the one-step residuals did, or further if the direct forecast says so.

        Residuals miss the slow shocks that move all the series, so a total with no direct forecast takes the grand
        total's word on those. Like a combination's, a direct forecast's interval is widened by the disagreement.
        """
        hierarchy, sums = self.hierarchy, self.hierarchy.sums
        residuals = _latest([fit.residuals for fit in self.fits])
        past = implied_correlation(sums, np.linalg.norm(residuals, axis=1), ((sums @ residuals) ** 2).sum(axis=1))
        squared = self.half_widths**2 + (NORMAL_95 * self.gaps) ** 2 / 2
        direct = implied_correlation(self._sums, self.member_widths, squared)
        ahead = np.zeros((len(past), direct.shape[1])) + (direct[0] if len(direct) else 0)
        ahead[self.fitted] = direct
        correlations = np.maximum(past[:, None], ahead)
        return Totals(list(hierarchy.totals), list(hierarchy.series), self.origin, correlations, self._traits())

    def reconciled(self) -> list[CandidateFit]:
        """The series' fits, moved towards the direct forecasts by weighted least squares.

        A series' weight is its interval's width, and a total's the sum of its series', so every level has an equal say.
        The one system to solve has a line per fitted total, however many series there are.
        """
        sums, widths = self._sums, self.member_widths.mean(axis=1)
        weighted = sums * widths
        system = (weighted @ sums.T).toarray() + np.diag(np.where(sums @ widths > 0, sums @ widths, 1))
        fits = list(self.fits)
        for member, shift in zip(self.members, weighted.T @ np.linalg.solve(system, self.gaps), strict=True):
            fits[member] = replace(fits[member], base=fits[member].base + shift)
        return fits

    def _traits(self) -> np.ndarray:
        """A total of one series has that one's, and so the same quantiles. It has stopped when they all have."""
        sums, seasons = self.hierarchy.sums, self.histories[0].layout.seasons
        known = [one.values[np.isfinite(one.values)] for one in self.histories]
        values = sums @ _latest(known)[:, -max(map(len, known)) :]
        members = np.split(sums.indices, sums.indptr[1:-1])
        stopped = np.array([one.traits.stopped if one.volume else PERIODS_COMPARED for one in self.histories], int)
        return np.array(
            [
                self.fits[own[0]].traits if len(own) == 1 else traits_of(line, seasons, stopped[own].min())
                for own, line in zip(members, values, strict=True)
            ]
        )

    @cached_property
    def _sums(self) -> csr_array:
        return self.hierarchy.sums[self.fitted][:, self.members]


def forecast_directly(
    hierarchy: Hierarchy,
    histories: Sequence[TimeSeries],
    fits: Sequence[CandidateFit],
    recipe: ForecastCandidates,
    *,
    most: int = 1,
    jobs: int | None = None,
) -> DirectForecasts:
    """Fits the recipe's first candidate to the totals of the top levels, up to `most` of them. Each is fitted alone.

    The totals cover the periods of the longest forecast among those that reach furthest. A series that is forecast
    from another origin, has stopped, or is too new to show its season, stays out of the direct forecasts.
    """
    layout, chosen = histories[0].layout, next(iter(recipe))
    spans = [(one.end + len(fit.base), len(fit.base)) for one, fit in zip(histories, fits, strict=True)]
    end, steps = span = max(spans)
    lengths = np.array([len(one) if own == span else 0 for one, own in zip(histories, spans, strict=True)])
    if (is_alive := np.array([not one.traits.stopped for one in histories]))[lengths > 0].any():
        lengths *= is_alive
    members = np.flatnonzero(lengths >= min(layout.first_season, lengths.max()))
    top = hierarchy.sums[: hierarchy.top(most)][:, members]
    fitted = np.flatnonzero(top.sum(axis=1) > 1)
    sums = top[fitted]

    # The history goes back as far as half of the members do.
    length = median_high(len(histories[member].recent()) for member in members.tolist())
    plain = [_without_regressors(histories[member], fits[member], length) for member in members.tolist()]
    past, ahead, widths = map(np.array, zip(*plain, strict=True))
    origin, terms = end - steps, len(layout.columns.terms)
    totals = [TimeSeries(values, np.zeros((length, terms)), layout, origin - length) for values in sums @ past]
    direct = parallel_map(fit_candidates, ((total, recipe, steps, [chosen]) for total in totals), jobs=jobs)
    paths = [one[chosen].given(np.zeros((steps, terms))) for one in direct]
    means, below, above = np.reshape(paths, (-1, 3, steps)).transpose(1, 0, 2)
    gaps = means - sums @ ahead
    return DirectForecasts(hierarchy, histories, fits, origin, members, fitted, gaps, (below + above) / 2, widths)


def _without_regressors(history: TimeSeries, fit: CandidateFit, length: int) -> tuple[np.ndarray, ...]:
    """The last values, the forecast and half its interval, all as if the regressors stayed at their medians.

    Before a late start the first season repeats, so that a launch does not look like growth of the total.
    """
    history, steps = history.recent(), len(fit.base)
    values, regressors = history.filled(), fill_regressors(history.regressors)
    usual = np.median(regressors, axis=0) if regressors.size else regressors[0]
    ahead, below, above = fit.given(np.tile(usual, (steps, 1)))
    if regressors.size:
        factors = lift_factors(fit.lifts, np.vstack([regressors, usual]))[0]
        values = divided(values, factors[:-1]) * factors[-1]
        values = values - (regressors - usual) @ np.atleast_2d(fit.effects).mean(axis=0)
    periods = np.arange(len(values) - length, len(values))
    periods = np.where(periods < 0, periods % min(history.layout.first_season, len(values)), periods)
    return values[periods], ahead, (below + above) / 2


def _latest(runs: Sequence[np.ndarray]) -> np.ndarray:
    """The ends of the runs as the lines of one array, with 0 for whatever is missing."""
    lines = np.zeros((len(runs), PERIODS_COMPARED))
    for line, run in zip(lines, runs, strict=True):
        line[max(PERIODS_COMPARED - len(run), 0) :] = run[-PERIODS_COMPARED:]
    return np.nan_to_num(lines)
