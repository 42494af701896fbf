"""Scores with their intervals, in tables and in charts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stagebook.display import theme
from stagebook.display.blocks import Html, annotated, grid, markup, ranged
from stagebook.display.labels import wrapped
from stagebook.display.measures import Measure, measure
from stagebook.display.words import UNDEFINED, largest_of, model_name
from stagebook.language import tr

Written = Mapping[str, float | None]


def with_range(kind: Measure, score: Written, beside: Iterable[Written] = ()) -> Html:
    """The value, and its interval in brackets and small type, in one unit with the scores `beside` it."""
    largest = largest_of(one[end] for one in (score, *beside) for end in ("value", "high"))
    interval = "" if score["low"] == score["high"] else kind.write_range(score, largest=largest)
    return ranged(kind.write(score["value"], largest=largest), interval)


def score_table(columns: Mapping[str, Mapping[str, Written | str]], names: Iterable[str]) -> Html:
    """A line for each of the named scores, with its meaning. A column holds scores, or words about them, by name."""
    lines = []
    for name in names:
        kind = measure(name)
        label = annotated(kind.title, kind.meaning)
        cells = [column.get(name, UNDEFINED) for column in columns.values()]
        scores = [cell for cell in cells if not isinstance(cell, str)]
        lines.append([label, *(cell if isinstance(cell, str) else with_range(kind, cell, scores) for cell in cells)])
    return grid([tr("Score"), *columns], lines)


def contenders_table(lines: Mapping[str, Mapping[str, Any]], title: str) -> Html:
    """A line for each contender, such as a candidate or a class, and a column for each of its `Score`s."""
    names = list(dict.fromkeys(name for scores in lines.values() for name in scores))
    columns = {name: {label: own[name].to_dict() for label, own in lines.items() if name in own} for name in names}

    def cell(label: str, name: str) -> str:
        column = columns[name]
        return with_range(measure(name), column[label], column.values()) if label in column else UNDEFINED

    cells = [[label, *(cell(label, name) for name in names)] for label in lines]
    return grid([title, *(measure(name).title for name in names)], cells)


def chart_size(lines: int) -> tuple[float, float]:
    return 6.0, 0.75 + 0.29 * lines


def draw_intervals(ax: Any, scores: Mapping[str, Any], colours: Sequence[str] | None = None) -> None:
    """One line per score, from the top down: a dot for the value and a bar for its interval."""
    for line, (score, colour) in enumerate(zip(scores.values(), colours or [theme.ACCENT] * len(scores), strict=True)):
        ax.plot([score.low, score.high], [line, line], color=colour, linewidth=2.5, alpha=0.45, solid_capstyle="round")
        ax.plot(score.value, line, "o", color=colour)
    ax.set_yticks(range(len(scores)), wrapped(scores, 30))
    ax.set_ylim(len(scores) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, labelcolor=theme.INK)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")


def labelled_model(label: str) -> str:
    """A translated name has under it the label that code and parameters take."""
    name = model_name(label)
    return name if name == label else annotated(name, Html(f"<code>{markup(label)}</code>"))
