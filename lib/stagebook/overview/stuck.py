"""A number that usually moves, but keeps one value for a long run of rows, as a dead sensor's does."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stagebook.display.words import count, quoted
from stagebook.explore.columns import Column
from stagebook.language import N_, sentences, tr
from stagebook.overview.layout import Layout

# Judgements, whose cases are in the tests.
SHORTEST_RUN = 10
FEWEST_VALUES = 10
"""A column with fewer is a setting or a grade, which may well stay as it is."""
LONGER = 3
"""A stuck run is so many times as long as any ordinary one, since real runs have a longer tail than chance gives."""
RUNS_PER_SERIES = 3
"""More are a habit of the column, as the sun's nights are."""
SORTED = 0.8
"""If this share of a column's changes go one way, the file is sorted by it."""
BY_CHANCE = 0.001
"""For all the columns together."""

STUCK = N_("{name} stays at {value} for {rows} running: {place}.")
OTHERS = N_("There are {runs} such runs in all.")


def find_stuck(columns: list[Column], layout: Layout) -> dict[str, str] | None:
    """A sentence on each column that sticks, in the order of time or of the file. None if no column could."""
    columns = [
        column
        for column in columns
        if column.kind == "number" and column.name not in layout.structural
        if layout.distinct[column.name] >= FEWEST_VALUES and len(column.present) >= 2 * SHORTEST_RUN
    ]
    said: dict[str, str] = {}
    for series, is_dated in _orders(layout) if columns else ():
        at = layout.rows.index.get_indexer(series.index)
        for column in (column for column in columns if column.name not in said):
            known = ~column.missing[at]
            values, rows = column.values[at][known], series.index[known]
            runs = _stuck_runs(values, series.to_numpy()[known], BY_CHANCE / len(columns))
            if runs and (is_dated or not _is_arranged(values, rows[runs[0]], layout)):
                run = rows[runs[0]]
                place = layout.place(run) if is_dated else tr("rows {first:,} to {last:,}", first=run[0], last=run[-1])
                value, length = column.word(values[runs[0]][0]), count(len(run), "row")
                sentence = tr(STUCK, name=quoted(column.name), value=value, rows=length, place=place)
                said[column.name] = sentences(sentence, tr(OTHERS, runs=len(runs))) if runs[1:] else sentence
    return said if columns else None


def _orders(layout: Layout) -> Iterator[tuple[pd.Series, bool]]:
    """Each row's series, in an order in which rows follow each other, and whether that is time's."""
    if layout.periods is not None:
        yield layout.periods["series"], True
        return
    owners = pd.factorize(layout.rows[layout.entity])[0] if layout.entity else 0
    series = pd.Series(owners, layout.rows.index)
    if layout.time:
        yield series[layout.time.moments.sort_values(kind="stable").index].sort_values(kind="stable"), True
    yield series.sort_values(kind="stable"), False


def _stuck_runs(values: np.ndarray, series: np.ndarray, chance: float) -> list[slice]:
    """The longest first. A series that never changes has a trait, and no run."""
    is_first = np.diff(series, prepend=np.nan) != 0
    starts = np.flatnonzero(is_first | (np.diff(values, prepend=np.nan) != 0))
    lengths = np.diff(starts, append=len(values))
    is_whole = is_first[starts] & np.append(is_first, True)[starts + lengths]
    longest = np.flatnonzero(~is_whole)[np.argsort(-lengths[~is_whole], kind="stable")]
    starts, lengths = starts[longest], lengths[longest]
    apart = np.flatnonzero((lengths[:-1] >= SHORTEST_RUN) & (lengths[:-1] >= LONGER * lengths[1:])) + 1
    for few in apart[apart <= RUNS_PER_SERIES * is_first.sum()][::-1]:
        others, alike = lengths[few:], lengths[few:][values[starts[few:]] == values[starts[0]]]
        # How often a row repeats the last one elsewhere, or repeats this value, by Laplace's rule of succession.
        stays = max((runs.sum() - len(runs) + 1) / (runs.sum() + 2) for runs in (others, alike) if len(runs))
        if len(others) >= SHORTEST_RUN * few and len(lengths) * stays ** (lengths[few - 1] - 1) < chance:
            return [slice(start, start + length) for start, length in zip(starts[:few], lengths[:few], strict=True)]
    return []


def _is_arranged(values: np.ndarray, run: pd.Index, layout: Layout) -> bool:
    """Whether the file is sorted by the column, or the run is one label's rows, as with a control group's dose."""
    steps = np.diff(values)
    if max((steps > 0).sum(), (steps < 0).sum()) >= SORTED * np.count_nonzero(steps):
        return True
    labels = layout.rows.loc[:, layout.distinct < FEWEST_VALUES]
    return bool(((labels == labels.loc[run[0]]).eq(labels.index.isin(run), axis=0)).all().any())
