"""Makes a user's edit of one cell again, in the cells that have taken its place."""

import ast
from difflib import SequenceMatcher

from stagebook.upgrade.code import parse


def merge(base: str, edited: str, targets: list[str], *, code: bool, appendable: bool = False) -> list[str] | None:
    """The targets with every change from `base` to `edited`, or None if one of them has no sure place.

    A changed line must still be there, once. An added one needs a neighbour that is, unless it is an import or ends
    the cell. If the cell is `appendable`, whole statements may go to its end from anywhere.
    """
    before, after = base.rstrip().split("\n"), edited.rstrip().split("\n")
    cells = [target.split("\n") for target in targets]
    for action, start, end, first, last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        old, new = before[start:end], after[first:last]
        if action == "equal" or not "".join(old + new).strip():
            continue
        if not cells:
            return None
        statements = parse("\n".join(new)).body if code and not old else []
        if statements and all(isinstance(node, ast.Import | ast.ImportFrom) for node in statements):
            _add_imports(cells[0], new)
        elif old:
            if not _replace(cells, old, new):
                return None
        elif start == len(before) or (appendable and statements):
            if code and new[0][:1].isspace() and cells[-1][-1] != before[-1]:
                return None
            cells[-1] += new
        elif not _insert(cells, before[:start][-1:], new, before[start : start + 1]):
            return None
    merged = ["\n".join(lines) for lines in cells]
    broken = code and any(parse(old).body and not parse(new).body for old, new in zip(targets, merged, strict=True))
    return None if broken else merged


def _replace(cells: list[list[str]], old: list[str], new: list[str]) -> bool:
    found = [(lines, at) for lines in cells for at in range(len(lines)) if lines[at : at + len(old)] == old]
    if len(found) != 1:
        return False
    lines, at = found[0]
    lines[at : at + len(old)] = new
    return True


def _insert(cells: list[list[str]], above: list[str], new: list[str], below: list[str]) -> bool:
    if "".join(above).strip() and _replace(cells, above, above + new):
        return True
    return bool("".join(below).strip()) and _replace(cells, below, new + below)


def _add_imports(lines: list[str], new: list[str]) -> None:
    imports = [node for node in parse("\n".join(lines)).body if isinstance(node, ast.Import | ast.ImportFrom)]
    at = imports[-1].end_lineno if imports else 0
    lines[at:at] = [line for line in new if line.strip() and not (line in lines and parse(line).body)]
