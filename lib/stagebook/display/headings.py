"""Tables of a DataFrame whose columns' names are keys: they stay English in `to_frame()`, and are worded when shown."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from stagebook.display.aliases import aliases_in_use
from stagebook.display.blocks import Formats, Html, table
from stagebook.display.labels import told_apart, wrapped
from stagebook.display.words import digits_in_column, number
from stagebook.language import NC_, trc

NAMING = ("column", "first", "second", "depends on")
"""The keys whose cells are names of the user's columns."""
HEADINGS = (
    NC_("heading", "column"),
    NC_("heading", "first"),
    NC_("heading", "second"),
    NC_("heading", "depends on"),
    NC_("heading", "strength"),
    NC_("heading", "shape"),
    NC_("heading", "test"),
    NC_("heading", "statistic"),
    NC_("heading", "rho"),
    NC_("heading", "rows"),
    NC_("heading", "p"),
    NC_("heading", "q"),
    NC_("heading", "gaps"),
    NC_("heading", "share"),
    NC_("heading", "verdict"),
    NC_("heading", "count"),
    NC_("heading", "distinct"),
    NC_("heading", "mean"),
    NC_("heading", "std"),
    NC_("heading", "variance"),
    NC_("heading", "min"),
    NC_("heading", "median"),
    NC_("heading", "max"),
    NC_("heading", "mode"),
    NC_("heading", "mode share"),
    NC_("heading", "skew"),
    NC_("heading", "shortest"),
    NC_("heading", "median length"),
    NC_("heading", "longest"),
    NC_("heading", "step"),
    NC_("heading", "what it does"),
    NC_("heading", "cells"),
    NC_("heading", "change"),
    NC_("heading", "outliers"),
    NC_("heading", "lower limit"),
    NC_("heading", "upper limit"),
    NC_("heading", "rule"),
    NC_("heading", "action"),
    NC_("heading", "why it is left out"),
    NC_("heading", "left out"),
    NC_("heading", "setting"),
    NC_("heading", "made by"),
    NC_("heading", "in the training rows"),
    NC_("heading", "encoder"),
    NC_("heading", "features"),
    NC_("heading", "what comes out"),
    NC_("heading", "component"),
    NC_("heading", "strongest loadings (correlations)"),
)


def headed_table(
    frame: pd.DataFrame,
    formats: Formats | None = None,
    *,
    most: int = 30,
    by_line: Sequence[str] = (),
    years: Collection[str] = (),
) -> Html:
    """As `table`. The figures in the columns `by_line` get the digits that tell them apart within each line.

    `years` are the lines, by the index, in which those figures are years.
    """
    lines = frame.reset_index(drop=frame.index.name is None)
    naming, formats = [key for key in NAMING if key in lines], dict(formats or {})
    short = short_names(lines[naming].head(most).stack().dropna(), 60) if naming else {}
    formats |= dict.fromkeys(naming, lambda name: short.get(name, number(None)))
    figures = lines.head(most).filter(by_line).astype(float).replace([np.inf, -np.inf], np.nan)
    digits = [digits_in_column([*line, *np.linspace(line.min(), line.max(), 5)]) for _, line in figures.iterrows()]
    for key, values in figures.items():  # positions stand in for the words, so that the column stays one of numbers
        cells = zip(frame.index, values, digits, strict=False)
        words = [number(value, needed, is_year=name in years) for name, value, needed in cells]
        lines[key], formats[str(key)] = range(len(lines)), words.__getitem__
    return table(lines.rename(columns=heading), {heading(key): how for key, how in formats.items()}, most=most)


def heading(key: str) -> str:
    return trc("heading", key)


def short_names(columns: Iterable[str], width: int, lines: int = 1) -> dict[str, str]:
    """Each name as a label that no other shares. A private header that is cut could not be found and hidden later."""
    listed, aliases = list(dict.fromkeys(columns)), aliases_in_use().headers
    labels = told_apart(listed, width) if lines == 1 else wrapped(listed, width, lines)
    return {
        name: name if name == label else aliases.get(name, label) for name, label in zip(listed, labels, strict=True)
    }
