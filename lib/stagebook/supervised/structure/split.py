"""Splits by what was found as if it had been declared, and says so."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from stagebook.display.measures import measure
from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.findings import Check, Checks, Finding
from stagebook.language import N_, tr
from stagebook.splitting.copies import Copies, find_copies
from stagebook.splitting.folds import inner_folds
from stagebook.splitting.holdout import Holdout, split_rows, unlabelled_rows
from stagebook.splitting.metadata import row_metadata, to_X_y
from stagebook.supervised.structure.probe import FOLDS
from stagebook.supervised.structure.search import Structure, filled_moments
from stagebook.table.roles import Roles

SIDES = ("train", "test", "purged")
CROSSING = 0.1
"""A marked split keeps to a column if at most this share of its training rows cross the line. A judgement."""
FOUND_GROUP = N_("found to say which rows belong together; columns.trust keeps it a feature")

GROUP = N_(
    "{column} marks a repeated entity, within which {target} hardly varies, so the study keeps each "
    "one's rows together and its scores are for new ones. A quick model's {metric} is {mixed} when "
    "their rows are mixed, but {apart} when they are kept together."
)
TIME = N_(
    "{column} acts as a time axis, so the study learns from earlier rows and is tested on later ones. "
    "A quick model's {metric} is {mixed} when the rows are mixed, but {apart} when the past predicts "
    "the future."
)
GROUP_IGNORED = N_(
    "{column} marks a repeated entity, but the split does not keep each one's rows together, so the "
    "test scores do not hold for new ones. A quick model's {metric} is {mixed} when their rows are "
    "mixed, but {apart} when they are kept together."
)
TIME_IGNORED = N_(
    "{column} acts as a time axis, but the test rows are not the latest, so their scores do not hold "
    "for the future. A quick model's {metric} is {mixed} when the rows are mixed, but {apart} when the "
    "past predicts the future."
)


@dataclass(frozen=True, eq=False)
class Split:
    """The labelled `rows` of `frame`, divided as `roles` ask."""

    frame: pd.DataFrame
    roles: Roles
    copies: Copies
    metadata: pd.DataFrame
    holdout: Holdout

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        rows: pd.DataFrame,
        roles: Roles,
        *,
        test_size: float,
        seed: int,
        each: str | None = None,
    ) -> Self:
        copies = find_copies(rows[roles.compared], roles.kinds, roles.target)
        metadata = row_metadata(_timed(rows, roles), roles, copies.groups)
        holdout = split_rows(rows, roles, metadata, test_size=test_size, seed=seed, each=each)
        return cls(frame, roles, copies, metadata, holdout)

    @classmethod
    def given(cls, frame: pd.DataFrame, rows: pd.DataFrame, roles: Roles, places: pd.DataFrame, method: str) -> Self:
        """Some rows of a larger split, which was drawn by `method`. `places` is what `places_of` gave for them."""
        train, test, purged = (rows[places["side"] == side] for side in SIDES)
        holdout = Holdout(train, test, purged, method, group=roles.group, ids=tuple(roles.ids))
        return cls(frame, roles, Copies(places["copy"], Checks([])), places.drop(columns="side"), holdout)

    def places_of(self, rows: pd.Index) -> pd.DataFrame:
        """The metadata of the labelled ones among `rows`, with copies and units numbered anew, and their `side`."""
        places = self._places.loc[rows[self._places.index.get_indexer(rows) >= 0]]
        return places.assign(**{level: pd.factorize(places[level])[0] for level in ("copy", "unit")})

    @cached_property
    def _places(self) -> pd.DataFrame:
        sides = pd.concat([pd.Series(side, getattr(self.holdout, side).index, dtype="str") for side in SIDES])
        return self.metadata.assign(side=sides)

    def unlabelled(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows with no label that are on the training side, and the metadata with theirs added."""
        rows, metadata = unlabelled_rows(_timed(self.frame, self.roles), self.roles, self.metadata, self.holdout)
        return self.frame.loc[rows.index], metadata


def keep_to(found: Structure, split: Split, remake: Callable[[Roles], Split], *, is_needed: bool = False) -> Split:
    """The split that also keeps to what was found, as far as one can. A group that `is_needed` stays a feature."""
    entity = found.entity
    if group := found.group:
        aside = split.roles.set_aside if is_needed else {group: FOUND_GROUP} | split.roles.set_aside
        split = _tried(remake, replace(split.roles, group=group, set_aside=aside, found=(group,))) or split
        entity = None if split.roles.group else group
    if time := found.time:
        split = _tried(remake, replace(split.roles, time=time, found=(*split.roles.found, time))) or split
    holdout = split.holdout
    if entity and holdout.method == "lot" and not holdout.test[entity].dropna().isin(holdout.train[entity]).any():
        entity = None  # the ids keep it whole
    trusted = [*split.roles.trusted, *found.stand_ins]
    return replace(split, roles=replace(split.roles, entity=entity, trusted=trusted))


def structure_checks(found: Structure, roles: Roles) -> list[Check]:
    """`roles` are those of the final split. What was declared has no check, nor has an entity that stays a feature."""
    checks = []
    searches = (
        ("hidden_group", found.group, roles.group or roles.entity, GROUP, GROUP_IGNORED),
        ("hidden_time", found.time, roles.time or roles.step, TIME, TIME_IGNORED),
    )
    for code, column, known, kept, ignored in searches:
        if column:
            fall, is_kept = found.falls[column], column in roles.found
            kind = measure(fall.metric)
            mixed, apart = kind.write_apart(fall.mixed, fall.apart)
            message = tr(
                kept if is_kept else ignored,
                column=quoted(column),
                target=quoted(roles.target),
                metric=kind.inline,
                mixed=mixed,
                apart=apart,
            )
            finding = Finding(code if is_kept else "mixed_split", (column,), message)
            checks.append(Check(finding.code, (finding,)))
        elif not known:
            checks.append(Check(code, skipped=found.skipped))
    return checks


def _timed(rows: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """A time that was found may be held as labels, and may have gaps."""
    return rows.assign(**{roles.time: filled_moments(rows[roles.time])}) if roles.time in roles.found else rows


def _tried(remake: Callable[[Roles], Split], roles: Roles) -> Split | None:
    """None if the study could not go on with it, or if the parameters mark test rows that do not keep to it."""
    try:
        split = remake(roles)
    except InputError:  # nobody asked for this split, so it is no reason to refuse the study
        return None
    train, test, target = split.holdout.train, split.holdout.test, str(roles.target)
    if test[target].nunique() < 2 or not inner_folds(to_X_y(train[[target]], target, split.metadata)[1], FOLDS, 0):
        return None
    if not roles.split:
        return split
    if roles.found[-1] == roles.group:
        crossing = len(split.holdout.purged) / (len(split.holdout.purged) + len(train))
    else:
        times = split.metadata["time"]
        crossing = (times[train.index] > times[test.index].quantile(CROSSING)).mean()
    return split if crossing <= CROSSING else None
