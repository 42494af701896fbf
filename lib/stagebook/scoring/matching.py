"""Sets the rows of a newer table beside those of an older one: which are the same, and which a model learned from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stagebook.splitting.copies import find_copies
from stagebook.table.identity import SEPARATOR, as_exported, plain_text, row_ids
from stagebook.table.roles import Roles

CONFIRMING_SHARE = 0.9
"""Ids are taken at their word if this share of those in both tables have the same values in both. A judgement."""
TELLING_SHARE = 0.9
"""Some columns can recognise a row if they tell this share of the different rows apart. A judgement."""


@dataclass(frozen=True, eq=False)
class Matching:
    """`old` and `new` are the rows of two runs, each by its own row numbers. Both have the columns `ids`."""

    old: pd.DataFrame
    new: pd.DataFrame
    old_roles: Roles
    new_roles: Roles
    ids: list[str]

    @cached_property
    def same(self) -> pd.Series:
        """For each new row that has one, the old row with its id and its values."""
        old, new = (pd.Series(rows.index, marks.to_numpy()) for rows, marks in self._sides(self._marks))
        old, new = (side[~side.index.duplicated(keep=False)] for side in (old, new))
        shared = new.index.intersection(old.index)
        return pd.Series(old[shared].to_numpy(), new[shared].to_numpy())

    def unseen(self, wanted: pd.Index, learned: pd.Index) -> pd.Index:
        """The `wanted` new rows that share no id and no group with the `learned` old ones, and are no copies of them.

        Where a row has no id, or the ids may have been given anew, like values are enough to rule it out.
        """
        olds, news = self.old.index.get_indexer(learned), len(self.old) + self.new.index.get_indexer(wanted)
        names = [self._ids, *([pd.factorize(self._text(group))[0]] if (group := self.new_roles.group) else [])]
        for codes in names:
            news = news[(codes[news] < 0) | ~np.isin(codes[news], codes[olds])]
        if len(news) and not self._values.empty:
            rows = self._values.iloc[np.concatenate([olds, news])]
            copies = find_copies(rows, self.new_roles.kinds, None).groups.to_numpy()
            is_seen = np.isin(copies[len(olds) :], copies[: len(olds)])
            is_doubtful = (self._ids[news] < 0) | (not self.are_ids_confirmed)
            for digests in _fingerprints(rows, len(olds)) if is_doubtful.any() else ():
                is_seen |= is_doubtful & digests[len(olds) :].isin(digests[: len(olds)]).to_numpy()
            news = news[~is_seen]
        return self.new.index[news - len(self.old)]

    def _sides(self, values: pd.Series) -> list[tuple[pd.DataFrame, pd.Series]]:
        return [(self.old, values[: len(self.old)]), (self.new, values[len(self.old) :])]

    def _text(self, name: str) -> pd.Series:
        return pd.concat([plain_text(rows[name]) for rows in (self.old, self.new)], ignore_index=True)

    @cached_property
    def _ids(self) -> np.ndarray:
        """Numbers the ids of the old rows and then the new, with -1 for none.

        Ids that repeat, as in a panel or in files that each count from 1, name a row only with its group and its time.
        """
        sides = [row_ids(rows, self.ids) for rows in (self.old, self.new)]
        ids = pd.concat(sides, ignore_index=True)
        if any(side.nunique() < TELLING_SHARE * side.count() for side in sides):
            for name in filter(None, [self.new_roles.group, self.new_roles.time]):
                ids = ids + SEPARATOR + self._text(name)
        return pd.factorize(ids)[0]

    @cached_property
    def _values(self) -> pd.DataFrame:
        """The old rows and then the new, in the columns that both runs have, each as numbers that are alike or not."""
        columns = {}
        for name in self.new_roles.compared:
            kinds = {roles.kinds.get(name) for roles in (self.old_roles, self.new_roles)}
            if kinds & {None, "id"} or name in (self.old_roles.target, self.new_roles.target):
                continue
            if kinds == {"number"}:
                columns[name] = as_exported(np.concatenate([self.old[name], self.new[name]]))
            else:
                codes = pd.factorize(self._text(name))[0]
                columns[name] = np.where(codes < 0, np.nan, codes + 1)
        return pd.DataFrame(columns, pd.RangeIndex(len(self.old) + len(self.new)))

    @cached_property
    def _marks(self) -> pd.Series:
        return pd.util.hash_pandas_object(pd.concat([self._values, pd.Series(self._ids)], axis=1), index=False)

    @cached_property
    def are_ids_confirmed(self) -> bool:
        """Whether the ids name the same rows in both tables."""
        (_, old), (_, new) = self._sides(self._marks)
        old_ids, new_ids = np.split(self._ids, [len(old)])
        recurring = old[(old_ids >= 0) & np.isin(old_ids, new_ids)]
        return len(recurring) > 0 and recurring.isin(new).mean() >= CONFIRMING_SHARE


def _fingerprints(rows: pd.DataFrame, known: int) -> Iterator[pd.Series]:
    """Of all the columns, and of all but one where those still tell the first `known` rows apart."""

    def digest(name: str) -> pd.Series:
        return pd.util.hash_pandas_object(rows[name], index=False) * np.uint64(2 * list(rows).index(name) + 1)

    whole = sum(map(digest, rows), pd.Series(0, rows.index, np.uint64))
    yield whole
    different = whole[:known].nunique()
    for name in rows:
        rest = whole - digest(name)
        if rest[:known].nunique() >= TELLING_SHARE * different:
            yield rest
