"""How many rows to flag."""

from typing import NamedTuple

import numpy as np

from stagebook.anomaly.settings import DEFAULT_RATE, Anomaly
from stagebook.errors import InputError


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
                f"anomaly.budget is {settings.budget:,}, but the table has {rows:,} rows, and anomalies are a "
                f"minority. Set it to at most {rows // 2:,}."
            )
        return cls(settings.budget / rows, firm=True)

    def places(self, rows: int) -> int:
        return max(1, round(self.share * rows))

    def cut(self, scores: np.ndarray) -> float:
        """The score of the first row that finds no place. Rows that tie with it go unflagged.

        If that leaves no flag at all, a rate takes in the strangest rows, provided that they are a minority.
        """
        ordered = np.sort(scores)
        cut = ordered[max(0, len(scores) - 1 - self.places(len(scores)))]
        below = ordered[ordered < cut]
        return float(below[-1] if cut == ordered[-1] and not self.firm and len(below) > len(scores) / 2 else cut)
