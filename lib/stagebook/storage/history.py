"""What the running notebook has executed, from which its code can be saved and its edits be named."""

import ast
import linecache
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

WITHOUT_ROWS = ("params", "root", "columns", "dtypes")
"""Attributes of a study or a table that tell nothing about its rows."""
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)

_cells: list[str] = []


class Statement(NamedTuple):
    node: ast.stmt
    source: str


def start(shell: Any) -> None:
    """Keep each cell from the running one on. IPython's own history is empty under nbval."""
    if _cells:
        return
    _cells.append("")
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals is not namespace():
        frame = frame.f_back
    if frame:
        _cells.append("".join(linecache.getlines(frame.f_code.co_filename)))
    if shell:
        shell.events.register("pre_run_cell", lambda cell: _cells.append(shell.transform_cell(cell.raw_cell)))


def namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


def statements() -> Iterator[Statement]:
    """Those at the top level of the cells, in the order in which they ran."""
    for cell in _cells:
        lines = cell.splitlines()
        with suppress(SyntaxError, ValueError):
            for node in ast.parse(cell).body:
                first = min(one.lineno for one in (node, *getattr(node, "decorator_list", [])))
                yield Statement(node, "\n".join(lines[first - 1 : node.end_lineno]))


def class_statement(name: str) -> str | None:
    found = [source for node, source in statements() if isinstance(node, ast.ClassDef) and node.name == name]
    return found[-1] if found else None


def sole_assignment(name: str) -> str | None:
    """The statement `name = ...` that last set the name, unless a later one has changed its value in place."""
    setting = [node for node, _ in statements() if name in changed_by(node)]
    if setting and isinstance(setting[-1], ast.Assign) and list(map(ast.unparse, setting[-1].targets)) == [name]:
        return ast.unparse(setting[-1])
    return None


def is_study(value: Any) -> bool:
    return hasattr(type(value), "training_data")


def names_made_from_rows() -> set[str]:
    """The studies, and every name whose value was worked out from what one of them gave."""
    studies = {name for name, value in namespace().items() if is_study(value)}
    found = set(studies)
    helpers: dict[str, set[str]] = {}
    for node, _ in statements():
        if isinstance(node, ast.FunctionDef):
            local = {arg.arg for arg in ast.walk(node) if isinstance(arg, ast.arg)} | _stored_in(node)
            helpers[node.name] = set(_read_by(node)) - local
        if isinstance(node, DEFINITIONS):
            continue
        read = set(_read_by(node))
        if found & read.union(*(helpers.get(name, ()) for name in read)):
            found |= changed_by(node)
        elif isinstance(node, ast.Assign):
            found -= _stored_in(node) - studies
    return found


def changed_by(node: ast.stmt) -> set[str]:
    """The names that a statement binds, or whose values it may change in place."""
    if isinstance(node, DEFINITIONS):
        return set()
    changed = _stored_in(node)
    for part in ast.walk(node):
        if isinstance(part, ast.Subscript | ast.Attribute) and not isinstance(part.ctx, ast.Load):
            changed.add(root_name(part))
        elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            changed.add(root_name(part.value))
    return changed


def root_name(node: ast.AST) -> str:
    """`a` for `a.b["c"].d()`."""
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _stored_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}


def _read_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id
    elif not (isinstance(node, ast.Attribute) and node.attr in WITHOUT_ROWS):
        for child in ast.iter_child_nodes(node):
            yield from _read_by(child)
