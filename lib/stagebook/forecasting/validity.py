"""Applies the `cleaning` settings that say which rows and values belong to the series at all."""

from dataclasses import dataclass

import pandas as pd

from stagebook.clean import Mender, select_test_rows
from stagebook.display.blocks import Result
from stagebook.display.words import count
from stagebook.forecasting.columns import SeriesColumns
from stagebook.params.cleaning import Cleaning
from stagebook.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class ValidRows(Result):
    rows: pd.DataFrame
    dropped: int
    blanked: int

    def sentence(self) -> str:
        return (
            f"The cleaning settings leave out {count(self.dropped, 'row')}, "
            f"and turn {count(self.blanked, 'invalid value')} of the target into gaps."
        )


def valid_rows(table: Table, columns: SeriesColumns, settings: Cleaning) -> ValidRows:
    """Without the rows that meet `drop_rows`, and with gaps for the target's sentinels and values out of range."""
    conditions = settings.model_copy(update={"duplicates": "keep"})
    rows = select_test_rows(table.frame, table.kinds, None, conditions, groups=pd.Series()).rows
    given = rows[[columns.target]]
    mended = Mender.from_settings(settings, given, table.kinds).transform(given)[columns.target]
    blanked = int(mended.isna().sum() - rows[columns.target].isna().sum())
    return ValidRows(rows.assign(**{columns.target: mended}), len(table.frame) - len(rows), blanked)
