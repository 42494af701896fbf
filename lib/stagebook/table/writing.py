"""Writes tables for people to open. Text that a spreadsheet would run as a formula stays text."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from stagebook.errors import InputError

FORMULA = r"^(?![-+]?[0-9.]+$)(?=\s*[=+\-@]|[\t\r])"
"""Matches before text that a spreadsheet would run. A plain signed number, such as the class -1, is harmless."""


def write_table(chunks: Iterable[pd.DataFrame], file: Path) -> None:
    """Write the chunks one after another, in the format that the file's suffix names."""
    if file.suffix.lower() != ".csv":
        raise InputError(f'"{file.suffix}" is not a format to write. End the name in .csv.')
    with file.open("w", encoding="utf-8-sig", newline="") as stream:  # the mark lets Excel read Chinese
        for number, chunk in enumerate(chunks):
            _disarmed(chunk).to_csv(stream, index=False, header=number == 0, lineterminator="\r\n")


def _disarmed(chunk: pd.DataFrame) -> pd.DataFrame:
    def disarm(texts: pd.Series) -> pd.Series:
        suspect = texts.str.match(r"\s*[=+\-@]|[\t\r]", na=False)
        return texts.mask(suspect, texts[suspect].astype(object).str.replace(FORMULA, "'", regex=True))

    safe = chunk.apply(lambda values: disarm(values.astype("str")) if values.dtype.kind in "OT" else values)
    return safe.set_axis(disarm(pd.Series(chunk.columns, dtype="str")), axis="columns")
