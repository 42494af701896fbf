"""The names of stacked files are values too, as where each patient has a file."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

import pandas as pd

from stagebook.privacy.columns import find_private
from stagebook.table import Table
from stagebook.table.odd_files import numbered


def with_safe_names(table: Table, private: Collection[str]) -> Table:
    """The files are numbered if their names look private, or if each holds one value of a `private` column."""
    files = table.form.get("files")
    if not files:
        return table
    pieces = [piece for file in files for piece in (*PurePosixPath(file["name"]).parts, file.get("sheet", ""))]
    words = pd.Series(sorted(set(pieces)), dtype="str").str.replace(r"(\.[A-Za-z]\w{0,6})+$|^.*=", "", regex=True)
    names = pd.DataFrame({"a": words, "b": words.str.replace(r"[\W\d_]+", " ", regex=True).str.strip()})
    is_one_each = any(1 < table.frame[name].nunique() <= len(files) for name in private if name in table.frame)
    if not (is_one_each or find_private(names, dict.fromkeys(names, "category"))):
        return table
    return replace(table, form={**table.form, "files": numbered(files)})
