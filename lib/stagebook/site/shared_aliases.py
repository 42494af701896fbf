"""One set of aliases for a page about two runs, each of which has numbered its private labels in its own way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from stagebook.site.gate import Gate
from stagebook.site.private_values import Column, PrivateValues


class SharedAliases:
    """The `leading` run's aliases stay. A label that only the `other` has gets a number after the last of them."""

    def __init__(self, leading: Gate, other: Gate) -> None:
        kept, self._renamed = _labels(leading.values.columns), {}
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
    """For each column, the alias of each label. One that is built around another alias, as a header's, follows that."""
    found: dict[str, dict[str, str]] = {}
    for column in (column for column in columns if column.aliases):
        pairs = zip(column.values, column.details["alias"].to_pylist(), strict=True)
        numbered = {label: alias for label, alias in pairs if alias and alias.rpartition(" ")[2].isdecimal()}
        stem = min(map(_stem, numbered.values()), key=len, default="")
        if plain := {label: alias for label, alias in numbered.items() if _stem(alias) == stem}:
            found[column.name.casefold()] = plain | found.get(column.name.casefold(), {})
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
