"""Writes tables for people to open. Text that a spreadsheet would run as a formula stays text."""

import io
import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.errors import InputError
from stagebook.files import scratch_beside
from stagebook.language import sentences, tr
from stagebook.params.section import Kind
from stagebook.table.cells import SPACES, TEXT, Distinct

SUSPECT = rf"[{SPACES}]*[=+\-@＝＋－＠]|[\t\r]"
FORMULA = rf"^(?![-+]?[0-9.]+(?:e[-+]?[0-9]+)?$)(?={SUSPECT})"
"""Matches before text that a spreadsheet would run. A plain signed number, such as the class -1, is harmless."""
CSV_CELLS = 4_000_000
"""A memory budget: the cells that are held as text at once."""
# Excel's own limits. The header takes one of its rows.
EXCEL_ROWS = 1_048_575
EXCEL_COLUMNS = 16_384
EXCEL_CHARACTERS = 32_767


def write_table(chunks: Iterable[pd.DataFrame], file: Path) -> None:
    """Write the chunks one after another, in the format that the file's suffix names."""
    check_format(file)
    WRITERS[file.suffix.lower()](_alike(chunks), file)


def check_format(file: Path) -> None:
    if file.suffix.lower() not in WRITERS:
        found = (
            tr('"{suffix}" is not a format to write.', suffix=file.suffix)
            if file.suffix
            else tr("The name to write has no ending.")
        )
        raise InputError(sentences(found, tr("End the name in .csv, .parquet or .xlsx.")))


def _alike(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    columns = None
    for chunk in chunks:
        columns = chunk.columns if columns is None else columns
        if len(odd := columns.symmetric_difference(chunk.columns)):
            raise InputError(
                tr('Only some of the rows have the column "{odd}", so they cannot go into one file.', odd=odd[0])
            )
        yield chunk


def _write_csv(chunks: Iterator[pd.DataFrame], file: Path) -> None:
    """As pandas would, but in bulk. Arrow's own writer puts quotation marks around all text."""
    with file.open("w", encoding="utf-8-sig", newline="") as stream:  # the mark lets Excel read Chinese
        for number, chunk in enumerate(chunks):
            if number == 0:
                names = _csv_cells(pd.Series(chunk.columns, dtype="str"))
                stream.write(_csv_lines([names[at : at + 1] for at in range(len(names))]))
            rows = max(1, CSV_CELLS // max(1, chunk.shape[1]))
            for start in range(0, len(chunk), rows):
                stream.write(_csv_lines([_csv_cells(values) for _, values in chunk.iloc[start : start + rows].items()]))


def _csv_lines(columns: list[pa.Array]) -> str:
    if not columns:
        return "\r\n"
    lines = pc.binary_join_element_wise(*columns, pa.scalar(",", TEXT), null_handling="replace").to_pylist()
    return "\r\n".join([line or '""' for line in lines]) + "\r\n"  # a lone missing value would be no row


def _csv_cells(values: pd.Series) -> pa.Array:
    if values.dtype == np.float64:
        return _float_cells(values.to_numpy())
    column = Distinct.of(pa.array(values.astype("str"), TEXT))
    text = column.values
    if values.dtype.kind in "OT":
        text = _rewritten(text, f"^(?:{SUSPECT})", partial(re.sub, FORMULA, "'"))
    text = _rewritten(text, r'[,"\r\n]', lambda cell: '"{}"'.format(cell.replace('"', '""')))
    return column.by_row(text)


def _rewritten(text: pa.Array, pattern: str, rewrite: Callable[[str], str]) -> pa.Array:
    found = pc.match_substring_regex(text, pattern)
    return pc.replace_with_mask(text, found, pa.array(map(rewrite, text.filter(found).to_pylist()), TEXT))


def _float_cells(values: np.ndarray) -> pa.Array:
    """What `repr` gives. Arrow has the same digits, but leaves out .0 and turns to an exponent at other sizes."""
    text = pa.array(values, from_pandas=True).cast(TEXT)
    with_zero = pc.binary_join_element_wise(text, pa.scalar("0", TEXT), pa.scalar(".", TEXT))
    text = pc.if_else(values == np.floor(values), with_zero, text)
    extreme = (np.abs(values) >= 1e10) | ((np.abs(values) < 1e-4) & (values != 0))
    return pc.replace_with_mask(text, pa.array(extreme), pa.array(map(repr, values[extreme].tolist()), TEXT))


def _write_parquet(chunks: Iterator[pd.DataFrame], file: Path) -> None:
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(chunk, preserve_index=False, nthreads=1) for chunk in chunks)
    first = next(tables, pa.table({}))
    with file.open("wb") as stream, pq.ParquetWriter(stream, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _write_excel(chunks: Iterator[pd.DataFrame], file: Path) -> None:
    """Packed in memory, because an archive that is left open on a full disk complains when it is collected."""
    import xlsxwriter

    held = [_zones_as_text(chunk) for chunk in _fitting_a_sheet(chunks)]
    packed = io.BytesIO()
    with scratch_beside(file) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True, "nan_inf_to_errors": True}
        book = xlsxwriter.Workbook(packed, options)
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that equal tables give equal files
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        try:
            if held:
                _write_sheet(book, sheet, held)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            failure = error.args[0]
            traceback.clear_frames(failure.__traceback__)  # which closes the archive now
            raise failure from None
        finally:
            for stream in (sheet.fh, sheet.row_data_fh):
                with suppress(OSError):
                    stream.close()
    file.write_bytes(packed.getbuffer())


def _zones_as_text(chunk: pd.DataFrame) -> pd.DataFrame:
    """Excel's dates have no UTC offset."""
    return chunk.astype(dict.fromkeys(chunk.select_dtypes("datetimetz"), "str"))


def _fitting_a_sheet(chunks: Iterator[pd.DataFrame]) -> list[pd.DataFrame]:
    """All the chunks, so that too many rows are refused before the slow writing starts."""
    held = []
    rows = 0
    for chunk in chunks:
        held.append(chunk)
        rows += len(chunk)
        if rows > EXCEL_ROWS or chunk.shape[1] > EXCEL_COLUMNS:
            raise InputError(
                tr(
                    "An Excel sheet holds {excel_rows:,} rows under its header and {excel_columns:,} columns, and "
                    "this table has more. End the name in .csv or .parquet.",
                    excel_rows=EXCEL_ROWS,
                    excel_columns=EXCEL_COLUMNS,
                )
            )
    return held


def _write_sheet(book: Any, sheet: Any, chunks: list[pd.DataFrame]) -> None:
    formats = [_date_format(book, values) for _, values in chunks[0].items()]
    for position, name in enumerate(chunks[0].columns):
        narrowest = 20 if formats[position] else 12  # a date and time needs 19 characters
        sheet.set_column(position, position, min(40, max(narrowest, len(str(name)) + 2)))
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, map(str, chunks[0].columns), book.add_format({"bold": True}))
    lines = chain.from_iterable(np.where(chunk.isna(), np.array(None), chunk.astype(object)) for chunk in chunks)
    for number, line in enumerate(lines, 1):
        for position, value in enumerate(line):
            if formats[position] and value is not None and value.year <= 1900:  # before Excel's calendar is right
                value = str(value).removesuffix(" 00:00:00")
            sheet.write(number, position, value, formats[position])


def _date_format(book: Any, values: pd.Series) -> Any:
    if values.dtype.kind != "M":
        return None
    has_times = (values.dropna() != values.dropna().dt.normalize()).any()
    return book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss" if has_times else "yyyy-mm-dd"})


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Always a text cell: never a formula, a link or a number."""
    if len(text) > EXCEL_CHARACTERS:
        raise InputError(
            tr(
                "Row {row:,} has a text of {size:,} characters, and an Excel cell holds {excel_characters:,}. End the "
                "name in .csv or .parquet.",
                row=row,
                size=len(text),
                excel_characters=EXCEL_CHARACTERS,
            )
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take this for markup of its own
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, style)


WRITERS: dict[str, Callable[[Iterator[pd.DataFrame], Path], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".xlsx": _write_excel,
}


def with_ids(answers: pd.DataFrame, rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> pd.DataFrame:
    """Each answer after its row's number and identifiers, for a file under `runs/`."""
    ids = rows.loc[answers.index, [name for name, kind in kinds.items() if kind == "id"]]
    return pd.concat([ids, answers], axis="columns").reset_index(allow_duplicates=True)
