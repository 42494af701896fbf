"""Which rows count as anomalies: those that known labels mark, and the share of the strangest that is flagged."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.anomaly.settings import DEFAULT_RATE, Anomaly
from stagebook.display.aliases import shown
from stagebook.display.words import quoted
from stagebook.errors import InputError, suggest
from stagebook.language import sentences, tr
from stagebook.table.expressions import truth_label

AFFIRMATIVE = ("yes", "true", "1", "y", "是", "异常")


def known_anomalies(labels: pd.Series | None, training: pd.Index, positive: str | None = None) -> pd.Series | None:
    """1 for an anomaly, 0 for another row, NaN for no label. Its name says which labels are odd.

    Unless `positive` names one, all but the commonest label in the `training` rows are.
    """
    if labels is None:
        return None
    counts = labels.loc[training].value_counts()
    if positive is not None:
        spellings = {label.casefold(): label for label in labels.dropna().unique()}
        typed = positive.strip().casefold().removesuffix(".0")
        if (label := spellings.get(typed, spellings.get(truth_label(typed)))) is None:
            raise InputError(
                sentences(
                    tr(
                        'evaluation.positive is "{positive}", but "{column}" has no such label.',
                        positive=positive,
                        column=labels.name,
                    ),
                    suggest(positive, spellings.values()).strip(),
                )
            )
        return (
            (labels == label)
            .astype(float)
            .where(labels.notna())
            .rename(tr("{column} is {label}", column=quoted(labels.name), label=quoted(shown(labels.name, label))))
        )
    if labels.nunique() < 2 or counts.empty or counts.max() < counts.sum() / 2:
        raise InputError(
            tr(
                'target is "{column}", but its labels do not part a usual majority from the anomalies. Label the '
                "usual rows too, name the odd label as evaluation.positive, or remove target.",
                column=labels.name,
            )
        )
    usual = min(counts.index, key=lambda label: (-counts[label], label.casefold() in AFFIRMATIVE, label))
    return (
        (labels != usual)
        .astype(float)
        .where(labels.notna())
        .rename(tr("{column} is not {label}", column=quoted(labels.name), label=quoted(shown(labels.name, usual))))
    )


class Quota(NamedTuple):
    """The share of rows to flag. A budget is `firm`: it is never overrun."""

    share: float
    firm: bool = False

    @classmethod
    def from_settings(cls, settings: Anomaly, rows: int) -> "Quota":
        if settings.budget is None:
            return cls(settings.rate or DEFAULT_RATE)
        if settings.budget > rows / 2:
            raise InputError(
                tr(
                    "anomaly.budget is {budget:,}, but the table has {rows:,} rows, and anomalies are a minority. Set "
                    "it to at most {most:,}.",
                    budget=settings.budget,
                    rows=rows,
                    most=rows // 2,
                )
            )
        return cls(settings.budget / rows, firm=True)

    def flags_among(self, rows: int) -> int:
        return max(1, round(self.share * rows))

    def cut(self, scores: np.ndarray) -> float:
        """The score of the first row beyond the quota. Rows that tie with it go unflagged.

        If that leaves no flag at all, a rate takes in the strangest rows, provided that they are a minority.
        """
        ordered = np.sort(scores)
        cut = ordered[max(0, len(scores) - 1 - self.flags_among(len(scores)))]
        below = ordered[ordered < cut]
        flags_nothing = cut == ordered[-1]
        if flags_nothing and not self.firm and len(below) > len(scores) / 2:
            return float(below[-1])
        return float(cut)
