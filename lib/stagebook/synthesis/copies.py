"""Tell which made-up rows equal a real row that could point at somebody."""

import numpy as np
import pandas as pd

from stagebook.synthesis.scales import count_holders
from stagebook.synthesis.variables import Rows, Variable


class RareRows:
    """The combinations of the `compared` variables that under `fewest` real rows or entities have, as hashes.

    A common combination says nothing about any one row, and a table of a few categories consists of nothing else.
    """

    def __init__(self, real: Rows, compared: list[Variable], owners: np.ndarray | None, fewest: int) -> None:
        self._compared = compared
        codes, hashes = pd.factorize(self._hashes(real))
        self._rare = pd.Index(hashes[count_holders(codes, len(hashes), owners) < fewest] if compared else hashes[:0])

    def __call__(self, rows: Rows) -> np.ndarray:
        return self._rare.get_indexer(self._hashes(rows)) >= 0

    def _hashes(self, rows: Rows) -> np.ndarray:
        hashes = np.zeros(rows.size, np.uint64)
        for variable in self._compared:
            values = rows.values[variable]
            if variable.scale and variable.scale.step:
                values = values.round(variable.scale.decimals)
            bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
            hashes = pd.util.hash_array(hashes ^ bits)
        return hashes
