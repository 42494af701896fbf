"""Divides the pooled study's table among the values of `each`, and gives a value's study its share."""

import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from stagebook.display.aliases import HIDDEN, as_text
from stagebook.display.words import FEWEST_NAMED, count, quoted
from stagebook.errors import InputError
from stagebook.files import file_digest, value_digest
from stagebook.language import N_, tr
from stagebook.params.schema import Params
from stagebook.study import artifacts
from stagebook.study.parts import EACH, MISSING, VALUES, Part, slug_of
from stagebook.study.study import Study
from stagebook.table import Table
from stagebook.table.names import match_names
from stagebook.task import learns, task_named

MOST_VALUES = 200
"""A budget of time: each study takes some seconds at the least."""
FEWEST_TRAINING_ROWS = 20
"""A judgement: five folds of four rows. It also keeps pages about a handful of people from being published."""
FEWEST_SEALED_ROWS = FEWEST_NAMED
"""A score on fewer rows could point to a person."""
OWN_FINDINGS = ("missing_target",)
"""What a value's study checks on its own rows. Any other finding of the first stage is the pooled study's."""
SHARED_FACTS = ("target_from", "target_definition")

TOO_FEW = N_("It has {rows}, and a study of its own needs {fewest}.")
NO_VALUE = N_("These rows have no {column}, and are only in the pooled study.")
PART_READ = N_(
    "This study has {scope}: {rows} of {source}. They are read as in the pooled study, whose page says what reading "
    "changed."
)


@dataclass(frozen=True, eq=False, repr=False)
class PartTable(Table):
    """The pooled study's rows of one value."""

    scope: str = ""

    def sentence(self) -> str:
        return tr(PART_READ, scope=self.scope, rows=count(len(self.frame), "row"), source=self.label)


@dataclass(frozen=True)
class Share:
    """What a task adds to a value's rows: how many it trains and is tested on, and the `results` that say which."""

    train: int
    test: int = 0
    results: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    obstacle: str = ""
    """Why it is too small for a study."""
    settings: Mapping[str, Any] = field(default_factory=dict)


def each_column(table: Table, params: Params) -> str | None:
    """The column that `each` names, once it is known to serve."""
    if not params.each:
        return None
    column, columns = table.column(params.each, "each"), params.columns
    taken: dict[str, list[Any]] = {
        "target": [table.reading.derived or params.target],
        "columns.time": columns.times,
        "split.column": [params.split.column],
    }
    if not params.task or (learns(params.task) and task_named(params.task).by_row):
        taken["columns.group"] = columns.groups  # a value would have only training rows, or only sealed ones
    for setting, typed in taken.items():
        if column in match_names(filter(None, typed), table.kinds).values():
            raise InputError(
                tr(
                    'each is "{column}", which {setting} names too. Name another column in one of them.',
                    column=column,
                    setting=setting,
                )
            )
    values = table.frame[column].nunique(dropna=False)
    if values < 2:
        raise InputError(
            tr(
                'each is "{column}", which is the same in every row. Name another column, or remove each.',
                column=column,
            )
        )
    if values > MOST_VALUES:
        raise InputError(
            tr(
                'each is "{column}", which has {values:,} different values, and the limit is {most_values}. Name '
                "a column with fewer, or remove each: one study can learn from them all.",
                column=column,
                values=values,
                most_values=MOST_VALUES,
            )
        )
    return column


def too_few(rows: int, noun: str, fewest: int) -> str:
    """The caller marks the `noun` for the catalogue."""
    return tr(TOO_FEW, rows=count(rows, noun), fewest=fewest) if rows < fewest else ""


def divide(study: Study, table: Table, share: Callable[[pd.DataFrame], Share] | None = None, **common: Any) -> None:
    """Keep each value's rows and their `share` for its study, and what is `common` to all. Without `each`, nothing."""
    if study.part or not (column := each_column(table, study.params)):
        return
    home = study.path(EACH)
    shutil.rmtree(home, ignore_errors=True)
    facts = study._trace.facts
    about = {
        "reading": table.reading.to_dict(),
        "source": table.label,
        "findings": [found for found in facts.get("findings", []) if found["code"] not in OWN_FINDINGS],
        "facts": {key: facts[key] for key in SHARED_FACTS if key in facts},
    }
    for name, value in {"table": about, **common}.items():
        artifacts.store(home, f"pooled_{name}", value)
    groups = table.frame.groupby(table.frame[column].map(as_text, na_action="ignore"), dropna=False, sort=False)
    by_value = {value if isinstance(value, str) else None: rows for value, rows in groups}
    parts = []
    for value, label in _labels(study, column, by_value).items():
        rows = by_value[value]
        own = share(rows) if share else Share(len(rows), obstacle=too_few(len(rows), "row", FEWEST_TRAINING_ROWS))
        part = Part(column, value, label, slug_of(label), len(rows), own.train, own.test, settings={**own.settings})
        if value is None:  # no new row could be sent to their model
            parts.append(replace(part, state="no_value", reason=tr(NO_VALUE, column=quoted(column))))
            continue
        if own.obstacle:
            parts.append(replace(part, state="too_small", reason=own.obstacle))
            continue
        results = {"part": part.to_dict(), "rows": rows, **own.results}
        files = [artifacts.store(home / part.slug, f"pooled_{name}", result) for name, result in results.items()]
        parts.append(replace(part, digest=value_digest(list(map(file_digest, files)))))
    study.write(VALUES, [part.to_dict() for part in parts])


def _labels(study: Study, column: str, by_value: Mapping[str | None, pd.DataFrame]) -> dict[str | None, str]:
    """In the order of the labels, never of private values. Those with no alias go by their first rows."""
    labels: dict[str | None, str] = {}
    for value in by_value:
        if value is not None:
            label = study.aliases.shown(column, value)
            labels[value] = f"{HIDDEN} {len(labels) + 1}" if label == HIDDEN else label
    labels = dict(sorted(labels.items(), key=lambda item: _natural_order(item[1])))
    if None in by_value:
        labels[None] = f"({MISSING})" if MISSING in labels else MISSING
    return labels


def _natural_order(label: str) -> tuple[list[Any], str]:
    """Shop 2 comes before shop 10."""
    pieces = re.split(r"([0-9]{1,18})", label.casefold())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], label
