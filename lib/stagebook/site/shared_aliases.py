"""One set of aliases for a page about two runs, each of which has numbered its private labels in its own way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from stagebook.display.aliases import HEADERS, is_person
from stagebook.site.gate import Gate
from stagebook.site.private_columns import Column
from stagebook.site.private_values import PrivateValues


class SharedAliases:
    """The `leading` run's aliases stay. A label that only the `other` has gets a number after the last of them."""

    def __init__(self, leading: Gate, other: Gate) -> None:
        kept = _labels(leading.values.columns)
        self._renamed: dict[str, str] = {}
        for name, labels in _labels(other.values.columns).items():
            self._renamed |= _renamed(labels, kept[name]) if name in kept else {one: one for one in labels.values()}
        stems = sorted({_stem(alias) for alias in self._renamed})
        self._alias = re.compile(rf"(?<![A-Za-z\d])(?:{'|'.join(map(re.escape, stems))}) \d+")
        columns = [*leading.values.columns, *map(self._reworded_column, other.values.columns)]
        # What either run hides stays hidden.
        values = PrivateValues(columns, leading.values.public & other.values.public)
        self.gate = Gate(values, {**other.secrets, **leading.secrets})

    def differs_in(self, text: str) -> bool:
        """Whether a text with the shared aliases has any that the other run's pages use otherwise."""
        changed = {alias for pair in self._renamed.items() if len(set(pair)) > 1 for alias in pair}
        return not changed.isdisjoint(self._alias.findall(text))

    def reworded(self, text: str) -> str:
        """A text of the other run's, with the shared aliases in place of its own."""
        return self._alias.sub(lambda found: self._renamed.get(found[0], found[0]), text)

    def _reworded_column(self, column: Column) -> Column:
        if not column.aliases:
            return column
        aliases = [alias and self.reworded(alias) for alias in column.details["alias"].to_pylist()]
        return replace(column, details=column.details.drop_columns("alias").append_column("alias", [aliases]))


def _labels(columns: Iterable[Column]) -> dict[str, dict[str, str]]:
    """The alias of each label, by the name that it begins with. A header that holds an alias follows that one."""
    found: dict[str, dict[str, str]] = {}
    for column in (column for column in columns if column.aliases):
        for label, alias in zip(column.values, column.details["alias"].to_pylist(), strict=True):
            if alias and (column.name != HEADERS or is_person(alias)):
                found.setdefault(_stem(alias).replace(" no.", "").casefold(), {}).setdefault(label, alias)
    return found


def _renamed(own: Mapping[str, str], kept: Mapping[str, str]) -> dict[str, str]:
    """What each of the `own` aliases becomes. Further numbers follow their order, which gives no name away."""
    renamed = {alias: kept[label] for label, alias in own.items() if label in kept}
    last = max(kept.values(), key=_number)
    rest = sorted(set(own.values()) - set(renamed), key=_number)
    return renamed | {alias: f"{_stem(last)} {number}" for number, alias in enumerate(rest, _number(last) + 1)}


def _stem(alias: str) -> str:
    return alias.rpartition(" ")[0]


def _number(alias: str) -> int:
    return int(alias.rpartition(" ")[2])
