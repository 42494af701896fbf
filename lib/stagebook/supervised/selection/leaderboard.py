"""Ranks the candidates, and chooses the simplest that is good enough."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.blocks import Html, Result, annotated, markup
from stagebook.display.figures import canvas
from stagebook.display.intervals import chart_size, contenders_table, draw_intervals
from stagebook.display.measures import measure
from stagebook.display.panels import aside
from stagebook.display.words import listing, model_name, percent, quoted_model
from stagebook.errors import InputError
from stagebook.estimators.blend import Blend
from stagebook.estimators.early_stopping import with_stops
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr, trc
from stagebook.scoring.criterion import Criterion
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import gain, loss, score
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.selection.blending import BLEND
from stagebook.supervised.selection.candidates import complexity, family, wants_median
from stagebook.supervised.selection.cross_validation import BASELINE, Trials
from stagebook.supervised.selection.heavy_row import HeavyRow, heavy_row
from stagebook.supervised.selection.signal import Signal

LEAST_MARGIN = 0.01
MOST_MARGIN = 0.05
"""Judgements. Under heavy tails a standard error alone is so wide that it lets through a far weaker model."""

SENTENCES = {
    "insisted": N_("{name} is chosen in the notebook. The rule would choose {rival}."),
    "alone": N_("{name} is chosen: it is the only candidate with a score."),
    "no_signal": N_("Nothing clearly beats the baseline, so the simplest candidate, {name}, is chosen."),
    "within_margin": N_(
        "{name} is chosen: it is the simplest candidate whose {score} is about as good as the best. "
        "{rival} would cut its error by {lead}, and needs more than {margin} to replace it."
    ),
    "within_tolerance": N_(
        "{name} is chosen: it is the simplest candidate within {tolerance:g}% of the best {score}. {rival} "
        "would cut its error by {lead}."
    ),
    "one_row": N_(
        "{name} is chosen: {rival} has the best {score}, but only by one row, without which it is no better."
    ),
    "earned": N_(
        "{name} is chosen: it has the best {score}. It cuts the error of the best simpler one, {rival}, by "
        "{lead}, and needed {margin}."
    ),
    "best": N_(
        "{name} is chosen: it has the best {score}, and none is simpler. It cuts the error of the next, "
        "{rival}, by {lead}."
    ),
}
LIKELIER = N_(
    "In this table each row is given its likelier class, whatever threshold is chosen later. At another threshold, "
    "the same model has another accuracy."
)
GUESSES = {
    "mean": N_("In this table the baseline guesses the mean for every score."),
    "median": N_("In this table the baseline guesses the median for every score."),
}


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard(Result):
    trials: Trials
    metric: str
    tolerance: float | None
    """A fixed margin, as a share of the best loss, in place of the one that follows the standard error."""
    insisted: str | None = None
    """The candidate that the notebook chooses, whatever the rule says."""

    @cached_property
    def losses(self) -> pd.Series:
        """From the best to the worst, without the baseline."""
        outcomes = {label: outcome for label, outcome in self.trials.outcomes.items() if label != BASELINE}
        losses = pd.Series({label: loss(outcome, self.metric).value for label, outcome in outcomes.items()})
        return losses.sort_values(kind="stable")

    @cached_property
    def _signal(self) -> Signal:
        outcomes = self.trials.outcomes
        return Signal({label: outcomes[label] for label in self.losses.index}, outcomes[BASELINE], self.metric)

    @property
    def has_signal(self) -> bool:
        """Whether some candidate clearly beats the baseline."""
        return self._signal.is_clear

    @cached_property
    def chosen(self) -> str:
        return self.insisted or self._by_rule

    @property
    def _scores_count(self) -> bool:
        """Not where a lead over the baseline is ruled out. Under a fixed tolerance, only with a clear one."""
        return not self._signal.is_ruled_out if self.tolerance is None else self.has_signal

    @cached_property
    def _by_rule(self) -> str:
        """The simplest that the best does not lead by the margin, and of those the best. Never the baseline."""
        by_simplicity = sorted(self.losses.index, key=lambda label: complexity(self.trials.candidates[label]))
        adequate = (
            label
            for label in by_simplicity
            if self._lead(label) <= self._margin(label) or self._trails_by_one_row(label)
        )
        return next(adequate, by_simplicity[0]) if self._scores_count else by_simplicity[0]

    @cached_property
    def _heavy_row(self) -> HeavyRow | None:
        return heavy_row(self.trials.outcomes[self.losses.index[0]]) if self.metric == "rmse" else None

    def _trails_by_one_row(self, label: str) -> bool:
        """Whether it is as good as the best, but for a row that makes most of the loss."""
        if not self._heavy_row or self.tolerance is not None:
            return False
        own, best = (self.trials.outcomes[one].take(self._heavy_row.others) for one in (label, self.losses.index[0]))
        return loss(own, self.metric).value <= loss(best, self.metric).value

    def _lead(self, over: str) -> float:
        """The best candidate's, as a share of the other's loss."""
        return (self.losses[over] - self.losses.iloc[0]) / (abs(self.losses[over]) or 1.0)

    def _margin(self, over: str) -> float:
        """The lead that the best candidate needs, as such a share."""
        size, outcomes = abs(self.losses[over]) or 1.0, self.trials.outcomes
        if self.tolerance is not None:
            return self.tolerance * abs(self.losses.iloc[0]) / size
        difference = loss(outcomes[over], self.metric) - loss(outcomes[self.losses.index[0]], self.metric)
        sums = np.bincount(outcomes[over].units, difference.influence)
        standard_error = np.sqrt(len(sums) * sums.var(ddof=1)) if len(sums) > 1 else np.inf
        return float(np.clip(standard_error / size, LEAST_MARGIN, MOST_MARGIN))

    @property
    def estimator(self) -> Any:
        return self.trials.candidates[self.chosen]

    @property
    def settled(self) -> Any:
        """The chosen candidate, with the rounds of any boosting in it set from what all the folds found."""
        if not isinstance(chosen := self.estimator, Blend):
            return with_stops(chosen, self.trials.stops.get(self.chosen, ()))
        members = [(label, with_stops(one, self.trials.stops.get(label, ()))) for label, one in chosen.members]
        return Blend(members, chosen.shares)

    @property
    def outcome(self) -> Outcome:
        """The chosen candidate's out-of-fold predictions."""
        return self.trials.outcomes[self.chosen]

    @cached_property
    def scores(self) -> dict[str, dict[str, Score]]:
        others = ["roc_auc", "accuracy", "log_loss"] if self.outcome.classes else ["mae", "r2", "rmse"]
        metrics = list(dict.fromkeys([self.metric, *others]))[:3]
        labels = [*self.losses.index, BASELINE]
        return {label: {name: score(self.trials.outcomes[label], name) for name in metrics} for label in labels}

    @property
    def checks(self) -> list[Check]:
        failed = [
            Finding("failed_candidate", (), sentences(tr("{name} has no score.", name=quoted_model(label)), cause))
            for label, cause in self.trials.failures.items()
        ]
        return [self._signal.check, Check("failed_candidate", tuple(failed))]

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        ranked = {label: scores[self.metric].to_dict() for label, scores in self.scores.items()}
        return {"name": self.chosen, "family": family(self.estimator), "metric": str(self.metric), "candidates": ranked}

    def to_frame(self) -> pd.DataFrame:
        lines = {(label, name): vars(one) for label, scores in self.scores.items() for name, one in scores.items()}
        return pd.DataFrame(lines).T.rename_axis(["candidate", "metric"])

    def sentence(self) -> str:
        case, rival = self._case()
        best = self.losses.index[0]
        fields = {
            "name": quoted_model(self.chosen),
            "rival": quoted_model(rival),
            "score": measure(self.metric).inline,
        }
        if case in ("within_margin", "within_tolerance"):
            fields |= {"lead": self._lead_in_words(best, self.chosen), "margin": percent(self._margin(self.chosen), 1)}
        elif case in ("earned", "best"):
            fields |= {"lead": self._lead_in_words(best, rival), "margin": percent(self._margin(rival), 1)}
        return tr(SENTENCES[case], tolerance=100 * (self.tolerance or 0), **fields)

    def _case(self) -> tuple[str, str]:
        """Why the candidate is chosen, and the one to compare it with."""
        best, *others = self.losses.index
        if self.chosen != self._by_rule:
            return "insisted", self._by_rule
        if not others:
            return "alone", best
        if not self._scores_count:
            return "no_signal", best
        if best != self.chosen and self._lead(self.chosen) > self._margin(self.chosen):
            return "one_row", best
        if best != self.chosen:
            return "within_margin" if self.tolerance is None else "within_tolerance", best
        simpler = [label for label in others if complexity(self.trials.candidates[label]) < complexity(self.estimator)]
        return ("earned", simpler[0]) if simpler else ("best", others[0])

    def evidence(self) -> list[str]:
        lines = {self._label(label, name): self.scores[label] for label, name in model_names(self.scores).items()}
        failed = [
            sentences(tr("{name} failed.", name=quoted_model(label)), cause)
            for label, cause in self.trials.failures.items()
        ]
        table, heavy = contenders_table(lines, tr("Candidate and family")), self._heavy_row
        return [table, self._note(), heavy.sentence() if heavy else "", self._blend_in_words(), *failed]

    def _note(self) -> str:
        """Why the evaluation may give other figures for the same scores."""
        if not self.outcome.classes:
            return aside(tr(GUESSES["median" if wants_median(self.metric) else "mean"]))
        return aside(tr(LIKELIER)) if len(self.outcome.classes) == 2 else ""

    def plot(self, ax: Any = None) -> Any:
        kind = measure(self.metric)
        shown = {label: scores[self.metric] for label, scores in self.scores.items()}
        ranking = trc("between clauses", "; ").join(
            f"{model_name(label)} {kind.write(one.value)}" for label, one in shown.items()
        )
        ax = canvas(
            ax,
            tr("Validation {score} with 95% intervals: {ranking}", score=measure(self.metric).inline, ranking=ranking),
            chart_size(len(shown)),
        )
        colours = {self.chosen: theme.CONTRAST, BASELINE: theme.BASELINE}
        named = {name: shown[label] for label, name in model_names(shown).items()}
        draw_intervals(ax, named, [colours.get(label, theme.ACCENT) for label in shown])
        if kind.higher_is_better:
            ax.set_xlabel(tr("Validation {score} (higher is better)", score=kind.inline))
        else:
            ax.set_xlabel(tr("Validation {score} (lower is better)", score=kind.inline))
        return ax

    def _blend_in_words(self) -> str:
        blend = self.trials.candidates.get(BLEND)
        if not isinstance(blend, Blend):
            return ""
        parts = (
            tr("{share} {model}", share=percent(share), model=model_name(label))
            for (label, _), share in zip(blend.members, blend.shares, strict=True)
        )
        return tr("The blend is {members}.", members=listing(parts, 10))

    def _lead_in_words(self, label: str, over: str) -> str:
        size, outcomes = abs(self.losses[over]) or 1.0, self.trials.outcomes
        share = gain(outcomes[label], outcomes[over], self.metric).mapped(lambda won: min(won / size, 1))  # no loss < 0
        if np.isnan(share.low):
            return percent(share.value, 1)
        return tr(
            "{value} (95% interval {low} to {high})",
            value=percent(share.value, 1),
            low=percent(share.low, 1),
            high=percent(share.high, 1),
        )

    def _label(self, label: str, name: str) -> str:
        """With its family in small type."""
        if label == BASELINE:
            return name
        marked = Html(f"<strong>{markup(name)}</strong> ✓") if label == self.chosen else name
        return annotated(marked, trc("family of models", family(self.trials.candidates[label])))


def model_names(labels: Iterable[str]) -> dict[str, str]:
    """As pages show them, unless a label of the user's would then read like a stock one."""
    shown = {label: model_name(label) for label in labels}
    return {label: label if list(shown.values()).count(name) > 1 else name for label, name in shown.items()}


def rank_candidates(trials: Trials, criterion: Criterion, *, tolerance: float | None = None) -> Leaderboard:
    if not set(trials.outcomes) - {BASELINE}:
        causes = (
            tr("{name}: {cause}", name=quoted_model(label), cause=cause) for label, cause in trials.failures.items()
        )
        raise InputError(sentences(tr("Every candidate failed."), *causes))
    outcomes = {label: criterion.view(outcome) for label, outcome in trials.outcomes.items()}
    return Leaderboard(replace(trials, outcomes=outcomes), criterion.metric, tolerance)
