"""Test results as they appear in sentences and tables."""

from bisect import bisect
from math import isnan

from stagebook.display.blocks import Formats
from stagebook.display.panels import meter
from stagebook.display.words import UNDEFINED, count, p_value, percent
from stagebook.language import N_, NC_, tr, trc

# Cohen's conventions for a correlation.
WEAK = 0.1
MODERATE = 0.3
STRONG = 0.5
DEGREES = (NC_("strength", "slight"), NC_("strength", "weak"), NC_("strength", "moderate"), NC_("strength", "strong"))
STRENGTHS = (
    N_("Slight, {strength:.2f}."),
    N_("Weak, {strength:.2f}."),
    N_("Moderate, {strength:.2f}."),
    N_("Strong, {strength:.2f}."),
)
OF_BANDS = " of bands"
TITLE_WIDTH, NOTE_WIDTH = 60, 44
"""The columns of text that a name may take above a panel."""

CHANCE = N_(
    "q allows for the number of tests: among results with q of 0.05 or less, about 1 in 20 at most is a fluke. "
    "None counts unless the least q is 0.025 or less."
)
TWO_TRIES = N_("Where a number or a date is tested both as it is and in bands, its p is doubled.")
GROUPED = N_("p and q allow for rows that belong together, such as those of one group or one stretch of time.")


def two_places(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:z.2f}"


def share(value: float) -> str:
    """A percentage, with a decimal only where it is close to none or all."""
    return percent(value, 1 if 0 < value < 0.0995 or 0.99 < value < 1 else 0)


def degree(strength: float) -> str:
    return trc("strength", _graded(strength, DEGREES))


def strength_sentence(strength: float) -> str:
    return tr(_graded(round(strength, 2), STRENGTHS), strength=strength)


def _graded(strength: float, words: tuple[str, ...]) -> str:
    return words[bisect((WEAK, MODERATE, STRONG), strength)]


def strength_note(strength: float, by: str = "") -> str:
    """Under a panel's title."""
    return " · ".join(
        filter(None, [by and trc("panel", "by {column}", column=by), degree(strength), f"{strength:.2f}"])
    )


def shown_test(test: object) -> str:
    if not isinstance(test, str):
        return UNDEFINED
    plain = test.removesuffix(OF_BANDS)
    return trc("test", plain) if plain == test else tr("{test} of bands", test=trc("test", plain))


def unseen(strength: float) -> str:
    """What a test that finds nothing leaves open."""
    if strength >= STRONG:
        return tr("With so little evidence, even a strong relation could go unseen.")
    return tr(
        "A relation weaker than about {strength:.2f}, on a scale from 0 to 1, could go unseen.",
        strength=max(strength, 0.01),
    )


def sampled(used: int, available: int) -> str:
    return (
        tr("Measured on a fixed random sample of {used:,} of the {rows}.", used=used, rows=count(available, "row"))
        if used < available
        else ""
    )


FORMATS: Formats = {
    "strength": meter,
    "share": share,
    "rho": two_places,
    "test": shown_test,
    "p": p_value,
    "q": p_value,
}
