"""Trust in an entity or a time covers the columns that stand for the same one. The limits are judgements."""

import pandas as pd

from stagebook.supervised.structure.entities import MOST_ROWS, REPEATED, likely_entities, sample_entities
from stagebook.supervised.structure.probe import Probe
from stagebook.supervised.structure.time_axes import likely_time_axes, moments_of
from stagebook.table.roles import Roles

EXCEPTIONS = 0.05
"""The share of a key's repeats that may bring a new value of a column that the key is said to fix."""
SAME_ORDER = 0.98
"""The rank correlation from which two columns tell the same time. Days have 0.99 with their eight months."""


def covered_by_trust(columns: pd.DataFrame, roles: Roles, probe: Probe) -> tuple[list[str], list[str]]:
    """The columns not to search, and the labels and dates among them that match a trusted column one to one.

    If new rows bring no new customer, they bring no new value of anything that the customer fixes. A column that is
    trusted for another reason, being no entity and no time, covers only itself.
    """
    trusted = [name for name in columns if name in roles.trusted]
    covered, stand_ins = list(trusted), []
    for key in trusted:
        is_time = bool(likely_time_axes(columns[[key]], roles.kinds, probe.sampled()))
        if not is_time and not likely_entities(columns[[key]], roles.kinds, probe):
            continue
        rows = columns.iloc[sample_entities(pd.factorize(columns[key])[0], MOST_ROWS, probe.seed)]
        for name in rows.columns.drop(covered):
            if _fixes(rows[key], rows[name]):
                covered.append(name)
                if roles.kinds[name] != "number" and _fixes(rows[name], rows[key]):  # a number may copy the target
                    stand_ins.append(name)
            elif is_time and _run_together(rows[key], rows[name]):
                covered.append(name)
    return covered, stand_ins


def _fixes(key: pd.Series, values: pd.Series) -> bool:
    """Whether the key repeats, and the rows that share one share their value too."""
    pairs = pd.DataFrame({"key": key, "value": values}).dropna()
    repeats = pairs.key.duplicated().sum()
    return bool(repeats > REPEATED / 2 * len(pairs) and pairs.duplicated().sum() >= (1 - EXCEPTIONS) * repeats)


def _run_together(time: pd.Series, values: pd.Series) -> bool:
    both = pd.DataFrame({"time": moments_of(time), "other": moments_of(values)})
    return bool(abs(both.corr("spearman").to_numpy()[0, 1]) >= SAME_ORDER)
