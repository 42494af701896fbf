"""What pages say in place of a private column's values: "patient 17".

The data keeps its real values. Whatever words or records a label passes it through `shown`, with its column's name.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from numbers import Real
from typing import Any

HIDDEN = "(hidden)"
"""Stands for a private value that has no alias, such as an amount."""
STAND_INS = ("(missing)", "(blank)", "(rare levels)", HIDDEN)
"""The labels that the library makes itself, which are nobody's value."""


@dataclass(frozen=True)
class Aliases:
    reasons: Mapping[str, str] = field(default_factory=dict)
    """The private columns, each with the code of its reason."""
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each private column of labels, the alias of each value, by its `as_text`."""

    def is_private(self, column: object) -> bool:
        return column in self.reasons

    def shown(self, column: object, label: Any) -> Any:
        """A label as a page may show it. That of a public column, and a missing one, stays as it is."""
        if column not in self.reasons or (str(label) in ("None", "nan", "NaT", "<NA>") and not isinstance(label, str)):
            return label
        text = as_text(label)
        return self.labels.get(str(column), {}).get(text) or (text if text in STAND_INS else HIDDEN)

    def only(self, columns: Iterable[object]) -> "Aliases":
        kept = set(columns)
        return Aliases(
            {name: reason for name, reason in self.reasons.items() if name in kept},
            {name: labels for name, labels in self.labels.items() if name in kept},
        )

    def __or__(self, other: "Aliases") -> "Aliases":
        """Where both know a column or a value, the first is kept, so that an alias never changes."""
        names = {**self.labels, **other.labels}
        labels = {name: {**other.labels.get(name, {}), **self.labels.get(name, {})} for name in names}
        return Aliases({**other.reasons, **self.reasons}, labels)


_in_use = Aliases()


def use_aliases(aliases: Aliases) -> None:
    """Word labels by these from now on. Opening a study does it, and forked workers inherit them."""
    global _in_use
    _in_use = aliases


def aliases_in_use() -> Aliases:
    return _in_use


@contextmanager
def using(aliases: Aliases) -> Iterator[None]:
    """For the results of a model, which may be another study's."""
    before = _in_use
    use_aliases(aliases)
    try:
        yield
    finally:
        use_aliases(before)


def is_private(column: object) -> bool:
    return _in_use.is_private(column)


def shown(column: object, label: Any) -> Any:
    """A label of `column` as a page may show it: itself, or its alias if the open study hides the column."""
    return _in_use.shown(column, label)


def as_text(value: Any) -> str:
    """One spelling for a value, whether it comes as 17, 17.0 or "17"."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value) + 0.0:.15g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date) else str(value)
