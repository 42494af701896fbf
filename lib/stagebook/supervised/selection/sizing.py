"""Settings of the default candidates that follow from the table's size and its target."""

from typing import Any

import pandas as pd

from stagebook.params.modeling import Effort
from stagebook.splitting.metadata import is_classification

SMALL, LARGE = 2400, 100_000


def boosting_limits(y: pd.Series, effort: Effort) -> dict[str, Any]:
    """Each round grows a tree per class, and costs more on a large table: then rounds are fewer, and steps longer.

    On a small table with few classes rounds are cheap, so up to four times as many are allowed.
    """
    dearness = max(1, y.nunique() / 4) if is_classification(y) else 1
    room = min(4, max(1, SMALL / len(y) / dearness))
    pace = dearness**0.5 * max(1, len(y) / LARGE) ** 0.4
    return {
        "learning_rate": round(min(0.25, effort.learning_rate * pace), 3),
        "max_iter": max(30, int(room * effort.rounds / pace)),
    }


def tree_sizes(rows: int) -> tuple[int, int]:
    """The leaves of an ordinary tree and the depth of a symmetric one. On few rows, small trees do as well, sooner."""
    return min(31, max(10, round(rows**0.5 / 3))), 5 if rows < 10_000 else 6


def has_long_tail(y: pd.Series) -> bool:
    return not is_classification(y) and bool(y.min() > 0 and y.skew() > 0.5)
