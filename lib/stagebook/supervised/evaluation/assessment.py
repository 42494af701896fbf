"""What the test rows say of the model: its scorecard, and the front page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.aliases import shown_class
from stagebook.display.blocks import Result, fold
from stagebook.display.front_page import FrontPage
from stagebook.display.intervals import contenders_table
from stagebook.display.measures import measure
from stagebook.display.panels import aside
from stagebook.display.words import count, names, quoted
from stagebook.explore.columns import Column
from stagebook.explore.profiles import describe_far_out, far_out
from stagebook.findings import Check, Finding, withheld
from stagebook.language import N_, sentences, tr
from stagebook.scoring.intervals import FEWEST_TO_RESAMPLE, Scores, written
from stagebook.scoring.lead import lead_over
from stagebook.scoring.metrics import ONE_AGAINST_THE_REST, class_score, estimate, metrics_for, score
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.scorecard import Scorecard
from stagebook.splitting.metadata import evidence_note, is_one_group
from stagebook.supervised.evaluation.bands import ScoreBands
from stagebook.supervised.evaluation.calibration import Coverage, Probabilities
from stagebook.supervised.evaluation.classes import in_shown_order
from stagebook.supervised.evaluation.deciding_score import (
    best_constant,
    deciding_score,
    lead_in_validation,
    rare_class,
)
from stagebook.supervised.evaluation.picture import front_picture
from stagebook.supervised.evaluation.verdict import Verdict
from stagebook.supervised.evaluation.wild_values import decide_the_error, wild_values
from stagebook.supervised.selection.candidates import wants_median

FOLDED = ("error_rate", "f_beta", "average_precision", "brier", "coverage")
MOST_CLASSES = 40
WILD = 1.1
"""An RMSE of so many times the baseline's is named in the verdict, whatever score decides. A judgement."""
FEWEST_UNITS = FEWEST_TO_RESAMPLE
"""With fewer, the intervals are not even bootstrapped."""
WITHOUT_FAR_OUT = {
    "validation": N_("On the other rows, validation does show a lead in {score}."),
    "test": N_("On the other rows, the test does show a lead in {score}."),
}
DECIDES = {
    ("training",): N_("That makes most of the squared error on the training rows, and can spoil the model."),
    ("test",): N_("That makes most of the squared error on the test rows."),
    ("training", "test"): N_("That makes most of the squared error on both the training and the test rows."),
}
TWO_GUESSES = N_(
    "The baseline guesses the median for absolute errors (mean absolute error, MAPE), and the mean for other scores."
)
MEND_FIRST = N_(
    "First check the {values} of {target}. Correct what is wrong, or leave it out by "
    "cleaning.drop_rows, and run the study again before you judge the model or its columns."
)


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Result):
    """`metric` is the one that chose the model. `baseline` is scored on the test rows."""

    test: Outcome
    baseline: Outcome
    validation: Outcome
    metric: str
    signal: bool = True
    """Whether the modeling stage found a clear lead over the baseline."""
    scope: Sequence[str] = ()
    """Sentences on which rows the scores hold for."""
    doubts: Sequence[dict[str, Any]] = ()
    """The findings that withhold the verdict."""
    behind_incumbent: bool = False
    trained_on: pd.Series | None = None
    """The target in all the training rows, of which validation may have scored only some."""

    @cached_property
    def scorecard(self) -> Scorecard:
        test, validation = (
            {name: score(outcome, name) for name in self._metrics(outcome)} for outcome in (self.test, self.validation)
        )
        baseline = {name: score(self._baseline_for(name), name) for name in self._metrics(self.baseline)}
        folded = [name for name in FOLDED if name not in (self.metric, self.deciding)]
        return Scorecard(self.verdict.sentence, test, baseline, validation, folded=folded, notes=self._notes())

    def _metrics(self, outcome: Outcome) -> list[str]:
        return list(dict.fromkeys([*metrics_for(outcome), self.metric]))

    def _notes(self) -> list[str]:
        if not self.test.classes:
            return [aside(tr(TWO_GUESSES))]
        if self.test.positive:
            scope = tr(
                "Precision, recall and the scores built on them are for {label}.",
                label=quoted(shown_class(self.test.positive)),
            )
        else:
            scope = tr("Precision, recall and the scores built on them are means over the classes.")
        return [
            aside(sentences(scope, tr("Beta is {beta:g}.", beta=self.test.beta))),
            fold(tr("Test scores for each class"), contenders_table(self.by_class, tr("Class"))),
        ]

    @cached_property
    def deciding(self) -> str:
        return deciding_score(self.validation, self.metric, len(self.test))

    @cached_property
    def verdict(self) -> Verdict:
        baseline = self._baseline_for(self.deciding)
        lead = lead_over(self.test, baseline, self.deciding)
        rare = rare_class(self.validation.once_per_row())
        wild = (
            not self.test.classes and estimate(self.test, "rmse").value > WILD * estimate(self.baseline, "rmse").value
        )
        promised = lead_in_validation(self.validation, self.deciding).conclusion == "better"
        return Verdict(self.test, baseline, lead, self.signal, promised, rare, wild)

    @property
    def has_learned(self) -> bool:
        return self.signal or self.verdict.conclusion == "better"

    @property
    def in_focus(self) -> Outcome:
        """The test, about the class that the verdict speaks of: a rare one, even if it is not the positive one."""
        rare = self.verdict.rare
        return self.test if rare in (None, self.test.positive) else self.test.deciding(rare, 1 - self.test.threshold)

    def _baseline_for(self, name: str) -> Outcome:
        """The best constant for absolute errors is the median, and the mean would be too easy to beat."""
        if self.test.classes or not wants_median(name):
            return self.baseline
        known = self.validation.once_per_row() if self.trained_on is None else Outcome(self.trained_on, np.empty(0))
        median = best_constant(known, name)
        return replace(self.baseline, predicted=np.full(len(self.baseline), median))

    @cached_property
    def calibration(self) -> Probabilities | Coverage:
        if self.test.classes:
            return Probabilities(self.in_focus)
        return Coverage(self.test, estimate(self.validation, "rmse").value)

    @property
    def check(self) -> Check:
        """Whether the test rows hold enough independent evidence, and only classes that the model knows."""
        units = 1 if is_one_group(self.test.truth) else int(self.test.units.max()) + 1
        found = []
        if units < min(FEWEST_UNITS, len(self.test)):
            found.append(
                tr(
                    "The {rows:,} test rows fall into only {groups}.",
                    rows=len(self.test),
                    groups=count(units, "group or block", "groups or blocks"),
                )
            )
        if new := [label for label in self.test.classes if label not in self.validation.classes]:
            found.append(
                tr(
                    "No training row has {classes}, so the tested model could not predict it.",
                    classes=names(map(shown_class, new)),
                )
            )
        return Check("thin_test", tuple(Finding("thin_test", (), message) for message in found))

    @property
    def overruled(self) -> list[str]:
        """The codes of validation's findings that the test has settled, or that a wild value leaves unfounded."""
        is_void = self.verdict.overrules_validation or "training" in self._spoilt
        return ["no_signal", "unclear_signal"] if is_void and not self.doubts else []

    @cached_property
    def _amounts(self) -> dict[str, np.ndarray]:
        known = self.validation.once_per_row().actual if self.trained_on is None else self.trained_on.to_numpy(float)
        return {"training": known, "test": self.test.actual}

    @cached_property
    def _target(self) -> Column:
        return Column(str(self.test.truth.name), "number", np.concatenate(list(self._amounts.values())))

    @cached_property
    def _wild(self) -> np.ndarray:
        return np.empty(0) if self.test.classes else wild_values(self._target.values)

    @cached_property
    def _spoilt(self) -> tuple[str, ...]:
        """The sides on which wild values of the target make most of the squared error."""
        if not len(self._wild):
            return ()
        sides = {"training": self.validation.once_per_row(), "test": self.test}
        return tuple(side for side, own in sides.items() if decide_the_error(self._wild, own, self._amounts[side]))

    @property
    def wild_in_test(self) -> np.ndarray:
        """Marks the test rows whose wild values decide the error. Learning from them would spoil the model."""
        return np.isin(self.test.actual, self._wild if "test" in self._spoilt else [])

    @property
    def far_out_checks(self) -> list[Check]:
        """The target's wild values. Where validation and the test disagree, any far-out ones that may explain it."""
        if self.test.classes or not (self._spoilt or self.verdict.is_disputed):
            return []
        known, target = self.validation.once_per_row(), self._target
        if not len(far := self._wild if self._spoilt else far_out(target.values)):
            return []
        side, outcome, metric = (
            ("test", self.test, self.deciding) if self.signal else ("validation", known, self.metric)
        )
        rest = outcome.take(np.flatnonzero(~np.isin(outcome.actual, far)))
        said = [describe_far_out(target, far), *([tr(DECIDES[self._spoilt])] if self._spoilt else [])]
        if self.wild_in_test.any():
            said.append(tr("The delivered model does not learn from those among the test rows."))
        if self.verdict.is_disputed and 0 < len(rest) < len(outcome):
            guess = replace(rest, predicted=np.full(len(rest), best_constant(known, metric)))
            if lead_over(rest, guess, metric).conclusion == "better":
                said.append(tr(WITHOUT_FAR_OUT[side], score=measure(metric).inline))
        return [Check("far_out_target", (Finding("far_out_target", (target.name,), sentences(*said)),))]

    @property
    def headline(self) -> list[str]:
        """The scores for the front page, the deciding one first."""
        if not self.test.classes:
            others = ["r2", "mae"]
        elif rare := self.verdict.rare:
            others = ["roc_auc", "average_precision" if rare == self.test.positive else "log_loss"]
        else:
            others = ["roc_auc", "accuracy"]
        return list(dict.fromkeys([self.deciding, *others]))[:2]

    @cached_property
    def front_page(self) -> FrontPage:
        verdict = self.verdict
        answer = [
            verdict.ranking(),
            *verdict.figures(),
            verdict.disagreement(self.metric),
            *self.scope,
            verdict.calls(),
        ]
        page = FrontPage(
            verdict=verdict.sentence,
            answer=sentences(*answer),
            conclusion=verdict.conclusion,
            headline=self.headline,
            scores_note=sentences(
                tr("On the sealed test rows, with 95% intervals. The baseline ignores every column."),
                "" if self.test.classes else tr(TWO_GUESSES),
            ),
            limits=sentences(tr("The scores hold only for rows like this table's."), evidence_note(self.test.truth)),
            next_step=self._next_step(),
        )
        return replace(page, **withheld(self.doubts))

    def picture(self) -> dict[str, str] | None:
        """For the front page."""
        return None if self.front_page.conclusion == "withheld" else front_picture(self.in_focus, self.score_bands)

    @cached_property
    def score_bands(self) -> ScoreBands | None:
        return None if self.test.positive is None else ScoreBands(self.in_focus)

    def _next_step(self) -> str:
        if self._spoilt:
            return tr(MEND_FIRST, values=count(len(self._wild), "far-out value"), target=quoted(self._target.name))
        return self.verdict.next_step(off=self.calibration.is_off, behind_incumbent=self.behind_incumbent)

    @cached_property
    def by_class(self) -> dict[str, Scores]:
        """Test scores of each of the commonest classes against the rest."""
        if not self.test.classes:
            return {}
        labels = in_shown_order(self.test, self.test.truth.value_counts().index[:MOST_CLASSES])
        return {
            shown_class(label): {name: class_score(self.test, name, label) for name in ONE_AGAINST_THE_REST}
            for label in labels
        }

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        facts = self.front_page.to_dict() | {"lead": self.verdict.lead.gain.to_dict()}
        if self.test.positive is not None:
            facts |= {"positive": shown_class(self.test.positive), "threshold": self.test.threshold}
        if self.score_bands:
            facts["score_bands"] = self.score_bands.to_dict()
        facts |= self.scorecard.to_dict()
        if self.by_class:
            facts["classes"] = {label: written(scores) for label, scores in self.by_class.items()}
        return facts

    def to_frame(self) -> pd.DataFrame:
        return self.scorecard.to_frame()

    def sentence(self) -> str:
        return sentences(self.front_page.verdict, self.front_page.answer)

    def evidence(self) -> list[str]:
        """The deciding score first. Without a MAPE that is undefined, or the coverage, which has its own section."""
        shown = {self.deciding: self.scorecard.test[self.deciding], **self.scorecard.test}
        shown.pop("coverage", None)
        if "mape" in shown and math.isnan(shown["mape"].value):
            del shown["mape"]
        return [*replace(self.scorecard, test=shown).evidence(), evidence_note(self.test.truth)]
