"""The flagged rows with their reasons: in full for a private file, and by row number for the page."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.anomaly.predictor import Flagger
from stagebook.anomaly.reasons import MOST_REASONS, find_reasons
from stagebook.clean.imputer import MISSING
from stagebook.clean.step import quantiles
from stagebook.compute.rows import sample
from stagebook.display import theme
from stagebook.display.aliases import aliases_in_use, as_text
from stagebook.display.blocks import Html, Result, fold, markup, ranged, table
from stagebook.display.figures import canvas
from stagebook.display.labels import shorten, wrapped
from stagebook.display.made_names import made_name
from stagebook.display.stand_ins import worded
from stagebook.display.words import MOST_QUOTED, count, largest_of, number, percent, quoted, span
from stagebook.features.attributes import Attribute, values_of
from stagebook.language import N_, tr, trc, trn
from stagebook.privacy.vocabulary import shown_feature

ROWS_SHOWN = 10
MOST_ROWS_SHOWN = 100
MOST_COLUMNS_SHOWN = 12
MOST_FOR_RANGES = 5000
"""Unflagged rows that give each column's ordinary range: a time budget."""
NO_REASON = N_("No single value stands out: the row is a little unusual in many.")
WITH_VALUE = N_("{title} is {value}; {usual} would be usual.")
WITHOUT_VALUE = {
    "high": N_("{title} is too high; {usual} would be usual."),
    "low": N_("{title} is too low; {usual} would be usual."),
    "late": N_("{title} is too late; {usual} would be usual."),
    "early": N_("{title} is too early; {usual} would be usual."),
    "rare": N_("{title} is rare; {usual} would be usual."),
}
WITHOUT_FIGURES = {
    "high": N_("{title} is too high."),
    "low": N_("{title} is too low."),
    "late": N_("{title} is too late."),
    "early": N_("{title} is too early."),
    "rare": N_("{title} is rare."),
}
"""For a private number or date."""


class Reason(NamedTuple):
    """One odd value, and what rows that are otherwise alike have there. `side` is a key of `WITHOUT_VALUE`."""

    attribute: Attribute
    value: str
    side: str
    usual: str
    unrounded: str = ""
    """A number as the table has it, by which it can be looked up."""

    def sentence(self, with_value: bool = True) -> str:
        title, column = shorten(shown_feature(self.attribute.title), MOST_QUOTED), self.attribute.column
        value, usual = self.value, self.usual
        if self.attribute.is_private:
            if self.side != "rare" or self.attribute.part != "value":
                return tr(WITHOUT_FIGURES[self.side], title=title)
            value, usual = (aliases_in_use().requoted(column, label) for label in (value, usual))
        template = WITH_VALUE if with_value else WITHOUT_VALUE[self.side]
        return tr(template, title=title, value=value, usual=usual)


@dataclass(frozen=True, eq=False, repr=False)
class Flags(Result):
    """`reasons` has an entry for each flagged row, by row number and strangest first. `scores` cover all rows."""

    reasons: dict[int, list[Reason]]
    scores: pd.Series
    cut: float
    columns: int
    rows_learned_from: int
    standing_out: list[int] | None = None
    """The flagged rows beyond a clear gap, strangest first. None if that cannot be judged."""

    @property
    def blamed(self) -> pd.Series:
        """For each column, how many flagged rows have it among their reasons."""
        named: list[str] = []
        for reasons in self.reasons.values():
            named += {shown_feature(reason.attribute.column) for reason in reasons}
        return pd.Series(named, dtype=object).value_counts().sort_index().sort_values(ascending=False, kind="stable")

    def to_frame(self) -> pd.DataFrame:
        """With every value, so it is not for publishing."""
        fields = [f"{field}_{at}" for at in range(1, MOST_REASONS + 1) for field in ("column", "value", "usual")]
        lines = []
        for found in self.reasons.values():
            line: list[str] = []
            for reason in found:
                texts = reason.unrounded or reason.value.strip("“”"), reason.usual.strip("“”")
                line += [made_name(reason.attribute.title), *(worded(one) if one == MISSING else one for one in texts)]
            lines.append(line + [""] * (len(fields) - len(line)))
        rows = pd.Index(list(self.reasons), dtype=int, name="row")
        reasons = pd.DataFrame(lines, rows, fields)
        marks = pd.NA if self.standing_out is None else rows.isin(self.standing_out)
        apart = pd.Series(marks, rows, "Int64", name="stands_out")
        return pd.concat([self.scores[rows].rename("score"), apart, reasons], axis="columns")

    def why(self, row: int) -> list[str]:
        """Values are named only if that leaves part of the row untold."""
        found = self.reasons[row]
        partial = len({one.attribute.column for one in found}) < self.columns
        return [one.sentence(partial) for one in found] or [tr(NO_REASON)]

    def sentence(self) -> str:
        if not self.reasons:
            return tr("No row is flagged: more rows tie for the highest score than may be flagged.")
        flagged = len(self.reasons)
        rows = count(len(self.scores), "row")
        share = percent(flagged / len(self.scores), 1)
        return trn(
            "{n:,} of {rows} ({share}) scores above the cut of {cut:.2f}.",
            "{n:,} of {rows} ({share}) score above the cut of {cut:.2f}.",
            flagged,
            rows=rows,
            share=share,
            cut=self.cut,
        )

    def evidence(self) -> list[str]:
        if not self.reasons:
            return []
        lines = pd.DataFrame([self._line(row) for row in list(self.reasons)[:MOST_ROWS_SHOWN]], dtype=object)
        parts: list[str] = [table(lines[:ROWS_SHOWN])]
        if len(rest := lines[ROWS_SHOWN:]):
            parts.append(fold(tr("The next {rows}", rows=count(len(rest), "row")), table(rest, most=MOST_ROWS_SHOWN)))
        return parts

    def _line(self, row: int) -> dict[str, str]:
        odds = 10 ** min(self.scores[row], 12)
        rounded = float(f"{odds:.2g}")
        is_measured = odds < 0.99 * self.rows_learned_from  # the strangest known row, allowing for rounding
        rarity = tr("1 in {odds}", odds=number(rounded)) if is_measured else tr("as odd as any seen")
        return {
            tr("Row number"): ranged(str(row), tr("stands out")) if row in (self.standing_out or ()) else str(row),
            trc("anomaly", "Score"): ranged(f"{self.scores[row]:.2f}", rarity),
            tr("What is odd, among rows that are otherwise alike"): Html("<br>".join(map(markup, self.why(row)))),
        }

    def plot(self, ax: Any = None) -> Any:
        """How many of the flagged rows each column is a reason for."""
        blamed = self.blamed[:MOST_COLUMNS_SHOWN]
        labels = wrapped(blamed.index, 28, 3)
        lines = max((len(label.splitlines()) for label in labels), default=1)
        ax = canvas(ax, tr("The columns behind the flags"), (4.8, 0.9 + (0.12 + 0.16 * lines) * len(blamed)))
        ax.bar_label(ax.barh(range(len(blamed)), blamed, 0.65, color=theme.ACCENT), padding=3, color=theme.MUTED)
        ax.set_yticks(range(len(blamed)), labels)
        ax.set(
            xlabel=tr("flagged rows with this column as a reason"), xticks=[], ylim=(max(len(blamed), 1) - 0.5, -0.5)
        )
        ax.tick_params(axis="y", length=0, labelcolor=theme.INK)
        ax.spines["bottom"].set_visible(False)
        return ax


def explain_flags(flagger: Flagger, X: pd.DataFrame, scores: pd.Series, standing_out: pd.Index | None = None) -> Flags:
    """The reasons for each of the rows `X` whose score is above the cut. `standing_out` are those beyond a gap."""
    panel = flagger.panel
    flagged = scores[scores > flagger.cut].sort_index().sort_values(ascending=False, kind="stable").index
    reasons: dict[int, list[Reason]] = {int(row): [] for row in flagged}
    columns = X.shape[1]
    if reasons:
        recorded = panel.recorded_.transform(X.loc[flagged])
        columns = min(columns, recorded.shape[1])  # `clean` may read a column that it does not pass on
        columns -= panel.encoding_.n_constants  # anyone can guess those
        values = values_of(recorded, panel.texts)
        ordinary = panel.cells(X.loc[sample(scores.index[scores <= flagger.cut], MOST_FOR_RANGES, panel.seed)])
        ranges = quantiles(ordinary, [0, 0.05, 0.95, 1]).T
        for line in find_reasons(flagger, panel.encoding_.cells(values), ordinary).itertuples():
            attribute = values.attributes[line.attribute]
            label = line.attribute - panel.encoding_.n_numbers
            if label < 0:
                reason = _about_number(attribute, line, ranges[line.attribute])
            else:
                levels = values.labels[label][line.position], panel.encoding_.levels_[label][int(line.usual)]
                own, usual = (quoted(attribute.shown_label(level)) for level in levels)
                reason = Reason(attribute, own, "rare", usual)
            reasons[flagged[line.position]].append(reason)
    apart = None if standing_out is None else [row for row in reasons if row in standing_out]
    return Flags(reasons, scores, flagger.cut, columns, len(panel.known_scores_), apart)


def _about_number(attribute: Attribute, line: Any, ordinary: np.ndarray) -> Reason:
    """`ordinary` is the column's least, 5%, 95% and greatest value. Digits suffice to tell the value from the range."""
    least, lower, upper, most = ordinary
    excess = max(line.low - line.value, line.value - line.high)
    spread = min((upper - lower) or np.inf, 50 * excess)  # `write` keeps a hundredth of a spread: half of the excess
    value, largest = attribute.write(line.value, spread), largest_of([line.value, line.low, line.high])
    low, high = (attribute.write_briefly(figure, spread, largest) for figure in (line.low, line.high))
    too_high = line.value > line.high
    if low != high:
        usual = span(low, high)
    elif too_high and line.high == most and most > upper:
        usual = tr("at most {edge}", edge=low)
    elif line.value < line.low and line.low == least and least < lower:
        usual = tr("at least {edge}", edge=low)
    else:
        usual = low
    if attribute.part in ("day", "hour"):
        return Reason(attribute, value, "late" if too_high else "early", usual)
    return Reason(attribute, value, "high" if too_high else "low", usual, as_text(line.value))
