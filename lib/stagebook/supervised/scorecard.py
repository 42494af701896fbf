"""The test scores, beside the validation scores and the baseline's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from stagebook.display.blocks import Html, Result, fold, markup, table
from stagebook.display.intervals import with_range
from stagebook.display.words import count, names, percent, quoted
from stagebook.errors import InputError, suggest
from stagebook.measures import measure
from stagebook.validation.intervals import Score
from stagebook.validation.metrics import PER_CLASS, class_score, gain, metrics_for, score
from stagebook.validation.outcome import Outcome, classes_of

AFFIRMATIVE = ("yes", "true", "1", "y", "positive", "是", "有")


def positive_class(y: pd.Series, named: str | None = None) -> str | None:
    """Of two classes, the one named, or else the rarer. None for more classes, and for amounts."""
    classes = classes_of(y)
    if named is None:
        counts = y.value_counts()
        rank = {label: (counts[label], label.lower() not in AFFIRMATIVE) for label in classes}
        return min(reversed(classes), key=rank.__getitem__) if len(classes) == 2 else None
    if len(classes) != 2:
        has = f"has {len(classes)} classes" if classes else "holds amounts"
        raise InputError(f'evaluation.positive needs a target with two classes, but "{y.name}" {has}. Remove it.')
    spellings = {label.casefold(): label for label in classes} | {label: label for label in classes}
    for word in (named, named.strip().casefold(), named.strip().removesuffix(".0")):
        if word in spellings:
            return spellings[word]
    raise InputError(
        f'evaluation.positive is "{named}", but the classes are {names(classes)}.{suggest(named, classes)}'
    )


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
        return {side: {name: score(one, name) for name in metrics_for(one)} for side, one in outcomes.items()}

    @cached_property
    def advantage(self) -> Score:
        """How much lower the loss is than the baseline's, on the same test rows."""
        return gain(self.test, self.baseline, self.metric)

    @property
    def headline(self) -> list[str]:
        """The scores for the front page. Accuracy says little where one class is nearly everything."""
        if not self.test.classes:
            return ["mae", "r2"]
        if self.test.positive is not None and self.scores["baseline"]["accuracy"].value > 0.8:
            return ["roc_auc", "recall", "precision"]
        return ["accuracy", "roc_auc"]

    @property
    def verdict(self) -> str:
        if self.advantage.low > 0:
            return "The model clearly beats the baseline."
        if self.advantage.high < 0:
            return "The model does worse than the baseline on the test rows."
        return "The test rows do not show that the model beats the baseline."

    @property
    def answer(self) -> str:
        """The result in plain words."""
        test, baseline = ({name: one.value for name, one in self.scores[side].items()} for side in ("test", "baseline"))
        rows, target = f"On {count(len(self.test), 'row')} that it never saw", quoted(self.test.truth.name)
        if not self.test.classes:
            error = measure("mae").write
            return (
                f"{rows}, it misses {target} by {error(test['mae'])} on average, "
                f"against {error(baseline['mae'])} for always guessing the mean."
            )
        guess = quoted(self.test.classes[self.baseline.decided[0]])
        said = (
            f"{rows}, it gets {target} right {percent(test['accuracy'])} of the time, "
            f"against {percent(baseline['accuracy'])} for always guessing {guess}."
        )
        if self.test.positive is None or not self.test.is_positive.any():
            return said
        if test["precision"] != test["precision"]:
            return f"{said} It predicts {quoted(self.test.positive)} for none of them."
        return (
            f"{said} It finds {percent(test['recall'])} of the {quoted(self.test.positive)} rows, "
            f"and {percent(test['precision'])} of its {quoted(self.test.positive)} calls are right."
        )

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        facts: dict[str, Any] = {"verdict": self.verdict, "answer": self.answer, "headline": self.headline}
        facts["tone"] = "" if self.advantage.low > 0 else "warning"
        first = measure(self.headline[0])
        facts["limits"] = (
            f"With {count(len(self.test), 'test row')}, the true {first.inline} may be anywhere from "
            f"{first.write_range(self.scores['test'][self.headline[0]].to_dict()) or 'low to high'}, "
            "and only for new rows that resemble this table's."
        )
        facts["scores_note"] = "On the sealed test rows, with 95% intervals. The baseline ignores every column."
        if self.test.positive is not None:
            facts |= {"positive": self.test.positive, "threshold": self.test.threshold}
        return facts | {side: {name: one.to_dict() for name, one in row.items()} for side, row in self.scores.items()}

    def to_frame(self) -> pd.DataFrame:
        lines = {(side, name): vars(one) for side, row in self.scores.items() for name, one in row.items()}
        return pd.DataFrame(lines).T.rename_axis(["rows", "metric"])

    def sentence(self) -> str:
        return f"{self.verdict} {self.answer}"

    def evidence(self) -> list[str]:
        lines = [
            {"Score": _explained(name)}
            | {side.title(): with_range(measure(name), row[name].to_dict()) for side, row in self.scores.items()}
            for name in self.scores["test"]
        ]
        shown = [table(pd.DataFrame(lines, dtype=object))]
        if not self.test.classes:
            return list(shown)
        about = f"are for {quoted(self.test.positive)}" if self.test.positive else "are means over the classes"
        note = Html(f'<p class="aside">{markup(f"Precision, recall and the scores built on them {about}.")}</p>')
        return [*shown, note, fold("Test scores for each class", table(self._by_class(), most=40))]

    def _by_class(self) -> pd.DataFrame:
        counts = self.test.truth.value_counts()
        lines = [
            {"Class": label, "Rows": counts[label]}
            | {measure(n).title: with_range(measure(n), class_score(self.test, n, label).to_dict()) for n in PER_CLASS}
            for label in counts.index
        ]
        return pd.DataFrame(lines, dtype=object)


def _explained(name: str) -> Html:
    kind = measure(name)
    return Html(f'{markup(kind.title)} <span class="meaning">{markup(kind.meaning)}</span>')
