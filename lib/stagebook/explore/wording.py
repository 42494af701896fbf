"""Test results as they appear in sentences and tables."""

from html import escape

from stagebook.display.blocks import Formats, Html
from stagebook.display.words import UNDEFINED, count, percent

CHANCE = "q allows for the number of tests: among results with q of 0.05 or less, about 1 in 20 at most is a fluke."


def probability(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def two_places(value: float) -> str:
    return UNDEFINED if value != value else f"{value:z.2f}"


def share(value: float) -> str:
    """A percentage, with a decimal only where it is close to none or all."""
    return percent(value, 1 if 0 < value < 0.0995 or 0.99 < value < 1 else 0)


def degree(strength: float) -> str:
    return "strong" if strength >= 0.5 else "moderate" if strength >= 0.3 else "weak" if strength >= 0.1 else "slight"


def meter(strength: float) -> Html:
    """A number from 0 to 1 with a bar beside it, so that a table reads as a chart."""
    return Html(f'{strength:.2f} <meter value="{strength:.2f}" aria-hidden="true"></meter>')


def aside(*sentences: str) -> str:
    text = " ".join(filter(None, sentences))
    return text and Html(f'<p class="aside">{escape(text)}</p>')


def sampled(used: int, available: int) -> str:
    return (
        f"Measured on a fixed random sample of {used:,} of the {count(available, 'row')}." if used < available else ""
    )


FORMATS: Formats = {"strength": meter, "rho": two_places, "p": probability, "q": probability}
