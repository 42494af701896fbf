"""What pages say in place of a private column's values: "patient 17".

The data keeps its real values. Whatever words or records a label passes it through `shown`, with its column's name.
No figure on the scale of a private number or date is shown at all, since any could be somebody's own.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from numbers import Real
from typing import Any

from stagebook.display.stand_ins import PERSON
from stagebook.display.words import quoted

HIDDEN = "(hidden)"
"""Stands for a private value that has no alias, such as an amount."""
STAND_IN = re.compile(r"\((missing|blank|rare levels|rare level \d+|any rarer level|any text|band \d+ of \d+)\)")
"""The labels that the library makes itself, which are nobody's value."""
TIMES, AND = " × ", " & "
"""Between the two columns of an interaction, and between their labels."""
HEADERS = "(headers)"
"""The column that private headers are listed under."""


@dataclass(frozen=True)
class Aliases:
    reasons: Mapping[str, str] = field(default_factory=dict)
    """The private columns, each with the code of its reason."""
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each private column of labels, the alias of each value, by its `as_text`. For a public one, of its `rare`."""
    target: str | None = None
    """The column whose labels are the classes."""
    words: Sequence[str] = ()
    """The parts of private values, in lower case. Free text may hold them too."""
    parsed: Sequence[str] = ()
    """The texts and identifiers that a notebook has turned into plain amounts. Only their texts stay hidden."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The aliases of the headers that hold people, and of those people. Only the gate puts them in."""

    def is_private(self, column: object) -> bool:
        """An interaction is private if either of its columns is."""
        return any(name in self.reasons and name not in self.parsed for name in (column, *_factors(str(column))))

    @cached_property
    def rare(self) -> dict[str, Mapping[str, str]]:
        """For each public column that has any, the aliases of the labels that only a few people have."""
        return {name: labels for name, labels in self.labels.items() if name not in self.reasons}

    def has_aliases(self, column: object) -> bool:
        """Whether any label of it, or of the columns of an interaction, is not shown as it is."""
        return self.is_private(column) or any(name in self.rare for name in (column, *_factors(str(column))))

    def shown(self, column: object, label: Any) -> Any:
        """A label as a page may show it. A public one, and a missing one, stays as it is."""
        is_hidden = self.is_private(column) or (column in self.parsed and isinstance(label, str))
        if not is_hidden and self.has_aliases(column):
            names, labels = _factors(str(column)), as_text(label).split(AND)
            if len(names) == len(labels):
                return AND.join(map(self.shown, names, labels))
            return self.rare.get(str(column), {}).get(as_text(label), label)
        if not is_hidden or _is_missing(label):
            return label
        text = as_text(label)
        if alias := self.labels.get(str(column), {}).get(text):
            return alias
        if text in self._aliases or STAND_IN.fullmatch(text):
            return text
        names, labels = _factors(str(column)), text.split(AND)
        return AND.join(map(self.shown, names, labels)) if len(names) == len(labels) else HIDDEN

    def requoted(self, column: object, text: str) -> str:
        """A text that quotes one label of `column`, with the alias in its place."""
        if not self.has_aliases(column):
            return text
        aliases = {quoted(label): alias for label, alias in self.labels.get(str(column), {}).items()}
        return re.sub("“(.*)”", lambda found: quoted(aliases.get(found[0]) or self.shown(column, found[1])), text)

    def only(self, columns: Iterable[object]) -> "Aliases":
        """Every column stays private, but only these keep their aliases."""
        kept = set(columns)
        return replace(self, labels={name: one for name, one in self.labels.items() if name in kept}, words=())

    def __or__(self, other: "Aliases") -> "Aliases":
        """Where both know a column or a value, the first is kept, so that an alias never changes."""
        names = {**self.labels, **other.labels}
        return Aliases(
            {**self.reasons, **other.reasons, **self.reasons},
            {
                name: {**self.labels.get(name, {}), **other.labels.get(name, {}), **self.labels.get(name, {})}
                for name in names
            },
            self.target or other.target,
            sorted({*self.words, *other.words}),
            sorted({*self.parsed, *other.parsed}),
            {**self.headers, **other.headers, **self.headers},
        )

    def to_dict(self) -> dict[str, Any]:
        labels = {name: dict(one) for name, one in self.labels.items()}
        lists = {"words": list(self.words), "parsed": list(self.parsed)}
        headers = {"headers": dict(self.headers)} if self.headers else {}
        return {"reasons": dict(self.reasons), "labels": labels, "target": self.target} | lists | headers

    @cached_property
    def word_set(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def _aliases(self) -> frozenset[str]:
        return frozenset(alias for labels in self.labels.values() for alias in labels.values())


_in_use = Aliases()


def use_aliases(aliases: Aliases) -> None:
    """Word labels by these from now on. Opening a study does it, and forked workers inherit them."""
    global _in_use
    _in_use = aliases


def aliases_in_use() -> Aliases:
    return _in_use


def is_private(column: object) -> bool:
    return _in_use.is_private(column)


def shown(column: object, label: Any) -> Any:
    """A label of `column` as a page may show it: itself, or its alias if the open study hides the column."""
    return _in_use.shown(column, label)


def shown_class(label: Any) -> Any:
    """A label of the open study's target."""
    return _in_use.shown(_in_use.target, label)


def is_target_private() -> bool:
    return _in_use.is_private(_in_use.target)


def is_person(alias: str) -> bool:
    """Whether a header's alias is a person's, with no measure beside it."""
    return bool(re.fullmatch(rf"{PERSON}( no\.)* \d+", alias))


def band(position: int, bands: int) -> str:
    """A range of a private number or date, counted from 0 for the lowest."""
    return f"(band {position + 1} of {bands})"


def as_text(value: Any) -> str:
    """One spelling for a value, whether it comes as 17, 17.0 or "17"."""
    if isinstance(value, str):
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value) + 0.0:.15g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date) else str(value)


def _factors(name: str) -> list[str]:
    """The columns of an interaction such as `dose × patient=Anna`. Any other name has none."""
    return [part.partition("=")[0] for part in name.split(TIMES, 1)] if TIMES in name else []


def _is_missing(label: Any) -> bool:
    return not isinstance(label, str) and str(label) in ("None", "nan", "NaT", "<NA>")
