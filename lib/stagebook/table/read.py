"""Read the table that a study starts from."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.display.labels import shorten
from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.params.listing import digest_of
from stagebook.params.section import Kind
from stagebook.params.source import Source
from stagebook.table.cells import Distinct, as_numpy, were_integers
from stagebook.table.date_columns import with_calendar
from stagebook.table.exports import AS_OTHER_FILES
from stagebook.table.fetch import open_bytes
from stagebook.table.infer import infer_kind, may_be_codes, mixes_units
from stagebook.table.intake import Intake
from stagebook.table.labels import learn_labels, read_labels
from stagebook.table.names import find_column, match_names, unnamed
from stagebook.table.numbers import Numbers
from stagebook.table.periods import PERIOD_CHANGES, MonthInDoubt, find_period, spelled_out
from stagebook.table.reading import Reading, Spelling, companion_name
from stagebook.table.remarks import NO_REMARK, learn_remarks
from stagebook.table.result import MIXED_UNITS, NOT_DRAWN, UNREADABLE, Table
from stagebook.table.scales import ScaleInDoubt, with_scale
from stagebook.table.siblings import Siblings
from stagebook.table.sources import read_batches
from stagebook.table.spellings import SpellingEvidence
from stagebook.table.stacking import ORIGIN, check_no_copy, joined, same_columns, source_batches
from stagebook.table.values import (
    REMARK,
    SCALED,
    Converted,
    Parsed,
    are_measures,
    assemble,
    convert_cells,
    is_ready,
    parse_as,
)

MEMORY_PER_CELL_BYTE = 3.5
"""An estimate of the peak while cells are converted. A lower one admits larger tables, which may then not fit."""
REWRITE = {
    "number": N_("Write them as in 1234.5, or change its kind under columns.kinds."),
    "date": N_("Write them as in 2024-03-25, 2024-03 or 2024Q1, or change its kind under columns.kinds."),
}
MONTH_IN_DOUBT = N_(
    '{label}: column "{name}" holds months such as 2019.11, but October has lost its zero, so 2019.1 may be January '
    "or October. Write the months as in 2019-10, or set its kind to number under columns.kinds if they are no "
    "months."
)
SCALE_IN_DOUBT = N_(
    '{label}: column "{name}" holds bare numbers such as {bare} beside values such as {signed}, and their sizes do '
    "not say whether they lack that sign. If so, add it to them. If not, set its kind to number under columns.kinds."
)


def read_source(
    source: Source, root: Path, kinds: Mapping[str, Kind], seed: int, optional: Collection[str], *, strict: bool
) -> Table:
    """`read_table` for any source but a query over tables."""
    intake = Intake(source, root, streamed=source.sample is not None)
    return table_of(source_batches(intake), intake, kinds, seed, optional=optional, strict=strict)


def table_of(
    batches: Iterable[pa.Table],
    intake: Intake,
    kinds: Mapping[str, Kind],
    seed: int,
    *,
    optional: Collection[str] = (),
    strict: bool = True,
) -> Table:
    """The table that these cells make."""
    source = intake.source
    cells, rows = _sample(batches, source.sample, seed, intake) if source.sample else _gather(batches, intake)
    origins = np.empty(0, int)
    if intake.files:
        origins = as_numpy(cells[ORIGIN])
        cells = same_columns(cells.drop_columns([ORIGIN]), intake, optional)
    columns = _named_or_filled(cells, intake)
    named = [name for name in kinds if strict or match_names([name], columns)]
    wanted = {find_column(name, columns, "columns.kinds", intake.label): kinds[name] for name in named}
    del cells
    spellings, converted = _read_columns(columns, wanted, intake, origins, optional)
    spellings |= {name: replace(spellings[name], is_flag=True) for name in converted if _is_flag(converted[name])}
    numbers = (name for name in converted if spellings[name].kind == "number")
    spellings |= {name: _with_sizes(spellings[name], converted[name]) for name in numbers}
    frame, changes = assemble(converted, rows)
    if "sampled_from" not in intake.form:
        check_no_copy(frame, intake.files)
    reading = Reading(spellings, intake.form.get("separator"))
    return Table(frame, reading, intake.digest, (*intake.changes(), *changes), intake.label, intake.form)


def _with_sizes(spelling: Spelling, converted: Converted) -> Spelling:
    values, changes = np.asarray(converted[0]), converted[1]
    is_no_share = not changes[SCALED] and (np.abs(values) > 1).sum() > (np.abs(values) <= 1).sum()
    return replace(spelling, is_measure=are_measures(values), is_no_share=bool(is_no_share))


def _is_flag(converted: Converted) -> bool:
    """A word that was a gap in training stays one."""
    values, changes = converted
    if not isinstance(values, np.ndarray) or values.dtype != float or changes[UNREADABLE] or changes[REMARK]:
        return False
    ones, zeros = (values == 1).sum(), (values == 0).sum()
    return bool(ones and zeros and ones + zeros + np.isnan(values).sum() == len(values))


def source_digest(source: Source | str | Path, root: Path = Path()) -> str:
    """What `Table.digest` would be now. A query is run again, and an address fetched again."""
    digest = digest_of(
        Source.of(source), root, lambda file: _digest(Source(path=str(file)), Path()), lambda part: _digest(part, root)
    )
    assert digest
    return digest


def _digest(source: Source, root: Path) -> str:
    intake = Intake(source, root, streamed=True)
    if source.sql:
        for _ in read_batches(intake):
            pass
        return intake.content.hexdigest()
    with open_bytes(intake):
        return intake.content.hexdigest()


def _gather(batches: Iterable[pa.Table], intake: Intake) -> tuple[pa.Table, pd.Index]:
    held = []
    size = 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        intake.check_memory(MEMORY_PER_CELL_BYTE * size)  # a query's size is not known in advance
    cells = _stack(held, intake)
    return cells, pd.RangeIndex(1, len(cells) + 1)


def _sample(batches: Iterable[pa.Table], size: int, seed: int, intake: Intake) -> tuple[pa.Table, pd.Index]:
    """Reservoir sampling: each row draws a random key, and the lowest keys stay. At most twice the sample is held."""
    random = np.random.default_rng(seed)
    total = 0
    highest_key = 1.0
    held: list[pa.Table] = []
    keys = np.empty(0)
    rows = np.empty(0, int)

    def trim() -> None:
        nonlocal held, keys, rows, highest_key
        kept = np.sort(np.argsort(keys, kind="stable")[:size])
        held = [_stack(held, intake).take(kept)]
        keys, rows = keys[kept], rows[kept]
        highest_key = keys.max()

    for batch in batches:
        drawn = random.random(len(batch))
        chosen = np.flatnonzero(drawn < highest_key)
        held.append(batch.take(chosen))
        keys = np.append(keys, drawn[chosen])
        rows = np.append(rows, total + 1 + chosen)
        total += len(batch)
        if len(keys) > 2 * size:
            trim()
    trim()
    if total > size:
        intake.form["sampled_from"] = total
        intake.note(NOT_DRAWN, total - size)
    return held[0], pd.Index(rows)


def _stack(batches: list[pa.Table], intake: Intake) -> pa.Table:
    if not any(len(batch) for batch in batches):
        raise intake.refuse(
            N_("{source} gave no rows for data.query.") if intake.source.sql else N_("{source} has no rows of data.")
        )
    cells = joined(batches)
    intake.check_width(cells.num_columns)
    return cells


def _named_or_filled(cells: pa.Table, intake: Intake) -> dict[str, pa.ChunkedArray]:
    columns = {}
    for position, (name, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        if name == unnamed(position) and Distinct.of(column).blank.all():
            intake.leave_out(N_("empty and without a name, left out"), 1, "column")
        else:
            columns[name] = column
    return columns


def _read_columns(
    columns: dict[str, pa.ChunkedArray],
    wanted: Mapping[str, Kind],
    intake: Intake,
    origins: np.ndarray,
    ignored: Collection[str],
) -> tuple[dict[str, Spelling], dict[str, Converted]]:
    """Labels are read at once. Numbers and dates wait until every column has given its evidence. Empties `columns`.

    `origins` gives each row's file, where there are several.
    """
    unchecked = {*wanted, *match_names(ignored, columns).values()}
    names, siblings = list(columns), Siblings(intake.files)
    spellings: dict[str, Spelling] = {}
    converted: dict[str, Converted] = {}
    waiting: dict[str, Parsed] = {}
    evidence: dict[str, SpellingEvidence] = {}
    periods: dict[str, tuple[str, int]] = {}
    for name in names:
        cells = columns.pop(name)
        kind = wanted.get(name)
        if is_ready(cells, kind) and (kind or not (were_integers(cells) or may_be_codes(name, as_numpy(cells)))):
            spellings[name] = Spelling("number")
            converted[name] = convert_cells(cells, spellings[name])
            continue
        column, kind, evened = siblings.evened(name, Distinct.of(cells), kind, origins)
        if kind in (None, "number", "date") and (period := _period(name, column, kind, intake)):
            spelled = spelled_out(column, period)
            periods[name] = period, column.rows(as_numpy(pc.not_equal(spelled.text, column.text)))
            column, kind = spelled, kind or ("number" if period == "fiscal" else "date")
        if kind is None:
            kind, parsed = infer_kind(name, column)
        else:
            parsed = parse_as(kind, column, name=name) if kind in ("number", "date") else None
        if parsed is None:
            labels = learn_labels(column, match_case=intake.source.match_case) if kind == "category" else ()
            spellings[name] = Spelling(kind, labels=labels)
            converted[name] = read_labels(column, spellings[name])
            converted[name][1][AS_OTHER_FILES] = evened
            if name not in wanted and mixes_units(column):
                if name not in unchecked:
                    siblings.check_unit(name, column, origins)
                converted[name][1][MIXED_UNITS] = column.rows(~column.missing)
            continue
        if name not in unchecked and isinstance(parsed.meanings, Numbers):
            siblings.check_unit(name, column, origins, parsed.meanings)
        waiting[name] = parsed
        evidence[name] = SpellingEvidence(kind)
        evidence[name].add(parsed)
        if name in wanted:
            evidence[name].check_readable(name, intake, tr(REWRITE[kind]))
    siblings.add_whole(waiting, evidence, origins, intake)
    spellings |= siblings.resolve(evidence, intake)
    for name, parsed in waiting.items():
        waiting[name] = siblings.settled(name, parsed, origins)
    spellings |= {name: with_calendar(name, parsed, spellings[name]) for name, parsed in waiting.items()}
    for name in evidence:
        parsed, companion = waiting.pop(name), companion_name(name)
        if isinstance(numbers := parsed.meanings, Numbers):
            remarks = () if companion in spellings else learn_remarks(parsed.column, numbers, parsed.readable)
            spellings[name] = replace(spellings[name], remarks=remarks, multiples=bool(numbers.notation.letters))
            spellings[name] = _scaled(name, spellings[name], parsed.column, numbers, intake, is_set=name in wanted)
            if remarks:
                parsed = replace(parsed, remarks=remarks)
                spellings[companion] = Spelling("category", labels=tuple(sorted([NO_REMARK, *remarks])))
                converted[companion] = parsed.companion(), Counter()
                names.insert(names.index(name) + 1, companion)
        converted[name] = parsed.convert(spellings[name])
    for name, (period, rows) in periods.items():
        spellings[name] = replace(spellings[name], period=period)
        converted[name][1][PERIOD_CHANGES[period]] = rows
    return {name: spellings[name] for name in names}, {name: converted[name] for name in names}


def _period(name: str, column: Distinct, kind: Kind | None, intake: Intake) -> str | None:
    """With the kind set to `number`, 2019.10 is one."""
    try:
        period = find_period(name, column, is_date=kind == "date")
    except MonthInDoubt:
        if kind == "number":
            return None
        raise InputError(tr(MONTH_IN_DOUBT, label=intake.label, name=name)) from None
    return None if kind == "number" and period != "fiscal" else period


def _scaled(
    name: str, spelling: Spelling, column: Distinct, numbers: Numbers, intake: Intake, *, is_set: bool
) -> Spelling:
    """In doubt, a column whose kind `is_set` is read as it stands."""
    try:
        return with_scale(spelling, column, numbers)
    except ScaleInDoubt:
        if is_set:
            return spelling
        bare = numbers.bare & (np.abs(numbers.under(spelling.decimal)) > 0)
        one, other = (shorten(column.text[where.argmax()].as_py()) for where in (bare, numbers.scaled))
        raise InputError(tr(SCALE_IN_DOUBT, label=intake.label, name=name, bare=one, signed=other)) from None
