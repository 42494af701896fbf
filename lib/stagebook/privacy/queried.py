"""Decide which columns of a query's result are private for what they come from, whatever they are now called."""

from collections.abc import Collection
from functools import cache

from stagebook.display.aliases import as_text
from stagebook.display.words import FEWEST_NAMED
from stagebook.params.section import Kind
from stagebook.privacy import headers
from stagebook.privacy.columns import JUDGED_LABELS, find_private
from stagebook.privacy.lexicon import WORD
from stagebook.privacy.pivots import families, literals_in
from stagebook.table.kinds import HAN, MANY_LEVELS, name_words
from stagebook.table.names import match_names
from stagebook.table.query.lineage import blend
from stagebook.table.query.result import QueryTable
from stagebook.table.result import Table

JUDGED_ROWS = 20_000
"""Of each table: a time budget."""
OF_PEOPLE = ("names", "people", "declared")


def find_queried(
    table: Table, private: Collection[str], public: Collection[str], *, declared_only: bool = False
) -> dict[str, str]:
    """Each with its reason. `private` and `public` may name the columns of the result or of its tables.

    A copy is as private as its source. So is what is computed from one in `private`, and labels from labels, numbers
    from numbers and dates from dates. An age from a date of birth is not, nor a count, a test or a code's prefix.
    Labels that the query gives after a test of people's names are private if they mention any.
    """
    if not isinstance(table, QueryTable):
        return {}
    account = table.account
    judged = {name: _judge(name, one, private, public, declared_only) for name, one in account.tables.items()}
    found: dict[str, str] = {}
    for name in account.columns.keys() - match_names(account.columns, public).keys():
        column = account.columns[name]
        for source, own in [*column.copies, *sorted(column.shows)] if name in table.kinds else ():
            reason = judged[source].get(own)
            if reason and column.copies:
                found.setdefault(name, reason)
            elif reason and _gives_away(table, name, account.tables[source], own, reason):
                found.setdefault(name, "made")
        if name not in found and table.kinds.get(name) == "category" and not column.copies:
            people = (one for one in column.uses if judged[one.table].get(one.column) in OF_PEOPLE)
            if any(_mentions(_labels(table, name), _labels(account.tables[source], own)) for source, own in people):
                found[name] = "made"
    return {name: found[name] for name in table.kinds if name in found}


def pivoted_values(
    table: Table, private: Collection[str], public: Collection[str], *, declared_only: bool = False
) -> set[str]:
    """The labels of private columns that a query has put into headers: by PIVOT, or in an expression with no name."""
    if not isinstance(table, QueryTable):
        return set()
    account = table.account
    made = {name: one for name, one in account.columns.items() if name in table.kinds and not one.copies}
    pieces = {piece for family in families(made) for piece in family}
    literals = {literal for name in made for literal in literals_in(name)}
    judge = cache(lambda name: _judge(name, account.tables[name], private, public, declared_only))
    found: set[str] = set()
    for source, own in blend(made.values()).uses:
        labels = _labels(account.tables[source], own)
        text = "\n".join(labels).casefold() if literals else ""
        held = pieces.intersection(labels) | {one for one in literals if one.replace("''", "'").casefold() in text}
        if held and own in judge(source):
            found |= held
    return found


def _labels(table: Table, name: str) -> list[str]:
    is_labelled = name in table.frame and _sort(table.kinds[name]) == "category"
    return list(map(as_text, table.frame[name].dropna().unique())) if is_labelled else []


def _mentions(labels: list[str], names: list[str]) -> bool:
    """Whether a label has one of the people's names or a word of one, as `Okafor team` does."""
    text = "\n".join(labels[:JUDGED_LABELS])
    words = {word.casefold() for word in WORD.findall(text) if len(word) > 2}
    spelled = {word.casefold() for word in WORD.findall(" ".join(names)) if word[0].isupper()}
    return bool(words & spelled) or any(name in text for name in names[:JUDGED_ROWS] if HAN.search(name))


def _gives_away(result: Table, name: str, table: Table, source: str, reason: str) -> bool:
    own, theirs = _sort(result.kinds[name]), _sort(table.kinds[source])
    if reason == "declared" or (own == theirs and reason != "id"):
        return True
    is_pooled = FEWEST_NAMED * result.frame[name].nunique() <= table.frame[source].nunique()
    return theirs == "category" and reason != "text" and not is_pooled


def _judge(
    name: str, table: Table, private: Collection[str], public: Collection[str], declared_only: bool
) -> dict[str, str]:
    """A short list, or one of things, has each label once. That alone does not make them identifiers."""
    declared = table.reading.around(match_names(table.kinds, private)).columns
    if declared_only:
        return dict.fromkeys(declared, "declared")
    found: dict[str, str] = {
        column: kind
        for column, kind in table.kinds.items()
        if kind in ("id", "text")
        and len(table.frame) > MANY_LEVELS
        and not headers.THING.search(name_words(f"{name} {column}"))
    }
    rows = table.frame.iloc[:: 1 + len(table.frame) // JUDGED_ROWS]
    found |= find_private(rows, {column: _sort(kind) for column, kind in table.kinds.items()}, private=declared)
    return {column: reason for column, reason in found.items() if not match_names([column], public)}


def _sort(kind: Kind) -> Kind:
    return kind if kind in ("number", "date") else "category"
