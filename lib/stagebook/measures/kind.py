"""A kind of score: what it means, and how it is written."""

from collections.abc import Mapping
from typing import NamedTuple

from stagebook.display.words import UNDEFINED, number, percent


class Measure(NamedTuple):
    title: str
    higher_is_better: bool
    style: str
    """`percent`, `ratio` (three decimals) or `amount` (in the target's units)."""
    meaning: str

    @property
    def inline(self) -> str:
        """The title as it stands inside a sentence."""
        return self.title[0].lower() + self.title[1:] if self.title[1:2].islower() else self.title

    def write(self, value: float | None) -> str:
        if value is None or value != value:
            return UNDEFINED
        if self.style == "percent":
            return percent(value, 1)
        return f"{value:z.3f}" if self.style == "ratio" and abs(value) < 100 else number(value)

    def write_range(self, score: Mapping[str, float | None]) -> str:
        return "" if score["low"] is None else f"{self.write(score['low'])} to {self.write(score['high'])}"
