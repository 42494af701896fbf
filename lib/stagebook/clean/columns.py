"""Choose the columns that a model may learn from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import pandas as pd

from stagebook.clean.mender import Mender
from stagebook.clean.step import columns_of, number_block
from stagebook.display.blocks import Result
from stagebook.display.headings import headed_table
from stagebook.display.words import count, listing, names, percent, quoted
from stagebook.errors import InputError
from stagebook.findings import Check, Checks, Finding
from stagebook.language import N_, sentences, tr
from stagebook.params.cleaning import Cleaning
from stagebook.params.section import Kind

IDENTIFIER = N_("an identifier")
# For one column, and for several.
NO_VALUES = (
    N_("{columns} has no values in the training rows, so it is not used."),
    N_("{columns} have no values in the training rows, so they are not used."),
)
TOO_EMPTY = (
    N_("{columns} has more than {limit} gaps in the training rows, so it is not used."),
    N_("{columns} have more than {limit} gaps in the training rows, so they are not used."),
)
ONE_VALUE = (
    N_("{columns} has a single value in the training rows, so it is not used."),
    N_("{columns} have a single value in the training rows, so they are not used."),
)
WATCHED = (
    N_("{columns} never varies in the training rows, so a row with a new value there is flagged."),
    N_("{columns} never vary in the training rows, so a row with a new value in one of them is flagged."),
)


@dataclass(frozen=True, eq=False, repr=False)
class ColumnChoice(Result):
    """The features in table order, and the reason why each other column is not one. The target is in neither.

    Code compares the reasons, so they are translated when shown.
    """

    used: list[str]
    dropped: dict[str, str]
    checks: Checks

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"why it is left out": pd.Series(self.dropped, dtype="str")}).rename_axis("column")

    def sentence(self) -> str:
        if not self.dropped:
            return tr(
                "No column is left out: the model can learn from {columns}.", columns=count(len(self.used), "column")
            )
        total = count(len(self.used) + len(self.dropped), "column")
        return tr(
            "The model can learn from {used:,} of {total}, and leaves out {dropped}.",
            used=len(self.used),
            total=total,
            dropped=names(self.dropped),
        )

    def evidence(self) -> list[str]:
        return [headed_table(self.to_frame(), {"why it is left out": tr}, most=15)] if self.dropped else []


def choose_columns(
    train: pd.DataFrame,
    kinds: Mapping[str, Kind],
    target: str | None,
    settings: Cleaning,
    *,
    set_aside: Mapping[str, str] = MappingProxyType({}),
    keep_constant: bool = False,
    needed: Collection[str] = (),
) -> ColumnChoice:
    """Leave out identifiers, those in `set_aside` (name to reason), and what is too empty or constant once mended.

    `keep_constant` keeps what never varies, since a new value there is news. Dates still go: new rows come later.
    The `needed` columns stay although they are empty or constant.
    """
    features = [name for name in train.columns if name != target]
    reasons = {name: IDENTIFIER for name in features if kinds[name] == "id"} | dict(set_aside)
    candidates = train[[name for name in features if name not in reasons]]
    mended = Mender.from_settings(settings, candidates, kinds).transform(candidates)
    shares = mended.isna().mean()
    empty = shares[(shares > settings.max_missing) | (shares == 1)]
    constant = _constant(mended.loc[:, shares == 0])
    watched = []
    if keep_constant and len(constant) + len(empty) < len(shares):
        unfilled = [name for name in shares.index[shares == 1] if kinds[name] == "category"]
        watched = [name for name in constant if kinds[name] != "date"] + unfilled
        constant, empty = [name for name in constant if name not in watched], empty.drop(unfilled)
    constant, empty = [name for name in constant if name not in needed], empty.drop(list(needed), errors="ignore")
    reasons |= {
        name: N_("no values") if share == 1 else tr("{share} gaps", share=percent(share))
        for name, share in empty.items()
    }
    reasons |= dict.fromkeys(constant, N_("the same value in every row"))
    dropped = {name: reasons[name] for name in features if name in reasons}
    used = [name for name in features if name not in reasons]
    if not used:
        why = listing(
            tr("{column} ({reason})", column=quoted(name), reason=tr(reason)) for name, reason in dropped.items()
        )
        advice = tr("Add columns, or check columns.ignore, columns.kinds and cleaning.max_missing.")
        if why:
            raise InputError(sentences(tr("No column is left to learn from: left out are {why}.", why=why), advice))
        raise InputError(sentences(tr("No column is left to learn from: the table has only the target."), advice))
    checks = [_empty_check(empty, settings.max_missing), _constant_check(constant, watched, len(train))]
    return ColumnChoice(used, dropped, Checks(checks))


def _constant(complete: pd.DataFrame) -> list[str]:
    """The columns with one value. Fewer than two rows cannot show that."""
    if len(complete) < 2:
        return []
    numbers = columns_of(complete, "iuf")
    block = number_block(complete, numbers)
    same = dict(zip(numbers, np.all(block == block[0], axis=0), strict=True))
    return [name for name in complete.columns if (same[name] if name in same else complete[name].nunique() == 1)]


def _empty_check(shares: pd.Series, limit: float) -> Check:
    empty = _findings("empty_column", shares.index[shares == 1].tolist(), NO_VALUES)
    sparse = _findings("empty_column", shares.index[shares < 1].tolist(), TOO_EMPTY, limit=f"{100 * limit:g}%")
    return Check("empty_column", empty + sparse)


def _constant_check(constant: list[str], watched: list[str], rows: int) -> Check:
    if rows < 2:
        return Check("constant_column", skipped=tr("It takes two rows to see whether a column varies."))
    found = _findings("constant_column", constant, ONE_VALUE) + _findings("constant_column", watched, WATCHED)
    return Check("constant_column", found)


def _findings(code: str, columns: list[str], templates: tuple[str, str], **fields: str) -> tuple[Finding, ...]:
    if not columns:
        return ()
    template = templates[0] if len(columns) == 1 else templates[1]
    return (Finding(code, tuple(columns), tr(template, columns=names(columns), **fields)),)
