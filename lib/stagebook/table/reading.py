"""How a table's columns were read, frozen so that a model reads new rows in the same way."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self, TypedDict

from stagebook.params.section import Kind

VERSION = 2
"""Of a stored reading. The first had no such key, and no `Spelling.shorthand`."""


def companion_name(column: str) -> str:
    """Of the column that holds the limits' sides and the remarks among the numbers of `column`."""
    return f"{column} (limit or remark)"


def with_companions(settings: Mapping[str, str], columns: Container[str]) -> dict[str, str]:
    """What is said of a column is said of its companion too, if `columns` has one."""
    return {companion_name(name): said for name, said in settings.items() if companion_name(name) in columns} | {
        **settings
    }


class Derivation(TypedDict):
    """How `target_from` makes a column, as plain data."""

    text: str
    shown: str
    """The expression as pages may show it."""
    reading: dict[str, Any]
    """Of the columns that it reads."""
    mend: dict[str, Any]
    """The parameters of the `Mender` that blanks their sentinels."""


@dataclass(frozen=True)
class Spelling:
    """One column's kind, and what its values alone may leave open."""

    kind: Kind
    decimal: str | None = None
    """`point` or `comma`."""
    unit: str | None = None
    """The currency or unit that the numbers carried."""
    lost_units: tuple[str, ...] = ()
    """The others that a few carried, and that were read as gaps."""
    date_order: str | None = None
    """`day_first`, `month_first` or `year_first`."""
    dotted: bool = False
    """Whether dates were written as 25.03.2024."""
    offset: int | None = None
    """The clock that times with a UTC offset are put on, in minutes east of UTC."""
    zone: str | None = None
    """The time zone whose clock they keep through summer time, such as `Europe/Berlin`."""
    last_year: int | None = None
    """The last of the hundred years that two digits stand for, unless that is 2049."""
    labels: tuple[str, ...] = ()
    """A category's labels, each in the one spelling that is kept."""
    remarks: tuple[str, ...] = ()
    """The limits' sides and the recurring remarks among numbers, which the column's companion holds."""
    multiples: bool = False
    """Whether letters after the numbers, such as K and M, multiply them."""
    bare_power: int = 0
    """The power of ten that bare numbers lack, such as 4 for 220 among values like 261万."""
    bare_range: tuple[float, ...] = ()
    """Between which two sizes they lack it."""
    floats_from: float = 0
    """Up to this size, a number that comes as a float lacks nothing, since reading gave such numbers too."""
    period: str | None = None
    """How periods were written, if one alone would be misread: `fiscal`, `month`, `padded` or `quarter`."""
    shorthand: bool = True
    """Whether limits, footnotes, K, M and unlisted units are read. A model that learned them as gaps needs gaps."""
    is_flag: bool = False
    """Whether the numbers were 1 and 0 alone, which new rows may write as any yes and no."""
    is_measure: bool = False
    """Whether there were other numbers than 1 and 0, beside which true and false are no numbers."""
    is_no_share: bool = False
    """Whether most numbers were above 1, with no percent sign. A new row's is then a unit like any other."""
    made_from: Derivation | None = None

    @property
    def sources(self) -> "Reading":
        """The columns that a derived target is made from. Any other column has none."""
        return Reading.from_dict(self.made_from["reading"]) if self.made_from else Reading({})


@dataclass(frozen=True)
class Reading:
    """The spelling of each column, and the separator of the file that they came from."""

    columns: Mapping[str, Spelling]
    separator: str | None = None
    query: dict[str, Any] | None = None
    """If they came from a query over tables: the query, and how each table was read, as plain data."""

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {name: spelling.kind for name, spelling in self.columns.items()}

    @cached_property
    def companions(self) -> dict[str, str]:
        """The columns that the reader makes, and the column that each is made from."""
        made = {companion_name(name): name for name, spelling in self.columns.items() if spelling.remarks}
        return {companion: source for companion, source in made.items() if companion in self.columns}

    @cached_property
    def derived(self) -> str | None:
        """The column that `target_from` made."""
        return next((name for name, spelling in self.columns.items() if spelling.made_from), None)

    @property
    def queried_columns(self) -> list[str]:
        """The names in the tables behind a query."""
        tables = self.query["tables"].values() if self.query else ()
        return [column["name"] for table in tables for column in table["columns"]]

    def sources(self, columns: Iterable[str]) -> list[str]:
        """What new rows must have, to give these columns."""
        return list(dict.fromkeys(self.companions.get(name, name) for name in columns))

    def around(self, columns: Iterable[str]) -> Self:
        """As `only`, but a column and its companion come together."""
        sources = self.sources(columns)
        return self.only([*sources, *(name for name, source in self.companions.items() if source in sources)])

    def only(self, columns: Iterable[str]) -> Self:
        """The reading of these columns, in this order."""
        return replace(self, columns={name: self.columns[name] for name in columns})

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON. Columns are a list, so that they keep their order, and defaults are left out."""
        defaults = asdict(Spelling("number")) | {"kind": None}
        columns = []
        for name, spelling in self.columns.items():
            settings = {key: value for key, value in vars(spelling).items() if value != defaults[key]}
            settings |= {key: list(value) for key, value in settings.items() if isinstance(value, tuple)}
            columns.append({"name": name} | settings)
        stored = {"columns": columns, "separator": self.separator, "version": VERSION}
        return stored | {"query": self.query} if self.query else stored

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        columns = {}
        for column in stored["columns"]:
            settings: dict[str, Any] = {
                key: tuple(value) if isinstance(value, list) else value for key, value in column.items()
            }
            if "version" not in stored and settings["kind"] == "number":
                settings["shorthand"] = False
            name = settings.pop("name")
            columns[name] = Spelling(**settings)
        return cls(columns, stored.get("separator"), stored.get("query"))
