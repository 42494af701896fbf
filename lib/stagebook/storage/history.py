"""What the running notebook has executed, from which its code can be saved and its edits be named."""

import ast
import linecache
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

WITHOUT_ROWS = ("params", "root", "columns", "dtypes")
"""Attributes of a study or a table that tell nothing about its rows."""
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)

_cells: list[str] = []


class Statement(NamedTuple):
    node: ast.stmt
    source: str


def start(shell: Any) -> None:
    """Keep each cell, also those that have run already. IPython's own history is empty under nbval."""
    if _cells:
        return
    _cells.append("")
    if shell:
        compiled = [name for name in list(linecache.cache) if shell.compile.format_code_name(name)]
        typed = shell.history_manager.input_hist_parsed
        _cells.extend(typed if any(typed) else ("".join(linecache.getlines(name)) for name in compiled))
        shell.events.register("pre_run_cell", lambda cell: _cells.append(shell.transform_cell(cell.raw_cell)))
    elif script := namespace().get("__file__"):
        _cells.append("".join(linecache.getlines(script)))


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


def last_definition(name: str) -> ast.stmt | None:
    """The last `def` or `class` statement of that name, unless the name was given another value since."""
    last = _last_binding(name)
    return last if isinstance(last, ast.FunctionDef | ast.ClassDef) else None


def import_of(name: str) -> str | None:
    """The `from ... import` that gave the name its value, as the notebook wrote it."""
    last = _last_binding(name)
    if not isinstance(last, ast.ImportFrom):
        return None
    alias = next(alias for alias in last.names if (alias.asname or alias.name) == name)
    return f"from {last.module} import {alias.name} as {name}"


def _last_binding(name: str) -> ast.AST | None:
    def binds(node: ast.AST) -> bool:
        if isinstance(node, ast.ImportFrom):
            return any((alias.asname or alias.name) == name for alias in node.names)
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return node.name == name
        return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id == name

    found = [part for node, _ in statements() for part in _outside_functions(node) if binds(part)]
    return found[-1] if found else None


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, (*DEFINITIONS, ast.Lambda, ast.comprehension)):
        for child in ast.iter_child_nodes(node):
            yield from _outside_functions(child)


def sole_assignment(name: str) -> str | None:
    """The statement `name = ...` that last set the name, unless a later one has changed its value in place."""
    setting = [node for node, _ in statements() if name in changed_by(node)]
    if setting and isinstance(last := setting[-1], ast.Assign | ast.AnnAssign) and last.value:
        targets = last.targets if isinstance(last, ast.Assign) else [last.target]
        if name in map(ast.unparse, targets):
            return f"{name} = {ast.unparse(last.value)}"
    return None


def is_study(value: Any) -> bool:
    return hasattr(type(value), "training_data")


def names_made_from_rows() -> set[str]:
    """The studies, and every name whose value was worked out from what one of them gave."""
    studies = {name for name, value in namespace().items() if is_study(value)}
    found = set(studies)
    helpers: dict[str, set[str]] = {}
    for node, _ in statements():
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            local = {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and _is_stored(part)}
            helpers[node.name] = _read_by(node) - local - _arguments_in(node)
        if isinstance(node, DEFINITIONS):
            continue
        read = _read_by(node)
        while more := set().union(*(helpers.get(name, ()) for name in read)) - read:
            read |= more
        if found & read:
            found |= changed_by(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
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
        elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Call) and _calls_a_method(part.value):
            changed.add(root_name(part.value))
    return changed


def _calls_a_method(call: ast.Call) -> bool:
    """`rates.update(...)` may change `rates`, but `np.mean(...)` and `print(...)` change neither `np` nor `print`."""
    owner = namespace().get(root_name(call))
    return not isinstance(call.func, ast.Name) and not isinstance(owner, ModuleType | type)


def root_name(node: ast.AST) -> str:
    """`a` for `a.b["c"].d()`."""
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_stored(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


def _stored_in(node: ast.AST) -> set[str]:
    return {part.id for part in _outside_functions(node) if isinstance(part, ast.Name) and _is_stored(part)}


def _arguments_in(node: ast.AST) -> set[str]:
    return {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}


def _read_by(node: ast.AST) -> set[str]:
    """Without the variables of its own lambdas and comprehensions."""
    if isinstance(node, ast.Name):
        return set() if _is_stored(node) else {node.id}
    if isinstance(node, ast.Attribute) and node.attr in WITHOUT_ROWS:
        return set()
    read = set().union(*map(_read_by, ast.iter_child_nodes(node)))
    if isinstance(node, ast.AugAssign):
        return read | {root_name(node.target)}
    if isinstance(node, ast.Lambda):
        return read - _arguments_in(node.args)
    if loops := getattr(node, "generators", []):
        return read.difference(*(_stored_in(loop.target) for loop in loops)) | _read_by(loops[0].iter)
    return read
