"""Gives the labels of private columns their aliases, and lists the values that no page may show."""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from stagebook.display.aliases import HEADERS, STAND_IN, Aliases, as_text
from stagebook.display.labels import shorten
from stagebook.display.stand_ins import NUMBERED_STEM
from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind
from stagebook.privacy.few_people import spelling_key

MOST_NUMBERED = 20_000
"""A budget of space: of a column that is no category, only this many of the commonest values get an alias."""
SALTING_COLUMNS = 3
"""A judgement: so many columns of numbers cannot be guessed, and more would only cost time."""
WIDEST_NAME = 24
"""A longer name is cut, so that the number after it still fits into a table or a chart."""


def count_values(frame: pd.DataFrame, columns: Mapping[str, str]) -> dict[str, pd.Series]:
    """For each of the columns, how many rows have each value, by its text."""
    counted = {}
    for name in filter(frame.__contains__, columns):
        counts = frame[name].value_counts(sort=False)
        if counts.index.dtype != "str":
            texts = (
                counts.index.astype("str") if counts.index.dtype.kind == "M" else map(as_text, counts.index.tolist())
            )
            counts = counts.groupby(pd.Index(texts, dtype="str").str.removesuffix(" 00:00:00"), sort=False).sum()
        counted[name] = counts[~counts.index.str.fullmatch(STAND_IN.pattern)]
    return counted


def number_labels(
    frame: pd.DataFrame,
    kinds: Mapping[str, Kind],
    counts: Mapping[str, pd.Series],
    known: Aliases,
    stem: str = "{column}",
) -> dict[str, dict[str, str]]:
    """Aliases for the labels that have none, in the columns that have `kinds`. Their numbers follow the `known`.

    The order is that of a hash whose key comes from the table's content, so a list of names does not give it away.
    """
    numbered = {}
    for name in filter(kinds.__contains__, counts):
        rows, earlier = counts[name], known.labels.get(name, {})
        if kinds[name] != "category":
            if 2 * len(rows) > rows.sum():  # most values never recur, and could not be named even if they were public
                rows = rows[rows >= FEWEST_NAMED]
            rows = rows.sort_index().nlargest(MOST_NUMBERED)
        new = rows.index[~rows.index.isin(list(earlier))].to_numpy(object)
        if len(new):
            ranked = new[np.argsort(pd.util.hash_array(new, hash_key=_key(frame, name), categorize=False))]
            title = NUMBERED_STEM.format(column=known.headers[name]) if name in known.headers else name
            numbered[name] = _aliases_for(stem.format(column=title), ranked.tolist(), earlier)
    return numbered


def private_values(counts: Mapping[str, pd.Series], aliases: Aliases) -> pd.DataFrame:
    """A line for each value: its column, its text, its alias if it has one, and how many of these rows hold it."""
    parts = [pd.DataFrame(columns=["column", "value", "alias", "rows"])]
    named = {HEADERS: aliases.headers, **aliases.labels}
    for name in {HEADERS: None, **counts, **named}:  # a header keeps its alias, though a column may hold the same name
        labels = pd.Series(named.get(name, {}), dtype="str")
        rows = counts.get(name, pd.Series(dtype=int))
        lines = pd.DataFrame({"value": rows.index, "rows": rows.to_numpy()})
        if len(labels):
            absent = pd.DataFrame({"value": labels.index[~labels.index.isin(rows.index)], "rows": 0})
            lines = pd.concat([lines, absent])
        parts.append(lines.assign(column=name, alias=lines["value"].map(labels) if len(labels) else None))
    typed = [part.astype({"column": "str", "value": "str", "alias": "str", "rows": "int64"}) for part in parts]
    return pd.concat(typed, ignore_index=True)


def public_words(frame: pd.DataFrame, kinds: Mapping[str, Kind], aliases: Aliases) -> list[str]:
    """The columns' names, and the labels of the categories that are not private."""
    categories = [name for name in frame if kinds.get(name) == "category" and not aliases.is_private(name)]
    labels = (as_text(label) for name in categories for label in frame[name].dropna().unique())
    return sorted({*map(str, frame), *without_rare(labels, aliases)})


def without_rare(labels: Iterable[str], aliases: Aliases) -> list[str]:
    """Those that are no spelling of a label that only a few people have."""
    rare = {spelling_key(label) for some in aliases.rare.values() for label in some}
    return [label for label in labels if not rare or spelling_key(label) not in rare]


def _aliases_for(name: str, labels: list[str], earlier: Mapping[str, str]) -> dict[str, str]:
    """Where "shop 3" is itself one of the labels, the aliases read "shop no. 3"."""
    taken = {label.casefold() for label in (*labels, *earlier)}
    first = len(set(earlier.values())) + 1
    stem = next(iter(earlier.values())).rpartition(" ")[0] if earlier else shorten(name, WIDEST_NAME)
    while any(f"{stem} {number}".casefold() in taken for number in range(first, first + len(labels))):
        stem = NUMBERED_STEM.format(column=stem)
    return {label: f"{stem} {number}" for number, label in enumerate(labels, first)}


def _key(frame: pd.DataFrame, name: str) -> str:
    """The same in any order of the rows, and at the precision that every file format keeps."""
    numbers = [other for other in frame if other != name and frame[other].dtype.kind == "f"][:SALTING_COLUMNS]
    with np.errstate(over="ignore"):
        content = frame[numbers].astype("float32").add(0.0).fillna(0.0).assign(**{name: frame[name].astype("str")})
    total = pd.util.hash_pandas_object(content, index=False).to_numpy().sum()
    return hashlib.sha256(str(total).encode()).hexdigest()[:16]
