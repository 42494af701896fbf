"""The flagged rows with their reasons: in full for a private file, and by row number for the page."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.anomaly.predictor import Flagger
from stagebook.anomaly.reasons import MOST_REASONS, find_reasons
from stagebook.clean.step import quantiles
from stagebook.display import theme
from stagebook.display.blocks import Html, Result, fold, markup, table
from stagebook.display.figures import canvas
from stagebook.display.words import count, number, percent, quoted, shorten
from stagebook.features.attributes import Attribute, values_of
from stagebook.features.blocks import sample

ROWS_SHOWN, MOST_ROWS_SHOWN = 10, 100
NO_REASON = "No single value stands out: the row is a little unusual in many."


class Reason(NamedTuple):
    """One odd value, and what rows that are otherwise alike have there. `side` words it without the value."""

    aspect: Attribute
    value: str
    side: str
    usual: str

    def sentence(self, with_value: bool = True) -> str:
        return (
            f"{shorten(self.aspect.title)} is {self.value if with_value else self.side}; {self.usual} would be usual."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Flags(Result):
    """`reasons` has an entry for each flagged row, by row number and strangest first. `scores` cover all rows."""

    reasons: dict[int, list[Reason]]
    scores: pd.Series
    cut: float
    columns: int
    rows_learned_from: int

    @property
    def blamed(self) -> pd.Series:
        """For each column, how many flagged rows have it among their reasons."""
        named = [name for found in self.reasons.values() for name in dict.fromkeys(one.aspect.column for one in found)]
        return pd.Series(named, dtype=object).value_counts().sort_index().sort_values(ascending=False, kind="stable")

    def to_frame(self) -> pd.DataFrame:
        """With every value, so it is not for publishing."""
        fields = [f"{field}_{at}" for at in range(1, MOST_REASONS + 1) for field in ("column", "value", "usual")]
        lines = [
            [text for one in found for text in (one.aspect.title, one.value.strip("“”"), one.usual.strip("“”"))]
            for found in self.reasons.values()
        ]
        rows = pd.Index(list(self.reasons), dtype=int, name="row")
        reasons = pd.DataFrame([line + [""] * (len(fields) - len(line)) for line in lines], rows, fields)
        return pd.concat([self.scores[rows].rename("score"), reasons], axis="columns")

    def why(self, row: int) -> list[str]:
        """Values are named only if that leaves part of the row untold."""
        found = self.reasons[row]
        partial = len({one.aspect.column for one in found}) < self.columns
        return [one.sentence(partial) for one in found] or [NO_REASON]

    def sentence(self) -> str:
        if not self.reasons:
            return "No row is flagged: more rows tie for the highest score than may be flagged."
        flagged = len(self.reasons)
        return (
            f"{flagged:,} of {count(len(self.scores), 'row')} ({percent(flagged / len(self.scores), 1)}) "
            f"{'scores' if flagged == 1 else 'score'} above the cut of {self.cut:.2f}."
        )

    def evidence(self) -> list[str]:
        lines = pd.DataFrame([self._line(row) for row in list(self.reasons)[:MOST_ROWS_SHOWN]], dtype=object)
        rest = lines[ROWS_SHOWN:]
        more = [fold(f"The next {count(len(rest), 'row')}", table(rest, most=MOST_ROWS_SHOWN))] * bool(len(rest))
        return [table(lines[:ROWS_SHOWN]), *more] if self.reasons else []

    def _line(self, row: int) -> dict[str, str]:
        odds = 10 ** min(self.scores[row], 12)
        rarity = (
            f"1 in {number(float(f'{odds:.2g}'))}" if odds < 0.99 * self.rows_learned_from else "as odd as any seen"
        )
        return {
            "Row number": str(row),
            "Score": Html(f'{self.scores[row]:.2f} <span class="range">{rarity}</span>'),
            "What is odd, among rows that are otherwise alike": Html("<br>".join(map(markup, self.why(row)))),
        }

    def plot(self, ax: Any = None) -> Any:
        """How many of the flagged rows each column is a reason for."""
        blamed = self.blamed[:12]
        ax = canvas(ax, "The columns behind the flags", (6.0, 0.9 + 0.28 * len(blamed)))
        ax.bar_label(ax.barh(range(len(blamed)), blamed, 0.65, color=theme.ACCENT), padding=3, color=theme.MUTED)
        ax.set_yticks(range(len(blamed)), [shorten(name, 32) for name in blamed.index])
        ax.set(xlabel="flagged rows with this column as a reason", xticks=[], ylim=(max(len(blamed), 1) - 0.5, -0.5))
        ax.tick_params(axis="y", length=0, labelcolor=theme.INK)
        ax.spines["bottom"].set_visible(False)
        return ax


def explain_flags(flagger: Flagger, X: pd.DataFrame, scores: pd.Series) -> Flags:
    """The reasons for each of the rows `X` whose score is above the cut."""
    panel = flagger.panel
    flagged = scores[scores > flagger.cut].sort_index().sort_values(ascending=False, kind="stable").index
    reasons: dict[int, list[Reason]] = {int(row): [] for row in flagged}
    if reasons:
        values = values_of(panel.recorded_.transform(X.loc[flagged]), panel.texts)
        ordinary = panel.cells(X.loc[sample(scores.index[scores <= flagger.cut], 5000, panel.seed)])
        ranges = quantiles(ordinary, [0, 0.05, 0.95, 1]).T
        for line in find_reasons(flagger, panel.encoding_.cells(values), ordinary).itertuples():
            aspect, label = values.aspects[line.aspect], line.aspect - panel.encoding_.numbers
            if label < 0:
                reason = _about_number(aspect, line, ranges[line.aspect])
            else:
                usual = panel.encoding_.levels_[label][int(line.usual)]
                reason = Reason(aspect, quoted(values.labels[label][line.position]), "rare", quoted(usual))
            reasons[flagged[line.position]].append(reason)
    return Flags(reasons, scores, flagger.cut, X.shape[1], len(panel.known_scores_))


def _about_number(aspect: Attribute, line: Any, ordinary: np.ndarray) -> Reason:
    """`ordinary` is the column's least, 5%, 95% and greatest value. Digits suffice to tell the value from the range."""
    least, lower, upper, most = ordinary
    spread = min(upper - lower or np.inf, 50 * max(line.low - line.value, line.value - line.high))
    value, low, high = (aspect.write(amount, spread) for amount in (line.value, line.low, line.high))
    usual = low if low == high else f"{low} to {high}"
    if low == high and (line.value > line.high == most > upper or line.value < line.low == least < lower):
        usual = f"at {'most' if line.value > most else 'least'} {low}"
    sides = ("too early", "too late") if aspect.part in ("day", "hour") else ("too low", "too high")
    return Reason(aspect, value, sides[int(line.value > line.high)], usual)
