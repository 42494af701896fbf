"""Keeps a study's private columns and their aliases, for its later stages and for the publishing of its pages."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from stagebook.display.aliases import Aliases
from stagebook.files import replacing
from stagebook.params.section import Kind
from stagebook.privacy.numbering import count_values, number_labels, private_values, public_words
from stagebook.study import artifacts
from stagebook.table.writing import write_table

LOOKUP = "aliases"
"""The table that tells the analyst who is behind each alias."""


def hide(
    known: Aliases, frame: pd.DataFrame, kinds: Mapping[str, Kind], reasons: Mapping[str, str], folder: Path | None
) -> Aliases:
    """`known`, with the columns of `frame` that have `reasons`. Their values and aliases are saved in `folder`."""
    counts = count_values(frame, reasons)
    aliases = known | Aliases(reasons, number_labels(frame, kinds, counts, known))
    if folder:
        artifacts.store(folder, artifacts.PRIVATE_COLUMNS, _plain(aliases))
        artifacts.store(folder, artifacts.PRIVATE_VALUES, private_values(counts, aliases))
        artifacts.store(folder, artifacts.PUBLIC_WORDS, public_words(frame, kinds, aliases))
        _save_lookup(folder, aliases)
    return aliases


def _plain(aliases: Aliases) -> dict[str, object]:
    return {"reasons": dict(aliases.reasons), "labels": {name: dict(one) for name, one in aliases.labels.items()}}


def _save_lookup(folder: Path, aliases: Aliases) -> None:
    lines = [(name, alias, value) for name, labels in aliases.labels.items() for value, alias in labels.items()]
    lookup = pd.DataFrame(lines, columns=["column", "alias", "value"], dtype="str")
    with replacing(folder / f"{LOOKUP}.csv") as partial:
        write_table([lookup], partial)
    artifacts.store_rows(folder, LOOKUP, lookup)
