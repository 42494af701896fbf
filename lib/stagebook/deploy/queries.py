"""Scores the rows that a study's query makes of new tables."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from stagebook.deploy.model import Model
from stagebook.deploy.partitions import MOST_ROWS_AT_ONCE
from stagebook.deploy.tally import Tally
from stagebook.display.words import listing, quoted
from stagebook.errors import InputError
from stagebook.files import replacing
from stagebook.language import N_, tr
from stagebook.params.query import EARLIER
from stagebook.params.source import Source
from stagebook.table.query.tables import read_new_query
from stagebook.table.result import UNREADABLE
from stagebook.table.values import OTHER_UNIT
from stagebook.table.writing import check_format, write_table

NO_REACH = N_(
    "The rows given for {given} change none of those that would be scored, which are the study's own "
    "rows of {table}. Give the rows to score with --data {name}=FILE."
)


def check_reach(model: Model, source: Source, study: Source, root: Path) -> None:
    """Refuse rows that are added to the tables beside the `study`'s own scored one, if they change no model input."""
    rows, parts, kept = (model.reading.query or {}).get("rows", ""), source.named_parts, study.named_parts
    given = [name for name in parts if name + EARLIER in parts]
    if not given or rows in given or rows not in kept or parts.get(rows) != kept[rows]:
        return
    is_idle = False
    with suppress(InputError):  # scoring will tell of it, if it matters
        new, old = (read_new_query(one, model.columns, root, model.ids) for one in (source, study))
        is_added = any(len(new.account.tables[name].frame) > len(old.account.tables[name].frame) for name in given)
        is_idle = is_added and new.frame.equals(old.frame)
    if is_idle:
        raise InputError(tr(NO_REACH, given=listing(map(quoted, given)), table=quoted(rows), name=rows))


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
        tr("In {table}, {change}.", table=quoted(name), change=change)
        for name, one in table.account.tables.items()
        for change in one.changes
        if change.what in (UNREADABLE, OTHER_UNIT) or change.unit == "row"
    ]
    return tally, [table.account.sentence(), *losses]
