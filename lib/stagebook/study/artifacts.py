"""The named results that stages hand on, as files."""

import json
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from stagebook.errors import InputError
from stagebook.files import content_digest, replacing, write_text
from stagebook.language import tr
from stagebook.storage import objects

SUFFIXES = (".parquet", ".series.parquet", ".json", ".skops")
ROWS = ".rows"
"""Ends the hidden Parquet twin of a table that was saved for people to open, which keeps its types and its text."""
PRIVATE_COLUMNS = "private_columns"
"""The columns that are hidden so far, with their reasons and their aliases."""
PRIVATE_VALUES = "private_values"
"""The values of the hidden columns that a stage read or made: `column`, `value`, `alias` and `rows`."""
PUBLIC_WORDS = "public_words"
"""The names of the columns that a stage read or made, and the labels of those that are not hidden."""
FOR_HIDING = (PRIVATE_COLUMNS, PRIVATE_VALUES, PUBLIC_WORDS)
"""No notebook asks for these, so no message names them."""


def find(name: str, folders: Sequence[Path], usable: Callable[[Path], bool] = Path.is_file) -> Path | None:
    """The file for `name` in the first folder that has one. A table for people never hides a result."""
    results = [folder / f"{name}{suffix}" for folder in folders for suffix in SUFFIXES]
    return next(filter(usable, [*results, *(folder / f".{name}{ROWS}" for folder in folders)]), None)


def names_in(folders: Sequence[Path]) -> list[str]:
    stems = {file.name.lstrip(".").partition(".")[0] for folder in folders for file in folder.glob("*")}
    return sorted(stem for stem in stems if find(stem, folders))


def digest(name: str, folders: Sequence[Path]) -> str | None:
    file = find(name, folders)
    return content_digest(file) if file else None


def store(folder: Path, name: str, value: Any) -> Path:
    """Tables become Parquet, plain data JSON, and any other object a skops file."""
    import pandas as pd

    if not re.fullmatch(r"\w[\w -]*", name):
        raise InputError(tr('"{name}" cannot name a result. Use letters, digits, spaces, - and _.', name=name))
    if isinstance(value, pd.Series):
        file = _write_parquet(folder / f"{name}.series.parquet", value.to_frame())
    elif isinstance(value, pd.DataFrame):
        file = _write_parquet(folder / f"{name}.parquet", value)
    elif _is_plain(value):
        file = folder / f"{name}.json"
        write_text(file, json.dumps(value, ensure_ascii=False))
    else:
        file = folder / f"{name}.skops"
        with replacing(file) as partial:
            partial.write_bytes(objects.dumps(value))
    for other in {folder / f"{name}{suffix}" for suffix in SUFFIXES} - {file}:
        other.unlink(missing_ok=True)
    return file


def store_rows(folder: Path, name: str, rows: Any) -> None:
    write_rows(folder / f".{name}{ROWS}", rows)


def write_rows(file: Path, rows: Any) -> None:
    """Parquet takes neither a name twice nor a column of mixed types, which a spreadsheet does."""
    import pandas as pd

    from stagebook.table.names import unique_names

    rows = rows.reset_index(drop=True).rename(columns=str)
    if rows.columns.has_duplicates:
        rows.columns = unique_names(list(rows))
    try:
        _write_parquet(file, rows)
    except (TypeError, ValueError, NotImplementedError):
        loose = [column for column in rows if rows[column].dtype in (object, "category")]
        mixed = [column for column in loose if pd.api.types.infer_dtype(rows[column]) not in ("boolean", "date")]
        _write_parquet(file, rows.astype(dict.fromkeys(mixed, "str")))


def _is_model(file: Path) -> bool:
    if file.suffix != ".skops":
        return False
    with zipfile.ZipFile(file) as archive:
        return objects.ABOUT in archive.namelist()


def load(file: Path) -> Any:
    if _is_model(file):
        from stagebook.deploy.model import load_model

        return load_model(file, trust=objects.types_in(file))  # the study's own notebooks wrote it
    if file.suffix == ".json":
        return json.loads(file.read_text(encoding="utf-8"))
    if file.suffix == ".skops":
        try:
            return objects.loads(file.read_bytes())  # written by this study's own notebooks, so trusted
        except objects.MissingTypeError as error:
            raise InputError(
                tr(
                    'The result "{stem}" needs {name}, which cannot be imported ({cause}). Restore that code, or '
                    "rerun the stage that wrote it.",
                    stem=file.stem,
                    name=error.name,
                    cause=error.__cause__,
                )
            ) from error
    import pandas as pd

    with file.open("rb") as stream:
        frame = pd.read_parquet(stream)
    return frame.iloc[:, 0] if file.name.endswith(".series.parquet") else frame


def _write_parquet(file: Path, frame: Any) -> Path:
    with replacing(file) as partial, partial.open("wb") as stream:
        frame.to_parquet(stream)
    return file


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(type(key) is str and _is_plain(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_is_plain, value))
    return value is None or type(value) in (str, int, float, bool)
