"""Balance: whether the rows that got each action are alike, before and after weighting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import sparse, stats

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import canvas
from stagebook.display.intervals import chart_size
from stagebook.display.labels import told_apart
from stagebook.display.words import count, quoted
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr, trc
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.overlap import assigned_groups
from stagebook.policy.terms import Terms
from stagebook.scoring.intervals import TAIL

ALIKE = 0.1
"""The usual limit for a standardised mean difference (Austin, 2009)."""
LARGE = 0.25
"""Beyond this, allowing for a column by regression is not to be trusted (Rubin, 2001)."""
MOST_DRAWN = 15
LARGEST = N_(
    "The largest difference between the actions' rows is {before:.2f} standard deviations before weighting, in "
    "{first}, and {after:.2f} after it, in {last}."
)
UNLIKE = N_(
    "After weighting, the rows that got {action} still differ from those that got {baseline} by {after:.2f} standard "
    "deviations in {term}, against {before:.2f} before."
)
FEW_GROUPS = N_(
    "The action was assigned to only {groups}, so that may be chance, but it can distort the effect all the same."
)
NOTHING = N_("There is no number or category to compare the actions' rows by.")


@dataclass(frozen=True, eq=False, repr=False)
class Balance(Result):
    """Standardised mean differences between each action's rows and the baseline action's."""

    _crossed: CrossFit
    _terms: Terms

    @cached_property
    def _lines(self) -> pd.DataFrame:
        crossed, log, values, lines = self._crossed, self._crossed.log, self._terms.values, []
        for action in log.actions.others:
            plain = log.weights[:, None] * log.taken[:, [action, 0]]
            weighted = (log.weights * crossed.overlap.answerable(action))[:, None] * crossed.weights[:, [action, 0]]
            variances = [np.average((values - _mean(values, side)) ** 2, axis=0, weights=side) for side in plain.T]
            spread = np.sqrt(np.mean(variances, axis=0))
            spread = np.where(spread > 1e-6, spread, np.maximum(values.std(axis=0), 1e-6))
            before, (after, error) = _difference(values, plain, log.units)[0], _difference(values, weighted, log.units)
            found = {"before": before / spread, "after": after / spread, "error": error / spread}
            names = {"action": action, "column": self._terms.columns, "term": self._terms.titles}
            lines.append(pd.DataFrame(names | found))
        return pd.concat(lines, ignore_index=True)

    def to_frame(self) -> pd.DataFrame:
        """For each action and term, the difference before and after weighting, and the latter's standard error."""
        labels = np.asarray(self._crossed.log.actions.labels)[self._lines["action"]]
        return self._lines.assign(action=labels).set_index(["action", "term"]).drop(columns="column")

    @property
    def check(self) -> Check:
        """For the library."""
        lines, actions = self._lines.dropna(), self._crossed.log.actions
        if lines.empty:
            return Check("poor_balance", skipped=tr("No rows of different actions can be compared."))
        beyond_chance = lines["after"].abs() > stats.norm.isf(TAIL / len(lines)) * lines["error"]
        unlike = lines[beyond_chance & (lines["after"].abs() > ALIKE)]
        remarks = []
        if unlike.empty and (groups := assigned_groups(self._crossed.log)) is not None:
            unlike = lines[lines["after"].abs() > LARGE]
            remarks = [tr(FEW_GROUPS, groups=count(int(groups.max()) + 1, "group"))]
        if unlike.empty:
            return Check("poor_balance")
        worst = unlike.loc[unlike["after"].abs().idxmax()]
        sizes = {"before": abs(worst["before"]), "after": abs(worst["after"]), "term": quoted(worst["term"])}
        said = tr(UNLIKE, action=actions.name(worst["action"]), baseline=actions.name(0), **sizes)
        return Check("poor_balance", (Finding("poor_balance", (worst["column"],), sentences(said, *remarks)),))

    @property
    def _largest(self) -> pd.DataFrame:
        return self._lines.set_index("term")[["before", "after"]].abs().groupby("term", sort=False).max()

    def sentence(self) -> str:
        if self._largest["after"].isna().all():
            return tr(NOTHING) if self._largest.empty else self.check.skipped
        first, last = map(quoted, self._largest.idxmax())
        return tr(LARGEST, first=first, last=last, **self._largest.max())

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the terms that differ most, before and after weighting (a Love plot)."""
        drawn = self._largest.loc[self._largest.max(axis=1).nlargest(MOST_DRAWN).index]
        alt = sentences(tr("Balance before and after weighting."), self.sentence())
        ax = canvas(ax, alt, chart_size(len(drawn) + 2))
        lines = np.arange(len(drawn))
        ax.plot(
            drawn["before"], lines, "o", color=theme.BASELINE, markerfacecolor="white", label=tr("before weighting")
        )
        ax.plot(drawn["after"], lines, "o", color=theme.ACCENT, label=trc("weighting", "after"))
        ax.axvline(ALIKE, color=theme.CONTRAST, linestyle="--", linewidth=1)
        ax.set_yticks(lines, told_apart(drawn.index, 32))
        ax.set(ylim=(len(drawn) - 0.5, -0.5), xlim=(0, None))
        ax.set_xlabel(tr("Difference in means, in standard deviations"))
        ax.grid(axis="y")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
        return ax


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ values / weights.sum()


def _difference(values: np.ndarray, weights: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Between the means under two columns of `weights`, and its standard error."""
    if not weights.any(axis=0).all():
        return np.full(values.shape[1], np.nan), np.full(values.shape[1], np.nan)
    shares = weights / weights.sum(axis=0) * [1, -1]
    means, rows = np.abs(shares).T @ values, np.arange(len(units))
    by_unit = [sparse.csr_array((side, (units, rows))) for side in shares.T]
    sums = sum(one @ values - np.outer(one.sum(axis=1), mean) for one, mean in zip(by_unit, means, strict=True))
    return means[0] - means[1], np.sqrt(np.square(sums).sum(axis=0))
