"""A private column's values, kept in the forms in which a text is searched for them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from stagebook.display.aliases import HEADERS, HIDDEN, is_person
from stagebook.display.words import FEWEST_NAMED
from stagebook.site.chinese_names import forms_of_address
from stagebook.site.cut_values import SURE, CutValues, Least
from stagebook.site.spelling import (
    AMOUNT,
    TOKEN,
    WALL,
    is_prose,
    key_of,
    unaccented,
)

LONGEST_KEY = 32
"""A time budget: a longer value is looked up by this many of its first letters and digits."""
LEFT_OF_A_HEADER, LEFT_OF_A_VALUE, LEFT_OF_PROSE = Least(4, 4, 6), Least(SURE, 8, 8), Least(SURE, 12, SURE)
"""Figures cut headers and rare labels far shorter than other values, and prose begins and ends like anything."""
MOST_SPLIT = 100_000
"""A time budget: so many full names hold nearly all of a column's given names and surnames."""
SAMPLE = 200
RARE = "rare"
"""The reason of a public column, of which only the labels that a few people have are listed."""
MARKS = bytes(code for code in range(1, 128) if not chr(code).isalnum())


@dataclass(eq=False)
class Column:
    """A private column's distinct values. `details` has the `alias` and the `rows` of each, where they are known."""

    name: str
    values: list[str]
    details: Any
    reason: str = ""
    keys: list[str] = field(init=False)
    joined: str = field(init=False)

    def __post_init__(self) -> None:
        """The same as `key_of` each value, but ten times as fast."""
        text = WALL.join(self.values)
        if text.count(WALL) >= len(self.values):
            text = WALL.join(value.replace(WALL, "") for value in self.values)
        text = text.encode().translate(None, MARKS).decode()
        self.joined = WALL + (text if text.isascii() else unaccented(re.sub(r"[^\w\0]+", "", text))).casefold()
        self.keys = self.joined[1:].split(WALL)
        if max(map(len, self.keys)) > LONGEST_KEY:
            self.keys = [key[:LONGEST_KEY] for key in self.keys]

    @cached_property
    def places(self) -> dict[str, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))

    @cached_property
    def lengths(self) -> Counter[int]:
        return Counter(map(len, self.keys))

    @cached_property
    def beginnings(self) -> set[str]:
        return {key[:3] for key in self.keys}

    @cached_property
    def cuts(self) -> CutValues:
        if self.reason == RARE or (self.name == HEADERS and self.details):
            return CutValues(self.joined, LEFT_OF_A_HEADER)
        return CutValues(self.joined, LEFT_OF_PROSE if self.is_prose else LEFT_OF_A_VALUE)

    @cached_property
    def numbers(self) -> list[float]:
        """In order. None, unless it is a column of them."""
        if not all(map(AMOUNT.fullmatch, self.values[:SAMPLE])):
            return []
        return sorted(abs(float(value.replace(",", ""))) for value in self.values if AMOUNT.fullmatch(value))

    @cached_property
    def is_prose(self) -> bool:
        return is_prose(self.values[:SAMPLE])

    @cached_property
    def dialling_codes(self) -> set[str]:
        sample = self.values[:: max(1, len(self.values) // SAMPLE)]
        return {key_of(value)[:size] for value in sample if value.startswith("+") for size in (1, 2, 3)}

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The value behind each."""
        if not self.details or self.details["alias"].null_count == len(self.values):
            return {}
        return {
            alias: value for alias, value in zip(self.details["alias"].to_pylist(), self.values, strict=True) if alias
        }

    @cached_property
    def twins(self) -> dict[str, int]:
        """The places of values that share their key with a later one, as José may with Jose."""
        if len(self.places) == len(self.keys):
            return {}
        return {self.values[at]: at for at, key in enumerate(self.keys) if self.places[key] != at}

    @cached_property
    def stems(self) -> set[str]:
        return {alias.rpartition(" ")[0] for alias in self.aliases}

    def without_aliases(self, text: str) -> str:
        """An alias is never taken for a value that is spelled much like it, such as "shop_3"."""

        def blank(found: re.Match[str]) -> str:
            return " " * len(found[0]) if found[0] in self.aliases else found[0]

        for stem in (stem for stem in self.stems if stem in text):
            text = re.sub(rf"{re.escape(stem)} \d+", blank, text)
        return text

    def alias(self, at: int) -> str:
        return (self.details and self.details["alias"][at].as_py()) or HIDDEN

    def alias_of(self, label: str) -> str | None:
        at = self.twins.get(label, self.places.get(key_of(label)))
        return None if at is None or self.values[at] != label else self.alias(at)

    def is_remark(self, at: int) -> bool:
        """Free text that many rows share points at nobody."""
        is_common = self.details and self.details["rows"][at].as_py() >= FEWEST_NAMED
        return bool(is_common and self.is_prose and self.alias(at) == HIDDEN)


def name_parts(column: Column) -> Column | None:
    """Given names and surnames, which point at people too. They have no alias, as several people may share one."""
    names = column.values[:MOST_SPLIT]
    if column.name == HEADERS:
        names = [value for alias, value in column.aliases.items() if is_person(alias)]
    full = " ".join(name for name in names if " " in name)
    words = [*TOKEN.findall(full), *re.findall(r"\b\w['’]\w+", full)]
    parts = sorted({word for word in words if len(word) > 2 and word[0].isupper()} | forms_of_address(names))
    return Column(column.name, parts, None) if parts else None


def columns_in(file: Path, reasons: Mapping[str, str]) -> Iterator[Column]:
    import pyarrow.parquet as pq

    with file.open("rb") as stream:
        table = pq.ParquetFile(stream).read(use_threads=False)
    start = 0
    for counted in table["column"].value_counts().to_pylist():  # each column's lines follow one another
        lines = table.slice(start, counted["counts"])
        start += counted["counts"]
        name = counted["values"]
        yield Column(name, lines["value"].to_pylist(), lines.select(["alias", "rows"]), reasons.get(name, ""))
