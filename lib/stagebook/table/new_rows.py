"""Read new rows for a model, in the kinds and labels that it was trained on."""

import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from stagebook.display.words import listing
from stagebook.errors import InputError, first_few, nearest, suggest
from stagebook.language import N_, sentences, tr
from stagebook.params.section import Kind
from stagebook.params.source import Source
from stagebook.table.cells import TEXT, Distinct, as_cells, as_numpy, spell_all
from stagebook.table.intake import Intake
from stagebook.table.labels import STRINGS
from stagebook.table.names import match_names, unique_names
from stagebook.table.reading import Reading, Spelling
from stagebook.table.remarks import NO_REMARK
from stagebook.table.result import Table
from stagebook.table.siblings import Siblings
from stagebook.table.spellings import SpellingEvidence
from stagebook.table.stacking import ORIGIN, as_text, source_batches
from stagebook.table.values import Converted, Parsed, assemble, convert_cells, is_ready, parse_as

FEW_VALUES = 20
"""A judgement: fewer unreadable values than this become missing values, as they would in a larger batch."""


def new_chunks(
    source: Source,
    reading: Reading,
    root: Path,
    optional: Collection[str] = (),
    chunk_rows: int | None = None,
    *,
    keep_totals: bool,
) -> Iterator[Table]:
    """`stream_new_rows` for any source but a query over tables. With no `chunk_rows`, there is one table.

    The source is read once, into a private file, so that its spelling is resolved before any row is converted.
    """
    intake = Intake(source, root, new_rows=True, keeps_totals=keep_totals, streamed=chunk_rows is not None)
    intake.expected = tuple(reading.sources(reading.columns))
    with tempfile.TemporaryFile() as spool:
        evidence: dict[str, SpellingEvidence] = {}
        siblings = Siblings(intake.files)
        found, present = _spool(intake, reading, evidence, siblings, spool)
        for file in intake.files:
            if own := list(file.columns):
                _check_columns(reading, match_names(reading.columns, own), own, optional, file)
        siblings.check_like(reading, FEW_VALUES)
        _check_columns(reading, found, present, optional, intake)
        resolved = _resolved(reading, found, evidence, intake, siblings)
        spool.seek(0)
        done = 0
        whole_rows = intake.changes()
        for chunk in _chunks(pa.ipc.open_stream(spool), chunk_rows):
            cells = {
                name: column for name, column in zip(reading.columns, chunk.columns, strict=False) if name in found
            }
            settle = partial(siblings.settled, origins=as_numpy(chunk.columns[-1]))
            converted = _convert(cells, resolved, settle)
            frame, changes = assemble(converted, pd.RangeIndex(done + 1, done + len(chunk) + 1))
            yield Table(frame, resolved, intake.digest, (*whole_rows, *changes), intake.label, intake.form)
            done += len(chunk)
            whole_rows = []  # counted once, with the first chunk


def conform(frame: pd.DataFrame, reading: Reading, *, optional: Collection[str] = ()) -> Table:
    """`read_new_rows` for a DataFrame with any dtypes. Its index is replaced by the rows' positions."""
    intake = Intake(Source(path=tr("the table")))
    present = unique_names([str(name) for name in frame.columns])
    found = match_names(reading.columns, present)
    by_name = {name: column for name, (_, column) in zip(present, frame.items(), strict=True)}
    _check_columns(reading, found, present, optional, intake)
    columns = {name: _series_cells(by_name[there], reading.kinds[name]) for name, there in found.items()}
    return conform_cells(columns, reading, len(frame))


def conform_cells(columns: Mapping[str, pa.Array], reading: Reading, rows: int) -> Table:
    """`conform` for cells under the reading's own names, among which no needed column is missing."""
    evidence: dict[str, SpellingEvidence] = {}
    _add_evidence(columns, reading, evidence)
    resolved = _resolved(reading, columns, evidence, Intake(Source(path=tr("the table"))), Siblings([]))
    read, changes = assemble(_convert(columns, resolved), pd.RangeIndex(1, rows + 1))
    return Table(read, resolved, changes=tuple(changes))


def _series_cells(column: pd.Series, kind: Kind) -> pa.Array:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub" and kind == "number":
        return pa.array(column.to_numpy(float))
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time if kind == "date" else column.astype(object)
    if column.dtype == object or isinstance(column.dtype, pd.SparseDtype | pd.IntervalDtype | pd.CategoricalDtype):
        values = column.to_numpy(object)
        return spell_all(np.where(pd.isna(values), np.array(None), values).tolist())
    return as_cells(pa.array(column, from_pandas=True))


def _spool(
    intake: Intake, reading: Reading, evidence: dict[str, SpellingEvidence], siblings: Siblings, spool: IO[bytes]
) -> tuple[set[str], list[str]]:
    """Copy the model's columns to `spool` and note their evidence. Gives those found, and all of the source's."""
    found: set[str] = set()
    present: dict[str, None] = {}
    writer = None
    for batch in source_batches(intake):
        origins = pa.repeat(pa.scalar(0, pa.int32()), len(batch))  # as a last column, it also keeps the count of rows
        if intake.files:
            origins, batch = batch[ORIGIN], batch.drop_columns([ORIGIN])
        matches = match_names(reading.columns, batch.column_names)
        found |= set(matches)
        present |= dict.fromkeys(batch.column_names)
        batch = as_text(batch, set(matches.values()) if intake.files else ())  # the next file may have text there
        columns = {name: batch[there] for name, there in matches.items()}
        nulls = pa.nulls(len(batch), TEXT)
        packed = {name: _packed(columns.get(name, nulls), kind) for name, kind in reading.kinds.items()}
        for name, parsed in _add_evidence({name: packed[name] for name in columns}, reading, evidence).items():
            siblings.add(name, reading.kinds[name], parsed, as_numpy(origins))
        arrays = [*packed.values(), origins]
        cells = pa.table(arrays, names=[str(position) for position in range(len(arrays))])
        writer = writer or pa.ipc.new_stream(spool, cells.schema)
        writer.write_table(cells)
    if writer is None:
        raise intake.refuse(N_("{source} has 0 rows.")) if intake.files else intake.empty()
    writer.close()
    return found, list(present)


def _packed(cells: pa.Array | pa.ChunkedArray, kind: Kind) -> pa.Array | pa.ChunkedArray:
    """Values that may repeat are stored once, and so need not be told apart again."""
    return Distinct.of(cells).packed() if cells.type == TEXT and kind not in ("id", "text") else cells


def _chunks(batches: pa.RecordBatchReader, size: int | None) -> Iterator[pa.Table]:
    """Tables of `size` rows and then the rest. With no rows at all, one empty table."""
    held = batches.schema.empty_table()
    is_first = True
    for batch in batches:
        held = pa.concat_tables([held, pa.table(batch)])
        while size and len(held) >= size:
            yield held.slice(0, size)
            held = held.slice(size)
            is_first = False
    if len(held) or is_first:
        yield held


def _add_evidence(
    columns: Mapping[str, pa.Array], reading: Reading, evidence: dict[str, SpellingEvidence]
) -> dict[str, Parsed]:
    parsed = {}
    for name, cells in columns.items():
        kind = reading.kinds[name]
        if kind in ("number", "date") and not is_ready(cells, kind):
            parsed[name] = parse_as(kind, Distinct.of(cells), trained=reading.columns[name])
            evidence.setdefault(name, SpellingEvidence(kind)).add(parsed[name])
    return parsed


def _convert(
    cells: Mapping[str, pa.Array], reading: Reading, settle: Callable[[str, Parsed], Parsed] = lambda _, parsed: parsed
) -> dict[str, Converted]:
    """A companion is made from its source. Rows that were read before, such as a study's own, bring theirs along."""
    converted = {}
    for name, column in cells.items():
        spelling = reading.columns[name]
        if spelling.kind in ("number", "date") and not is_ready(column, spelling.kind):
            parsed = parse_as(spelling.kind, Distinct.of(column), trained=spelling)
            converted[name] = settle(name, parsed).convert(spelling)
        else:
            converted[name] = convert_cells(column, spelling)
    for companion, source in reading.companions.items():
        labels = pd.Series(NO_REMARK, range(len(cells[source])), STRINGS)
        if not is_ready(cells[source], "number"):
            labels = pd.Series(
                parse_as("number", Distinct.of(cells[source]), trained=reading.columns[source]).companion()
            )
        if companion in converted:
            labels = labels.mask(labels == NO_REMARK, pd.Series(converted[companion][0]).fillna(NO_REMARK))
        converted[companion] = labels.array, Counter()
    return {name: converted[name] for name in reading.columns}


def _resolved(
    reading: Reading,
    found: Collection[str],
    evidence: dict[str, SpellingEvidence],
    intake: Intake,
    siblings: Siblings,
) -> Reading:
    reading = reading.only(name for name in reading.columns if reading.companions.get(name, name) in found)
    for name, own in evidence.items():
        own.check_unit(name, intake, reading.columns[name])
        if own.stray_rows >= FEW_VALUES:
            own.check_readable(name, intake, tr("Check that it is the right column."))
    return Reading({**reading.columns, **siblings.resolve(evidence, intake, reading)}, intake.form.get("separator"))


def _check_columns(
    reading: Reading, found: Collection[str], present: list[str], optional: Collection[str], intake: Intake
) -> None:
    if missing := [name for name in reading.sources(reading.columns) if name not in found and name not in optional]:
        taken = set(match_names(found, present).values())
        others = [name for name in present if name not in taken]
        near, meant = suggest(missing[0], others).strip(), nearest(missing[0], others)
        if meant is not None and missing[1:]:
            near = tr('Did you mean "{meant}" for "{name}"?', meant=meant, name=missing[0])
        elif meant is None and taken and others:
            near = tr("Its other columns are: {names}.", names=first_few(others))
        named = listing((f'"{name}"' for name in missing), most=20)
        raise InputError(
            sentences(tr("{label} lacks {named}, which the model needs.", label=intake.label, named=named), near)
        )


PART = "(train or test)"
"""The column that is added to mark each row's file."""


def with_test_file(table: Table, path: str, root: Path) -> Table:
    """The test rows are read as the table was, and numbered on from its last row."""
    (test,) = new_chunks(Source.of(path), table.reading, root, keep_totals=table.form.get("footer") == 0)
    later = test.frame.set_axis(test.frame.index + table.frame.index.max())
    frame = pd.concat([table.frame.assign(**{PART: "train"}), later.assign(**{PART: "test"})])
    columns = dict(table.reading.columns) | {PART: Spelling("category", labels=("test", "train"))}
    for name, spelling in columns.items():
        if spelling.kind == "category":
            columns[name] = replace(spelling, labels=tuple(sorted(frame[name].dropna().unique())))
    reading = replace(table.reading, columns=columns)
    label = listing([table.label, test.label])
    form = dict(table.form)
    if "files" in form:
        form["files"] = [
            *form["files"],
            *test.form.get("files", [{"name": test.label, "rows": len(later), **test.form}]),
        ]
    return replace(table, frame=frame, reading=reading, changes=table.changes + test.changes, label=label, form=form)
