"""The kinds of score: what each means, and how it is written."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from stagebook.display.words import UNDEFINED, number, numbers, percent, span
from stagebook.language import N_, tr
from stagebook.registry import tasks

SURNAMES = ("Brier", "Gini", "Poisson", "Tweedie")


class Measure(NamedTuple):
    english_title: str
    higher_is_better: bool
    style: str
    """`percent`, `ratio` (three decimals) or `amount` (in the target's units)."""
    english_meaning: str

    @property
    def title(self) -> str:
        return tr(self.english_title)

    @property
    def meaning(self) -> str:
        return tr(self.english_meaning)

    @property
    def inline(self) -> str:
        """The title as it stands inside a sentence."""
        if self.english_title.startswith(SURNAMES) or not self.title[1:2].islower():
            return self.title
        return self.title[0].lower() + self.title[1:]

    def write(self, value: float | None, digits: int = 3, *, largest: float = 0) -> str:
        """An amount takes the unit of the `largest` beside it."""
        if value is None or math.isnan(value):
            return UNDEFINED
        if self.style == "percent":
            return percent(value, max(1, digits - 2))
        if self.style == "ratio" and abs(value) < 100:
            return f"{value:z.{max(3, digits)}f}"
        return number(value, digits, largest=largest)

    def write_range(self, score: Mapping[str, float | None], *, largest: float = 0) -> str:
        return "" if score["low"] is None else span(*self.write_apart(score["low"], score["high"], largest=largest))

    def write_change(self, value: float | None) -> str:
        """A difference between two scores. One between shares is in percentage points."""
        if self.style != "percent" or value is None or math.isnan(value):
            return self.write(value)
        return tr("{figure} points", figure=f"{100 * value:z.1f}")

    def write_change_range(self, change: Mapping[str, float | None]) -> str:
        """To follow `write_change`, which names the unit."""
        low, high = change["low"], change["high"]
        if self.style != "percent" or low is None or high is None:
            return self.write_range(change)
        return span(f"{100 * low:z.1f}", f"{100 * high:z.1f}")

    def write_apart(self, *values: float | None, largest: float = 0) -> list[str]:
        """With the digits that tell them apart. Shares and ratios that are all but equal may still read the same."""
        if self.style == "amount":
            return numbers(values, largest=largest)
        tries = [[self.write(value, digits) for value in values] for digits in (3, 4, 5)]
        return max(tries, key=lambda written: len(set(written)))


MEASURES = {
    "accuracy": Measure(N_("Accuracy"), True, "percent", N_("Share of rows given the right class")),
    "error_rate": Measure(N_("Error rate"), False, "percent", N_("Share of rows given the wrong class")),
    "precision": Measure(N_("Precision"), True, "percent", N_("Share of a class's predictions that are right")),
    "recall": Measure(N_("Recall"), True, "percent", N_("Share of a class's rows that are found")),
    "f1": Measure(N_("F1"), True, "ratio", N_("Precision and recall in one figure")),
    "f_beta": Measure(N_("F-beta"), True, "ratio", N_("Like F1, but recall counts beta times as much")),
    "roc_auc": Measure(N_("ROC AUC"), True, "ratio", N_("Ranking: 0.5 is chance, 1 is perfect")),
    "ks": Measure(N_("KS"), True, "ratio", N_("Widest gap between the two classes' scores: 0 is none, 1 is perfect")),
    "gini": Measure(N_("Gini coefficient"), True, "ratio", N_("Twice the ROC AUC less 1: 0 is chance, 1 is perfect")),
    "average_precision": Measure(
        N_("Average precision"), True, "ratio", N_("Precision over all thresholds: 1 is perfect")
    ),
    "log_loss": Measure(N_("Log loss"), False, "ratio", N_("Error of the probabilities: 0 is perfect")),
    "brier": Measure(N_("Brier score"), False, "ratio", N_("Squared error of the probabilities")),
    "cost": Measure(N_("Cost per row"), False, "amount", N_("What the mistakes cost, on average")),
    "mape": Measure(N_("MAPE"), False, "percent", N_("Average miss, as a share of the truth")),
    "coverage": Measure(N_("Coverage"), True, "percent", N_("Share of true values inside their 95% interval")),
    "rmse": Measure(N_("RMSE"), False, "amount", N_("Root mean squared error, which stresses large misses")),
    "mae": Measure(N_("Mean absolute error"), False, "amount", N_("Average size of a miss, in the target's units")),
    "poisson_deviance": Measure(
        N_("Poisson deviance"), False, "ratio", N_("Error of the expected counts, where larger counts may miss by more")
    ),
    "tweedie_deviance": Measure(
        N_("Tweedie deviance"),
        False,
        "ratio",
        N_("Error of the expected amounts, where many are zero and a few are large"),
    ),
    "r2": Measure(N_("R²"), True, "ratio", N_("Share of the target's variance that is explained")),
}
"""Those that `scoring` computes. A task declares its own."""


def measure(name: str) -> Measure:
    """Any other name is a scikit-learn scorer's, for which higher is always better."""
    for known in (MEASURES, *(task.measures for task in tasks().values())):
        if name in known:
            return known[name]
    return Measure(name.replace("_", " "), True, "ratio", N_("A scikit-learn scorer"))
