"""Rows with no target, which self-training may learn from."""

import numpy as np
import pandas as pd

from stagebook.table.places import place_rows
from stagebook.table.roles import Roles
from stagebook.table.split import SIDES, Split


def unlabelled_rows(
    frame: pd.DataFrame, roles: Roles, places: pd.DataFrame, split: Split
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those on the training side of the split, and `places` with theirs added.

    One that shares a group with labelled rows, or is a copy of one, joins that unit.
    """
    blanks = frame.drop(index=places.index)
    if roles.weight:
        blanks = blanks[blanks[roles.weight] > 0]
    if roles.split:
        blanks = blanks[blanks[roles.split].str.lower().map(SIDES).eq(False)]
    if blanks.empty:
        return blanks, places
    fresh = pd.Series(np.arange(len(blanks)), blanks.index)
    own = place_rows(blanks, roles, fresh)
    own[["copy", "unit"]] += len(places)
    features = [name for name in roles.compared if name != roles.target and roles.kinds[name] != "id"]
    for columns in filter(None, (features, [roles.group] if roles.group else [])):
        keys = pd.util.hash_pandas_object(frame[columns].dropna(how="all"), index=False)
        units = places.unit.groupby(keys.reindex(places.index, fill_value=0)).agg(["first", "nunique"])
        known = keys.reindex(blanks.index, fill_value=1).map(units["first"][units["nunique"] == 1])
        own["unit"] = known.fillna(own.unit).astype(places.unit.dtype)
    usable = ~own.unit.isin(places.unit[split.test.index])
    if roles.time:
        usable &= own.time < places.time[split.test.index].min()
    return blanks[usable], pd.concat([places, own[usable]])
