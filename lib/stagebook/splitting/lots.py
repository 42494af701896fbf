"""Draws the test rows by their ids, so that a row keeps its side whatever other rows the table gains or loses."""

from hashlib import blake2s

import numpy as np
import pandas as pd

from stagebook.table.identity import SEPARATOR, joined_text, plain_text, row_ids
from stagebook.table.roles import Roles

LEEWAY = 0.5
"""A stratum's sealed share may miss the wish by this much of it. A judgement: with less, more rows change sides."""


def unit_lots(rows: pd.DataFrame, roles: Roles, units: np.ndarray, seed: int) -> tuple[np.ndarray, int]:
    """For each unit a number from 0 to 1, from its group, id or values; and how many rows had only their values.

    A unit of several takes the lowest, as ids are counted (L9 before L10), so a later copy joins its original.
    """
    names = plain_text(rows[roles.group]) if roles.group else row_ids(rows, roles.ids)
    source = names.isna().to_numpy(int)
    if roles.group and source.any():
        names = names.fillna(row_ids(rows, roles.ids))
    if (nameless := names.isna().to_numpy()).any():
        columns = [name for name in roles.compared if name != roles.target and name not in roles.ids]
        values = joined_text(rows[nameless], columns).fillna("")
        names[nameless] = values + SEPARATOR + values.groupby(values).cumcount().astype("str")
    named = pd.DataFrame({"unit": units, "source": source + nameless, "length": names.str.len(), "name": names})
    if units.max() + 1 < len(units):
        named = named.drop_duplicates().sort_values(list(named)).drop_duplicates("unit")
    key = f"{seed}{SEPARATOR}"
    digests = b"".join([blake2s((key + name).encode(), digest_size=8).digest() for name in named["name"].tolist()])
    by_values = (named["source"] == 2).to_numpy()
    return np.frombuffer(digests, ">u8") / 2.0**64, int(by_values[units].sum())


def draw_lots(lots: np.ndarray, units: np.ndarray, strata: np.ndarray, share: float) -> np.ndarray:
    """Which units are sealed: those whose lot is under `share`, as far as that leaves each stratum testable.

    `strata` numbers the rows. A unit that spans several counts with the rarest.
    """
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    homes = np.full(len(lots), rarity.max())
    np.minimum.at(homes, units, rarity)
    sizes, drawn = np.bincount(units), lots < share
    sealed = pd.Series(drawn[units]).groupby(strata).transform("mean").to_numpy()
    is_off = np.bincount(units, abs(sealed - share) > LEEWAY * min(share, 1 - share)) > 0
    order = np.lexsort((lots, homes))
    for members in np.split(order, np.flatnonzero(np.diff(homes[order])) + 1):
        if is_off[members].any():
            drawn[members] = _within_bounds(drawn[members], sizes[members], share)
    if not drawn.any():  # the smallest unit whose stratum has another to learn from
        drawn[np.lexsort((lots, sizes, np.bincount(homes)[homes] == 1))[0]] = True
    return drawn


def _within_bounds(is_under: np.ndarray, sizes: np.ndarray, share: float) -> np.ndarray:
    """Takes units in the order of their lots, until enough rows are sealed. One that is too large is passed over."""
    total, smallest = sizes.sum(), sizes.min()
    wish = share * total
    fewest = (1 - LEEWAY) * wish if smallest < 2 * wish else 0
    most = min((1 + LEEWAY) * max(wish, smallest), total - (1 - LEEWAY) * (total - wish))
    if fewest <= sizes[is_under].sum() <= most:
        return is_under
    drawn, sealed = np.zeros(len(sizes), bool), 0
    for at, size in enumerate(sizes.tolist()):
        if not is_under[at] and sealed >= fewest:
            break
        if sealed + size <= most:
            drawn[at] = True
            sealed += size
    return drawn
