"""Scores with their intervals, in tables and in charts."""

from collections.abc import Mapping, Sequence
from typing import Any

from stagebook.display import theme
from stagebook.display.blocks import Html, markup
from stagebook.display.words import shorten
from stagebook.measures import Measure

Written = Mapping[str, float | None]


def with_range(measure: Measure, score: Written) -> Html:
    """The value, and its interval in small type."""
    interval = measure.write_range(score) if score["low"] != score["high"] else ""
    return Html(
        markup(measure.write(score["value"])) + (f' <span class="range">{markup(interval)}</span>' * bool(interval))
    )


def chart_size(lines: int) -> tuple[float, float]:
    return 6.0, 0.75 + 0.29 * lines


def draw_intervals(ax: Any, scores: Mapping[str, Any], colours: Sequence[str] | None = None) -> None:
    """One line per score, from the top down: a dot for the value and a bar for its interval."""
    for line, (score, colour) in enumerate(zip(scores.values(), colours or [theme.ACCENT] * len(scores), strict=True)):
        ax.plot([score.low, score.high], [line, line], color=colour, linewidth=2.5, alpha=0.45, solid_capstyle="round")
        ax.plot(score.value, line, "o", color=colour)
    ax.set_yticks(range(len(scores)), [shorten(label, 32) for label in scores])
    ax.set_ylim(len(scores) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, labelcolor=theme.INK)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")
