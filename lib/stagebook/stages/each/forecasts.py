"""Joins the forecasts of each value's study, and sets them against the pooled study's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import pandas as pd

from stagebook.deploy.model import Model
from stagebook.estimators.routing import POOLED
from stagebook.forecasting.evaluation import verdict
from stagebook.forecasting.evaluation.levels import total_outcome
from stagebook.forecasting.evaluation.outlook import Outlook
from stagebook.forecasting.evaluation.separate import contest_forecasts
from stagebook.forecasting.evaluation.skill import KEYS, Skill, judge_skill
from stagebook.forecasting.joined import JoinedForecaster, shared_series
from stagebook.forecasting.predictor import Forecaster
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.scores import score_with_bias
from stagebook.forecasting.series import series_of
from stagebook.forecasting.traits import Traits
from stagebook.language import N_, tr
from stagebook.scoring.intervals import Score, written
from stagebook.stages.each.joined import Joined, PooledRun, read_if_any
from stagebook.study.parts import Part
from stagebook.study.study import Study

SCALES = ["scale", "rms_change"]
BASELINE_NAME = N_("the hardest of the simple baselines")


class _Fit(NamedTuple):
    """What an outlook's sentences ask of a series' fit."""

    traits: Traits
    floor: float


def join_forecasts(study: Study, pooled: Model, parts: Sequence[Part]) -> Joined:
    whole = cast(Forecaster, pooled.predictor)
    routed, forecasters = [], []
    for part in parts:
        own = getattr(read_if_any(part, "model"), "predictor", None) if part.state == "done" else None
        if isinstance(own, Forecaster) and len(shared_series(whole, own)[0]):
            routed.append(part)
            forecasters.append(own)
    forecaster = JoinedForecaster(whole, [str(part.value) for part in routed], forecasters)
    return _Joining(study, pooled, forecaster, routed).joined()


@dataclass(frozen=True, eq=False)
class _Joining:
    study: Study
    pooled: Model
    forecaster: JoinedForecaster
    parts: Sequence[Part]

    def joined(self) -> Joined:
        metric, skill = self.skill.metric, self.skill
        by_value: dict[str | None, dict[str, Any]] = {}
        replayed = PooledRun(self.study).read("replayed")
        paired = self.replayed.merge(replayed[[*KEYS, "prediction"]].rename(columns={"prediction": POOLED}))
        for value, own in paired.groupby(paired["series"].map(self.owners)):
            if value != POOLED and own["sealed"].any():
                found = contest_forecasts(own, metric, among=len(self.parts))
                by_value[str(value)] = {
                    "pooled": {metric: Score(found.pooled).to_dict()},
                    "against_pooled": found.to_dict(),
                }
        scales = self.sealed[[*KEYS, *SCALES]]
        pooled = self.study.read("sealed_outcome").drop(columns=SCALES).merge(scales)
        return Joined(
            self.deliver,
            self.forecaster.values,
            metric,
            self.facts,
            [verdict.check_skill(skill), verdict.check_bias(skill.bias, self._layout.columns.target)],
            contest_forecasts(paired, metric) if paired["sealed"].any() else None,
            written(score_with_bias(pooled)) if len(pooled) == len(scales) else {},
            by_value,
        )

    @cached_property
    def owners(self) -> pd.Series:
        return self.forecaster.owners

    @cached_property
    def replayed(self) -> pd.DataFrame:
        return self._joined("replayed")

    @cached_property
    def sealed(self) -> pd.DataFrame:
        return self._joined("sealed_outcome")

    @cached_property
    def skill(self) -> Skill:
        return judge_skill(self.replayed, either_baseline=self.study.params.forecasting.baseline == "auto")

    @cached_property
    def facts(self) -> dict[str, Any]:
        skill, outlook = self.skill, self._outlook()
        rival = self.sealed.drop(columns="prediction").merge(self.replayed[[*KEYS, skill.rival]])
        baseline = score_with_bias(rival.rename(columns={skill.rival: "prediction"}))
        del baseline["coverage"]
        return {
            "test": written({"error_ratio": skill.ratio} | score_with_bias(self.sealed) | {"overall_bias": skill.bias}),
            "baseline": written({"error_ratio": Score(1.0, 1.0, 1.0)} | baseline),
            "headline": ["error_ratio", skill.metric, "coverage"],
            "conclusion": skill.conclusion,
            "next_step": verdict.describe_next_step(skill, tr(BASELINE_NAME), too_narrow=False),
            "scores_note": tr(verdict.SCORES_NOTE),
            "limits": tr(verdict.LIMITS),
            "opening": outlook.sentences(),
            "forecast": outlook,
            "picture": outlook.picture(),
        }

    def deliver(self) -> Model:
        study, layout = self.study, self._layout
        sealed = self.sealed.sort_values(["series", "position"], ignore_index=True)
        if totals := study.read("sealed_totals"):
            numbered = sealed.assign(series=pd.Index(totals.series).get_indexer(sealed["series"]))
            summed = total_outcome(numbered, totals, layout)
            sealed = pd.concat(
                [sealed, summed.assign(series=pd.Index(totals.names)[summed["series"]])], ignore_index=True
            )
        keys = layout.key_columns(pd.MultiIndex.from_frame(sealed[["series", "position"]]))
        bounds = Distribution.of(sealed).columns(self.forecaster.pooled.levels)
        rows = keys.join(sealed[["actual", "prediction"]].assign(**bounds))
        study.save_rows("test_predictions.csv", layout.written(self.forecaster.signed(rows)))
        study.write("replayed", self.replayed)
        study.save_rows("series_scores.csv", self._series_scores())
        training = replace(self.pooled.summary, test=self.facts["test"], headline=self.facts["headline"])
        return replace(self.pooled, predictor=self.forecaster, training=training).save(study.path("model.skops"))

    @property
    def _layout(self) -> Any:
        return self.forecaster.pooled.layout

    def _joined(self, name: str) -> pd.DataFrame:
        """Each series' lines from its own study, with its periods numbered as the pooled study's."""

        def own(frame: pd.DataFrame, value: str) -> pd.DataFrame:
            return frame[frame["series"].map(self.owners) == value]

        frames = [own(PooledRun(self.study).read(name), POOLED)]
        for part, value, forecaster in zip(self.parts, self.forecaster.values, self.forecaster.parts, strict=True):
            frame = own(part.read(name), value)
            times = {key: pd.Series(forecaster.layout.axis.times(frame[key].to_numpy())) for key in KEYS[1:]}
            frames.append(frame.assign(**{key: self._layout.axis.positions(one) for key, one in times.items()}))
        joined = pd.concat(frames, ignore_index=True)
        # Alone in its study, a series of a few values gets a unit for the scaled scores. Here it would carry them.
        pooled = self.study.read("sealed_outcome")
        joined.loc[~joined["series"].isin(pooled.dropna(subset="scale")["series"]), SCALES] = math.nan
        return joined

    def _outlook(self) -> Outlook:
        study, settled = self.study, self.forecaster.settled()
        series = series_of(pd.concat([study.read("cleaned"), study.read("test")]), self._layout)
        kept = set(settled.names)
        fits = [_Fit(Traits(*traits), floor) for traits, floor in zip(settled.traits, settled.floor, strict=True)]  # type: ignore[arg-type]
        series = [one for one in series if one.name in kept]
        return Outlook(series, cast(Any, fits), settled, study.read("headline_totals"))

    def _series_scores(self) -> pd.DataFrame:
        owners = self.owners.rename(index=self._layout.columns.plain)
        studies = {POOLED: PooledRun(self.study)} | {part.value: part for part in self.parts}
        tables = {value: one.read("series_scores") for value, one in studies.items()}
        own = [table[table["series"].map(owners) == value] for value, table in tables.items()]
        return pd.concat(own).sort_values(self.skill.metric, ascending=False, kind="stable")
