"""Several files as one run of batches: each is read in its own form, and their columns are matched by name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa

from stagebook.display.words import listing
from stagebook.errors import InputError, suggest
from stagebook.language import N_, tr
from stagebook.params.listing import Member, is_stacked, joined_digest, list_files
from stagebook.table.cells import BATCH_CELLS, TEXT, Distinct, floats_as_text
from stagebook.table.grids import SHEET
from stagebook.table.intake import EmptyError, Intake
from stagebook.table.names import match_names
from stagebook.table.result import NO_TABLE
from stagebook.table.sources import OPENING_CHARACTERS, read_batches

ORIGIN = "\0file"
"""The column that gives each row's position in `Intake.files`. No name that is read holds this character."""
UNNAMED = re.compile(r"column \d+")
WITNESSES = 50
ROWS_PER_WITNESS = 500
"""A memory budget. A sample may hold too few of a file's rows to show its spelling, so these are kept beside it."""
COPY = N_(
    "{copy} holds the same rows as {first}, so they would count twice. Remove one, or leave it out with a pattern."
)
LACKS = N_(
    "{file} lacks {columns}, which {other} has.{near} If its rows have no outcome yet, move it out, and give it to "
    "predict. Otherwise give every file the same columns, or name under columns.ignore any that the study can do "
    "without."
)
STRANGER = N_(
    "{file} is another table than {other}: it has {own}, and lacks {columns}. Move it out, or leave it out with a "
    "pattern or a list."
)
NO_HEADER = N_("{file} has no header, so its columns cannot be matched with those of {other}. Add their names to it.")


def source_batches(intake: Intake) -> Iterator[pa.Table]:
    """As `read_batches`, for any source. Those of several files have the column `ORIGIN`."""
    return _gathered(_stacked(intake)) if is_stacked(intake.source, intake.root) else read_batches(intake)


def joined(batches: list[pa.Table]) -> pa.Table:
    """A column that is floats in one file and text in another becomes text."""
    types = {(field.name, field.type) for schema in {batch.schema for batch in batches} for field in schema}
    mixed = {name for name, kind in types if kind == TEXT and (name, pa.float64()) in types}
    return pa.concat_tables([as_text(batch, mixed) for batch in batches], promote_options="default")


def as_text(batch: pa.Table, names: Collection[str]) -> pa.Table:
    for position, field in enumerate(batch.schema if names else ()):
        if field.name in names and pa.types.is_floating(field.type):
            batch = batch.set_column(position, field.name, floats_as_text(batch[position]))
    return batch


def _stacked(intake: Intake) -> Iterator[pa.Table]:
    members = list_files(intake.source, intake.root).members
    names = dict.fromkeys(intake.expected)
    usual = intake.expected or _usual_names(members, intake)
    digests, firsts, described = dict[str, str](), dict[object, Intake](), []
    for member, file in _passes(members, intake):
        file.expected = intake.expected or tuple(names)
        intake.files.append(file)
        for batch in _file_batches(member, file, usual):
            known = {there: name for name, there in match_names(names, batch.column_names).items()}
            batch = batch.rename_columns([known.get(name, name) for name in batch.column_names])
            names |= dict.fromkeys(batch.column_names)
            intake.check_width(len(names))
            file.columns |= dict.fromkeys(batch.column_names)
            batch = batch.append_column(ORIGIN, pa.array(np.full(len(batch), len(intake.files) - 1, np.int32)))
            if intake.source.sample and not intake.new_rows:
                kept = max(1 if file.rows else WITNESSES, len(batch) // ROWS_PER_WITNESS)
                intake.witnesses.append(batch.take(np.unique(np.linspace(0, len(batch) - 1, kept).astype(int))))
            file.rows += len(batch)
            yield batch
        file.opening, file.screen = [], None
        digests[member.name] = file.content.hexdigest()
        content = digests[member.name], file.form.get("sheet"), file.source.table, *member.constants.items()
        if file.rows and (first := firsts.setdefault(content, file)) is not file:
            raise InputError(tr(COPY, copy=file.label, first=first.label))
        intake.tally.update(file.tally)
        described.append({"name": member.name, "rows": file.rows, **file.form})
    intake.joined_digest = joined_digest(digests.items())
    intake.form |= {"format": "files", "files": described}
    for key in ("separator", "footer"):
        if len(values := {file.form.get(key) for file in intake.files if file.rows}) == 1 and values != {None}:
            intake.form[key] = values.pop()


def _passes(members: list[Member], intake: Intake) -> Iterator[tuple[Member, Intake]]:
    """One for each file or sheet. A workbook's further sheets are known once its first has been read."""
    for member in members:
        yield member, (first := intake.for_file(member, ()))
        for sheet in first.further_sheets:
            source = member.source.model_copy(update={"sheet": sheet})
            own = replace(member, source=source, label=tr(SHEET, file=member.label, sheet=sheet))
            yield own, intake.for_file(own, ())


def _file_batches(member: Member, file: Intake, usual: Collection[str]) -> Iterator[pa.Table]:
    """Those that hold rows, with any columns that the file's path gives."""
    batches = read_batches(file)
    try:
        first = list(islice(batches, 1))
    except EmptyError:
        return
    except InputError:
        if not member.may_be_note or _mentions(member, file, usual):
            raise
        first = []
    if member.may_be_note and not (first and _may_be_part(first[0], file, usual)):
        file.form = {"format": NO_TABLE}
        file.tally.clear()
        return
    for batch in filter(len, chain(first, batches)):
        own = match_names(member.constants, batch.column_names)
        for name, value in member.constants.items():
            if name not in own:
                batch = batch.append_column(name, pa.repeat(pa.scalar(value, TEXT), len(batch)))
        yield batch


def _usual_names(members: list[Member], intake: Intake) -> list[str]:
    """What a note is told from a table by: the columns of the largest file, of those named as tables if any is."""
    if not any(member.may_be_note for member in members):
        return []
    sizes = {
        at: (not one.may_be_note, one.file.stat().st_size if one.file and one.file.exists() else 0)
        for at, one in enumerate(members)
    }
    for at in sorted(sizes, key=sizes.__getitem__, reverse=True):
        with suppress(InputError, StopIteration):
            return next(read_batches(intake.for_file(members[at], ()))).column_names
    return []


def _may_be_part(batch: pa.Table, file: Intake, usual: Collection[str]) -> bool:
    lacks_header = file.form.get("header") == 0 and batch.num_columns >= len(usual) > 1
    return lacks_header or bool(match_names(usual, batch.column_names))


def _mentions(member: Member, file: Intake, usual: Collection[str]) -> bool:
    """Whether a file that cannot be read may be a damaged table: it cannot be opened, or has most of the names."""
    assert member.file
    if file.form.get("format") in ("workbook", "parquet"):  # whose names cannot be searched for as text
        return True
    try:
        with member.file.open(errors="ignore", encoding="utf-8") as text:
            opening = ("".join(file.opening) or text.read(OPENING_CHARACTERS)).casefold()
    except OSError:
        return True
    return 2 * sum(bool(re.search(rf"\b{re.escape(name.casefold())}\b", opening)) for name in usual) >= len(usual)


def _gathered(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small files share a batch, and so the work that each batch costs."""
    held: list[pa.Table] = []
    cells = 0
    for batch in batches:
        held.append(batch)
        cells += len(batch) * batch.num_columns
        if cells >= BATCH_CELLS / 2:
            yield joined(held).combine_chunks()
            held, cells = [], 0
    if held:
        yield joined(held).combine_chunks()


def same_columns(cells: pa.Table, intake: Intake, optional: Collection[str]) -> pa.Table:
    """Refuse a file that lacks a column of the others'. Row numbers without a name are one program's habit."""
    files = [file for file in intake.files if file.rows]
    holders = Counter(name for file in files for name in file.columns)
    headed = [file for file in files if file.form.get("header") != 0]
    let_off = set(match_names(optional, holders).values())
    partial = []
    for name, held in holders.most_common():
        if UNNAMED.fullmatch(name) and len(headed) == len(files) and _says_nothing(name, cells, held < len(files)):
            intake.leave_out(
                N_("without a name, and empty or only in some files to number their rows, left out"), 1, "column"
            )
            cells = cells.drop_columns([name])
        elif held < len(files) and name in let_off:
            intake.note(N_("ignored, and left empty for the files that lack it"), 1, "column")
        elif held < len(files):
            partial.append(name)
    if not partial:
        return cells
    if headed and (bare := next((file for file in files if file.form.get("header") == 0), None)):
        raise InputError(tr(NO_HEADER, file=bare.label, other=headed[0].label))
    usual = Counter(frozenset(file.columns) for file in files)
    other = max(files, key=lambda file: (usual[frozenset(file.columns)], file.rows))
    for file in files:
        lacked = [f'"{name}"' for name in other.columns if name not in file.columns and name in partial]
        if 2 * len(lacked) > len(other.columns):
            own = listing((f'"{name}"' for name in file.columns), 5)
            raise InputError(tr(STRANGER, file=file.label, other=other.label, own=own, columns=listing(lacked, 5)))
    file = next(file for file in files if partial[0] not in file.columns)
    other = next(file for file in files if partial[0] in file.columns)
    lacking = listing((f'"{name}"' for name in partial if name in other.columns and name not in file.columns), 20)
    near = suggest(partial[0], [name for name in file.columns if name not in other.columns])
    raise InputError(tr(LACKS, file=file.label, columns=lacking, other=other.label, near=near))


def _says_nothing(name: str, cells: pa.Table, is_partial: bool) -> bool:
    column = Distinct.of(cells[name])
    return bool((column.blank | (is_partial and name == "column 1" and column.match(r"^\d+$"))).all())


def check_no_copy(frame: pd.DataFrame, files: list[Intake]) -> None:
    """Refuse the same rows in two forms, as in a workbook and the CSV file that was saved from it."""
    firsts: dict[tuple[int, int], Intake] = {}
    lengths = Counter(file.rows for file in files if file.rows > 1)  # single rows may be equal by chance
    if max(lengths.values(), default=0) < 2:
        return
    hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    for file, rows in zip(files, np.split(hashes, np.cumsum([file.rows for file in files])), strict=False):
        if file.rows > 1 and (first := firsts.setdefault((file.rows, int(rows.sum())), file)) is not file:
            raise InputError(tr(COPY, copy=file.label, first=first.label))
