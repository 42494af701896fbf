"""Values that are made up from nothing: names, addresses that reach nobody, identifiers and sentences.

Each is built from a serial number, so none comes twice. The real column only says which sort and script is wanted.
"""

import math
import string
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.params.section import Kind
from stagebook.privacy.columns import find_private
from stagebook.privacy.headers import DETAILS
from stagebook.privacy.lexicon import provider
from stagebook.privacy.patterns import shape_of
from stagebook.table.kinds import HAN, JUDGED_CHARACTERS, JUDGED_VALUES, name_words

TEMPLATES = {
    "emails": ("person{}@example.com",) * 2,  # RFC 2606 keeps this domain for examples
    "phones": ("+999 55{}",) * 2,  # no country has this code
    "addresses": ("{} Example Street", "示例路{}号"),
    "long addresses": ("{} Example Street, Sample Town, Nowhere", "样本市示例路{}号"),  # these read as free text
    "devices": ("2001:db8::{}",) * 2,  # RFC 3849 keeps these addresses for documentation
    "handles": ("made_up_user_{}",) * 2,
    "labels": ("label_{}", "类别_{}"),
    "id": ("ID_{}",) * 2,
}
"""By sort, for a column in Latin script and for one in Chinese. Any other sort is written as an `id`."""
SERIAL_DIGITS = 7
SENTENCE_WORDS = 8
SCATTER = 1_000_003
"""A prime: its multiples visit every combination of parts once, and neighbours share none of them."""
LARGEST_SERIAL = 1e14
"""Serial numbers start above the real ones, unless a float could then no longer hold them."""


class Faked:
    """Makes up the values of one column. None equals one of `taken`, which holds real values in lower case."""

    def __init__(self, column: pd.Series, kind: Kind, taken: pa.Array, first: int) -> None:
        real = column.dropna()
        self._taken, self._first = taken, first
        self._build: Callable[[np.ndarray], pa.Array]
        if real.dtype.kind in "iuf":
            largest = float(np.abs(real.to_numpy(float)).max(initial=1))
            self.sort, self._build = "numbers", pa.array
            self._first = 10 ** math.ceil(math.log10(largest + 1)) if largest < LARGEST_SERIAL else 1
            return
        labels = [str(label)[:JUDGED_CHARACTERS] for label in real.drop_duplicates().head(JUDGED_VALUES)]
        chinese = 2 * sum(bool(HAN.search(label)) for label in labels) > len(labels)
        self.sort = _sort_of(str(column.name), labels, kind)
        if self.sort in ("names", "text"):
            parts = _name_parts(chinese) if self.sort == "names" else _sentence_parts(chinese)
            self._build = partial(_combine, parts)
        else:
            self._first = 1
            self._build = partial(_fill, TEMPLATES[self.sort][chinese], self.sort)

    def make(self, count: int, used: int = 0) -> tuple[np.ndarray, int]:
        """So many values, after the `used` serial numbers; and how many are used then."""
        batches = [self._build(np.arange(0))]
        while missing := count - sum(map(len, batches)):
            batch = self._build(self._first + used + np.arange(missing))
            batches.append(batch.filter(pc.invert(pc.is_in(pc.utf8_lower(batch.cast(pa.string())), self._taken))))
            used += missing
        return pa.concat_arrays(batches).to_numpy(zero_copy_only=False), used


def real_values(columns: Sequence[pd.Series]) -> pa.Array:
    """What no made-up value may equal."""
    texts = [pa.array(column.dropna().drop_duplicates().astype(str).tolist(), pa.string()) for column in columns]
    return pc.utf8_lower(pa.concat_arrays([pa.array([], pa.string()), *texts]))


def _sort_of(name: str, labels: list[str], kind: Kind) -> str:
    if kind == "text":
        return "long addresses" if DETAILS["addresses"].search(name_words(name)) else "text"
    sort = find_private(pd.DataFrame({name: pd.Series(labels, dtype="str")}), {name: "category"}).get(name)
    if sort in ("names", *TEMPLATES) and sort != "id":
        return sort
    return "labels" if kind == "category" and not shape_of(labels) else "id"


def _fill(template: str, sort: str, serials: np.ndarray) -> pa.Array:
    texts = pa.array(serials).cast(pa.string())
    if sort in ("id", "phones"):
        texts = pc.utf8_lpad(texts, SERIAL_DIGITS, "0")
    if sort == "devices":
        texts = pc.utf8_replace_slice(pc.utf8_lpad(texts, 8, "0"), 4, 4, ":")
    before, after = template.split("{}")
    return pc.binary_join_element_wise(before, texts, after, "")


def _combine(parts: Sequence[pa.Array], serials: np.ndarray) -> pa.Array:
    """One of each part. They spell out the serial number, each digit shifted by a hash of those before it."""
    spelled, shifts = serials * SCATTER, np.zeros_like(serials)
    chosen = []
    for part in parts:
        places = (spelled + shifts) % len(part)
        spelled, shifts = spelled // len(part), (pd.util.hash_array(shifts + places + 1) >> 32).astype(np.int64)
        chosen.append(part.take(places))
    return pc.binary_join_element_wise(*chosen, "")


@cache
def _name_parts(chinese: bool) -> list[pa.Array]:
    people = provider("person", "zh_CN" if chinese else "en_US")
    given, family = sorted(set(people.first_names)), sorted(set(people.last_names))
    if chinese:
        characters = sorted(set("".join(given)))
        return [pa.array(part) for part in ([name for name in family if len(name) == 1], characters, characters)]
    return [pa.array(part) for part in (given, [f" {letter}. " for letter in string.ascii_uppercase], family)]


@cache
def _sentence_parts(chinese: bool) -> list[pa.Array]:
    words = sorted(set(provider("lorem", "zh_CN" if chinese else "la").word_list))
    later = pa.array(words if chinese else [f" {word}" for word in words])
    first = pa.array([word.capitalize() for word in words])
    return [first, *[later] * (SENTENCE_WORDS - 1), pa.array(["。" if chinese else "."])]
