"""What the test rows say of the model: its scorecard, and the front page."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Html, Result, fold, markup
from stagebook.display.front_page import FrontPage
from stagebook.display.intervals import contenders_table
from stagebook.display.measures import measure
from stagebook.display.words import count, names, percent, quoted
from stagebook.findings import Check, Finding
from stagebook.scoring.conclusion import conclude
from stagebook.scoring.intervals import FEWEST_TO_RESAMPLE, Score, Scores, written
from stagebook.scoring.metrics import ONE_AGAINST_THE_REST, class_score, gain, metrics_for, score, usual_metric
from stagebook.scoring.outcome import Outcome
from stagebook.scoring.scorecard import Scorecard
from stagebook.supervised.selection.candidates import wants_median

FOLDED = ("error_rate", "f_beta", "average_precision", "brier", "coverage")
MOST_CLASSES = 40
FEWEST_UNITS = FEWEST_TO_RESAMPLE
"""With fewer, the intervals are not even bootstrapped."""
IMBALANCED_ACCURACY = 0.8
"""Where the baseline's accuracy passes this, the front page shows ranking scores instead. A judgement."""


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Result):
    """`metric` is the one that chose the model. `baseline` is scored on the test rows."""

    test: Outcome
    baseline: Outcome
    validation: Outcome
    metric: str

    @cached_property
    def scorecard(self) -> Scorecard:
        test, validation = (
            {name: score(outcome, name) for name in self._metrics(outcome)} for outcome in (self.test, self.validation)
        )
        baseline = {name: score(self._baseline_for(name), name) for name in self._metrics(self.baseline)}
        folded = [name for name in FOLDED if name != self.metric]
        return Scorecard(self.verdict, test, baseline, validation, folded=folded, notes=self._notes())

    def _metrics(self, outcome: Outcome) -> list[str]:
        return list(dict.fromkeys([*metrics_for(outcome), self.metric]))

    def _notes(self) -> list[str]:
        if not self.test.classes:
            return []
        if self.test.positive:
            scope = f"Precision, recall and the scores built on them are for {quoted(self.test.positive)}."
        else:
            scope = "Precision, recall and the scores built on them are means over the classes."
        return [
            Html(f'<p class="aside">{markup(scope)} Beta is {self.test.beta:g}.</p>'),
            fold("Test scores for each class", contenders_table(self.by_class, "Class")),
        ]

    @cached_property
    def advantage(self) -> Score:
        """How much lower the loss is than the baseline's on the same rows: the cost, if costs are given."""
        found = gain(self.test, self._baseline_for(self.metric), "cost" if self.test.costs else self.metric)
        return gain(self.test, self.baseline, usual_metric(self.test)) if math.isnan(found.low) else found

    def _baseline_for(self, name: str) -> Outcome:
        """The best constant for absolute errors is the median, and the mean would be too easy to beat."""
        if self.test.classes or not wants_median(name):
            return self.baseline
        known = self.validation.once_per_row()
        median = np.quantile(known.actual, 0.5, weights=known.weights, method="inverted_cdf")
        return replace(self.baseline, predicted=np.full(len(self.baseline), median))

    @property
    def check(self) -> Check:
        """Whether the test rows hold enough independent evidence, and only classes that the model knows."""
        units = int(self.test.units.max()) + 1
        found = []
        if units < min(FEWEST_UNITS, len(self.test)):
            found.append(
                f"The {len(self.test):,} test rows fall into only {count(units, 'group or block', 'groups or blocks')}."
            )
        if new := [label for label in self.test.classes if label not in self.validation.classes]:
            found.append(f"No training row has {names(new)}, so the tested model could not predict it.")
        return Check("thin_test", tuple(Finding("thin_test", (), message) for message in found))

    @property
    def headline(self) -> list[str]:
        """The scores for the front page. Accuracy says little where one class is nearly everything."""
        if not self.test.classes:
            return ["mae", "r2"]
        if self.test.costs:
            return ["cost", "roc_auc"]
        return ["roc_auc", "average_precision"] if self._imbalanced else ["accuracy", "roc_auc"]

    @property
    def verdict(self) -> str:
        if self.advantage.low > 0:
            return "The model clearly beats the baseline."
        if math.isnan(self.advantage.low):
            return "The test rows are too few, or of too few groups, for a verdict."
        if self.advantage.high < 0:
            return "The model does worse than the baseline on the test rows."
        return "The test rows do not show that the model beats the baseline."

    @property
    def answer(self) -> str:
        """The result in plain words."""
        rows = count(len(self.test), "weighted row" if np.ptp(self.test.weights) else "row")
        target = quoted(self.test.truth.name)
        if not self.test.classes:
            ours, theirs = self._test_and_baseline("mae")
            return (
                f"On {rows} that it never saw, it misses {target} by {ours} on average, "
                f"against {theirs} for always guessing the median."
            )
        guess = quoted(self.test.classes[self.baseline.decided[0]])
        if self.test.costs:
            ours, theirs = self._test_and_baseline("cost")
            overall = (
                f"On {rows} that it never saw, its mistakes cost {ours} per row, "
                f"against {theirs} for always guessing {guess}."
            )
        else:
            ours, theirs = self._test_and_baseline("accuracy")
            overall = (
                f"On {rows} that it never saw, it gets {target} right {ours} of the time, "
                f"against {theirs} for always guessing {guess}."
            )
        if self.test.positive is None or not self.test.is_positive.any():
            return overall
        return f"{overall} {self._recall_and_precision()}"

    @property
    def limits(self) -> str:
        first, rows = measure(self.headline[0]), count(len(self.test), "test row")
        if interval := first.write_range(self.scorecard.test[self.headline[0]].to_dict()):
            return (
                f"With {rows}, the true {first.inline} may be anywhere from {interval}, "
                "and only for rows like this table's."
            )
        return f"With {rows}, the true {first.inline} may be anything, and only for rows like this table's."

    @property
    def front_page(self) -> FrontPage:
        return FrontPage(
            verdict=self.verdict,
            answer=self.answer,
            conclusion=conclude(self.advantage, 0),
            headline=self.headline,
            scores_note="On the sealed test rows, with 95% intervals. The baseline ignores every column.",
            limits=self.limits,
        )

    @cached_property
    def by_class(self) -> dict[str, Scores]:
        """Test scores of each class against the rest, the commonest first."""
        labels = self.test.truth.value_counts().index[:MOST_CLASSES] if self.test.classes else []
        return {label: {name: class_score(self.test, name, label) for name in ONE_AGAINST_THE_REST} for label in labels}

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        facts = self.front_page.to_dict()
        if self.test.positive is not None:
            facts |= {"positive": self.test.positive, "threshold": self.test.threshold}
        facts |= self.scorecard.to_dict()
        if self.by_class:
            facts["classes"] = {label: written(scores) for label, scores in self.by_class.items()}
        return facts

    def to_frame(self) -> pd.DataFrame:
        return self.scorecard.to_frame()

    def sentence(self) -> str:
        return f"{self.verdict} {self.answer}"

    def evidence(self) -> list[str]:
        """Without a MAPE that is undefined, and without the coverage, which has a section of its own."""
        shown = dict(self.scorecard.test)
        shown.pop("coverage", None)
        if "mape" in shown and math.isnan(shown["mape"].value):
            del shown["mape"]
        return replace(self.scorecard, test=shown).evidence()

    def _test_and_baseline(self, name: str) -> list[str]:
        return [measure(name).write(side[name].value) for side in (self.scorecard.test, self.scorecard.baseline)]

    @property
    def _imbalanced(self) -> bool:
        if self.test.positive is None:
            return False
        return self.scorecard.baseline["accuracy"].value > IMBALANCED_ACCURACY or self.test.threshold != 0.5

    def _recall_and_precision(self) -> str:
        recall, precision = (self.scorecard.test[name].value for name in ("recall", "precision"))
        positive = quoted(self.test.positive)
        if math.isnan(precision):
            return f"At a threshold of {self.test.threshold:.3g} it calls no row {positive}."
        return (
            f"It finds {percent(recall)} of the {positive} rows, "
            f"and {percent(precision)} of its {positive} calls are right."
        )
