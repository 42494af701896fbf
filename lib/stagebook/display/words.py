"""Numbers and names as they appear in sentences."""

import math
from collections.abc import Iterable

UNDEFINED = "–"
FEWEST_NAMED = 5
"""A label, a word or a typical value from fewer rows could point to a person, so no page shows it."""


def number(value: float | None, digits: int = 3) -> str:
    """Round to `digits` significant digits, but never round away a whole part: 0.0123, 12.3, 12,345."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e13:
        return f"{value:.{digits - 1}e}"
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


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
    """`1 row`, `2,000 rows`."""
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"


def shorten(text: object, width: int = 40) -> str:
    """One line of at most `width` columns, in which a Chinese character takes two."""
    line, used = " ".join(str(text).split()), 0
    for position, character in enumerate(line):
        used += 2 if character >= "\u2e80" else 1
        if used > width:
            return line[: max(1, position - 1)] + "…"
    return line


def quoted(name: object) -> str:
    """A column's name or a label, set apart from the sentence around it."""
    return f"“{shorten(name, 60)}”"


def listing(items: Iterable[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def names(items: Iterable[object], most: int = 5) -> str:
    """A listing of quoted names."""
    return listing(map(quoted, items), most)
