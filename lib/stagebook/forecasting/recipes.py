"""Fits candidates to one series. Everything that learns happens here, so a backtest repeats it all at each origin."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stagebook.errors import InputError
from stagebook.forecasting.baselines import Baseline, SeasonalNaive
from stagebook.forecasting.paths import Candidate, Path, Unsupported
from stagebook.forecasting.regressors import complete, estimate_effects, unexplained
from stagebook.forecasting.series import Series
from stagebook.forecasting.spikes import without_spikes

BASELINE = "seasonal naive"
EXPLOSIVE = "its forecast explodes"
UNSEEN = 2.0
"""A model's own interval takes the model for true. Its variance grows by this much per length of history forecast."""


@dataclass(frozen=True)
class Combination:
    """The mean of the candidates with these labels. Any that cannot forecast a series is left out for it."""

    members: Sequence[str]


Candidates = Mapping[str, Candidate | Combination]


@dataclass(frozen=True, eq=False)
class Fit:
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
    excuses: dict[str, str]
    """Why each of the others could not be fitted."""

    def mean(self, regressors: np.ndarray) -> np.ndarray:
        return np.maximum(self.base + regressors @ self.effects, self.floor)


def resolve_candidates(candidates: Mapping[str, Any]) -> dict[str, Candidate | Combination]:
    """The candidates, checked, with the baseline among them. Combinations lose the members that are not there."""
    entrants = {BASELINE: SeasonalNaive(), **candidates}
    singles = [label for label, candidate in entrants.items() if not isinstance(candidate, Combination)]
    for label, candidate in entrants.items():
        if isinstance(candidate, Combination):
            entrants[label] = Combination([member for member in candidate.members if member in singles])
            if not entrants[label].members:
                raise InputError(f'No member of the candidate "{label}" is in `candidates`. Name others, or remove it.')
        elif isinstance(candidate, type) or not isinstance(candidate, Candidate):
            raise InputError(
                f'The candidate "{label}" needs a method forecast(values, seasons, horizon), as fc.Theta() has. '
                "Write a statsmodels model as fc.Statsmodels(ModelClass, **settings)."
            )
    return entrants


def members_of(label: str, candidates: Candidates) -> list[str]:
    candidate = candidates[label]
    return list(candidate.members) if isinstance(candidate, Combination) else [label]


def recipe_for(label: str, candidates: Candidates) -> dict[str, Candidate | Combination]:
    """That candidate first, then its members and the baseline."""
    return {name: candidates[name] for name in (label, *members_of(label, candidates), BASELINE)}


def fit_candidates(history: Series, candidates: Candidates, horizon: int) -> dict[str, Fit]:
    """A candidate that cannot forecast this history gets the seasonal naive forecast, and an excuse."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # the backtest judges each fit
        prepared = _Prepared(history, horizon)
        paths, excuses = {}, {}
        for label, candidate in candidates.items():
            try:
                if not isinstance(candidate, Combination):
                    paths[label] = prepared.path(candidate)
            except Unsupported as reason:
                excuses[label] = str(reason)
        fits = {}
        for label in candidates:
            members = members_of(label, candidates)
            found = {member: paths[member] for member in members if member in paths}
            fit = prepared.combine(found or {BASELINE: prepared.path(SeasonalNaive())})
            fits[label] = replace(fit, excuses={member: excuses[member] for member in members if member in excuses})
        return fits


class _Prepared:
    """A history with its gaps filled. `rest` is also without its regressors' effects and its spikes."""

    def __init__(self, history: Series, horizon: int) -> None:
        self.floor, self.scale = 0.0 if np.nanmin(history.values) >= 0 else -np.inf, history.scale
        history = history.recent()
        self.history, self.horizon, self.seasons = history, horizon, history.layout.seasons
        self.values, regressors = history.filled(), complete(history.regressors)
        self.effects = estimate_effects(self.values, regressors, self.seasons)
        self.explained = regressors @ self.effects
        self.rest = without_spikes(unexplained(self.values, self.explained), self.seasons)

    def path(self, candidate: Candidate) -> tuple[Path, bool]:
        """The path, and whether the regressors' effects are to be added to it."""
        informed = not isinstance(candidate, Baseline)
        usual = self.explained.mean() * informed
        values = self.rest if informed else self.values
        if len(values) > 1 and np.ptp(values) <= 1e-12 * abs(values).max():
            path = Path.around(np.full(self.horizon, values[-1]), np.zeros(self.horizon), values, "constant")
        else:
            path = _guarded(candidate, values, self.seasons, self.horizon)
        past = (self.explained * informed)[len(values) - len(path.fitted) :]
        return Path(
            path.mean - usual, path.low - usual, path.high - usual, path.fitted - usual + past, path.form
        ), informed

    def combine(self, found: dict[str, tuple[Path, bool]]) -> Fit:
        """The mean path. Its interval is the members' mean interval, widened by how much they disagree."""
        paths, informed = zip(*found.values(), strict=True)
        means = np.array([path.mean for path in paths])
        alike = means + np.array(informed)[:, None] * self.explained.mean()
        disagreement = 1.96 * alike.std(axis=0, ddof=1) if len(paths) > 1 else 0
        unseen = np.sqrt(1 + UNSEEN * np.arange(1, self.horizon + 1) / len(self.values))
        below = np.hypot(np.mean([path.mean - path.low for path in paths], axis=0), disagreement) * unseen
        above = np.hypot(np.mean([path.high - path.mean for path in paths], axis=0), disagreement) * unseen
        shared = min(len(path.fitted) for path in paths)
        fitted = np.mean([path.fitted[len(path.fitted) - shared :] for path in paths], axis=0)
        residuals = self.history.values[len(self.values) - shared :] - fitted
        forms = {label: path.form for label, path in zip(found, paths, strict=True)}
        return Fit(
            means.mean(axis=0),
            below,
            above,
            self.effects * np.mean(informed),
            self.floor,
            self.scale,
            residuals,
            forms,
            {},
        )


def _guarded(candidate: Candidate, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
    """Refuses a forecast that leaves the range of the history by several times its width, however well it fits."""
    try:
        path = candidate.forecast(values.copy(), seasons, horizon)
    except (ValueError, ArithmeticError) as error:
        raise Unsupported(f"its fit failed ({type(error).__name__})") from error
    if not len(path.mean) == len(path.low) == len(path.high) == horizon:
        raise InputError(f"{type(candidate).__name__}.forecast must give {horizon} values for mean, low and high.")
    reach = np.ptp(values) * (1 + 4 * np.arange(1, horizon + 1) / min(len(values), 2 * horizon + 4))
    inside = (values.min() - reach <= path.mean) & (path.mean <= values.max() + reach)
    if not inside.all() or np.isnan([path.low, path.high]).any():
        raise Unsupported(EXPLOSIVE)
    widest = 5 * reach + abs(path.mean)
    return replace(
        path,
        low=np.clip(path.low, path.mean - widest, path.mean),
        high=np.clip(path.high, path.mean, path.mean + widest),
    )
