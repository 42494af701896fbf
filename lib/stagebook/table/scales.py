"""Bare numbers among percentages or multiples: 220 beside 261万 lacks its 万, but 8000 beside 1.2万 lacks nothing.

Sizes are compared in decades, so that 2 is a hundredfold. The limits are judgements, whose cases are in
tests/table/test_scales.py.
"""

from dataclasses import replace

import numpy as np

from stagebook.table.cells import Distinct
from stagebook.table.numbers import Numbers
from stagebook.table.reading import Spelling

NEAR = 0.5
"""Numbers this close are on one scale."""
BREAK = 1.0
"""Neighbours further apart than this belong to different runs."""
CLEAR_BREAK = 2.2
"""Two runs this far apart, and further than twice their own spread, are not on one scale."""
FRACTIONS = 0.3
"""A bare number up to this far above the largest percentage may be a fraction."""
FEWEST_AGAINST_BARE = 20
"""Where small amounts are written bare, it takes this many rows to tell that smaller ones lack a multiple."""
FEWEST_SIGNED = 5
"""Fewer multiples above many bare numbers may be true outliers, as one post with 25K likes is."""
CHANCE_SHARE = 0.25
"""By this share, small numbers may be commoner among the bare ones than among the percentages."""
LARGEST = 300
"""Of the sizes that a float holds."""


class ScaleInDoubt(ValueError):
    """The bare numbers may or may not lack the others' sign."""


def with_scale(spelling: Spelling, column: Distinct, numbers: Numbers) -> Spelling:
    """The spelling of a training column, with the bare numbers that lack its commonest sign, now or in new rows."""
    if not numbers.scaled.any():
        return spelling
    sizes = np.abs(numbers.under(spelling.decimal))
    counted = np.isfinite(sizes) & (sizes > 0)
    powers, rows = np.unique(numbers.powers[column.codes[(counted & numbers.scaled)[column.codes]]], return_counts=True)
    if not len(powers):
        return spelling
    power = int(powers[rows.argmax()])
    signed, bare = (
        np.sort(np.repeat(np.log10(sizes[where]), column.counts[where]))
        for where in (counted & (numbers.powers * power > 0), counted & numbers.bare)
    )
    lacking = _lack_multiple(signed, bare, power) if power > 0 else _lack_percent(signed, bare, power)
    if lacking is None:
        return spelling
    explicit = np.log10(sizes[counted & ~numbers.bare])
    floats_from = explicit[explicit <= lacking[1]].max(initial=-np.inf) + FRACTIONS
    low, high, floats_from = (float(f"{10 ** min(end, LARGEST):.2g}") for end in (*lacking, floats_from))
    return replace(spelling, bare_power=power, bare_range=(low, high), floats_from=floats_from)


def rescale(values: np.ndarray, bare: np.ndarray, spelling: Spelling) -> np.ndarray:
    """Give the `bare` ones of the `values` the power that they lack, in place. Returns which they were."""
    if not spelling.bare_range:
        return np.zeros(len(values), bool)
    low, high = spelling.bare_range
    lacking = bare & (np.abs(values) > low) & (np.abs(values) <= high)
    scaled = values[lacking] * 10.0**spelling.bare_power
    values[lacking] = [float(f"{value:.15g}") for value in scaled.tolist()]  # so that 9.4 is exactly 9.4%
    return lacking


def _lack_multiple(signed: np.ndarray, bare: np.ndarray, power: int) -> tuple[float, float] | None:
    """Bare numbers that run on from the least multiple downwards are small amounts. Those beyond a break may not be."""
    figures = signed - power
    below = np.append(bare[bare < signed[0]], signed[0])
    breaks = np.flatnonzero(np.diff(below) > BREAK)
    count = breaks[-1] + 1 if len(breaks) else 0
    apart, run = bare[:count], np.sort(np.concatenate([bare[count:], signed]))
    has_small = run[0] < min(signed[0], power + BREAK)
    if not count:
        if has_small or _spread(signed) > power / 2:
            return None
        return figures[0] - NEAR, min(figures[-1] + NEAR, signed[0] - BREAK - NEAR)
    if not _overlap(apart, figures):
        return None
    spread = max(_spread(apart), _spread(run))
    distance = np.quantile(run, 0.1) - np.quantile(apart, 0.9)
    is_alike = abs(np.median(apart) - np.median(figures)) <= NEAR + spread / 2
    is_enough = len(run) >= (FEWEST_AGAINST_BARE if has_small else min(FEWEST_SIGNED, count))
    if is_alike and is_enough and distance >= max(CLEAR_BREAK, 2 * spread):
        return -np.inf, (apart[-1] + run[0]) / 2
    if has_small or distance <= max(spread, power / 2):
        return None
    raise ScaleInDoubt


def _lack_percent(signed: np.ndarray, bare: np.ndarray, power: int) -> tuple[float, float] | None:
    """Bare numbers are fractions unless some are too large for that. Far larger ones measure something else."""
    figures = signed - power
    edge, top = signed[-1] + FRACTIONS, max(-power, figures[-1] + BREAK)
    large = bare[bare > edge]
    if not len(large):
        return max(edge, figures[0] - NEAR), top
    if np.quantile(large, 0.9) > top or (large[-1] <= 0 and np.median(large) < figures[0] - FRACTIONS):
        return None
    least = min(figures[0], large[0]) - NEAR
    either = (bare > least) & (bare <= edge)
    if not _overlap(large, figures) or either.mean() > np.mean(figures <= edge) + CHANCE_SHARE:
        raise ScaleInDoubt
    has_fractions = np.sum(bare <= min(least, edge)) >= either.sum()
    return edge if has_fractions else -np.inf, max(top, large[-1] + NEAR)


def _spread(sizes: np.ndarray) -> float:
    """Of the middle four fifths."""
    return float(np.ptp(np.quantile(sizes, [0.1, 0.9])))


def _overlap(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(one[0] <= other[-1] + NEAR and other[0] <= one[-1] + NEAR)
