"""Makes an analyst's `clean(rows)` or `derive(rows)` a step of the pipeline, or refuses it in its own notebook."""

import inspect
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from stagebook.clean import pandas_step
from stagebook.clean.pandas_step import RowFunction, apply_to_rows, differing_rows, label
from stagebook.display.aliases import Aliases
from stagebook.display.words import names, quoted
from stagebook.errors import InputError
from stagebook.language import N_, sentences, tr
from stagebook.params.section import Kind
from stagebook.privacy.derived import find_derived, inherited
from stagebook.storage import cells
from stagebook.study.hiding import named_among, with_headers
from stagebook.study.study import Study
from stagebook.table import kinds_of

CLOCK = re.compile(r"""\.(now|today|utcnow)\(|\(["'](now|today)["']\)|\btime\.time\(""")


def try_function(
    function: RowFunction, rows: pd.DataFrame, hidden: Mapping[str, str], shapes: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """What it makes of the training rows, once it is known to do the same for new ones.

    `hidden` says, for each of the table's columns that it does not get, why not.
    """
    source = source_of(function)
    if CLOCK.search(source):
        raise InputError(
            tr(
                "{function} reads the clock, so the same row would get another answer tomorrow. Count from a date "
                'in the row, or from a fixed one:\n\n    AS_OF = pd.Timestamp("2025-01-01")',
                function=label(function),
            )
        )
    try:
        made = apply_to_rows(function, rows)
    except (KeyError, AttributeError, NameError) as error:
        if wanted := next((name for name in hidden if f"'{name}'" in str(error)), None):
            said = tr("{function} asks for {column}.", function=label(function), column=quoted(wanted))
            raise InputError(sentences(said, hidden[wanted])) from error
        raise
    if taken := [name for name in made if name in hidden]:
        raise InputError(
            tr(
                "{function} makes {columns}, which the table has already. Use another name.",
                function=label(function),
                columns=names(taken),
            )
        )
    pandas_step.check_row_by_row(lambda some: apply_to_rows(function, some, shapes), rows, label(function), source)
    return made


def source_of(code: Any) -> str:
    """Of a function or class, with all that it uses if a cell defined it. One that cannot be saved is refused."""
    if getattr(code, "__module__", None) == "__main__":
        return cells.source_for([code.__qualname__])
    with suppress(OSError, TypeError):
        return inspect.getsource(code)
    return ""


def changed_columns(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    return [name for name in after if name in before and differing_rows(before[name], after[name]).any()]


def kinds_after(before: pd.DataFrame, after: pd.DataFrame, known: Mapping[str, Kind]) -> dict[str, Kind]:
    """A column keeps its kind while it keeps its type. An identifier that was changed may now be something else."""
    same_type = [name for name in after if name in before and before[name].dtype.kind == after[name].dtype.kind]
    kept = {name: known[name] for name in same_type if name in known}
    remade = changed_columns(before, after[[name for name, kind in kept.items() if kind == "id"]])
    return kinds_of(after, {name: kind for name, kind in kept.items() if name not in remade})


def hide_made(study: Study, given: pd.DataFrame, made: pd.DataFrame, kinds: Mapping[str, Kind]) -> None:
    """Judge the columns with `kinds` that were added or changed. One that was private stays so."""
    known, settings = study.aliases, study.params.columns
    if added_names := {
        name: kind for name, kind in kinds.items() if name in made and name not in given
    }:  # as by `get_dummies`
        known = with_headers(known, added_names, study.params)
        if known != study.aliases:
            study.hide(made, kinds, {}, known)
    declared = [name for name in named_among(settings.private, list(made)) if name not in known.reasons]
    if not declared and not any(name in known.reasons for name in given):
        return
    changed = [name for name in kinds if name in made and name not in given] + changed_columns(given, made)
    if not changed:
        return
    made = made[[name for name in changed if name in kinds]]
    public = named_among(settings.public, list(made))
    judged = made.drop(columns=public)
    reasons = find_derived(given, judged, kinds, known, declared_only=study.params.report.show_rows)
    reasons |= {name: "declared" for name in declared if name in judged}
    if declared:  # one step may make a private column, and then more from it
        sources = judged[[name for name in declared if name in judged]]
        further = Aliases(dict.fromkeys(sources, "declared"))
        reasons = find_derived(sources, judged, kinds, further, declared_only=True) | reasons
    parsed = [name for name in judged if name in known.reasons and name not in reasons]
    if reasons or parsed or public:
        added = {name: {"kind": kinds[name], "used": True} for name in reasons if name not in given}
        study.record(columns={name: added.get(name, {}) | {"private": reason} for name, reason in reasons.items()})
        study.hide(made, kinds, reasons, known | inherited(given, judged, reasons, known) | Aliases(parsed=parsed))


def describe_function(function: RowFunction, before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    """A sentence for each sort of thing that it does."""
    done = {
        N_("{function} adds {columns}."): [name for name in after if name not in before],
        N_("{function} changes {columns}."): changed_columns(before, after),
        N_("{function} drops {columns}."): [name for name in before if name not in after],
    }
    said = [tr(text, function=label(function), columns=names(some, 8)) for text, some in done.items() if some]
    return said or [tr("{function} changes nothing in the training rows.", function=label(function))]
