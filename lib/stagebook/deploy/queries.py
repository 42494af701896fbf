"""Scores the rows that a study's query makes of new tables."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from stagebook.deploy.model import Model
from stagebook.deploy.partitions import MOST_ROWS_AT_ONCE
from stagebook.deploy.tally import Tally
from stagebook.display.words import quoted
from stagebook.files import replacing
from stagebook.params.source import Source
from stagebook.table.query.tables import read_new_query
from stagebook.table.result import UNREADABLE
from stagebook.table.values import OTHER_UNIT
from stagebook.table.writing import check_format, write_table


def predict_query(model: Model, source: Source, root: Path, out: Path, *, reasons: int = 0) -> tuple[Tally, list[str]]:
    """Also gives an account of the rows. Where the model has no ids, other columns tell whose each answer is."""
    if reasons:
        model.check_explainable()
    check_format(out)
    table, tally = read_new_query(source, model.columns, root, model.ids), Tally()
    whose = table.whose[[]] if any(name in table.frame for name in model.ids) else table.whose

    def answers() -> Iterator[pd.DataFrame]:
        for chunk in table.chunks(MOST_ROWS_AT_ONCE):
            answered = model.answer(chunk, reasons=reasons)
            tally.add(Tally.of(model, chunk, answered))
            own = whose.loc[answered.index].rename(columns={name: f"{name} (id)" for name in answered})
            yield pd.concat([own, answered], axis="columns")

    with replacing(out) as file, threadpool_limits(1):
        write_table(answers(), file)
    losses = [
        f"In {quoted(name)}, {change}."
        for name, one in table.account.tables.items()
        for change in one.changes
        if change.what in (UNREADABLE, OTHER_UNIT) or change.unit == "row"
    ]
    return tally, [table.account.sentence(), *losses]
