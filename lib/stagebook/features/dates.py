"""Dates as calendar parts."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from stagebook.features.blocks import FeatureStep
from stagebook.features.levels import usual_span
from stagebook.params.feature_methods import DATE_PARTS
from stagebook.table.dates import REAL_YEARS, are_open_ends

DAYS_FOR_WEEKDAYS = DATE_PARTS["weekday"].days
DAYS_FOR_SEASONS = DATE_PARTS["season"].days


def days_since_1970(moments: np.ndarray) -> np.ndarray:
    return (moments - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def _within(moments: np.ndarray, period: str) -> np.ndarray:
    """Days since the start of the year (Y), the month (M) or the day (D)."""
    return (moments - moments.astype(f"datetime64[{period}]")) / np.timedelta64(1, "D")


def _month(moments: np.ndarray) -> np.ndarray:
    return moments.astype("datetime64[M]").astype(int) % 12 + 1.0


def weekday(moments: np.ndarray) -> np.ndarray:
    """From 0 for Monday. 1970 began on a Thursday."""
    return (np.floor(days_since_1970(moments)) + 3) % 7


def _waves(name: str, turns: Callable[[np.ndarray], np.ndarray]) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    return {
        f"{name} sin": lambda moments: np.sin(2 * np.pi * turns(moments)),
        f"{name} cos": lambda moments: np.cos(2 * np.pi * turns(moments)),
    }


REAL_LIMITS = days_since_1970(np.array([np.datetime64("1500", "us"), REAL_YEARS[1]]))
"""A limit between 0001-01-01 and a real date lies in the 11th century."""

FORMULAS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "time": days_since_1970,
    "month": _month,
    **_waves("year", lambda moments: np.floor(_within(moments, "Y")) / 365.25),
    "day": lambda moments: np.floor(_within(moments, "M")) + 1,
    "weekday": weekday,
    "weekend": lambda moments: weekday(moments) // 5,
    **_waves("week", lambda moments: weekday(moments) / 7),
    "hour": lambda moments: 24 * _within(moments, "D"),
    **_waves("day", lambda moments: _within(moments, "D")),
    "open end": are_open_ends,
    "missing": np.isnat,
}


def open_side(days: float) -> int:
    """-1 or 1 if a day, or a limit halfway to it, lies out where only open ends do, such as 9999-12-31. Else 0."""
    return int(days >= REAL_LIMITS[1]) - int(days < REAL_LIMITS[0])


class CalendarParts(FeatureStep):
    """Each date becomes its place in time, in the year, the month, the week and the day.

    Unless `parts` names them, a cycle is used only if the training dates span enough of it. Every part is kept within
    its training range, but for the elapsed time of the columns in `ahead`, which runs on past the last date. A missing
    date gets each part's median and a mark. An open end such as 9999-12-31 is no part of that range, and has its own.

    >>> rows = pd.DataFrame({"sold": pd.date_range("2024-01-01", periods=60)})
    >>> sb.CalendarParts().fit(rows).get_feature_names_out().tolist()[:3]
    ['sold: time', 'sold: weekday', 'sold: weekend']
    """

    ahead: Sequence[str] = ()

    def __init__(self, parts: Sequence[str] | None = None, *, ahead: Sequence[str] = ()) -> None:
        self.parts = parts
        self.ahead = ahead

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._note_columns(X)
        self.parts_ = {}
        summaries: list[tuple[float, float, float]] = []
        for name, moments in _moments(X).items():
            is_open = are_open_ends(moments)
            known = moments[~np.isnat(moments) & ~is_open]
            span = np.ptp(days_since_1970(known)) if len(known) else -1
            cycles = self.parts or [cycle for cycle, row in DATE_PARTS.items() if span >= row.days]
            wanted = [part for cycle in cycles for part in DATE_PARTS[cycle].features]
            found = {part: _summary(FORMULAS[part](known)) for part in wanted} if len(known) else {}
            found = {part: (low, median, high) for part, (low, median, high) in found.items() if high - low > 1e-9}
            if name in self.ahead and "time" in found and not np.isnat(moments).any():
                first, last = usual_span(days_since_1970(known))
                found["time"] = first, last, last  # a new row with no date is taken to be as late as the last
            if is_open.any():
                found["open end"] = (0.0, 0.0, 1.0)
            if np.isnat(moments).any() or not found:  # a column always gives at least one feature
                found["missing"] = (0.0, 0.0, 1.0)
            self.parts_[name] = list(found)
            summaries += found.values()
        self.lows_, self.medians_, self.highs_ = np.array(summaries).T.copy()
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        self._check_columns(X)
        values = np.empty((len(X), len(self.lows_)), order="F")
        at = 0
        for name, moments in _moments(X).items():
            missing = np.isnat(moments)
            for part in self.parts_[name]:
                with np.errstate(invalid="ignore"):
                    found = FORMULAS[part](moments)
                high = self.highs_[at]
                if part == "time" and name in self.ahead:
                    high = np.where(are_open_ends(moments), high, np.inf)
                values[:, at] = found if part == "missing" else np.where(missing, self.medians_[at], found)
                values[:, at].clip(self.lows_[at], high, out=values[:, at])
                at += 1
        return values

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"{name}: {part}" for name, parts in self.parts_.items() for part in parts], dtype=object)


def _moments(X: pd.DataFrame) -> dict[str, np.ndarray]:
    return {str(name): values.to_numpy("datetime64[us]") for name, values in X.items()}


def _summary(values: np.ndarray) -> tuple[float, float, float]:
    return float(values.min()), float(np.median(values)), float(values.max())
