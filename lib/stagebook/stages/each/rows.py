"""Joins the studies of each value, for the tasks that answer row by row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.anomaly.summary import LEAD_THAT_MATTERS
from stagebook.clustering.predictor import Segmenter
from stagebook.compute.rows import sample
from stagebook.deploy.model import Model
from stagebook.deploy.routing import ValueModel, route_models, routed_features
from stagebook.display.aliases import as_text
from stagebook.display.front_page import Driver, Drivers
from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.estimators.routing import ANSWERED_BY, Router
from stagebook.findings import Check
from stagebook.language import N_, sentences, tr
from stagebook.scoring.bias import written_biases
from stagebook.scoring.conclusion import conclude
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import estimate, score
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.pairing import FEWEST_SHARED
from stagebook.scoring.scorers import OwnScorer
from stagebook.scoring.separate import contest, join_outcomes
from stagebook.splitting.metadata import row_numbers, to_X_y
from stagebook.stages import delivery
from stagebook.stages.each.joined import Joined, PooledRun, commonest_score, read_if_any
from stagebook.stages.evaluation import ROWS_FOR_BIAS
from stagebook.study.dividing import FEWEST_SEALED_ROWS
from stagebook.study.part_study import POOLED_FINDING
from stagebook.study.parts import Part
from stagebook.study.study import Study
from stagebook.supervised.evaluation.assessment import Assessment
from stagebook.supervised.evaluation.deciding_score import AT_A_THRESHOLD, as_a_guess, best_constant, lead_in_validation
from stagebook.supervised.evaluation.errors import worst_first
from stagebook.supervised.evaluation.group_rates import GroupRates, group_rates
from stagebook.supervised.evaluation.incumbent import against_incumbent
from stagebook.supervised.evaluation.segments import scores_by, weakest_segments
from stagebook.supervised.evaluation.usefulness import Costing
from stagebook.supervised.predictor import SupervisedPredictor
from stagebook.table.names import find_column

ANSWER_FILES = ("clusters", "flagged", "scores")
"""The tables of the tasks with no target, which have a line for each of some rows."""
OWN_THRESHOLDS = N_(
    "Each model has a threshold of its own, so the pooled one lacks the scores that would differ for that alone."
)
DRIVERS_NOTE = N_("Bars show how many of the models list a column among their drivers. That does not make it a cause.")


def join_row_models(
    study: Study, column: str, pooled: Model, pooled_summary: Mapping[str, Any], parts: Sequence[Part]
) -> Joined:
    valued = [part for part in parts if part.value is not None]
    models = [ValueModel(str(part.value), part.label, _model_of(part, pooled)) for part in valued]
    router = route_models(pooled, column, models, numbers_groups=isinstance(pooled.predictor, Segmenter))
    routed = [part for part, one in zip(valued, models, strict=True) if one.model]
    return _Joining(study, router, routed, pooled_summary).joined()


def _model_of(part: Part, pooled: Model) -> Model | None:
    model = read_if_any(part, "model") if part.state == "done" else None
    return model if isinstance(model, Model) and model.task == pooled.task and model.training else None


@dataclass(frozen=True, eq=False, repr=False)
class _Assessment(Assessment):
    """It is decided by the score in which the values are set side by side."""

    shared_score: str = ""

    @cached_property
    def deciding(self) -> str:
        return self.shared_score


@dataclass(frozen=True, eq=False)
class _Joining:
    """`parts` are those that have a route, in the order of the routes."""

    study: Study
    router: Router
    parts: Sequence[Part]
    pooled_summary: Mapping[str, Any]

    def joined(self) -> Joined:
        joined = Joined(self.deliver, [str(part.value) for part in self.parts], self.score, self.facts)
        if self.tests is None:
            return joined
        separate, pooled = self.tests
        names = map(self._named, self.facts["test"])
        return replace(
            joined,
            checks=self._checks(self.assessment) if self.assessment else [],
            whole=contest(separate, pooled, self.metric),
            pooled={name: score(pooled, name).to_dict() for name in names if self._is_comparable(name)},
            by_value=self._by_value(separate, pooled) | self._left_to_pooled(pooled),
        )

    @cached_property
    def rows(self) -> pd.DataFrame:
        return delivery.every_row(self.study)

    @cached_property
    def places(self) -> pd.Series:
        """Each row's route."""
        return pd.Series(self.router.places(self.rows[self.router.column]), self.rows.index)

    @cached_property
    def tests(self) -> tuple[Outcome, Outcome] | None:
        """The routed and the pooled model on the sealed rows. None if those have no true answers."""
        return self._joined_outcomes("test_outcome")

    @cached_property
    def score(self) -> str | None:
        if self.tests and not self._is_supervised:
            return "roc_auc"
        name = commonest_score([part.summary for part in self.parts] or [dict(self.pooled_summary)])
        if not name:
            return self.metric if self.tests else None
        return self._named(name) if self._is_comparable(self._named(name)) else "roc_auc"

    @cached_property
    def metric(self) -> str:
        """What decides between separate and pooled: the costs, or else the score that chose the models.

        Accuracy and its like would need several times the rows to show the same difference.
        """
        assert self.tests
        if not self._is_supervised:
            return "roc_auc"
        metric = self.study.read("metric")
        if self.tests[0].costs:
            return "cost"
        metric = self._own_scorer or metric
        return "log_loss" if metric in AT_A_THRESHOLD or not self._is_comparable(metric) else metric

    @cached_property
    def assessment(self) -> Assessment | None:
        validations = self._joined_outcomes("validation") if self.tests and self._is_supervised else None
        if not (self.tests and validations):
            return None
        study, test = self.study, self.tests[0]
        y = to_X_y(study.read("cleaned"), study.read("roles").target, study.read("places"))[1]
        constant = best_constant(Outcome(y, np.empty(0), test.classes), "rmse")
        baseline = as_a_guess(replace(test, predicted=np.broadcast_to(constant, test.predicted.shape), bounds=None))
        validation = replace(validations[0], positive=test.positive, beta=test.beta, costs=test.costs)
        return _Assessment(
            test,
            baseline,
            validation,
            self._own_scorer or study.read("metric"),
            signal=lead_in_validation(validation, self.metric).conclusion == "better",
            behind_incumbent=self._incumbent is not None and self._incumbent.conclusion != "better",
            trained_on=y,
            shared_score=self.score or self.metric,
        )

    @cached_property
    def facts(self) -> dict[str, Any]:
        if self.assessment:
            facts = self.assessment.to_dict() | self._breakdowns(self.assessment)
            facts["drivers"] = self._drivers().to_dict() | {"whole": len(self.parts)}
            if self._thresholds_differ:
                facts["scores_note"] = sentences(facts["scores_note"], tr(OWN_THRESHOLDS))
            facts["validation"] = {self.assessment.metric: facts["validation"][self.assessment.metric]}
            if scope := self.study.read("scope"):
                facts["limits"] = sentences(facts["limits"], tr(POOLED_FINDING, message=sentences(*scope)))
            return {key: value for key, value in facts.items() if key != "threshold"}
        facts = {}
        if (flagged := self._answer_files.get("flagged")) is not None:
            facts["anomalies"] = {"flagged": len(flagged)}
        return facts | (self._ranking(self.tests[0]) if self.tests else {})

    def deliver(self) -> Model:
        study, features = self.study, routed_features(self.router)
        learned = delivery.rows_to_deliver(study, self.rows)
        rows = learned.join(self.rows[self.rows.columns.difference(learned.columns)])
        facts = dict(self.facts if self.parts else self.pooled_summary)
        for name, table in self._answer_files.items():
            study.save_rows(f"{name}.csv", table)
        if self.tests:
            study.write("test_outcome", self.tests[0].to_frame())
        if tested := self._tested():
            delivery.save_tested_model(study, tested, features)
        if self.assessment:
            study.save_rows("test_predictions.csv", self._predictions(self.assessment.test))
            study.save_rows("validation_predictions.csv", self._predictions(self.assessment.validation))
            facts["held_out"] = self.assessment.validation
            facts["biases"] = written_biases(self._own_habits(rows, self.assessment))
        study.record(columns={name: {"used": True} for name in features})
        return delivery.save_model(study, self.router, rows[features], facts)

    def _tested(self) -> Router | None:
        """The same routes, to the models that were fitted on the training rows only, if the studies keep those."""
        models = [read_if_any(one, "tested_model") for one in (PooledRun(self.study), *self.parts)]
        if not all(models):
            return None
        routes = zip(self.router.routes, models, strict=True)
        return replace(self.router, routes=[replace(route, predictor=model.predictor) for route, model in routes])

    @property
    def _is_supervised(self) -> bool:
        return isinstance(self.router.pooled, SupervisedPredictor)

    @cached_property
    def _own_scorer(self) -> OwnScorer | None:
        return OwnScorer(scorer) if (scorer := read_if_any(self.study, "scorer")) else None

    def _named(self, name: str) -> str:
        return self._own_scorer if self._own_scorer and name == self._own_scorer else name

    @cached_property
    def _thresholds_differ(self) -> bool:
        summaries = [self.pooled_summary, *(part.summary for part in self.parts)]
        return len({summary["threshold"] for summary in summaries if "threshold" in summary}) > 1

    def _is_comparable(self, name: str) -> bool:
        """Whether a gap in this score is the models'. Where a threshold moves it, all must be one, or chosen for it."""
        rule = self.study.params.evaluation.threshold
        if not (self.tests and self._thresholds_differ) or name in ("cost", rule and rule.metric):
            return True
        test = self.tests[1]
        right, wrong = (estimate(replace(test, decisions=one), name).value for one in (test.actual, 1 - test.actual))
        return bool(np.isclose(right, wrong, equal_nan=True))

    def _joined_outcomes(self, name: str) -> tuple[Outcome, Outcome] | None:
        if (frame := read_if_any(PooledRun(self.study), name)) is None or not isinstance(frame, pd.DataFrame):
            return None
        pooled = Outcome.from_frame(frame).once_per_row()
        frames = (read_if_any(part, name) for part in self.parts)
        parts = (Outcome.from_frame(one).once_per_row() for one in frames if one is not None)
        separate, pooled = join_outcomes(pooled, parts, self.places[row_numbers(pooled.truth)].to_numpy() > 0)
        if not self._is_supervised:  # its scores only rank
            separate = replace(separate, decisions=None)
        return (separate, pooled) if len(separate) else None

    def _by_value(self, separate: Outcome, pooled: Outcome) -> dict[str | None, dict[str, Any]]:
        places, name = self.places[row_numbers(separate.truth)].to_numpy(), self.score or self.metric
        found: dict[str | None, dict[str, Any]] = {}
        for at, part in enumerate(self.parts, 1):
            rows = np.flatnonzero(places == at)
            if not len(rows):
                continue
            own, theirs = separate.take(rows), pooled.take(rows)
            with suppress(InputError):  # a scorer may refuse so few rows, as for a class that they lack
                found[str(part.value)] = {
                    "test": {name: part.summary.get("test", {}).get(name) or score(own, name).to_dict()},
                    "pooled": {name: score(theirs, name).to_dict()},
                    "against_pooled": contest(own, theirs, self.metric, among=len(self.parts)).to_dict(),
                }
        return found

    def _left_to_pooled(self, pooled: Outcome) -> dict[str | None, dict[str, Any]]:
        """Its score for each value with no model, and for the rows with no value."""
        rows, name = row_numbers(pooled.truth), self.score or self.metric
        values = self.rows.loc[rows, self.router.column].map(as_text, na_action="ignore").reset_index(drop=True)
        values = values[self.places[rows].to_numpy() == 0]
        found: dict[str | None, dict[str, Any]] = {}
        for value, own in values.groupby(values, dropna=False):
            if len(own) >= FEWEST_SEALED_ROWS:
                with suppress(InputError):
                    theirs = score(pooled.take(own.index.to_numpy()), name).to_dict()
                    found[value if isinstance(value, str) else None] = {"pooled": {name: theirs}}
        return found

    def _ranking(self, test: Outcome) -> dict[str, Any]:
        """Of known anomalies. The baseline's rows are not kept, so its whole interval must be cleared."""
        ours = score(test, "roc_auc")
        facts: dict[str, Any] = {"test": {"roc_auc": ours.to_dict()}, "headline": ["roc_auc"]}
        facts["scores_note"] = tr(
            "On the sealed test rows, with 95% intervals. The baseline looks at one column at a time."
        )
        baseline = self.pooled_summary.get("baseline", {}).get("roc_auc")
        if not baseline or len(test) < max(FEWEST_SHARED, len(PooledRun(self.study).read("test_outcome"))):
            return facts
        theirs = Score.from_dict(baseline)
        lead = Score(ours.value - theirs.value, ours.low - theirs.high, ours.high - theirs.low)
        return facts | {"baseline": {"roc_auc": baseline}, "conclusion": conclude(lead, LEAD_THAT_MATTERS)}

    @cached_property
    def _incumbent(self) -> Any:
        if not (self.tests and (column := self.study.read("roles").incumbent)):
            return None
        answers = self.rows.loc[row_numbers(self.tests[0].truth), column]
        return against_incumbent(self.tests[0], answers, self._own_scorer or self.study.read("metric"))

    def _checks(self, assessment: Assessment) -> list[Check]:
        return [assessment.check, *assessment.calibration.checks, *([self._rates.check] if self._rates else [])]

    @cached_property
    def _groups(self) -> pd.DataFrame:
        """The columns of `evaluation.by`, on the sealed rows."""
        assert self.tests
        by = [
            find_column(name, self.rows, "evaluation.by", tr("the table")) for name in self.study.params.evaluation.by
        ]
        return self.rows.loc[row_numbers(self.tests[0].truth), by]

    @cached_property
    def _rates(self) -> GroupRates | None:
        assert self.tests
        test = self.tests[0]
        return None if self._groups.empty or test.positive is None else group_rates(test, self._groups)

    def _breakdowns(self, assessment: Assessment) -> dict[str, Any]:
        study, test, features = self.study, assessment.test, routed_features(self.router)
        tested, known = self.rows.loc[row_numbers(test.truth)], self.rows.loc[study.read("train").index, features]
        facts: dict[str, Any] = {
            "weak_segments": weakest_segments(assessment.validation, known, test, tested, study.read("roles").kinds)
        }
        if not self._groups.empty:
            facts["scores_by"] = scores_by(test, self._groups)
        if self._rates:
            facts |= self._rates.to_dict()
        if test.costs:
            facts["costs"] = Costing(test)
        if self._incumbent:
            facts["incumbent"] = self._incumbent
        return facts

    def _drivers(self) -> Drivers:
        listed = (line for part in self.parts for line in part.summary.get("drivers", {}).get("lines", []))
        models = Counter(line["name"] for line in listed).most_common()
        lines = [
            Driver(name, size, tr("in {some:,} of {all:,}", some=size, all=len(self.parts))) for name, size in models
        ]
        none = tr(
            "No study of one {column} found a column that clearly drives its model.", column=quoted(self.router.column)
        )
        return Drivers(tr("What drives the separate models?"), lines, tr(DRIVERS_NOTE) if lines else none)

    def _predictions(self, outcome: Outcome) -> pd.DataFrame:
        ids = self.rows[[name for name, kind in self.study.read("roles").kinds.items() if kind == "id"]]
        lines = worst_first(outcome, ids)
        values = np.array([route.value for route in self.router.routes], object)
        return lines.assign(**{ANSWERED_BY: values[self.places[lines.iloc[:, 0]]]})

    def _own_habits(self, rows: pd.DataFrame, assessment: Assessment) -> Outcome:
        """As for one model: rows on which any bias is its own, and not that of a change over time."""
        study, pooled = self.study, self.router.pooled
        if not study.read("roles").time:
            return assessment.validation
        assert isinstance(pooled, SupervisedPredictor)
        some = rows.iloc[sample(np.arange(len(rows)), ROWS_FOR_BIAS, study.params.seed)]
        X, y = to_X_y(some, study.read("roles").target, study.read("places"))
        return pooled.outcome_of(y, self.router.answer(X))

    @cached_property
    def _answer_files(self) -> dict[str, pd.DataFrame]:
        """Each of the pooled study's, with the lines of every row's own model."""
        files = {}
        for name in () if self._is_supervised else ANSWER_FILES:
            if (pooled := read_if_any(PooledRun(self.study), name)) is None:
                continue
            rest = pooled[self.places[pooled.iloc[:, 0]].to_numpy() == 0]
            tables = zip(self.router.routes, [rest, *(read_if_any(part, name) for part in self.parts)], strict=True)
            lines = pd.concat([self.router.signed(route, table) for route, table in tables if table is not None])
            by, rising = ("score", False) if name == "flagged" else (lines.columns[0], True)
            files[name] = lines.sort_values(by, ascending=rising, kind="stable")
        return files
