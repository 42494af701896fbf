"""Fits candidates to one series. Everything that learns happens here, so a backtest repeats it all at each origin."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from stagebook.errors import InputError
from stagebook.forecasting.baselines import SeasonalNaive
from stagebook.forecasting.borrowing import Loan, launched
from stagebook.forecasting.cutoffs import JointCandidate
from stagebook.forecasting.estimation.effects import apply_lifts
from stagebook.forecasting.estimation.seasons import LONG_SEASON
from stagebook.forecasting.intraday import is_intraday
from stagebook.forecasting.paths import NORMAL_95, ForecastCandidate, Path, Unsupported
from stagebook.forecasting.pooled.model import Pooled, PooledForecast, PooledModel
from stagebook.forecasting.prepared import Member, Prepared, latest
from stagebook.forecasting.relative import Borrowed
from stagebook.forecasting.series import TimeSeries
from stagebook.forecasting.traits import Traits, is_steady
from stagebook.language import NC_, tr

BASELINE = "seasonal naive"
STOCK_LABELS = (
    NC_("model", "naive"),
    NC_("model", "seasonal naive"),
    NC_("model", "drift"),
    NC_("model", "mean"),
    NC_("model", "smoothed rate"),
    NC_("model", "double seasonal"),
    NC_("model", "direct regression"),
    NC_("model", "linear trend"),
    NC_("model", "exponential smoothing"),
    NC_("model", "median drift"),
    NC_("model", "transformed trend"),
    NC_("model", "transformed smoothing"),
    NC_("model", "seasonal ARIMA"),
    NC_("model", "airline model"),
    NC_("model", "given ARIMA"),
    NC_("model", "pooled boosting"),
    NC_("model", "combination"),
)
"""Those of the modeling notebook that pages translate. Code and `forecasting.model` use them as they are."""
FEWEST_ROUNDS = 3
"""Of a season, for seasonal terms. With fewer, the airline model made the combination worse on M3's monthly series."""
MODEL_UNCERTAINTY = 2.0
"""A model's own interval takes the model for true, so its variance grows by this much per length of history forecast.

benchmarks/forecasting.py measures the coverage that results.
"""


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
    if_sparse: Sequence[str] = ()
    """These take the members' place for a series of sparse demand, or of counts at a steady rate."""
    if_intraday: Sequence[str] = ()
    """And these for any other that has two weeks or more of hours or minutes."""
    if_seasonal: Sequence[str] = ()
    """These join the `members` for a series with three rounds of a season of up to 24 periods."""
    if_supported: Sequence[str] = ()
    """These join with the weight, if any, that the backtest supports."""
    joined: Sequence[tuple[str, float]] = ()
    """Those that have joined, each with its weight against all that came before it."""

    @property
    def labels(self) -> list[str]:
        """Every candidate that it may draw on."""
        return list(dict.fromkeys(chain(*self._kinds, dict(self.joined))))

    @property
    def _kinds(self) -> tuple[Sequence[str], ...]:
        return self.members, self.if_sparse, self.if_intraday, self.if_seasonal, self.if_supported

    def members_for(self, history: TimeSeries) -> Sequence[str]:
        if self.if_sparse and history.traits.is_sparse:
            return self.if_sparse
        if self.if_intraday and is_intraday(history.layout.seasons, len(launched(history))):
            return self.if_intraday
        if self.if_sparse and is_steady(history.recent().values, history.layout.seasons):
            return self.if_sparse
        season = history.layout.first_season
        if 1 < season <= LONG_SEASON and len(history) >= FEWEST_ROUNDS * season:
            return [*self.members, *self.if_seasonal]
        return self.members

    def among(self, labels: Collection[str]) -> "Combination":
        """Without the members that have none of these labels."""
        kinds: list[Any] = [[label for label in kind if label in labels] for kind in self._kinds]
        return replace(Combination(*kinds), joined=[pair for pair in self.joined if pair[0] in labels])


Candidate = ForecastCandidate | JointCandidate | Pooled | PooledModel | Combination | Unsupported
ForecastCandidates = Mapping[str, Candidate]


@dataclass(frozen=True, eq=False)
class CandidateFit:
    """One candidate's forecast of one series, before the regressors' `effects` are added and the `floor` applied."""

    base: np.ndarray
    below: np.ndarray
    above: np.ndarray
    effects: np.ndarray
    """One per regressor term, or a line of them per step."""
    floor: float
    scale: float
    """MASE's unit, from the same history."""
    residuals: np.ndarray
    forms: dict[str, str]
    """What each model behind it turned out to be."""
    failures: dict[str, str]
    """Why each of the others could not be fitted."""
    lifted: np.ndarray
    """The part of `base` that regressors multiply."""
    lifts: np.ndarray
    """By how much, as `apply_lifts` reads it."""
    borrowed: Borrowed
    traits: Traits = field(default_factory=Traits)

    def given(self, regressors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The forecast at these values of the regressors, and how far its interval reaches below and above it."""
        mean = self.base + (regressors * self.effects).sum(axis=1)
        mean, below, above = apply_lifts(mean, self.below, self.above, self.lifted, self.lifts, regressors)
        return np.maximum(mean, self.floor), below, above

    def mean(self, regressors: np.ndarray) -> np.ndarray:
        return self.given(regressors)[0]


def resolve_candidates(candidates: Mapping[str, Any]) -> dict[str, Candidate]:
    """The candidates, checked, with the baseline among them. Combinations lose the members that are not there."""
    resolved = {BASELINE: SeasonalNaive(), **candidates}
    if not isinstance(resolved[BASELINE], SeasonalNaive):
        raise InputError(
            tr('"{label}" is the baseline of every score. Give your candidate another label.', label=BASELINE)
        )
    singles = [label for label, candidate in resolved.items() if not isinstance(candidate, Combination)]
    for label, candidate in resolved.items():
        if isinstance(candidate, Combination):
            resolved[label] = candidate.among(singles)
            if not resolved[label].members:
                raise InputError(
                    tr(
                        'No member of the candidate "{label}" is in `candidates`. Name others, or remove it.',
                        label=label,
                    )
                )
        elif isinstance(candidate, type) or not isinstance(candidate, ForecastCandidate | JointCandidate):
            raise InputError(
                tr(
                    'The candidate "{label}" needs a method forecast(values, seasons, horizon), as fc.Theta() has. '
                    "Write a statsmodels model as fc.Statsmodels(ModelClass, **settings).",
                    label=label,
                )
            )
    return resolved


def recipe_for(label: str, candidates: ForecastCandidates) -> dict[str, Candidate]:
    """That candidate first, then its members and the baseline."""
    candidate = candidates[label]
    members = candidate.labels if isinstance(candidate, Combination) else []
    return {name: candidates[name] for name in (label, *members, BASELINE)}


def learn_jointly(candidates: ForecastCandidates, series: Sequence[TimeSeries]) -> dict[str, Candidate]:
    """The candidates, with each joint one replaced by what it learns from these series, or by why it cannot."""
    learned = dict(candidates)
    for label, candidate in candidates.items():
        if isinstance(candidate, JointCandidate):
            try:
                learned[label] = candidate.learn(series)
            except Unsupported as reason:
                learned[label] = Unsupported(str(reason))
    return learned


class Task(NamedTuple):
    history: TimeSeries
    horizon: int
    loan: Loan | None = None


def fit_candidates(
    history: TimeSeries,
    candidates: ForecastCandidates,
    horizon: int,
    only: Collection[str] | None = None,
    loan: Loan | None = None,
) -> dict[str, CandidateFit]:
    """The fit of each candidate, or `only` of some, for which no more is fitted than they need.

    A candidate that cannot forecast this history gets the seasonal naive forecast, and a note of why.
    """
    return fit_together([Task(history, horizon, loan)], candidates, only)[0]


def fit_together(
    tasks: Sequence[Task], candidates: ForecastCandidates, only: Collection[str] | None = None
) -> list[dict[str, CandidateFit]]:
    """The same for several histories, which a pooled model forecasts in one go."""
    wanted = {label: one for label, one in candidates.items() if only is None or label in only}
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # the backtest judges each fit
        prepared = [Prepared(*task) for task in tasks]
        models = {label: one for label, one in candidates.items() if isinstance(one, PooledModel)}
        pooled = {label: model.forecast_many(prepared) for label, model in models.items()}
        return [
            _fit(task.history, prepared[at], {**candidates, **{label: pooled[label][at] for label in pooled}}, wanted)
            for at, task in enumerate(tasks)
        ]


def _fit(
    history: TimeSeries, prepared: Prepared, candidates: Mapping[str, Any], wanted: ForecastCandidates
) -> dict[str, CandidateFit]:
    attempt = cache(lambda label: _attempt(prepared, candidates[label]))

    def mean_of(labels: Sequence[str]) -> CandidateFit:
        fitted = {label: attempt(label) for label in labels if isinstance(attempt(label), Member)}
        failures = {label: attempt(label) for label in labels if label not in fitted}
        fit = _average(prepared, fitted or {BASELINE: prepared.forecast(SeasonalNaive())}, failures)
        for pooled in (candidates[label] for label in fitted if isinstance(candidates[label], PooledForecast)):
            offset, effects = pooled.offset / len(fitted), pooled.effects / len(fitted)
            fit = replace(fit, base=fit.base + offset, effects=fit.effects + effects)
        return fit

    fits = {}
    for label, candidate in wanted.items():
        combination = candidate if isinstance(candidate, Combination) else Combination([label])
        fits[label] = mean_of(combination.members_for(history))
        for member, weight in combination.joined:
            fits[label] = blend(fits[label], member, mean_of([member]), weight)
    return fits


class _Finished(NamedTuple):
    """A path that was forecast with many others, as a candidate."""

    path: Path

    def forecast(self, values: np.ndarray, seasons: tuple[int, ...], horizon: int) -> Path:
        return self.path


def _attempt(prepared: Prepared, candidate: Any) -> Any:
    """The candidate's `Member`, or why it has none."""
    if isinstance(candidate, Unsupported):
        return str(candidate)
    if isinstance(candidate, PooledForecast):
        candidate = _Finished(candidate.path)
    if not hasattr(candidate, "forecast"):
        return tr("it needs the other series")
    try:
        return prepared.forecast(candidate)
    except Unsupported as reason:
        return str(reason)


def blend(fit: CandidateFit, label: str, other: CandidateFit, weight: float) -> CandidateFit:
    """With that weight on the `other` fit, unless the candidate of that label failed.

    The residuals and the interval's width stay `fit`'s: on M3 and M4, blended widths covered up to 98%.
    """
    if not weight:
        return fit
    if label not in other.forms:
        return replace(fit, failures=fit.failures | other.failures)
    parts = ("base", "effects", "lifted")
    mixed = {part: (1 - weight) * getattr(fit, part) + weight * getattr(other, part) for part in parts}
    lifts = fit.lifts if fit.lifts.any() else other.lifts  # baselines have none
    return replace(fit, **mixed, lifts=lifts, forms=fit.forms | other.forms)


def _average(prepared: Prepared, members: dict[str, Member], failures: dict[str, str]) -> CandidateFit:
    """The mean path. Its interval is the members' mean interval, widened by how much they disagree."""
    paths, size = [member.path for member in members.values()], len(members)
    uses_regressors = np.array([member.uses_regressors for member in members.values()], float)
    users = sum(member.uses_regressors for member in members.values())
    bands = np.array([(path.mean, path.low, path.high) for path in paths])
    base, low, high = bands.sum(axis=0) / size
    reach = np.array([base - low, high - base])
    if size > 1:
        departures = bands[:, 0] - base
        if users < size:
            departures += (uses_regressors[:, None] - users / size) * prepared.explained.mean()
        reach = np.hypot(reach, NORMAL_95 * np.sqrt((departures**2).sum(axis=0) / (size - 1)))
    if not (prepared.relative.is_new and users == size):  # else its interval rests on other series, and on no model
        reach = reach * np.sqrt(1 + MODEL_UNCERTAINTY / len(prepared.values) * np.arange(1, prepared.horizon + 1))
    shared = min(len(path.fitted) for path in paths)
    fitted = sum(latest(path.fitted, shared) for path in paths) / size
    return CandidateFit(
        base=base,
        below=reach[0],
        above=reach[1],
        effects=prepared.effects * (users / size),
        floor=prepared.floor,
        scale=prepared.scale,
        residuals=latest(prepared.history.values, shared) - fitted,
        forms={label: member.path.form for label, member in members.items()},
        failures=failures,
        traits=prepared.traits,
        lifted=uses_regressors @ bands[:, 0] / size,
        lifts=prepared.relative.effects.lifts * bool(users),
        borrowed=prepared.relative.borrowed if users else Borrowed(),
    )
