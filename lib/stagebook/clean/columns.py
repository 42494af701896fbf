"""Choose the columns that a model may learn from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import pandas as pd

from stagebook.clean.mender import Mender
from stagebook.clean.step import columns_of, number_block
from stagebook.display.blocks import Result, table
from stagebook.display.words import count, listing, names, percent, quoted
from stagebook.errors import InputError
from stagebook.findings import Check, Checks, Finding
from stagebook.params.cleaning import Cleaning
from stagebook.params.section import Kind

# For one column, and for several.
NO_VALUES = (
    "{columns} has no values in the training rows, so it is not used.",
    "{columns} have no values in the training rows, so they are not used.",
)
TOO_EMPTY = (
    "{columns} has more than {limit} gaps in the training rows, so it is not used.",
    "{columns} have more than {limit} gaps in the training rows, so they are not used.",
)
ONE_VALUE = (
    "{columns} has a single value in the training rows, so it is not used.",
    "{columns} have a single value in the training rows, so they are not used.",
)
WATCHED = (
    "{columns} never varies in the training rows, so a row with a new value there is flagged.",
    "{columns} never vary in the training rows, so a row with a new value in one of them is flagged.",
)


@dataclass(frozen=True, eq=False, repr=False)
class ColumnChoice(Result):
    """The features in table order, and the reason why each other column is not one. The target is in neither."""

    used: list[str]
    dropped: dict[str, str]
    checks: Checks

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"why it is left out": pd.Series(self.dropped, dtype="str")}).rename_axis("column")

    def sentence(self) -> str:
        if not self.dropped:
            return f"No column is left out: the model can learn from {count(len(self.used), 'column')}."
        total = count(len(self.used) + len(self.dropped), "column")
        return f"The model can learn from {len(self.used):,} of {total}, and leaves out {names(self.dropped)}."

    def evidence(self) -> list[str]:
        return [table(self.to_frame(), most=15)] if self.dropped else []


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
    reasons = {name: "an identifier" for name in features if kinds[name] == "id"} | dict(set_aside)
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
    reasons |= {name: "no values" if share == 1 else f"{percent(share)} gaps" for name, share in empty.items()}
    reasons |= dict.fromkeys(constant, "the same value in every row")
    dropped = {name: reasons[name] for name in features if name in reasons}
    used = [name for name in features if name not in reasons]
    if not used:
        why = listing(f"{quoted(name)} ({reason})" for name, reason in dropped.items())
        advice = "Add columns, or check columns.ignore, columns.kinds and cleaning.max_missing."
        if why:
            raise InputError(f"No column is left to learn from: left out are {why}. {advice}")
        raise InputError(f"No column is left to learn from: the table has only the target. {advice}")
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
        return Check("constant_column", skipped="It takes two rows to see whether a column varies.")
    found = _findings("constant_column", constant, ONE_VALUE) + _findings("constant_column", watched, WATCHED)
    return Check("constant_column", found)


def _findings(code: str, columns: list[str], templates: tuple[str, str], **fields: str) -> tuple[Finding, ...]:
    if not columns:
        return ()
    template = templates[0] if len(columns) == 1 else templates[1]
    return (Finding(code, tuple(columns), template.format(columns=names(columns), **fields)),)
