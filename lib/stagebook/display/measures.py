"""The kinds of score: what each means, and how it is written."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from stagebook.display.words import UNDEFINED, number, percent
from stagebook.registry import tasks

SURNAMES = ("Brier", "Poisson", "Tweedie")


class Measure(NamedTuple):
    title: str
    higher_is_better: bool
    style: str
    """`percent`, `ratio` (three decimals) or `amount` (in the target's units)."""
    meaning: str

    @property
    def inline(self) -> str:
        """The title as it stands inside a sentence."""
        if self.title.startswith(SURNAMES) or not self.title[1:2].islower():
            return self.title
        return self.title[0].lower() + self.title[1:]

    def write(self, value: float | None) -> str:
        if value is None or math.isnan(value):
            return UNDEFINED
        if self.style == "percent":
            return percent(value, 1)
        return f"{value:z.3f}" if self.style == "ratio" and abs(value) < 100 else number(value)

    def write_range(self, score: Mapping[str, float | None]) -> str:
        return "" if score["low"] is None else f"{self.write(score['low'])} to {self.write(score['high'])}"


MEASURES = {
    "accuracy": Measure("Accuracy", True, "percent", "Share of rows given the right class"),
    "error_rate": Measure("Error rate", False, "percent", "Share of rows given the wrong class"),
    "precision": Measure("Precision", True, "percent", "Share of a class's predictions that are right"),
    "recall": Measure("Recall", True, "percent", "Share of a class's rows that are found"),
    "f1": Measure("F1", True, "ratio", "Precision and recall in one figure"),
    "f_beta": Measure("F-beta", True, "ratio", "Like F1, but recall counts beta times as much"),
    "roc_auc": Measure("ROC AUC", True, "ratio", "Ranking: 0.5 is chance, 1 is perfect"),
    "average_precision": Measure("Average precision", True, "ratio", "Precision over all thresholds: 1 is perfect"),
    "log_loss": Measure("Log loss", False, "ratio", "Error of the probabilities: 0 is perfect"),
    "brier": Measure("Brier score", False, "ratio", "Squared error of the probabilities"),
    "cost": Measure("Cost per row", False, "amount", "What the mistakes cost, on average"),
    "mape": Measure("MAPE", False, "percent", "Average miss, as a share of the truth"),
    "coverage": Measure("Coverage", True, "percent", "Share of true values inside their 95% interval"),
    "rmse": Measure("RMSE", False, "amount", "Root mean squared error, which stresses large misses"),
    "mae": Measure("Mean absolute error", False, "amount", "Average size of a miss, in the target's units"),
    "poisson_deviance": Measure(
        "Poisson deviance", False, "ratio", "Error of the expected counts, where larger counts may miss by more"
    ),
    "tweedie_deviance": Measure(
        "Tweedie deviance", False, "ratio", "Error of the expected amounts, where many are zero and a few are large"
    ),
    "r2": Measure("R²", True, "ratio", "Share of the target's variance that is explained"),
}
"""Those that `scoring` computes. A task declares its own."""


def measure(name: str) -> Measure:
    """Any other name is a scikit-learn scorer's, for which higher is always better."""
    for known in (MEASURES, *(task.measures for task in tasks().values())):
        if name in known:
            return known[name]
    return Measure(name.replace("_", " "), True, "ratio", "A scikit-learn scorer")
