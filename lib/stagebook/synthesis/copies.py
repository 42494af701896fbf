"""Tell which made-up rows equal a real row that could point at somebody."""

import numpy as np
import pandas as pd

from stagebook.synthesis.scales import count_holders
from stagebook.synthesis.variables import Rows, Variable

EVERYDAY_SHARE = 0.01
EVERYDAY_IN_SERIES = 0.1
"""Judgements. What this share of the rows have, such as no sales, may fall at any time: to bar it exactly where it is
true would turn a series upside down, or leave an episode no next step."""
DENSE_SHARE = 0.05
"""A judgement: where this share of the real rows equal others, rows are equal by coincidence."""


class RareRows:
    """The combinations of the `compared` variables that under `fewest` real rows or entities have, as hashes.

    A common combination says nothing about any one row, and a table of a few categories consists of nothing else.
    `when` are further variables that place a row in a sequence.
    """

    def __init__(
        self,
        real: Rows,
        compared: list[Variable],
        when: list[Variable],
        owners: np.ndarray | None,
        *,
        fewest: int,
        is_series: bool,
    ) -> None:
        self.variables = [*compared, *when]
        codes, hashes = pd.factorize(_hashes(real, self.variables))
        is_rare = count_holders(codes, len(hashes), owners)[codes] < fewest
        self.is_dense = bool(np.mean(np.bincount(codes)[codes] > 1) >= DENSE_SHARE)
        timeless, kinds = pd.factorize(_hashes(real, compared))
        is_common = count_holders(timeless, len(kinds), owners) >= fewest
        share = EVERYDAY_IN_SERIES if is_series else EVERYDAY_SHARE
        is_everyday = is_common & (np.bincount(timeless) >= share * real.size)
        self._rare = pd.Index(hashes[codes[is_rare & ~is_everyday[timeless] & bool(compared)]]).unique()

    def __call__(self, rows: Rows) -> np.ndarray:
        return self._rare.get_indexer(_hashes(rows, self.variables)) >= 0


def _hashes(rows: Rows, variables: list[Variable]) -> np.ndarray:
    hashes = np.zeros(rows.size, np.uint64)
    for variable in variables:
        values = rows.values[variable]
        if variable.scale and variable.scale.step:
            values = values.round(variable.scale.decimals)
        hashes = pd.util.hash_array(hashes ^ np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64))
    return hashes
