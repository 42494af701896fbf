"""Numbers and names as they appear in sentences."""

import math
import re
from collections.abc import Iterable
from typing import Any

from stagebook.display.labels import shorten, told_apart
from stagebook.language import NC_, catalogue, language, tr, trc, with_commas

UNDEFINED = "–"
FEWEST_NAMED = 5
"""A label, a word or a typical value from fewer rows could point to a person, so no page shows it."""
MOST_QUOTED = 160
"""Columns of text. A survey's question fits."""
MOST_DIGITS = 10
"""Values that differ only beyond these differ by rounding."""
FEWEST_MYRIADS = 100_000
"""Below this, the digits are no longer than 万 with its decimals."""
FIRST_YEAR, LAST_YEAR = 1500, 2199
JUDGED_YEARS = 1000
"""A time budget, in values."""
PER_ACTION = NC_("model", "{label}, per action")
"""The label of a candidate that is made from another."""


def number(value: float | None, digits: int = 3, *, largest: float = 0, is_year: bool = False) -> str:
    """Round to `digits` significant digits, but never round away a whole part: 0.0123, 12.3, 12,345.

    A language that counts in myriads gives a large one at least a digit more: 12.35万, 1.235亿.
    It goes by the `largest` beside it, so that 0.85万 and 10.41万 can be compared, and so can 8.02e+11
    and 1.76e+13. A figure on the scale of a column that `are_years` has no thousands mark: 1971.4.
    """
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    if is_year and 100 <= abs(value) < 1e5:
        return f"{round(value, max(1, digits - 4)):.10g}"
    size = max(abs(value), largest) if abs(value) >= FEWEST_MYRIADS else abs(value)
    if size < 1e-5 or (size >= 1e13 and (size >= 1e16 or not counts_in_myriads())):
        return f"{value:.{digits - 1}e}"
    beside = max(abs(value), largest)
    if beside >= FEWEST_MYRIADS and abs(value) >= min(1e4, beside / 20) and counts_in_myriads():
        return _in_myriads(value, digits + 1)
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def are_years(values: Any) -> bool:
    """Whether a list or an array of numbers reads as years. It may hold zeros for "never", and a few slips."""
    known = [value for value in values[:: len(values) // JUDGED_YEARS + 1] if value and math.isfinite(value)]
    return bool(sum(FIRST_YEAR <= value <= LAST_YEAR and value % 1 == 0 for value in known) > 0.8 * len(known))


def myriads() -> dict[float, str]:
    """The units, largest first."""
    return {1e12: trc("number", "{n}e12"), 1e8: trc("number", "{n}e8"), 1e4: trc("number", "{n}e4")}


def counts_in_myriads() -> bool:
    """The catalogue of a language that has no such units keeps the English."""
    return not trc("number", "{n}e4").endswith("e4")


def _in_myriads(value: float, digits: int) -> str:
    units = myriads()
    unit = next((size for size in units if abs(float(f"{value:.{digits}g}")) >= size), min(units))
    written = f"{value / unit:.{max(0, digits - 1 - math.floor(math.log10(abs(value) / unit)))}f}"
    return units[unit].format(n=written.rstrip("0").rstrip(".") if "." in written else written)


def digits_apart(values: Iterable[float | None], digits: int = 3) -> int:
    """How many digits `number` needs to tell all these apart, as it must the ends of a range or of bands."""
    known = {float(f"{value:.{MOST_DIGITS}g}") for value in values if value is not None and math.isfinite(value)}
    largest = largest_of(known)
    for more in range(digits, MOST_DIGITS):
        if len({number(one, more, largest=largest) for one in known}) == len(known):
            return more
    return MOST_DIGITS


def largest_of(values: Iterable[float | None]) -> float:
    return max((abs(value) for value in values if value is not None and math.isfinite(value)), default=0)


def digits_in_column(values: Iterable[float | None], digits: int = 3) -> int:
    """The same for a column's values, where close ones may be equal: their range shows in the last two digits."""
    known = sorted(float(value) for value in values if value is not None and math.isfinite(value))
    if (apart := digits_apart(known, digits)) == digits:
        return digits
    size, reach = max(abs(known[0]), abs(known[-1])), known[-1] - known[0]
    return min(apart, max(digits, 2 + math.floor(math.log10(size)) - math.floor(math.log10(reach))))


def numbers(values: Iterable[float | None], digits: int = 3, *, largest: float = 0, is_year: bool = False) -> list[str]:
    """Each as by `number`, with the digits that tell them apart: 42.03 and 42.06."""
    listed = list(values)
    needed, largest = digits_apart(listed, digits), largest_of([*listed, largest])
    return [number(value, needed, largest=largest, is_year=is_year) for value in listed]


def as_typed(values: Iterable[float]) -> list[str]:
    """Settings, such as costs, with every digit that their author gave: 0.5 and 98.765万."""
    return [without_last_zeros(written) for written in numbers(values, MOST_DIGITS)]


def without_last_zeros(written: str) -> str:
    return re.sub(r"(\.\d*[1-9])0+$", r"\1", written)


def span(low: str, high: str) -> str:
    """Of two figures that are already worded."""
    return tr("{low} to {high}", low=low, high=high)


def percent(share: float | None, decimals: int = 0) -> str:
    """A share as a percentage. Only nothing reads 0%, and only everything reads 100%."""
    if share is None or not math.isfinite(share):
        return UNDEFINED
    step = 10.0 ** -(decimals + 2)
    if 0 < share <= step / 2:
        return f"<{step:.{decimals}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{decimals}%}"
    return f"{share:z.{decimals}%}"


def p_value(p: float) -> str:
    """`0.042`, or `<0.001`."""
    if math.isnan(p):
        return UNDEFINED
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def count(how_many: int, noun: str, plural: str = "") -> str:
    """`1 row`, `2,000 rows`. A noun that is not written out in the call is marked with `language.noun`."""
    forms = f"{{n}} {noun}", f"{{n}} {plural or noun + 's'}"
    return catalogue(language()).npgettext("count", *forms, int(how_many)).replace("{n}", f"{how_many:,}")


def model_name(label: str) -> str:
    """A candidate's label as pages show it. The stock ones are marked with `NC_("model", ...)`; a user's stays."""
    if (base := label.removesuffix(PER_ACTION.removeprefix("{label}"))) != label:
        return trc("model", PER_ACTION, label=model_name(base))
    return trc("model", label)


def quoted(name: object) -> str:
    """A column's name or a label, set apart from the sentence around it."""
    return f"“{shorten(name, MOST_QUOTED)}”"


def quoted_model(label: str) -> str:
    return quoted(model_name(label))


def listing(items: Iterable[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = list(items)
    if len(words) > most:
        return tr("{items} and {more:,} more", items=with_commas(words[: most - 1]), more=len(words) - most + 1)
    if len(words) < 2:
        return "".join(words)
    return tr("{items} and {last}", items=with_commas(words[:-1]), last=words[-1])


def names(items: Iterable[object], most: int = 5) -> str:
    """A listing of quoted names."""
    listed = list(items)
    shown = [f"“{name}”" for name in told_apart(listed[:most], MOST_QUOTED)]
    return listing([*shown, *map(str, listed[most:])], most)
