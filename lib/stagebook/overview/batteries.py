"""Straight-lining: respondents who give one answer to a whole battery of survey items."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display.aliases import is_private
from stagebook.display.words import count, quoted
from stagebook.language import N_, tr
from stagebook.overview.layout import Layout

# Judgements, whose cases are in the tests.
FEWEST_ITEMS = 6
ANSWERS = range(3, 14)
"""How many an item has: up to a scale from 0 to 10, with two codes."""
SAME_SCALE = 0.5
"""Neighbouring items share more than this part of their answers."""
USUAL = 0.4
"""An answer with a larger share is often true of every item, as "never" is of a list of symptoms. And if a larger
share of the rows is uniform, the items ask the same."""
NEARLY = 0.25
"""The share of the items on which a row may differ and still be nearly uniform, and which it may leave out."""
BY_CHANCE = 0.01

UNIFORM = N_("In {rows}, every answer to the {items} items from {first} to {last} is the same.")


def find_straight_lines(layout: Layout) -> dict[str, str] | None:
    """A sentence on each battery that has them, under its first item. None if the table has no battery.

    Like-minded answers would make rows with one, two or more exceptions at least as common as rows with none.
    """
    batteries, said = list(_batteries(layout)), {}
    for items in batteries:
        most = int(NEARLY * len(items))
        answers = layout.rows.loc[~layout.is_repeat, items].dropna(thresh=len(items) - most)
        codes = pd.factorize(answers.to_numpy().ravel())[0].reshape(answers.shape)
        sizes = np.bincount(codes[codes >= 0])
        if not len(rare := np.flatnonzero(sizes <= USUAL * sizes.sum())):
            continue
        exceptions = np.array([((codes != code) & (codes >= 0)).sum(axis=1) for code in range(len(sizes))])
        rows, fewest = int(np.sum(exceptions == 0)), exceptions[rare].min(axis=0)
        within = np.bincount(fewest, minlength=most + 1)[
            : most + 1
        ].cumsum()  # the rows with up to 0, 1, ... exceptions
        chance = most * stats.binom.sf(within[0] - 1, within, 1 / np.arange(1, most + 2)).min()
        if chance < BY_CHANCE / len(batteries) and rows <= USUAL * len(answers):
            first, last = quoted(items[0]), quoted(items[-1])
            said[items[0]] = tr(UNIFORM, rows=count(rows, "row"), items=len(items), first=first, last=last)
    return said if batteries else None


def _batteries(layout: Layout) -> Iterator[list[str]]:
    """The runs of neighbouring columns that are answered on one scale."""
    runs: list[list[str]] = []
    last: set[object] = set()
    for name, kind in layout.table.kinds.items():
        is_item = kind in ("number", "category") and layout.distinct[name] in ANSWERS and not is_private(name)
        scale = set(layout.rows[name].dropna().unique()) if is_item else set()
        if len(scale & last) <= SAME_SCALE * len(scale | last):
            runs.append([])
        runs[-1].append(name)
        last = scale
    return (run for run in runs if len(run) >= FEWEST_ITEMS)
