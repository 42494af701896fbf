"""Finds the column by whose values an action was assigned, such as the store. The limits are judgements."""

import re

import numpy as np
import pandas as pd

from stagebook.params.section import Kind
from stagebook.supervised.structure.entities import ENTITY_NAME
from stagebook.table.kinds import name_words

CLUSTER_NAME = re.compile(
    r"(\b(cluster|class(room)?|village|clinic|hospital|branch|team|district)( no)?|班级?|村|学校|医院|网点)$"
)
FEWEST_CLUSTERS = 8
FEWEST_PER_ACTION = 3
"""With fewer, the column is more likely a record of the action, or the rule that chose it."""
FEWEST_ROWS = 20
"""That share a cluster with another and did not get the commonest action. Fewer could agree by chance."""
MOST_STRAYS = 0.05
"""As a share of those: the rows that got another action than the rest of their cluster."""
MOST_GAPS = 0.05
FEWEST_SWITCHES = 3
"""For each action, along the order of a number or a date. A rule on an age, or a launch, switches less often."""


def find_cluster(columns: pd.DataFrame, kinds: dict[str, Kind], taken: np.ndarray) -> str | None:
    """Of the columns within whose values the action is constant: labels before numbers, and then the coarsest."""
    found, actions = {}, taken.max() + 1
    for name in columns:
        codes, levels = pd.factorize(columns[name], sort=True)
        if kinds[name] == "text" or not FEWEST_CLUSTERS <= len(levels) <= len(codes) / 1.5:
            continue
        if np.mean(codes < 0) > MOST_GAPS:
            continue
        counts = np.bincount((codes * actions + taken)[codes >= 0], minlength=len(levels) * actions).reshape(
            -1, actions
        )
        counts = counts[counts.sum(axis=1) > 1]
        own, minority = counts.argmax(axis=1), counts.sum() - counts.sum(axis=0).max()
        if minority < FEWEST_ROWS or counts.sum() - counts.max(axis=1).sum() > MOST_STRAYS * minority:
            continue
        is_label = only_names(name, kinds[name])
        is_arbitrary = is_label or np.count_nonzero(np.diff(own)) >= FEWEST_SWITCHES * actions
        if is_arbitrary and np.bincount(own, minlength=actions).min() >= FEWEST_PER_ACTION:
            found[name] = not is_label, len(levels)
    return min(found, key=found.__getitem__, default=None)


def only_names(name: str, kind: Kind) -> bool:
    """Whether its values only name the clusters. A date or a size says something about new ones too."""
    words = name_words(name)
    return kind in ("category", "id") or (
        kind == "number" and bool(ENTITY_NAME.search(words) or CLUSTER_NAME.search(words))
    )
