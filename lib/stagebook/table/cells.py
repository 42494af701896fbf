"""Cells as every source hands them over: text, except that a column of floats stays as it is."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
BATCH_CELLS = 500_000
"""A memory budget: the cells of one batch are held as Python strings."""
FEWEST_BATCH_ROWS = 200
"""However wide the table, so that the cost per column of a batch is shared by enough rows."""
PROBE_VALUES = 200
"""A time budget for a first try at parsing."""
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""All that `str.strip` removes, for Arrow, whose patterns know only the spaces of ASCII."""
THREE_DECIMALS = r"-?\d{1,3}\.\d{3}"
_THREE_DECIMALS = re.compile(THREE_DECIMALS)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
DURATION_MARK = "\u200e"
"""Follows a typed duration, since 8:00:00 is also a time of day. It is invisible, and labels match without it."""
FIRST_MOMENT, LAST_MOMENT = np.datetime64("0001-01-01T00:00:00"), np.datetime64("9999-12-31T23:59:59")
END_SLACK = 3 * 86_400
"""Seconds by which a time zone or the Julian calendar may have moved the first or the last date."""

_DATABASE_WORDS = r"na n/a n.a. nan nat null (null) <na> \n ?"
_SPREADSHEET_WORDS = "#n/a #na #div/0! #value! #ref! #num! #name? #null!"
_TYPED_WORDS = "none nil missing unknown n.a n.d. nd - -- --- – — —— . .. ... / 无 暂无 空 缺失 未知 不详 0000-00-00"
MISSING_LABELS = frozenset(["", *_DATABASE_WORDS.split(), *_SPREADSHEET_WORDS.split()])
"""What stands for a missing value in any column, in lower case."""
MISSING_VALUES = MISSING_LABELS | {*_TYPED_WORDS.split(), "0000-00-00 00:00:00"}
"""What stands for a missing value among numbers or dates. Among labels, `None` or `unknown` is an answer."""
NOT_DETECTED = ("nd", "n.d.")
"""Those of them that are a result among numbers, and so a remark."""
_MISSING_VALUES = pa.array(sorted(MISSING_VALUES), TEXT)


def spell(value: Any) -> str:
    """A typed value as text that reads in one way only: 1.234 gets an exponent, or it might pass for 1234."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        is_whole = value.is_integer() and abs(value) < 1e21
        text = str(int(value)) if is_whole else repr(float(value))
    elif isinstance(value, Decimal):
        text = format(value, "f")
    elif isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    elif isinstance(value, date):
        return value.isoformat()
    elif isinstance(value, timedelta):
        return f"{value}{DURATION_MARK}"
    elif isinstance(value, bytes | memoryview):
        return _decoded(bytes(value))
    else:
        return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
    return f"{text}e0" if _THREE_DECIMALS.fullmatch(text) else text


def _decoded(value: bytes) -> str:
    """Some programs store text as plain bytes. Anything else is given in hexadecimal."""
    with suppress(UnicodeDecodeError):
        if not _CONTROL.search(value):
            return value.decode()
    return value.hex()


def spell_all(values: Sequence[Any]) -> pa.Array:
    return pa.array([spell(value) for value in values], TEXT)


def as_cells(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """An Arrow column of any type as text or as float64."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        return as_cells(array.dictionary).take(array.indices)
    kind = array.type
    if pa.types.is_float32(kind):
        return array.cast(TEXT).cast(pa.float64())  # 0.1 stays 0.1
    if pa.types.is_floating(kind):
        return array.cast(pa.float64())
    if pa.types.is_duration(kind):
        seconds = pa.array(as_numpy(array) / np.timedelta64(1, "s"), from_pandas=True)
        return _joined("PT", seconds.cast(TEXT), "S")
    if pa.types.is_timestamp(kind):
        return _timestamps(array)
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(array.cast(TEXT), r"\.0+$", "")
    if pa.types.is_boolean(kind):
        return pc.if_else(array, "True", "False").cast(TEXT)
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        with suppress(pa.ArrowInvalid):
            if not pc.any(pc.match_substring_regex(array, _CONTROL.pattern.decode())).as_py():
                return array.cast(TEXT)
    plain = pa.types.is_integer, pa.types.is_string, pa.types.is_large_string, pa.types.is_temporal, pa.types.is_null
    return array.cast(TEXT) if any(test(kind) for test in plain) else spell_all(array.to_pylist())


def _timestamps(array: pa.Array) -> pa.Array:
    """With their offset and the name of their zone. An open end has neither, and infinity is an open end."""
    zone = array.type.tz
    per_second = np.timedelta64(1, "s") // np.timedelta64(1, array.type.unit)
    ticks = as_numpy(array.cast(pa.int64()).fill_null(0))
    after = ticks // per_second - LAST_MOMENT.astype(int)
    before = FIRST_MOMENT.astype(int) - ticks // per_second
    is_far = (after > -86_400) | (before > -86_400)  # on some clock, these lie outside the calendar
    text = array.cast(TEXT)
    if zone and "/" in zone:
        text = _joined(text, f"[{zone}]")
    if zone and is_far.any():
        text = pc.if_else(is_far, array.cast(pa.timestamp(array.type.unit)).cast(TEXT), text)
    infinite = np.iinfo(np.int64).max
    for end, beyond, sign in (("9999-12-31", after, 1), ("0001-01-01", before, -1)):
        if (is_end := ((beyond > 0) & (beyond <= END_SLACK)) | (ticks == sign * infinite)).any():
            text = pc.if_else(is_end, pa.scalar(end, TEXT), text)
    return text


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(
        *(pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, ""))
    )


def were_integers(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether floats are whole numbers with a missing value, which is how pandas stores such integers."""
    values = as_numpy(cells)
    known = values[~np.isnan(values)]
    return 0 < len(known) < len(values) and bool(((known == np.floor(known)) & (np.abs(known) < 2.0**63)).all())


def _spell_floats(values: pa.Array) -> pa.Array:
    if were_integers(values):
        return pa.array(as_numpy(values), from_pandas=True).cast(pa.int64(), safe=False).cast(TEXT).fill_null("")
    return spell_all(values.to_pylist())


def floats_as_text(floats: pa.Array | pa.ChunkedArray) -> pa.Array:
    """What `spell` gives, in bulk."""
    values = as_numpy(floats)
    is_whole = (values == np.floor(values)) & (np.abs(values) < 2.0**63)
    whole = pa.array(np.where(is_whole, values, 0).astype(np.int64)).cast(TEXT)
    text = pc.if_else(is_whole, whole, pa.array(values, from_pandas=True).cast(TEXT))
    return pc.replace_substring_regex(text, f"^({THREE_DECIMALS})$", r"\1e0")


def batch_rows(width: int) -> int:
    return max(FEWEST_BATCH_ROWS, BATCH_CELLS // max(1, width))


def rows_to_batch(names: Sequence[str], rows: Iterable[list[str]]) -> pa.Table:
    """Turn rows of equal length into columns. Holding the rows as lists would keep the garbage collector busy."""
    by_row = pa.array(list(chain.from_iterable(rows)), TEXT)
    width = len(names)
    height = len(by_row) // width
    by_column = by_row.take(np.arange(height * width).reshape(height, width).T.ravel())
    return pa.table([by_column.slice(position * height, height) for position in range(width)], names=list(names))


def as_numpy(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def _encoded(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    encoded = cells.dictionary_encode(null_encoding="encode")
    if isinstance(encoded, pa.Array):
        return encoded.dictionary, encoded.indices.to_numpy()
    if not (chunks := encoded.chunks):
        return _encoded(cells.combine_chunks())
    return chunks[-1].dictionary, pa.concat_arrays([chunk.indices for chunk in chunks]).to_numpy()  # they share it


@dataclass(frozen=True, eq=False)
class Distinct:
    """A column as its distinct values, so that each is parsed once."""

    values: pa.Array
    codes: np.ndarray
    """For each row, the position of its value."""

    @classmethod
    def of(cls, cells: pa.Array | pa.ChunkedArray) -> Self:
        """Of cells, or of what `packed` gave for them. The values are in the order of their first rows."""
        if pa.types.is_dictionary(cells.type):
            cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
            used, codes = _encoded(cells.indices)
            return cls(cells.dictionary.take(used), codes)
        values, codes = _encoded(cells)
        if pa.types.is_floating(values.type):
            return cls(_spell_floats(values), codes)
        return cls(values.fill_null("") if values.null_count else values, codes)

    def packed(self) -> pa.DictionaryArray:
        return pa.DictionaryArray.from_arrays(self.codes, self.values, safe=False)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def text(self) -> pa.Array:
        """The values without spaces around them, and with ordinary digits and signs in place of full-width ones."""
        values = self.values
        if pc.string_is_ascii(values).false_count:
            values = pc.replace_substring_regex(values, r"(\d)([¹²³⁰⁴-⁹])", r"\1^\2")  # 10² is not 102
            values = pc.utf8_normalize(values, "NFKC")
            values = pc.replace_substring_regex(values, r"[\x{feff}\x{200b}\x{200e}\x{200f}]", "")
        return pc.utf8_trim_whitespace(values)

    @cached_property
    def blank(self) -> np.ndarray:
        return self.lengths == 0

    @cached_property
    def missing(self) -> np.ndarray:
        """Which values stand for a missing value among numbers or dates."""
        return as_numpy(pc.is_in(pc.ascii_lower(self.text), _MISSING_VALUES))

    @cached_property
    def floats(self) -> np.ndarray | None:
        """The values as numbers, if each is a plain one or missing. Such a column needs no search for other forms."""
        filled = ~self.missing
        text = self.text if filled.all() else self.text.filter(filled)
        floats = np.full(len(filled), np.nan)
        try:
            if len(text) > PROBE_VALUES:  # failing costs Arrow more than reading
                text[:PROBE_VALUES].cast(pa.float64())
            floats[filled] = as_numpy(text.cast(pa.float64()))
        except pa.ArrowInvalid:
            return None
        return None if np.isnan(floats[filled]).any() else floats

    @cached_property
    def lengths(self) -> np.ndarray:
        """In bytes."""
        return as_numpy(pc.binary_length(self.text))

    @cached_property
    def points(self) -> np.ndarray:
        """Where each value has its first point, or -1."""
        return as_numpy(pc.find_substring(self.text, "."))

    def start_with(self, start: str) -> np.ndarray:
        return as_numpy(pc.starts_with(self.text, start))

    def match(self, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
        """Which values match. Arrow compiles a pattern anew for each call, so `among` may name the few that can."""
        if among is None:
            return as_numpy(pc.match_substring_regex(self.text, pattern))
        found = among.copy()
        if among.any():
            found[among] = as_numpy(pc.match_substring_regex(self.text.filter(among), pattern))
        return found

    def by_row(self, values: pa.Array) -> pa.Array:
        """For each row, what `values` holds in the place of its value."""
        return values if len(values) == len(self.codes) else values.take(self.codes)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The same for NumPy, in the memory that Arrow keeps from the cells. Fresh memory costs more than the copy."""
        room = np.frombuffer(pa.allocate_buffer(values.itemsize * len(self.codes)), values.dtype)
        return values.take(self.codes, out=room, mode="clip")  # the default mode goes through a copy

    def rows(self, where: np.ndarray) -> int:
        """How many rows hold one of the values that `where` marks."""
        marked = np.count_nonzero(where)
        if marked == len(where):
            return len(self.codes)
        return int(self.counts @ where) if marked else 0

    @cached_property
    def probe(self) -> Self:
        """A few of the values for a cheap first try: those of evenly spread rows, so that rare strays stay rare."""
        chosen = self.values
        if len(chosen) > PROBE_VALUES:
            filled = self.codes[~self.missing[self.codes]] if self.missing.any() else self.codes
            chosen = chosen.take(np.unique(filled[:: max(1, len(filled) // PROBE_VALUES)]))
        return type(self)(chosen, np.arange(len(chosen)))
