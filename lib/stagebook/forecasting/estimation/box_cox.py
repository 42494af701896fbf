"""Whether a series' spread grows with its level, and the Box-Cox power that evens it out."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import boxcox, inv_boxcox, stdtrit

from stagebook.forecasting.settings import TRANSFORMS
from stagebook.language import N_, NC_, trc

NOT_POSITIVE = N_("it has zeros or negative values, which rule out logarithms and multiplicative seasons")
PRIOR_DEVIATION = 0.3
"""How far from a square root the right power is expected to be, before a series is seen. More would follow noise."""
SHORTEST_BLOCK = 4
"""A line through fewer periods leaves too little to measure a spread by."""
PLAIN_BLOCK = 6
"""The periods to a block where no season is that long. Longer blocks would be fewer."""
FEWEST_BLOCKS = 3
"""A slope needs as many to have a standard error."""


class SpreadLevel(NamedTuple):
    """The spread follows the level to the power `slope`: 0 is additive, and 1 multiplicative."""

    slope: float = 0.5
    error: float = np.inf
    positive: bool = True

    @property
    def multiplicative(self) -> bool:
        return self.positive and self.slope > 0.5 and self.slope > self.error

    @property
    def power(self) -> float:
        """The Box-Cox power, drawn towards a square root where the series says little."""
        trust = PRIOR_DEVIATION**2 / (PRIOR_DEVIATION**2 + self.error**2)
        return round(min(max(0.5 + trust * (0.5 - self.slope), 0.0), 1.0), 2) if self.positive else 1.0


def fit_spread_level(values: np.ndarray, seasons: Sequence[int]) -> SpreadLevel:
    """Regresses the log of each season's spread, around its own line, on the log of its mean."""
    return _fit_spread_level(np.asarray(values, float).tobytes(), tuple(seasons))


@lru_cache(maxsize=128)  # the preparation and every candidate ask about the same history
def _fit_spread_level(content: bytes, seasons: tuple[int, ...]) -> SpreadLevel:
    values = np.frombuffer(content)
    if values.min() <= 0:
        return SpreadLevel(positive=False)
    blocks = _blocks(values, seasons)
    if len(blocks) < FEWEST_BLOCKS:
        return SpreadLevel()
    levels, spreads = _levels_and_spreads(blocks)
    varies = spreads > 1e-9 * levels
    logs = np.log([levels[varies], spreads[varies]])
    size = logs.shape[1]
    if size < FEWEST_BLOCKS:
        return SpreadLevel()
    x, y = logs - logs.sum(axis=1, keepdims=True) / size
    if x @ x < 1e-12:
        return SpreadLevel()
    slope = float(x @ y / (x @ x))
    residuals = y - slope * x
    return SpreadLevel(slope, math.sqrt(residuals @ residuals / (size - 2) / (x @ x)))


def swings_grow(values: np.ndarray, seasons: Sequence[int]) -> bool:
    """Whether a page may call the series multiplicative. Models lose little by a wrong guess, and ask for less.

    The slope must be clear. A spike raises both its block's level and its spread, so the spread must also rise, by
    rank, with the level that the neighbouring blocks suggest.
    """
    from scipy.stats import kendalltau

    spread, blocks = fit_spread_level(values, seasons), _blocks(values, seasons)
    if not spread.multiplicative or spread.slope <= stdtrit(len(blocks) - 2, 0.99) * spread.error:
        return False
    own, spreads = np.median(blocks, axis=1), _levels_and_spreads(blocks)[1]
    around = np.r_[2 * own[1] - own[2], (own[:-2] + own[2:]) / 2, 2 * own[-2] - own[-3]]
    return all(kendalltau(levels, spreads, alternative="greater").pvalue < 0.05 for levels in (own, around))


def _blocks(values: np.ndarray, seasons: Sequence[int]) -> np.ndarray:
    width = seasons[0] if seasons and seasons[0] >= SHORTEST_BLOCK else PLAIN_BLOCK
    return values[len(values) % width :].reshape(-1, width)


def _levels_and_spreads(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each block's mean, and the standard deviation around its own line."""
    width = blocks.shape[1]
    time = np.arange(width) - (width - 1) / 2
    levels = blocks.sum(axis=1) / width
    deviations = blocks - levels[:, None] - (blocks @ time / (time @ time))[:, None] * time
    return levels, np.sqrt(np.vecdot(deviations, deviations) / width)


class BoxCox(NamedTuple):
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
        if self.power == 1:
            return ""
        return NC_("version", "logarithm") if self.power == 0 else f"Box-Cox {self.power:g}"

    @property
    def title(self) -> str:
        """In the language in use."""
        return "" if self.power == 1 else trc("version", str(self))


def choose_box_cox(values: np.ndarray, seasons: Sequence[int], transform: str) -> BoxCox:
    """A series that is not positive stays as it is."""
    spread = fit_spread_level(values, seasons)
    if not spread.positive:
        return BoxCox()
    return BoxCox(TRANSFORMS[transform].power(spread.power, bool(seasons)), float(values.sum()) / len(values))
