"""Late rows have fewer steps left to sum, so their effects are smaller. That is no difference between states."""

import numpy as np
import pandas as pd

from stagebook.policy.episodes.sums import SummedLog
from stagebook.policy.log import Log

CLOCKLIKE = 0.8
"""The rank correlation with the steps left from which a column only counts time, as tenure does. A judgement."""


def room_in(log: Log) -> np.ndarray | None:
    """Each row's steps left in the log. None if no sum is cut short, as where the episodes' last step is a real end."""
    return log.episodes.room if isinstance(log, SummedLog) and log.episodes.ends != "always" else None


def at_equal_room(effects: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Each row's `effects`, less those of the rows with about as many steps left. The fewer, the narrower the band."""
    frame = pd.DataFrame(effects)
    centred = (frame - frame.groupby(np.ceil(2 * np.log2(room + 1))).transform("mean")).to_numpy()
    return np.where(np.ptp(effects, axis=0) > 0, centred, 0)


def timeless_columns(X: pd.DataFrame, room: np.ndarray, step: str | None) -> list[str]:
    """Those that do not tell how much of the log is left."""
    ranks = X.select_dtypes(["number", "datetime", "datetimetz"]).rank()
    ranks = ranks.loc[:, (ranks.nunique() > 1) & (np.ptp(room) > 0)]
    alike = ranks.corrwith(pd.Series(room, X.index).rank()).abs()
    return [name for name in X if name != step and not alike.get(name, 0) >= CLOCKLIKE]
