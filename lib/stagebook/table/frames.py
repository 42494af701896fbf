"""Makes a DataFrame of columns that are ready, without the guessing and checking that cost more than a few rows do."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks


def frame_of(columns: Mapping[str, np.ndarray | pd.api.extensions.ExtensionArray], index: pd.Index) -> pd.DataFrame:
    """`pd.DataFrame(columns, index)`, for arrays of numbers or dates and pandas' own arrays, as long as the index."""
    arrays = list(columns.values())
    if any(values.shape != (len(index),) for values in arrays):
        raise ValueError("Each column needs one value for each row.")  # untranslated: a programmer's mistake
    blocks, alike = [], defaultdict(list)
    for position, values in enumerate(arrays):
        if isinstance(values, np.ndarray):
            alike[values.dtype].append(position)
        else:
            blocks.append((values.copy(), np.array([position])))
    blocks += [(np.array([arrays[at] for at in positions]), np.array(positions)) for positions in alike.values()]
    return create_dataframe_from_blocks(blocks, index, _header(*columns).view())


@lru_cache(maxsize=32)
def _header(*names: str) -> pd.Index:
    return pd.Index(names)
