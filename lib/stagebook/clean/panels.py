"""A column before and after cleaning, as a small picture."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from stagebook.clean.imputer import MISSING
from stagebook.display import theme
from stagebook.display.aliases import is_private, shown
from stagebook.display.figures import panel
from stagebook.display.labels import shorten, width_of, wrapped
from stagebook.display.words import FEWEST_NAMED, are_years, numbers
from stagebook.language import tr, trc

BINS = 20
MOST_LABELS = 5


def before_and_after(before: pd.Series, after: pd.Series, title: str = "") -> Axes:
    ax = panel(tr("{column} before and after cleaning", column=before.name), (2.9, 2.2))
    draw = _labels if after.dtype.kind == "O" else _numbers
    draw(ax, before, after)
    ax.set_title(title or shorten(before.name, 30), pad=16)
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=8, handlelength=1, borderaxespad=0, borderpad=0.1
    )
    ax.tick_params(labelsize=8)
    return ax


def _numbers(ax: Axes, before: pd.Series, after: pd.Series) -> None:
    """Histograms over the cleaned range. Values missing or beyond it get their own bars: -999 squeezes nothing."""
    old, new = (values.to_numpy(float, na_value=np.nan) for values in (before, after))
    edges = _edges(new[np.isfinite(new)], whole=bool((old[np.isfinite(old)] % 1 == 0).all()))
    places = np.arange(len(edges))  # bins are drawn one unit wide, whatever the scale
    ax.stairs(
        np.histogram(old[np.isfinite(old)], edges)[0],
        places,
        fill=True,
        color=theme.BASELINE,
        label=trc("cleaning", "before"),
    )
    ax.stairs(
        np.histogram(new[np.isfinite(new)], edges)[0],
        places,
        color=theme.ACCENT,
        linewidth=1.4,
        label=trc("cleaning", "after"),
    )
    marks = [tick for tick in MaxNLocator(3).tick_values(edges[0], edges[-1]) if edges[0] <= tick <= edges[-1]]
    if sum(map(width_of, numbers(marks))) > 14:  # long numbers would overlap
        marks = marks[::2]
    ticks = dict(zip(np.interp(marks, edges, places).tolist(), numbers(marks, is_year=are_years(old)), strict=True))
    unit = places[-1] / 4
    place = 1.4 * unit
    for label, rows in (
        (trc("tick", "beyond"), (old < edges[0]) | (old > edges[-1])),
        (trc("tick", "gap"), np.isnan(old)),
    ):
        if rows.any():
            ax.bar(places[-1] + place, rows.sum(), unit / 3, color=theme.BASELINE)
            ticks[places[-1] + place] = label
            place += 1.6 * unit
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.set_ylabel(tr("rows"))


def _edges(values: np.ndarray, *, whole: bool) -> np.ndarray:
    """Whole numbers get bins of a whole width, which shows no false comb."""
    low, high = values.min(), values.max()
    if low == high or (whole and 1 <= high - low < 10 * BINS):
        low, high = np.floor(low + 0.5), np.floor(high + 0.5)
        width = np.ceil((high - low + 1) / BINS)
        return low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)
    return np.linspace(low, high, BINS + 1)


def _labels(ax: Axes, before: pd.Series, after: pd.Series) -> None:
    """Bars for the labels that changed most, and then the commonest."""
    sides = {"before": before, "after": after}
    if is_private(before.name):
        sides = {side: values.map(partial(shown, before.name)) for side, values in sides.items()}
    counts = pd.DataFrame({side: values.astype("str").value_counts() for side, values in sides.items()}).fillna(0)
    counts = counts.assign(change=(counts.after - counts.before).abs()).sort_index()
    fit_to_show = counts[(counts.before >= FEWEST_NAMED) | (counts.index == MISSING)]
    named = fit_to_show.sort_values(["change", "after"], ascending=False, kind="stable").head(MOST_LABELS)
    lines = list(zip(wrapped(named.index, 16), named.before, named.after, strict=True))
    lines.sort(key=lambda line: -line[2])
    others = counts.drop(named.index).sum()
    lines += [(tr("(the rest)"), others.before, others.after), (tr("(gap)"), before.isna().sum(), after.isna().sum())]
    labels, old, new = zip(*(line for line in lines if line[1] or line[2]), strict=True)
    places = np.arange(len(labels))
    ax.barh(places - 0.2, old, 0.4, color=theme.BASELINE, label=trc("cleaning", "before"))
    ax.barh(places + 0.2, new, 0.4, color=theme.ACCENT, label=trc("cleaning", "after"))
    ax.set_yticks(places, labels)
    ax.invert_yaxis()
    ax.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    ax.set_xlabel(tr("rows"))
