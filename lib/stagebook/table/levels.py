"""Headers of several rows: join their names, and find the one that pandas writes for columns with levels."""

from functools import reduce
from itertools import zip_longest

from stagebook.table.names import tidy
from stagebook.table.rows import Block, filled, holds_amounts, is_present, is_value, shape

SURVEY_MONKEY = {"Response", "Open-Ended Response"}
SEARCHED_ROWS = 10
"""A judgement: room for some titles and the levels."""
BODY_ROWS = 50
"""A time budget for the rows that they are compared with."""


def join_levels(levels: list[list[str]]) -> list[str]:
    return reduce(lambda lower, upper: _joined(upper, lower), reversed(levels))


def find_levels(rows: list[list[str]]) -> tuple[int, int, list[str]] | None:
    """The header's first and last row and its names, if a row of index names stands under several levels."""
    for last in range(2, min(SEARCHED_ROWS, len(rows) - 1)):
        keys = len(filled(rows[last]))
        if filled(rows[last]) != list(range(keys)):
            continue
        first = last
        while first and keys in filled(rows[first - 1]):
            first -= 1
        levels, index = rows[first:last], rows[last][:keys]
        if len(levels) < 2 or any(len(filled(title)) > 1 for title in rows[:first]):
            continue
        body = Block(rows[last + 1 : last + 1 + BODY_ROWS])
        if _are_levels(levels, index, body) and _names_index(index, body):
            return first, last, [*index, *join_levels([cells[keys:] for cells in levels])]
    return None


def _are_levels(levels: list[list[str]], index: list[str], body: Block) -> bool:
    """Before its labels, each level has at most its own name."""
    keys = len(index)
    if any(len(filled(cells[:keys])) > 1 or not is_present(cells[keys]) for cells in levels):
        return False
    if not any(column.holds_values for column in body.columns[keys:]):
        return False
    top = [cell.strip() for cell in levels[0][keys:]]
    has_groups = len(set(top)) < len(top) or "" in top or len(top) == 1
    is_named = [bool(filled(cells[:keys])) for cells in levels]
    if not is_named[0]:
        return has_groups or not any(is_named)
    if not all(is_named) or any(map(body.recurring, levels)):
        return False
    if holds_amounts(levels[0]) or any(map(body.has_values_like, levels)):  # only crossed levels tell them from data
        labels = [cells[keys:] for cells in levels]
        names = join_levels(labels)
        return len(set(names)) == len(names) and all(len(set(level)) < len(level) for level in labels)
    return has_groups or bool(body.misfits(index))


def _names_index(index: list[str], body: Block) -> bool:
    """Whether these are names, and neither a case with no values nor the first of several sections' labels."""
    if any(map(is_value, index)) or body.recurring(index):
        return False
    if any("9" in shape(cell) and column.has_shape(cell) for cell, column in body.beside(index)):
        return False
    others = [cells for cells in body.rows[:-1] if filled(cells) == [0] and not is_value(cells[0])]
    return not others or index[0].islower()


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Where the upper line names groups of columns, each name is the group's and the column's own."""
    pairs = [(tidy(above), tidy(below)) for above, below in zip_longest(upper, lower, fillvalue="")]
    if all(above or not below for above, below in pairs) and len(set(upper)) == len(upper):
        return upper
    names = []
    group = ""
    for above, below in pairs:
        if above or not below:
            group = above
        names.append(group if below == group or below in SURVEY_MONKEY else tidy(f"{group} {below}"))
    return names
