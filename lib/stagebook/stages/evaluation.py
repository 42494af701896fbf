"""The evaluation stage of classification and regression: the test rows are scored once, and the model is delivered."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from stagebook.compute.fitting import fit, seeded
from stagebook.compute.parallel import meanwhile
from stagebook.compute.rows import sample
from stagebook.deploy.model import Model
from stagebook.display.blocks import Result, Together, section
from stagebook.display.words import model_name
from stagebook.errors import InputError
from stagebook.estimators.conformal import fit_conformal_interval
from stagebook.explore import compare_rows
from stagebook.language import N_, NC_, tr
from stagebook.params.evaluation import Threshold
from stagebook.params.loading import check
from stagebook.scoring.bias import written_biases
from stagebook.scoring.metrics import DEVIANCES
from stagebook.scoring.outcome import Outcome, predict_outcome
from stagebook.scoring.scorers import OwnScorer
from stagebook.splitting.metadata import row_numbers, to_X_y
from stagebook.stages import delivery
from stagebook.stages.cleaning import group_twins
from stagebook.stages.edits import check_nothing_set_since, checked_rows, fingerprint
from stagebook.study.study import Study
from stagebook.supervised.evaluation import decision as deciding, usefulness
from stagebook.supervised.evaluation.assessment import Assessment
from stagebook.supervised.evaluation.dependence import partial_dependence
from stagebook.supervised.evaluation.errors import study_errors, worst_first
from stagebook.supervised.evaluation.group_rates import group_rates
from stagebook.supervised.evaluation.importance import Importance, permutation_importance
from stagebook.supervised.evaluation.incumbent import Incumbent, against_incumbent
from stagebook.supervised.evaluation.inference import RegressionDesign, regression_design
from stagebook.supervised.evaluation.segments import scores_by, weakest_segments
from stagebook.supervised.predictor import SupervisedPredictor, make_predictor
from stagebook.supervised.selection.candidates import baseline_for, floored
from stagebook.supervised.selection.cross_validation import searched_settings
from stagebook.supervised.selection.self_training import Rows, fit_self_trained
from stagebook.supervised.selection.sweeps import settings_in_words
from stagebook.table import kinds_of
from stagebook.table.names import find_column

ROWS_FOR_BIAS = 5000
"""A budget of time."""
STUDIES_OF_EACH = 20
"""A value's study does not know how many others there are, so its comparisons allow for so many. A judgement."""
ABOUT_COSTS = N_("The cost of its mistakes, as evaluation.costs prices them.")
ABOUT_INCUMBENT = N_(
    "The incumbent's answers are scored on the same rows, so the interval on the gain is a paired one."
)


class DecisionRule(Together):
    """When a row is called positive. It shows nothing unless the target has two classes."""

    def __init__(self, decision: deciding.Decision, checks: Result | None) -> None:
        super().__init__(decision if decision.positive is not None else None, checks)
        self._decision = decision
        self.positive = decision.positive
        """The class that the threshold is for, or None."""
        self.threshold = decision.threshold
        """The probability from which a row is called positive."""


def choose_threshold(study: Study, threshold: float | None = None) -> DecisionRule:
    """Decide from which probability a row is called positive, where the target has two classes.

    Unless `threshold` gives it, the settings under `evaluation` choose it, on the out-of-fold predictions.

    >>> rule = sb.choose_threshold(sb.open_study("default"), 0.3)
    >>> rule.positive, rule.threshold
    ('female', 0.3)
    """
    settings = study.params.evaluation
    if threshold is not None:
        settings = settings.model_copy(update={"threshold": check(Threshold, {"value": threshold}, "choose_threshold")})
    y = study.read("cleaned")[study.read("roles").target]
    decision = deciding.choose_threshold(
        Outcome.from_frame(study.read("validation")), y, settings, study.read("metric")
    )
    return DecisionRule(decision, study.note(decision.check) if decision.check else None)


def check_test_rows(study: Study) -> Result:
    """Say which test rows are left out, and whether the rest resemble the training rows.

    >>> sb.check_test_rows(sb.open_study("default"))
    The 67 test rows show no clear difference from the training rows in the 8 columns compared. A difference is not
    ruled out either.
    """
    train, roles, choice = study.read("cleaned"), study.read("roles"), study.test_rows()
    compared = [name for name in train if not (roles.time and _counts_time(train, name, roles.time))]
    twins = group_twins(study, train, roles.kinds)  # the split keeps their labels apart
    compared = [name for name in compared if name not in twins or name == roles.target]
    rows_per_group = max(1.0, len(choice.rows) / study.read("places")["unit"][choice.rows.index].nunique())
    shift = compare_rows(train[compared], choice.rows[compared], roles.kinds, rows_per_group=rows_per_group)
    study.note(shift.check)
    return Together(choice if choice.removed else None, shift)


def _counts_time(train: pd.DataFrame, name: str, time: str) -> bool:
    """The time itself, or a year or a month that follows from it. Later rows differ in those by design."""
    if name == time or time not in train or train[name].dtype.kind not in "fM":
        return name == time
    values = train.sort_values(time, kind="stable")[name].dropna()
    return values.nunique() > 2 and values.is_monotonic_increasing


@dataclass(frozen=True, eq=False, repr=False)
class ModelEvaluation(Result):
    """The test scores of a recipe, and the ways of looking at its errors and its workings."""

    _study: Study
    _training: Rows
    _X_test: pd.DataFrame
    _all: Rows
    _predictor: SupervisedPredictor
    _assessment: Assessment
    _options: list[str]
    _fitting_seconds: float
    _final_fit: Callable[[], Any]

    @cached_property
    def model(self) -> Model:
        """The model that was tested, fitted on the training rows only. scikit-learn's tools take it."""
        return delivery.make_model(self._study, self._predictor, list(self._X_test))

    def to_frame(self) -> pd.DataFrame:
        """Each score with its 95% interval, unrounded: on the test rows, for the baseline, and in validation."""
        return self._assessment.to_frame()

    def errors(self) -> Result:
        """The confusion matrix with the ROC and precision-recall curves, or the residuals."""
        return study_errors(self._test)

    def score_bands(self) -> Result:
        """With two classes: KS, Gini, and each score band's event rate, cumulative capture and lift."""
        return self._assessment.score_bands or Together()

    def calibration(self) -> Result:
        """Whether probabilities come true as often as they say, or prediction intervals hold the truth."""
        return self._assessment.calibration

    def segments(self, by: list[str] | None = None) -> Result:
        """Where the model is weakest, and its scores by the columns `by`: unless given, those of `evaluation.by`.

        With two classes, their groups are also compared in how often they are flagged, rightly and wrongly.
        """
        study, roles, X = self._study, self._study.read("roles"), self._training[0]
        clocks = [name for name in X if roles.time and _counts_time(X, name, roles.time)]  # all test rows are late
        weak = weakest_segments(
            self._assessment.validation, X.drop(columns=clocks), self._test, self._X_test, roles.kinds
        )
        study.record(weak_segments=weak)
        if not (wanted := study.params.evaluation.by if by is None else by):
            return weak
        test = study.test_rows().rows
        named = list(dict.fromkeys(find_column(name, test, "evaluation.by", tr("the table")) for name in wanted))
        breakdown = scores_by(self._test, test[named])
        study.record(scores_by=breakdown)
        if self._test.positive is None:
            return Together(weak, breakdown)
        rates = group_rates(self._test, test[named], studies=STUDIES_OF_EACH if study.part else 1)
        study.record(**rates.to_dict())
        study.note(rates.check)
        return Together(weak, breakdown, rates)

    def importance(self) -> Importance:
        """Permutation importance on the test rows: how much the loss rises when each column is shuffled."""
        self._study.record(**self._importance.to_dict())
        return self._importance

    def dependence(self, columns: list[str] | None = None) -> Result:
        """Partial dependence on the given columns, or else on those that clearly matter."""
        X, kinds = self._training[0], self._study.read("roles").kinds
        wanted = [find_column(name, X, "dependence", tr("the model")) for name in columns or self._importance.clear]
        found = partial_dependence(self._predictor.pipeline, X, self._assessment.in_focus, wanted, kinds)
        if found and columns is None:
            self._study.record(**self._importance.to_dict(found.directions))
        return found or Together()

    def regression_design(self) -> RegressionDesign:
        """All the rows, mended and with a 0/1 term for each level, ready for a regression with statsmodels."""
        (X, y), study = self._all, self._study
        mended = fit(study.read("mending"), X, y).transform(X)
        kinds = kinds_of(mended, study.read("kinds"))
        design = regression_design(mended, y, kinds, self._test.positive, study.params.evaluation.reference)
        return design.reporting_to(lambda inference: study.record(coefficients=inference))

    def deliver(self) -> Model:
        """Save the recipe refitted on all the rows as `model.skops`, and the predictions beside it."""
        check_nothing_set_since("evaluate")
        study, test, validation = self._study, self._test, self._assessment.validation
        kinds = study.read("roles").kinds
        ids = delivery.every_row(study)[[name for name, kind in kinds.items() if kind == "id"]]
        study.save_rows("validation_predictions.csv", worst_first(validation, ids))
        study.save_rows("test_predictions.csv", worst_first(test, ids))
        study.write("test_outcome", test.to_frame())
        delivery.save_tested_model(study, self._predictor, list(self._X_test))
        final, scored = self._final_fit(), pd.concat([self._training[0], self._X_test])
        sound = test.take(np.flatnonzero(~self._assessment.wild_in_test))
        interval = fit_conformal_interval(final, scored, validation, sound, seed=study.params.seed)
        if settings := searched_settings(final):
            study.record(model={"settings": settings})
        predictor = make_predictor(final, test.positive, test.threshold, interval)
        facts = self._assessment.to_dict() | {"biases": written_biases(self._own_habits(predictor))}
        facts["held_out"] = validation.once_per_row()
        return delivery.save_model(study, predictor, self._all[0], facts)

    def speed(self) -> Result:
        """How long fitting and predicting take on this machine."""
        return usefulness.measure_speed(self._predictor, self._training[0], self._fitting_seconds)

    def sentence(self) -> str:
        return self._assessment.sentence()

    def evidence(self) -> list[str]:
        return [*self._assessment.evidence(), *self._options]

    def _own_habits(self, delivered: SupervisedPredictor) -> Outcome:
        """Rows on which any bias is the model's own, as from class weights, and not that of a change over time."""
        if not self._study.read("roles").time:
            return self._assessment.validation.once_per_row()
        X, y = self._all
        rows = sample(np.arange(len(y)), ROWS_FOR_BIAS, self._study.params.seed)
        return delivered.outcome(X.iloc[rows], y.iloc[rows])

    @property
    def _test(self) -> Outcome:
        return self._assessment.test

    @cached_property
    def _importance(self) -> Importance:
        deciding, seed = self._assessment.deciding, self._study.params.seed
        metric = deciding if deciding in ("mae", *DEVIANCES) else ""  # a few large errors would drown a rise in RMSE
        found = permutation_importance(self._predictor.pipeline, self._X_test, self._test, metric=metric, seed=seed)
        return replace(found, useful=self._assessment.has_learned, time=self._study.read("roles").time)


def evaluate(
    study: Study, recipe: Pipeline, X: pd.DataFrame, y: Any, X_test: pd.DataFrame, y_test: Any, rule: DecisionRule
) -> ModelEvaluation:
    """Fit the recipe on the training rows, and score it on the test rows beside a baseline.

    `rule` is what `choose_threshold` gave. The report counts how many different recipes have seen the test rows.

    >>> study = sb.open_study("default")
    >>> (X, y), (X_test, y_test) = study.training_data(), study.test_data()
    >>> evaluation = sb.evaluate(study, study.read("recipe"), X, y, X_test, y_test, sb.choose_threshold(study))
    >>> float((evaluation.model.predict(X_test) == y_test).mean().round(1))
    0.9
    """
    roles, metadata, seed = study.read("roles"), study.read("places"), study.params.seed
    X, y = checked_rows(study, X, y)
    test_rows = study.test_rows().rows
    X_test, y_test = checked_rows(study, X_test, y_test, test_rows[[*X, roles.target]])
    recipe, options = _checked_recipe(study, recipe, y)
    unlabelled = to_X_y(study.read("self_training_rows"), None, metadata)
    everything = to_X_y(delivery.rows_to_deliver(study, delivery.every_row(study)), roles.target, metadata)
    # The model to deliver learns from all the rows, on a spare core. It is never scored.
    final_fit = meanwhile(fit_self_trained, recipe, everything, unlabelled, cells=everything[0].size)

    started = time.perf_counter()
    fitted = fit_self_trained(recipe, (X, y), unlabelled)
    seconds = time.perf_counter() - started
    decision = rule._decision
    if rule.threshold != decision.threshold:
        raise InputError(
            tr("To set the threshold, write: rule = sb.choose_threshold(study, {threshold})", threshold=rule.threshold)
        )
    interval = fit_conformal_interval(fitted, X, decision.validation, seed=seed)
    predictor = make_predictor(fitted, decision.positive, decision.threshold, interval)
    outcome = decision.applied_to(predictor.outcome(X_test, y_test))
    baseline = decision.for_baseline(predict_outcome(fit(baseline_for(y), X, y), X_test, y_test))
    study.count_look(test_rows[roles.target], outcome.predicted, decision.threshold)

    metric = OwnScorer(scorer) if (scorer := study.read("scorer")) else study.read("metric")
    earlier = study.read("signal"), study.read("scope"), study.read("split_doubts") + study.read("doubts")
    rival = against_incumbent(outcome, test_rows[roles.incumbent], metric) if roles.incumbent else None
    behind = rival is not None and rival.conclusion != "better"
    assessment = Assessment(
        outcome, baseline, decision.validation, metric, *earlier, behind_incumbent=behind, trained_on=y
    )
    if wild := int(assessment.wild_in_test.sum()):
        study.record(left_out=[{"reason": tr("Rows left out for a far-out target"), "rows": wild}])
        is_sound = ~np.isin(row_numbers(everything[1]), row_numbers(outcome.truth)[assessment.wild_in_test])
        everything = everything[0][is_sound], everything[1][is_sound]
        final_fit = meanwhile(fit_self_trained, recipe, everything, unlabelled, cells=everything[0].size)
    study.record(**assessment.to_dict(), rows={"test": len(test_rows)}, overruled=assessment.overruled)
    if picture := assessment.picture():
        study.record(picture=picture)
    if settings := searched_settings(fitted):
        options.append(
            tr("On all the training rows, its search chose {settings}.", settings=settings_in_words(settings))
        )
    study.note(assessment.calibration.checks)  # they have a section of their own
    options += study.note(assessment.check, assessment.far_out_checks).evidence()
    options += _against_today(study, outcome, rival)
    return ModelEvaluation(study, (X, y), X_test, everything, predictor, assessment, options, seconds, final_fit)


def _checked_recipe(study: Study, recipe: Pipeline, y: pd.Series) -> tuple[Pipeline, list[str]]:
    """A recipe that was changed after validation is delivered, but under a name that says so."""
    if not isinstance(recipe, Pipeline) or len(recipe) < 2:
        raise InputError(
            tr(
                "`recipe` must be a Pipeline that takes raw rows. To put another model behind the features:\n\n    "
                "recipe.set_params(model=your_estimator)"
            )
        )
    if fingerprint(recipe) == fingerprint(study.read("recipe")):
        return recipe, []
    study.record(model={"name": NC_("model", "a recipe changed in the evaluation")})
    changed = tr(
        "The recipe was changed in this notebook. The validation scores, the threshold and the width of "
        "any prediction interval still come from the one that was chosen, {model}.",
        model=model_name(study.read("choice")),
    )
    name, model = recipe.steps[-1]
    recipe = Pipeline([*recipe.steps[:-1], (name, floored(model, y, study.params.modeling, study.read("metric")))])
    return seeded(recipe, study.params.seed), [changed]


def _against_today(study: Study, outcome: Outcome, rival: Incumbent | None) -> list[str]:
    sections = []
    if outcome.costs:
        costing = usefulness.Costing(outcome)
        study.record(costs=costing)
        sections.append(section(tr("What is it worth?"), costing, tr(ABOUT_COSTS)))
    if rival:
        study.record(incumbent=rival)
        sections.append(section(tr("Is it better than what is done today?"), rival, tr(ABOUT_INCUMBENT)))
    return sections
