"""Whether prediction intervals hold the truth as often as they say."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.words import number, percent
from stagebook.estimators.conformal import LEVEL
from stagebook.scoring.metrics import score
from stagebook.scoring.outcome import Outcome


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Result):
    """How often the test rows' intervals hold their true values."""

    outcome: Outcome

    def to_frame(self) -> pd.DataFrame:
        low, high = np.asarray(self.outcome.bounds).T
        rows = pd.DataFrame(
            {"predicted": self.outcome.predicted, "actual": self.outcome.actual, "low": low, "high": high}
        )
        return rows.assign(width=high - low, covered=rows.actual.between(low, high))

    def sentence(self) -> str:
        found, (narrow, wide) = score(self.outcome, "coverage"), self.to_frame().width.quantile([0.1, 0.9])
        verdict = "too few" if found.high < LEVEL else "more than needed" if found.low > LEVEL else "as they should"
        if not (found.low > 0.8 or found.high < LEVEL):
            verdict = "the test rows are too few to judge them"
        widths = f"from {number(narrow)} to {number(wide)}" if wide > 1.05 * narrow else f"about {number(wide)}"
        return (
            f"The 95% intervals hold {percent(found.value, 1)} of the true values ({percent(found.low, 1)} to "
            f"{percent(found.high, 1)}): {verdict}. Most are {widths} wide."
        )

    def evidence(self) -> list[str]:
        rows = self.to_frame().sort_values("predicted", kind="stable")
        drawn = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, 60).astype(int))].reset_index()
        ax = panel(
            f"Intervals and true values of {len(drawn)} test rows, of which {drawn.covered.sum()} are covered",
            (6.0, 2.6),
        )
        ax.vlines(drawn.index, drawn.low, drawn.high, color=theme.ACCENT, alpha=0.35, linewidth=3)
        ax.scatter(drawn.index, drawn.actual, s=10, c=np.where(drawn.covered, theme.INK, theme.CONTRAST), zorder=3)
        ax.set(
            xlabel=f"{len(drawn)} test rows, from the lowest prediction to the highest",
            ylabel="Interval and truth",
            xticks=[],
        )
        return [gallery([ax])]
