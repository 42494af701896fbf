"""Ranks the candidates of a backtest, and chooses one."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.blocks import Result, fold, table
from stagebook.display.figures import canvas
from stagebook.display.intervals import chart_size, contenders_table, draw_intervals, labelled_model
from stagebook.display.measures import measure
from stagebook.display.words import count, model_name, percent, quoted_model
from stagebook.errors import InputError, suggest
from stagebook.forecasting.evaluation.backtesting import Backtest
from stagebook.forecasting.evaluation.members import describe_members, members_used
from stagebook.forecasting.evaluation.skill import Overruled, judge_skill, replayed
from stagebook.forecasting.recipes import BASELINE, Combination, recipe_for
from stagebook.forecasting.scores import (
    WHY_SQUARES,
    deciding_metric,
    distinct_periods,
    interval_widening,
    relative_error,
    score_with_bias,
)
from stagebook.language import N_, sentences, tr
from stagebook.scoring.intervals import Score

CLEAR_LEAD = 0.95
"""A challenger wins if the whole interval of its error, as a share of the combination's, is below this.

The bar is high because short backtests are too noisy to pick one model: tests/forecasting simulates that.
"""
FEWEST_PERIODS = 24
"""Fewer distinct periods than this are never clear evidence: a score's interval then rests on too few stretches."""
MOST_FALLBACKS = 0.1
"""A candidate that fell back on the baseline at more than this share of the origins has no score of its own."""
NOTICEABLE = 0.995
"""A smaller lead would be written as less than 1%."""
STAND_INS = N_(
    "Where a candidate cannot be fitted, the baseline stands in for it, and a combination does without it. One that "
    "fails at over {most} of the origins is not ranked. A new or constant series gets its level from every candidate, "
    "so none fails there."
)


@dataclass(frozen=True, eq=False, repr=False)
class BacktestLeaderboard(Result):
    """`scores` are best first. `shares` are each candidate's `metric` over the baseline's."""

    backtest: Backtest
    scores: dict[str, dict[str, Score]]
    shares: dict[str, Score]
    chosen: str
    reason: str
    metric: str
    by_rule: str
    """The label that is chosen unless the analyst names one."""

    @property
    def recipe(self) -> dict[str, Any]:
        return recipe_for(self.chosen, self.backtest.candidates)

    @property
    def outcome(self) -> pd.DataFrame:
        return self.backtest.outcome(self.chosen)

    @property
    def widening(self) -> float:
        return interval_widening(self.outcome)

    @property
    def overruled(self) -> Overruled | None:
        """None too if the rule's choice did no better."""
        if self.by_rule == self.chosen:
            return None
        share = relative_error(self.backtest.outcome(self.by_rule), self.outcome, self.metric).value
        if not share < NOTICEABLE:
            return None
        return Overruled(self.by_rule, share, bool(judge_skill(replayed(self.backtest, self.by_rule)).ratio.value < 1))

    def against_baseline(self) -> str:
        """Only the evaluation draws a conclusion from it."""
        share = self.shares[self.chosen].value
        if math.isnan(share):
            return tr("The backtest has no varying series to score.")
        return tr(
            "In the backtest, {model} has {share} of the seasonal naive forecast's {score}.",
            model=quoted_model(self.chosen),
            share=percent(share),
            score=measure(self.metric).title,
        )

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return {
            "name": self.chosen,
            "metric": self.metric,
            "members": members_used(self.backtest, self.chosen),
            "widening": self.widening,
            "candidates": {label: scores[self.metric].to_dict() for label, scores in self.scores.items()},
        }

    def to_frame(self) -> pd.DataFrame:
        lines = {(label, name): vars(one) for label, scores in self.scores.items() for name, one in scores.items()}
        return pd.DataFrame(lines).T.rename_axis(["candidate", "metric"])

    def sentence(self) -> str:
        return sentences(self.reason, tr(WHY_SQUARES) if self.metric == "rmsse" else "")

    def evidence(self) -> list[str]:
        shown = describe_members(self.backtest, self.chosen)
        if not self.backtest.windows:
            return shown
        shown.append(contenders_table({labelled_model(one): self._line(one) for one in self._tried}, tr("Candidate")))
        if len(forms := self._forms()):
            shown.append(fold(tr("What was fitted"), table(forms, most=len(forms))))
        if len(failures := self._failures()):
            title = tr("{candidates} could not always be fitted", candidates=count(len(failures), "candidate"))
            shown.append(fold(title, tr(STAND_INS, most=percent(MOST_FALLBACKS)), table(failures)))
        return shown

    def plot(self, ax: Axes | None = None) -> Axes | None:
        shares = {label: self.shares[label] for label in self._tried if 0 < self.shares[label].value < math.inf}
        if len(shares) < 2:
            return None
        ax = canvas(ax, tr("Each candidate's error as a share of the seasonal naive's"), chart_size(len(shares)))
        colours = [theme.CONTRAST if label == self.chosen else theme.ACCENT for label in shares]
        draw_intervals(ax, {model_name(label): share for label, share in shares.items()}, colours)
        ax.axvline(1, color=theme.BASELINE, linewidth=1)
        ax.set_xlim(0, min(ax.get_xlim()[1], 1.3 * max(share.value for share in shares.values())))
        ax.set_xlabel(tr("{score} ÷ the seasonal naive's (lower is better)", score=measure(self.metric).title))
        return ax

    @property
    def _tried(self) -> list[str]:
        """The score of a candidate that often fell back would be the baseline's as much as its own."""
        kept = (BASELINE, self.chosen)
        return [label for label in self.scores if label in kept or not _often_fell_back(self.backtest, label)]

    def _line(self, label: str) -> dict[str, Score]:
        scores = self.scores[label]
        others = ("smape" if self.metric == "mase" else "mase", "bias", "coverage")
        return {self.metric: scores[self.metric], "against_seasonal_naive": self.shares[label]} | {
            name: scores[name] for name in others
        }

    def _forms(self) -> pd.DataFrame:
        """Each candidate's commonest form, the latest among equals. Baselines and combinations have none."""
        lines = []
        for label in self._tried:
            forms = Counter(fits[label].forms.get(label, "") for fits in reversed(self.backtest.fits))
            if commonest := forms.most_common(1)[0][0]:
                lines.append((model_name(label), commonest))
        return pd.DataFrame(lines, columns=[tr("Candidate"), tr("Most often fitted as")])

    def _failures(self) -> pd.DataFrame:
        lines = []
        for label in self.scores:
            reasons = Counter(
                fits[label].failures[label] for fits in self.backtest.fits if label in fits[label].failures
            )
            if reasons:
                origins = tr("{some:,} of {all:,}", some=reasons.total(), all=len(self.backtest.fits))
                lines.append((model_name(label), origins, reasons.most_common(1)[0][0]))
        return pd.DataFrame(lines, columns=[tr("Candidate"), tr("Origins"), tr("Not fitted to a history because")])


def rank_backtest(backtest: Backtest, *, insist: str | None = None) -> BacktestLeaderboard:
    """The first combination wins, unless a challenger is clearly better. Without one, the lowest error does."""
    outcomes = {label: backtest.outcome(label) for label in backtest.candidates}
    scores = {label: score_with_bias(outcome) for label, outcome in outcomes.items()}
    metric = deciding_metric(outcomes[BASELINE])

    def rounded_error(label: str) -> float:
        error = scores[label][metric].value
        return math.inf if math.isnan(error) else round(error, 9)

    ranked = sorted(scores, key=rounded_error)
    shares = {label: relative_error(outcomes[label], outcomes[BASELINE], metric) for label in ranked}
    by_rule, reason = _choose(backtest, {label: outcomes[label] for label in ranked}, metric)
    chosen = by_rule
    if insist is not None:
        chosen = label_named(insist, ranked)
        reason = tr("{model} is chosen: forecasting.model names it.", model=quoted_model(chosen))
    best_first = {label: scores[label] for label in ranked}
    return BacktestLeaderboard(backtest, best_first, shares, chosen, reason, metric, by_rule)


def label_named(typed: str, labels: list[str]) -> str:
    by_folded = {label.casefold(): label for label in labels}
    if typed.casefold() not in by_folded:
        raise InputError(
            tr(
                'forecasting.model is "{typed}", but no candidate has that label.{near} Name one of those in '
                "`candidates`, or add one of that label to it.",
                typed=typed,
                near=suggest(typed, labels),
            )
        )
    return by_folded[typed.casefold()]


def _choose(backtest: Backtest, outcomes: dict[str, pd.DataFrame], metric: str) -> tuple[str, str]:
    """The label, and a sentence that says why. `outcomes` are best first."""
    title = measure(metric).title
    ranked = [label for label in outcomes if label != BASELINE] or [BASELINE]
    fitted = [label for label in ranked if not _often_fell_back(backtest, label)]
    combinations = [label for label, one in backtest.candidates.items() if isinstance(one, Combination)]
    if not combinations:
        best = (fitted or ranked)[0]
        said = N_("{model} is chosen: no other candidate has a lower {title}, the baseline aside.")
        return best, tr(said, model=quoted_model(best), title=title)
    default = combinations[0]
    name = quoted_model(default)
    if default not in fitted or outcomes[default].empty:
        return default, tr("{name} is chosen: the history is too short to tell the candidates apart.", name=name)
    challengers = fitted[: fitted.index(default)]
    if not challengers:
        return default, tr(
            "{name} is chosen: no single model has a lower {title}, the baseline aside.", name=name, title=title
        )

    shares = {label: relative_error(outcomes[label], outcomes[default], metric) for label in challengers}
    has_enough = distinct_periods(outcomes[default]) >= FEWEST_PERIODS
    for label, share in shares.items():
        is_clear = has_enough and share.high < CLEAR_LEAD
        if is_clear and relative_error(outcomes[label], outcomes[default], "rmsse").value <= 1:
            said = N_("{model} is chosen: its error is {lead} below that of {name}, a clear lead.")
            return label, tr(said, model=quoted_model(label), lead=percent(1 - share.value), name=name)
    best = challengers[0]
    if shares[best].value < NOTICEABLE:
        return default, tr(
            "{name} is chosen: {model} has {lead} less error in the backtest, but that is not clear evidence that it "
            "will again.",
            name=name,
            model=quoted_model(best),
            lead=percent(1 - shares[best].value),
        )
    return default, tr("{name} is chosen: no single model does noticeably better, the baseline aside.", name=name)


def _often_fell_back(backtest: Backtest, label: str) -> bool:
    fallbacks = sum(BASELINE in fits[label].forms for fits in backtest.fits)
    return fallbacks > MOST_FALLBACKS * len(backtest.fits)
