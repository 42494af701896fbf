"""Whether a series' swings grow with its level, and the Box-Cox power that evens them out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import detrend
from scipy.special import boxcox, inv_boxcox

NOT_POSITIVE = "it has zeros or negative values, which rule out logarithms and multiplicative seasons"
DOUBT = 0.3
"""How far from a square root the right power is expected to be, before a series is seen."""


class Swings(NamedTuple):
    """The size of the swings follows the level to the power `slope`: 0 is additive, and 1 multiplicative."""

    slope: float = 0.5
    error: float = np.inf
    positive: bool = True

    @property
    def multiplicative(self) -> bool:
        return self.positive and self.slope > 0.5 and self.slope > self.error

    @property
    def power(self) -> float:
        """The Box-Cox power, drawn towards a square root where the series says little."""
        trust = DOUBT**2 / (DOUBT**2 + self.error**2)
        return round(float(np.clip(0.5 + trust * (0.5 - self.slope), 0, 1)), 2) if self.positive else 1.0

    @property
    def reason(self) -> str:
        if not self.positive:
            return NOT_POSITIVE
        if not np.isfinite(self.error):
            return "it is too short or too steady to show whether its swings grow with its level"
        return f"its swings {'grow' if self.multiplicative else 'do not clearly grow'} with its level"


def measure_swings(values: np.ndarray, seasons: Sequence[int]) -> Swings:
    """Regresses the log of each season's spread, around its own line, on the log of its mean."""
    if values.min() <= 0:
        return Swings(positive=False)
    width = seasons[0] if seasons and seasons[0] >= 4 else 6
    if len(values) < 3 * width:
        return Swings()
    blocks = values[len(values) % width :].reshape(-1, width)
    levels, spreads = blocks.mean(axis=1), detrend(blocks).std(axis=1)
    varies = spreads > 1e-9 * levels
    if varies.sum() < 3 or np.ptp(np.log(levels[varies])) < 1e-6:
        return Swings()
    x, y = (np.log(part[varies]) - np.log(part[varies]).mean() for part in (levels, spreads))
    slope = x @ y / (x @ x)
    return Swings(float(slope), float(np.sqrt(((y - slope * x) ** 2).sum() / (len(x) - 2) / (x @ x))))


class Scale(NamedTuple):
    """A Box-Cox transform of values measured in `unit`. A power of 1 changes nothing, so any values may take it."""

    power: float = 1.0
    unit: float = 1.0

    def apply(self, values: np.ndarray) -> np.ndarray:
        return values if self.power == 1 else boxcox(values / self.unit, self.power)

    def undo(self, values: np.ndarray) -> np.ndarray:
        if self.power == 1:
            return values
        return self.unit * inv_boxcox(np.maximum(values, -1 / self.power) if self.power else values, self.power)

    def __str__(self) -> str:
        return {1: "", 0: "logarithm"}.get(self.power, f"Box-Cox {self.power:g}")  # type: ignore[call-overload]


def choose_scale(values: np.ndarray, seasons: Sequence[int], transform: str) -> Scale:
    """`auto` stops short of the logarithm, on which a steady rise is forecast to compound without end."""
    swings = measure_swings(values, seasons)
    if transform == "none" or not swings.positive:
        return Scale()
    powers = {"log": 0.0, "box_cox": swings.power, "auto": max(swings.power, 0.25 if seasons else 0.5)}
    return Scale(powers[transform], float(values.mean()))
