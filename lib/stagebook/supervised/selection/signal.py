"""Whether validation shows that some candidate beats the baseline, rules that out, or cannot tell."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display.measures import measure
from stagebook.display.words import percent, quoted_model
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr
from stagebook.scoring.conclusion import LEAST_GAIN
from stagebook.scoring.intervals import TAIL, Score
from stagebook.scoring.lead import Lead, lead_over
from stagebook.scoring.metrics import DEVIANCES, loss, usual_metric
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import periods_of

WIDENING_OF_LOSSES = 1.1
"""A lead in a loss is clear only if its interval could reach this many times as far down. On noise each candidate
pays for what it fits, so trying several adds little: 0.5% of 200 such tables had a clear lead."""
SHARED_ROWS = math.sqrt(2)
"""Folds learn from each other's rows, which doubles a lead's variance on noise. Only a loss charges for that.
With this and Bonferroni's rule, 0.8% of 720 tables of noise with two classes had a clear lead."""

RULED_OUT = N_("In validation, no candidate beats the baseline by enough to matter.")
UNCLEAR = N_("Validation alone shows no clear lead over the baseline.")
SENTENCES = {
    "ruled_out": N_(
        "The largest lead in {score}, that of {name}, is {value} (95% interval {low} to {high}), and it "
        "would matter from {matters}."
    ),
    "wide": N_(
        "The lead of {name} in {score} is {value} (95% interval {low} to {high}), and it would matter from {matters}."
    ),
    "narrow": N_(
        "The lead of {name} in {score} is {value} (95% interval {low} to {high}), but the best of several "
        "tries can get that far by chance."
    ),
    "no_interval": N_("The lead of {name} in {score} is {value}, on too few rows, groups or periods for an interval."),
}
SENTENCES_OF_RANKING = {
    "ruled_out": N_(
        "Within each fold, and not over the folds pooled, {name} ranks best, with a ROC AUC of {value} "
        "(95% interval {low} to {high}). Guessing gives 0.5, and it would matter from {matters}."
    ),
    "wide": N_(
        "Within each fold, and not over the folds pooled, {name} has a ROC AUC of {value} (95% interval "
        "{low} to {high}). Guessing gives 0.5, and it would matter from {matters}."
    ),
    "narrow": N_(
        "Within each fold, and not over the folds pooled, {name} has a ROC AUC of {value} (95% interval "
        "{low} to {high}). Guessing gives 0.5, but the best of several tries can get that far by chance."
    ),
    "no_interval": N_(
        "Within each fold, and not over the folds pooled, {name} has a ROC AUC of {value}, on too few "
        "rows, groups or periods for an interval."
    ),
}


@dataclass(frozen=True, eq=False)
class Signal:
    """Judged out of fold: by `metric`, by the usual loss, for classes by the ranking, and in time within periods."""

    outcomes: Mapping[str, Outcome]
    """The best candidate's first."""
    baseline: Outcome
    metric: str

    @cached_property
    def is_clear(self) -> bool:
        leads = chain((lead for _, lead in self._leads()), self._leads_within_periods())
        return any(_is_clear(lead, tries=len(self.outcomes)) for lead in leads)

    @cached_property
    def is_ruled_out(self) -> bool:
        return not self.is_clear and not self._open

    @property
    def check(self) -> Check:
        if self.is_clear:
            return Check("no_signal")
        code, said = ("no_signal", RULED_OUT) if self.is_ruled_out else ("unclear_signal", UNCLEAR)
        return Check(code, (Finding(code, (), sentences(tr(said), self._message())),))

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

    def _leads_within_periods(self) -> Iterator[Lead]:
        """A level that wanders can swamp the interval of a lead that every period shows among its own rows."""
        baseline = self.baseline.out_of_fold()
        if baseline.classes or (periods := periods_of(baseline.truth)) is None:
            return
        for outcome in (one.out_of_fold() for one in self.outcomes.values()):
            if loss(outcome, self.metric).value < loss(baseline, self.metric).value:
                levelled, flat = (_levelled(one, [periods, baseline.predicted]) for one in (outcome, baseline))
                yield lead_over(levelled, flat, "rmse")

    def _message(self) -> str:
        leads = self._open or list(self._leads())
        alike = [(label, lead) for label, lead in leads if lead.metric == leads[0][1].metric]
        label, lead = max(alike, key=lambda pair: pair[1].gain.value)
        kind, sizes = measure(lead.metric), vars(lead.gain) | {"matters": lead.matters}
        if lead.metric == "roc_auc":
            figures = {key: kind.write(0.5 + size) for key, size in sizes.items()}
            return tr(SENTENCES_OF_RANKING[self._case(lead.gain)], name=quoted_model(label), **figures)
        if not lead.matters:
            figures = {key: kind.write(size) for key, size in sizes.items()}
        else:  # as shares of the baseline's loss
            figures = {key: percent(min(LEAST_GAIN * size / lead.matters, 1), 1) for key, size in sizes.items()}
        return tr(SENTENCES[self._case(lead.gain)], name=quoted_model(label), score=kind.inline, **figures)

    def _case(self, gain: Score) -> str:
        if self.is_ruled_out:
            return "ruled_out"
        if math.isnan(gain.low):
            return "no_interval"
        return "narrow" if gain.low > 0 else "wide"


def _is_clear(lead: Lead, tries: int) -> bool:
    """A score that charges nothing for fitting noise gives each candidate a fresh chance: Bonferroni's rule applies."""
    widening = WIDENING_OF_LOSSES
    if lead.metric not in ("log_loss", "rmse", *DEVIANCES):
        widening = SHARED_ROWS * stats.norm.isf(TAIL / tries) / stats.norm.isf(TAIL)
    return lead.gain.value > widening * (lead.gain.value - lead.gain.low)


def _levelled(outcome: Outcome, parts: list[np.ndarray]) -> Outcome:
    """The predictions, moved so that they are right on average in each part."""
    bias = pd.Series(outcome.predicted - outcome.actual).groupby(parts).transform("mean")
    return replace(outcome, predicted=outcome.predicted - bias.to_numpy())


def _ranked_within_folds(outcome: Outcome, baseline: Outcome) -> Outcome:
    """Each fold's model starts from its own shares of the classes, which the baseline gives. Those must not rank."""
    by_fold = pd.DataFrame(outcome.predicted).groupby(baseline.predicted[:, 0])
    return replace(outcome, predicted=((by_fold.rank() - 0.5) / by_fold.transform("count")).to_numpy())
