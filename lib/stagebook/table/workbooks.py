"""The sheets of a workbook, as rows of text."""

import io
import math
import os
import pickle
import subprocess
import sys
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from stagebook.language import N_
from stagebook.table.cells import spell
from stagebook.table.intake import Intake
from stagebook.table.rows import MERGED, Repeats, Row, filled
from stagebook.table.sheet_markup import Markup, Range, read_markup

BASE_MEMORY = 400_000_000
"""What calamine may use for the smallest file: room for a rectangle of 12 million cells."""
MEMORY_PER_BYTE = 30
"""What it may use beyond that, per unpacked byte. A judgement: several times what a full sheet needs."""
FAR_ROWS = 1000
"""A judgement: a lone cell under this many empty rows is no part of the table."""
PROBLEMS = {
    "locked": N_("{source} is a workbook with a password. Save a copy without one."),
    "damaged": N_("{source} is not a workbook that can be opened: it is damaged, or is another kind of document."),
    "vast": N_(
        "{source} has a sheet whose cells are spread over more rows and columns than can be held. Delete any stray "
        "cell far from the table (Ctrl+End goes to the last), or save the table as CSV."
    ),
}


@dataclass
class Sheet:
    name: str
    cells: dict[int, list[str]]
    """The rows that hold something, by position from 0. All are equally long."""
    merged: list[Range]
    errors: int


class Workbook:
    """The near end of `calamine_process.py`."""

    def __init__(self, content: bytes, requests: IO[bytes], answers: IO[bytes], intake: Intake) -> None:
        self._requests, self._answers, self._intake = requests, answers, intake
        self._archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        size = sum(member.file_size for member in self._archive.infolist()) if self._archive else len(content)
        if _is_locked(content, self._archive):
            raise intake.refuse(PROBLEMS["locked"])
        self._send((content, BASE_MEMORY + MEMORY_PER_BYTE * size))
        self.is_visible: dict[str, bool] = self._receive()
        """For each sheet's name, in order."""

    def load(self, name: str, most_rows: float = math.inf) -> Sheet:
        self._send(name)
        sheet = Sheet(name, {}, self._receive(), 0)
        while batch := self._receive():
            for position, cells in batch if len(sheet.cells) < most_rows else ():
                sheet.errors += cells.count(None)
                sheet.cells[position] = [spell(cell) for cell in cells]
        return sheet

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        """The rows of the sheet that is to be read, with what is changed in them counted."""
        intake = self._intake
        try:
            markup = read_markup(self._archive, sheet.name) if self._archive else Markup()
        except (KeyError, ValueError, SyntaxError) as error:
            raise intake.refuse(PROBLEMS["damaged"]) from error
        for row, column in markup.placeholders:
            with suppress(LookupError):
                sheet.cells[row][column] = ""
        intake.note(N_("a spreadsheet's error, such as #DIV/0!, read as a gap"), sheet.errors, "value")
        intake.note(
            N_("a formula with no saved result, read as a gap (save the file in a spreadsheet program to compute it)"),
            markup.uncomputed,
            "value",
        )
        _drop_far_cells(sheet.cells, intake)
        _repeat_merged(sheet.cells, sheet.merged + markup.merged, intake)
        empty = [""] * max(map(len, sheet.cells.values()), default=0)
        height = max(sheet.cells, default=-1) + 1
        intake.check_shape(height, len(empty), sum(len(cells) - cells.count("") for cells in sheet.cells.values()))
        return ((row + 1, sheet.cells.pop(row, empty)) for row in range(height))

    def _send(self, request: object) -> None:
        with suppress(OSError):  # if the process has ended, its last answer says why
            pickle.dump(request, self._requests)
            self._requests.flush()

    def _receive(self) -> Any:
        try:
            answer = pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            answer = "vast"  # only a failed allocation ends it without a word
        if isinstance(answer, str):
            raise self._intake.refuse(PROBLEMS[answer])
        return answer


@contextmanager
def open_workbook(file: IO[bytes], intake: Intake) -> Iterator[Workbook]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("calamine_process.py"))]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "RUST_BACKTRACE": "0"}
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
    assert process.stdin and process.stdout
    try:
        yield Workbook(file.read(), process.stdin, process.stdout, intake)
    finally:
        process.kill()
        process.communicate()


def _is_locked(content: bytes, archive: zipfile.ZipFile | None) -> bool:
    """Excel wraps a locked xlsx or xlsb in an older container, and a locked ods says so in its manifest."""
    if archive is None:
        return "EncryptedPackage".encode("utf-16-le") in content
    manifest = "META-INF/manifest.xml"
    return manifest in archive.namelist() and b"encryption-data" in archive.read(manifest)


def _drop_far_cells(cells: dict[int, list[str]], intake: Intake) -> None:
    positions = list(cells)
    end = len(positions)
    for at in range(len(positions) - 1, 0, -1):
        if len(filled(cells[positions[at]])) > 1:
            break
        if positions[at] - positions[at - 1] > FAR_ROWS and len(positions) - at < at:
            end = at
    if end == len(positions):
        return
    for position in positions[end:]:
        del cells[position]
    intake.leave_out(N_("alone and far under the table, left out"), len(positions) - end, "value")
    width = 1 + max(max(filled(row), default=0) for row in cells.values())
    for row in cells.values():
        del row[width:]


def _repeat_merged(cells: dict[int, list[str]], merged: list[Range], intake: Intake) -> None:
    """Down the first column of each range, on the rows that hold something else."""
    positions = list(cells)
    repeats = Repeats(sum(map(len, cells.values())), intake)
    for (top, left), (bottom, _) in merged:
        if text := "".join(cells.get(top, [])[left : left + 1]):
            below = positions[bisect_right(positions, top) : bisect_right(positions, bottom)]
            repeats.add(text, len(below))
            intake.note(MERGED, len(below), "value")
            for position in below:
                cells[position][left] = text
