"""What names a row in every version of a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

SEPARATOR = "\x1f"
PLACEHOLDER_SHARE = 1 / 8
PLACEHOLDER_ROWS = 10
"""An id on more rows than both, such as "unknown", identifies none of them. Judgements."""


def plain_text(values: pd.Series) -> pd.Series:
    """One spelling for a value however it was saved or read: 7, 007 and 7.0 are alike, and so are A7 and a7."""
    if values.dtype != "str":  # numbers and dates are slow to write, so each is written once
        codes, distinct = pd.factorize(values)
        return pd.Series(plain_text(pd.Series(distinct).astype("str")).array.take(codes, allow_fill=True), values.index)
    text = values.copy()
    wide = text.notna() & ~text.str.isascii()
    text[wide] = text[wide].str.normalize("NFKC")
    text = text.str.strip().str.lower().str.removesuffix(" 00:00:00")
    respelled = text.str.startswith("0") | text.str.endswith("0")
    text[respelled] = text[respelled].str.replace(r"^0*([0-9]+?)(?:\.0+)?$", r"\1", regex=True)
    return text


def joined_text(rows: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """The values of `columns` as one text, in whatever order those are named. Missing where all of them are."""
    text = pd.Series("", rows.index, "str")
    for at, name in enumerate(sorted(columns, key=str.casefold)):
        text = (text + SEPARATOR if at else text) + plain_text(rows[name]).fillna("")
    return text.where(rows[list(columns)].notna().any(axis=1))


def rows_among(rows: pd.DataFrame, others: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Whether each of `rows` has the values of one of the `others`, in these columns."""
    return np.array(joined_text(rows, columns).isin(joined_text(others, columns)))


def as_exported(numbers: pd.Series | np.ndarray) -> np.ndarray:
    """Without the last digits, which exports round differently, and without the sign of a 0."""
    with np.errstate(over="ignore"):
        return np.asarray(numbers, np.float32) + 0


def row_ids(rows: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Each row's id, which is missing where it is only a placeholder."""
    ids = joined_text(rows, columns)
    codes = pd.factorize(ids)[0] + 1
    return ids.where(np.bincount(codes)[codes] <= max(PLACEHOLDER_ROWS, PLACEHOLDER_SHARE * len(rows)))
