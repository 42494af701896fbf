"""The tables' columns as DuckDB gets them: in the type that a query expects, and with keys that match."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagebook.language import N_
from stagebook.params.section import Kind
from stagebook.table.cells import PROBE_VALUES, TEXT, Distinct, as_numpy
from stagebook.table.dates import are_open_ends
from stagebook.table.names import match_key
from stagebook.table.query.lineage import Lineage, Origin
from stagebook.table.reading import Spelling
from stagebook.table.result import Change, Table
from stagebook.table.zones import AS_WRITTEN

WIDE = {"number": pa.float64(), "date": pa.timestamp("us")}
NARROW = {"whole": pa.int64(), "day": pa.date32(), "truth": pa.bool_()}
"""The types that a column gets if all its values allow: 5 is then never "5.0", and 9 sorts before 10."""
RESPELLED = N_("a key that is typed in another way elsewhere, matched all the same")
SHIFTED = N_("a time on another clock than the first table's, put on that one")


def as_array(table: Table, name: str) -> pa.Array:
    """A column that the table lacks is all missing values."""
    kind = WIDE.get(table.reading.kinds[name], TEXT)
    if name not in table.frame:
        return pa.nulls(len(table.frame), kind)
    array = pa.array(table.frame[name], from_pandas=True).cast(kind, safe=False)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def narrow_type(array: pa.Array, kind: Kind) -> str | None:
    choices = {"number": ["whole"], "date": ["day"]}.get(kind, ["whole", "truth"])
    fitting = (name for name in choices if narrowed(array, name).type != array.type)
    return next(fitting, None) if array.null_count < len(array) else None


def narrowed(array: pa.Array, name: str | None) -> pa.Array:
    """The array in the type of this name, or as it is if that would change a value."""
    if name is None:
        return array
    with suppress(pa.ArrowInvalid):
        array[:PROBE_VALUES].cast(NARROW[name])  # failing costs Arrow more than reading
        narrow = array.cast(NARROW[name])
        same = pc.ascii_lower(array) if name == "truth" else array
        if pc.all(pc.equal(narrow.cast(array.type), same), min_count=0).as_py():
            return narrow
    return array


def key_groups(lineage: Lineage) -> list[list[Origin]]:
    """The columns that are set equal, directly or through others. Those in the result come first, then by table."""
    shown = {origin for column in lineage.result.columns for origin in column.copies}
    groups: list[set[Origin]] = []
    for link in map(set, lineage.keys):
        touching = [group for group in groups if group & link]
        groups = [group for group in groups if not group & link] + [link.union(*touching)]
    return [
        sorted(group, key=lambda one: (one not in shown, lineage.read.index(one.table), one))
        for group in groups
        if len(group) > 1
    ]


def match_keys(columns: list[pa.Array], *, match_case: bool) -> list[tuple[pa.Array, int]]:
    """The columns as text with one spelling for each key, that of the earliest, and how many rows of each changed.

    Keys are the same if they differ only in spaces, letter case, width, leading zeros or a closing .0. A column whose
    values are all different shows that its 007 and 7, or aB and Ab, are two, so those must match exactly.
    """
    distinct = [Distinct.of(column if column.type in (TEXT, pa.float64()) else column.cast(TEXT)) for column in columns]
    values = pd.concat([_spellings(one, match_case) for one in distinct], keys=range(len(columns)), names=["at", None])
    filled = values[values["key"] != ""]
    listed = filled[filled["is_listed"]].reset_index().drop_duplicates(["at", "text"])
    is_exact = values["key"].isin(listed.loc[listed.duplicated(["at", "key"]), "key"])
    key = values["key"].mask(is_exact, "=" + values["text"])
    ranked = values.assign(key=key).sort_values(["at", "rows"], ascending=[True, False], kind="stable")
    chosen = ranked.groupby("key", sort=False)["typed"].transform("first").reindex(values.index)
    matched = []
    for at, one in enumerate(distinct):
        spelled = pa.array(chosen.loc[[at]].mask(one.blank), TEXT) if len(one.values) else one.values
        changed = as_numpy(pc.not_equal(spelled, one.values).fill_null(False))
        matched.append((pa.chunked_array([spelled.take(one.codes)]).combine_chunks(), one.rows(changed)))
    return matched


def _spellings(column: Distinct, match_case: bool) -> pd.DataFrame:
    key = pc.replace_substring_regex(column.text, r"\s+", " ")
    key = pc.replace_substring_regex(key if match_case else pc.utf8_lower(key), r"^(-?)0*(\d+)(\.0+)?$", r"\1\2")
    texts = pa.table({"typed": column.values, "text": column.text, "key": key}).to_pandas()
    return texts.assign(rows=column.counts, is_listed=bool((column.counts[~column.blank] == 1).all()))


def has_other_case(spelling: Spelling, strings: Collection[str]) -> bool:
    """Whether the query writes a label in another letter case than the one that reading kept for it."""
    keys = set(map(match_key, spelling.labels))
    is_near = any(match_key(text) in keys and text not in spelling.labels for text in strings)
    return is_near and len(keys) == len(spelling.labels)


def on_one_clock(tables: Mapping[str, Table], used: Collection[Origin]) -> dict[str, Table]:
    """Reading leaves times on the clock that they were written on, so two tables' times may be hours apart."""
    tables = dict(tables)
    spellings = {Origin(name, one): how for name in tables for one, how in tables[name].reading.columns.items()}
    clocked = [origin for origin, spelling in spellings.items() if origin in used and _clock(spelling)]
    for name, column in clocked:
        table, own, first = tables[name], spellings[Origin(name, column)], spellings[clocked[0]]
        if name == clocked[0].table or _clock(own) == _clock(first) or column not in table.frame:
            continue
        times = table.frame[column]
        is_end = are_open_ends(times.to_numpy())
        local = times.mask(is_end).dt.tz_localize(_clock(own), np.zeros(len(times), bool), "shift_forward")
        moved = local.dt.tz_convert(_clock(first)).dt.tz_localize(None).mask(is_end, times)
        columns = {**table.reading.columns, column: replace(own, offset=first.offset, zone=first.zone)}
        tables[name] = replace(
            table,
            frame=table.frame.assign(**{column: moved}),
            reading=replace(table.reading, columns=columns),
            changes=(*table.changes, Change(SHIFTED, int(local.count()), column=column)),
        )
    return tables


def _clock(spelling: Spelling) -> str | timezone | None:
    if spelling.zone:
        return None if spelling.zone == AS_WRITTEN else spelling.zone
    return None if spelling.offset is None else timezone(timedelta(minutes=spelling.offset))
