"""The modeling and evaluation stages of anomaly detection."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from stagebook.anomaly.criteria import Quota, known_anomalies
from stagebook.anomaly.evaluation import anomaly_scorecard, check_flags
from stagebook.anomaly.flags import Flags, explain_flags
from stagebook.anomaly.picture import flags_picture
from stagebook.anomaly.predictor import Flagger
from stagebook.anomaly.settings import ANOMALY_METHODS, DEFAULT_RATE, Anomaly
from stagebook.anomaly.standout import standing_out
from stagebook.anomaly.summary import summarise_anomalies
from stagebook.anomaly.validation import BASELINE, DetectorScores, score_detectors
from stagebook.clean.known_labels import known_labels
from stagebook.clean.target import positive_label
from stagebook.compute.fitting import fit, seeded
from stagebook.deploy.model import Model
from stagebook.display.blocks import Note, Result
from stagebook.display.words import count, model_name, names
from stagebook.errors import InputError
from stagebook.estimators.detectors.panel import COMBINATION, Panel
from stagebook.estimators.recorded import encoder_position
from stagebook.features.extract import extracts
from stagebook.features.lineage import steps_of
from stagebook.language import N_, tr
from stagebook.params.loading import check
from stagebook.params.modeling import EFFORTS
from stagebook.scoring.intervals import Scores, written
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.scorecard import Scorecard
from stagebook.splitting.metadata import to_X_y
from stagebook.stages import delivery, unsupervised
from stagebook.stages.edits import changed_too_late, check_nothing_set_since, checked_rows
from stagebook.stages.unsupervised import Given, Rows, StudyRows
from stagebook.study.parts import ODD_LABELS
from stagebook.study.study import Study

ABOUT_COMPONENTS = N_(
    "predict adds these components to each row. The detectors still see every column, because what a "
    "reduction leaves out is often what makes a row odd. A loading is a feature's correlation with a "
    "component."
)


@dataclass(frozen=True, eq=False, repr=False)
class DetectorComparison(Result):
    """How well each detector, and their combination, finds planted and known anomalies in the training rows."""

    _given: Given
    _recipe: Panel
    _scores: DetectorScores
    _settings: Anomaly
    _remarks: list[str]
    _candidates: dict[str, str]
    """The fingerprint of each candidate as it was given."""

    @property
    def recipe(self) -> Panel:
        """The detectors as one estimator of raw rows, not yet fitted."""
        return clone(self._recipe)

    def to_frame(self) -> pd.DataFrame:
        """The scores of each detector, of their combination and of the baseline, unrounded."""
        return self._scores.to_frame()

    def save(self, candidates: Mapping[str, Any]) -> Note:
        """Hand on the recipe, its scores and how many rows to flag. `candidates` must be those that were compared."""
        if unsupervised.fingerprints(candidates) != self._candidates:
            raise changed_too_late("candidates", "compare_detectors")
        check_nothing_set_since("compare_detectors")
        self._given.check_unchanged()
        study, recipe = self._given.study, self._recipe
        study.write("recipe", recipe)
        study.write("validation", written(self._scores.model))
        study.write("quota", {"rate": self._settings.rate, "budget": self._settings.budget})
        study.record(model={"name": recipe.name, "detectors": list(recipe.detectors)})
        detectors = count(len(recipe.detectors), "detector")
        if budget := self._settings.budget:
            return Note(
                tr(
                    "Saved the recipe, with {detectors} and a budget of {rows}.",
                    detectors=detectors,
                    rows=count(budget, "row"),
                )
            )
        return Note(
            tr(
                "Saved the recipe, with {detectors} and a rate of {rate:g}%.",
                detectors=detectors,
                rate=100 * (self._settings.rate or DEFAULT_RATE),
            )
        )

    def sentence(self) -> str:
        return self._scores.sentence()

    def evidence(self) -> list[str]:
        return [*self._scores.evidence(), *self._remarks]


def compare_detectors(
    study: Study,
    candidates: Mapping[str, Any],
    X: pd.DataFrame,
    *,
    preparation: Pipeline,
    alarm_only: Collection[str] = (),
    rate: float | None = None,
    budget: int | None = None,
) -> DetectorComparison:
    """Combine the candidates into one score, and test each on anomalies that are planted in the training rows.

    A candidate is an estimator with `score_samples`, which is lower for a stranger row. Those labelled in `alarm_only`
    count only where they find a row clearly strange. The evaluation flags the share `rate` of the table's rows, or
    `budget` rows; with neither, 1%.

    >>> study = sb.open_study("concrete-anomalies")
    >>> X, _ = study.training_data()
    >>> candidates = {"neighbours": sb.NeighbourDistance(), "largest": sb.LargestValue()}
    >>> sb.compare_detectors(study, candidates, X, preparation=study.read("preparation")).to_frame().index.tolist()
    ['neighbours', 'largest', 'combination', 'one column at a time']
    """
    rows, y = checked_rows(study, X, None)
    params, metadata = study.params, study.read("places")
    settings = check(Anomaly, {"rate": rate, "budget": budget}, "compare_detectors")
    quota = Quota.from_settings(settings, len(metadata))
    method = None if params.anomaly.method == COMBINATION else params.anomaly.method
    detectors, left_out = unsupervised.entrants(candidates, method, ANOMALY_METHODS, "anomaly.method")
    if taken := [label for label in candidates if label in (COMBINATION, BASELINE)]:
        raise InputError(
            tr(
                "The table of scores has a line {labels} already. Give the candidate another label.",
                labels=names(taken),
            )
        )
    effort = EFFORTS[params.modeling.effort]
    recipe = Panel(
        seeded(preparation, params.seed),
        {label: clone(detector) for label, detector in detectors.items()},
        alarm_only=[label for label in detectors if label in alarm_only],
        texts=unsupervised.text_columns(study, preparation, rows),
        folds=effort.folds * effort.repeats,
        seed=params.seed,
    )
    truth = _truth(study, study.read("train"), rows.index)
    scores = score_detectors(fit(recipe, rows, y), rows, None, metadata["unit"], truth, quota)
    given = Given(study, "compare_detectors", X, preparation)
    remarks = [left_out, _roles_of(recipe), _skipped_encoders(preparation)]
    return DetectorComparison(given, recipe, scores, settings, remarks, unsupervised.fingerprints(candidates))


def _truth(study: Study, rows: pd.DataFrame, training: pd.Index) -> pd.Series | None:
    """The known anomalies. In one value's rows they may be the majority, or absent, so the pooled study names them."""
    roles = study.read("roles")
    if study.part and roles.known_labels and rows.loc[training, roles.known_labels].isna().all():
        return None
    labels = known_labels(rows, roles, study.params.cleaning)
    if labels is None or not study.part:
        return known_anomalies(labels, training, positive_label(study.params))
    odd = study.read("pooled_odd_labels")
    return labels.isin(odd["labels"]).astype(float).where(labels.notna()).rename(odd["name"])


def _roles_of(panel: Panel) -> str:
    if len(panel.detectors) == 1:
        return ""
    ranking = [label for label in panel.detectors if label not in panel.alarm_only] or list(panel.detectors)
    return tr(
        "The rows are put in order by {detectors}, and any detector can raise an alarm.",
        detectors=names(map(model_name, ranking), 8),
    )


def _skipped_encoders(preparation: Pipeline) -> str:
    """Those that a cell has put in. They are not refused, since the project's other studies may share that notebook."""
    steps = []
    for _, step in preparation.steps[encoder_position(preparation) :]:
        branches = [branch for _, branch, _ in step.transformers] if isinstance(step, ColumnTransformer) else [step]
        steps += [type(inner) for branch in branches for _, inner in steps_of(branch)]
    if not (own := dict.fromkeys(step.__name__ for step in steps if not step.__module__.startswith("stagebook."))):
        return ""
    return tr(
        "The detectors skip the encoders of the features stage, and so also {steps}. To change a column "
        "for them, write that in derive(rows).",
        steps=names(own),
    )


@dataclass(frozen=True, eq=False, repr=False)
class FlaggedRows(Result):
    """The rows that score above the cut, each with its reasons."""

    _flags: Flags
    _components: str

    def to_frame(self) -> pd.DataFrame:
        """Each flagged row's score, odd values and usual ones, strangest first. It is not for publishing."""
        return self._flags.to_frame()

    def plot(self, ax: Axes | None = None) -> Axes | None:
        """Draw how many flagged rows each column is a reason for. With no reason to count, nothing is drawn."""
        return self._flags.plot(ax) if len(self._flags.blamed) else None

    def sentence(self) -> str:
        return self._flags.sentence()

    def evidence(self) -> list[str]:
        return [*self._flags.evidence(), self._components]


@dataclass(frozen=True, eq=False, repr=False)
class AnomalyEvaluation(Result):
    """The test scores of the detectors, and the rows that the delivered model flags."""

    _rows: StudyRows
    _board: Scorecard
    _quota: Quota
    _flagger: Flagger
    _learned_from: Rows
    _everything: pd.DataFrame
    _scores: pd.Series
    _described: pd.Index
    _leads: Scores
    _standing_out: pd.Index | None

    @property
    def scores(self) -> pd.Series:
        """The score of each row that the page describes: 2 is 1 row in 100, and 3 is 1 in 1,000."""
        return self._scores[self._described].rename("score")

    @property
    def cut(self) -> float:
        """The score above which a row is flagged."""
        return self._flagger.cut

    def to_frame(self) -> pd.DataFrame:
        """Each score with its 95% interval, unrounded: on the test rows, for the baseline, and on the training rows."""
        return self._board.to_frame()

    def check(self) -> Result:
        """Look for more flags among the test rows than planned, and for known anomalies that are not found."""
        return self._rows.study.note(check_flags(self._board, self._quota, len(self._rows.training[0])))

    def flags(self) -> FlaggedRows:
        """The flagged rows, with what is odd in each and what would be usual."""
        preparation = self._flagger.panel.preparation
        components = unsupervised.components_section(preparation, self._learned_from, tr(ABOUT_COMPONENTS))
        return FlaggedRows(self._flags, components)

    def deliver(self) -> Model:
        """Save the model as `model.skops`, and beside it `flagged.csv` and `scores.csv`."""
        study, board = self._rows.study, self._board
        self._rows.save("flagged.csv", self._flags.to_frame())
        self._rows.save("scores.csv", self._flagger.answer_from(self._everything, self._scores.to_numpy()))
        summary = summarise_anomalies(board, self._leads, self._flags)
        study.record(rows={"test": len(self._rows.test)}, picture=flags_picture(self._flags), **summary)
        return delivery.save_model(study, self._flagger, self._everything.loc[self._described], board.to_dict())

    def sentence(self) -> str:
        return self._board.sentence()

    def evidence(self) -> list[str]:
        return self._board.evidence()

    @cached_property
    def _flags(self) -> Flags:
        return explain_flags(self._flagger, self._everything.loc[self._described], self.scores, self._standing_out)


def _outcome(truth: pd.Series, scores: pd.Series, metadata: pd.DataFrame) -> Outcome:
    """The labelled test rows, on which `compare` pairs two studies. The scores only rank, and are no probabilities."""
    known = truth.loc[scores.index].dropna()
    _, labels = to_X_y(known.astype(int).astype(str).to_frame("anomaly"), "anomaly", metadata)
    return Outcome(labels, np.outer(scores[known.index], [-1, 1]), ("0", "1"), "1")


def evaluate_anomalies(study: Study, recipe: Panel, X: pd.DataFrame, X_test: pd.DataFrame) -> AnomalyEvaluation:
    """Fit the recipe on the training rows and score it on the test rows, then fit it on all the rows and set the cut.

    >>> study = sb.open_study("concrete-anomalies")
    >>> (X, _), (X_test, _) = study.training_data(), study.test_data()
    >>> evaluation = sb.evaluate_anomalies(study, study.read("recipe"), X, X_test)
    >>> int((evaluation.scores > evaluation.cut).sum())
    15
    """
    rows = StudyRows.checked(study, X, X_test)
    unsupervised.check_recipe(study, recipe)
    X, units, described = rows.training[0], study.read("places")["unit"], rows.in_scope()
    quota = Quota.from_settings(Anomaly(**study.read("quota")), len(described))
    truth = _truth(study, rows.as_read, X.index)
    tested = fit(recipe, *rows.training)
    tested_flagger = Flagger(tested, quota.cut(tested.known_scores_))
    answers = tested_flagger.answer(rows.test)
    study.count_look(rows.test, answers["score"].to_numpy())
    if truth is not None:
        study.write("test_outcome", _outcome(truth, answers["score"], study.read("places")).to_frame())
        delivery.save_tested_model(study, tested_flagger, list(X))
        if study.params.each and not study.part and (labels := rows.labels()) is not None:
            study.write(ODD_LABELS, {"labels": sorted(set(labels[truth == 1])), "name": truth.name})
    detectors = score_detectors(tested, rows.test, X, units, truth, quota)
    board = anomaly_scorecard(detectors, answers["prediction"], units, study.read("validation"))

    everything, learned_from = rows.everything(), rows.to_learn_from()
    final = fit(recipe, *learned_from)
    extraction = fit(recipe.preparation, *learned_from) if extracts(recipe.preparation) else None
    cells = final.cells(everything)
    by_detector = final.detector_scores(cells)
    scores = pd.Series(final.overall(by_detector), everything.index)
    at = everything.index.get_indexer(described)
    marks = standing_out(final, cells[at], by_detector[at])
    apart = None if marks is None else described[marks]
    flagger = Flagger(final, quota.cut(scores[described].to_numpy()), extraction)
    return AnomalyEvaluation(
        rows, board, quota, flagger, learned_from, everything, scores, described, detectors.leads, apart
    )
