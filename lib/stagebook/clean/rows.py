"""Choose the rows to learn from and to test on. No value changes here."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stagebook.clean.mender import Mender, blank_sentinels
from stagebook.clean.settings import column_settings
from stagebook.display.aliases import is_private
from stagebook.display.blocks import Result
from stagebook.display.headings import headed_table
from stagebook.display.labels import shorten
from stagebook.display.words import count, listing, names, percent, quoted
from stagebook.errors import InputError
from stagebook.language import noun, tr
from stagebook.params.cleaning import Cleaning
from stagebook.params.section import Kind
from stagebook.splitting.copies import number_cases
from stagebook.table.expressions import parse_expression

FEWEST_TRAINING_ROWS = 10
"""Two rows for each of five folds."""
PARTS = {"training": noun("training row"), "test": noun("test row")}


class Removal(NamedTuple):
    """How many rows one setting left out, beyond those that earlier ones had."""

    reason: str
    setting: str
    rows: int


@dataclass(frozen=True, eq=False, repr=False)
class RowChoice(Result):
    """The rows that are kept, and what became of the others. `part` is "training" or "test"."""

    rows: pd.DataFrame
    removals: list[Removal]
    part: str

    @property
    def removed(self) -> int:
        return sum(removal.rows for removal in self.removals)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.removals, columns=["left out", "setting", "rows"])

    def sentence(self) -> str:
        total = len(self.rows) + self.removed
        if not self.removed:
            return tr("No row is left out of the {rows}.", rows=count(total, PARTS[self.part]))
        return tr(
            "Leaving out {removed:,} of the {rows} ({share}) keeps {kept:,}.",
            removed=self.removed,
            rows=count(total, PARTS[self.part]),
            share=percent(self.removed / total),
            kept=len(self.rows),
        )

    def evidence(self) -> list[str]:
        return [headed_table(self.to_frame())] if self.removals else []


def select_rows(
    train: pd.DataFrame, kinds: Mapping[str, Kind], target: str | None, settings: Cleaning, *, groups: pd.Series
) -> RowChoice:
    """Leave out the rows that meet a condition, have an invalid target or too many missing values, or are copies."""
    sieve = _Sieve(train)
    sieve.remove_all(_conditions(train, kinds, settings))
    if target is not None and (own := column_settings(settings, kinds).get(target)) is not None:
        if own.impute or own.fill is not None or own.outliers.action not in (None, "keep"):
            raise InputError(
                tr(
                    'cleaning.columns.{target}: "{target}" is the target, whose values are never filled in or '
                    "replaced. Set its min, max or allowed to leave training rows out.",
                    target=target,
                )
            )
        mended = Mender.from_settings(settings, train[[target]], kinds).transform(train[[target]])[target]
        wrong = (mended.isna() & train[target].notna()).to_numpy()
        sieve.remove(tr("{target} is not valid", target=quoted(target)), f"cleaning.columns.{target}", wrong)
    if settings.max_missing_in_row < 1:
        features = train[[name for name in train.columns if name != target and kinds[name] != "id"]]
        missing = Mender.from_settings(settings, features, kinds).transform(features).isna()
        shares = missing.loc[:, (missing.mean() <= settings.max_missing) & ~missing.all()].mean(axis=1).to_numpy()
        limit = settings.max_missing_in_row
        sieve.remove(
            tr("more than {percent:g}% gaps", percent=100 * limit), "cleaning.max_missing_in_row", shares > limit
        )
    sieve.merge_copies(groups, kinds, target, settings.duplicates)
    return sieve.choice("training", FEWEST_TRAINING_ROWS)


def select_test_rows(
    test: pd.DataFrame, kinds: Mapping[str, Kind], target: str | None, settings: Cleaning, *, groups: pd.Series
) -> RowChoice:
    """Leave out only copies and rows outside the population. No test row goes for being hard to predict."""
    sieve = _Sieve(test)
    sieve.remove_all(_conditions(test, kinds, settings, unless_on=target))
    sieve.merge_copies(groups, kinds, target, settings.duplicates)
    return sieve.choice("test", 1)


def _conditions(
    rows: pd.DataFrame, kinds: Mapping[str, Kind], settings: Cleaning, unless_on: str | None = None
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each condition's wording, setting and matches. Sentinels count as missing: an age of -999 is not under 18."""
    for text in settings.drop_rows:
        try:
            condition = parse_expression(text)
            read = condition.columns(rows.columns)
            if unless_on in read:
                continue
            blanked = rows.copy(deep=False)
            for name in read:
                blanked[name] = blank_sentinels(rows[name], name, settings)
            met = condition.evaluate(blanked)
        except InputError as error:
            raise InputError(f"cleaning.drop_rows: {error}") from error
        if met.dtype != bool:
            raise InputError(
                tr('cleaning.drop_rows: "{text}" is not true or false. Compare it with a value: age < 18.', text=text)
            )
        private = any(is_private(name) or kinds.get(name) in ("id", "text") for name in read)  # it may quote a value
        yield (
            tr("a condition on {columns}", columns=names(read)) if private else shorten(text, 120),
            "cleaning.drop_rows",
            met.to_numpy(),
        )


class _Sieve:
    """Takes rows away, and counts each under the first reason that applies to it."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows
        self.kept = np.ones(len(rows), bool)
        self.removals: list[Removal] = []

    def remove(self, reason: str, setting: str, unwanted: np.ndarray) -> None:
        self.removals.append(Removal(reason, setting, int((unwanted & self.kept).sum())))
        self.kept &= ~unwanted

    def remove_all(self, rules: Iterable[tuple[str, str, np.ndarray]]) -> None:
        for rule in rules:
            self.remove(*rule)

    def merge_copies(self, groups: pd.Series, kinds: Mapping[str, Kind], target: str | None, setting: str) -> None:
        """Keep the first of the proven copies or, with `merge_equal`, of a group's rows that share a target."""
        groups = groups.loc[self.rows.index]
        if setting == "keep" or groups.is_unique:
            return
        if setting == "merge":
            reason, keys = tr("copies of another row"), pd.DataFrame(number_cases(self.rows, kinds, groups))
        else:
            reason, keys = (
                tr("equal to another row"),
                pd.concat([groups, self.rows[[target] if target else []]], axis=1),
            )
        later = np.zeros_like(self.kept)
        later[self.kept] = keys[self.kept].duplicated()
        if later.any():
            self.remove(reason, "cleaning.duplicates", later)

    def choice(self, part: str, fewest: int) -> RowChoice:
        left = int(self.kept.sum())
        if left < min(fewest, len(self.rows)):
            causes = listing(
                tr("{setting} removes {rows:,} ({reason})", setting=r.setting, rows=r.rows, reason=r.reason)
                for r in self.removals
                if r.rows
            )
            raise InputError(
                tr(
                    "Cleaning leaves {left} of {rows}, and it takes at least {fewest}: {causes}. Change that setting "
                    "so that more rows stay.",
                    left=left,
                    rows=count(len(self.rows), PARTS[part]),
                    fewest=fewest,
                    causes=causes,
                )
            )
        return RowChoice(self.rows if self.kept.all() else self.rows[self.kept], self.removals, part)


def in_scope(rows: pd.DataFrame, kinds: Mapping[str, Kind], settings: Cleaning) -> pd.DataFrame:
    """The rows that the question is about: all that `cleaning.drop_rows` leaves, copies included."""
    with_copies = settings.model_copy(update={"duplicates": "keep"})
    return select_test_rows(rows, kinds, None, with_copies, groups=rows.index.to_series()).rows
