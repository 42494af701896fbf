"""Keeps a study's private columns and their aliases, for its later stages and for the publishing of its pages."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import pandas as pd

from stagebook.display.aliases import HEADERS, Aliases
from stagebook.display.stand_ins import RARE_STEM
from stagebook.display.words import listing, names, quoted
from stagebook.errors import InputError
from stagebook.files import replacing
from stagebook.language import tr
from stagebook.params.schema import Params, SharedParams
from stagebook.params.section import Kind, as_list
from stagebook.privacy.columns import find_private
from stagebook.privacy.few_people import find_few_peoples
from stagebook.privacy.numbering import count_values, number_labels, private_values, public_words
from stagebook.privacy.pivots import header_aliases
from stagebook.privacy.queried import find_queried, pivoted_values
from stagebook.privacy.reasons import REASONS
from stagebook.privacy.vocabulary import private_words, rare_words
from stagebook.study import artifacts
from stagebook.table import Table
from stagebook.table.expressions import parse_expression
from stagebook.table.names import find_column, match_names
from stagebook.table.writing import write_table
from stagebook.task import task_named, works_by_row

LOOKUP = "aliases"
"""The table that tells the analyst who is behind each alias."""
MOST_LISTED = 12


def hide(
    known: Aliases,
    frame: pd.DataFrame,
    kinds: Mapping[str, Kind],
    reasons: Mapping[str, str],
    folder: Path | None,
    public: Collection[str] = (),
) -> Aliases:
    """`known`, with the columns of `frame` that have `reasons`. What publishing needs is saved in `folder`.

    `public` has words that pages may show, besides those of `frame`.
    """
    counts = count_values(frame, reasons)
    labels = number_labels(frame, kinds, counts, known)
    aliases = known | Aliases(reasons, labels, words=private_words(frame, kinds, reasons))
    if folder:
        artifacts.store(folder, artifacts.PRIVATE_COLUMNS, aliases.to_dict())
        artifacts.store(folder, artifacts.PRIVATE_VALUES, private_values(counts, aliases))
        artifacts.store(folder, artifacts.PUBLIC_WORDS, sorted({*public, *public_words(frame, kinds, aliases)}))
        _save_lookup(folder, aliases)
    return aliases


def with_target_and_private(table: Table, params: SharedParams) -> tuple[Table, dict[str, str]]:
    """The table with the column that `target_from` makes, and the columns to hide, with their reasons.

    An amount that is worked out from a private column is private too. Whether a condition holds is not.
    """
    reasons = private_in(table, params)
    if not params.target_from:
        return table, reasons
    from stagebook.clean.target import with_target  # it loads scikit-learn, which would double the time of `inspect`

    table = with_target(table, params, reasons)
    target = str(table.reading.derived)
    hidden = [name for name in table.reading.columns[target].sources.columns if name in reasons]
    if named_among(params.columns.private, [target]):
        reasons[target] = "declared"
    elif hidden and not parse_expression(params.target_from).is_condition:
        reasons |= {} if named_among(params.columns.public, [target]) else {target: "made"}
    if target in reasons and params.task and not task_named(params.task).by_row:
        raise InputError(
            tr(
                "The target {target} is private ({reasons}), but a forecast's pages draw its target over time. If "
                "it may be shown, name it under columns.public, and not under columns.private.",
                target=quoted(target),
                reasons=tr(REASONS[reasons[target]]),
            )
        )
    return table, reasons


def private_in(table: Table, params: SharedParams) -> dict[str, str]:
    """The columns to hide, with their reasons. A forecast's pages are about its times and its values.

    A name that the table lacks may be that of a column which is made later, so `check_named` judges it then.
    """
    private = list(table.reading.around(named_among(params.columns.private, table.kinds)).columns)
    public = named_among(params.columns.public, table.kinds)
    if params.task and not task_named(params.task).by_row:
        drawn = list(match_names([params.target or "", *params.columns.times], table.kinds).values())
        if refused := [name for name in drawn if name in private]:
            raise InputError(
                tr(
                    "columns.private names {refused}, but a forecast's pages draw its target over time, so "
                    "neither can be hidden. Remove it. To hide whose series they are, name the column of "
                    "columns.group.",
                    refused=names(refused),
                )
            )
        public += drawn
    is_shown = params.report.show_rows
    queried = find_queried(table, params.columns.private, [*params.columns.public, *public], declared_only=is_shown)
    if is_shown:
        return queried | dict.fromkeys(private, "declared")
    return queried | find_private(table.frame, table.kinds, private=private, public=public)


def with_headers(
    known: Aliases, columns: Mapping[str, Kind], params: SharedParams, table: Table | None = None
) -> Aliases:
    """`known`, with the `columns` whose headers are people. A query's `table` knows what it was pivoted on."""
    settings, is_shown = params.columns, params.report.show_rows
    values = pivoted_values(table, settings.private, settings.public, declared_only=is_shown) if table else set()
    public = named_among(settings.public, columns)
    return known | Aliases(headers=header_aliases(columns, known, public, values, values_only=is_shown))


def with_rare_labels(known: Aliases, table: Table, reasons: Mapping[str, str], params: Params) -> Aliases:
    """`known`, with the labels that only a few people have. What the study is about or divided by has none."""
    if params.report.show_rows or not works_by_row(params.task):
        return known
    frame, kinds = table.frame, table.kinds
    groups = named_among(as_list(params.columns.group or []), kinds) if reasons else []
    if not find_few_peoples(frame, kinds, reasons, groups):  # so the settings below do not count as read
        return known
    times = as_list(params.columns.time or [])
    subjects = [table.reading.derived, params.target, params.each, params.split.column, params.policy.action]
    kept = named_among(filter(None, [*subjects, *groups, *times, *params.columns.public]), kinds)
    counts = find_few_peoples(frame, kinds, reasons, groups, kept)
    labels = number_labels(frame, kinds, counts, known, RARE_STEM)
    return known | Aliases(labels=labels, words=rare_words(frame, kinds, labels))


def named_among(typed: Iterable[str], columns: Collection[str]) -> list[str]:
    """The `columns` that a setting names, in whatever letter case."""
    return [found for name in typed for found in match_names([name], columns).values()]


def check_named(params: Params, columns: Collection[str]) -> None:
    """Refuse a name under `columns.private` or `columns.public` that is none of the `columns`, read or made."""
    for setting, typed in {"columns.private": params.columns.private, "columns.public": params.columns.public}.items():
        for name in typed:
            find_column(name, columns, setting, tr("the table, with what clean, derive and features make of it,"))


def describe_hidden(reasons: Mapping[str, str]) -> str:
    """Which columns are hidden, and why."""
    if not reasons:
        return ""
    columns = listing(
        (
            tr("{column} ({reason})", column=quoted(name), reason=tr(REASONS[reason]))
            for name, reason in reasons.items()
        ),
        MOST_LISTED,
    )
    return tr(
        "The pages show no value of {columns}: where they need one, they give its column's name and a number.",
        columns=columns,
    )


def _save_lookup(folder: Path, aliases: Aliases) -> None:
    named = {HEADERS: aliases.headers, **aliases.labels}
    lines = [(name, alias, value) for name, labels in named.items() for value, alias in labels.items()]
    lookup = pd.DataFrame(lines, columns=["column", "alias", "value"], dtype="str")
    with replacing(folder / f"{LOOKUP}.csv") as partial:
        write_table([lookup], partial)
    artifacts.store_rows(folder, LOOKUP, lookup)
