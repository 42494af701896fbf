"""Ranks the candidates, and chooses the simplest that is good enough."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from stagebook.display import theme
from stagebook.display.blocks import Html, Result, markup
from stagebook.display.figures import canvas
from stagebook.display.intervals import chart_size, contenders_table, draw_intervals
from stagebook.display.measures import measure
from stagebook.display.words import listing, percent, quoted
from stagebook.errors import InputError
from stagebook.estimators.blend import Blend
from stagebook.estimators.early_stopping import with_stops
from stagebook.findings import Check, Finding
from stagebook.scoring.criterion import Criterion
from stagebook.scoring.intervals import Score
from stagebook.scoring.metrics import gain, loss, score, usual_metric
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.selection.blending import BLEND
from stagebook.supervised.selection.candidates import complexity, family
from stagebook.supervised.selection.cross_validation import BASELINE, Trials


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard(Result):
    trials: Trials
    metric: str
    tolerance: float
    insisted: str | None = None
    """The candidate that the notebook chooses, whatever the rule says."""

    @cached_property
    def losses(self) -> pd.Series:
        """From the best to the worst, without the baseline."""
        outcomes = {label: outcome for label, outcome in self.trials.outcomes.items() if label != BASELINE}
        losses = pd.Series({label: loss(outcome, self.metric).value for label, outcome in outcomes.items()})
        return losses.sort_values(kind="stable")

    @cached_property
    def has_signal(self) -> bool:
        """Out of fold, by the usual loss or by the metric. Pooled over folds, the baseline's ranking means nothing."""
        outcomes = {label: outcome.out_of_fold() for label, outcome in self.trials.outcomes.items()}
        metrics = {usual_metric(outcomes[BASELINE])}
        if "roc_auc" not in self.metric and "average_precision" not in self.metric:
            metrics.add(self.metric)
        return any(
            gain(outcomes[one], outcomes[BASELINE], name).low > 0 for name in metrics for one in self.losses.index
        )

    @cached_property
    def chosen(self) -> str:
        return self.insisted or self._by_rule

    @cached_property
    def _by_rule(self) -> str:
        """The baseline is never chosen: if nothing beats it, the simplest candidate is."""
        good = self.losses <= self.losses.iloc[0] + self.tolerance * abs(self.losses.iloc[0])
        eligible = self.losses.index[good] if self.has_signal and good.any() else self.losses.index
        return min(eligible, key=lambda label: complexity(self.trials.candidates[label]))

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
            Finding("failed_candidate", (), f"{quoted(label)} has no score. {cause}")
            for label, cause in self.trials.failures.items()
        ]
        message = f"No candidate's validation {measure(self.metric).inline} is clearly better than the baseline's."
        silent = () if self.has_signal else (Finding("no_signal", (), message),)
        return [Check("no_signal", silent), Check("failed_candidate", tuple(failed))]

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        ranked = {label: scores[self.metric].to_dict() for label, scores in self.scores.items()}
        return {"name": self.chosen, "family": family(self.estimator), "metric": str(self.metric), "candidates": ranked}

    def to_frame(self) -> pd.DataFrame:
        lines = {(label, name): vars(one) for label, scores in self.scores.items() for name, one in scores.items()}
        return pd.DataFrame(lines).T.rename_axis(["candidate", "metric"])

    def sentence(self) -> str:
        best = self.losses.index[0]
        name = quoted(self.chosen)
        title = measure(self.metric).inline
        if self.chosen != self._by_rule:
            return f"{name} is chosen in the notebook. The rule would choose {quoted(self._by_rule)}."
        if not self.has_signal:
            return f"Nothing clearly beats the baseline, so the simplest candidate, {name}, is chosen."
        if best != self.chosen:
            return (
                f"{name} is chosen: it is the simplest candidate within {self.tolerance * 100:g}% of the best {title}. "
                f"{quoted(best)} would improve on it by {self._margin(best, self.chosen)}."
            )
        verdict = f"{name} is chosen: it has the best {title}."
        rank = complexity(self.estimator)
        simpler = [label for label in self.losses.index if complexity(self.trials.candidates[label]) < rank]
        if simpler:
            margin = self._margin(best, simpler[0])
            return f"{verdict} It improves on the best simpler one, {quoted(simpler[0])}, by {margin}."
        if len(self.losses) > 1:
            runner_up = self.losses.index[1]
            return f"{verdict} It is ahead of the next, {quoted(runner_up)}, by {self._margin(best, runner_up)}."
        return verdict

    def evidence(self) -> list[str]:
        lines = {self._label(label): scores for label, scores in self.scores.items()}
        failed = [f"{quoted(label)} failed. {cause}" for label, cause in self.trials.failures.items()]
        return [contenders_table(lines, "Candidate and family"), self._blend_in_words(), *failed]

    def plot(self, ax: Any = None) -> Any:
        kind = measure(self.metric)
        shown = {label: scores[self.metric] for label, scores in self.scores.items()}
        ranking = "; ".join(f"{label} {kind.write(one.value)}" for label, one in shown.items())
        ax = canvas(
            ax, f"Validation {measure(self.metric).inline} with 95% intervals: {ranking}", chart_size(len(shown))
        )
        colours = {self.chosen: theme.CONTRAST, BASELINE: theme.BASELINE}
        draw_intervals(ax, shown, [colours.get(label, theme.ACCENT) for label in shown])
        if kind.higher_is_better:
            ax.set_xlabel(f"Validation {kind.inline} (higher is better)")
        else:
            ax.set_xlabel(f"Validation {kind.inline} (lower is better)")
        return ax

    def _blend_in_words(self) -> str:
        blend = self.trials.candidates.get(BLEND)
        if not isinstance(blend, Blend):
            return ""
        parts = (f"{percent(share)} {label}" for (label, _), share in zip(blend.members, blend.shares, strict=True))
        return f"The blend is {listing(parts, 10)}."

    def _gain(self, label: str, over: str) -> Score:
        return gain(self.trials.outcomes[label], self.trials.outcomes[over], self.metric)

    def _margin(self, label: str, over: str) -> str:
        size = abs(self.losses[over]) or 1.0
        share = self._gain(label, over).mapped(lambda difference: min(difference / size, 1))  # no loss is under 0
        return f"{percent(share.value, 1)} (95% interval {percent(share.low, 1)} to {percent(share.high, 1)})"

    def _label(self, label: str) -> str:
        """With its family in small type."""
        if label == BASELINE:
            return label
        name = f"<strong>{markup(label)}</strong> ✓" if label == self.chosen else markup(label)
        return Html(f'{name}<br><small class="meaning">{family(self.trials.candidates[label])}</small>')


def rank_candidates(trials: Trials, criterion: Criterion, *, tolerance: float = 0.01) -> Leaderboard:
    if not set(trials.outcomes) - {BASELINE}:
        causes = " ".join(f"{quoted(label)}: {cause}" for label, cause in trials.failures.items())
        raise InputError(f"Every candidate failed. {causes}")
    outcomes = {label: criterion.view(outcome) for label, outcome in trials.outcomes.items()}
    return Leaderboard(replace(trials, outcomes=outcomes), criterion.metric, tolerance)
