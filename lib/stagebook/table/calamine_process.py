"""A program that reads a workbook for `workbooks.py`.

calamine allocates the whole rectangle around a sheet's cells, and aborts if it cannot, so it runs in a process of its
own with limited memory. That process imports nothing of Stagebook's, and so starts at once.

It is sent the file and the limit, and answers with the sheets. Each sheet's name that it is then sent is answered with
the merged ranges, batches of rows, and an empty batch.
"""

import io
import pickle
import re
import sys
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

BATCH_ROWS = 1000
"""A memory budget."""
MANY_REPEATS = re.compile(rb'rows-repeated="\d{4}')


def main() -> None:
    content, memory = pickle.load(sys.stdin.buffer)
    _limit_memory(memory)
    book = _open(content)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    _send({sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets})
    while True:
        _send_sheet(book, pickle.load(sys.stdin.buffer))


def _limit_memory(memory: int) -> None:
    if sys.platform == "linux":  # elsewhere the limit is not enforced, and calamine's own of 100 million cells holds
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (memory if soft < 0 else min(memory, soft), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _open(content: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError:
        if not content.startswith(b"PK"):
            raise
    # calamine rejects a zip whose entries' headers differ from its directory, as some writers' times do.
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(repacked := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, archive.read(name))
    repacked.seek(0)
    try:
        return CalamineWorkbook.from_filelike(repacked)
    except CalamineError as error:
        # It loads a whole ods file while it tries each format, and does not pass on why that failed.
        if b"opendocument.spreadsheet" in content[:200] and MANY_REPEATS.search(repacked.getbuffer()):
            raise MemoryError from error
        raise


def _send_sheet(book: CalamineWorkbook, name: str) -> None:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        _send(sheet.merged_cell_ranges)
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        _send([])
    rows = _filled_rows(sheet)
    while batch := list(islice(rows, BATCH_ROWS)):
        _send(batch)
    _send([])


def _filled_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """Each row that holds something, with its position. A cell that holds an error is None."""
    if sheet.start is None:
        return
    margin: list[Any] = [""] * sheet.start[1]
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for position, cells in enumerate(rows):
        if cells.count("") < len(cells):
            yield position, margin + [None if type(cell) is CellError else cell for cell in cells]


def _send(answer: object) -> None:
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        main()
    except PasswordError:
        _send("locked")
    except BaseException as error:  # a panic in calamine is no Exception
        _send("vast" if isinstance(error, MemoryError) or "limit exceeded" in str(error) else "damaged")
