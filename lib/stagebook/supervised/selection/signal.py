"""Whether validation shows that some candidate beats the baseline, rules that out, or cannot tell."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from stagebook.display.measures import measure
from stagebook.display.words import percent, quoted
from stagebook.findings import Check, Finding
from stagebook.scoring.conclusion import LEAST_GAIN
from stagebook.scoring.intervals import Score
from stagebook.scoring.lead import Lead, lead_over
from stagebook.scoring.metrics import DEVIANCES, usual_metric
from stagebook.scoring.outcome import Outcome

# Several candidates and scores are tried, so a lead is clear only if its interval could reach this many times as far
# down. On 200 tables of noise, 0.5% then had a clear lead in a loss, and 1.3% in ROC AUC.
WIDENING_OF_LOSSES = 1.1
WIDENING_OF_OTHERS = 1.4
"""Folds learn from each other's rows, which doubles a lead's variance on noise. Only a loss charges for that."""

SENTENCES = {
    "ruled_out": "No candidate beats the baseline by enough to matter. The largest lead in validation {score}, that of "
    "{name}, is {value} (95% interval {low} to {high}), and it would matter from {matters}.",
    "wide": "A candidate may or may not beat the baseline. The lead of {name} in validation {score} is {value} "
    "(95% interval {low} to {high}), and it would matter from {matters}.",
    "narrow": "A candidate may or may not beat the baseline. The lead of {name} in validation {score} is "
    "{value} (95% interval {low} to {high}), but the best of several tries can get that far by chance.",
    "no_interval": "A candidate may or may not beat the baseline. The lead of {name} in validation {score} is "
    "{value}, on too few rows, groups or periods for an interval.",
}


@dataclass(frozen=True, eq=False)
class Signal:
    """Judged out of fold: by `metric`, by the usual loss, and for classes also by the ranking."""

    outcomes: Mapping[str, Outcome]
    """The best candidate's first."""
    baseline: Outcome
    metric: str

    @cached_property
    def is_clear(self) -> bool:
        return any(_is_clear(lead) for _, lead in self._leads())

    @cached_property
    def is_ruled_out(self) -> bool:
        return not self.is_clear and not self._open

    @property
    def check(self) -> Check:
        if self.is_clear:
            return Check("no_signal")
        code = "no_signal" if self.is_ruled_out else "unclear_signal"
        return Check(code, (Finding(code, (), self._message()),))

    @cached_property
    def _open(self) -> list[tuple[str, Lead]]:
        """The leads that may be large enough to matter."""
        return [
            (label, lead)
            for label, lead in self._leads()
            if lead.conclusion == "cannot_tell" or lead.gain.high > lead.matters
        ]

    def _leads(self) -> Iterator[tuple[str, Lead]]:
        baseline = self.baseline.out_of_fold()
        losses = dict.fromkeys([self.metric, usual_metric(baseline)])
        for metric in (name for name in losses if "roc_auc" not in name and "average_precision" not in name):
            for label, outcome in self.outcomes.items():
                yield label, lead_over(outcome.out_of_fold(), baseline, metric)
        if baseline.classes:
            for label, outcome in self.outcomes.items():
                yield label, lead_over(_ranked_within_folds(outcome.out_of_fold(), baseline), baseline, "roc_auc")

    def _message(self) -> str:
        leads = self._open or list(self._leads())
        alike = [(label, lead) for label, lead in leads if lead.metric == leads[0][1].metric]
        label, lead = max(alike, key=lambda pair: pair[1].gain.value)
        kind, sizes = measure(lead.metric), vars(lead.gain) | {"matters": lead.matters}
        if lead.metric == "roc_auc" or not lead.matters:
            figures = {key: kind.write(size) for key, size in sizes.items()}
        else:  # as shares of the baseline's loss
            figures = {key: percent(min(LEAST_GAIN * size / lead.matters, 1), 1) for key, size in sizes.items()}
        return SENTENCES[self._case(lead.gain)].format(name=quoted(label), score=kind.inline, **figures)

    def _case(self, gain: Score) -> str:
        if self.is_ruled_out:
            return "ruled_out"
        if math.isnan(gain.low):
            return "no_interval"
        return "narrow" if gain.low > 0 else "wide"


def _is_clear(lead: Lead) -> bool:
    widening = WIDENING_OF_LOSSES if lead.metric in ("log_loss", "rmse", *DEVIANCES) else WIDENING_OF_OTHERS
    return lead.gain.value > widening * (lead.gain.value - lead.gain.low)


def _ranked_within_folds(outcome: Outcome, baseline: Outcome) -> Outcome:
    """Each fold's model starts from its own shares of the classes, which the baseline gives. Those must not rank."""
    by_fold = pd.DataFrame(outcome.predicted).groupby(baseline.predicted[:, 0])
    return replace(outcome, predicted=((by_fold.rank() - 0.5) / by_fold.transform("count")).to_numpy())
