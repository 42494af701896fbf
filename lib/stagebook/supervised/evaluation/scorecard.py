"""The test scores, beside the validation scores and the baseline's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.blocks import Html, Result, fold, markup, table
from stagebook.display.intervals import with_range
from stagebook.display.measures import measure
from stagebook.display.words import UNDEFINED, count, names, percent, quoted
from stagebook.findings import Check, Finding
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import ONE_AGAINST_THE_REST, class_score, gain, metrics_for, score, usual_metric
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.selection.candidates import wants_median

FOLDED = ("error_rate", "f_beta", "average_precision", "brier", "coverage")
MOST_CLASSES, FEWEST_UNITS = 40, 8


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(Result):
    """`metric` is the one that chose the model. `baseline` is scored on the test rows."""

    test: Outcome
    baseline: Outcome
    validation: Outcome
    metric: str

    @cached_property
    def scores(self) -> dict[str, dict[str, Score]]:
        outcomes = {"test": self.test, "baseline": self.baseline, "validation": self.validation}
        return {
            side: {
                name: score(self._baseline_for(name) if side == "baseline" else one, name)
                for name in dict.fromkeys([*metrics_for(one), self.metric])
            }
            for side, one in outcomes.items()
        }

    @cached_property
    def advantage(self) -> Score:
        """How much lower the loss is than the baseline's on the same rows: the cost, if costs are given."""
        found = gain(self.test, self._baseline_for(self.metric), "cost" if self.test.costs else self.metric)
        return found if found.low == found.low else gain(self.test, self.baseline, usual_metric(self.test))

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
        units, found = int(self.test.units.max()) + 1, []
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
        return ["roc_auc", "average_precision"] if self._lopsided else ["accuracy", "roc_auc"]

    @property
    def verdict(self) -> str:
        if self.advantage.low > 0:
            return "The model clearly beats the baseline."
        if self.advantage.low != self.advantage.low:
            return "The test rows are too few, or of too few groups, for a verdict."
        if self.advantage.high < 0:
            return "The model does worse than the baseline on the test rows."
        return "The test rows do not show that the model beats the baseline."

    @property
    def answer(self) -> str:
        """The result in plain words."""
        noun = "weighted row" if np.ptp(self.test.weights) else "row"
        rows, target = f"On {count(len(self.test), noun)} that it never saw", quoted(self.test.truth.name)
        if not self.test.classes:
            ours, theirs = self._both("mae")
            return f"{rows}, it misses {target} by {ours} on average, against {theirs} for always guessing the median."
        guess = f"for always guessing {quoted(self.test.classes[self.baseline.decided[0]])}"
        if self.test.costs:
            ours, theirs = self._both("cost")
            return f"{rows}, its mistakes cost {ours} per row, against {theirs} {guess}.{self._catch}"
        ours, theirs = self._both("accuracy")
        return f"{rows}, it gets {target} right {ours} of the time, against {theirs} {guess}.{self._catch}"

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        first = measure(self.headline[0])
        spread = first.write_range(self.scores["test"][self.headline[0]].to_dict())
        facts: dict[str, Any] = {
            "verdict": self.verdict,
            "answer": self.answer,
            "tone": "" if self.advantage.low > 0 else "warning",
            "headline": self.headline,
            "scores_note": "On the sealed test rows, with 95% intervals. The baseline ignores every column.",
            "limits": f"With {count(len(self.test), 'test row')}, the true {first.inline} may be "
            f"{f'anywhere from {spread}' if spread else 'anything'}, and only for rows like this table's.",
        }
        if self.test.positive is not None:
            facts |= {"positive": self.test.positive, "threshold": self.test.threshold}
        facts |= {side: {name: one.to_dict() for name, one in row.items()} for side, row in self.scores.items()}
        per_class = {label: {n: one.to_dict() for n, one in row.items()} for label, row in self.by_class.items()}
        return facts | ({"classes": per_class} if per_class else {})

    def to_frame(self) -> pd.DataFrame:
        lines = {(side, name): vars(one) for side, row in self.scores.items() for name, one in row.items()}
        return pd.DataFrame(lines).T.rename_axis(["rows", "metric"])

    @cached_property
    def by_class(self) -> dict[str, dict[str, Score]]:
        """Test scores of each class against the rest, the commonest first."""
        labels = self.test.truth.value_counts().index[:MOST_CLASSES] if self.test.classes else []
        return {label: {name: class_score(self.test, name, label) for name in ONE_AGAINST_THE_REST} for label in labels}

    def sentence(self) -> str:
        return f"{self.verdict} {self.answer}"

    def evidence(self) -> list[str]:
        defined = [name for name, one in self.scores["test"].items() if name != "mape" or one.value == one.value]
        main = self._table([name for name in defined if name not in FOLDED or name == self.metric])
        if not self.test.classes:
            return [main]
        about = f"are for {quoted(self.test.positive)}" if self.test.positive else "are means over the classes"
        note = Html(f'<p class="aside">{markup(f"Precision, recall and the scores built on them {about}.")}</p>')
        rest = self._table([name for name in defined if name in FOLDED and name != self.metric])
        lines = [
            {"Class": label}
            | {measure(name).title: with_range(measure(name), one.to_dict()) for name, one in row.items()}
            for label, row in self.by_class.items()
        ]
        each = fold("Test scores for each class", table(pd.DataFrame(lines, dtype=object), most=MOST_CLASSES))
        return [main, note, fold("More scores", rest, f"Beta is {self.test.beta:g}."), each]

    def _table(self, shown: list[str]) -> Html:
        def cell(side: str, name: str) -> str:
            return (
                with_range(measure(name), self.scores[side][name].to_dict()) if name in self.scores[side] else UNDEFINED
            )

        lines = [
            {"Score": _explained(name)} | {side.title(): cell(side, name) for side in self.scores} for name in shown
        ]
        return table(pd.DataFrame(lines, dtype=object))

    def _both(self, name: str) -> list[str]:
        return [measure(name).write(self.scores[side][name].value) for side in ("test", "baseline")]

    @property
    def _lopsided(self) -> bool:
        return self.test.positive is not None and (
            self.scores["baseline"]["accuracy"].value > 0.8 or self.test.threshold != 0.5
        )

    @property
    def _catch(self) -> str:
        if self.test.positive is None or not self.test.is_positive.any():
            return ""
        recall, precision = (self.scores["test"][name].value for name in ("recall", "precision"))
        positive = quoted(self.test.positive)
        if precision != precision:
            return f" At a threshold of {self.test.threshold:.3g} it calls no row {positive}."
        found = f"It finds {percent(recall)} of the {positive} rows"
        return f" {found}, and {percent(precision)} of its {positive} calls are right."


def _explained(name: str) -> Html:
    kind = measure(name)
    return Html(f'{markup(kind.title)} <span class="meaning">{markup(kind.meaning)}</span>')
