"""The target that `target_from` makes of a table's columns, for a study's rows and for new ones."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from stagebook.clean.mender import Mender
from stagebook.display.aliases import HIDDEN, as_text
from stagebook.display.words import are_years, count, names, number, quoted
from stagebook.errors import InputError, suggest
from stagebook.language import N_, sentences, tr
from stagebook.params.schema import SharedParams
from stagebook.table import Reading, Table
from stagebook.table.expressions import Expression, is_among, parse_expression, truth_label
from stagebook.table.labels import STRINGS
from stagebook.table.names import match_names, tidy
from stagebook.table.reading import Derivation, Spelling
from stagebook.table.remarks import SIDES
from stagebook.table.result import Change
from stagebook.task import task_named

CLASSES = ("false", "true")
MADE = N_("the target, made by target_from")
DEFINITIONS = {
    "category": (N_("The target is true where {expression}."), N_("The target {target} is true where {expression}.")),
    "flag": (
        N_("The target is 1 where {expression}, else 0."),
        N_("The target {target} is 1 where {expression}, else 0."),
    ),
    "number": (
        N_("The target is worked out as {expression}."),
        N_("The target {target} is worked out as {expression}."),
    ),
}
"""For a target that the expression names, and for one with a name of its own."""
NO_FEATURES = N_("The study sets aside what it is made from: {columns}.")


def with_target(table: Table, params: SharedParams, private: Collection[str] = ()) -> Table:
    """The table with the target as its last column. If that reads a `private` column, its name quotes no value."""
    try:
        expression = parse_expression(params.target_from or "")
        sources = expression.columns(table.kinds)
    except InputError as error:
        raise InputError(f"target_from: {error}") from None
    shown = expression.masked(table.kinds, HIDDEN) if set(sources) & set(private) else expression.text
    name = tidy(params.target or shown)
    _check_name(name, params, table)
    cleaning = params.cleaning
    own = {typed: cleaning.columns[typed] for typed in match_names(sources, cleaning.columns).values()}
    mender = Mender.from_settings(cleaning.model_copy(update={"columns": own}), table.frame, table.kinds)
    # A model keeps no private label that it has not learned from.
    spellings = {one: replace(table.reading.columns[one], labels=()) for one in sources if one in private}
    reading = Reading({**table.reading.around(sources).columns, **spellings})
    mend = {"sentinels": list(mender.sentinels), "columns": mender.columns}
    made_from = Derivation(text=expression.text, shown=tidy(shown), reading=reading.to_dict(), mend=mend)
    wants_amounts = params.task is not None and (params.task == "regression" or not task_named(params.task).by_row)
    spelling = Spelling("category", labels=CLASSES) if expression.is_condition and not wants_amounts else None
    spelling = replace(spelling or Spelling("number"), made_from=made_from)
    try:
        values = target_values(table.frame, spelling)
    except InputError as error:
        raise InputError(f"target_from: {error}") from None
    _check_values(values, expression, _mended(table.frame, spelling), private)
    return replace(
        table,
        frame=table.frame.assign(**{name: values}),
        reading=replace(table.reading, columns={**table.reading.columns, name: spelling}),
        changes=(*table.changes, Change(MADE, 1, "column", name)),
    )


def target_values(rows: pd.DataFrame, spelling: Spelling) -> pd.Series:
    """Missing where the expression is undefined, or where a column has a gap that it does not ask about."""
    assert spelling.made_from
    expression, sources = parse_expression(spelling.made_from["text"]), _mended(rows, spelling)
    if expression.is_condition:
        sources = _past_limits(sources, spelling.sources)
    values = expression.evaluate(sources, keep_open=True)
    if values.dtype.kind not in "biuf":
        raise InputError(
            tr(
                '"{expression}" is neither a condition nor a formula. Compare it with a value.',
                expression=expression.text,
            )
        )
    needed = sources[expression.columns(sources.columns)].drop(columns=expression.asked_if_missing(sources.columns))
    has_gap = needed.isna().any(axis="columns")
    numbers = values.astype(float).mask(has_gap)
    if spelling.kind == "number":
        return numbers
    spell = dict(enumerate(CLASSES)).get if expression.is_condition else as_text  # a formula may give classes too
    return numbers.map({value: spell(value) for value in numbers.dropna().unique()}).astype(STRINGS)


def with_truth(rows: pd.DataFrame, name: str, spelling: Spelling) -> pd.DataFrame:
    """New rows with their target: the value that they bring, or else what their columns give, if they have all."""
    if name in rows and spelling.made_from and set(spelling.labels) == set(CLASSES):
        rows = rows.assign(**{name: rows[name].map(truth_label, na_action="ignore").astype(STRINGS)})
    if not spelling.made_from or not set(spelling.sources.columns) <= set(rows):
        return rows
    values = target_values(rows, spelling)
    return rows.assign(**{name: rows[name].fillna(values) if name in rows else values})


def positive_label(params: SharedParams) -> str | None:
    """`evaluation.positive`, which for a condition is its true class unless set."""
    if params.evaluation.positive is None and params.target_from and parse_expression(params.target_from).is_condition:
        return CLASSES[True]
    return params.evaluation.positive


def target_facts(name: str, spelling: Spelling) -> dict[str, str]:
    """For the summary: the expression as pages may show it, and the sentences that they define the target by."""
    assert spelling.made_from
    is_flag = spelling.kind == "number" and parse_expression(spelling.made_from["text"]).is_condition
    templates, shown = DEFINITIONS["flag" if is_flag else spelling.kind], spelling.made_from["shown"]
    said = tr(templates[name != shown], target=quoted(name), expression=shown)
    unused = tr(NO_FEATURES, columns=names(source_names(spelling)))
    return {"target_from": shown, "target_definition": sentences(said, unused)}


def source_names(spelling: Spelling) -> list[str]:
    """The columns that new rows need, to give this target."""
    return spelling.sources.sources(spelling.sources.columns)


def _past_limits(rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """A value written as >14 is read as 14, but must meet the condition `> 14`."""
    moved = {}
    for companion, name in reading.companions.items():
        side = rows[companion].map({label: sign * np.inf for sign, label in SIDES.items()}).astype(float)
        moved[name] = np.nextafter(rows[name], side.fillna(rows[name]))
    return rows.assign(**moved)


def _mended(rows: pd.DataFrame, spelling: Spelling) -> pd.DataFrame:
    """The columns that it reads, with gaps for their sentinels and invalid values."""
    assert spelling.made_from
    return Mender(**spelling.made_from["mend"]).transform(rows[list(spelling.sources.columns)])


def _check_name(name: str, params: SharedParams, table: Table) -> None:
    if not (taken := match_names([name], table.kinds).get(name)):
        return
    if params.target:
        raise InputError(
            tr(
                'target is "{name}", but {table} has that column already, so target_from cannot make it. Give the '
                "new target another name, or to predict the column as it is, remove target_from.",
                name=name,
                table=table.label,
            )
        )
    raise InputError(
        tr(
            'target_from is "{name}", which is a column. To predict it as it is, write `target: {taken}`.',
            name=name,
            taken=taken,
        )
    )


def _check_values(values: pd.Series, expression: Expression, sources: pd.DataFrame, private: Collection[str]) -> None:
    """Refuse a label that no row has, and a target that does not vary."""
    typed = expression.text
    if sources.columns.empty:
        raise InputError(
            tr('target_from is "{typed}", which names no column, so it is the same in every row.', typed=typed)
        )
    for name, label in expression.labels(sources):
        if not is_among(sources[name], [label]).any():
            near = "" if name in private else suggest(label, map(str, sources[name].value_counts().index))
            raise InputError(
                tr(
                    'target_from is "{typed}", but no row has "{label}" in "{name}".{near} To ask for a gap, write `is '
                    "missing`.",
                    typed=typed,
                    label=label,
                    name=name,
                    near=near,
                )
            )
    if values.nunique() > 1:
        return
    facts = [_extent(sources[name]) for name in sources if name not in private]
    if values.isna().all():
        raise InputError(
            sentences(
                tr(
                    'target_from is "{typed}", which has no value in any row: each has a gap or is undefined.',
                    typed=typed,
                ),
                *facts,
            )
        )
    only = values.dropna().iloc[0]
    value = only if isinstance(only, str) else number(only, is_year=are_years([only]))
    rows = count(values.count(), "row")
    said = tr(
        'target_from is "{typed}", which is {value} in all {rows} that have a value, so there is nothing to predict.',
        typed=typed,
        value=value,
        rows=rows,
    )
    raise InputError(sentences(said, *facts))


def _extent(column: pd.Series) -> str:
    """What a column holds, as a sentence."""
    known, name, gaps = column.dropna(), quoted(column.name), count(int(column.isna().sum()), "gap")
    if known.empty:
        return tr("{name} is empty.", name=name)
    if column.dtype.kind == "O":
        return tr("{name} holds {labels}, with {gaps}.", name=name, labels=names(known.value_counts().index), gaps=gaps)
    low, high = (f"{end:%Y-%m-%d}" if column.dtype.kind == "M" else f"{end:.6g}" for end in (known.min(), known.max()))
    return tr("{name} runs from {low} to {high}, with {gaps}.", name=name, low=low, high=high, gaps=gaps)
