"""Joins the forecasts of each value's study, and sets them against the pooled study's."""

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
from stagebook.forecasting.evaluation.skill import KEYS, Skill, judge_skill
from stagebook.forecasting.joined import JoinedForecaster, shared_series
from stagebook.forecasting.predictor import Forecaster
from stagebook.forecasting.quantiles import Distribution
from stagebook.forecasting.scores import relative_error, score_with_bias
from stagebook.forecasting.series import series_of
from stagebook.forecasting.traits import Traits
from stagebook.scoring.conclusion import LEAST_GAIN
from stagebook.scoring.intervals import Score, written
from stagebook.scoring.separate import Contest, simultaneous
from stagebook.stages.each.joined import Joined, PooledRun, read_if_any
from stagebook.study.parts import Part
from stagebook.study.study import Study

FEWEST_UNITS = 3
"""A series' sealed periods are cut into at least this many stretches."""
BASELINE_NAME = "the hardest of the simple baselines"
SCORES_NOTE = (
    "The first is over the backtest and the sealed periods. The others are on the sealed periods alone. "
    "Ranges are 95% intervals."
)
LIMITS = "The forecast carries the past forward, and cannot foresee a change of course."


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
        by_value = {}
        for part in self.parts:
            series = self.owners.index[self.owners == part.value]
            if len(own := self.paired[self.paired["series"].isin(series)]):
                by_value[part.value] = {
                    "pooled": {metric: score_with_bias(_as_pooled(own))[metric].to_dict()},
                    "against_pooled": self._contest(own, among=len(self.parts)).to_dict(),
                }
        is_paired = len(self.paired) == len(self.sealed)
        pooled_sealed = self.study.read("sealed_outcome").merge(self.paired[KEYS])
        return Joined(
            self.deliver,
            [str(part.value) for part in self.parts],
            metric,
            self.facts,
            [verdict.check_skill(skill), verdict.check_bias(skill.bias, self._layout.columns.target)],
            self._contest(self.paired) if len(self.paired) else None,
            written(score_with_bias(pooled_sealed)) if is_paired else {},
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
    def paired(self) -> pd.DataFrame:
        """The sealed periods that both sides forecast from the same origin."""
        return self._with_pooled(self.sealed, "sealed_outcome")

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
            "verdict": verdict.describe_verdict(skill, BASELINE_NAME),
            "answer": f"{verdict.describe_skill(skill)} {verdict.describe_bias(skill.bias)}".strip(),
            "next_step": verdict.describe_next_step(skill, BASELINE_NAME, too_narrow=False),
            "scores_note": SCORES_NOTE,
            "limits": LIMITS,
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
        for part, forecaster in zip(self.parts, self.forecaster.parts, strict=True):
            frame = own(part.read(name), part.value)
            times = {key: pd.Series(forecaster.layout.axis.times(frame[key].to_numpy())) for key in KEYS[1:]}
            frames.append(frame.assign(**{key: self._layout.axis.positions(one) for key, one in times.items()}))
        return pd.concat(frames, ignore_index=True)

    def _with_pooled(self, forecasts: pd.DataFrame, name: str) -> pd.DataFrame:
        return forecasts.merge(
            PooledRun(self.study).read(name)[[*KEYS, "prediction"]].rename(columns={"prediction": POOLED})
        )

    @cached_property
    def _paired_throughout(self) -> pd.DataFrame:
        return self._with_pooled(self.replayed, "replayed")

    def _contest(self, sealed: pd.DataFrame, among: int = 1) -> Contest:
        """The sealed periods give the interval, and the backtest must agree with a clear lead.

        The backtest alone favours separate studies, since each chose its model there. The sealed periods alone are
        one stretch of time, which may favour either side by luck.
        """
        metric = self.skill.metric
        ratio = relative_error(sealed, _as_pooled(sealed), metric)
        lead = simultaneous(ratio, among, units=max(sealed["series"].nunique(), FEWEST_UNITS)).mapped(lambda x: 1 - x)
        throughout = self._paired_throughout[self._paired_throughout["series"].isin(sealed["series"])]
        scores = (score_with_bias(side)[metric].value for side in (sealed, _as_pooled(sealed)))
        found = Contest("error_saved", len(sealed), *scores, lead=lead, matters=LEAST_GAIN)  # type: ignore[misc]
        if found.conclusion not in ("better", "worse"):
            return found
        return replace(found, is_confirmed=Skill(throughout, POOLED).conclusion == found.conclusion)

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


def _as_pooled(paired: pd.DataFrame) -> pd.DataFrame:
    return paired.assign(prediction=paired[POOLED])
