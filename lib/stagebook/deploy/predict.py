"""Scores a source of new rows into a file, and counts what was unusual in them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from stagebook.deploy.model import Model
from stagebook.display.words import count, listing, quoted
from stagebook.errors import InputError
from stagebook.files import replacing
from stagebook.params.source import Source
from stagebook.table import Table, read_new_rows, stream_new_rows
from stagebook.table.result import UNREADABLE
from stagebook.table.writing import write_table

CELLS_AT_ONCE = 1_000_000


@dataclass
class Tally:
    """What the new rows held that the model had to make do with, per column."""

    rows: int = 0
    gaps: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)

    def add(self, table: Table, model: Model) -> None:
        self.rows += len(table.frame)
        self.gaps.update(table.frame[list(model.features)].isna().sum().to_dict())
        for name in model.features:
            if (spelling := model.reading.columns[name]).kind == "category":
                self.unseen[name] += int((~table.frame[name].dropna().isin(spelling.labels)).sum())
        for change in table.changes:
            if change.what == UNREADABLE and change.column:
                self.unreadable[change.column] += change.count

    def lines(self) -> list[str]:
        sorts = {
            "Gaps, filled as in training": self.gaps,
            "Unreadable values, taken as gaps": self.unreadable,
            "Categories unseen in training": self.unseen,
        }
        return [
            f"{title}: {listing(f'{number:,} in {quoted(name)}' for name, number in (+counts).most_common())}."
            for title, counts in sorts.items()
            if +counts
        ]


def predict_file(model: Model, source: Source | None, out: Path) -> Tally:
    """`out` appears only once it is complete."""
    given = source.file(Path.cwd()) if source else None
    if given and given.exists() and out.exists() and out.samefile(given):
        raise InputError(f"--out is {out}, which is the input. Give the predictions another name.")
    tally = Tally()

    def answers() -> Iterator[pd.DataFrame]:
        if source is None or model.forecasts:
            forecast = model.forecast(read_new_rows(source, model.columns) if source else None)
            tally.rows = len(forecast)
            yield forecast
            return
        chunk_rows = max(100, CELLS_AT_ONCE // len(model.features))
        for table in stream_new_rows(source, model.columns, optional=model.ids, chunk_rows=chunk_rows):
            if len(table.frame):
                tally.add(table, model)
                yield model.answer(table)
        if not tally.rows:
            raise InputError(f"{source.label()} has {count(0, 'row')} to score.")

    with replacing(out) as partial:
        write_table(answers(), partial)
    return tally
