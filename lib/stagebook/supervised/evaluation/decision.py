"""The one threshold that turns probabilities into decisions, chosen on out-of-fold predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit

from stagebook.display import theme
from stagebook.display.aliases import shown_class
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.measures import measure
from stagebook.display.words import percent, quoted
from stagebook.errors import InputError
from stagebook.findings import Check, Finding
from stagebook.language import N_, tr
from stagebook.params.evaluation import Evaluation
from stagebook.scoring.criterion import positive_class
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.evaluation.deciding_score import as_a_guess, rare_class

STEP = 0.05
"""Between the thresholds that are tried, on the log-odds scale."""
GRID = expit(np.arange(-9, 9 + STEP / 2, STEP))
SMOOTHING = 0.3
"""On the log-odds scale. The best point of a raw curve would follow the luck of a few rows."""
WIDE = (4.4, 2.4)

RULES = {
    "likelier": N_(
        "A row is called {positive} when its probability is at least {threshold:.3g}: the likelier class "
        "wins, since no costs were given under evaluation.costs."
    ),
    "rare": N_(
        "A row is called {positive} when its probability is at least {threshold:.3g}: {goal} is the rarer "
        "class, so the threshold is chosen for its F1 (precision and recall in one figure), out of fold."
    ),
    "cost": N_(
        "A row is called {positive} when its probability is at least {threshold:.3g}: there the mistakes "
        "cost least, out of fold."
    ),
    "value": N_("A row is called {positive} when its probability is at least {threshold:.3g}: it was set by hand."),
    "metric": N_(
        "A row is called {positive} when its probability is at least {threshold:.3g}: there {goal} is "
        "best, out of fold."
    ),
    "recall": N_(
        "A row is called {positive} when its probability is at least {threshold:.3g}: the highest that "
        "finds {goal} of them, out of fold."
    ),
    "precision": N_(
        "A row is called {positive} when its probability is at least {threshold:.3g}: the lowest that "
        "gives a precision of {goal}, out of fold."
    ),
    "unmet": N_(
        "A row is called {positive} when its probability is at least {threshold:.3g}: there precision is "
        "highest, although short of what was asked."
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Result):
    """`validation` holds the out-of-fold predictions under the rule. Only two classes have a threshold."""

    validation: Outcome
    finding: str = ""
    check: Check | None = None

    @property
    def positive(self) -> str | None:
        return self.validation.positive

    @property
    def threshold(self) -> float:
        return self.validation.threshold

    def applied_to(self, outcome: Outcome) -> Outcome:
        return outcome.deciding(self.positive, self.threshold, beta=self.validation.beta, costs=self.validation.costs)

    def for_baseline(self, outcome: Outcome) -> Outcome:
        return as_a_guess(self.applied_to(outcome))

    def to_frame(self) -> pd.DataFrame:
        return scores_by_threshold(self.validation, GRID)

    def sentence(self) -> str:
        return self.finding

    def evidence(self) -> list[str]:
        curves = self.to_frame().query("0.004 < threshold < 0.996")
        ax = panel(
            tr(
                "Out-of-fold precision and recall at each threshold; the chosen one is {threshold:.3g}",
                threshold=self.threshold,
            ),
            WIDE,
        )
        curves[["precision", "recall"]].rename(columns=lambda name: measure(name).inline).plot(
            ax=ax, title=tr("What each threshold gives"), ylim=(0, 1.02)
        )
        panels = [ax]
        if self.validation.costs:
            panels.append(
                panel(
                    tr(
                        "Out-of-fold cost per row at each threshold, lowest near {threshold:.2g}",
                        threshold=curves.cost.idxmin(),
                    ),
                    WIDE,
                )
            )
            curves.cost.plot(
                ax=panels[1], title=tr("What each threshold costs"), ylabel=tr("Cost per row"), ylim=(0, None)
            )
        for one in panels:
            one.axvline(self.threshold, color=theme.INK, linestyle="--", linewidth=1)
            one.set(xlabel=tr("Threshold"), xlim=(0, 1))
        return [gallery(panels)]


def choose_threshold(validation: Outcome, y: pd.Series, settings: Evaluation, metric: str = "") -> Decision:
    """From `evaluation.threshold`, or else from `evaluation.costs`, or else for a rare class by F1, or else one half.

    `metric` chose the model. Where that is accuracy, one half serves it best.
    """
    positive = positive_class(y, settings.positive)
    rule = settings.threshold
    costs = settings.costs
    if positive is None:
        if rule or costs:
            key = "threshold" if rule else "costs"
            raise InputError(
                tr(
                    'evaluation.{key} needs a target with two classes, which "{target}" is not. Remove it.',
                    key=key,
                    target=y.name,
                )
            )
        return Decision(validation.deciding(None, beta=settings.beta))
    prices = (costs.false_positive, costs.false_negative) if costs else None
    outcome = validation.deciding(positive, beta=settings.beta, costs=prices)
    out_of_fold = outcome.out_of_fold()
    check = None
    goal = ""
    rare = None if metric in ("accuracy", "error_rate") else rare_class(out_of_fold)
    if rule is None and prices is None and rare:
        threshold, reason, goal = _for_rare_class(out_of_fold, rare), "rare", quoted(shown_class(rare))
    elif rule is None and prices is None:
        threshold, reason = 0.5, "likelier"
    elif rule is None:
        threshold, reason = _best(out_of_fold, "cost"), "cost"
    elif rule.value:
        threshold, reason = rule.value, "value"
    elif rule.metric:
        threshold, reason = _best(out_of_fold, rule.metric), "metric"
        goal = measure(rule.metric).inline
    else:
        threshold, reason, check = _required(out_of_fold, rule.precision, rule.recall)
        goal = percent(rule.precision or rule.recall, 1)
    finding = tr(RULES[reason], positive=quoted(shown_class(positive)), threshold=threshold, goal=goal)
    return Decision(outcome.deciding(positive, threshold), finding, check)


def scores_by_threshold(outcome: Outcome, thresholds: np.ndarray, smoothing: float = 0) -> pd.DataFrame:
    """The scores at each of some rising thresholds."""
    passed = np.searchsorted(thresholds, outcome.chance, side="right")
    counts = [
        np.bincount(passed, outcome.weights * side, len(thresholds) + 1)
        for side in (outcome.is_positive, ~outcome.is_positive)
    ]
    true_positives, false_positives = (np.cumsum(count[::-1])[::-1][1:] for count in counts)
    if smoothing:
        true_positives, false_positives = (
            gaussian_filter1d(curve, smoothing / STEP, mode="nearest") for curve in (true_positives, false_positives)
        )
    positives, negatives = (count.sum() for count in counts)
    false_negatives = positives - true_positives
    weight = outcome.beta**2
    fp_cost, fn_cost = outcome.costs or (1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = {
            "precision": true_positives / (true_positives + false_positives),
            "recall": true_positives / positives,
            "f1": 2 * true_positives / (positives + true_positives + false_positives),
            "f_beta": (1 + weight) * true_positives / (weight * positives + true_positives + false_positives),
            "accuracy": 1 - (false_negatives + false_positives) / (positives + negatives),
            "balanced_accuracy": 1 - (false_negatives / positives + false_positives / negatives) / 2,
            "cost": (fp_cost * false_positives + fn_cost * false_negatives) / (positives + negatives),
        }
    return pd.DataFrame(scores, pd.Index(thresholds, name="threshold"))


def _best(outcome: Outcome, metric: str) -> float:
    """Of thresholds that do equally well, the nearest to the one that true probabilities would call for."""
    curve = scores_by_threshold(outcome, GRID, SMOOTHING)[metric].fillna(0).to_numpy()
    if metric == "cost":
        curve = -curve
    best = GRID[curve >= curve.max() - 1e-4 * np.ptp(curve)]
    in_theory = outcome.costs[0] / sum(outcome.costs) if metric == "cost" and outcome.costs else 0.5
    return float(f"{best[np.abs(logit(best) - logit(in_theory)).argmin()]:.4g}")


def _for_rare_class(outcome: Outcome, rare: str) -> float:
    """Never under the class's own share: with little signal, F1 is best when every row is flagged."""
    about = outcome.deciding(rare)
    share = np.average(about.is_positive, weights=about.weights)
    threshold = float(f"{np.clip(_best(about, 'f1'), share, 0.5):.4g}")
    return threshold if rare == outcome.positive else round(1 - threshold, 10)


def _required(outcome: Outcome, precision: float | None, recall: float | None) -> tuple[float, str, Check | None]:
    curves = scores_by_threshold(outcome, np.unique(outcome.chance))
    if recall:
        highest = curves.index[curves.recall >= recall - 1e-12].max()
        return float(highest), "recall", None
    reaching: Any = curves.index[curves.precision >= precision]
    if len(reaching):
        return float(reaching.min()), "precision", Check("requirement_unmet")
    best = percent(curves.precision.max(), 1)
    message = tr(
        "No threshold reaches a precision of {wanted}: the best is {best}.", wanted=percent(precision, 1), best=best
    )
    unmet = Check("requirement_unmet", (Finding("requirement_unmet", (), message),))
    return float(curves.precision.idxmax()), "unmet", unmet
