"""Labels that end for good just as others begin, in whatever language. The limits are judgements."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

FEWEST_ROWS = 10
MISSED = 12
"""A label has ended if its share would have given it so many of the later rows. Likewise for one that begins."""
PAUSE = 8
"""Between the old label and the new, the rarer would have had at most so many rows."""
ALIKE = 3
"""The shares of the two differ by at most this factor."""
ALONE = 0.9
"""A label with more of the rows of its time names a period, such as a quarter or a phase."""
MOST_MOMENTS = 3
MOST_LABELS = 200
"""Where labels change at more moments, or more of them end or begin, coming and going is normal."""


class Rename(NamedTuple):
    old: list[str]
    new: list[str]
    first_row: int
    """The first with a new label."""


def find_renames(labels: pd.Series, moments: pd.Series) -> list[Rename]:
    """The earliest first. Both are indexed by row."""
    rows = pd.DataFrame({"label": labels, "moment": moments}).dropna()
    rows = rows.assign(before=rows["moment"].rank(method="min") - 1, until=rows["moment"].rank(method="max"))
    spans = rows.groupby("label", observed=True).agg(
        rows=("before", "size"), start=("before", "min"), last=("before", "max"), end=("until", "max")
    )
    spans["share"] = spans["rows"] / (spans["end"] - spans["start"])
    spans = spans[(spans["rows"] >= FEWEST_ROWS) & (spans["share"] <= ALONE) & (spans["start"] < spans["last"])]
    ended = spans[spans["share"] * (len(rows) - spans["end"]) >= MISSED]
    begun = spans[spans["share"] * spans["start"] >= MISSED]
    if not 0 < min(len(ended), len(begun)) <= max(len(ended), len(begun)) <= MOST_LABELS:
        return []
    last, end, share = (ended[[name]].to_numpy() for name in ("last", "end", "share"))
    start, new_share = begun["start"].to_numpy(), begun["share"].to_numpy()
    lesser, greater = np.minimum(share, new_share), np.maximum(share, new_share)
    follows = (start >= last) & ((start - end) * lesser <= PAUSE) & (greater <= ALIKE * lesser)
    linked = DisjointSet(range(len(ended) + len(begun)))
    for old, new in np.argwhere(follows).tolist():
        linked.merge(old, len(ended) + new)
    changes = []
    for places in (np.array(sorted(group)) for group in linked.subsets() if len(group) > 1):
        olds, news = ended.iloc[places[places < len(ended)]], begun.iloc[places[places >= len(ended)] - len(ended)]
        if olds["last"].max() <= news["start"].min():
            first = rows.loc[rows["label"].isin(news.index), "before"].idxmin()
            changes.append(Rename(list(map(str, olds.index)), list(map(str, news.index)), int(first)))
    explained = sum(len(one.old) + len(one.new) for one in changes)
    if len(changes) > MOST_MOMENTS or 2 * explained < len(ended) + len(begun):
        return []
    return sorted(changes, key=lambda one: moments[one.first_row])
