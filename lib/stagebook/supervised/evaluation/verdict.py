"""The verdict on a classification or regression in a manager's words, made from the score that decides it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display.aliases import shown_class
from stagebook.display.front_page import Conclusion
from stagebook.display.measures import measure
from stagebook.display.words import as_typed, count, digits_apart, largest_of, number, percent, quoted
from stagebook.language import N_, tr
from stagebook.scoring.lead import Lead
from stagebook.scoring.metrics import DEVIANCES, score
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import is_one_group
from stagebook.supervised.evaluation.classes import is_bare, named_class

TOP = 0.2
FEWEST_FOR_TOP = 50
"""A judgement: the top fifth of fewer rows is too few to quote a share of."""
BEYOND_LUCK = 4
"""A lead of so many standard errors on the test rows needs no support from validation. A judgement."""

VERDICTS = {
    "better": N_("The model clearly beats the baseline."),
    "slight": N_("The model beats the baseline, but only slightly."),
    "wild": N_("The model beats the baseline on the whole, but its worst misses are far larger than the baseline's."),
    "not_better": N_("The model is no better than the baseline, or too little to matter."),
    "same": N_("The model gives every test row the same answer as the baseline."),
    "worse": N_("The model does worse than the baseline on the test rows."),
    "cannot_tell": N_("The test cannot tell whether the model beats the baseline."),
    "promising": N_(
        "The test cannot tell whether the model beats the baseline, although validation says that it does."
    ),
    "one_group": N_(
        "The test rows are of one group, which cannot tell whether the model beats the baseline for others."
    ),
    "unconfirmed": N_("The model beats the baseline on the test rows but not in validation, so that may be luck."),
}
DISAGREEMENTS = {
    "test_alone": N_("Validation showed no clear lead, but that on the test rows is too large to be luck."),
    "other_score": N_(
        "Validation shows a lead in this score too, though no clear one in {score}, which chose the model."
    ),
    "validation_alone": N_("Validation showed a clear lead, which the test rows do not bear out."),
}
NEXT_STEPS = {
    "better": N_(
        "Make sure that its columns are known before {target} is. Then try it on new rows, and check it "
        "again as their outcomes come in."
    ),
    "ranking": N_(
        "Make sure that its columns are known before {target} is. Then use it to choose which rows to look "
        "at first, and give evaluation.costs to set the cut by what each mistake costs."
    ),
    "ranking_the_other": N_(
        "Make sure that its columns are known before {target} is. Then use it to choose which rows to look "
        "at first. To set the cut by what a missed or a false {rare} costs, make that evaluation.positive "
        "and give evaluation.costs."
    ),
    "same": N_(
        "Check that evaluation.positive and evaluation.costs say what you mean: at these costs, the model adds nothing."
    ),
    "off": N_(
        "Use it to sort or rank rows, but do not plan or budget with its figures: they were off on the test rows."
    ),
    "off_unranked": N_("Do not plan or budget with its figures: they were off on the test rows."),
    "incumbent": N_("Keep to what is done today until the model is shown to beat it."),
    "slight": N_(
        "Weigh the small gain against the cost of running a model. New columns that bear on {target} would help most."
    ),
    "wild": N_(
        "Do not use it until its worst misses are explained. They come first in test_predictions.csv, under runs/."
    ),
    "not_better": N_("Do not use it. Look for other columns that bear on {target}."),
    "worse": N_("Do not use it. Find out whether the test rows differ from those that it learned from."),
    "cannot_tell": N_("Do not rely on it yet. Collect more rows, or more groups or periods if the rows come in those."),
    "promising": N_("Test it on more new rows before relying on it."),
    "one_group": N_("Test it on more groups before relying on it."),
    "unconfirmed": N_("Test it on more new rows before relying on it."),
}
SCORES = {
    "accuracy": N_(
        "On {rows} that it never saw, it gets {target} right {ours} of the time, against {theirs} for "
        "always guessing {guess}."
    ),
    "cost": N_(
        "On {rows} that it never saw, its mistakes cost {ours} per row, against {theirs} for always guessing {guess}."
    ),
    "mae": N_(
        "On {rows} that it never saw, it misses {target} by {ours} on average, against {theirs} for always "
        "guessing the median."
    ),
    "roc_auc": N_(
        "On {rows} that it never saw, its ROC AUC is {ours} (95% interval {interval}), where 0.5 is chance "
        "and 1 a perfect ranking."
    ),
}
ANY_SCORE = N_(
    "On {rows} that it never saw, its {score} is {ours}, against {theirs} for giving every row the same answer."
)
NO_INTERVAL = N_(
    "On {rows} that it never saw, its {score} is {ours}, and too little stands behind that for an interval."
)
UNDEFINED = N_("The {score} cannot be worked out on the {rows} of the test, which are too much alike in {target}.")
GAINS = {
    "better": N_("Its lead is {value} (95% interval {low} to {high})."),
    "worse": N_("It trails by {value} (95% interval {high} to {low})."),
    "either": N_("On other such rows it could be anywhere from {low} worse to {high} better."),
}
GAINS_IN_POINTS = {
    "better": N_("Its lead is {value} points (95% interval {low} to {high})."),
    "worse": N_("It trails by {value} points (95% interval {high} to {low})."),
    "either": N_("On other such rows it could be anywhere from {low} points worse to {high} points better."),
}
RANKINGS = {
    "amount": N_("The {top} of rows with its highest predictions hold {held} of all {target}."),
    "rare": N_("The {top} of rows that it rates likeliest to be {label} hold {held} of all {label} rows."),
    "common": N_("Of the {top} of rows that it rates likeliest, {among} are {label}, against {usual} of all rows."),
}
RANKINGS_WITH_TARGET = {
    "rare": N_("Of the rows where {target} is {label}, {held} are among the {top} that it rates likeliest."),
    "common": N_(
        "Of the {top} of rows that it rates likeliest, {target} is {label} in {among}, against {usual} of all rows."
    ),
}
"""For a class that says nothing by itself."""
CALLS = {
    "none": N_("At its threshold it calls no row {label}."),
    "plain": N_("It calls {called} {label}, and so finds {right:,} of the {present:,} that are."),
    "weighted": N_("Weights aside, it calls {called} {label}, and so finds {right:,} of the {present:,} that are."),
}
PRICES = N_("A missed {label} is taken to cost {miss}, and a false one {alarm}.")
NEVER_FOUND = N_("For {missed} of the {classes} classes in the test, it gets no row right.")


@dataclass(frozen=True, eq=False)
class Verdict:
    """`baseline` is the guess that suits the deciding score. `signal` says that validation found a lead too."""

    test: Outcome
    baseline: Outcome
    lead: Lead
    signal: bool
    promised: bool
    """Whether that lead shows in the deciding score."""
    rare: str | None = None
    """The class that is rare in the training rows."""
    wild: bool = False
    """Whether its RMSE is above the baseline's."""

    @property
    def case(self) -> str:
        """A key of `VERDICTS`."""
        found = self.lead.conclusion
        if is_one_group(self.test.truth):  # its own level favours one side by luck
            return "one_group"
        if self.lead.metric in ("cost", "accuracy") and (self.test.decided == self.baseline.decided).all():
            return "same"
        if found == "better" and not self.signal and self.lead.standard_errors < BEYOND_LUCK:
            return "unconfirmed"
        if found == "better" and self.wild:
            return "wild"
        if found == "better" and self.lead.gain.value < self.lead.matters:
            return "slight"
        return "promising" if found == "cannot_tell" and self.signal and self.promised else found

    @property
    def conclusion(self) -> Conclusion:
        if self.case == "same":
            return "not_better"
        return "cannot_tell" if self.case in ("unconfirmed", "one_group") else self.lead.conclusion

    @property
    def sentence(self) -> str:
        return tr(VERDICTS[self.case])

    @property
    def overrules_validation(self) -> bool:
        """Whether the test shows a lead beyond luck where validation found none."""
        return self.conclusion == "better" and not self.signal

    @property
    def is_disputed(self) -> bool:
        """Whether only one of validation and the test shows a lead."""
        if self.lead.conclusion == "better":
            return not self.signal
        return self.signal and self.promised

    def disagreement(self, metric: str) -> str:
        """How validation differs, unless the verdict says so itself. `metric` chose the model."""
        if not self.is_disputed or self.conclusion == "cannot_tell":
            return ""
        if not self.overrules_validation:
            return tr(DISAGREEMENTS["validation_alone"])
        is_shown = self.promised and self.lead.metric not in (metric, "roc_auc")  # validation has judged those two
        return tr(DISAGREEMENTS["other_score" if is_shown else "test_alone"], score=measure(metric).inline)

    def figures(self) -> list[str]:
        """The deciding score beside the baseline's, and the lead."""
        metric, kind, ours = self.lead.metric, measure(self.lead.metric), score(self.test, self.lead.metric)
        template = SCORES.get(metric, ANY_SCORE)
        if math.isnan(ours.value):
            template = UNDEFINED
        elif metric == "roc_auc" and math.isnan(ours.low):
            template = NO_INTERVAL
        figure, theirs = kind.write_apart(ours.value, score(self.baseline, metric).value)
        said = tr(
            template,
            rows=count(len(self.test), "weighted row") if np.ptp(self.test.weights) else count(len(self.test), "row"),
            target=quoted(self.test.truth.name),
            score=kind.inline,
            ours=figure,
            interval=kind.write_range(ours.to_dict()),
            theirs=theirs,
            guess=self._guess(),
        )
        has_gain = metric != "roc_auc" and self.case != "same" and not math.isnan(self.lead.gain.low)
        return [said, self._gain() if has_gain else "", self._prices()]

    def ranking(self) -> str:
        """What the top fifth of the rows holds, where a model's worth lies in ranking them."""
        test = self.test
        if self.conclusion != "better" or self.lead.metric in ("accuracy", "mae", "cost") or len(test) < FEWEST_FOR_TOP:
            return ""
        if not test.classes:
            if test.actual.min() < 0 or self.lead.metric not in DEVIANCES:
                return ""
            held = share_in_top(test.predicted, test.actual, test.weights, TOP)
            return tr(RANKINGS["amount"], top=percent(TOP), held=percent(held), target=quoted(test.truth.name))
        if (label := self.rare or test.positive) is None:
            return ""
        about = test.deciding(label)
        held = share_in_top(about.chance, about.is_positive, test.weights, TOP)
        usual = np.average(about.is_positive, weights=test.weights)
        shares = {"top": TOP, "held": held, "usual": usual, "among": round(held * usual / TOP, 9)}
        template = (RANKINGS_WITH_TARGET if is_bare(label) else RANKINGS)["rare" if self.rare else "common"]
        fields = {key: percent(share) for key, share in shares.items()}
        return tr(template, target=quoted(test.truth.name), label=quoted(shown_class(label)), **fields)

    def calls(self) -> str:
        """What the threshold comes to, in counts, so that one lucky call does not read as 100%."""
        if self.conclusion != "better":
            return ""
        if (label := self.rare or self.test.positive) is None:
            return self._never_found()
        at = self.test.classes.index(label)
        called, present = self.test.decided == at, self.test.actual == at
        template = CALLS["weighted" if np.ptp(self.test.weights) else "plain"] if called.any() else CALLS["none"]
        is_target_named = self.lead.metric in ("accuracy", "cost") or self.ranking()
        return tr(
            template,
            label=quoted(shown_class(label)) if is_target_named else named_class(self.test, label),
            called=count(called.sum(), "row"),
            right=(called & present).sum(),
            present=present.sum(),
        )

    def next_step(self, *, off: bool, behind_incumbent: bool) -> str:
        """`off` says that the predictions are miscalibrated."""
        case = self.case
        if self.conclusion == "better" and behind_incumbent:
            case = "incumbent"
        elif case == "better" and off:
            case = "off" if self._ranks else "off_unranked"
        elif case == "better" and self.rare and self.lead.metric == "roc_auc":
            case = "ranking" if self.rare == self.test.positive else "ranking_the_other"
        elif case == "same" and not self.test.costs:
            case = "not_better"
        return tr(NEXT_STEPS[case], target=quoted(self.test.truth.name), rare=quoted(shown_class(self.rare)))

    @property
    def _ranks(self) -> bool:
        """A model of an amount can beat the baseline by its level alone."""
        if self.test.classes:
            return True
        ranks = pd.DataFrame({"actual": self.test.actual, "predicted": self.test.predicted}).corr("spearman")
        return bool(ranks.iloc[0, 1] * math.sqrt(len(self.test)) > 2)

    def _guess(self) -> str:
        """The sentence on accuracy names the target itself."""
        if not self.test.classes:
            return ""
        label = self.test.classes[self.baseline.decided[0]]
        return quoted(shown_class(label)) if self.lead.metric == "accuracy" else named_class(self.test, label)

    def _prices(self) -> str:
        if not (costs := self.test.costs):
            return ""
        alarm, miss = as_typed(costs)
        return tr(PRICES, label=quoted(shown_class(self.test.positive)), alarm=alarm, miss=miss)

    def _never_found(self) -> str:
        if not self.test.classes:
            return ""
        actual = self.test.actual
        present, found = np.unique(actual), np.unique(actual[self.test.decided == actual])
        missed = len(present) - len(found)
        return tr(NEVER_FOUND, missed=missed, classes=len(present)) if missed else ""

    def _gain(self) -> str:
        scale, said = (100, GAINS_IN_POINTS) if measure(self.lead.metric).style == "percent" else (1, GAINS)
        gain = self.lead.gain
        digits = digits_apart([scale * gain.low, scale * gain.high], 2)
        largest = scale * largest_of(vars(gain).values())
        sizes = {key: number(scale * abs(size), digits, largest=largest) for key, size in vars(gain).items()}
        return tr(said.get(self.lead.conclusion, said["either"]), **sizes)


def share_in_top(scores: np.ndarray, amounts: np.ndarray, weights: np.ndarray, top: Any) -> Any:
    """The share of `amounts` in the `top` share of the rows by score. Tied rows count in proportion."""
    totals = pd.DataFrame({"rows": weights, "amount": weights * amounts})
    taken = totals.groupby(-scores).sum().cumsum() / totals.sum()
    return np.interp(top, [0, *taken.rows], [0, *taken.amount])
