"""Late rows have fewer steps left to sum, so their effects are smaller. That is no difference between states."""

import numpy as np
import pandas as pd

from stagebook.policy.episodes.sums import SummedLog
from stagebook.policy.log import Log

# Judgements.
FEW_CUT = 0.05
"""The share of rows, in episodes that outlast the log, up to which its end is ignored."""
CLOCKLIKE = 0.8
"""The rank correlation with the steps left from which a column only counts time, as tenure does."""


def room_in(log: Log) -> np.ndarray:
    """Each row's steps left in the log. All are 0 if hardly any sum is cut short, since the episodes really end."""
    if not isinstance(log, SummedLog):
        return np.zeros(len(log))
    episodes = log.episodes
    is_cut = np.isin(episodes.episode, episodes.episode[episodes.is_last & ~episodes.is_end])
    return episodes.room if is_cut.mean() > FEW_CUT else np.zeros(len(log))


def centred(values: np.ndarray, room: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Less the mean of the rows with about as many steps left. The fewer those are, the narrower the band."""
    bands = np.ceil(2 * np.log2(room + 1)).astype(int)
    means = np.bincount(bands, weights * values) / np.maximum(np.bincount(bands, weights), 1e-300)
    return values - means[bands] if np.ptp(values) > 0 else np.zeros(len(values))


def timeless_columns(X: pd.DataFrame, room: np.ndarray, step: str | None) -> list[str]:
    """Those that do not tell how much of the log is left."""
    ranks = X.select_dtypes(["number", "datetime", "datetimetz"]).rank()
    ranks = ranks.loc[:, (ranks.nunique() > 1) & (np.ptp(room) > 0)]
    alike = ranks.corrwith(pd.Series(room, X.index).rank()).abs()
    return [name for name in X if name != step and not alike.get(name, 0) >= CLOCKLIKE]
