"""Which rows a study may use: those that the `cleaning` settings keep, less the latest, which are sealed."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from stagebook.clean import Mender
from stagebook.clean.rows import in_scope
from stagebook.clean.settings import column_settings
from stagebook.display.blocks import Result
from stagebook.display.words import count
from stagebook.forecasting.columns import SeriesColumns
from stagebook.forecasting.series import SeriesLayout
from stagebook.language import sentences, tr
from stagebook.params.cleaning import Cleaning
from stagebook.table import Table
from stagebook.table.expressions import parse_expression


@dataclass(frozen=True, eq=False, repr=False)
class ValidRows(Result):
    rows: pd.DataFrame
    dropped: int
    blanked: int

    def sentence(self) -> str:
        return tr(
            "The cleaning settings leave out {rows}, and turn {values} of the target into gaps.",
            rows=count(self.dropped, "row"),
            values=count(self.blanked, "invalid value"),
        )


def valid_rows(table: Table, columns: SeriesColumns, settings: Cleaning) -> ValidRows:
    """Without the rows that meet `drop_rows`, and with NaN for the target's sentinels and values out of range."""
    rows = in_scope(table.frame, table.kinds, settings)
    if table.reading.derived:  # its columns' sentinels are gaps already, and a result that equals one is a value
        settings = settings.model_copy(update={"sentinels": []})
    given = rows[[columns.target]]
    mended = Mender.from_settings(settings, given, table.kinds).transform(given)[columns.target]
    blanked = int(mended.isna().sum() - rows[columns.target].isna().sum())
    return ValidRows(rows.assign(**{columns.target: mended}), len(table.frame) - len(rows), blanked)


def defining_settings(table: Table, columns: SeriesColumns, settings: Cleaning) -> dict[str, Any]:
    """What `valid_rows` uses of the settings, as plain data. Its `columns` has every column that they read."""
    read = [name for text in settings.drop_rows for name in parse_expression(text).columns(table.kinds)]
    own, rules = column_settings(settings, table.kinds), {"sentinels", "min", "max", "allowed"}
    return {
        "drop_rows": list(map(str, settings.drop_rows)),
        "sentinels": list(map(str, settings.sentinels)),
        "columns": {
            name: own[name].model_dump(mode="json", include=rules) if name in own else {}
            for name in [columns.target, *read]
        },
    }


@dataclass(frozen=True, eq=False, repr=False)
class PeriodSplit(Result):
    train: pd.DataFrame
    test: pd.DataFrame
    layout: SeriesLayout
    shortened: int
    """How many series could spare fewer periods than the horizon."""

    def sentence(self) -> str:
        layout = self.layout
        positions = layout.axis.positions(self.test[layout.columns.time])
        test = self.test[layout.axis.occurrences(positions) > 0]
        if layout.columns.group:
            sealed = tr(
                "Sealed: the last {periods} of each series, {values:,} in all.",
                periods=layout.periods(layout.horizon),
                values=len(test),
            )
            caveat = tr("In {series:,} short series, only the later half is.", series=self.shortened)
        else:
            first = layout.axis.label(positions[0])
            sealed = tr("Sealed: the last {periods}, from {first} on.", periods=layout.periods(len(test)), first=first)
            caveat = tr("That is half of the series, and less than the horizon.")
        said = [sealed, caveat] if self.shortened else [sealed]
        if missing := int(test[layout.columns.target].isna().sum()):
            left = len(test) - missing
            said.append(tr("With no value for {missing:,}, that leaves {left:,} to score.", missing=missing, left=left))
        return sentences(*said)


def split_periods(periods: pd.DataFrame, layout: SeriesLayout) -> PeriodSplit:
    """Set the last `horizon` periods of each series aside, but never more than half of it."""
    series = periods.groupby(layout.columns.names(periods).to_numpy())
    halves = series[layout.columns.time].transform("size") // 2
    is_test = series.cumcount(ascending=False) < halves.clip(upper=layout.horizon)
    shortened = int((series.size() // 2 < layout.horizon).sum())
    return PeriodSplit(periods[~is_test], periods[is_test], layout, shortened)
