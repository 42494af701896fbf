"""The modeling stage of a forecast: candidates replay the past, and one is chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import pandas as pd
from matplotlib.axes import Axes

from stagebook.display.blocks import Note, Result
from stagebook.display.words import model_name, names, quoted_model
from stagebook.errors import InputError, suggest
from stagebook.forecasting.evaluation.backtesting import Windows, backtest, rolling_origins
from stagebook.forecasting.evaluation.leaderboard import BacktestLeaderboard, label_named, rank_backtest
from stagebook.forecasting.evaluation.members import weigh_members
from stagebook.forecasting.evaluation.skill import replayed_enough
from stagebook.forecasting.pooled.model import Pooled
from stagebook.forecasting.recipes import Combination, recipe_for, resolve_candidates
from stagebook.forecasting.series import series_of
from stagebook.language import sentences, tr
from stagebook.stages.edits import changed_too_late, check_nothing_set_since
from stagebook.storage import objects
from stagebook.study.study import Study


def choose_origins(study: Study, per_series: int | None = None) -> Windows:
    """The periods from which the backtest forecasts: up to `per_series`, or as many as `modeling.effort` pays for.

    >>> sb.choose_origins(sb.open_study("airline"), per_series=3)
    Each candidate forecasts 12 months ahead from 3 origins: 1957-01 to 1959-01.
    """
    if per_series is not None and not (isinstance(per_series, Integral) and per_series >= 1):
        raise InputError(tr("per_series is {given}, but must be a whole number from 1 up.", given=repr(per_series)))
    series = series_of(study.read("cleaned"), study.read("derived_layout"))
    return rolling_origins(series, study.params.modeling.effort, per_series=per_series, seed=study.params.seed)


@dataclass(frozen=True, eq=False, repr=False)
class ForecastComparison(Result):
    """The candidates' scores in the backtest, and the one that is chosen."""

    _study: Study
    _board: BacktestLeaderboard
    _remarks: list[str]
    _given: dict[str, str]
    """The fingerprint of each candidate as it was compared."""

    @property
    def chosen(self) -> str:
        """The label of the chosen candidate."""
        return self._board.chosen

    def choose(self, label: str) -> Self:
        """The same comparison, with this candidate chosen whatever the rule says."""
        if label not in (labels := list(self._board.scores)):
            raise InputError(
                tr('"{label}" is not among the candidates.{near}', label=label, near=suggest(label, labels))
            )
        reason = tr("{model} is chosen: the notebook names it.", model=quoted_model(label))
        return replace(self, _board=replace(self._board, chosen=label, reason=reason))

    def to_frame(self) -> pd.DataFrame:
        """Each candidate's scores with their 95% intervals, unrounded."""
        return self._board.to_frame()

    def plot(self, ax: Axes | None = None) -> Axes | None:
        """Draw each candidate's error as a share of the seasonal naive forecast's, if two or more have one."""
        return self._board.plot(ax)

    def check(self) -> Result:
        """Set the choice against the baseline, and say how its intervals are scaled."""
        scaled = tr("The intervals are scaled by {factor:.2f}.", factor=self._board.widening)
        return Note(sentences(self._board.against_baseline(), scaled))

    def save(self, candidates: Mapping[str, Any]) -> Note:
        """Hand on the recipe and its backtest. `candidates` must be those that were compared."""
        if _fingerprints(candidates) != self._given:
            raise changed_too_late("candidates", "compare_forecasts")
        check_nothing_set_since("compare_forecasts")
        study, board = self._study, self._board
        study.write("recipe", board.recipe)
        study.write("validation", board.outcome)
        replay = replayed_enough(board.backtest, board.chosen)
        study.write("backtest", replay)
        study.write("choice", {"name": board.chosen, "widening": board.widening, "overruled": board.overruled})
        study.record(model=board)
        saved = tr("Saved the recipe, with {model} as its model.", model=quoted_model(self.chosen))
        origins = len(replay.drop_duplicates(["series", "origin"]))
        if origins > len(board.backtest.windows):
            return Note(
                sentences(
                    saved, tr("For the verdict, its backtest was extended to {origins:,} origins.", origins=origins)
                )
            )
        return Note(saved)

    def sentence(self) -> str:
        return sentences(self._board.sentence(), *self._remarks)

    def evidence(self) -> list[str]:
        return self._board.evidence()


def compare_forecasts(study: Study, candidates: Mapping[str, Any], origins: Windows) -> ForecastComparison:
    """Fit each candidate afresh at each origin, and choose one. The seasonal naive forecast joins as the baseline.

    The first combination is chosen unless a single model is clearly better. Without one, the lowest error wins.

    >>> from stagebook import forecasting as fc
    >>> study = sb.open_study("airline")
    >>> sb.compare_forecasts(study, {"naive": fc.Naive(), "Theta": fc.Theta()}, sb.choose_origins(study)).chosen
    'Theta'
    """
    if not isinstance(origins, Windows):
        raise InputError(
            tr("The origins must come from choose_origins:\n\n    sb.choose_origins(study, per_series=12)")
        )
    resolved, insist = resolve_candidates(candidates), study.params.forecasting.model
    if insist:
        label_named(insist, list(resolved))  # before the backtest, and not only after it
    remarks = []
    for label, candidate in candidates.items():
        _check_savable(label, candidate)
        wanted = candidate.labels if isinstance(candidate, Combination) else []
        if absent := [member for member in wanted if member not in recipe_for(label, resolved)]:
            words = {"model": quoted_model(label), "members": names(map(model_name, absent))}
            remarks.append(tr("{model} does without {members}, for which there is no single candidate.", **words))
    trial, weighings = weigh_members(backtest(origins, resolved, jobs=study.params.compute.jobs))
    return ForecastComparison(
        study, rank_backtest(trial, insist=insist), remarks + weighings, _fingerprints(candidates)
    )


def _check_savable(label: str, candidate: Any) -> None:
    if type(candidate).__module__.startswith("stagebook.") and not isinstance(candidate, Pooled):
        return
    try:
        objects.dumps(candidate)
    except InputError as error:
        raise InputError(
            tr('The candidate "{label}" could not be handed on. {error}', label=label, error=error)
        ) from error


def _fingerprints(candidates: Mapping[str, Any]) -> dict[str, str]:
    return {label: f"{type(one)} {getattr(one, '__dict__', one)}" for label, one in candidates.items()}
