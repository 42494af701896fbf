"""What the trees see: each column as floats, which are numbers or the codes of labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stagebook.synthesis.scales import DateScale, Scale, hours, month_numbers, weekdays

CALENDAR = ((7, weekdays), (24, hours), (12, lambda dates: month_numbers(dates) % 12))
"""The labels that a date also gives, each with its number of levels."""


@dataclass(frozen=True, eq=False)
class Variable:
    """Labels if it has `levels`, numbers or dates if it has a `scale`, and else a normal score that is never shown."""

    levels: int = 0
    scale: Scale | None = None
    gaps: "Variable | None" = None
    """The label that is 1 where this number is missing."""
    may_anchor: bool = True
    """Whether another variable may be drawn as its distance from this one."""

    @property
    def is_date(self) -> bool:
        return isinstance(self.scale, DateScale)

    @property
    def features(self) -> list["Feature"]:
        parts = [Feature(self, levels + 1, part) for part, (levels, _) in enumerate(CALENDAR)] if self.is_date else []
        return [Feature(self, self.levels), *parts]


@dataclass(frozen=True)
class Feature:
    """A variable as a predictor: its codes or normal scores, or one `part` of a date's calendar."""

    variable: Variable
    levels: int
    part: int | None = None

    def of(self, values: np.ndarray) -> np.ndarray:
        if self.part is not None:
            return np.where(np.isnan(values), self.levels - 1, CALENDAR[self.part][1](np.nan_to_num(values)))
        if self.levels:
            return values.astype(np.int32)
        return (self.variable.scale.scores(values) if self.variable.scale else values).astype(np.float32)


class Rows:
    """Real or made-up rows, by variable. A feature is worked out when it is first needed."""

    def __init__(self, size: int, values: Mapping[Variable, np.ndarray] | None = None) -> None:
        self.size = size
        self.values = dict(values or {})
        self._features: dict[Feature, np.ndarray] = {}

    def feature(self, feature: Feature) -> np.ndarray:
        if feature not in self._features:
            self._features[feature] = feature.of(self.values[feature.variable])
        return self._features[feature]

    def take(self, positions: np.ndarray) -> "Rows":
        return Rows(len(positions), {variable: values[positions] for variable, values in self.values.items()})

    def put(self, positions: np.ndarray, rows: "Rows", variables: list[Variable]) -> None:
        for variable in variables:
            if variable not in self.values:
                self.values[variable] = np.zeros(self.size)
            self.values[variable][positions] = rows.values[variable]
        self._features.clear()
