"""What can be said about a row: its numbers and labels, a date's day, hour and weekday, and a text's length."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stagebook.clean.imputer import MISSING
from stagebook.clean.step import columns_of, number_block
from stagebook.display.aliases import is_private
from stagebook.display.words import FEWEST_MYRIADS, UNDEFINED, number
from stagebook.features.dates import days_since_1970, weekday
from stagebook.language import N_, tr
from stagebook.table.dates import are_open_ends

WEEKDAYS = np.array(
    [N_("Monday"), N_("Tuesday"), N_("Wednesday"), N_("Thursday"), N_("Friday"), N_("Saturday"), N_("Sunday"), MISSING],
    object,
)


class Attribute(NamedTuple):
    """`part` is "value", "day", "hour", "weekday" or "length"."""

    column: str
    part: str

    @property
    def title(self) -> str:
        return self.column if self.part in ("value", "day") else f"{self.column} ({self.part})"

    @property
    def is_private(self) -> bool:
        """A text's length is not, and `word` is judged word by word."""
        return self.part not in ("length", "word") and is_private(self.column)

    def shown_label(self, label: Any) -> Any:
        """One of its labels, in the language in use if the library made it."""
        return tr(label) if self.part == "weekday" else label

    def write(self, value: float, spread: float) -> str:
        """A value of this attribute, with the digits that tell apart values which vary by `spread`."""
        if not math.isfinite(value):
            return UNDEFINED
        if self.part == "day":
            day = np.datetime64(round(value), "D")
            return tr("an open end") if are_open_ends(np.array(day)) else str(day)
        if not 1e-5 <= abs(value) < 1e13:
            return number(value)
        decimals = self.decimals(min(spread, 10 * abs(value)) or abs(value))
        thousands = "," if abs(value) >= 10_000 else ""  # none in a year
        written = f"{value:z{thousands}.{decimals}f}"
        return written.rstrip("0").rstrip(".") if decimals else written

    def write_briefly(self, value: float, spread: float, largest: float) -> str:
        """For a figure that nobody looks up: in myriads, if the language and the `largest` beside it suit."""
        is_large = 1e4 <= abs(value) < 1e13 and max(abs(value), largest) >= FEWEST_MYRIADS
        if self.part == "day" or not is_large or not 0 < spread < math.inf:
            return self.write(value, spread)
        digits = 3 + max(0, math.floor(math.log10(abs(value))) - math.floor(math.log10(spread)))
        return number(value, digits, largest=largest)

    def decimals(self, spread: float) -> int:
        return 0 if self.part == "day" or not spread > 0 else max(0, 2 - math.floor(math.log10(spread)))


class AttributeValues(NamedTuple):
    """A column of `numbers` per numeric attribute, then an array of `labels` for each of the others."""

    attributes: list[Attribute]
    numbers: np.ndarray
    labels: list[np.ndarray]


def values_of(rows: pd.DataFrame, texts: Collection[str] = ()) -> AttributeValues:
    """A day is counted from 1970, and a missing number stays NaN."""
    plain = columns_of(rows, "iufb")
    derived: dict[Attribute, np.ndarray] = {}
    labels: dict[Attribute, np.ndarray] = {}
    for name in columns_of(rows, "M"):
        moments = rows[name].to_numpy("datetime64[us]")
        days = days_since_1970(moments)
        derived |= {Attribute(name, "day"): np.floor(days), Attribute(name, "hour"): (24 * (days % 1)).round(2)}
        weekdays = np.where(are_open_ends(moments), np.nan, weekday(moments))
        labels[Attribute(name, "weekday")] = WEEKDAYS[np.nan_to_num(weekdays, nan=7).astype(int)]
    for name in columns_of(rows, "O"):
        if name in texts:
            derived[Attribute(name, "length")] = rows[name].astype("str").str.len().to_numpy(float, na_value=0)
        else:
            labels[Attribute(name, "value")] = rows[name].to_numpy(object, na_value=MISSING)
    attributes = [*(Attribute(name, "value") for name in plain), *derived, *labels]
    return AttributeValues(
        attributes, np.column_stack([number_block(rows, plain), *derived.values()]), list(labels.values())
    )
