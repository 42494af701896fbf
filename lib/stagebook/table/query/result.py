"""The table that a query gave, with an account of the rows that went in and came out."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import pandas as pd

from stagebook.display import blocks
from stagebook.display.words import count, listing, quoted
from stagebook.table.query.joins import JoinCount
from stagebook.table.query.lineage import Column, Origin
from stagebook.table.result import Table

ROWS = "The query took {taken}, and gave {given}."
UNUSED = "It does not use {tables}."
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

    def sentence(self) -> str:
        used = {name: table for name, table in self.tables.items() if name not in self.unused}
        taken = listing((f"{count(len(one.frame), 'row')} of {quoted(name)}" for name, one in used.items()), MOST_NAMED)
        said = [ROWS.format(taken=taken or "no table", given=count(self.rows, "row"))]
        said += [UNUSED.format(tables=listing(map(quoted, self.unused)))] if self.unused else []
        return " ".join([*said, *(join.sentence() for join in self.joins)])

    def to_frame(self) -> pd.DataFrame:
        lines = [(name, table.label, *table.frame.shape) for name, table in self.tables.items()]
        lines.append(("(the result)", "the query", self.rows, len(self.columns)))
        return pd.DataFrame(lines, columns=["table", "from", "rows", "columns"]).set_index("table")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QueryTable(Table):
    account: Account
    whose: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For new rows: columns that tell which is which, since they need not be those of any one file."""

    def chunks(self, size: int) -> Iterator[Self]:
        """The changes are counted once, with the first."""
        for start in range(0, len(self.frame), size):
            yield replace(self, frame=self.frame.iloc[start : start + size], changes=() if start else self.changes)

    def sentence(self) -> str:
        plain = self if "sampled_from" in self.form else replace(self, form={})  # its label says that it is a query
        return f"{Table.sentence(plain)} {self.account.sentence()}"

    def evidence(self) -> list[str]:
        tables = {
            name: replace(one, form={}) for name, one in self.account.tables.items()
        }  # a file's name may be private
        folds = [
            blocks.fold(f"How {quoted(name)} was read", table.sentence(), *table.evidence())
            for name, table in tables.items()
        ]
        return [blocks.table(self.account.to_frame()), *folds, *super().evidence()]

    def describe(self) -> dict[str, Any]:
        tables = {name: table.describe() for name, table in self.account.tables.items()}
        return super().describe() | {"tables": tables, "joins": [asdict(join) for join in self.account.joins]}

    def as_text(self) -> str:
        tables = (f"Table {quoted(name)}. {table.as_text()}" for name, table in self.account.tables.items())
        return "\n\n".join([*tables, f"The result. {super().as_text()}"])
