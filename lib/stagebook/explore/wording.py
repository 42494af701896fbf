"""Test results as they appear in sentences and tables."""

from html import escape
from math import isnan

from stagebook.display import theme
from stagebook.display.blocks import Formats, Html
from stagebook.display.words import UNDEFINED, count, percent

KEY = "A band or a box holds the middle half of the rows. A dotted line is the share among all rows."
CHANCE = "q allows for the number of tests: among results with q of 0.05 or less, about 1 in 20 at most is a fluke."


def probability(p: float) -> str:
    return UNDEFINED if isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def two_places(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:z.2f}"


def share(value: float) -> str:
    """A percentage, with a decimal only where it is close to none or all."""
    return percent(value, 1 if 0 < value < 0.0995 or 0.99 < value < 1 else 0)


def degree(strength: float) -> str:
    return "strong" if strength >= 0.5 else "moderate" if strength >= 0.3 else "weak" if strength >= 0.1 else "slight"


def meter(strength: float) -> str:
    """A number from 0 to 1 with a bar beside it, so that a table reads as a chart."""
    if isnan(strength):
        return UNDEFINED
    fill = f"linear-gradient(90deg,{theme.ACCENT} {strength:.0%},{theme.RULE} 0)"
    bar = f'<span style="display:inline-block;width:3.5em;height:.55em;background:{fill}"></span>'
    return Html(f"{strength:.2f}&nbsp;{bar}")


def aside(*sentences: str) -> str:
    text = " ".join(filter(None, sentences))
    return text and Html(f'<p class="aside">{escape(text)}</p>')


def sampled(used: int, available: int) -> str:
    return (
        f"Measured on a fixed random sample of {used:,} of the {count(available, 'row')}." if used < available else ""
    )


FORMATS: Formats = {"strength": meter, "share": share, "rho": two_places, "p": probability, "q": probability}
