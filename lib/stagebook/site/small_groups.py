"""Tells whether an output is about a group of so few rows that its mean is somebody's own, in whatever units."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.site.breakdowns import words_in
from stagebook.site.rows import MOST_PHRASES, StudyRows

GROUPING = re.compile(r"\b(groupby|pivot_table|crosstab)\(((?:[^()]|\([^()]*\))*)\)")
NO_KEYS = re.compile(r"\bvalues\s*=\s*(\[[^]]*]|[^,]*)|\w+\.\w+\([^()]*\)")
"""Among a grouping's arguments: what is summarised, and what is binned first."""
PICKED = re.compile(r"""(?:==|\.eq\(|\.loc\[|\.get_group\()\s*(['"])(.*?)\1""")


def shows_small_group(text: str, source: str, amounts: set[str], rows: StudyRows) -> bool:
    """`amounts` are the private numbers that it is about. A group is shown by its labels, or picked out in `source`."""
    text = "\n".join([text, *(label for _, label in PICKED.findall(source))])
    words = words_in(text)
    named = [[name] for name, column in rows.columns.items() if 0 < len(column.labels) <= MOST_PHRASES]
    for keys in [*named, *_groupings(source, [name for name in rows.columns if name not in amounts])]:
        labels = [{code: label for label, code in rows.columns[key].labels.items()} for key in keys]
        for group in _small_groups(keys, rows):
            shown = (
                _has_label(text, known[int(value)]) if known else {f"{value:.15g}", str(value)} & words
                for known, value in zip(labels, group, strict=True)
            )
            if all(shown):
                return True
    return False


def _groupings(source: str, names: list[str]) -> Iterator[list[str]]:
    for _, arguments in GROUPING.findall(source):
        given = NO_KEYS.sub("", arguments)
        if keys := [name for name in names if re.search(rf"""['".]{re.escape(name)}(?![\w ])""", given)]:
            yield keys


def _small_groups(keys: list[str], rows: StudyRows) -> list[list[float]]:
    """Among all rows, or among those of the first table, which is the one that notebooks show."""
    table = pd.DataFrame(np.column_stack([rows.columns[key].values for key in keys]))
    sizes = pd.concat([table.value_counts(), table[: rows.in_first].value_counts()])
    return sizes[sizes < FEWEST_NAMED].index.to_frame().to_numpy().tolist()


def _has_label(text: str, label: str) -> bool:
    if not label.strip() or label not in text:
        return False
    return bool(re.search(rf"(?<![A-Za-z\d]){re.escape(label)}(?![A-Za-z\d])", text))
