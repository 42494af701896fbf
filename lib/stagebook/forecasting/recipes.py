"""Fits candidates to one series. Everything that learns happens here, so a backtest repeats it all at each origin."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from stagebook.errors import InputError
from stagebook.forecasting.baselines import Baseline, SeasonalNaive
from stagebook.forecasting.estimation.adjustments import (
    estimate_effects,
    fill_regressors,
    without_effects,
    without_spikes,
)
from stagebook.forecasting.paths import NORMAL_95, ForecastCandidate, Path, Unsupported
from stagebook.forecasting.series import TimeSeries

BASELINE = "seasonal naive"
MODEL_UNCERTAINTY = 2.0
"""A model's own interval takes the model for true, so its variance grows by this much per length of history forecast.

benchmarks/forecasting.py measures the coverage that results.
"""
EXPLOSION_RATE = 4
"""Beyond one range of the history, a forecast may stray this many more per history or two horizons, whichever is less.

Lower would refuse steady growth, and higher would let compounding through.
"""
WIDEST_INTERVAL = 5
"""In those same allowances. It cuts back an interval that undoing a logarithm has blown up."""


@dataclass(frozen=True)
class Combination:
    """The mean of the candidates with these labels. Any that cannot forecast a series is left out for it.

    >>> from stagebook import forecasting as fc
    >>> study = sb.open_study("airline")
    >>> candidates = {"trend": fc.Trend(), "Theta": fc.Theta(), "both": fc.Combination(["trend", "Theta"])}
    >>> sb.compare_forecasts(study, candidates, sb.choose_origins(study, per_series=1)).chosen
    'both'
    """

    members: Sequence[str]


ForecastCandidates = Mapping[str, ForecastCandidate | Combination]


@dataclass(frozen=True, eq=False)
class CandidateFit:
    """One candidate's forecast of one series, before the regressors' `effects` are added and the `floor` applied."""

    base: np.ndarray
    below: np.ndarray
    above: np.ndarray
    effects: np.ndarray
    floor: float
    scale: float
    """MASE's unit, from the same history."""
    residuals: np.ndarray
    forms: dict[str, str]
    """What each model behind it turned out to be."""
    failures: dict[str, str]
    """Why each of the others could not be fitted."""

    def mean(self, regressors: np.ndarray) -> np.ndarray:
        return np.maximum(self.base + regressors @ self.effects, self.floor)


def resolve_candidates(candidates: Mapping[str, Any]) -> dict[str, ForecastCandidate | Combination]:
    """The candidates, checked, with the baseline among them. Combinations lose the members that are not there."""
    resolved = {BASELINE: SeasonalNaive(), **candidates}
    if not isinstance(resolved[BASELINE], SeasonalNaive):
        raise InputError(f'"{BASELINE}" is the baseline of every score. Give your candidate another label.')
    singles = [label for label, candidate in resolved.items() if not isinstance(candidate, Combination)]
    for label, candidate in resolved.items():
        if isinstance(candidate, Combination):
            resolved[label] = Combination([member for member in candidate.members if member in singles])
            if not resolved[label].members:
                raise InputError(f'No member of the candidate "{label}" is in `candidates`. Name others, or remove it.')
        elif isinstance(candidate, type) or not isinstance(candidate, ForecastCandidate):
            raise InputError(
                f'The candidate "{label}" needs a method forecast(values, seasons, horizon), as fc.Theta() has. '
                "Write a statsmodels model as fc.Statsmodels(ModelClass, **settings)."
            )
    return resolved


def members_of(label: str, candidates: ForecastCandidates) -> list[str]:
    candidate = candidates[label]
    return list(candidate.members) if isinstance(candidate, Combination) else [label]


def recipe_for(label: str, candidates: ForecastCandidates) -> dict[str, ForecastCandidate | Combination]:
    """That candidate first, then its members and the baseline."""
    return {name: candidates[name] for name in (label, *members_of(label, candidates), BASELINE)}


def fit_candidates(history: TimeSeries, candidates: ForecastCandidates, horizon: int) -> dict[str, CandidateFit]:
    """A candidate that cannot forecast this history gets the seasonal naive forecast, and a note of why."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # the backtest judges each fit
        prepared = _Prepared(history, horizon)
        paths, failures = {}, {}
        for label, candidate in candidates.items():
            if isinstance(candidate, Combination):
                continue
            try:
                paths[label] = prepared.forecast(candidate)
            except Unsupported as reason:
                failures[label] = str(reason)
        fits = {}
        for label in candidates:
            members = members_of(label, candidates)
            fitted = {member: paths[member] for member in members if member in paths}
            failed = {member: failures[member] for member in members if member in failures}
            fits[label] = prepared.average(fitted or {BASELINE: prepared.forecast(SeasonalNaive())}, failed)
        return fits


class _Member(NamedTuple):
    path: Path
    uses_regressors: bool
    """If so, their effects are still to be added to the path."""


class _Prepared:
    """A history with its missing values interpolated. `rest` is also without its regressors' effects and its spikes."""

    def __init__(self, history: TimeSeries, horizon: int) -> None:
        self.floor = 0.0 if np.nanmin(history.values) >= 0 else -np.inf
        self.scale = history.scale
        self.horizon = horizon
        self.seasons = history.layout.seasons
        self.history = history.recent()
        self.values = self.history.filled()
        regressors = fill_regressors(self.history.regressors)
        self.effects = estimate_effects(self.values, regressors, self.seasons)
        self.explained = regressors @ self.effects
        self.rest = without_spikes(without_effects(self.values, self.explained), self.seasons)

    def forecast(self, candidate: ForecastCandidate) -> _Member:
        if isinstance(candidate, Baseline):
            return _Member(_guarded(candidate, self.values, self.seasons, self.horizon), uses_regressors=False)
        path = _guarded(candidate, self.rest, self.seasons, self.horizon)
        usual = self.explained.mean()
        fitted = path.fitted - usual + _last(self.explained, len(path.fitted))
        path = Path(path.mean - usual, path.low - usual, path.high - usual, fitted, path.form)
        return _Member(path, uses_regressors=True)

    def average(self, members: dict[str, _Member], failures: dict[str, str]) -> CandidateFit:
        """The mean path. Its interval is the members' mean interval, widened by how much they disagree."""
        paths = [member.path for member in members.values()]
        uses_regressors = np.array([member.uses_regressors for member in members.values()])
        means = np.array([path.mean for path in paths])
        comparable = means + np.where(uses_regressors, self.explained.mean(), 0)[:, None]
        disagreement = NORMAL_95 * comparable.std(axis=0, ddof=1) if len(paths) > 1 else 0
        inflation = np.sqrt(1 + MODEL_UNCERTAINTY * np.arange(1, self.horizon + 1) / len(self.values))
        shared = min(len(path.fitted) for path in paths)
        fitted = np.mean([_last(path.fitted, shared) for path in paths], axis=0)
        return CandidateFit(
            base=means.mean(axis=0),
            below=np.hypot(np.mean([path.mean - path.low for path in paths], axis=0), disagreement) * inflation,
            above=np.hypot(np.mean([path.high - path.mean for path in paths], axis=0), disagreement) * inflation,
            effects=self.effects * uses_regressors.mean(),
            floor=self.floor,
            scale=self.scale,
            residuals=_last(self.history.values, shared) - fitted,
            forms={label: member.path.form for label, member in members.items()},
            failures=failures,
        )


def _last(values: np.ndarray, how_many: int) -> np.ndarray:
    """Unlike `values[-how_many:]`, this is empty for 0."""
    return values[len(values) - how_many :]


def _guarded(candidate: ForecastCandidate, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
    """Refuses a forecast that leaves the range of the history by several times its width, however well it fits."""
    if len(values) > 1 and np.ptp(values) <= 1e-12 * abs(values).max():
        return Path.around(np.full(horizon, values[-1]), np.zeros(horizon), values, "constant")
    try:
        path = candidate.forecast(values.copy(), seasons, horizon)
    except (ValueError, ArithmeticError) as error:
        raise Unsupported(f"its fit failed ({type(error).__name__})") from error
    if not isinstance(path, Path):
        raise InputError(
            f"{type(candidate).__name__}.forecast must give an fc.Path. End it with:\n\n"
            "    return fc.Path.around(mean, standard_errors, fitted)"
        )
    if not len(path.mean) == len(path.low) == len(path.high) == horizon:
        raise InputError(f"{type(candidate).__name__}.forecast must give {horizon} values for mean, low and high.")
    span = min(len(values), 2 * horizon + 4)
    allowance = np.ptp(values) * (1 + EXPLOSION_RATE * np.arange(1, horizon + 1) / span)
    inside = (values.min() - allowance <= path.mean) & (path.mean <= values.max() + allowance)
    if not inside.all() or np.isnan([path.low, path.high]).any():
        raise Unsupported("its forecast explodes")
    widest = WIDEST_INTERVAL * allowance + abs(path.mean)
    return replace(
        path,
        low=np.clip(path.low, path.mean - widest, path.mean),
        high=np.clip(path.high, path.mean, path.mean + widest),
    )
