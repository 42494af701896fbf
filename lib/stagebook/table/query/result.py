"""The table that a query gave, with an account of the rows that went in and came out."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import pandas as pd

from stagebook.display import blocks
from stagebook.display.words import count, listing, percent, quoted
from stagebook.findings import Check, Finding
from stagebook.language import N_, sentences, tr
from stagebook.table.query.joins import JoinCount, check_joins
from stagebook.table.query.lineage import Column, Origin
from stagebook.table.result import Table

ROWS = N_("The query took {taken}, and gave {given}.")
UNUSED = N_("It does not use {tables}.")
LOST = N_("The query's joins and conditions leave out {lost:,} of the {rows} of {table} ({share}).")
LOST_OF_GIVEN = N_("The query's joins and conditions leave out {lost:,} of the {rows} given for {table} ({share}).")
WITH_EARLIER = N_("Since it draws on other rows of {table}, it got {earlier} beside the {given:,} given.")
WITH_OTHER_KEYS = N_("For {table}, it got the {given:,} given, and kept {earlier} with other keys.")
REPLACED = N_("For {table}, it got the {given:,} given in place of all the earlier rows.")
ONLY_GIVEN = N_("Only the result's {rows} from the given ones count as new.")
MOST_NAMED = 12


@dataclass(frozen=True, eq=False)
class Account:
    tables: Mapping[str, Table]
    """As they were read. Those that the query uses come first, as it names them."""
    rows: int
    joins: list[JoinCount] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    columns: Mapping[str, Column] = field(default_factory=dict)
    """Where each column of the result comes from."""
    used: frozenset[Origin] = frozenset()
    lost: Mapping[str, int] = field(default_factory=dict)
    """The rows that reach no row of the result: of the first table, and of the one that has a row for each."""
    earlier: Mapping[str, int] = field(default_factory=dict)
    """For new rows: how many of a table's were not given, but kept from before."""
    new: int | None = None
    """If some of the result's rows come from those alone: how many others it has."""
    lookups: Container[str] = ()
    """Those of `earlier` whose rows are known by their keys."""

    def sentence(self) -> str:
        used = {name: table for name, table in self.tables.items() if name not in self.unused}
        taken = listing(
            (
                tr("{rows} of {table}", rows=count(len(one.frame), "row"), table=quoted(name))
                for name, one in used.items()
            ),
            MOST_NAMED,
        )
        said = [tr(ROWS, taken=taken or tr("no table"), given=count(self.rows, "row"))]
        said += [tr(UNUSED, tables=listing(map(quoted, self.unused)))] if self.unused else []
        for name, kept in self.earlier.items():
            if kept or name in self.lookups:
                template = WITH_EARLIER if name not in self.lookups else WITH_OTHER_KEYS if kept else REPLACED
                said += [tr(template, table=quoted(name), earlier=count(kept, "earlier row"), given=self._given(name))]
        said += [] if self.new is None else [tr(ONLY_GIVEN, rows=count(self.new, "row"))]
        all_stay = bool(self.lost) and not any(self.lost.values())
        said += [join.sentence(all_stay=all_stay) for join in self.joins]
        return sentences(*said, *(self._about_loss(name) for name, lost in self.lost.items() if lost))

    def checks(self, most_lost: float) -> list[Check]:
        """`most_lost` is the share of a table's rows that may go with no finding."""
        named = {
            join.rows - join.matched for join in self.joins if join.lacks_by_mistake() and not join.keeps_unmatched
        }
        losing = (
            name for name, lost in self.lost.items() if lost > most_lost * self._given(name) and lost not in named
        )
        found = tuple(Finding("query_drops_rows", (), self._about_loss(name)) for name in losing)
        is_told = not found and (not self.lost or bool(named))  # untraced, or in a join's own finding
        return [*check_joins(self.joins), *([] if is_told else [Check("query_drops_rows", found)])]

    def _given(self, name: str) -> int:
        return len(self.tables[name].frame) - self.earlier.get(name, 0)

    def _about_loss(self, name: str) -> str:
        lost, rows = self.lost[name], self._given(name)
        template = LOST_OF_GIVEN if self.earlier.get(name) else LOST
        return tr(template, lost=lost, rows=count(rows, "row"), table=quoted(name), share=percent(lost / rows))

    def to_frame(self) -> pd.DataFrame:
        lines = [(name, table.label, *table.frame.shape) for name, table in self.tables.items()]
        lines.append((tr("(the result)"), tr("the query"), self.rows, len(self.columns)))
        return pd.DataFrame(lines, columns=[N_("table"), N_("from"), N_("rows"), N_("columns")]).set_index("table")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QueryTable(Table):
    account: Account
    whose: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For new rows: columns that tell which is which, since they need not be those of any one file."""
    empty: frozenset[Origin] = frozenset()
    """For new rows: the tables' columns that have no value in any that were given."""

    def chunks(self, size: int) -> Iterator[Self]:
        """The changes are counted once, with the first."""
        for start in range(0, len(self.frame), size):
            yield replace(self, frame=self.frame.iloc[start : start + size], changes=() if start else self.changes)

    def sentence(self) -> str:
        plain = self if "sampled_from" in self.form else replace(self, form={})  # its label says that it is a query
        return sentences(Table.sentence(plain), self.account.sentence())

    def evidence(self) -> list[str]:
        tables = {
            name: replace(one, form={}) for name, one in self.account.tables.items()
        }  # a file's name may be private
        folds = [
            blocks.fold(tr("How {table} was read", table=quoted(name)), table.sentence(), *table.evidence())
            for name, table in tables.items()
        ]
        account = self.account.to_frame().rename(columns=tr).rename_axis(tr("table"))
        return [blocks.table(account), *folds, *super().evidence()]

    def describe(self) -> dict[str, Any]:
        tables = {name: table.describe() for name, table in self.account.tables.items()}
        return super().describe() | {"tables": tables, "joins": [asdict(join) for join in self.account.joins]}

    def as_text(self) -> str:
        tables = (
            sentences(tr("Table {name}.", name=quoted(name)), table.as_text())
            for name, table in self.account.tables.items()
        )
        return "\n\n".join([*tables, sentences(tr("The result."), super().as_text())])
