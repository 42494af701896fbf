"""Test results as they appear in sentences and tables."""

from math import isnan

from stagebook.display.blocks import Formats
from stagebook.display.panels import meter
from stagebook.display.words import UNDEFINED, count, p_value, percent

# Cohen's conventions for a correlation.
WEAK = 0.1
MODERATE = 0.3
STRONG = 0.5

KEY = "A band or a box holds the middle half of the rows. A dotted line is the share among all rows."
CHANCE = (
    "q allows for the number of tests: among results with q of 0.05 or less, about 1 in 20 at most is a fluke. "
    "None counts unless the least q is 0.025 or less."
)
GROUPED = "p and q allow for rows that belong together, such as those of one group or one stretch of time."


def two_places(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:z.2f}"


def share(value: float) -> str:
    """A percentage, with a decimal only where it is close to none or all."""
    return percent(value, 1 if 0 < value < 0.0995 or 0.99 < value < 1 else 0)


def degree(strength: float) -> str:
    if strength >= STRONG:
        return "strong"
    if strength >= MODERATE:
        return "moderate"
    return "weak" if strength >= WEAK else "slight"


def unseen(strength: float) -> str:
    """What a test that finds nothing leaves open."""
    if strength >= STRONG:
        return "With so little evidence, even a strong relation could go unseen."
    return f"A relation weaker than about {max(strength, 0.01):.2f}, on a scale from 0 to 1, could go unseen."


def sampled(used: int, available: int) -> str:
    return (
        f"Measured on a fixed random sample of {used:,} of the {count(available, 'row')}." if used < available else ""
    )


FORMATS: Formats = {"strength": meter, "share": share, "rho": two_places, "p": p_value, "q": p_value}
