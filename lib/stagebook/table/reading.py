"""How a table's columns were read, frozen so that a model reads new rows in the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from stagebook.params.section import Kind


@dataclass(frozen=True)
class Spelling:
    """One column's kind, and what its values alone may leave open."""

    kind: Kind
    decimal: str | None = None
    """`point` or `comma`."""
    unit: str | None = None
    """The currency or unit that the numbers carried."""
    date_order: str | None = None
    """`day_first`, `month_first` or `year_first`."""
    dotted: bool = False
    """Whether dates were written as 25.03.2024."""
    offset: int | None = None
    """The clock that times with a UTC offset are put on, in minutes east of UTC."""
    labels: tuple[str, ...] = ()
    """A category's labels, each in the one spelling that is kept."""


@dataclass(frozen=True)
class Reading:
    """The spelling of each column, and the separator of the file that they came from."""

    columns: Mapping[str, Spelling]
    separator: str | None = None

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {name: spelling.kind for name, spelling in self.columns.items()}

    def only(self, columns: Iterable[str]) -> Self:
        """The reading of these columns, in this order."""
        return type(self)({name: self.columns[name] for name in columns}, self.separator)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON. Columns are a list, so that they keep their order, and defaults are left out."""
        defaults = asdict(Spelling("number")) | {"kind": None}
        columns = []
        for name, spelling in self.columns.items():
            settings = {key: value for key, value in vars(spelling).items() if value != defaults[key]}
            if spelling.labels:
                settings["labels"] = list(spelling.labels)
            columns.append({"name": name} | settings)
        return {"columns": columns, "separator": self.separator}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        columns = {}
        for column in stored["columns"]:
            settings = {**column, "labels": tuple(column.get("labels", ()))}
            name = settings.pop("name")
            columns[name] = Spelling(**settings)
        return cls(columns, stored.get("separator"))
