"""The map of strengths: a triangle in which each name ends its own row and heads its own column.

No label is slanted or given twice, which leaves it narrow enough to keep its type legible on a phone.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stagebook.display import theme
from stagebook.display.figures import SHADES, canvas
from stagebook.display.headings import short_names
from stagebook.display.labels import width_of
from stagebook.display.panels import SMALL
from stagebook.explore.wording import MODERATE
from stagebook.language import tr

MOST_MAPPED = 16
"""More would leave a cell too narrow for its number."""
# In inches.
ALL_CELLS = 3.2
LARGEST_CELL = 0.42
LINE = 0.29
CHARACTER = 0.062
MARGIN = 0.1


def draw_map(ax: Axes | None, strengths: pd.DataFrame, tests: pd.DataFrame, columns: int, sentence: str) -> Axes:
    """`strengths` are of some of the `columns`, and `sentence` ends the alt text."""
    import seaborn as sns

    size = len(strengths)
    labels = list(short_names(strengths.index, 26, 2).values())
    cell = min(LARGEST_CELL, ALL_CELLS / max(size - 1, 1))
    ends = [at * cell + CHARACTER * max(map(width_of, label.split("\n"))) for at, label in enumerate(labels)]
    width = max([ALL_CELLS, *ends]) + MARGIN
    alt = tr("Map of how closely {n} columns go together. {sentence}", n=size, sentence=sentence)
    ax = canvas(ax, alt, (width + MARGIN, 0.65 + max(LINE, 0.8 * cell) * max(size, 1)))
    if strengths.empty:
        ax.text(0.5, 0.5, tr("No pairs to map"), ha="center", color=theme.MUTED, transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    above = np.triu(np.ones(strengths.shape, bool))
    plain = {"xticklabels": False, "yticklabels": False, "cbar": False}
    sns.heatmap(strengths.to_numpy(), mask=above, cmap=SHADES, vmin=0, vmax=1, linewidths=1, ax=ax, **plain)
    _write_strengths(ax, strengths.index.tolist(), tests, SMALL if size > 12 else SMALL + 1)
    for at, label in enumerate(labels):
        ax.text(at + 0.04 / cell, at + 0.5, label, va="center", size=SMALL + 0.5, linespacing=1.1, in_layout=False)
    ax.set_xlim(0, width / cell)
    notes = [tr("Strength, from 0 (pale) to 1 (dark)"), tr("Each cell joins the names above it and beside it")]
    if columns > MOST_MAPPED:
        notes.append(tr("{n} closest of {columns:,} columns", n=size, columns=columns))
    ax.set_title("\n".join(notes), size=SMALL + 0.5, weight="normal", color=theme.MUTED)
    return ax


def _write_strengths(ax: Axes, mapped: list[str], tests: pd.DataFrame, size: float) -> None:
    tests = tests[tests.clear & (tests.strength >= MODERATE)]
    for pair in tests[tests["first"].isin(mapped) & tests["second"].isin(mapped)].itertuples():
        across, down = sorted([mapped.index(pair.first), mapped.index(pair.second)])
        word = f"{pair.strength:.2f}".removeprefix("0").replace("1.00", "1")
        colour = "white" if pair.strength > 0.38 else theme.INK
        ax.text(across + 0.5, down + 0.5, word, ha="center", va="center", size=size, color=colour, in_layout=False)
