"""What the study of one value of `each` gets of a pooled forecast: its series, laid out and sealed as there."""

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.forecasting.preparation.periods import FEWEST_PERIODS
from stagebook.forecasting.preparation.rows import PeriodSplit
from stagebook.forecasting.preparation.timeline import Timeline
from stagebook.forecasting.series import choose_focus, series_of
from stagebook.language import noun
from stagebook.study.dividing import Share, too_few


class SeriesShares:
    """Called with one value's rows of the table. `focus` is the setting, which names a series of one value only."""

    def __init__(self, timeline: Timeline, split: PeriodSplit, focus: str | None) -> None:
        self.columns = columns = split.layout.columns
        self.tables = {"periods": timeline.periods, "planned": timeline.planned}
        self.lines = {name: one.groupby(columns.names(one)).indices for name, one in self.tables.items()}
        sides = {"train": split.train, "test": split.test}
        counts = {side: one[columns.target].groupby(columns.names(one)).count() for side, one in sides.items()}
        self.counts = pd.DataFrame(counts)
        self.focus = choose_focus(series_of(split.train, split.layout), focus).name if focus else None

    def __call__(self, rows: pd.DataFrame) -> Share:
        own = self.columns.names(rows).unique()
        counts = self.counts.reindex(own).fillna(0).astype(int)
        train, test = int(counts["train"].sum()), int(counts["test"].sum())
        obstacle = (
            too_few(len(rows), noun("row"), FEWEST_NAMED)  # periods with no row may count as zero
            or too_few(int(counts.sum(axis="columns").max()), noun("period"), FEWEST_PERIODS)
            or too_few(test, noun("sealed period"), 1)
        )
        results = {}
        for name, lines in self.lines.items():
            found = np.concatenate([np.zeros(0, int), *(lines[series] for series in own if series in lines)])
            results[name] = self.tables[name].iloc[np.sort(found)]
        settings = {"forecasting.focus": None} if self.focus and self.focus not in own else {}
        return Share(train, test, results, obstacle, settings)
