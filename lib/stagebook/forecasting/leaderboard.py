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
from stagebook.display.intervals import chart_size, draw_intervals, with_range
from stagebook.display.measures import measure
from stagebook.display.words import count, names, percent, quoted
from stagebook.errors import InputError, suggest
from stagebook.findings import Check, Finding
from stagebook.forecasting.backtesting import Backtest
from stagebook.forecasting.recipes import BASELINE, Combination, members_of, recipe_for
from stagebook.forecasting.scores import ratio, score, squared_error, widening
from stagebook.scoring.intervals import Score

CLEAR_LEAD = 0.95
"""A challenger wins if the whole interval of its error, as a share of the combination's, is below this."""
FEWEST_PERIODS = 24
"""Fewer distinct periods than this are never clear evidence."""


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard(Result):
    """`scores` are best first. `shares` are each candidate's MASE over the baseline's."""

    trial: Backtest
    scores: dict[str, dict[str, Score]]
    shares: dict[str, Score]
    chosen: str
    reason: str

    @property
    def recipe(self) -> dict[str, Any]:
        return recipe_for(self.chosen, self.trial.candidates)

    @property
    def outcome(self) -> pd.DataFrame:
        return self.trial.outcome(self.chosen)

    @property
    def widening(self) -> float:
        return widening(self.outcome)

    @property
    def checks(self) -> list[Check]:
        share = self.shares[self.chosen].value
        if math.isnan(share):
            return [Check("no_skill", skipped="The backtest has no varying series to score.")]
        said = f"In the backtest, the error of {quoted(self.chosen)} is {percent(share - 1)} above the baseline's."
        is_worse = share > 1.001 and squared_error(self.outcome) > squared_error(self.trial.outcome(BASELINE))
        return [Check("no_skill", (Finding("no_skill", (), said),) * is_worse)]

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return {
            "name": self.chosen,
            "metric": "mase",
            "members": members_of(self.chosen, self.trial.candidates),
            "widening": self.widening,
            "candidates": {label: scores["mase"].to_dict() for label, scores in self.scores.items()},
        }

    def to_frame(self) -> pd.DataFrame:
        lines = {(label, name): vars(one) for label, scores in self.scores.items() for name, one in scores.items()}
        return pd.DataFrame(lines).T.rename_axis(["candidate", "metric"])

    def sentence(self) -> str:
        return f"{quoted(self.chosen)} is chosen: {self.reason}"

    def evidence(self) -> list[str]:
        members = members_of(self.chosen, self.trial.candidates)
        said = [f"It is the mean of {names(members, 12)}."] if len(members) > 1 else []
        if not self.trial.windows:
            return said
        excuses = self._excuses()
        stand_ins = (
            "Where a candidate cannot be fitted, the baseline stands in for it, and a combination does without it."
        )
        return [*said, table(pd.DataFrame(map(self._line, self.scores), dtype=object), most=60)] + [
            fold(f"{count(len(excuses), 'candidate')} could not always be fitted", stand_ins, table(excuses))
        ] * bool(len(excuses))

    def plot(self, ax: Axes | None = None) -> Axes | None:
        shares = {
            label: share for label, share in self.shares.items() if math.isfinite(share.value) and share.value > 0
        }
        if len(shares) < 2:
            return None
        ax = canvas(ax, "Each candidate's error as a share of the baseline's", chart_size(len(shares)))
        draw_intervals(ax, shares, [theme.CONTRAST if label == self.chosen else theme.ACCENT for label in shares])
        ax.axvline(1, color=theme.BASELINE, linewidth=1)
        ax.set_xlim(0, min(ax.get_xlim()[1], 1.3 * max(share.value for share in shares.values())))
        ax.set_xlabel("MASE ÷ the baseline's (lower is better)")
        return ax

    def _line(self, label: str) -> dict[str, str]:
        forms = Counter(fits[label].forms.get(label, "") for fits in reversed(self.trial.fits))
        mase, scores = measure("mase"), self.scores[label]
        return {
            "Candidate": label,
            "MASE": with_range(mase, scores["mase"].to_dict()),
            "÷ baseline": with_range(mase, self.shares[label].to_dict()),
            "sMAPE": measure("smape").write(scores["smape"].value),
            "Coverage": percent(scores["coverage"].value),
            "Most often fitted as": forms.most_common(1)[0][0],
        }

    def _excuses(self) -> pd.DataFrame:
        lines = []
        for label in self.scores:
            reasons = Counter(fits[label].excuses[label] for fits in self.trial.fits if label in fits[label].excuses)
            if reasons:
                lines.append((label, f"{reasons.total():,} of {len(self.trial.fits):,}", reasons.most_common(1)[0][0]))
        return pd.DataFrame(lines, columns=["Candidate", "Origins", "Not fitted to a history because"])


def rank_candidates(trial: Backtest, *, insist: str | None = None) -> Leaderboard:
    """The first combination wins, unless a challenger is clearly better. Without one, the lowest MASE does."""
    outcomes = {label: trial.outcome(label) for label in trial.candidates}
    scores = {label: score(outcome) for label, outcome in outcomes.items()}
    ranked = sorted(
        scores, key=lambda label: round(value, 9) if (value := scores[label]["mase"].value) >= 0 else math.inf
    )
    shares = {label: ratio(outcomes[label], outcomes[BASELINE]) for label in ranked}
    if insist is None:
        chosen, reason = _choose(trial, {label: outcomes[label] for label in ranked})
    else:
        by_folded = {label.casefold(): label for label in ranked}
        if insist.casefold() not in by_folded:
            raise InputError(
                f'forecasting.model is "{insist}", but no candidate has that label.{suggest(insist, ranked)}'
            )
        chosen, reason = by_folded[insist.casefold()], "forecasting.model names it."
    return Leaderboard(trial, {label: scores[label] for label in ranked}, shares, chosen, reason)


def _choose(trial: Backtest, outcomes: dict[str, pd.DataFrame]) -> tuple[str, str]:
    """`outcomes` are best first. A candidate that mostly stood down has the baseline's score, not one of its own."""
    ranked = [label for label in outcomes if label != BASELINE] or [BASELINE]
    fitted = [
        label for label in ranked if sum(BASELINE in fits[label].forms for fits in trial.fits) <= len(trial.fits) / 10
    ]
    default = next((label for label, one in trial.candidates.items() if isinstance(one, Combination)), None)
    if default is None:
        return (fitted or ranked)[0], "no other candidate has a lower MASE, the baseline aside."
    if default not in fitted or outcomes[default].empty:
        return default, "the history is too short to tell the candidates apart."
    if fitted[0] == default:
        return default, "no single model has a lower MASE."
    leads = {label: ratio(outcomes[label], outcomes[default]) for label in fitted[: fitted.index(default)]}
    enough = len(outcomes[default].drop_duplicates(["series", "position"])) >= FEWEST_PERIODS
    steady = [label for label in leads if squared_error(outcomes[label]) <= squared_error(outcomes[default])]
    if clear := [label for label in steady if enough and leads[label].high < CLEAR_LEAD]:
        return clear[
            0
        ], f"its error is {percent(1 - leads[clear[0]].value)} below that of {quoted(default)}, a clear lead."
    if not leads[fitted[0]].value < 0.995:
        return default, "no single model does noticeably better."
    return default, (
        f"{quoted(fitted[0])} has {percent(1 - leads[fitted[0]].value)} less error in the backtest, "
        "but that is not clear evidence that it will again."
    )
