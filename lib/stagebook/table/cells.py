"""Cells as every source hands them over: text, except that a column of floats stays as it is."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
BATCH_CELLS = 500_000
THREE_DECIMALS = r"-?\d{1,3}\.\d{3}"
_THREE_DECIMALS = re.compile(THREE_DECIMALS)

_DATABASE_GAPS = r"na n/a n.a. nan nat null (null) <na> \n ?"
_SPREADSHEET_GAPS = "#n/a #na #div/0! #value! #ref! #num! #name? #null!"
_TYPED_GAPS = "none nil missing unknown n.a n.d. nd - -- --- – — —— . .. ... / 无 暂无 空 缺失 未知 不详 0000-00-00"
LABEL_GAPS = frozenset(["", *_DATABASE_GAPS.split(), *_SPREADSHEET_GAPS.split()])
"""What stands for a gap in any column, in lower case."""
VALUE_GAPS = LABEL_GAPS | {*_TYPED_GAPS.split(), "0000-00-00 00:00:00"}
"""What stands for a gap among numbers or dates. Among labels, `None` or `unknown` is an answer."""
_VALUE_GAPS = pa.array(sorted(VALUE_GAPS), TEXT)


def spell(value: Any) -> str:
    """A typed value as text that reads in one way only: 1.234 gets an exponent, or it might pass for 1234."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        whole = value.is_integer() and abs(value) < 1e21
        text = str(int(value)) if whole else "" if value != value else repr(float(value))
    elif isinstance(value, Decimal):
        text = format(value, "f")
    elif isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    elif isinstance(value, date):
        return value.isoformat()
    elif isinstance(value, bytes | memoryview):
        return value.hex()
    else:
        return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
    return f"{text}e0" if _THREE_DECIMALS.fullmatch(text) else text


def spell_all(values: Sequence[Any]) -> pa.Array:
    return pa.array([spell(value) for value in values], TEXT)


def as_cells(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """An Arrow column of any type as text or as float64."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kind = array.type
    if pa.types.is_float32(kind):
        return array.cast(TEXT).cast(pa.float64())  # 0.1 stays 0.1
    if pa.types.is_floating(kind):
        return array.cast(pa.float64())
    if pa.types.is_duration(kind):
        return pa.array(array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pa.types.is_boolean(kind):
        return pc.if_else(array, "True", "False").cast(TEXT)
    plain = pa.types.is_integer, pa.types.is_string, pa.types.is_large_string, pa.types.is_temporal, pa.types.is_null
    return array.cast(TEXT) if any(test(kind) for test in plain) else spell_all(array.to_pylist())


def batch_rows(width: int) -> int:
    return max(200, BATCH_CELLS // max(1, width))


def rows_to_batch(names: Sequence[str], rows: Iterable[list[str]]) -> pa.Table:
    """Turn rows of equal length into columns. Holding the rows as lists would keep the garbage collector busy."""
    by_row = pa.array(list(chain.from_iterable(rows)), TEXT)
    height, width = len(by_row) // len(names), len(names)
    by_column = by_row.take(np.arange(height * width).reshape(height, width).T.ravel())
    return pa.table([by_column.slice(position * height, height) for position in range(width)], names=list(names))


def flags(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


@dataclass(frozen=True, eq=False)
class Distinct:
    """A column as its distinct values, so that each is parsed once."""

    values: pa.Array
    codes: np.ndarray
    """For each row, the position of its value."""

    @classmethod
    def of(cls, cells: pa.Array | pa.ChunkedArray) -> Self:
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.combine_chunks()
        encoded = cells.dictionary_encode(null_encoding="encode")
        values = encoded.dictionary
        values = spell_all(values.to_pylist()) if pa.types.is_floating(values.type) else values.fill_null("")
        return cls(values, encoded.indices.to_numpy())

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def text(self) -> pa.Array:
        """The values without spaces around them, and with ordinary digits and signs in place of full-width ones."""
        values = self.values
        if not flags(pc.string_is_ascii(values)).all():
            values = pc.replace_substring_regex(values, r"(\d)([¹²³⁰⁴-⁹])", r"\1^\2")  # 10² is not 102
            values = pc.utf8_normalize(values, "NFKC")
            values = pc.replace_substring_regex(values, r"[\x{feff}\x{200b}\x{200e}\x{200f}]", "")
        return pc.utf8_trim_whitespace(values)

    @cached_property
    def blank(self) -> np.ndarray:
        return flags(pc.binary_length(self.text)) == 0

    @cached_property
    def gap(self) -> np.ndarray:
        """Which values stand for a gap among numbers or dates."""
        return flags(pc.is_in(pc.ascii_lower(self.text), _VALUE_GAPS))

    def rows(self, where: np.ndarray) -> int:
        """How many rows hold one of the flagged values."""
        return int(self.counts[where].sum())

    def probe(self, most: int = 200) -> Self:
        """A few of the values, evenly spread, for a cheap first try."""
        chosen = self.values.take(np.arange(0, len(self.values), -(-len(self.values) // most)))
        return type(self)(chosen, np.arange(len(chosen)))
