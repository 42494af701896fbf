"""The front page's figure: the first relation that is told, or else the gaps, or else one column's values."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.text import Text

from stagebook.display import theme
from stagebook.display.aliases import aliases_in_use, is_private
from stagebook.display.figures import panel, titled_picture
from stagebook.display.headings import heading, short_names
from stagebook.display.panels import LIGHT, label_rows, percent_ticks
from stagebook.display.words import FEWEST_NAMED, listing, quoted
from stagebook.explore.columns import Column, read_column
from stagebook.explore.contrasts import ACROSS, UP, Plot, draw_contrast
from stagebook.explore.distributions import MOST_BARS, draw_bars, draw_histogram, set_ticks
from stagebook.explore.target import TargetSummary
from stagebook.explore.wording import share
from stagebook.language import N_, tr
from stagebook.overview.cycles import CYCLES, Cycle
from stagebook.overview.directions import Relation, in_units
from stagebook.overview.layout import Layout
from stagebook.overview.next_studies import likely_outcomes
from stagebook.overview.relations import Highlights

SIZE = (7.5, 3.3)
TYPE_SIZE = 12
"""A phone shows the figure at half its size."""
ROOM = 1.6
LABEL_WIDTH = 32
FEWEST_ROWS = 20
"""A histogram of fewer would show single rows."""
IN_UNITS = {
    "day": N_("{column}, in days"),
    "hour": N_("{column}, in hours"),
    "minute": N_("{column}, in minutes"),
    "second": N_("{column}, in seconds"),
}


def overview_picture(layout: Layout, highlights: Highlights) -> dict[str, str] | None:
    """Only of public columns. None if there is nothing to draw."""
    ax, public = panel("", SIZE), [name for name in layout.rows if not is_private(name)]
    public = [name for name in public if name not in aliases_in_use().headers]
    told = next((one for one in highlights.strongest if set(one.columns) <= set(public)), None)
    title = (
        _relation(ax, told, layout, highlights)
        if told
        else _gaps(ax, layout.rows[public]) or _values(ax, public, layout)
    )
    if not title:
        return None
    ax.tick_params(labelsize=TYPE_SIZE)
    for text in ax.figure.findobj(Text):
        text.set_fontsize(TYPE_SIZE)
    return titled_picture(title, ax.figure)


def _relation(ax: Axes, told: Relation, layout: Layout, highlights: Highlights) -> str:
    by, outcome = told.columns
    if cycle := next((one for one in CYCLES if one.shape == told.shape), None):
        _cycle(ax, cycle, outcome, layout)
        ax.figure.set_label(told.message)
        title = tr("How does {outcome} follow the {cycle}?", outcome=quoted(outcome), cycle=tr(cycle.noun))
    else:
        outcomes = likely_outcomes(layout)
        if by in outcomes and outcome not in outcomes and len(highlights.column(by).labels) == 2:
            by, outcome = outcome, by
        first, second = (_with_unit(highlights.column(name), layout) for name in (by, outcome))
        draw_contrast(Plot(ax, [first.name, second.name], ROOM), first, second.with_positive_last())
        title = tr("How does {outcome} go with {by}?", outcome=quoted(outcome), by=quoted(by))
    if ax.collections:
        ax.figure.supxlabel(tr("Shaded: the middle half of the rows, around their median."), color=theme.MUTED)
    elif ax.lines:
        ax.figure.supxlabel(tr("The dotted line is the share among all rows."), color=theme.MUTED)
    return title


def _with_unit(column: Column, layout: Layout) -> Column:
    measure = in_units(column, layout)
    unit = getattr(measure, "unit", "")
    return replace(measure, name=tr(IN_UNITS[unit], column=column.name)) if unit else measure


def _cycle(ax: Axes, cycle: Cycle, name: str, layout: Layout) -> None:
    """The quartiles in each phase that has enough rows. A column that is mostly one value moves only in its mean."""
    assert layout.time
    moments = layout.time.moments
    column = _with_unit(read_column(layout.rows.loc[moments.index, name], "number"), layout)
    phases = pd.Series(column.values).groupby((cycle.slots(moments) - cycle.first) % cycle.length).describe()
    phases = phases[phases["count"] >= min(FEWEST_NAMED, phases["count"].median())].reindex(range(cycle.length))
    average = "median" if phases["50%"].nunique() > 1 else "mean"
    ax.fill_between(phases.index, phases["25%"], phases["75%"], color=LIGHT, alpha=0.6, linewidth=0)
    ax.plot(
        phases["50%" if average == "median" else "mean"], "o-", color=theme.ACCENT, markersize=4, label=heading(average)
    )
    step = 1 + cycle.length // 8
    ax.set_xticks(range(0, cycle.length, step), np.roll(cycle.names("abbreviated"), -cycle.first)[::step])
    set_ticks(ax.yaxis, column)
    plot = Plot(ax, [column.name], ROOM)
    plot.name_axes("", plot.name(column, UP))
    ax.legend()


def _gaps(ax: Axes, rows: pd.DataFrame) -> str:
    shares = rows.isna().mean().sort_values(ascending=False, kind="stable")
    if (shares := shares[shares > 0].head(MOST_BARS)).empty:
        return ""
    bars = ax.barh(range(len(shares)), shares, 0.7, color=theme.ACCENT)
    ax.bar_label(bars, list(map(share, shares)), padding=3, color=theme.MUTED)
    label_rows(ax, shares.index.tolist(), LABEL_WIDTH)
    ax.set(xlim=(0, 1.15 * shares.max()), ylim=(len(shares), -1), xlabel=tr("share of the rows that lack a value"))
    percent_ticks(ax.xaxis)
    columns = listing(tr("{label} ({share})", label=quoted(name), share=share(part)) for name, part in shares.items())
    ax.figure.set_label(tr("There are gaps in {columns}.", columns=columns))
    return tr("Where are values missing?")


def _values(ax: Axes, public: list[str], layout: Layout) -> str:
    """Of the likeliest outcome, or else of the first measure."""
    kinds = layout.table.kinds
    for name in dict.fromkeys([*likely_outcomes(layout), *public]):
        if name not in public or name in layout.structural or kinds[name] not in ("number", "category"):
            continue
        column = read_column(layout.rows[name], kinds[name])
        if not column.relatable or len(column.present) < FEWEST_ROWS:
            continue
        if column.ordered:
            draw_histogram(ax, column)
            ax.set(xlabel=short_names([name], 2 * ACROSS)[name], ylabel=tr("rows"))
        else:
            draw_bars(ax, column.pooled(MOST_BARS), LABEL_WIDTH)
        ax.figure.set_label(TargetSummary(column).sentence())
        return tr("Which values does {column} take?", column=quoted(name))
    return ""
