"""Checks the regressors' coming values."""

import pandas as pd

from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.forecasting.preparation.periods import KEYS, dated_rows, index_by_period, positions_of
from stagebook.forecasting.series import SeriesLayout
from stagebook.language import N_, tr

CONFLICT = N_(
    "The coming values of {regressor} disagree in {periods}, first {first}. "
    "The history has one row for each {noun}, so keep one here too."
)


def check_plan(rows: pd.DataFrame, layout: SeriesLayout, periods: pd.MultiIndex) -> None:
    """Only the rows of these series and positions matter."""
    if layout.columns.regressors:
        indexed = index_by_period(dated_rows(rows, layout.columns), layout.columns, layout.axis)
        check_conflicts(indexed[indexed.index.isin(periods)], layout)


def check_conflicts(indexed: pd.DataFrame, layout: SeriesLayout) -> None:
    """Refuses rows that give one period several values, unless the history's rows were combined too."""
    if not layout.has_single_rows or indexed.index.is_unique:
        return
    columns, axis = layout.columns, layout.axis
    for name in columns.regressors:
        values = indexed.groupby(level=KEYS)[[name]].nunique()
        conflicts = values.index[values[name] > axis.occurrences(positions_of(values)).clip(1)]
        if len(conflicts):
            series, position = conflicts[0]
            first = axis.label(position)
            if columns.groups:
                first = tr("{first} of {series}", first=first, series=quoted(columns.label(series)))
            periods = layout.periods(len(conflicts.unique("position")))
            raise InputError(tr(CONFLICT, regressor=quoted(name), periods=periods, first=first, noun=axis.word))
