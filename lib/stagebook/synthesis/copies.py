"""Tell which made-up rows equal a real row that could point at somebody."""

import numpy as np
import pandas as pd

from stagebook.synthesis.scales import count_holders
from stagebook.synthesis.variables import Rows, Variable

CROWDED_SHARE = 0.3
"""A judgement: where this share of the made-up rows meet each other by chance, a missing combination shows. Below it,
a typical one that is missing is under 1.35 times as likely to be real as it was."""
PROBED_PAIRS = 100
"""For each row that is wanted. At the `CROWDED_SHARE`, thirty of them are equal."""


class RareRows:
    """The combinations of the `variables` that under `fewest` real rows or entities have, as hashes.

    A common combination says nothing about any one row, and a table of a few categories consists of nothing else.
    """

    def __init__(self, real: Rows, variables: list[Variable], owners: np.ndarray | None, *, fewest: int) -> None:
        self._variables = variables
        codes, self._real = pd.factorize(_hashes(real, variables))
        self._rare = pd.Index(self._real[(count_holders(codes, len(self._real), owners) < fewest) & bool(variables)])

    def __call__(self, rows: Rows) -> np.ndarray:
        return self._rare.get_indexer(_hashes(rows, self._variables)) >= 0

    def would_show(self, one: Rows, other: Rows, rows: int) -> bool:
        """Whether barring them from so many `rows` would leave holes to be seen, judging by two free samples.

        It would if combinations that are nobody's recur. Real ones are not counted: they also recur if memorised.
        """
        novel = _hashes(one, self._variables)
        novel = novel[~np.isin(novel, self._real)]
        meetings = pd.Series(_hashes(other, self._variables)).value_counts().reindex(novel, fill_value=0).sum()
        return bool(meetings * rows / other.size >= CROWDED_SHARE * len(novel))


def _hashes(rows: Rows, variables: list[Variable]) -> np.ndarray:
    hashes = np.zeros(rows.size, np.uint64)
    for variable in variables:
        values = rows.values[variable]
        if variable.scale and variable.scale.step:
            values = values.round(variable.scale.decimals)
        hashes = pd.util.hash_array(hashes ^ np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64))
    return hashes
