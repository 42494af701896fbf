"""The real rows that a synthetic table is learned from, and those that it is judged on."""

from dataclasses import dataclass

import pandas as pd

from stagebook.clean import blank_sentinels
from stagebook.compute.rows import sample
from stagebook.display.blocks import Result
from stagebook.display.words import count, quoted
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.params.section import Kind
from stagebook.privacy.columns import find_private
from stagebook.study.hiding import named_among
from stagebook.study.study import Study
from stagebook.synthesis.measured import held_out
from stagebook.table import Reading
from stagebook.table.goal import Goal
from stagebook.table.roles import Roles
from stagebook.task import NO_ROWS_TO_MAKE, learns, works_by_row

ACCOUNTS = {
    True: N_("The synthesizer learns from {train}. The study's {sealed} judge the result."),
    False: N_("The synthesizer learns from {train}. The study has no test rows, so {sealed} are drawn here."),
}
"""By whether the study has test rows of its own."""
LATEST = N_(
    "The sealed rows are the latest by {time}. So the synthetic rows end about where the training rows do, and all "
    "rows lie further from the sealed ones."
)


@dataclass(frozen=True, eq=False, repr=False)
class RealRows(Result):
    """A study's training rows, and what a synthesizer needs to know of them."""

    train: pd.DataFrame
    """With every column of the table but the one that marks the split."""
    withheld: pd.DataFrame
    """The other real rows, which nothing is learned from, but which must not be copied either."""
    kinds: dict[str, Kind]
    """Each column's kind."""
    private: dict[str, str]
    """The columns whose real values must not be in the table, each with the code of its reason."""
    target: str | None
    """The column to predict, or the first that `target_from` makes it from."""
    group: str | None
    """The column that says which rows belong together."""
    time: str | None
    """The date or the number that orders the rows."""
    seed: int
    """The study's, unless another was given."""
    _sealed: pd.DataFrame
    _roles: Roles
    _reading: Reading
    _has_test: bool

    @property
    def n_rows(self) -> int:
        """The size of the real table."""
        return len(self.train) + len(self.withheld)

    def sentence(self) -> str:
        rows = {"train": count(len(self.train), "training row"), "sealed": count(len(self._sealed), "sealed row")}
        said, time = tr(ACCOUNTS[self._has_test], **rows), self._roles.time
        are_latest = self._has_test and time and not self._roles.split
        return sentences(said, tr(LATEST, time=quoted(time))) if are_latest else said


def real_rows(study: Study, *, seed: int | None = None) -> RealRows:
    """Gather the training rows of a study, as they were read, with gaps for the values under `cleaning.sentinels`.

    An exploration has no test rows, so the share `split.test_size` of its rows is sealed here.

    >>> sb.real_rows(sb.open_study("default")).train.shape
    (275, 8)
    """
    params = study.params
    if not works_by_row(params.task):
        raise InputError(tr(NO_ROWS_TO_MAKE, study=params.name))
    roles, reading = study.read("roles"), Reading.from_dict(study.read("reading"))
    if learns(params.task):
        train, sealed, spare = (study.read(part) for part in ("train", "test", "spare"))
        unlabelled = as_classes(study.read("unlabelled"), roles)  # they take the share that they have in the table
        some = sample(unlabelled, round(len(unlabelled) * len(train) / (len(train) + len(sealed))), params.seed)
        train, others = pd.concat([train, some]).sort_index(), [spare, unlabelled.drop(index=some.index)]
    else:
        train, sealed = held_out(study.read("explored"), params.split.test_size, roles.group, params.seed)
        others = []
    kinds = {name: roles.kinds[name] for name in reading.columns if name not in (reading.derived, roles.split)}

    def mended(rows: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({name: blank_sentinels(rows[name], name, params.cleaning) for name in kinds})

    private = study.private
    if params.report.show_rows:  # that opens the pages, and not the file
        private = find_private(train, kinds, public=named_among(params.columns.public, kinds)) | private
    time = roles.time or roles.step
    return RealRows(
        mended(train),
        mended(pd.concat([sealed, *others])),
        kinds,
        {name: reason for name, reason in private.items() if name in kinds},
        next(iter(roles.made_from), roles.target or roles.known_labels),
        roles.group,
        time if time and kinds[time] in ("date", "number") else None,
        params.seed if seed is None else seed,
        mended(sealed),
        roles,
        reading,
        learns(params.task),
    )


def as_classes(rows: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Classes that were read as numbers are text in a study's own rows."""
    if not roles.target or not roles.classifying:
        return rows
    labels = Goal(roles.target, "classification", "given", 0).labelled(rows)[roles.target]
    return rows.assign(**{roles.target: labels.astype("str")})
